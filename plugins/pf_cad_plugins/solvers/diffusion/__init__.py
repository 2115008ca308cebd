"""The solver `diffusion`: the model proposes, and geometry decides."""

import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from pf_cad.hooks import Budget, Option, Options, Solver, hookimpl
from pf_cad.model import Arrangement, Survey
from pf_cad_plugins.common.options import CLUE_OPTIONS, SCORE
from pf_cad_plugins.solvers.diffusion.config import SAMPLES, STAGES

if TYPE_CHECKING:
    from numpy.random import Generator

    from pf_cad.assemble import Puzzle
    from pf_cad.assemble.fragments import Jigsaw

CARD_TOOLS = ("nvidia-smi", "rocm-smi")  # which show that there may be a card, without torch
WEIGHTS = Option("weights", "Weights from `pfcad train`, in place of the shipped ones.", Path)
OPTIONS = (
    WEIGHTS,
    SCORE,
    *CLUE_OPTIONS,
    Option("device", "Where the model runs: auto, cpu, cuda, cuda:1, mps ...", default="auto"),
    Option(
        "model_server",
        "In a batch, whether one process runs the model for all workers. auto: on a GPU.",
        default="auto",
        choices=("auto", "always", "never"),
    ),
    Option("samples", "How many diffusion samples to draw.", int, SAMPLES, minimum=1),
    Option(
        "stop_after",
        "For study: stop at one raw sample, or at the best snapped one.",
        default="search",
        choices=STAGES,
    ),
)


def _solve(survey: Survey, options: Options, rng: "Generator", budget: Budget) -> list[Arrangement]:
    """Torch is imported only once some piece turns out to be loose."""

    def rooms(puzzle: "Puzzle", budget: Budget) -> list[Arrangement]:
        from pf_cad_plugins.solvers.diffusion.solver import solve_puzzle

        return solve_puzzle(options, rng, puzzle, budget)

    def fragments(jigsaw: "Jigsaw") -> list[Arrangement]:
        from pf_cad_plugins.solvers.diffusion.solver import solve_jigsaw

        return solve_jigsaw(options, rng, budget, jigsaw)

    if survey.kind == "room":
        from pf_cad.assemble import solve_storeys

        return solve_storeys(survey, budget, rooms, polish=options["stop_after"] != "sample")
    from pf_cad.assemble.fragments import solve_fragments

    return solve_fragments(survey, fragments)


def _for_batch(options: Options) -> AbstractContextManager[Mapping[str, str]]:
    """A server for each card. On a CPU, each worker does as well by itself."""
    device, wanted = options["device"], options["model_server"]
    may_have_card = any(map(shutil.which, CARD_TOOLS)) if device == "auto" else device != "cpu"
    if wanted == "always" or (wanted == "auto" and may_have_card):
        from pf_cad_plugins.solvers.diffusion.device import every_device
        from pf_cad_plugins.solvers.diffusion.server import serving

        if (devices := every_device(device)) != ["cpu"] or wanted == "always":
            return serving(devices)
    return nullcontext({})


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
            for_batch=_for_batch,
        )
    ]
