"""Pairings of straight edges: end to end, or along a part from a corner that they share.

The constants beside features only bring them near unit size. The perceptron was fitted to them.
"""

import numpy as np

from pf_cad.assemble.fragments.config import STRAIGHT
from pf_cad.assemble.fragments.pairings import Pairings, global_columns
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.geometry import unit

EXACT = 2e-4  # differences below this say no more
WHOLE, FROM_START, FROM_END = range(3)  # which corners of the longer edge a seam reaches


def straight_pairings(jigsaw: Jigsaw) -> Pairings:
    """Every way for two edges of different pieces to meet."""
    shapes = jigsaw.shapes
    owners = shapes.corner_pieces
    lengths = abs(shapes.edges)
    following = shapes.following
    apart = np.where(owners[:, None] == owners, np.inf, abs(lengths[:, None] - lengths))
    one, other = np.nonzero(np.triu(np.isfinite(apart)))
    swapped = lengths[one] < lengths[other]
    long, short = np.where(swapped, other, one), np.where(swapped, one, other)
    excess = lengths[long] - lengths[short]
    whole, partial = excess < STRAIGHT.max_wear, excess > STRAIGHT.same_length
    # In a large jigsaw, an edge meets only those most like it in length, or in line with it.
    most, bends = (
        STRAIGHT.most_pairings // len(lengths),
        np.angle(shapes.edges / shapes.edges[shapes.preceding]),
    )
    kinks = abs(bends[:, None] + bends[following] - np.pi)
    alike, in_line = (_among_least(each, most) for each in (apart, kinks))
    kinds, pairs = np.nonzero(
        [whole & alike[long, short], partial & in_line[long, short], partial & in_line[short, long]]
    )
    long, short, excess = long[pairs], short[pairs], excess[pairs]

    # Along the longer edge, the seam runs from `spans[:, 0]` to `spans[:, 1]`.
    spans = np.c_[excess * (kinds == FROM_END), lengths[long] - excess * (kinds == FROM_START)]
    corners, along = jigsaw.corners, unit(shapes.edges)
    bisectors = unit(-1j * (along + along[shapes.preceding]))
    long_ends, short_ends = np.c_[long, following[long]], np.c_[following[short], short]
    at_corner = np.c_[kinds != FROM_END, kinds != FROM_START]
    anchors = corners[long, None] + along[long, None] * spans, corners[short_ends]
    outwards = np.where(at_corner, bisectors[long_ends], -0.7j * along[long, None])
    walked = np.cumsum(lengths) - lengths
    walked -= walked[shapes.first_corners][owners]
    edges = np.c_[long, short]
    arcs = walked[edges][..., None] + np.stack([spans, np.outer(lengths[short], [0, 1])], 1)
    return Pairings(
        pieces=owners[edges],
        anchors=np.stack(anchors, 1),
        outwards=np.stack([outwards, bisectors[short_ends]], 1),
        arcs=arcs / jigsaw.bodies.perimeter[owners[edges]][..., None],
        edges=edges,
        groups=3 * pairs + kinds * (excess > STRAIGHT.distinct_length),
        features=_features(jigsaw, edges, kinds, apart),
    )


def _among_least(costs: np.ndarray, most: int) -> np.ndarray:
    """Whether each cell of a square table is among the least so many of its row or its column."""
    rank = min(most, len(costs) - 1)
    by_row, by_column = (np.partition(costs, rank, axis).take([rank], axis) for axis in (1, 0))
    return costs <= np.maximum(by_row, by_column)


def _features(
    jigsaw: Jigsaw, edges: np.ndarray, kinds: np.ndarray, apart: np.ndarray
) -> np.ndarray:
    shapes, (long, short) = jigsaw.shapes, edges.T
    lengths = abs(shapes.edges)
    following = shapes.following
    preceding = shapes.preceding
    bends = np.angle(shapes.edges / shapes.edges[preceding])
    squareness = _log_size(bends - np.pi / 2)

    def end_features(
        own: np.ndarray, other: np.ndarray, beside: np.ndarray, facing: np.ndarray
    ) -> np.ndarray:
        """The features of one end of a seam, from its two corners and the edges that leave it."""
        kink = bends[own] + bends[other] - np.pi  # none, where a cut runs straight on
        columns = [
            _log_size(kink),
            kink,
            abs(kink).clip(max=0.5) * 4,
            bends[own],
            bends[other],
        ]
        columns += [squareness[own], squareness[other]]
        return np.column_stack([*columns, *np.log(lengths[[beside, facing]] + 0.05)])

    start = end_features(long, following[short], preceding[long], following[short])
    finish = end_features(following[long], short, following[long], preceding[short])
    # The shared corner comes first, or of two the straighter, so that mirror images look alike.
    leads = np.where(kinds == WHOLE, start[:, 0] < finish[:, 0], kinds == FROM_START)[:, None]
    excess, ranks = apart[long, short], np.log1p(apart.argsort(1).argsort(1))
    nearest, owners = _log_size(apart.min(1)), shapes.corner_pieces[edges]
    of_whole = [
        *np.quantile(nearest, [0.25, 0.5]),
        np.quantile(_log_size(abs(bends[:, None] + bends - np.pi).min(1)), 0.4),
        np.sort(squareness)[2],
        *np.log([jigsaw.size, len(lengths) / jigsaw.size]),
    ]
    columns = [
        *(kinds == WHOLE, _log_size(excess), excess.clip(max=1.5), excess / lengths[long]),
        *(ranks[long, short], ranks[short, long], nearest[edges], np.log(lengths[edges] + 0.05)),
        *(np.log(jigsaw.bodies.area[owners] + 0.02) / 2, np.log(shapes.corner_counts[owners])),
        *(np.where(leads, start, finish), np.where(leads, finish, start)),
    ]
    return np.column_stack([*columns, global_columns(of_whole, len(edges))]).astype(np.float32)


def _log_size(differences: np.ndarray) -> np.ndarray:
    """Differences on a log scale, on which an exact fit stands out from a good one."""
    return np.log(abs(differences) + EXACT) / 2 + 1
