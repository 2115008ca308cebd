"""Beam search: grow layouts a body at a time, through open doors and then along walls."""

from collections.abc import Callable

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.door_moves import offer_door_moves, rate_doors, two_body_gains
from pf_cad.assemble.rooms.moves import (
    HOPELESS,
    MET,
    OPEN,
    Moves,
    SearchContext,
    States,
    apply_moves,
)
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.wall_moves import Memory, offer_wall_moves
from pf_cad.geometry.packed import WINDOW

# Log-odds, and as much again for each metre of a body's radius. Without it, states that place a
# body by its walls early crowd out those that follow the doors first.
WALL_PRICE = 1.5
SLOTS = 16  # moves kept for each state
BODIES_A_STEP = 3  # tried against walls
WALL_TRY_COST = 0.15  # beside a door's; most are remembered


class Beam:
    """A beam search for plans with walls of about this thickness."""

    def __init__(self, scorer: Scorer, thickness: float, by_walls: bool) -> None:
        self.scorer, bodies = scorer, scorer.puzzle.bodies
        heights = scorer.weights.walls if by_walls else scorer.weights.doors
        pair_scores = scorer.pair_scores(heights)
        count = len(bodies.opening_kind)
        pair_scores += scorer.binding.pair_scores()
        alone = pair_scores.diagonal().copy()
        guide = SearchContext(
            heights,
            pair_scores,
            prices=alone,
            wall_prices=WALL_PRICE * (1 + bodies.radius) * (scorer.puzzle.setting != "doorless"),
            likely_mates=np.zeros((count, 0), int),
            doors=np.zeros(0, int),
            bodies=np.zeros(0, int),
            wall_bodies=bodies.wall_body,
            touch_scores=scorer.binding.touch_scores(),
            thickness=thickness,
        )
        gains = np.full((count, count), -np.inf)
        two_body_gains(bodies, scorer.world, guide, scorer.buffer, np.zeros(count, np.int8), gains)
        np.fill_diagonal(gains, 0)
        premiums, odds = _match(gains)
        self.certainty = odds.max(1, initial=-np.inf)
        np.fill_diagonal(odds, -np.inf)
        ranked = np.argsort(-odds, 1, kind="stable")
        likely = np.where(np.take_along_axis(odds, ranked, 1) > -HOPELESS, ranked, -1)
        self.guide = guide._replace(prices=alone + premiums, likely_mates=likely)
        self.memory = Memory.empty(count) if by_walls else None
        self.work = 0.0  # in the last call, as a number of doors tried

    def complete(
        self,
        start: Layout,
        width: int,
        rng: np.random.Generator,
        whim: float,
        hurry: Callable[[], bool],
        last: np.ndarray | None = None,
    ) -> list[Layout]:
        """Ways to place the rest of the bodies, best first. The openings in `last` wait."""
        scorer, bodies = self.scorer, self.scorer.puzzle.bodies
        urgency = self.certainty + whim * rng.random(len(self.certainty))
        doors = np.argsort(-urgency if last is None else 1e3 * last - urgency, kind="stable")
        sizes = np.log(bodies.radius) + np.diff(bodies.first_opening) / 10
        guide = self.guide._replace(
            doors=doors[bodies.opening_kind[doors] != WINDOW],
            bodies=np.argsort(-sizes - whim / 3 * rng.random(len(sizes)), kind="stable"),
        )
        mates = scorer.mates(scorer.contacts(start))
        openings = np.where(mates != np.arange(len(mates)), MET, OPEN).astype(np.int8)
        states = States._make([*(row[None].copy() for row in (*start[:3], openings)), np.zeros(1)])
        self.work, rated = 0.0, np.full(len(start.shifts), np.nan, complex)
        for _ in range(int((start.components < 0).sum())):
            common = bodies, scorer.world, guide, scorer.buffer
            self.work += rate_doors(*common, states, openings, rated, urgency)
            guide = guide._replace(
                doors=guide.doors[np.argsort(-urgency[guide.doors], kind="stable")]
            )
            states = self._step(guide, states, 1 if hurry() else width)
        unmet = (states.openings == OPEN) @ (guide.pair_scores.diagonal() - guide.prices)
        return [
            Layout(states.turns[i], states.shifts[i], states.components[i], guide.thickness)
            for i in np.argsort(-states.scores - unmet, kind="stable")
        ]

    def _step(self, guide: SearchContext, states: States, width: int) -> States:
        common = self.scorer.puzzle.bodies, self.scorer.world, guide, self.scorer.buffer
        moves = Moves.empty(len(states.scores), SLOTS)
        closed = np.empty(len(states.scores))
        spare = np.empty((2, states.openings.shape[1]), np.int8)
        self.work += offer_door_moves(*common, states, spare, moves, closed)
        scores = moves.scores.ravel()
        if self.memory is not None:
            cut = -np.sort(-scores)[min(2 * width, len(scores) - 1)]
            floor = max(cut, scores.max() - HOPELESS)
            waiting = np.empty(BODIES_A_STEP, int)
            tries = offer_wall_moves(*common, self.memory, states, moves, closed, floor, waiting)
            self.work += WALL_TRY_COST * tries
        ranked = np.argsort(-scores, kind="stable")
        ranked = ranked[scores[ranked] > scores.max() - 2 * HOPELESS]
        children = States(*(np.empty((width, *array.shape[1:]), array.dtype) for array in states))
        count = apply_moves(*common, states, moves, ranked, children, spare[0])
        return States(*(array[:count] for array in children))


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
