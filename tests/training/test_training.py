"""`pfcad train`, `pfcad evaluate` and `pfcad fit-score`."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from matplotlib.image import imread
from scipy.special import expit

from flats import drawing, flat, saved
from pf_cad.assemble import ScoreWeights
from pf_cad.assemble.fragments.matching import with_beliefs
from pf_cad.assemble.fragments.weights import apply, load_score_models
from pf_cad.assemble.rooms.terms import Term, knots_of
from pf_cad_plugins.common.tensors import load_tensors
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.reranker import load_reranker
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED
from pf_cad_training.data.corpus import generate_corpus
from pf_cad_training.engine.checkpoints import CHECKPOINT_VERSION, TrainState
from pf_cad_training.engine.distributed import ProcessGroup
from pf_cad_training.engine.optimisers import make_optimisers
from pf_cad_training.tasks.calibration import Trial, calibrate
from pf_cad_training.tasks.denoiser.batches import make_batch
from pf_cad_training.tasks.denoiser.config import PRESETS
from pf_cad_training.tasks.denoiser.loss import training_loss
from pf_cad_training.tasks.ranking.fragment_examples import Example
from pf_cad_training.tasks.ranking.lists import load_contests
from shards import puzzle

TINY = "train", "--preset", "tiny", "--device", "cpu"


def checkpoint(folder):
    return load_tensors(folder / "checkpoint.safetensors", "checkpoint", CHECKPOINT_VERSION)


def assert_same_run(folder, other):
    (tensors, header), (other_tensors, other_header) = checkpoint(folder), checkpoint(other)
    assert header["step"] == other_header["step"] and tensors.keys() == other_tensors.keys()
    assert all(torch.equal(tensors[name], other_tensors[name]) for name in tensors)


def test_the_network_can_learn_one_batch_by_heart():
    device = torch.device("cpu")
    torch.manual_seed(0)
    network = Denoiser(PRESETS["tiny"].network)
    state = TrainState(network, make_optimisers(network), 0.01, 150)
    batch = make_batch(generate_corpus("heart", 3), np.random.default_rng(0))
    losses = []
    while state.step < state.steps:
        loss = training_loss(state.network, batch)
        loss.backward()
        ProcessGroup(device).average_gradients(state.network)
        state.apply_gradients()
        losses.append(loss.item())
    assert losses[-1] < 0.1 * losses[0]
    assert training_loss(state.averaged, batch) < 0.15 * losses[0]


def test_a_killed_run_resumes_exactly(python, tmp_path):
    def command(name):
        return "-m", "pf_cad", *TINY, "--steps", "30", "--save-every", "0", "-o", tmp_path / name

    assert python(*command("whole")).returncode == 0
    with subprocess.Popen([sys.executable, *command("killed")], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not (tmp_path / "killed" / "checkpoint.safetensors").exists():
            time.sleep(0.01)
        run.kill()
    assert checkpoint(tmp_path / "killed")[1]["step"] < 30
    assert python(*command("killed")).returncode == 0
    assert_same_run(tmp_path / "whole", tmp_path / "killed")


def test_two_processes_train_together_and_resume_exactly(python, tmp_path):
    launch = "-m", "torch.distributed.run", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"
    launch += "--local-addr=127.0.0.1", "--nproc-per-node=2", "-m", "pf_cad", *TINY, "--steps", 15
    assert python(*launch, "-o", tmp_path / "whole").returncode == 0
    first = python(*launch, "-o", tmp_path / "parts", "--minutes", 1e-6)
    assert first.stdout.count("5 of 15 steps; run the same command again") == 1
    assert python(*launch, "-o", tmp_path / "parts").returncode == 0
    assert_same_run(tmp_path / "whole", tmp_path / "parts")
    assert checkpoint(tmp_path / "whole")[1]["settings"]["processes"] == 2


def test_training_needs_neither_numba_nor_ezdxf(python, tmp_path):
    blocked = "import sys; sys.modules.update(numba=None, ezdxf=None)\n"
    blocked += "from pf_cad.cli import main; main()"
    assert python("-c", blocked, *TINY, "--steps", 2, "-o", tmp_path).returncode == 0


def test_weights_from_own_plans_arrange_and_evaluate(pfcad, plan, out, tmp_path):
    own = saved(drawing(flat()), tmp_path / "own.dxf")
    run = tmp_path / "run"
    result = pfcad(*TINY, "--steps", 20, "--generated", 0, "--plans", own, "-o", run)
    assert result.exit_code == 0 and "of openings paired right" in result.output
    assert json.loads((run / "validation.jsonl").read_text())["step"] == 20
    weights = "--weights", run / "weights.safetensors"
    assert pfcad("arrange", plan, "-o", out, *weights).exit_code in (0, 3)

    def raw_error(*options):
        result = pfcad("evaluate", own, "--stop-after", "sample", "--json", *options)
        return json.loads(result.stdout)["mpe_px"]

    assert raw_error(*weights) > 2 * raw_error()

    again = tmp_path / "again"
    pfcad(*TINY, "--steps", 1, "--generated", 8, "--start-from", SHIPPED["room"], "-o", again)
    assert raw_error("--weights", again / "weights.safetensors") < raw_error(*weights) / 2

    changed = pfcad(*TINY, "--generated", 0, "--plans", own, "--seed", 1, "-o", run)
    assert changed.exit_code == 1 and "was started with seed = 0" in changed.output
    mistaken = pfcad("arrange", plan, "-o", out, "--weights", run / "checkpoint.safetensors")
    assert mistaken.exit_code == 1 and "is a checkpoint" in mistaken.output


def test_the_shipped_solver_solves_most_generated_plans(pfcad):
    figures = json.loads(pfcad("evaluate", "--count", 30, "--json").stdout)
    assert figures["plans"] == 30 and figures["solved"] >= 0.85
    assert figures["ged"] < 1 and figures["mpe_px"] < 8 and figures["sure_and_wrong"] <= 0.04


def test_evaluate_draws_its_failures(pfcad, tmp_path):
    options = "--condition", "doorless", "--solver", "search", "--picture", tmp_path / "a.png"
    assert json.loads(pfcad("evaluate", "--count", 2, "--json", *options).stdout)["solved"] < 1
    assert imread(tmp_path / "a.png").std() > 0.05


def test_a_fitted_score_dislikes_overlap_and_only_the_guided_one_hears_the_model(pfcad, tmp_path):
    command = "fit-score", "--count", 12, "--trials", 8, "--jobs", 1, "-o", tmp_path
    assert pfcad(*command).exit_code == 0
    geometric, guided = (
        ScoreWeights.load(tmp_path / f"{name}.json").curves["home"].final
        for name in ("geometric", "guided")
    )
    assert geometric[knots_of(Term.OVERLAP)][-1] < -5 and geometric[knots_of(Term.ON_BOX)].any()
    assert not geometric[knots_of(Term.MODEL_PRIOR)].any()
    assert np.diff(guided[knots_of(Term.MODEL_PRIOR)]).sum() > 0
    assert load_reranker(tmp_path / "judge.safetensors").curves.any()
    (shard,) = (tmp_path / "contests").iterdir()
    assert np.mean([c.rooms_right.all(1).any() for c in load_contests(shard)[1::2]]) > 0.7


def test_fragment_weights_and_score_are_learned_from_generated_and_own_puzzles(pfcad, tmp_path):
    own = tmp_path / "own.jsonl"
    own.write_text(json.dumps({"pieces": [{"outline": piece.outline} for piece in puzzle()]}))
    words = "--family", "voronoi", "--steps", 10, "--generated", 20, "--plans", own, "-o", tmp_path
    assert pfcad(*TINY, *words).exit_code == 0
    weights = "--weights", tmp_path / "weights.safetensors"
    assert json.loads(pfcad("evaluate", own, *weights, "--json").stdout)["solved"] == 1
    assert "holds fragments, where rooms are wanted" in pfcad(*TINY, "--plans", own).output

    assert pfcad("fit-fragments", "--count", 8, "--jobs", 1, "-o", tmp_path).exit_code == 0
    lesson = Example.draw("unseen", "straight")
    score_model = load_score_models(tmp_path / "score.safetensors")
    odds = apply(score_model["straight"].pairs, with_beliefs(lesson.pairings, None))[:, 0]
    is_right = lesson.verdicts(lesson.pairings)[0] > 0
    assert odds[is_right].mean() > odds[~is_right].mean() + 2


def test_calibration_recovers_the_chances_that_made_its_trials():
    rng, trials = np.random.default_rng(0), []
    for _ in range(1500):
        signs = np.c_[rng.normal(1, 2, 4), np.ones(4)]
        trials.append(Trial(signs, rng.random(4) < expit(signs @ [1.5, 0.5]), whole=True))
    room, plan = calibrate(trials)
    assert room == pytest.approx([1.5, 0.5], abs=0.15)
    assert plan == pytest.approx([1, 0, 0], abs=0.4)  # these rooms err independently


@pytest.mark.parametrize("preset", ["laptop", "gpu", "fragments"])
def test_our_presets_make_weights_small_enough_to_ship(preset):
    network = Denoiser(PRESETS[preset].network)
    assert sum(4 * parameter.numel() for parameter in network.parameters()) < 14.9e6


def test_the_benchmark_splits_the_time(pfcad, monkeypatch):
    monkeypatch.setattr("pf_cad_training.evaluation.timing.STEPS", 2)
    monkeypatch.setattr("pf_cad_training.evaluation.timing.BATCH_PLANS", 2)
    figures = json.loads(
        pfcad("benchmark", "--rooms", 7, "--count", 1, "--sampling", "--json").stdout
    )
    (row,) = figures["plans"]
    assert row["sampling"] + row["searching"] == pytest.approx(row["default"])
    assert min(row["paper"], row["reading"], row["writing"], figures["plans_sampled_a_second"]) > 0
