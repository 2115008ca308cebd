"""The pairings that are worth a search's while, with their odds, as tables for its kernels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.fragments.colour import colour_odds
from pf_cad.assemble.fragments.curved import curved_pairings
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.assemble.fragments.straight import straight_pairings
from pf_cad.assemble.fragments.weights import Perceptron, apply

HOPELESS = -13.0  # log-odds
MOST_A_PAIR, MOST_OFFERS = 40, 160
HINT_WORTH = 25.0
ARC_TRIM = 0.15  # of a seam at each end, which its neighbours may share
BELIEF_COLUMNS = 5


class Ways(NamedTuple):
    """Each match twice, from either piece. Those from a to b begin at `first[a * pieces + b]`."""

    first: np.ndarray
    row: np.ndarray
    other: np.ndarray
    reverse: np.ndarray  # the same match from the other piece
    here: np.ndarray  # (ways, 2) the anchors, with their wear made good
    there: np.ndarray
    own_arc: np.ndarray  # a bit for each 64th of the rim that the seam takes up
    its_arc: np.ndarray
    slack: np.ndarray  # the squared misses of the anchors, at best
    odds: np.ndarray
    key: np.ndarray
    first_offer: np.ndarray
    offers: np.ndarray  # for each piece, the ways worth starting from, best first
    shunned: np.ndarray  # (pieces, pieces) by a hint


@dataclass(frozen=True)
class Matches:
    pairings: Pairings
    odds: np.ndarray  # by shape
    colours: np.ndarray  # log-odds, to add
    wear: np.ndarray  # on each side
    wishes: np.ndarray  # (pieces, pieces) 1 for "next to", and -1 for "not next to"
    ways: Ways

    @classmethod
    def of(
        cls, jigsaw: Jigsaw, pairings: Pairings, pairs: Perceptron, beliefs: np.ndarray | None
    ) -> "Matches":
        """`beliefs` are a model's log-probabilities that each edge meets each other, or none."""
        odds, wear = apply(pairs, with_beliefs(pairings, beliefs)).T
        # Straight pieces are pulled tight: only a whole layout shows how much they have lost.
        wear = wear.clip(0, 0.2) * (jigsaw.setting == "curved")
        colours, wishes = colour_odds(jigsaw, pairings, wear), _wishes(jigsaw)
        total = odds + colours + HINT_WORTH / 2 * (wishes > 0)[*pairings.pieces.T]
        pair = np.sort(pairings.pieces) @ [jigsaw.size, 1]
        kept = _best_of_each(pair, np.where(total > HOPELESS, total, -np.inf), MOST_A_PAIR)
        pairings = pairings.where(kept)
        ways = _ways(jigsaw.size, pairings, total[kept], wear[kept], wishes < 0)
        return cls(pairings, odds[kept], colours[kept], wear[kept], wishes, ways)


def find_pairings(jigsaw: Jigsaw, is_over: Callable[[], bool] = lambda: False) -> Pairings:
    if jigsaw.setting == "straight":
        return straight_pairings(jigsaw)
    return curved_pairings(jigsaw, is_over)


def with_beliefs(pairings: Pairings, beliefs: np.ndarray | None) -> np.ndarray:
    """The features, and what the model says of the two edges; or zeros, without a model."""
    columns = np.zeros((len(pairings.edges), BELIEF_COLUMNS), np.float32)
    if beliefs is not None:
        one, other = pairings.edges.T
        met = (beliefs[one, other] + beliefs[other, one]).clip(min=-28) / 2
        alone = np.sort(beliefs.diagonal()[pairings.edges].clip(min=-8))
        columns[:] = np.c_[np.ones(len(met)), met / 3, 3 * np.exp(met), alone / 3]
    return np.c_[pairings.features, columns]


def _wishes(jigsaw: Jigsaw) -> np.ndarray:
    numbers = {piece.id: number for number, piece in enumerate(jigsaw.survey.pieces)}
    wishes = np.zeros((jigsaw.size, jigsaw.size), int)
    for hint in jigsaw.survey.constraints:
        if hint.kind in ("next to", "not next to"):
            one, other = (numbers[name] for name in hint.pieces)
            wishes[one, other] = wishes[other, one] = 1 if hint.kind == "next to" else -1
    return wishes


def _best_of_each(labels: np.ndarray, merits: np.ndarray, most: int) -> np.ndarray:
    """Indices, by label and then best first. Those of no finite merit are left out."""
    order = np.lexsort((-merits, labels))
    ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return order[(ranks < most) & np.isfinite(merits[order])]


def _ways(
    size: int, pairings: Pairings, odds: np.ndarray, wear: np.ndarray, shunned: np.ndarray
) -> Ways:
    rows = np.tile(np.arange(len(odds)), 2)
    sides = np.repeat([0, 1], len(odds))
    pairs = pairings.pieces[rows, sides] * size + pairings.pieces[rows, 1 - sides]
    order = np.argsort(pairs, kind="stable")
    rows, sides, pairs = rows[order], sides[order], pairs[order]
    anchors = pairings.anchors + pairings.outwards * wear[:, None, None]
    lengths, bits = abs(np.diff(anchors)[..., 0]), _bits(pairings.arcs)
    offers = _best_of_each(
        pairs // size, np.where(shunned.ravel()[pairs], -np.inf, odds[rows]), MOST_OFFERS
    )
    keys = np.random.default_rng(0).integers(2**62, size=pairings.groups.max(initial=0) + 1)
    return Ways(
        first=np.searchsorted(pairs, np.arange(size * size + 1)),
        row=rows,
        other=pairs % size,
        reverse=np.argsort(order)[rows + (1 - sides) * len(odds)],
        here=anchors[rows, sides],
        there=anchors[rows, 1 - sides],
        own_arc=bits[rows, sides],
        its_arc=bits[rows, 1 - sides],
        slack=np.diff(lengths)[rows, 0] ** 2 / 2,
        odds=odds[rows],
        key=keys[pairings.groups[rows]],
        first_offer=np.searchsorted(pairs[offers] // size, np.arange(size + 1)),
        offers=offers,
        shunned=shunned,
    )


def _bits(arcs: np.ndarray) -> np.ndarray:
    along = ((np.arange(64) + 0.5) / 64 - arcs[..., :1]) % 1 / np.diff(arcs)
    inside = (along > ARC_TRIM) & (along < 1 - ARC_TRIM)
    return np.packbits(inside, axis=-1).view(np.int64)[..., 0]
