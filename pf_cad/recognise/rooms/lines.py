"""Rooms that have no outline: the spaces between walls that are indoors, with their openings."""

import math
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
from pf_cad.recognise.rooms.gaps import enclosed
from pf_cad.recognise.rooms.openings import Round, door_spans, openings_round
from pf_cad.recognise.segmentation.layers import ANNOTATION, WALL
from pf_cad.recognise.segmentation.maps import Maps
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import Sheet

NARROWEST_ROOM, STRAIGHTNESS = 0.38, 0.003  # metres
# In square metres:
SMALLEST_ROOM, SMALLEST_HOLE = 0.3, 0.01
LARGEST_COLUMN = 3.0
LARGEST_NICHE, LARGE_ROOM = 2.5, 8.0
# A smaller space with neither door nor name is likelier a shaft or a pier; more so if others have doors.
USUAL_DOORLESS = 3.0, 7.0
FLOOR_CHANCES = 0.08, 0.99  # between which the network is believed
MOST_IN_SILHOUETTE = 5000  # lines, or crossings
ISLAND = 0.8  # of a hole that is open, for it to have no walls round it
# In log-odds, added to what the network says of a space:
NAME_WORTH, DOOR_WORTH, NO_WAY_IN, RECORD_WORTH = 2.5, 0.7, -1.0, 20.0
ENCLOSURE_WORTH, NICHE_WORTH, RAGGED_WORTH = (
    6.0,
    -7.0,
    -12.0,
)  # the first and last, for a whole outline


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
    shapes = np.array([tidied(shape) for shape in spaces.shapes], object)
    areas = shapely.area(shapes)
    numbers = np.flatnonzero(areas > SMALLEST_ROOM)
    numbers = numbers[widths_of(shapes[numbers]) >= NARROWEST_ROOM]
    are_named = contains_any(shapes[numbers], np.r_[sheet.name_points, sheet.stamp_points])
    recorded = as_shapes(
        np.array([complex(*r.corners[0]) for r in sheet.drawing.records], complex) * sheet.scale
    )
    drawn = spaces.edges.where(spaces.edges.strokes >= 0)
    found_round = openings_round(shapes[numbers], maps, boundaries.walls, drawn)

    lengths = spaces.edges.lengths
    is_wall = boundaries.walls.runs_along(spaces.edges.starts, spaces.edges.ends, 0.01)
    walled = (
        np.bincount(spaces.owners, lengths * is_wall)
        / np.bincount(spaces.owners, lengths).clip(1e-9)
        if len(lengths)
        else lengths
    )
    with_doors = [any(each.kind == "door" for each in own.openings) for own in found_round]
    has_doors = sum(with_doors) > max(2, len(numbers) / 2)
    rooms = []
    for number, is_named, has_door, own in zip(
        numbers.tolist(), are_named, with_doors, found_round, strict=True
    ):
        shape, floor = shapes[number], spaces.floors[number]
        was_room = bool(floor > 0.1 and shapely.dwithin(recorded, shape.exterior, 1e-3).any())
        odds = _odds(shape, own, floor, walled[number]) + RECORD_WORTH * was_room
        odds += NAME_WORTH * is_named + (DOOR_WORTH if has_door else NO_WAY_IN)
        if not has_door and not is_named:
            odds += 5 * min(np.log(areas[number] / USUAL_DOORLESS[has_doors]), 0)
        strokes = np.unique(spaces.edges.strokes[spaces.owners == number])
        room = Room(
            shape,
            tuple(strokes[strokes >= 0].tolist()),
            is_outline=False,
            has_door_or_name=bool(has_door or is_named),
            gaps=own.gaps,
            openings=own.openings,
            chance=float(expit(odds)),
            raggedness=own.raggedness,
            is_vouched_for=was_room,
        )
        rooms.append(room)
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


def with_silhouette(maps: Maps) -> Maps:
    """The maps, with the outermost lines of every closed figure as walls, whatever they look like."""
    lines, roles = Segments.between(maps.ink.starts, maps.ink.ends), maps.roles.copy()
    own = np.flatnonzero(roles[:, ANNOTATION] < 0.9)
    if 2 < len(own) < MOST_IN_SILHOUETTE and lines.where(own).crossings() < MOST_IN_SILHOUETTE:
        whole = shapely.get_parts(shapely.union_all(enclosed(lines.where(own)), grid_size=1e-4))
        outermost = shapely.STRtree(as_shapes(lines.middles)).query(
            shapely.get_exterior_ring(whole), "dwithin", 0.01
        )[1]
        roles[outermost] = np.eye(roles.shape[1])[WALL]
    return replace(maps, roles=roles)


def _odds(shape: shapely.Polygon, own: Round, floor: float, walled: float) -> float:
    """The log-odds that a space is a room, by the chance of floor and the share that walls bound."""
    odds = float(logit(np.clip(floor, *FLOOR_CHANCES)))
    surrounds = _surrounds(shape)
    if shape.area > LARGE_ROOM and not surrounds:  # the network cannot see all round it
        odds += ENCLOSURE_WORTH * max(walled - 0.5, 0)
    widths = [(each.kind, math.dist(each.start, each.end)) for each in own.openings]
    is_niche = shape.area < LARGEST_NICHE and any(kind == "window" for kind, _ in widths)
    is_niche &= sum(width for _, width in widths) > 0.4 * shape.length
    return odds + NICHE_WORTH * is_niche + RAGGED_WORTH * own.raggedness / shape.length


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
    large = [each for each in spaces if each.shape.area > USUAL_DOORLESS[0]]
    return [] if any(_surrounds(each.shape) for each in large) else large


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
