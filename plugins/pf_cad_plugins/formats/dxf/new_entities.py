"""Adding entities to a DXF document: the overlay, and what came from other formats."""

import re
from collections.abc import Iterable

import shapely
from ezdxf.colors import BYLAYER, WHITE
from ezdxf.document import Drawing
from ezdxf.entities import DXFEntity, DXFGraphic
from ezdxf.enums import TextEntityAlignment
from ezdxf.lldxf.const import BOUNDARY_PATH_DEFAULT, BOUNDARY_PATH_EXTERNAL

from pf_cad.files import checksum_of
from pf_cad.hints import TEXT_LAYER
from pf_cad.overlay.items import COLOURS, Fill, Item, Line, Text
from pf_cad.redraw import TEXT_HEIGHT
from pf_cad.strokes import Label, Point, Stroke
from pf_cad_plugins.formats.dxf.entities import layer_of, text_of
from pf_cad_plugins.formats.dxf.records import INTEGER, TEXT

# Only entities with this XDATA are pfcad's to replace. A user may draw on the same layers.
OVERLAY_APPLICATION, OVERLAY_VERSION = "PFCAD_OVERLAY", 1
# AutoCAD colour indices: of redrawn layers, and the nearest to each colour of the overlay.
LAYER_COLOURS = {"DOORS": 1, "OPENINGS": 3, "WINDOWS": 5, "CONTENTS": 8}
OVERLAY_COLOURS = {"#e00000": 1, "#0060d0": 5, "#008040": 3, "#a000a0": 6, "#b0b0b0": 9}


def is_overlay(entity: DXFEntity) -> bool:
    """Whether an entity is part of an overlay that pfcad drew, and so may be replaced.

    A copy keeps the XDATA, so one that is on the user's layer, or was retyped, is the user's.
    """
    if (
        not entity.has_xdata(OVERLAY_APPLICATION)
        or (layer := layer_of(entity).upper()) not in COLOURS
    ):
        return False
    stored = [tag.value for tag in entity.get_xdata(OVERLAY_APPLICATION) if tag.code == TEXT]
    is_text = entity.dxftype() in ("TEXT", "MTEXT") and layer != TEXT_LAYER
    return not (is_text and stored and stored[0] != checksum_of(text_of(entity)))


def erase(document: Drawing, entities: Iterable[DXFGraphic]) -> None:
    """Delete entities from the model space."""
    for entity in list(entities):
        entity.destroy()
    document.modelspace().purge()


def draw_overlay(document: Drawing, items: Iterable[Item], metres_per_unit: float) -> None:
    """Add the items of an overlay to the model space, marked as pfcad's own."""
    for item in items:
        if OVERLAY_APPLICATION not in document.appids:
            document.appids.add(OVERLAY_APPLICATION)
        if item.layer not in document.layers:
            colour = OVERLAY_COLOURS.get(COLOURS.get(item.layer, ""), WHITE)
            document.layers.add(item.layer, color=colour)
        for entity in _add_overlay_item(document, item, metres_per_unit):
            entity.dxf.layer = item.layer
            tags: list[tuple[int, int | str]] = [(INTEGER, OVERLAY_VERSION)]
            if isinstance(item, Text):
                tags.append((TEXT, checksum_of(text_of(entity))))
            entity.set_xdata(OVERLAY_APPLICATION, tags)


def _add_overlay_item(document: Drawing, item: Item, unit: float) -> list[DXFGraphic]:
    def scaled(points: Iterable[Point]) -> list[Point]:
        return [(x / unit, y / unit) for x, y in points]

    space = document.modelspace()
    match item:
        case Line(_, points, closed):
            return [_add_line(document, scaled(points), closed)]
        case Text(_, text, position, height):
            entity = space.add_text(_escaped(text), height=height / unit)
            middle = TextEntityAlignment.MIDDLE_CENTER
            return [entity.set_placement(scaled([position])[0], align=middle)]
        case Fill(_, (outline, *holes)) if document.acad_release == "R12":  # it has no hatches
            triangles = shapely.constrained_delaunay_triangles(shapely.Polygon(outline, holes))
            return [space.add_solid(scaled(t.exterior.coords[:3])) for t in triangles.geoms]
    hatch = space.add_hatch(color=BYLAYER)
    for number, ring in enumerate(item.rings):
        flags = BOUNDARY_PATH_DEFAULT if number else BOUNDARY_PATH_EXTERNAL
        hatch.paths.add_polyline_path(scaled(ring), flags=flags)
    return [hatch]


def draw_item(
    document: Drawing, item: Stroke | Label, metres_per_unit: float, length_scale: float
) -> DXFGraphic:
    """Add a stroke or a label, given in metres, to the model space, and return its entity."""
    space, attributes = document.modelspace(), {"layer": item.layer}
    if item.layer not in document.layers:
        document.layers.add(item.layer, color=LAYER_COLOURS.get(item.layer.split("-")[1], WHITE))
    if isinstance(item, Label):
        text = space.add_text(
            _escaped(item.text),
            height=TEXT_HEIGHT * length_scale / metres_per_unit,
            dxfattribs=attributes,
        )
        return text.set_placement([value / metres_per_unit for value in item.position])
    points = [(x / metres_per_unit, y / metres_per_unit) for x, y in item.points]
    line = _add_line(document, points, item.closed)
    line.dxf.layer = item.layer
    return line


def _add_line(document: Drawing, points: list[Point], closed: bool) -> DXFGraphic:
    space = document.modelspace()
    if len(points) == 2:
        return space.add_line(points[0], points[1])
    add = space.add_polyline2d if document.acad_release == "R12" else space.add_lwpolyline
    return add(points, close=closed)


def _escaped(text: str) -> str:
    """The text on one line, with nothing in it that reads as a DXF control code."""
    return re.sub(
        r"\\|\^|%(?=[%<])", lambda sign: f"\\U+{ord(sign[0]):04X}", " ".join(text.split())
    )
