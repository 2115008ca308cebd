"""The areas that a storey's walls enclose, on a grid.

Above the doors, lintels part the rooms and little furniture is in the way. Where the mesh has
holes, or ends lower down, a room ends at the narrowest place between it and the next open space.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from skimage.measure import find_contours
from skimage.morphology import h_maxima
from skimage.segmentation import clear_border, watershed

from pf_cad.geometry import as_pairs
from pf_cad.recognise.polygonise import NARROWEST_ROOM
from pf_cad_plugins.formats.meshes.storey import FLOOR_DENSITY, Storey

# In metres:
FINEST_CELL, MARGIN = 0.02, 1.4
ABOVE_DOORS = 2.15
OPEN_SPACE = 1.15  # this far from any wall; so no gap of over about 2 m is closed
NARROWING = 0.1  # by which a neck must be nearer to walls than the spaces on both sides
WIDEST_DOOR = 1.3
PARAPET = 0.3
MOST_CELLS = 1100  # along a side
SMALLEST_HOLE = 1.0  # square metres; anything less is a lamp or a column


class Region(NamedTuple):
    rings: list[np.ndarray]  # the outer one first
    walls: np.ndarray  # points of the slices that bound it
    is_outdoors: bool = False


class Grid(NamedTuple):
    corner: complex
    cell: float
    shape: tuple[int, int]

    @classmethod
    def round(cls, points: np.ndarray) -> "Grid":
        low, high = as_pairs(points).min(0) - MARGIN, as_pairs(points).max(0) + MARGIN
        cell = max(FINEST_CELL, float((high - low).max()) / MOST_CELLS)
        return cls(complex(*low), cell, tuple(np.ceil((high - low) / cell).astype(int)))

    def counts(self, points: np.ndarray) -> np.ndarray:
        cells = (points - self.corner) / self.cell
        return np.histogram2d(
            cells.real, cells.imag, self.shape, [(0, size) for size in self.shape]
        )[0]

    def grown(self, mask: np.ndarray, reach: float) -> np.ndarray:
        return ndimage.maximum_filter(mask, 2 * max(round(reach / self.cell), 1) + 1)

    def near(self, points: np.ndarray, reach: float = FINEST_CELL) -> np.ndarray:
        return self.grown(self.counts(points) > 0, reach)


def find_regions(storey: Storey, at_necks: bool) -> list[Region]:
    """`at_necks` parts rooms at gaps as narrow as a door, for a mesh that has no lintels."""
    top = storey.top - 0.06
    high = np.linspace(min(ABOVE_DOORS, top - 0.1), min(top, 2.75), 5)
    # Most slices must agree on a wall, which outvotes wardrobes and beams. But a tall window has
    # a lintel only at the very top, and an attic has upright walls only low down.
    tries = [
        (high, 2),
        (np.r_[high, top], 1),
        *((h + np.arange(3) / 10, 2) for h in (1.3, 0.7) if h + 0.3 < high[0]),
    ]
    everything = np.concatenate(
        [storey.slice(h) for h in (PARAPET, *np.concatenate([t[0] for t in tries]))]
    )
    if not len(everything):
        return []
    grid, found = Grid.round(everything), []
    floor = grid.counts(storey.floor_points)
    for heights, votes in tries:
        slices = [storey.slice(height) for height in heights]
        barrier = np.sum([grid.near(each) for each in slices], 0) >= votes
        found.append((_rooms(grid, barrier, floor, at_necks), slices))
        if floor.sum() > FLOOR_DENSITY and floor[found[-1][0] > 0].sum() > 0.8 * floor.sum():
            break
    most = max(np.count_nonzero(labels) for labels, _ in found)
    labels, slices = next(each for each in found if np.count_nonzero(each[0]) >= 0.85 * most)
    regions = _regions(grid, labels, slices, False)
    outdoors = _balconies(grid, storey.slice(PARAPET), labels > 0, floor)
    return regions + _regions(grid, outdoors, [storey.slice(PARAPET)], True) * bool(regions)


def _rooms(grid: Grid, barrier: np.ndarray, floor: np.ndarray, at_necks: bool) -> np.ndarray:
    """A label for each cell, which is 0 outside every room."""
    if not barrier.any():
        return np.zeros(grid.shape, int)
    depth = np.minimum(ndimage.distance_transform_edt(~barrier) * grid.cell, OPEN_SPACE)
    hearts = h_maxima(depth, NARROWING).astype(bool) & (depth > NARROWEST_ROOM / 2 - FINEST_CELL)
    markers, count = ndimage.label(hearts, np.ones((3, 3)))
    basins = watershed(-depth, markers, mask=~barrier)
    outside, parts = basins[0, 0], DisjointSet(range(count + 1))
    necks = np.concatenate(
        [
            np.c_[b[:-1][meet], b[1:][meet], d[1:][meet]]
            for b, d in ((basins, depth), (basins.T, depth.T))
            for meet in [(b[:-1] != b[1:]) & (b[:-1] > 0) & (b[1:] > 0)]
        ]
    )
    areas, floored = (np.bincount(basins.ravel(), w, count + 1) for w in (None, floor.ravel()))
    is_indoors = np.arange(count + 1) != outside
    if (
        floored[is_indoors][1:].sum()
        > 0.15 * FLOOR_DENSITY * grid.cell**2 * areas[is_indoors][1:].sum()
    ):
        is_indoors &= floored > 0.05 * FLOOR_DENSITY * grid.cell**2 * areas  # and not a courtyard
    depths = ndimage.maximum(depth, basins, np.arange(count + 1))
    for *pair, radius in np.unique(necks, axis=0):
        pair = list(map(int, pair))
        is_doorway = at_necks and radius < min(WIDEST_DOOR / 2, *(depths[pair] - NARROWING))
        if is_indoors[pair].all() and not is_doorway:
            parts.merge(*pair)
    return (np.array([parts[basin] for basin in range(count + 1)]) * is_indoors)[basins]


def _balconies(
    grid: Grid, parapets: np.ndarray, rooms: np.ndarray, floor: np.ndarray
) -> np.ndarray:
    """Floors outside the rooms, with a low wall nearly all round."""
    paved = ~grid.grown(~grid.grown(floor > 0, 0.1), 0.1)
    free = paved & ~grid.near(parapets) & ~grid.grown(rooms, 0.04)
    free = grid.grown(~grid.grown(~free, NARROWEST_ROOM / 2), NARROWEST_ROOM / 2)
    labels, count = ndimage.label(clear_border(free))  # ground that runs on is no balcony
    rims = labels * grid.grown(~free, FINEST_CELL)
    walled = grid.near(parapets, 0.15)
    lengths, fenced = (np.bincount(rims.ravel(), w, count + 1) for w in (None, walled.ravel()))
    return labels * (fenced > 0.7 * lengths)[labels]


def _regions(
    grid: Grid, labels: np.ndarray, slices: Sequence[np.ndarray], is_outdoors: bool
) -> list[Region]:
    regions, walls = [], np.concatenate(slices)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None:
            continue
        # Closing it swallows a partition that has no thickness, which would be a spike.
        pad = round(0.1 / grid.cell) + 3
        mask = ~grid.grown(~grid.grown(np.pad(labels[box] == label, pad), 0.04), 0.04)
        corner = complex(box[0].start, box[1].start) + (0.5 - pad) * (1 + 1j)
        rings = [
            grid.corner + (each[:-1] @ [1, 1j] + corner) * grid.cell
            for each in find_contours(mask, 0.5)
        ]
        sizes = [shapely.Polygon(as_pairs(ring)).area for ring in rings]
        outer, *inner = np.argsort(sizes)[::-1]
        regions.append(
            Region(
                [rings[n] for n in (outer, *(n for n in inner if sizes[n] > SMALLEST_HOLE))],
                walls,
                is_outdoors,
            )
        )
    return regions
