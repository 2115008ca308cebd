"""Which closed outlines are rooms, and not frames, perimeters, walls or furniture."""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_pairs
from pf_cad.model import Memo
from pf_cad.recognise.polygonise import without_holes
from pf_cad.recognise.rooms.findings import Gap, Room
from pf_cad.recognise.sheet import BOUNDING_ROLES, Sheet

# As shares of an outline's length:
CLOSING_GAP = 0.002  # ends this near each other are one corner
WIDEST_GAP = 0.6  # that is closed, on a layer for rooms
# As shares of an outline's area:
SLIVER = 0.005  # that a crossing may cut off unremarked
MIN_CORE = 0.12  # that is left when it is shrunk by half of NARROWEST_OUTLINE
COPY, SECOND_MEASUREMENT, INNER_FACE = 0.98, 0.85, 0.5  # that such a one inside it covers
MOSTLY_ROOMS, PARTLY_ON_LAYER = 0.7, 0.3  # that rooms cover, if it is a perimeter
# In metres:
NARROWEST_OUTLINE = 0.4  # of a room that is not on a layer for rooms
SAME_LINE = 0.02
THICKEST_BAND = 0.5  # between the two faces of a room's wall
OVERLAP_MARGIN = 0.1
# In square metres:
SMALLEST_ROOM, SMALLEST_PLAIN_ROOM = 0.05, 1.5  # the second has no layer, door or name


@dataclass(frozen=True)
class Outline:
    """A stroke that is closed, or nearly so, as a polygon."""

    stroke: int
    shape: shapely.Polygon  # the largest lobe, if it crosses itself
    on_room_layer: bool
    gap: float  # that had to be closed
    crossing: complex | None  # where it crosses itself, if that cuts off more than a sliver
    is_stamped: bool = False  # whether area stamps show that its layer is for rooms

    def as_room(self, sheet: Sheet) -> Room:
        """The room that it outlines."""
        gaps = (Gap(sheet.points_of(self.stroke)[-1], self.gap),) if self.gap else ()
        is_vouched_for = self.on_room_layer or self.stroke in sheet.memos
        room = Room(self.shape, (self.stroke,), is_outline=True, gaps=gaps)
        return replace(room, is_stamped=self.is_stamped, is_vouched_for=is_vouched_for)


class OutlineClasses(NamedTuple):
    """A sheet's outlines, sorted by what they are."""

    rooms: list[Outline]
    perimeters: list[shapely.Polygon]  # outlines that rooms mostly fill
    passed_over: list[Outline]  # on the rooms' layer, but with no sign of being one
    crossed: list[Outline]  # those that might be rooms, did they not cross themselves


class Nesting(NamedTuple):
    """Pairs of outlines of which one holds the other, as parallel arrays."""

    outer: np.ndarray
    inner: np.ndarray
    is_copy: np.ndarray


def find_outlines(sheet: Sheet, drawn: np.ndarray | None = None) -> list[Outline]:
    """The closed strokes among those `drawn`, or among all that might be rooms.

    On a layer for rooms, an open stroke is closed too. This needs no knowledge of the units.
    """
    on_layer = sheet.roles == "room"
    if drawn is None:
        drawn = np.isin(sheet.roles, BOUNDING_ROLES) & (sheet.styles != "mark")
        drawn &= on_layer | ~(sheet.in_block | sheet.hidden)
    counts, firsts, lengths = sheet.point_counts, sheet.firsts[:-1], sheet.stroke_lengths
    gaps = np.where(sheet.closed, 0, abs(sheet.points[firsts + counts - 1] - sheet.points[firsts]))
    meets = gaps <= CLOSING_GAP * lengths
    corners = np.where(meets & ~sheet.closed, counts - 1, counts)
    may_be_closed = on_layer & (counts >= 4) & (gaps <= WIDEST_GAP * lengths)
    strokes = np.flatnonzero(drawn & ((meets & (corners >= 3)) | may_be_closed))
    if not len(strokes):
        return []
    ring = np.repeat(np.arange(len(strokes)), corners[strokes])
    ring_starts = np.cumsum(corners[strokes]) - corners[strokes]
    point = np.arange(len(ring)) + (firsts[strokes] - ring_starts)[ring]
    shapes = shapely.polygons(shapely.linearrings(as_pairs(sheet.points[point]), indices=ring))
    valid = shapely.is_valid(shapes)
    shapes[valid] = shapely.remove_repeated_points(shapes[valid])
    outlines = []
    for stroke, drawn_shape, is_valid in zip(strokes.tolist(), shapes, valid, strict=True):
        shape, crossing = (drawn_shape, None) if is_valid else _largest_lobe(drawn_shape)
        if shape is not None:
            gap = 0.0 if meets[stroke] else gaps[stroke]
            outlines.append(Outline(stroke, shape, bool(on_layer[stroke]), gap, crossing))
    return outlines


def _largest_lobe(shape: shapely.Polygon) -> tuple[shapely.Polygon | None, complex | None]:
    """An invalid polygon's largest lobe, and where it crosses itself if that loses much."""
    lobes = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape)))
    areas = shapely.area(lobes)
    if not areas.any():
        return None, None
    where = re.search(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(shape))
    if where and areas.max() < (1 - SLIVER) * areas.sum():
        return lobes[areas.argmax()], complex(*map(float, where.groups()))
    return lobes[areas.argmax()], None


def classify_outlines(
    sheet: Sheet, outlines: list[Outline], has_door: np.ndarray, has_name: np.ndarray
) -> OutlineClasses:
    """Which outlines are rooms: those on a layer for rooms, with a door, or failing both a name.

    One that surrounds a room is a frame, a perimeter or a wall's outer face. One with no sign of
    its own that lies inside another is furniture.
    """
    shapes = np.array([outline.shape for outline in outlines])
    areas, everyone = shapely.area(shapes), np.arange(len(outlines))
    strokes = [outline.stroke for outline in outlines]
    on_layer = np.array([outline.on_room_layer for outline in outlines])
    named_on_layer = on_layer & has_name
    possible = _are_large_enough(shapes, on_layer, has_door | has_name)
    if on_layer.any():
        possible &= sheet.roles[strokes] != "wall"
    outer, inner, is_copy = _nesting(shapes, possible, on_layer, sheet.styles[strokes] == "fill")

    def area_held(wanted: np.ndarray) -> np.ndarray:
        return np.bincount(outer, np.where(wanted[inner] & ~is_copy, areas[inner], 0), len(areas))

    rooms_held = area_held(has_door | named_on_layer)
    is_perimeter = rooms_held > MOSTLY_ROOMS * areas
    is_perimeter |= ~on_layer & (area_held(on_layer) > PARTLY_ON_LAYER * areas)
    # The outer face of a wall hugs the room inside it, whichever of the two the door is drawn on.
    band = (areas[outer] - areas[inner]) / shapely.length(shapes[inner])
    hugging = (band < THICKEST_BAND) & (areas[inner] > INNER_FACE * areas[outer])
    hugging &= on_layer[inner] >= on_layer[outer]
    hugging &= ~is_copy | (on_layer[inner] > on_layer[outer])
    has_door = has_door | np.isin(everyone, inner[hugging & has_door[outer]])
    is_marked = has_door | named_on_layer
    surrounds = np.isin(everyone, outer[hugging]) | is_perimeter | ((rooms_held > 0) & ~is_marked)
    in_a_room = ~surrounds[outer]  # for each pair
    is_contents = np.isin(everyone, inner[in_a_room & (is_copy | ~is_marked[inner])])
    free = possible & ~surrounds & ~is_contents
    chosen = free & (on_layer | has_door | (has_name & ~on_layer.any()))
    # What an output drew or kept as a room is one, whatever it holds or lies in.
    memos = [_memo_of(sheet, outline) for outline in outlines]
    was_room = np.array([memo is not None for memo in memos])
    chosen |= was_room

    layers = np.array([sheet.drawing.strokes[stroke].layer for stroke in strokes])
    among_rooms = on_layer | np.isin(layers, layers[chosen]) | (len(outlines) == 1)
    crossed = np.array([outline.crossing is not None for outline in outlines])
    crossed &= chosen | (among_rooms & ~is_contents & (on_layer | free))
    chosen &= ~crossed
    among_rooms &= ~crossed

    rooms = {number: outlines[number] for number in np.flatnonzero(chosen)}
    holes = (
        in_a_room & ~is_copy & chosen[outer] & (layers[outer] == layers[inner]) & on_layer[inner]
    )
    holes &= np.array([memo is None or bool(memo.holes) for memo in memos])[outer]
    if not overlapping(shapes[chosen]).any():  # else rooms were just drawn on top of each other
        for room, hole in zip(outer[holes], inner[holes], strict=True):
            if room in rooms and (holed := _with_hole(rooms[room], shapes[hole])):
                rooms[room], among_rooms[hole] = holed, False
                if not has_name[hole] and not was_room[hole]:
                    rooms.pop(hole, None)
    passed_over = ~chosen & among_rooms & (areas > SMALLEST_PLAIN_ROOM)
    passed_over &= ~np.isin(everyone, inner[is_copy]) & (free | (on_layer & is_contents))
    return OutlineClasses(
        list(rooms.values()),
        shapes[is_perimeter & ~was_room].tolist(),
        [outlines[n] for n in np.flatnonzero(passed_over)],
        [outlines[n] for n in np.flatnonzero(crossed)],
    )


def _are_large_enough(shapes: np.ndarray, on_layer: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Whether each has a room's size. Less is asked of those on a layer, or with a door or name."""
    areas = shapely.area(shapes)
    large = (areas > SMALLEST_ROOM) & (on_layer | marked | (areas > SMALLEST_PLAIN_ROOM))
    tested = large & ~on_layer
    cores = shapely.buffer(shapes[tested], -NARROWEST_OUTLINE / 2)
    large[tested] = shapely.area(cores) > MIN_CORE * areas[tested]
    return large


def _nesting(
    shapes: np.ndarray, possible: np.ndarray, on_layer: np.ndarray, is_fill: np.ndarray
) -> Nesting:
    """Which of the `possible` outlines hold which."""
    areas = shapely.area(shapes)
    grown = shapely.buffer(shapes[possible], SAME_LINE, quad_segs=2)
    outer, inner = np.flatnonzero(possible)[
        shapely.STRtree(shapes[possible]).query(grown, "contains")
    ]
    # Of two copies of one outline, the line on a room layer, or else the first, holds the other.
    rank = np.lexsort((-np.arange(len(shapes)), ~is_fill, on_layer, areas.round(3))).argsort()
    outer, inner = outer[rank[outer] > rank[inner]], inner[rank[outer] > rank[inner]]
    is_copy = areas[inner] > COPY * areas[outer]
    # A second measurement of a room is not held by the first.
    rings = shapely.get_exterior_ring(shapes)
    again = ~is_copy & on_layer[outer] & on_layer[inner]
    again &= areas[inner] > SECOND_MEASUREMENT * areas[outer]
    again &= shapely.dwithin(rings[outer], rings[inner], SAME_LINE)
    return Nesting(outer[~again], inner[~again], is_copy[~again])


def _memo_of(sheet: Sheet, outline: Outline) -> Memo | None:
    """The memo that an output stored on this outline, unless its length has changed since."""
    memo = sheet.memos.get(outline.stroke)
    if memo and math.isclose(memo.perimeter, outline.shape.exterior.length, rel_tol=1e-4):
        return memo
    return None


def _with_hole(room: Outline, hole: shapely.Polygon) -> Outline | None:
    """The room with a hole cut out of it, unless that would change its outer ring."""
    rest = room.shape.difference(hole)
    if rest.geom_type != "Polygon":
        return None
    is_inside = shapely.equals(without_holes(rest), without_holes(room.shape))
    return replace(room, shape=rest) if is_inside else None


def overlapping(shapes: np.ndarray) -> np.ndarray:
    """Whether each shape lies partly, and well, inside another."""
    cores = shapely.buffer(shapes, -OVERLAP_MARGIN, quad_segs=2)
    return np.isin(np.arange(len(shapes)), shapely.STRtree(cores).query(cores, "overlaps")[0])
