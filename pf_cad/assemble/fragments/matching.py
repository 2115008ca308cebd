"""Pairwise matching: weighing each pairing by shape, colour and hints, and keeping the best."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.fragments.config import MATCHING
from pf_cad.assemble.fragments.curved import curved_pairings
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.assemble.fragments.straight import straight_pairings
from pf_cad.assemble.fragments.weights import Perceptron, apply
from pf_cad.imaging.colour import colours_at, match_log_ratio, mean_similarity

BELIEF_COLUMNS = 5
PAIRINGS_PER_PASS = 20_000  # when colours are compared, to bound memory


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
    colour_odds: np.ndarray  # log-odds to add to those
    wear: np.ndarray  # on each side
    hints: np.ndarray  # (pieces, pieces) 1 for "next to", and -1 for "not next to"
    directed: DirectedMatches

    @classmethod
    def of(
        cls, jigsaw: Jigsaw, pairings: Pairings, pairs: Perceptron, beliefs: np.ndarray | None
    ) -> "Matches":
        """The best pairings of each two pieces, by a perceptron, the colours and the hints."""
        odds, wear = apply(pairs, with_beliefs(pairings, beliefs)).T
        # Straight pieces are pulled tight: only a whole layout shows how much they have lost.
        wear = wear.clip(0, MATCHING.max_wear if jigsaw.setting == "curved" else 0)
        colours, hints = _colour_odds(jigsaw, pairings, wear), _neighbour_hints(jigsaw)
        total = odds + colours + MATCHING.hint_worth / 2 * (hints > 0)[*pairings.pieces.T]
        merits = np.where(total > MATCHING.hopeless_odds, total, -np.inf)
        pair = np.sort(pairings.pieces) @ [jigsaw.size, 1]
        kept = _best_of_each(pair, merits, MATCHING.max_per_pair)
        pairings = pairings.where(kept)
        directed = _directed(pairings, total[kept], wear[kept], hints < 0)
        return cls(pairings, odds[kept], colours[kept], wear[kept], hints, directed)


def find_pairings(jigsaw: Jigsaw, is_over: Callable[[], bool] = lambda: False) -> Pairings:
    """Every way for two of a jigsaw's pieces to meet, with its features."""
    if jigsaw.setting == "straight":
        return straight_pairings(jigsaw)
    return curved_pairings(jigsaw, is_over)


def with_beliefs(pairings: Pairings, beliefs: np.ndarray | None) -> np.ndarray:
    """The perceptron's inputs: the features, and a network's beliefs about the two edges or 0."""
    columns = np.zeros((len(pairings.edges), BELIEF_COLUMNS), np.float32)
    if beliefs is not None:
        one, other = pairings.edges.T
        met = (beliefs[one, other] + beliefs[other, one]).clip(min=-28) / 2
        alone = np.sort(beliefs.diagonal()[pairings.edges].clip(min=-8))
        columns[:] = np.c_[np.ones(len(met)), met / 3, 3 * np.exp(met), alone / 3]
    return np.c_[pairings.features, columns]


def _colour_odds(jigsaw: Jigsaw, pairings: Pairings, wear: np.ndarray) -> np.ndarray:
    """The log-odds that the picture runs on across each seam, or 0 if a piece has no picture."""
    contours, pieces = jigsaw.bodies, jigsaw.survey.pieces
    odds = np.zeros(len(wear))
    painted = np.array([bool(piece.picture) for piece in pieces])
    if painted.sum() < 2:
        return odds
    colours = np.zeros((len(contours.points), 3), np.float32)
    owners = jigsaw.point_pieces
    for number in np.flatnonzero(painted).tolist():
        points = (jigsaw.contour(number) + jigsaw.centres[number]) * jigsaw.length_scale
        colours[owners == number] = colours_at(pieces[number], points)
    common = mean_similarity(colours, colours[painted[owners]])
    counts = np.diff(contours.first)
    shares = (np.arange(MATCHING.colour_samples) + 0.5) / MATCHING.colour_samples
    rows = np.flatnonzero(painted[pairings.pieces].all(1))
    for part in np.array_split(rows, len(rows) // PAIRINGS_PER_PASS + 1):
        arcs, own = pairings.arcs[part], pairings.pieces[part, :, None]
        along = arcs[..., :1] + np.diff(arcs) * np.stack([shares, shares[::-1]])
        points = contours.first[own] + np.rint(along * counts[own]).astype(int) % counts[own]
        one, other = points.swapaxes(0, 1)
        samples = match_log_ratio(
            colours[one], colours[other], np.sqrt(common[one] * common[other])
        )
        lengths = (np.diff(arcs) * contours.perimeter[own]).min((1, 2))
        odds[part] = samples.mean(1) * lengths / (MATCHING.colour_correlation + 6 * wear[part])
    return odds


def _neighbour_hints(jigsaw: Jigsaw) -> np.ndarray:
    numbers = {piece.id: number for number, piece in enumerate(jigsaw.survey.pieces)}
    hints = np.zeros((jigsaw.size, jigsaw.size), int)
    for hint in jigsaw.survey.constraints:
        if hint.kind in ("next to", "not next to"):
            one, other = (numbers[name] for name in hint.pieces)
            hints[one, other] = hints[other, one] = 1 if hint.kind == "next to" else -1
    return hints


def _best_of_each(labels: np.ndarray, merits: np.ndarray, most: int) -> np.ndarray:
    """The indices of the best so many of each label, by label and then best first, if finite."""
    order = np.lexsort((-merits, labels))
    ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return order[(ranks < most) & np.isfinite(merits[order])]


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
    offers = _best_of_each(hosts, merits, MATCHING.max_offers)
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
