"""The denoiser's training loss, and its figures on held-out plans."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pf_cad.geometry.packed import SAME_END
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser, Prediction
from pf_cad_plugins.solvers.diffusion.heads import UNLIKELY
from pf_cad_plugins.solvers.diffusion.inputs import Posed
from pf_cad_plugins.solvers.diffusion.sampler import add_noise, sample
from pf_cad_training.tasks.denoiser.batches import Batch

# Against 1 for the last stage's poses and mates.
EARLY_STAGE_WEIGHT, WALL_WEIGHT, THROUGH_WEIGHT = 0.4, 0.5, 0.4
SQUARE_WEIGHT, ROOT_WEIGHT, ROOT_SOFTENING = 0.25, 0.5, 0.003  # within the loss on poses

# Two walls face each other if they run opposite ways, side by side and close together.
OPPOSITE_COSINE = -0.99
LEAST_SHARED_LENGTH = 0.3  # metres
USUAL_GAP, GAP_TOLERANCE = 0.25, 0.45  # metres

VALIDATION_SAMPLING_STEPS = 4


class WallLabels(NamedTuple):
    """The truth about each two walls, as (plans, walls, walls)."""

    counted: Tensor  # whether they are of different pieces
    facing: Tensor
    ways: Tensor  # a bit for each end of the first wall, which is set if the second ends there too


def training_loss(network: Callable[..., list[Prediction]], batch: Batch) -> Tensor:
    """The loss on poses, mates and walls at every stage (deep supervision), and on lone doors."""
    noisy = add_noise(batch.poses, batch.noise, batch.held, batch.time)
    predictions = network(batch.inputs, noisy, batch.held, batch.time)
    labels = None if predictions[-1].walls is None else _wall_labels(batch)

    def stage_loss(prediction: Prediction) -> Tensor:
        loss = _pose_loss(prediction, batch) + _mate_loss(prediction, batch)
        if labels is not None and prediction.walls is not None:
            loss = loss + WALL_WEIGHT * _wall_loss(prediction.walls, labels, batch)
        if prediction.through is not None:
            loss = loss + THROUGH_WEIGHT * _through_loss(prediction.through, batch)
        return loss

    *early, last = map(stage_loss, predictions)
    return last + EARLY_STAGE_WEIGHT * sum(early)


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


def _wall_loss(log_odds: Tensor, labels: WallLabels, batch: Batch) -> Tensor:
    """The cross-entropy of whether, and in which way, each two walls of different pieces face."""
    true_log_odds = log_odds.gather(-1, labels.ways[..., None])[..., 0] * labels.facing
    cross_entropy = torch.log1p(log_odds.clamp(max=30).exp().sum(-1)) - true_log_odds
    return (cross_entropy * labels.counted).sum() / batch.inputs.is_wall.sum()


def _wall_labels(batch: Batch) -> WallLabels:
    inputs = batch.inputs
    walls, pieces = Posed.under(inputs, batch.poses).walls(inputs), inputs.of_walls(inputs.pieces)
    starts, ends, directions = walls.seeing(walls)
    lengths = walls.lengths[..., None]
    low, high = ends.real.relu(), starts.real.minimum(lengths)
    gaps = _gaps_at((low + high) / 2, starts, directions)
    facing = (directions.real < OPPOSITE_COSINE) & (high - low > LEAST_SHARED_LENGTH)
    facing &= (gaps - USUAL_GAP).abs() < GAP_TOLERANCE
    counted = inputs.is_wall[:, :, None] & inputs.is_wall[:, None]
    counted &= pieces[:, :, None] != pieces[:, None]
    ways = (ends.real.abs() < SAME_END) + 2 * ((starts.real - lengths).abs() < SAME_END)
    return WallLabels(counted, facing, ways)


def _gaps_at(along: Tensor, starts: Tensor, directions: Tensor) -> Tensor:
    """How far outwards opposed walls lie, so far along the segment whose frame they are in."""
    return (starts.real - along) * directions.imag / directions.real.clamp(max=-0.5) - starts.imag


def _through_loss(log_odds: Tensor, batch: Batch) -> Tensor:
    """The cross-entropy of the wall that lies just beyond each opening without a mate, if any."""
    inputs = batch.inputs
    posed = Posed.under(inputs, batch.poses)
    doors = posed.openings(inputs)
    starts, ends, directions = doors.seeing(posed.walls(inputs))
    middles = doors.lengths[..., None] / 2
    gaps = _gaps_at(middles, starts, directions)
    beyond = (directions.real < -0.9) & (ends.real <= middles) & (middles <= starts.real)
    beyond &= ((gaps - USUAL_GAP).abs() < GAP_TOLERANCE) & (log_odds > UNLIKELY)
    nearest, walls = gaps.masked_fill(~beyond, torch.inf).min(-1, keepdim=True)
    true_log_odds = (log_odds.gather(-1, walls) * nearest.isfinite())[..., 0]
    cross_entropy = functional.softplus(log_odds.logsumexp(-1)) - true_log_odds
    is_lone = batch.mates == torch.arange(batch.mates.shape[1], device=batch.mates.device)
    return _masked_mean(cross_entropy, is_lone & inputs.is_opening)


def validate(network: Denoiser, batches: list[Batch], device: torch.device) -> dict[str, float]:
    """How well openings are paired from pure noise, and how far a sample's pieces are out."""
    losses, hits, errors, wall_losses = [], [], [], []
    for batch in (batch.to(device) for batch in batches):
        first, *_, last = sample(
            network, batch.inputs, batch.poses, batch.held, batch.noise, VALIDATION_SAMPLING_STEPS
        )
        is_opening = batch.inputs.is_opening
        losses.append(-first.mates.gather(2, batch.mates[..., None])[..., 0][is_opening])
        hits.append((first.mates.argmax(-1) == batch.mates)[is_opening].float())
        distances = (last.poses - batch.poses)[..., :2].norm(dim=-1) * batch.inputs.scales[:, None]
        errors.append(distances[batch.is_piece & ~batch.held])
        if first.walls is not None:
            wall_losses.append(_wall_loss(first.walls, _wall_labels(batch), batch)[None])
    figures = {"mate_loss": losses, "mates_right": hits, "error_m": errors}
    figures |= {"wall_loss": wall_losses} if wall_losses else {}
    return {name: round(torch.cat(parts).mean().item(), 3) for name, parts in figures.items()}
