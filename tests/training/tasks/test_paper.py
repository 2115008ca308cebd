"""The paper's network, its ablations and its solver."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

import pf_cad
from pf_cad import InputError
from pf_cad_training.data.corpus import generate_corpus, pack
from pf_cad_training.tasks.denoiser.config import PRESETS
from pf_cad_training.tasks.paper import solver
from pf_cad_training.tasks.paper.config import MATCHED_BELOW, STEPS, SWITCHES, PaperConfig
from pf_cad_training.tasks.paper.diffusion import paper_loss, placed, sample, signal_share
from pf_cad_training.tasks.paper.inputs import by_node
from pf_cad_training.tasks.paper.network import PaperNetwork
from pf_cad_training.tasks.paper.training import make_paper_batch, pretrain_encoder, save_paper
from shards import case_of, puzzle, right

SMALL = PaperConfig(width=32, blocks=1, kind="fragment", encoder_steps=25)


def batch_for(config, count=3):
    corpus = generate_corpus("paper", count, "rooms" if config.kind == "room" else "voronoi")
    return make_paper_batch(corpus, np.random.default_rng(0), config)


class Oracle(PaperNetwork):
    """Knows the answer, so that the rest can be checked without training."""

    truth = None

    def forward(self, corners, features, poses, steps):
        clean, signal = by_node(self.truth, corners), signal_share(steps)
        return (poses - signal.sqrt() * clean) / (1 - signal).sqrt()


def test_the_preset_is_as_published():
    preset = PRESETS["paper"]
    size = sum(each.numel() for each in PaperNetwork(preset.network).parameters())
    assert size == pytest.approx(4.98e6, rel=0.03) and preset.learning_rate == 5e-4
    assert (STEPS, MATCHED_BELOW) == (1000, 500)


def test_a_perfect_network_has_no_loss_and_samples_the_truth():
    batch, oracle = batch_for(SMALL), Oracle(SMALL)
    oracle.truth, present = batch.poses, batch.corners.present
    assert paper_loss(oracle, batch) < 1e-6
    poses = sample(oracle, batch.corners, None, STEPS, torch.Generator().manual_seed(0))
    assert torch.allclose(poses[present], batch.poses[present], atol=1e-3)
    assert 0.5 < placed(batch.corners, poses)[present].abs().max() < 1.3


def test_the_match_loss_counts_only_in_the_later_steps():
    batch, network = batch_for(SMALL), PaperNetwork(SMALL)
    without = PaperNetwork(replace(SMALL, switches=("no-match-loss",)))
    without.load_state_dict(network.state_dict())
    for step, counts in ((MATCHED_BELOW - 1, True), (MATCHED_BELOW, False)):
        timed = batch._replace(steps=torch.full_like(batch.steps, step))
        assert (paper_loss(network, timed) > paper_loss(without, timed)) == counts


@pytest.mark.parametrize("switch", SWITCHES)
def test_each_switch_changes_the_loss_and_still_samples(switch):
    def loss(config):
        torch.manual_seed(0)
        batch, network = batch_for(config, 2), PaperNetwork(config)
        assert sample(network, batch.corners, batch.views, 3, torch.Generator()).isfinite().all()
        return paper_loss(network, batch._replace(steps=batch.steps % 400 + 1)).item()

    plain = replace(SMALL, kind="fragment" if switch == "pictorial" else "room")
    assert loss(replace(plain, switches=(switch,))) != pytest.approx(loss(plain), rel=1e-6)


def test_the_auto_encoder_learns_and_gives_128_features():
    torch.manual_seed(0)
    network = PaperNetwork(config := replace(SMALL, switches=("pictorial",)))
    views = batch_for(config, 1).views[0]
    network.encoder.up[-1].bias += 1
    before = network.encoder.loss(views)
    pretrain_encoder(network, "voronoi")
    assert network.encoder.loss(views) < 0.8 * before
    assert network.encoder.encode(views).shape == (len(views), 128)


def test_the_solver_turns_samples_into_poses(tmp_path, monkeypatch):
    case = case_of(puzzle(size=7))
    truth = make_paper_batch(pack([case.truth]), np.random.default_rng(0), SMALL)

    def perfect(network, corners, *_):
        shapes, poses = pack([case.truth]).shapes, torch.zeros_like(truth.poses)
        for piece, first in enumerate(shapes.first_corners):
            own = slice(first, first + shapes.corner_counts[piece])
            true, drawn = (
                torch.view_as_complex(each[0, own].contiguous())
                for each in (placed(truth.corners, truth.poses), corners.points)
            )
            turn = ((true - true.mean()) * drawn.conj()).sum()
            poses[0, own] = torch.view_as_real(
                torch.stack([true.mean(), turn / turn.abs()])
            ).ravel()
        return poses

    monkeypatch.setattr(solver, "sample", perfect)
    save_paper(tmp_path / "w", PaperNetwork(SMALL), {})
    arrangement = pf_cad.arrange(case.survey, solver="paper", weights=tmp_path / "w")
    assert (
        right(arrangement.placed(case.survey), case.truth).all() and arrangement.status == "review"
    )
    with pytest.raises(InputError, match="ships no weights"):
        pf_cad.arrange(case.survey, solver="paper")


def test_the_preset_trains_resumes_and_is_evaluated(pfcad, tmp_path):
    command = "train", "--preset", "paper", "--family", "crosscut", "--switch", "transvector"
    command += "--batch-tokens", 60, "--generated", 8, "--device", "cpu", "-o", tmp_path
    assert pfcad(*command, "--steps", 2).exit_code == 0
    assert "3 of 3 steps" in pfcad(*command, "--steps", 3).output
    options = "--solver", "paper", "--weights", tmp_path / "weights.safetensors", "--count", 2
    figures = json.loads(pfcad("evaluate", "--family", "crosscut", *options, "--json").stdout)
    assert figures["overlap"] < 0.8 and {"precision", "recall"} < figures.keys()
    assert pfcad("train", "--switch", "compact").exit_code == 2
