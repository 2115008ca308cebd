"""Measuring a solver on plans whose answer is known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import pf_cad
from pf_cad.errors import HintError
from pf_cad.model import as_drawn
from pf_cad_training.data.cases import make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.noise import Conditions
from pf_cad_training.evaluation.hints import answer, every_join
from pf_cad_training.evaluation.plan_metrics import Figures, measure

ROUNDS = 2  # of one suggested hint each


class Result(NamedTuple):
    figures: Figures
    sure: bool
    hints: int
    found: Plan
    truth: Plan


def evaluate_plan(
    plan: Plan, number: int, seed: int, condition: str, hints: str, options: dict[str, Any]
) -> Result:
    rng = np.random.default_rng([seed, number])
    case = make_case(pack([plan]), Conditions.named(condition, 1), rng)
    survey = every_join(case) if hints == "joins" else case.survey
    try:
        arrangement = pf_cad.arrange(survey, seed=seed, **options)
        for _ in range(ROUNDS if hints == "suggested" else 0):
            if not arrangement.questions or not (hint := answer(arrangement.questions[0], case)):
                break
            survey = replace(survey, constraints=(*survey.constraints, hint))
            arrangement = pf_cad.arrange(survey, seed=seed, **options)
    except HintError:  # they are true, so it is the solver that failed
        arrangement = replace(as_drawn(survey), confidence=0.0)
    found, sure = arrangement.placed(survey), arrangement.status == "sure"
    return Result(measure(found, case.truth), sure, len(survey.constraints), found, case.truth)


def summarise(results: Sequence[Result]) -> dict[str, float]:
    rooms_right, mpe_px, ged = np.array([result.figures for result in results]).T
    solved = rooms_right == 1
    sure = np.array([result.sure for result in results])
    columns = {
        "solved": solved,
        "rooms_right": rooms_right,
        "mpe_px": mpe_px,
        "ged": ged,
        "sure": sure,
        "sure_and_wrong": sure & ~solved,
        "hints": np.array([result.hints for result in results]),
    }
    return {"plans": len(results)} | {k: round(float(v.mean()), 3) for k, v in columns.items()}
