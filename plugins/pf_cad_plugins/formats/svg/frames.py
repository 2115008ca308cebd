"""The coordinate frames of an SVG file, as a browser sets them up."""

import math

from svgelements import Matrix, Viewbox

from pf_cad.errors import InputError
from pf_cad_plugins.formats.svg.document import Element, pixels, tag_of, view_box
from pf_cad_plugins.formats.svg.styles import Styles, override

Size = tuple[float, float]  # of a viewport, which percentages are of

ACROSS = ("x", "cx", "x1", "x2", "rx", "width")
DOWN = ("y", "cy", "y1", "y2", "ry", "height")
SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
SIZED = {*SHAPES, "g", "svg", "use", "image", "text", "tspan", "foreignObject"}
OWN_FRAMES = ("svg", "symbol", "pattern", "marker")
KEYWORDS = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


def length(text: str | None, name: str, size: Size, default: float = 0.0) -> float:
    """The value of the attribute `name`, in user units."""
    whole = size[0] if name in ACROSS else size[1] if name in DOWN else math.hypot(*size) / 2**0.5
    return pixels(text, default, whole)


def page_size(root: Element) -> Size:
    box = view_box(root) or [0, 0, pixels(root.get("width")), pixels(root.get("height"))]
    return box[2], box[3]


def viewport(element: Element, sizing: Element, size: Size) -> tuple[Matrix, Size]:
    """The frame that a nested `svg`, a `symbol` or a `use` sets up, and its size."""
    x, y = (length(sizing.get(name), name, size) for name in "xy")
    if tag_of(element) not in ("svg", "symbol"):
        return Matrix.translate(x, y), size
    width, height = (
        length(sizing.get(name) or element.get(name), name, size, whole)
        for name, whole in zip(("width", "height"), size, strict=True)
    )
    if not (box := view_box(element)):
        return Matrix.translate(x, y), (width, height)
    fit = element.get("preserveAspectRatio")
    transform = Viewbox.viewbox_transform(x, y, width or box[2], height or box[3], *box, fit)
    return Matrix(transform), (box[2], box[3])


def own_transform(element: Element, style: dict[str, str], size: Size) -> Matrix:
    """The element's `transform`, about its `transform-origin`."""
    is_by_box = element.get("transform") and style.get("transform-box", "view-box") != "view-box"
    if style.get("transform", "none") != "none" or is_by_box:
        raise InputError("is placed by a CSS transform; save the file with presentation attributes")
    matrix, (x, y) = Matrix(element.get("transform", "")), _origin(style, size)
    return Matrix.translate(-x, -y) * matrix * Matrix.translate(x, y) if x or y else matrix


def _origin(style: dict[str, str], size: Size) -> tuple[float, float]:
    if not (words := style.get("transform-origin", "").lower().split()):
        return 0.0, 0.0
    across, down = [*words, "center"][:2]
    if across in ("top", "bottom") or down in ("left", "right"):
        across, down = down, across
    return length(KEYWORDS.get(across, across), "x", size), length(
        KEYWORDS.get(down, down), "y", size
    )


def fix_percentages(root: Element) -> None:
    """Turn lengths that are shares of the page into fixed ones, before the page is enlarged."""
    size, styles = page_size(root), Styles(root)
    for element in (each for each in root.iterdescendants() if tag_of(each) in SIZED):
        ancestors = list(element.iterancestors())[:-1]
        if any(tag_of(e) in OWN_FRAMES or "objectBoundingBox" in e.values() for e in ancestors):
            continue
        style = styles.of(element)
        for name in (*ACROSS, *DOWN, "r"):
            usual = "100%" if tag_of(element) == "svg" and name in ("width", "height") else ""
            if (text := element.get(name, usual)).endswith("%"):
                element.set(name, str(length(text, name, size)))
            if (text := style.get(name, "")).endswith("%"):
                override(element, f"{name}:{length(text, name, size)}px")
        if (origin := _origin(style, size)) != (0, 0):
            override(element, "transform-origin:{}px {}px".format(*origin))


def frames_of(element: Element, styles: Styles) -> tuple[Matrix, Matrix]:
    """The element's own transform, and that from where it stands to the root's user units."""
    root, *ancestors = reversed(list(element.iterancestors()))
    frame, size = Matrix(), page_size(root)
    for ancestor in ancestors:
        frame = own_transform(ancestor, styles.of(ancestor), size) * frame
        if tag_of(ancestor) == "svg":
            inner, size = viewport(ancestor, ancestor, size)
            frame = inner * frame
    return own_transform(element, styles.of(element), size), frame
