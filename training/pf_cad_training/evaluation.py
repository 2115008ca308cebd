"""Measuring a solver on plans whose answer is known."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import pf_cad
from pf_cad_training.cases import make_case
from pf_cad_training.corpus import Plan, pack
from pf_cad_training.metrics import Figures, measure
from pf_cad_training.noise import Conditions


class Result(NamedTuple):
    figures: Figures
    sure: bool


def evaluate_plan(
    plan: Plan, seed: int, number: int, condition: str, options: dict[str, Any]
) -> Result:
    case = make_case(
        pack([plan]), Conditions.named(condition, 1), np.random.default_rng([seed, number])
    )
    arrangement = pf_cad.arrange(case.survey, seed=seed, **options)
    return Result(
        measure(arrangement.placed(case.survey), case.truth), arrangement.status == "sure"
    )


def summarise(results: Sequence[Result]) -> dict[str, float]:
    rooms_right, mpe_px, ged = np.array([result.figures for result in results]).T
    solved, sure = rooms_right == 1, np.array([result.sure for result in results])
    columns = {
        "solved": solved,
        "rooms_right": rooms_right,
        "mpe_px": mpe_px,
        "ged": ged,
        "sure": sure,
        "sure_and_wrong": sure & ~solved,
    }
    return {"plans": len(results)} | {k: round(float(v.mean()), 3) for k, v in columns.items()}
