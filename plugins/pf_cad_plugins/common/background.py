"""Fitting the plain background of a scan, which also tells a scan from a photo of a room."""

from typing import NamedTuple

import numpy as np

MIN_CONTRAST = 14  # in any of red, green and blue, from the background
NOISE_TO_CONTRAST = 4  # a pixel stands out at this many times the median residual
NOISIEST = 8.0  # the largest median residual of a plain background
PLAIN_SHARE = 0.7  # of a scan's border, which must be background
SAMPLES = 150  # along the longer side
REFITS = 4


class Background(NamedTuple):
    """A quadratic surface for each of red, green and blue, which allows for uneven light."""

    coefficients: np.ndarray  # (terms, RGB)
    contrast: float  # the least difference from it that stands out

    def squared_distances(self, colours: np.ndarray) -> np.ndarray:
        """How far each of (rows, columns, RGB) pixels is from the background, squared."""
        y, x = _coordinates(colours)
        squares = np.zeros(colours.shape[:2], np.float32)
        for channel, weights in enumerate(self.coefficients.T):
            terms = zip(weights, _quadratic_terms(x, y[:, None]), strict=True)
            squares += (colours[..., channel] - sum(weight * term for weight, term in terms)) ** 2
        return squares


def fit_background(colours: np.ndarray, least_share: float = PLAIN_SHARE) -> Background | None:
    """The background of (rows, columns, RGB) pixels, by trimmed least squares from their border.

    It is None unless the background is plain, and makes up `least_share` of the border.
    """
    stride = max(max(colours.shape[:2]) // SAMPLES, 1)
    y, x = _coordinates(colours)
    samples = colours[::stride, ::stride].astype(np.float32)
    terms = np.stack(np.broadcast_arrays(*_quadratic_terms(x[::stride], y[::stride, None])), -1)
    border = np.ones(samples.shape[:2], bool)
    border[1:-1, 1:-1] = False
    residuals = abs(samples - np.median(samples[border], 0)).max(-1)
    for _ in range(REFITS):
        inliers = residuals <= max(MIN_CONTRAST, NOISE_TO_CONTRAST * np.median(residuals[border]))
        coefficients = np.linalg.lstsq(terms[inliers], samples[inliers], rcond=1e-4)[0]
        residuals = abs(samples - terms @ coefficients).max(-1)
    noise = float(np.median(residuals[border]))
    contrast = max(MIN_CONTRAST, NOISE_TO_CONTRAST * noise)
    sides = residuals[0], residuals[-1], residuals[:, 0], residuals[:, -1]
    shares = [(side <= contrast).mean() for side in sides]
    is_plain = noise <= NOISIEST and np.mean(shares) >= least_share and min(shares) > 0.5
    return Background(coefficients, contrast) if is_plain else None


def _coordinates(colours: np.ndarray) -> list[np.ndarray]:
    """The y of each row and the x of each column, from -1 to 1."""
    return [np.linspace(-1, 1, size, dtype=np.float32) for size in colours.shape[:2]]


def _quadratic_terms(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    return [np.ones_like(x), x, x * x, y, y * y, x * y]
