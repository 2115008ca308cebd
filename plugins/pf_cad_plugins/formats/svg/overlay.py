"""Drawing pfcad's overlay in an SVG file, and taking an earlier one out."""

from collections.abc import Collection, Iterable

from lxml import etree

from pf_cad.errors import one_line
from pf_cad.files import checksum_of
from pf_cad.hints import TEXT_LAYER
from pf_cad.overlay.items import COLOURS, Fill, Item, Line, Text
from pf_cad.strokes import Point
from pf_cad_plugins.formats.svg.document import SVG, Element

# Only elements with this attribute are pfcad's to replace. It holds the format's version.
MARK, VERSION = "data-pfcad-overlay", "1"
CHECKSUM = "data-pfcad-checksum"
PEN = 0.025  # metres


def overlay_in(root: Element, but_for: Collection[str]) -> list[Element]:
    """All but what is on these layers."""
    marked = filter(is_overlay, root.xpath(f"//*[@{MARK}]"))
    return [each for each in marked if each.getparent().get("class") not in but_for]


def is_overlay(element: Element) -> bool:
    """A copy keeps the mark, so one that is in the user's group, or retyped, is the user's."""
    if not element.get(MARK) or (layer := element.getparent().get("class")) not in COLOURS:
        return False
    stored = None if layer == TEXT_LAYER else element.get(CHECKSUM)
    return stored in (None, checksum_of("".join(element.itertext())))


def erase(elements: Iterable[Element]) -> None:
    for element in elements:
        if (parent := element.getparent()) is not None:
            parent.remove(element)
            if parent.get("class", "").startswith("PFCAD-") and not len(parent):
                erase([parent])


def draw_overlay(root: Element, items: Iterable[Item], unit: float, grain: float) -> None:
    def listed(points: Iterable[Point]) -> str:
        return " ".join(f"{x / unit},{-y / unit}" for x, y in points)

    groups: dict[str, Element] = {}
    for item in items:
        if item.layer not in groups:
            groups[item.layer] = etree.SubElement(root, f"{{{SVG}}}g", {"class": item.layer})
        colour, content = COLOURS.get(item.layer, "#000"), None
        match item:
            case Line(_, points, closed):
                tag = "polygon" if closed else "polyline"
                attributes = {"points": listed(points)}
                attributes |= {
                    "fill": "none",
                    "stroke": colour,
                    "stroke-width": f"{PEN * grain / unit:g}",
                }
            case Fill(_, rings):
                tag, path = "path", "".join(f"M{listed(ring)}Z" for ring in rings)
                attributes = {"d": path, "fill": colour, "fill-rule": "evenodd"}
            case Text(_, text, (x, y), height):
                tag, content = "text", one_line(text)
                attributes = {"x": str(x / unit), "y": str((height / 2 - y) / unit)}
                attributes |= {"font-size": f"{1.4 * height / unit:g}", "text-anchor": "middle"}
                attributes |= {"font-family": "sans-serif", "fill": colour}
                attributes[CHECKSUM] = checksum_of(content)
        element = etree.SubElement(groups[item.layer], f"{{{SVG}}}{tag}", attributes)
        element.set(MARK, VERSION)
        element.text = content
