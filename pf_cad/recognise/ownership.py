"""Which room each entity moves with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_shapes, polygon
from pf_cad.hints import JOIN_LAYER, TEXT_LAYER, hint_layer
from pf_cad.model import Piece
from pf_cad.recognise.buildings import Buildings
from pf_cad.recognise.sheet import Sheet

# An entity is a room's if it comes this near, and no part of it is further than that. In metres.
NEAR, FURTHEST = 0.8, 2.0
ATTACHED = 0.4  # from something of a room's to a label that goes with it, as at a leader's end
BESIDE = 3.0  # what lies wholly within this of a room may well be the room's
MOST_SAMPLES = 12  # points of one stroke that are looked at

Samples = tuple[np.ndarray, np.ndarray, np.ndarray]


class Ownership(NamedTuple):
    owners: dict[str, int]
    torn: dict[str, int]  # entities that reach into a room but cannot go with it
    contested: dict[str, int]  # those that lie inside two rooms, with the one that got them
    beside: dict[str, int]  # those that lie just outside a room, and go with none


def assign_owners(
    sheet: Sheet,
    pieces: Sequence[Piece],
    buildings: Buildings,
    recorded: Mapping[str, int],
    openings: Mapping[str, int],
) -> Ownership:
    """`recorded` is what an earlier output said. `openings` have found their rooms already."""
    samples = _samples(sheet)
    ownership = _by_distance(sheet, samples, pieces, recorded)
    strokes = sheet.drawing.strokes
    members = {building: room for room, building in enumerate(buildings.of_rooms.tolist())}
    walls = {strokes[stroke].entity: members[each] for stroke, each in buildings.of_strokes.items()}
    anchors = {entity: room for room, piece in enumerate(pieces) for entity in piece.entities}
    # What an output gave to a room is still its own, however far out it lies.
    unmoved = [not (piece.earlier and piece.earlier.moved_since) for piece in pieces]
    kept = {e: room for e, room in recorded.items() if unmoved[room] and e in sheet.drawing.layers}
    owners = kept | walls | ownership.owners | dict(openings) | anchors
    owners |= _bonded(sheet, pieces, owners, ownership.torn)
    beside = _attach(sheet, samples, pieces, owners, ownership.torn)
    # A join has an end in each of two rooms, and a written hint belongs to none.
    for entity, layer in sheet.drawing.layers.items():
        if hint_layer(layer) in (JOIN_LAYER, TEXT_LAYER):
            for each in (owners, ownership.torn, ownership.contested, beside):
                each.pop(entity, None)
    stuck = {e: owners.pop(e) for e in sorted(sheet.drawing.immovable) if e in owners}
    return Ownership(
        owners,
        {entity: room for entity, room in ownership.torn.items() if entity not in owners} | stuck,
        {
            e: room
            for e, room in ownership.contested.items()
            if e not in openings and e not in anchors
        },
        beside,
    )


def with_the_rest(ownership: Ownership, sheet: Sheet) -> Ownership:
    """For a file that holds one body: all else that is in it goes along, if it can."""
    drawing = sheet.drawing
    rest = [entity for entity, layer in drawing.layers.items() if not hint_layer(layer)]
    owners = dict.fromkeys(rest, 0) | ownership.torn | ownership.beside | ownership.owners
    stuck = {entity: 0 for entity in rest if entity in drawing.immovable}
    return Ownership({e: room for e, room in owners.items() if e not in stuck}, stuck, {}, {})


def _bonded(
    sheet: Sheet, pieces: Sequence[Piece], owners: Mapping[str, int], torn: dict[str, int]
) -> dict[str, int]:
    """Owners for the loose members of groups. Those of a group of several bodies are `torn`."""
    adopted = dict[str, int]()
    for members in sheet.drawing.bonds:
        rooms = [owners[entity] for entity in members if entity in owners]
        loose = [e for e in members if e not in owners and e in sheet.drawing.layers]
        if len({pieces[room].group or pieces[room].id for room in rooms}) == 1:
            adopted |= dict.fromkeys(loose, rooms[0])
        elif rooms:
            torn |= dict.fromkeys(loose, rooms[0])
    return adopted


def _attach(
    sheet: Sheet,
    samples: Samples,
    pieces: Sequence[Piece],
    owners: dict[str, int],
    torn: Collection[str],
) -> dict[str, int]:
    """Give `owners` the labels at the ends of its lines. Returns what else lies beside a room."""
    if len(owners) == len(sheet.drawing.layers):
        return {}
    names, points, entities = samples
    rooms = np.array([owners.get(name, -1) for name in names.tolist()])[entities]
    loose = np.flatnonzero(rooms < 0)
    shapes = shapely.STRtree([polygon(piece) for piece in pieces])
    near, room = shapes.query_nearest(points[loose], BESIDE, all_matches=False)
    counts = np.bincount(entities[loose[near]], minlength=len(names))
    whole = (counts == np.bincount(entities))[entities[loose[near]]]
    near, room = loose[near[whole]], room[whole]
    beside = dict(zip(names[entities[near]].tolist(), room.tolist(), strict=True))
    labels = {label.entity for label in sheet.drawing.labels}
    near = near[np.array([name in labels for name in names[entities[near]].tolist()], bool)]
    if len(near):
        owned = np.flatnonzero(rooms >= 0)
        label, other = shapely.STRtree(points[owned]).query_nearest(points[near], ATTACHED)
        attached = names[entities[near[label]]].tolist()
        owners.update(zip(attached, rooms[owned[other]].tolist(), strict=True))
    return {e: room for e, room in beside.items() if e not in owners and e not in torn}


def with_entities(pieces: list[Piece], ownership: Ownership) -> list[Piece]:
    """The entity that carries a piece's record stays first."""
    entities = [dict.fromkeys(piece.entities) for piece in pieces]
    for entity, owner in sorted(ownership.owners.items()):
        entities[owner][entity] = None
    return [replace(p, entities=tuple(own)) for p, own in zip(pieces, entities, strict=True)]


def _samples(sheet: Sheet) -> Samples:
    """The entities' names, and a few points of every stroke and label, with their entities."""
    drawing = sheet.drawing
    items = [*(s.entity for s in drawing.strokes), *(label.entity for label in drawing.labels)]
    names, item_entities = np.unique(items, return_inverse=True)
    sizes = np.r_[np.diff(sheet.firsts), [1] * len(drawing.labels)].astype(int)
    item = np.repeat(np.arange(len(items)), sizes)
    position = np.arange(len(item)) - (np.cumsum(sizes) - sizes)[item]
    kept = position % (sizes // MOST_SAMPLES + 1)[item] == 0
    return names, as_shapes(sheet.points[kept]), item_entities[item[kept]]


def _by_distance(
    sheet: Sheet, samples: Samples, pieces: Sequence[Piece], recorded: Mapping[str, int]
) -> Ownership:
    names, points, entities = samples
    sizes = np.bincount(entities, minlength=len(names))
    shapes = np.array([polygon(piece) for piece in pieces])
    shapely.prepare(shapes)
    room, point = shapely.STRtree(points).query(shapes, "dwithin", FURTHEST)
    own_storeys = np.array([sheet.storeys.get(name, "") for name in names.tolist()])[
        entities[point]
    ]
    storeys = np.array([piece.storey or "" for piece in pieces])[room]
    possible = (own_storeys == storeys) | (own_storeys == "") | (storeys == "")
    room, point = room[possible], point[possible]
    distances = shapely.distance(shapes[room], points[point])

    # A group moves as one, so an entity may stretch across all of it.
    bodies = np.unique([piece.group or piece.id for piece in pieces], return_inverse=True)[1]
    seen = np.unique(point * len(pieces) + bodies[room])
    keys, counts = np.unique(
        entities[seen // len(pieces)] * len(pieces) + seen % len(pieces), return_counts=True
    )
    whole = keys[counts == sizes[keys // len(pieces)]]

    pairs, pair = np.unique(entities[point] * len(pieces) + room, return_inverse=True)
    entity, candidate = np.divmod(pairs, len(pieces))
    nearest = np.full(len(pairs), np.inf)
    np.minimum.at(nearest, pair, distances)
    mean = FURTHEST - np.bincount(pair, FURTHEST - distances) / sizes[entity]
    fits = np.isin(entity * len(pieces) + bodies[candidate], whole) & (nearest <= NEAR)
    as_before = np.array([recorded.get(name, -1) for name in names.tolist()])[entity] == candidate
    cost = mean + 1e-9 * shapely.area(shapes)[candidate] - 0.2 * as_before

    result = Ownership({}, {}, {}, {})
    relevant = np.flatnonzero(fits | (nearest < 0.01))
    for index in relevant[np.argsort(cost[relevant], kind="stable")].tolist():
        name, number = str(names[entity[index]]), int(candidate[index])
        if not fits[index]:
            result.torn.setdefault(name, number)
        elif (owner := result.owners.setdefault(name, number)) != number:
            rivals = bodies[owner] != bodies[number] and recorded.get(name) != owner
            if rivals and mean[index] < 1e-4:
                result.contested[name] = owner
    return result
