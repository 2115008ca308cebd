"""The text of an SVG element, and about where it lies. No font is at hand to measure it."""

from typing import NamedTuple

from pf_cad_plugins.formats.svg.document import Element, pixels, tag_of

USUAL_FONT_SIZE = 16.0  # pixels
# In sizes of the font:
CAPITAL_HEIGHT = 0.72
LETTER_WIDTH = 0.5  # a little under the mean, so that a guess stays inside the text
LINE_PITCH = 1.25
MOST_LETTERS = 4  # that count: a long name may run out of its room, but it starts there
ANCHORS = {"middle": 0.5, "end": 1.0}  # the share of a line that lies before its anchor
BASELINES = {"middle": 0.5, "central": 0.5, "hanging": 1.0, "text-before-edge": 1.0}


class Lettering(NamedTuple):
    """How large a text is, and how far its middle lies from its anchor, with y down."""

    height: float
    right: float
    down: float


def font_size(value: str, inherited: float) -> float:
    """The size in pixels of a `font-size`, which may be relative to the inherited one."""
    text = value.lower()
    if text.endswith("em"):
        whole = USUAL_FONT_SIZE if text.endswith("rem") else inherited
        return pixels(text.removesuffix("em").removesuffix("r"), 1.0) * whole
    return pixels(text, inherited, inherited)


def lettering(text: str, properties: dict[str, str]) -> Lettering:
    """The lettering of a text with these computed properties.

    A file that states no font size was not laid out by eye, so its text stays at its anchor.
    """
    size, lines = float(properties.get("font-size", 0)), text.split("\n")
    letters = min(max(len(line.strip()) for line in lines), MOST_LETTERS)
    height, width = CAPITAL_HEIGHT * size, LETTER_WIDTH * size * letters
    right = (0.5 - ANCHORS.get(properties.get("text-anchor", ""), 0.0)) * width
    down = (BASELINES.get(properties.get("dominant-baseline", ""), 0.0) - 0.5) * height
    rows = sum(bool(line.strip()) for line in lines)
    return Lettering(height, right, down + LINE_PITCH * size * max(rows - 1, 0) / 2)


def text_of(element: Element) -> str:
    """The text of an element, in which a child with a position of its own starts a new line."""
    text = element.text or ""
    for child in element:
        if tag := tag_of(child):
            if tag == "flowPara" or child.get("y") or child.get("dy"):
                text += "\n"
            text += text_of(child)
        text += child.tail or ""
    return text.strip()
