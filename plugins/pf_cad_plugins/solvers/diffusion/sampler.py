"""The diffusion process: adding noise to poses, and sampling by DDIM (Song et al., 2021)."""

from typing import NamedTuple

import torch
from torch import Tensor

from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser, Inputs, signal_level


class Trajectory(NamedTuple):
    """What the steps of one batch of samples gave."""

    poses: Tensor  # (plans, pieces, 4) the finished samples
    mates: Tensor  # (steps, plans, openings, openings) log-probabilities, noisiest first
    walls: Tensor | None  # as in a `Prediction`, from pure noise


def add_noise(poses: Tensor, noise: Tensor, held: Tensor, time: Tensor) -> Tensor:
    """The poses at a time of the forward process, from 0 to 1. The `held` pieces get no noise."""
    signal = signal_level(time)[:, None, None]
    return torch.where(held[..., None], poses, signal * poses + (1 - signal**2).sqrt() * noise)


@torch.inference_mode()
def sample(
    network: Denoiser, inputs: Inputs, known: Tensor, held: Tensor, noise: Tensor, steps: int
) -> Trajectory:
    """Denoise by deterministic DDIM steps. The `held` pieces keep their `known` poses."""
    # Steps crowd at high noise, where the choices are made.
    times = 1 - torch.linspace(0, 1, steps + 1, device=noise.device)[:-1, None] ** 1.5
    clean, mates, walls = known, [], None
    for time in times.expand(-1, len(noise)):
        noisy = add_noise(clean, noise, held, time)
        clean, step_mates, step_walls = network(inputs, noisy, held, time)[-1]
        walls = step_walls if walls is None else walls
        signal = signal_level(time)[:, None, None]
        noise = (noisy - signal * clean) / (1 - signal**2).sqrt()
        mates.append(step_mates)
    return Trajectory(clean, torch.stack(mates), walls)
