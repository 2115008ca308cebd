"""Pairings: the ways in which two fragments might meet, before anything has weighed them."""

from typing import NamedTuple

import numpy as np

from pf_cad.geometry import unit

GLOBAL_FEATURES = 6  # the last features of each pairing, which describe the whole jigsaw


class Pairings(NamedTuple):
    """A table of pairings. The second axis is the two pieces, and the third the seam's ends."""

    pieces: np.ndarray  # (rows, 2)
    anchors: np.ndarray  # (rows, 2, 2) points of each piece that would meet those of the other
    outwards: np.ndarray  # like anchors: the direction in which erosion took each of them back
    arcs: np.ndarray  # (rows, 2, 2) where the seam starts and ends, as shares of the perimeter
    edges: np.ndarray  # (rows, 2) the edges of `Jigsaw.shapes` on which it mostly lies
    groups: np.ndarray  # (rows,) equal for rows that differ too little for a search to try both
    features: np.ndarray  # (rows, features)

    @property
    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """The turn and the shift of each second piece, in the frame of the first."""
        chords, middles = np.diff(self.anchors)[..., 0], self.anchors.mean(2)
        turns = unit(chords[:, 0] * chords[:, 1].conj())
        return turns, middles[:, 0] - middles[:, 1] * turns

    def where(self, chosen: np.ndarray) -> "Pairings":
        """The chosen rows."""
        return Pairings(*(column[chosen] for column in self))

    def residuals(self, turns: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The offsets between anchors under these poses, and their derivatives by the wear."""
        turn = turns[self.pieces][..., None]
        placed = self.anchors * turn + shifts[self.pieces][..., None]
        return np.diff(placed, axis=1)[:, 0], np.diff(self.outwards * turn, axis=1)[:, 0]


def global_columns(values: list[float], rows: int) -> np.ndarray:
    """Features of the whole jigsaw, repeated as columns for so many pairings."""
    return np.broadcast_to(np.array(values, np.float32), (rows, len(values)))


def best_of_each(labels: np.ndarray, merits: np.ndarray, most: int) -> np.ndarray:
    """The indices of the best so many of each label, by label and then best first, if finite."""
    order = np.lexsort((-merits, labels))
    ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return order[(ranks < most) & np.isfinite(merits[order])]
