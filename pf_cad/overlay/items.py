"""The things that an overlay is made of. In metres, in the arranged plan's frame."""

from typing import NamedTuple

from pf_cad.hints import TEXT_LAYER
from pf_cad.model import Ring
from pf_cad.strokes import Point

REVIEW_LAYER, ID_LAYER = "PFCAD-REVIEW", "PFCAD-IDS"
WALL_LAYER, FILL_LAYER, DOOR_LAYER, WINDOW_LAYER, AREA_LAYER = FINISH_LAYERS = tuple(
    f"PFCAD-{name}" for name in ("WALLS", "WALL-FILL", "DOOR-SYMBOLS", "WINDOW-SYMBOLS", "AREAS")
)
COLOURS = dict.fromkeys(FINISH_LAYERS, "#000000") | {
    REVIEW_LAYER: "#e00000",
    ID_LAYER: "#a000a0",
    TEXT_LAYER: "#008040",
    FILL_LAYER: "#b0b0b0",
    WINDOW_LAYER: "#0060d0",
}


class Line(NamedTuple):
    layer: str
    points: tuple[Point, ...]
    closed: bool = False


class Fill(NamedTuple):
    layer: str
    rings: tuple[Ring, ...]  # an outline, then its holes


class Text(NamedTuple):
    layer: str
    text: str  # one line, to be shown as it is
    position: Point  # of its middle
    height: float


Item = Line | Fill | Text


def scaled(item: Item, factor: float) -> Item:
    def points(ring: Ring) -> Ring:
        return tuple((x * factor, y * factor) for x, y in ring)

    if isinstance(item, Text):
        return item._replace(position=points((item.position,))[0], height=item.height * factor)
    if isinstance(item, Line):
        return item._replace(points=points(item.points))
    return item._replace(rings=tuple(map(points, item.rings)))


def letter_height(radius: float) -> float:
    """For a room's caption. Its id stands above the room's heart, and all else below: the user's
    own name for the room most likely stands there."""
    return min(0.16, radius / 6)
