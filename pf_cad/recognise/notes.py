"""Telling the user what recognition repaired, guessed or left alone."""

from collections.abc import Iterable

from pf_cad.drawing import Drawing
from pf_cad.model import Note, Piece, note_on
from pf_cad.recognise.outlines import Outline
from pf_cad.recognise.ownership import Ownership
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import PIN_LAYER

MOST_LISTED = 8


def gap_notes(sheet: Sheet, rooms: list[Outline], pieces: list[Piece]) -> Iterable[Note]:
    for room, piece in zip(rooms, pieces, strict=True):
        if room.gap:
            where = sheet.locate(sheet.points_of(room.stroke)[-1])
            cause = f"the outline has a {room.gap:.2f} m gap at {where}, taken for a straight wall"
            yield note_on([piece], "unclosed", cause)


def entity_notes(
    drawing: Drawing, pieces: list[Piece], ownership: Ownership, unseated: list[str]
) -> Iterable[Note]:
    layers = drawing.layers
    unowned = [e for e in layers if e not in ownership.owners and e not in ownership.torn]
    lost_pins = [entity for entity in unowned if layers[entity].upper() == PIN_LAYER]
    lost_doors = [entity for entity in unseated if entity not in ownership.owners]
    lost = {*lost_pins, *lost_doors}
    may_move = len({piece.group or piece.id for piece in pieces}) > 1
    findings = [
        (
            "left-behind",
            list(ownership.torn),
            "reach into a room but cannot move with it",
            may_move,
        ),
        ("contested", list(ownership.contested), "lie in two rooms, and go with the smaller", True),
        ("stray-door", lost_doors, "are on a door layer but at no room's wall", may_move),
        ("stray-pin", lost_pins, "are pins in no room", True),
        ("ignored", [e for e in unowned if e not in lost], "belong to no room, and stay", False),
    ]
    for code, entities, cause, review in findings:
        if entities:
            listed = ", ".join(f"{entity} on {layers[entity]}" for entity in entities[:MOST_LISTED])
            more = f" and {len(entities) - MOST_LISTED} more" if len(entities) > MOST_LISTED else ""
            yield Note(code, f"entities that {cause}: {listed}{more}", review)
