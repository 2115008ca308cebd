"""Telling the user what recognition repaired, guessed or left alone."""

from collections.abc import Iterable, Mapping

import numpy as np

from pf_cad.drawing import Drawing
from pf_cad.hints import PIN_LAYER, hint_layer
from pf_cad.model import Note, Piece, note_on
from pf_cad.recognise.findings import Room
from pf_cad.recognise.names import LONGEST_NAME
from pf_cad.recognise.ownership import Ownership
from pf_cad.recognise.sheet import Sheet

MOST_LISTED = 8


def no_rooms(sheet: Sheet, units: str) -> str:
    """Why a drawing has no room, as far as its loose line ends tell."""
    lines = sheet.walls
    ends = lines.loose_tips()
    where = ""
    if 0 < len(ends) <= MOST_LISTED:
        where = f" (lines end in the open at {', '.join(map(sheet.locate, lines.tips[ends[:2]]))})"
    return (
        f"no rooms found, reading it as {units}{where}; draw each as a closed polyline on a layer "
        "named ROOMS, or set --units or --profile"
    )


def gap_notes(sheet: Sheet, rooms: list[Room], pieces: list[Piece]) -> Iterable[Note]:
    for room, piece in zip(rooms, pieces, strict=True):
        for start, length in room.gaps:
            gap = f"a {length:.2f} m gap at {sheet.locate(start)}"
            cause = f"the outline has {gap}, taken for a straight wall"
            yield note_on([piece], "unclosed", cause)
    is_one_outline = len(rooms) == len(rooms[0].strokes) == 1
    if not is_one_outline and not any(room.evident for room in rooms):
        yield note_on(pieces, "plain-room", "taken for a room, though it has neither door nor name")


def open_room_notes(sheet: Sheet, owners: Mapping[str, int]) -> Iterable[Note]:
    """A room's name that stands in no room, beside wall lines that end in the open."""
    strokes = sheet.drawing.strokes
    names = [
        (label, point)
        for label, point in zip(sheet.drawing.labels, sheet.label_points, strict=True)
        if label.entity not in owners and len(label.text) <= LONGEST_NAME and sheet.may_name(label)
        if sheet.vocabulary.room_type(label.text)
    ]
    lines = (
        sheet.walls.where(
            np.array([strokes[n].entity not in owners for n in sheet.walls.strokes], bool)
        )
        if names
        else None
    )
    ends = lines.tips[lines.loose_tips()] if lines else np.zeros(0)
    for label, point in names[:MOST_LISTED]:
        near = ends[np.argsort(abs(ends - point))[:2]]
        if len(near) == 2 and abs(near - point).max() < 10:
            where = " and ".join(map(sheet.locate, near))
            cause = (
                f"{label.text} ({label.entity}) names no room: its walls end in the open at {where}"
            )
            yield Note("open-room", f"{cause}; close them", review=True)


def entity_notes(
    drawing: Drawing,
    pieces: list[Piece],
    ownership: Ownership,
    unseated: list[str],
    noun: str = "room",
) -> Iterable[Note]:
    layers = drawing.layers
    unowned = [e for e in layers if e not in ownership.owners and e not in ownership.torn]
    lost_pins = [entity for entity in unowned if hint_layer(layers[entity]) == PIN_LAYER]
    unowned = [entity for entity in unowned if not hint_layer(layers[entity])]
    lost_doors = [entity for entity in unseated if entity not in ownership.owners]
    lost = {*lost_pins, *lost_doors}
    may_move = len({piece.group or piece.id for piece in pieces}) > 1
    findings = [
        (
            "left-behind",
            list(ownership.torn),
            f"reach into a {noun} but cannot move with it",
            may_move,
        ),
        (
            "contested",
            list(ownership.contested),
            f"lie in two {noun}s, and go with the smaller",
            may_move,
        ),
        ("stray-door", lost_doors, "are doors at no room's wall", True),
        ("stray-pin", lost_pins, f"are pins in no {noun}", True),
        ("ignored", [e for e in unowned if e not in lost], f"belong to no {noun}, and stay", False),
    ]
    for code, entities, cause, review in findings:
        if entities:
            listed = ", ".join(f"{entity} on {layers[entity]}" for entity in entities[:MOST_LISTED])
            more = f" and {len(entities) - MOST_LISTED} more" if len(entities) > MOST_LISTED else ""
            yield Note(code, f"entities that {cause}: {listed}{more}", review)
