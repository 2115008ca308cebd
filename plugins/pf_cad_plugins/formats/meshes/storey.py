"""One storey of a mesh, as horizontal sections. In metres, with heights above its floor."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from trimesh import Trimesh

from pf_cad.geometry import as_pairs, evenly_spaced

# Cosines of a face's normal with up:
FLAT, UPRIGHT = 0.9, 0.5  # the least for a floor, and the most for a wall
# In metres:
STEP = 0.02  # between the points of a section
ROW = 0.1  # between sections
LOWEST_ROW, HIGHEST_ROW, UNDER_CEILING = 0.15, 4.0, 0.04
ROW_OFFSET = 0.0013  # models have faces at round heights, which a section should miss
EYE_LEVEL, ABOVE_DOORS = 1.5, 2.15  # the first is above most furniture
FLOOR_BAND = -0.15, 0.12  # the heights between which a level face is floor
SAME_SURFACE = 0.1  # in plan, between a point and the one above it

FLOOR_DENSITY = 500  # points on a square metre
MAX_SAMPLES = 2_000_000
ROUGHNESS_ROWS, ROUGHNESS_POINTS = 4, 500  # between the sections compared, and from each of them


class Sections(NamedTuple):
    """Points at which a storey's upright faces cut its rows of heights. All are (points,)."""

    points: np.ndarray  # complex
    directions: np.ndarray  # complex, along the face either way
    rows: np.ndarray

    def where(self, chosen: np.ndarray | slice) -> "Sections":
        """The points that a mask, an index or a slice picks."""
        return Sections(*(each[chosen] for each in self))


@dataclass
class Storey:
    """A mesh between one floor and its ceiling. Points in plan are complex."""

    mesh: Trimesh
    axes: np.ndarray  # rows: the plan's x and y, and up
    scale: float  # metres in one of the file's units
    floor: float  # along up, in the file's units
    top: float  # its height

    @property
    def elevation(self) -> float:
        """The height of its floor above the mesh's origin."""
        return self.floor * self.scale

    @cached_property
    def width(self) -> float:
        """The longer side of the box round the whole mesh, in plan."""
        return float(max(np.ptp(self._places.real), np.ptp(self._places.imag)))

    @cached_property
    def heights(self) -> np.ndarray:
        """The height of each row. The last is just under the ceiling, where a lintel may be."""
        last = min(self.top - UNDER_CEILING, HIGHEST_ROW)
        return np.r_[np.arange(LOWEST_ROW, last - UNDER_CEILING, ROW), last].round(3)

    @cached_property
    def sections(self) -> Sections:
        """Points about a STEP apart along its upright faces at every row, in the order of x."""
        faces = self.mesh.faces[self._slopes < UPRIGHT]
        faces = np.take_along_axis(faces, self._rises[faces].argsort(1), 1)  # lowest corner first
        levels = self.heights + ROW_OFFSET
        first, stop = (np.searchsorted(levels, self._rises[faces[:, n]]) for n in (0, 2))
        counts = stop - first
        rows = np.arange(counts.sum()) + np.repeat(stop - counts.cumsum(), counts)
        low, middle, high = np.repeat(faces, counts, 0).T
        is_low = levels[rows] <= self._rises[middle]
        starts = self._crossings(low, high, levels[rows])
        below, above = np.where(is_low, [low, middle], [middle, high])
        spans = self._crossings(below, above, levels[rows]) - starts
        line, shares = evenly_spaced(abs(spans), STEP)
        points, rows = starts[line] + spans[line] * shares, rows[line]
        # One point in each small cell, so that a dense mesh costs no more than a coarse one.
        x, y = np.floor(as_pairs(points - self._places[0]) / (0.7 * STEP)).astype(np.int64).T
        kept = np.unique((x << 32) + (y << 8) + rows, return_index=True)[1]
        kept = kept[points[kept].real.argsort(kind="stable")]
        return Sections(points[kept], spans[line[kept]] / abs(spans[line[kept]]), rows[kept])

    def sections_within(self, bounds: tuple[float, ...]) -> Sections:
        """The sections inside a box, given as shapely's `bounds`."""
        band = self.sections.where(slice(*np.searchsorted(self.sections.points, bounds[::2])))
        return band.where((band.points.imag > bounds[1]) & (band.points.imag < bounds[3]))

    def floor_within(self, bounds: tuple[float, ...]) -> np.ndarray:
        """The floor's points inside a box, given as shapely's `bounds`."""
        band = self.floor_points[slice(*np.searchsorted(self.floor_points, bounds[::2]))]
        return band[(band.imag > bounds[1]) & (band.imag < bounds[3])]

    def section(self, height: float) -> np.ndarray:
        """The points of the row that is nearest to a height."""
        return self.sections.points[self.sections.rows == abs(self.heights - height).argmin()]

    @cached_property
    def roughness(self) -> float:
        """The median distance from a wall's points to the same wall a little higher up.

        A model's walls are upright, so it is 0 for them however they bend in plan.
        """
        offsets = [np.zeros(1)]
        for row in range(len(self.heights) // 3, len(self.heights) - ROUGHNESS_ROWS, 2):
            upper = self.sections.where(self.sections.rows == row + ROUGHNESS_ROWS)
            lower = self.section(self.heights[row])
            if len(upper.points) and len(lower):
                lower = lower[:: len(lower) // ROUGHNESS_POINTS + 1]
                gaps, above = KDTree(as_pairs(upper.points)).query(as_pairs(lower))
                across = ((lower - upper.points[above]) / upper.directions[above]).imag
                offsets.append(abs(across[gaps < SAME_SURFACE]))
        return float(np.median(np.concatenate(offsets)))

    def flat_area(self, low: float, high: float) -> float:
        """The area of the level faces between two heights."""
        return float(self._areas(low, high, FLAT).sum())

    @cached_property
    def floor_points(self) -> np.ndarray:
        """Random points on its floor, at FLOOR_DENSITY, in the order of x."""
        return np.sort(self._samples(self._areas(*FLOOR_BAND, FLAT)))

    @cached_property
    def furniture_points(self) -> np.ndarray:
        """Random points on whatever hides the floor from above, at FLOOR_DENSITY."""
        return self._samples(self._areas(FLOOR_BAND[1], min(ABOVE_DOORS, 0.9 * self.top), UPRIGHT))

    @cached_property
    def ceiling_points(self) -> np.ndarray:
        """Random points on the level faces above its doors, at FLOOR_DENSITY."""
        return self._samples(self._areas(ABOVE_DOORS, self.top + FLOOR_BAND[1], FLAT))

    @cached_property
    def _places(self) -> np.ndarray:
        """Each vertex in plan."""
        x, y = self.axes[:2] @ np.asarray(self.mesh.vertices).T * self.scale
        return x + 1j * y

    @cached_property
    def _rises(self) -> np.ndarray:
        """The height of each vertex."""
        return (np.asarray(self.mesh.vertices) @ self.axes[2] - self.floor) * self.scale

    @cached_property
    def _middles(self) -> np.ndarray:
        """The height of each face."""
        return self._rises[self.mesh.faces] @ np.full(3, 1 / 3)

    @cached_property
    def _slopes(self) -> np.ndarray:
        """The cosine of each face's normal with up or down."""
        return abs(self.mesh.face_normals @ self.axes[2])

    def _crossings(self, below: np.ndarray, above: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Where the edges between these vertices pass these heights, in plan."""
        shares = (levels - self._rises[below]) / (self._rises[above] - self._rises[below])
        return self._places[below] + shares * (self._places[above] - self._places[below])

    def _areas(self, low: float, high: float, flatness: float) -> np.ndarray:
        """The area of each face, or 0 unless it is so flat and between two heights."""
        chosen = (self._slopes > flatness) & (self._middles > low) & (self._middles < high)
        return self.mesh.area_faces * self.scale**2 * chosen

    def _samples(self, areas: np.ndarray) -> np.ndarray:
        """Points on the faces in proportion to these areas, by stratified sampling."""
        count = min(round(areas.sum() * FLOOR_DENSITY), MAX_SAMPLES)
        faces = np.searchsorted(
            areas.cumsum(), (np.arange(count) + 0.5) * areas.sum() / (count or 1)
        )
        weights = np.random.default_rng(0).dirichlet(np.ones(3), count)
        return (self._places[self.mesh.faces[faces]] * weights).sum(1)
