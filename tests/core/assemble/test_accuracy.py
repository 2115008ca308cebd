"""Seeded accuracy gates on generated homes, which a change to the solver must not fall below.

Each floor lies about 0.04 under the measured share of rooms, and two plans under that of plans.
A small change of effort, which stands in for rounding on another machine, moves them by less.
"""

import pytest

from pf_cad_training.data.generator import generate_plan
from pf_cad_training.evaluation.plans import evaluate_plan, summarise_plans

PLANS = 32


@pytest.mark.parametrize(
    ("condition", "solver", "rooms_right", "solved"),
    [
        ("rough", "diffusion", 0.87, 0.53),
        ("rough", "search", 0.72, 0.28),
        ("doorless", "diffusion", 0.58, 0.18),
        ("doorless", "search", 0.49, 0.09),
    ],
)
def test_hard_surveys_are_solved_as_often_as_before(condition, solver, rooms_right, solved):
    plans = (generate_plan(f"gate/{number}") for number in range(PLANS))
    results = [
        evaluate_plan(plan, number, 2, condition, "none", {"solver": solver})
        for number, plan in enumerate(plans)
    ]
    figures = summarise_plans(results)
    assert figures["rooms_right"] >= rooms_right and figures["solved"] >= solved, figures
    # A sure plan has every door right, though a misjudged wall may put one room past the tolerance.
    assert all(each.figures.ged == 0 for each in results if each.sure), figures
    assert figures["sure_and_wrong"] < 2 / PLANS, figures
