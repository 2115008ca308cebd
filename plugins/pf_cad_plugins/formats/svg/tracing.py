"""From SVG elements, `use` included, to strokes and labels. Here y comes to point up."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import svgelements
from svgelements import Close, Line, Matrix, Move

from pf_cad.errors import InputError
from pf_cad.hints import hint_layer
from pf_cad.limits import DEEPEST_NESTING, MOST_ENTITIES
from pf_cad.strokes import NESTING, Label, Point, Stroke, Style
from pf_cad_plugins.formats.svg.document import Element, named_elements, tag_of
from pf_cad_plugins.formats.svg.frames import (
    ACROSS,
    DOWN,
    SHAPES,
    Size,
    length,
    own_transform,
    page_size,
    viewport,
)
from pf_cad_plugins.formats.svg.overlay import is_overlay
from pf_cad_plugins.formats.svg.styles import Styles

INKSCAPE_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
GROUPS = {"g", "a", "svg", "switch"}
PLACED = {"text", "flowRoot", "image", "foreignObject"}
INHERITED = ("stroke", "stroke-width", "stroke-dasharray", "visibility")
CURVE_STEPS = 12


class Context(NamedTuple):
    matrix: Matrix
    layers: tuple[str, ...]
    properties: dict[str, str]
    size: Size
    hidden: bool = False
    entity: str = ""  # set inside a `use`, whose parts cannot move on their own
    block: str = ""


class Tracer:
    def __init__(self, root: Element) -> None:
        self.strokes: list[Stroke] = []
        self.labels: list[Label] = []
        self.names = named_elements(root)
        self.current = root  # the element being traced, for error messages
        self._targets = {element.get("id"): element for element in reversed(self.names)}
        self._styles = Styles(root)
        self._sizes: dict[Element, int] = {}
        self._root = root

    def run(self) -> None:
        root = self._root
        if self._expanded_size(root, 0) > MOST_ENTITIES:
            raise InputError(
                f"expands to over {MOST_ENTITIES} elements; delete what is not the plan"
            )
        start = Context(Matrix.scale(1, -1), (), self._properties(root, {}), page_size(root))
        for child in root:
            self._trace(child, start)

    def _target(self, use: Element) -> Element | None:
        reference = use.get("href") or use.get("{http://www.w3.org/1999/xlink}href") or ""
        return self._targets.get(reference[1:]) if reference.startswith("#") else None

    def _expanded_size(self, element: Element, depth: int) -> int:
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
        return found | self._styles.of(element)

    def _trace(self, element: Element, outer: Context, used: bool = False) -> None:
        tag = tag_of(element)
        if tag not in GROUPS | SHAPES | PLACED | {"use"} and not (used and tag == "symbol"):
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
        context = outer._replace(
            matrix=transform * outer.matrix,
            layers=(*outer.layers, name) if name else outer.layers,
            properties=properties,
            hidden=outer.hidden
            or properties.get("display") == "none"
            or properties.get("opacity") == "0",
        )
        entity = context.entity or self.names[element]
        if tag == "use":
            if (target := self._target(element)) is not None:
                frame, size = viewport(target, element, context.size)
                context = context._replace(matrix=frame * context.matrix, size=size)
                block = context.block or target.get("id")
                self._trace(target, context._replace(entity=entity, block=block), used=True)
        elif tag in SHAPES | PLACED:
            self._add(element, entity, context)
        else:
            if tag == "svg" and not used:
                frame, size = viewport(element, element, context.size)
                context = context._replace(matrix=frame * context.matrix, size=size)
            for child in element:
                self._trace(child, context)

    def _add(self, element: Element, entity: str, context: Context) -> None:
        tag = tag_of(element)
        properties = context.properties
        layer = NESTING.join(context.layers)
        hidden = context.hidden or properties.get("visibility") in ("hidden", "collapse")
        if tag in PLACED:
            located = next(
                (each for each in element.iter() if tag_of(each) and each.get("x")), element
            )
            x, y = (length(located.get(name), name, context.size) for name in "xy")
            (position,) = _mapped([(x, y)], context.matrix)
            if tag in ("text", "flowRoot"):
                self.labels.append(Label(entity, _text(element), position, layer, hidden))
            else:
                self.strokes.append(Stroke(entity, (position,), layer, style="mark", hidden=hidden))
            return
        stroked = properties.get("stroke", "none") != "none"
        dashed = properties.get("stroke-dasharray", "none") not in ("none", "0")
        style: Style = "dashed" if stroked and dashed else "line"
        width = (
            stroked
            * length(properties.get("stroke-width"), "stroke-width", context.size, 1)
            * math.sqrt(abs(context.matrix.determinant))
        )
        for points, closed in _runs(element, properties, context.size):
            mapped = _mapped(points, context.matrix)
            self.strokes.append(
                Stroke(entity, mapped, layer, closed, context.block, style, width, hidden)
            )


def _mapped(points: list[Point], m: Matrix) -> tuple[Point, ...]:
    return tuple((m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f) for x, y in points)


def _text(element: Element) -> str:
    """A child with a position of its own starts a new line."""
    text = element.text or ""
    for child in element:
        breaks = tag_of(child) == "flowPara" or (
            tag_of(child) and (child.get("y") or child.get("dy"))
        )
        text += "\n" * bool(breaks) + (_text(child) if tag_of(child) else "") + (child.tail or "")
    return text.strip()


def _runs(
    element: Element, style: dict[str, str], size: Size
) -> Iterator[tuple[list[Point], bool]]:
    """Each unbroken run of a shape's points, and whether it closes."""
    tag = tag_of(element)
    if tag in ("polygon", "polyline"):
        words = re.findall(
            r"[-+]?(?:\d*\.\d+|\d+\.?|nan|inf)(?:e[-+]?\d+)?",
            element.get("points", ""),
            re.IGNORECASE,
        )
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
            steps = CURVE_STEPS * math.ceil(abs(getattr(segment, "sweep", 1)) / 1.6 + 1e-9)
            points += [
                (x, y)
                for x, y in np.array(segment.npoint(np.linspace(0, 1, steps + 1)[1:])).tolist()
            ]
    if len(points) > 1:
        yield points, False


def _segments(element: Element, style: dict[str, str], size: Size) -> list[svgelements.PathSegment]:
    tag = tag_of(element)
    if tag == "path":
        if re.search("nan|inf", element.get("d", ""), re.IGNORECASE):
            raise ValueError("a coordinate is NaN or infinite")
        return svgelements.Path(element.get("d", "")).segments()
    shape = {"rect": svgelements.Rect, "line": svgelements.SimpleLine}.get(tag, svgelements.Ellipse)
    given = {name: style.get(name) or element.get(name) for name in (*ACROSS, *DOWN, "r")}
    lengths = {name: length(text, name, size, math.nan) for name, text in given.items() if text}
    for name in (name for name, value in lengths.items() if math.isnan(value)):
        if given[name] != "auto":
            raise ValueError(f"its {name} is {given[name]}, which is no fixed length")
    return shape(
        {name: value for name, value in lengths.items() if given[name] != "auto"}
    ).segments()
