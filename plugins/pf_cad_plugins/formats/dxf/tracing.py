"""Flattening DXF entities, and the blocks that they insert, into strokes and labels."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from ezdxf.document import Drawing
from ezdxf.entities import Dimension, DXFGraphic, Insert
from ezdxf.lldxf.const import BYLAYER, LINEWEIGHT_BYLAYER
from ezdxf.lldxf.encoding import decode_dxf_unicode
from ezdxf.math import Matrix44, Vec3

from pf_cad.errors import InputError
from pf_cad.limits import DEEPEST_NESTING, MOST_ENTITIES
from pf_cad.strokes import NESTING, Label, Stroke, Style
from pf_cad_plugins.formats.dxf.entities import (
    anchor_of,
    attached_file,
    axes_of,
    is_hidden,
    layer_of,
    text_of,
)
from pf_cad_plugins.formats.dxf.flattening import FILLS, marks_of, polylines_of

CURVES = {"LINE", "LWPOLYLINE", "POLYLINE", "CIRCLE", "ARC", "ELLIPSE", "SPLINE", *FILLS}
TEXTS = {"TEXT", "MTEXT", "ATTRIB", "ATTDEF"}
INVISIBLE = "(invisible)"  # stands for the layer of an entity that CAD programs never show
MESH_FLAGS = 16 | 64  # of a POLYLINE that is a polygon mesh or a polyface mesh
USUAL_WEIGHT = 0.25  # millimetres; of a line that states none


class Context(NamedTuple):
    """Where an entity stands: in model space, or down some chain of blocks."""

    handle: str  # of the entity in model space
    layer: str
    matrix: Matrix44 | None = None  # to model space
    block: str = ""  # the outermost


class Pen(NamedTuple):
    """How a stroke is drawn."""

    style: Style
    weight: float = 0.0
    colour: str = ""


MARK = Pen("mark")


class Tracer:
    """Collects the strokes, labels and depictions of a document's entities."""

    def __init__(self, document: Drawing) -> None:
        self.strokes: list[Stroke] = []
        self.labels: list[Label] = []
        self.depictions: list[Stroke | Label] = []
        self.attached: dict[str, str] = {}  # entities that show another file, with its path
        self._block_sizes: dict[str, int] = {}
        self._block_parts = len(document.modelspace())
        self._dashed = {
            kind.dxf.name.lower() for kind in document.linetypes if kind.simplified_line_pattern()
        }
        layers = {decode_dxf_unicode(layer.dxf.name).lower(): layer for layer in document.layers}
        self._hidden = {name for name, layer in layers.items() if is_hidden(layer)}
        self._frozen = {name for name, layer in layers.items() if layer.is_frozen()}
        self._is_hidden = cache(self._hides)
        self._layers = layers
        self._shapes = cache(
            polylines_of
        )  # a block's parts are flattened once, however often shown
        self._pen = cache(self._pen_of)

    def trace(self, entity: Any, context: Context) -> None:
        """Add what one entity draws. Anything that cannot be a wall becomes a mark."""
        kind = entity.dxftype()
        if isinstance(entity, DXFGraphic) and entity.dxf.get("invisible"):
            if not context.block:  # it is not read, but must still move with its room
                self._add(marks_of(entity), context._replace(layer=INVISIBLE), MARK)
        elif kind in CURVES and not (kind == "POLYLINE" and entity.dxf.flags & MESH_FLAGS):
            get = entity.dxf.get
            pen = self._pen(context.layer, get("linetype"), get("lineweight"), get("color"))
            pen = pen._replace(style="fill") if kind in FILLS else pen
            for points, closed, width in (self._shapes if context.block else polylines_of)(entity):
                self._add(points, context, pen, closed, width)
        elif kind in TEXTS:
            anchor, (up, along) = anchor_of(entity), axes_of(entity)
            if matrix := context.matrix:
                anchor = matrix.transform(anchor)
                up, along = matrix.transform_directions((up, along))
            hidden = self._is_hidden(context.layer) or (kind == "ATTRIB" and entity.is_invisible)
            place = (anchor.x, anchor.y), context.layer, hidden, up.magnitude, along.angle
            self.labels.append(Label(context.handle, text_of(entity), *place))
        elif kind == "INSERT":
            self._trace_block(entity, context)
        elif kind == "MLINE":
            for part in entity.virtual_entities():
                self.trace(part, context)
        else:
            self._add(marks_of(entity), context, MARK)
            self._depict(entity, context)

    def _depict(self, entity: Any, context: Context) -> None:
        """Add how an annotation looks to `depictions`, apart from the strokes of the rooms."""
        kind, first_stroke, first_label = entity.dxftype(), len(self.strokes), len(self.labels)
        if kind in ("SOLID", "TRACE", "3DFACE"):
            self._add(entity.wcs_vertices(), context, Pen("fill"), closed=True)
        elif kind == "POINT" and layer_of(entity).lower() != "defpoints":
            self._add([entity.dxf.location] * 2, context, Pen("line"))
        elif isinstance(entity, Dimension):
            shift = Matrix44.translate(*entity.dxf.get("insert", Vec3()))
            inner = context._replace(matrix=shift @ (context.matrix or Matrix44()), block=kind)
            for part in entity.get_geometry_block() or ():
                if not isinstance(part, Dimension):
                    self.trace(part, inner)
        elif kind in ("LEADER", "MULTILEADER", "MLEADER", "ACAD_TABLE"):
            with suppress(Exception):  # ezdxf cannot draw them all; writers say what they lack
                for part in entity.virtual_entities():
                    self.trace(part, context._replace(block=kind))
        self.depictions += [s for s in self.strokes[first_stroke:] if s.style != "mark"]
        self.depictions += self.labels[first_label:]
        del self.strokes[first_stroke:], self.labels[first_label:]

    def _hides(self, layer: str) -> bool:
        """Whether a layer is hidden, or lies in a block whose layer is frozen."""
        *outer, own = layer.lower().split(NESTING)
        return layer == INVISIBLE or own in self._hidden or not self._frozen.isdisjoint(outer)

    def _pen_of(
        self, layer: str, linetype: str | None, weight: int | None, colour: int | None
    ) -> Pen:
        """The pen of an entity with these properties, each of which may be its layer's."""
        own = self._layers.get(layer.rpartition(NESTING)[2].lower())
        linetype = (linetype or "bylayer").lower()
        if own is not None:
            linetype = own.dxf.linetype.lower() if linetype == "bylayer" else linetype
            weight = own.dxf.lineweight if weight in (None, LINEWEIGHT_BYLAYER) else weight
            colour = own.color if colour in (None, BYLAYER) else colour
        is_dashed = linetype in self._dashed or "dash" in linetype
        millimetres = USUAL_WEIGHT if weight is None or weight < 0 else weight / 100
        return Pen("dashed" if is_dashed else "line", millimetres, str(colour or ""))

    def _trace_block(self, insert: Insert, context: Context) -> None:
        # The matrices are composed here because ezdxf's own explosion gets a turned block inside
        # an unequally scaled one wrong.
        name, before = insert.dxf.name, len(self.strokes)
        if (path := attached_file(insert)) and not self._is_hidden(context.layer):
            self.attached[context.handle] = path
        if not context.block:
            self._block_parts += self._expanded_size(insert, depth=0)
        if self._block_parts > MOST_ENTITIES:
            raise InputError(
                f"takes the blocks past {MOST_ENTITIES} parts; delete what is not the plan"
            )
        parts = [part for part in insert.block() or () if part.dxftype() != "ATTDEF"]
        for copy in insert.multi_insert() if insert.mcount > 1 else [insert]:
            matrix = copy.matrix44() @ (context.matrix or Matrix44())
            for part in parts:
                layer = layer_of(part)
                layer = context.layer if layer == "0" else _nested(context.layer, layer)
                self.trace(part, Context(context.handle, layer, matrix, context.block or name))
        for attribute in insert.attribs:
            self.trace(attribute, context)
        if len(self.strokes) == before:
            self._add([insert.ocs().to_wcs(insert.dxf.insert)], context, MARK)
            if context.handle not in self.attached:  # an empty block is redrawn as a dot
                mark = self.strokes[-1]
                self.depictions.append(replace(mark, style="line", points=mark.points * 2))

    def _expanded_size(self, insert: Insert, depth: int) -> int:
        """How many parts a block reference expands to, counted without expanding it."""
        if depth == DEEPEST_NESTING:
            raise InputError(
                f"nests blocks endlessly or over {DEEPEST_NESTING} deep; explode or delete it"
            )
        if (name := insert.dxf.name) not in self._block_sizes:
            self._block_sizes[name] = 1 + sum(
                self._expanded_size(part, depth + 1) if isinstance(part, Insert) else 1
                for part in insert.block() or ()
            )
        return insert.mcount * self._block_sizes[name]

    def _add(
        self,
        vertices: Iterable[Vec3],
        context: Context,
        pen: Pen,
        closed: bool = False,
        width: float = 0.0,
    ) -> None:
        handle, layer, matrix, block = context
        if vertices := list(matrix.transform_vertices(vertices) if matrix else vertices):
            points = tuple([(vertex.x, vertex.y) for vertex in vertices])
            rest = width, self._is_hidden(layer), vertices[0].z, pen.weight, pen.colour
            self.strokes.append(Stroke(handle, points, layer, closed, block, pen.style, *rest))


def _nested(outer: str, inner: str) -> str:
    return inner if outer in ("0", inner) else outer + NESTING + inner
