"""Moving entities rigidly, around the places where ezdxf's own `transform` falls short."""

import math
from collections import Counter
from typing import Any

from ezdxf.document import Drawing
from ezdxf.entities import Dimension, DXFGraphic
from ezdxf.math import Matrix44, Vec3

from pf_cad.model import Pose
from pf_cad_plugins.formats.dxf.annotative import move_contexts
from pf_cad_plugins.formats.dxf.entities import anchor_of, text_of


def matrix_of(pose: Pose, metres_per_unit: float) -> Matrix44:
    shift = Matrix44.translate(pose.x / metres_per_unit, pose.y / metres_per_unit, 0)
    return Matrix44.z_rotate(pose.angle) @ shift


class Mover:
    def __init__(self, document: Drawing) -> None:
        self.document = document
        dimensions = document.query("DIMENSION ARC_DIMENSION LARGE_RADIAL_DIMENSION")
        self._picture_users = Counter(each.dxf.get("geometry") for each in dimensions)

    def move(self, entity: DXFGraphic, matrix: Matrix44) -> None:
        if isinstance(entity, Dimension):
            self._free_picture(entity)
            if entity.dimtype == Dimension.LINEAR:
                entity.dxf.angle = entity.dxf.get("angle", 0)  # ezdxf turns it only if it is set
        entity.transform(matrix)
        move_contexts(entity, matrix)

    def _free_picture(self, dimension: Dimension) -> None:
        """ezdxf leaves a dimension's picture behind if it has an offset, or is shared."""
        name, offset = dimension.dxf.get("geometry"), dimension.dxf.get("insert", Vec3())
        if dimension.get_geometry_block() is None:
            return
        if self._picture_users[name] > 1 or not offset.is_null:
            self._picture_users[name] -= 1
            picture = self.document.blocks.new_anonymous_block("D")
            for part in dimension.get_geometry_block() or ():
                picture.add_entity(part.copy().translate(*offset))
            dimension.dxf.geometry = picture.name
        dimension.dxf.discard("insert")


def is_level_name(entity: DXFGraphic, name: str) -> bool:
    if entity.dxftype() not in ("TEXT", "MTEXT") or not name:
        return False
    text: Any = entity
    angle = text.get_rotation() if entity.dxftype() == "MTEXT" else text.dxf.rotation
    return abs(math.remainder(angle, 360)) < 1e-6 and name in " ".join(text_of(text).split())


def turn_back(text: DXFGraphic, angle: float) -> None:
    """Turn a text about its own anchor, so that a name that was level can still be read."""
    anchor = anchor_of(text)
    matrix = Matrix44.translate(*-anchor) @ Matrix44.z_rotate(-angle) @ Matrix44.translate(*anchor)
    text.transform(matrix)
    move_contexts(text, matrix)
