"""Choosing where the network runs, and in what precision."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch

from pf_cad.errors import PfcadError, one_line
from pf_cad.model import Arrangement, Note

Result = TypeVar("Result")

CPU = torch.device("cpu")
# Torch has classes for only some of a device's failures. cuBLAS and MPS raise plain RuntimeErrors.
DEVICE_FAILURE = re.compile(r"(CUDA|HIP) (driver )?error|cuDNN|CUBLAS_|MPS backend out of memory")


class ServerError(RuntimeError):
    """The process that owns a device could not do its work."""


def run_on(
    name: str,
    work: Callable[[torch.device], Result],
    on_fallback: Callable[[Note], None] = lambda note: None,
) -> Result:
    """Do `work` on the named device. With `auto`, it starts again on the CPU if the GPU fails."""
    device = choose_device(name)
    try:
        return work(device)
    except RuntimeError as error:
        is_typed = isinstance(error, torch.OutOfMemoryError | torch.AcceleratorError)
        is_the_cards = device != CPU and (is_typed or DEVICE_FAILURE.search(str(error)))
        if not is_the_cards and not isinstance(error, ServerError):
            raise
        cause = one_line(re.split(r"\n|\. ", str(error))[0])[:80]
        if name != "auto":
            cure = "free its memory, or use --device cpu"
            raise PfcadError(f"device {name} failed ({cause}); {cure}") from error
    on_fallback(Note("cpu-fallback", f"the GPU failed ({cause}), so the CPU took over"))
    return work(CPU)


def solve_on(
    name: str, rng: np.random.Generator, solve: Callable[[torch.device], list[Arrangement]]
) -> list[Arrangement]:
    """Run a solver through `run_on`. After a fallback, its plans are those of `--device cpu`."""
    start, notes = rng.bit_generator.state, list[Note]()

    def attempt(device: torch.device) -> list[Arrangement]:
        rng.bit_generator.state = start
        return solve(device)

    ranked = run_on(name, attempt, notes.append)
    return [replace(each, notes=(*each.notes, *notes)) for each in ranked]


def choose_device(name: str) -> torch.device:
    """The device of a name. Whether a card is too old or too full shows only when it is used."""
    if name == "auto":
        return torch.device("cuda") if torch.cuda.is_available() else CPU
    try:
        device = torch.device(name)
        if device.type == "cuda" and (device.index or 0) < torch.cuda.device_count():
            return device  # untouched, since that would take memory on the card
        return torch.empty(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise PfcadError(f"device {name} is not available here; use --device auto") from error


def every_device(name: str) -> list[str]:
    """The devices that a name stands for in a batch: for `auto` and `cuda`, all the cards."""
    device = choose_device(name)
    if device.type == "cuda" and device.index is None:
        return [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return [str(device)]


def mixed_precision(device: torch.device) -> torch.autocast:
    """An autocast to bf16 on GPUs that have it. Most CPUs emulate it, which is slower."""
    if device.type == "cuda":  # cuDNN would plan its attention anew for every size of batch
        torch.backends.cuda.enable_cudnn_sdp(False)
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type if native else "cpu", torch.bfloat16, enabled=native)
