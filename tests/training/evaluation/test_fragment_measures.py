"""The paper's measures of assembled fragments."""

import pytest

from pf_cad import Pose
from pf_cad_training.evaluation.fragments import measure_fragments
from shards import tiles


def test_the_measures_of_a_known_mistake():
    truth = tiles(3, 1)
    whole = [piece.moved(Pose(3, 4, 1)) for piece in truth]
    assert measure_fragments(whole, truth, 0.04) == pytest.approx((1, 1, 1, 1))
    figures = measure_fragments((*truth[:2], truth[2].moved(Pose(-1, 1))), truth, 0.04)
    assert figures.pieces_right == pytest.approx(2 / 3) and figures.overlap < 0.8
    assert (figures.precision, figures.recall) == (0.5, 0.5)
