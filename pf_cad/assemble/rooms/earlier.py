"""Running again on our own output: the plan as it stands is a candidate, and wins close calls."""

import numpy as np

from pf_cad.assemble.common.equivalence import distinct_layouts
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.adjust import with_found_thickness
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.score import Scorer

STICKINESS = 1.0  # log-odds, for each body that can stay where it is


def earlier_layout(scorer: Scorer) -> Layout | None:
    """The bodies that pfcad placed before, as they are drawn. The others are not placed."""
    puzzle = scorer.puzzle
    pieces = [bool(piece.earlier and piece.earlier.confidence) for piece in puzzle.survey.pieces]
    placed = np.bincount(puzzle.piece_bodies, pieces) > 0
    if not placed.any():
        return None
    placed[puzzle.root] |= puzzle.root_stays
    layout = Layout(puzzle.headings, puzzle.centres, np.where(placed, 0, -1), 0.12)
    return with_found_thickness(scorer, layout)


def staying(puzzle: Puzzle, earlier: Layout, layouts: list[Layout]) -> np.ndarray:
    """(layouts, bodies): which need not move from the earlier layout."""
    placed = earlier.components == 0
    whole = earlier._replace(components=np.where(placed, 0, np.cumsum(~placed)))
    return distinct_layouts(puzzle, [whole, *layouts]).agreement(0)[1:] & placed


def held_in_place(puzzle: Puzzle, layout: Layout, held: np.ndarray) -> Layout:
    """The layout in the drawing's frame, with the `held` bodies exactly as they are drawn."""
    anchor = puzzle.root if puzzle.root_stays else int(np.argmax(held * puzzle.bodies.radius))
    order = puzzle.bodies.symmetry[anchor]
    turns = puzzle.headings[anchor] / layout.turns[anchor] * 1j ** np.arange(0, 4, 4 // order)
    shifts = (layout.shifts - layout.shifts[anchor]) * turns[:, None] + puzzle.centres[anchor]
    best = abs(shifts - puzzle.centres)[:, held].sum(1).argmin()
    return layout._replace(
        turns=np.where(held, puzzle.headings, layout.turns * turns[best]),
        shifts=np.where(held, puzzle.centres, shifts[best]),
    )
