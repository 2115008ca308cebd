"""The confidence model: how likely each body is to be in its place, and the plan to be right.

The main feature is the margin over the best rival layout that puts the body elsewhere. Logistic
regressions, fitted on problems with known answers, turn the features into probabilities.
"""

from abc import ABC, abstractmethod
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.problem import Candidate, Problem
from pf_cad.model import SURE_CONFIDENCE

MAX_RIVALS = 400
MAX_MARGIN = 12.0  # log-odds; a search that found no nearer rival may just have missed it
TEMPERATURE = 1.3  # of the scores, when they are read as probabilities
QUESTION_TEMPERATURE = 2.5  # higher, since a question should also rule out unlikely rivals
SHORTLIST = 16  # the best candidates, among which the favourite is chosen
WHOLE_PLAN_BONUS = 0.25  # for being right altogether, beside the share of bodies that are right
REALLY_DIFFERENT = 1.0  # how far some body must move, for a layout to be an alternative
EQUAL_CONFIDENCE = 0.005

Feature = np.ndarray | float  # a value for each body, or one for all


class Calibration(NamedTuple):
    """The weights of the two logistic regressions of confidence. The features hold a constant."""

    room: np.ndarray  # over a review's `body_features`
    plan: np.ndarray  # over `plan_features`


class Confidence(NamedTuple):
    """The probabilities that one candidate is right."""

    bodies: np.ndarray  # (bodies,)
    plan: float
    rivals: list[Candidate | None]  # for each body, the best candidate that has it elsewhere

    @property
    def unsure(self) -> np.ndarray:
        """Which bodies are in doubt. If only the whole plan is, they are the least sure ones."""
        unsure = self.bodies < SURE_CONFIDENCE
        if self.plan < SURE_CONFIDENCE:
            unsure |= self.bodies <= self.bodies.min() + EQUAL_CONFIDENCE
        return unsure


class ConfidenceModel(ABC):
    """The plausible candidates of a search, each weighed against the others."""

    lowest_temperature = 0.6  # of the scores, if they are trusted as far as they could be

    def __init__(self, problem: Problem, ranked: list[Candidate], calibration: Calibration) -> None:
        lowest = ranked[0].score - MAX_MARGIN
        self.problem, self.calibration = problem, calibration
        self.candidates = [each for each in ranked[:MAX_RIVALS] if each.score > lowest]
        self.layouts = [each.layout for each in self.candidates]
        self.agreement = cache(LayoutSet(problem, self.layouts).agreement)
        self.scores = np.array([each.score - ranked[0].score for each in self.candidates])
        self.chances = softmax(self.scores / TEMPERATURE)

    def choose(self, count: int) -> list[int]:
        """The numbers of up to `count` candidates: the favourite, then others that differ."""
        first = self._favourite()
        components = np.array([layout.component_count for layout in self.layouts])
        chosen, differs = [first], components <= components[first]
        while len(chosen) < count:
            differs &= ~self.agreement(chosen[-1], REALLY_DIFFERENT).all(1)
            if not differs.any():
                break
            chosen.append(int(differs.argmax()))
        return chosen

    def confidence(self, number: int) -> Confidence:
        """The confidence in one candidate. A body outside its main component has none."""
        bodies = expit(self.body_features(number) @ self.calibration.room)
        bodies = np.minimum(bodies, self._ceiling(number))
        bodies = np.where(self.problem.main_component(self.layouts[number]), bodies, 0)
        plan = min(expit(plan_features(bodies) @ self.calibration.plan), bodies.min())
        differing = (np.flatnonzero(~agreed) for agreed in self.agreement(number).T)
        rivals = [self.candidates[others[0]] if len(others) else None for others in differing]
        return Confidence(bodies, float(plan), rivals)

    def body_features(self, number: int) -> np.ndarray:
        """The inputs of the regression for each body of a candidate, as (bodies, features)."""
        margin = np.minimum(self._margins(number), MAX_MARGIN) / TEMPERATURE
        support = logit(np.clip(self.chances @ self.agreement(number), 0.01, 0.995))
        features = [margin, np.minimum(margin, 3), support, expit(margin).mean()]
        features += self._own_features(self.candidates[number], support)
        return np.stack(np.broadcast_arrays(*features), 1).astype(float)

    @abstractmethod
    def _own_features(self, candidate: Candidate, support: np.ndarray) -> list[Feature]:
        """The features of one kind of piece. `support` is the logit of the agreeing chances."""

    def _favourite(self) -> int:
        """The candidate with most bodies right in expectation (minimum Bayes risk)."""

        def expected_reward(number: int) -> float:
            agreed = self.agreement(number)
            return float(self.chances @ (agreed.mean(1) + WHOLE_PLAN_BONUS * agreed.all(1)))

        return max(range(min(len(self.candidates), SHORTLIST)), key=expected_reward)

    def _margins(self, number: int) -> np.ndarray:
        """For each body, the candidate's lead over the best rival that has it elsewhere."""
        rivals = np.where(self.agreement(number), -np.inf, self.scores[:, None])
        return self.scores[number] - rivals.max(0)

    def _ceiling(self, number: int) -> np.ndarray:
        """An upper bound on confidence: of two places that score alike, only one can be right."""
        return np.minimum(
            expit(np.maximum(self._margins(number), 0) / self.lowest_temperature),
            softmax(self.scores / self.lowest_temperature) @ self.agreement(number),
        )


def plan_features(bodies: np.ndarray) -> np.ndarray:
    """The inputs of the plan's regression, from the confidence in each body.

    Errors come in sets, so the plan's chance lies between the bodies' product and their least.
    """
    return np.r_[logit(np.clip([bodies.prod(), bodies.min()], 1e-3, 1 - 1e-4)), 1]
