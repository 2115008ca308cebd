"""Calibrating confidence, so that of the pieces that are given 0.9, nine in ten are right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from pf_cad.assemble.common.confidence import Calibration, plan_features


class Trial(NamedTuple):
    """The outcome of solving one puzzle with a known answer, for the bodies put in its plan."""

    features: np.ndarray  # (bodies, features) of the confidence model
    right: np.ndarray  # (bodies,)
    whole: bool  # whether the plan holds every body


def calibrate(trials: Sequence[Trial]) -> Calibration:
    """Fit the chance that a body is right, and then, from those chances, that a whole plan is."""
    for_body = _logistic_regression(
        np.concatenate([trial.features for trial in trials]),
        np.concatenate([trial.right for trial in trials]),
    )
    whole = [trial for trial in trials if trial.whole]
    for_plan = _logistic_regression(
        np.array([plan_features(expit(trial.features @ for_body)) for trial in whole]),
        np.array([trial.right.all() for trial in whole]),
    )
    return Calibration(for_body, for_plan)


def _logistic_regression(features: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The most probable weights, under a standard normal prior."""

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = features @ weights
        cross_entropy = -log_expit(np.where(outcomes, log_odds, -log_odds)).sum()
        gradient = (expit(log_odds) - outcomes) @ features + weights
        return cross_entropy + weights @ weights / 2, gradient

    return minimize(loss_and_gradient, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
