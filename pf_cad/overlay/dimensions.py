"""Dimensions: of each room's walls, inside it, and of the whole storey, outside it.

The storey must stand square on its sheet. Lengths are metres.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import shapely

from pf_cad.building.envelope import rings_of
from pf_cad.building.measures import Measures
from pf_cad.building.storeys import Storey
from pf_cad.geometry import as_pairs, as_point, polygon, unit
from pf_cad.model import Piece, Point
from pf_cad.overlay.items import DIMENSION_LAYER, TEXT_GAP, Dimension
from pf_cad.overlay.lettering import Clearance, boxes_at, size_of

STRAIGHT = 0.01  # by which a corner may be out of line, and be none
SAME_LENGTH = 0.02  # within which one dimension serves two opposite walls
SHORTEST_STEP = 0.45  # of the outside, that gets a dimension
MOST_IN_A_ROOM = 6
PARALLEL = 0.1  # the sine of the angle
# In letter heights:
INSETS = (2.4, 3.6, 5.2, 7.0, 9.0)  # of a dimension from its wall
FIRST_ROW, ROW_PITCH = 5.5, 3.5  # outside the building
ALONG = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12, 0.88])
CROSSING_COST, TEXT_COST, INSET_COST = 0.25, 2.0, 0.3
MOST_COST = 4.5

Side = tuple[complex, complex]  # with its room on the left


def room_dimensions(
    room: Piece,
    own: Sequence[tuple[Point, Point]],
    height: float,
    measures: Measures,
    clearance: Clearance,
) -> Iterator[Dimension]:
    """A dimension for each of a room's longer walls, and for the user's `own` that run as they do.

    Of opposite walls that are as long, the one with most room beside it is chosen.
    """
    shape = polygon(room)
    ring = next(rings_of(shapely.Polygon(room.outline).simplify(STRAIGHT)))
    walls = sorted(pairwise((*ring, ring[0])), key=lambda side: -abs(side[1] - side[0]))
    groups: list[list[Side]] = []
    for side in walls[: 4 * MOST_IN_A_ROOM]:
        if (group := next((g for g in groups if _are_alike(g[0], side)), None)) is None:
            groups.append(group := [])
        group.append(side)
    # One of each direction comes first, so that a small room gets its width and its depth.
    across = next((g for g in groups if not _are_parallel(g[0], groups[0][0])), groups[0])
    groups = [
        groups[0],
        *([across] if across is not groups[0] else []),
        *(g for g in groups[1:] if g is not across),
    ][:MOST_IN_A_ROOM]
    for start, end in ((complex(*a), complex(*b)) for a, b in own if a != b):
        is_square = any(_are_parallel(group[0], (start, end)) for group in groups)
        if is_square and not any(
            _are_alike(wall, (start, end)) for wall in (*walls, *(g[0] for g in groups))
        ):
            groups.append([(start, end), (end, start)])
    for group in groups:
        options = [_placed(side, shape, height, measures, clearance) for side in group]
        cost, best = min(options, key=lambda option: option[0])
        if cost < MOST_COST:
            clearance.take([best])
            yield best


def _are_parallel(one: Side, other: Side) -> bool:
    return bool(abs((unit(one[1] - one[0]) / unit(other[1] - other[0])).imag) < PARALLEL)


def _are_alike(one: Side, other: Side) -> bool:
    """Whether two sides are as long, and lie opposite each other."""
    apart = (sum(one) - sum(other)) / 2 / unit(one[1] - one[0])
    is_as_long = abs(abs(one[1] - one[0]) - abs(other[1] - other[0])) < SAME_LENGTH
    return is_as_long and _are_parallel(one, other) and abs(apart.real) < abs(one[1] - one[0]) / 2


def _dimension(
    start: complex, end: complex, offset: float, height: float, measures: Measures
) -> Dimension:
    """The dimension between two points, turned so that it reads from below or from the right."""
    if not -math.pi / 2 < cmath.phase(end - start) - 2 * PARALLEL <= math.pi / 2:
        start, end, offset = end, start, -offset
    text = measures.length(abs(end - start))
    return Dimension(DIMENSION_LAYER, as_point(start), as_point(end), offset, text, height)


def _placed(
    side: Side, shape: shapely.Polygon, height: float, measures: Measures, clearance: Clearance
) -> tuple[float, Dimension]:
    """The best place for a side's dimension in its room, with its cost."""
    plain = _dimension(*side, 1.0, height, measures)
    start, run = complex(*plain.start), complex(*plain.end) - complex(*plain.start)
    width, tall = size_of(plain.label)
    if width > abs(run):
        return math.inf, plain
    left = 1j * complex(unit(run))
    # A text above its line needs no room on the wall's side of it.
    offsets = plain.offset * height * (np.array(INSETS) - (plain.offset > 0))
    middles = start + left * (offsets[:, None] + (TEXT_GAP + 0.5) * height) + run * ALONG
    boxes = boxes_at(middles.ravel(), width, tall, cmath.phase(run))
    costs = TEXT_COST * clearance.costs(boxes, shape).reshape(middles.shape) + abs(ALONG - 0.5)
    costs[:, abs(ALONG - 0.5) * abs(run) + width / 2 > abs(run) / 2] = np.inf
    lines = shapely.linestrings(
        as_pairs(start + left * offsets[:, None] + run * np.array([0.03, 0.97]))
    )
    is_clear = shapely.contains(shape, lines) & ~clearance.cross_texts(lines)
    own = CROSSING_COST * np.minimum(clearance.crossings(lines), 8) + INSET_COST * np.arange(
        len(INSETS)
    )
    costs += np.where(is_clear, own, np.inf)[:, None] + 0.1 * (plain.offset < 0)
    row, column = np.unravel_index(costs.argmin(), costs.shape)
    return float(costs.min()), plain._replace(
        offset=float(offsets[row]), along=float(ALONG[column])
    )


def outer_dimensions(
    storey: Storey, bounds: Sequence[float], height: float, measures: Measures
) -> Iterator[Dimension]:
    """The overall width and depth, and a chain on each side where the outer wall steps.

    They stand clear of the `bounds`, which take in balconies and doors that open outwards.
    """
    main = max(shapely.get_parts(storey.footprint), key=shapely.area)
    ring = next(rings_of(shapely.Polygon(main.exterior).simplify(0.05)))
    exact = next(rings_of(main))
    box = np.array([complex(*bounds[:2]), complex(*bounds[2:])])
    for turn in (1, -1j, -1, 1j):  # the bottom, left, top and right, each seen as the bottom
        local, edge = ring / turn, (box / turn).imag.min()
        low, high = (exact / turn).real.min(), (exact / turn).real.max()
        runs = np.roll(local, -1) - local
        is_step = (abs(runs.imag) > SHORTEST_STEP) & (abs(runs.real) < PARALLEL * abs(runs.imag))
        tips = np.where(runs.imag < 0, local + runs, local)[is_step]
        rays = shapely.linestrings(as_pairs(np.c_[tips - 0.1j, tips.real + 1j * (edge - 1)] * turn))
        stops = [low]
        for each in np.sort(tips.real[~shapely.crosses(rays, main.buffer(-0.06))]).tolist():
            room = size_of(_dimension(0, high - low, 0, height, measures).label)[0]
            if each - stops[-1] > room and high - each > room:
                stops.append(each)
        rows = [[*stops, high]] if len(stops) > 1 else []
        rows += [[low, high]] if turn in (1, -1j) else []
        for number, row in enumerate(rows):
            offset = -height * (FIRST_ROW + number * ROW_PITCH)
            for ends in pairwise(row):
                start, end = (complex(each, edge) * turn for each in ends)
                yield _dimension(start, end, offset, height, measures)._replace(has_extensions=True)
