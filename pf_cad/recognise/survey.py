"""The order in which recognition goes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import METRES_PER_UNIT, Constraint, Note, Piece, Source, Survey
from pf_cad.profile import Profile
from pf_cad.recognise.fabric import find_buildings
from pf_cad.recognise.groups import join_groups
from pf_cad.recognise.names import name_and_type
from pf_cad.recognise.notes import entity_notes, gap_notes, no_rooms, open_room_notes
from pf_cad.recognise.openings import Seat, merged, seat_symbols
from pf_cad.recognise.ownership import Ownership, assign_owners
from pf_cad.recognise.records import identified
from pf_cad.recognise.rooms import Room, find_rooms
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.storeys import with_storeys
from pf_cad.recognise.swings import Swing, find_swings
from pf_cad.recognise.symbols import find_symbols
from pf_cad.recognise.units import Scale, choose_scale
from pf_cad.recognise.vocabulary import JOIN_LAYER, PIN_LAYER, Vocabulary

SWING_RADII = 0.15, 1.6  # metres


def recognise(drawing: Drawing, source: Source, units: str | None, profile: Profile) -> Survey:
    sheet = Sheet.of(drawing, Vocabulary(profile))
    swings = find_swings(sheet)
    scale, scale_note = _scale(sheet, swings, units or profile.units_of(source.path))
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
    pieces, storey_notes = with_storeys(pieces, sheet, source.path.stem)

    settled = {
        entity: own[0].room
        for s, own in zip(symbols, seats, strict=True)
        if own
        for entity in s.entities
    }
    ownership = assign_owners(sheet, pieces, buildings, recorded, settled)
    pieces = _with_contents(pieces, found.rooms, sheet, ownership, source.path.stem)

    strays = [
        s.entity for s, own in zip(symbols, seats, strict=True) if not own and s.kind != "window"
    ]
    notes = [
        *drawing.notes,
        *found.notes,
        *group_notes,
        *storey_notes,
        *gap_notes(sheet, found.rooms, pieces),
    ]
    notes += open_room_notes(sheet, ownership.owners)
    notes += entity_notes(drawing, pieces, ownership, strays)
    agreed = scale.words == drawing.units or units or drawing.scale
    source = replace(
        source,
        units=scale.units,
        units_reason=scale_note.message,
        to_metres=(scale.metres, 0, 0, 0, -scale.metres if drawing.y_down else scale.metres, 0),
        extras=drawing.extras,
        strokes=drawing.strokes,
        labels=drawing.labels,
    )
    shown = [] if agreed and not scale_note.review else [scale_note]
    return Survey(tuple(pieces), (source,), _hints(drawing, pieces, ownership), (*shown, *notes))


def _scale(sheet: Sheet, swings: list[Swing], units: str | None) -> tuple[Scale, Note]:
    if sheet.drawing.scale:
        return Scale("the given scale", sheet.drawing.scale, "mm"), Note(
            "units", "the scale was given"
        )
    if units:
        return Scale(units, METRES_PER_UNIT[units], units), Note("units", f"{units} was given")
    return choose_scale(sheet, find_symbols(sheet, swings))


def _with_openings(pieces: list[Piece], seats: Sequence[Sequence[Seat]]) -> list[Piece]:
    openings = defaultdict(list)
    for best, *_ in filter(None, seats):
        openings[best.room].append(best.opening)
    return [
        replace(piece, openings=merged(openings[number])) for number, piece in enumerate(pieces)
    ]


def _with_contents(
    pieces: list[Piece], rooms: list[Room], sheet: Sheet, ownership: Ownership, file_name: str
) -> list[Piece]:
    """Each piece with its name, and its entities, of which the one with the record stays first."""
    entities, labels, drawing = defaultdict(list), defaultdict(list), sheet.drawing
    for entity, owner in sorted(ownership.owners.items()):
        entities[owner].append(entity)
    shapes, points = [room.shape for room in rooms], shapely.points(as_pairs(sheet.label_points))
    holders = defaultdict(list)
    for label, room in shapely.STRtree(shapes).query(points, "within").T.tolist():
        holders[label].append(room)
    for number, label in enumerate(drawing.labels):
        owner_of_label = ownership.owners.get(label.entity)
        if not sheet.may_name(label) or owner_of_label is None:
            continue
        # In a building one entity may hold every name, and a name outside is the building's.
        own = [
            r
            for r in holders[number]
            if r == owner_of_label
            or (pieces[r].group and pieces[r].group == pieces[owner_of_label].group)
        ]
        for room in own[:1] or ([] if pieces[owner_of_label].group else [owner_of_label]):
            labels[room].append(
                (not own, shapes[room].centroid.distance(points[number]), label.text)
            )
    result = []
    for number, (piece, each) in enumerate(zip(pieces, rooms, strict=True)):
        layer = drawing.strokes[each.strokes[0]].layer if each.is_outline else ""
        texts = [text for *_, text in sorted(labels[number])]
        name, kind = name_and_type(texts, layer, sheet.vocabulary)
        if len(pieces) == 1 and not name:
            name, kind = file_name, sheet.vocabulary.room_type(file_name) or kind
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
