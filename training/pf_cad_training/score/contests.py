"""One puzzle's truth beside its near misses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pf_cad.assemble import Puzzle, Scorer, ScoreWeights, Search
from pf_cad.assemble.score import Beliefs, Candidate
from pf_cad.assemble.snap import snap
from pf_cad.shapes import WINDOW, facing_openings, shapes_of
from pf_cad_training.cases import Case

RIVALS = 30  # the best of a search's candidates; half as many again are drawn from the rest


class Contest(NamedTuple):
    """One plan's candidates, with their features at each of the two stages."""

    right: np.ndarray
    snapped: np.ndarray
    adjusted: np.ndarray


@dataclass(frozen=True)
class Lesson:
    puzzle: Puzzle
    true_mates: np.ndarray
    beliefs: Beliefs | None

    @classmethod
    def of(cls, case: Case, believe: Callable[[Puzzle], Beliefs | None]) -> "Lesson":
        puzzle, facing = Puzzle.of(case.survey), facing_openings(shapes_of(case.truth), slack=0.4)
        return cls(puzzle, np.where(facing < 0, np.arange(len(facing)), facing), believe(puzzle))

    def contest(self, weights: ScoreWeights, rng: np.random.Generator) -> Contest:
        scorer = Scorer(self.puzzle, weights, self.beliefs)
        search = Search(scorer, rng, effort=0.4)
        truth = Search(scorer, rng)
        truth.propose(self._pairs(self.true_mates, rng))
        ranked = search.run()
        rest = rng.permutation(np.arange(RIVALS, len(ranked)))[: RIVALS // 2]
        candidates = [truth.best, *ranked[:RIVALS], *(ranked[number] for number in rest)]
        islands = len(set(truth.best.layout.islands))
        right = [self._is_right(c) and len(set(c.layout.islands)) == islands for c in candidates]
        right[0] = True
        thickness = abs(truth.best.layout.thickness + rng.normal(0, 0.02))
        snapped = [snap(scorer, self._pairs(c.mates, rng), thickness) for c in candidates]
        return Contest(
            np.array(right),
            np.array([scorer.candidate(layout).features for layout in snapped], np.float32),
            np.array([candidate.features for candidate in candidates], np.float32),
        )

    def _is_right(self, candidate: Candidate) -> bool:
        lone = candidate.mates == np.arange(len(candidate.mates))
        windows = self.puzzle.bodies.opening_kind == WINDOW
        return bool((lone | windows | (candidate.mates == self.true_mates)).all())

    @staticmethod
    def _pairs(mates: np.ndarray, rng: np.random.Generator) -> list[tuple[int, int]]:
        return [(door, mates[door]) for door in rng.permutation(len(mates)) if mates[door] > door]
