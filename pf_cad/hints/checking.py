"""Whether an arrangement does as the hints say. The core checks this, whichever the solver."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import shapely
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.errors import HintError
from pf_cad.geometry import as_point, polygon
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.hints.notation import in_words
from pf_cad.model import Arrangement, Constraint, Note, Piece, Pose, Survey
from pf_cad.strokes import Point

USUAL_OUTER_WALL = 0.3  # metres
BEYOND_DOOR = 0.35
DEEP_OVERLAP = 0.3  # of a room


class Check(NamedTuple):
    hint: Constraint
    met: bool
    found: float | None = None  # the length that the plan has, where the hint gives one


def tolerance(hint: Constraint) -> float:
    """Metres by which a plan may differ from a measured length."""
    length = hint.length or 0.0
    if hint.kind == "perimeter":
        return 0.3 + 0.01 * length + (1.2 if hint.outer_wall is None else 0)
    return 0.04 + 0.003 * length


def outer_perimeter(rooms: Sequence[shapely.Polygon], hint: Constraint) -> float:
    wall = USUAL_OUTER_WALL if hint.outer_wall is None else hint.outer_wall
    mass = shapely.union_all(shapely.buffer(rooms, THICKEST_WALL / 2, join_style="mitre"))
    parts = shapely.get_parts(mass.buffer(wall - THICKEST_WALL / 2, join_style="mitre"))
    return max(parts, key=shapely.area).exterior.length if len(parts) else 0.0


def checks(survey: Survey, arrangement: Arrangement) -> list[Check]:
    placed = {piece.id: piece for piece in arrangement.placed(survey)} if survey.constraints else {}
    return [_check(hint, arrangement, placed) for hint in survey.constraints]


def hint_notes(survey: Survey, arrangement: Arrangement) -> list[Note]:
    """A length that the plan misses needs review. Any other hint that it breaks is an error."""
    results = checks(survey, arrangement)
    broken = [each.hint for each in results if not each.met and each.hint.length is None]
    if broken := broken or _forcing_overlap(survey, arrangement):
        rooms = {room for hint in broken for room in hint.pieces}
        involved = [hint for hint in survey.constraints if rooms & set(hint.pieces)]
        listed = "; ".join(
            in_words(hint, survey) for hint in dict.fromkeys([*broken, *involved][:6])
        )
        raise HintError(f"no plan was found that meets {listed}; check them, or take one out")
    notes = []
    for hint, met, found in results:
        if not met:
            has = "has no such wall" if found is None else f"gives {found:.2f} m"
            message = f"{in_words(hint, survey)} is not met: the plan {has}"
            notes.append(Note("missed-length", message, True, hint.pieces, f"{hint.kind}: {has}"))
    return notes


def _check(hint: Constraint, arrangement: Arrangement, placed: dict[str, Piece]) -> Check:
    poses = {placement.piece: placement.pose for placement in arrangement.placements}
    rooms, spans, found = set(hint.pieces), set(hint.spans), None
    between = [j for j in arrangement.joints if {j.first.piece, j.second.piece} == rooms]
    match hint.kind:
        case "pin":
            return Check(hint, all(poses[room] == Pose() for room in rooms))
        case "join":
            return Check(hint, any({joint.first, joint.second} == spans for joint in between))
        case "next to" | "not next to":
            return Check(hint, bool(between) == (hint.kind == "next to"))
        case "outside":
            (door,) = spans
            start, end = map(poses[door.piece].apply, (door.start, door.end))
            return Check(hint, room_beyond(start, end, placed[door.piece], placed.values()) is None)
        case "distance":
            found = math.dist(*(poses[span.piece].apply(span.start) for span in hint.spans))
        case "thickness":
            walls = [j for j in (between if rooms else arrangement.joints) if j.kind != "opening"]
            found = statistics.median(joint.thickness for joint in walls) if walls else None
        case "perimeter":
            storey = placed[next(iter(rooms or placed))].storey
            indoors = [p for p in placed.values() if p.storey == storey and p.type != "balcony"]
            found = outer_perimeter([polygon(piece) for piece in indoors], hint)
    return Check(
        hint, found is not None and abs(found - (hint.length or 0)) <= tolerance(hint), found
    )


def room_beyond(start: Point, end: Point, room: Piece, placed: Iterable[Piece]) -> str | None:
    """The room that lies just outside this stretch of a room's wall, if any."""
    middle, along = (complex(*start) + complex(*end)) / 2, complex(*end) - complex(*start)
    across = 1j * BEYOND_DOOR * along / abs(along)
    probe = shapely.LineString([as_point(middle - across), as_point(middle + across)])
    others = (piece for piece in placed if piece.id != room.id and piece.storey == room.storey)
    return next((piece.id for piece in others if probe.intersects(polygon(piece))), None)


def _forcing_overlap(survey: Survey, arrangement: Arrangement) -> list[Constraint]:
    """Joins that, between them, lay one room on another."""
    joins = [hint for hint in survey.constraints if hint.kind == "join"]
    if not joins:
        return []
    bodies = {p.id: "" if p.id in survey.pinned else p.group or p.id for p in survey.pieces}
    chains = DisjointSet(bodies.values())
    for join in joins:
        chains.merge(*(bodies[room] for room in join.pieces))
    shapes = [polygon(piece) for piece in arrangement.placed(survey)]
    for one, other in shapely.STRtree(shapes).query(shapes, "intersects").T:
        rooms = {survey.pieces[one].id, survey.pieces[other].id}
        first, second = bodies[survey.pieces[one].id], bodies[survey.pieces[other].id]
        common = shapes[one].intersection(shapes[other], grid_size=1e-6).area / shapes[one].area
        if first != second and chains.connected(first, second) and common > DEEP_OVERLAP:
            return [join for join in joins if rooms & set(join.pieces)]
    return []
