"""The rooms between a capture's walls. Its floor is one polygon, which invents missing sides."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from pf_cad.model import Piece, Point
from pf_cad.recognise.polygonise import NARROWEST_ROOM, holds, widths_of

MISS = 0.12  # metres by which walls that meet may miss each other
SHORTFALL = 0.3  # and by which a wall may stop short of the floor's edge
STRAIGHT = 0.005


def rooms_within(
    walls: np.ndarray, floors: Sequence[shapely.Geometry], sections: np.ndarray
) -> list[shapely.Polygon]:
    """What the walls close; and the floor closes a room only where RoomPlan has marked one."""
    lines = np.r_[walls, _links(walls, walls, MISS)]
    rooms = _faces(lines)
    unhoused = sections[~shapely.intersects(shapely.GeometryCollection(list(rooms)), sections)]
    if len(unhoused) or not len(rooms):
        floor = shapely.union_all(floors) if floors else shapely.union_all(walls).convex_hull
        edge = np.array([floor.boundary])
        faces = _faces(np.r_[lines, edge, _links(walls, edge, SHORTFALL)])
        marked = faces[holds(faces, unhoused)]
        if not len(rooms) and not len(marked):
            marked = faces[np.argsort(-shapely.area(faces))[:1]]
        rooms = np.r_[rooms, marked]
    return list(shapely.simplify(rooms, STRAIGHT))


def with_guesses_marked(room: Piece, walls: np.ndarray) -> Piece:
    """An edge that is only partly a wall gets a corner where the wall ends."""
    walled = shapely.union_all(walls).buffer(MISS)
    outline = list[Point]()
    unmeasured = []
    for start, end in pairwise([*room.outline, room.outline[0]]):
        edge = shapely.LineString([start, end])
        outline.append(start)
        for bare in shapely.get_parts(edge.difference(walled)):
            if bare.length > SHORTFALL:
                low, high = sorted(map(edge.project, bare.boundary.geoms))
                outline += [edge.interpolate(low - MISS).coords[0]] * (low > SHORTFALL)
                unmeasured.append(len(outline) - 1)
                outline += [edge.interpolate(high + MISS).coords[0]] * (
                    high < edge.length - SHORTFALL
                )
    return replace(room, outline=tuple(outline), unmeasured_edges=tuple(unmeasured))


def _links(walls: np.ndarray, targets: np.ndarray, reach: float) -> np.ndarray:
    """From each end of a wall to what it nearly meets, and a hair beyond, so that they cross."""
    ends = np.r_[shapely.get_point(walls, 0), shapely.get_point(walls, -1)]
    end, target = shapely.STRtree(targets).query(ends, "dwithin", reach)
    links = shapely.get_coordinates(shapely.shortest_line(ends[end], targets[target]))
    starts, spans = links[::2], links[1::2] - links[::2]
    lengths = np.hypot(*spans.T)[:, None]
    far = starts + spans * (1 + 1e-6 / np.maximum(lengths, 1e-12))
    return shapely.linestrings(np.stack([starts, far], 1)[lengths[:, 0] > 0])


def _faces(lines: np.ndarray) -> np.ndarray:
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(lines))))
    return faces[widths_of(faces) >= NARROWEST_ROOM]
