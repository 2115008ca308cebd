"""Layouts for tests of the solver's own parts."""

import numpy as np

from pf_cad import Survey
from pf_cad.assemble import Layout, Puzzle, Scorer, ScoreWeights


def in_place(pieces):
    """A scorer of these pieces, and the layout that leaves them as they are."""
    puzzle = Puzzle.of(Survey(tuple(pieces)))
    layout = Layout(puzzle.headings, puzzle.centres, np.zeros(puzzle.size, int), 0.12)
    return Scorer(puzzle, ScoreWeights.load()), layout
