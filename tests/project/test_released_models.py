"""Model files that release 0.1.0 wrote, which every later one must open. Never write them again."""

import shutil

import numpy as np
import pytest

import pf_cad
from checkout import ROOT
from flats import flat, misfit, scatter
from pf_cad.assemble import Layout, Puzzle, Scorer, ScoreWeights, Search, conclude
from pf_cad.assemble.rooms.terms import Term, knots_of
from pf_cad.hooks import Budget
from pf_cad.testing import sample_survey
from pf_cad_plugins.solvers.diffusion.proposals import sample_rooms
from pf_cad_plugins.solvers.diffusion.reranker import GraphReranker
from pf_cad_plugins.solvers.diffusion.scores import load_reranker
from pf_cad_plugins.solvers.diffusion.weights import load_weights
from shards import case_of, puzzle, right

MODELS = ROOT / "tests" / "released" / "models"


def test_weights_believe_what_they_did(pfcad, plan, out):
    network = load_weights(weights := MODELS / "weights.safetensors")
    beliefs = sample_rooms(network, Puzzle.of(sample_survey()), np.random.default_rng(0), 1).beliefs
    assert np.exp(beliefs.mates[2]) == pytest.approx([0.2621, 0.1491, 0.444, 0.1448], abs=1e-3)
    assert pfcad("arrange", plan, "-o", out, "--weights", weights).exit_code in (0, 3)
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01


def test_a_checkpoint_resumes(pfcad, tmp_path):
    shutil.copy(MODELS / "checkpoint.safetensors", tmp_path)
    words = "--preset", "tiny", "--generated", 20, "--device", "cpu", "-o", tmp_path
    # A run that began again would be stopped at its fifth step.
    assert "21 of 21 steps" in pfcad("train", *words, "--steps", 21, "--minutes", 1e-6).stdout
    before, after = (load_weights(each / "weights.safetensors") for each in (MODELS, tmp_path))
    pairs = zip(before.parameters(), after.parameters(), strict=True)
    assert 0 < max((one - other).abs().max().item() for one, other in pairs) < 1e-3


def test_a_score_file_gives_its_curves_and_solves_a_flat():
    weights, survey = ScoreWeights.load(MODELS / "score.json"), pf_cad.Survey(scatter(flat()))
    overlap = weights.curves["home"].final[knots_of(Term.OVERLAP)]
    assert overlap.tolist() == [-0.001, -4.649, -7.1, -10.04, -14.199, -24.0]
    scorer = Scorer(Puzzle.of(survey), weights)
    (best,) = conclude(scorer, Search(scorer, np.random.default_rng(0), Budget()).run(), 1)
    assert misfit(best.placed(survey), flat()) < 0.01


def test_the_folders_of_fit_score_and_fit_fragments_solve(tmp_path):
    shutil.copytree(MODELS, folder := tmp_path / "run")
    for name in ("geometric.json", "guided.json"):
        shutil.copy(MODELS / "score.json", folder / name)
    rooms, case = pf_cad.Survey(scatter(flat())), case_of(puzzle("cracks"))
    assert misfit(pf_cad.arrange(rooms, score=folder).placed(rooms), flat()) < 0.01
    assert right(pf_cad.arrange(case.survey, score=folder).placed(case.survey), case.truth).all()


def test_a_score_and_a_reranker_give_the_scores_that_they_did():
    puzzle = Puzzle.of(pf_cad.Survey(flat()))
    reranker = GraphReranker(load_reranker(MODELS / "judge.safetensors"), puzzle)
    scorer = Scorer(puzzle, ScoreWeights.load(MODELS / "score.json"), reranker=reranker)
    true = Layout(puzzle.headings, puzzle.centres, np.zeros(5, int), 0.12)
    wrong = true._replace(shifts=true.shifts - 2j * (np.arange(5) == 3))
    scores = [candidate.score for candidate in scorer.candidates([true, wrong])]
    assert scores == pytest.approx([40.004, 12.596], abs=0.01)
