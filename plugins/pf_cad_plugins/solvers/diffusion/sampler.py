"""The diffusion process: adding noise to poses, and sampling by DDIM (Song et al., 2021)."""

import torch
from torch import Tensor

from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser, Prediction, signal_level
from pf_cad_plugins.solvers.diffusion.inputs import Inputs


def add_noise(poses: Tensor, noise: Tensor, held: Tensor, time: Tensor) -> Tensor:
    """The poses at a time of the forward process, from 0 to 1. The `held` pieces get no noise."""
    signal = signal_level(time)[:, None, None]
    return torch.where(held[..., None], poses, signal * poses + (1 - signal**2).sqrt() * noise)


@torch.inference_mode()
def sample(
    network: Denoiser, inputs: Inputs, known: Tensor, held: Tensor, noise: Tensor, steps: int
) -> list[Prediction]:
    """The prediction at each deterministic DDIM step. `held` pieces keep their `known` poses."""
    # Steps crowd at high noise, where the choices are made.
    times = 1 - torch.linspace(0, 1, steps + 1, device=noise.device)[:-1, None] ** 1.5
    clean, predictions = known, []
    for time in times.expand(-1, len(noise)):
        noisy = add_noise(clean, noise, held, time)
        predictions.append(network(inputs, noisy, held, time)[-1])
        clean, signal = predictions[-1].poses, signal_level(time)[:, None, None]
        noise = (noisy - signal * clean) / (1 - signal**2).sqrt()
    return predictions
