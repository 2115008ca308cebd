"""What training minimises."""

from collections.abc import Callable

from torch import Tensor

from pf_cad_plugins.diffusion.network import Prediction
from pf_cad_plugins.diffusion.sampler import add_noise
from pf_cad_training.batches import Batch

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


def training_loss(network: Network, batch: Batch) -> Tensor:
    noisy = add_noise(batch.poses, batch.noise, batch.held, batch.time)
    predictions = network(batch.inputs, noisy, batch.held, batch.time)
    losses = [pose_loss(each, batch) + mate_loss(each, batch) for each in predictions]
    return losses[-1] + 0.4 * sum(losses[:-1])
