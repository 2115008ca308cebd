"""Which closed outlines are rooms, and not frames, perimeters, walls or furniture."""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_pairs
from pf_cad.recognise.polygonise import filled
from pf_cad.recognise.sheet import Sheet

CLOSING_GAP = 0.002  # of an outline's length: ends this near each other are one corner
NARROWEST_ROOM = 0.4  # metres, for an outline that no layer name vouches for
SMALLEST_ROOM = 0.05  # square metres


@dataclass(frozen=True)
class Outline:
    stroke: int
    shape: shapely.Polygon  # the largest lobe, if it crosses itself
    vouched: bool  # it lies on a layer for rooms
    gap: float  # that had to be closed
    crossing: complex | None  # where it crosses itself, if that cuts off more than a sliver


class Choice(NamedTuple):
    rooms: list[Outline]
    perimeters: list[shapely.Polygon]  # outlines that rooms mostly fill
    passed_over: list[Outline]  # on the rooms' layer, but with no sign of being one
    crossed: list[Outline]  # those that might be rooms, did they not cross themselves


def find_outlines(sheet: Sheet, drawn: np.ndarray | None = None) -> list[Outline]:
    """Of these strokes, or of all that might be rooms. This needs no knowledge of the units."""
    vouched = sheet.roles == "room"
    if drawn is None:
        drawn = np.isin(sheet.roles, ("", "room", "wall")) & (sheet.styles != "mark")
        drawn &= vouched | ~(sheet.in_block | sheet.hidden)
    drawn = drawn & (np.diff(sheet.firsts) >= 3)
    sizes, firsts = np.diff(sheet.firsts), sheet.firsts[:-1]
    gaps = abs(sheet.points[firsts + sizes - 1] - sheet.points[firsts]) * ~sheet.closed
    lengths = np.bincount(sheet.segments.strokes, sheet.segments.lengths, len(sizes))
    meets = gaps <= CLOSING_GAP * lengths
    corners = sizes - (meets & ~sheet.closed)
    drawn &= (meets & (corners >= 3)) | (vouched & (sizes >= 4) & (gaps <= 0.6 * lengths))
    strokes = np.flatnonzero(drawn)
    if not len(strokes):
        return []
    ring = np.repeat(np.arange(len(strokes)), corners[strokes])
    point = (
        np.arange(len(ring))
        + (firsts[strokes] - np.cumsum(corners[strokes]) + corners[strokes])[ring]
    )
    shapes = shapely.polygons(shapely.linearrings(as_pairs(sheet.points[point]), indices=ring))
    valid = shapely.is_valid(shapes)
    shapes[valid] = shapely.remove_repeated_points(shapes[valid])
    outlines = []
    for stroke, shape, is_valid in zip(strokes.tolist(), shapes, valid, strict=True):
        if mended := (shape, None) if is_valid else _mended(shape):
            gap = 0.0 if meets[stroke] else gaps[stroke]
            outlines.append(Outline(stroke, mended[0], bool(vouched[stroke]), gap, mended[1]))
    return outlines


def _mended(shape: shapely.Polygon) -> tuple[shapely.Polygon, complex | None] | None:
    lobes = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape)))
    areas = shapely.area(lobes)
    if not areas.any():
        return None
    where = re.search(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(shape))
    serious = where and areas.max() < 0.995 * areas.sum()
    return lobes[areas.argmax()], complex(
        *map(float, where.groups())
    ) if where and serious else None


def choose_outlines(
    sheet: Sheet, outlines: list[Outline], has_door: np.ndarray, has_name: np.ndarray
) -> Choice:
    """Those that a layer vouches for, or that have a door, or failing both a name."""
    shapes = np.array([outline.shape for outline in outlines])
    everyone = np.arange(len(outlines))
    strokes = [outline.stroke for outline in outlines]
    areas = shapely.area(shapes)
    vouched = np.array([outline.vouched for outline in outlines])
    possible = (areas > SMALLEST_ROOM) & (vouched | has_door | has_name | (areas > 1.5))
    tested = possible & ~vouched
    possible[tested] = (
        shapely.area(shapely.buffer(shapes[tested], -NARROWEST_ROOM / 2)) > 0.12 * areas[tested]
    )
    if vouched.any():
        possible &= sheet.roles[strokes] != "wall"
    # Of two copies of one outline, the line on a room layer, or else the first, holds the other.
    rank = np.lexsort(
        (-everyone, sheet.styles[strokes] != "fill", vouched, areas.round(3))
    ).argsort()
    outer, inner = shapely.STRtree(shapes[possible]).query(
        shapely.buffer(shapes[possible], 0.02, quad_segs=2), "contains"
    )
    outer, inner = everyone[possible][outer], everyone[possible][inner]
    outer, inner = outer[rank[outer] > rank[inner]], inner[rank[outer] > rank[inner]]

    copy = areas[inner] > 0.98 * areas[outer]
    rings = shapely.get_exterior_ring(shapes)
    # A second measurement of a room is not held by the first.
    again = (areas[inner] > 0.85 * areas[outer]) & shapely.dwithin(rings[outer], rings[inner], 0.02)
    again &= ~copy & vouched[outer] & vouched[inner]
    outer, inner, copy = outer[~again], inner[~again], copy[~again]
    holds_rooms = np.bincount(
        outer, areas[inner] * ((has_door | vouched & has_name)[inner] & ~copy), len(areas)
    )
    holds_vouched = np.bincount(outer, areas[inner] * (vouched[inner] & ~copy), len(areas))
    # The outer face of a wall hugs the room inside it, whichever of the two the door is drawn on.
    band = (areas[outer] - areas[inner]) / shapely.length(shapes[inner])
    hugging = (
        (band < 0.5) & (areas[inner] > 0.5 * areas[outer]) & (vouched[inner] >= vouched[outer])
    )
    hugging &= ~copy | (vouched[inner] > vouched[outer])
    has_door = has_door | np.isin(everyone, inner[hugging & has_door[outer]])
    mostly_rooms = (holds_rooms > 0.7 * areas) | (~vouched & (holds_vouched > 0.3 * areas))
    surrounds = np.isin(everyone, outer[hugging]) | mostly_rooms
    surrounds |= (holds_rooms > 0) & ~has_door & ~(vouched & has_name)
    within = ~surrounds[outer]
    inside = np.isin(everyone, inner[within & (copy | ~(has_door | vouched & has_name)[inner])])
    free = possible & ~surrounds & ~inside
    chosen = free & (vouched | has_door | (has_name & ~vouched.any()))
    # What an output drew or kept as a room is one, whatever it holds or lies in.
    memos = [sheet.memos.get(stroke) for stroke in strokes]
    was_room = np.array(
        [
            bool(memo and math.isclose(memo.perimeter, outline.shape.exterior.length, rel_tol=1e-4))
            for memo, outline in zip(memos, outlines, strict=True)
        ]
    )
    had_no_hole = was_room & np.array([bool(memo and not memo.holes) for memo in memos])
    chosen |= was_room
    mostly_rooms &= ~was_room

    layers = np.array([sheet.drawing.strokes[stroke].layer for stroke in strokes])
    among_rooms = vouched | np.isin(layers, layers[chosen]) | (len(outlines) == 1)
    crossed = np.array([outline.crossing is not None for outline in outlines])
    crossed &= chosen | (among_rooms & ~inside & (vouched | free))
    chosen &= ~crossed
    among_rooms &= ~crossed

    rooms = {number: outlines[number] for number in np.flatnonzero(chosen)}
    holes = within & ~copy & chosen[outer] & (layers[outer] == layers[inner]) & vouched[inner]
    holes &= ~had_no_hole[outer]
    if not overlapping(shapes[chosen]).any():  # else rooms were just drawn on top of each other
        for room, hole in zip(outer[holes], inner[holes], strict=True):
            if room not in rooms:
                continue
            rest = rooms[room].shape.difference(shapes[hole])
            if rest.geom_type == "Polygon" and shapely.equals(filled(rest), filled(shapes[room])):
                rooms[room] = replace(rooms[room], shape=rest)
                among_rooms[hole] = False
                if not has_name[hole] and not was_room[hole]:
                    rooms.pop(hole, None)
    passed_over = ~chosen & among_rooms & (areas > 1.5) & ~np.isin(everyone, inner[copy])
    passed_over &= free | (vouched & inside)
    return Choice(
        list(rooms.values()),
        shapes[mostly_rooms].tolist(),
        [outlines[n] for n in np.flatnonzero(passed_over)],
        [outlines[n] for n in np.flatnonzero(crossed)],
    )


def overlapping(shapes: np.ndarray) -> np.ndarray:
    """Whether each shape lies partly, and well, inside another."""
    cores = shapely.buffer(shapes, -0.1, quad_segs=2)
    return np.isin(np.arange(len(shapes)), shapely.STRtree(cores).query(cores, "overlaps")[0])
