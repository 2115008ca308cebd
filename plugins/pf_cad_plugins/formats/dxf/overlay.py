"""Drawing pfcad's overlay in a DXF file, and taking an earlier one out."""

from collections.abc import Iterable

import shapely
from ezdxf.document import Drawing
from ezdxf.entities import DXFEntity, DXFGraphic
from ezdxf.enums import TextEntityAlignment
from ezdxf.lldxf.const import BOUNDARY_PATH_DEFAULT, BOUNDARY_PATH_EXTERNAL

from pf_cad.files import checksum_of
from pf_cad.hints import TEXT_LAYER
from pf_cad.overlay.items import COLOURS, Fill, Item, Line, Text
from pf_cad.strokes import Point
from pf_cad_plugins.formats.dxf.entities import layer_of, text_of
from pf_cad_plugins.formats.dxf.fresh import add_line, literal
from pf_cad_plugins.formats.dxf.records import INTEGER, TEXT

# Only entities with this XDATA are pfcad's to replace. A user may draw on the same layers.
APPLICATION, VERSION = "PFCAD_OVERLAY", 1
NEAREST_INDEX = {"#e00000": 1, "#0060d0": 5, "#008040": 3, "#a000a0": 6, "#b0b0b0": 9}


def is_overlay(entity: DXFEntity) -> bool:
    """A copy keeps the XDATA, so one that is on the user's layer, or retyped, is the user's."""
    if not entity.has_xdata(APPLICATION) or (layer := layer_of(entity).upper()) not in COLOURS:
        return False
    stored = [tag.value for tag in entity.get_xdata(APPLICATION) if tag.code == TEXT]
    is_text = entity.dxftype() in ("TEXT", "MTEXT") and layer != TEXT_LAYER
    return not (is_text and stored and stored[0] != checksum_of(text_of(entity)))


def erase(document: Drawing, entities: Iterable[DXFGraphic]) -> None:
    for entity in list(entities):
        entity.destroy()
    document.modelspace().purge()


def draw_overlay(document: Drawing, items: Iterable[Item], metres_per_unit: float) -> None:
    for item in items:
        if APPLICATION not in document.appids:
            document.appids.add(APPLICATION)
        if item.layer not in document.layers:
            colour = NEAREST_INDEX.get(COLOURS.get(item.layer, ""), 7)
            document.layers.add(item.layer, color=colour)
        for entity in _entities(document, item, metres_per_unit):
            entity.dxf.layer = item.layer
            tags: list[tuple[int, int | str]] = [(INTEGER, VERSION)]
            if isinstance(item, Text):
                tags.append((TEXT, checksum_of(text_of(entity))))
            entity.set_xdata(APPLICATION, tags)


def _entities(document: Drawing, item: Item, unit: float) -> list[DXFGraphic]:
    def scaled(points: Iterable[Point]) -> list[Point]:
        return [(x / unit, y / unit) for x, y in points]

    space = document.modelspace()
    match item:
        case Line(_, points, closed):
            return [add_line(document, scaled(points), closed)]
        case Text(_, text, position, height):
            entity = space.add_text(literal(text), height=height / unit)
            middle = TextEntityAlignment.MIDDLE_CENTER
            return [entity.set_placement(scaled([position])[0], align=middle)]
        case Fill(_, (outline, *holes)) if document.acad_release == "R12":  # it has no hatches
            triangles = shapely.constrained_delaunay_triangles(shapely.Polygon(outline, holes))
            return [space.add_solid(scaled(t.exterior.coords[:3])) for t in triangles.geoms]
    hatch = space.add_hatch(color=256)
    for number, ring in enumerate(item.rings):
        flags = BOUNDARY_PATH_DEFAULT if number else BOUNDARY_PATH_EXTERNAL
        hatch.paths.add_polyline_path(scaled(ring), flags=flags)
    return [hatch]
