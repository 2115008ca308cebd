"""Choosing where the network runs, and in what precision."""

import torch

from pf_cad.errors import PfcadError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise PfcadError(f"device {name} is not available here; use --device auto") from error


def mixed_precision(device: torch.device) -> torch.autocast:
    """bf16 on GPUs that have it. Most CPUs emulate it, which is slower than float32."""
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type if native else "cpu", torch.bfloat16, enabled=native)
