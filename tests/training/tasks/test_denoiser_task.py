"""The denoiser as a task for the trainer."""

import numpy as np
import pytest
import torch

from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_training.data.corpus import generate_corpus
from pf_cad_training.engine.optimisers import muon_and_adamw, warmup_stable_decay
from pf_cad_training.engine.trainer import Task, train
from pf_cad_training.tasks.denoiser.batches import make_batch
from pf_cad_training.tasks.denoiser.config import PRESETS
from pf_cad_training.tasks.denoiser.loss import training_loss


def test_the_network_can_learn_one_batch_by_heart():
    torch.manual_seed(0)
    network = Denoiser(PRESETS["tiny"].network)
    batch = make_batch(generate_corpus("heart", 3), np.random.default_rng(0))
    before = training_loss(network, batch)
    task = Task(
        name="one batch",
        network=network,
        steps=150,
        batches=lambda steps: (batch for _ in steps),
        loss=training_loss,
        optimisers=muon_and_adamw(network),
        schedule=warmup_stable_decay(0.01),
    )
    train(task)
    assert training_loss(network, batch) < 0.15 * before


@pytest.mark.parametrize("preset", ["laptop", "gpu", "fragments"])
def test_our_presets_make_weights_small_enough_to_ship(preset):
    network = Denoiser(PRESETS[preset].network)
    assert sum(4 * parameter.numel() for parameter in network.parameters()) < 14.9e6
