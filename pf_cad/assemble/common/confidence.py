"""How likely each body of a layout is to be in its place, and the whole plan to be right.

The main sign is the lead over the best rival that puts the body elsewhere. Logistic regressions,
fitted on puzzles with known answers, turn it and other signs into probabilities.
"""

from abc import ABC, abstractmethod
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from pf_cad.assemble.common.equivalence import distinct_layouts
from pf_cad.assemble.common.problem import Candidate, Problem

MOST_RIVALS = 400
LONGEST_LEAD = 12.0  # log-odds; a search that found no nearer rival may just have missed it
TEMPERATURE = 1.3  # of the scores, when they are read as probabilities
COLDEST = 0.6  # the same, if they are trusted as far as they could be
SHORTLIST = 16
REALLY_DIFFERENT = 1.0  # metres

Sign = np.ndarray | float  # a value for each body, or one for all


class Calibration(NamedTuple):
    """Logistic regressions over the signs of a body, and of a plan."""

    room: np.ndarray
    plan: np.ndarray


class Verdict(NamedTuple):
    rooms: np.ndarray  # (bodies,)
    plan: float
    rivals: list[Candidate | None]  # for each body, the best layout that has it elsewhere


class ConfidenceModel(ABC):
    """The plausible candidates of a search, each weighed against the others."""

    def __init__(self, heap: Problem, ranked: list[Candidate], calibration: Calibration) -> None:
        lowest = ranked[0].score - LONGEST_LEAD
        self.heap, self.calibration = heap, calibration
        self.candidates = [each for each in ranked[:MOST_RIVALS] if each.score > lowest]
        self.agreement = cache(
            distinct_layouts(heap, [c.layout for c in self.candidates]).agreement
        )
        self.scores = np.array([each.score - ranked[0].score for each in self.candidates])
        self.chances = softmax(self.scores / TEMPERATURE)

    def choose(self, count: int) -> list[int]:
        """The favourite, then the next best that really differ."""
        first = self._favourite()
        components = np.array([each.layout.component_count for each in self.candidates])
        chosen, differs = [first], components <= components[first]
        while len(chosen) < count:
            differs &= ~self.agreement(chosen[-1], REALLY_DIFFERENT).all(1)
            if not differs.any():
                break
            chosen.append(int(differs.argmax()))
        return chosen

    def verdict(self, number: int) -> Verdict:
        rooms = expit(self.body_features(number) @ self.calibration.room)
        rooms = np.minimum(rooms, self._ceiling(number))
        rooms = np.where(self.heap.main_component(self.candidates[number].layout), rooms, 0)
        plan = min(expit(plan_features(rooms) @ self.calibration.plan), rooms.min())
        differing = (np.flatnonzero(~each) for each in self.agreement(number).T)
        return Verdict(
            rooms, float(plan), [self.candidates[d[0]] if len(d) else None for d in differing]
        )

    def body_features(self, number: int) -> np.ndarray:
        """(bodies, signs)"""
        lead = np.minimum(self._leads(number), LONGEST_LEAD) / TEMPERATURE
        share = logit(np.clip(self.chances @ self.agreement(number), 0.01, 0.995))
        signs = [lead, np.minimum(lead, 3), share, expit(lead).mean()]
        signs += self._own_signs(self.candidates[number], share)
        return np.stack(np.broadcast_arrays(*signs), 1).astype(float)

    @abstractmethod
    def _own_signs(self, candidate: Candidate, share: np.ndarray) -> list[Sign]:
        """Those that come from the joints of one kind of piece."""

    def _favourite(self) -> int:
        """The layout with most bodies likely right."""

        def worth(number: int) -> float:
            agreed = self.agreement(number)
            return float(self.chances @ (agreed.mean(1) + agreed.all(1) / 4))

        return max(range(len(self.candidates))[:SHORTLIST], key=worth)

    def _leads(self, number: int) -> np.ndarray:
        rivals = np.where(self.agreement(number), -np.inf, self.scores[:, None])
        return self.scores[number] - rivals.max(0)

    def _ceiling(self, number: int) -> np.ndarray:
        """However good the other signs, of two places that score alike only one can be right."""
        return np.minimum(
            expit(np.maximum(self._leads(number), 0) / COLDEST),
            softmax(self.scores / COLDEST) @ self.agreement(number),
        )


def plan_features(rooms: np.ndarray) -> np.ndarray:
    """Errors come in sets, so the chance lies between the rooms' product and their least."""
    return np.r_[logit(np.clip([rooms.prod(), rooms.min()], 1e-3, 1 - 1e-4)), 1]
