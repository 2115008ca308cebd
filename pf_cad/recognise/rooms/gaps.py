"""Closing the gaps that doors and windows leave in walls, so that the walls enclose rooms."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs
from pf_cad.recognise.segments import PARALLEL, TOUCH, Segments, Span, lines_between

# In metres. A gap is "faced" if a wall's end stands on both sides of it.
WIDEST_FACED_GAP, WIDEST_UNFACED_GAP, WIDEST_SURE_GAP = 6.0, 1.3, 2.0
NARROWEST_GAP = 0.1
NARROWEST_DOOR = 0.35  # a smaller gap is a slip of the pen
THICKEST_END, THICKEST_UNFACED_END = 0.62, 0.45
LONGEST_OVERSHOOT = LONGEST_SHORTFALL = 0.3  # of a line that was meant to end on another
NEAR_MISS = 0.09  # between two ends that were meant to meet
UNEVEN_REACH = 0.15  # by which something may jut into a gap along either face

# Between unit vectors, and so about an angle in radians:
IN_LINE, FACING, SQUARE = 0.1, 0.2, 0.35
CROSSING, CORNER = 0.3, 0.5  # the least at which lines cross, and make a corner

# A doubtful bridge may only mark an alcove, and an outer one counts only against the outside.
# A dashed one was drawn as such. A guess follows no wall.
BridgeKind = Literal["sure", "doubtful", "outer", "dashed", "guess"]


@dataclass(frozen=True)
class Bridge:
    """A stretch of wall that is imagined across a gap."""

    start: complex
    end: complex
    across: complex = 0  # to the wall's other face, if it has two
    kind: BridgeKind = "sure"

    @property
    def spans(self) -> list[Span]:
        """Its line along each face of the wall."""
        offsets = (0, self.across) if self.across else (0,)
        return [(self.start + offset, self.end + offset) for offset in offsets]

    @property
    def middle(self) -> complex:
        """Its centre, between the faces."""
        return (self.start + self.end + self.across) / 2

    @property
    def length(self) -> float:
        """The width of the gap."""
        return abs(self.end - self.start)


def _wall_ends(walls: Segments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The caps of double-line walls: their indices, the way each faces, and its shorter side."""
    if len(walls) < 3:
        return np.zeros(0, int), np.zeros(0, complex), np.zeros(0)
    partners = walls.partners(TOUCH / 2).reshape(2, -1)
    sides = walls.tip_directions[partners]
    is_cap = (partners >= 0).all(0) & (abs(sides[0] - sides[1]) < PARALLEL)
    is_cap &= abs((sides[0] / walls.directions).real) < SQUARE
    is_cap &= (walls.lengths > TOUCH) & (walls.lengths <= THICKEST_END)
    ends = np.flatnonzero(is_cap)
    return ends, sides[0, ends], walls.lengths[partners[:, ends] % len(walls)].min(0)


def bridge_double_walls(walls: Segments) -> list[Bridge]:
    """A bridge from each end of a double-line wall to what a ray from it hits, shortest first."""
    ends, facing, sides = _wall_ends(walls)
    if not len(ends):
        return []
    starts, across = walls.starts[ends], (walls.ends - walls.starts)[ends]
    reaches = np.array(
        [walls.cast(starts + share * across, facing, WIDEST_FACED_GAP) for share in (0, 0.5, 1)]
    )
    middles, bridges, taken = starts + across / 2, [], set()
    tree = KDTree(as_pairs(middles))
    for number in np.argsort(reaches[1], kind="stable"):
        reach, thickness = reaches[1, number], abs(across[number])
        if number in taken or not NARROWEST_GAP < reach < np.inf:
            continue
        if reaches[:, number].min() < reach - UNEVEN_REACH:
            continue
        miss, other = tree.query(as_pairs(middles[number] + facing[number] * reach))
        faced = miss < 0.6 * thickness + 0.03 and abs(facing[other] + facing[number]) < FACING
        if not faced and thickness > THICKEST_UNFACED_END:
            continue
        # A column's sides look like wall ends, and two columns face each other.
        are_columns = max(sides[number], sides[other]) <= THICKEST_END
        kind: BridgeKind
        if faced and reach <= (WIDEST_UNFACED_GAP if are_columns else WIDEST_SURE_GAP):
            kind = "sure"
        elif faced or reach <= WIDEST_UNFACED_GAP:
            kind = "doubtful"
        else:
            kind = "outer"
        taken.add(other if faced else number)
        end = starts[number] + facing[number] * reach
        bridges.append(Bridge(starts[number], end, across[number], kind))
    return bridges


def bridge_single_lines(walls: Segments) -> list[Bridge]:
    """Bridges from the lines that end in the open.

    Each goes to an end that it nearly meets or points at, or else to a wall, or round a corner.
    """
    loose = walls.loose_tips()
    if not len(loose):
        return []
    points, directions = walls.tips[loose], walls.tip_directions[loose]
    reaches = walls.cast(points, directions, WIDEST_FACED_GAP)
    hits = points + directions * np.where(np.isfinite(reaches), reaches, 0)
    tree = KDTree(as_pairs(points))
    misses, targets = tree.query(as_pairs(hits))
    faced = np.isfinite(reaches) & (misses < 2 * TOUCH) & (targets != np.arange(len(loose)))
    in_line = abs(directions + directions[targets]) < IN_LINE
    overshoots = _overshoots(walls, loose)
    at_corner = np.isfinite(reaches) & (walls.tip_tree.query(as_pairs(hits))[0] < 2 * TOUCH)

    bridges, free = [], np.ones(len(loose), bool)
    for one, other in sorted(tree.query_pairs(NEAR_MISS)):
        is_one_line = loose[one] % len(walls) == loose[other] % len(walls)
        if free[one] and free[other] and not is_one_line:
            bridges.append(Bridge(points[one], points[other]))
            free[[one, other]] = False
    for number in np.lexsort((reaches, ~in_line, ~faced)):
        other, reach = targets[number], reaches[number]
        if not free[number] or (overshoots[number] and not (faced[number] and in_line[number])):
            continue
        if faced[number] and free[other] and not (overshoots[number] and overshoots[other]):
            kind: BridgeKind = "sure" if reach <= WIDEST_SURE_GAP else "doubtful"
            bridges.append(Bridge(points[number], points[other], kind=kind))
            free[[number, other]] = False
        elif (reach <= WIDEST_UNFACED_GAP or at_corner[number]) and not overshoots[number]:
            kind = "sure" if reach < LONGEST_SHORTFALL else "doubtful"
            bridges.append(Bridge(points[number], hits[number], kind=kind))
            free[number] = False
    free &= ~overshoots
    return bridges + _bridge_remaining_ends(walls, points[free], directions[free])


def _overshoots(walls: Segments, loose: np.ndarray) -> np.ndarray:
    """Whether each of these tips belongs to a line that has just run on past another."""
    own = loose % len(walls)
    back = np.minimum(walls.lengths[own] - 2 * TOUCH, LONGEST_OVERSHOOT).clip(1e-6)
    stubs = lines_between(walls.tips[loose], walls.tips[loose] - walls.tip_directions[loose] * back)
    tip, other = walls.tree.query(stubs, "dwithin", TOUCH / 2)
    crosses = abs((walls.directions[other] / walls.directions[own[tip]]).imag) > CROSSING
    return np.isin(np.arange(len(loose)), tip[crosses])


def _bridge_remaining_ends(
    walls: Segments, points: np.ndarray, directions: np.ndarray
) -> list[Bridge]:
    """Bridges between the ends that are left, where a whole wall or a corner is missing."""
    if len(points) < 2:
        return []
    distances, others = KDTree(as_pairs(points)).query(
        as_pairs(points), 4, distance_upper_bound=WIDEST_FACED_GAP
    )
    pairs = {
        (distance, *sorted((one, other)))
        for one in range(len(points))
        for distance, other in zip(distances[one, 1:], others[one, 1:], strict=True)
        if 0 < distance < np.inf
    }
    bridges, free = [], np.ones(len(points), bool)
    for distance, one, other in sorted(pairs):
        if not (free[one] and free[other]):
            continue
        start, end = points[one], points[other]
        local, turn = (end - start) / directions[one], directions[other] / directions[one]
        to_corner = -local.imag / turn.imag if abs(turn.imag) > CORNER else -1  # from `end`
        if abs(turn - 1) < IN_LINE and abs(local.real) < NARROWEST_GAP:  # two sides of a U
            route = [Bridge(start, end, kind="doubtful")]
        elif to_corner > 0 and (local + to_corner * turn).real > 0:
            corner = end + to_corner * directions[other]
            route = [Bridge(start, corner, kind="doubtful"), Bridge(corner, end, kind="doubtful")]
        elif distance <= WIDEST_UNFACED_GAP:
            route = [Bridge(start, end, kind="guess")]
        else:
            continue
        if not _is_blocked(route, walls):
            bridges += route
            free[[one, other]] = False
    return bridges


def _is_blocked(route: list[Bridge], walls: Segments) -> bool:
    """Whether a wall meets these bridges anywhere but at their ends."""
    starts, ends = np.array([(bridge.start, bridge.end) for bridge in route]).T
    trim = (ends - starts) * 0.02
    path = shapely.multilinestrings(lines_between(starts + trim, ends - trim))
    return len(walls.tree.query(path, "intersects")) > 0
