"""Telling a room's corners and jambs from everything else that was shot, by height and order."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs, as_point, as_shapes
from pf_cad.model import Opening, OpeningKind

# In metres:
BAND = 0.06  # shots of one floor or ceiling differ in height by about this
PLUMB = 0.1  # the two shots of a jamb, in plan
HIGHEST_THRESHOLD = 0.1  # an opening that begins higher is a window
NARROWEST, LOWEST, TALLEST = 0.3, 0.3, 2.75
OPENING_TAGS: tuple[OpeningKind, ...] = ("door", "window", "opening")


class Shots(NamedTuple):
    places: np.ndarray
    heights: np.ndarray
    tags: np.ndarray  # "corner", "other", a kind of opening, or "" if the operator gave none
    lines: np.ndarray


class Room(NamedTuple):
    corners: np.ndarray
    openings: list[Opening]
    height: float | None
    others: np.ndarray  # shots that are neither: sockets, pipes and the like


def room_of(shots: Shots) -> Room:
    """The operator's tags count first. The floor is the lowest level with three shots."""
    places, heights, tags, _ = shots
    free = np.isin(tags, ("", "corner"))
    tagged = (tags == "corner").sum() >= 3
    usable = tags == "corner" if tagged else free
    floor = _level(heights[usable])
    if floor is None:
        raise InputError("has no three points on one level; shoot the room's corners at the floor")
    rises = heights - floor
    on_floor = usable & (abs(rises) < BAND * (3 if tagged else 1))
    ceiling = _ceiling(places[free], rises[free], places[on_floor])
    hull = shapely.convex_hull(shapely.multipoints(as_pairs(places[on_floor]))).simplify(PLUMB)
    hull_corners = shapely.multipoints(shapely.get_coordinates(hull))
    openings, used = [], np.zeros(len(places), bool)
    for frame in _frames(places, rises, ~(on_floor & tagged) & (tags != "other")):
        sill, head = rises[frame].min(), rises[frame].max()
        is_whole_wall = shapely.dwithin(hull_corners, as_shapes(places[frame]), BAND / 2).all()
        is_wall = is_whole_wall or head > min(TALLEST, (ceiling or np.inf) - PLUMB)
        if sill < HIGHEST_THRESHOLD and is_wall and not tagged and not tags[frame[0]]:
            continue
        kind = tags[frame[0]] if tags[frame[0]] in OPENING_TAGS else None
        near = abs(places[frame] - places[frame[0]]) < PLUMB
        jambs = (as_point(places[frame][side].mean()) for side in (near, ~near))
        openings.append(Opening(kind or ("door" if sill < HIGHEST_THRESHOLD else "window"), *jambs))
        used[frame] = True
    for kind in OPENING_TAGS:  # shot as two jambs, or across a diagonal
        ends = np.flatnonzero((tags == kind) & ~used)
        for pair in ends[: len(ends) // 2 * 2].reshape(-1, 2):
            if abs(np.diff(places[pair])[0]) > NARROWEST:
                openings.append(Opening(kind, *map(as_point, places[pair])))
                used[pair] = True
    corners = _ring(shots, np.flatnonzero(on_floor & ~used))
    above_corner = abs(places[:, None] - corners).min(1) < PLUMB
    return Room(corners, openings, ceiling, places[~used & ~(above_corner & free)])


def _level(heights: np.ndarray) -> float | None:
    """The lowest that three shots share."""
    ordered = np.sort(heights)
    lows = ordered[:-2][ordered[2:] - ordered[:-2] < BAND]
    return (
        float(np.median(ordered[(ordered >= lows[0]) & (ordered < lows[0] + BAND)]))
        if len(lows)
        else None
    )


def _ceiling(places: np.ndarray, rises: np.ndarray, floor: np.ndarray) -> float | None:
    """Its height. The heads of doors share a level too, but do not span the room."""
    height = -(_level(-rises) or 0)
    covers = (
        shapely.multipoints(as_pairs(each)).convex_hull.area
        for each in (places[abs(rises - height) < 2 * BAND], floor)
    )
    return height if height > 1.8 and next(covers) > 0.8 * next(covers) else None


def _frames(places: np.ndarray, rises: np.ndarray, allowed: np.ndarray) -> Iterator[np.ndarray]:
    """Four shots in a row that are the corners of an upright rectangle, in any order."""
    first = 0
    while first + 4 <= len(places):
        frame = np.arange(first, first + 4)
        low, high = frame[np.argsort(rises[frame], kind="stable")].reshape(2, 2)
        high = min(high, high[::-1], key=lambda pair: abs(places[pair] - places[low]).sum())
        is_frame = (
            allowed[frame].all()
            and abs(places[high] - places[low]).max() < PLUMB
            and abs(np.diff(places[low])[0]) > NARROWEST
            and (rises[high] - rises[low]).min() > LOWEST
            and max(np.ptp(rises[low]), np.ptp(rises[high])) < 2 * BAND
        )
        if is_frame:
            yield frame
        first += 4 if is_frame else 1


def _ring(shots: Shots, chosen: np.ndarray) -> np.ndarray:
    """Corners that were shot again, after the ring was closed, are left out."""
    points = shots.places[chosen]
    repeats = [
        number
        for number in range(1, len(points))
        if abs(points[number] - points[[0, number - 1]]).min() < 0.015
    ]
    points, lines = np.delete(points, repeats), np.delete(shots.lines[chosen], repeats)
    if len(points) < 3:
        raise InputError("has fewer than three corners; shoot the room's corners at the floor")
    for count in range(len(points), max(len(points) // 2, len(points) - 20, 2), -1):
        shape = shapely.Polygon(as_pairs(points[:count]))
        if (
            shape.is_valid
            and shapely.dwithin(shape.exterior, as_shapes(points[count:]), PLUMB).all()
        ):
            return points[:count]
    edges = shapely.linestrings(list(pairwise(as_pairs(np.r_[points, points[0]]))))
    crossing = shapely.STRtree(edges).query(edges, "crosses")[0]
    where = f"after line {lines[crossing.max()]}" if len(crossing) else "or has no area"
    raise InputError(
        f"the outline crosses itself {where}; list the corners in order round the room"
    )
