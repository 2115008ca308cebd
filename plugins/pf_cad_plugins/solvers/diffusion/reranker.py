"""The judge: a graph network that reads a whole layout, wall by wall, and scores it.

The plain score adds up contacts one at a time. The judge also sees what each contact is between:
that a bedroom has no outer wall, that a recess stays empty, or that this survey is a rough one.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.terms import ALL_KNOTS
from pf_cad.assemble.rooms.weights import SETTINGS
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion.graphs import (
    COLUMNS,
    WALL_TRAITS,
    Graphs,
    Walls,
    wall_contacts,
)

SHIPPED_RERANKER = Path(__file__).with_name("reranker.safetensors")
RERANKER_VERSION = 1
WIDTH, HIDDEN, ROUNDS = 40, 64, 3
# Of the final score. The rest is the guided curves, which hold what the diffusion model believes.
JUDGE_SHARE = 0.6


def _sums(values: Tensor, owners: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, values.shape[1]).index_add_(0, owners, values)


class Round(nn.Module):
    """Each wall hears from those that it touches, the two beside it, its room and the plan."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.gates = nn.Embedding(COLUMNS, WIDTH)
        self.near = nn.Linear(4 * WIDTH, HIDDEN)
        self.room = nn.Linear(WIDTH, HIDDEN, bias=False)
        self.plan = nn.Linear(WIDTH, HIDDEN, bias=False)
        self.out = nn.Linear(HIDDEN, WIDTH)
        nn.init.normal_(self.gates.weight, 0.5, 0.1)

    def forward(self, state: Tensor, graphs: Graphs, room_counts: Tensor) -> Tensor:
        seen = self.norm(state)
        gates = self.gates(graphs.link_columns) * graphs.link_weights
        heard = _sums(seen.index_select(0, graphs.senders) * gates, graphs.receivers, len(seen))
        beside = (seen.index_select(0, ring) for ring in (graphs.following, graphs.preceding))
        rooms = _sums(seen, graphs.node_rooms, len(graphs.room_layouts)) / 6
        plans = _sums(rooms, graphs.room_layouts, len(room_counts)) / room_counts
        wider = self.room(rooms) + self.plan(plans).index_select(0, graphs.room_layouts)
        hidden = self.near(torch.cat([seen, heard, *beside], 1))
        return state + self.out((hidden + wider.index_select(0, graphs.node_rooms)).relu_())


class RerankerNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.wall = nn.Sequential(
            nn.Linear(WALL_TRAITS, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, WIDTH)
        )
        self.contacts = nn.Linear(COLUMNS, WIDTH, bias=False)
        self.rounds = nn.ModuleList(Round() for _ in range(ROUNDS))
        self.verdict = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, 2))
        self.curves = nn.Parameter(torch.zeros(len(SETTINGS), len(ALL_KNOTS)))
        nn.init.normal_(self.contacts.weight, std=0.15)

    def forward(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        """Each layout's score, and the log-odds that each of its rooms is in its place."""
        state = self.wall(graphs.traits).index_select(0, graphs.node_walls)
        state = state + self.contacts(graphs.contacts)
        room_counts = graphs.room_layouts.bincount()[:, None]
        for each in self.rounds:
            state = each(state, graphs, room_counts)
        verdicts = self.verdict(_sums(state, graphs.node_rooms, len(graphs.room_layouts)) / 6)
        plain = (graphs.totals * self.curves[graphs.settings]).sum(1)
        return plain + _sums(verdicts, graphs.room_layouts, len(plain))[:, 0], verdicts[:, 1]


class GraphReranker:
    """The network, as the search of one puzzle asks it."""

    def __init__(self, network: RerankerNetwork, puzzle: Puzzle) -> None:
        self.network = network
        self.puzzle = puzzle
        self.walls = Walls.of(puzzle)

    def scores(self, evidence: list[np.ndarray], plain: np.ndarray) -> np.ndarray:
        return plain + JUDGE_SHARE * (self._ask(evidence)[0] - plain)

    def rooms(self, evidence: np.ndarray) -> np.ndarray:
        bodies = self.puzzle.piece_bodies
        return np.bincount(bodies, self._ask([evidence])[1]) / np.bincount(bodies)

    @torch.inference_mode()
    def _ask(self, evidence: list[np.ndarray]) -> list[np.ndarray]:
        graphs = Graphs.of([(self.walls, [wall_contacts(self.puzzle, e) for e in evidence])])
        return [result.double().numpy() for result in self.network(graphs)]


def save_reranker(path: Path, network: RerankerNetwork) -> None:
    save_tensors(path, network.state_dict(), {"format": "judge", "version": RERANKER_VERSION})


def load_reranker(path: Path) -> RerankerNetwork:
    network = RerankerNetwork()
    network.load_state_dict(load_tensors(path, "judge", RERANKER_VERSION)[0])
    return network.eval()
