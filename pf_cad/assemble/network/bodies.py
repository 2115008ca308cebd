"""Which rooms an adjustment takes in, which of them move as one, and which should not move."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np
import shapely

from pf_cad.assemble.network.config import NETWORK
from pf_cad.geometry import polygon
from pf_cad.model import Piece, Pose, Survey


def body_key(room: Piece, survey: Survey) -> Hashable:
    """What the rooms of one rigid body share."""
    if room.id in survey.pinned:
        return room.storey, "pinned", ""
    return (room.storey, "group", room.group) if room.group else (room.storey, "room", room.id)


def numbered(survey: Survey, keys: Mapping[str, Hashable], datum: Piece) -> np.ndarray:
    """The number of each room's body, of which the datum's is 0."""
    own = [keys[room.id] for room in survey.pieces]
    numbers = {key: number for number, key in enumerate(dict.fromkeys([keys[datum.id], *own]))}
    return np.array([numbers[key] for key in own])


def in_context(survey: Survey, rooms: Sequence[Piece], poses: Mapping[str, Pose]) -> list[Piece]:
    """The rooms, less those of a large finished plan that are far from any other room."""
    groups = Counter(room.group for room in rooms if room.group)
    large = {group for group, count in groups.items() if count > NETWORK.largest_group}
    if not large:
        return list(rooms)
    shapes = np.array([polygon(room.moved(poses[room.id])) for room in rooms])
    bodies = np.array([room.group if room.group in large else "" for room in rooms])
    one, other = shapely.STRtree(shapes).query(shapes, "dwithin", NETWORK.context)
    kept = {
        *one[bodies[one] != bodies[other]].tolist(),
        *np.unique(bodies, return_index=True)[1].tolist(),
    }
    hinted = {room for hint in survey.constraints for room in hint.pieces}
    return [room for n, room in enumerate(rooms) if n in kept or not bodies[n] or room.id in hinted]


def unmoved(rooms: Sequence[Piece], poses: Mapping[str, Pose]) -> set[str]:
    """The rooms that an earlier run placed, and that these poses move too little to matter."""
    return {
        room.id
        for room in rooms
        if room.earlier
        and move_of(room, poses[room.id])
        < (1e-9 if room.earlier.moved_since else NETWORK.clearly_better)
    }


def anchors_of(survey: Survey, stayed: Collection[str]) -> dict[str | None, Piece]:
    """For each storey, the room that has most reason to stay where it is."""
    groups = Counter(room.group for room in survey.pieces if room.group)

    def merit(room: Piece) -> tuple[float, ...]:
        doors = sum(opening.kind != "window" for opening in room.openings)
        is_pinned, members = room.id in survey.pinned, groups[room.group or ""]
        return is_pinned, members, room.id in stayed, doors, polygon(room).area

    return {room.storey: room for room in sorted(survey.pieces, key=merit)}


def move_of(room: Piece, pose: Pose, other: Pose | None = None) -> float:
    """How far a pose puts a room's farthest corner from where it is drawn, or the other puts it."""
    other = other or Pose()
    return max(math.dist(other.apply(corner), pose.apply(corner)) for corner in room.outline)
