"""Checking hints against each other, and against the arrangement of any solver."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import shapely
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.errors import HintError
from pf_cad.geometry import as_point, length_scale_of, polygon
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.hints.notation import in_words
from pf_cad.hints.places import PLACING, is_near, storey_motions
from pf_cad.model import Arrangement, Constraint, Note, Piece, Pose, Survey
from pf_cad.stacking.config import STACKING
from pf_cad.stacking.order import storeys_in_order
from pf_cad.strokes import Point

USUAL_OUTER_WALL = 0.3  # metres
BEYOND_DOOR = 0.35  # metres from a door, within which a room is behind it
DEEP_OVERLAP = 0.3  # of a room's area
SAME_LENGTH = 0.05  # metres by which two hints on one length may differ
MAX_LISTED_HINTS = 6  # in one message
# How far a plan may miss a measured length: metres, plus a share of the length.
LENGTH_TOLERANCE, LENGTH_SHARE = 0.04, 0.003
PERIMETER_TOLERANCE, PERIMETER_SHARE = 0.3, 0.01
UNKNOWN_WALL_TOLERANCE = 1.2  # metres more, for a perimeter round walls of unknown thickness


class HintResult(NamedTuple):
    """Whether an arrangement meets one hint."""

    hint: Constraint
    met: bool
    found: float | None = None  # the length that the plan has, where the hint gives one


def tolerance(hint: Constraint) -> float:
    """The metres by which a plan may differ from a hint's measured length."""
    length = hint.length or 0.0
    if hint.kind == "perimeter":
        for_wall = UNKNOWN_WALL_TOLERANCE if hint.outer_wall is None else 0
        return PERIMETER_TOLERANCE + PERIMETER_SHARE * length + for_wall
    return LENGTH_TOLERANCE + LENGTH_SHARE * length


def outer_ring(rooms: Sequence[shapely.Polygon], hint: Constraint) -> shapely.LinearRing:
    """The outside of these rooms' outer wall, whose length a perimeter hint gives."""
    wall = USUAL_OUTER_WALL if hint.outer_wall is None else hint.outer_wall
    mass = shapely.union_all(shapely.buffer(rooms, THICKEST_WALL / 2, join_style="mitre"))
    parts = shapely.get_parts(mass.buffer(wall - THICKEST_WALL / 2, join_style="mitre"))
    return max(parts, key=shapely.area, default=shapely.Polygon()).exterior


def hint_results(survey: Survey, arrangement: Arrangement) -> list[HintResult]:
    """The result of each of the survey's hints."""
    if not survey.constraints:
        return []
    placed = {piece.id: piece for piece in arrangement.placed(survey)}
    poses = {placement.piece: placement.pose for placement in arrangement.placements}
    motions, length_scale = storey_motions(survey, arrangement), length_scale_of(survey.pieces)

    def result_of(hint: Constraint) -> HintResult:
        if not hint.pose:
            return _result_of(hint, arrangement, placed, poses)
        piece = survey.piece(hint.pieces[0])
        wanted = hint.pose.then(motions[piece.storey])
        return HintResult(hint, is_near(piece, poses[piece.id], wanted, length_scale))

    return list(map(result_of, survey.constraints))


def hint_notes(survey: Survey, arrangement: Arrangement) -> list[Note]:
    """A note for each measured length that the plan misses.

    Raises HintError if the plan breaks a hint of any other kind.
    """
    results = hint_results(survey, arrangement)
    broken = [each.hint for each in results if not each.met and each.hint.length is None]
    if broken := broken or _forcing_overlap(survey, arrangement):
        rooms = {room for hint in broken for room in hint.pieces}
        involved = [hint for hint in survey.constraints if rooms & set(hint.pieces)]
        shown = dict.fromkeys([*broken, *involved][:MAX_LISTED_HINTS])
        listed = "; ".join(in_words(hint, survey) for hint in shown)
        raise HintError(f"no plan was found that meets {listed}; check them, or take one out")
    notes = []
    for hint, met, found in results:
        if not met:
            has = "has no such wall" if found is None else f"gives {found:.2f} m"
            message = f"{in_words(hint, survey)} is not met: the plan {has}"
            notes.append(Note("missed-length", message, True, hint.pieces, f"{hint.kind}: {has}"))
    return notes


def _result_of(
    hint: Constraint, arrangement: Arrangement, placed: dict[str, Piece], poses: dict[str, Pose]
) -> HintResult:
    rooms, spans, found = set(hint.pieces), set(hint.spans), None
    between = [j for j in arrangement.joints if {j.first.piece, j.second.piece} == rooms]
    match hint.kind:
        case "pin":
            return HintResult(hint, all(poses[room] == Pose() for room in rooms))
        case "join":
            return HintResult(hint, any({joint.first, joint.second} == spans for joint in between))
        case "next to" | "not next to":
            return HintResult(hint, bool(between) == (hint.kind == "next to"))
        case "flat":
            pairs = [(j.first.piece, j.second.piece) for j in arrangement.joints]
            return HintResult(hint, parts_of(hint.pieces, pairs) == 1)
        case "outside":
            (door,) = spans
            start, end = map(poses[door.piece].apply, (door.start, door.end))
            return HintResult(
                hint, room_beyond(start, end, placed[door.piece], placed.values()) is None
            )
        case "above":
            return HintResult(hint, _is_above(hint.moved(poses), arrangement, placed))
        case "distance":
            found = math.dist(*(poses[span.piece].apply(span.start) for span in hint.spans))
        case "thickness":
            walls = [j for j in (between if rooms else arrangement.joints) if j.kind != "opening"]
            found = statistics.median(joint.thickness for joint in walls) if walls else None
        case "perimeter":
            storey = placed[next(iter(rooms or placed))].storey
            indoors = [p for p in placed.values() if p.storey == storey and p.type != "balcony"]
            found = outer_ring([polygon(piece) for piece in indoors], hint).length
    is_met = found is not None and abs(found - (hint.length or 0)) <= tolerance(hint)
    return HintResult(hint, is_met, found)


def _is_above(hint: Constraint, arrangement: Arrangement, placed: dict[str, Piece]) -> bool:
    """Whether a hint's first corner or room lies over its second, in the building."""
    frames = {storey.name: storey.pose for storey in arrangement.storeys}
    poses = {room: frames.get(placed[room].storey, Pose()) for room in hint.pieces}
    if hint.spans:
        return math.dist(*(span.start for span in hint.moved(poses).spans)) < STACKING.plumb
    upper, lower = (polygon(placed[room].moved(poses[room])) for room in hint.pieces)
    common = upper.intersection(lower, grid_size=1e-6).area
    return bool(common > STACKING.least_cover / 2 * min(upper.area, lower.area))


def parts_of(rooms: Iterable[Hashable], neighbours: Iterable[Sequence[Hashable]]) -> int:
    """Into how many parts some rooms fall, if only these pairs of neighbours hold together."""
    parts = DisjointSet(rooms)
    for one, other in neighbours:
        if one in parts and other in parts:
            parts.merge(one, other)
    return int(parts.n_subsets)


def room_beyond(start: Point, end: Point, room: Piece, placed: Iterable[Piece]) -> str | None:
    """The id of the room that lies just outside this stretch of a room's wall, if any."""
    middle, along = (complex(*start) + complex(*end)) / 2, complex(*end) - complex(*start)
    across = 1j * BEYOND_DOOR * along / abs(along)
    probe = shapely.LineString([as_point(middle - across), as_point(middle + across)])
    others = (piece for piece in placed if piece.id != room.id and piece.storey == room.storey)
    return next((piece.id for piece in others if probe.intersects(polygon(piece))), None)


def _forcing_overlap(survey: Survey, arrangement: Arrangement) -> list[Constraint]:
    """The join hints that together lay one room on another, if any do."""
    joins = [hint for hint in survey.constraints if hint.kind == "join"]
    if not joins:
        return []
    # Rooms that move as one share a body. All that are pinned share the body "".
    body_of = {p.id: "" if p.id in survey.pinned else p.group or p.id for p in survey.pieces}
    components = DisjointSet(body_of.values())
    for join in joins:
        components.merge(*(body_of[room] for room in join.pieces))
    shapes = [polygon(piece) for piece in arrangement.placed(survey)]
    for one, other in shapely.STRtree(shapes).query(shapes, "intersects").T:
        rooms = {survey.pieces[one].id, survey.pieces[other].id}
        first, second = body_of[survey.pieces[one].id], body_of[survey.pieces[other].id]
        common = shapes[one].intersection(shapes[other], grid_size=1e-6).area / shapes[one].area
        if first != second and components.connected(first, second) and common > DEEP_OVERLAP:
            return [join for join in joins if rooms & set(join.pieces)]
    return []


def check_hints(survey: Survey) -> None:
    """Raises HintError if the hints cannot all be true, whatever the rooms look like."""
    stated = defaultdict[Any, list[tuple[Any, Constraint]]](list)
    for hint in survey.constraints:
        _check_alone(hint, survey)
        for subject, value in claims_of(hint):
            for earlier, other in stated[subject]:
                if _differ(value, earlier):
                    both = f"{in_words(other, survey)} and {in_words(hint, survey)}"
                    raise HintError(f"{both} conflict; take one out")
            stated[subject].append((value, hint))


def _differ(value: Any, other: Any) -> bool:
    if type(value) is float:
        return abs(value - other) > SAME_LENGTH
    return value != other


def _check_alone(hint: Constraint, survey: Survey) -> None:
    """Raises HintError if a hint makes no sense even without the others."""
    if unknown := set(hint.pieces) - {piece.id for piece in survey.pieces}:
        raise HintError(f"a {hint.kind} hint names {min(unknown)}, which is no room; correct it")
    storeys = {survey.piece(name).storey for name in hint.pieces}
    if len(hint.pieces) == 2 and len(set(hint.pieces)) == 1 and hint.kind != "distance":
        cause = "names one room twice; name two rooms"
    elif survey.aside.intersection(hint.pieces):
        cause = "names a room that another hint sets aside; take one out"
    elif hint.kind in PLACING and hint.pose != Pose() and hint.pieces[0] in survey.pinned:
        cause = "moves a room that is pinned; take one out"
    elif hint.kind == "above":
        order = [storey.name for storey in storeys_in_order(survey.pieces)]
        upper, lower = (order.index(survey.piece(room).storey) for room in hint.pieces)
        if upper == lower + 1:
            return
        cause = "must name a room, and then one on the storey just below it; correct it"
    elif len(storeys) > 1 and hint.kind != "pin":
        cause = "names rooms on two storeys, which are never joined; correct it"
    elif hint.kind == "perimeter" and not storeys and len({p.storey for p in survey.pieces}) > 1:
        cause = 'could be of any storey; add around = "ROOM"'
    else:
        return
    raise HintError(f"{in_words(hint, survey)} {cause}")


def claims_of(hint: Constraint) -> Iterator[tuple[Any, Any]]:
    """Each subject that a hint speaks of, with the value that it gives it."""
    rooms = frozenset(hint.pieces)
    if hint.kind in ("join", "outside"):
        yield from ((door, frozenset(hint.spans)) for door in hint.spans)
    if hint.kind in ("join", "next to", "not next to", "thickness") and len(rooms) == 2:
        yield rooms, hint.kind != "not next to"
    if hint.kind == "lock":
        yield (hint.kind, rooms), hint.pose
    if hint.kind == "flat":
        yield from (((hint.kind, room), rooms) for room in rooms)
    if hint.length is not None:
        yield (hint.kind, rooms, frozenset(hint.spans), hint.outer_wall), float(hint.length)
