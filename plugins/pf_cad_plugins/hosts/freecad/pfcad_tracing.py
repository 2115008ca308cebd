"""FreeCAD's objects seen from above, as an SVG in millimetres in which each is one element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import FreeCAD
import Part

Object = Any

FLAT, CUT_HEIGHT, DEFLECTION = 1.0, 1000.0, 1.0  # millimetres
CONTAINERS = ("App::Part", "App::DocumentObjectGroup", "App::GeometryPython")
# Axes and planes, which have no end. FreeCAD 1.1 renamed the first of these to the next two.
DATUMS = ("App::OriginFeature", "App::DatumElement", "App::LocalCoordinateSystem", "Part::Datum")


def is_container_or_datum(item: Object) -> bool:
    """Whether it is a group, a part, an axis or a plane, none of which is traced."""
    return any(map(item.isDerivedFrom, CONTAINERS + DATUMS))


def is_drawn(item: Object) -> bool:
    """Whether it is a text or has edges, and so can be traced."""
    if not hasattr(item, "Placement") or is_container_or_datum(item):
        return False
    return _text_of(item) is not None or bool(Part.getShape(item).Edges)


def frame_of(item: Object) -> Object:
    """The global Placement of the part or body that an object lies in."""
    parent = item.getParentGeoFeatureGroup()
    return parent.getGlobalPlacement() if parent else FreeCAD.Placement()


def box_of(item: Object) -> Object:
    """An object's bounding box in global coordinates. That of a text is a point."""
    place = (frame_of(item) * item.Placement).Base
    return (
        FreeCAD.BoundBox(place, place) if _text_of(item) is not None else _shape_of(item).BoundBox
    )


def as_svg(items: Sequence[Object]) -> bytes:
    """The objects as an SVG. Labels stand for layers: an object's own, inside its groups'."""
    root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg")
    for item in items:
        parent = root
        for holder in [*_holders(item), item]:
            parent = ElementTree.SubElement(parent, "g", {"data-name": holder.Label})
        if (text := _text_of(item)) is not None:
            x, y, _ = box_of(item).Center
            ElementTree.SubElement(parent, "text", id=item.Name, x=repr(x), y=repr(-y)).text = text
        else:
            ElementTree.SubElement(
                parent, "path", id=item.Name, d=" ".join(map(_path, _wires(item)))
            )
    return ElementTree.tostring(root)


def _text_of(item: Object) -> str | None:
    text = getattr(item, "Text", None)
    return " ".join(text) if isinstance(text, list) and not hasattr(item, "Shape") else None


def _holders(item: Object) -> list[Object]:
    holder = next((each for each in item.InList if item in getattr(each, "Group", ())), None)
    return [*_holders(holder), holder] if holder else []


def _shape_of(item: Object) -> Object:
    shape = Part.getShape(item).copy()
    shape.Placement = frame_of(item) * shape.Placement
    return shape


def _wires(item: Object) -> list[Object]:
    """The wires of a flat shape, or of a horizontal section through a solid."""
    shape = _shape_of(item)
    box = shape.BoundBox
    if box.ZLength > FLAT and shape.Faces:
        return shape.slice(FreeCAD.Vector(0, 0, 1), box.ZMin + min(box.ZLength / 2, CUT_HEIGHT))
    wired = {edge.hashCode() for wire in shape.Wires for edge in wire.Edges}
    return shape.Wires + [Part.Wire(edge) for edge in shape.Edges if edge.hashCode() not in wired]


def _path(wire: Object) -> str:
    points = wire.discretize(QuasiDeflection=DEFLECTION)
    is_closed = wire.isClosed()
    steps = " ".join(f"{p.x!r},{-p.y!r}" for p in (points[:-1] if is_closed else points))
    return f"M {steps} Z" if is_closed else f"M {steps}"
