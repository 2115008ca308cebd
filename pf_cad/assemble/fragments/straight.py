"""Pairings of straight edges: end to end, or along a part from a corner that they share."""

import numpy as np

from pf_cad.assemble.fragments.pairings import Pairings, context_of
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.geometry import unit

EXACT = 2e-4  # differences below this say no more
SAME_LENGTH = 0.12  # edges that differ by more may also share only one corner
LIKE_LENGTH = 0.45  # and by this much, that is another placing altogether
MOST_WEAR = 1.3  # by which the two sides of one break can differ
WHOLE, FROM_START, FROM_END = range(3)


def straight_pairings(jigsaw: Jigsaw) -> Pairings:
    shapes = jigsaw.shapes
    owners = shapes.corner_pieces
    lengths = abs(shapes.edges)
    following = shapes.following
    apart = np.where(owners[:, None] == owners, np.inf, abs(lengths[:, None] - lengths))
    one, other = np.nonzero(np.triu(np.isfinite(apart)))
    swapped = lengths[one] < lengths[other]
    long, short = np.where(swapped, other, one), np.where(swapped, one, other)
    spare = lengths[long] - lengths[short]
    offered = [spare < MOST_WEAR, *[spare > SAME_LENGTH] * 2]
    ways, pairs = np.nonzero(offered)
    long, short, spare = long[pairs], short[pairs], spare[pairs]

    # Along the longer edge, the seam runs from `spans[:, 0]` to `spans[:, 1]`.
    spans = np.c_[spare * (ways == FROM_END), lengths[long] - spare * (ways == FROM_START)]
    corners, along = jigsaw.corners, unit(shapes.edges)
    bisectors = unit(-1j * (along + along[shapes.preceding]))
    long_ends, short_ends = np.c_[long, following[long]], np.c_[following[short], short]
    at_corner = np.c_[ways != FROM_END, ways != FROM_START]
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
        groups=3 * pairs + ways * (spare > LIKE_LENGTH),
        features=_features(jigsaw, edges, ways, apart),
    )


def _features(jigsaw: Jigsaw, edges: np.ndarray, ways: np.ndarray, apart: np.ndarray) -> np.ndarray:
    shapes, (long, short) = jigsaw.shapes, edges.T
    lengths = abs(shapes.edges)
    following = shapes.following
    preceding = shapes.preceding
    bends = np.angle(shapes.edges / shapes.edges[preceding])
    squareness = _sharp(bends - np.pi / 2)

    def end(
        own: np.ndarray, other: np.ndarray, beside: np.ndarray, facing: np.ndarray
    ) -> np.ndarray:
        opening = bends[own] + bends[other] - np.pi  # none, where a cut runs straight on
        columns = [
            _sharp(opening),
            opening,
            abs(opening).clip(max=0.5) * 4,
            bends[own],
            bends[other],
        ]
        columns += [squareness[own], squareness[other]]
        return np.column_stack([*columns, *np.log(lengths[[beside, facing]] + 0.05)])

    start = end(long, following[short], preceding[long], following[short])
    finish = end(following[long], short, following[long], preceding[short])
    # The shared corner comes first, or of two the straighter, so that mirror images look alike.
    leads = np.where(ways == WHOLE, start[:, 0] < finish[:, 0], ways == FROM_START)[:, None]
    spare, ranks = apart[long, short], np.log1p(apart.argsort(1).argsort(1))
    nearest, owners = _sharp(apart.min(1)), shapes.corner_pieces[edges]
    context = [
        *np.quantile(nearest, [0.25, 0.5]),
        np.quantile(_sharp(abs(bends[:, None] + bends - np.pi).min(1)), 0.4),
        np.sort(squareness)[2],
        *np.log([jigsaw.size, len(lengths) / jigsaw.size]),
    ]
    columns = [
        *(ways == WHOLE, _sharp(spare), spare.clip(max=1.5), spare / lengths[long]),
        *(ranks[long, short], ranks[short, long], nearest[edges], np.log(lengths[edges] + 0.05)),
        *(np.log(jigsaw.bodies.area[owners] + 0.02) / 2, np.log(shapes.corner_counts[owners])),
        *(np.where(leads, start, finish), np.where(leads, finish, start)),
    ]
    return np.column_stack([*columns, context_of(context, len(edges))]).astype(np.float32)


def _sharp(differences: np.ndarray) -> np.ndarray:
    return np.log(abs(differences) + EXACT) / 2 + 1
