"""Sample, snap, search."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from pf_cad.assemble import Puzzle, Scorer, ScoreWeights, Search, conclude, solve_storeys
from pf_cad.assemble.snap import likely_pairs
from pf_cad.hooks import Budget, Options
from pf_cad.model import Arrangement, Note, Survey
from pf_cad_plugins.diffusion.config import DENOISING_STEPS
from pf_cad_plugins.diffusion.device import choose_device
from pf_cad_plugins.diffusion.network import Denoiser
from pf_cad_plugins.diffusion.proposals import fits_network, propose
from pf_cad_plugins.diffusion.weights import SHIPPED_WEIGHTS, load_weights

GUIDED_SCORE = Path(__file__).with_name("score.json")  # fitted with the model's terms

TOO_LARGE = Note("model-skipped", "the plan is too large for the model, so search alone placed it")
UNSEARCHED = Note("unsearched", "--stop-after left out the search for rival arrangements", True)


def solve(
    survey: Survey, options: Options, rng: np.random.Generator, budget: Budget
) -> list[Arrangement]:
    path, stage = Path(options["weights"] or SHIPPED_WEIGHTS), options["stop_after"]
    changed = path.stat().st_mtime_ns if path.exists() else 0
    network = _network(path, changed, choose_device(options["device"]))

    def solve_puzzle(puzzle: Puzzle) -> list[Arrangement]:
        if not fits_network(puzzle):
            scorer = Scorer(puzzle, ScoreWeights.load())
            return _noted(conclude(scorer, Search(scorer, rng, budget.effort).run()), TOO_LARGE)
        with _one_thread():
            count = 1 if stage == "sample" else options["samples"]
            proposals = propose(network, puzzle, rng, count, DENOISING_STEPS)
        scorer = Scorer(puzzle, ScoreWeights.load(GUIDED_SCORE), proposals.beliefs)
        if stage == "sample":
            raw = scorer.candidate(proposals.layouts[0])
            return _noted(conclude(scorer, [raw], polish=False), UNSEARCHED)
        search = Search(scorer, rng, budget.effort)
        for mates in proposals.mates:
            search.propose(likely_pairs(mates))
        if stage == "snap":
            return _noted(conclude(scorer, search.ranked), UNSEARCHED)
        return conclude(scorer, search.run())

    return solve_storeys(survey, solve_puzzle)


@lru_cache(maxsize=1)
def _network(path: Path, changed: int, device: torch.device) -> Denoiser:
    return load_weights(path).to(device)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums then run in one order, so `arrange` and `batch` agree whatever the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _noted(arrangements: list[Arrangement], note: Note) -> list[Arrangement]:
    return [replace(each, notes=(*each.notes, note)) for each in arrangements]
