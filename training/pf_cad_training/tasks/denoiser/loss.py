"""What training minimises."""

from collections.abc import Callable

import torch
from torch import Tensor

from pf_cad.geometry.packed import SAME_END
from pf_cad_plugins.solvers.diffusion.denoiser import Prediction, posed, turned
from pf_cad_plugins.solvers.diffusion.sampler import add_noise
from pf_cad_plugins.solvers.diffusion.tokeniser import CORNER, WALL_AHEAD
from pf_cad_training.tasks.denoiser.batches import Batch

Network = Callable[..., list[Prediction]]


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)


def pose_loss(prediction: Prediction, batch: Batch) -> Tensor:
    squared = (prediction.poses - batch.poses).square().sum(-1)
    # The root keeps pressing on errors of a few centimetres, which the square would ignore.
    return _mean(0.25 * squared + 0.5 * (squared + 0.003).sqrt(), batch.is_piece & ~batch.held)


def mate_loss(prediction: Prediction, batch: Batch) -> Tensor:
    return -_mean(
        prediction.mates.gather(2, batch.mates[..., None])[..., 0], batch.inputs.is_opening
    )


def wall_loss(walls: Tensor, batch: Batch) -> Tensor:
    inputs = batch.inputs
    starts, directions = posed(inputs, batch.poses)
    lengths = inputs.lengths[..., WALL_AHEAD]
    back = (directions * directions.new_tensor([1, -1]))[:, :, None]
    along, inwards = turned(starts[:, None] - starts[:, :, None], back).unbind(-1)
    start_miss, end_miss = along - lengths[:, None], along - lengths[:, :, None]
    shared = along.minimum(lengths[:, :, None]) - start_miss.relu()
    facing = (directions @ directions.mT < -0.99) & (shared > 0.3) & ((inwards + 0.2).abs() < 0.4)
    way = (start_miss.abs() < SAME_END) + 2 * (end_miss.abs() < SAME_END)

    is_wall = inputs.present & (inputs.kinds == CORNER)
    counted = is_wall[:, :, None] & is_wall[:, None]
    counted &= inputs.pieces[:, :, None] != inputs.pieces[:, None]
    chosen = walls.gather(-1, way[..., None])[..., 0] * facing
    surprise = torch.log1p(walls.clamp(max=30).exp().sum(-1)) - chosen
    return (surprise * counted).sum() / is_wall.sum()


def training_loss(network: Network, batch: Batch) -> Tensor:
    noisy = add_noise(batch.poses, batch.noise, batch.held, batch.time)
    predictions = network(batch.inputs, noisy, batch.held, batch.time)
    losses = [pose_loss(each, batch) + mate_loss(each, batch) for each in predictions]
    loss, walls = losses[-1] + 0.4 * sum(losses[:-1]), predictions[-1].walls
    return loss if walls is None else loss + 0.5 * wall_loss(walls, batch)
