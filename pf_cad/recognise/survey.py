"""The order in which recognition goes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import METRES_PER_UNIT, Note, Piece, Source, Survey
from pf_cad.profile import Profile
from pf_cad.recognise.drawn_hints import drawn_hints
from pf_cad.recognise.fabric import find_buildings
from pf_cad.recognise.groups import join_groups
from pf_cad.recognise.names import with_names
from pf_cad.recognise.notes import entity_notes, gap_notes, no_rooms, open_room_notes
from pf_cad.recognise.openings import Seat, merged, seat_symbols
from pf_cad.recognise.ownership import Ownership, assign_owners
from pf_cad.recognise.records import identified, with_openings_in_order
from pf_cad.recognise.rooms import find_rooms
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.storeys import with_storeys
from pf_cad.recognise.swings import find_swings
from pf_cad.recognise.symbols import find_symbols
from pf_cad.recognise.units import Scale, choose_scale
from pf_cad.recognise.vocabulary import Vocabulary

SWING_RADII = 0.15, 1.6  # metres


def recognise(drawing: Drawing, source: Source, units: str | None, profile: Profile) -> Survey:
    sheet = Sheet.of(drawing, Vocabulary(profile))
    swings = find_swings(sheet)
    given = _given_scale(drawing, units or profile.units_of(source.path))
    scale, scale_note = given or choose_scale(sheet, find_symbols(sheet, swings))
    sheet, swings = sheet.scaled(scale.metres), [swing.scaled(scale.metres) for swing in swings]
    swings = [swing for swing in swings if SWING_RADII[0] < swing.radius < SWING_RADII[1]]
    found = find_rooms(sheet, find_symbols(sheet, swings))
    if not found.rooms:
        raise InputError(no_rooms(sheet, scale.words))
    if len(found.rooms) > MOST_ROOMS:
        raise InputError(f"has over {MOST_ROOMS} rooms; split the drawing")

    pieces = identified(found.rooms, sheet)
    numbers = {piece.id: number for number, piece in enumerate(pieces)}
    recorded = {entity: numbers[owner] for entity, owner in drawing.owners if owner in numbers}
    symbols, seats = seat_symbols(found.symbols, pieces, recorded, sheet.storeys)
    pieces = _with_openings(pieces, seats)
    eligible = np.array([piece.earlier is None for piece in pieces])
    buildings = find_buildings(sheet, found, eligible, [piece.storey for piece in pieces])
    pieces, group_notes = join_groups(pieces, seats, eligible, buildings.of_rooms)
    pieces = [with_openings_in_order(piece) for piece in pieces]
    pieces, storey_notes = with_storeys(pieces, sheet, source.path.stem)

    seated = list(zip(symbols, seats, strict=True))
    settled = {entity: own[0].room for symbol, own in seated if own for entity in symbol.entities}
    ownership = assign_owners(sheet, pieces, buildings, recorded, settled)
    pieces = _with_entities(pieces, ownership)
    pieces = with_names(pieces, found.rooms, sheet, ownership.owners, source.path.stem)

    shown = [s for s, own in seated if not own and s.strokes and not sheet.hidden[s.strokes[0]]]
    notes = [scale_note] if scale_note.review or not (given or scale.words == drawing.units) else []
    notes += [*drawing.notes, *found.notes, *group_notes, *storey_notes]
    notes += [*gap_notes(sheet, found.rooms, pieces), *open_room_notes(sheet, ownership.owners)]
    notes += entity_notes(drawing, pieces, ownership, [s.entity for s in shown if s.is_door])
    source = replace(
        source,
        units=scale.units,
        units_reason=scale_note.message,
        to_metres=(scale.metres, 0, 0, 0, -scale.metres if drawing.y_down else scale.metres, 0),
        extras=drawing.extras,
        strokes=drawing.strokes,
        labels=drawing.labels,
        dimensions=drawing.dimensions,
        viewports=drawing.viewports,
    )
    hints = drawn_hints(sheet, pieces, ownership.owners, source.path.name)
    return Survey(tuple(pieces), (source,), tuple(hints), tuple(notes))


def _given_scale(drawing: Drawing, units: str | None) -> tuple[Scale, Note] | None:
    if drawing.scale:
        return Scale("to scale", drawing.scale, "mm"), Note("units", "the scale was given")
    if units:
        return Scale(units, METRES_PER_UNIT[units], units), Note("units", f"{units} was given")
    return None


def _with_openings(pieces: list[Piece], seats: Sequence[Sequence[Seat]]) -> list[Piece]:
    openings = defaultdict(list)
    for best, *_ in filter(None, seats):
        openings[best.room].append(best.opening)
    return [
        replace(piece, openings=merged(openings[number])) for number, piece in enumerate(pieces)
    ]


def _with_entities(pieces: list[Piece], ownership: Ownership) -> list[Piece]:
    """The entity that carries a piece's record stays first."""
    entities = [dict.fromkeys(piece.entities) for piece in pieces]
    for entity, owner in sorted(ownership.owners.items()):
        entities[owner][entity] = None
    return [replace(p, entities=tuple(own)) for p, own in zip(pieces, entities, strict=True)]
