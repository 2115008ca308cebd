"""Beam search for fragments: grow layouts a piece at a time, the best supported first."""

from collections.abc import Callable, Iterator

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments.moves import (
    Moves,
    States,
    add_seams,
    apply_moves,
    offer_moves,
    relax,
)
from pf_cad.assemble.fragments.score import Assembly, Scorer


class Beam:
    """A beam search over one jigsaw's matches. Once `is_over()`, it finishes greedily."""

    def __init__(self, scorer: Scorer, is_over: Callable[[], bool]) -> None:
        self.jigsaw, self.context, self.is_over = scorer.jigsaw, scorer.context, is_over
        self.work = 0  # of the last call, as a number of matches tried
        self._match_of_pairing = np.unique(self.context.matches.pairing, return_index=True)[1]

    def complete(
        self, start: Assembly, width: int, biases: np.ndarray | None = None
    ) -> Iterator[Assembly]:
        """The best ways to place the rest. `biases` add to each pairing's odds, for this beam."""
        context, matches = self.context, self.context.matches
        if biases is not None:
            matches = matches._replace(odds=matches.odds + biases[matches.pairing])
            context = context._replace(matches=matches)
        states, children = self._first_states(start, width), States.empty(width, self.jigsaw.size)
        moves, count, self.work = Moves.empty(width), 1, 0
        links = np.empty(self.jigsaw.size + 2 * states.seams.shape[1], int)
        for _ in range((start.layout.components < 0).sum()):
            if self.is_over():
                count = 1
            self.work += offer_moves(context, states, count, moves)
            ranked = np.argsort(-moves.priorities[:count].ravel(), kind="stable")
            if not (made := apply_moves(context, states, moves, ranked, children)):
                break
            states, children, count = children, states, made
            relax(matches, states, count, self.jigsaw.pinned, links)
        return (self._assembly(states, state) for state in range(count))

    def _first_states(self, start: Assembly, width: int) -> States:
        states = States.empty(width, self.jigsaw.size)
        states.turns[0], states.shifts[0] = start.layout.turns, start.layout.shifts
        states.placed[0] = start.layout.components >= 0
        add_seams(self.context.matches, self._match_of_pairing[start.seams], states, 0)
        return states

    def _assembly(self, states: States, state: int) -> Assembly:
        """A state as a whole layout, in which each piece that found no place is a component."""
        placed = states.placed[state]
        components = np.where(placed, 0, np.cumsum(~placed))
        layout = Layout(states.turns[state].copy(), states.shifts[state].copy(), components, 0.0)
        seams = states.seams[state, : states.seam_counts[state]]
        return Assembly(layout, self.context.matches.pairing[seams])
