"""The rooms between a capture's walls. Its floor is one polygon, which invents missing sides."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from pf_cad.geometry import polygon
from pf_cad.model import Piece, Point
from pf_cad.recognise.polygonise import (
    NARROWEST_ROOM,
    contains_any,
    near_miss_links,
    polygonise,
    widths_of,
)

# In metres:
MISS = 0.12  # by which walls that meet may miss each other
SHORTFALL = 0.3  # by which a wall may stop short of the floor's edge
STRAIGHTNESS = 0.005  # by which a room is simplified


def rooms_within(
    walls: np.ndarray, floors: Sequence[shapely.Geometry], sections: np.ndarray
) -> list[shapely.Polygon]:
    """The rooms that the walls enclose.

    The floor's edge closes a room only round one of the `sections`, the points at which RoomPlan
    has marked a room; or if there would be no room at all.
    """
    lines = np.r_[walls, near_miss_links(walls, walls, MISS)]
    rooms = _wide_faces(lines)
    outside = sections[~shapely.intersects(shapely.GeometryCollection(list(rooms)), sections)]
    if len(outside) or not len(rooms):
        floor = shapely.union_all(floors) if floors else shapely.union_all(walls).convex_hull
        edge = np.array([floor.boundary])
        faces = _wide_faces(np.r_[lines, edge, near_miss_links(walls, edge, SHORTFALL)])
        marked = faces[contains_any(faces, outside)]
        if not len(rooms) and not len(marked):
            marked = faces[np.argsort(-shapely.area(faces))[:1]]
        rooms = np.r_[rooms, marked]
    return list(shapely.simplify(rooms, STRAIGHTNESS))


def with_unmeasured_edges(room: Piece, walls: shapely.STRtree) -> Piece:
    """The room with the edges marked along which no wall was captured.

    An edge that is only partly a wall gets a corner where the wall ends.
    """
    near = walls.geometries[walls.query(polygon(room), "dwithin", MISS)]
    walled = shapely.union_all(shapely.buffer(near, MISS))
    outline = list[Point]()
    unmeasured = []
    for start, end in pairwise([*room.outline, room.outline[0]]):
        edge = shapely.LineString([start, end])
        outline.append(start)
        for bare in shapely.get_parts(edge.difference(walled)):
            if bare.length > SHORTFALL:
                low, high = sorted(map(edge.project, bare.boundary.geoms))
                if low > SHORTFALL:
                    outline.append(edge.interpolate(low - MISS).coords[0])
                unmeasured.append(len(outline) - 1)
                if high < edge.length - SHORTFALL:
                    outline.append(edge.interpolate(high + MISS).coords[0])
    return replace(room, outline=tuple(outline), unmeasured_edges=tuple(unmeasured))


def _wide_faces(lines: np.ndarray) -> np.ndarray:
    faces = polygonise(lines)
    return faces[widths_of(faces) >= NARROWEST_ROOM]
