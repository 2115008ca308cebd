"""Beam search: grow layouts a fragment at a time, the best supported first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments.matching import Ways
from pf_cad.assemble.fragments.moves import (
    BeamWeights,
    Moves,
    States,
    make_moves,
    offer_moves,
    relax,
)
from pf_cad.assemble.fragments.problem import Jigsaw, Setting

SLOTS = 14  # moves kept for each state
WORST_MOVE = -16.0  # log-odds
TASTES: dict[Setting, BeamWeights] = {
    "straight": BeamWeights(1.4, 1.15, 0.003, 0.9, 20.0, 0.1, 1.3, 1.3, 14),
    "curved": BeamWeights(2.6, 1.6, 0.004, 2.0, 19.0, 0.03, 0.35, 1.7, 20),
}


class Build(NamedTuple):
    """A layout, and the matches that hold it together."""

    layout: Layout
    seams: np.ndarray


class Beam:
    def __init__(self, jigsaw: Jigsaw, ways: Ways, is_over: Callable[[], bool]) -> None:
        self.jigsaw, self.ways, self.is_over, self.work = jigsaw, ways, is_over, 0
        self._way_of_row = np.unique(ways.row, return_index=True)[1]

    def complete(
        self, start: Build, width: int, leanings: np.ndarray | None = None
    ) -> Iterator[Build]:
        """The best ways to place the rest. `leanings` add to each match's odds, for this beam."""
        jigsaw = self.jigsaw
        ways = self.ways
        scratch = np.zeros((self.jigsaw.size, 2), int)
        if leanings is not None:
            ways = ways._replace(odds=ways.odds + leanings[ways.row])
        given = jigsaw.bodies, jigsaw.fields, ways, TASTES[jigsaw.setting]
        states = self._states(start, width)
        spare = States.empty(width, jigsaw.size)
        count = 1
        moves = Moves(*(np.zeros((width, SLOTS), kind) for kind in (float, float, int, int)))
        for _ in range((start.layout.components < 0).sum()):
            count = 1 if self.is_over() else count
            self.work += offer_moves(*given, states, count, WORST_MOVE, moves, scratch)
            order = np.argsort(-moves.rank[:count].ravel(), kind="stable")
            if not (made := make_moves(*given, states, moves, order, spare, scratch)):
                break
            states, spare, count = spare, states, made
            relax(ways, states, count, jigsaw.pinned)
        return (self._build(states, state) for state in range(count))

    def _states(self, start: Build, width: int) -> States:
        states, ways = States.empty(width, self.jigsaw.size), self.ways
        states.turns[0], states.shifts[0] = start.layout[:2]
        states.placed[0] = start.layout.components >= 0
        states.seam_count[0] = len(start.seams)
        chosen = self._way_of_row[start.seams]
        hosts = ways.other[ways.reverse[chosen]]
        states.seams[0, : len(chosen)] = np.c_[hosts, chosen]
        np.bitwise_or.at(states.taken[0], hosts, ways.own_arc[chosen])
        np.bitwise_or.at(states.taken[0], ways.other[chosen], ways.its_arc[chosen])
        return states

    def _build(self, states: States, state: int) -> Build:
        """What found no place is left on an island of its own."""
        placed = states.placed[state]
        components = np.where(placed, 0, np.cumsum(~placed))
        layout = Layout(states.turns[state].copy(), states.shifts[state].copy(), components, 0.0)
        return Build(layout, self.ways.row[states.seams[state, : states.seam_count[state], 1]])
