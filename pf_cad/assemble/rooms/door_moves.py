"""Kernels for moves by doors: a body joins a state where one of its doors meets a free one."""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.clues.kernels import FREE, GIVEN_UP, joint_order_gain
from pf_cad.assemble.rooms.config import BEAM, CLUES
from pf_cad.assemble.rooms.contacts import box_distance, covers, place
from pf_cad.assemble.rooms.moves import (
    Move,
    Moves,
    SearchContext,
    States,
    body_of,
    copy_row,
    giving_up_gain,
    guide_gain,
    is_slipped,
    offer,
    score_pair,
    set_status,
    show_state,
    sketch_offset,
)
from pf_cad.assemble.rooms.pair_cache import Vicinity, nowhere, pose_gain, vicinity_of
from pf_cad.assemble.rooms.poses import BodyPose, pose_by_opening
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.geometry.packed import WINDOW

RULED_OUT = -1e4  # a score for two openings, with which their joint is not even tried
MANY_WALL_PAIRS, PROBE_DEPTH = 400, 0.8  # metres inside a wall


@kernel
def fill_joint_gains(context: SearchContext, gains: np.ndarray) -> None:
    """Fill in what joining each pair of doors gains over leaving them, with no third body there.

    Pairs of doors that all meet in one pose share its gain.
    """
    bodies, world, status = context.bodies, context.world, context.trial
    for door in range(len(gains)):
        one = body_of(bodies, door)
        place(bodies, world, one, 1 + 0j, 0j)
        for mate in range(bodies.first_opening[one + 1], len(gains)):
            if bodies.opening_kind[door] == WINDOW or bodies.opening_kind[mate] == WINDOW:
                continue
            if context.scores.pair_scores[door, mate] < RULED_OUT / 2:
                continue
            other = body_of(bodies, mate)
            turn, shift = pose_by_opening(bodies, world, door, mate, context.thickness)
            if _lie_deep_in_each_other(context, one, other, (turn, shift)):
                continue
            place(bodies, world, other, turn, shift)
            set_status(bodies, status, one, FREE)
            set_status(bodies, status, other, FREE)
            gain = score_pair(context, one, other)
            joints = 0
            for opening in range(bodies.first_opening[one], bodies.first_opening[one + 1]):
                joints += status[opening] >= 0 and bodies.opening_kind[opening] != WINDOW
            gains[door, mate] = gains[mate, door] = gain / max(joints, 1)


@inlined
def _lie_deep_in_each_other(context: SearchContext, one: int, other: int, pose: BodyPose) -> bool:
    """Whether a few points show that a large body, so posed, lies on a placed one.

    Most poses of two wings do, and all their contacts would be slow to find.
    """
    bodies, (turn, shift), covered = context.bodies, pose, 0
    first, end = bodies.first_wall[other], bodies.first_wall[other + 1]
    pairs = (end - first) * (bodies.first_wall[one + 1] - bodies.first_wall[one])
    if pairs < MANY_WALL_PAIRS or bodies.is_partial[one]:
        return False
    for wall in range(first, end, 3):
        inside = bodies.wall_direction[wall] * complex(bodies.wall_length[wall] / 2, PROBE_DEPTH)
        covered += covers(context.world, one, (bodies.wall_start[wall] + inside) * turn + shift)
        if covered == 3:
            return True
    return False


@inlined
def _try_joint(
    context: SearchContext,
    components: np.ndarray,
    status: np.ndarray,
    offset: complex,
    door: int,
    mate: int,
    tried: int,
    vicinity: Vicinity,
) -> tuple[float, float, BodyPose]:
    """What a state gains by this joint from its contacts and from the guide, and the pose.

    The first gain is minus infinity if the joint is ruled out. `tried` mates came before this one.
    """
    bodies, scores = context.bodies, context.scores
    host, body = body_of(bodies, door), body_of(bodies, mate)
    pose = pose_by_opening(bodies, context.world, door, mate, context.thickness)
    guided = guide_gain(context, offset, body, pose)
    if guided < CLUES.hopeless_move or (
        tried >= CLUES.slipped_mates and is_slipped(context, body, pose[0])
    ):
        return -np.inf, guided, pose
    gain = pose_gain(context, components, host, body, pose, BEAM.door_clash_gain, vicinity)
    if len(scores.order.log_ratios) and gain > -np.inf:
        gain += CLUES.weight * joint_order_gain(scores.order, status, door, mate)
    return max(gain + giving_up_gain(scores, door), BEAM.door_clash_gain * 2), guided, pose


@kernel
def rate_doors(
    context: SearchContext,
    states: States,
    rated_shifts: np.ndarray,
    moved: np.ndarray,
    priority: np.ndarray,
) -> int:
    """Set the `priority` of each free door of the best state, and return the number of tries.

    A door comes first if one mate is clearly its best. `rated_shifts` keeps each body's shift from
    the last call, so that only the doors near a change are rated again. `moved` is scratch.
    """
    bodies = context.bodies
    show_state(bodies, context.world, states, 0)
    tries, components, status = 0, states.components[0], states.status[0]
    offset = sketch_offset(context.guide, states, 0)
    count = 0
    for body in range(len(components)):
        moved[count] = body
        count += components[body] >= 0 and rated_shifts[body] != states.shifts[0, body]
    for door in context.door_order:
        if status[door] != FREE or components[body_of(bodies, door)] < 0:
            continue
        if not _is_near_a_change(context.world, moved[:count], door):
            continue
        best = rest = giving_up_gain(context.scores, door)
        mates_tried, vicinity = 0, vicinity_of(context, components, door)
        for mate in context.likely_mates[door]:
            if mate < 0 or mates_tried == BEAM.max_mates:
                break
            if components[body_of(bodies, mate)] < 0:
                gain, guided, _ = _try_joint(
                    context, components, status, offset, door, mate, mates_tried, vicinity
                )
                if (gain := gain + guided) > -np.inf:
                    best, rest = max(best, gain), np.logaddexp(rest, min(best, gain))
                    mates_tried += 1
        priority[door] = best - rest + min(best, 0.0) / 2
        tries += mates_tried
    for body in range(len(components)):
        rated_shifts[body] = states.shifts[0, body] if components[body] >= 0 else np.nan
    return tries


@inlined
def _is_near_a_change(world: Bodies, moved: np.ndarray, door: int) -> bool:
    centre = world.opening_centre[door]
    nearest = np.inf
    for body in moved:
        nearest = min(nearest, box_distance(world, body, centre, centre))
    return nearest < BEAM.influence


@kernel
def offer_door_moves(context: SearchContext, states: States, moves: Moves) -> int:
    """Offer each state's moves by doors, and return the number of tries.

    A state's free doors are taken in order. A move by a later door gives up the earlier ones.
    """
    bodies, world, status = context.bodies, context.world, context.before
    tries, best = 0, -np.inf
    for state in range(len(states.scores)):
        show_state(bodies, world, states, state)
        copy_row(states.status[state], status)
        components, score, fair_doors = states.components[state], states.scores[state], 0
        offset = sketch_offset(context.guide, states, state)
        for rank, door in enumerate(context.door_order):
            component = components[body_of(bodies, door)]
            if status[door] != FREE or component < 0:
                continue
            mates_tried, is_fair = 0, False
            is_tried = fair_doors < BEAM.doors_per_step and score >= best - 1.5 * BEAM.prune_margin
            vicinity = vicinity_of(context, components, door) if is_tried else nowhere()
            for mate in context.likely_mates[door]:
                if not is_tried or mate < 0 or mates_tried == BEAM.max_mates:
                    break
                body = body_of(bodies, mate)
                if components[body] >= 0:
                    continue
                gain, guided, (turn, shift) = _try_joint(
                    context, components, status, offset, door, mate, mates_tried, vicinity
                )
                if gain == -np.inf:
                    continue
                total = score + guided + gain
                if total > best - 2 * BEAM.prune_margin:
                    offer(
                        bodies, moves, state, Move(total, gain, body, component, rank, turn, shift)
                    )
                best, is_fair = max(best, total), is_fair or guided + gain > BEAM.fair_gain
                mates_tried += 1
            tries, fair_doors = tries + mates_tried, fair_doors + is_fair
            score += giving_up_gain(context.scores, door)
            status[door] = GIVEN_UP
        moves.doorless_scores[state] = score
        _offer_new_component(context, components, moves, state)
    return tries


@inlined
def _offer_new_component(
    context: SearchContext, components: np.ndarray, moves: Moves, state: int
) -> None:
    """Offer the last resort: give up every door, and start a new component with the next body."""
    newest = 0
    for component in components:
        newest = max(newest, component)
    for body in context.body_order:
        if components[body] < 0:
            score = moves.doorless_scores[state] - BEAM.new_component_cost
            turn = context.guide.turns[body] if len(context.guide.turns) else 1 + 0j
            move = Move(score, 0.0, body, newest + 1, len(context.door_order), turn, 0j)
            offer(context.bodies, moves, state, move)
            return
