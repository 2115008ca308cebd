"""Training the reranker of rooms to pick the best of a list, and to say which rooms are right."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pf_cad_plugins.solvers.diffusion.graphs import Graphs
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_training.engine.optimisers import muon_and_adamw, warmup_stable_decay
from pf_cad_training.engine.trainer import Task, train
from pf_cad_training.tasks.ranking.curves import ROBUST_SCALE
from pf_cad_training.tasks.ranking.room_examples import RankingList

LISTS_A_STEP, CANDIDATES_A_LIST = 8, 12
LEARNING_RATE, MAX_GRADIENT_NORM = 1.5e-3, 2.0
EPOCHS = 2  # it soon learns its lists by heart
ROOM_LOSS_WEIGHT = 1.5  # against 1 for the ranking
TRAIT_NOISE = 0.1  # on the walls' traits, by which it would otherwise know each puzzle again


class Batch(NamedTuple):
    """Some candidates from each of a few ranking lists."""

    graphs: Graphs
    relevance: list[Tensor]  # for each list, that of its candidates
    right: Tensor  # for each room of each candidate, 1 or 0


def train_reranker(
    lists: Sequence[RankingList], start: RerankerNetwork, seed: int
) -> RerankerNetwork:
    """A copy of a reranker, trained on the lists in which some candidate is better than another."""
    torch.set_num_threads(1)  # its matrices are too small to gain from more
    rng, network = np.random.default_rng(seed), copy.deepcopy(start)
    lists = [each for each in lists if each.relevance.any()]
    order = np.concatenate([rng.permutation(len(lists)) for _ in range(EPOCHS)])
    by_step = np.array_split(order, max(len(order) // LISTS_A_STEP, 1))

    def batch(step: int) -> Batch:
        return _make_batch([lists[number] for number in by_step[step]], rng)

    train(
        Task(
            name="reranker",
            network=network,
            steps=len(by_step),
            batches=lambda steps: map(batch, steps),
            loss=_loss,
            optimisers=muon_and_adamw(network),
            schedule=warmup_stable_decay(LEARNING_RATE),
            max_gradient_norm=MAX_GRADIENT_NORM,
            averaged=False,
        )
    )
    return network


def _make_batch(lists: list[RankingList], rng: np.random.Generator) -> Batch:
    layouts, relevance, right = [], [], []
    for each in lists:
        chosen = _sample_candidates(each, rng)
        layouts.append((each.walls, [each.contacts[number] for number in chosen]))
        relevance.append(torch.tensor(each.relevance[chosen], dtype=torch.float32))
        right.append(each.right[chosen].ravel())
    graphs = Graphs.of(layouts)
    noise = torch.tensor(rng.normal(0, TRAIT_NOISE, graphs.traits.shape), dtype=torch.float32)
    graphs = graphs._replace(traits=graphs.traits + noise)
    return Batch(graphs, relevance, torch.tensor(np.concatenate(right)).float())


def _sample_candidates(ranking_list: RankingList, rng: np.random.Generator) -> np.ndarray:
    """A best candidate, and others drawn evenly, so that the search's order biases nothing."""
    order = rng.permutation(len(ranking_list.contacts))
    best = order[ranking_list.relevance[order].argmax()]
    return np.r_[best, order[order != best][: CANDIDATES_A_LIST - 1]]


def _loss(network: RerankerNetwork, batch: Batch) -> Tensor:
    """The listwise loss that the curves are fitted by, plus the cross-entropy of each room."""
    scores, room_log_odds = network(batch.graphs)
    by_list = scores.split([len(each) for each in batch.relevance])
    losses = [
        own.logsumexp(0) - (own + relevance).logsumexp(0)
        for own, relevance in zip(by_list, batch.relevance, strict=True)
    ]
    ranking_loss = ROBUST_SCALE * torch.log1p(torch.stack(losses) / ROBUST_SCALE).mean()
    room_loss = functional.binary_cross_entropy_with_logits(room_log_odds, batch.right)
    return ranking_loss + ROOM_LOSS_WEIGHT * room_loss
