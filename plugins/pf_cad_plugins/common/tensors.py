"""Torch tensors in files of weights, under the header of `pf_cad.weights`."""

from pathlib import Path

import torch
from torch import Tensor

from pf_cad.files import write_atomically
from pf_cad.weights import Header, arrays_as_bytes, read_arrays


def save_tensors(path: Path, tensors: dict[str, Tensor], header: Header) -> None:
    """Write tensors from any device to a safetensors file."""
    arrays = {name: tensor.numpy(force=True) for name, tensor in tensors.items()}
    write_atomically(path, arrays_as_bytes(arrays, header))


def load_tensors(
    path: Path, kind: str, version: int, command: str = "pfcad train", oldest: int | None = None
) -> tuple[dict[str, Tensor], Header]:
    """The tensors and header of a file, which `pf_cad.weights.check_header` has passed."""
    arrays, header = read_arrays(path, kind, version, command, oldest)
    return {name: torch.tensor(array) for name, array in arrays.items()}, header
