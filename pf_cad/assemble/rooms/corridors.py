"""Assigning rooms to doors as sequences, by loopy belief propagation (Pearl, 1988).

One joint says little on a large floor, where all doors are alike. What tells is how the rooms
behind two neighbouring doors fit each other. So the doors round each room are a Markov chain,
whose states are their mates, and the chains are coupled because a door has only one mate. The
marginals let a beam look ahead along a whole corridor.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.equivalence import placed_alike
from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.clues.kernels import FREE, DoorOrder, keeps_heading, succession_ratio
from pf_cad.assemble.rooms.config import BEAM, CLUES, CORRIDORS
from pf_cad.assemble.rooms.contacts import is_near, place
from pf_cad.assemble.rooms.moves import SearchContext, body_of, score_pair, set_status
from pf_cad.assemble.rooms.poses import pose_by_opening

LARGEST_LOG_WEIGHT = 20.0  # so that products of weights stay finite


class Chains(NamedTuple):
    """The doors round every room. A door's first state is to meet none, and the rest are mates."""

    following: np.ndarray  # (openings,) the next door round its room, or itself
    states: np.ndarray  # (openings, states) the opening itself, and then its likeliest mates
    gains: np.ndarray  # (openings, openings) of each joint on its own
    transitions: np.ndarray  # (openings, states, states) weights of its state with the next door's
    returns: np.ndarray  # the same, transposed
    places: np.ndarray  # (openings, states) which state of that mate is this opening, or -1

    @classmethod
    def of(
        cls, context: SearchContext, following: np.ndarray, gains: np.ndarray, odds: np.ndarray
    ) -> "Chains":
        """The chains of a beam's puzzle, given the gains and the log-odds of single joints."""
        own = np.arange(len(gains))
        slips = np.zeros(gains.shape)
        if len(context.guide.turns):
            _fill_slips(context, slips)
        gains, odds = gains + slips, odds + slips
        odds[own, own] = np.inf
        states = np.argsort(-odds, 1, kind="stable")[:, : CORRIDORS.states]
        is_likely = np.take_along_axis(odds, states, 1) > -BEAM.prune_margin
        states = np.where(is_likely, states, -1)
        # A room with two doors would link them twice.
        following = np.where((following[following] == own) & (following < own), own, following)
        fits = np.zeros((*states.shape, states.shape[1]), np.float32)
        _fill_fits(context, following, states, fits)
        if len(context.scores.order.log_ratios):
            _add_order_fits(context.scores.order, following, states, fits)
        weights = np.exp((fits / CORRIDORS.fit_temperature).clip(-30, LARGEST_LOG_WEIGHT))
        places = np.full((len(own), len(own) + 1), -1)  # its last column takes the unused states
        places[own[:, None], states] = np.arange(states.shape[1])
        returns = np.ascontiguousarray(weights.mT)
        return cls(following, states, gains, weights, returns, places[states, own[:, None]])

    def log_chances(self, bias: np.ndarray | float = 0.0) -> np.ndarray:
        """The log-probability that each door meets each other, or on the diagonal none.

        A symmetric `bias` is added to the gains, to lead the messages to another fixed point.
        """
        rows, is_used = np.arange(len(self.states))[:, None], self.states >= 0
        states = np.where(is_used, self.states, rows)
        gains = (self.gains + bias) / CORRIDORS.temperature
        halves = np.exp(np.minimum(gains / 2, LARGEST_LOG_WEIGHT))  # one for each side of a joint
        shares, ones = 1 / (halves.sum(1) + 1), np.ones(states.shape)
        preceding = rows[:, 0].copy()
        is_linked = self.following != preceding
        preceding[self.following[is_linked]] = preceding[is_linked]
        weights = halves[rows, states] * halves[states, rows] * is_used
        messages = _Messages(
            weights, ones * shares[:, None], shares, ones.copy(), ones, shares.copy()
        )
        width = states.shape[1]
        _propagate(self, preceding, messages, np.empty(width), np.empty(width, np.float32))
        factors = np.repeat(messages.shares[:, None], len(rows), 1)
        factors[rows, states] = messages.factors
        odds = (halves * factors) * (halves * factors).T
        chances = odds / (1 + odds)
        np.fill_diagonal(chances, messages.alone)
        return np.log(chances + 1e-12)


class _Messages(NamedTuple):
    """The state of a propagation. The first axis is the doors, and any second their states."""

    weights: np.ndarray  # of each joint on its own
    factors: np.ndarray  # by which the door's other choices change that weight
    shares: np.ndarray  # that factor, for any mate that is not among its states
    forward: np.ndarray  # from the door before it
    backward: np.ndarray  # and from the next
    alone: np.ndarray  # the chance that it meets none


@kernel
def _propagate(
    chains: Chains, preceding: np.ndarray, messages: _Messages, unary: np.ndarray, sums: np.ndarray
) -> None:
    """Update each door's messages in turn, there and back. The last two are scratch."""
    count, forward, backward = len(preceding), messages.forward, messages.backward
    for step in range(CORRIDORS.iterations * count):
        door = count - 1 - step % count if step // count % 2 else step % count
        unary[0] = total = 1.0
        for state in range(1, len(unary)):
            mate, place = chains.states[door, state], chains.places[door, state]
            factor = messages.factors[mate, place] if place >= 0 else messages.shares[mate]
            unary[state] = messages.weights[door, state] * factor
            total += unary[state] * forward[door, state] * backward[door, state]
        for state in range(len(unary)):
            support = forward[door, state] * backward[door, state]
            factor = support / max(total - support * unary[state], 1.0)
            messages.factors[door, state] = np.sqrt(messages.factors[door, state] * factor)
        messages.shares[door], messages.alone[door] = (
            np.sqrt(messages.shares[door] / total),
            1 / total,
        )
        after, before = chains.following[door], preceding[door]
        if after != door:
            _send(unary, forward[door], chains.transitions[door], sums, forward[after])
        if before != door:
            _send(unary, backward[door], chains.returns[before], sums, backward[before])


@inlined
def _send(
    unary: np.ndarray, heard: np.ndarray, weights: np.ndarray, sums: np.ndarray, sent: np.ndarray
) -> None:
    """Pass a door's beliefs on to its neighbour, damped. The least of them are left out."""
    highest = 0.0
    for state in range(len(sums)):
        highest, sums[state] = max(highest, unary[state] * heard[state]), 0
    for state in range(len(sums)):
        belief, row = np.float32(unary[state] * heard[state] / highest), weights[state]
        if belief > CORRIDORS.least_belief:
            for other in range(len(sums)):
                sums[other] += belief * row[other]
    scale = 1 / sums[0]
    for state in range(len(sums)):
        sent[state] = np.sqrt(sent[state] * max(sums[state] * scale, 1e-12))


@kernel
def _fill_slips(context: SearchContext, slips: np.ndarray) -> None:
    """Fill in the cost of each joint that turns its two bodies otherwise than the guide does."""
    bodies, guide = context.bodies, context.guide
    for door in range(len(slips)):
        host = body_of(bodies, door)
        along = bodies.wall_direction[bodies.opening_wall[door]] * guide.turns[host]
        for mate in range(len(slips)):
            body = body_of(bodies, mate)
            turn = -along * bodies.wall_direction[bodies.opening_wall[mate]].conjugate()
            symmetry = max(bodies.symmetry[host], bodies.symmetry[body])
            is_kept = keeps_heading(turn, guide.turns[body], symmetry, np.cos(np.pi / 4))
            if door != mate and not is_kept:
                slips[door, mate] = CLUES.weight * np.log(CLUES.slip_chance / 3)


@kernel
def _fill_fits(
    context: SearchContext, following: np.ndarray, states: np.ndarray, fits: np.ndarray
) -> None:
    bodies, world = context.bodies, context.world
    for door, after in enumerate(following):
        if after == door:
            continue
        place(bodies, world, body_of(bodies, door), 1 + 0j, 0j)
        for one in range(1, states.shape[1]):
            mate = states[door, one]
            if mate < 0:
                break
            turn, shift = pose_by_opening(bodies, world, door, mate, context.thickness)
            place(bodies, world, body_of(bodies, mate), turn, shift)
            for other in range(1, states.shape[1]):
                if states[after, other] < 0:
                    break
                fits[door, one, other] = _fit(context, mate, after, states[after, other])


@inlined
def _fit(context: SearchContext, placed: int, door: int, mate: int) -> float:
    """What the body of a placed opening gains if a door of its host has this mate."""
    bodies, world = context.bodies, context.world
    one, other = body_of(bodies, placed), body_of(bodies, mate)
    turn, shift = pose_by_opening(bodies, world, door, mate, context.thickness)
    if one == other:  # it has two doors to its host
        apart, own_turn = shift - world.pose[one, 1], world.pose[one, 0]
        is_same = placed_alike(bodies, one, apart, turn, own_turn, BEAM.same_move)
        return 0.0 if is_same and mate != placed else BEAM.door_clash_gain
    place(bodies, world, other, turn, shift)
    if not is_near(world, one, world.box[other, 0], world.box[other, 1]):
        return 0.0
    set_status(bodies, context.trial, one, FREE)
    set_status(bodies, context.trial, other, FREE)
    return max(score_pair(context, one, other), BEAM.door_clash_gain)


@kernel
def _add_order_fits(
    order: DoorOrder, following: np.ndarray, states: np.ndarray, fits: np.ndarray
) -> None:
    for door, after in enumerate(following):
        for one in range(1, states.shape[1]):
            for other in range(1, states.shape[1]):
                mates = states[door, one], states[after, other]
                if after == door or min(mates) < 0:
                    continue
                ratio = 0.0
                if order.following[door] == after:
                    ratio += succession_ratio(order, door, mates[0], mates[1], 1)
                if order.following[after] == door:
                    ratio += succession_ratio(order, door, mates[1], mates[0], 1)
                fits[door, one, other] += CLUES.weight * ratio
