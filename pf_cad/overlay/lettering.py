"""Finding places for texts, so that none overprints another."""

import cmath
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from unicodedata import east_asian_width

import numpy as np
import shapely
from PIL import ImageFont

from pf_cad.geometry import as_pairs
from pf_cad.overlay.items import Dimension, Fill, Item, Line, Text

__all__ = ["CAPITAL_HEIGHT", "shapes_of"]

CAPITAL_HEIGHT = 0.729  # in ems, of DejaVu Sans, in which sheets are printed
FONT_SIZE = 200  # at which texts are measured
# In letter heights, of the box round a text:
HALF_HEIGHT, PADDING = 0.75, 0.25


@cache
def _font(is_bold: bool) -> ImageFont.FreeTypeFont:
    """The font that sheets are printed in. CAD programs show Arial, which is narrower."""
    package = find_spec("matplotlib")  # importing it would take half a second
    folder = Path(str(package and package.origin)).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(folder / f"DejaVuSans{'-Bold' * is_bold}.ttf", FONT_SIZE)


@lru_cache(maxsize=4096)
def width_of(text: str, is_bold: bool = False) -> float:
    """The width of a line of text, in heights of its capital letters."""
    narrow = "".join(each for each in text.replace("\n", " ") if east_asian_width(each) not in "WF")
    ems = _font(is_bold).getlength(narrow) / FONT_SIZE + len(text) - len(narrow)
    return ems / CAPITAL_HEIGHT


def wrapped(text: str, width: float, is_bold: bool = False) -> list[str]:
    """The text in lines of at most this many letter heights. A longer word is broken."""
    lines = [""]
    for word in text.split():
        if lines[-1] and width_of(f"{lines[-1]} {word}", is_bold) > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
        while width_of(last := lines[-1], is_bold) > width and len(last) > 1:
            fitting = max(int(len(last) * width / width_of(last, is_bold)) - 1, 1)
            lines[-1:] = last[:fitting], last[fitting:]
    return lines


def boxes_at(middles: np.ndarray, width: float, height: float, angle: float = 0.0) -> np.ndarray:
    """A rectangle of this size and angle round each of these complex points."""
    corners = (np.array([-1, 1, 1, -1]) * width + 1j * np.array([-1, -1, 1, 1]) * height) / 2
    return shapely.polygons(as_pairs(middles[:, None] + corners * cmath.exp(1j * angle)))


def size_of(text: Text) -> tuple[float, float]:
    """The width and height of the box that a text needs."""
    return (
        width_of(text.text, text.is_bold) + 2 * PADDING
    ) * text.height, 2 * HALF_HEIGHT * text.height


def box_of(text: Text) -> shapely.Polygon:
    """The box that a text needs, where it stands."""
    width, height = size_of(text)
    shift = {"left": 1, "center": 0, "right": -1}[text.align] * (width / 2 - PADDING * text.height)
    middle = complex(*text.position) + cmath.rect(shift, text.angle)
    return boxes_at(np.array([middle]), width, height, text.angle)[0]


def shapes_of(items: Iterable[Item]) -> list[shapely.Geometry]:
    """What these items cover."""
    shapes = []
    for item in items:
        if isinstance(item, Dimension):
            shapes += shapes_of([item.label, *item.lines()])
        elif isinstance(item, Text):
            shapes.append(box_of(item))
        elif isinstance(item, Fill):
            shapes.append(shapely.Polygon(item.rings[0], item.rings[1:]))
        elif isinstance(item, Line):
            shapes.append(shapely.LineString(item.points + item.points[: item.closed]))
    return shapes


class Clearance:
    """What lies on a drawing so far. A text may cross its clutter, but nothing else."""

    def __init__(self, walls: shapely.Geometry, clutter: Iterable[Item]) -> None:
        self._walls, self._clutter = walls, shapely.STRtree(shapes_of(clutter))
        self._taken: list[shapely.Geometry] = []
        self._bounds = np.zeros((0, 4))
        shapely.prepare(walls)

    def take(self, items: Iterable[Item]) -> None:
        """Keep all later texts off these items."""
        if shapes := shapes_of(items):
            self._taken += shapes
            self._bounds = np.r_[self._bounds, shapely.bounds(shapes)]

    def crossings(self, shapes: np.ndarray) -> np.ndarray:
        """How many lines of the clutter each shape crosses."""
        return np.bincount(self._clutter.query(shapes, "intersects")[0], minlength=len(shapes))

    def costs(self, boxes: np.ndarray, within: shapely.Geometry | None = None) -> np.ndarray:
        """The `crossings` of each box, or infinity if it is not clear, or not `within` a shape."""
        is_clear = np.ones(len(boxes), bool)
        if within is not None:
            shapely.prepare(within)
            is_clear = shapely.contains(within, boxes)
        is_clear[is_clear] = ~shapely.intersects(self._walls, boxes[is_clear])
        costs = np.full(len(boxes), np.inf)
        if is_clear.any():
            is_clear[is_clear] = ~self._are_taken(boxes[is_clear])
            costs[is_clear] = self.crossings(boxes[is_clear])
        return costs

    def cross_texts(self, lines: np.ndarray) -> np.ndarray:
        """Whether each line runs through a text that was taken."""
        return self._are_taken(lines, least_dimension=2)

    def _are_taken(self, shapes: np.ndarray, least_dimension: int = 1) -> np.ndarray:
        low, high = np.split(shapely.total_bounds(shapes), 2)
        near = np.flatnonzero(((self._bounds[:, :2] < high) & (self._bounds[:, 2:] > low)).all(1))
        taken = np.array([self._taken[n] for n in near], object)
        taken = taken[shapely.get_dimensions(taken) >= least_dimension]
        hits = shapely.STRtree(taken).query(shapes, "intersects")[0]
        return np.bincount(hits, minlength=len(shapes)) > 0
