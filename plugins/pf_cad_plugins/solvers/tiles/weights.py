"""Saving and loading the weights of the tile networks."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pf_cad.files import kept_until_changed
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.tiles.network import Player, TileConfig

SHIPPED = Path(__file__).with_name("digits.safetensors")
FORMAT, VERSION = "tile weights", 1


def save_player(path: Path, player: Player, training: dict[str, Any]) -> None:
    """Write the networks' weights and config, with a record of how they were trained."""
    header = {"format": FORMAT, "version": VERSION, "network": asdict(player.config)}
    save_tensors(path, player.state_dict(), {**header, "training": training})


@kept_until_changed
def load_player(path: Path) -> Player:
    """The networks in a file of weights, ready for inference."""
    tensors, header = load_tensors(path, FORMAT, VERSION)
    player = Player(TileConfig(**header["network"]))
    player.load_state_dict(tensors)
    return player.eval().requires_grad_(False)
