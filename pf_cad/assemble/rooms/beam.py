"""Beam search for rooms: grow layouts a body at a time, through free doors and then along walls."""

import copy
from collections.abc import Callable

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clues.hypothesis import Guidance, PairGains
from pf_cad.assemble.rooms.clues.kernels import FREE, GIVEN_UP, NO_ORDER, NO_POSES
from pf_cad.assemble.rooms.config import BEAM, CLUES, SEARCH
from pf_cad.assemble.rooms.corridors import Chains
from pf_cad.assemble.rooms.door_moves import fill_joint_gains, offer_door_moves, rate_doors
from pf_cad.assemble.rooms.moves import (
    BeamScores,
    Moves,
    SearchContext,
    States,
    apply_moves,
)
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term, with_terms
from pf_cad.assemble.rooms.wall_moves import offer_wall_moves
from pf_cad.geometry.packed import WINDOW
from pf_cad.limits import MOST_ROOMS

LAST = 1e3  # taken from a door's priority, to put it behind all others


class Beam:
    """A beam search for plans whose walls have about one thickness.

    It joins bodies by their doors and, if `by_walls`, also by corners and windows. It takes the
    clues in `pairs` for true.
    """

    def __init__(
        self, scorer: Scorer, thickness: float, by_walls: bool, pairs: tuple[PairGains, ...]
    ) -> None:
        self.scorer, self.by_walls = scorer, by_walls
        self.work = 0.0  # of the last call, as a number of doors tried
        context = _unpriced_context(scorer, thickness, by_walls)
        for pair in pairs:
            context.scores.pair_scores[:] += CLUES.weight * pair.log_ratios
        gains = np.full(context.scores.pair_scores.shape, -np.inf)
        fill_joint_gains(context, gains)
        self._price(context, gains)

    def varied(self, scorer: Scorer, added: PairGains | None = None) -> "Beam":
        """This beam for its scorer's twin, and perhaps with further gains for pairs of doors."""
        beam, context = copy.copy(self), _with_scratch(self.context, scorer)
        beam.scorer, beam.context = scorer, context
        if added:
            more, scores = CLUES.weight * added.log_ratios, context.scores
            scores = scores._replace(
                pair_scores=scores.pair_scores + more, door_prices=self._prices
            )
            context = context._replace(scores=scores)
            beam._price(context, self._gains + more + more.T)
        return beam

    def _price(self, context: SearchContext, gains: np.ndarray) -> None:
        """Set each door's price and its likely mates, from what each joint gains on its own."""
        np.fill_diagonal(gains, 0)
        premiums, odds = _sinkhorn_matching(gains)
        self._gains, self._odds = gains.astype(np.float32), odds.astype(np.float32)
        self._prices = context.scores.door_prices
        self._chances = np.exp(self._odds / np.float32(BEAM.match_temperature))
        self._affinities = _affinities(context.world, odds) if self.by_walls else None
        self._certainty = odds.max(1, initial=-np.inf)
        np.fill_diagonal(odds, -np.inf)
        ranked = np.argsort(-odds, 1).astype(np.int16)
        is_likely = np.arange(len(odds)) < (odds > -BEAM.prune_margin).sum(1, keepdims=True)
        scores = context.scores._replace(door_prices=self._prices + premiums)
        self.context = context._replace(scores=scores, likely_mates=np.where(is_likely, ranked, -1))

    def complete(
        self,
        start: Layout,
        width: int,
        rng: np.random.Generator,
        noise_scale: float,
        is_over: Callable[[], bool],
        guidance: Guidance,
        last: np.ndarray | None = None,
        margin: float = np.inf,
    ) -> list[Layout]:
        """Ways to place the bodies that `start` leaves out, best first and within `margin` of it.

        Noise varies the order of doors and bodies. The openings marked in `last` wait for the
        others. Once `is_over()`, the search is finished greedily.
        """
        bodies, visit = self.context.bodies, self.context.cache.visit
        if not self.context.salt:
            visit += 1
            self.context = self.context._replace(salt=int(visit[0]) * MOST_ROOMS)
        priority = self._certainty + noise_scale * rng.random(len(self._certainty))
        doors = np.argsort(-priority if last is None else LAST * last - priority, kind="stable")
        doors = doors[bodies.opening_kind[doors] != WINDOW]
        sizes = np.log(bodies.radius) + np.diff(bodies.first_opening) / 10
        merits = sizes + noise_scale / 3 * rng.random(len(sizes))
        body_order = np.argsort(-merits, kind="stable")
        affinities, places = self._affinities, guidance.poses.places
        if len(places):
            apart = abs(places[:, None] - places) - 0.7 * (bodies.radius[:, None] + bodies.radius)
            affinities = -np.maximum(apart, 0) + (0 if affinities is None else affinities)
        if affinities is not None and self.by_walls:
            body_order = _outwards(affinities, start.components >= 0, merits)
        prices = self._prices_given(start)
        scores = self.context.scores._replace(door_prices=prices, order=guidance.order)
        context = self.context._replace(
            scores=scores, guide=guidance.poses, door_order=doors, body_order=body_order
        )
        states, captures = self._first_states(start), body_order[bodies.is_partial[body_order]]
        self.work, rated_shifts = 0.0, np.full(len(start.shifts), np.nan, complex)
        moved = np.empty(len(start.shifts), int)
        for _ in range(int((start.components < 0).sum())):
            self.work += rate_doors(context, states, rated_shifts, moved, priority)
            doors[:] = doors[np.argsort(-priority[doors], kind="stable")]
            states = self._step(context, states, captures, 1 if is_over() else width)
        giving_up = context.scores.pair_scores.diagonal() - context.scores.door_prices
        final_scores = states.scores + (states.status == FREE) @ giving_up
        return [
            Layout(states.turns[i], states.shifts[i], states.components[i], context.thickness)
            for i in np.argsort(-final_scores, kind="stable")
            if final_scores[i] >= final_scores.max() - margin
        ]

    def chains(self, guidance: Guidance) -> Chains:
        """The doors round each room as chains, which follow the guidance's headings and order."""
        scores = self.context.scores._replace(order=guidance.order)
        context = self.context._replace(scores=scores, guide=guidance.poses)
        return Chains.of(context, self.scorer.puzzle.following_doors, self._gains, self._odds)

    def _prices_given(self, start: Layout) -> np.ndarray:
        """The doors' prices, if those of placed bodies can meet only the bodies that are left."""
        is_left = start.components[self.scorer.puzzle.opening_bodies] < 0
        kept = np.minimum(self._chances.diagonal() + self._chances @ is_left, 1).clip(1e-30)
        return self.context.scores.door_prices + BEAM.match_temperature * np.log(kept) * ~is_left

    def _first_states(self, start: Layout) -> States:
        contacts = self.scorer.contacts(start)
        mates = self.scorer.mates(contacts)
        status = np.full(len(mates), FREE)
        status[with_terms(contacts, Term.BLOCKED_JAMB)["first"]] = GIVEN_UP
        status = np.where(mates != np.arange(len(mates)), mates, status).astype(np.int16)
        rows = start.turns, start.shifts, start.components, status
        return States._make([*(row[None].copy() for row in rows), np.zeros(1)])

    def _step(
        self, context: SearchContext, states: States, captures: np.ndarray, width: int
    ) -> States:
        """The best `width` states that have one more body. `captures` have an unmeasured edge."""
        moves = Moves.empty(len(states.scores))
        self.work += offer_door_moves(context, states, moves)
        scores = moves.scores.ravel()
        if self.by_walls:
            self._offer_wall_moves(context, states, moves, width)
        if len(captures) > 1:  # an unmeasured edge is a way through, so no door is given up for it
            context_of_captures = context._replace(body_order=captures, door_order=captures[:0])
            keeping_doors = moves._replace(doorless_scores=states.scores)
            self._offer_wall_moves(context_of_captures, states, keeping_doors, width)
        ranked = np.argsort(-scores, kind="stable")
        ranked = ranked[scores[ranked] > scores.max() - 2 * BEAM.prune_margin]
        children = States(*(np.empty((width, *array.shape[1:]), array.dtype) for array in states))
        count = apply_moves(context, states, moves, ranked, children)
        return States(*(array[:count] for array in children))

    def _offer_wall_moves(
        self, context: SearchContext, states: States, moves: Moves, width: int
    ) -> None:
        scores = moves.scores.ravel()
        cut = -np.sort(-scores)[min(2 * width, len(scores) - 1)]
        floor = max(cut, scores.max() - BEAM.prune_margin)
        self.work += SEARCH.wall_try_work * offer_wall_moves(context, states, moves, floor)


def _unpriced_context(scorer: Scorer, thickness: float, by_walls: bool) -> SearchContext:
    """A context in which each door is worth only what it scores by meeting none."""
    bodies, count = scorer.puzzle.bodies, len(scorer.puzzle.openings)
    heights = scorer.curves.walls if by_walls else scorer.curves.doors
    pair_scores = scorer.pair_scores(heights) + scorer.constraints.pair_scores()
    prices = {"doorless": 0.0, "once": BEAM.wall_price_if_once}
    wall_price = prices.get(scorer.puzzle.setting, BEAM.wall_price)
    scores = BeamScores(
        heights=heights,
        pair_scores=pair_scores,
        door_prices=pair_scores.diagonal().copy(),
        wall_prices=wall_price * (1 + bodies.radius),
        touch_scores=scorer.constraints.touch_scores(),
        wall_bodies=bodies.wall_body,
        order=NO_ORDER,
    )
    return SearchContext(
        bodies=bodies,
        world=scorer.world,
        thickness=thickness,
        scores=scores,
        guide=NO_POSES,
        likely_mates=np.zeros((count, 0), np.int16),
        door_order=np.zeros(0, int),
        body_order=np.zeros(0, int),
        cache=scorer.cache,
        salt=0,
        nearby=np.zeros(scorer.puzzle.size, int),
        waiting=np.zeros(BEAM.bodies_per_step, int),
        contacts=scorer.buffer,
        trial=np.zeros(count, np.int16),
        before=np.zeros(count, np.int16),
    )


def _with_scratch(context: SearchContext, scorer: Scorer) -> SearchContext:
    """The context with a scorer's scratch space, and with nothing cached."""
    own = {name: getattr(context, name).copy() for name in ("nearby", "waiting", "trial", "before")}
    return context._replace(
        world=scorer.world, contacts=scorer.buffer, cache=scorer.cache, salt=0, **own
    )


def _affinities(world: Bodies, door_odds: np.ndarray) -> np.ndarray | None:
    """The log-chance of the likeliest joint between each two bodies, if a model gives one."""
    if not len(world.wall_odds):
        return None
    odds = np.exp(world.wall_odds.clip(max=30))
    corners = (odds[..., 3] + odds[..., 1:3].max(-1)) / (1 + odds.sum(-1))
    firsts, owners = world.first_wall[:-1], world.wall_body[world.opening_wall]
    chances = np.maximum.reduceat(np.maximum.reduceat(corners, firsts, 0), firsts, 1)
    np.maximum.at(chances, (owners[:, None], owners), np.exp(door_odds.clip(max=0)))
    return BEAM.affinity_weight * np.log(chances + 1e-3)


def _outwards(affinities: np.ndarray, placed: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """The bodies in the order of Prim's algorithm: each has a high affinity to one before it."""
    order, waiting = np.flatnonzero(placed).tolist(), ~placed
    best = affinities[placed].max(0)
    while waiting.any():
        body = int(np.where(waiting, merits + best, -np.inf).argmax())
        order.append(body)
        waiting[body], best = False, np.maximum(best, affinities[body])
    return np.array(order)


def _sinkhorn_matching(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each door's price and each pair's log-odds, when every door meets one other or none.

    This is an entropy-regularised matching, by symmetric Sinkhorn iterations.
    """
    alone = np.eye(len(gains))
    weights = np.exp(np.minimum(gains / BEAM.match_temperature, 300)) - alone
    scaling = np.ones(len(gains))
    for _ in range(BEAM.sinkhorn_steps):
        scaling = np.sqrt(scaling / (weights @ scaling + 1))
    prices = -BEAM.match_temperature * np.log(scaling)
    return prices, gains - prices[:, None] - prices * (1 - alone)
