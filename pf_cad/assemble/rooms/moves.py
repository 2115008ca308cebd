"""The beam's states and moves, and the kernels that every kind of move shares.

A state is a partial layout, and a move places one more body in it. States have used different
doors, so their plain scores do not compare. Each door that is still free therefore counts for its
price: what it earns, on average, in a matching of all doors.
"""

from typing import NamedTuple, cast

import numpy as np

from pf_cad.assemble.common.equivalence import placed_alike
from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.clues.kernels import (
    FREE,
    GIVEN_UP,
    DoorOrder,
    PoseGuide,
    joint_order_gain,
    keeps_heading,
    student_log_density,
)
from pf_cad.assemble.rooms.config import BEAM, CLUES, PROBLEM
from pf_cad.assemble.rooms.contacts import NO_CONTACTS, find_contacts, is_near, place
from pf_cad.assemble.rooms.poses import BodyPose, refined_pose
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.terms import Term, height_at

NO = cast(bool, np.False_)  # given a plain False, numba would compile the kernel a second time


class BeamScores(NamedTuple):
    """The tables by which a beam scores contacts, in log-odds."""

    heights: np.ndarray  # of the knots
    pair_scores: np.ndarray  # (openings, openings) for meeting, or on the diagonal for not
    door_prices: np.ndarray  # (openings,)
    wall_prices: np.ndarray  # (bodies,) what each is expected to earn, if walls have to place it
    touch_scores: np.ndarray  # (bodies, bodies) from hints, or empty
    wall_bodies: np.ndarray
    order: DoorOrder


class PoseCache(NamedTuple):
    """Two direct-mapped hash tables, whose sizes are powers of two. A new entry evicts the old.

    Beams that run in turn share one, each with a salt of its own, since fresh memory is slow.
    """

    keys: np.ndarray  # of two bodies and their relative pose
    gains: np.ndarray
    tried: np.ndarray  # the keys of the poses that were tried in the present state
    visit: np.ndarray  # (1,) counts the states, so that `tried` need not be cleared for each

    @classmethod
    def empty(cls, bodies: int) -> "PoseCache":
        """A cache for a puzzle of so many bodies, which holds nothing."""
        size = 2 ** (17 if bodies <= PROBLEM.largest_home else 19)
        return cls(
            np.zeros(size, int), np.empty(size, np.float32), np.zeros(2**12, int), np.zeros(1, int)
        )


class SearchContext(NamedTuple):
    """All that the kernels of one beam share: geometry, scores, orders of work and scratch."""

    bodies: Bodies
    world: Bodies
    thickness: float
    scores: BeamScores
    guide: PoseGuide
    likely_mates: np.ndarray  # (openings, openings) best first, then -1
    door_order: np.ndarray  # in which to settle the doors
    body_order: np.ndarray  # in which to try bodies against walls
    cache: PoseCache
    salt: int  # in the keys of its gains
    nearby: np.ndarray  # scratch for the bodies about a door
    waiting: np.ndarray  # scratch for the bodies to try against walls
    contacts: np.ndarray  # scratch for the contacts of the move that is being tried
    trial: np.ndarray  # (openings,) scratch for their status after that move
    before: np.ndarray  # (openings,) and before it


class States(NamedTuple):
    """The partial layouts of one step, best first."""

    turns: np.ndarray  # (states, bodies)
    shifts: np.ndarray
    components: np.ndarray
    status: np.ndarray  # (states, openings) FREE, GIVEN_UP, or the opening that it meets
    scores: np.ndarray  # (states,)


class Move(NamedTuple):
    """One way to place one more body in a state."""

    score: float  # of the state that results
    estimate: float  # the part of it that the new contacts are expected to bring
    body: int
    component: int
    rank: int  # the doors before this one in `SearchContext.door_order` are given up
    turn: complex
    shift: complex


class Moves(NamedTuple):
    """Each state's best few moves. The arrays are (states, slots), and hold a `Move`'s fields."""

    scores: np.ndarray  # minus infinity in an empty slot
    estimates: np.ndarray
    bodies: np.ndarray
    components: np.ndarray
    ranks: np.ndarray
    turns: np.ndarray
    shifts: np.ndarray
    doorless_scores: np.ndarray  # (states,) each one's own score, with every free door given up

    @classmethod
    def empty(cls, states: int) -> "Moves":
        """Empty slots for so many states."""
        shape = states, BEAM.moves_per_state
        arrays = [np.empty(shape, kind) for kind in (float, int, int, int, complex, complex)]
        return cls._make([np.full(shape, -np.inf), *arrays, np.empty(states)])


@kernel
def offer(bodies: Bodies, moves: Moves, state: int, move: Move) -> None:
    """Keep a move in place of a worse one: the same move if it is there, or else the worst."""
    slot = 0
    for each in range(moves.scores.shape[1]):
        if moves.scores[state, each] > -np.inf and moves.bodies[state, each] == move.body:
            apart, turn = moves.shifts[state, each] - move.shift, moves.turns[state, each]
            if moves.components[state, each] == move.component and placed_alike(
                bodies, move.body, apart, move.turn, turn, BEAM.same_move
            ):
                slot = each
                break
        if moves.scores[state, each] < moves.scores[state, slot]:
            slot = each
    if move.score > moves.scores[state, slot]:
        moves.scores[state, slot], moves.bodies[state, slot] = move.score, move.body
        moves.components[state, slot], moves.ranks[state, slot] = move.component, move.rank
        moves.turns[state, slot], moves.shifts[state, slot] = move.turn, move.shift
        moves.estimates[state, slot] = move.estimate


@inlined
def body_of(bodies: Bodies, opening: int) -> int:
    """The body that an opening belongs to."""
    return bodies.wall_body[bodies.opening_wall[opening]]


@inlined
def copy_row(source: np.ndarray, target: np.ndarray) -> None:
    """`target[:] = source`, which numba could do only by allocating."""
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def set_status(bodies: Bodies, status: np.ndarray, body: int, value: int) -> None:
    """Give all the openings of one body the same status."""
    for opening in range(bodies.first_opening[body], bodies.first_opening[body + 1]):
        status[opening] = value


@inlined
def giving_up_gain(scores: BeamScores, door: int) -> float:
    """What a state gains by deciding that a free door meets none. It is never positive."""
    return scores.pair_scores[door, door] - scores.door_prices[door]


@inlined
def _unmet_worth(scores: BeamScores, status: np.ndarray, opening: int) -> float:
    if status[opening] == FREE:
        return scores.door_prices[opening]
    return scores.pair_scores[opening, opening]


@kernel
def score_contacts(
    scores: BeamScores, contacts: np.ndarray, status: np.ndarray, in_order: bool
) -> float:
    """What new contacts gain. The openings that they use are marked in `status`.

    The order of the doors counts only `in_order`, for which all of `status` must be true.
    """
    gain, has_hints = 0.0, len(scores.touch_scores) > 0
    for contact in contacts:
        term, first, second = contact["term"], contact["first"], contact["second"]
        gain += contact["amount"] * height_at(scores.heights, term, contact["value"])
        if term == Term.MEETING and status[first] < 0 and status[second] < 0:
            gain += scores.pair_scores[first, second] + scores.pair_scores[second, first]
            gain -= _unmet_worth(scores, status, first) + _unmet_worth(scores, status, second)
            if in_order:
                gain += CLUES.weight * joint_order_gain(scores.order, status, first, second)
            status[first], status[second] = second, first
        elif term == Term.BLOCKED_JAMB and status[first] == FREE:
            gain += giving_up_gain(scores, first)
            status[first] = GIVEN_UP
        elif term == Term.TOUCH and has_hints and contact["value"] > BEAM.hinted_touch:
            gain += scores.touch_scores[scores.wall_bodies[first], scores.wall_bodies[second]]
    return gain


@inlined
def sketch_offset(guide: PoseGuide, states: States, state: int) -> complex:
    """How far a state's newest component lies from the guide's places, on average."""
    components, newest, total, count = states.components[state], 0, 0j, 0
    for body in range(len(guide.places)):
        if components[body] > newest:
            newest, total, count = components[body], 0j, 0
        if components[body] == newest and guide.variances[body] < np.inf:
            total, count = total + states.shifts[state, body] - guide.places[body], count + 1
    return total / max(count, 1)


@inlined
def is_slipped(context: SearchContext, body: int, turn: complex) -> bool:
    """Whether this turn puts a body another way up than the guide has it."""
    guide, symmetry = context.guide, context.bodies.symmetry[body]
    if len(guide.turns) == 0 or (len(guide.places) > 0 and guide.variances[body] == np.inf):
        return False
    return not keeps_heading(turn, guide.turns[body], symmetry, guide.heading_cosine)


@inlined
def guide_gain(context: SearchContext, offset: complex, body: int, pose: BodyPose) -> float:
    """What a pose gains from the guide, given the state's `sketch_offset`."""
    guide, (turn, shift), gain = context.guide, pose, 0.0
    if is_slipped(context, body, turn):
        gain += np.log(CLUES.slip_chance / 3 / (1 - CLUES.slip_chance))
    if len(guide.places) and guide.variances[body] < np.inf:
        apart = shift - offset - guide.places[body]
        squared = apart.real**2 + apart.imag**2
        gain += CLUES.place_weight * student_log_density(squared, guide.variances[body])
        if guide.reward > 0:  # the user put it there, so it may go nowhere else
            is_met = squared < CLUES.drag_sigmas**2 * guide.variances[body]
            gain = (
                gain + guide.reward if is_met and not is_slipped(context, body, turn) else -np.inf
            )
    return CLUES.weight * gain


@kernel
def show_state(bodies: Bodies, world: Bodies, states: States, state: int) -> None:
    """Show a state's placed bodies in `world`."""
    for body in range(states.components.shape[1]):
        turn, shift = states.turns[state, body], states.shifts[state, body]
        moved = world.pose[body, 0] != turn or world.pose[body, 1] != shift
        if moved and states.components[state, body] >= 0:
            place(bodies, world, body, turn, shift)


@inlined
def score_pair(context: SearchContext, host: int, body: int) -> float:
    """What two bodies gain where the world shows them, with the context's `trial` as status."""
    out = context.contacts
    count = find_contacts(context.world, host, body, context.thickness, out, NO_CONTACTS)
    return score_contacts(context.scores, out[:count], context.trial, NO)


@inlined
def component_contacts(
    context: SearchContext, components: np.ndarray, component: int, body: int
) -> int:
    """Fill the context's `contacts` with those of a new body with a component. Returns how many."""
    world, out, count = context.world, context.contacts, NO_CONTACTS
    low, high = world.box[body, 0], world.box[body, 1]
    for other in range(len(components)):
        if components[other] == component and is_near(world, other, low, high):
            count = find_contacts(world, other, body, context.thickness, out, count)
    return count


@kernel
def apply_moves(
    context: SearchContext, states: States, moves: Moves, ranked: np.ndarray, children: States
) -> int:
    """Fill `children` from the `ranked` slots of `moves`, without repeats. Returns how many."""
    bodies, child = context.bodies, 0
    for flat_slot in ranked:
        state, slot = divmod(flat_slot, moves.scores.shape[1])
        body, components = moves.bodies[state, slot], children.components[child]
        copy_row(states.turns[state], children.turns[child])
        copy_row(states.shifts[state], children.shifts[child])
        copy_row(states.components[state], components)
        children.turns[child, body] = moves.turns[state, slot]
        children.shifts[child, body] = moves.shifts[state, slot]
        components[body] = moves.components[state, slot]
        if _repeats(bodies, children, child, body):
            continue
        status = children.status[child]
        copy_row(states.status[state], status)
        for door in context.door_order[: moves.ranks[state, slot]]:
            if status[door] == FREE and states.components[state, body_of(bodies, door)] >= 0:
                status[door] = GIVEN_UP
        gain = _refine(context, children, child, body, states.components[state])
        children.scores[child] = moves.scores[state, slot] - moves.estimates[state, slot] + gain
        child += 1
        if child == len(children.scores):
            break
    return child


@inlined
def _refine(
    context: SearchContext, states: States, state: int, body: int, others: np.ndarray
) -> float:
    """Refine the newest body's pose, mark the openings that it uses, and return all its gain.

    A joint's own errors would otherwise pass on to all that is built on it. `others` are the
    state's components without this body.
    """
    component, status = states.components[state, body], states.status[state]
    show_state(context.bodies, context.world, states, state)
    contacts = context.contacts[: component_contacts(context, others, component, body)]
    turn, shift = refined_pose(context.world, contacts, body)
    copy_row(status, context.trial)
    in_order = len(context.scores.order.log_ratios) > 0
    score = score_contacts(context.scores, contacts, status, in_order)
    place(context.bodies, context.world, body, turn, shift)
    contacts = context.contacts[: component_contacts(context, others, component, body)]
    refined_score = score_contacts(context.scores, contacts, context.trial, in_order)
    if refined_score > score - BEAM.refinement_slack:
        states.turns[state, body], states.shifts[state, body] = turn, shift
        copy_row(context.trial, status)
        return refined_score
    return score


@inlined
def _repeats(bodies: Bodies, states: States, state: int, newest: int) -> bool:
    """Whether an earlier state is the same. The newest body is likeliest to differ, so is first."""
    size = states.components.shape[1]
    for other in range(state):
        for step in range(newest, newest + size):
            body = step if step < size else step - size
            if states.components[state, body] != states.components[other, body]:
                break
            apart = states.shifts[state, body] - states.shifts[other, body]
            turn, other_turn = states.turns[state, body], states.turns[other, body]
            if states.components[state, body] >= 0 and not placed_alike(
                bodies, body, apart, turn, other_turn, BEAM.same_move
            ):
                break
        else:
            return True
    return False
