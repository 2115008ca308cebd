"""The order in which recognition goes, for rooms."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pf_cad.errors import InputError
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import Piece, Source, Survey
from pf_cad.recognise.drawn_hints import drawn_hints
from pf_cad.recognise.fabric import find_buildings
from pf_cad.recognise.groups import join_groups
from pf_cad.recognise.names import with_names
from pf_cad.recognise.notes import entity_notes, gap_notes, no_rooms, open_room_notes
from pf_cad.recognise.openings import Seat, merged, seat_symbols
from pf_cad.recognise.ownership import assign_owners, with_entities
from pf_cad.recognise.records import identified, with_openings_in_order
from pf_cad.recognise.rooms import find_rooms
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.storeys import with_storeys
from pf_cad.recognise.swings import find_swings
from pf_cad.recognise.symbols import find_symbols
from pf_cad.recognise.units import choose_scale, described, given_scale

SWING_RADII = 0.15, 1.6  # metres


def recognise_rooms(sheet: Sheet, source: Source, units: str | None) -> Survey:
    drawing, swings = sheet.drawing, find_swings(sheet)
    given = given_scale(drawing, units)
    scale, scale_note = given or choose_scale(sheet, find_symbols(sheet, swings))
    sheet = sheet.scaled(scale.metres)
    swings = [swing.scaled(scale.metres) for swing in swings]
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
    pieces = with_entities(pieces, ownership)
    pieces = with_names(pieces, found.rooms, sheet, ownership.owners, source.path.stem)

    shown = [s for s, own in seated if not own and s.strokes and not sheet.hidden[s.strokes[0]]]
    notes = [scale_note] if scale_note.review or not (given or scale.words == drawing.units) else []
    notes += [*drawing.notes, *found.notes, *group_notes, *storey_notes]
    notes += [*gap_notes(sheet, found.rooms, pieces), *open_room_notes(sheet, ownership.owners)]
    notes += entity_notes(drawing, pieces, ownership, [s.entity for s in shown if s.is_door])
    source = described(source, drawing, scale, scale_note)
    hints = drawn_hints(sheet, pieces, ownership.owners, source.path.name)
    return Survey(tuple(pieces), (source,), tuple(hints), tuple(notes))


def _with_openings(pieces: list[Piece], seats: Sequence[Sequence[Seat]]) -> list[Piece]:
    openings = defaultdict(list)
    for best, *_ in filter(None, seats):
        openings[best.room].append(best.opening)
    return [
        replace(piece, openings=merged(openings[number])) for number, piece in enumerate(pieces)
    ]
