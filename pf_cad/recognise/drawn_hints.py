"""Pins and joins that are drawn on pfcad's layers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import as_point, polygon
from pf_cad.hints import JOIN_LAYER, PIN_LAYER, hint_layer
from pf_cad.hints.ids import doors_of
from pf_cad.model import Constraint, Piece, Span
from pf_cad.recognise.sheet import Sheet

DOOR_REACH = 1.0  # metres from a door to the end of a line that means it; a swing is about as deep
OTHER_ROOM = 0.3  # metres added to the distance of a door whose room the end is not in
ON_OUTLINE = 0.01  # metres; an end this near to a room is in it


def drawn_hints(
    sheet: Sheet, pieces: Sequence[Piece], owners: Mapping[str, int], file: str
) -> Iterator[Constraint]:
    """The pins and joins drawn on a sheet, and a pin for each room that was moved by hand.

    `owners` gives each entity's room, and `file` names the drawing in messages.
    """
    layers = sheet.drawing.layers
    pins = {room: e for e, room in owners.items() if hint_layer(layers[e]) == PIN_LAYER}
    for number, piece in enumerate(pieces):
        if number in pins:
            origin = f"{file}, entity {pins[number]} on {PIN_LAYER}"
            yield Constraint("pin", (piece.id,), origin=origin, drawn=(0, pins[number]))
    for number, stroke in enumerate(sheet.drawing.strokes):
        if hint_layer(stroke.layer) == JOIN_LAYER:
            name = f"line {stroke.entity} on {JOIN_LAYER}"
            doors = _joined_doors(sheet, pieces, number, name)
            rooms = tuple(door.piece for door in doors)
            yield Constraint(
                "join", rooms, doors, origin=f"{file}, {name}", drawn=(0, stroke.entity)
            )


def _joined_doors(
    sheet: Sheet, pieces: Sequence[Piece], stroke: int, name: str
) -> tuple[Span, ...]:
    """The doors, of two rooms, at the ends of a join's line. `name` is the line's, for errors."""
    ends, near = sheet.points_of(stroke)[[0, -1]], []
    cure = "draw a line from a door in one room to the same door in another"
    if sheet.closed[stroke] or ends[0] == ends[1]:
        raise InputError(f"{name} has no two ends; {cure}")
    for end in ends:
        near.append(list(_doors_near(shapely.Point(as_point(end)), pieces)))
        if not near[-1]:
            raise InputError(f"{name} ends at {sheet.locate(end)}, where there is no door; {cure}")
    costs = [
        (one_cost + other_cost, (one, other))
        for (one_cost, one), (other_cost, other) in product(*near)
        if one.piece != other.piece
    ]
    if not costs:
        raise InputError(f"{name} has both ends in one room; {cure}")
    return min(costs, key=lambda each: each[0])[1]


def _doors_near(point: shapely.Point, pieces: Sequence[Piece]) -> Iterator[tuple[float, Span]]:
    """The doors that a point may mean, each after its distance."""
    for piece in pieces:
        outside = polygon(piece).distance(point)
        if outside > DOOR_REACH:
            continue
        penalty = OTHER_ROOM if outside > ON_OUTLINE else 0.0
        for door in doors_of(piece).values():
            distance = point.distance(shapely.LineString([door.start, door.end]))
            if distance <= DOOR_REACH:
                yield distance + penalty, door
