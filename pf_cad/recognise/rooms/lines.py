"""Rooms that have no outline: the spaces between walls that are indoors, with their openings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from scipy.special import expit, logit

from pf_cad.geometry import as_complex, as_shapes
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.polygonise import contains_any, widths_of
from pf_cad.recognise.rooms.boundaries import find_boundaries
from pf_cad.recognise.rooms.cells import Spaces, find_spaces
from pf_cad.recognise.rooms.findings import Doubted, Findings, Room
from pf_cad.recognise.rooms.gaps import enclosed
from pf_cad.recognise.rooms.openings import Round, door_spans, openings_round
from pf_cad.recognise.segmentation.layers import ANNOTATION, WALL
from pf_cad.recognise.segmentation.maps import SAMPLE_AREA, Maps
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import Sheet

NARROWEST_ROOM, DEEPEST_NICHE, DOOR_REACH, STRAIGHTNESS = 0.38, 0.9, 0.25, 0.003  # metres
# In square metres:
SMALLEST_ROOM, SMALLEST_HOLE = 0.3, 0.01
LARGEST_DUCT, LARGEST_NICHE, LARGEST_COLUMN, LARGE_ROOM = 1.2, 2.5, 3.0, 8.0
# A smaller space with no door or name is likelier a shaft or a pier; more so if others have doors.
USUAL_DOORLESS = 3.0, 7.0
LARGEST_DOORLESS = 600.0  # and a larger one is likelier a plot or a frame
# As shares:
ISLAND = 0.8  # of a hole that is open, for it to have no walls round it
LEAKED = 0.6  # of the floor that the network sees, below which the rooms have leaked
FLOOR_CHANCES = 0.08, 0.99  # between which the network is believed
# In log-odds, added to what the network says of a space:
NAME_WORTH, DOOR_WORTH, NO_WAY_IN, NICHE_WORTH, RECORD_WORTH = 2.5, 0.7, -1.0, -7.0, 20.0
YARD_WORTH = -3.5
WALLED_WORTH, RAGGED_WORTH = 6.0, -12.0  # for a whole outline

MOST_IN_SILHOUETTE = 5000  # lines, or crossings


class Candidates(NamedTuple):
    """The spaces of one reading that are large enough for rooms, each with its chance."""

    rooms: list[Room]
    spaces: Spaces | None
    walls: Segments

    @property
    def likely(self) -> list[Room]:
        """Those that are likelier rooms than not."""
        return [room for room in self.rooms if room.chance > 0.5]

    @property
    def area(self) -> float:
        """The area of those."""
        return sum(room.shape.area for room in self.likely)


def rooms_between_lines(
    sheet: Sheet, maps: Maps, symbols: Sequence[Symbol], found: Findings, are_all: bool
) -> list[Room]:
    """The rooms that the mapped lines enclose. Their walls and what is in doubt go in `found`.

    With `are_all`, for a caller that has found no room in any other way, it tries harder.
    """
    best = _candidates(sheet, maps, symbols)
    rooms = best.likely or (_unlikely(best.rooms) if are_all else [])
    if are_all and best.area <= LEAKED * SAMPLE_AREA * len(maps.pixels_of("floor", 0.6)):
        other = _candidates(sheet, _with_silhouette(maps), symbols)
        if LEAKED * other.area > best.area:
            best, rooms = (
                other,
                [replace(room, chance=min(room.chance, 0.8)) for room in other.likely],
            )
    if best.spaces is None:
        return []
    for room in (room for room in best.rooms if room.chance <= 0.5):
        place = complex(*room.shape.point_on_surface().coords[0])
        found.doubted.append(Doubted("room", place, room.chance))
    found.doubted += [
        Doubted("wall", at, chance.real) for at, chance in best.spaces.doubts.tolist()
    ]
    rooms, closures = (
        _without_islands(rooms),
        best.spaces.edges.where(best.spaces.edges.strokes < 0),
    )
    found.structure += [*best.spaces.solids, *closures.lines]
    found.wall_strokes.update(_outside_rooms(best.walls, rooms), *(room.strokes for room in rooms))
    return rooms


def _candidates(sheet: Sheet, maps: Maps, symbols: Sequence[Symbol]) -> Candidates:
    doors = door_spans(symbols, maps)
    boundaries = find_boundaries(maps, doors)
    if len(boundaries.lines) < 3:
        return Candidates([], None, boundaries.walls)
    spaces = find_spaces(maps, boundaries, doors)
    shapes, edges = np.array([tidied(shape) for shape in spaces.shapes], object), spaces.edges
    numbers = np.flatnonzero(shapely.area(shapes) > SMALLEST_ROOM)
    numbers = numbers[widths_of(shapes[numbers]) >= NARROWEST_ROOM]
    are_named = contains_any(shapes[numbers], np.r_[sheet.name_points, sheet.stamp_points])
    recorded = as_shapes(
        as_complex([each.corners[0] for each in sheet.drawing.records]) * sheet.scale
    )
    rounds = openings_round(
        shapes[numbers], maps, boundaries.walls, edges.where(edges.strokes >= 0)
    )
    is_wall = boundaries.walls.runs_along(edges.starts, edges.ends, 0.01)
    walled = np.bincount(spaces.owners, edges.lengths * is_wall, len(shapes))
    with_doors = [any(each.kind == "door" for each in own.openings) for own in rounds]
    usual_doorless = USUAL_DOORLESS[sum(with_doors) > max(2, len(numbers) / 2)]

    rooms = []
    for number, is_named, has_door, own in zip(numbers, are_named, with_doors, rounds, strict=True):
        shape, floor = shapes[number], spaces.floors[number]
        was_room = bool(floor > 0.1 and shapely.dwithin(recorded, shape.exterior, 1e-3).any())
        odds = _odds(shape, own, floor, walled[number]) + RECORD_WORTH * was_room
        odds += NAME_WORTH * is_named + (DOOR_WORTH if has_door else NO_WAY_IN)
        if not is_named and not len(doors.tree.query(shape, "dwithin", DOOR_REACH)):
            odds += _smallness(shape, own)
        if not has_door and not is_named:
            odds += 5 * min(math.log(shape.area / usual_doorless), 0)
            odds += 8 * min(math.log(LARGEST_DOORLESS / shape.area), 0)
        strokes = np.unique(edges.strokes[spaces.owners == number])
        room = Room(
            shape,
            tuple(strokes[strokes >= 0].tolist()),
            is_outline=False,
            has_door_or_name=bool(has_door or is_named),
            gaps=own.gaps,
            openings=own.openings,
            chance=float(expit(odds)) * bool((strokes >= 0).any()),
            raggedness=own.raggedness,
            has_doorway=own.has_doorway,
            is_vouched_for=was_room,
        )
        rooms.append(room)
    return Candidates(rooms, spaces, boundaries.walls)


def _odds(shape: shapely.Polygon, own: Round, floor: float, walled: float) -> float:
    """The log-odds that a space is a room, by its chance of floor and its metres along walls."""
    odds = float(logit(np.clip(floor, *FLOOR_CHANCES)))
    if _surrounds(shape):  # a yard, unless it is a corridor
        odds += YARD_WORTH * (sum(each.kind == "door" for each in own.openings) < 4)
    elif shape.area > LARGE_ROOM:  # the network cannot see all round it
        odds += WALLED_WORTH * max(walled / shape.length - 0.5, 0)
    return float(odds + RAGGED_WORTH * own.raggedness / shape.length)


def _smallness(shape: shapely.Polygon, own: Round) -> float:
    """The log-odds against a small space with no name or drawn door: a duct, or a niche."""
    is_niche = shape.area < LARGEST_NICHE and len(own.openings) > 1
    is_niche &= sum(math.dist(each.start, each.end) for each in own.openings) > 0.4 * shape.length
    is_niche = is_niche and widths_of(np.array([shape]))[0] < DEEPEST_NICHE
    return float(NICHE_WORTH * is_niche + 10 * min(math.log(shape.area / LARGEST_DUCT), 0))


def _with_silhouette(maps: Maps) -> Maps:
    """The maps, with the outermost lines of each closed figure as walls, whatever they seem."""
    lines, roles = Segments.between(maps.ink.starts, maps.ink.ends), maps.roles.copy()
    own = lines.where(roles[:, ANNOTATION] < 0.9)
    if 2 < len(own) < MOST_IN_SILHOUETTE and own.crossings() < MOST_IN_SILHOUETTE:
        figures = shapely.get_parts(shapely.union_all(enclosed(own), grid_size=1e-4))
        middles = shapely.STRtree(as_shapes(lines.middles))
        outermost = middles.query(shapely.get_exterior_ring(figures), "dwithin", 0.01)[1]
        roles[outermost] = np.eye(roles.shape[1])[WALL]
    return replace(maps, roles=roles)


def _without_islands(rooms: list[Room]) -> list[Room]:
    """The rooms, with each that has no opening and lies within another as part of its floor.

    Such a space is a table, a counter or the box round a name.
    """
    shapes = np.array([room.shape for room in rooms], object)
    is_shut = np.array([not room.openings for room in rooms], bool)
    result, islands = list(rooms), set[int]()
    for number, room in enumerate(rooms):
        kept = []
        for hole in map(shapely.Polygon, room.shape.interiors):
            inside = np.flatnonzero(shapely.covers(hole, shapes))
            is_open = shapely.area(shapes[inside]).sum() > ISLAND * hole.area
            if is_open and is_shut[inside].all() and hole.area < room.shape.area / 2:
                islands.update(inside.tolist())
            else:
                kept.append(hole.exterior)
        result[number] = replace(room, shape=shapely.Polygon(room.shape.exterior, kept))
    return [room for number, room in enumerate(result) if number not in islands]


def _unlikely(spaces: list[Room]) -> list[Room]:
    """The spaces of a room's size, unless one lies within another, as a house does in its plot."""
    large = [each for each in spaces if USUAL_DOORLESS[0] < each.shape.area < LARGEST_DOORLESS]
    return [] if any(_surrounds(each.shape) for each in spaces) else large


def _surrounds(shape: shapely.Polygon) -> bool:
    return any(shapely.Polygon(ring).area > LARGEST_COLUMN for ring in shape.interiors)


def tidied(shape: shapely.Geometry) -> shapely.Polygon:
    """A space as one valid polygon, with no corner that lies on a straight wall."""
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape.simplify(STRAIGHTNESS))))
    shape = parts[shapely.area(parts).argmax()]
    if shape.geom_type != "Polygon":
        return shapely.Polygon()
    holes = [ring for ring in shape.interiors if shapely.Polygon(ring).area > SMALLEST_HOLE]
    return shapely.Polygon(shape.exterior, holes).normalize()


def _outside_rooms(walls: Segments, rooms: Sequence[Room]) -> list[int]:
    """The strokes of those of these lines that do not stand inside a room."""
    cores = shapely.buffer(np.array([room.shape for room in rooms], object), -0.05, quad_segs=1)
    inside = shapely.STRtree(as_shapes(walls.middles)).query(cores, "contains")[1]
    return np.delete(walls.strokes, inside).tolist()
