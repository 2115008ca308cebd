"""The steps of the solver: sample with the denoiser, snap, search, rerank and conclude."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from pf_cad.assemble import (
    Clues,
    Layout,
    Puzzle,
    Scorer,
    ScoreWeights,
    Search,
    conclude,
    geometric_weights,
    likely_pairs,
)
from pf_cad.geometry import unit
from pf_cad.hooks import Budget, Options
from pf_cad.model import Arrangement, Note, PieceKind, Placement
from pf_cad_plugins.common.options import clue_choices
from pf_cad_plugins.solvers.diffusion.config import (
    INPAINTING_DOUBT,
    LARGEST_SAMPLED_JIGSAW,
)
from pf_cad_plugins.solvers.diffusion.device import solve_on
from pf_cad_plugins.solvers.diffusion.proposals import (
    Model,
    Proposals,
    Samples,
    propose,
    sample_jigsaw,
    sample_rooms,
)
from pf_cad_plugins.solvers.diffusion.reranker import GraphReranker, RerankerNetwork
from pf_cad_plugins.solvers.diffusion.scores import RoomScores, load_room_scores
from pf_cad_plugins.solvers.diffusion.server import Served
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED, kept_network

if TYPE_CHECKING:
    from pf_cad.assemble.fragments import Jigsaw, ScoreModel

TOO_LARGE = Note(
    "model-skipped", "the plan is too large for the diffusion model, which was left out"
)
UNSEARCHED = Note("unsearched", "--stop-after left out the search for rival arrangements", True)


def solve_puzzle(
    options: Options, rng: np.random.Generator, puzzle: Puzzle, budget: Budget
) -> list[Arrangement]:
    """The best arrangements of one storey's rooms."""
    scores = load_room_scores(options["score"] and Path(options["score"]))
    return _solve("room", options, rng, lambda run: run.rooms(scores, puzzle, budget))


def solve_jigsaw(
    options: Options, rng: np.random.Generator, budget: Budget, jigsaw: "Jigsaw"
) -> list[Arrangement]:
    """The best arrangements of some fragments."""
    from pf_cad.assemble.fragments import score_models  # rooms need none of it

    model = score_models(options["score"] and Path(options["score"]))[jigsaw.setting]
    return _solve("fragment", options, rng, lambda run: run.fragments(model, jigsaw, budget))


def guided_scorer(
    puzzle: Puzzle,
    proposals: Proposals | None,
    weights: ScoreWeights,
    network: RerankerNetwork | None,
    geometric: ScoreWeights | None = None,
    clues: Clues | None = None,
) -> Scorer:
    """A scorer with the denoiser's beliefs and the reranker, as far as they are given.

    Without proposals, the curves are the `geometric` ones, which expect no beliefs.
    """
    reranker = GraphReranker(network, puzzle) if network else None
    if proposals is None:
        curves = (geometric or geometric_weights()).curves
        return Scorer(puzzle, replace(weights, curves=curves), None, reranker, clues)
    return Scorer(puzzle, weights, proposals.beliefs, reranker, clues)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch to one thread, so that sums run in one order whatever the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _solve(
    kind: PieceKind,
    options: Options,
    rng: np.random.Generator,
    work: Callable[["_Run"], list[Arrangement]],
) -> list[Arrangement]:
    path, stage = Path(options["weights"] or SHIPPED[kind]), options["stop_after"]
    samples, servers = 1 if stage == "sample" else options["samples"], [Served.find(path, kind)]

    def attempt(device: torch.device) -> list[Arrangement]:
        served = servers.pop() if servers else None  # a second attempt is the CPU's
        network = served or kept_network(path, kind, device)
        with one_thread():
            return work(_Run(network, samples, stage, clue_choices(options), rng))

    return solve_on(options["device"], rng, attempt)


@dataclass(frozen=True)
class _Run:
    """The settings with which one puzzle is solved."""

    network: Model
    samples: int
    stage: str  # the last to be run
    clue_choices: tuple[set[str], set[str]]  # the forced and the ignored
    rng: np.random.Generator

    def rooms(self, scores: RoomScores, puzzle: Puzzle, budget: Budget) -> list[Arrangement]:
        in_full = self.stage != "search"
        clues = Clues(puzzle, *self.clue_choices)
        proposals = None
        if in_full or not puzzle.is_resumed:
            proposals = sample_rooms(self.network, puzzle, self.rng, self.samples, in_full, clues)
        scorer = guided_scorer(
            puzzle, proposals, scores.guided, scores.reranker, scores.geometric, clues
        )
        # Beliefs lead well on some large floors and astray on others, so half the beams do without.
        is_doubtful = proposals is not None and puzzle.setting == "large"
        others = [Scorer(puzzle, scores.geometric, clues=clues)] if is_doubtful else []
        search = Search(scorer, self.rng, budget, *others)
        if proposals is None:
            ranked = search.run()
        elif self.stage == "sample":
            ranked = scorer.candidates(proposals.layouts)
        else:
            for mates in proposals.mates:
                search.propose(likely_pairs(mates))
            if self.stage == "search":
                search.run()
                self._inpaint(search, clues)
            ranked = search.ranked
        arrangements = conclude(scorer, ranked, budget.arrangements, polish=self.stage != "sample")
        return self._with_notes(arrangements, used_model=proposals is not None or puzzle.is_resumed)

    def _inpaint(self, search: Search, clues: Clues) -> None:
        """Hold the rooms on which the best layouts agree, and let the model place the others."""
        if search.puzzle.setting == "large":  # where it costs as much as dozens of other rebuilds
            return
        kept = search.settled(INPAINTING_DOUBT)
        if kept.any() and not kept.all() and not search.budget.is_over():
            start = search.best.layout.only(kept)
            proposals = propose(self.network, search.puzzle, self.rng, 1, 1, clues, start)
            search.complete(kept, proposals.beliefs)

    def fragments(self, model: "ScoreModel", jigsaw: "Jigsaw", budget: Budget) -> list[Arrangement]:
        from pf_cad.assemble.fragments import Search, conclude, scorer_for

        in_full = self.stage != "search" or jigsaw.size <= LARGEST_SAMPLED_JIGSAW
        samples = sample_jigsaw(self.network, jigsaw, self.rng, self.samples, in_full)
        if samples and self.stage == "sample":
            return self._with_notes([_first_sample(jigsaw, samples)], used_model=True)
        beliefs = samples.beliefs.mates if samples else None
        scorer = scorer_for(jigsaw, beliefs, budget.is_over, model)
        search = Search(scorer, self.rng, budget)
        if samples:
            for mates in samples.mates:
                search.propose(mates)
        ranked = search.ranked if samples and self.stage == "snap" else search.run()
        arrangements = conclude(scorer, ranked, budget.arrangements)
        return self._with_notes(arrangements, used_model=samples is not None)

    def _with_notes(self, arrangements: list[Arrangement], used_model: bool) -> list[Arrangement]:
        notes = []
        if not used_model:
            notes.append(TOO_LARGE)
        if self.stage != "search":
            notes.append(UNSEARCHED)
        return [replace(each, notes=(*each.notes, *notes)) for each in arrangements]


def _first_sample(jigsaw: "Jigsaw", samples: Samples) -> Arrangement:
    """The first sample as it is, with no confidence."""
    from pf_cad.assemble.fragments import piece_poses

    turns = unit(samples.turns[0])
    shifts = samples.shifts[0] + (jigsaw.centres - jigsaw.shapes.centres) * turns
    poses = piece_poses(jigsaw, Layout(turns, shifts, np.zeros(jigsaw.size, int), 0.0))
    pairs = zip(jigsaw.survey.pieces, poses, strict=True)
    return Arrangement(tuple(Placement(piece.id, pose, 0.0) for piece, pose in pairs))
