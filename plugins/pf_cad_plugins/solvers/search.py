"""The solver `search`: the same search as `diffusion`, with geometry as its only guide."""

from typing import TYPE_CHECKING

from pf_cad.hooks import Budget, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Survey

if TYPE_CHECKING:
    from numpy.random import Generator


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    return (_rooms if survey.kind == "room" else _fragments)(survey, rng, budget)


def _fragments(survey: Survey, rng: "Generator", budget: Budget) -> list[Arrangement]:
    from pf_cad.assemble.fragments import Jigsaw, Search, conclude, scorer_for, solve_fragments

    def search(jigsaw: Jigsaw) -> list[Arrangement]:
        scorer = scorer_for(jigsaw, None, budget.is_over)
        return conclude(scorer, Search(scorer, rng, budget).run(), budget.arrangements)

    return solve_fragments(survey, search)


def _rooms(survey: Survey, rng: "Generator", budget: Budget) -> list[Arrangement]:
    from pf_cad.assemble import Puzzle, Scorer, ScoreWeights, Search, conclude, solve_storeys

    def search(puzzle: Puzzle, budget: Budget) -> list[Arrangement]:
        scorer = Scorer(puzzle, ScoreWeights.load())
        return conclude(scorer, Search(scorer, rng, budget).run(), budget.arrangements)

    return solve_storeys(survey, budget, search)


@hookimpl
def pfcad_solvers() -> list[Solver]:
    return [Solver(name="search", api_version=1, solve=_solve, kinds=("room", "fragment"))]
