"""A room's corners from its measurements: a closed traverse, adjusted by least squares.

Corners are complex numbers in metres, and run counter-clockwise. Wall i starts at corner i.
Measurements decide first. Whatever they leave free is made as square as it can be.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs

LENGTH_ERROR = 0.005  # metres
ANGLE_ERROR = math.radians(0.5)
SQUARE_ERROR = math.radians(1.0)  # of a corner that is taken to be square, in ranking shapes
SQUARE_WEIGHT = 1.0  # per radian, in the fit; so little that it moves no measurement
RE_ENTRANT_COST = 1.5
MOST_SHAPES = 50_000  # ways to turn at the corners that have no angle
REFINED = 6  # of those, the ones that close best
SAME_MISFIT = 0.6  # metres; a shape that closes worse than the best by more is not refined


class Measure(NamedTuple):
    """A length between two corners, or the inside angle at one."""

    corners: tuple[int, ...]
    value: float  # metres, or radians
    name: str  # such as "BC"
    place: str  # such as "line 3"

    @property
    def is_angle(self) -> bool:
        """Whether it is an angle."""
        return len(self.corners) == 1

    def on(self, corners: np.ndarray) -> float:
        """What it would measure on these corners."""
        if self.is_angle:
            return float(math.pi - turns_of(corners)[self.corners[0]])
        return float(abs(corners[self.corners[1]] - corners[self.corners[0]]))


class Shape(NamedTuple):
    """A room's corners as fitted."""

    corners: np.ndarray
    turns: np.ndarray  # that the fit aimed at: as measured, or else a right angle
    residuals: np.ndarray  # of the lengths and then of each corner, in standard deviations
    jacobian: np.ndarray  # of those
    is_assumed: np.ndarray  # whether each corner has no measured angle

    @property
    def skews(self) -> np.ndarray:
        """How far out of square each corner with no measured angle is, in radians."""
        return abs(self.residuals[-len(self.turns) :]) / SQUARE_WEIGHT * self.is_assumed

    @property
    def is_measured(self) -> np.ndarray:
        """Whether each residual is that of a measurement."""
        return np.r_[np.ones(len(self.residuals) - len(self.turns), bool), ~self.is_assumed]

    @property
    def chi_squared(self) -> float:
        """How much the measurements disagree with each other."""
        return float((self.residuals[self.is_measured] ** 2).sum())

    @property
    def outline(self) -> shapely.Polygon:
        """The room as a polygon."""
        return shapely.Polygon(as_pairs(self.corners))

    @property
    def cost(self) -> float:
        """How unlikely it is, as twice a negative log-probability."""
        crookedness = 2 * np.log1p((self.skews / SQUARE_ERROR) ** 2).sum()
        is_sound = self.outline.is_valid and self.outline.exterior.is_ccw
        re_entrants = ((turns_of(self.corners) < 0) & self.is_assumed).sum()
        return float(
            self.chi_squared + crookedness + RE_ENTRANT_COST * re_entrants + 1e12 * (not is_sound)
        )


def turns_of(corners: np.ndarray) -> np.ndarray:
    """The angle by which the outline turns left at each corner."""
    walls = np.roll(corners, -1) - corners
    return np.angle(walls * np.roll(walls, 1).conj())


def shapes_of(count: int, measures: Sequence[Measure], splay: int | None = None) -> list[Shape]:
    """The likeliest shapes of a room with so many corners, best first.

    The two corners of the wall `splay` are not taken to be square. Raises InputError if too many
    corners could turn either way.
    """
    lengths = [each for each in measures if not each.is_angle]
    stated, walls = np.full(count, np.nan), np.full(count, np.nan)
    for each in measures:
        if each.is_angle:
            stated[each.corners[0]] = math.pi - each.value
        elif (each.corners[1] - each.corners[0]) % count == 1:
            walls[each.corners[0]] = each.value
    is_braced = any((b - a) % count != 1 for a, b in (each.corners for each in lengths))
    turns = np.array(list(_turnings(stated, is_braced or splay is not None)))

    # The open traverse of each way to turn, with its excess of angle spread over the corners.
    takers = np.isnan(stated) if np.isnan(stated).any() else np.ones(count, bool)
    if splay is not None:
        takers = np.isin(np.arange(count), (splay, (splay + 1) % count))
    spread = turns + (math.tau - turns.sum(1, keepdims=True)) * takers / takers.sum()
    headings = np.exp(1j * (spread.cumsum(1) - spread[:, :1]))
    steps = headings * np.nan_to_num(walls)
    missing = np.isnan(walls) | (np.arange(count) == splay)
    steps[:, missing] = 0
    gaps = -steps.sum(1, keepdims=True)
    if splay is not None:
        steps[:, missing] = gaps
    else:
        steps[:, missing] = (headings * (gaps / headings).real.clip(0.05))[:, missing]
    starts = steps.cumsum(1) - steps
    ends, values = np.array([each.corners for each in lengths]).T, [e.value for e in lengths]
    misfits = abs(steps.sum(1)) + abs(abs(starts[:, ends[1]] - starts[:, ends[0]]) - values).sum(1)
    slack = math.inf if is_braced else SAME_MISFIT
    best = [
        n for n in misfits.argsort(kind="stable")[:REFINED] if misfits[n] < misfits.min() + slack
    ]
    weights = np.where(np.isnan(stated), SQUARE_WEIGHT, 1 / ANGLE_ERROR)
    if splay is not None:
        weights[takers] = 0
    shapes = [_fitted(starts[n], turns[n], weights, np.isnan(stated), lengths) for n in best]
    # A chimney breast closes as well as an alcove of its size, and is commoner.
    return sorted(shapes, key=lambda shape: (round(shape.cost, 1), shape.outline.area))


def _turnings(stated: np.ndarray, may_be_crooked: bool) -> Iterator[np.ndarray]:
    """Each way to give the corners with no angle a right angle, so that the outline can close."""
    unknown = np.flatnonzero(np.isnan(stated))
    needed = round((np.nansum(stated) + len(unknown) * math.pi / 2 - math.tau) / math.pi, 1)
    fewest = 0 if may_be_crooked and len(unknown) < 10 else math.floor(needed + 0.25)
    counts = {
        min(max(n, 0), len(unknown))
        for n in range(min(fewest, math.ceil(needed - 0.25)), math.ceil(needed - 0.25) + 1)
    }
    if sum(math.comb(len(unknown), count) for count in counts) > MOST_SHAPES:
        raise InputError(
            "has too many corners to guess; give each that points inwards the angle 270"
        )
    square = np.where(np.isnan(stated), math.pi / 2, stated)
    for count in sorted(counts):
        for chosen in combinations(unknown, count):
            turns = square.copy()
            turns[list(chosen)] *= -1
            yield turns


def _fitted(
    start: np.ndarray,
    turns: np.ndarray,
    weights: np.ndarray,
    is_assumed: np.ndarray,
    lengths: Sequence[Measure],
) -> Shape:
    """The shape nearest to `start` that fits best, by damped Gauss-Newton steps."""
    count, values = len(start), np.array([each.value for each in lengths])
    one, other = np.array([each.corners for each in lengths]).T
    identity = np.eye(count)
    spans, walls = identity[other] - identity[one], np.roll(identity, -1, 0) - identity

    def linearised(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        runs, sides = spans @ corners + 1e-12, walls @ corners + 1e-12
        off = np.angle(sides * np.roll(sides, 1).conj() * np.exp(-1j * turns))
        headings = walls * (1j / sides.conj())[:, None]  # gradients, as x + iy
        slopes = np.r_[
            spans * (runs / abs(runs) / LENGTH_ERROR)[:, None],
            (headings - np.roll(headings, 1, 0)) * weights[:, None],
        ]
        return np.r_[(abs(runs) - values) / LENGTH_ERROR, off * weights], np.c_[
            slopes.real, slopes.imag
        ]

    corners = start
    for _ in range(40):
        residuals, jacobian = linearised(corners)
        step = np.linalg.lstsq(jacobian, -residuals, rcond=1e-9)[0]
        if (size := abs(step).max()) < 1e-8:
            break
        step *= min(1, 0.15 * np.median(values) / size)
        corners = corners + step[:count] + 1j * step[count:]
    corners = (corners - corners[0]) * np.exp(-1j * np.angle(corners[1] - corners[0]))
    return Shape(corners, turns, *linearised(corners), is_assumed)
