"""Measuring a solver on fragments whose answer is known, by PuzzleFusion's measures and ours."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import pf_cad
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments.paint import painted
from pf_cad_training.data.fragments.puzzles import Fragments
from pf_cad_training.evaluation.fragment_metrics import FragmentFigures, measure_fragments


class FragmentResult(NamedTuple):
    """How a solver did on one puzzle."""

    figures: FragmentFigures
    sure: bool
    found: Fragments
    truth: Fragments


def evaluate_puzzle(
    puzzle: Fragments, number: int, seed: int, reach: float, pictures: bool, options: dict[str, Any]
) -> FragmentResult:
    """Scatter a puzzle, solve it with these options of `pf_cad.arrange`, and measure the result.

    With `pictures`, its pieces carry their parts of a painting.
    """
    rng = np.random.default_rng([seed, number])
    case = scattered(puzzle, rng)
    survey = replace(case.survey, pieces=painted(case, rng)) if pictures else case.survey
    arrangement = pf_cad.arrange(survey, seed=seed, **options)
    found = arrangement.placed(case.survey)
    figures = measure_fragments(found, case.truth, reach)
    return FragmentResult(figures, arrangement.status == "sure", found, case.truth)


def summarise_puzzles(results: Sequence[FragmentResult]) -> dict[str, float]:
    """The number of puzzles, and the mean of each measure."""
    columns = dict(
        zip(FragmentFigures._fields, np.array([each.figures for each in results]).T, strict=True)
    )
    solved = columns["pieces_right"] == 1
    sure = np.array([each.sure for each in results])
    columns = {"solved": solved, **columns, "sure": sure, "sure_and_wrong": sure & ~solved}
    return {"puzzles": len(results)} | {k: round(float(v.mean()), 3) for k, v in columns.items()}
