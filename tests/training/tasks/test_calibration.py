"""Calibrating confidence."""

import numpy as np
import pytest
from scipy.special import expit

from pf_cad_training.tasks.calibration import Trial, calibrate


def test_calibration_recovers_the_chances_that_made_its_trials():
    rng, trials = np.random.default_rng(0), []
    for _ in range(1500):
        features = np.c_[rng.normal(1, 2, 4), np.ones(4)]
        trials.append(Trial(features, rng.random(4) < expit(features @ [1.5, 0.5]), whole=True))
    room, plan = calibrate(trials)
    assert room == pytest.approx([1.5, 0.5], abs=0.15)
    assert plan == pytest.approx([1, 0, 0], abs=0.4)  # these rooms err independently
