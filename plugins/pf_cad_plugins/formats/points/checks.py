"""Shots that speak against a room as it was read."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs
from pf_cad_plugins.formats.points.labels import OPENING_TAGS
from pf_cad_plugins.formats.points.room import (
    SKIRTING,
    SQUARE,
    Room,
    Shots,
    are_orthogonal,
    distances_to_walls,
)

# In metres:
OUTSIDE = 0.7  # beyond the outline, where no shot of the room can lie
OFF_WALL = 0.12
DOOR_WIDTHS = 0.55, 1.25
SHARPEST = np.radians(20)  # of a real corner
JAMBS = "lie at the foot of a wall and may be a door's jambs, which need a tag"
MISSING = "lie off its walls, so a corner may be missing"


class Doubt(NamedTuple):
    """Shots that need review, of which there may be none."""

    shots: np.ndarray  # their indices
    reason: str  # which completes "rows that ..."
    code: str = "unclosed"  # of the note


def doubts_about(shots: Shots, room: Room, visits: np.ndarray) -> Iterator[Doubt]:
    """The shots that do not fit the room as it was read. `visits` is that of ListedRoom."""
    ends = as_complex([end for each, _ in room.openings for end in (each.start, each.end)])
    beyond = _beyond_walls(np.append(ends, shots.places[room.others]), shots.places[room.corners])
    yield from _about_others(shots, room, beyond[len(ends) :])
    yield from _about_corners(shots, room, visits)
    jambs_beyond = beyond[: len(ends)].reshape(-1, 2)
    for (opening, own), (one, other) in zip(room.openings, jambs_beyond, strict=True):
        # Both jambs may lie in a reveal; but at the floor and among corners, it is a recess.
        is_recess = (
            opening.kind == "window"
            and one > OFF_WALL
            and room.corners[0] < own[0] < room.corners[-1]
            and shots.heights[own].max() < room.floor + SKIRTING
        )
        if min(one, other) < -OFF_WALL or abs(one - other) > OFF_WALL or is_recess:
            yield Doubt(own, MISSING)


def _about_others(shots: Shots, room: Room, beyond: np.ndarray) -> Iterator[Doubt]:
    """Doubts about shots that are no corner or jamb, and lie so far `beyond` the walls."""
    others, tags = room.others, shots.tags[room.others]
    is_low = abs(shots.heights[others] - room.floor) < SKIRTING
    is_between = (others > room.corners[0]) & (others < room.corners[-1])
    is_free, is_off = (tags == "") | (tags == "corner"), abs(beyond) > OFF_WALL
    # A lone shot at the ceiling gives its height, but one in turn with its corners may be a corner.
    in_ring = tags == "overhead"
    if in_ring.any():
        in_ring &= np.isin(others - 1, room.repeats) & np.isin(others + 1, room.repeats)
    may_be_corner = is_free | in_ring | (is_low & is_between) | (beyond > OUTSIDE)
    yield Doubt(others[is_off & may_be_corner], MISSING)
    yield Doubt(others[is_free & is_low & ~is_off & ~is_between], JAMBS, "stray-door")
    lone = others[np.isin(tags, OPENING_TAGS)]
    yield Doubt(lone, "give only one side of a door or window", "stray-door")


def _about_corners(shots: Shots, room: Room, visits: np.ndarray) -> Iterator[Doubt]:
    """Doubts about corners: spikes, pairs that may be jambs, dents, and a second visit's."""
    corners = shots.places[room.corners]
    edges = np.roll(corners, -1) - corners
    angles = abs(np.angle(-np.roll(edges, 1) / edges))
    spike = "make a spike in its outline, so they may be out of order or no corners"
    yield Doubt(room.corners[angles < SHARPEST], spike)
    is_flat = (angles > np.pi - SQUARE) & (shots.tags[room.corners] == "")
    if is_flat.any():
        is_pair = is_flat & np.roll(is_flat, -1) & ~np.roll(is_flat, 1) & ~np.roll(is_flat, -2)
        is_pair &= (abs(edges) > DOOR_WIDTHS[0]) & (abs(edges) < DOOR_WIDTHS[1])
        yield Doubt(room.corners[is_pair | np.roll(is_pair, 1)], JAMBS, "stray-door")
    is_skew = shots.tags[room.corners] != "corner"
    if is_skew.any():
        is_orthogonal = are_orthogonal(edges)
        is_skew &= ~is_orthogonal & ~np.roll(is_orthogonal, 1)
    rest = corners[~is_skew]
    if is_skew.any() and len(rest) > 3 and are_orthogonal(np.roll(rest, -1) - rest).all():
        dents = room.corners[is_skew][_beyond_walls(corners[is_skew], rest) < -OFF_WALL]
        yield Doubt(dents, "dent a room that is otherwise square, so they may be no corners")
    counts = Counter(visits[room.corners].tolist())
    if sum(count > 2 for count in counts.values()) > 1:
        second = "come after another room's, so they may be a second room of its name"
        yield Doubt(room.corners[visits[room.corners] > min(counts)], second)


def _beyond_walls(places: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The signed distance from the outline, which is negative inside."""
    is_inside = shapely.contains_xy(shapely.Polygon(as_pairs(corners)), as_pairs(places))
    return np.where(is_inside, -1, 1) * distances_to_walls(places, corners)
