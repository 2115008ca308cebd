"""The denoiser's view of a survey's clues: what was recorded, and how the rooms were drawn.

Any of them may be meaningless. The network learns to tell from the job whether each one holds.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.geometry import as_pairs
from pf_cad.geometry.packed import Shapes
from pf_cad.geometry.records import HINGES, SWINGS, Records, guessed_spread
from pf_cad_plugins.solvers.diffusion.tokeniser import padded

# The first columns of `ClueTokens.features`.
HAS_PLACE, SWINGS_IN, HINGED_AHEAD, HAS_REVEAL, REVEAL = range(5)
CLUE_COUNT = 13 + len(SWINGS) + len(HINGES)
USUAL_ERROR = 0.03  # metres


class Drawing(NamedTuple):
    """How each piece was drawn. A value is NaN if it is known to say nothing."""

    turns: np.ndarray  # (pieces,) complex, from its pose in `Shapes` to that in the drawing
    places: np.ndarray  # (pieces,) complex, of its centre


class ClueTokens(NamedTuple):
    """The clues of each token, in the order of `Tokens`."""

    features: np.ndarray  # (plans, tokens, CLUE_COUNT)
    # (plans, tokens, 4) its piece's pose in the drawing, pushed together, with the shift in metres.
    sketch: np.ndarray


def tokenise_clues(
    shapes: Shapes, piece_counts: np.ndarray, records: Records, drawing: Drawing
) -> ClueTokens:
    """The clues of plans whose rooms lie one after another in `shapes`."""
    count, firsts = len(piece_counts), np.cumsum(piece_counts) - piece_counts
    plans = np.repeat(np.arange(count), piece_counts)

    def plan_means(values: np.ndarray) -> np.ndarray:
        return (np.add.reduceat(values, firsts) / piece_counts)[plans]

    has_place = np.isfinite(drawing.places) & np.isfinite(drawing.turns)
    turns, places = np.nan_to_num(drawing.turns), np.where(has_place, drawing.places, 0)
    places = places - plan_means(places)
    spreads = guessed_spread(padded(places, plans, count), padded(shapes.areas, plans, count))[
        plans
    ]
    fourths = (shapes.headings * turns) ** 4
    common = plan_means(fourths)
    of_pieces = [
        np.log(spreads),
        abs(common),
        (fourths * common.conj()).real,
        np.isfinite(records.errors),
        np.nan_to_num(np.log(records.errors.clip(0.002, 0.3) / USUAL_ERROR)),
        plan_means(shapes.door_counts) - 1.5,
    ]
    swings, hinges = np.eye(len(SWINGS))[records.swings], np.eye(len(HINGES))[records.hinges]
    of_openings = [
        swings @ [0, 1, -1, 0, 0, 0],
        hinges @ [0, -1, 1, 0],
        np.isfinite(records.reveals),
        4 * np.nan_to_num(records.reveals).clip(0, 1),
        swings,
        hinges,
    ]
    corners = np.arange(len(shapes.corners))
    ahead, behind = (np.r_[shapes.opening_edges, each] for each in (corners, shapes.preceding))
    pieces = shapes.corner_pieces[ahead]
    guessed = np.minimum(records.guessed / np.maximum(abs(shapes.edges), 1e-3), 1)
    features = [
        has_place[pieces],
        np.pad(np.column_stack(of_openings), ((0, len(corners)), (0, 0))),
        2 * guessed[ahead],
        2 * guessed[behind],
        np.column_stack(of_pieces)[pieces],
    ]
    sketch = np.c_[as_pairs(places / spreads), as_pairs(turns)][pieces]
    return ClueTokens(
        *(padded(each, plans[pieces], count) for each in (np.column_stack(features), sketch))
    )


def blank_clues(shapes: Shapes, piece_counts: np.ndarray) -> ClueTokens:
    """The clues of plans that record nothing but their shapes."""
    none, unknown = np.zeros(len(shapes.opening_kinds), int), np.full(len(shapes.areas), np.nan)
    records = Records(none, none, none * np.nan, np.zeros(len(shapes.corners)), unknown)
    return tokenise_clues(shapes, piece_counts, records, Drawing(unknown + 0j, unknown + 0j))
