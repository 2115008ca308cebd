"""Seeded accuracy gates on generated homes, which a change to the solver must not fall below.

Each floor lies a little under the worst of several seeds, so that rounding on another machine
does not trip it, while the loss of a kind of joint or of a term of the score does.
"""

import pytest

from pf_cad_training.data.generator import generate_plan
from pf_cad_training.evaluation.plans import evaluate_plan, summarise

PLANS = 16


@pytest.mark.parametrize(
    ("condition", "solver", "rooms_right", "solved"),
    [
        ("rough", "diffusion", 0.8, 0.5),
        ("rough", "search", 0.75, 0.4),
        ("doorless", "diffusion", 0.6, 0.1),
        ("doorless", "search", 0.55, 0.1),
    ],
)
def test_hard_surveys_are_solved_as_often_as_before(condition, solver, rooms_right, solved):
    plans = (generate_plan(f"gate/{number}") for number in range(PLANS))
    results = [
        evaluate_plan(plan, number, 2, condition, "none", {"solver": solver})
        for number, plan in enumerate(plans)
    ]
    figures = summarise(results)
    assert figures["rooms_right"] >= rooms_right and figures["solved"] >= solved, figures
    assert figures["sure_and_wrong"] == 0, figures
