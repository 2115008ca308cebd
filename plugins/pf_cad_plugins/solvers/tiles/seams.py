"""How well every tile fits beside every other, and the measure of that for clean edges."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab

NOISE_FLOOR = 0.02  # of a seam's cost; differences below it are noise
MAX_SAMPLES = 64  # along an edge
MIN_STEP = 0.6  # in CIELAB, that noise alone makes between two pixels
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
BUDDY_AFFINITY = 0.1  # above it, a seam counts in choosing between colour and brightness
CLEAR_LEAD = 0.25


class Seams(NamedTuple):
    """The seams that each two tiles would make.

    `costs[side, a, b]` is the dissimilarity of b lying to the right of a (side 0) or below it (1).
    `affinities[side, a, b]` is above 0 for a likely pair, with b right, below, left or above.
    """

    costs: np.ndarray
    affinities: np.ndarray
    clear: float  # the affinity from which a seam can be trusted

    @classmethod
    def of(cls, costs: np.ndarray, affinities: np.ndarray, clear: float) -> "Seams":
        """The seams with these affinities to the right and below."""
        return cls(costs, np.ascontiguousarray(np.r_[affinities, affinities.mT]), clear)

    def along(self, table: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A table's values for a grid's side-by-side pairs, and for its upper and lower pairs."""
        return table[0, grid[:, :-1], grid[:, 1:]], table[1, grid[:-1], grid[1:]]

    def cost(self, grid: np.ndarray) -> float:
        """The total cost of a grid's seams."""
        return float(sum(each.sum() for each in self.along(self.costs, grid)))

    def segments(self, grid: np.ndarray, least: float = 0.0, with_flat: bool = False) -> np.ndarray:
        """A label for each place, shared by all that affinities above `least` join it to.

        `with_flat` also joins neighbours of one flat colour.
        """
        across, down = (
            (lead > least) | (with_flat & (cost < NOISE_FLOOR))
            for lead, cost in zip(
                self.along(self.affinities, grid), self.along(self.costs, grid), strict=True
            )
        )
        links = np.zeros(2 * np.array(grid.shape) - 1, bool)
        links[::2, ::2], links[::2, 1::2], links[1::2, ::2] = True, across, down
        return ndimage.label(links)[0][::2, ::2]


def seams_by_gradient(tiles: np.ndarray) -> Seams:
    """The seams of (tiles, rows, columns, RGB) bytes, by colour or else by brightness alone.

    An affinity is a pair's lead in log cost over the second-best match of either tile.
    """

    def seams_of(pixels: np.ndarray) -> Seams:
        costs = np.stack([_seam_costs(pixels), _seam_costs(pixels.swapaxes(1, 2))])
        logs = np.log(costs + NOISE_FLOOR)
        rivals = (np.partition(logs, 1, axis).take([1], axis) for axis in (1, 2))
        return Seams.of(costs, sum(rivals) - 2 * logs, CLEAR_LEAD)

    greys = np.rint(tiles @ LUMA).astype(np.uint8)[..., None].repeat(3, 3)
    return max(map(seams_of, (tiles, greys)), key=lambda s: (s.affinities > BUDDY_AFFINITY).sum())


def _seam_costs(tiles: np.ndarray) -> np.ndarray:
    """(tiles, tiles): the cost of the second lying to the right of the first, as both see it."""
    samples = tiles[:, :: -(-tiles.shape[1] // MAX_SAMPLES), [0, 1, -2, -1]]
    first, second, inner, last = np.moveaxis(rgb2lab(samples).astype(np.float32), 2, 0)
    costs = _gradient_costs(last, inner, first) + _gradient_costs(first, second, last).T
    np.fill_diagonal(costs, 1e3)
    return costs


def _gradient_costs(edges: np.ndarray, inner: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(edges, others): how unlike each edge's own last step the step to each other edge would be.

    This is Mahalanobis gradient compatibility (Gallagher, 2012), with a heavy tail since a picture
    has edges of its own. All arguments are (count, pixels, CIELAB).
    """
    steps = edges - inner
    covariances = np.einsum("npi,npj->nij", steps, steps) / steps.shape[1]
    covariances = covariances + MIN_STEP**2 * np.eye(3)
    whiten = np.linalg.cholesky(np.linalg.inv(covariances)).astype(np.float32)
    expected, flat = (edges + steps / 2) @ whiten, others.reshape(-1, 3).T
    costs = np.empty((len(edges), len(others)), np.float32)
    for number, (matrix, own) in enumerate(zip(whiten, expected, strict=True)):
        residuals = (matrix.T @ flat).reshape(3, *others.shape[:2]) - own.T[:, None]
        costs[number] = (2 * np.log1p((residuals**2).sum(0) / 4)).mean(1)
    return costs
