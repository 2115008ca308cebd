"""The files that `fit-score` and `fit-fragments` write, and `--score`, which loads them."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import pf_cad
from flats import flat, scatter
from pf_cad import InputError, Survey
from pf_cad.assemble import ScoreWeights
from pf_cad.assemble.common.confidence import Calibration
from pf_cad.assemble.fragments.weights import SCORE_FILE, score_model_bytes, score_models
from pf_cad.assemble.rooms.weights import GEOMETRIC_FILE, SHIPPED_WEIGHTS
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_plugins.solvers.diffusion.scores import (
    GUIDED_FILE,
    RERANKER_FILE,
    SHIPPED_GUIDED,
    SHIPPED_RERANKER,
    save_reranker,
)
from shards import case_of, puzzle


@pytest.fixture
def folder(tmp_path):
    """The shipped scores, under the names that the commands give them."""
    (folder := tmp_path / "score").mkdir()
    shutil.copy(SHIPPED_WEIGHTS, folder / GEOMETRIC_FILE)
    shutil.copy(SHIPPED_GUIDED, folder / GUIDED_FILE)
    shutil.copy(SHIPPED_RERANKER, folder / RERANKER_FILE)
    (folder / SCORE_FILE).write_bytes(score_model_bytes(score_models()))
    return folder


def undecided(calibration):
    """A calibration that gives every piece even odds."""
    return Calibration(0 * calibration.room, calibration.plan)


def confidences(survey, **options):
    return [placement.confidence for placement in pf_cad.arrange(survey, **options).placements]


def test_a_room_score_round_trips(tmp_path):
    weights = ScoreWeights.load()
    (tmp_path / "score.json").write_text(weights.as_json())
    again = ScoreWeights.load(tmp_path / "score.json")
    assert all(np.array_equal(again.curves[name], each) for name, each in weights.curves.items())
    assert np.array_equal(again.calibration.room, weights.calibration.room)


@pytest.mark.parametrize(
    ("solver", "name"), [("search", GEOMETRIC_FILE), ("diffusion", GUIDED_FILE)]
)
def test_each_solver_of_rooms_uses_its_own_file_of_the_folder(folder, solver, name):
    survey = Survey(scatter(flat()))
    assert confidences(survey, solver=solver, score=folder) == confidences(survey, solver=solver)
    weights = ScoreWeights.load(folder / name)
    weights = replace(weights, calibration=undecided(weights.calibration))
    (folder / name).write_text(weights.as_json())
    assert confidences(survey, solver=solver, score=str(folder)) == [0.5] * 5


def test_the_reranker_of_the_folder_is_used(folder):
    survey = Survey(scatter(flat()))
    torch.manual_seed(0)
    save_reranker(folder / RERANKER_FILE, RerankerNetwork())
    assert confidences(survey, score=folder) != confidences(survey)


@pytest.mark.parametrize("solver", ["search", "diffusion"])
def test_fragments_use_the_score_of_the_folder(folder, solver):
    survey = case_of(puzzle()).survey
    assert confidences(survey, solver=solver, score=folder) == confidences(survey, solver=solver)
    models = {
        setting: model._replace(calibration=undecided(model.calibration))
        for setting, model in score_models().items()
    }
    (folder / SCORE_FILE).write_bytes(score_model_bytes(models))
    assert set(confidences(survey, solver=solver, score=folder)) == {0.5}


@pytest.mark.parametrize("name", [GEOMETRIC_FILE, GUIDED_FILE, RERANKER_FILE])
@pytest.mark.parametrize("content", [None, b"", b"[1, 2]", b'{"version": 2}'])
def test_a_missing_or_damaged_file_is_named_in_one_line(pfcad, plan, out, folder, name, content):
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(content)
    result = pfcad("arrange", plan, "-o", out, "--score", folder)
    assert result.exit_code == 1 and not out.exists()
    (line,) = result.stderr.splitlines()
    assert name in line and "the solver diffusion failed" not in line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 1}, "too old"),
        ({"version": 4}, "newer pfcad"),
        ({"version": None}, "states no version"),
        ({"format": "profile"}, "is a profile file"),
        ({"home.final.overlap": [0, 1]}, "is damaged"),
        ({"confidence.plan": [0, 1, None]}, "is damaged"),
    ],
)
def test_a_room_score_whose_numbers_would_mean_something_else_is_refused(tmp_path, change, cause):
    rows = json.loads(SHIPPED_WEIGHTS.read_text()) | change
    (tmp_path / "score.json").write_text(json.dumps(rows))
    with pytest.raises(InputError, match=cause):
        ScoreWeights.load(tmp_path / "score.json")


def test_a_batch_is_done_again_only_when_its_scores_change(pfcad, plan, folder, tmp_path):
    (jobs := tmp_path / "jobs").mkdir()
    shutil.copy(plan, jobs)
    words = "batch", jobs, "-o", tmp_path / "out", "--jobs", 1, "--solver", "search"

    def written():
        pfcad(*words, "--score", folder)
        return (tmp_path / "out" / "plan.json").stat().st_mtime_ns

    first = written()
    assert written() == first
    weights = ScoreWeights.load()
    weights = replace(weights, calibration=undecided(weights.calibration))
    (folder / GEOMETRIC_FILE).write_text(weights.as_json())
    assert written() != first
