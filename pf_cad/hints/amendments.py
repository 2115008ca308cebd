"""Amendments: the hints that correct what was read, and so change the survey itself.

No amendment changes a measurement, drops an entity, or renumbers a door.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import shapely

from pf_cad.errors import InputError, one_line
from pf_cad.geometry import as_point, polygon
from pf_cad.hints.ids import doors_of, find_corner, find_door, find_room, id_of
from pf_cad.hints.values import Table, metres_in, names_in, numbers_in
from pf_cad.model import Amendment, Note, Opening, Piece, Span, Survey, note_on
from pf_cad.recognise.vocabulary import storey_in
from pf_cad.strokes import Stroke

AMENDED = "amended"  # the code of their notes
GUESSED_STOREY = "guessed-storey"
NARROWEST_DOOR = 0.3  # metres
SAME_POINT = 0.002  # metres
HELD_SHARE = 0.9  # of a false room, which a true one must hold in order to take its entities
LONGEST_STOREY = 40  # characters


def amended(survey: Survey, kind: str, table: Table) -> Survey:
    """The survey after one amendment, which is then the last of its `amendments`.

    Raises InputError if the table is not a valid one.
    """
    if survey.kind != "room" and kind not in ("aside", "not_a_room"):
        raise InputError(f"{kind} is a hint for rooms; take it out")
    return AMENDMENTS[kind](survey, table)


def _with(survey: Survey, piece: Piece, amendment: Amendment, cause: str) -> Survey:
    """The survey with this new form of one of its pieces, and a note that says why."""
    return replace(
        survey,
        pieces=tuple(piece if each.id == piece.id else each for each in survey.pieces),
        amendments=(*survey.amendments, amendment),
        notes=(*survey.notes, note_on([piece], AMENDED, cause, review=False)),
    )


def _set_aside(survey: Survey, table: Table) -> Survey:
    piece = replace(find_room(names_in(table, "aside", 1)[0], survey), group=None)
    if len(survey.aside | {piece.id}) == len(survey.pieces):
        raise InputError(f"would leave no {piece.kind} in the plan; take it out")
    amendment = Amendment("aside", {"aside": piece.id}, piece.id, piece.source)
    return _with(survey, piece, amendment, "a hint sets it aside")


def _give_storey(survey: Survey, table: Table) -> Survey:
    piece = find_room(names_in(table, "of", 1)[0], survey)
    name = one_line(names_in(table, "storey", 1)[0])
    if not 0 < len(name) <= LONGEST_STOREY:
        raise InputError(f'storey needs a name of up to {LONGEST_STOREY} characters, such as "1"')
    if name not in {each.storey for each in survey.pieces}:
        name = storey_in(name) or name
    if name != piece.storey:
        piece = replace(piece, storey=name, group=None)
    survey = replace(survey, notes=_without_room(survey, piece, GUESSED_STOREY))
    amendment = Amendment("storey", {"storey": name, "of": piece.id}, piece.id, piece.source)
    return _with(survey, piece, amendment, f"a hint puts it on the storey {name}")


def _add_door(survey: Survey, table: Table) -> Survey:
    corner = find_corner(names_in(table, "door", 1)[0], survey)
    piece, offset = survey.piece(corner.piece), metres_in(table, "from")
    first, width = complex(*corner.start), metres_in(table, "width")
    wall = complex(*piece.outline[(piece.outline.index(corner.start) + 1) % len(piece.outline)])
    wall -= first
    if width < NARROWEST_DOOR:
        raise InputError(f"a door is at least {NARROWEST_DOOR} m wide; correct the width")
    if offset + width > abs(wall) + SAME_POINT:
        raise InputError(f"the door runs past the end of its wall of {abs(wall):.2f} m; correct it")
    start, end = (as_point(first + wall / abs(wall) * each) for each in (offset, offset + width))
    line = shapely.LineString([start, end]).buffer(SAME_POINT, cap_style="flat")
    for name, door in doors_of(piece).items():
        if line.intersection(shapely.LineString([door.start, door.end])).length > SAME_POINT:
            raise InputError(f"the door would lie on {name}; strike that out first, or move it")
    piece = replace(piece, openings=(*piece.openings, Opening("door", start, end)))
    stated = {"door": id_of(corner, survey), "from": round(offset, 4), "width": round(width, 4)}
    amendment = Amendment("door", stated, piece.id, piece.source, (start, end))
    return _with(survey, piece, amendment, f"a hint adds the door {list(doors_of(piece))[-1]}")


def _strike_door(survey: Survey, table: Table) -> Survey:
    door = find_door(names_in(table, "not_a_door", 1)[0], survey)
    piece, name, index = survey.piece(door.piece), id_of(door, survey), door.opening or 0
    if any(door in hint.spans for hint in survey.constraints):
        raise InputError(f"a line in the drawing joins {name}; delete that line first")
    piece = replace(
        piece,
        openings=piece.openings[:index] + piece.openings[index + 1 :],
        struck_doors=(*piece.struck_doors, int(name.rpartition("/d")[2])),
    )
    ends = door.start, door.end
    amendment = Amendment("not_a_door", {"not_a_door": name}, piece.id, piece.source, ends)
    survey = _with(survey, piece, amendment, f"a hint strikes out the door {name}")
    return with_spans_renumbered(survey)


def with_spans_renumbered(survey: Survey) -> Survey:
    """The survey whose hints index the same doors as before, after its openings have changed."""

    def renumbered(span: Span) -> Span:
        if span.opening is None:
            return span
        ends = [(each.start, each.end) for each in survey.piece(span.piece).openings]
        return replace(span, opening=ends.index((span.start, span.end)))

    hints = (replace(h, spans=tuple(map(renumbered, h.spans))) for h in survey.constraints)
    return replace(survey, constraints=tuple(hints))


def _strike_room(survey: Survey, table: Table) -> Survey:
    """Its entities go with the room that it lies in, or else stay where they are."""
    name = names_in(table, "not_a_room", 1)[0]
    piece = _room_at(survey, table) if "corner" in table else find_room(name, survey)
    if piece is None:  # an output's copy of this hint, where the outline is not taken for a room
        return survey
    rest = [each for each in survey.pieces if each is not piece]
    if not {each.id for each in rest} - survey.aside:
        raise InputError(f"would leave no {piece.kind} in the plan; take it out")
    if any(piece.id in hint.pieces for hint in survey.constraints):
        raise InputError(f"a hint in the drawing names {piece.label}; delete that hint first")
    survey, entities = _with_outline_drawn(survey, piece)
    shape = polygon(piece)
    host = next(
        (
            each.id
            for each in rest
            if (each.source, each.storey) == (piece.source, piece.storey)
            and shape.intersection(polygon(each)).area > HELD_SHARE * shape.area
        ),
        "",
    )
    reason = "a hint says are no room"
    amendment = Amendment("not_a_room", {"not_a_room": piece.id}, host, piece.source, piece.outline)
    return replace(
        survey,
        pieces=tuple(
            replace(p, entities=(*p.entities, *entities)) if p.id == host else p for p in rest
        ),
        amendments=(*(each for each in survey.amendments if each.piece != piece.id), amendment),
        notes=(
            *_without_room(survey, piece),
            Note(AMENDED, f"{piece.label}: a hint says that it is no {piece.kind}"),
        ),
        account=tuple(
            replace(entry, fate="ignored", reason=reason, piece="")
            if entry.piece == piece.id
            else entry
            for entry in survey.account
        ),
    )


def _room_at(survey: Survey, table: Table) -> Piece | None:
    """The room with this corner that no earlier run arranged. A merge may have changed its id."""
    corner = numbers_in(table, "corner", ("x", "y"))
    for piece in survey.pieces:
        if not piece.memo and any(math.dist(corner, each) < SAME_POINT for each in piece.outline):
            return piece
    return None


def _with_outline_drawn(survey: Survey, piece: Piece) -> tuple[Survey, tuple[str, ...]]:
    """The survey whose source draws this piece, and the piece's entities.

    A format that states its rooms has no strokes for them, so the piece would vanish otherwise.
    """
    if not survey.sources:
        return survey, piece.entities
    source, entity = survey.sources[piece.source], f"struck-{piece.id}"
    unit, drawn = source.metres_per_unit, {stroke.entity for stroke in source.strokes}
    if any(each in drawn and not each.startswith("line-") for each in piece.entities):
        return survey, piece.entities
    lines = [piece.outline, *piece.holes, *((each.start, each.end) for each in piece.openings)]
    strokes = (
        Stroke(entity, tuple((x / unit, y / unit) for x, y in line), closed=len(line) > 2)
        for line in lines
    )
    sources = list(survey.sources)
    sources[piece.source] = replace(source, strokes=(*source.strokes, *strokes))
    return replace(survey, sources=tuple(sources)), (*piece.entities, entity)


def _without_room(survey: Survey, piece: Piece, code: str | None = None) -> tuple[Note, ...]:
    """The survey's notes, of which none of this code names the piece. None stands for any code."""
    notes = []
    for note in survey.notes:
        if piece.id not in note.pieces or code not in (None, note.code):
            notes.append(note)
        elif others := [survey.piece(name) for name in note.pieces if name != piece.id]:
            shorter = note_on(others, note.code, note.cause or note.message, note.review)
            notes.append(replace(shorter, entities=note.entities))
    return tuple(notes)


AMENDMENTS: dict[str, Callable[[Survey, Table], Survey]] = {
    "aside": _set_aside,
    "storey": _give_storey,
    "door": _add_door,
    "not_a_door": _strike_door,
    "not_a_room": _strike_room,
}
