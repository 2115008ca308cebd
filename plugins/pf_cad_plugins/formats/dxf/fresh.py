"""Drawing what did not come from a DXF file."""

import re

from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic

from pf_cad.redraw import TEXT_HEIGHT
from pf_cad.strokes import Label, Point, Stroke

COLOURS = {"DOORS": 1, "OPENINGS": 3, "WINDOWS": 5, "CONTENTS": 8}


def draw(
    document: Drawing, item: Stroke | Label, metres_per_unit: float, grain: float
) -> DXFGraphic:
    space, attributes = document.modelspace(), {"layer": item.layer}
    if item.layer not in document.layers:
        document.layers.add(item.layer, color=COLOURS.get(item.layer.split("-")[1], 7))
    if isinstance(item, Label):
        text = space.add_text(
            literal(item.text), height=TEXT_HEIGHT * grain / metres_per_unit, dxfattribs=attributes
        )
        return text.set_placement([value / metres_per_unit for value in item.position])
    points = [(x / metres_per_unit, y / metres_per_unit) for x, y in item.points]
    line = add_line(document, points, item.closed)
    line.dxf.layer = item.layer
    return line


def add_line(document: Drawing, points: list[Point], closed: bool) -> DXFGraphic:
    space = document.modelspace()
    if len(points) == 2:
        return space.add_line(points[0], points[1])
    add = space.add_polyline2d if document.acad_release == "R12" else space.add_lwpolyline
    return add(points, close=closed)


def literal(text: str) -> str:
    """Text in which nothing reads as a DXF control code."""
    return re.sub(
        r"\\|\^|%(?=[%<])", lambda sign: f"\\U+{ord(sign[0]):04X}", " ".join(text.split())
    )
