"""Pictures that were cut into equal, upright squares: the solver and the command `tiles`."""

from typing import TYPE_CHECKING

from pf_cad.hooks import Budget, Command, Option, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Piece, Survey
from pf_cad_plugins.diffusion import WEIGHTS
from pf_cad_plugins.tiles.command import tiles

if TYPE_CHECKING:
    from numpy.random import Generator

COLUMNS = Option(
    "columns", "How many square tiles lie side by side.  [default: what fits best]", int, minimum=1
)


def are_tiles(survey: Survey) -> bool:
    def side(piece: Piece) -> float:
        xs, ys = (
            sorted({round(value, 9) for value in axis}) for axis in zip(*piece.outline, strict=True)
        )
        is_square = len(xs) == len(ys) == 2 and abs(xs[1] - xs[0] - ys[1] + ys[0]) < 1e-8
        return xs[1] - xs[0] if piece.picture and is_square else 0.0

    sides = list(map(side, survey.pieces))
    return len(sides) > 1 and min(sides) > 0.999 * max(sides)


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    from pf_cad_plugins.tiles.solver import solve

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
