"""Pairwise matching: weighing each pairing by shape, pictures and hints, and keeping the best."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.fragments.coarse_alignment import CoarseAligner, implied_seeds
from pf_cad.assemble.fragments.config import COARSE, ICP, MATCHING, PICTURES, TIGHT
from pf_cad.assemble.fragments.curved import curved_pairings, with_proposed
from pf_cad.assemble.fragments.pairings import Pairings, best_of_each
from pf_cad.assemble.fragments.pictures import Pictures
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.assemble.fragments.straight import straight_pairings
from pf_cad.assemble.fragments.weights import Perceptron, apply

BELIEF_COLUMNS = 5


class DirectedMatches(NamedTuple):
    """Each match twice, once with either piece as the host to which the other, its guest, is added.

    The matches from host a to guest b begin at `first[a * pieces + b]`.
    """

    first: np.ndarray
    pairing: np.ndarray  # the row of `Matches.pairings`
    host: np.ndarray
    guest: np.ndarray
    reverse: np.ndarray  # the same match from the other piece
    host_anchors: np.ndarray  # (matches, 2) with their wear made good
    guest_anchors: np.ndarray
    host_arc: np.ndarray  # a bit for each 64th of the contour that the seam takes up
    guest_arc: np.ndarray
    slack: np.ndarray  # the squared residual of the anchors, at best
    odds: np.ndarray
    key: np.ndarray  # random bits for a Zobrist hash, equal within a group of pairings
    first_offer: np.ndarray  # (pieces + 1,)
    offers: np.ndarray  # for each host, the matches worth starting a move from, best first
    forbidden: np.ndarray  # (pieces, pieces) by a hint


@dataclass(frozen=True)
class Matches:
    """The pairings that are worth a search's while, with their odds."""

    pairings: Pairings
    odds: np.ndarray  # log-odds by shape
    picture_odds: np.ndarray  # log-odds to add to those
    wear: np.ndarray  # on each side
    hints: np.ndarray  # (pieces, pieces) 1 for "next to", and -1 for "not next to"
    directed: DirectedMatches

    @classmethod
    def of(
        cls,
        jigsaw: Jigsaw,
        pairs: Perceptron,
        beliefs: np.ndarray | None,
        is_over: Callable[[], bool],
    ) -> "Matches":
        """The best pairings of each two pieces, by a perceptron, the pictures and the hints."""

        def weighed(pairings: Pairings) -> tuple[np.ndarray, np.ndarray]:
            odds, wear = apply(pairs, with_beliefs(pairings, beliefs)).T
            return odds, wear.clip(0, MATCHING.max_wear)

        pairings, hints = find_pairings(jigsaw, is_over), _neighbour_hints(jigsaw)
        odds, wear = weighed(pairings)
        is_crowded = jigsaw.setting == "curved" and jigsaw.size > COARSE.crowd
        for _ in range(MATCHING.closing_rounds * is_crowded):
            seeds = implied_seeds(
                pairings.where(_likeliest(pairings, odds, MATCHING.closing_seams))
            )
            implied = curved_pairings(jigsaw, seeds, TIGHT, is_over)
            odds, wear = weighed(pairings := with_proposed(pairings, [implied]))
        pictured = np.zeros(len(odds))
        if len(odds) and sum(bool(piece.picture) for piece in jigsaw.survey.pieces) > 1:
            pictures = Pictures(jigsaw, 2 * float(np.median(wear[_likeliest(pairings, odds, 1)])))
            odds, wear = weighed(pairings := pictures.with_proposals(pairings, is_over))
            pictured = pictures.cues(pairings, wear) @ PICTURES.weights
        # Straight pieces are pulled tight: only a whole layout shows how much they have lost.
        wear *= jigsaw.setting == "curved"
        total = odds + pictured + MATCHING.hint_worth / 2 * (hints > 0)[*pairings.pieces.T]
        merits = np.where(total > MATCHING.hopeless_odds, total, -np.inf)
        pair = np.sort(pairings.pieces) @ [jigsaw.size, 1]
        kept = best_of_each(pair, merits, MATCHING.max_per_pair)
        if jigsaw.setting == "curved":
            kept = kept[_are_distinct(jigsaw, pairings.where(kept))]
        pairings = pairings.where(kept)
        directed = _directed(pairings, total[kept], wear[kept], hints < 0)
        return cls(pairings, odds[kept], pictured[kept], wear[kept], hints, directed)


def find_pairings(jigsaw: Jigsaw, is_over: Callable[[], bool] = lambda: False) -> Pairings:
    """Every way for two of a jigsaw's pieces to meet, with its features."""
    if jigsaw.setting == "straight":
        return straight_pairings(jigsaw)
    return curved_pairings(jigsaw, CoarseAligner(jigsaw).seeds, TIGHT, is_over)


def with_beliefs(pairings: Pairings, beliefs: np.ndarray | None) -> np.ndarray:
    """The perceptron's inputs: the features, and a network's beliefs about the two edges or 0."""
    columns = np.zeros((len(pairings.edges), BELIEF_COLUMNS), np.float32)
    if beliefs is not None:
        one, other = pairings.edges.T
        met = (beliefs[one, other] + beliefs[other, one]).clip(min=-28) / 2
        alone = np.sort(beliefs.diagonal()[pairings.edges].clip(min=-8))
        columns[:] = np.c_[np.ones(len(met)), met / 3, 3 * np.exp(met), alone / 3]
    return np.c_[pairings.features, columns]


def _likeliest(pairings: Pairings, odds: np.ndarray, count: int) -> np.ndarray:
    """The rows of the likeliest pairings of each piece, with so many other pieces."""
    rows = best_of_each(pairings.pieces @ [2**20, 1], odds, 1)
    best = best_of_each(pairings.pieces[rows].ravel(), np.repeat(odds[rows], 2), count)
    return np.unique(rows[best // 2])


def _are_distinct(jigsaw: Jigsaw, pairings: Pairings) -> np.ndarray:
    """Which pairings, in order of their pieces and then best first, repeat no better one's pose."""
    (turns, shifts), pieces = pairings.poses, pairings.pieces
    swept = turns * jigsaw.bodies.area[pieces[:, 1]] ** 0.5 / 2
    distinct, rows = np.ones(len(pieces), bool), np.arange(len(pieces))
    for lag in range(1, MATCHING.max_per_pair):
        rows = rows[(rows >= lag) & (pieces[rows] == pieces[(rows - lag).clip(0)]).all(1)]
        apart = np.hypot(*(abs(each[rows] - each[rows - lag]) for each in (shifts, swept)))
        distinct[rows[apart < ICP.same_fit]] = False
    return distinct


def _neighbour_hints(jigsaw: Jigsaw) -> np.ndarray:
    numbers = {piece.id: number for number, piece in enumerate(jigsaw.survey.pieces)}
    hints = np.zeros((jigsaw.size, jigsaw.size), int)
    for hint in jigsaw.survey.constraints:
        if hint.kind in ("next to", "not next to"):
            one, other = (numbers[name] for name in hint.pieces)
            hints[one, other] = hints[other, one] = 1 if hint.kind == "next to" else -1
    return hints


def _directed(
    pairings: Pairings, odds: np.ndarray, wear: np.ndarray, forbidden: np.ndarray
) -> DirectedMatches:
    size = len(forbidden)
    rows, sides = np.tile(np.arange(len(odds)), 2), np.repeat([0, 1], len(odds))
    pairs = pairings.pieces[rows, sides] * size + pairings.pieces[rows, 1 - sides]
    order = np.argsort(pairs, kind="stable")
    rows, sides, pairs = rows[order], sides[order], pairs[order]
    hosts, guests = np.divmod(pairs, size)
    anchors = pairings.anchors + pairings.outwards * wear[:, None, None]
    lengths, bits = abs(np.diff(anchors)[..., 0]), _arc_bits(pairings.arcs)
    merits = np.where(forbidden[hosts, guests], -np.inf, odds[rows])
    offers = best_of_each(hosts, merits, MATCHING.max_offers)
    keys = np.random.default_rng(0).integers(2**62, size=pairings.groups.max(initial=0) + 1)
    return DirectedMatches(
        first=np.searchsorted(pairs, np.arange(size * size + 1)),
        pairing=rows,
        host=hosts,
        guest=guests,
        reverse=np.argsort(order)[rows + (1 - sides) * len(odds)],
        host_anchors=anchors[rows, sides],
        guest_anchors=anchors[rows, 1 - sides],
        host_arc=bits[rows, sides],
        guest_arc=bits[rows, 1 - sides],
        slack=np.diff(lengths)[rows, 0] ** 2 / 2,
        odds=odds[rows],
        key=keys[pairings.groups[rows]],
        first_offer=np.searchsorted(hosts[offers], np.arange(size + 1)),
        offers=offers,
        forbidden=forbidden,
    )


def _arc_bits(arcs: np.ndarray) -> np.ndarray:
    """Each arc of a contour as a mask of 64 bits, so that a clash between two is one AND."""
    along = ((np.arange(64) + 0.5) / 64 - arcs[..., :1]) % 1 / np.diff(arcs)
    inside = (along > MATCHING.arc_trim) & (along < 1 - MATCHING.arc_trim)
    return np.packbits(inside, axis=-1).view(np.int64)[..., 0]
