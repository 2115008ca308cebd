"""The repair operators of the search for rooms: beams, under the clues that a layout bears out."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from pf_cad.assemble.common.lanes import Memo
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.clues.hypothesis import Guidance, PairGains, guidance_of
from pf_cad.assemble.rooms.clues.kernels import NO_POSES
from pf_cad.assemble.rooms.config import CORRIDORS, SEARCH
from pf_cad.assemble.rooms.corridors import Chains
from pf_cad.assemble.rooms.door_moves import RULED_OUT
from pf_cad.assemble.rooms.score import Beliefs, Scorer
from pf_cad.assemble.rooms.starts import likely_pairs, snap
from pf_cad.assemble.rooms.wings import Wings, wing_labels
from pf_cad.hooks import Budget

Pairs = tuple[PairGains, ...]
MOST_WING_JOINTS = 30_000  # pairs of doors; only a floor of over 170 openings has more


class Builder:
    """The ways to build whole layouts of one puzzle. Each returns several, best first."""

    def __init__(self, scorer: Scorer, rng: np.random.Generator, budget: Budget) -> None:
        self.scorer, self.puzzle, self.rng, self.budget = scorer, scorer.puzzle, rng, budget
        self.width = max(round(SEARCH.beam_width * budget.effort**0.5), 2)
        self.work = 0.0  # since the search last took it, as a number of doors tried
        self._beam_at = lru_cache(CORRIDORS.most_shared // 2)(self._new_beam)
        self._shared = Memo(CORRIDORS.most_shared)  # beams and chains, between it and its twins
        self.thickness = SEARCH.thickness_guesses[0]  # of the walls, in its chains

    def twin(self, scorer: Scorer, rng: np.random.Generator, budget: Budget) -> "Builder":
        """A builder for another thread, given its scorer's twin."""
        twin = Builder(scorer, rng, budget)
        twin._shared = self._shared
        return twin

    def guidance(self, layout: Layout) -> Guidance:
        """Guidance by each clue with its probability given a layout (Thompson sampling)."""
        if self.scorer.clues is None:
            return Guidance()
        least = SEARCH.least_clue_chance * (self.puzzle.setting == "large")
        chances = self.scorer.clues.posteriors(layout, self.scorer.mates_in(layout))
        drawn = [clue for clue, chance in chances.items() if self.rng.random() < max(chance, least)]
        return guidance_of(drawn, layout)

    def draw_hub(self) -> int:
        """A body to build on, which is mostly a large one with many doors."""
        puzzle = self.puzzle
        merits = np.bincount(puzzle.piece_bodies, puzzle.shapes.door_counts) ** 2
        merits += puzzle.bodies.radius**2 / 10
        return self.rng.choice(puzzle.size, p=merits / merits.sum())

    def seed(self, reference: Layout, body: int) -> tuple[Layout, Guidance]:
        """One body of a layout as a start, and guidance in that layout's frame."""
        guidance = self.guidance(reference)
        turns = guidance.poses.turns if len(guidance.poses.turns) else reference.turns
        turns = np.where(self.puzzle.main_component(reference), reference.turns, turns)
        return reference.only(np.arange(self.puzzle.size) == body)._replace(turns=turns), guidance

    def completed(
        self,
        start: Layout,
        guidance: Guidance,
        by_walls: bool,
        width: int,
        noise_scale: float = 0.0,
        last: np.ndarray | None = None,
    ) -> list[Layout]:
        """Ways to complete a partial layout. The openings marked in `last` wait for the others."""
        by_walls = by_walls or self.puzzle.setting in ("doorless", "once")
        beam = self._beam_for(start.thickness, by_walls, guidance.pairs)
        return self.run(beam, start, guidance, width, noise_scale, last)

    def inpainted(self, reference: Layout, kept: np.ndarray, beliefs: Beliefs) -> list[Layout]:
        """Ways to complete part of a layout, by a model's beliefs given that part."""
        guidance, scorer = self.guidance(reference), self.scorer.of_puzzle(self.puzzle, beliefs)
        beam = Beam(scorer, reference.thickness, by_walls=True, pairs=guidance.pairs)
        return self.run(beam, reference.only(kept), guidance, self.width, 0.0)

    def rejoined(self, layout: Layout, pairs: Pairs = ()) -> list[Layout]:
        """Ways to join a layout's wings afresh, with these further gains for pairs of doors."""
        is_large = self.puzzle.setting == "large"
        counts = SEARCH.wing_counts if is_large else SEARCH.home_wing_counts
        count = min(int(self.rng.integers(*counts)), self.puzzle.size // 2)
        wings, whole = Wings.of(self.scorer, layout, count, self.rng), self.guidance(layout)
        guidance = wings.guidance(whole._replace(pairs=whole.pairs + pairs))
        puzzle = wings.scorer.puzzle
        turns = guidance.poses.turns if len(guidance.poses.turns) else puzzle.headings
        start = puzzle.seed(puzzle.root, layout.thickness)._replace(turns=turns)
        beam = Beam(wings.scorer, layout.thickness, by_walls=not is_large, pairs=guidance.pairs)
        self.work += SEARCH.wing_work * self.puzzle.size
        joined = self.run(beam, start, guidance, self.width, SEARCH.noise_scale)
        return list(map(wings.expanded, joined))

    def along_corridors(self, reference: Layout, parents: Sequence[Layout] = ()) -> list[Layout]:
        """New layouts from belief propagation, which favours the joints in the parents' wings.

        Its marginals either lead a beam from one hub, or give wings that a beam then joins.
        """
        rng, (start, guidance) = self.rng, self.seed(reference, self.draw_hub())
        chains = self._chains_for(guidance)
        bias = rng.normal(0, CORRIDORS.noise / 2**0.5, chains.gains.shape)
        for parent in parents:
            count = round(self.puzzle.size / rng.uniform(*CORRIDORS.rooms_per_wing))
            status = wing_labels(self.scorer, parent, count, rng)[1]
            bias[status >= 0, status[status >= 0]] += CORRIDORS.inheritance / 2
        chances = chains.log_chances(bias + bias.T)
        self.work += CORRIDORS.work * len(chances)
        regrets = np.maximum(chances - chances.max(1, keepdims=True), CORRIDORS.floor)
        gains = PairGains(CORRIDORS.weight / 2 * regrets)
        if rng.random() < CORRIDORS.wing_chance:
            layout = snap(self.scorer, likely_pairs(chances), start.thickness)
            return self.rejoined(layout, (gains, _shortlist(chances)))
        beam = self._beam_for(start.thickness, False, guidance.pairs).varied(self.scorer, gains)
        return self.run(beam, start, guidance, self.width, SEARCH.noise_scale)

    def run(
        self,
        beam: Beam,
        start: Layout,
        guidance: Guidance,
        width: int,
        noise_scale: float,
        last: np.ndarray | None = None,
    ) -> list[Layout]:
        """The layouts of one beam, whose work is counted."""
        width, is_over = max(width, 2), self.budget.is_over
        # A beam's own score misjudges large floors, and captures that overlap.
        is_misjudged = self.puzzle.setting == "large" or self.puzzle.bodies.is_partial.any()
        margin = np.inf if is_misjudged else SEARCH.beam_margin
        layouts = beam.complete(
            start, width, self.rng, noise_scale, is_over, guidance, last, margin
        )
        self.work += beam.work
        return layouts

    def _beam_for(self, thickness: float, by_walls: bool, pairs: Pairs) -> Beam:
        return self._beam_at(round(thickness / SEARCH.thickness_pitch), by_walls, pairs)

    def _new_beam(self, step: int, by_walls: bool, pairs: Pairs) -> Beam:
        make = partial(Beam, self.scorer, step * SEARCH.thickness_pitch, by_walls, pairs)
        return self._shared.get((step, by_walls, pairs), make).varied(self.scorer)

    def _chains_for(self, guidance: Guidance) -> Chains:
        if guidance.poses.reward:  # a few drags say nothing of the doors round a room
            guidance = guidance._replace(poses=NO_POSES)
        if len(guidance.poses.turns):  # only the turns between rooms count, which are as drawn
            guidance = guidance._replace(poses=NO_POSES._replace(turns=self.puzzle.headings))
        step = round(self.thickness / SEARCH.thickness_pitch)
        key = "chains", step, guidance.pairs, id(guidance.order), len(guidance.poses.turns)
        beam = self._beam_for(self.thickness, False, guidance.pairs)
        return self._shared.get(key, partial(beam.chains, guidance))


def _shortlist(chances: np.ndarray) -> PairGains:
    """Gains that rule out all but each door's likeliest mates, as wings are slow to try."""
    if (rank := MOST_WING_JOINTS // len(chances)) >= len(chances):
        return PairGains(np.zeros(chances.shape))
    is_listed = chances > -np.partition(-chances, rank, 1)[:, rank, None]
    is_listed |= is_listed.T | np.eye(len(chances), dtype=bool)
    return PairGains(np.where(is_listed, 0.0, RULED_OUT))
