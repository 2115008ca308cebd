"""What a survey recorded beyond its shapes, in flat arrays that go with `Shapes`."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from pf_cad.geometry import as_complex, nearest_edges
from pf_cad.geometry.packed import Shapes
from pf_cad.model import Opening, Piece

__all__ = ["HINGES", "SWINGS", "Records", "guessed_spread", "records_of"]

# The values of `Opening.swing` and `Opening.hinge`. An opening starts where its edge reaches it.
SWINGS: Final = (None, "in", "out", "both", "slides", "folds")
HINGES: Final = (None, "start", "end", "both")  # likewise
IN, OUT, BOTH_WAYS, SLIDES, FOLDS = range(1, len(SWINGS))
AT_START, AT_END, AT_BOTH = range(1, len(HINGES))


class Records(NamedTuple):
    """The details of openings, walls and pieces. A number that was not recorded is NaN."""

    swings: np.ndarray  # (openings,) an index into SWINGS
    hinges: np.ndarray  # (openings,) an index into HINGES
    reveals: np.ndarray  # (openings,) metres
    guessed: np.ndarray  # (corners,) the length of each edge that was not measured
    errors: np.ndarray  # (pieces,) the stated standard deviation of a wall's place


def records_of(pieces: Sequence[Piece], shapes: Shapes) -> Records:
    """The records of pieces, given their shapes."""
    openings = [opening for piece in pieces for opening in piece.openings]
    guessed = np.zeros(len(shapes.corners))
    for number, piece in enumerate(pieces):
        if piece.unmeasured_edges:
            own, corners = np.flatnonzero(shapes.corner_pieces == number), as_complex(piece.outline)
            starts, ends = (
                c[list(piece.unmeasured_edges)] for c in (corners, np.roll(corners, -1))
            )
            edges = nearest_edges((starts + ends) / 2, shapes.corners[own], shapes.edges[own])
            np.add.at(guessed, own[edges], abs(ends - starts))
    return Records(
        np.array([SWINGS.index(opening.swing) for opening in openings], int),
        np.array(list(map(_hinge, openings, shapes.opening_directions)), int),
        np.array([opening.reveal for opening in openings], float),
        guessed,
        np.array([piece.error for piece in pieces], float),
    )


def _hinge(opening: Opening, direction: complex) -> int:
    hinge = HINGES.index(opening.hinge)
    is_reversed = ((complex(*opening.end) - complex(*opening.start)) / direction).real < 0
    return AT_START + AT_END - hinge if is_reversed and hinge in (AT_START, AT_END) else hinge


def guessed_spread(places: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """How far sketches are pulled apart, if each room would touch its two nearest neighbours.

    The last axis runs over a sketch's rooms. An area of zero marks padding.
    """
    if places.shape[-1] < 2:
        return np.ones(places.shape[:-1])
    widths = np.sqrt(np.where(areas > 0, areas, np.nan))
    apart = abs(places[..., None] - places[..., None, :])
    ratios = np.sort(2 * apart / (widths[..., None] + widths[..., None, :]))[..., 1:3]
    ratios = np.sort(ratios.reshape(*places.shape[:-1], -1))  # padding, which is NaN, comes last
    middles = np.isfinite(ratios).sum(-1, keepdims=True) // 2
    return np.fmax(np.take_along_axis(ratios, middles, -1)[..., 0], 1)
