"""Training batches. Each depends only on the seed, the step and the process, so runs resume."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from pf_cad.geometry import as_pairs
from pf_cad.model import PieceKind
from pf_cad_plugins.solvers.diffusion.denoiser import Inputs
from pf_cad_plugins.solvers.diffusion.tokeniser import padded, tokenise
from pf_cad_training.data.corpus import Corpus, starts_of
from pf_cad_training.data.noise import Conditions, mirrored_and_resized, survey, vary
from pf_cad_training.tasks.denoiser.config import TrainConfig


class Batch(NamedTuple):
    inputs: Inputs
    poses: Tensor  # (plans, pieces, 4) the truth
    is_piece: Tensor  # (plans, pieces) false for padding
    held: Tensor  # (plans, pieces)
    mates: Tensor  # (plans, openings) the true mate, or the opening itself
    noise: Tensor  # like poses
    time: Tensor  # (plans,)

    def to(self, device: torch.device) -> "Batch":
        rest = (tensor.to(device, non_blocking=True) for tensor in self[1:])
        return Batch(self.inputs.to(device), *rest)


def make_batch(plans: Corpus, rng: np.random.Generator, kind: PieceKind = "room") -> Batch:
    """A batch of plans that were already surveyed."""
    shapes, owners, count = plans.shapes, plans.piece_plans, len(plans)
    tokens = tokenise(shapes, plans.piece_counts, kind)
    inputs = Inputs.of(tokens)

    # The room with most doors is usually the one held. Pins and rigid groups hold others.
    whim = np.where(rng.random(count) < 0.2, 6, 0.9)[owners] * rng.random(len(owners))
    merit = padded(shapes.door_counts + whim, owners, count, fill=-1)
    anchors = starts_of(plans.piece_counts) + merit.argmax(1)
    held = rng.random(len(owners)) < ((rng.random(count) < 0.06) * rng.random(count) * 0.7)[owners]
    held[anchors] = True
    turns = (1j ** rng.integers(4, size=count) / shapes.headings[anchors])[owners]
    shifts = (shapes.centres - shapes.centres[anchors][owners]) * turns / tokens.scales[owners]
    poses = padded(np.c_[as_pairs(shifts), as_pairs(turns)], owners, count)
    steps = padded(plans.mates, plans.opening_plans, count)

    # The search leans most on what the network says at full noise.
    time = 1 - np.maximum(rng.uniform(-0.6, 0.99, count), 0) ** 2
    return Batch(
        inputs,
        poses=torch.tensor(poses),
        is_piece=torch.tensor(padded(np.ones(len(owners), bool), owners, count)),
        held=torch.tensor(padded(held, owners, count)),
        mates=torch.tensor(steps + np.arange(steps.shape[1])),
        noise=torch.tensor(rng.standard_normal(poses.shape, np.float32)),
        time=torch.tensor(time, dtype=torch.float32),
    )


class Batches(Dataset[Any]):
    """Batches of about `batch_tokens` tokens, from plans of similar length drawn by `weights`."""

    def __init__(
        self,
        corpus: Corpus,
        weights: np.ndarray,
        config: TrainConfig,
        rank: int,
        make: Callable[[Corpus, np.random.Generator], Any],
    ) -> None:
        self.corpus, self.rank, self.make = corpus, rank, make
        self.tokens, self.seed, self.kind = config.batch_tokens, config.seed, config.network.kind
        self.lengths = corpus.token_counts if self.kind == "room" else corpus.corner_counts
        self.by_length = np.argsort(self.lengths, kind="stable")
        self.cumulative = np.cumsum(weights[self.by_length]) / weights.sum()

    def __getitem__(self, step: int) -> Any:
        # Every process takes the same band of lengths, so that none waits for another.
        band = np.random.default_rng([self.seed, step]).uniform(-0.04, 1.04)
        low, high = np.clip([band - 0.05, band + 0.05], 0, 1 - 1e-9)
        typical = self.lengths[self._plans_at((low + high) / 2)]
        rng = np.random.default_rng([self.seed, step, self.rank + 1])
        chosen = self._plans_at(rng.uniform(low, high, max(self.tokens // typical, 1)))
        if self.kind == "fragment":  # they were damaged as they were made
            return self.make(mirrored_and_resized(self.corpus.select(chosen), rng), rng)
        plans = vary(self.corpus.select(chosen), rng)
        return self.make(survey(plans, Conditions.varied(len(plans), rng), rng), rng)

    def _plans_at(self, quantiles: np.ndarray) -> np.ndarray:
        return self.by_length[np.searchsorted(self.cumulative, quantiles)]
