"""A run of several phases in one process, each with a checkpoint of its own."""

import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from pf_cad.files import make_folder
from pf_cad_training.engine.checkpoints import TrainState, flushing_denormals, read_checkpoint
from pf_cad_training.engine.optimisers import make_optimisers

WEIGHTS = "weights.safetensors"


class OutOfTime(Exception):
    """The run has saved its state, and the same command goes on with it."""


@dataclass
class Run:
    folder: Path
    settings: dict[str, Any]  # all that decides its result, with a `seed`
    budget_seconds: float = float("inf")
    save_seconds: float = 60
    on_progress: Callable[[str, int, int], None] = lambda phase, done, total: None
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        make_folder(self.folder)
        torch.manual_seed(self.settings["seed"])

    def check_time(self) -> None:
        if time.monotonic() - self.started > self.budget_seconds:
            raise OutOfTime

    @flushing_denormals()
    def phase(
        self, name: str, part: nn.Module, steps: int, rate: float, loss: Callable[[], Tensor]
    ) -> None:
        """Leaves the part with its moving average. `loss` draws with torch's own generator."""
        state = TrainState(part.train(), make_optimisers(part), rate, steps)
        path = self.folder / f"{name}.safetensors"
        if checkpoint := read_checkpoint(path, self.settings):
            state.restore(checkpoint)
        saved = time.monotonic()
        try:
            while state.step < steps:
                torch.manual_seed(
                    zlib.crc32(f"{self.settings['seed']}/{name}/{state.step}".encode())
                )
                loss().backward()
                state.apply_gradients()
                self.on_progress(name, state.step, steps)
                self.check_time()
                if time.monotonic() - saved > self.save_seconds:
                    state.save(path, self.settings)
                    saved = time.monotonic()
        except OutOfTime:
            state.save(path, self.settings)
            raise
        state.save(path, self.settings)
        part.load_state_dict(state.averaged.state_dict())
        part.eval()


def quick_precision() -> torch.autocast:
    """bf16 where the processor has instructions for it, which nearly halves a step."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
