"""Pictures that were cut into equal, upright squares: the solver and the command `tiles`."""

from pathlib import Path
from typing import TYPE_CHECKING

from pf_cad.errors import InputError
from pf_cad.hooks import Budget, Command, Option, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Piece, Survey
from pf_cad_plugins.solvers.tiles.command import tiles

if TYPE_CHECKING:
    from numpy.random import Generator

# While it equals the diffusion solver's option of this name, `--help` describes the two as one.
WEIGHTS = Option("weights", "Weights from `pfcad train`, in place of the shipped ones.", Path)
COLUMNS = Option(
    "columns", "How many square tiles lie side by side.  [default: what fits best]", int, minimum=1
)


def _are_tiles(survey: Survey) -> bool:
    """Whether the survey is several pictures that are equal, upright squares."""
    sides = list(map(_square_side, survey.pieces))
    return len(sides) > 1 and min(sides) > 0.999 * max(sides)


def _square_side(piece: Piece) -> float:
    """The side of an upright square that has a picture, and 0 for any other piece."""
    xs = sorted({round(x, 9) for x, _ in piece.outline})
    ys = sorted({round(y, 9) for _, y in piece.outline})
    is_square = len(xs) == len(ys) == 2 and abs(xs[1] - xs[0] - ys[1] + ys[0]) < 1e-8
    return xs[1] - xs[0] if piece.picture and is_square else 0.0


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    if not _are_tiles(survey):
        raise InputError("the solver tiles needs pictures that are equal, upright squares")
    from pf_cad_plugins.solvers.tiles.solver import solve

    return solve(survey, options, rng, budget)


@hookimpl
def pfcad_solvers() -> list[Solver]:
    """The solver `tiles`, which claims any survey of equal squares."""
    return [
        Solver(
            name="tiles",
            api_version=1,
            solve=_solve,
            kinds=("fragment",),
            claims=_are_tiles,
            options=(WEIGHTS, COLUMNS),
        )
    ]


@hookimpl
def pfcad_commands() -> list[Command]:
    """The command `tiles`, for a picture whose tiles are shuffled within it."""
    return [Command(name="tiles", api_version=1, command=tiles)]
