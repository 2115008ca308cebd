"""The rough extent of each room of a storey, on a grid.

Above the doors, lintels part the rooms and little furniture is in the way. Where the mesh has
holes, or ends lower down, a room ends at the narrowest place between it and the next open space.
Where a whole wall is missing, it ends with the scanned floor and ceiling.
"""

from typing import Literal, NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from skimage.morphology import h_maxima
from skimage.segmentation import clear_border, watershed

from pf_cad.recognise.polygonise import NARROWEST_ROOM
from pf_cad_plugins.formats.meshes.grid import FINEST_CELL, Grid
from pf_cad_plugins.formats.meshes.overhead import beams, with_cupboards
from pf_cad_plugins.formats.meshes.storey import ABOVE_DOORS, EYE_LEVEL, FLOOR_DENSITY, Storey
from pf_cad_plugins.formats.meshes.walls import is_rough

# In metres:
HIGHEST_SECTION = 2.75
LOW_SECTIONS, LOW_SPAN = (1.3, 0.7), 0.3  # where an attic's walls may still be upright
OPEN_SPACE = 1.15  # this far from any wall; so no gap of over about 2 m is closed
NARROWING = 0.1  # by which a neck must be nearer to walls than the spaces on both sides
NECK_LENGTH = 0.15  # beyond its radius, within which space opens out from a hole in a wall
WIDEST_DOOR = 1.3
PARAPET, PARAPET_REACH = 0.3, 0.15  # its least height, and its distance from a balcony's floor
FLOOR_CRACK, SCAN_CRACK = 0.1, 0.25  # half the widths that are closed in a floor, and in a scan
CLOSED_MARGIN, OPEN_MARGIN = 0.7, 1.5
BARRIER = 1.25  # cells from a wall to the region that it bounds
# As shares:
FLOOR_COVERED = 0.8  # of the floor that is in rooms, at which no more heights are tried
NEARLY_MOST = 0.85  # of the largest area that any heights gave, with which earlier ones are kept
SCANNED_FLOOR, SOME_FLOOR = 0.15, 0.05  # of all regions, and of one, that has floor points
FENCED, FENCED_IN_SCAN = 0.7, 0.9  # of a balcony's edge; a glimpse of a corridor has nearly as much
ROOFED = 0.3  # of an open space beside closed rooms, which is otherwise the ground outside

OPPOSITE = -0.7  # the cosine between the ways to a neck's two sides
SMALLEST_OPEN_SPACE = 5.0  # square metres; less is a glimpse through a door

Pair = tuple[int, int]


class Region(NamedTuple):
    """Roughly where a room is. An open one lacks a wall, and ends where the scan does."""

    shape: shapely.Polygon
    kind: Literal["closed", "open", "balcony"]
    clear_height: float  # from which up its walls are clear of furniture

    @property
    def margin(self) -> float:
        """How far outside it its walls may lie."""
        return OPEN_MARGIN if self.kind == "open" else CLOSED_MARGIN


class Segmentation(NamedTuple):
    """A label for each cell of a grid, which is 0 outside every room."""

    labels: np.ndarray
    is_open: np.ndarray  # for each cell: whether no walls close it in
    clear_height: float

    @property
    def closed(self) -> np.ndarray:
        """The cells of rooms that walls close in."""
        return (self.labels > 0) & ~self.is_open


class Cover(NamedTuple):
    """Where a storey was scanned, on a grid."""

    grid: Grid
    floor: np.ndarray  # the number of floor points in each cell
    ceiling: np.ndarray  # a mask
    footprint: np.ndarray  # a mask of floor, furniture and ceiling together
    scanned_walls: np.ndarray  # a mask of a raw scan's upright faces at eye level

    @classmethod
    def of(cls, storey: Storey) -> "Cover":
        """The cover of a storey that has some walls."""
        grid = Grid.covering(storey.sections.points)
        floor, ceiling = grid.counts(storey.floor_points), grid.counts(storey.ceiling_points) > 0
        seen = (floor > 0) | ceiling | (grid.counts(storey.furniture_points) > 0)
        footprint = ndimage.binary_fill_holes(grid.closed(seen, SCAN_CRACK))
        points, _, rows = storey.sections
        at_eye_level = abs(storey.heights[rows] - EYE_LEVEL) < LOW_SPAN
        walls = grid.counts(points[at_eye_level & is_rough(storey.roughness)]) > 0
        return cls(grid, floor, grid.closed(ceiling, FLOOR_CRACK), footprint, walls)


def find_regions(storey: Storey, split_at_necks: bool) -> list[Region]:
    """The rooms of a storey, and then its balconies.

    `split_at_necks` parts rooms at gaps as narrow as a door, for a mesh that has no lintels.
    """
    if not len(storey.sections.points):
        return []
    cover = Cover.of(storey)
    grid = cover.grid
    labels, is_open, clear_height = _best_segmentation(storey, cover, split_at_necks)
    labels = with_cupboards(storey, grid, labels, cover.ceiling)
    opened, reach = np.unique(labels[is_open]), BARRIER * grid.cell
    rooms = [
        Region(shape.buffer(reach, 2), "open" if label in opened else "closed", clear_height)
        for label, shape in grid.shapes(labels).items()
    ]
    if not rooms:
        return []
    parapets = storey.section(PARAPET)
    fence = FENCED_IN_SCAN if is_rough(storey.roughness) else FENCED
    balconies = grid.shapes(_balcony_labels(cover, parapets, labels > 0, fence)).values()
    return rooms + [Region(shape.buffer(reach, 2), "balcony", PARAPET) for shape in balconies]


def _best_segmentation(storey: Storey, cover: Cover, split_at_necks: bool) -> Segmentation:
    """The rooms between the highest sections that close in nearly as much as any do."""
    grid, heights = cover.grid, storey.heights

    def votes(low: float, high: float) -> np.ndarray:
        own = heights[(heights >= low) & (heights <= high)]
        return sum((grid.near(storey.section(each)) for each in own), np.zeros(grid.shape, int))

    clear = min(ABOVE_DOORS, heights[-3:][0])
    high, topmost = votes(clear, HIGHEST_SECTION), votes(heights[-1], np.inf)
    is_beam = beams(storey, grid, high + topmost > 0, cover.footprint)
    high[is_beam] = topmost[is_beam] = 0
    # Two sections outvote most wardrobes. But a tall window has a lintel only at the very
    # top, and an attic has upright walls only low down. What stands under a ceiling is furniture.
    tries = [(high > 1, clear), (high + topmost > 0, clear)]
    unroofed = grid.dilated(~cover.ceiling, FLOOR_CRACK)
    for low in LOW_SECTIONS:
        if low + LOW_SPAN < clear:
            tries.append(((high > 1) | ((votes(low, low + LOW_SPAN) > 1) & unroofed), low))
    found, floor = list[Segmentation](), cover.floor.sum()
    for barrier, height in tries:
        found.append(Segmentation(*_room_labels(cover, barrier, split_at_necks), height))
        closed = found[-1].closed
        if floor > FLOOR_DENSITY and cover.floor[closed].sum() > FLOOR_COVERED * floor:
            break
    enough = NEARLY_MOST * max(np.count_nonzero(each.labels) for each in found)
    large = [each for each in found if np.count_nonzero(each.labels) >= enough]
    if is_rough(storey.roughness):  # low down, its clutter closes rooms that are not there
        return large[0]
    return next((each for each in large if each.closed.sum() >= enough), large[0])


def _room_labels(
    cover: Cover, barrier: np.ndarray, split_at_necks: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A label for each cell, which is 0 outside every room; and the cells that lie open.

    This is watershed segmentation of the distance transform, from its h-maxima. Basins that are
    indoors are then merged wherever they meet, except at doorways and at holes in a scan's walls.
    """
    grid = cover.grid
    if not barrier.any():
        return np.zeros(grid.shape, int), barrier
    depth = np.minimum(ndimage.distance_transform_edt(~barrier) * grid.cell, OPEN_SPACE)
    peaks = h_maxima(depth, NARROWING).astype(bool) & (depth > NARROWEST_ROOM / 2 - 2 * FINEST_CELL)
    markers, count = ndimage.label(peaks, np.ones((3, 3)))
    basins = watershed(-depth, markers, mask=~barrier)
    is_indoors = np.arange(count + 1) != basins[0, 0]
    is_indoors[0] = False
    points = np.bincount(basins.ravel(), (cover.floor + cover.ceiling).ravel(), count + 1)
    expected = FLOOR_DENSITY * grid.cell**2 * np.bincount(basins.ravel(), minlength=count + 1)
    if points[is_indoors].sum() > SCANNED_FLOOR * expected[is_indoors].sum():
        is_indoors &= points > SOME_FLOOR * expected  # and not a courtyard
    spaces, is_large = _open_spaces(cover, basins == basins[0, 0], is_indoors[basins])
    basins = np.where(spaces > 0, spaces + count, basins)
    is_room, is_indoors = (np.r_[is_indoors, e[1:]] for e in (is_large, np.ones_like(is_large)))
    rooms, depths = DisjointSet(range(len(is_indoors))), np.zeros(len(is_indoors))
    np.maximum.at(depths, basins.ravel(), depth.ravel())
    for pair, cell in _necks(basins, depth).items():
        radius = depth[cell]
        is_narrow = radius < min(WIDEST_DOOR / 2 - grid.cell, *(depths[list(pair)] - NARROWING))
        is_doorway = is_narrow and (split_at_necks or max(pair) > count)
        is_doorway |= is_narrow and _is_in_thin_wall(cover, basins, depth, pair, cell)
        if is_indoors[list(pair)].all() and not is_doorway:
            rooms.merge(*pair)
    roots = np.array([rooms[basin] for basin in range(len(is_indoors))])
    labels = np.where(np.isin(roots, roots[is_room]), roots, 0)[basins]
    return labels, (spaces > 0) & (labels > 0)


def _open_spaces(
    cover: Cover, outside: np.ndarray, rooms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A label for each cell that was scanned as a room is, but lies open to the outside.

    Also says for each label whether it is large enough to be a room by itself.
    """
    grid = cover.grid
    labels, count = ndimage.label(grid.opened(cover.footprint & outside, NARROWEST_ROOM / 2))
    areas, roofed = (
        np.bincount(labels.ravel(), weights, count + 1) * grid.cell**2
        for weights in (None, cover.ceiling.ravel())
    )
    if rooms.sum() * grid.cell**2 > SMALLEST_OPEN_SPACE:
        is_ground = (roofed < ROOFED * areas) & (areas > SMALLEST_OPEN_SPACE)
        labels[is_ground[labels]] = 0
    return labels, areas > SMALLEST_OPEN_SPACE


def _necks(basins: np.ndarray, depth: np.ndarray) -> dict[Pair, Pair]:
    """For each two basins that meet, the cell in the middle of the widest gap between them."""
    found = dict[Pair, Pair]()
    for before, after in ((basins[:-1], basins[1:]), (basins[:, :-1], basins[:, 1:])):
        meet = (before != after) & (before > 0) & (after > 0)
        pairs = np.sort(np.c_[before[meet], after[meet]]).tolist()
        for (one, other), (x, y) in zip(pairs, np.argwhere(meet).tolist(), strict=True):
            if depth[x, y] >= depth[found.get((one, other), (x, y))]:
                found[one, other] = x, y
    return found


def _is_in_thin_wall(
    cover: Cover, basins: np.ndarray, depth: np.ndarray, pair: Pair, cell: Pair
) -> bool:
    """Whether a neck is a hole in a scanned wall, and neither a corridor nor the way past a lamp.

    Space opens out at once before and behind it, and walls stand at both its sides.
    """

    def around(reach: float) -> tuple[slice, ...]:
        cells = round(reach / cover.grid.cell)
        return tuple(slice(max(each - cells, 0), each + cells + 1) for each in cell)

    near = around(depth[cell] + NECK_LENGTH)
    if min(depth[near][basins[near] == each].max() for each in pair) < depth[cell] + NARROWING:
        return False
    near = around(WIDEST_DOOR / 2 + NECK_LENGTH)
    offsets = (np.argwhere(cover.scanned_walls[near]) + [e.start for e in near] - cell) @ [1, 1j]
    ways = np.exp(1j * np.angle(offsets))
    return bool((np.outer(ways, ways.conj()).real < OPPOSITE).any())


def _balcony_labels(
    cover: Cover, parapets: np.ndarray, rooms: np.ndarray, fence: float
) -> np.ndarray:
    """A label for each cell of a balcony: floor outside the rooms, with a low wall round it."""
    grid = cover.grid
    paved = grid.closed(cover.floor > 0, FLOOR_CRACK)
    free = paved & ~grid.near(parapets) & ~grid.dilated(rooms, FINEST_CELL)
    free = grid.opened(free, NARROWEST_ROOM / 2 - FINEST_CELL)
    labels, count = ndimage.label(clear_border(free))  # ground that runs on is no balcony
    edges = np.where(grid.dilated(~free, FINEST_CELL), labels, 0).ravel()
    walled = grid.near(parapets, PARAPET_REACH)
    lengths, fenced = (np.bincount(edges, w, count + 1) for w in (None, walled.ravel()))
    return np.where((fenced > fence * lengths)[labels], labels, 0)
