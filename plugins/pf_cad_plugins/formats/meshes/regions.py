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
ABOVE_DOORS, HIGHEST_SLICE, UNDER_CEILING = 2.15, 2.75, 0.06
LOW_SLICES = 1.3, 0.7  # where an attic's walls may still be upright
OPEN_SPACE = 1.15  # this far from any wall; so no gap of over about 2 m is closed
NARROWING = 0.1  # by which a neck must be nearer to walls than the spaces on both sides
WIDEST_DOOR = 1.3
PARAPET, PARAPET_REACH = 0.3, 0.15  # its least height, and its distance from a balcony's floor
FLOOR_CRACK, THIN_WALL = 0.1, 0.04  # half the widths that are closed: in a floor, and in a room
# As shares:
FLOOR_COVERED = 0.8  # of the floor that is in rooms, at which no more heights are tried
NEARLY_MOST = 0.85  # of the largest area that any heights gave, with which earlier ones are kept
SCANNED_FLOOR, SOME_FLOOR = 0.15, 0.05  # of all regions, and of one, that has floor points
FENCED = 0.7  # of a balcony's edge

MAX_CELLS = 1100  # along a side
SMALLEST_HOLE = 1.0  # square metres; anything less is a lamp or a column


class Region(NamedTuple):
    """An area that walls enclose, with stepped contours of complex points."""

    rings: list[np.ndarray]  # the outer one first
    walls: np.ndarray  # points of the slices that bound it
    is_outdoors: bool = False


class Grid(NamedTuple):
    """A raster over the plan, indexed by x and then y."""

    corner: complex  # with the least x and y
    cell: float  # its side
    shape: tuple[int, int]

    @classmethod
    def covering(cls, points: np.ndarray) -> "Grid":
        """A grid round these points, with a margin."""
        low, high = as_pairs(points).min(0) - MARGIN, as_pairs(points).max(0) + MARGIN
        cell = max(FINEST_CELL, float((high - low).max()) / MAX_CELLS)
        return cls(complex(*low), cell, tuple(np.ceil((high - low) / cell).astype(int)))

    def counts(self, points: np.ndarray) -> np.ndarray:
        """The number of points in each cell."""
        cells = (points - self.corner) / self.cell
        return np.histogram2d(
            cells.real, cells.imag, self.shape, [(0, size) for size in self.shape]
        )[0]

    def dilated(self, mask: np.ndarray, reach: float) -> np.ndarray:
        """The mask grown by `reach`, and by at least one cell."""
        return ndimage.maximum_filter(mask, 2 * max(round(reach / self.cell), 1) + 1)

    def closed(self, mask: np.ndarray, reach: float) -> np.ndarray:
        """The mask with its gaps of up to twice `reach` filled: morphological closing."""
        return ~self.dilated(~self.dilated(mask, reach), reach)

    def near(self, points: np.ndarray, reach: float = FINEST_CELL) -> np.ndarray:
        """Which cells are within `reach` of a point."""
        return self.dilated(self.counts(points) > 0, reach)


def find_regions(storey: Storey, split_at_necks: bool) -> list[Region]:
    """The rooms of a storey, and then its balconies.

    `split_at_necks` parts rooms at gaps as narrow as a door, for a mesh that has no lintels.
    """
    top = storey.top - UNDER_CEILING
    high = np.linspace(min(ABOVE_DOORS, top - 0.1), min(top, HIGHEST_SLICE), 5)
    # The heights to try, each with how many slices must agree on a wall. Two outvote wardrobes and
    # beams. But a tall window has a lintel only at the very top, and an attic has upright walls
    # only low down.
    tries = [(high, 2), (np.r_[high, top], 1)]
    tries += [(low + np.arange(3) / 10, 2) for low in LOW_SLICES if low + 0.3 < high[0]]
    all_heights = (PARAPET, *(height for heights, _ in tries for height in heights))
    everything = np.concatenate([storey.slice(height) for height in all_heights])
    if not len(everything):
        return []
    grid, found = Grid.covering(everything), []
    floor = grid.counts(storey.floor_points)
    for heights, votes in tries:
        slices = [storey.slice(height) for height in heights]
        barrier = np.sum([grid.near(each) for each in slices], 0) >= votes
        labels = _room_labels(grid, barrier, floor, split_at_necks)
        found.append((np.count_nonzero(labels), labels, slices))
        if floor.sum() > FLOOR_DENSITY and floor[labels > 0].sum() > FLOOR_COVERED * floor.sum():
            break
    most = max(cells for cells, _, _ in found)
    _, labels, slices = next(each for each in found if each[0] >= NEARLY_MOST * most)
    if not (rooms := _regions(grid, labels, slices, is_outdoors=False)):
        return []
    parapets = storey.slice(PARAPET)
    balconies = _balcony_labels(grid, parapets, labels > 0, floor)
    return rooms + _regions(grid, balconies, [parapets], is_outdoors=True)


def _room_labels(
    grid: Grid, barrier: np.ndarray, floor: np.ndarray, split_at_necks: bool
) -> np.ndarray:
    """A label for each cell, which is 0 outside every room. `floor` counts floor points.

    This is watershed segmentation of the distance transform, from its h-maxima. Basins that are
    indoors are then merged wherever they meet, except at doorways.
    """
    if not barrier.any():
        return np.zeros(grid.shape, int)
    depth = np.minimum(ndimage.distance_transform_edt(~barrier) * grid.cell, OPEN_SPACE)
    peaks = h_maxima(depth, NARROWING).astype(bool) & (depth > NARROWEST_ROOM / 2 - FINEST_CELL)
    markers, count = ndimage.label(peaks, np.ones((3, 3)))
    basins, numbers = watershed(-depth, markers, mask=~barrier), np.arange(count + 1)
    is_indoors = numbers != basins[0, 0]
    points = np.bincount(basins.ravel(), floor.ravel(), count + 1)
    expected = FLOOR_DENSITY * grid.cell**2 * np.bincount(basins.ravel(), minlength=count + 1)
    if points[is_indoors][1:].sum() > SCANNED_FLOOR * expected[is_indoors][1:].sum():
        is_indoors &= points > SOME_FLOOR * expected  # and not a courtyard
    depths, rooms = ndimage.maximum(depth, basins, numbers), DisjointSet(range(count + 1))
    for one, other, radius in _necks(basins, depth):
        pair = [int(one), int(other)]
        is_doorway = split_at_necks and radius < min(WIDEST_DOOR / 2, *(depths[pair] - NARROWING))
        if is_indoors[pair].all() and not is_doorway:
            rooms.merge(*pair)
    return np.where(is_indoors, [rooms[basin] for basin in range(count + 1)], 0)[basins]


def _necks(basins: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Rows of two basins that meet, and the distance from there to the nearest wall."""
    found = []
    for labels, depths in ((basins, depth), (basins.T, depth.T)):
        before, after = labels[:-1], labels[1:]
        meet = (before != after) & (before > 0) & (after > 0)
        found.append(np.c_[before[meet], after[meet], depths[1:][meet]])
    return np.unique(np.concatenate(found), axis=0)


def _balcony_labels(
    grid: Grid, parapets: np.ndarray, rooms: np.ndarray, floor: np.ndarray
) -> np.ndarray:
    """A label for each cell of a balcony: floor outside the rooms, with a low wall nearly all
    round.
    """
    paved = grid.closed(floor > 0, FLOOR_CRACK)
    free = paved & ~grid.near(parapets) & ~grid.dilated(rooms, THIN_WALL)
    free = ~grid.closed(~free, NARROWEST_ROOM / 2)  # less its narrow strips
    labels, count = ndimage.label(clear_border(free))  # ground that runs on is no balcony
    edges = np.where(grid.dilated(~free, FINEST_CELL), labels, 0).ravel()
    walled = grid.near(parapets, PARAPET_REACH)
    lengths, fenced = (np.bincount(edges, w, count + 1) for w in (None, walled.ravel()))
    return np.where((fenced > FENCED * lengths)[labels], labels, 0)


def _regions(
    grid: Grid, labels: np.ndarray, slices: Sequence[np.ndarray], is_outdoors: bool
) -> list[Region]:
    """A region for each label, traced by marching squares."""
    regions, walls = [], np.concatenate(slices)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None:
            continue
        # Closing it swallows a partition that has no thickness, which would be a spike.
        pad = round(0.1 / grid.cell) + 3
        mask = grid.closed(np.pad(labels[box] == label, pad), THIN_WALL)
        corner = complex(box[0].start, box[1].start) + (0.5 - pad) * (1 + 1j)
        rings = [
            grid.corner + (each[:-1] @ [1, 1j] + corner) * grid.cell
            for each in find_contours(mask, 0.5)
        ]
        sizes = [shapely.Polygon(as_pairs(ring)).area for ring in rings]
        outer, *inner = np.argsort(sizes)[::-1]
        holes = [rings[n] for n in inner if sizes[n] > SMALLEST_HOLE]
        regions.append(Region([rings[outer], *holes], walls, is_outdoors))
    return regions
