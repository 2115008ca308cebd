"""The layers and the items of an overlay. Items are in metres, in the arranged plan's frame."""

from typing import NamedTuple

from pf_cad.geometry import polygon
from pf_cad.hints import TEXT_LAYER
from pf_cad.model import Piece, Ring, area_in_words
from pf_cad.strokes import Point

__all__ = ["COLOURS", "Fill", "Item", "Line", "Text", "caption_of", "letter_height"]

REVIEW_LAYER = "PFCAD-REVIEW"
ID_LAYER = "PFCAD-IDS"
WALL_LAYER = "PFCAD-WALLS"
FILL_LAYER = "PFCAD-WALL-FILL"
DOOR_LAYER = "PFCAD-DOOR-SYMBOLS"
WINDOW_LAYER = "PFCAD-WINDOW-SYMBOLS"
AREA_LAYER = "PFCAD-AREAS"
TITLE_LAYER = "PFCAD-TITLES"
ADDED_LAYER = "PFCAD-ADDED"  # the doors that hints add
FINISH_LAYERS = WALL_LAYER, FILL_LAYER, DOOR_LAYER, WINDOW_LAYER, AREA_LAYER  # drawn by --walls
MAX_LETTER_HEIGHT = 0.16  # metres
COLOURS = {  # of each layer of the overlay
    **dict.fromkeys((*FINISH_LAYERS, TITLE_LAYER), "#000000"),
    ADDED_LAYER: "#b3261e",
    REVIEW_LAYER: "#e00000",
    ID_LAYER: "#a000a0",
    TEXT_LAYER: "#008040",
    FILL_LAYER: "#b0b0b0",
    WINDOW_LAYER: "#0060d0",
}


class Line(NamedTuple):
    """A polyline."""

    layer: str
    points: tuple[Point, ...]
    closed: bool = False


class Fill(NamedTuple):
    """A filled area."""

    layer: str
    rings: tuple[Ring, ...]  # an outline, then its holes


class Text(NamedTuple):
    """A horizontal, centred line of text."""

    layer: str
    text: str  # one line, to be shown as it is
    position: Point  # of its middle
    height: float  # of its letters


Item = Line | Fill | Text  # anything in an overlay


def scaled(item: Item, factor: float) -> Item:
    """An item, scaled about the origin."""

    def points(ring: Ring) -> Ring:
        return tuple((x * factor, y * factor) for x, y in ring)

    if isinstance(item, Text):
        return item._replace(position=points((item.position,))[0], height=item.height * factor)
    if isinstance(item, Line):
        return item._replace(points=points(item.points))
    return item._replace(rings=tuple(map(points, item.rings)))


def caption_of(piece: Piece) -> str:
    """A piece's name and area, to write inside it."""
    return f"{piece.name} {area_in_words(polygon(piece).area, piece.kind)}".strip()


def letter_height(radius: float) -> float:
    """The height of a caption in a room whose inscribed circle has this radius.

    The overlay leaves the centre of that circle free, since the user's own name for the room most
    likely stands there. The id goes above it, and all else below.
    """
    return min(MAX_LETTER_HEIGHT, radius / 6)
