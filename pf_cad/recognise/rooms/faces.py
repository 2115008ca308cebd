"""The faces that a drawing's wall lines enclose, once near misses and openings are closed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs, as_shapes, unit
from pf_cad.limits import MOST_CROSSINGS
from pf_cad.recognise.doors.symbols import Symbol, spans_of
from pf_cad.recognise.polygonise import (
    NARROWEST_ROOM,
    contains_any,
    polygonise,
    surrounds_a_room,
    widths_of,
)
from pf_cad.recognise.rooms.gaps import (
    NARROWEST_DOOR,
    WIDEST_SURE_GAP,
    Bridge,
    bridge_double_walls,
    bridge_single_lines,
)
from pf_cad.recognise.segments import TOUCH, Segments, connected_labels, lines_between

# In metres:
LONGEST_LEAF = 1.3  # a longer line on a door layer is a wall, if other doors have swings
SYMBOL_ON_WALL, SYMBOL_ON_BRIDGE, SYMBOL_MARKS_BRIDGE = 0.15, 0.3, 0.4  # greatest distances
STRAIGHTNESS = 0.004  # by which a face is simplified
SMALLEST_FACE = 1e-3  # square metres
# Clutter is a cluster of short strokes that is narrow, and has many segments.
CLUTTER_STROKE, CLUTTER_WIDTH, CLUTTER_SEGMENTS = 0.7, 2.0, 12
MIN_CLUTTERED = 50  # strokes, in a drawing that is searched for clutter
TANGLE_SAMPLES = 300  # segments whose crossings are counted


@dataclass(frozen=True)
class Faces:
    """The polygons between wall lines, and what closed them."""

    shapes: np.ndarray
    bridges: list[Bridge]
    walls: Segments  # all that was used, drawn or not
    wall_symbols: list[Symbol]  # lines on a door layer that turned out to be walls


def find_faces(
    drawn: Segments, dashed: Segments, symbols: Sequence[Symbol], names: np.ndarray
) -> Faces:
    """The faces of the `drawn` lines, with gaps closed by symbols, `dashed` lines and bridges.

    `names` holds the points at which rooms' names stand.
    """
    _refuse_a_tangle(drawn)
    drawn = _without_clutter(drawn)
    found = bridge_double_walls(drawn)
    bridges = [bridge for bridge in found if bridge.kind != "outer"]
    fillers, wall_symbols = _symbols_in_gaps(drawn, bridges, symbols)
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
    needed = _needed_bridges(bridges, shapes, symbols, names)
    if len(needed) < len(bridges):
        shapes = _enclosed(walls + _spans(needed))
    return Faces(shapes, needed, walls + _spans(needed), wall_symbols)


def _spans(bridges: Sequence[Bridge]) -> Segments:
    return Segments.from_spans([span for bridge in bridges for span in bridge.spans])


def _symbols_in_gaps(
    drawn: Segments, bridges: list[Bridge], symbols: Sequence[Symbol]
) -> tuple[Segments, list[Symbol]]:
    """The spans of the symbols that close a gap by themselves, and the symbols that are walls."""
    spans = spans_of(symbols)
    owners = np.repeat(np.arange(len(symbols)), [len(symbol.spans) for symbol in symbols])
    covered = drawn.runs_along(spans.starts, spans.ends, SYMBOL_ON_WALL)
    covered |= _spans(bridges).runs_along(spans.starts, spans.ends, SYMBOL_ON_BRIDGE)
    wanted = ~np.isin(owners, owners[covered])
    # Of a swing's two radii, the door is the one that reaches a wall with both ends.
    tip_touches = np.isin(np.arange(2 * len(spans)), drawn.near(spans.tips, SYMBOL_ON_WALL)[0])
    is_only_span = np.bincount(owners, minlength=len(symbols))[owners] == 1
    wanted &= tip_touches.reshape(2, -1).all(0) | is_only_span
    walls = []
    if any(symbol.has_swing for symbol in symbols):
        used = (symbols[number] for number in np.unique(owners[wanted]))
        walls = [s for s in used if s.is_line and s.kind == "door" and s.width > LONGEST_LEAF]
    return spans.where(wanted), walls


def _enclosed(walls: Segments) -> np.ndarray:
    """The faces that the segments enclose, though they miss each other by up to TOUCH."""
    if len(walls) < 3:
        return np.zeros(0, object)
    # Ends that do not meet another exactly are run on a little, so that they cross what they meant
    # to meet. One beside a parallel line gets a tick across, as running on would never cross it.
    tips, directions = walls.tips.round(7), walls.tip_directions
    _, groups, counts = np.unique(tips, return_inverse=True, return_counts=True)
    lone = np.flatnonzero(counts[groups] == 1)
    tip, other = walls.near(tips[lone], TOUCH)
    beside = abs((walls.directions[other] / directions[lone[tip]]).imag) < 0.7  # under 45 degrees
    ticked = np.unique(lone[tip[beside & (other != lone[tip] % len(walls))]])
    ticks = [tips[ticked] + side * 1.2j * TOUCH * directions[ticked] for side in (1, -1)]
    # A finished corner is not run on, so an end that stops short of it is linked to it.
    corners = tips[counts[groups] > 1]
    misses, nearest = KDTree(as_pairs(corners)).query(as_pairs(tips[lone]))
    linked = misses < TOUCH
    lines = np.r_[
        lines_between(*tips.reshape(2, -1)),
        lines_between(tips[lone], tips[lone] + directions[lone] * 1.3 * TOUCH),
        lines_between(*ticks),
        lines_between(tips[lone[linked]], corners[nearest[linked]]),
    ]
    faces = polygonise(lines)
    return shapely.simplify(faces[shapely.area(faces) > SMALLEST_FACE], STRAIGHTNESS)


def _without_clutter(lines: Segments) -> Segments:
    """The lines less small, busy clusters of short ones, which furniture makes by the thousand."""
    lines = lines.where(np.argsort(lines.strokes, kind="stable"))
    strokes, firsts, stroke = np.unique(lines.strokes, return_index=True, return_inverse=True)
    if len(strokes) < MIN_CLUTTERED:
        return lines
    starts, ends = as_pairs(lines.starts), as_pairs(lines.ends)
    lows = np.minimum.reduceat(np.minimum(starts, ends), firsts) - TOUCH
    highs = np.maximum.reduceat(np.maximum(starts, ends), firsts) + TOUCH
    boxes = shapely.box(*lows.T, *highs.T)
    short = np.maximum.reduceat(lines.lengths, firsts) < CLUTTER_STROKE
    touching = np.flatnonzero(short)[shapely.STRtree(boxes[short]).query(boxes[short])]
    clusters = connected_labels(len(boxes), *touching)
    long = lines.where(~short[stroke])
    on_a_wall = np.isin(clusters, clusters[short][long.tree.query(boxes[short], "intersects")[0]])
    cluster_lows, cluster_highs = np.full_like(lows, np.inf), np.full_like(highs, -np.inf)
    np.minimum.at(cluster_lows, clusters, lows)
    np.maximum.at(cluster_highs, clusters, highs)
    small = (cluster_highs - cluster_lows).max(1)[clusters] < CLUTTER_WIDTH
    busy = np.bincount(clusters[stroke], minlength=len(boxes))[clusters] > CLUTTER_SEGMENTS
    return lines.where(~(short & small & busy & ~on_a_wall)[stroke])


def _refuse_a_tangle(walls: Segments) -> None:
    """Raise InputError if, by a sample, the lines cross too often to be polygonised."""
    step = max(len(walls) // TANGLE_SAMPLES, 1)
    if len(walls.tree.query(walls.lines[::step], "crosses")[0]) * step / 2 > MOST_CROSSINGS:
        cause = f"its lines cross each other over {MOST_CROSSINGS} times"
        raise InputError(f"{cause}; put the walls on a layer named WALLS")


def _needed_bridges(
    bridges: list[Bridge], shapes: np.ndarray, symbols: Sequence[Symbol], names: np.ndarray
) -> list[Bridge]:
    """The bridges less those that close nothing, or only cut an alcove off a room."""
    if not bridges or not len(shapes):
        return []
    tree = shapely.STRtree(shapes)
    middles = np.array([bridge.middle for bridge in bridges])
    normals = 1j * unit(np.array([bridge.end - bridge.start for bridge in bridges]))
    offsets = normals * (np.array([abs(bridge.across) for bridge in bridges]) / 2 + 0.05)
    sides = np.full((2, len(bridges)), -1)  # the face on either side, or -1 for the outside
    for side, probes in zip(sides, (middles + offsets, middles - offsets), strict=True):
        bridge, face = tree.query(as_shapes(probes), "within")
        side[bridge] = face
    wide = widths_of(shapes) >= NARROWEST_ROOM
    indoors = np.r_[wide & ~surrounds_a_room(shapes, wide), False][sides].all(0)
    named = np.r_[contains_any(shapes, names), False][sides].all(0)
    marked = spans_of(symbols).runs_along(
        middles - 1j * normals, middles + 1j * normals, SYMBOL_MARKS_BRIDGE
    )
    # A notch in one room's outline looks like a wall's end, but has no wall behind it.
    behind = np.array([bridge.start + bridge.across / 2 for bridge in bridges]) + 0.03j * normals
    from_notch = np.array([bridge.across != 0 for bridge in bridges])
    from_notch[tree.query(as_shapes(behind), "within")[0]] = False
    no_doors = not (symbols or len(names) or any(bridge.kind == "sure" for bridge in bridges))
    doors_are_drawn = any(symbol.has_swing for symbol in symbols)

    def is_needed(number: int, bridge: Bridge) -> bool:
        if bridge.kind in ("sure", "dashed") and bridge.length < NARROWEST_DOOR:
            return True
        if sides[0, number] == sides[1, number] or (sides[:, number].min() >= 0 and no_doors):
            return False
        is_sure = bridge.kind == "sure" and not from_notch[number]
        if is_sure or not indoors[number] or marked[number]:
            return True
        if named[number]:
            return bridge.kind != "outer"
        if from_notch[number] or doors_are_drawn:
            return False
        return bridge.kind == "doubtful" and bridge.length <= WIDEST_SURE_GAP

    return [bridge for number, bridge in enumerate(bridges) if is_needed(number, bridge)]
