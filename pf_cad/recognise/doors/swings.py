"""Door swings, known by their shape: an arc, however flattened, and mostly a leaf to its centre.

Nothing here depends on the units, which the swings' radii help to choose.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, unit
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import BOUNDING_ROLES, Sheet

MIN_SWEEP, MAX_SWEEP = np.radians([10, 125])
MIN_ARC_POINTS = 4
MIN_COARSE_SWEEP = np.radians(70)  # of an arc of so few points, which else is a bay or a bend
# The largest arcs are tried. The rest are the corners of handles and furniture.
ARCS_TRIED = 300, 4000  # at least and at most
SMALLEST_RADIUS = 0.06  # as a share of a usual wall's length
# From one chord of a flattened arc to the next: the turn in radians, and the logarithm of the ratio
# of their lengths. Loose lines are held to stricter limits than the chords of one stroke.
MIN_TURN, MIN_LOOSE_TURN, MAX_TURN = 1e-3, 0.005, 0.56
MAX_GROWTH, MAX_LOOSE_GROWTH = 0.9, 0.5
# As shares of the radius:
ROUNDNESS = 0.04  # by which the distances of an arc's points from its centre may differ
ON_CIRCLE, SHORTEST_CHORD, LONGEST_CHORD = 0.03, 0.004, 0.56
SEARCH_REACH = 1.05  # from the centre to the lines that may be part of a swing
LEAF_MISS = 0.13  # by which a leaf may miss the arc's end
SHORTEST_LEAF, LONGEST_LEAF = 0.6, 1.2
OFF_CENTRE_COST = 0.06  # for each unit by which a hinge lies off the arc's centre

DOOR_ROLES = ("door", "opening")


@dataclass(frozen=True)
class Swing:
    """The symbol of one hinged door leaf."""

    hinge: complex
    ends: tuple[complex, ...]  # where the closed door's free edge is; two if that is not clear
    strokes: tuple[int, ...]  # those that draw the arc, then the leaf
    swept: complex  # a point that the leaf passes over as it opens

    @property
    def radius(self) -> float:
        """The width of the leaf."""
        return abs(self.ends[0] - self.hinge)

    def scaled(self, scale: float) -> "Swing":
        """The swing with every point multiplied by `scale`."""
        ends = tuple(end * scale for end in self.ends)
        return Swing(self.hinge * scale, ends, self.strokes, self.swept * scale)


def find_swings(sheet: Sheet) -> list[Swing]:
    """The arcs that have a leaf or, failing that, lie on a layer for doors."""
    drawn = np.isin(sheet.roles, (*BOUNDING_ROLES, *DOOR_ROLES)) & (sheet.styles != "fill")
    drawn &= ~(sheet.closed & (sheet.roles == "room"))  # a fan-shaped room is no door
    return [swing for own in sheet.by_owner(drawn) for swing in _swings_among(sheet, own)]


def _swings_among(sheet: Sheet, drawn: np.ndarray) -> list[Swing]:
    segments = sheet.segments_of(drawn)
    arcs = _arcs(*_paths(sheet, drawn))
    radii = abs(arcs[:, 1] - arcs[:, 0])
    count = np.clip((radii > SMALLEST_RADIUS * sheet.walls.usual_length).sum(), *ARCS_TRIED)
    arcs = arcs[np.sort(np.argsort(-radii, kind="stable")[:count])]
    if not len(arcs):
        return []
    centres, radii = arcs[:, 0], abs(arcs[:, 1] - arcs[:, 0])
    segments = segments.where(segments.lengths > SHORTEST_CHORD * radii.min())
    arc, near = segments.near(centres, SEARCH_REACH * radii)
    near_each = np.split(near, np.searchsorted(arc, np.arange(1, len(arcs))))
    swings = []
    for (centre, *ends), own in zip(arcs, near_each, strict=True):
        if swing := _swing(sheet, segments.where(own), centre, ends):
            swings.append(swing)
    return swings


def _paths(sheet: Sheet, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The runs of points that may hold an arc, which are long strokes and chains of single lines.

    Gives all their points, and the number of each point's run.
    """
    strokes = np.repeat(np.arange(len(drawn)), sheet.point_counts)
    is_long = (drawn & (sheet.point_counts >= MIN_ARC_POINTS) & (sheet.styles != "mark"))[strokes]
    chained, chains = _chains(sheet.segments_of(drawn & (sheet.point_counts == 2)))
    points = np.r_[sheet.points[: len(strokes)][is_long], chained]
    return points, np.r_[strokes[is_long], chains + len(drawn)]


def _chains(singles: Segments) -> tuple[np.ndarray, np.ndarray]:
    if len(singles) < MIN_ARC_POINTS - 1:
        return np.zeros(0, complex), np.zeros(0, int)
    # Only lines that go on into a like one at a slight angle can be part of an arc.
    partners = singles.partners(tolerance=np.median(singles.lengths) * 1e-4)
    turns = abs(np.angle(-singles.tip_directions[partners] / singles.tip_directions))
    lengths = np.tile(singles.lengths, 2)  # by tip
    alike = abs(np.log(lengths[partners] / lengths)) < MAX_LOOSE_GROWTH
    bends = (partners >= 0) & alike & (turns > MIN_LOOSE_TURN) & (turns < MAX_TURN)
    shared_tips = singles.tips[np.minimum(np.arange(len(partners)), partners)]
    starts, ends = np.where(bends, shared_tips, singles.tips).reshape(2, -1)
    linked = Segments(starts, ends, singles.strokes).where(bends.reshape(2, -1).any(0))
    chains = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(linked.lines)))
    points, chain = shapely.get_coordinates(chains, return_index=True)
    return as_complex(points), chain


def _arcs(points: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """The centre and two ends of each evenly bending run of a path that is nearly a circle's arc.

    The circles are fitted by algebraic least squares (Kåsa's method).
    """
    is_new = (np.diff(points, prepend=np.nan) != 0) | (np.diff(paths, prepend=-1) != 0)
    points, paths = points[is_new], paths[is_new]
    steps = np.where(np.diff(paths) == 0, np.diff(points), np.nan)
    with np.errstate(invalid="ignore"):
        ratios = steps[1:] / steps[:-1]
    turns = abs(np.angle(ratios))
    bends = (turns > MIN_TURN) & (turns < MAX_TURN) & (abs(np.log(abs(ratios))) < MAX_GROWTH)
    firsts, lasts = np.flatnonzero(np.diff(np.r_[0, bends, 0])).reshape(-1, 2).T
    turned = np.r_[0, np.cumsum(np.where(bends, turns, 0))]
    is_wanted = (lasts + 2 - firsts >= MIN_ARC_POINTS) & (
        turned[lasts] - turned[firsts] < 1.2 * MAX_SWEEP
    )
    firsts, counts = firsts[is_wanted], (lasts + 2 - firsts)[is_wanted]
    if not len(firsts):
        return np.zeros((0, 3), complex)
    run, starts = np.repeat(np.arange(len(firsts)), counts), np.cumsum(counts) - counts
    own = points[np.arange(len(run)) + (firsts - starts)[run]]
    means = np.add.reduceat(own, starts) / counts
    z = own - means[run]
    spread, skew, cubic = (
        np.add.reduceat(each, starts) for each in (abs(z) ** 2, z**2, z * abs(z) ** 2)
    )
    centres = (spread * cubic - skew * cubic.conj()) / np.maximum(
        spread**2 - abs(skew) ** 2, 1e-300
    )
    radii = abs(z - centres[run])
    angles = np.angle((z - centres[run]) * np.roll(z - centres[run], 1).conj())
    sweeps = abs(np.add.reduceat(angles, starts) - angles[starts])
    variation = np.maximum.reduceat(radii, starts) - np.minimum.reduceat(radii, starts)
    fits = (
        (sweeps > MIN_SWEEP)
        & (sweeps < MAX_SWEEP)
        & (variation < ROUNDNESS * np.add.reduceat(radii, starts) / counts)
    )
    fits &= (counts > MIN_ARC_POINTS) | (sweeps > MIN_COARSE_SWEEP)
    return np.c_[centres + means, points[firsts], points[firsts + counts - 1]][fits]


def _swing(sheet: Sheet, near: Segments, centre: complex, ends: list[complex]) -> Swing | None:
    """The swing of an arc, made of the segments `near` it; or None if it is no door's."""
    radius, swept = abs(ends[0] - centre), (ends[0] + ends[1]) / 2
    if not (arc := _arc_strokes(sheet, near, centre, ends)):
        return None
    if sheet.in_block[arc[0]]:  # its leaf is in the block, whatever else crosses the swing
        strokes = sheet.drawing.strokes
        near = near.where(
            np.array([strokes[n].entity == strokes[arc[0]].entity for n in near.strokes])
        )
    leaves = [_leaf(near, centre, end, other) for end, other in (ends, ends[::-1])]
    best, worst = sorted(leaves, key=lambda leaf: leaf.miss)
    if best.miss > LEAF_MISS * radius:
        is_door = sheet.roles[arc[0]] in DOOR_ROLES
        return Swing(centre, tuple(ends), tuple(arc), swept) if is_door else None
    hinge = best.pivot
    if worst.miss < min(2 * best.miss + 0.002 * radius, LEAF_MISS * radius):
        # Both radii are drawn. On a door layer they are the door shut and the leaf open.
        lines = [
            leaf.stroke
            for leaf in leaves
            if sheet.roles[leaf.stroke] in DOOR_ROLES
            and abs(sheet.points_of(leaf.stroke) - hinge).max() < LONGEST_LEAF * radius
        ]
        return Swing(hinge, tuple(ends), tuple(dict.fromkeys((*arc, *lines))), swept)
    # The leaf stands open, so the closed door is the radius that has no line.
    free_edge, leaf_tip = ends[::-1] if leaves[0] is best else ends
    local = (np.stack([near.starts, near.ends]) - hinge) / (leaf_tip - hinge)
    beside = ((abs(local.imag) < 0.1) & (abs(local.real - 0.5) < 0.6)).all(0)
    # The leaf's other edges are part of it, but only a door layer tells them from a wall.
    edges = near.strokes[beside & np.isin(sheet.roles[near.strokes], DOOR_ROLES)]
    leaf = [
        stroke
        for stroke in dict.fromkeys([best.stroke, *edges.tolist()])
        if abs(sheet.points_of(stroke) - hinge).max() < LONGEST_LEAF * abs(leaf_tip - hinge)
    ]
    return Swing(hinge, (free_edge,), (*arc, *leaf), swept)


def _arc_strokes(sheet: Sheet, near: Segments, centre: complex, ends: list[complex]) -> list[int]:
    """The strokes that draw an arc, beginning with the one nearest its first end."""
    radius = abs(ends[0] - centre)
    tips = np.stack([near.starts, near.ends]) - centre
    bisector = unit(np.array(sum(ends) - 2 * centre))
    half_sweep = abs(np.angle((ends[0] - centre) / bisector))
    is_chord = (abs(abs(tips) - radius) < ON_CIRCLE * radius).all(0)
    is_chord &= near.lengths < LONGEST_CHORD * radius
    is_chord &= (
        abs((near.directions * unit(tips.sum(0)).conj()).real) < 0.25
    )  # square to the radius
    on_arc = is_chord & (abs(np.angle(tips / bisector)) < half_sweep + 0.01).all(0)
    strokes = []
    for stroke in dict.fromkeys(near.strokes[on_arc].tolist()):
        own = near.strokes == stroke
        # Another door's arc may cross this one, but most of it then lies elsewhere.
        if own[on_arc].sum() >= min(0.5 * own.sum(), 0.6 * on_arc.sum()):
            strokes.append(stroke)
    return sorted(strokes, key=lambda stroke: abs(sheet.points_of(stroke) - ends[0]).min())


class Leaf(NamedTuple):
    """A line that may be a door's open leaf."""

    miss: float  # how far it is from running from the arc's end to a hinge
    stroke: int
    pivot: complex  # its other end


def _leaf(near: Segments, centre: complex, end: complex, other: complex) -> Leaf:
    """The line that best runs from this end of an arc to a hinge.

    A freehand arc is not centred on its hinge, but the hinge is still equally far from both ends.
    """
    from_start = abs(near.starts - end) < abs(near.ends - end)
    tips, pivots = np.where(from_start, [near.starts, near.ends], [near.ends, near.starts])
    misses = np.maximum(abs(tips - end), abs(abs(pivots - end) - abs(pivots - other)))
    behind = ((pivots - centre) / (end + other - 2 * centre)).real < 0.2
    long = abs(pivots - end) > SHORTEST_LEAF * abs(end - centre)
    misses += np.where(behind & long, OFF_CENTRE_COST * abs(pivots - centre), np.inf)
    best = misses.argmin()
    return Leaf(misses[best], int(near.strokes[best]), pivots[best])
