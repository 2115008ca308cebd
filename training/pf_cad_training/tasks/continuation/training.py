"""The network of `pf_cad.imaging.continuation` in torch, and the task of training it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.files import write_atomically
from pf_cad.imaging import continuation
from pf_cad.imaging.continuation import BLOCKS, HIDDEN, RUN, Descriptors, continuation_scores
from pf_cad.weights import arrays_as_bytes
from pf_cad_training.engine.optimisers import muon_and_adamw, warmup_stable_decay
from pf_cad_training.engine.trainer import WEIGHTS, Record, Run, Task, has_bf16, train
from pf_cad_training.tasks.continuation.examples import (
    Example,
    break_example,
    photograph,
    tile_example,
    wall,
)

RATE = 2e-3
# Making a picture costs more than learning from it once, so each is used for a while.
STEPS_A_PHOTOGRAPH, STEPS_A_WALL, PICTURES_IN_USE = 6, 12, 500
TILE_EXAMPLES = 3  # in a step, beside one of breaks
BROKEN_PHOTOGRAPHS = 0.2  # the share of the breaks that do not cross murals
VALIDATION_STEPS = 24


class Batch(NamedTuple):
    """Some examples as the network's inputs, with the shape of each: (2, points, seams)."""

    inputs: Tensor
    levels: Tensor
    spreads: Tensor
    shapes: list[tuple[int, ...]]
    are_broken: list[bool]

    @classmethod
    def of(cls, examples: list[Example]) -> "Batch":
        """The batch of these examples."""
        parts = (
            continuation.network_inputs(
                each.patches.reshape(-1, *each.patches.shape[3:]), each.damage
            )
            for each in examples
        )
        inputs, levels, spreads = (
            torch.from_numpy(np.concatenate(c)) for c in zip(*parts, strict=True)
        )
        shapes = [each.patches.shape[:3] for each in examples]
        return cls(inputs, levels, spreads, shapes, [each.damage.is_broken for each in examples])


class EdgeNetwork(nn.Module):
    """A residual multilayer perceptron over one patch."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(continuation.INPUTS, HIDDEN)
        self.inner = nn.ModuleList(nn.Linear(HIDDEN, HIDDEN) for _ in range(BLOCKS))
        self.outer = nn.ModuleList(nn.Linear(HIDDEN, HIDDEN) for _ in range(BLOCKS))
        self.last = nn.Linear(HIDDEN, continuation.OUTPUTS)
        nn.init.normal_(self.last.weight, std=0.01)

    def forward(self, inputs: Tensor) -> Tensor:
        """The outputs for (points, INPUTS) inputs."""
        hidden = self.first(inputs)
        for inner, outer in zip(self.inner, self.outer, strict=True):
            hidden = hidden + outer(inner(_normalised(hidden)).relu_())
        return self.last(_normalised(hidden)).float()


def _normalised(values: Tensor) -> Tensor:
    return values * (values.square().mean(1, keepdim=True) + 1e-6).rsqrt()


def train_continuation(steps: int, run: Run) -> int:
    """Train on made-up pictures, and write the weights."""
    seed = run.settings.get("seed", 0)
    photographs, walls = (lru_cache(PICTURES_IN_USE + 1)(each) for each in (photograph, wall))

    def batch_of(step: int, name: str) -> Batch:
        rng = np.random.default_rng([seed, step])

        def recent(steps_each: int) -> str:
            newest = step // steps_each + 8
            return f"{name}/{rng.integers(max(newest - PICTURES_IN_USE, 0), newest)}"

        tiles = [
            tile_example(photographs(recent(STEPS_A_PHOTOGRAPH)), rng) for _ in range(TILE_EXAMPLES)
        ]
        is_torn = rng.random() < BROKEN_PHOTOGRAPHS
        broken = photographs(recent(STEPS_A_PHOTOGRAPH)) if is_torn else walls(recent(STEPS_A_WALL))
        return Batch.of([*tiles, break_example(broken, rng)])

    def batches(numbers: range) -> Iterator[Batch]:
        return (batch_of(step, str(seed)) for step in numbers)

    held_out = [batch_of(100 * n, "held out") for n in range(min(VALIDATION_STEPS, steps))]

    @torch.no_grad()
    def validate(network: EdgeNetwork) -> Record:
        losses = torch.stack([_losses(network, batch) for batch in held_out])
        tiles, breaks = losses[:, :TILE_EXAMPLES].mean(), losses[:, TILE_EXAMPLES:].mean()
        return {"tiles": round(tiles.item(), 3), "breaks": round(breaks.item(), 3)}

    def export(network: EdgeNetwork, record: Record) -> None:
        arrays = {name: each.half().numpy() for name, each in network.state_dict().items()}
        header = {"format": continuation.FORMAT, "version": continuation.VERSION, **record}
        write_atomically(run.path(WEIGHTS), arrays_as_bytes(arrays, header))

    torch.manual_seed(seed)
    network = EdgeNetwork()
    task = Task(
        name="continuation",
        network=network,
        steps=steps,
        batches=batches,
        loss=lambda network, batch: _losses(network, batch).mean(),
        optimisers=muon_and_adamw(network, torch.bfloat16 if has_bf16() else torch.float32),
        schedule=warmup_stable_decay(RATE),
        bf16_on_cpu=True,
        validate=validate,
        export=export,
    )
    return train(task, run)


def _losses(network: EdgeNetwork, batch: Batch) -> Tensor:
    """For each example, the cross-entropy of picking each edge's partner among all the others."""
    sizes, losses = [int(np.prod(shape)) for shape in batch.shapes], []
    columns = (each.split(sizes) for each in (network(batch.inputs), batch.levels, batch.spreads))
    with torch.autocast("cpu", enabled=False):  # the distances are small differences of large sums
        for shape, is_broken, *own in zip(batch.shapes, batch.are_broken, *columns, strict=True):
            frame = (2, -1) if is_broken else shape
            outputs, levels, spreads = (each.view(*frame, each.shape[1]) for each in own)
            both = continuation.descriptors_of(outputs, levels, spreads, torch)
            one, other = map(Descriptors._make, zip(*both, strict=True))
            scores = continuation_scores(one, other, torch)
            scores = _runs(scores.view(*shape[1:], *shape[1:])) if is_broken else scores.sum(0)
            truth = torch.arange(len(scores))
            one_way, other_way = (
                functional.cross_entropy(each, truth) for each in (scores, scores.T)
            )
            losses.append((one_way + other_way) / 2)
    return torch.stack(losses)


def _runs(scores: Tensor) -> Tensor:
    """The scores of all runs against all, at any offset, from (points, seams, points, seams)."""
    count = len(scores) - RUN + 1
    runs = torch.stack([scores[n : n + count, :, n : n + count] for n in range(RUN)]).sum(0)
    return runs.flatten(2).flatten(0, 1)
