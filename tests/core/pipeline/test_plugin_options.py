"""Plugins that declare options of the same name."""

import json

import pytest

from fake_plugins import install

OWN_SOLVER = """
from pf_cad.model import Note, as_drawn
from dataclasses import replace
OPTIONS = (
    Option("weights", "A model's name.", default="base"),
    Option("device", "Its number.", int, 0),
    Option("samples", "How many.", int, 500, minimum=100),
)
def solve(survey, options, rng, budget):
    return [replace(as_drawn(survey), notes=(Note("options", repr(dict(options))),))]
@hookimpl
def pfcad_solvers(): return [Solver(name="own", api_version=1, solve=solve, options=OPTIONS)]
"""


def test_solvers_may_each_have_their_own_option_of_one_name(python, plan, out, tmp_path):
    install(tmp_path, "own", OWN_SOLVER)

    def arranged(*words):
        result = python("-m", "pf_cad", "arrange", plan, "-o", out, *words, site=tmp_path)
        return (
            result.stderr
            if result.returncode == 1
            else json.loads(out.with_suffix(".json").read_text())
        )

    def options(*words):
        notes = arranged("--solver", "own", *words)["notes"]
        return next(note["message"] for note in notes if note["code"] == "options")

    assert options() == repr({"weights": "base", "device": 0, "samples": 500})
    given = options("--weights", plan, "--device", 2, "--samples", 100)
    assert given == repr({"weights": str(plan), "device": 2, "samples": 100})
    refusal = arranged("--solver", "own", "--samples", 2)
    assert refusal == "Error: --samples of own: 2 is not in the range x>=100.\n"
    assert arranged("--samples", 2, "--device", "cpu")["status"] == "sure"
    assert "--samples of diffusion: 0 is not in the range" in arranged("--samples", 0)


@pytest.mark.parametrize("option", ["Option('dpi', '', int)", "Option('samples', '', bool)"])
def test_an_option_that_could_be_taken_for_another_is_still_refused(python, tmp_path, option):
    install(tmp_path, "own", OWN_SOLVER.replace("options=OPTIONS", f"options=({option},)"))
    rows = json.loads(python("-m", "pf_cad", "plugins", "--json", site=tmp_path).stdout)
    assert "already an option" in next(row["error"] for row in rows if row["name"] == "own")
