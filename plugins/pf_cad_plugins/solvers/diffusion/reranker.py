"""The reranker: a message-passing graph network that reads a whole layout and scores it.

The curves add up contacts one at a time. The reranker also sees what each contact is between:
that a bedroom has no outer wall, that a recess stays empty, or that this survey is a rough one.
"""

import numpy as np
import torch
from torch import Tensor, nn

from pf_cad.assemble import SETTINGS, Puzzle
from pf_cad.assemble.rooms.terms import ALL_KNOTS
from pf_cad_plugins.solvers.diffusion.config import RERANKER_SHARE
from pf_cad_plugins.solvers.diffusion.graphs import (
    COLUMNS,
    WALL_TRAITS,
    Graphs,
    Walls,
    wall_contacts,
)

WIDTH, HIDDEN, LAYERS = 40, 64, 3
WALLS_PER_ROOM = 6  # about; sums over a room are divided by it


def _sums(values: Tensor, owners: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, values.shape[1]).index_add_(0, owners, values)


class MessagePassing(nn.Module):
    """One layer, in which each wall hears those it touches or adjoins, its room and the plan."""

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
        """The next state of each node, as (nodes, WIDTH)."""
        seen = self.norm(state)
        gates = self.gates(graphs.link_columns) * graphs.link_weights
        messages = _sums(seen.index_select(0, graphs.senders) * gates, graphs.receivers, len(seen))
        beside = (seen.index_select(0, ring) for ring in (graphs.following, graphs.preceding))
        rooms = _sums(seen, graphs.node_rooms, len(graphs.room_layouts)) / WALLS_PER_ROOM
        plans = _sums(rooms, graphs.room_layouts, len(room_counts)) / room_counts
        wider = self.room(rooms) + self.plan(plans).index_select(0, graphs.room_layouts)
        hidden = self.near(torch.cat([seen, messages, *beside], 1))
        return state + self.out((hidden + wider.index_select(0, graphs.node_rooms)).relu_())


class RerankerNetwork(nn.Module):
    """The graph network. Its score is a correction to linear curves of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.wall = nn.Sequential(
            nn.Linear(WALL_TRAITS, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, WIDTH)
        )
        self.contacts = nn.Linear(COLUMNS, WIDTH, bias=False)
        self.rounds = nn.ModuleList(MessagePassing() for _ in range(LAYERS))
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
        outputs = self.verdict(
            _sums(state, graphs.node_rooms, len(graphs.room_layouts)) / WALLS_PER_ROOM
        )
        linear = (graphs.totals * self.curves[graphs.settings]).sum(1)
        return linear + _sums(outputs, graphs.room_layouts, len(linear))[:, 0], outputs[:, 1]


class GraphReranker:
    """The network as the `Reranker` of one puzzle."""

    def __init__(self, network: RerankerNetwork, puzzle: Puzzle) -> None:
        self.network = network
        self.puzzle = puzzle
        self.walls = Walls.of(puzzle)

    def scores(self, evidence: list[np.ndarray], curve_scores: np.ndarray) -> np.ndarray:
        """Each layout's score, as a mix of the curves' and the network's."""
        return curve_scores + RERANKER_SHARE * (self._predict(evidence)[0] - curve_scores)

    def rooms(self, evidence: np.ndarray) -> np.ndarray:
        """The log-odds that each body is in its place, as the mean over its rooms."""
        bodies = self.puzzle.piece_bodies
        return np.bincount(bodies, self._predict([evidence])[1]) / np.bincount(bodies)

    @torch.inference_mode()
    def _predict(self, evidence: list[np.ndarray]) -> list[np.ndarray]:
        graphs = Graphs.of([(self.walls, [wall_contacts(self.puzzle, e) for e in evidence])])
        return [result.double().numpy() for result in self.network(graphs)]
