"""The tokeniser, which makes a token of each opening and corner, for training and solving alike.

A fragment's every edge is an opening, whose token stands for its first corner too.

A token holds nothing that depends on where its piece lies, or on the order of pieces or corners,
apart from `places` and `directions`, which a pose carries into the plan.
"""

from dataclasses import dataclass

import numpy as np

from pf_cad.geometry import as_pairs, unit
from pf_cad.geometry.packed import OPENING_KINDS, Shapes
from pf_cad.model import PieceKind

TOKENISER_VERSION = 1

CORNER = len(OPENING_KINDS)  # the token kind that follows those of openings
TOKEN_KINDS = CORNER + 1

# Columns of Tokens.lengths, measured in the token's own frame.
WIDTH, WALL_BEHIND, WALL_AHEAD, NEXT_BEHIND, NEXT_AHEAD, REACH_BEHIND, REACH_AHEAD = range(7)
LENGTH_COUNT = 11
TRAIT_COUNT = 8


@dataclass(frozen=True)
class Tokens:
    """The tokens of a batch of plans, padded. In each, openings come first, as in `Shapes`."""

    present: np.ndarray  # (plans, tokens) false for padding
    kinds: np.ndarray  # (plans, tokens)
    pieces: np.ndarray  # (plans, tokens) the piece's number within its plan
    room_types: np.ndarray  # (plans, tokens)
    lengths: np.ndarray  # (plans, tokens, LENGTH_COUNT) metres
    traits: np.ndarray  # (plans, tokens, TRAIT_COUNT) angles, area and counts
    places: np.ndarray  # (plans, tokens, 2) metres from the piece's centre
    directions: np.ndarray  # (plans, tokens, 2) along the wall, counter-clockwise
    scales: np.ndarray  # (plans,) metres in one unit of a pose's shift
    edges: np.ndarray  # (plans, tokens) the number within its plan of the edge that it is on


def padded(values: np.ndarray, plans: np.ndarray, plan_count: int, fill: int = 0) -> np.ndarray:
    """The values as one padded row for each plan, in their order. `plans` gives each one's row."""
    order = np.argsort(plans, kind="stable")
    counts = np.bincount(plans, minlength=plan_count)
    slots = np.arange(len(plans)) - np.repeat(np.cumsum(counts) - counts, counts)
    kind = np.float32 if values.dtype == float else values.dtype
    rows = np.full((plan_count, max(counts.max(), 1), *values.shape[1:]), fill, kind)
    rows[plans[order], slots] = values[order]
    return rows


def tokenise(shapes: Shapes, piece_counts: np.ndarray, kind: PieceKind = "room") -> Tokens:
    """Tokens for plans whose pieces lie one after another in `shapes`."""
    corner_count = len(shapes.corners) if kind == "room" else 0
    opening_count = len(shapes.opening_edges)
    ahead = np.r_[shapes.opening_edges, np.arange(corner_count)]
    behind = np.r_[shapes.opening_edges, shapes.preceding[:corner_count]]
    pieces = shapes.corner_pieces[ahead]
    points = np.r_[shapes.opening_centres, shapes.corners[:corner_count]]
    widths = np.r_[shapes.opening_widths, np.zeros(corner_count)]
    walls = unit(shapes.edges)
    directions = walls[ahead]
    places = points - shapes.centres[pieces]

    centre = -places * directions.conj()
    wall_behind = abs(points - shapes.corners[behind])
    wall_ahead = abs(shapes.corners[shapes.following[ahead]] - points)
    turns = walls * walls[shapes.preceding].conj()
    if kind == "room":
        beside = _to_next_openings(shapes.opening_edges, wall_behind, wall_ahead)
    else:  # how far the next edges lean out. Where a cut runs on, those of two mates are equal.
        beside = turns[ahead].real, -turns[shapes.following[ahead]].real
    lengths = np.column_stack(
        [
            widths,
            wall_behind,
            wall_ahead,
            *beside,
            *_reaches(shapes, pieces, points, directions),
            centre.real,
            centre.imag,
        ]
    )
    plans = np.repeat(np.arange(len(piece_counts)), piece_counts)
    first_pieces = np.cumsum(piece_counts) - piece_counts
    scales = 0.4 * np.sqrt(np.add.reduceat(shapes.areas, first_pieces))
    traits = np.column_stack(
        [
            as_pairs(turns[ahead]),
            as_pairs(turns[shapes.following[ahead]]),
            np.log(shapes.areas + 0.05)[pieces] / 2 - 1,
            np.log1p(shapes.door_counts)[pieces] - 1,
            np.log(piece_counts)[plans[pieces]] - 2,
            np.log(scales)[plans[pieces]] - 1,
        ]
    )

    def rows(values: np.ndarray) -> np.ndarray:
        return padded(values, plans[pieces], len(piece_counts))

    return Tokens(
        present=rows(np.ones(opening_count + corner_count, bool)),
        kinds=padded(
            np.r_[shapes.opening_kinds, np.full(corner_count, CORNER)],
            plans[pieces],
            len(piece_counts),
            fill=CORNER,
        ),
        pieces=rows(pieces - first_pieces[plans[pieces]]),
        room_types=rows(shapes.room_types[pieces]),
        lengths=rows(lengths),
        traits=rows(traits),
        places=rows(as_pairs(places)),
        directions=rows(as_pairs(directions)),
        scales=scales.astype(np.float32),
        edges=rows(ahead - shapes.first_corners[first_pieces][plans[pieces]]),
    )


def _to_next_openings(
    edges: np.ndarray, wall_behind: np.ndarray, wall_ahead: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far it is to the next opening in the same wall, or else to the wall's end."""
    order = np.lexsort((wall_behind[: len(edges)], edges))
    same_wall = np.diff(edges[order]) == 0
    earlier, later = order[:-1][same_wall], order[1:][same_wall]
    behind, ahead = wall_behind.copy(), wall_ahead.copy()
    behind[later] = ahead[earlier] = wall_behind[later] - wall_behind[earlier]
    return behind, ahead


def _reaches(
    shapes: Shapes, pieces: np.ndarray, points: np.ndarray, directions: np.ndarray
) -> list[np.ndarray]:
    """How far each token's piece reaches behind it, ahead of it, inwards and outwards."""
    counts = shapes.corner_counts[pieces]
    starts = np.cumsum(counts) - counts
    token = np.repeat(np.arange(len(pieces)), counts)
    corner = np.arange(len(token)) + (shapes.first_corners[pieces] - starts)[token]
    seen = (shapes.corners[corner] - points[token]) * directions.conj()[token]
    sides = (-seen.real, seen.real, seen.imag, -seen.imag)
    return [np.maximum.reduceat(side, starts) for side in sides]
