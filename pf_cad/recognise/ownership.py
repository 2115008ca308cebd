"""Which room each entity moves with."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_pairs, polygon
from pf_cad.model import Piece
from pf_cad.recognise.sheet import Sheet

# An entity is a room's if it comes this near, and no part of it is further than that. In metres.
NEAR, FURTHEST = 0.8, 2.0


class Ownership(NamedTuple):
    owners: dict[str, int]
    torn: dict[str, int]  # entities that reach into a room but cannot go with it
    contested: dict[str, int]  # those that lie inside two rooms, with the one that got them


def assign_owners(sheet: Sheet, pieces: Sequence[Piece], recorded: Mapping[str, int]) -> Ownership:
    drawing = sheet.drawing
    items = [
        *(stroke.entity for stroke in drawing.strokes),
        *(label.entity for label in drawing.labels),
    ]
    names, item_entities = np.unique(items, return_inverse=True)
    entities = np.repeat(
        item_entities, np.r_[np.diff(sheet.firsts), [1] * len(drawing.labels)].astype(int)
    )
    sizes = np.bincount(entities, minlength=len(names))

    shapes, points = (
        np.array([polygon(piece) for piece in pieces]),
        shapely.points(as_pairs(sheet.points)),
    )
    shapely.prepare(shapes)
    room, point = shapely.STRtree(points).query(shapes, "dwithin", FURTHEST)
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

    result = Ownership({}, {}, {})
    for index in np.argsort(cost, kind="stable").tolist():
        name, number = str(names[entity[index]]), int(candidate[index])
        if not fits[index]:
            if nearest[index] < 0.01:
                result.torn.setdefault(name, number)
        elif (owner := result.owners.setdefault(name, number)) != number:
            rivals = bodies[owner] != bodies[number] and recorded.get(name) != owner
            if rivals and mean[index] < 1e-9:
                result.contested[name] = owner
    return result._replace(torn={k: v for k, v in result.torn.items() if k not in result.owners})
