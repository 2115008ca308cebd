"""The files of what `pfcad fit-score` learns: the reranker, and the scores of rooms."""

from pathlib import Path
from typing import NamedTuple

from pf_cad.assemble import ScoreWeights, geometric_weights
from pf_cad.files import kept_until_changed
from pf_cad_plugins.common.tensors import save_tensors
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_plugins.solvers.diffusion.tokeniser import TOKENISER_VERSION
from pf_cad_plugins.solvers.diffusion.weights import load_state, read_network

SHIPPED_GUIDED = Path(__file__).with_name("score.json")
SHIPPED_RERANKER = Path(__file__).with_name("reranker.safetensors")
GUIDED_FILE, RERANKER_FILE = "guided.json", "judge.safetensors"  # their names in a run's folder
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


def save_reranker(path: Path, network: RerankerNetwork) -> None:
    """Write a reranker's weights."""
    header = {"format": RERANKER_FORMAT, "version": RERANKER_VERSION}
    save_tensors(path, network.state_dict(), header | {"tokeniser": TOKENISER_VERSION})


@kept_until_changed
def load_reranker(path: Path) -> RerankerNetwork:
    """The reranker in a file."""
    network = RerankerNetwork()
    tensors, _ = read_network(path, RERANKER_FORMAT, RERANKER_VERSION, "pfcad fit-score")
    load_state(network, tensors, path)
    return network
