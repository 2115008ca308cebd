"""Annotative entities, which keep a place of their own for each scale that they are shown at."""

import math
from collections.abc import Iterator

from ezdxf.entities import Dictionary, DXFEntity, DXFTagStorage
from ezdxf.lldxf.types import DXFTag, DXFVertex
from ezdxf.math import Matrix44, Vec3

# For each kind of context data, the group codes of its points and of its direction.
LAYOUTS = {
    "ACDB_MTEXTOBJECTCONTEXTDATA_CLASS": ((11,), 10),
    "ACDB_TEXTOBJECTCONTEXTDATA_CLASS": ((10, 11), None),
    "ACDB_BLKREFOBJECTCONTEXTDATA_CLASS": ((10,), None),
    "ACDB_HATCHSCALECONTEXTDATA_CLASS": ((), None),  # it has only a pattern
    "ACDB_HATCHVIEWCONTEXTDATA_CLASS": ((), None),
}
ROTATION = 50


def moves_whole(entity: DXFEntity) -> bool:
    """Whether pfcad knows how to move the entity's place for every scale."""
    return all(context.dxftype() in LAYOUTS for context in _contexts(entity))


def move_contexts(entity: DXFEntity, matrix: Matrix44) -> None:
    turn = math.degrees(matrix.ux.angle)
    for context in _contexts(entity):
        points, direction = LAYOUTS.get(context.dxftype(), ((), None))
        for tags in context.xtags.subclasses if points else ():
            for index, (code, value) in enumerate(tags):
                if code in points:
                    tags[index] = DXFVertex(code, matrix.transform(value).xyz[: len(value)])
                elif code == direction:
                    along = matrix.transform_direction(Vec3(value), normalize=True)
                    tags[index] = DXFVertex(code, along.xyz)
                elif code == ROTATION:
                    tags[index] = DXFTag(code, (value + turn) % 360)


def _contexts(entity: DXFEntity) -> Iterator[DXFTagStorage]:
    for each in (entity, *getattr(entity, "attribs", ())):
        if each.has_extension_dict:
            manager = each.get_extension_dict().get("AcDbContextDataManager")
            scales = (
                manager.get("ACDB_ANNOTATIONSCALES") if isinstance(manager, Dictionary) else None
            )
            if isinstance(scales, Dictionary):
                yield from (data for _, data in scales.items() if isinstance(data, DXFTagStorage))
