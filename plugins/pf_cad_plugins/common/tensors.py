"""Files of tensors: safetensors, with their format and version in the metadata."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from pf_cad.errors import InputError
from pf_cad.files import write_atomically
from pf_cad_plugins.solvers.diffusion.tokeniser import TOKENISER_VERSION


def save_tensors(path: Path, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {"pfcad": json.dumps({**header, "tokeniser": TOKENISER_VERSION})}
    write_atomically(path, safetensors.torch.save(on_cpu, metadata))


def load_tensors(path: Path, kind: str, version: int) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and header of a file, which must be of this kind and version."""
    cure = f"give a {kind} file that `pfcad train` wrote"
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["pfcad"])
            # Copies, since Windows cannot replace a file while a tensor still maps it.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (OSError, safetensors.SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as pfcad {kind}; {cure}") from error
    if header["format"] != kind:
        raise InputError(f"{path}: is a {header['format']} file; {cure}")
    if header["version"] > version or header["tokeniser"] > TOKENISER_VERSION:
        raise InputError(f"{path}: was written by a newer pfcad; upgrade pfcad to use it")
    if header["version"] < version:
        raise InputError(f"{path}: is from before pfcad's first release; train again")
    return tensors, header
