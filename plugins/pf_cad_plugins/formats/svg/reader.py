"""Reading an SVG file as a `Drawing`: its elements become strokes and labels, with y up."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import svgelements
from svgelements import Close, Line, Matrix, Move
from tinycss2.color3 import parse_color

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError, describe, naming
from pf_cad.hints import hint_layer
from pf_cad.limits import DEEPEST_NESTING, MOST_ENTITIES
from pf_cad.memos import read_memo
from pf_cad.model import METRES_PER_UNIT
from pf_cad.strokes import NESTING, Label, Point, Stroke, Style
from pf_cad_plugins.common.paper import scale_ratio
from pf_cad_plugins.formats.svg.coordinates import (
    HORIZONTAL,
    SHAPES,
    VERTICAL,
    Size,
    length,
    own_transform,
    page_size,
    viewport,
)
from pf_cad_plugins.formats.svg.document import (
    XLINK_HREF,
    Element,
    named_elements,
    open_document,
    paper_unit,
    pixels,
    tag_of,
)
from pf_cad_plugins.formats.svg.new_elements import is_overlay, overlay_in
from pf_cad_plugins.formats.svg.records import MEMO, OWNER, RECORD, SCALE, read_record
from pf_cad_plugins.formats.svg.styles import Styles
from pf_cad_plugins.formats.svg.text import USUAL_FONT_SIZE, font_size, lettering, text_of

INKSCAPE_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
GROUPS = {"g", "a", "svg", "switch"}
ANCHORED = {"text", "flowRoot", "image", "foreignObject"}  # read as one point
INHERITED = (
    *("stroke", "stroke-width", "stroke-dasharray", "visibility"),
    *("fill", "color", "font-size", "text-anchor", "dominant-baseline"),
)
CURVE_STEPS = 12  # for each Bezier curve, and each quarter turn of an arc
QUARTER_TURN = 1.6  # radians, rounded up
_NUMBER = re.compile(r"[-+]?(?:\d*\.\d+|\d+\.?|nan|inf)(?:e[-+]?\d+)?", re.IGNORECASE)


def read_drawing(path: Path, scale: str | float | None) -> Drawing:
    """The strokes and labels of an SVG file, with what an earlier run stored in it.

    `scale` is the user's word on the scale that it is drawn to, such as "1:100".
    """
    root = open_document(path)
    tracer = _Tracer(root)
    try:
        unit = paper_unit(root)
        tracer.run(unit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # svgelements has no one error for geometry that makes no sense
        name = f"element {tracer.names[tracer.current]} on line {tracer.current.sourceline}"
        raise InputError(
            f"{path}: {name} cannot be read ({describe(error)}); redraw or delete it"
        ) from error
    named = tracer.names.items()
    with naming(path):
        memos = tuple((name, read_memo(each.get(MEMO))) for each, name in named if each.get(MEMO))
    return Drawing(
        tuple(tracer.strokes),
        tuple(tracer.labels),
        paper_unit=unit,
        on_paper=root.get("width", "").strip().lower().endswith(("mm", "cm", "in", "pt", "pc")),
        scale=unit * scale_ratio(scale, path) if scale else pixels(root.get(SCALE)) or None,
        y_down=True,
        records=tuple(read_record(each, name, path) for each, name in named if each.get(RECORD)),
        memos=memos,
        overlay_layers=frozenset(each.getparent().get("class") for each in overlay_in(root, ())),
        owners=tuple((name, each.get(OWNER)) for each, name in named if each.get(OWNER)),
    )


class _Context(NamedTuple):
    """What an element inherits from the elements round it."""

    matrix: Matrix
    layers: tuple[str, ...]
    properties: dict[str, str]
    size: Size
    hidden: bool = False
    entity: str = ""  # set inside a `use`, whose parts cannot move on their own
    block: str = ""


class _Tracer:
    """Walks a document, following each `use`, and collects its strokes and labels."""

    def __init__(self, root: Element) -> None:
        self.strokes: list[Stroke] = []
        self.labels: list[Label] = []
        self.names = named_elements(root)
        self.current = root  # the element being traced, for error messages
        self._targets = {element.get("id"): element for element in reversed(self.names)}
        self._styles = Styles(root)
        self._sizes: dict[Element, int] = {}
        self._root = root
        self._mm_per_unit = 0.0  # of paper

    def run(self, unit: float) -> None:
        """Trace the whole document, unless it expands to too many elements.

        `unit` is the metres of paper in one of its units.
        """
        root, self._mm_per_unit = self._root, unit / METRES_PER_UNIT["mm"]
        if self._expanded_size(root, 0) > MOST_ENTITIES:
            raise InputError(
                f"expands to over {MOST_ENTITIES} elements; delete what is not the plan"
            )
        start = _Context(Matrix.scale(1, -1), (), self._properties(root, {}), page_size(root))
        for child in root:
            self._trace(child, start)

    def _target(self, use: Element) -> Element | None:
        reference = use.get("href") or use.get(XLINK_HREF) or ""
        return self._targets.get(reference[1:]) if reference.startswith("#") else None

    def _expanded_size(self, element: Element, depth: int) -> int:
        """How many elements one expands to, counted without expanding any `use`."""
        if depth > DEEPEST_NESTING:
            raise InputError(
                f"nests `use` endlessly or over {DEEPEST_NESTING} deep; unlink the clones"
            )
        if element not in self._sizes:
            uses = [self._target(each) for each in element.iter() if tag_of(each) == "use"]
            copies = sum(self._expanded_size(each, depth + 1) for each in uses if each is not None)
            self._sizes[element] = sum(1 for _ in element.iter()) + copies
        return self._sizes[element]

    def _properties(self, element: Element, inherited: dict[str, str]) -> dict[str, str]:
        found = {name: inherited[name] for name in INHERITED if name in inherited}
        own = self._styles.of(element)
        if "font-size" in own:
            outer = float(inherited.get("font-size", USUAL_FONT_SIZE))
            own["font-size"] = str(font_size(own["font-size"], outer))
        return found | own

    def _trace(self, element: Element, outer: _Context, is_used: bool = False) -> None:
        tag = tag_of(element)
        if tag not in GROUPS | SHAPES | ANCHORED | {"use"} and not (is_used and tag == "symbol"):
            return
        if is_overlay(element) and not hint_layer(element.getparent().get("class", "")):
            return
        self.current, properties = element, self._properties(element, outer.properties)
        try:
            transform = own_transform(element, properties, outer.size)
        except InputError as error:
            raise InputError(f"element {self.names[element]} {error}") from error
        name = element.get(INKSCAPE_LABEL) or element.get("data-name") or element.get("class")
        name = name or (element.get("id") if tag in GROUPS else None)
        is_hidden = properties.get("display") == "none" or properties.get("opacity") == "0"
        context = outer._replace(
            matrix=transform * outer.matrix,
            layers=(*outer.layers, name) if name else outer.layers,
            properties=properties,
            hidden=outer.hidden or is_hidden,
        )
        entity = context.entity or self.names[element]
        if tag == "use":
            if (target := self._target(element)) is not None:
                frame, size = viewport(target, element, context.size)
                context = context._replace(matrix=frame * context.matrix, size=size)
                block = context.block or target.get("id")
                self._trace(target, context._replace(entity=entity, block=block), is_used=True)
        elif tag in SHAPES | ANCHORED:
            self._add(element, entity, context)
        else:
            if tag == "svg" and not is_used:
                frame, size = viewport(element, element, context.size)
                context = context._replace(matrix=frame * context.matrix, size=size)
            for child in element:
                self._trace(child, context)

    def _add(self, element: Element, entity: str, context: _Context) -> None:
        tag = tag_of(element)
        properties = context.properties
        layer = NESTING.join(context.layers)
        hidden = context.hidden or properties.get("visibility") in ("hidden", "collapse")
        if tag in ANCHORED:
            located = next(
                (each for each in element.iter() if tag_of(each) and each.get("x")), element
            )
            x, y = (length(located.get(name), name, context.size) for name in "xy")
            if tag in ("text", "flowRoot"):
                label = Label(entity, text_of(element), (x, y), layer, hidden)
                self.labels.append(self._placed(label, element, context))
            else:
                anchor = _mapped([(x, y)], context.matrix)
                self.strokes.append(Stroke(entity, anchor, layer, style="mark", hidden=hidden))
            return
        stroked = properties.get("stroke", "none") != "none"
        dashed = properties.get("stroke-dasharray", "none") not in ("none", "0")
        style: Style = "dashed" if stroked and dashed else "line"
        paint = properties["stroke"] if stroked else properties.get("fill", "black")
        is_fill = not stroked and paint != "none" and tag != "line"
        colour = _colour(paint, properties.get("color", "black"))
        width = length(properties.get("stroke-width"), "stroke-width", context.size, 1)
        width = width * math.sqrt(abs(context.matrix.determinant)) if stroked else 0.0
        for points, closed in _subpaths(element, properties, context.size):
            mapped = _mapped(points, context.matrix)
            stroke = Stroke(
                entity,
                mapped,
                layer,
                closed,
                context.block,
                "fill" if is_fill and len(points) > 2 else style,
                width,
                hidden,
                weight=width * self._mm_per_unit,
                colour=colour,
            )
            self.strokes.append(stroke)

    def _placed(self, label: Label, element: Element, context: _Context) -> Label:
        """A label that stands at its element's anchor, moved to its middle and onto the page."""
        properties, m = context.properties, context.matrix
        if not (element.text or "").strip():  # its first span holds the text, and styles it
            span = next((each for each in element if tag_of(each) == "tspan"), None)
            properties = properties if span is None else self._properties(span, properties)
        (x, y), (height, right, down) = label.position, lettering(label.text, properties)
        (middle,) = _mapped([(x + right, y + down)], m)
        height *= math.hypot(m.c, m.d)
        return replace(label, position=middle, height=height, angle=math.atan2(m.b, m.a) + 0.0)


@lru_cache(maxsize=256)
def _colour(paint: str, current: str) -> str:
    """A paint as "#rrggbb". A gradient or a pattern keeps its reference, and "none" is empty."""
    if paint == "none" or paint.startswith("url("):
        return paint.removeprefix("none")
    colour = parse_color(current if paint.lower() == "currentcolor" else paint)
    if not isinstance(colour, tuple):
        return paint
    return "#" + "".join(f"{round(255 * min(max(part, 0), 1)):02x}" for part in colour[:3])


def _mapped(points: list[Point], m: Matrix) -> tuple[Point, ...]:
    return tuple((m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f) for x, y in points)


def _subpaths(
    element: Element, style: dict[str, str], size: Size
) -> Iterator[tuple[list[Point], bool]]:
    """Each unbroken run of a shape's points, and whether it closes."""
    tag = tag_of(element)
    if tag in ("polygon", "polyline"):
        words = _NUMBER.findall(element.get("points", ""))
        if points := list(zip(map(float, words[::2]), map(float, words[1::2]), strict=False)):
            yield points, tag == "polygon"
        return
    points = []
    for segment in _segments(element, style, size):
        if isinstance(segment, Move | Close):
            if len(points) > 1:
                yield points, isinstance(segment, Close)
            points = [(segment.end.x, segment.end.y)]
        elif isinstance(segment, Line):
            points.append((segment.end.x, segment.end.y))
        else:
            quarters = math.ceil(abs(getattr(segment, "sweep", 1)) / QUARTER_TURN + 1e-9)
            shares = np.linspace(0, 1, CURVE_STEPS * quarters + 1)[1:]
            points += [(x, y) for x, y in np.array(segment.npoint(shares)).tolist()]
    if len(points) > 1:
        yield points, False


def _segments(element: Element, style: dict[str, str], size: Size) -> list[svgelements.PathSegment]:
    tag = tag_of(element)
    if tag == "path":
        if re.search("nan|inf", element.get("d", ""), re.IGNORECASE):
            raise ValueError("a coordinate is NaN or infinite")
        return svgelements.Path(element.get("d", "")).segments()
    shape = {"rect": svgelements.Rect, "line": svgelements.SimpleLine}.get(tag, svgelements.Ellipse)
    given = {name: style.get(name) or element.get(name) for name in (*HORIZONTAL, *VERTICAL, "r")}
    lengths = {name: length(text, name, size, math.nan) for name, text in given.items() if text}
    lengths = {name: value for name, value in lengths.items() if given[name] != "auto"}
    for name, value in lengths.items():
        if math.isnan(value):
            raise ValueError(f"its {name} is {given[name]}, which is no fixed length")
    return shape(lengths).segments()
