"""What a run has learned so far, and its checkpoint file."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from pf_cad.errors import InputError
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_training.engine.optimisers import rate_factor

CHECKPOINT_VERSION = 2
Checkpoint = tuple[dict[str, Tensor], dict[str, Any]]


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Sharp attention breeds them, and they stall a CPU. Left on, this can crash SciPy's KDTree."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class TrainState:
    def __init__(
        self, network: nn.Module, optimisers: list[torch.optim.Optimizer], rate: float, steps: int
    ) -> None:
        self.network, self.optimisers, self.rate, self.steps = network, optimisers, rate, steps
        self.averaged = copy.deepcopy(self.network).requires_grad_(False).eval()
        self.step = 0
        self.seconds = 0.0

    def apply_gradients(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.rate * rate_factor(self.step, self.steps)
            optimiser.step()
            optimiser.zero_grad()
        self.step += 1
        with torch.no_grad():
            share = max(0.002, 10 / (self.step + 9))
            current: list[Tensor] = list(self.network.parameters())
            torch._foreach_lerp_(list(self.averaged.parameters()), current, share)

    def save(self, path: Path, settings: dict[str, Any]) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {f"averaged/{name}": value for name, value in self.averaged.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, slots in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{slot}": value for slot, value in slots.items()}
        header = {"format": "checkpoint", "version": CHECKPOINT_VERSION, "settings": settings}
        save_tensors(path, tensors, {**header, "step": self.step, "seconds": self.seconds})

    def restore(self, checkpoint: Checkpoint) -> None:
        tensors, header = checkpoint
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = value
        self.network.load_state_dict(parts["network"])
        self.averaged.load_state_dict(parts["averaged"])
        for number, optimiser in enumerate(self.optimisers):
            state: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, value in parts[str(number)].items():
                index, slot = key.split("/")
                state[int(index)][slot] = value
            optimiser.load_state_dict({**optimiser.state_dict(), "state": dict(state)})
        self.step, self.seconds = header["step"], header["seconds"]


def read_checkpoint(path: Path, settings: dict[str, Any]) -> Checkpoint | None:
    """The checkpoint at `path`, if any. It must be of the same run, whose length may change."""
    if not path.exists():
        return None
    tensors, header = load_tensors(path, "checkpoint", CHECKPOINT_VERSION)
    settings = json.loads(json.dumps(settings))  # as they were stored
    for name, value in header["settings"].items():
        if name != "steps" and settings[name] != value:
            raise InputError(
                f"{path}: was started with {name} = {value}, not {settings[name]}; "
                "repeat the first command to resume, or train in a new folder"
            )
    return tensors, header
