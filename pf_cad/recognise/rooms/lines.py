"""Rooms that have no outline: the spaces between walls that are indoors, with their openings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.special import expit, logit

from pf_cad.geometry import as_shapes
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.polygonise import contains_any, widths_of
from pf_cad.recognise.rooms.boundaries import find_boundaries
from pf_cad.recognise.rooms.cells import find_spaces
from pf_cad.recognise.rooms.findings import Doubted, Findings, Room
from pf_cad.recognise.rooms.openings import door_spans, openings_round
from pf_cad.recognise.segmentation.maps import Maps
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import Sheet

NARROWEST_ROOM, STRAIGHTNESS = 0.38, 0.003  # metres
# In square metres:
SMALLEST_ROOM, SMALLEST_HOLE = 0.3, 0.01
LARGEST_COLUMN = 3.0
USUAL_PLAIN_ROOM = 3.0  # a smaller space with neither door nor name is likelier a shaft or a pier
ISLAND = 0.8  # of a hole that is open, for it to have no walls round it
# In log-odds, added to what the network says of a space:
NAME_WORTH, DOOR_WORTH, NO_WAY_IN, RECORD_WORTH = 2.5, 0.7, -1.0, 20.0


def rooms_between_lines(
    sheet: Sheet, maps: Maps, symbols: Sequence[Symbol], found: Findings, try_all: bool
) -> list[Room]:
    """The rooms that the mapped lines enclose. Their walls and what is in doubt go in `found`.

    With `try_all`, for a caller that has found no room any other way, bare enclosures will do.
    """
    doors = door_spans(symbols, maps)
    boundaries = find_boundaries(maps, doors)
    if len(boundaries.lines) < 3:
        return []
    spaces = find_spaces(maps, boundaries, doors)
    shapes = np.array([_tidied(shape) for shape in spaces.shapes], object)
    areas = shapely.area(shapes)
    numbers = np.flatnonzero(areas > SMALLEST_ROOM)
    numbers = numbers[widths_of(shapes[numbers]) >= NARROWEST_ROOM]
    are_named = contains_any(shapes[numbers], np.r_[sheet.name_points, sheet.stamp_points])
    recorded = as_shapes(
        np.array([complex(*r.corners[0]) for r in sheet.drawing.records], complex) * sheet.scale
    )
    drawn = spaces.edges.where(spaces.edges.strokes >= 0)
    found_round = openings_round(shapes[numbers], maps, boundaries.walls, drawn)

    rooms = []
    for number, is_named, (openings, gaps, raggedness) in zip(
        numbers.tolist(), are_named, found_round, strict=True
    ):
        shape, has_door = shapes[number], any(each.kind != "window" for each in openings)
        odds = logit(np.clip(spaces.floors[number], 0.02, 0.995)) + NAME_WORTH * is_named
        odds += DOOR_WORTH if has_door else NO_WAY_IN
        if not has_door and not is_named:
            odds += 5 * min(np.log(areas[number] / USUAL_PLAIN_ROOM), 0)
        was_room = (
            spaces.floors[number] > 0.1 and shapely.dwithin(recorded, shape.exterior, 1e-3).any()
        )
        odds += RECORD_WORTH * was_room
        strokes = np.unique(spaces.edges.strokes[spaces.owners == number])
        chance = float(expit(odds))
        own = tuple(strokes[strokes >= 0].tolist())
        rooms.append(
            Room(
                shape,
                own,
                False,
                bool(has_door or is_named),
                gaps,
                openings,
                chance,
                raggedness,
                is_vouched_for=bool(was_room),
            )
        )
    likely = [room for room in rooms if room.chance > 0.5] or (_plain(rooms) if try_all else [])
    for room in (room for room in rooms if not any(room is each for each in likely)):
        place = complex(*room.shape.point_on_surface().coords[0])
        found.doubted.append(Doubted("room", place, room.chance))
    rooms = _without_islands(likely)
    found.doubted += [
        Doubted("wall", place, chance.real) for place, chance in spaces.doubts.tolist()
    ]
    closures = spaces.edges.where(spaces.edges.strokes < 0)
    found.structure += [*spaces.solids, *closures.lines]
    found.wall_strokes.update(
        _outside_rooms(boundaries.walls, rooms), *(room.strokes for room in rooms)
    )
    return rooms


def _without_islands(rooms: list[Room]) -> list[Room]:
    """The rooms, with each that has no way in and lies within another as part of that one's floor.

    Such a space is a table, a counter or the box round a name.
    """
    shapes = np.array([room.shape for room in rooms], object)
    is_plain = np.array([not room.has_door_or_name for room in rooms], bool)
    result = dict(enumerate(rooms))
    for number, room in enumerate(rooms):
        holes, kept = shapely.polygons(list(room.shape.interiors) or None), []
        for hole in holes if room.shape.interiors and room.has_door_or_name else ():
            inside = np.flatnonzero(shapely.covers(hole, shapes))
            if is_plain[inside].all() and shapely.area(shapes[inside]).sum() > ISLAND * hole.area:
                result = {n: each for n, each in result.items() if n not in inside}
            else:
                kept.append(hole.exterior)
            result[number] = replace(room, shape=shapely.Polygon(room.shape.exterior, kept))
    return list(result.values())


def _plain(spaces: list[Room]) -> list[Room]:
    """The spaces of a room's size, unless one lies within another, as a house does in its plot."""
    large = [each for each in spaces if each.shape.area > USUAL_PLAIN_ROOM]
    holes = [shapely.Polygon(ring).area for each in large for ring in each.shape.interiors]
    return [] if max(holes, default=0) > LARGEST_COLUMN else large


def _tidied(shape: shapely.Geometry) -> shapely.Polygon:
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
