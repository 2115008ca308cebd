"""Moving DXF entities, including the parts that ezdxf's own `transform` leaves behind.

Those are the geometry blocks of some dimensions, and the context data in which an annotative entity
keeps a separate position for each scale that it is shown at.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ezdxf.document import Drawing
from ezdxf.entities import Dictionary, Dimension, DXFEntity, DXFGraphic, DXFTagStorage
from ezdxf.lldxf.types import DXFTag, DXFVertex
from ezdxf.math import Matrix44, Vec3

from pf_cad.model import Pose
from pf_cad_plugins.formats.dxf.entities import anchor_of, text_of

# For each kind of context data, the group codes of its points and of its direction.
CONTEXT_CODES = {
    "ACDB_MTEXTOBJECTCONTEXTDATA_CLASS": ((11,), 10),
    "ACDB_TEXTOBJECTCONTEXTDATA_CLASS": ((10, 11), None),
    "ACDB_BLKREFOBJECTCONTEXTDATA_CLASS": ((10,), None),
    "ACDB_HATCHSCALECONTEXTDATA_CLASS": ((), None),  # it has only a pattern
    "ACDB_HATCHVIEWCONTEXTDATA_CLASS": ((), None),
}
ROTATION_CODE = 50


def matrix_of(pose: Pose, metres_per_unit: float) -> Matrix44:
    """A pose as a matrix in the drawing's units."""
    shift = Matrix44.translate(pose.x / metres_per_unit, pose.y / metres_per_unit, 0)
    return Matrix44.z_rotate(pose.angle) @ shift


class Mover:
    """Moves the entities of one document, knowing which dimensions share a geometry block."""

    def __init__(self, document: Drawing) -> None:
        self.document = document
        dimensions = document.query("DIMENSION ARC_DIMENSION LARGE_RADIAL_DIMENSION")
        self._block_users = Counter(each.dxf.get("geometry") for each in dimensions)

    def move(self, entity: DXFGraphic, matrix: Matrix44) -> None:
        """Transform an entity in place."""
        if isinstance(entity, Dimension):
            self._detach_geometry_block(entity)
            if entity.dimtype == Dimension.LINEAR:
                entity.dxf.angle = entity.dxf.get("angle", 0)  # ezdxf turns it only if it is set
        entity.transform(matrix)
        _move_contexts(entity, matrix)

    def _detach_geometry_block(self, dimension: Dimension) -> None:
        """Give a dimension its own block, as ezdxf moves none that is offset or shared."""
        name, offset = dimension.dxf.get("geometry"), dimension.dxf.get("insert", Vec3())
        if dimension.get_geometry_block() is None:
            return
        if self._block_users[name] > 1 or not offset.is_null:
            self._block_users[name] -= 1
            block = self.document.blocks.new_anonymous_block("D")
            for part in dimension.get_geometry_block() or ():
                block.add_entity(part.copy().translate(*offset))
            dimension.dxf.geometry = block.name
        dimension.dxf.discard("insert")


def is_level_name(entity: DXFGraphic, name: str) -> bool:
    """Whether an entity is a horizontal text that holds this name."""
    if entity.dxftype() not in ("TEXT", "MTEXT") or not name:
        return False
    text: Any = entity
    angle = text.get_rotation() if entity.dxftype() == "MTEXT" else text.dxf.rotation
    return abs(math.remainder(angle, 360)) < 1e-6 and name in " ".join(text_of(text).split())


def turn_back(text: DXFGraphic, angle: float) -> None:
    """Undo a text's rotation about its own anchor, so that a name stays easy to read."""
    anchor = anchor_of(text)
    matrix = Matrix44.translate(*-anchor) @ Matrix44.z_rotate(-angle) @ Matrix44.translate(*anchor)
    text.transform(matrix)
    _move_contexts(text, matrix)


def can_move_contexts(entity: DXFEntity) -> bool:
    """Whether all of an entity's annotative context data is of kinds that can be moved."""
    return all(context.dxftype() in CONTEXT_CODES for context in _contexts(entity))


def _move_contexts(entity: DXFEntity, matrix: Matrix44) -> None:
    turn = math.degrees(matrix.ux.angle)
    for context in _contexts(entity):
        points, direction = CONTEXT_CODES.get(context.dxftype(), ((), None))
        if not points:
            continue
        for tags in context.xtags.subclasses:
            for index, (code, value) in enumerate(tags):
                if code in points:
                    tags[index] = DXFVertex(code, matrix.transform(value).xyz[: len(value)])
                elif code == direction:
                    along = matrix.transform_direction(Vec3(value), normalize=True)
                    tags[index] = DXFVertex(code, along.xyz)
                elif code == ROTATION_CODE:
                    tags[index] = DXFTag(code, (value + turn) % 360)


def _contexts(entity: DXFEntity) -> Iterator[DXFTagStorage]:
    """The annotative context data of an entity and of its attributes."""
    for each in (entity, *getattr(entity, "attribs", ())):
        if not each.has_extension_dict:
            continue
        manager = each.get_extension_dict().get("AcDbContextDataManager")
        scales = manager.get("ACDB_ANNOTATIONSCALES") if isinstance(manager, Dictionary) else None
        if isinstance(scales, Dictionary):
            yield from (data for _, data in scales.items() if isinstance(data, DXFTagStorage))
