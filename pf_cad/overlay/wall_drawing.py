"""Drawing a storey: its walls, a symbol for each door and window, and what was not entered."""

from collections.abc import Iterator

import numpy as np
import shapely

from pf_cad.building.cuts import Cut
from pf_cad.building.storeys import Storey
from pf_cad.geometry import as_complex, as_pairs, as_point, direction_of, polygon, ring_of
from pf_cad.overlay.items import (
    DOOR_LAYER,
    EDGE_LAYER,
    FILL_LAYER,
    VOID_LAYER,
    WALL_LAYER,
    WINDOW_LAYER,
    Fill,
    Item,
    Line,
)

# In metres:
LEAF = 0.04  # the thickness of a door
GLAZING = 0.05
WIDEST_LEAF = 1.35  # a wider hinged door would have two
HATCH_PITCH = 0.2
SHORTEST_EDGE = 0.3

ARC_SIDES = 16


def draw_walls(storey: Storey) -> Iterator[Item]:
    """The items that show a storey's walls and openings, and the spaces that nobody entered."""
    for part in shapely.get_parts(storey.at_knee_height):
        holes = (ring_of(hole, counter_clockwise=False) for hole in part.interiors)
        if part.area:
            rings = (ring_of(part.exterior), *holes)
            yield Fill(FILL_LAYER, rings)
            yield from (Line(WALL_LAYER, ring, closed=True) for ring in rings)
    for cut in storey.cuts:
        yield from symbol_of(cut)
    direction = direction_of(storey.rooms)
    for void in storey.voids:
        yield from lines_of(_hatching(void.shape, direction), VOID_LAYER)
    outdoors = [polygon(room).boundary for room in storey.rooms if room.type == "balcony"]
    edges = (
        shapely.union_all(outdoors).difference(storey.solid.buffer(0.02, quad_segs=1))
        if outdoors
        else None
    )
    yield from (
        line
        for line in lines_of(edges, EDGE_LAYER)
        if shapely.LineString(line.points).length > SHORTEST_EDGE
    )


def lines_of(shape: shapely.Geometry | None, layer: str, is_dashed: bool = False) -> Iterator[Line]:
    """The lines in a shape, which may be a collection."""
    for part in shapely.get_parts(shape):
        if part.geom_type == "LineString" and part.length:
            yield Line(layer, tuple(part.coords), is_dashed=is_dashed)


def _hatching(shape: shapely.Polygon, direction: complex) -> shapely.Geometry:
    slant = direction * np.exp(0.25j * np.pi)
    local = as_complex(shapely.get_coordinates(shape)) / slant
    rows = 1j * np.arange(local.imag.min(), local.imag.max(), HATCH_PITCH)[:, None]
    ends = (rows + np.array([local.real.min(), local.real.max()])) * slant
    return shapely.multilinestrings(shapely.linestrings(as_pairs(ends))).intersection(shape)


def symbol_of(cut: Cut) -> Iterator[Line]:
    """The symbol of an opening. A door swings only if its hinge and swing were both recorded."""
    width, middle = cut.width, cut.depth / 2
    layer = WINDOW_LAYER if cut.kind == "window" else DOOR_LAYER

    def line(along: object, through: object, closed: bool = False) -> Line:
        points = cut.at(np.asarray(along), np.asarray(through))
        return Line(layer, tuple(map(as_point, points)), closed)

    def box(first: float, last: float, near: float, far: float) -> Line:
        return line([first, last, last, first], [near, near, far, far], closed=True)

    if cut.kind == "opening":
        yield line([0, width], middle)._replace(is_dashed=True)
    elif cut.kind == "window":
        yield box(0, width, 0, max(cut.depth, GLAZING))
        half = min(GLAZING, cut.depth / 3) / 2
        yield from (line([0, width], middle + side) for side in (-half, half))
    elif cut.swing == "slides":
        yield box(0, 0.55 * width, middle - LEAF, middle)
        yield box(0.45 * width, width, middle, middle + LEAF)
    elif cut.swing == "folds":
        leaves = 4 if width > WIDEST_LEAF else 2
        zigzag = middle - np.arange(leaves + 1) % 2 * 0.35 * width / leaves
        yield line(np.linspace(0, width, leaves + 1), zigzag)
    elif cut.swing and cut.hinge:
        radius = width / 2 if cut.hinge == "both" else width
        hinges = {"start": [(0.0, 1)], "end": [(width, -1)]}.get(cut.hinge, [(0.0, 1), (width, -1)])
        ways = {"in": [(0.0, -1)], "out": [(cut.depth, 1)]}.get(
            cut.swing, [(middle, -1), (middle, 1)]
        )
        arc = radius * np.exp(1j * np.linspace(0, np.pi / 2, ARC_SIDES + 1))
        for at, towards in hinges:
            for face, side in ways:
                yield box(at, at + towards * LEAF, face, face + side * radius)
                yield line(at + towards * arc.real, face + side * arc.imag)
    else:
        yield box(0, width, middle - LEAF / 2, middle + LEAF / 2)
