"""A beam's partial layouts, the moves that extend them, and the compiled steps that both share.

Partial layouts have used different doors, so their plain scores do not compare. Each door that is
still open therefore counts for its price: what it earns, on average, in a matching of all doors.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.equivalence import placed_alike
from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.contacts import (
    AMOUNT,
    FIRST,
    NO_CONTACTS,
    SECOND,
    TERM,
    VALUE,
    between_knots,
    find_contacts,
    is_near,
    place,
)
from pf_cad.assemble.rooms.pose_refinement import bedded_pose
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.terms import Term

OPEN, GIVEN_UP, MET = range(3)  # the state of an opening
HOPELESS = 14.0  # log-odds behind the best, past which a choice is not tried
SAME_MOVE = 0.3  # metres


class SearchContext(NamedTuple):
    """What the kernels need to know beyond geometry."""

    heights: np.ndarray  # of the knots
    pair_scores: np.ndarray  # (openings, openings)
    prices: np.ndarray  # (openings,)
    wall_prices: np.ndarray  # (bodies,) what each is expected to earn, if walls have to place it
    likely_mates: np.ndarray  # (openings, openings) best first, then -1
    doors: np.ndarray  # in the order in which to settle them
    bodies: np.ndarray  # in the order in which to try them against walls
    wall_bodies: np.ndarray
    touch_scores: np.ndarray  # (bodies, bodies) from hints, or empty
    thickness: float


class States(NamedTuple):
    turns: np.ndarray  # (states, bodies)
    shifts: np.ndarray
    components: np.ndarray
    openings: np.ndarray  # (states, openings)
    scores: np.ndarray


class Moves(NamedTuple):
    """Each state's best few ways to place one more body. Arrays are (states, slots)."""

    scores: np.ndarray  # of the state that results; minus infinity in an empty slot
    bodies: np.ndarray
    components: np.ndarray
    ranks: np.ndarray  # the doors before this one in `SearchContext.doors` are given up
    turns: np.ndarray
    shifts: np.ndarray

    @classmethod
    def empty(cls, states: int, slots: int) -> "Moves":
        arrays = (np.empty((states, slots), kind) for kind in (int, int, int, complex, complex))
        return cls(np.full((states, slots), -np.inf), *arrays)


@kernel
def offer(
    bodies: Bodies,
    moves: Moves,
    state: int,
    score: float,
    body: int,
    component: int,
    rank: int,
    turn: complex,
    shift: complex,
) -> None:
    """Keep a move in place of a worse one: the same move if it is there, or else the worst."""
    slot = 0
    for each in range(moves.scores.shape[1]):
        if moves.scores[state, each] > -np.inf and moves.bodies[state, each] == body:
            apart, turned = moves.shifts[state, each] - shift, moves.turns[state, each]
            same_island = moves.components[state, each] == component
            if same_island and placed_alike(bodies, body, apart, turn, turned, SAME_MOVE):
                slot = each
                break
        if moves.scores[state, each] < moves.scores[state, slot]:
            slot = each
    if score > moves.scores[state, slot]:
        moves.scores[state, slot], moves.bodies[state, slot] = score, body
        moves.components[state, slot], moves.ranks[state, slot] = component, rank
        moves.turns[state, slot], moves.shifts[state, slot] = turn, shift


@inlined
def body_of(bodies: Bodies, opening: int) -> int:
    return bodies.wall_body[bodies.opening_wall[opening]]


@inlined
def _worth(guide: SearchContext, openings: np.ndarray, opening: int) -> float:
    return (
        guide.prices[opening] if openings[opening] == OPEN else guide.pair_scores[opening, opening]
    )


@kernel
def settle(guide: SearchContext, contacts: np.ndarray, count: int, openings: np.ndarray) -> float:
    """Score new contacts, and mark the openings that they use."""
    gain = 0.0
    for row in range(count):
        term = int(contacts[row, TERM])
        first, second = int(contacts[row, FIRST]), int(contacts[row, SECOND])
        low, high, share = between_knots(term, contacts[row, VALUE])
        gain += contacts[row, AMOUNT] * (
            guide.heights[low] * (1 - share) + guide.heights[high] * share
        )
        if term == Term.MEETING.value and openings[first] != MET and openings[second] != MET:
            gain += guide.pair_scores[first, second] + guide.pair_scores[second, first]
            gain -= _worth(guide, openings, first) + _worth(guide, openings, second)
            openings[first] = openings[second] = MET
        elif term == Term.BLOCKED_JAMB.value and openings[first] == OPEN:
            gain += guide.pair_scores[first, first] - guide.prices[first]
            openings[first] = GIVEN_UP
        elif term == Term.TOUCH.value and len(guide.touch_scores) and contacts[row, VALUE] > 0.5:
            gain += guide.touch_scores[guide.wall_bodies[first], guide.wall_bodies[second]]
    return gain


@kernel
def show(bodies: Bodies, world: Bodies, states: States, state: int) -> None:
    for body in range(states.components.shape[1]):
        turn, shift = states.turns[state, body], states.shifts[state, body]
        moved = world.pose[body, 0] != turn or world.pose[body, 1] != shift
        if moved and states.components[state, body] >= 0:
            place(bodies, world, body, turn, shift)


@kernel
def meet_island(
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    components: np.ndarray,
    component: int,
    body: int,
) -> int:
    """Put in `buffer` the contacts of a body, where `world` shows it, with the rest."""
    count = NO_CONTACTS
    for other in range(len(components)):
        if components[other] == component and is_near(
            world, other, world.box[body, 0], world.box[body, 1]
        ):
            count = find_contacts(world, other, body, guide.thickness, buffer, count)
    return count


@kernel
def apply_moves(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    states: States,
    moves: Moves,
    ranked: np.ndarray,
    children: States,
    spare: np.ndarray,
) -> int:
    """Fill `children` from the `ranked` slots, leaving out repeats. Returns how many there are."""
    count = 0
    for flat in ranked:
        state, slot = divmod(flat, moves.scores.shape[1])
        body, component = moves.bodies[state, slot], moves.components[state, slot]
        components, openings = children.components[count], children.openings[count]
        for each in range(len(components)):
            children.turns[count, each] = states.turns[state, each]
            children.shifts[count, each] = states.shifts[state, each]
            components[each] = states.components[state, each]
        children.turns[count, body] = moves.turns[state, slot]
        children.shifts[count, body] = moves.shifts[state, slot]
        components[body] = component
        if _repeats(bodies, children, count, body):
            continue
        show(bodies, world, children, count)
        components[body] = -1
        for opening in range(len(openings)):
            openings[opening] = states.openings[state, opening]
        for door in guide.doors[: moves.ranks[state, slot]]:
            if openings[door] == OPEN and components[body_of(bodies, door)] >= 0:
                openings[door] = GIVEN_UP
        found = meet_island(world, guide, buffer, components, component, body)
        score = moves.scores[state, slot]
        # A joint's own errors would pass on to all that is built on it, so the body settles in.
        turn, shift = bedded_pose(world, buffer, found, body)
        for opening in range(len(openings)):
            spare[opening] = openings[opening]
        gain = settle(guide, buffer, found, openings)
        place(bodies, world, body, turn, shift)
        found = meet_island(world, guide, buffer, components, component, body)
        bedded_gain = settle(guide, buffer, found, spare)
        if bedded_gain > gain - 1:
            score += bedded_gain - gain
            children.turns[count, body], children.shifts[count, body] = turn, shift
            for opening in range(len(openings)):
                openings[opening] = spare[opening]
        components[body], children.scores[count] = component, score
        count += 1
        if count == len(children.scores):
            break
    return count


@inlined
def _repeats(bodies: Bodies, states: States, state: int, newest: int) -> bool:
    size = states.components.shape[1]
    for other in range(state):
        for step in range(size):
            body = newest + step - size * (newest + step >= size)
            if states.components[state, body] != states.components[other, body]:
                break
            apart = states.shifts[state, body] - states.shifts[other, body]
            turn, other_turn = states.turns[state, body], states.turns[other, body]
            if states.components[state, body] >= 0 and not placed_alike(
                bodies, body, apart, turn, other_turn, SAME_MOVE
            ):
                break
        else:
            return True
    return False
