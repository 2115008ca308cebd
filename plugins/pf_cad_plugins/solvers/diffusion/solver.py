"""Sample, snap, search, judge."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

from pf_cad.assemble import Puzzle, Scorer, ScoreWeights, Search, conclude, solve_storeys
from pf_cad.assemble.rooms.snap import likely_pairs
from pf_cad.files import kept_until_changed
from pf_cad.hooks import Budget, Options
from pf_cad.model import Arrangement, Note, PieceKind, Survey
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.device import solve_on
from pf_cad_plugins.solvers.diffusion.proposals import Proposals, ask
from pf_cad_plugins.solvers.diffusion.reranker import (
    SHIPPED_RERANKER,
    GraphReranker,
    RerankerNetwork,
    load_reranker,
)
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED, load_weights

GUIDED_SCORE = Path(__file__).with_name("score.json")  # fitted with the model's terms

TOO_LARGE = Note(
    "model-skipped", "the plan is too large for the diffusion model, which was left out"
)
UNSEARCHED = Note("unsearched", "--stop-after left out the search for rival arrangements", True)


def solve(
    survey: Survey, options: Options, rng: np.random.Generator, budget: Budget
) -> list[Arrangement]:
    return solve_on(options["device"], rng, partial(_solve, survey, options, rng, budget))


def _solve(
    survey: Survey, options: Options, rng: np.random.Generator, budget: Budget, device: torch.device
) -> list[Arrangement]:
    kind, stage = survey.kind, options["stop_after"]
    path = Path(options["weights"] or SHIPPED[kind])
    network = _network(path, kind, device)
    samples = 1 if stage == "sample" else options["samples"]

    def noted(arrangements: list[Arrangement], asked: bool) -> list[Arrangement]:
        notes = [TOO_LARGE] * (not asked) + [UNSEARCHED] * (stage != "search")
        return [replace(each, notes=(*each.notes, *notes)) for each in arrangements]

    def of_rooms(puzzle: Puzzle, budget: Budget) -> list[Arrangement]:
        proposals = ask(network, puzzle, rng, samples, in_full=stage != "search")
        scorer = guided_scorer(puzzle, proposals, ScoreWeights.load(GUIDED_SCORE), _reranker())
        search = Search(scorer, rng, budget)
        if proposals and stage == "sample":
            ranked = scorer.candidates(proposals.layouts)
        else:
            for mates in proposals.mates if proposals else ():
                search.propose(likely_pairs(mates))
            ranked = search.ranked if proposals and stage == "snap" else search.run()
        arrangements = conclude(scorer, ranked, budget.arrangements, polish=stage != "sample")
        return noted(arrangements, bool(proposals))

    with one_thread():
        if kind == "room":
            return solve_storeys(survey, budget, of_rooms)
        from pf_cad.assemble.fragments import Jigsaw, solve_fragments
        from pf_cad_plugins.solvers.diffusion.fragments import solve_jigsaw

        def of_fragments(jigsaw: Jigsaw) -> list[Arrangement]:
            return noted(*solve_jigsaw(network, jigsaw, samples, stage, rng, budget))

        return solve_fragments(survey, of_fragments)


def guided_scorer(
    puzzle: Puzzle,
    proposals: Proposals | None,
    weights: ScoreWeights,
    reranker: RerankerNetwork | None,
) -> Scorer:
    opinion = GraphReranker(reranker, puzzle) if reranker else None
    if proposals is None:
        return Scorer(puzzle, replace(weights, curves=ScoreWeights.load().curves), None, opinion)
    return Scorer(puzzle, weights, proposals.beliefs, opinion)


@cache
def _reranker() -> RerankerNetwork:
    return load_reranker(SHIPPED_RERANKER)


@kept_until_changed
def _network(path: Path, kind: PieceKind, device: torch.device) -> Denoiser:
    return load_weights(path, kind).to(device)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order, so `arrange` and `batch` agree whatever the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
