"""The coordinate systems of an SVG file, as a browser sets them up."""

import math

from svgelements import Matrix, Viewbox

from pf_cad.errors import InputError
from pf_cad_plugins.formats.svg.document import Element, page_box, pixels, tag_of, view_box
from pf_cad_plugins.formats.svg.styles import Styles, override

Size = tuple[float, float]  # of a viewport, which percentages are of

HORIZONTAL = ("x", "cx", "x1", "x2", "rx", "width")
VERTICAL = ("y", "cy", "y1", "y2", "ry", "height")
SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
SIZED = {*SHAPES, "g", "svg", "use", "image", "text", "tspan", "foreignObject"}
OWN_VIEWPORTS = ("svg", "symbol", "pattern", "marker")
ORIGIN_KEYWORDS = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


def length(text: str | None, name: str, size: Size, default: float = 0.0) -> float:
    """The value of a length in user units. A percentage is of the side that `name` runs along."""
    if name in HORIZONTAL:
        return pixels(text, default, size[0])
    if name in VERTICAL:
        return pixels(text, default, size[1])
    return pixels(text, default, math.hypot(*size) / 2**0.5)


def page_size(root: Element) -> Size:
    """The width and height of the page, in the root's user units."""
    _, _, width, height = page_box(root)
    return width, height


def viewport(element: Element, sizing: Element, size: Size) -> tuple[Matrix, Size]:
    """The transform and size that a nested `svg`, or the target of a `use`, is shown with.

    `sizing` is the element that places it: the `svg` itself, or the `use`.
    """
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
    """An element's `transform`, about its `transform-origin`. Raises InputError for a CSS one."""
    is_about_own_box = (
        element.get("transform") and style.get("transform-box", "view-box") != "view-box"
    )
    if style.get("transform", "none") != "none" or is_about_own_box:
        raise InputError("is placed by a CSS transform; save the file with presentation attributes")
    matrix, (x, y) = Matrix(element.get("transform", "")), _origin(style, size)
    return Matrix.translate(-x, -y) * matrix * Matrix.translate(x, y) if x or y else matrix


def _origin(style: dict[str, str], size: Size) -> tuple[float, float]:
    if not (words := style.get("transform-origin", "").lower().split()):
        return 0.0, 0.0
    across, down = [*words, "center"][:2]
    if across in ("top", "bottom") or down in ("left", "right"):
        across, down = down, across
    across, down = ORIGIN_KEYWORDS.get(across, across), ORIGIN_KEYWORDS.get(down, down)
    return length(across, "x", size), length(down, "y", size)


def fix_percentages(root: Element, styles: Styles) -> None:
    """Turn lengths that are shares of the page into fixed ones, before the page is enlarged."""
    size = page_size(root)
    styles.match_new_elements()  # such as the copies of clones and clips
    for element in (each for each in root.iterdescendants() if tag_of(each) in SIZED):
        ancestors = list(element.iterancestors())[:-1]
        if any(tag_of(e) in OWN_VIEWPORTS or "objectBoundingBox" in e.values() for e in ancestors):
            continue
        style = styles.of(element)
        for name in (*HORIZONTAL, *VERTICAL, "r"):
            usual = "100%" if tag_of(element) == "svg" and name in ("width", "height") else ""
            if (text := element.get(name, usual)).endswith("%"):
                element.set(name, str(length(text, name, size)))
            if (text := style.get(name, "")).endswith("%"):
                override(element, f"{name}:{length(text, name, size)}px")
        if (origin := _origin(style, size)) != (0, 0):
            override(element, "transform-origin:{}px {}px".format(*origin))


def frames_of(element: Element, styles: Styles) -> tuple[Matrix, Matrix]:
    """An element's own transform, and that from its parent's coordinates to the root's."""
    root, *ancestors = reversed(list(element.iterancestors()))
    frame, size = Matrix(), page_size(root)
    for ancestor in ancestors:
        frame = own_transform(ancestor, styles.of(ancestor), size) * frame
        if tag_of(ancestor) == "svg":
            inner, size = viewport(ancestor, ancestor, size)
            frame = inner * frame
    return own_transform(element, styles.of(element), size), frame
