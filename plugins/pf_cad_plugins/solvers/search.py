"""The solver `search`: the same search as `diffusion`, with geometry as its only guide."""

from pathlib import Path
from typing import TYPE_CHECKING

from pf_cad.hooks import Budget, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Survey
from pf_cad_plugins.common.options import CLUE_OPTIONS, SCORE, clue_choices

if TYPE_CHECKING:
    from numpy.random import Generator


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    folder = options["score"] and Path(options["score"])
    if survey.kind == "room":
        return _solve_rooms(survey, folder, clue_choices(options), rng, budget)
    return _solve_fragments(survey, folder, rng, budget)


def _solve_rooms(
    survey: Survey,
    folder: Path | None,
    choices: tuple[set[str], set[str]],
    rng: "Generator",
    budget: Budget,
) -> list[Arrangement]:
    from pf_cad.assemble import (
        Clues,
        Puzzle,
        Scorer,
        Search,
        conclude,
        geometric_weights,
        solve_storeys,
    )

    weights = geometric_weights(folder)

    def search(puzzle: Puzzle, budget: Budget) -> list[Arrangement]:
        scorer = Scorer(puzzle, weights, clues=Clues(puzzle, *choices))
        return conclude(scorer, Search(scorer, rng, budget).run(), budget.arrangements)

    return solve_storeys(survey, budget, search)


def _solve_fragments(
    survey: Survey, folder: Path | None, rng: "Generator", budget: Budget
) -> list[Arrangement]:
    from pf_cad.assemble.fragments import (
        Jigsaw,
        Search,
        conclude,
        score_models,
        scorer_for,
        solve_fragments,
    )

    models = score_models(folder)

    def search(jigsaw: Jigsaw) -> list[Arrangement]:
        scorer = scorer_for(jigsaw, None, budget.is_over, models[jigsaw.setting])
        return conclude(scorer, Search(scorer, rng, budget).run(), budget.arrangements)

    return solve_fragments(survey, search)


@hookimpl
def pfcad_solvers() -> list[Solver]:
    """The solver `search`."""
    return [
        Solver(
            name="search",
            api_version=1,
            solve=_solve,
            options=(SCORE, *CLUE_OPTIONS),
            kinds=("room", "fragment"),
        )
    ]
