"""Optimisers, and schedules for their learning rates."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

# From the step and the number of steps to the optimisers' options, such as `lr`. A schedule has
# no state, so a checkpoint need not hold it.
Schedule = Callable[[int, int], dict[str, Any]]

WARM_UP_STEPS = 60
DECAY_SHARE = 0.4  # of the steps

MUON_MOMENTUM, MUON_WEIGHT_DECAY = 0.94, 0.03
MUON_UPDATE_RMS = 0.2  # about AdamW's, so that the two can share a learning rate
SMALLEST_MUON_SIDE = 32  # of a matrix; narrower ones are inputs and outputs
NEWTON_SCHULZ_STEPS, NEWTON_SCHULZ_COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024): Nesterov momentum, with each matrix's update orthogonalised.

    `torch.optim.Muon` always works in bf16, at 3 times the cost on a CPU that lacks it.
    """

    def __init__(self, matrices: list[Tensor], precision: torch.dtype = torch.float32) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update the matrices, with those of one shape in one batch."""
        rate = self.param_groups[0]["lr"]
        by_shape = defaultdict(list)
        for matrix in self.param_groups[0]["params"]:
            by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - MUON_MOMENTUM)
            updates = _orthogonalised(gradients.lerp(momentum, MUON_MOMENTUM).to(self.precision))
            step_size = rate * MUON_UPDATE_RMS * max(shape) ** 0.5
            torch._foreach_mul_(matrices, 1 - rate * MUON_WEIGHT_DECAY)
            torch._foreach_add_(matrices, updates.float().unbind(), alpha=-step_size)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Roughly the nearest semi-orthogonal matrices, by the quintic Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    result = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = result @ result.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        result = torch.baddbmm(result, polynomial, result, beta=linear)
    return result


def muon_and_adamw(
    network: nn.Module, precision: torch.dtype = torch.float32
) -> list[torch.optim.Optimizer]:
    """Muon for a network's hidden matrices, and AdamW for its other parameters."""
    weights = (each.weight for each in network.modules() if isinstance(each, nn.Linear))
    matrices: list[Tensor] = [each for each in weights if min(each.shape) >= SMALLEST_MUON_SIDE]
    rest = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    return [Muon(matrices, precision), torch.optim.AdamW(rest, betas=(0.9, 0.98), fused=True)]


def constant(rate: float) -> Schedule:
    """A learning rate that never changes."""
    return lambda step, steps: {"lr": rate}


def warmup_stable_decay(rate: float) -> Schedule:
    """A learning rate that rises, stays level, and falls linearly to zero.

    A run can therefore be lengthened or shortened until its decay begins.
    """

    def options(step: int, steps: int) -> dict[str, Any]:
        rising, falling = (step + 1) / WARM_UP_STEPS, (steps - step) / (DECAY_SHARE * steps)
        return {"lr": rate * min(rising, 1, falling)}

    return options


def one_cycle(rate: float, rising_share: float = 0.1) -> Schedule:
    """The 1cycle policy (Smith and Topin, 2017) for Adam, with the defaults of torch's OneCycleLR.

    The learning rate rises and falls along cosines, while the momentum falls and rises.
    """
    first_rate = rate / 25
    last_rate = first_rate / 1e4
    usual_momentum, least_momentum = 0.95, 0.85

    def options(step: int, steps: int) -> dict[str, Any]:
        peak = rising_share * steps - 1
        if step <= peak:
            progress = step / peak
            rates, momenta = (first_rate, rate), (usual_momentum, least_momentum)
        else:
            progress = (step - peak) / (steps - 1 - peak)
            rates, momenta = (rate, last_rate), (least_momentum, usual_momentum)
        return {"lr": _cosine(*rates, progress), "betas": (_cosine(*momenta, progress), 0.999)}

    return options


def _cosine(start: float, end: float, progress: float) -> float:
    return end + (start - end) / 2 * (math.cos(math.pi * progress) + 1)
