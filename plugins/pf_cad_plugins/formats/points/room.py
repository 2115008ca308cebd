"""Telling a room's corners and jambs from everything else that was shot, by height and order."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_pairs, as_point, as_shapes, main_directions
from pf_cad.model import Opening, OpeningKind
from pf_cad.recognise.known import is_sound
from pf_cad_plugins.formats.points.labels import OPENING_TAGS

# In metres:
BAND = 0.06  # shots of one floor or ceiling differ in height by about this
PLUMB = 0.1  # the two shots of a jamb, in plan
NARROWEST_OPENING, LOWEST_OPENING = 0.3, 0.3
HIGHEST_THRESHOLD = 0.1  # an opening that begins higher is a window
HIGHEST_STEP, LOWEST_HEAD = 0.3, 1.6  # of a door
TALLEST_DOOR = 2.75
LOWEST_CEILING = 1.8
SKIRTING = 0.25  # a corner may be shot this far from the floor's level, over a board or a step
ON_WALL = 0.03
SAME_SHOT = 0.015

SQUARE = np.radians(3)  # by which a wall may be off the room's axes
CEILING_COVER = 0.8  # the share of the floor that the shots of a ceiling span
MAX_CLOSING_SHOTS = 20  # that may follow a closed ring, along its walls


class Shots(NamedTuple):
    """The shots of one room, in order, as parallel arrays."""

    places: np.ndarray  # complex points in plan
    heights: np.ndarray
    tags: np.ndarray  # keys of TAGS, kinds of opening, or "" where the operator gave none
    lines: np.ndarray  # of the file


class Room(NamedTuple):
    """What each of a room's shots turned out to be. The arrays hold indices of shots."""

    corners: np.ndarray  # in order
    openings: list[tuple[Opening, np.ndarray]]  # each with its shots
    repeats: np.ndarray  # corners that were shot again, or at the ceiling
    others: np.ndarray  # sockets, pipes and the like, or else mistakes
    floor: float  # its elevation
    height: float | None


def room_of(shots: Shots) -> Room:
    """The room that these shots, in metres, describe. Raises InputError if they make none.

    The operator's tags count first. The floor is the lowest level with three shots.
    """
    places, heights, tags, _ = shots
    free = (tags == "") | (tags == "corner") | (tags == "overhead")
    tagged = (tags == "corner").sum() >= 3
    usable = tags == "corner" if tagged else free
    floor = _floor(heights[usable], tagged)
    rises = heights - floor
    on_floor = usable & (abs(rises) < BAND * (3 if tagged else 1))
    ceiling = _ceiling(places[free], rises[free], places[on_floor])
    openings = _openings(shots, rises, on_floor, tagged, ceiling)
    spare = np.ones(len(places), bool)
    for _, own in openings:
        spare[own] = False
    level = on_floor & spare
    raised = _raised_corners(shots, rises, level, spare & ~level)
    corners = _corner_ring(shots, np.flatnonzero(level | raised))
    spare[corners] = False
    repeats = spare & free & (_distances(places, places[corners]) < PLUMB)
    others = np.flatnonzero(spare & ~repeats)
    return Room(corners, openings, np.flatnonzero(repeats), others, floor, ceiling)


def distances_to_walls(places: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The distance from each place to the ring through these corners."""
    walls = shapely.linestrings(as_pairs(np.append(corners, corners[0])))
    return shapely.distance(walls, as_shapes(places))


def are_orthogonal(edges: np.ndarray) -> np.ndarray:
    """Whether each edge of an outline runs along or across the room."""
    return abs(np.angle((edges / main_directions(edges, np.array([0]))) ** 4)) < 4 * SQUARE


def _distances(places: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The distance from each place to the nearest target."""
    if len(targets) < 100:  # for which a tree costs more than it saves
        return abs(places[:, None] - targets).min(1)
    return KDTree(as_pairs(targets)).query(as_pairs(places))[0]


def _floor(heights: np.ndarray, tagged: bool) -> float:
    """The floor's elevation. `tagged` says that these shots are all tagged as corners."""
    level, sloping = _level(heights, BAND), _level(heights, SKIRTING)
    if tagged and (sloping is None or sloping > heights.min() + LOWEST_CEILING):
        return float(heights.min())
    if sloping is None:
        raise InputError("has no three points on one level; shoot the room's corners at the floor")
    return level if level is not None and level < sloping + SKIRTING else sloping


def _level(heights: np.ndarray, band: float) -> float | None:
    """The lowest height that three shots share to within `band`, if any."""
    ordered = np.sort(heights)
    lows = ordered[:-2][ordered[2:] - ordered[:-2] < band]
    if not len(lows):
        return None
    own = ordered[(ordered >= lows[0]) & (ordered < lows[0] + band)]
    return float(own[(len(own) - 1) // 2])


def _ceiling(places: np.ndarray, rises: np.ndarray, floor: np.ndarray) -> float | None:
    """The ceiling's height, if it was shot: the highest level whose shots span the `floor`'s.

    The heads of doors share a level too, but do not span the room.
    """
    height = -(_level(-rises, BAND) or 0)
    if height <= LOWEST_CEILING:
        return None
    spanned = _hull(places[abs(rises - height) < 2 * BAND]).area
    return height if spanned > CEILING_COVER * _hull(floor).area else None


def _hull(places: np.ndarray) -> shapely.Geometry:
    return shapely.multipoints(as_pairs(places)).convex_hull


def _openings(
    shots: Shots, rises: np.ndarray, on_floor: np.ndarray, tagged: bool, ceiling: float | None
) -> list[tuple[Opening, np.ndarray]]:
    """The doors and windows, each with its shots: four round a frame, or two tagged jambs."""
    places, _, tags, _ = shots

    @cache
    def hull_corners() -> np.ndarray:
        return as_complex(shapely.get_coordinates(_hull(places[on_floor]).simplify(PLUMB)))

    found, used = list[tuple[OpeningKind, np.ndarray]](), np.zeros(len(places), bool)
    for frame in _opening_frames(places, rises, ~(on_floor & tagged) & (tags != "other")):
        sill, head = rises[frame].min(), rises[frame].max()
        kind = next((tag for tag in tags[frame] if tag in OPENING_TAGS), None)
        is_whole_wall = (_distances(places[frame], hull_corners()) <= BAND / 2).all()
        reaches_ceiling = head > min(TALLEST_DOOR, (ceiling or np.inf) - PLUMB)
        is_wall = (is_whole_wall or reaches_ceiling) and sill < HIGHEST_THRESHOLD and not tagged
        if not kind and (is_wall or (reaches_ceiling and (tags[frame] == "corner").all())):
            continue
        found.append((kind or ("door" if sill < HIGHEST_THRESHOLD else "window"), frame))
        used[frame] = True
    for kind in OPENING_TAGS:
        found += [
            (kind, own) for own in _jamb_pairs(places, np.flatnonzero((tags == kind) & ~used))
        ]
    return [(_opening(kind, places[own], rises[own]), own) for kind, own in found]


def _opening(kind: OpeningKind, places: np.ndarray, rises: np.ndarray) -> Opening:
    """The opening of these shots. It has a sill and a head only if they are at two heights."""
    ends = map(as_point, _jambs(places))
    if np.ptp(rises) < LOWEST_OPENING:
        return Opening(kind, *ends)
    sill, head = (round(max(float(rise), 0.0), 4) for rise in (rises.min(), rises.max()))
    # A door's jamb may be shot at any handy height, which is then no sill and no head.
    if kind != "window" and (sill > HIGHEST_STEP or head < LOWEST_HEAD):
        return Opening(kind, *ends)
    return Opening(kind, *ends, sill=sill, head=head)


def _raised_corners(
    shots: Shots, rises: np.ndarray, level: np.ndarray, spare: np.ndarray
) -> np.ndarray:
    """The corners that are not among those on the floor's `level`, as one behind a cupboard.

    Such a shot changes the outline. It is tagged as a corner; or it comes in turn with the
    corners, and is either near the floor or square with its neighbours.
    """
    places, _, tags, _ = shots
    found, known = np.zeros(len(places), bool), np.flatnonzero(level)
    spare = spare & (tags != "other")
    if not len(known) or not spare.any():
        return found
    is_high = abs(rises) > SKIRTING
    spare &= ~(is_high & (_distances(places, places[known]) < PLUMB))
    for shot in np.flatnonzero(spare[:-1] & spare[1:] & (abs(np.diff(places)) < PLUMB)):
        if abs(rises[shot] - rises[shot + 1]) > SKIRTING:  # up one corner
            upper = shot + 1 if rises[shot] < rises[shot + 1] else shot
            spare[upper] = False
    numbers = np.arange(len(places))
    is_between = (numbers > known[0]) & (numbers < known[-1])
    reach = np.where(is_between, ON_WALL, PLUMB)[spare]
    spare[spare] = distances_to_walls(places[spare], places[known]) > reach
    in_turn = is_between.copy()
    for onwards in (numbers[known[-1] + 1 :], numbers[: known[0]][::-1]):
        in_turn[onwards] = np.logical_and.accumulate(
            spare[onwards] & (rises[onwards] < LOWEST_CEILING)
        )
    found = spare & (tags == "corner") & (is_between | (rises < LOWEST_CEILING))
    # Where the corners have tags, a shot without one that follows them is something else.
    is_expected = is_between if (tags[known] == "corner").all() else in_turn
    found |= spare & is_expected & (tags == "") & ~is_high
    unsure = spare & in_turn & ~found
    square = unsure & _are_square(places, level | found | unsure)
    corners = places[level | found | square]
    if len(corners) > 2 and is_sound(shapely.Polygon(as_pairs(corners))):
        return found | square
    return found


def _are_square(places: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Whether each chosen shot joins two walls that run along and across the room."""
    edges = np.roll(places[chosen], -1) - places[chosen]
    is_orthogonal = are_orthogonal(edges)
    turns = abs(np.sin(np.angle(edges) - np.angle(np.roll(edges, 1)))) > 0.9
    found = chosen.copy()
    found[chosen] = is_orthogonal & np.roll(is_orthogonal, 1) & turns
    return found


def _corner_ring(shots: Shots, chosen: np.ndarray) -> np.ndarray:
    """The corners, without those that were shot again or after the ring was closed."""
    points = shots.places[chosen]
    is_new = np.minimum(abs(points[1:] - points[:1]), abs(np.diff(points))) >= SAME_SHOT
    chosen = np.r_[chosen[:1], chosen[1:][is_new]]
    points = shots.places[chosen]
    if len(points) < 3:
        raise InputError("has fewer than three corners; shoot the room's corners at the floor")
    for count in range(len(points), max(len(points) // 2, len(points) - MAX_CLOSING_SHOTS, 2), -1):
        shape = shapely.Polygon(as_pairs(points[:count]))
        if (
            is_sound(shape)
            and shapely.dwithin(shape.exterior, as_shapes(points[count:]), PLUMB).all()
        ):
            return chosen[:count]
    edges = shapely.linestrings(list(pairwise(as_pairs(np.r_[points, points[0]]))))
    crossing = shapely.STRtree(edges).query(edges, "crosses")[0]
    where = "or has no area"
    if len(crossing):
        where = f"after line {shots.lines[chosen[crossing.max()]]}"
    cause = f"the outline crosses itself {where}"
    raise InputError(f"{cause}; list the corners in order round the room")


def _opening_frames(
    places: np.ndarray, rises: np.ndarray, allowed: np.ndarray
) -> Iterator[np.ndarray]:
    """Each four `allowed` shots in a row that are corners of an upright rectangle, in any order."""
    fours = np.arange(len(places) - 3)[:, None] + np.arange(4)
    if not len(fours := fours[allowed[fours].all(1)]):
        return
    by_height = np.take_along_axis(fours, np.argsort(rises[fours], 1, kind="stable"), 1)
    low, high = by_height[:, :2], by_height[:, 2:]
    straight, crossed = (abs(places[top] - places[low]) for top in (high, high[:, ::-1]))
    high = np.where((straight.sum(1) <= crossed.sum(1))[:, None], high, high[:, ::-1])
    is_frame = (
        (abs(places[high] - places[low]).max(1) < PLUMB)
        & (abs(places[low[:, 0]] - places[low[:, 1]]) > NARROWEST_OPENING)
        & ((rises[high] - rises[low]).min(1) > LOWEST_OPENING)
        & (np.maximum(np.ptp(rises[low], axis=1), np.ptp(rises[high], axis=1)) < 2 * BAND)
    )
    free = 0
    for frame in fours[is_frame]:
        if frame[0] >= free:
            yield frame
            free = frame[-1] + 1


def _jamb_pairs(places: np.ndarray, tagged: np.ndarray) -> Iterator[np.ndarray]:
    """The shots of each opening that was shot as two jambs, or across a diagonal.

    A jamb may be shot twice. Only shots in a row are paired, so that an odd one shifts no others.
    """
    for _, own in groupby(enumerate(tagged), lambda pair: pair[1] - pair[0]):
        run, start = np.array([shot for _, shot in own]), 0
        for end in range(1, len(run)):
            if end > start and abs(places[run[end]] - places[run[start]]) > NARROWEST_OPENING:
                # The next opening may begin just beyond a mullion.
                reach = PLUMB if end == len(run) - 2 else PLUMB / 2
                is_twice = (
                    end + 1 < len(run) and abs(places[run[end + 1]] - places[run[end]]) < reach
                )
                stop = end + 2 if is_twice else end + 1
                yield run[start:stop]
                start = stop


def _jambs(places: np.ndarray) -> np.ndarray:
    """The two ends of an opening, from its shots."""
    near = abs(places - places[0]) < NARROWEST_OPENING
    return np.array([places[near].mean(), places[~near].mean() if not near.all() else places[-1]])
