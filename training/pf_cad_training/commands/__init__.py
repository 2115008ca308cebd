"""The commands and the solver that training adds. Torch is imported only when one is run."""

from typing import TYPE_CHECKING

from pf_cad.hooks import Budget, Command, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Survey
from pf_cad_plugins.solvers.diffusion import OPTIONS
from pf_cad_training.commands.benchmark import benchmark
from pf_cad_training.commands.evaluate import evaluate
from pf_cad_training.commands.fitting import fit_fragments, fit_reading, fit_score
from pf_cad_training.commands.train import train

if TYPE_CHECKING:
    from numpy.random import Generator


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    from pf_cad_training.tasks.paper.solver import solve

    return solve(survey, options, rng, budget)


@hookimpl
def pfcad_solvers() -> list[Solver]:
    """The solver `paper`, which is the published network alone."""
    options = tuple(option for option in OPTIONS if option.name in ("weights", "device"))
    return [
        Solver(
            name="paper", api_version=1, solve=_solve, options=options, kinds=("room", "fragment")
        )
    ]


@hookimpl
def pfcad_commands() -> list[Command]:
    """The commands that train and measure."""
    commands = {
        "train": train,
        "evaluate": evaluate,
        "benchmark": benchmark,
        "fit-score": fit_score,
        "fit-fragments": fit_fragments,
        "fit-reading": fit_reading,
    }
    return [Command(name=name, api_version=1, command=each) for name, each in commands.items()]
