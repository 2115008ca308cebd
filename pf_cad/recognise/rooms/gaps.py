"""Closing the gaps that doors and slips of the pen leave in single lines, so that they enclose."""

from typing import Literal, NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs
from pf_cad.recognise.polygonise import polygonise
from pf_cad.recognise.segments import TOUCH, Segments, lines_between

# In metres. A gap is "faced" if a line's end stands on both sides of it.
WIDEST_FACED_GAP, WIDEST_UNFACED_GAP, WIDEST_SURE_GAP = 6.0, 1.3, 2.0
NARROWEST_GAP = 0.1
LONGEST_OVERSHOOT = LONGEST_SHORTFALL = 0.3  # of a line that was meant to end on another
NEAR_MISS = 0.09  # between two ends that were meant to meet
SLIVER = 0.04  # the width of a face between two drawings of one line

# Between unit vectors, and so about an angle in radians:
IN_LINE = 0.1
CROSSING, CORNER = 0.3, 0.5  # the least at which lines cross, and make a corner

# A doubtful bridge may only mark an alcove. A guess follows no wall.
BridgeKind = Literal["sure", "doubtful", "guess"]


class Bridge(NamedTuple):
    """A stretch of wall that is imagined across a gap."""

    start: complex
    end: complex
    kind: BridgeKind = "sure"


def enclosed(walls: Segments) -> np.ndarray:
    """The faces that the segments enclose, though they miss each other by up to TOUCH."""
    # Ends that do not meet another exactly are run on a little, so that they cross what they meant
    # to meet. One beside a parallel line gets a tick across, as running on would never cross it.
    tips, directions = walls.tips.round(7), walls.tip_directions
    _, groups, counts = np.unique(tips, return_inverse=True, return_counts=True)
    lone = np.flatnonzero(counts[groups] == 1)
    tip, other = walls.near(tips[lone], TOUCH)
    beside = abs((walls.directions[other] / directions[lone[tip]]).imag) < 0.7  # under 45 degrees
    ticked = np.unique(lone[tip[beside & (other != lone[tip] % len(walls))]])
    ticks = [tips[ticked] + side * 1.2j * TOUCH * directions[ticked] for side in (1, -1)]
    # A finished corner is not run on, so an end that stops short of it is linked to it.
    corners = tips[counts[groups] > 1]
    misses, nearest = KDTree(as_pairs(corners)).query(as_pairs(tips[lone]))
    linked = misses < TOUCH
    lines = np.r_[
        lines_between(*tips.reshape(2, -1)),
        lines_between(tips[lone], tips[lone] + directions[lone] * 1.3 * TOUCH),
        lines_between(*ticks),
        lines_between(tips[lone[linked]], corners[nearest[linked]]),
    ]
    faces = polygonise(lines)
    return faces[shapely.area(faces) > SLIVER / 2 * shapely.length(faces)]


def bridges_of(walls: Segments) -> list[Bridge]:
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
    starts, ends = np.array([bridge[:2] for bridge in route]).T
    trim = (ends - starts) * 0.02
    path = shapely.multilinestrings(lines_between(starts + trim, ends - trim))
    return len(walls.tree.query(path, "intersects")) > 0
