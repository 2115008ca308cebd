"""Batches for the denoiser: what one holds, which plans go into it, and the stream of them.

A batch depends only on the seed, the step and the process, so a run can resume exactly.
"""

import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from pf_cad.files import make_folder
from pf_cad.geometry import as_pairs
from pf_cad.model import PieceKind
from pf_cad_plugins.solvers.diffusion.denoiser import Inputs
from pf_cad_plugins.solvers.diffusion.tokeniser import padded, tokenise
from pf_cad_training.data.corpus import Corpus, concatenate, generate_corpus, starts_of
from pf_cad_training.data.noise import augment, mirrored_and_resized, simulate_survey
from pf_cad_training.data.survey.conditions import Conditions, draw_home_count
from pf_cad_training.engine.distributed import ProcessGroup
from pf_cad_training.tasks.denoiser.config import TrainConfig

# The anchor is the piece with most doors, after noise is added to the counts. The usual noise only
# breaks ties, but some plans get enough of it for any piece to be chosen.
USUAL_ANCHOR_NOISE, LARGE_ANCHOR_NOISE, LARGE_ANCHOR_NOISE_SHARE = 0.9, 6, 0.2
# Pins and rigid groups hold further pieces: in this share of the plans, up to this share of them.
PINNED_PLAN_SHARE, MOST_PINNED_SHARE = 0.06, 0.7

BAND_HALF_WIDTH = 0.05  # of the quantiles of length from which one batch is drawn
LONGEST_PAIRED = 90  # tokens; longer plans are never put two in a job, which would be slow
MOST_WORKERS = 12  # that make batches for one GPU
VALIDATION_PLANS, PLANS_A_VALIDATION_BATCH = 96, 16

BatchMaker = Callable[[Corpus, np.random.Generator], Any]


class OwnCorpus(NamedTuple):
    """The user's plans to learn from."""

    corpus: Corpus
    chances: np.ndarray  # (plans,) that each is drawn, if one of them is


class Batch(NamedTuple):
    """The denoiser's inputs for some plans, with the truth and the noise to add to it."""

    inputs: Inputs
    poses: Tensor  # (plans, pieces, 4) the truth
    is_piece: Tensor  # (plans, pieces) false for padding
    held: Tensor  # (plans, pieces) those whose poses are given
    mates: Tensor  # (plans, openings) the true mate, or the opening itself
    noise: Tensor  # like poses
    time: Tensor  # (plans,) from 0 for no noise to 1 for nothing else

    def to(self, device: torch.device) -> "Batch":
        """This batch on another device."""
        rest = (tensor.to(device, non_blocking=True) for tensor in self[1:])
        return Batch(self.inputs.to(device), *rest)


def make_batch(plans: Corpus, rng: np.random.Generator, kind: PieceKind = "room") -> Batch:
    """A batch of these plans, which already have their survey errors."""
    shapes, owners, count = plans.shapes, plans.piece_plans, len(plans)
    tokens = tokenise(shapes, plans.piece_counts, kind)
    anchors, held = _draw_held_pieces(plans, rng)

    # Each plan is centred on its anchor, and set square to it at a random quarter turn.
    turns = (1j ** rng.integers(4, size=count) / shapes.headings[anchors])[owners]
    shifts = (shapes.centres - shapes.centres[anchors][owners]) * turns / tokens.scales[owners]
    poses = padded(np.c_[as_pairs(shifts), as_pairs(turns)], owners, count)
    mate_offsets = padded(plans.mates, plans.opening_plans, count)

    # Over a third are at full noise, since the search leans most on what the network says there.
    time = 1 - np.maximum(rng.uniform(-0.6, 0.99, count), 0) ** 2
    return Batch(
        Inputs.of(tokens),
        poses=torch.tensor(poses),
        is_piece=torch.tensor(padded(np.ones(len(owners), bool), owners, count)),
        held=torch.tensor(padded(held, owners, count)),
        mates=torch.tensor(mate_offsets + np.arange(mate_offsets.shape[1])),
        noise=torch.tensor(rng.standard_normal(poses.shape, np.float32)),
        time=torch.tensor(time, dtype=torch.float32),
    )


def _draw_held_pieces(plans: Corpus, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The number of each plan's anchor, and for each piece whether it is held, as anchors are."""
    owners, count = plans.piece_plans, len(plans)
    is_noisy = rng.random(count) < LARGE_ANCHOR_NOISE_SHARE
    noise_scales = np.where(is_noisy, LARGE_ANCHOR_NOISE, USUAL_ANCHOR_NOISE)
    door_counts = plans.shapes.door_counts + noise_scales[owners] * rng.random(len(owners))
    anchors = starts_of(plans.piece_counts) + padded(door_counts, owners, count, fill=-1).argmax(1)

    draws = rng.random(len(owners))
    has_pins = rng.random(count) < PINNED_PLAN_SHARE
    pinned_shares = np.where(has_pins, rng.random(count) * MOST_PINNED_SHARE, 0)
    held = draws < pinned_shares[owners]
    held[anchors] = True
    return anchors, held


class Batches(Dataset[Any]):
    """The batch of each step: about `batch_tokens` tokens of augmented plans of similar length.

    Plans are drawn in proportion to `weights`, and `make` turns them into the network's batch.
    """

    def __init__(
        self, corpus: Corpus, weights: np.ndarray, config: TrainConfig, rank: int, make: BatchMaker
    ) -> None:
        self.corpus, self.rank, self.make = corpus, rank, make
        self.tokens, self.seed, self.kind = config.batch_tokens, config.seed, config.network.kind
        self.lengths = corpus.token_counts if self.kind == "room" else corpus.corner_counts
        self.by_length = np.argsort(self.lengths, kind="stable")
        self.cumulative = np.cumsum(weights[self.by_length]) / weights.sum()

    def __getitem__(self, step: int) -> Any:
        # Every process takes the same band of lengths, so that none waits for another. Its middle
        # may lie past either end, or the shortest and longest plans would be drawn less often.
        middle = np.random.default_rng([self.seed, step]).uniform(-0.04, 1.04)
        low, high = np.clip([middle - BAND_HALF_WIDTH, middle + BAND_HALF_WIDTH], 0, 1 - 1e-9)
        typical_length = self.lengths[self._plans_at((low + high) / 2)]
        rng = np.random.default_rng([self.seed, step, self.rank + 1])
        chosen = self._plans_at(rng.uniform(low, high, max(self.tokens // typical_length, 1)))
        if self.kind == "fragment":  # they were damaged as they were made
            return self.make(mirrored_and_resized(self.corpus.select(chosen), rng), rng)
        plans = augment(self.corpus.select(chosen), rng)
        # All the jobs of a batch hold as many homes, or most of it would be padding.
        homes = draw_home_count(rng) if typical_length <= LONGEST_PAIRED else 1
        conditions = Conditions.varied(len(plans), rng, homes)
        return self.make(simulate_survey(plans, conditions, rng), rng)

    def _plans_at(self, quantiles: np.ndarray) -> np.ndarray:
        return self.by_length[np.searchsorted(self.cumulative, quantiles)]


def training_batches(
    config: TrainConfig,
    make: BatchMaker,
    own: OwnCorpus | None,
    cache: Path,
    group: ProcessGroup,
    steps: range,
) -> Iterator[Any]:
    """The batches of these steps, drawn from generated plans and the user's own.

    A further shard of plans is generated every `shard_steps`, so that training starts at once.
    """
    make_folder(cache)
    shard_count = math.ceil(config.generated / config.shard_plans)
    shards: list[Corpus] = []
    on_gpu = group.device.type == "cuda"
    spare_cores = max((os.cpu_count() or 1) // group.local_size - 1, 0)
    workers = min(spare_cores, MOST_WORKERS) if on_gpu else 0
    first = steps.start
    while first < steps.stop:
        needed = min(first // config.shard_steps + 1, shard_count)
        shards += [_shard(config, number, cache, group) for number in range(len(shards), needed)]
        end = steps.stop if needed == shard_count else min(needed * config.shard_steps, steps.stop)
        yield from DataLoader(
            Batches(*_mixed(shards, own, config.own_share), config, group.rank, make),
            batch_size=None,
            sampler=range(first, end),
            num_workers=workers,
            pin_memory=on_gpu,
        )
        first = end


def _shard(config: TrainConfig, number: int, cache: Path, group: ProcessGroup) -> Corpus:
    """A shard of generated plans, which one process on each machine makes if it is not cached."""
    count = min(config.shard_plans, config.generated - number * config.shard_plans)
    path = cache / f"{config.family}-{config.seed}-{number}-{count}.npz"
    if group.local_rank == 0 and not path.exists():
        generate_corpus(f"{config.seed}/{number}", count, config.family).save(path)
    group.barrier()
    return Corpus.load(path)


def _mixed(
    shards: list[Corpus], own: OwnCorpus | None, own_share: float
) -> tuple[Corpus, np.ndarray]:
    """All the plans in one corpus, and weights that give the user's own their share."""
    generated = sum(map(len, shards))
    if own is None:
        return concatenate(shards), np.ones(generated)
    weights = np.full(generated, (1 - own_share) / max(generated, 1))
    own_weights = own.chances * (own_share if shards else 1.0)
    return concatenate([*shards, own.corpus]), np.r_[weights, own_weights]


def validation_batches(
    corpus: Corpus,
    kind: PieceKind,
    make: BatchMaker,
    batch_rng: np.random.Generator,
    condition: str,
) -> list[Any]:
    """Batches of a fixed sample of the plans, with rooms surveyed under a named condition."""
    rng = np.random.default_rng(0)
    chosen = rng.permutation(len(corpus))[:VALIDATION_PLANS]
    by_length = chosen[np.argsort(corpus.token_counts[chosen], kind="stable")]
    parts = [
        corpus.select(by_length[first : first + PLANS_A_VALIDATION_BATCH])
        for first in range(0, len(chosen), PLANS_A_VALIDATION_BATCH)
    ]
    if kind == "room":
        parts = [
            simulate_survey(part, Conditions.named(condition, len(part)), rng) for part in parts
        ]
    return [make(part, batch_rng) for part in parts]
