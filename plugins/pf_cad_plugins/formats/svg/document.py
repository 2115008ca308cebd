"""Opening an SVG file as XML, naming its elements, and parsing its lengths."""

import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

from lxml import etree

from pf_cad.errors import InputError, one_line
from pf_cad.files import read_bytes
from pf_cad.limits import MOST_XML_ENTITIES

Element = Any  # lxml's, whose class is private

SVG = "http://www.w3.org/2000/svg"
XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
METRES_PER_PIXEL = 0.0254 / 96
PIXELS_PER_UNIT = {
    **{"mm": 96 / 25.4, "cm": 96 / 2.54, "q": 96 / 101.6},
    **{"in": 96.0, "pt": 96 / 72, "pc": 16.0, "px": 1.0, "rem": 16.0},
}
_LENGTH = re.compile(r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?|nan|inf)\s*([a-z%]*)\s*", re.IGNORECASE)


def open_document(path: Path) -> Element:
    """The root element of an SVG file. Nothing outside the file is ever fetched."""
    content = read_bytes(path)
    if not content.strip():
        raise InputError(f"{path}: is empty; save the drawing again")
    if content.count(b"<!ENTITY") > MOST_XML_ENTITIES:
        raise InputError(
            f"{path}: declares over {MOST_XML_ENTITIES} XML entities; save it as plain SVG"
        )
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, huge_tree=True, strip_cdata=False
    )
    try:
        root = etree.parse(io.BytesIO(content), parser).getroot()
    except etree.XMLSyntaxError as error:
        detail = one_line(error.msg)[:80]
        raise InputError(f"{path}: is cut off or is not SVG ({detail}); save it again") from error
    if tag_of(root) != "svg":
        raise InputError(f"{path}: is not an SVG file; save it as SVG from your drawing program")
    return root


def tag_of(element: Element) -> str:
    """An element's tag without its namespace; empty for comments and other programs' elements."""
    if not isinstance(element.tag, str):
        return ""
    namespace, _, name = element.tag.rpartition("}")
    return name if namespace in ("", "{" + SVG) else ""


def named_elements(root: Element) -> dict[Element, str]:
    """The entity name of each element: its id if that is unique, or else its number in the file."""
    elements = [element for element in root.iter() if tag_of(element)]
    ids = Counter(element.get("id") for element in elements)
    return {
        element: name if (name := element.get("id")) and ids[name] == 1 else f"#{number}"
        for number, element in enumerate(elements)
    }


def pixels(text: str | None, default: float = 0.0, whole: float | None = None) -> float:
    """A length in pixels, or the first of a list of them; `default` if there is none.

    A percentage counts only if there is a `whole` that it is of.
    """
    found = _LENGTH.match(text or "")
    if not found:
        return default
    number, unit = found[1], found[2].lower() or "px"
    if unit == "%" and whole is not None:
        return float(number) * whole / 100
    return float(number) * PIXELS_PER_UNIT[unit] if unit in PIXELS_PER_UNIT else default


def view_box(element: Element) -> list[float] | None:
    """The x, y, width and height of an element's `viewBox`, if it has a valid one."""
    numbers = [float(n) for n in (element.get("viewBox") or "").replace(",", " ").split()]
    return numbers if len(numbers) == 4 and min(numbers[2:]) > 0 else None


def paper_unit(root: Element) -> float:
    """The metres of paper in one of the root's user units."""
    if not (box := view_box(root)):
        return METRES_PER_PIXEL
    _, _, width, height = box
    sizes = pixels(root.get("width")) / width, pixels(root.get("height")) / height
    return min((size for size in sizes if size > 0), default=1.0) * METRES_PER_PIXEL


def page_box(root: Element) -> list[float]:
    """The x, y, width and height of the page, in the root's user units."""
    return view_box(root) or [0, 0, pixels(root.get("width")), pixels(root.get("height"))]
