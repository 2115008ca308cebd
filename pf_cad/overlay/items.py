"""The things that an overlay is made of. In metres, in the arranged plan's frame."""

from typing import NamedTuple

from pf_cad.model import Ring
from pf_cad.strokes import Point

REVIEW_LAYER = "PFCAD-REVIEW"
COLOURS = {REVIEW_LAYER: "#e00000"}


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
