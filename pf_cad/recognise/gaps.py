"""Closing the gaps that doors and windows leave in walls, so that the walls enclose rooms."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs
from pf_cad.recognise.segments import TOUCH, Segments, lines_between

# Metres. A gap is "faced" if a wall's end stands on both sides of it.
WIDEST_FACED_GAP, WIDEST_UNFACED_GAP, WIDEST_SURE_GAP = 6.0, 1.3, 2.0
THICKEST_END, LONGEST_OVERSHOOT, NEAR_MISS = 0.62, 0.3, 0.09

# A doubtful bridge may only mark an alcove, and an outer one counts only against the outside.
# A dashed one was drawn as such. A guess follows no wall.
Kind = Literal["sure", "doubtful", "outer", "dashed", "guess"]


@dataclass(frozen=True)
class Bridge:
    start: complex
    end: complex
    across: complex = 0  # to the wall's other face, if it has two
    kind: Kind = "sure"

    @property
    def spans(self) -> list[tuple[complex, complex]]:
        faces = {0, self.across}
        return [(self.start + face, self.end + face) for face in sorted(faces, key=abs)]

    @property
    def middle(self) -> complex:
        return (self.start + self.end + self.across) / 2

    @property
    def length(self) -> float:
        return abs(self.end - self.start)


def wall_ends(walls: Segments, tolerance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Segments that close the end of a double-line wall, the way they face, and the shorter leg."""
    if len(walls) < 3:
        return np.zeros(0, int), np.zeros(0, complex), np.zeros(0)
    partners = walls.partners(tolerance).reshape(2, -1)
    legs = walls.tip_directions[partners]
    square = abs((legs[0] / walls.directions).real) < 0.35
    ends = np.flatnonzero((partners >= 0).all(0) & (abs(legs[0] - legs[1]) < 0.15) & square)
    return ends, legs[0, ends], walls.lengths[partners[:, ends] % len(walls)].min(0)


def bridge_double_walls(walls: Segments) -> list[Bridge]:
    ends, facing, legs = wall_ends(walls, TOUCH / 2)
    narrow = (walls.lengths[ends] <= THICKEST_END) & (walls.lengths[ends] > TOUCH)
    ends, facing, legs = ends[narrow], facing[narrow], legs[narrow]
    if not len(ends):
        return []
    starts, across = walls.starts[ends], (walls.ends - walls.starts)[ends]
    reaches = np.array(
        [walls.cast(starts + share * across, facing, WIDEST_FACED_GAP) for share in (0, 0.5, 1)]
    )
    middles, bridges, taken = starts + across / 2, [], set()
    tree = KDTree(as_pairs(middles))
    for number in np.argsort(reaches[1], kind="stable"):
        reach = reaches[1, number]
        if number in taken or not 0.1 < reach < np.inf or reaches[:, number].min() < reach - 0.15:
            continue
        distance, other = tree.query(as_pairs(middles[number] + facing[number] * reach))
        faced = (
            distance < 0.6 * abs(across[number]) + 0.03
            and abs(facing[other] + facing[number]) < 0.2
        )
        # A column's sides look like wall ends, and two columns face each other.
        is_post = legs[number] <= THICKEST_END and (not faced or legs[other] <= THICKEST_END)
        if not faced and abs(across[number]) > 0.45:
            continue
        sure = faced and reach <= (WIDEST_UNFACED_GAP if is_post else WIDEST_SURE_GAP)
        kind: Kind = (
            "sure" if sure else "doubtful" if faced or reach <= WIDEST_UNFACED_GAP else "outer"
        )
        taken.add(other if faced else number)
        end = starts[number] + facing[number] * reach
        bridges.append(Bridge(starts[number], end, across[number], kind))
    return bridges


def bridge_single_lines(walls: Segments) -> list[Bridge]:
    """From each line that ends in the open: to one that it points at, to a wall, round a corner."""
    loose = walls.loose_tips()
    if not len(loose):
        return []
    points, directions = walls.tips[loose], walls.tip_directions[loose]
    reaches = walls.cast(points, directions, WIDEST_FACED_GAP)
    hits = points + directions * np.where(np.isfinite(reaches), reaches, 0)
    tree = KDTree(as_pairs(points))
    misses, targets = tree.query(as_pairs(hits))
    faced = np.isfinite(reaches) & (misses < 2 * TOUCH) & (targets != np.arange(len(loose)))
    in_line = abs(directions + directions[targets]) < 0.1
    overshoots = _overshoots(walls, loose)
    at_corner = np.isfinite(reaches) & (walls.tip_tree.query(as_pairs(hits))[0] < 2 * TOUCH)

    bridges, free = [], np.ones(len(loose), bool)
    for one, other in sorted(tree.query_pairs(NEAR_MISS)):
        if free[one] and free[other] and (loose[one] - loose[other]) % len(walls):
            bridges.append(Bridge(points[one], points[other]))
            free[[one, other]] = False
    for number in np.lexsort((reaches, ~in_line, ~faced)):
        other, reach = targets[number], reaches[number]
        if not free[number] or (overshoots[number] and not (faced[number] and in_line[number])):
            continue
        if faced[number] and free[other] and not (overshoots[number] and overshoots[other]):
            kind: Kind = "sure" if reach <= WIDEST_SURE_GAP else "doubtful"
            bridges.append(Bridge(points[number], points[other], kind=kind))
            free[[number, other]] = False
        elif (reach <= WIDEST_UNFACED_GAP or at_corner[number]) and not overshoots[number]:
            bridges.append(
                Bridge(points[number], hits[number], kind="sure" if reach < 0.3 else "doubtful")
            )
            free[number] = False
    free &= ~overshoots
    return bridges + _pair_up(walls, points[free], directions[free])


def _overshoots(walls: Segments, loose: np.ndarray) -> np.ndarray:
    """Whether each of these tips belongs to a line that has just run on past another."""
    own = loose % len(walls)
    back = np.minimum(walls.lengths[own] - 2 * TOUCH, LONGEST_OVERSHOOT).clip(1e-6)
    stubs = lines_between(walls.tips[loose], walls.tips[loose] - walls.tip_directions[loose] * back)
    tip, other = walls.tree.query(stubs, "dwithin", TOUCH / 2)
    crosses = abs((walls.directions[other] / walls.directions[own[tip]]).imag) > 0.3
    return np.isin(np.arange(len(loose)), tip[crosses])


def _pair_up(walls: Segments, points: np.ndarray, directions: np.ndarray) -> list[Bridge]:
    """Join the ends that are left, where a whole wall or a corner is missing."""
    if len(points) < 2:
        return []
    distances, others = KDTree(as_pairs(points)).query(
        as_pairs(points), 4, distance_upper_bound=WIDEST_FACED_GAP
    )
    pairs = sorted(
        {
            (d, *sorted((one, other)))
            for one in range(len(points))
            for d, other in zip(distances[one, 1:], others[one, 1:], strict=True)
            if 0 < d < np.inf
        }
    )
    bridges, free = [], np.ones(len(points), bool)
    for distance, one, other in pairs:
        if not (free[one] and free[other]):
            continue
        start, end = points[one], points[other]
        seen, turn = (end - start) / directions[one], directions[other] / directions[one]
        back = -seen.imag / turn.imag if abs(turn.imag) > 0.5 else -1
        if abs(turn - 1) < 0.1 and abs(seen.real) < 0.1:
            route = [Bridge(start, end, kind="doubtful")]
        elif back > 0 and (seen + back * turn).real > 0:
            corner = end + back * directions[other]
            route = [Bridge(start, corner, kind="doubtful"), Bridge(corner, end, kind="doubtful")]
        elif distance <= WIDEST_UNFACED_GAP:
            route = [Bridge(start, end, kind="guess")]
        else:
            continue
        inner = [
            replace(
                b, start=b.start + (b.end - b.start) * 0.02, end=b.end + (b.start - b.end) * 0.02
            )
            for b in route
        ]
        path = shapely.multilinestrings(
            Segments.undrawn([span for b in inner for span in b.spans]).lines
        )
        if not len(walls.tree.query(path, "intersects")):
            bridges += route
            free[[one, other]] = False
    return bridges
