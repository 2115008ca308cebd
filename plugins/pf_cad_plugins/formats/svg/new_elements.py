"""Adding elements to an SVG document: the overlay, and what came from other formats.

Here `unit` is the metres in one of the root's user units.
"""

import base64
import re
from collections.abc import Collection, Iterable

from lxml import etree

from pf_cad.errors import one_line
from pf_cad.files import checksum_of
from pf_cad.geometry import polygon
from pf_cad.hints import TEXT_LAYER
from pf_cad.model import Piece, Pose
from pf_cad.overlay.items import COLOURS, Fill, Item, Line, Text
from pf_cad.redraw import TEXT_HEIGHT
from pf_cad.strokes import Label, Point, Stroke
from pf_cad_plugins.formats.svg.document import SVG, Element
from pf_cad_plugins.formats.svg.moving import motion_of, set_transform

# Only elements with this attribute are pfcad's to replace. It holds the format's version.
MARK, VERSION = "data-pfcad-overlay", "1"
CHECKSUM = "data-pfcad-checksum"
OVERLAY_PEN, OPENING_PEN, OUTLINE_PEN = 0.025, 0.06, 0.015  # metres
DASH = 0.1  # metres
FONT_SIZE = 1.4  # in heights of a capital letter
LAYER_COLOURS = {"DOORS": "#d22", "OPENINGS": "#2a2", "WINDOWS": "#22d", "CONTENTS": "#999"}
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def overlay_in(root: Element, kept_layers: Collection[str]) -> list[Element]:
    """The elements of an earlier overlay, other than those on these layers."""
    marked = filter(is_overlay, root.xpath(f"//*[@{MARK}]"))
    return [each for each in marked if each.getparent().get("class") not in kept_layers]


def is_overlay(element: Element) -> bool:
    """Whether an element is part of an overlay that pfcad drew, and so may be replaced.

    A copy keeps the mark, so one that is in the user's group, or was retyped, is the user's.
    """
    if not element.get(MARK) or (layer := element.getparent().get("class")) not in COLOURS:
        return False
    stored = None if layer == TEXT_LAYER else element.get(CHECKSUM)
    return stored in (None, checksum_of("".join(element.itertext())))


def erase(elements: Iterable[Element]) -> None:
    """Remove elements, and any group of pfcad's that this leaves empty."""
    for element in elements:
        if (parent := element.getparent()) is not None:
            parent.remove(element)
            if parent.get("class", "").startswith("PFCAD-") and not len(parent):
                erase([parent])


def draw_overlay(root: Element, items: Iterable[Item], unit: float, length_scale: float) -> None:
    """Add the items of an overlay in a group for each layer, marked as pfcad's own."""
    groups: dict[str, Element] = {}
    for item in items:
        if item.layer not in groups:
            groups[item.layer] = etree.SubElement(root, f"{{{SVG}}}g", {"class": item.layer})
        colour, content = COLOURS.get(item.layer, "#000"), None
        match item:
            case Line(_, points, closed, is_dashed):
                tag = "polygon" if closed else "polyline"
                attributes = {"points": _point_list(points, unit)}
                attributes |= _pen(colour, OVERLAY_PEN * length_scale / unit)
                attributes |= {"stroke-dasharray": f"{DASH / unit:g}"} if is_dashed else {}
            case Fill(_, rings):
                tag, path = "path", "".join(f"M{_point_list(ring, unit)}Z" for ring in rings)
                attributes = {"d": path, "fill": colour, "fill-rule": "evenodd"}
            case Text(_, text, (x, y), height):
                tag, content = "text", one_line(text)
                attributes = {"x": str(x / unit), "y": str((height / 2 - y) / unit)}
                attributes |= {
                    "font-size": f"{FONT_SIZE * height / unit:g}",
                    "text-anchor": "middle",
                }
                attributes |= {"font-family": "sans-serif", "fill": colour}
                attributes[CHECKSUM] = checksum_of(content)
        element = etree.SubElement(groups[item.layer], f"{{{SVG}}}{tag}", attributes)
        element.set(MARK, VERSION)
        element.text = content


def draw_item(parent: Element, item: Stroke | Label, unit: float, length_scale: float) -> Element:
    """Add a stroke or a label, given in metres, to a group, and return its element."""
    role = item.layer.split("-")[1]
    colour, attributes = LAYER_COLOURS.get(role, "#000"), {"class": item.layer}
    if isinstance(item, Label):
        x, y = item.position
        font_size = (item.height or TEXT_HEIGHT * length_scale) * FONT_SIZE / unit
        attributes |= {"x": str(x / unit), "y": str(-y / unit), "font-size": f"{font_size:g}"}
        if role == "LABELS":
            attributes |= {"text-anchor": "middle", "dominant-baseline": "central"}
            attributes["font-family"] = "sans-serif"
        element = etree.SubElement(parent, f"{{{SVG}}}text", attributes, fill=colour)
        element.text = _NOT_IN_XML.sub(" ", item.text)
        return element
    width = OPENING_PEN if role in ("DOORS", "OPENINGS", "WINDOWS") else OUTLINE_PEN
    attributes |= _pen(colour, width * length_scale / unit)
    attributes["points"] = _point_list(item.points, unit)
    tag = "polygon" if item.closed else "polyline"
    return etree.SubElement(parent, f"{{{SVG}}}{tag}", attributes)


def draw_picture(parent: Element, piece: Piece, pose: Pose, unit: float) -> Element:
    """Add a piece's picture, in this pose, to a group, and return its element."""
    left, bottom, right, top = (value / unit for value in polygon(piece).bounds)
    box = {"x": left, "y": -top, "width": right - left, "height": top - bottom}
    image = etree.SubElement(parent, f"{{{SVG}}}image", {k: str(v) for k, v in box.items()})
    image.set("preserveAspectRatio", "none")
    image.set("href", "data:image/png;base64," + base64.b64encode(piece.picture or b"").decode())
    set_transform(image, motion_of(pose, unit))
    return image


def _point_list(points: Iterable[Point], unit: float) -> str:
    return " ".join(f"{x / unit},{-y / unit}" for x, y in points)


def _pen(colour: str, width: float) -> dict[str, str]:
    return {"fill": "none", "stroke": colour, "stroke-width": f"{width:g}"}
