"""The file of a denoiser's weights. Training uses this, so it imports nothing that needs numba."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from pf_cad.errors import InputError
from pf_cad.files import kept_until_changed
from pf_cad.model import PieceKind
from pf_cad.weights import Header, check_version
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.tokeniser import TOKENISER_VERSION

HERE = Path(__file__).parent
SHIPPED = {"room": HERE / "rooms.safetensors", "fragment": HERE / "fragments.safetensors"}
WEIGHTS_FORMAT, WEIGHTS_VERSION = "weights", 2


def save_weights(path: Path, network: Denoiser, training: dict[str, Any]) -> None:
    """Write a denoiser's weights, with its size and the settings that it was trained with."""
    header = {"format": WEIGHTS_FORMAT, "version": WEIGHTS_VERSION, "tokeniser": TOKENISER_VERSION}
    header |= {"network": asdict(network.config), "training": training}
    save_tensors(path, network.state_dict(), header)


def load_weights(path: Path, kind: PieceKind | None = None) -> Denoiser:
    """The denoiser in a file, which must be for this kind of piece if one is given."""
    tensors, header = read_network(path, WEIGHTS_FORMAT, WEIGHTS_VERSION, "pfcad train")
    network = Denoiser(NetworkConfig(**header["network"]))
    if kind not in (None, network.config.kind):
        cure = f"give weights for {kind}s, or set --kind"
        raise InputError(f"{path}: was trained on {network.config.kind}s; {cure}")
    load_state(network, tensors, path)
    return network


@kept_until_changed
def kept_network(path: Path, kind: PieceKind, device: torch.device) -> Denoiser:
    """The denoiser in a file, on a device, which is loaded only once."""
    return load_weights(path, kind).to(device)


def read_network(
    path: Path, kind: str, version: int, command: str, oldest: int | None = None
) -> tuple[dict[str, Tensor], Header]:
    """The tensors and header of a network that reads our tokens, whose version must match."""
    tensors, header = load_tensors(path, kind, version, command, oldest)
    check_version(path, header.get("tokeniser"), TOKENISER_VERSION)
    return tensors, header


def load_state(network: nn.Module, tensors: dict[str, Tensor], path: Path) -> None:
    """Give a network the tensors that were read from a file, and set it to evaluation."""
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path}: does not match its network; train it again") from error
    network.eval()
