"""Shots that speak against a room as it was read."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs
from pf_cad_plugins.formats.points.room import (
    SKIRTING,
    SQUARE,
    Room,
    Shots,
    are_true,
    distances_to_walls,
)
from pf_cad_plugins.formats.points.tags import OPENING_TAGS

Doubt = tuple[np.ndarray, str, str]  # indices of shots, the reason, and the code of the note

# In metres:
OUTSIDE = 0.7  # beyond the outline, where no shot of the room can lie
OFF_WALL = 0.12
DOOR_WIDTHS = 0.55, 1.25
SHARPEST = np.radians(20)  # of a real corner
JAMBS = "lie at the foot of a wall and may be a door's jambs, which need a tag"
MISSING = "lie off its walls, so a corner may be missing"


def doubts_about(shots: Shots, room: Room, visits: np.ndarray) -> Iterator[Doubt]:
    ends = as_complex([end for each, _ in room.openings for end in (each.start, each.end)])
    beyond = _beyond_walls(np.append(ends, shots.places[room.others]), shots.places[room.corners])
    yield from _about_others(shots, room, beyond[len(ends) :])
    yield from _about_corners(shots, room, visits)
    for (opening, own), (one, other) in zip(
        room.openings, beyond[: len(ends)].reshape(-1, 2), strict=True
    ):
        # Both jambs may lie in a reveal; but at the floor and among corners, it is a recess.
        is_recess = (
            opening.kind == "window"
            and one > OFF_WALL
            and room.corners[0] < own[0] < room.corners[-1]
            and shots.heights[own].max() < room.floor + SKIRTING
        )
        if min(one, other) < -OFF_WALL or abs(one - other) > OFF_WALL or is_recess:
            yield own, MISSING, "unclosed"


def _about_others(shots: Shots, room: Room, beyond: np.ndarray) -> Iterator[Doubt]:
    others, tags = room.others, shots.tags[room.others]
    is_low = abs(shots.heights[others] - room.floor) < SKIRTING
    is_between = (others > room.corners[0]) & (others < room.corners[-1])
    is_free, is_off = (tags == "") | (tags == "corner"), abs(beyond) > OFF_WALL
    # A lone shot at the ceiling gives its height, but one in turn with its corners may be a corner.
    in_ring = (
        (tags == "overhead") & np.isin(others - 1, room.repeats) & np.isin(others + 1, room.repeats)
        if len(room.repeats)
        else False
    )
    may_be_corner = is_free | in_ring | (is_low & is_between) | (beyond > OUTSIDE)
    yield others[is_off & may_be_corner], MISSING, "unclosed"
    yield others[is_free & is_low & ~is_off & ~is_between], JAMBS, "stray-door"
    lone = others[np.isin(tags, OPENING_TAGS)]
    yield lone, "give only one side of a door or window", "stray-door"


def _about_corners(shots: Shots, room: Room, visits: np.ndarray) -> Iterator[Doubt]:
    corners = shots.places[room.corners]
    edges = np.roll(corners, -1) - corners
    angles = abs(np.angle(-np.roll(edges, 1) / edges))
    spike = "make a spike in its outline, so they may be out of order or no corners"
    yield room.corners[angles < SHARPEST], spike, "unclosed"
    is_flat = (angles > np.pi - SQUARE) & (shots.tags[room.corners] == "")
    if is_flat.any():
        is_pair = is_flat & np.roll(is_flat, -1) & ~np.roll(is_flat, 1) & ~np.roll(is_flat, -2)
        is_pair &= (abs(edges) > DOOR_WIDTHS[0]) & (abs(edges) < DOOR_WIDTHS[1])
        yield room.corners[is_pair | np.roll(is_pair, 1)], JAMBS, "stray-door"
    is_skew = shots.tags[room.corners] != "corner"
    if is_skew.any():
        is_true = are_true(edges)
        is_skew &= ~is_true & ~np.roll(is_true, 1)
    rest = corners[~is_skew]
    if is_skew.any() and len(rest) > 3 and are_true(np.roll(rest, -1) - rest).all():
        dents = room.corners[is_skew][_beyond_walls(corners[is_skew], rest) < -OFF_WALL]
        yield dents, "dent a room that is otherwise square, so they may be no corners", "unclosed"
    counts = Counter(visits[room.corners].tolist())
    if sum(count > 2 for count in counts.values()) > 1:
        second = "come after another room's, so they may be a second room of its name"
        yield room.corners[visits[room.corners] > min(counts)], second, "unclosed"


def _beyond_walls(places: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The signed distance from the outline, which is negative inside."""
    is_inside = shapely.contains_xy(shapely.Polygon(as_pairs(corners)), as_pairs(places))
    return np.where(is_inside, -1, 1) * distances_to_walls(places, corners)
