"""Training the reranker of rooms to pick the best of a list, and to say which rooms are right."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from pf_cad.batch.workers import usable_cores
from pf_cad_plugins.solvers.diffusion.device import CPU, choose_device
from pf_cad_plugins.solvers.diffusion.graphs import Graphs
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_training.engine.optimisers import muon_and_adamw, warmup_stable_decay
from pf_cad_training.engine.trainer import Task, train
from pf_cad_training.tasks.ranking.curves import ROBUST_SCALE
from pf_cad_training.tasks.ranking.room_examples import RankingList

LISTS_A_STEP, CANDIDATES_A_LIST = 8, 12
GPU_LISTS_A_STEP, GPU_WORKERS = 24, 4
LEARNING_RATE, MAX_GRADIENT_NORM = 1.5e-3, 2.0
EPOCHS = 3  # it soon learns its lists by heart
ROOM_LOSS_WEIGHT = 1.5  # against 1 for the ranking
TRAIT_NOISE = 0.1  # on the walls' traits, by which it would otherwise know each puzzle again


class Batch(NamedTuple):
    """Some candidates from each of a few ranking lists."""

    graphs: Graphs
    candidates: Tensor  # (lists, CANDIDATES_A_LIST) the number of each in `graphs`, or -1
    relevance: Tensor  # likewise
    right: Tensor  # for each room of each candidate, 1 or 0


class _Batches(Dataset[Batch]):
    """The batch of each step, over `EPOCHS` shuffled passes through the lists."""

    def __init__(self, lists: list[RankingList], lists_a_step: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        order = np.concatenate([rng.permutation(len(lists)) for _ in range(EPOCHS)])
        self.lists, self.seed = lists, seed
        self.by_step = np.array_split(order, max(len(order) // lists_a_step, 1))

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        return _make_batch([self.lists[number] for number in self.by_step[step]], rng)


def train_reranker(
    lists: Sequence[RankingList], start: RerankerNetwork, seed: int
) -> RerankerNetwork:
    """A copy of a reranker, trained on those lists in which some candidate is better than another.

    It is trained on a GPU if there is one.
    """
    torch.set_num_threads(1)  # its matrices are too small to gain from more
    network, device = copy.deepcopy(start), choose_device("auto")
    lists = [each for each in lists if each.relevance.any()]
    if not network.config.reads_beliefs:
        lists = [each.without_beliefs() for each in lists]
    on_gpu = device != CPU
    dataset = _Batches(lists, GPU_LISTS_A_STEP if on_gpu else LISTS_A_STEP, seed)

    def batches(steps: range) -> Iterator[Batch]:
        workers = min(GPU_WORKERS, usable_cores() - 1) * on_gpu
        loader = DataLoader(dataset, None, sampler=steps, num_workers=workers, pin_memory=on_gpu)
        for graphs, *rest in loader:
            yield Batch(graphs.to(device), *(each.to(device, non_blocking=True) for each in rest))

    task = Task(
        name="reranker",
        network=network.to(device),
        steps=len(dataset.by_step),
        batches=batches,
        loss=_loss,
        optimisers=muon_and_adamw(network),
        schedule=warmup_stable_decay(LEARNING_RATE),
        max_gradient_norm=MAX_GRADIENT_NORM,
        averaged=False,
    )
    train(task)  # in single precision, since scores are small differences of large sums
    return network.to(CPU)


def _make_batch(lists: list[RankingList], rng: np.random.Generator) -> Batch:
    layouts, right = [], []
    relevance = np.full((len(lists), CANDIDATES_A_LIST), -np.inf, np.float32)
    for each, row in zip(lists, relevance, strict=True):
        chosen = _sample_candidates(each, rng)
        layouts.append((each.walls, [each.contacts[number] for number in chosen]))
        row[: len(chosen)] = each.relevance[chosen]
        right.append(each.right[chosen].ravel())
    graphs, is_used = Graphs.of(layouts), np.isfinite(relevance)
    noise = torch.tensor(rng.normal(0, TRAIT_NOISE, graphs.traits.shape), dtype=torch.float32)
    return Batch(
        graphs._replace(traits=graphs.traits + noise),
        torch.tensor(np.where(is_used, is_used.cumsum().reshape(is_used.shape) - 1, -1)),
        torch.tensor(relevance),
        torch.tensor(np.concatenate(right)).float(),
    )


def _sample_candidates(ranking_list: RankingList, rng: np.random.Generator) -> np.ndarray:
    """A best candidate, and others drawn evenly, so that the search's order biases nothing."""
    order = rng.permutation(len(ranking_list.contacts))
    best = order[ranking_list.relevance[order].argmax()]
    return np.r_[best, order[order != best][: CANDIDATES_A_LIST - 1]]


def _loss(network: RerankerNetwork, batch: Batch) -> Tensor:
    """The listwise loss that the curves are fitted by, plus the cross-entropy of each room."""
    scores, room_log_odds = network(batch.graphs)
    scores = scores[batch.candidates].masked_fill(batch.candidates < 0, -torch.inf)
    losses = scores.logsumexp(1) - (scores + batch.relevance).logsumexp(1)
    ranking_loss = ROBUST_SCALE * torch.log1p(losses / ROBUST_SCALE).mean()
    room_loss = functional.binary_cross_entropy_with_logits(room_log_odds, batch.right)
    return ranking_loss + ROOM_LOSS_WEIGHT * room_loss
