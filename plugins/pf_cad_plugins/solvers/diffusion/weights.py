"""The files of the solver's learned parts: the denoiser, the reranker and the guided score."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn

from pf_cad.assemble import ScoreWeights, geometric_weights
from pf_cad.errors import InputError
from pf_cad.files import kept_until_changed
from pf_cad.model import PieceKind
from pf_cad.weights import Header, check_version
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_plugins.solvers.diffusion.tokeniser import TOKENISER_VERSION

HERE = Path(__file__).parent
SHIPPED = {"room": HERE / "rooms.safetensors", "fragment": HERE / "fragments.safetensors"}
SHIPPED_GUIDED, SHIPPED_RERANKER = HERE / "score.json", HERE / "reranker.safetensors"
GUIDED_FILE, RERANKER_FILE = "guided.json", "judge.safetensors"  # in a folder of `pfcad fit-score`
WEIGHTS_FORMAT, WEIGHTS_VERSION = "weights", 2
RERANKER_FORMAT, RERANKER_VERSION = "judge", 1


class RoomScores(NamedTuple):
    """All that `pfcad fit-score` learns."""

    geometric: ScoreWeights  # fitted without the denoiser's beliefs
    guided: ScoreWeights  # and with them
    reranker: RerankerNetwork


def load_room_scores(folder: Path | None = None) -> RoomScores:
    """The scores in a folder that `pfcad fit-score` wrote, or else the shipped ones."""
    return RoomScores(
        geometric_weights(folder),
        ScoreWeights.load(folder / GUIDED_FILE if folder else SHIPPED_GUIDED),
        load_reranker(folder / RERANKER_FILE if folder else SHIPPED_RERANKER),
    )


def save_weights(path: Path, network: Denoiser, training: dict[str, Any]) -> None:
    """Write a denoiser's weights, with its size and the settings that it was trained with."""
    header = {"format": WEIGHTS_FORMAT, "version": WEIGHTS_VERSION, "tokeniser": TOKENISER_VERSION}
    header |= {"network": asdict(network.config), "training": training}
    save_tensors(path, network.state_dict(), header)


def load_weights(path: Path, kind: PieceKind | None = None) -> Denoiser:
    """The denoiser in a file, which must be for this kind of piece if one is given."""
    tensors, header = _read(path, WEIGHTS_FORMAT, WEIGHTS_VERSION)
    network = Denoiser(NetworkConfig(**header["network"]))
    if kind not in (None, network.config.kind):
        cure = f"give weights for {kind}s, or set --kind"
        raise InputError(f"{path}: was trained on {network.config.kind}s; {cure}")
    _fill(network, tensors, path)
    return network


def save_reranker(path: Path, network: RerankerNetwork) -> None:
    """Write a reranker's weights."""
    header = {"format": RERANKER_FORMAT, "version": RERANKER_VERSION}
    save_tensors(path, network.state_dict(), header | {"tokeniser": TOKENISER_VERSION})


@kept_until_changed
def load_reranker(path: Path) -> RerankerNetwork:
    """The reranker in a file."""
    network = RerankerNetwork()
    _fill(network, _read(path, RERANKER_FORMAT, RERANKER_VERSION)[0], path)
    return network


def _read(path: Path, kind: str, version: int) -> tuple[dict[str, Tensor], Header]:
    tensors, header = load_tensors(path, kind, version)
    check_version(path, header.get("tokeniser"), TOKENISER_VERSION)
    return tensors, header


def _fill(network: nn.Module, tensors: dict[str, Tensor], path: Path) -> None:
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path}: does not match its network; train it again") from error
    network.eval()
