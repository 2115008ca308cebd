"""The solver `diffusion`: the model proposes, and geometry decides."""

from pathlib import Path
from typing import TYPE_CHECKING

from pf_cad.hooks import Budget, Option, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Survey
from pf_cad_plugins.common.options import CLUE_OPTIONS, SCORE
from pf_cad_plugins.solvers.diffusion.config import SAMPLES, STAGES

if TYPE_CHECKING:
    from numpy.random import Generator

WEIGHTS = Option("weights", "Weights from `pfcad train`, in place of the shipped ones.", Path)
OPTIONS = (
    WEIGHTS,
    SCORE,
    *CLUE_OPTIONS,
    Option("device", "Where the model runs: auto, cpu, cuda, cuda:1, mps ...", default="auto"),
    Option("samples", "How many diffusion samples to draw.", int, SAMPLES, minimum=1),
    Option(
        "stop_after",
        "For study: stop at one raw sample, or at the best snapped one.",
        default="search",
        choices=STAGES,
    ),
)


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    from pf_cad_plugins.solvers.diffusion.solver import solve

    return solve(survey, options, rng, budget)


@hookimpl
def pfcad_solvers() -> list[Solver]:
    """The solver `diffusion`."""
    return [
        Solver(
            name="diffusion",
            api_version=1,
            solve=_solve,
            options=OPTIONS,
            kinds=("room", "fragment"),
        )
    ]
