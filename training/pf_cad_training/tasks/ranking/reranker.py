"""Teaching the judge to pick the best out of a contest, and to say which rooms are misplaced."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pf_cad.assemble.rooms.weights import SETTINGS, ScoreWeights
from pf_cad_plugins.solvers.diffusion.graphs import Graphs
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_training.engine.optimisers import make_optimisers, rate_factor
from pf_cad_training.tasks.ranking.lists import RankingList

CONTESTS_A_STEP, CANDIDATES = 8, 12
LEARNING_RATE = 2.5e-3
MISPLACING = 1.5  # the weight of the loss on single rooms
BLUR = 0.1  # on the walls' traits, by which it would otherwise know each puzzle again
EPOCHS = 3  # it soon learns its contests by heart


def train_reranker(
    contests: Sequence[RankingList], plain: ScoreWeights, seed: int
) -> RerankerNetwork:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # its matrices are too small to gain from more
    rng, network = np.random.default_rng(seed), RerankerNetwork()
    curves = np.array([plain.curves[setting].final for setting in SETTINGS])
    network.curves.data = torch.tensor(0.7 * curves, dtype=torch.float32)
    optimisers = make_optimisers(network)
    contests = [contest for contest in contests if contest.handicaps.any()]
    order = np.concatenate([rng.permutation(len(contests)) for _ in range(EPOCHS)])
    batches = np.array_split(order, max(len(order) // CONTESTS_A_STEP, 1))
    for step, batch in enumerate(batches):
        _loss(network, [contests[number] for number in batch], rng).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate_factor(step, len(batches))
            optimiser.step()
            optimiser.zero_grad()
    return network.eval()


def _loss(network: RerankerNetwork, batch: list[RankingList], rng: np.random.Generator) -> Tensor:
    picked = [(contest, _pick(contest, rng)) for contest in batch]
    graphs = Graphs.of([(c.walls, [c.contacts[number] for number in pick]) for c, pick in picked])
    blur = torch.tensor(rng.normal(0, BLUR, graphs.traits.shape), dtype=torch.float32)
    scores, rooms = network(graphs._replace(traits=graphs.traits + blur))
    surprises = []
    for contest, pick in picked:
        own, scores = scores[: len(pick)], scores[len(pick) :]
        handicapped = own + torch.tensor(contest.handicaps[pick], dtype=torch.float32)
        surprises.append(own.logsumexp(0) - handicapped.logsumexp(0))
    # A few truths are absurd, so the loss flattens for those that lose by a wide margin.
    surprise = 6 * torch.log1p(torch.stack(surprises) / 6).mean()
    in_place = torch.tensor(np.concatenate([c.rooms_right[pick].ravel() for c, pick in picked]))
    misplacing = functional.binary_cross_entropy_with_logits(rooms, in_place.float())
    return surprise + MISPLACING * misplacing


def _pick(contest: RankingList, rng: np.random.Generator) -> np.ndarray:
    """A best candidate, and others drawn evenly, so that no liking for either side creeps in."""
    order = rng.permutation(len(contest.contacts))
    best = order[contest.handicaps[order].argmax()]
    return np.r_[best, order[order != best][: CANDIDATES - 1]]
