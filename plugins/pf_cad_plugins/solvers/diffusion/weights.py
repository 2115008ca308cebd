"""The file of a denoiser's weights."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pf_cad.errors import InputError
from pf_cad.model import PieceKind
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser

SHIPPED = {kind: Path(__file__).with_name(f"{kind}s.safetensors") for kind in ("room", "fragment")}
WEIGHTS_VERSION = 2


def save_weights(path: Path, network: Denoiser, training: dict[str, Any]) -> None:
    header = {"format": "weights", "version": WEIGHTS_VERSION, "network": asdict(network.config)}
    save_tensors(path, network.state_dict(), {**header, "training": training})


def load_weights(path: Path, kind: PieceKind | None = None) -> Denoiser:
    tensors, header = load_tensors(path, "weights", WEIGHTS_VERSION)
    network = Denoiser(NetworkConfig(**header["network"]))
    if kind not in (None, network.config.kind):
        cure = f"give weights for {kind}s, or set --kind"
        raise InputError(f"{path}: was trained on {network.config.kind}s; {cure}")
    network.load_state_dict(tensors)
    return network.eval()
