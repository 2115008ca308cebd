"""The planes that may be a room's walls, found in its sections by sequential RANSAC."""

from typing import NamedTuple

import numpy as np

from pf_cad.geometry import main_directions
from pf_cad_plugins.formats.meshes.storey import Sections

# In metres:
COLUMN = 0.05  # of a wall, which has one support
TOLERANCES = 0.015, 0.07  # the least and the most by which a wall's points may miss it
WORKTOP = 1.0  # below which most upright faces are furniture
# In multiples of the mesh's roughness:
TOLERANCE, SQUARING = 7.0, 3.0  # the second is how far a wall's ends may move to make it square
# In tolerances:
SHORTEST_WALL, SHORTEST_SLANT = 4.0, 10.0  # the second is for a scanned wall that is not square
WAVE = 1.5  # how far from a scanned wall its borrowed points may lie
# What one row adds to a column's evidence: below WORKTOP, above it, and clear of all furniture.
LOW_WEIGHT, MIDDLE_WEIGHT, CLEAR_WEIGHT = 0.04, 0.13, 0.37
STEEPNESS = 1.5  # of support against evidence, so that one or two stray rows count for little
BORROWED = 0.85  # the discount on points that lie only near a scanned wall, as it waves
SUPPORTED = 0.4  # the support of a column that is surely part of the wall
SLANT_DISCOUNT = 0.7  # on the support of a scanned wall that is not square: most are clutter
NEARLY_SQUARE = np.radians(4)

SAME_DIRECTION = 0.8  # the cosine between a wall and a face on it
HYPOTHESES, SCORED_POINTS, REFITS = 32, 1000, 4
MAX_WALLS, MAX_FAILURES, MIN_POINTS = 120, 25, 8


class Wall(NamedTuple):
    """A line in plan, and how much of an upright surface was seen along it."""

    start: complex
    along: complex  # of length 1
    support: np.ndarray  # from 0 to 1, for each COLUMN from the start

    @property
    def length(self) -> float:
        """The distance from its first point to its last."""
        return len(self.support) * COLUMN

    def supported_length(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The integral of its support between distances from its start."""
        places, sums = np.arange(len(self.support) + 1) * COLUMN, np.r_[0, self.support.cumsum()]
        return (np.interp(high, places, sums) - np.interp(low, places, sums)) * COLUMN


def tolerance_for(roughness: float) -> float:
    """How far a point may lie from its wall, in a mesh of this roughness."""
    return float(np.clip(TOLERANCE * roughness, *TOLERANCES))


def is_rough(roughness: float) -> bool:
    """Whether a mesh of this roughness is a raw scan, and not a model."""
    return TOLERANCE * roughness > TOLERANCES[0]


def row_weights(heights: np.ndarray, clear_height: float) -> np.ndarray:
    """How strongly an upright face at each of these heights speaks for a wall."""
    cluttered = np.where(heights < WORKTOP, LOW_WEIGHT, MIDDLE_WEIGHT)
    return np.where(heights >= clear_height, CLEAR_WEIGHT, cluttered)


def find_walls(sections: Sections, weights: np.ndarray, roughness: float) -> list[Wall]:
    """The lines along which the sections stand one above another, the best supported first.

    `weights` has one value for each row. Every point belongs to one line at most.
    """
    rng, tolerance = np.random.default_rng(0), tolerance_for(roughness)
    walls, failures, left = list[Wall](), 0, sections
    while len(left.points) >= MIN_POINTS and len(walls) < MAX_WALLS and failures < MAX_FAILURES:
        middle, along, inliers = _best_line(left, weights[left.rows], tolerance, rng)
        own, left = left.where(inliers), left.where(~inliers)
        slant = np.angle((along / walls[0].along) ** 4) / 4 if walls else 0.0
        if abs(slant) * np.std(((own.points - middle) / along).real) <= SQUARING * roughness:
            along, slant = along / np.exp(1j * slant), 0.0
        is_suspect = is_rough(roughness) and abs(slant) > NEARLY_SQUARE
        shortest = (SHORTEST_SLANT if is_suspect else SHORTEST_WALL) * tolerance
        wall = _wall(own, middle, along, weights)
        if (wall.support > SUPPORTED).sum() * COLUMN < shortest:
            failures += 1
        elif is_suspect:
            walls.append(wall._replace(support=wall.support * SLANT_DISCOUNT))
        elif is_rough(roughness):
            walls.append(_with_waves(wall, sections, weights, WAVE * tolerance))
        else:
            walls.append(wall)
    return walls


def main_direction(walls: list[Wall]) -> complex:
    """The direction that most of these walls run along or across."""
    edges = np.array([wall.along * wall.support.sum() for wall in walls])
    return complex(main_directions(edges, np.zeros(1, int))[0])


def _best_line(
    sections: Sections, weights: np.ndarray, tolerance: float, rng: np.random.Generator
) -> tuple[complex, complex, np.ndarray]:
    """A point on the line with most weight, its direction, and which points lie on it.

    Each hypothesis is a face's own plane. The best is refitted by total least squares, with
    Tukey's biweight.
    """
    points, directions, _ = sections

    def closeness(chosen: np.ndarray | slice, middle: np.ndarray, along: np.ndarray) -> np.ndarray:
        misses = ((points[chosen] - middle) * along.conj()).imag / tolerance
        agrees = abs((directions[chosen] * along.conj()).real) > SAME_DIRECTION
        return (1 - misses**2).clip(0) ** 2 * agrees

    scored = np.searchsorted(weights.cumsum(), rng.random(SCORED_POINTS) * weights.sum() * 0.999999)
    seeds = scored[:HYPOTHESES]
    best = seeds[closeness(scored, points[seeds, None], directions[seeds, None]).sum(1).argmax()]
    middle, along = points[best], directions[best]
    shares = closeness(slice(None), middle, along)
    for _ in range(REFITS):
        own = np.flatnonzero(shares)
        pull = shares[own] * weights[own]
        middle = np.average(points[own], weights=pull)
        if len(own) >= MIN_POINTS:
            along = np.exp(0.5j * np.angle(pull @ (points[own] - middle) ** 2))
        shares = closeness(slice(None), middle, along)
        if not shares.any():
            shares[own] = 1
            break
    return complex(middle), complex(along), shares > 0


def _wall(own: Sections, middle: complex, along: complex, weights: np.ndarray) -> Wall:
    """The wall that these points make along a line."""
    places = ((own.points - middle) / along).real
    columns = ((places - places.min()) / COLUMN).astype(int)
    support = _support(columns, own.rows, columns.max() + 1, weights)
    return Wall(middle + places.min() * along, along, support)


def _with_waves(wall: Wall, sections: Sections, weights: np.ndarray, reach: float) -> Wall:
    """The wall, supported also by faces that run beside it within `reach`."""
    local = (sections.points - wall.start) / wall.along
    is_near = (abs(local.imag) < reach) & (local.real >= 0) & (local.real < wall.length - 1e-9)
    is_near &= abs((sections.directions / wall.along).real) > SAME_DIRECTION
    columns = (local.real[is_near] / COLUMN).astype(int)
    borrowed = _support(columns, sections.rows[is_near], len(wall.support), weights)
    return wall._replace(support=np.maximum(wall.support, BORROWED * borrowed))


def _support(columns: np.ndarray, rows: np.ndarray, count: int, weights: np.ndarray) -> np.ndarray:
    """The support of each column. It saturates, so that a lintel counts for most of a wall."""
    seen = np.zeros((count, len(weights)), bool)
    seen[columns, rows] = True
    return 1 - np.exp(-((seen @ weights) ** STEEPNESS))
