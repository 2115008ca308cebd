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
        weights = np.exp(np.minimum(fits / CORRIDORS.fit_temperature, LARGEST_LOG_WEIGHT))
        return cls(following, states, gains, weights)

    def log_chances(self, bias: np.ndarray | float = 0.0) -> np.ndarray:
        """The log-probability that each door meets each other, or on the diagonal none.

        A symmetric `bias` is added to the gains, to lead the messages to another fixed point.
        """
        following, own = self.following, np.arange(len(self.following))
        is_used, states = self.states >= 0, np.where(self.states >= 0, self.states, own[:, None])
        gains = (self.gains + bias) / CORRIDORS.temperature
        halves = np.exp(np.minimum(gains / 2, LARGEST_LOG_WEIGHT))  # one for each side of a joint
        linked = np.flatnonzero(following != own)
        fits, ahead = self.transitions[linked].astype(float), following[linked]
        forward, backward = np.ones((2, *states.shape))
        messages = halves / (halves.sum(1, keepdims=True) + 1)  # from each door to each pair
        rows = own[:, None]
        for _ in range(CORRIDORS.iterations):
            unary = halves[rows, states] * messages[states, rows] * is_used
            unary[:, 0] = 1
            sent = ((unary * forward)[linked, None] @ fits)[:, 0]
            forward[ahead] = _damped(forward[ahead], sent / sent[:, :1])
            sent = (fits @ (unary * backward)[ahead, :, None])[..., 0]
            backward[linked] = _damped(backward[linked], sent / sent[:, :1])
            support = forward * backward
            weights = support * unary
            totals = weights.sum(1, keepdims=True)
            new = halves / totals
            new[rows, states] *= support * totals / np.maximum(totals - weights, 1)
            messages = _damped(messages, new)
        odds = messages * messages.T
        chances = odds / (1 + odds)
        chances[own, own] = 1 / totals[:, 0]
        return np.log(chances + 1e-12)


def _damped(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.sqrt(old * np.maximum(new, 1e-12))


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
