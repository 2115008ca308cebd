"""Playing the swapping game, by the policy alone or with a PUCT tree search."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from pf_cad_plugins.solvers.tiles.game import board
from pf_cad_plugins.solvers.tiles.network import Player

EXPLORATION, SWAP_COST = 0.6, 0.005
CONVINCED = 0.97  # a score past which nothing better is looked for


class View(NamedTuple):
    """What the networks make of one order. Moves are the swaps, and last to stop."""

    priors: np.ndarray
    scores: (
        np.ndarray
    )  # after each move: the mean of the share in place and the chance that all are
    in_place: np.ndarray  # the chance for each place
    solved: float


@dataclass
class Node:
    order: np.ndarray
    view: View
    worths: np.ndarray  # the best score that each move is known to lead to
    visits: np.ndarray
    children: dict[int, "Node"] = field(default_factory=dict)


class Game:
    def __init__(self, player: Player, tiles: np.ndarray) -> None:
        self.player = player
        self.board = board(player.config.side)
        self._views = dict[bytes, View]()
        self.insight, self.yardstick = player.look(torch.tensor(tiles)[None])
        self.moves = np.r_[self.board.children.numpy(), np.arange(len(tiles))[None]]
        self._looks = self.insight.same[0].byte().argmax(1).numpy()

    def play(self, simulations: int) -> tuple[list[tuple[int, int]], Node]:
        """The swaps, and where they end. With no simulations, the policy alone chooses."""
        node, stop = self._node(self.moves[-1]), len(self.moves) - 1
        swaps, seen = list[tuple[int, int]](), {self._key(node.order)}
        while len(swaps) < 3 * len(node.order):
            for _ in range(simulations):
                if node.worths[node.visits > 0].max() < CONVINCED - SWAP_COST * len(node.order):
                    self._simulate(node, seen)
            merits = np.where(node.visits > 0, node.worths, -1) if simulations else node.view.priors
            move = int(np.where(self._repeats(node, seen), -2, merits).argmax())
            if move == stop:
                break
            swaps.append(tuple(self.board.swaps[move].tolist()))
            node = node.children.get(move) or self._node(node.order[self.moves[move]])
            seen.add(self._key(node.order))
        return swaps, node

    def _simulate(self, node: Node, seen: set[bytes]) -> None:
        """Down by PUCT to a new node. With no opponent, the best outcome is backed up, not the
        mean.
        """
        bonus = EXPLORATION * node.view.priors * node.visits.sum() ** 0.5 / (1 + node.visits)
        merits = np.where(self._repeats(node, seen), -np.inf, node.worths + bonus)[:-1]
        if not np.isfinite(merits[move := int(merits.argmax())]):
            return
        if child := node.children.get(move):
            self._simulate(child, seen | {self._key(child.order)})
        else:
            child = node.children[move] = self._node(node.order[self.moves[move]])
        node.visits[move] += 1
        node.worths[move] = child.worths[child.visits > 0].max() - SWAP_COST

    def _node(self, order: np.ndarray) -> Node:
        if (key := self._key(order)) not in self._views:
            orders = torch.tensor(order[self.moves])[None]  # all its children, in one batch
            each, whole = (
                x[0].sigmoid().numpy()
                for x in self.player.value(self.insight, self.yardstick, orders)
            )
            priors = self.player.policy(self.insight, self.yardstick, orders[:, -1:])[0, 0].exp()
            self._views[key] = View(
                priors.numpy(), (each.mean(1) + whole) / 2, each[-1], float(whole[-1])
            )
        view = self._views[key]
        is_stop = np.arange(len(self.moves)) == len(self.moves) - 1
        return Node(order, view, view.scores - SWAP_COST * ~is_stop, is_stop.astype(int))

    def _repeats(self, node: Node, seen: set[bytes]) -> np.ndarray:
        looks = self._looks[node.order[self.moves[:-1]]]
        return np.array([*(each.tobytes() in seen for each in looks), False])

    def _key(self, order: np.ndarray) -> bytes:
        return self._looks[order].tobytes()
