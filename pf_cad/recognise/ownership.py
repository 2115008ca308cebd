"""Which room each entity moves with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_pairs, as_shapes, polygon
from pf_cad.hints import JOIN_LAYER, TEXT_LAYER, hint_layer
from pf_cad.model import Piece
from pf_cad.recognise.buildings import Buildings
from pf_cad.recognise.sheet import Sheet

# In metres. An entity is a room's if it comes NEAR, and no part of it is further than FURTHEST.
NEAR, FURTHEST = 0.8, 2.0
TOUCHING, INSIDE = 0.01, 1e-4  # an entity's least distance from a room, and its mean distance
ATTACHED = 0.4  # from something of a room's to a label that goes with it, as at a leader's end
BESIDE = 3.0  # what lies wholly within this of a room may well be the room's
RECORDED_BONUS = 0.2  # taken off the distance to the room that an output gave an entity to

MAX_SAMPLES = 12  # points of one stroke that are looked at
SAMPLE_SQUARE = 0.25  # metres


class Samples(NamedTuple):
    """A few points of every stroke and label."""

    names: np.ndarray  # of all entities, sorted
    points: np.ndarray  # shapely points
    entities: np.ndarray  # for each point, an index into `names`


class Ownership(NamedTuple):
    """Entities, each with the index of a room."""

    owners: dict[str, int]
    straddling: dict[str, int]  # entities that reach into a room but cannot go with it
    contested: dict[str, int]  # those that lie inside two rooms, with the one that got them
    beside: dict[str, int]  # those that lie just outside a room, and go with none


def assign_owners(
    sheet: Sheet,
    pieces: Sequence[Piece],
    buildings: Buildings,
    recorded: Mapping[str, int],
    settled: Mapping[str, int],
) -> Ownership:
    """The room that each entity moves with, which is the nearest unless something says otherwise.

    `recorded` is what an earlier output said. `settled` entities, such as doors, have found their
    rooms already.
    """
    drawing, samples = sheet.drawing, _samples(sheet)
    nearest, straddling, contested, _ = _owners_by_distance(sheet, samples, pieces, recorded)
    members = {building: room for room, building in enumerate(buildings.of_rooms.tolist())}
    walls = {drawing.strokes[n].entity: members[each] for n, each in buildings.of_strokes.items()}
    anchors = {entity: room for room, piece in enumerate(pieces) for entity in piece.entities}
    # What an output gave to a room is still its own, however far out it lies.
    unmoved = [not (piece.earlier and piece.earlier.moved_since) for piece in pieces]
    kept = {e: room for e, room in recorded.items() if unmoved[room] and e in drawing.layers}
    owners = kept | walls | nearest | dict(settled) | anchors  # the later win
    owners |= _adopt_group_members(sheet, pieces, owners, straddling)
    beside = _attach_labels(sheet, samples, pieces, owners, straddling)
    # A join has an end in each of two rooms, and a written hint belongs to none.
    for entity, layer in drawing.layers.items():
        if hint_layer(layer) in (JOIN_LAYER, TEXT_LAYER):
            for each in (owners, straddling, contested, beside):
                each.pop(entity, None)
    stuck = {e: owners.pop(e) for e in sorted(drawing.immovable) if e in owners}
    straddling = {e: room for e, room in straddling.items() if e not in owners} | stuck
    contested = {e: room for e, room in contested.items() if e not in settled and e not in anchors}
    return Ownership(owners, straddling, contested, beside)


def with_all_owned(ownership: Ownership, sheet: Sheet) -> Ownership:
    """The ownership for a file that holds one body: all else goes along with it, if it can."""
    drawing = sheet.drawing
    rest = [entity for entity, layer in drawing.layers.items() if not hint_layer(layer)]
    owners = dict.fromkeys(rest, 0) | ownership.straddling | ownership.beside | ownership.owners
    stuck = {entity: 0 for entity in rest if entity in drawing.immovable}
    return Ownership({e: room for e, room in owners.items() if e not in stuck}, stuck, {}, {})


def _adopt_group_members(
    sheet: Sheet, pieces: Sequence[Piece], owners: Mapping[str, int], straddling: dict[str, int]
) -> dict[str, int]:
    """Owners for the loose entities in the drawing's own groups, which follow the rest.

    Those whose group reaches into several bodies are added to `straddling` instead.
    """
    adopted = dict[str, int]()
    for members in sheet.drawing.bonds:
        rooms = [owners[entity] for entity in members if entity in owners]
        loose = [e for e in members if e not in owners and e in sheet.drawing.layers]
        if len({pieces[room].group or pieces[room].id for room in rooms}) == 1:
            adopted |= dict.fromkeys(loose, rooms[0])
        elif rooms:
            straddling |= dict.fromkeys(loose, rooms[0])
    return adopted


def _attach_labels(
    sheet: Sheet,
    samples: Samples,
    pieces: Sequence[Piece],
    owners: dict[str, int],
    straddling: Collection[str],
) -> dict[str, int]:
    """Add to `owners` the labels at the ends of its lines; return what else is beside a room."""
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
    return {e: room for e, room in beside.items() if e not in owners and e not in straddling}


def with_entities(pieces: list[Piece], ownership: Ownership) -> list[Piece]:
    """The pieces with the entities that they own. The one that carries a record stays first."""
    entities = [dict.fromkeys(piece.entities) for piece in pieces]
    for entity, owner in sorted(ownership.owners.items()):
        entities[owner][entity] = None
    return [replace(p, entities=tuple(own)) for p, own in zip(pieces, entities, strict=True)]


def _samples(sheet: Sheet) -> Samples:
    """Up to MAX_SAMPLES points of every stroke, and the point of every label."""
    drawing = sheet.drawing
    items = [*(s.entity for s in drawing.strokes), *(label.entity for label in drawing.labels)]
    names, item_entities = np.unique(items, return_inverse=True)
    sizes = np.r_[sheet.point_counts, [1] * len(drawing.labels)].astype(int)
    item = np.repeat(np.arange(len(items)), sizes)
    position = np.arange(len(item)) - (np.cumsum(sizes) - sizes)[item]
    kept = position % (sizes // MAX_SAMPLES + 1)[item] == 0
    points, entities = sheet.points[kept], item_entities[item[kept]]
    # A detailed block needs only one point in each square.
    many = np.flatnonzero(np.bincount(entities)[entities] > 10 * MAX_SAMPLES)
    squares = np.c_[entities[many], as_pairs(points[many]) // SAMPLE_SQUARE]
    spare = np.delete(many, np.unique(squares @ [np.pi, 1, 1e5], return_index=True)[1])
    return Samples(names, as_shapes(np.delete(points, spare)), np.delete(entities, spare))


def _owners_by_distance(
    sheet: Sheet, samples: Samples, pieces: Sequence[Piece], recorded: Mapping[str, int]
) -> Ownership:
    """Each entity's nearest room by mean distance, of those that it lies wholly near."""
    names, points, entities = samples
    sizes = np.bincount(entities, minlength=len(names))
    shapes = np.array([polygon(piece) for piece in pieces])
    shapely.prepare(shapes)
    room, point = shapely.STRtree(points).query(shapes, "dwithin", FURTHEST)
    entity_storeys = np.array([sheet.storeys.get(name, "") for name in names.tolist()])
    own_storeys = entity_storeys[entities[point]]
    storeys = np.array([piece.storey or "" for piece in pieces])[room]
    possible = (own_storeys == storeys) | (own_storeys == "") | (storeys == "")
    room, point = room[possible], point[possible]
    distances = shapely.distance(shapes[room], points[point])

    # A pair of indices is packed into one, as first * count + second, so that it sorts quickly.
    count = len(pieces)
    # A group moves as one, so an entity may stretch across all of it.
    bodies = np.unique([piece.group or piece.id for piece in pieces], return_inverse=True)[1]
    near_point, near_body = np.divmod(np.unique(point * count + bodies[room]), count)
    keys, points_near = np.unique(entities[near_point] * count + near_body, return_counts=True)
    wholly_near = keys[points_near == sizes[keys // count]]

    pairs, pair = np.unique(entities[point] * count + room, return_inverse=True)
    entity, candidate = np.divmod(pairs, count)
    nearest = np.full(len(pairs), np.inf)
    np.minimum.at(nearest, pair, distances)
    mean = FURTHEST - np.bincount(pair, FURTHEST - distances) / sizes[entity]
    fits = np.isin(entity * count + bodies[candidate], wholly_near) & (nearest <= NEAR)
    as_before = np.array([recorded.get(name, -1) for name in names.tolist()])[entity] == candidate
    cost = mean + 1e-9 * shapely.area(shapes)[candidate]  # a tie goes to the smaller room
    cost[as_before] -= RECORDED_BONUS

    result = Ownership({}, {}, {}, {})
    relevant = np.flatnonzero(fits | (nearest < TOUCHING))
    for index in relevant[np.argsort(cost[relevant], kind="stable")].tolist():
        name, number = str(names[entity[index]]), int(candidate[index])
        if not fits[index]:
            result.straddling.setdefault(name, number)
        elif (owner := result.owners.setdefault(name, number)) != number:
            are_rivals = bodies[owner] != bodies[number] and recorded.get(name) != owner
            if are_rivals and mean[index] < INSIDE:
                result.contested[name] = owner
    return result
