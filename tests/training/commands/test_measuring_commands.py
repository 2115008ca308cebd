"""`pfcad evaluate` and `pfcad benchmark`."""

import json
import time

import pytest
from matplotlib.image import imread

import pf_cad
from pf_cad.assemble import ScoreWeights, Search
from pf_cad.assemble.rooms.terms import KNOTS
from pf_cad_plugins.solvers.diffusion import proposals
from pf_cad_training.evaluation.speed import ROWS
from pf_cad_training.evaluation.speed_inputs import estate


def test_the_shipped_solver_solves_most_generated_plans(pfcad):
    figures = json.loads(pfcad("evaluate", "--count", 30, "--json").stdout)
    assert figures["plans"] == 30 and figures["solved"] >= 0.85
    assert figures["ged"] < 1 and figures["mpe_px"] < 8 and figures["sure_and_wrong"] <= 0.04


def test_evaluate_draws_its_failures(pfcad, tmp_path):
    options = "--condition", "doorless", "--solver", "search", "--picture", tmp_path / "a.png"
    assert json.loads(pfcad("evaluate", "--count", 2, "--json", *options).stdout)["solved"] < 1
    assert imread(tmp_path / "a.png").std() > 0.05


def test_the_benchmark_charges_each_stage_with_its_own_time(pfcad, monkeypatch):
    monkeypatch.setattr("pf_cad_training.evaluation.timing.STEPS", 2)
    monkeypatch.setattr("pf_cad_training.evaluation.timing.BATCH_PLANS", 2)
    # The clock jumps whenever the network samples or the search runs, by far more than they take.
    jumps, clock = [], time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(jumps))

    def slowed(function, seconds):
        def call(*arguments, **keywords):
            jumps.append(seconds)
            return function(*arguments, **keywords)

        return call

    monkeypatch.setattr(proposals, "propose", slowed(proposals.propose, 1000))
    monkeypatch.setattr(Search, "run", slowed(Search.run, 5000))
    result = pfcad("benchmark", "--rooms", 7, "--count", 1, "--sampling", "--json")
    figures = json.loads(result.stdout)
    (row,) = figures["plans"]
    expected = {"sampling": 1000, "searching": 5000, "default": 6000, "search_alone": 5000}
    expected |= {"reading": 0, "writing": 0}
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=100)
    assert min(row["paper"], row["reading"], row["writing"], figures["plans_sampled_a_second"]) > 0


def test_benchmark_times_a_path_in_python_and_as_a_command(pfcad):
    (row,) = json.loads(pfcad("benchmark", "--paths", "magicplan", "--json").stdout).values()
    assert list(row) == ["python", "command", "megabytes"]
    assert all(len(pair) == 2 for pair in row.values()) and min(row["python"]) > 0
    assert "the rows are read dxf" in pfcad("benchmark", "--paths", "none").stderr


@pytest.mark.parametrize("name", [name for name in ROWS if name.startswith("read")])
def test_the_benchmarks_inputs_are_read(tmp_path, name):
    count, rooms = len(pf_cad.read(ROWS[name].make(tmp_path, 1)).pieces), len(estate(1).pieces)
    assert count == 1 if name == "read points" else count > 0.6 * rooms


def test_evaluate_uses_the_scores_of_a_folder(pfcad, tmp_path):
    level = {term: [0.0] * len(knots) for term, knots in KNOTS.items()}
    (tmp_path / "geometric.json").write_text(ScoreWeights.load().with_heights(level).as_json())
    words = "evaluate", "--count", 3, "--solver", "search", "--effort", 0.1, "--json"
    shipped, blind = (
        json.loads(pfcad(*words, *more).stdout) for more in ([], ["--score", tmp_path])
    )
    assert blind["rooms_right"] < 0.6 < shipped["rooms_right"]


@pytest.mark.parametrize(
    "options",
    [
        "--condition laser --building masonry --reveals true --swings true",
        "--condition two-homes --flat-names true --layout sketch --spread 2",
        "--condition phone --numbered walk --door-numbers meaningless --layout squared",
    ],
)
def test_evaluate_simulates_troubles_and_clues(pfcad, options):
    result = pfcad("evaluate", "--count", 3, "--solver", "search", "--json", *options.split())
    figures = json.loads(result.stdout)
    assert figures["plans"] == 3 and figures["rooms_right"] > 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--spread 2", "--spread is for --layout sketch"),
        ("--family voronoi --layout sketch", "--layout is for rooms"),
        ("--family voronoi --building flats", "--building is for generated plans of rooms"),
        ("--condition two-homes", "needs at least 2 plans"),
    ],
)
def test_evaluate_refuses_options_that_cannot_apply(pfcad, options, message):
    result = pfcad("evaluate", "--count", 1, *options.split())
    assert result.exit_code == 2 and message in result.output


def test_a_simulated_user_puts_plans_right_with_a_few_drags(pfcad):
    words = "--count", 8, "--condition", "rough", "--hints", "drags", "--json"
    figures = json.loads(pfcad("evaluate", *words).stdout)
    assert figures["solved_after_0"] < figures["solved_after_4"] >= 0.75
