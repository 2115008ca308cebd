"""Figures on held-out plans, from the network alone."""

import numpy as np
import torch

from pf_cad.model import PieceKind
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.sampler import sample
from pf_cad_training.data.corpus import Corpus
from pf_cad_training.data.noise import Conditions, survey
from pf_cad_training.tasks.denoiser.batches import Batch

MOST_PLANS = 96
PLANS_A_BATCH = 16
SAMPLING_STEPS = 4


def validation_parts(corpus: Corpus, kind: PieceKind) -> list[Corpus]:
    rng = np.random.default_rng(0)
    chosen = rng.permutation(len(corpus))[:MOST_PLANS]
    by_length = chosen[np.argsort(corpus.token_counts[chosen], kind="stable")]
    parts = [
        corpus.select(by_length[first : first + PLANS_A_BATCH])
        for first in range(0, len(chosen), PLANS_A_BATCH)
    ]
    if kind == "room":
        parts = [survey(part, Conditions.named("survey", len(part)), rng) for part in parts]
    return parts


def validate(network: Denoiser, batches: list[Batch], device: torch.device) -> dict[str, float]:
    """How well openings are paired from pure noise, and how far a sample's rooms are out."""
    losses, hits, errors = [], [], []
    for batch in (batch.to(device) for batch in batches):
        poses, mates, _ = sample(
            network, batch.inputs, batch.poses, batch.held, batch.noise, SAMPLING_STEPS
        )
        is_opening = batch.inputs.is_opening
        losses.append(-mates[0].gather(2, batch.mates[..., None])[..., 0][is_opening])
        hits.append((mates[0].argmax(-1) == batch.mates)[is_opening].float())
        misses = (poses - batch.poses)[..., :2].norm(dim=-1) * batch.inputs.scales[:, None]
        errors.append(misses[batch.is_piece & ~batch.held])
    figures = {"mate_loss": losses, "mates_right": hits, "error_m": errors}
    return {name: round(torch.cat(parts).mean().item(), 3) for name, parts in figures.items()}
