"""The network that compares pictures across a gap, and its training."""

import numpy as np
import torch

from pf_cad.imaging import continuation
from pf_cad.imaging.continuation import Damage, continuation_scores, describe
from pf_cad.weights import read_arrays
from pf_cad_training.tasks.continuation.examples import break_example, tile_example, wall
from pf_cad_training.tasks.continuation.training import EdgeNetwork


def test_a_run_writes_weights_that_numpy_runs_as_torch_does(pfcad, tmp_path):
    assert pfcad("train", "--preset", "continuation", "--steps", 2, "-o", tmp_path).exit_code == 0
    arrays, _ = read_arrays(tmp_path / "weights.safetensors", continuation.FORMAT, 1, "")
    network, patches = EdgeNetwork(), np.random.default_rng(0).integers(256, size=(5, 12, 16, 3))
    network.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
    inputs = continuation.network_inputs(patches, Damage(2))[0]
    found = continuation._forward(
        {name: each.T.astype("f4") for name, each in arrays.items()}, inputs
    )
    assert np.allclose(found, network(torch.tensor(inputs)).detach(), atol=1e-4)


def test_the_shipped_network_finds_partners_in_a_mural_that_it_never_saw():
    picture, rng = wall("test"), np.random.default_rng(0)
    for example in (tile_example(picture, rng), break_example(picture, rng)):
        sides = (describe(each, example.damage) for each in example.patches)
        scores = continuation_scores(*sides).sum(0)
        assert (scores.argmax(1) == np.arange(len(scores))).sum() >= 5  # chance gives one
