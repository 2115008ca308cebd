"""The pipeline for ranking data, and `pfcad fit-score` and `pfcad fit-fragments`, which use it."""

import numpy as np
import pytest
import shapely

from pf_cad import InputError
from pf_cad.assemble import ScoreWeights
from pf_cad.assemble.fragments.matching import with_beliefs
from pf_cad.assemble.fragments.weights import apply, score_models
from pf_cad.assemble.rooms.terms import Term, knots_of
from pf_cad.geometry import as_pose, polygon
from pf_cad_plugins.solvers.diffusion.scores import load_reranker
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED
from pf_cad_training.tasks.ranking import room_examples
from pf_cad_training.tasks.ranking.fragment_examples import FragmentExample
from pf_cad_training.tasks.ranking.pipeline import (
    RankingRun,
    Shard,
    Stage,
    number_ranges,
    read_shards,
    run_stages,
)
from pf_cad_training.tasks.ranking.room_examples import load_ranking_lists


def test_each_stage_has_the_last_ones_model_and_makes_only_missing_shards(tmp_path):
    run, drawn, progress = RankingRun(tmp_path, SHIPPED["room"], "room", 0), [], []

    def draw(number):
        drawn.append(number)
        return number

    def stage(first, end):
        shards = [Shard(each, tmp_path / str(each.start)) for each in number_ranges(first, end, 2)]
        return Stage(
            shards,
            draw,
            record=lambda example, model: example * model,
            fit=lambda model: sum(record for _, record in read_shards(shards)),
        )

    def result():
        return run_stages(run, [stage(0, 3), stage(3, 6)], 1, 1, lambda *now: progress.append(now))

    assert result() == (0 + 1 + 2) * (3 + 4 + 5) and drawn == [0, 1, 2, 3, 4, 5]
    assert (progress[0], progress[-1]) == ((0, 6), (6, 6))
    (tmp_path / "3").unlink()
    assert result() == 36 and drawn[6:] == [3, 4]


def test_weights_of_the_wrong_kind_are_refused_before_any_work(tmp_path):
    run = RankingRun(tmp_path / "run", SHIPPED["room"], "fragment", 0)
    with pytest.raises(InputError, match="was trained on rooms"):
        run_stages(run, [], None, 1, print)
    assert not run.folder.exists()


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
    (shard,) = tmp_path.glob("lists-*/*")
    near_truth = [lists.near_truth for lists in load_ranking_lists(shard)]
    assert np.mean([each.right.all(1).any() for each in near_truth]) > 0.7


def test_a_fitted_perceptron_tells_right_pairings_from_wrong_ones(pfcad, tmp_path):
    assert pfcad("fit-fragments", "--count", 8, "--jobs", 1, "-o", tmp_path).exit_code == 0
    example = FragmentExample.draw("unseen", "straight")
    perceptron = score_models(tmp_path)["straight"].pairs
    log_odds = apply(perceptron, with_beliefs(example.pairings, None))[:, 0]
    is_right = example.label_pairings(example.pairings)[0] > 0
    assert log_odds[is_right].mean() > log_odds[~is_right].mean() + 2


def test_each_of_two_homes_is_labelled_on_its_own(monkeypatch):
    monkeypatch.setattr(room_examples, "draw_home_count", lambda rng: 2)
    example = room_examples.RoomExample.draw([], "homes", np.random.default_rng(0))
    truth = example.true_layout
    smaller = truth.components == np.bincount(truth.components).argmin()
    one = np.arange(len(smaller)) == smaller.argmax()
    assert truth.component_count == 2 and 2 < smaller.sum() < len(smaller) / 2
    layouts = [
        truth.moved(smaller, 1j, 30),
        truth.moved(one, 1, 30),
        truth._replace(components=0 * truth.components),
    ]
    turned, misplaced, joined = example.label(layouts, truth)
    assert turned.all() and np.array_equal(misplaced, ~one) and np.array_equal(joined, ~smaller)


@pytest.mark.parametrize("seed", range(6))
def test_an_examples_truth_puts_its_scattered_rooms_together(seed):
    example = room_examples.RoomExample.draw([], f"truth/{seed}", np.random.default_rng(seed))
    puzzle, truth = example.problem, example.true_layout
    turns = truth.turns / puzzle.headings
    poses = map(as_pose, turns, truth.shifts - puzzle.centres * turns)
    rooms = [
        polygon(room.moved(pose)) for room, pose in zip(puzzle.survey.pieces, poses, strict=True)
    ]
    assert shapely.union_all(rooms).area > 0.8 * shapely.area(rooms).sum()
    assert (
        shapely.get_num_geometries(shapely.union_all(shapely.buffer(rooms, 0.5)))
        == truth.component_count
    )
