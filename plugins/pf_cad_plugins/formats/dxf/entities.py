"""Properties of any DXF entity, whatever its type."""

from functools import lru_cache
from typing import Any

from ezdxf.entities import DXFEntity, DXFGraphic, DXFTagStorage, Insert, Layer
from ezdxf.lldxf.encoding import decode_dxf_unicode
from ezdxf.math import Vec3

_decoded = lru_cache(maxsize=4096)(decode_dxf_unicode)


def layer_of(entity: DXFEntity) -> str:
    """The name of an entity's layer, with Unicode escapes decoded."""
    if isinstance(entity, DXFGraphic):
        return _decoded(entity.dxf.layer)
    if isinstance(entity, DXFTagStorage):  # of a type that ezdxf does not know
        return entity.graphic_properties().get("layer", "0")
    return "0"


def text_of(entity: Any) -> str:
    """The text of a TEXT, MTEXT or attribute, without formatting codes."""
    return decode_dxf_unicode(entity.plain_text())


def anchor_of(entity: Any) -> Vec3:
    """The point that a text is aligned on."""
    if entity.dxftype() == "MTEXT":
        return entity.dxf.insert
    _, first, second = entity.get_placement()
    return entity.ocs().to_wcs(first if second is None else first.lerp(second))


def axes_of(entity: Any) -> tuple[Vec3, Vec3]:
    """Two vectors of a text: up its letters and as long as they are high, and along its lines."""
    if entity.dxftype() == "MTEXT":
        along, height = entity.get_text_direction(), entity.dxf.char_height
    else:
        along, height = Vec3.from_deg_angle(entity.dxf.rotation), entity.dxf.height
    return Vec3.from_angle(along.angle, height).orthogonal(), along


def can_move(entity: DXFEntity) -> bool:
    """Whether ezdxf can transform an entity."""
    return isinstance(entity, DXFGraphic) and type(entity).transform is not DXFGraphic.transform


def is_hidden(layer: Layer) -> bool:
    """Whether a layer is off or frozen."""
    return layer.is_off() or layer.is_frozen()


def attached_file(entity: DXFEntity) -> str | None:
    """The path of the other drawing that this entity shows, if it is an XREF."""
    layout = entity.block() if isinstance(entity, Insert) else None
    if layout is None or layout.block is None or not layout.block_record.is_xref:
        return None
    return decode_dxf_unicode(layout.block.dxf.xref_path or layout.name)


def name_of(entity: DXFEntity) -> str:
    """An entity's type, handle and layer, by which a message names it."""
    return f"{entity.dxftype()} {entity.dxf.handle} on layer {layer_of(entity)}"
