"""The network adjustment of an arrangement: its poses, accuracies, walls, notes and question."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely
from threadpoolctl import ThreadpoolController

from pf_cad.assemble.network.accuracy import accuracies, without_rigid_motion
from pf_cad.assemble.network.advice import best_measurement
from pf_cad.assemble.network.config import ADVICE, NETWORK, Noise
from pf_cad.assemble.network.solution import Solution, solve
from pf_cad.assemble.network.walls import with_thickness_sources
from pf_cad.geometry import polygon
from pf_cad.hints.checking import hint_results
from pf_cad.meetings import find_joints
from pf_cad.model import Arrangement, Piece, Placement, Pose, Survey, SurveyErrors


# The matrices are small. With threads, numpy's BLAS and scipy's fight, and are ten times slower.
@ThreadpoolController().wrap(limits=1, user_api="blas")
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
    placements = {each.piece: each for each in plan.placements}
    drawn = {room.id: placements[room.id].pose for room in rooms}
    for room in rooms:  # the search's own adjustment is no reason to move a placed room a little
        if (
            room.earlier
            and not room.earlier.moved_since
            and _move_of(room, drawn[room.id]) < NETWORK.clearly_better
        ):
            drawn[room.id] = Pose()
    keys = {room.id: _body_key(room, survey) for room in rooms}
    if len(set(keys.values())) == len({room.storey for room in rooms}):  # no room is loose
        return _with(plan, placements | {i: replace(placements[i], accuracy=0.0) for i in drawn})
    part = survey.part(_in_context(survey, rooms, drawn))
    storeys = {each.name: each for each in plan.storeys}
    frames = {name: each.pose for name, each in storeys.items()}
    start = [drawn[room.id].then(frames[room.storey]) for room in part.pieces]
    levels = np.array([list(storeys).index(room.storey) for room in part.pieces])
    stayed = {room.id for room in part.pieces if room.earlier and drawn[room.id] == Pose()}
    anchors = _anchors(part, stayed)
    datum = anchors[part.pieces[levels.argmin()].storey]

    solution = solve(part, start, _numbered(part, keys, datum), levels, is_thorough)
    is_free = not (datum.group or datum.id in survey.pinned)
    poses = solution.poses
    if stayed and not _must_give_way(survey, plan, solution, start, is_free):
        held = keys | {
            room.id: keys[anchors[room.storey].id] for room in part.pieces if room.id in stayed
        }
        poses = start
        if len(set(held.values())) > len(anchors):
            poses = solve(part, start, _numbered(part, held, datum), levels, is_thorough).poses
    errors = _corner_errors(solution, poses, is_free)
    radii = accuracies(solution.network.frame, solution.posterior, errors)

    # Each storey's anchor stays where it is drawn, and the storey's own pose takes up its move.
    placed = dict(zip((room.id for room in part.pieces), poses, strict=True))
    frames |= {
        name: drawn[room.id].inverse().then(placed[room.id])
        for name, room in anchors.items()
        if room is not datum
    }
    for room in rooms:  # those of a finished plan, which may be out of context
        placements[room.id] = replace(placements[room.id], accuracy=0.0)
    for room, radius in zip(part.pieces, radii.tolist(), strict=True):
        pose = placed[room.id].then(frames[room.storey].inverse())
        is_anchored = keys[room.id] == keys[anchors[room.storey].id]
        if is_anchored or (room.id in stayed and _move_of(room, pose) < NETWORK.met / 2):
            pose = drawn[room.id]  # exactly, not to within rounding
        is_datum = not is_free and keys[room.id] == keys[datum.id]
        placements[room.id] = replace(
            placements[room.id], pose=pose, accuracy=0.0 if is_datum else radius
        )
    plan = _with(plan, placements)
    earlier = {(j.first.piece, j.second.piece): j.thickness_from for j in plan.joints}
    joints = [
        replace(
            joint,
            thickness_from=earlier.get(
                (joint.first.piece, joint.second.piece), joint.thickness_from
            ),
        )
        for joint in find_joints(survey.pieces, [each.pose for each in plan.placements])
    ]
    plan = replace(
        plan,
        joints=tuple(with_thickness_sources(joints, solution.network, solution.posterior)),
        notes=(*plan.notes, *solution.notes),
        storeys=tuple(replace(each, pose=frames[each.name]) for each in plan.storeys),
        errors=plan.errors or _survey_errors(part, solution),
    )
    if is_thorough and radii.max() > tolerance:
        draws = solution.posterior.draws
        if question := best_measurement(solution.network, draws, errors, survey, plan):
            short = tuple(
                room.id
                for room, radius in zip(part.pieces, radii, strict=True)
                if radius > tolerance
            )
            questions = (*plan.questions, replace(question, pieces=short))
            # Where walls could move rooms far, that matters more than a likely layout's doubts.
            if radii.max() > ADVICE.urgent and plan.confidence > ADVICE.likely:
                questions = (questions[-1], *questions[:-1])
            plan = replace(plan, questions=questions)
    return plan


def _with(plan: Arrangement, placements: Mapping[str, Placement]) -> Arrangement:
    return replace(plan, placements=tuple(placements.values()))


def _body_key(room: Piece, survey: Survey) -> tuple[str | None, str, str]:
    """What the rooms of one rigid body share."""
    if room.id in survey.pinned:
        return room.storey, "pinned", ""
    return (room.storey, "group", room.group) if room.group else (room.storey, "room", room.id)


def _numbered(survey: Survey, keys: Mapping[str, object], datum: Piece) -> np.ndarray:
    """The number of each room's body, of which the datum's is 0."""
    own = [keys[room.id] for room in survey.pieces]
    numbers = {key: number for number, key in enumerate(dict.fromkeys([keys[datum.id], *own]))}
    return np.array([numbers[key] for key in own])


def _in_context(survey: Survey, rooms: Sequence[Piece], poses: Mapping[str, Pose]) -> list[Piece]:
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


def _anchors(survey: Survey, stayed: set[str]) -> dict[str | None, Piece]:
    """For each storey, the room that has most reason to stay where it is."""
    groups = Counter(room.group for room in survey.pieces if room.group)

    def merit(room: Piece) -> tuple[float, ...]:
        doors = sum(opening.kind != "window" for opening in room.openings)
        return (
            room.id in survey.pinned,
            groups[room.group or ""],
            room.id in stayed,
            doors,
            polygon(room).area,
        )

    return {room.storey: room for room in sorted(survey.pieces, key=merit)}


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


def _must_give_way(
    survey: Survey, plan: Arrangement, solution: Solution, start: Sequence[Pose], is_free: bool
) -> bool:
    """Whether rooms that an earlier run placed must move: for a length, or a clearly better fit."""
    for hint, _, found in hint_results(survey, plan):
        is_taped = hint.kind in ("distance", "thickness") and found is not None
        if is_taped and abs((found or 0) - (hint.length or 0)) > NETWORK.met:
            return True
    kept, moved = (
        accuracies(
            solution.network.frame, solution.posterior, _corner_errors(solution, poses, is_free)
        ).max()
        for poses in (start, solution.poses)
    )
    return bool(kept > moved + NETWORK.clearly_better)


def _move_of(room: Piece, pose: Pose) -> float:
    """How far a pose moves a room's farthest corner."""
    return max(math.dist(corner, pose.apply(corner)) for corner in room.outline)


def _survey_errors(survey: Survey, solution: Solution) -> SurveyErrors:
    """The survey's errors. Where its rooms state theirs, the residuals only scale that."""
    posterior, stated = solution.posterior, [room.error for room in survey.pieces if room.error]
    walls = posterior.sigma(Noise.WALL)
    if len(stated) == len(survey.pieces):
        walls = float(np.median(stated)) * posterior.sigma(Noise.STATED)
    return SurveyErrors(walls, posterior.sigma(Noise.DOOR))
