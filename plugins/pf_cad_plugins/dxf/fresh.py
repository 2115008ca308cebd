"""Drawing pieces that did not come from a DXF file."""

import re

import shapely
from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic

from pf_cad.geometry import polygon
from pf_cad.model import Piece, Point

COLOURS = {"ROOMS": 7, "HOLES": 8, "DOORS": 1, "OPENINGS": 3, "WINDOWS": 5, "LABELS": 7}
TEXT_HEIGHT = 0.2  # metres


def draw_piece(document: Drawing, piece: Piece, metres_per_unit: float) -> list[DXFGraphic]:
    """The new entities, the outline first."""
    space = document.modelspace()

    def on(part: str) -> dict[str, str]:
        if (layer := f"PFCAD-{part}") not in document.layers:
            document.layers.add(layer, color=COLOURS[part])
        return {"layer": layer}

    def scaled(*points: Point) -> list[Point]:
        return [(x / metres_per_unit, y / metres_per_unit) for x, y in points]

    rings = [("ROOMS", piece.outline), *(("HOLES", hole) for hole in piece.holes)]
    add_ring = space.add_polyline2d if document.acad_release == "R12" else space.add_lwpolyline
    drawn: list[DXFGraphic] = [
        add_ring(scaled(*ring), close=True, dxfattribs=on(part)) for part, ring in rings
    ]
    for opening in piece.openings:
        start, end = scaled(opening.start, opening.end)
        drawn.append(space.add_line(start, end, dxfattribs=on(f"{opening.kind.upper()}S")))
    if name := piece.name or (piece.type != "other" and piece.type.title()):
        inside = shapely.point_on_surface(polygon(piece))
        where = {"insert": scaled((inside.x, inside.y))[0], **on("LABELS")}
        drawn.append(
            space.add_text(_literal(name), height=TEXT_HEIGHT / metres_per_unit, dxfattribs=where)
        )
    return drawn


def _literal(text: str) -> str:
    """Text in which nothing reads as a DXF control code."""
    return re.sub(
        r"\\|\^|%(?=[%<])", lambda sign: f"\\U+{ord(sign[0]):04X}", " ".join(text.split())
    )
