"""The network adjustment of an arrangement: its poses, accuracies, walls, notes and question."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.network.accuracy import accuracies, without_rigid_motion
from pf_cad.assemble.network.advice import best_measurement
from pf_cad.assemble.network.bodies import (
    anchors_of,
    body_key,
    in_context,
    move_of,
    numbered,
    unmoved,
)
from pf_cad.assemble.network.config import ADVICE, NETWORK, Noise
from pf_cad.assemble.network.solution import Solution, solve
from pf_cad.assemble.network.walls import with_thickness_sources
from pf_cad.hints.checking import hint_results
from pf_cad.hints.places import hinted_poses
from pf_cad.meetings import find_joints
from pf_cad.model import Arrangement, Joint, Piece, Pose, Survey, SurveyErrors


class _Result(NamedTuple):
    """The adjustment of one building."""

    solution: Solution
    poses: dict[str, Pose]  # of the rooms, as the plan draws them
    frames: dict[str | None, Pose]  # of the storeys
    radii: dict[str, float]  # each room's accuracy
    errors: np.ndarray  # of the corners, in each of the posterior's draws


def adjusted(
    survey: Survey,
    plan: Arrangement,
    rooms: Sequence[Piece],
    tolerance: float,
    is_thorough: bool = True,
) -> Arrangement:
    """The plan with these rooms of it adjusted together. They must be one building.

    Where they are on several of `plan.storeys`, the poses of those are adjusted too. If a room is
    then less accurate than the `tolerance`, the plan gains a question. See `solve` for the rest.
    """
    poses = {each.piece: each.pose for each in plan.placements}
    radii = dict.fromkeys((room.id for room in rooms), 0.0)
    if len({body_key(room, survey) for room in rooms}) == len({room.storey for room in rooms}):
        return _with(plan, poses, radii)  # no room is loose
    part = survey.part(in_context(survey, rooms, poses))
    result = _adjusted_building(part, survey, plan, is_thorough)
    plan = _with(plan, poses | result.poses, radii | result.radii)
    network, posterior = result.solution.network, result.solution.posterior
    plan = replace(
        plan,
        joints=tuple(with_thickness_sources(_joints_anew(survey, plan), network, posterior)),
        notes=(*plan.notes, *result.solution.notes),
        storeys=tuple(replace(each, pose=result.frames[each.name]) for each in plan.storeys),
        errors=plan.errors or _survey_errors(part, result.solution),
    )
    return _with_advice(survey, plan, result, tolerance) if is_thorough else plan


def _adjusted_building(
    part: Survey, survey: Survey, plan: Arrangement, is_thorough: bool
) -> _Result:
    """Rooms that are locked, or that an earlier run placed, stay if they can."""
    drawn = {each.piece: each.pose for each in plan.placements}
    locked = hinted_poses(part, "lock").keys()
    stayed = unmoved(part.pieces, drawn) - locked
    drawn |= dict.fromkeys(stayed, Pose())  # the search's own adjustment is no reason to move one
    stayed |= locked
    frames = {each.name: each.pose for each in plan.storeys}
    start = [drawn[room.id].then(frames[room.storey]) for room in part.pieces]
    levels = np.array([list(frames).index(room.storey) for room in part.pieces])
    keys, anchors = (
        {room.id: body_key(room, part) for room in part.pieces},
        anchors_of(part, stayed),
    )
    datum = anchors[part.pieces[levels.argmin()].storey]
    is_free = not (datum.group or datum.id in part.pinned)

    solution = solve(part, start, numbered(part, keys, datum), levels, is_thorough)
    poses = solution.poses
    may_stay = stayed and not _misses_a_length(survey, plan)
    if may_stay and (locked or not _is_clearly_better(solution, start, is_free)):
        held = keys | {name: keys[anchors[part.piece(name).storey].id] for name in stayed}
        poses = start
        if len(set(held.values())) > len(anchors):
            poses = solve(part, start, numbered(part, held, datum), levels, is_thorough).poses
    errors = _corner_errors(solution, poses, is_free)
    radii = accuracies(solution.network.frame, solution.posterior, errors).tolist()

    # Each storey's anchor stays where it is drawn, and the storey's own pose takes up its move.
    placed = dict(zip(keys, poses, strict=True))
    for name, room in anchors.items():
        if room is not datum:
            frames[name] = drawn[room.id].inverse().then(placed[room.id])
    result = _Result(solution, {}, frames, {}, errors)
    for room, radius in zip(part.pieces, radii, strict=True):
        pose = placed[room.id].then(frames[room.storey].inverse())
        is_anchored = keys[room.id] == keys[anchors[room.storey].id]
        if is_anchored or (
            room.id in stayed and move_of(room, pose, drawn[room.id]) < NETWORK.met / 2
        ):
            pose = drawn[room.id]  # exactly, not to within rounding
        result.poses[room.id] = pose
        result.radii[room.id] = radius if is_free or keys[room.id] != keys[datum.id] else 0.0
    return result


def _with(plan: Arrangement, poses: Mapping[str, Pose], radii: Mapping[str, float]) -> Arrangement:
    placements = (
        replace(each, pose=poses[each.piece], accuracy=radii.get(each.piece, each.accuracy))
        for each in plan.placements
    )
    return replace(plan, placements=tuple(placements))


def _joints_anew(survey: Survey, plan: Arrangement) -> list[Joint]:
    """The joints of a plan whose rooms have moved a little, with what was known of their walls."""
    known = {(j.first.piece, j.second.piece): j.thickness_from for j in plan.joints}
    return [
        replace(j, thickness_from=known.get((j.first.piece, j.second.piece), j.thickness_from))
        for j in find_joints(survey.pieces, [each.pose for each in plan.placements])
    ]


def _with_advice(
    survey: Survey, plan: Arrangement, result: _Result, tolerance: float
) -> Arrangement:
    """The plan with a question on what to measure, if a room misses the tolerance."""
    network, draws = result.solution.network, result.solution.posterior.draws
    short = tuple(room for room, radius in result.radii.items() if radius > tolerance)
    if not short or not (asked := best_measurement(network, draws, result.errors, survey, plan)):
        return plan
    question = replace(asked, pieces=short)
    # Where walls could move rooms far, that matters more than a likely layout's doubts.
    if max(result.radii.values()) > ADVICE.urgent and plan.confidence > ADVICE.likely:
        return replace(plan, questions=(question, *plan.questions))
    return replace(plan, questions=(*plan.questions, question))


def _corner_errors(solution: Solution, poses: Sequence[Pose], is_free: bool) -> np.ndarray:
    """How far each corner is from where the poses put it, in each of the posterior's draws."""
    frame = solution.network.frame
    motions = [old.inverse().then(new) for old, new in zip(solution.linearised, poses, strict=True)]
    turns, shifts = np.array(
        [(np.exp(1j * each.angle), complex(each.x, each.y)) for each in motions]
    ).T
    corners, owners = frame.shapes.corners, frame.shapes.corner_pieces
    errors = frame.corner_moves(solution.posterior.draws)
    errors -= corners * (turns[owners] - 1) + shifts[owners]
    return without_rigid_motion(frame, errors) if is_free else errors


def _misses_a_length(survey: Survey, plan: Arrangement) -> bool:
    """Whether the plan misses a taped length, for which even rooms that should stay must move."""
    taped = [hint for hint in survey.constraints if hint.kind in ("distance", "thickness")]
    return any(
        found is not None and abs(found - (hint.length or 0)) > NETWORK.met
        for hint, _, found in hint_results(replace(survey, constraints=tuple(taped)), plan)
    )


def _is_clearly_better(solution: Solution, start: Sequence[Pose], is_free: bool) -> bool:
    """Whether the adjusted poses are so much more accurate that an earlier plan should move."""
    kept, moved = (
        accuracies(
            solution.network.frame, solution.posterior, _corner_errors(solution, poses, is_free)
        ).max()
        for poses in (start, solution.poses)
    )
    return bool(kept > moved + NETWORK.clearly_better)


def _survey_errors(survey: Survey, solution: Solution) -> SurveyErrors:
    """The survey's errors. Where its rooms state theirs, the residuals only scale that."""
    posterior, stated = solution.posterior, [room.error for room in survey.pieces if room.error]
    walls = posterior.sigma(Noise.WALL)
    if len(stated) == len(survey.pieces):
        walls = float(np.median(stated)) * posterior.sigma(Noise.STATED)
    return SurveyErrors(walls, posterior.sigma(Noise.DOOR))
