"""Large neighbourhood search (Shaw, 1998): destroy part of a good layout, and repair it.

This module holds the loop and its stopping rules. Each solver gives its own first layouts, destroy
operators and repair, which for both is a beam search.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.problem import Candidate, Problem
from pf_cad.hooks import Budget

PATIENCE = 2  # rounds without a gain, after which the search ends
LEAST_GAIN = 0.5  # log-odds by which a round must improve on the best, to count as a gain
CLEAR_LEAD = 7.0  # log-odds over the runner-up, with which one idle round is enough
ELITE = 8  # the number of best candidates from which one is drawn to be rebuilt


class NeighbourhoodSearch(ABC):
    """A search that gathers distinct candidates. It counts work in steps, so results repeat."""

    def __init__(
        self, problem: Problem, rng: np.random.Generator, budget: Budget, work_per_body: float
    ) -> None:
        self.rng, self.budget = rng, budget
        self.work = 0.0
        self.max_work = work_per_body * budget.effort * problem.size
        self._found: dict[int, Candidate] = {}  # by their numbers in `_layouts`
        self._layouts = LayoutSet(problem)

    @property
    def ranked(self) -> list[Candidate]:
        """The candidates found so far, best first."""
        return sorted(self._found.values(), key=lambda candidate: -candidate.score)

    @property
    def best(self) -> Candidate:
        """The candidate with the highest score so far."""
        return max(self._found.values(), key=lambda candidate: candidate.score)

    def run(self) -> list[Candidate]:
        """Search until rounds stop gaining or the budget is spent, and return `ranked`."""
        self._construct()
        if self._is_plain():
            return self.ranked
        idle_rounds = 0
        while idle_rounds < PATIENCE * self.budget.effort and self._may_go_on():
            before = self.best.score
            self._improve()
            idle_rounds = 0 if self.best.score > before + LEAST_GAIN else idle_rounds + 1
            if idle_rounds and self._leads_by(CLEAR_LEAD):
                break
        return self.ranked

    @abstractmethod
    def _construct(self) -> None:
        """Find the first candidates: at least one, even if the budget is over."""

    @abstractmethod
    def _improve(self) -> None:
        """Run one round, which destroys and repairs a good layout at every body."""

    def _is_plain(self) -> bool:
        """Whether the first candidates leave nothing to search for."""
        return False

    def _keep(self, candidates: Iterable[Candidate]) -> None:
        """Add candidates. Of those with equivalent layouts, only the best is kept."""
        for candidate in candidates:
            number = self._layouts.find_or_add(candidate.layout)
            if number not in self._found or candidate.score > self._found[number].score:
                self._found[number] = candidate

    def _draw_elite(self) -> Candidate:
        """One of the best candidates, drawn by the softmax of their scores (Gumbel-max)."""
        elite = self.ranked[:ELITE]
        noise = self.rng.gumbel(size=len(elite))
        return elite[int(np.argmax(noise + [candidate.score for candidate in elite]))]

    def _leads_by(self, margin: float) -> bool:
        best, *rivals = self.ranked
        return not rivals or rivals[0].score < best.score - margin

    def _may_go_on(self) -> bool:
        self.budget.on_progress(min(self.work / self.max_work, 1.0))
        return self.work < self.max_work and not self.budget.is_over()
