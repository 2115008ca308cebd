"""The order in which recognition goes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs, ring_of
from pf_cad.model import METRES_PER_UNIT, Constraint, Note, Piece, Source, Survey
from pf_cad.recognise.groups import join_groups
from pf_cad.recognise.names import name_and_type
from pf_cad.recognise.notes import entity_notes, gap_notes
from pf_cad.recognise.openings import Seat, find_seats, merged
from pf_cad.recognise.outlines import Outline, choose_rooms, find_outlines
from pf_cad.recognise.ownership import Ownership, assign_owners
from pf_cad.recognise.records import with_records
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.symbols import Symbol, find_symbols
from pf_cad.recognise.units import choose_units
from pf_cad.recognise.vocabulary import JOIN_LAYER, PIN_LAYER, room_type

NO_ROOMS = "no rooms found; draw each room as one closed polyline, best on a layer named ROOMS"


def recognise(drawing: Drawing, source: Source, units: str | None = None) -> Survey:
    sheet, notes = Sheet.of(drawing), list(drawing.notes)
    if units is None:
        units, unit_notes = _units(sheet)
        notes += unit_notes
    scale = METRES_PER_UNIT[units]
    sheet = sheet.scaled(scale)
    symbols = find_symbols(sheet)
    rooms, room_notes = _rooms(sheet, symbols)
    pieces = with_records([_piece(sheet, room) for room in rooms], drawing.records, scale)
    numbers = {piece.id: number for number, piece in enumerate(pieces)}
    recorded = {entity: numbers[owner] for entity, owner in drawing.owners if owner in numbers}

    seats = find_seats(symbols, [room.shape for room in rooms], recorded)
    pieces = _with_openings(pieces, seats)
    pieces, group_notes = join_groups(pieces, seats, [piece.earlier is None for piece in pieces])

    ownership = assign_owners(sheet, pieces, recorded)
    settled = {
        symbol.entity: own[0].room for symbol, own in zip(symbols, seats, strict=True) if own
    }
    settled |= {piece.entities[0]: number for number, piece in enumerate(pieces)}
    ownership = _settle(ownership, settled, drawing)
    pieces = _with_contents(pieces, rooms, sheet, ownership)

    unseated = [
        s.entity for s, own in zip(symbols, seats, strict=True) if not own and s.kind != "window"
    ]
    notes += [*room_notes, *group_notes, *gap_notes(sheet, rooms, pieces)]
    notes += entity_notes(drawing, pieces, ownership, unseated)
    to_metres = scale, 0, 0, 0, scale, 0
    source = replace(source, units=units, to_metres=to_metres, extras=drawing.extras)
    return Survey(tuple(pieces), (source,), _hints(drawing, pieces, ownership), tuple(notes))


def _units(sheet: Sheet) -> tuple[str, list[Note]]:
    outlines = find_outlines(sheet)
    if not outlines:
        raise InputError(NO_ROOMS)
    areas = [outline.shape.area for outline in outlines if outline.vouched]
    if not areas:  # the largest outline may be a frame
        areas = sorted(outline.shape.area for outline in outlines)
        areas = areas[:-1] if len(areas) > 2 else areas
    doors = [symbol.width for symbol in find_symbols(sheet) if symbol.kind == "door"]
    return choose_units(sheet.drawing.units, doors, areas)


def _rooms(sheet: Sheet, symbols: list[Symbol]) -> tuple[list[Outline], list[Note]]:
    if not (outlines := find_outlines(sheet)):
        raise InputError(NO_ROOMS)
    shapes, everyone = [outline.shape for outline in outlines], np.arange(len(outlines))
    doors = find_seats([symbol for symbol in symbols if symbol.kind != "window"], shapes, {})
    hosts = [seat.room for own in doors for seat in own if seat.distance < own[0].distance + 0.01]
    named = sheet.label_points[
        [room_type(label.text) is not None for label in sheet.drawing.labels]
    ]
    holders = shapely.STRtree(shapes).query(shapely.points(as_pairs(named)), "within")[1]
    rooms, notes = choose_rooms(
        sheet, outlines, np.isin(everyone, hosts), np.isin(everyone, holders)
    )
    if not rooms:
        raise InputError(NO_ROOMS)
    return rooms, notes


def _piece(sheet: Sheet, room: Outline) -> Piece:
    stroke = sheet.drawing.strokes[room.stroke]
    holes = tuple(ring_of(hole, counter_clockwise=False) for hole in room.shape.interiors)
    return Piece(
        stroke.entity, ring_of(room.shape.exterior), holes=holes, entities=(stroke.entity,)
    )


def _with_openings(pieces: list[Piece], seats: Sequence[Sequence[Seat]]) -> list[Piece]:
    openings = defaultdict(list)
    for best, *_ in filter(None, seats):
        openings[best.room].append(best.opening)
    return [
        replace(piece, openings=merged(openings[number])) for number, piece in enumerate(pieces)
    ]


def _settle(ownership: Ownership, settled: dict[str, int], drawing: Drawing) -> Ownership:
    """Outlines and openings have their rooms already, and what cannot be moved is left behind."""
    owners = ownership.owners | settled
    stuck = {entity: owners.pop(entity) for entity in sorted(drawing.immovable) if entity in owners}
    torn, contested = (
        {entity: room for entity, room in each.items() if entity not in settled}
        for each in (ownership.torn, ownership.contested)
    )
    return Ownership(owners, torn | stuck, contested)


def _with_contents(
    pieces: list[Piece], rooms: list[Outline], sheet: Sheet, ownership: Ownership
) -> list[Piece]:
    """Each piece with its name, and its entities, of which the outline stays first."""
    entities, labels = defaultdict(list), defaultdict(list)
    for entity, owner in sorted(ownership.owners.items()):
        entities[owner].append(entity)
    for label in sheet.drawing.labels:
        if label.layer.upper() != PIN_LAYER:
            labels[ownership.owners.get(label.entity)].append(label.text)
    result = []
    for number, (piece, room) in enumerate(zip(pieces, rooms, strict=True)):
        name, kind = name_and_type(labels[number], sheet.drawing.strokes[room.stroke].layer)
        owned = tuple(dict.fromkeys([*piece.entities, *entities[number]]))
        result.append(replace(piece, name=name, type=kind, entities=owned))
    return result


def _hints(drawing: Drawing, pieces: list[Piece], ownership: Ownership) -> tuple[Constraint, ...]:
    layers = {entity: layer.upper() for entity, layer in drawing.layers.items()}
    pinned = {room for entity, room in ownership.owners.items() if layers[entity] == PIN_LAYER}
    pins = [
        Constraint("pin", (piece.id,))
        for number, piece in enumerate(pieces)
        if number in pinned or (piece.earlier and piece.earlier.moved_since)
    ]
    return (*pins, *[Constraint("join")] * (JOIN_LAYER in layers.values()))
