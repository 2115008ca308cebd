"""The state of a task in training, and its checkpoint file."""

import copy
import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pf_cad.errors import InputError
from pf_cad.weights import check_version
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion.tokeniser import TOKENISER_VERSION

CHECKPOINT_VERSION = 2
# The moving average spans about the last tenth of the steps so far, and at most 500 of them.
AVERAGE_SPAN_DIVISOR, LEAST_AVERAGE_WEIGHT = 10, 0.002


class Checkpoint(NamedTuple):
    """The content of a checkpoint file."""

    tensors: dict[str, Tensor]  # under network/, averaged/, and the number of each optimiser
    header: dict[str, Any]  # with the run's settings, the step and the seconds so far


class TrainState:
    """All that training changes: a network, its moving average, its optimisers and the step."""

    def __init__(
        self, network: nn.Module, optimisers: list[torch.optim.Optimizer], averaged: bool
    ) -> None:
        self.optimisers = optimisers
        self.parameters: list[Tensor] = list(network.parameters())
        self.result = network  # the moving average, if one is kept
        self.step = 0
        self._networks = {"network": network}
        self._averages: list[Tensor] = []
        self._started = time.monotonic()
        if averaged:
            self.result = copy.deepcopy(network).requires_grad_(False).eval()
            self._networks["averaged"] = self.result
            self._averages = list(self.result.parameters())

    @property
    def seconds(self) -> float:
        """The time spent on training, before any resumption too."""
        return time.monotonic() - self._started

    @torch.no_grad()
    def count_step(self) -> None:
        """Count a step of the optimisers, and add its weights to the exponential moving average."""
        self.step += 1
        if self._averages:
            weight = AVERAGE_SPAN_DIVISOR / (self.step + AVERAGE_SPAN_DIVISOR - 1)
            torch._foreach_lerp_(self._averages, self.parameters, max(weight, LEAST_AVERAGE_WEIGHT))

    def save(self, path: Path, settings: dict[str, Any]) -> None:
        """Write a checkpoint, which only a run with these settings can resume."""
        tensors: dict[str, Tensor] = {}
        for part, network in self._networks.items():
            tensors |= {f"{part}/{name}": value for name, value in network.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, slots in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{slot}": value for slot, value in slots.items()}
        header = {"format": "checkpoint", "version": CHECKPOINT_VERSION, "settings": settings}
        header |= {"tokeniser": TOKENISER_VERSION, "step": self.step, "seconds": self.seconds}
        save_tensors(path, tensors, header)

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go back to the state that a checkpoint holds."""
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in checkpoint.tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = value
        for part, network in self._networks.items():
            network.load_state_dict(parts[part])
        for number, optimiser in enumerate(self.optimisers):
            state: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, value in parts[str(number)].items():
                index, slot = key.split("/")
                state[int(index)][slot] = value
            optimiser.load_state_dict({**optimiser.state_dict(), "state": dict(state)})
        self.step = checkpoint.header["step"]
        self._started = time.monotonic() - checkpoint.header["seconds"]


def stored_settings(path: Path) -> dict[str, Any]:
    """The settings of the run that wrote a checkpoint."""
    return dict(load_tensors(path, "checkpoint", CHECKPOINT_VERSION)[1]["settings"])


def read_checkpoint(path: Path, settings: dict[str, Any]) -> Checkpoint | None:
    """The checkpoint at `path`, if any. Its settings must be these, except for `steps`."""
    if not path.exists():
        return None
    checkpoint = Checkpoint(*load_tensors(path, "checkpoint", CHECKPOINT_VERSION))
    check_version(path, checkpoint.header.get("tokeniser"), TOKENISER_VERSION)
    settings = json.loads(json.dumps(settings))  # as they were stored
    for name, value in checkpoint.header["settings"].items():
        if isinstance(value, dict):  # what has been added since then was not the user's choice
            value = settings[name] | value
        if name != "steps" and settings[name] != value:
            raise InputError(
                f"{path}: was started with {name} = {value}, not {settings[name]}; "
                "repeat the first command to resume, or train in a new folder"
            )
    return checkpoint
