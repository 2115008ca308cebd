"""A room's outline, as a choice among the cells into which its walls' lines cut the plan.

This is cell-complex labelling (Oesau and others 2014; Mura and others 2014). A choice gains the
area that it shares with the room's rough region. It pays for any other area, for edges along which
no wall was seen, and for corners. So blobs, holes and furniture leave no mark on it.
"""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy import sparse
from scipy.optimize import linprog

from pf_cad.geometry import as_complex, as_pairs
from pf_cad.model import Ring
from pf_cad.recognise.polygonise import NARROWEST_ROOM
from pf_cad_plugins.formats.meshes.grid import SMALLEST_HOLE
from pf_cad_plugins.formats.meshes.regions import Region
from pf_cad_plugins.formats.meshes.walls import (
    COLUMN,
    SUPPORTED,
    TOLERANCES,
    Wall,
    main_direction,
)

# In metres:
EXTENSION = 2.5  # of a wall's line past its ends, in a closed room
PARTITION = 0.15  # half the width of the widest slot in a region that is surely a wall
FRINGE = 0.4  # of a region, which may be only the scan's flaws
OVERHANG = 0.07  # of an open region, past the last of the scan
CORNER_SLACK = 0.1  # by which a wall may end before or after the one that it meets
STRAIGHTNESS = 0.002  # by which a model's outline is simplified
# Costs, in metres of edge along which nothing was seen. For a square metre:
REGION_GAIN, CORE_GAIN = 0.9, 1.5  # the second is added inside the FRINGE
OPEN_GAIN = 0.5  # added in an open region, whose edge is where the scan ends
OUTSIDE_COST, UNSCANNED_COST, NEIGHBOUR_COST, PARTITION_COST = 1.5, 0.25, 3.0, 6.0
EDGE_COST = 0.02  # for a metre of any edge
CORNER_COSTS = 0.004, 0.3  # for one corner: in an exact model, and in a rough scan
MAX_CORNER_COST = 0.06  # for each square metre of the room, so that a cupboard pays for its own
OPEN_CORNER_FACTOR = 2.0  # so that a guess is a simple shape
SECOND_TRY = 0.2  # on the cost of corners, if it left too little of a room
MIN_FITTED = 0.6  # the share of a region that its rooms should cover
# In degrees: the most that a curve turns at one step, and how near to 90 or 45 a true corner is.
CURVE_STEP, SQUARE_SLACK, MITRE_SLACK = 25, 10, 3
MAX_ODD_CORNERS = 4
CROSSWISE = 0.5  # the sine of the least angle at which a wall ends on another


def fit_outlines(
    region: Region, neighbours: shapely.Geometry, walls: list[Wall], tolerance: float
) -> list[shapely.Polygon]:
    """The polygons that best explain a region by these walls: most often one, and perhaps none."""
    if not walls:
        return []
    frame = _box(region.shape, main_direction(walls), region.margin)
    walls = [*walls, *_guessed_walls(region, walls)]
    reach = 2 * abs(frame[2] - frame[0]) if region.kind == "open" else EXTENSION
    ends = [w.start + w.along * np.array([-reach, w.length + reach]) for w in walls]
    box = shapely.Polygon(as_pairs(frame))
    lines = shapely.linestrings(np.array([as_pairs(each) for each in ends]))
    noded = shapely.union_all([*lines, box.exterior])
    cells = shapely.get_parts(shapely.polygonize(shapely.get_parts(noded)))
    cells = shapely.orient_polygons(cells[shapely.intersects(box, shapely.point_on_surface(cells))])
    corner_cost = float(np.interp(tolerance, TOLERANCES, CORNER_COSTS))
    if region.kind == "open":
        corner_cost *= OPEN_CORNER_FACTOR
    corner_cost = min(corner_cost, MAX_CORNER_COST * region.shape.area)
    gains = _gains(cells, region, neighbours)
    for cost in (corner_cost, corner_cost * SECOND_TRY):
        chosen = cells[_minimiser(gains, *_boundary_terms(cells, walls, lines, cost))]
        if shapely.area(chosen).sum() > MIN_FITTED * region.shape.area:
            break
    slack = tolerance / 2 if tolerance > TOLERANCES[0] else STRAIGHTNESS
    return [
        shapely.Polygon(
            _simplified(part.exterior, slack),
            [
                _simplified(e, slack)
                for e in part.interiors
                if shapely.Polygon(e).area > SMALLEST_HOLE
            ],
        )
        for part in shapely.get_parts(shapely.union_all(chosen))
        if part.area > NARROWEST_ROOM**2
    ]


def is_ragged(outline: Ring) -> bool:
    """Whether an outline has many inward corners that are neither square nor steps of a curve."""
    corners = as_complex(outline)
    edges = np.roll(corners, -1) - corners
    inward = -np.degrees(np.angle(edges / np.roll(edges, 1)))
    is_true = (abs(inward - 90) <= SQUARE_SLACK) | (abs(inward - 45) <= MITRE_SLACK)
    is_odd = (inward > CURVE_STEP) & ~is_true
    return bool(is_odd.sum() > MAX_ODD_CORNERS)


def _box(shape: shapely.Polygon, along: complex, margin: float) -> np.ndarray:
    """The four corners of the box round a shape that lies in this direction."""
    local = as_complex(shapely.get_coordinates(shape)) / along
    x = local.real.min() - margin, local.real.max() + margin
    y = local.imag.min() - margin, local.imag.max() + margin
    return along * (np.array([x[0], x[1], x[1], x[0]]) + 1j * np.repeat(y, 2))


def _guessed_walls(region: Region, walls: list[Wall]) -> Iterator[Wall]:
    """Lines with no support, which can close a room: round its region, and across free ends."""
    starts, alongs = (np.array(each) for each in list(zip(*walls, strict=True))[:2])
    lengths = np.array([wall.length for wall in walls])
    for wall in walls:
        seen = np.flatnonzero(wall.support > SUPPORTED)
        for end in wall.start + wall.along * COLUMN * np.r_[seen[:1], seen[-1:] + 1]:
            local = (end - starts) / alongs
            meets = (abs(local.imag) < CORNER_SLACK) & (abs((wall.along / alongs).imag) > CROSSWISE)
            if not (meets & (abs(local.real - lengths / 2) < lengths / 2 + EXTENSION)).any():
                yield Wall(end, 1j * wall.along, np.zeros(0))
    if region.kind == "open":
        box = _box(region.shape, main_direction(walls), -OVERHANG)
        for corner, side in zip(box, np.roll(box, -1) - box, strict=True):
            yield Wall(corner, side / abs(side), np.zeros(0))


def _gains(cells: np.ndarray, region: Region, neighbours: shapely.Geometry) -> np.ndarray:
    """What each cell gains by being part of the room."""

    def overlaps(shape: shapely.Geometry) -> np.ndarray:
        shapely.prepare(shape)
        areas = shapely.area(cells) * shapely.contains(shape, cells)
        cut = shapely.intersects(shape, cells) & (areas == 0)
        areas[cut] = shapely.area(shapely.intersection(cells[cut], shape))
        return areas

    inside = overlaps(region.shape)
    gains = REGION_GAIN * inside + CORE_GAIN * overlaps(region.shape.buffer(-FRINGE, 2))
    gains -= NEIGHBOUR_COST * overlaps(neighbours)
    if region.kind == "open":
        return gains + OPEN_GAIN * inside - UNSCANNED_COST * (shapely.area(cells) - inside)
    filled = region.shape.buffer(PARTITION, 2).buffer(-PARTITION, 2)
    slots = (overlaps(filled) - inside).clip(0)
    return gains - OUTSIDE_COST * (shapely.area(cells) - inside) - PARTITION_COST * slots


def _boundary_terms(
    cells: np.ndarray, walls: list[Wall], lines: np.ndarray, corner_cost: float
) -> tuple[sparse.csr_array, np.ndarray]:
    """A (terms, cells) matrix, and what each term costs if it is not 0 for a choice of cells.

    An edge's term is the cell on its left less that on its right. A corner's is the term of the
    edge that reaches it along a line, less that of the edge that goes on.
    """
    rings, owners = shapely.get_rings(cells, return_index=True)
    pairs, ring = shapely.get_coordinates(rings, return_index=True)
    corners, numbers = np.unique(as_complex(pairs), return_inverse=True)
    is_side = ring[:-1] == ring[1:]
    tails, heads, cell = numbers[:-1][is_side], numbers[1:][is_side], owners[ring[:-1][is_side]]
    middles = shapely.points(as_pairs((corners[tails] + corners[heads]) / 2))
    line = np.full(len(cell), len(walls))  # the last stands for the frame
    side, nearest = shapely.STRtree(lines).query_nearest(middles, 1e-6, all_matches=False)
    line[side] = nearest
    alongs = np.array([*(wall.along for wall in walls), np.exp(1j)])[line]
    is_forward = ((corners[heads] - corners[tails]) / alongs).real > 0
    keys = np.where(is_forward, [tails, heads, line], [heads, tails, line])
    (tails, heads, line), edge = np.unique(keys, axis=1, return_inverse=True)
    edges = sparse.csr_array((np.where(is_forward, 1.0, -1.0), (edge, cell)))
    costs = abs(corners[heads] - corners[tails]) * (1 + EDGE_COST)
    for number, wall in enumerate(walls):
        own = line == number
        low, high = (((corners[e[own]] - wall.start) / wall.along).real for e in (tails, heads))
        costs[own] -= wall.supported_length(low, high)
    joint = np.unique(
        np.r_[heads, tails] * (len(walls) + 1) + np.r_[line, line], return_inverse=True
    )[1]
    count = np.arange(len(line))
    turns = sparse.csr_array((np.repeat([1.0, -1.0], len(line)), (joint, np.r_[count, count])))
    # Each corner ends two lines.
    costs = np.r_[costs.clip(0), np.full(turns.shape[0], corner_cost / 2)]
    return sparse.vstack([edges, turns @ edges], format="csr"), costs


def _minimiser(gains: np.ndarray, terms: sparse.csr_array, costs: np.ndarray) -> np.ndarray:
    """The mask x that minimises `costs @ abs(terms @ x) - gains @ x`, by rounding a linear program.

    The dual is solved, since it has only one constraint for each cell.
    """
    count = len(gains)
    result = linprog(
        np.r_[np.zeros(len(costs)), np.ones(count)],
        A_ub=-sparse.hstack([terms.T, sparse.eye_array(count)]),
        b_ub=-gains,
        bounds=np.r_[np.c_[-costs, costs], np.tile([0, np.inf], (count, 1))],
    )
    return -result.ineqlin.marginals > 0.49 if result.success else gains > 0


def _simplified(ring: shapely.LinearRing, slack: float) -> shapely.LinearRing:
    """A ring without the points that lie along its edges, wherever it starts."""
    points = as_complex(shapely.get_coordinates(ring)[:-1])
    points = np.roll(points, -abs(points - points.mean()).argmax())  # from a sure corner
    return shapely.LinearRing(as_pairs(points)).simplify(slack)
