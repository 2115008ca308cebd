"""Beam search: grow layouts a body at a time, through one open door after another.

Partial layouts have used different doors, so their plain scores do not compare. Each door that is
still open therefore counts for its price: what it earns, on average, in a matching of all doors.
"""

from typing import NamedTuple, cast

import numpy as np

from pf_cad.assemble.compiled import inlined, kernel
from pf_cad.assemble.contacts import (
    AMOUNT,
    FIRST,
    SECOND,
    TERM,
    VALUE,
    between_knots,
    find_contacts,
    joined_pose,
    place,
)
from pf_cad.assemble.puzzle import Bodies, Layout
from pf_cad.assemble.score import Scorer
from pf_cad.assemble.terms import Term, knots_of
from pf_cad.shapes import WINDOW

OPEN, GIVEN_UP, MET = range(3)  # the state of an opening

# Given a plain 0, numba would compile a second copy of the kernel for that one value.
NO_CONTACTS = cast(int, np.int64(0))

MOST_MATES = 16  # tried for one door
HOPELESS = 16.0  # log-odds behind the best, past which a choice is not tried
DOORS_A_STEP = 3  # the later ones are tried by giving up the earlier
MOST_CHILDREN = DOORS_A_STEP * MOST_MATES + 1


class Guide(NamedTuple):
    """What the kernels need to know beyond geometry."""

    heights: np.ndarray  # of the knots
    pair_scores: np.ndarray  # (openings, openings)
    prices: np.ndarray  # (openings,)
    likely_mates: np.ndarray  # (openings, openings) best first, then -1
    order: np.ndarray  # the doors, in the order in which to settle them
    island_score: float
    thickness: float


class States(NamedTuple):
    turns: np.ndarray  # (states, bodies)
    shifts: np.ndarray
    islands: np.ndarray
    openings: np.ndarray  # (states, openings)
    scores: np.ndarray
    keys: np.ndarray  # a hash of the joints, the same in whatever order they were made


class Beam:
    """A beam search for plans with walls of about this thickness."""

    def __init__(self, scorer: Scorer, thickness: float) -> None:
        self.scorer, bodies = scorer, scorer.puzzle.bodies
        pair_scores, count = scorer.pair_scores(), len(bodies.opening_kind)
        island_score = float(scorer.weights.beam[knots_of(Term.ISLAND)][0])
        no_mates, no_order = np.zeros((count, 0), int), np.zeros(0, int)
        alone = pair_scores.diagonal().copy()
        guide = Guide(
            scorer.weights.beam, pair_scores, alone, no_mates, no_order, island_score, thickness
        )
        gains = np.full((count, count), -np.inf)
        _two_body_gains(bodies, scorer.world, guide, scorer.buffer, np.zeros(count, np.int8), gains)
        np.fill_diagonal(gains, 0)
        premiums, odds = _match(gains)
        self.certainty = odds.max(1, initial=-np.inf)
        np.fill_diagonal(odds, -np.inf)
        ranked = np.argsort(-odds, 1, kind="stable")
        likely = np.where(np.take_along_axis(odds, ranked, 1) > -HOPELESS, ranked, -1)
        self.guide = guide._replace(prices=alone + premiums, likely_mates=likely)

    def complete(
        self, start: Layout, width: int, rng: np.random.Generator, whim: float = 0.0
    ) -> list[tuple[int, Layout]]:
        """Ways to place the rest of the bodies, best first, each with a key to tell it by."""
        scorer, bodies = self.scorer, self.scorer.puzzle.bodies
        order = np.argsort(-self.certainty - whim * rng.random(len(self.certainty)), kind="stable")
        guide = self.guide._replace(order=order[bodies.opening_kind[order] != WINDOW])
        mates = scorer.mates(scorer.contacts(start))
        met = mates != np.arange(len(mates))
        states = States(
            start.turns[None].copy(),
            start.shifts[None].copy(),
            start.islands[None].copy(),
            np.where(met, MET, OPEN).astype(np.int8)[None],
            np.zeros(1),
            np.array([key_of(mates, bodies.opening_kind)]),
        )
        for _ in range(int((start.islands < 0).sum())):
            moves = np.empty((len(states.scores) * MOST_CHILDREN, 4), int)
            scores = np.empty(len(moves))
            spare = states.openings[0].copy()
            count = _expand(
                bodies, scorer.world, guide, scorer.buffer, states, spare, moves, scores
            )
            best = np.argsort(-scores[:count], kind="stable")[: 2 * width]
            best = best[scores[best] > scores[best[0]] - 2 * HOPELESS]
            states = States(*(array[moves[best, 0]] for array in states))._replace(
                scores=scores[best]
            )
            _apply(bodies, scorer.world, guide, scorer.buffer, states, moves[best])
            distinct = np.sort(np.unique(states.keys, return_index=True)[1])[:width]
            states = States(*(array[distinct] for array in states))
        unmet = (states.openings == OPEN) @ (guide.pair_scores.diagonal() - guide.prices)
        return [
            (
                states.keys[i],
                Layout(states.turns[i], states.shifts[i], states.islands[i], guide.thickness),
            )
            for i in np.argsort(-states.scores - unmet, kind="stable")
        ]


def _match(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sinkhorn's prices, and the log-odds of each pair, when every door meets one or none."""
    softness = 1.5  # two bodies alone are weaker evidence than their score claims
    weights = np.exp(np.minimum(gains / softness, 300))
    alone = np.eye(len(gains))
    weights -= alone
    demand = np.ones(len(gains))
    for _ in range(60):
        demand = np.sqrt(demand / (weights @ demand + 1))
    prices = -softness * np.log(demand)
    return prices, gains - prices[:, None] - prices * (1 - alone)


@inlined
def _pair_key(first: int, second: int) -> int:
    mixed = (min(first, second) * 65599 + max(first, second) + 1) * 0x2545F4914F6CDD1D
    return (mixed ^ (mixed >> 29)) * 0x369DEA0F31A53F85


@kernel
def key_of(mates: np.ndarray, kinds: np.ndarray) -> int:
    key = 0
    for opening in range(len(mates)):
        if mates[opening] > opening and kinds[opening] != WINDOW:
            key ^= _pair_key(opening, mates[opening])
    return key


@inlined
def _worth(guide: Guide, openings: np.ndarray, opening: int) -> float:
    return (
        guide.prices[opening] if openings[opening] == OPEN else guide.pair_scores[opening, opening]
    )


@inlined
def _settle(
    world: Bodies, guide: Guide, contacts: np.ndarray, count: int, openings: np.ndarray
) -> tuple[float, int]:
    """Score new contacts and mark the openings that they use. Returns the gain and its key."""
    gain, key = 0.0, 0
    for row in range(count):
        term, first, second = (
            int(contacts[row, TERM]),
            int(contacts[row, FIRST]),
            int(contacts[row, SECOND]),
        )
        low, high, share = between_knots(term, contacts[row, VALUE])
        gain += contacts[row, AMOUNT] * (
            guide.heights[low] * (1 - share) + guide.heights[high] * share
        )
        if term == Term.MEETING.value and openings[first] != MET and openings[second] != MET:
            gain += guide.pair_scores[first, second] + guide.pair_scores[second, first]
            gain -= _worth(guide, openings, first) + _worth(guide, openings, second)
            openings[first] = openings[second] = MET
            if world.opening_kind[first] != WINDOW:
                key ^= _pair_key(first, second)
        elif term == Term.BLOCKED_DOOR.value and openings[first] == OPEN:
            gain += guide.pair_scores[first, first] - guide.prices[first]
            openings[first] = GIVEN_UP
    return gain, key


@inlined
def _body_of(bodies: Bodies, opening: int) -> int:
    return bodies.wall_body[bodies.opening_wall[opening]]


@kernel
def _two_body_gains(
    bodies: Bodies,
    world: Bodies,
    guide: Guide,
    buffer: np.ndarray,
    spare: np.ndarray,
    gains: np.ndarray,
) -> None:
    """What joining each pair of doors gains over leaving them, with no other body there."""
    for door in range(len(gains)):
        one = _body_of(bodies, door)
        place(bodies, world, one, 1 + 0j, 0j)
        for mate in range(bodies.first_opening[one + 1], len(gains)):
            if bodies.opening_kind[door] == WINDOW or bodies.opening_kind[mate] == WINDOW:
                continue
            other = _body_of(bodies, mate)
            turn, shift = joined_pose(bodies, world, door, mate, guide.thickness)
            place(bodies, world, other, turn, shift)
            count = find_contacts(world, one, other, guide.thickness, buffer, NO_CONTACTS)
            for opening in range(len(spare)):
                spare[opening] = OPEN
            gains[door, mate] = gains[mate, door] = _settle(world, guide, buffer, count, spare)[0]


@inlined
def _show(bodies: Bodies, world: Bodies, states: States, state: int) -> None:
    for body in range(states.islands.shape[1]):
        if states.islands[state, body] >= 0:
            place(bodies, world, body, states.turns[state, body], states.shifts[state, body])


@inlined
def _join(
    bodies: Bodies,
    world: Bodies,
    guide: Guide,
    buffer: np.ndarray,
    islands: np.ndarray,
    openings: np.ndarray,
    door: int,
    mate: int,
) -> tuple[float, int]:
    body, count = _body_of(bodies, mate), NO_CONTACTS
    turn, shift = joined_pose(bodies, world, door, mate, guide.thickness)
    place(bodies, world, body, turn, shift)
    for other in range(len(islands)):
        if islands[other] == islands[_body_of(bodies, door)]:
            count = find_contacts(world, other, body, guide.thickness, buffer, count)
    return _settle(world, guide, buffer, count, openings)


@inlined
def _give_up_before(
    bodies: Bodies, guide: Guide, islands: np.ndarray, openings: np.ndarray, rank: int
) -> None:
    for earlier in range(rank):
        door = guide.order[earlier]
        if openings[door] == OPEN and islands[_body_of(bodies, door)] >= 0:
            openings[door] = GIVEN_UP


@kernel
def _expand(
    bodies: Bodies,
    world: Bodies,
    guide: Guide,
    buffer: np.ndarray,
    states: States,
    spare: np.ndarray,
    moves: np.ndarray,
    scores: np.ndarray,
) -> int:
    """List each state's moves as (state, rank of the door, door, mate), with their scores."""
    count = 0
    for state in range(len(states.scores)):
        _show(bodies, world, states, state)
        islands, score = states.islands[state], states.scores[state]
        best, doors_tried = -np.inf, 0
        for rank in range(len(guide.order)):
            door = guide.order[rank]
            if states.openings[state, door] != OPEN or islands[_body_of(bodies, door)] < 0:
                continue
            mates_tried = 0
            for mate in guide.likely_mates[door]:
                if mate < 0 or mates_tried == MOST_MATES:
                    break
                if doors_tried == DOORS_A_STEP or score < best - HOPELESS:
                    break
                if islands[_body_of(bodies, mate)] < 0:
                    for opening in range(len(spare)):
                        spare[opening] = states.openings[state, opening]
                    _give_up_before(bodies, guide, islands, spare, rank)
                    scores[count] = (
                        score + _join(bodies, world, guide, buffer, islands, spare, door, mate)[0]
                    )
                    moves[count, 0], moves[count, 1] = state, rank
                    moves[count, 2], moves[count, 3] = door, mate
                    best = max(best, scores[count])
                    count, mates_tried = count + 1, mates_tried + 1
            doors_tried += mates_tried > 0
            score += guide.pair_scores[door, door] - guide.prices[door]
        # With every door given up, the next body starts an island of its own.
        moves[count, 0], moves[count, 1], moves[count, 2] = state, len(guide.order), -1
        scores[count] = score + guide.island_score
        count += 1
    return count


@kernel
def _apply(
    bodies: Bodies,
    world: Bodies,
    guide: Guide,
    buffer: np.ndarray,
    states: States,
    moves: np.ndarray,
) -> None:
    for state in range(len(moves)):
        rank, door, mate = moves[state, 1], moves[state, 2], moves[state, 3]
        islands, openings = states.islands[state], states.openings[state]
        _give_up_before(bodies, guide, islands, openings, rank)
        if door < 0:
            body, newest = 0, 0
            for other in range(len(islands)):
                body = other if islands[other] < 0 else body
                newest = max(newest, islands[other])
            islands[body] = newest + 1
            continue
        _show(bodies, world, states, state)
        states.keys[state] ^= _join(bodies, world, guide, buffer, islands, openings, door, mate)[1]
        body, pose = _body_of(bodies, mate), joined_pose(bodies, world, door, mate, guide.thickness)
        states.turns[state, body], states.shifts[state, body] = pose
        islands[body] = islands[_body_of(bodies, door)]
