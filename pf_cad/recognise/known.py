"""Building a survey, for a reader whose format says what the rooms are.

Make each room with `piece_of`, put doors and windows in with `with_openings`, and return
`survey_of` them. All lengths are in metres.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError, one_line
from pf_cad.files import digest
from pf_cad.geometry import (
    OVERLAP_DEPTH,
    as_complex,
    as_point,
    as_shapes,
    main_directions,
    polygon,
    ring_of,
)
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import (
    METRES_PER_UNIT,
    AccountEntry,
    Note,
    Opening,
    OpeningKind,
    Piece,
    Source,
    Survey,
    note_on,
)
from pf_cad.recognise.buildings import join_known_rooms
from pf_cad.recognise.doors.marks import mark_in
from pf_cad.recognise.doors.seats import (
    WALL_REACH,
    find_seats,
    merge_openings,
    with_openings_in_order,
)
from pf_cad.recognise.doors.symbols import Symbol, axes_of
from pf_cad.recognise.sheet import LARGEST_COORDINATE
from pf_cad.recognise.units import Units
from pf_cad.recognise.vocabulary import Vocabulary, operation_in
from pf_cad.strokes import Stroke

__all__ = [
    "OWNING_REACH",
    "finite",
    "is_sound",
    "lie_in_place",
    "mark_in",
    "opening_along",
    "operation_in",
    "piece_of",
    "question_opening",
    "question_outline",
    "seat_openings",
    "storeys_by_height",
    "stray_notes",
    "survey_of",
    "unique_ids",
    "with_more_openings",
    "with_openings",
    "with_openings_accounted",
]

OWNING_REACH = 0.8  # metres from a room to the middle of something that moves with it
REPEATED = 1e-6  # metres; corners this near each other are one
DOT = 0.02 * 1j ** np.arange(5)  # added to a point, it gives a line that shows it
METRES = Units("m", Note("units", "the format's own"))
MIN_RISE = 1.9  # metres; nearer floors are split levels of one storey, which steps may join
SAME_HEADING = np.radians(3)
LONGEST_ID = 24  # characters
MAX_LISTED = 4  # stray doors in a note
MAX_SPACES = 3  # in a capture of one room, which may take in a cupboard or two
UNSOUND = "give an outline that crosses itself or has no area"  # a reason in an account


def finite(values: Any) -> np.ndarray:
    """The values as an array of floats. Raises InputError if one is NaN or absurdly large."""
    array = np.array(values, float)
    if not (abs(array) < LARGEST_COORDINATE).all():
        raise InputError("has a coordinate that is NaN or absurdly large; correct it")
    return array


def is_sound(shape: shapely.Geometry) -> bool:
    """Whether a shape can be the outline of a room: a valid polygon with some area."""
    return isinstance(shape, shapely.Polygon) and shape.is_valid and _has_area(shape)


def piece_of(name_id: str, shape: shapely.Polygon, **fields: Any) -> Piece:
    """A piece with this id and shape, and any other `fields` of Piece.

    Its rings are turned the right way round, and repeated corners are dropped. Raises InputError
    unless the shape `is_sound`.
    """
    if not is_sound(shape):
        raise _unsound_error(fields.get("name") or name_id)
    if shape.interiors:  # lines that all but meet leave specks, which GEOS cannot tidy
        courts = [ring for ring in shape.interiors if _has_area(shapely.Polygon(ring))]
        shape = shapely.Polygon(shape.exterior, courts)
    shape = shapely.remove_repeated_points(shape, REPEATED)
    holes = tuple(ring_of(hole, counter_clockwise=False) for hole in shape.interiors)
    return Piece(name_id, ring_of(shape.exterior), holes=holes, **fields)


def unique_ids(wanted: Sequence[str]) -> list[str]:
    """The ids that a file gives its rooms if all are short and distinct; or else "1", "2", ..."""
    wanted = list(map(one_line, wanted))
    fit = len(set(wanted)) == len(wanted) and all(0 < len(each) <= LONGEST_ID for each in wanted)
    return list(wanted) if fit else [str(number + 1) for number in range(len(wanted))]


def with_openings(
    pieces: Sequence[Piece], openings: Sequence[Opening]
) -> tuple[list[Piece], list[Opening]]:
    """The pieces with each opening in the rooms on its two sides, and the openings at no wall."""
    seated, hosts = seat_openings(pieces, openings)
    return seated, [each for each, host in zip(openings, hosts, strict=True) if not host]


def with_openings_accounted(
    pieces: Sequence[Piece], openings: Mapping[str, Opening], ledger: Ledger
) -> tuple[list[Piece], list[np.ndarray]]:
    """The pieces with these openings in their walls, and the lines of those at no wall.

    The keys of `openings` are items of the ledger, which is told what became of each. The lines are
    for the `contents` of `survey_of`.
    """
    seated, hosts = seat_openings(pieces, list(openings.values()))
    strays = []
    for (item, opening), host in zip(openings.items(), hosts, strict=True):
        if host:
            ledger.use([item], host)
        else:
            question_opening(ledger, [item])
            strays.append(as_complex([opening.start, opening.end]))
    return seated, strays


def seat_openings(
    pieces: Sequence[Piece], openings: Sequence[Opening]
) -> tuple[list[Piece], list[str]]:
    """The pieces with the openings in their walls, and the id of each opening's nearest piece.

    An opening goes into the room on each of its two sides, projected on the wall. One that is at
    no wall has "" for an id. Give the rooms of one storey at a time.

    Give a `swing` of "in" for a leaf that opens to the left, seen from the opening's start. Each
    room then gets its own side's.
    """
    spans = [as_complex([each.start, each.end]) for each in openings]
    symbols = [
        Symbol(opening.kind, (tuple(span),), details=(opening,))
        for opening, span in zip(openings, spans, strict=True)
    ]
    shapes, hosts = np.array([polygon(piece) for piece in pieces]), []
    added = [list[Opening]() for _ in pieces]
    for seats in find_seats(symbols, shapes, {}):
        best_by_side = {seat.is_on_left: seat for seat in reversed(seats)}
        for seat in best_by_side.values():
            added[seat.room].append(seat.opening)
        hosts.append(pieces[seats[0].room].id if seats else "")
    return list(map(with_more_openings, pieces, added)), hosts


def with_more_openings(piece: Piece, openings: Iterable[Opening]) -> Piece:
    """The piece with more openings, which lie on its outline already.

    Openings that cover much the same stretch of wall become one.
    """
    return replace(piece, openings=merge_openings((*piece.openings, *openings)))


def opening_along(kind: OpeningKind, points: np.ndarray) -> Opening:
    """The opening along the long axis of a symbol, given as two or more complex points."""
    return Opening(kind, *map(as_point, axes_of(points)[0]))


def question_opening(ledger: Ledger, items: Iterable[str], piece: str = "") -> None:
    """Ask for review of items that give a door or window at no wall, perhaps of this piece."""
    ledger.question(items, "give a door or window at no room's wall", piece, "stray-door")


def question_outline(ledger: Ledger, items: Iterable[str]) -> None:
    """Ask for review of items that give an outline for which `is_sound` is false.

    If no room is left, `survey_of` names the first of them in its error.
    """
    ledger.question(items, UNSOUND, code="not-a-room")


def stray_notes(strays: Sequence[Opening]) -> list[Note]:
    """A note on the doors that `with_openings` found at no wall, for a reader with no account."""
    doors = [each.start for each in strays if each.kind != "window"]
    if not doors:
        return []
    places = ", ".join(f"({x:.2f}, {y:.2f})" for x, y in doors[:MAX_LISTED])
    if len(doors) > MAX_LISTED:
        places += " and elsewhere"
    return [Note("stray-door", f"doors at no room's wall: {len(doors)}, at {places}", review=True)]


def unmeasured_notes(pieces: Sequence[Piece]) -> list[Note]:
    """A note on each piece that has unmeasured edges. `survey_of` adds these itself."""
    notes = []
    for piece in (piece for piece in pieces if piece.unmeasured_edges):
        corners = as_complex(piece.outline)
        length = abs(np.roll(corners, -1) - corners)[list(piece.unmeasured_edges)].sum()
        cause = f"{length:.1f} m of its outline is a guess, as no whole wall was measured there"
        notes.append(note_on([piece], "unclosed", cause))
    return notes


def storeys_by_height(elevations: Sequence[float | None]) -> list[str | None]:
    """The storey of each floor, counted from "0" upwards, given its elevation in metres.

    An unknown elevation gives None, and so does every floor if all are on one storey.
    """
    measured = np.unique([each for each in elevations if each is not None]).tolist()
    lowest = list[float]()  # the floor at which each storey begins
    for elevation in measured:
        if not lowest or elevation - lowest[-1] >= MIN_RISE:
            lowest.append(elevation)
    return [
        None
        if each is None or len(lowest) < 2
        else str(np.searchsorted(lowest, each, side="right") - 1)
        for each in elevations
    ]


def lie_in_place(pieces: Sequence[Piece]) -> bool:
    """Whether rooms bear out their format's claim that they share one frame.

    They do unless they lie in a pile, or both apart and turned every way.
    """
    shapes = np.array([polygon(piece) for piece in pieces])
    storeys = np.array([piece.storey or "" for piece in pieces])
    pairs = shapely.STRtree(shapes).query(shapes, "dwithin", WALL_REACH)
    one, other = pairs[:, (pairs[0] != pairs[1]) & (storeys[pairs[0]] == storeys[pairs[1]])]
    cores = shapely.buffer(shapes, -2 * OVERLAP_DEPTH, join_style="mitre")
    piled = one[shapely.intersects(cores[one], cores[other])]
    if len(set(piled)) > len(pieces) / 2:
        return False
    if len(set(one)) > len(pieces) / 2:
        return True
    edges = [np.diff(as_complex([*piece.outline, piece.outline[0]])) for piece in pieces]
    firsts = np.cumsum([0, *map(len, edges[:-1])])
    headings = main_directions(np.concatenate(edges), firsts)
    return bool((abs(np.angle((headings / headings[0]) ** 4)) < 4 * SAME_HEADING).all())


def survey_of(
    paths: Sequence[Path],
    pieces: Sequence[Piece],
    *,
    notes: Sequence[Note] = (),
    contents: Sequence[np.ndarray] = (),
    units: tuple[str, Note] = METRES,
    one_frame: bool = False,
    crs: str = "",
    account: Sequence[AccountEntry] = (),
) -> Survey:
    """The survey of pieces, in metres, that were read from `paths`.

    Rooms that lie as in a plan become rigid groups. In `one_frame`, as of a single scan, all rooms
    of a storey are in their places, even those that touch no other.

    `contents` are lines through complex points, in metres, such as furniture. They are drawn, and
    move with a room within `OWNING_REACH`. A single point is drawn as a dot. `units` are the
    file's, as `pf_cad.recognise.units.likeliest_units` gives them. `crs` names the coordinate
    reference system of pieces that are on the earth. `account` is a ledger's entries.

    Raises InputError if there is no piece, or there are too many.
    """
    if not pieces:
        if unsound := [entry.items[0] for entry in account if entry.reason == UNSOUND]:
            raise _unsound_error(unsound[0])
        raise InputError("holds no rooms; give a file with at least one")
    if len(pieces) > MOST_ROOMS:
        raise InputError(f"has over {MOST_ROOMS} rooms; split it")
    (name, why), notes = units, [*notes, *unmeasured_notes(pieces)]
    if pieces[0].kind == "room":
        pieces, group_notes = join_known_rooms(pieces, one_frame)
        notes += group_notes
    scale, owned = METRES_PER_UNIT[name], [list[str]() for _ in pieces]
    contents = [line + DOT if len(line) == 1 else line for line in contents]
    strokes = tuple(
        Stroke(f"line-{number}", tuple((z.real, z.imag) for z in (line / scale).tolist()))
        for number, line in enumerate(contents)
    )
    middles = as_shapes(np.array([line.mean() for line in contents], complex))
    tree = shapely.STRtree([polygon(piece) for piece in pieces])
    for line, room in tree.query_nearest(middles, OWNING_REACH, all_matches=False).T:
        owned[room].append(strokes[line].entity)
    frame = (scale, 0.0, 0.0, 0.0, scale, 0.0)
    first, *others = (
        Source(path.absolute(), digest(path), "", name, why.message, frame, crs=crs)
        for path in paths
    )
    return Survey(
        tuple(replace(p, entities=tuple(own)) for p, own in zip(pieces, owned, strict=True)),
        (replace(first, strokes=strokes), *others),
        notes=(why, *notes) if why.review else tuple(notes),
        account=tuple(account),
    )


def _unsound_error(name: str) -> InputError:
    return InputError(f"the outline of {name} crosses itself or has no area; correct it")


def _has_area(shape: shapely.Polygon) -> bool:
    return bool(shape.area > REPEATED * shape.length)


def completed(survey: Survey, vocabulary: Vocabulary, file_name: str) -> Survey:
    """A reader's survey with the names and types that its rooms' and its file's names imply.

    pfcad does this to every survey of rooms that a reader returns.
    """
    is_of_one_room = len(survey.pieces) == 1 or (
        len(survey.pieces) <= MAX_SPACES
        and vocabulary.room_type(file_name)
        and not any(piece.name for piece in survey.pieces)
    )
    main = max(survey.pieces, key=lambda piece: polygon(piece).area) if is_of_one_room else None

    def complete(piece: Piece) -> Piece:
        name = piece.name or (file_name if piece is main and not piece.memo else "")
        kind = vocabulary.room_type(name) if piece.type == "other" else piece.type
        piece = replace(piece, name=name, type=kind or "other")
        return piece if survey.constraints else with_openings_in_order(piece)  # hints index them

    return replace(survey, pieces=tuple(map(complete, survey.pieces)))
