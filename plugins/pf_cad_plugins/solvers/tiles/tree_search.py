"""Playing the swapping game, by the policy alone or by PUCT tree search as in AlphaZero."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from pf_cad_plugins.solvers.tiles.network import TileNetworks, board

EXPLORATION, SWAP_COST = 0.6, 0.005
GOOD_ENOUGH = 0.97  # a score past which nothing better is looked for
MAX_SWAPS_A_TILE = 3


class Evaluation(NamedTuple):
    """The networks' outputs for one order. Moves are the swaps, and last to stop."""

    priors: np.ndarray  # the policy's probability of each move
    scores: np.ndarray  # after each move: the mean of the share in place and the chance of all
    in_place: np.ndarray  # the chance for each place
    solved: float  # the chance that all are in place


@dataclass
class Node:
    """An order in the search tree, with statistics for each move from it."""

    order: np.ndarray
    evaluation: Evaluation
    values: np.ndarray  # the best score that each move is known to lead to
    visits: np.ndarray
    children: dict[int, "Node"] = field(default_factory=dict)


class Game:
    """One puzzle, with the networks' evaluation of each order that has been met."""

    def __init__(self, networks: TileNetworks, tiles: np.ndarray) -> None:
        self.networks = networks
        self.board = board(networks.config.side)
        self._evaluations = dict[bytes, Evaluation]()
        self.predictions, self.baseline = networks.look(torch.tensor(tiles)[None])
        self.moves = np.r_[self.board.children.numpy(), np.arange(len(tiles))[None]]
        # Identical tiles share the number of the first of them.
        self._identities = self.predictions.same[0].byte().argmax(1).numpy()

    def play(self, simulations: int) -> tuple[list[tuple[int, int]], Node]:
        """The swaps that are played, and the last node. With no simulations, the policy chooses."""
        node, stop = self._node(self.moves[-1]), len(self.moves) - 1
        swaps, seen = list[tuple[int, int]](), {self._key(node.order)}
        while len(swaps) < MAX_SWAPS_A_TILE * len(node.order):
            for _ in range(simulations):
                if node.values[node.visits > 0].max() < GOOD_ENOUGH - SWAP_COST * len(node.order):
                    self._simulate(node, seen)
            if simulations:
                merits = np.where(node.visits > 0, node.values, -1)
            else:
                merits = node.evaluation.priors
            move = int(np.where(self._repeats(node, seen), -2, merits).argmax())
            if move == stop:
                break
            swaps.append(tuple(self.board.swaps[move].tolist()))
            node = node.children.get(move) or self._node(node.order[self.moves[move]])
            seen.add(self._key(node.order))
        return swaps, node

    def _simulate(self, node: Node, seen: set[bytes]) -> None:
        """One simulation: descend by PUCT, expand a new node, and back its value up.

        With no opponent, the best outcome is backed up, and not the mean.
        """
        bonus = EXPLORATION * node.evaluation.priors * node.visits.sum() ** 0.5 / (1 + node.visits)
        merits = np.where(self._repeats(node, seen), -np.inf, node.values + bonus)[:-1]
        if not np.isfinite(merits[move := int(merits.argmax())]):
            return
        if child := node.children.get(move):
            self._simulate(child, seen | {self._key(child.order)})
        else:
            child = node.children[move] = self._node(node.order[self.moves[move]])
        node.visits[move] += 1
        node.values[move] = child.values[child.visits > 0].max() - SWAP_COST

    def _node(self, order: np.ndarray) -> Node:
        if (key := self._key(order)) not in self._evaluations:
            orders = torch.tensor(order[self.moves])[None]  # all its children, in one batch
            each, whole = (
                x[0].sigmoid().numpy()
                for x in self.networks.value(self.predictions, self.baseline, orders)
            )
            priors = self.networks.policy(self.predictions, self.baseline, orders[:, -1:])[
                0, 0
            ].exp()
            self._evaluations[key] = Evaluation(
                priors.numpy(), (each.mean(1) + whole) / 2, each[-1], float(whole[-1])
            )
        evaluation = self._evaluations[key]
        is_stop = np.arange(len(self.moves)) == len(self.moves) - 1
        return Node(
            order, evaluation, evaluation.scores - SWAP_COST * ~is_stop, is_stop.astype(int)
        )

    def _repeats(self, node: Node, seen: set[bytes]) -> np.ndarray:
        """Which moves lead to an order that looks like one already seen."""
        identities = self._identities[node.order[self.moves[:-1]]]
        return np.array([*(each.tobytes() in seen for each in identities), False])

    def _key(self, order: np.ndarray) -> bytes:
        return self._identities[order].tobytes()
