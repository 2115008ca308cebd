"""A drawing under way, which knows the truth about each of its lines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, unit
from pf_cad.strokes import Style

# What each of the generator's layers really holds.
ROLES = {
    **dict.fromkeys(("wall", "partition", "column", "poche", "parapet"), "wall"),
    **{"door": "door", "window": "window", "room": "room"},
    **dict.fromkeys(("furniture", "fittings", "stairs", "tiles", "overhead", "finish"), "contents"),
    **dict.fromkeys(("services", "site", "planting", "hatch", "facade", "roof"), "contents"),
    **dict.fromkeys(("dimensions", "grid", "notes", "lettering", "frame"), "annotation"),
}
LAYERS = tuple(ROLES)

Points = Sequence[complex] | np.ndarray


class Line(NamedTuple):
    """A polyline on one of LAYERS."""

    points: np.ndarray
    layer: str
    closed: bool
    style: Style
    block: int  # the number of the symbol that it is part of, or 0
    view: str  # one of VIEW_KINDS


@dataclass
class Canvas:
    """Lines, texts and the true regions of a view or a whole sheet, in metres."""

    rng: Random
    view: str = "plan"
    lines: list[Line] = field(default_factory=list)
    texts: list[tuple[complex, str]] = field(default_factory=list)
    regions: list[tuple[np.ndarray, str]] = field(default_factory=list)  # painted in this order
    rooms: list[np.ndarray] = field(default_factory=list)  # the outline of each

    def pen(self, layer: str, origin: complex = 0, along: complex = 1, flip: bool = False) -> "Pen":
        """A pen that draws on a layer, in a frame whose x axis runs `along` from `origin`."""
        return Pen(self, layer, origin, along, flip)

    def paint(self, shape: shapely.Geometry, region: str, holes: str) -> None:
        """Record that a shape is this region, and that its holes are another."""
        for part in polygons_of(shape):
            outer, *inner = rings_of(part)
            self.regions += [(outer, region), *((ring, holes) for ring in inner)]

    def add(self, other: "Canvas", move: Callable[[np.ndarray], np.ndarray]) -> None:
        """Add all of another canvas, with its points moved."""
        self.lines += [Line(move(line.points), *line[1:]) for line in other.lines]
        self.texts += [(move(np.array([at]))[0], text) for at, text in other.texts]
        self.regions += [(move(ring), region) for ring, region in other.regions]
        self.rooms += map(move, other.rooms)

    def bounds(self) -> tuple[complex, complex]:
        """The lower left and upper right corners of the box round the lines."""
        points = np.concatenate([line.points for line in self.lines] or [np.zeros(1, complex)])
        low = complex(points.real.min(), points.imag.min())
        return low, complex(points.real.max(), points.imag.max())


@dataclass
class Pen:
    """Draws on a canvas, in a frame of its own."""

    canvas: Canvas
    layer: str
    origin: complex = 0
    along: complex = 1
    flip: bool = False  # whether y is mirrored
    style: Style = "line"
    block: int = 0

    def at(self, origin: complex, along: complex = 1, flip: bool = False) -> "Pen":
        """The same pen, in a frame within its own."""
        turn = self.along * (np.conj(along) if self.flip else along)
        place = complex(self.placed([origin])[0])
        return Pen(self.canvas, self.layer, place, turn, flip != self.flip, self.style, self.block)

    def styled(self, style: Style) -> "Pen":
        """The same pen, with another style of line."""
        return Pen(self.canvas, self.layer, self.origin, self.along, self.flip, style, self.block)

    def as_symbol(self) -> "Pen":
        """The same pen, whose lines are all of one new symbol."""
        pen = self.styled(self.style)
        pen.block = self.canvas.rng.randrange(1, 10**9)
        return pen

    def placed(self, points: Points) -> np.ndarray:
        """Points of this frame, on the canvas."""
        own = np.asarray(points, complex)
        return (own.conj() if self.flip else own) * self.along + self.origin

    def line(self, points: Points, closed: bool = False) -> None:
        """Draw a polyline."""
        self._add([self.placed(points)], closed)

    def segments(self, starts: Points, ends: Points) -> None:
        """Draw many straight lines."""
        self._add(np.c_[self.placed(starts), self.placed(ends)], False)

    def _add(self, lines: Iterable[np.ndarray], closed: bool) -> None:
        rest = self.layer, closed, self.style, self.block, self.canvas.view
        self.canvas.lines += [Line(points, *rest) for points in lines]

    def box(self, low: complex, high: complex, crossed: bool = False) -> None:
        """Draw a rectangle, perhaps with its diagonals."""
        corners = corners_of(low, high)
        self.line(corners, closed=True)
        if crossed:
            self.segments(corners[:2], corners[2:])

    def arc(self, centre: complex, radius: float, start: float, end: float, sides: int = 8) -> None:
        """Draw an arc between two angles."""
        self.line(centre + radius * np.exp(1j * np.linspace(start, end, sides + 1)))

    def oval(self, centre: complex, radius: float, other: float | None = None) -> None:
        """Draw a circle, or an ellipse with a second radius along y."""
        self.line(centre + radius * _CIRCLE.real + 1j * (other or radius) * _CIRCLE.imag, True)

    def outline(self, shape: shapely.Geometry) -> None:
        """Draw a shapely shape's lines or boundary."""
        for part in shapely.get_parts(shapely.get_parts(shape)):
            if part.geom_type == "Polygon" and not part.is_empty:
                self._add(map(self.placed, rings_of(part)), True)
            elif part.geom_type in ("LineString", "LinearRing") and not part.is_empty:
                self.line(as_complex(shapely.get_coordinates(part)))

    def hatch(
        self, shape: shapely.Geometry, spacing: float, direction: complex, most: int = 400
    ) -> None:
        """Fill a shape with parallel lines, as a hatch is when it has been exploded."""
        if shape.is_empty:
            return
        local = as_complex(shapely.get_coordinates(shape)) / direction
        spacing = max(spacing, np.ptp(local.imag) / most)
        rows = 1j * np.arange(local.imag.min() + spacing / 2, local.imag.max(), spacing)
        ends = (rows[:, None] + [local.real.min(), local.real.max()]) * direction
        if len(ends):
            lines = shapely.multilinestrings(np.stack([ends.real, ends.imag], -1))
            parts = shapely.get_parts(shapely.intersection(lines, shape))
            parts = parts[shapely.get_num_points(parts) == 2]
            tips = as_complex(shapely.get_coordinates(parts))
            self.segments(tips[::2], tips[1::2])

    def text(self, at: complex, words: str) -> None:
        """Write a text."""
        self.canvas.texts.append((complex(self.placed([at])[0]), words))


_CIRCLE = np.exp(2j * np.pi * np.arange(14) / 14)


def heading(run: complex) -> complex:
    """A vector scaled to length 1."""
    return complex(unit(run))


def corners_of(low: complex, high: complex) -> np.ndarray:
    """The corners of a rectangle."""
    return np.array([low, complex(high.real, low.imag), high, complex(low.real, high.imag)])


def shape_of(points: np.ndarray) -> shapely.Polygon:
    """The polygon with these complex corners."""
    return shapely.polygons(np.c_[points.real, points.imag])


def polygons_of(shape: shapely.Geometry) -> list[shapely.Polygon]:
    """The polygons that any shape holds."""
    return [each for each in shapely.get_parts(shapely.get_parts(shape)) if each.area > 1e-5]


def rings_of(shape: shapely.Polygon) -> list[np.ndarray]:
    """A polygon's outline and holes, as complex corners."""
    return [as_complex(shapely.get_coordinates(ring))[:-1] for ring in shapely.get_rings(shape)]


def grown(shape: shapely.Geometry, by: float) -> shapely.Geometry:
    """A shape offset outwards, or for a negative distance inwards, with sharp corners."""
    return shapely.buffer(shape, by, join_style="mitre", mitre_limit=3)
