"""Fitting confidence, so that of the rooms that are given 0.9, nine in ten are right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from pf_cad.assemble import Scorer, Search
from pf_cad.assemble.common.confidence import Calibration, plan_features
from pf_cad.assemble.common.equivalence import distinct_layouts
from pf_cad.assemble.rooms.confidence import RoomConfidence
from pf_cad.hooks import Budget
from pf_cad_training.tasks.ranking.room_examples import Example


class Trial(NamedTuple):
    """One solved puzzle: the bodies that were put in the plan, and whether that was all of them."""

    signs: np.ndarray
    right: np.ndarray
    whole: bool


def hold_trial(lesson: Example, scorer: Scorer, rng: np.random.Generator) -> Trial:
    field = RoomConfidence(scorer, Search(scorer, rng, Budget()).run())
    (number,) = field.choose(1)
    layout = field.candidates[number].layout
    right = distinct_layouts(lesson.puzzle, [layout, lesson.truth(scorer, rng)]).agreement(0)[1]
    main = lesson.puzzle.main_component(layout)
    return Trial(field.body_features(number)[main], right[main], bool(main.all()))


def calibrate(trials: Sequence[Trial]) -> Calibration:
    signs, right = (np.concatenate([trial[part] for trial in trials]) for part in (0, 1))
    room = _regress(signs, right)
    whole = [trial for trial in trials if trial.whole]
    signs = np.array([plan_features(expit(trial.signs @ room)) for trial in whole])
    return Calibration(room, _regress(signs, np.array([trial.right.all() for trial in whole])))


def _regress(signs: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = signs @ weights
        surprise = -log_expit(np.where(outcomes, odds, -odds)).sum()
        return surprise + weights @ weights / 2, (expit(odds) - outcomes) @ signs + weights

    return minimize(loss, np.zeros(signs.shape[1]), jac=True, method="L-BFGS-B").x
