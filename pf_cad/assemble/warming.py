"""Runs every kernel of the search for rooms once, and lists the files in which they are cached."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pf_cad.assemble import Puzzle, Scorer, ScoreWeights, Search, conclude
from pf_cad.assemble.compiled import edition
from pf_cad.assemble.snap import snap
from pf_cad.hooks import Budget
from pf_cad.samples import sample_survey


def warm_up() -> list[Path]:
    survey, folder = sample_survey(), Path(__file__).parent
    doorless = survey.part([replace(piece, openings=()) for piece in survey.pieces])
    for puzzle in map(Puzzle.of, (survey, doorless)):
        scorer = Scorer(puzzle, ScoreWeights.load())
        snap(scorer, [(0, 2)] if len(puzzle.openings) else [], 0.12)
        conclude(scorer, Search(scorer, np.random.default_rng(0), Budget()).run(), 2)
    return sorted(folder.glob(f"__pycache__/*_{edition(folder):x}-*.nb[ci]"))


if __name__ == "__main__":
    for path in warm_up():
        print(path.relative_to(Path(__file__).parents[2]).as_posix())
