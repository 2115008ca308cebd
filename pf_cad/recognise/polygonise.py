"""The areas that wall lines enclose, once near misses and openings are closed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs, as_shapes, unit
from pf_cad.limits import MOST_CROSSINGS
from pf_cad.recognise.gaps import WIDEST_SURE_GAP, Bridge, bridge_double_walls, bridge_single_lines
from pf_cad.recognise.segments import TOUCH, Segments, components, lines_between
from pf_cad.recognise.symbols import Symbol

NARROWEST_ROOM = 0.55  # metres; anything narrower is the inside of a wall
NARROWEST_DOOR = 0.35  # a smaller gap is a slip of the pen
LONGEST_LEAF = 1.3
LARGEST_TABLE = 2.5  # square metres


@dataclass(frozen=True)
class Faces:
    shapes: np.ndarray
    bridges: list[Bridge]
    walls: Segments  # all that was used, drawn or not
    wall_symbols: list[Symbol]  # lines on a door layer that turned out to be walls


def widths_of(shapes: np.ndarray) -> np.ndarray:
    """The diameter of the largest circle in each shape. Where a shape is plainly thin or plainly
    wide, its mean width, which is never more, stands in."""
    widths = 2 * shapely.area(shapes) / shapely.length(shapes)
    unclear = (widths > 0.1) & (widths < 1.25)
    widths[unclear] = 2 * shapely.length(shapely.maximum_inscribed_circle(shapes[unclear], 0.04))
    return widths


def holds(shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether each shape has any of these shapely points inside it."""
    return np.isin(np.arange(len(shapes)), shapely.STRtree(points).query(shapes, "contains")[0])


def find_faces(
    drawn: Segments, dashed: Segments, symbols: Sequence[Symbol], names: np.ndarray
) -> Faces:
    _refuse_a_tangle(drawn)
    drawn = _without_clutter(drawn)
    found = bridge_double_walls(drawn)
    bridges = [bridge for bridge in found if bridge.kind != "outer"]
    fillers, wall_symbols = _fillers(drawn, bridges, symbols)
    walls = drawn + fillers
    dashed = dashed.where(~walls.runs_along(dashed.starts, dashed.ends, TOUCH))
    bridges += [
        Bridge(a, b, kind="dashed") for a, b in zip(dashed.starts, dashed.ends, strict=True)
    ]
    bridges += bridge_single_lines(walls + _spans(bridges))
    shapes = _enclosed(walls + _spans(bridges))
    outer = [bridge for bridge in found if bridge.kind == "outer"]
    middles = as_shapes(np.array([bridge.middle for bridge in outer], complex))
    indoors = set(shapely.STRtree(shapes).query(middles, "intersects")[0].tolist())
    if outer := [bridge for number, bridge in enumerate(outer) if number not in indoors]:
        bridges += outer
        shapes = _enclosed(walls + _spans(bridges))
    needed = _needed(bridges, shapes, symbols, names)
    if len(needed) < len(bridges):
        shapes = _enclosed(walls + _spans(needed))
    return Faces(shapes, needed, walls + _spans(needed), wall_symbols)


def _spans(bridges: Sequence[Bridge]) -> Segments:
    return Segments.undrawn([span for bridge in bridges for span in bridge.spans])


def _fillers(
    drawn: Segments, bridges: list[Bridge], symbols: Sequence[Symbol]
) -> tuple[Segments, list[Symbol]]:
    """The spans of those symbols that stand in a gap which nothing else closes."""
    spans = Segments.undrawn([span for symbol in symbols for span in symbol.spans])
    owners = np.repeat(np.arange(len(symbols)), [len(symbol.spans) for symbol in symbols])
    covered = drawn.runs_along(spans.starts, spans.ends, 0.15)
    covered |= _spans(bridges).runs_along(spans.starts, spans.ends, 0.3)
    wanted = ~np.isin(owners, owners[covered])
    # Of a swing's two radii, the door is the one that reaches a wall with both ends.
    touching = (
        np.isin(np.arange(2 * len(spans)), drawn.near(spans.tips, 0.15)[0]).reshape(2, -1).all(0)
    )
    wanted &= touching | (np.bincount(owners, minlength=len(symbols))[owners] == 1)
    any_swing = any(symbol.swings for symbol in symbols)
    walls = [
        symbols[n]
        for n in np.unique(owners[wanted])
        if symbols[n].is_line and symbols[n].kind == "door"
    ]
    return spans.where(wanted), [s for s in walls if any_swing and s.width > LONGEST_LEAF]


def _enclosed(walls: Segments) -> np.ndarray:
    if len(walls) < 3:
        return np.zeros(0, object)
    # Ends that do not meet another exactly are run on a little, so that they cross what they meant
    # to meet. One beside a parallel line gets a tick across, as running on would never cross it.
    tips, directions = walls.tips.round(7), walls.tip_directions
    _, groups, counts = np.unique(tips, return_inverse=True, return_counts=True)
    lone = np.flatnonzero(counts[groups] == 1)
    tip, other = walls.near(tips[lone], TOUCH)
    beside = abs((walls.directions[other] / directions[lone[tip]]).imag) < 0.7
    ticked = np.unique(lone[tip[beside & (other != lone[tip] % len(walls))]])
    ticks = [tips[ticked] + side * 1.2j * TOUCH * directions[ticked] for side in (1, -1)]
    # A finished corner is not run on, so an end that stops short of it is led there.
    corners = tips[counts[groups] > 1]
    misses, nearest = KDTree(as_pairs(corners)).query(as_pairs(tips[lone]))
    led = misses < TOUCH
    lines = np.r_[
        lines_between(*tips.reshape(2, -1)),
        lines_between(tips[lone], tips[lone] + directions[lone] * 1.3 * TOUCH),
        lines_between(*ticks),
        lines_between(tips[lone[led]], corners[nearest[led]]),
    ]
    noded = shapely.get_parts(shapely.union_all(shapely.multilinestrings(lines)))
    faces = shapely.get_parts(shapely.polygonize(noded))
    return shapely.simplify(faces[shapely.area(faces) > 1e-3], 0.004)


def _without_clutter(lines: Segments) -> Segments:
    """Leave out small, busy knots of short lines, which furniture makes by the thousand."""
    lines = lines.where(np.argsort(lines.strokes, kind="stable"))
    lows = np.minimum(as_pairs(lines.starts), as_pairs(lines.ends))
    highs = np.maximum(as_pairs(lines.starts), as_pairs(lines.ends))
    strokes, firsts, stroke = np.unique(lines.strokes, return_index=True, return_inverse=True)
    if len(strokes) < 50:
        return lines
    boxes = shapely.box(
        *np.minimum.reduceat(lows, firsts).T - TOUCH, *np.maximum.reduceat(highs, firsts).T + TOUCH
    )
    short = np.maximum.reduceat(lines.lengths, firsts) < 0.7
    knots = components(
        len(boxes), *np.flatnonzero(short)[shapely.STRtree(boxes[short]).query(boxes[short])]
    )
    long = lines.where(~short[stroke])
    on_a_wall = np.isin(knots, knots[short][long.tree.query(boxes[short], "intersects")[0]])
    bounds = shapely.bounds(boxes)
    extents = np.full((len(boxes), 4), -np.inf)
    np.maximum.at(extents, knots, bounds * [-1, -1, 1, 1])
    small = (extents[:, :2] + extents[:, 2:]).max(1)[knots] < 2
    busy = np.bincount(knots[stroke], minlength=len(boxes))[knots] > 12
    return lines.where(~(short & small & busy & ~on_a_wall)[stroke])


def _refuse_a_tangle(walls: Segments) -> None:
    step = max(len(walls) // 300, 1)
    if len(walls.tree.query(walls.lines[::step], "crosses")[0]) * step / 2 > MOST_CROSSINGS:
        cause = f"its lines cross each other over {MOST_CROSSINGS} times"
        raise InputError(f"{cause}; put the walls on a layer named WALLS")


def _needed(
    bridges: list[Bridge], shapes: np.ndarray, symbols: Sequence[Symbol], names: np.ndarray
) -> list[Bridge]:
    """Leave out the bridges that close nothing, and those that only cut an alcove off a room."""
    if not bridges or not len(shapes):
        return []
    middles = np.array([bridge.middle for bridge in bridges])
    normals = 1j * unit(np.array([bridge.end - bridge.start for bridge in bridges]))
    offsets = normals * (np.array([abs(bridge.across) for bridge in bridges]) / 2 + 0.05)
    sides = np.full((2, len(bridges)), -1)
    for side, probes in zip(sides, (middles + offsets, middles - offsets), strict=True):
        bridge, face = shapely.STRtree(shapes).query(as_shapes(probes), "within")
        side[bridge] = face
    roomy = widths_of(shapes) >= NARROWEST_ROOM
    indoors = np.r_[roomy & ~surround(shapes, roomy), False][sides].all(0)
    named = np.r_[holds(shapes, names), False][sides].all(0)
    marks = Segments.undrawn([span for symbol in symbols for span in symbol.spans])
    marked = marks.runs_along(middles - 1j * normals, middles + 1j * normals, 0.4)
    # A notch in one room's outline looks like a wall's end, but has no wall behind it.
    behind = np.array([bridge.start + bridge.across / 2 for bridge in bridges]) + 0.03j * normals
    walled = shapely.STRtree(shapes).query(as_shapes(behind), "within")[0]
    stub = np.array([bridge.across != 0 for bridge in bridges])
    stub[walled] = False
    no_doors = not (symbols or len(names) or any(bridge.kind == "sure" for bridge in bridges))
    doors_are_drawn = any(symbol.swings for symbol in symbols)

    def is_needed(number: int, bridge: Bridge) -> bool:
        if bridge.kind in ("sure", "dashed") and bridge.length < NARROWEST_DOOR:
            return True
        if sides[0, number] == sides[1, number] or (sides[:, number].min() >= 0 and no_doors):
            return False
        if (bridge.kind == "sure" and not stub[number]) or not indoors[number] or marked[number]:
            return True
        if named[number]:
            return bridge.kind != "outer"
        if stub[number]:
            return False
        return (
            bridge.kind == "doubtful" and not doors_are_drawn and bridge.length <= WIDEST_SURE_GAP
        )

    return [bridge for number, bridge in enumerate(bridges) if is_needed(number, bridge)]


def filled(shapes: np.ndarray) -> np.ndarray:
    return shapely.polygons(shapely.get_exterior_ring(shapes))


def surround(shapes: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Whether each face has a hole that holds an `inner` face larger than a table."""
    holed = np.flatnonzero(shapely.get_num_interior_rings(shapes) > 0)
    centres = shapely.point_on_surface(shapes[inner])
    face, held = shapely.STRtree(centres).query(filled(shapes[holed]), "contains")
    others = np.flatnonzero(inner)[held]
    large = (others != holed[face]) & (shapely.area(shapes[others]) > LARGEST_TABLE)
    return np.isin(np.arange(len(shapes)), holed[face[large]])
