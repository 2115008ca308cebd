"""Tracing a PDF page: all that it paints, in order, in millimetres of paper with y up."""

import ctypes
import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw
import shapely

from pf_cad.strokes import NESTING, Style
from pf_cad_plugins.formats.pdf.paths import (
    Affine,
    Subpath,
    mapped,
    outlines_of,
    polygons_in,
    product,
    region_of,
    subpaths_of,
)
from pf_cad_plugins.formats.pdf.structure import LAYER_KEY, Layer

WHITE = "#ffffff"


class Shape(NamedTuple):
    """A path, a shading or a picture, before anything is cut from it."""

    order: int  # its place among all that the page paints
    subpaths: list[Subpath]
    style: Style
    layer: Layer
    clip: shapely.Geometry
    colour: str = ""
    width: float = 0.0
    even_odd: bool = False
    erases: bool = False  # whether it is filled with opaque white
    is_solid: bool = False  # whether it is filled, and has no outline of another colour
    part: int = 0  # from 1, if it is one of several that were made from the page's objects

    @property
    def name(self) -> str:
        """What tells it from the other shapes of its page."""
        return f"{self.order}.{self.part}" if self.part else str(self.order)

    @property
    def is_mask(self) -> bool:
        """Whether it is only filled, and with white."""
        return self.style == "fill" and self.colour == WHITE


class TextPlace(NamedTuple):
    """Where a text object stands among the rest of the page."""

    order: int
    layer: Layer
    clip: shapely.Geometry


class _Context(NamedTuple):
    """What an object inherits from the forms round it."""

    matrix: Affine
    layer: Layer
    clip: shapely.Geometry
    is_opaque: bool


class Tracer:
    """Walks a page and its forms, and collects its shapes and the places of its texts."""

    def __init__(
        self, page: pdfium.PdfPage, mm_per_unit: float, left: float, layers: Sequence[Layer]
    ) -> None:
        """Trace a page as it is shown, with its lower left corner at (`left`, 0)."""
        self.shapes: list[Shape] = []
        self.texts: dict[int, TextPlace] = {}  # by the address of the text object
        self.matrix = _page_matrix(page, mm_per_unit, left)
        width, height = (side * mm_per_unit for side in page.get_size())
        self.paper = shapely.box(left, 0, left + width, height)
        self._layers, self._order = layers, 0
        self._marks: dict[int, Layer | None] = {}
        self._clips: dict[tuple[int, ...], shapely.Geometry] = {}
        self._within = cache(_within)  # some producers repeat one clipping path for each object
        # PDFium answers through these.
        self._numbers, self._float = raw.FS_MATRIX(), ctypes.c_float()
        self._ints = ctypes.c_int(), ctypes.c_int()
        self._rgba = tuple(ctypes.c_uint() for _ in "rgba")
        context = _Context(self.matrix, Layer(), self.paper, True)
        for index in range(raw.FPDFPage_CountObjects(page)):
            self._trace(raw.FPDFPage_GetObject(page.raw, index), context)

    def _trace(self, item: Any, outer: _Context) -> None:
        self._order += 1
        kind = raw.FPDFPageObj_GetType(item)
        layer, clip = self._layer(item, outer.layer), self._clip(item, outer)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            self.texts[address_of(item)] = TextPlace(self._order, layer, clip)
            return
        if kind == raw.FPDF_PAGEOBJ_SHADING:
            edges = outlines_of(clip)
            self.shapes.append(Shape(self._order, edges, "fill", layer, clip, even_odd=True))
            return
        raw.FPDFPageObj_GetMatrix(item, own := self._numbers)
        matrix = product((own.a, own.b, own.c, own.d, own.e, own.f), outer.matrix)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            self._add_path(item, _Context(matrix, layer, clip, outer.is_opaque))
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            corners = tuple(mapped(x, y, matrix) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)))
            self.shapes.append(Shape(self._order, [Subpath(corners, True)], "mark", layer, clip))
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            is_opaque = outer.is_opaque and not raw.FPDFPageObj_HasTransparency(item)
            context = _Context(matrix, layer, clip, is_opaque)
            for index in range(raw.FPDFFormObj_CountObjects(item)):
                self._trace(raw.FPDFFormObj_GetObject(item, index), context)

    def _add_path(self, item: Any, context: _Context) -> None:
        matrix, layer, clip, is_opaque = context
        rule, is_stroked = self._ints
        raw.FPDFPath_GetDrawMode(item, rule, is_stroked)
        fill = self._colour(raw.FPDFPageObj_GetFillColor, item) if rule.value else ""
        pen = self._colour(raw.FPDFPageObj_GetStrokeColor, item) if is_stroked.value else ""
        if not (fill or pen):
            return
        count = raw.FPDFPath_CountSegments(item)
        subpaths = subpaths_of([raw.FPDFPath_GetPathSegment(item, n) for n in range(count)], matrix)
        style: Style = "fill"
        width = 0.0
        if pen and not (pen == WHITE and fill):
            raw.FPDFPageObj_GetStrokeWidth(item, self._float)
            stretch = math.sqrt(abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))
            width = round(self._float.value * stretch, 4)  # so that one pen has one width
            style = "dashed" if _is_dashed(item) else "line"
        else:
            subpaths = [Subpath(points, len(points) > 2) for points, _ in subpaths]
        shape = Shape(
            self._order,
            subpaths,
            style,
            layer,
            clip,
            colour=fill if style == "fill" else pen,
            width=width,
            even_odd=rule.value == raw.FPDF_FILLMODE_ALTERNATE,
            erases=fill == WHITE and is_opaque and not raw.FPDFPageObj_HasTransparency(item),
            is_solid=style == "fill" or pen == fill,
        )
        self.shapes.append(shape)

    def _colour(self, getter: Any, item: Any) -> str:
        """The colour of a path's pen or fill, or "" if it is wholly transparent."""
        red, green, blue, alpha = self._rgba
        if not getter(item, red, green, blue, alpha):
            return "#000000"
        return f"#{red.value:02x}{green.value:02x}{blue.value:02x}" if alpha.value else ""

    def _layer(self, item: Any, outer: Layer) -> Layer:
        for index in range(raw.FPDFPageObj_CountMarks(item) if self._layers else 0):
            mark = raw.FPDFPageObj_GetMark(item, index)
            if (address := address_of(mark)) not in self._marks:
                number = self._ints[0]
                is_layer = raw.FPDFPageObjMark_GetParamIntValue(mark, LAYER_KEY.encode(), number)
                self._marks[address] = self._layers[number.value] if is_layer else None
            if layer := self._marks[address]:
                name = NESTING.join(filter(None, (outer.name, layer.name)))
                outer = Layer(name, outer.hidden or layer.hidden)
        return outer

    def _clip(self, item: Any, outer: _Context) -> shapely.Geometry:
        """The area in which an object shows. Objects share their clipping paths, and so this."""
        paths, area = raw.FPDFPageObj_GetClipPath(item), outer.clip
        for index in range(raw.FPDFClipPath_CountPaths(paths)):
            if not (first := raw.FPDFClipPath_GetPathSegment(paths, index, 0)):
                continue
            if (key := (id(area), address_of(first))) not in self._clips:
                count = raw.FPDFClipPath_CountPathSegments(paths, index)
                segments = [raw.FPDFClipPath_GetPathSegment(paths, index, n) for n in range(count)]
                self._clips[key] = self._within(area, tuple(subpaths_of(segments, outer.matrix)))
            area = self._clips[key]
        return area


def _within(area: shapely.Geometry, clip: tuple[Subpath, ...]) -> shapely.Geometry:
    """The part of an area that a clipping path leaves.

    PDFium does not give the path's fill rule. The rules differ only where subpaths that turn the
    same way overlap, and those are drawn to make holes, so it is taken to be even-odd.
    """
    region = region_of(clip, even_odd=True)
    if region.covers(area):
        return area
    return shapely.MultiPolygon(polygons_in(area.intersection(region)))


def address_of(handle: Any) -> int:
    """What identifies one of PDFium's objects while its page is open."""
    return ctypes.addressof(handle.contents)


def _is_dashed(item: Any) -> bool:
    if (count := raw.FPDFPageObj_GetDashCount(item)) <= 0:
        return False
    lengths = (ctypes.c_float * count)()
    raw.FPDFPageObj_GetDashArray(item, lengths, count)
    return any((list(lengths) * 2)[1::2])  # the gaps; an odd number of lengths is repeated


def _page_matrix(page: pdfium.PdfPage, unit: float, left: float) -> Affine:
    """The matrix from a page's own coordinates to millimetres, the way up that it is shown."""
    x0, y0, x1, y1 = page.get_bbox()
    upright: dict[int, Affine] = {
        0: (1, 0, 0, 1, -x0, -y0),
        90: (0, -1, 1, 0, -y0, x1),
        180: (-1, 0, 0, -1, x1, y1),
        270: (0, 1, -1, 0, y1, -x0),
    }
    return product(upright[page.get_rotation()], (unit, 0, 0, unit, left, 0))
