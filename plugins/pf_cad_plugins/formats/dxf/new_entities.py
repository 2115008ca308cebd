"""Adding entities to a DXF document: the overlay, and what came from other formats."""

import math
import re
from collections.abc import Iterable, Sequence

import shapely
from ezdxf.colors import BYLAYER, WHITE
from ezdxf.document import Drawing
from ezdxf.entities import Dimension, DXFEntity, DXFGraphic
from ezdxf.enums import TextEntityAlignment
from ezdxf.layouts import Layout
from ezdxf.lldxf.const import BOUNDARY_PATH_DEFAULT, BOUNDARY_PATH_EXTERNAL

from pf_cad.files import checksum_of
from pf_cad.hints import TEXT_LAYER
from pf_cad.model import Pose
from pf_cad.overlay.items import COLOURS, PENS, Fill, Item, Line, Text, moved
from pf_cad.overlay.items import Dimension as DimensionItem
from pf_cad.redraw import TEXT_HEIGHT
from pf_cad.strokes import Label, Point, Stroke
from pf_cad_plugins.formats.dxf.dimensions import add_dimension
from pf_cad_plugins.formats.dxf.entities import layer_of, text_of
from pf_cad_plugins.formats.dxf.records import INTEGER, TEXT

# Only entities with this XDATA are pfcad's to replace. A user may draw on the same layers.
OVERLAY_APPLICATION, OVERLAY_VERSION = "PFCAD_OVERLAY", 1
# AutoCAD colour indices: of redrawn layers, and the nearest to each colour of the overlay.
LAYER_COLOURS = {"DOORS": 1, "OPENINGS": 3, "WINDOWS": 5, "CONTENTS": 8}
OVERLAY_COLOURS = {"#e00000": 1, "#0060d0": 5, "#008040": 3, "#a000a0": 6, "#5b5b5b": 251}
OVERLAY_COLOURS["#808080"] = 8
DASHED = "PFCAD-DASHED"
ALIGNMENTS = {
    "left": TextEntityAlignment.MIDDLE_LEFT,
    "center": TextEntityAlignment.MIDDLE_CENTER,
    "right": TextEntityAlignment.MIDDLE_RIGHT,
}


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
    """Delete entities, with the pictures of pfcad's own dimensions."""
    pictures = set()
    for entity in list(entities):
        if isinstance(entity, Dimension) and is_overlay(entity):
            pictures.add(entity.dxf.get("geometry"))
        entity.destroy()
    for layout in document.layouts:
        layout.purge()
    if pictures:  # a copy that the user made their own may share one
        pictures -= {each.dxf.get("geometry") for each in document.query("DIMENSION")}
    for name in sorted(name for name in pictures if name and name in document.blocks):
        document.blocks.delete_block(name, safe=False)


def draw_overlay(
    space: Layout, items: Iterable[Item], unit: float, dimension_style: str = ""
) -> None:
    """Add the items of an overlay to a space whose unit is so long, marked as pfcad's own."""
    for item in items:
        add_layer(space.doc, item.layer)
        for entity in _add_overlay_item(space, moved(item, Pose(), 1 / unit), dimension_style):
            mark_as_overlay(entity, item.layer)


def add_layer(document: Drawing, name: str) -> None:
    """Add one of the overlay's layers, unless the document has it."""
    if name not in document.layers:
        colour = OVERLAY_COLOURS.get(COLOURS.get(name, ""), WHITE)
        document.layers.add(name, color=colour, lineweight=round(100 * PENS.get(name, 0.18)))


def mark_as_overlay(entity: DXFGraphic, layer: str) -> None:
    """Put an entity on a layer of the overlay, and mark it as pfcad's own."""
    if entity.doc and OVERLAY_APPLICATION not in entity.doc.appids:
        entity.doc.appids.add(OVERLAY_APPLICATION)
    entity.dxf.layer = layer
    tags: list[tuple[int, int | str]] = [(INTEGER, OVERLAY_VERSION)]
    if entity.dxftype() == "TEXT":
        tags.append((TEXT, checksum_of(text_of(entity))))
    entity.set_xdata(OVERLAY_APPLICATION, tags)


def text_style(document: Drawing, is_bold: bool = False) -> str:
    """The name of pfcad's style of text, which is added if the document lacks it."""
    name, font = ("PFCAD-BOLD", "arialbd.ttf") if is_bold else ("PFCAD", "arial.ttf")
    if name not in document.styles:
        document.styles.add(name, font=font)
    return name


def _add_overlay_item(space: Layout, item: Item, dimension_style: str) -> Sequence[DXFGraphic]:
    """The entities of an item that is in the space's own units."""
    document = space.doc
    match item:
        case Line(_, points, closed, is_dashed):
            line = _add_line(space, points, closed)
            if is_dashed and document.acad_release != "R12":
                if DASHED not in document.linetypes:
                    document.linetypes.add(DASHED, [1.0, 0.6, -0.4], description="pfcad - - -")
                dash = min(
                    sum(map(math.dist, points, points[1:])) / 6,
                    2 if space.is_any_paperspace else math.inf,
                )
                line.dxf.linetype, line.dxf.ltscale = (
                    DASHED,
                    dash / (document.header.get("$LTSCALE") or 1),
                )
            return [line]
        case Text(_, text, position, height, angle, align, is_bold):
            style = {"style": text_style(document, is_bold)}
            entity = space.add_text(
                _escaped(text), height=height, rotation=math.degrees(angle), dxfattribs=style
            )
            return [entity.set_placement(position, align=ALIGNMENTS[align])]
        case DimensionItem():
            return [add_dimension(space, item, dimension_style)]
        case Fill(_, (outline, *holes)) if document.acad_release == "R12":  # it has no hatches
            triangles = shapely.constrained_delaunay_triangles(shapely.Polygon(outline, holes))
            return [space.add_solid(t.exterior.coords[:3]) for t in triangles.geoms]
    hatch = space.add_hatch(color=BYLAYER)
    for number, ring in enumerate(item.rings):
        flags = BOUNDARY_PATH_DEFAULT if number else BOUNDARY_PATH_EXTERNAL
        hatch.paths.add_polyline_path(ring, flags=flags)
    return [hatch]


def draw_item(
    document: Drawing, item: Stroke | Label, metres_per_unit: float, length_scale: float
) -> DXFGraphic:
    """Add a stroke or a label, given in metres, to the model space, and return its entity."""
    space, attributes = document.modelspace(), {"layer": item.layer}
    if item.layer not in document.layers:
        document.layers.add(item.layer, color=LAYER_COLOURS.get(item.layer.split("-")[1], WHITE))
    if isinstance(item, Label):
        height = (item.height or TEXT_HEIGHT * length_scale) / metres_per_unit
        attributes["style"] = text_style(document)
        text = space.add_text(_escaped(item.text), height=height, dxfattribs=attributes)
        align = ALIGNMENTS["center"] if "-LABELS" in item.layer else TextEntityAlignment.LEFT
        return text.set_placement([value / metres_per_unit for value in item.position], align=align)
    points = [(x / metres_per_unit, y / metres_per_unit) for x, y in item.points]
    line = _add_line(space, points, item.closed)
    line.dxf.layer = item.layer
    return line


def _add_line(space: Layout, points: Sequence[Point], closed: bool) -> DXFGraphic:
    if len(points) == 2:
        return space.add_line(points[0], points[1])
    add = space.add_polyline2d if space.doc.acad_release == "R12" else space.add_lwpolyline
    return add(points, close=closed)


def _escaped(text: str) -> str:
    """The text on one line, with nothing in it that reads as a DXF control code."""
    return re.sub(
        r"\\|\^|%(?=[%<])", lambda sign: f"\\U+{ord(sign[0]):04X}", " ".join(text.split())
    )
