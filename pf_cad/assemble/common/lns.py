"""The course of a search: a beginning, then rounds of rebuilding for as long as they gain."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.problem import Candidate, Problem
from pf_cad.hooks import Budget

PATIENCE = 2  # rounds without a gain, after which the search ends
CLEAR_LEAD = 7.0  # log-odds; a plan with such a lead after one round is easy


class NeighbourhoodSearch(ABC):
    """Gathers distinct candidates. Its work is counted in steps, so that results repeat."""

    def __init__(
        self, heap: Problem, rng: np.random.Generator, budget: Budget, work_a_body: float
    ) -> None:
        self.rng, self.budget = rng, budget
        self.work, self.most_work = 0.0, work_a_body * budget.effort * heap.size
        self._found: dict[int, Candidate] = {}
        self._album = LayoutSet(heap)

    @property
    def ranked(self) -> list[Candidate]:
        return sorted(self._found.values(), key=lambda candidate: -candidate.score)

    @property
    def best(self) -> Candidate:
        return max(self._found.values(), key=lambda candidate: candidate.score)

    def run(self) -> list[Candidate]:
        self._begin()
        idle_rounds = 0
        while idle_rounds < PATIENCE * self.budget.effort and self._may_go_on():
            before = self.best.score
            self._round()
            idle_rounds = 0 if self.best.score > before + 0.5 else idle_rounds + 1
            best, *rivals = self.ranked
            if idle_rounds and all(rival.score < best.score - CLEAR_LEAD for rival in rivals[:1]):
                break
        return self.ranked

    @abstractmethod
    def _begin(self) -> None:
        """Find at least one candidate, even if the budget is over."""

    @abstractmethod
    def _round(self) -> None:
        """Try to do better at every body."""

    def _keep(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            number = self._album.number_of(candidate.layout)
            if number not in self._found or candidate.score > self._found[number].score:
                self._found[number] = candidate

    def _good(self) -> Candidate:
        """Mostly the best, but near rivals also get their chance to improve."""
        leading = self.ranked[:8]
        noise = self.rng.gumbel(size=len(leading))
        return leading[int(np.argmax(noise + [candidate.score for candidate in leading]))]

    def _may_go_on(self) -> bool:
        self.budget.on_progress(min(self.work / self.most_work, 1.0))
        return self.work < self.most_work and not self.budget.is_over()
