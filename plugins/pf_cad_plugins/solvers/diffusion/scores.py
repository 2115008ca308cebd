"""The files of what `pfcad fit-score` learns: the reranker, and the scores of rooms."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pf_cad.assemble import ScoreWeights, geometric_weights
from pf_cad.assemble.rooms.terms import (
    ALL_KNOTS,
    CLUE_TERMS,
    LATER_TERMS,
    UNFITTED_CLUE_WEIGHT,
    Term,
)
from pf_cad.files import kept_until_changed
from pf_cad_plugins.common.tensors import save_tensors
from pf_cad_plugins.solvers.diffusion.graphs import COLUMN_TERMS, LATER_TRAITS
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_plugins.solvers.diffusion.tokeniser import TOKENISER_VERSION
from pf_cad_plugins.solvers.diffusion.weights import load_state, read_network

SHIPPED_GUIDED = Path(__file__).with_name("score.json")
SHIPPED_RERANKER = Path(__file__).with_name("reranker.safetensors")
GUIDED_FILE, RERANKER_FILE = "guided.json", "judge.safetensors"  # their names in a run's folder
RERANKER_FORMAT, RERANKER_VERSION = "judge", 2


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
    header |= {"tokeniser": TOKENISER_VERSION}
    save_tensors(path, network.state_dict(), header)


@kept_until_changed
def load_reranker(path: Path) -> RerankerNetwork:
    """The reranker in a file."""
    tensors, header = read_network(path, RERANKER_FORMAT, RERANKER_VERSION, "pfcad fit-score", 1)
    network = RerankerNetwork()
    load_state(network, _upgraded(tensors) if header["version"] == 1 else tensors, path)
    return network


def _upgraded(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors of version 1 with columns for the later terms, so that they score as they did."""

    def widened(old: Tensor, terms: np.ndarray) -> Tensor:
        new = old.new_zeros(len(old), len(terms))
        new.numpy()[:, ~np.isin(terms, LATER_TERMS)] = old
        new[:, terms == Term.OVERLAP_OF_CAPTURES] = new[:, terms == Term.OVERLAP]
        return new

    knot_terms = COLUMN_TERMS[: len(ALL_KNOTS)]
    changed = {name: widened(t.T, COLUMN_TERMS).T for name, t in tensors.items() if "gates" in name}
    changed["contacts.weight"] = widened(tensors["contacts.weight"], COLUMN_TERMS)
    traits = tensors["wall.0.weight"]  # which end with the three settings; "once" was a "home"
    changed["wall.0.weight"] = functional.pad(
        torch.cat([traits, traits[:, -3:-2]], 1), (0, LATER_TRAITS)
    )
    changed["curves"] = widened(tensors["curves"][[0, 1, 2, 0]], knot_terms)
    changed["curves"].numpy()[:, np.isin(knot_terms, CLUE_TERMS)] = UNFITTED_CLUE_WEIGHT
    return tensors | changed
