"""The hints that give a room a pose in the plan: `place`, `lock` and `start`.

A pose is written as the place of the room's first corner and the direction of its first wall, so it
stays true however the room is drawn. All such hints of a storey share one frame.
"""

import math
from collections.abc import Sequence

import numpy as np

from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, length_scale_of
from pf_cad.hints.values import Table, numbers_in
from pf_cad.model import Arrangement, Piece, Placement, Pose, Survey

PLACING = ("place", "lock")  # the kinds of constraint that have a pose
REACH = 1.5  # metres by which a room may miss the place that a hint gives it
TURN_REACH = math.radians(25)  # and its turn
DIGITS = 7
AS_DRAWN = 1e-6  # metres and radians; a smaller motion is only the rounding of those digits


def pose_table(kind: str, piece: Piece, pose: Pose) -> Table:
    """The table of a hint that gives a piece this pose."""
    if pose == Pose():
        return {kind: piece.id}
    frame = piece.own_frame.inverse().then(pose)
    at = frame.x, frame.y, math.degrees(frame.angle)
    return {kind: piece.id, "at": [round(float(each), DIGITS) for each in at]}


def pose_in(table: Table, piece: Piece) -> Pose:
    """The pose that a table gives a piece. Without `at`, the piece is where it is drawn."""
    if "at" not in table:
        return Pose()
    x, y, degrees = numbers_in(table, "at", ("x", "y", "degrees"))
    pose = piece.own_frame.then(Pose(x, y, math.radians(degrees)))
    is_unmoved = max(math.dist((x, y), piece.outline[0]), abs(pose.angle)) < AS_DRAWN
    return Pose() if is_unmoved else pose


def start_in(table: Table, piece: Piece) -> Placement:
    """The placement that a `start` table gives a piece."""
    confidence = table.get("confidence", 1.0)
    if type(confidence) not in (int, float) or not 0 <= confidence <= 1:
        raise InputError(f"confidence = {confidence} is no probability; give one from 0 to 1")
    return Placement(piece.id, pose_in(table, piece), float(confidence))


def hinted_poses(survey: Survey, kind: str) -> dict[str, Pose]:
    """The pose that the last hint of a kind gives each piece, and the rest of its group."""
    given = {hint.pieces[0]: hint.pose for hint in survey.constraints if hint.kind == kind}
    return with_groups(survey, {name: pose for name, pose in given.items() if pose})


def with_groups(survey: Survey, poses: dict[str, Pose]) -> dict[str, Pose]:
    """The poses of the survey's pieces, where one piece of a group gives its pose to all."""
    of_groups = {p.group: poses[p.id] for p in survey.pieces if p.group and p.id in poses}
    found = ((p.id, of_groups.get(p.group or "") or poses.get(p.id)) for p in survey.pieces)
    return {name: pose for name, pose in found if pose}


def is_near(piece: Piece, pose: Pose, wanted: Pose, length_scale: float = 1.0) -> bool:
    """Whether a pose puts a piece about where the wanted one does."""
    middle = tuple(np.mean(piece.outline, 0))
    apart = math.dist(pose.apply(middle), wanted.apply(middle))
    turn = abs(math.remainder(pose.angle - wanted.angle, math.tau))
    return apart < REACH * length_scale and turn < TURN_REACH


def storey_motions(survey: Survey, arrangement: Arrangement) -> dict[str | None, Pose]:
    """How each storey was moved as a whole from the frame of its hints, as when it is set out."""
    wanted = {each.piece: each.pose for each in survey.starts if each.confidence}
    wanted |= hinted_poses(survey, "place") | hinted_poses(survey, "lock")
    found = {each.piece: each.pose for each in arrangement.placements}
    motions = dict.fromkeys((piece.storey for piece in survey.pieces), Pose())
    if len(motions) == 1:
        return motions
    for storey in motions:
        if rooms := [p for p in survey.pieces if p.storey == storey and p.id in wanted]:
            moves = [wanted[room.id].inverse().then(found[room.id]) for room in rooms]
            motions[storey] = _commonest([room.moved(wanted[room.id]) for room in rooms], moves)
    return motions


def _commonest(rooms: Sequence[Piece], moves: list[Pose]) -> Pose:
    """The move that most rooms made. Staying is preferred."""
    corners = as_complex([room.outline[0] for room in rooms])
    options = [Pose(), *moves]
    ends = np.array([corners * np.exp(1j * p.angle) + complex(p.x, p.y) for p in options])
    support = (abs(ends - ends[1:].diagonal()) < REACH / 2 * length_scale_of(rooms)).sum(1)
    return Pose() if 2 * support[0] >= support.max() else options[int(support.argmax())]
