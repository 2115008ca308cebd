"""Pictures that were cut into equal, upright squares: the solver and the command `tiles`."""

from typing import TYPE_CHECKING

from pf_cad.hooks import Budget, Command, Option, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Survey
from pf_cad_plugins.solvers.diffusion import WEIGHTS
from pf_cad_plugins.solvers.tiles.command import tiles
from pf_cad_plugins.solvers.tiles.detect import are_tiles

if TYPE_CHECKING:
    from numpy.random import Generator

COLUMNS = Option(
    "columns", "How many square tiles lie side by side.  [default: what fits best]", int, minimum=1
)


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    from pf_cad_plugins.solvers.tiles.solver import solve

    return solve(survey, options, rng, budget)


@hookimpl
def pfcad_solvers() -> list[Solver]:
    options = WEIGHTS, COLUMNS
    return [
        Solver(
            name="tiles",
            api_version=1,
            solve=_solve,
            kinds=("fragment",),
            claims=are_tiles,
            options=options,
        )
    ]


@hookimpl
def pfcad_commands() -> list[Command]:
    return [Command(name="tiles", api_version=1, command=tiles)]
