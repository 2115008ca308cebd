"""From DXF entities, blocks included, to strokes and labels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from ezdxf import bbox
from ezdxf import path as curves
from ezdxf.entities import DXFGraphic, Insert
from ezdxf.math import Matrix44, Vec3

from pf_cad.drawing import Label, Stroke
from pf_cad.errors import InputError
from pf_cad_plugins.dxf.entities import anchor_of, layer_of, text_of

CURVES = {"LWPOLYLINE", "POLYLINE", "CIRCLE", "ARC", "ELLIPSE", "SPLINE"}
TEXTS = {"TEXT", "MTEXT", "ATTRIB", "ATTDEF"}
DEEPEST_BLOCK, MOST_BLOCK_PARTS = 32, 2_000_000


@dataclass(frozen=True)
class Context:
    """Where an entity stands: in model space, or down some chain of blocks."""

    handle: str
    layer: str
    matrix: Matrix44
    blocks: tuple[str, ...] = ()


@dataclass
class Tracer:
    strokes: list[Stroke] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    block_sizes: dict[str, int] = field(default_factory=dict)
    block_parts: int = 0

    def trace(self, entity: Any, context: Context) -> None:
        kind = entity.dxftype()
        if kind == "LINE":
            self._add([entity.dxf.start, entity.dxf.end], context)
        elif kind == "LWPOLYLINE" and not (
            entity.has_arc and np.isfinite(entity.get_points()).all()
        ):
            self._add(entity.vertices_in_wcs(), context, closed=entity.closed)
        elif kind in CURVES and not (kind == "POLYLINE" and entity.dxf.flags & (16 | 64)):
            curve = curves.make_path(entity)
            centre = entity.ocs().to_wcs(entity.dxf.center) if kind == "ARC" else None
            self._add(
                _flattened(curve), context, closed=len(curve) > 0 and curve.is_closed, centre=centre
            )
        elif kind in TEXTS:
            anchor = context.matrix.transform(anchor_of(entity))
            self.labels.append(
                Label(context.handle, text_of(entity), (anchor.x, anchor.y), context.layer)
            )
        elif kind == "INSERT":
            self._trace_block(entity, context)
        elif kind in ("HATCH", "MPOLYGON"):
            for boundary in curves.from_hatch(entity):
                self._add(_flattened(boundary), context, closed=True, style="fill")
        else:
            self._add(_marks(entity), context, style="mark")

    def _trace_block(self, insert: Insert, context: Context) -> None:
        # The matrices are composed here because ezdxf's own explosion gets a turned block inside
        # an unequally scaled one wrong.
        name, before = insert.dxf.name, len(self.strokes)
        if not context.blocks:
            self.block_parts += self._expanded_size(insert, depth=0)
        if self.block_parts > MOST_BLOCK_PARTS:
            raise InputError(
                f"takes the blocks past {MOST_BLOCK_PARTS} parts; delete what is not the plan"
            )
        parts = [part for part in insert.block() or () if part.dxftype() != "ATTDEF"]
        for copy in insert.multi_insert() if insert.mcount > 1 else [insert]:
            matrix = copy.matrix44() @ context.matrix
            for part in parts:
                layer = context.layer if context.layer != "0" else layer_of(part)
                self.trace(part, Context(context.handle, layer, matrix, (*context.blocks, name)))
        for attribute in insert.attribs:
            self.trace(attribute, context)
        if len(self.strokes) == before:
            self._add([insert.ocs().to_wcs(insert.dxf.insert)], context, style="mark")

    def _expanded_size(self, insert: Insert, depth: int) -> int:
        """Counted before anything is expanded, so that an absurd block is refused at once."""
        if depth == DEEPEST_BLOCK:
            raise InputError(
                f"nests blocks endlessly or over {DEEPEST_BLOCK} deep; explode or delete it"
            )
        if (name := insert.dxf.name) not in self.block_sizes:
            self.block_sizes[name] = 1 + sum(
                self._expanded_size(part, depth + 1) if isinstance(part, Insert) else 1
                for part in insert.block() or ()
            )
        return insert.mcount * self.block_sizes[name]

    def _add(
        self,
        vertices: Iterable[Vec3],
        context: Context,
        closed: bool = False,
        centre: Vec3 | None = None,
        style: Literal["line", "fill", "mark"] = "line",
    ) -> None:
        if context.blocks:
            vertices = context.matrix.transform_vertices(vertices)
            centre = None if centre is None else context.matrix.transform(centre)
        if points := tuple((vertex.x, vertex.y) for vertex in vertices):
            block = context.blocks[0] if context.blocks else ""
            hinge = None if centre is None else (centre.x, centre.y)
            self.strokes.append(
                Stroke(context.handle, points, context.layer, closed, block, hinge, style)
            )


def _flattened(curve: curves.Path) -> list[Vec3]:
    corners = curve.control_vertices()
    size = sum(corner.distance(corners[0]) for corner in corners) / max(len(corners), 1)
    if not curve.has_curves or not 0 < size < math.inf:
        return corners  # recognition names a NaN, whereas flattening one would never end
    return list(curve.flattening(size / 2000, segments=2))


def _marks(entity: Any) -> list[Vec3]:
    """A few points that say where any other entity is."""
    if not isinstance(entity, DXFGraphic):
        return []
    if "DIMENSION" in entity.dxftype():
        names = ("defpoint", "defpoint2", "defpoint3", "defpoint4")
        points = [entity.dxf.get(name) for name in names if entity.dxf.hasattr(name)]
        return [point for point in points if not point.is_null] or points
    if entity.dxftype() in ("XLINE", "RAY"):
        return [entity.dxf.start]
    if entity.dxftype() in ("SOLID", "TRACE", "3DFACE"):
        return entity.wcs_vertices()  # type: ignore[attr-defined]
    box = bbox.extents([entity], fast=True)
    return (
        [box.center, box.center.lerp(box.extmin), box.center.lerp(box.extmax)]
        if box.has_data
        else []
    )
