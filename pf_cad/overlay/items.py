"""The layers and the items of an overlay. Items are in metres, in the arranged plan's frame."""

import cmath
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pf_cad.geometry import as_point
from pf_cad.hints import TEXT_LAYER
from pf_cad.model import Pose, Ring
from pf_cad.strokes import Point

__all__ = [
    "COLOURS",
    "OVERSHOOT",
    "PENS",
    "PLAN_LAYERS",
    "REVIEW_LAYER",
    "TEXT_GAP",
    "TICK",
    "VIEWPORT_LAYER",
    "Dimension",
    "Fill",
    "Item",
    "Line",
    "Text",
    "letter_height",
    "moved",
]

REVIEW_LAYER = "PFCAD-REVIEW"  # of the marks on what is in doubt
ID_LAYER = "PFCAD-IDS"
WALL_LAYER = "PFCAD-WALLS"
FILL_LAYER = "PFCAD-WALL-FILL"
DOOR_LAYER = "PFCAD-DOOR-SYMBOLS"
WINDOW_LAYER = "PFCAD-WINDOW-SYMBOLS"
VOID_LAYER = "PFCAD-NOT-ENTERED"
EDGE_LAYER = "PFCAD-EDGES"  # of a floor where no wall stands, as round a balcony
DIMENSION_LAYER = "PFCAD-DIMENSIONS"
AREA_LAYER = "PFCAD-AREAS"
TITLE_LAYER = "PFCAD-TITLES"
ADDED_LAYER = "PFCAD-ADDED"  # the doors that hints add
# These lie only on sheets.
VIEWPORT_LAYER = "PFCAD-VIEWPORTS"  # which is not printed
SHEET_LAYER, NAME_LAYER, FITTING_LAYER = "PFCAD-SHEET", "PFCAD-NAMES", "PFCAD-FITTINGS"
PLAN_LAYERS = (  # whose items a sheet shares with the plan's own drawing
    WALL_LAYER,
    FILL_LAYER,
    DOOR_LAYER,
    WINDOW_LAYER,
    VOID_LAYER,
    EDGE_LAYER,
    DIMENSION_LAYER,
)
SHEET_LAYERS = SHEET_LAYER, NAME_LAYER, FITTING_LAYER, VIEWPORT_LAYER
FINISH_LAYERS = (*PLAN_LAYERS, AREA_LAYER, *SHEET_LAYERS)  # drawn by --walls
MAX_LETTER_HEIGHT = 0.16  # metres
COLOURS = {  # of each layer of the overlay
    **dict.fromkeys((*FINISH_LAYERS, TITLE_LAYER), "#000000"),
    **dict.fromkeys((VOID_LAYER, FITTING_LAYER), "#808080"),
    ADDED_LAYER: "#b3261e",
    REVIEW_LAYER: "#e00000",
    ID_LAYER: "#a000a0",
    TEXT_LAYER: "#008040",
    FILL_LAYER: "#5b5b5b",
    WINDOW_LAYER: "#0060d0",
}
PENS = {  # the width of each layer's lines on paper, in millimetres
    **dict.fromkeys(COLOURS, 0.18),
    **dict.fromkeys((VOID_LAYER, FITTING_LAYER, DIMENSION_LAYER), 0.13),
    **dict.fromkeys((WALL_LAYER, SHEET_LAYER, REVIEW_LAYER), 0.25),
}
TICK = 0.45  # of a dimension, in letter heights each way
OVERSHOOT = 0.7  # letter heights by which an extension line passes its dimension
TEXT_GAP = 0.4  # letter heights between a dimension's line and its text


class Line(NamedTuple):
    """A polyline."""

    layer: str
    points: tuple[Point, ...]
    closed: bool = False
    is_dashed: bool = False


class Fill(NamedTuple):
    """A filled area."""

    layer: str
    rings: tuple[Ring, ...]  # an outline, then its holes


class Text(NamedTuple):
    """A line of text."""

    layer: str
    text: str  # one line, to be shown as it is
    position: Point  # half way up its capital letters
    height: float  # of those
    angle: float = 0.0  # radians, counter-clockwise
    align: Literal["left", "center", "right"] = "center"
    is_bold: bool = False


class Dimension(NamedTuple):
    """The distance between two points. Its text reads from the first towards the second."""

    layer: str
    start: Point
    end: Point
    offset: float  # of its line, to the left of those points
    text: str
    height: float  # of its letters
    along: float = 0.5  # the share of the way along its line at which its text stands
    has_extensions: bool = False  # whether lines lead out to it; inside a room, the walls do

    @property
    def label(self) -> Text:
        """Its text, in its place above its line."""
        start, run = complex(*self.start), complex(*self.end) - complex(*self.start)
        rise = 1j * run / abs(run) * (self.offset + (TEXT_GAP + 0.5) * self.height)
        place = as_point(start + self.along * run + rise)
        return Text(self.layer, self.text, place, self.height, cmath.phase(run))

    def lines(self) -> Iterator[Line]:
        """Its line, with its ticks and any extension lines."""
        start, end = complex(*self.start), complex(*self.end)
        left, side = 1j * (end - start) / abs(end - start), 1 if self.offset > 0 else -1
        pairs = [(start + left * self.offset, end + left * self.offset)]
        for point, foot in zip(pairs[0], (start, end), strict=True):
            tick = left * (1 - 1j) * TICK * self.height
            pairs.append((point - tick, point + tick))
            if self.has_extensions:
                beyond = left * side * OVERSHOOT * self.height
                pairs.append((foot + beyond, point + beyond))
        return (Line(self.layer, (as_point(a), as_point(b))) for a, b in pairs)


Item = Line | Fill | Text | Dimension  # anything in an overlay; only a sheet's has dimensions


def moved(item: Item, pose: Pose, factor: float = 1.0) -> Item:
    """An item, moved by a pose and then scaled about the origin."""
    turn, shift = cmath.rect(factor, pose.angle), complex(pose.x, pose.y) * factor

    def points(ring: Ring) -> Ring:
        return tuple((z.real, z.imag) for z in (complex(*point) * turn + shift for point in ring))

    if isinstance(item, Line):
        return item._replace(points=points(item.points))
    if isinstance(item, Fill):
        return item._replace(rings=tuple(map(points, item.rings)))
    if isinstance(item, Text):
        (position,) = points((item.position,))
        return item._replace(
            position=position, height=item.height * factor, angle=item.angle + pose.angle
        )
    start, end = points((item.start, item.end))
    return item._replace(
        start=start, end=end, offset=item.offset * factor, height=item.height * factor
    )


def letter_height(radius: float) -> float:
    """The height of a review mark in a room whose inscribed circle has this radius.

    The overlay leaves the centre of that circle free, since the user's own name for the room most
    likely stands there. The id goes above it, and all else below.
    """
    return min(MAX_LETTER_HEIGHT, radius / 6)
