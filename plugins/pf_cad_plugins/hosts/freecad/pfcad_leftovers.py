"""What lies in the rooms but is not traced: dimensions, meshes, points and hidden objects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import FreeCAD
import Part
from pfcad_tracing import box_of, frame_of, is_container_or_datum, is_drawn

Object = Any
Piece = Any  # as the report gives it

ON_OUTLINE = 5.0  # millimetres
BELOW, ABOVE = 1000.0, 2300.0  # from a floor, within which a thing stands on that storey


def stands_on(floor: float, bottom: float) -> bool:
    """Whether a thing whose bottom is at this height belongs to the storey of this floor."""
    return -BELOW <= bottom - floor < ABOVE


def floor_of(document: Object, piece: Piece) -> float:
    """The height of a room's floor: the bottom of its widest object, which is its outline."""
    boxes = [box_of(document.getObject(name)) for name in piece["entities"]]
    return max(boxes, key=lambda box: box.XLength + box.YLength).ZMin if boxes else 0.0


def is_dimension(item: Object) -> bool:
    """Whether it is a linear dimension of Draft's, which has points in place of a Placement."""
    return all(hasattr(item, name) for name in ("Start", "End", "Dimline"))


def in_rooms(
    document: Object, items: Sequence[Object], pieces: Sequence[Piece]
) -> Iterator[tuple[Object, list[Piece], bool]]:
    """Each item that lies in any rooms, with those, and whether it is wholly in one of them."""
    floors = [(piece, floor_of(document, piece), _face_of(piece)) for piece in pieces]
    for item in items:
        points, rooms, inside = _points_of(item), [], 0
        for piece, floor, face in floors:
            if count := sum(stands_on(floor, each.z) and _is_on(face, each) for each in points):
                rooms.append(piece)
                inside = count
        if rooms:
            yield item, rooms, len(rooms) == 1 and inside == len(points)


def _face_of(piece: Piece) -> Object:
    corners = [FreeCAD.Vector(x, y, 0) * 1000 for x, y in piece["outline"]]
    return Part.Face(Part.makePolygon([*corners, corners[0]]))


def _is_on(face: Object, point: Object) -> bool:
    flat, box = FreeCAD.Vector(point.x, point.y, 0), face.BoundBox
    box.enlarge(ON_OUTLINE)
    return box.isInside(flat) and face.distToShape(Part.Vertex(flat))[0] <= ON_OUTLINE


def _points_of(item: Object) -> list[Object]:
    """The points that say where an object lies. One with no place of its own has none."""
    if is_container_or_datum(item):
        return []
    if is_drawn(item):
        box = box_of(item)
        return [FreeCAD.Vector(box.Center.x, box.Center.y, box.ZMin)]
    if is_dimension(item):
        points = [item.Start, item.End]
    elif hasattr(item, "Mesh"):
        box = item.Mesh.BoundBox
        points = [FreeCAD.Vector(box.Center.x, box.Center.y, box.ZMin)]
    elif hasattr(item, "Placement") and not hasattr(item, "Group"):
        points = [item.Placement.Base]
    else:
        points = [getattr(item, name, None) for name in ("Center", "Position")]
    return [frame_of(item).multVec(each) for each in points if isinstance(each, FreeCAD.Vector)]
