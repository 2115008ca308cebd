"""Ways in which two fragments might meet, before anything has weighed them."""

from typing import NamedTuple

import numpy as np


class Pairings(NamedTuple):
    """One row for each. The second axis is the two pieces, and the third the seam's two ends."""

    pieces: np.ndarray  # (rows, 2)
    anchors: np.ndarray  # (rows, 2, 2) points of each piece that would meet those of the other
    outwards: np.ndarray  # like anchors: the way in which erosion took each of them back
    arcs: np.ndarray  # (rows, 2, 2) where the seam starts and ends, as shares of the perimeter
    edges: np.ndarray  # (rows, 2) the edges of `Jigsaw.shapes` on which it mostly lies
    groups: np.ndarray  # (rows,) equal for rows that differ too little for a search to try both
    features: np.ndarray  # (rows, features)

    def where(self, chosen: np.ndarray) -> "Pairings":
        return Pairings(*(column[chosen] for column in self))

    def misses(self, turns: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far apart the anchors lie under these poses, and how a unit of wear changes that."""
        turn = turns[self.pieces][..., None]
        placed = self.anchors * turn + shifts[self.pieces][..., None]
        return np.diff(placed, axis=1)[:, 0], np.diff(self.outwards * turn, axis=1)[:, 0]


def context_of(values: list[float], rows: int) -> np.ndarray:
    """What is true of the whole puzzle, as columns beside each row's own."""
    return np.broadcast_to(np.array(values, np.float32), (rows, len(values)))
