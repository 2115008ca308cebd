"""Compiled moves: a body joins a partial layout where one of its doors meets an open one."""

import numpy as np

from pf_cad.assemble.common.jit import kernel
from pf_cad.assemble.rooms.contacts import NO_CONTACTS, find_contacts, place
from pf_cad.assemble.rooms.joints import joined_pose
from pf_cad.assemble.rooms.moves import (
    GIVEN_UP,
    HOPELESS,
    MET,
    OPEN,
    Moves,
    SearchContext,
    States,
    body_of,
    meet_island,
    offer,
    settle,
    show,
)
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.geometry.packed import WINDOW

MOST_MATES = 48  # tried for one door
INFLUENCE = 7.0  # metres from a door, within which a new body changes what fits there
DOORS_A_STEP = 3  # that offer a fair joint; later ones are tried by giving up the earlier
FAIR = -4.0  # a gain, in log-odds
ISLAND_COST = 5.0  # a last resort; whether a room is better parked is for the whole plan to say


@kernel
def two_body_gains(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    spare: np.ndarray,
    gains: np.ndarray,
) -> None:
    """What joining each pair of doors gains over leaving them, with no other body there.

    Pairs that meet at one stroke share the gain.
    """
    for door in range(len(gains)):
        one = body_of(bodies, door)
        place(bodies, world, one, 1 + 0j, 0j)
        for mate in range(bodies.first_opening[one + 1], len(gains)):
            if bodies.opening_kind[door] == WINDOW or bodies.opening_kind[mate] == WINDOW:
                continue
            other = body_of(bodies, mate)
            turn, shift = joined_pose(bodies, world, door, mate, guide.thickness)
            place(bodies, world, other, turn, shift)
            count = find_contacts(world, one, other, guide.thickness, buffer, NO_CONTACTS)
            for body in (one, other):
                for opening in range(bodies.first_opening[body], bodies.first_opening[body + 1]):
                    spare[opening] = OPEN
            gain, joints = settle(guide, buffer, count, spare), 0
            for opening in range(bodies.first_opening[one], bodies.first_opening[one + 1]):
                joints += spare[opening] == MET and bodies.opening_kind[opening] != WINDOW
            gains[door, mate] = gains[mate, door] = gain / max(joints, 1)


@kernel
def _try_joint(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    components: np.ndarray,
    openings: np.ndarray,
    trial: np.ndarray,
    door: int,
    mate: int,
) -> float:
    """The gain. `world` is left showing the mate's body in that pose."""
    for opening in range(len(openings)):
        trial[opening] = openings[opening]
    body, component = body_of(bodies, mate), components[body_of(bodies, door)]
    turn, shift = joined_pose(bodies, world, door, mate, guide.thickness)
    place(bodies, world, body, turn, shift)
    return settle(
        guide, buffer, meet_island(world, guide, buffer, components, component, body), trial
    )


@kernel
def rate_doors(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    states: States,
    trial: np.ndarray,
    rated: np.ndarray,
    urgency: np.ndarray,
) -> int:
    """How clearly each open door of the best state has one best mate. Returns the tries.

    `rated` keeps each body's shift, so that only the doors near a change are rated again.
    """
    show(bodies, world, states, 0)
    tries, components, shifts = 0, states.components[0], states.shifts[0]
    for door in guide.doors:
        if states.openings[0, door] != OPEN or components[body_of(bodies, door)] < 0:
            continue
        centre, is_stale = world.opening_centre[door], False
        for body in range(len(components)):
            if components[body] >= 0 and rated[body] != shifts[body]:
                before, after = world.box[body, 0] - centre, centre - world.box[body, 1]
                is_stale |= max(before.real, before.imag, after.real, after.imag) < INFLUENCE
        if not is_stale:
            continue
        best = rest = guide.pair_scores[door, door] - guide.prices[door]
        mates_tried = 0
        for mate in guide.likely_mates[door]:
            if mate < 0 or mates_tried == MOST_MATES:
                break
            if components[body_of(bodies, mate)] < 0:
                gain = _try_joint(
                    bodies, world, guide, buffer, components, states.openings[0], trial, door, mate
                )
                best, rest = max(best, gain), np.logaddexp(rest, min(best, gain))
                mates_tried += 1
        urgency[door], tries = best - rest + min(best, 0.0) / 2, tries + mates_tried
    for body in range(len(components)):
        rated[body] = shifts[body] if components[body] >= 0 else np.nan
    return tries


@kernel
def offer_door_moves(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    states: States,
    spare: np.ndarray,
    moves: Moves,
    closed: np.ndarray,
) -> int:
    """Also gives, in `closed`, each state's score with every door given up. Returns the tries."""
    tries, best, base, trial = 0, -np.inf, spare[0], spare[1]
    for state in range(len(states.scores)):
        show(bodies, world, states, state)
        components, score, fair_doors = states.components[state], states.scores[state], 0
        for opening in range(len(base)):
            base[opening] = states.openings[state, opening]
        for rank, door in enumerate(guide.doors):
            component = components[body_of(bodies, door)]
            if base[door] != OPEN or component < 0:
                continue
            mates_tried, is_fair = 0, False
            for mate in guide.likely_mates[door]:
                if mate < 0 or mates_tried == MOST_MATES:
                    break
                if fair_doors == DOORS_A_STEP or score < best - 1.5 * HOPELESS:
                    break
                body = body_of(bodies, mate)
                if components[body] >= 0:
                    continue
                gain = _try_joint(bodies, world, guide, buffer, components, base, trial, door, mate)
                turn, shift = world.pose[body, 0], world.pose[body, 1]
                offer(bodies, moves, state, score + gain, body, component, rank, turn, shift)
                best, is_fair = max(best, score + gain), is_fair or gain > FAIR
                mates_tried += 1
            tries, fair_doors = tries + mates_tried, fair_doors + is_fair
            score += guide.pair_scores[door, door] - guide.prices[door]
            base[door] = GIVEN_UP
        closed[state] = score
        # With every door given up, the next body may start an island of its own.
        newest = 0
        for component in components:
            newest = max(newest, component)
        for body in guide.bodies:
            if components[body] < 0:
                score, rank = score - ISLAND_COST, len(guide.doors)
                offer(bodies, moves, state, score, body, newest + 1, rank, 1 + 0j, 0j)
                break
    return tries
