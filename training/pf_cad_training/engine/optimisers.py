"""Muon for the hidden matrices and AdamW for the rest, and the learning rate's schedule."""

from collections import defaultdict

import torch
from torch import Tensor, nn

WARM_UP_STEPS = 60
DECAY_SHARE = 0.4
WEIGHT_DECAY = 0.03


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised. `torch.optim.Muon` works in bf16, at 3 times the cost on a CPU."""

    def __init__(self, matrices: list[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        alike = defaultdict(list)
        for matrix in self.param_groups[0]["params"]:
            alike[matrix.shape].append(matrix)
        for shape, matrices in alike.items():
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            updates = _orthogonalised(gradients.lerp(momentum.lerp_(gradients, 0.06), 0.94))
            torch._foreach_mul_(matrices, 1 - rate * WEIGHT_DECAY)
            torch._foreach_add_(matrices, updates.unbind(), alpha=-rate * 0.2 * max(shape) ** 0.5)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    result = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = result @ result.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        result = torch.baddbmm(result, polynomial, result, beta=3.4445)
    return result


def make_optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    layers = (each.weight for each in network.modules() if isinstance(each, nn.Linear))
    matrices: list[Tensor] = [weight for weight in layers if min(weight.shape) >= 32]
    rest = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    return [Muon(matrices), torch.optim.AdamW(rest, betas=(0.9, 0.98), fused=True)]


def rate_factor(step: int, steps: int) -> float:
    """Flat in the middle, so that a run can be lengthened or shortened until its decay begins."""
    return min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (DECAY_SHARE * steps))
