"""The denoiser's training loss, and its figures on held-out plans."""

from collections.abc import Callable

import torch
from torch import Tensor

from pf_cad.geometry.packed import SAME_END
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser, Prediction, posed, turned
from pf_cad_plugins.solvers.diffusion.sampler import add_noise, sample
from pf_cad_plugins.solvers.diffusion.tokeniser import CORNER, WALL_AHEAD
from pf_cad_training.tasks.denoiser.batches import Batch

EARLY_STAGE_WEIGHT, WALL_WEIGHT = 0.4, 0.5  # against 1 for the last stage's poses and mates
SQUARE_WEIGHT, ROOT_WEIGHT, ROOT_SOFTENING = 0.25, 0.5, 0.003  # within the loss on poses

# Two walls face each other if they run opposite ways, side by side and close together.
OPPOSITE_COSINE = -0.99
LEAST_SHARED_LENGTH = 0.3  # metres
USUAL_GAP, GAP_TOLERANCE = 0.2, 0.4  # metres

VALIDATION_SAMPLING_STEPS = 4


def training_loss(network: Callable[..., list[Prediction]], batch: Batch) -> Tensor:
    """The loss on poses and mates at every stage (deep supervision), and on walls at the last."""
    noisy = add_noise(batch.poses, batch.noise, batch.held, batch.time)
    predictions = network(batch.inputs, noisy, batch.held, batch.time)
    *early, last = [_pose_loss(each, batch) + _mate_loss(each, batch) for each in predictions]
    loss, walls = last + EARLY_STAGE_WEIGHT * sum(early), predictions[-1].walls
    return loss if walls is None else loss + WALL_WEIGHT * _wall_loss(walls, batch)


def _masked_mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)


def _pose_loss(prediction: Prediction, batch: Batch) -> Tensor:
    """The squared error plus the Charbonnier loss, over the pieces that are not held."""
    squared = (prediction.poses - batch.poses).square().sum(-1)
    # The root keeps pressing on errors of a few centimetres, which the square would ignore.
    losses = SQUARE_WEIGHT * squared + ROOT_WEIGHT * (squared + ROOT_SOFTENING).sqrt()
    return _masked_mean(losses, batch.is_piece & ~batch.held)


def _mate_loss(prediction: Prediction, batch: Batch) -> Tensor:
    """The cross-entropy of each opening's mate."""
    log_chances = prediction.mates.gather(2, batch.mates[..., None])[..., 0]
    return -_masked_mean(log_chances, batch.inputs.is_opening)


def _wall_loss(log_odds: Tensor, batch: Batch) -> Tensor:
    """The cross-entropy of whether, and in which way, each two walls of different pieces face."""
    inputs = batch.inputs
    facing, ways = _facing_walls(batch)
    is_wall = inputs.present & (inputs.kinds == CORNER)
    counted = is_wall[:, :, None] & is_wall[:, None]
    counted &= inputs.pieces[:, :, None] != inputs.pieces[:, None]
    true_log_odds = log_odds.gather(-1, ways[..., None])[..., 0] * facing
    cross_entropy = torch.log1p(log_odds.clamp(max=30).exp().sum(-1)) - true_log_odds
    return (cross_entropy * counted).sum() / is_wall.sum()


def _facing_walls(batch: Batch) -> tuple[Tensor, Tensor]:
    """Whether two walls truly face each other, and the way, as (plans, tokens, tokens).

    The way has one bit for each end of the first wall, which is set if the second ends there too.
    """
    starts, directions = posed(batch.inputs, batch.poses)
    lengths = batch.inputs.lengths[..., WALL_AHEAD]
    # Where the second wall starts, in the frame of the first.
    inverse_turns = (directions * directions.new_tensor([1, -1]))[:, :, None]
    along, inwards = turned(starts[:, None] - starts[:, :, None], inverse_turns).unbind(-1)
    start_offsets, end_offsets = along - lengths[:, None], along - lengths[:, :, None]
    shared_lengths = along.minimum(lengths[:, :, None]) - start_offsets.relu()
    facing = (
        (directions @ directions.mT < OPPOSITE_COSINE)
        & (shared_lengths > LEAST_SHARED_LENGTH)
        & ((inwards + USUAL_GAP).abs() < GAP_TOLERANCE)
    )
    return facing, (start_offsets.abs() < SAME_END) + 2 * (end_offsets.abs() < SAME_END)


def validate(network: Denoiser, batches: list[Batch], device: torch.device) -> dict[str, float]:
    """How well openings are paired from pure noise, and how far a sample's pieces are out."""
    losses, hits, errors = [], [], []
    for batch in (batch.to(device) for batch in batches):
        poses, mates, _ = sample(
            network, batch.inputs, batch.poses, batch.held, batch.noise, VALIDATION_SAMPLING_STEPS
        )
        is_opening = batch.inputs.is_opening
        losses.append(-mates[0].gather(2, batch.mates[..., None])[..., 0][is_opening])
        hits.append((mates[0].argmax(-1) == batch.mates)[is_opening].float())
        distances = (poses - batch.poses)[..., :2].norm(dim=-1) * batch.inputs.scales[:, None]
        errors.append(distances[batch.is_piece & ~batch.held])
    figures = {"mate_loss": losses, "mates_right": hits, "error_m": errors}
    return {name: round(torch.cat(parts).mean().item(), 3) for name, parts in figures.items()}
