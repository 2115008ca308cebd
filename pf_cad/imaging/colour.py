"""Whether a picture runs on across a joint, from the colours on its two sides."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage.color import rgb2lab

from pf_cad.geometry import as_complex
from pf_cad.model import Piece

FRINGE = 1.5  # pixels at a piece's edge, which have taken colour from the background
USUAL_STEP = 5.0  # in CIELAB, across a true joint
SURPRISES = 0.15  # the share of a true joint along which the picture changes anyway
LEAST_STEP = 0.6  # that noise alone makes between two pixels
MOST_SAMPLES = 400


def pixels_of(piece: Piece) -> np.ndarray:
    """(rows, columns, RGBA), from the top left of its outline's bounding box."""
    assert piece.picture is not None
    return np.asarray(Image.open(io.BytesIO(piece.picture)).convert("RGBA"))


def bled(pixels: np.ndarray, fringe: float = FRINGE) -> np.ndarray:
    """RGB, in which the fringe and all beyond it take the nearest sound colour."""
    depth = distance_transform_edt(np.pad(pixels[..., 3] > 127, 1))[1:-1, 1:-1]
    unsound = depth < min(fringe, depth.max())
    rows, columns = distance_transform_edt(unsound, return_distances=False, return_indices=True)
    return pixels[rows, columns, :3]


def colours_at(piece: Piece, points: np.ndarray) -> np.ndarray:
    """CIELAB, just inside the piece at evenly spaced points of its outline."""
    pixels, outline = bled(pixels_of(piece)), as_complex(piece.outline)
    across = (points.real - outline.real.min()) / np.ptp(outline.real) * pixels.shape[1]
    down = (outline.imag.max() - points.imag) / np.ptp(outline.imag) * pixels.shape[0]
    spacing = np.median(np.hypot(np.diff(across), np.diff(down)))
    smooth = gaussian_filter(pixels / 255, spacing / 4, axes=(0, 1))
    rows, columns = (
        each.astype(int).clip(0, size - 1)
        for each, size in zip((down, across), pixels.shape, strict=False)
    )
    return rgb2lab(smooth[rows, columns])


def commonness(colours: np.ndarray, everywhere: np.ndarray) -> np.ndarray:
    """How well each colour would agree with one taken at random."""
    samples = everywhere[:: len(everywhere) // MOST_SAMPLES + 1]
    return _nearness(colours[:, None], samples).mean(1) + 1 / len(samples)


def agreement(one: np.ndarray, other: np.ndarray, common: np.ndarray) -> np.ndarray:
    """The log-odds that two colours meet. White beside white says little, if most is white."""
    return np.log(SURPRISES + (1 - SURPRISES) * _nearness(one, other) / common)


def _nearness(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.exp(_log_nearness(((one - other) ** 2).sum(-1) / USUAL_STEP**2))


def _log_nearness(squares: np.ndarray) -> np.ndarray:
    """With a heavy tail, since a picture has edges of its own."""
    return -2 * np.log1p(squares)


def step_surprises(edges: np.ndarray, inner: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(edges, others): how unlike each edge's own last step the step to each other edge would be.

    All are (count, pixels, CIELAB). Where a picture is smooth, a small step is already a surprise.
    """
    steps = edges - inner
    spreads = np.einsum("npi,npj->nij", steps, steps) / steps.shape[1] + LEAST_STEP**2 * np.eye(3)
    whiten = np.linalg.cholesky(np.linalg.inv(spreads)).astype(np.float32)
    expected, flat = (edges + steps / 2) @ whiten, others.reshape(-1, 3).T
    surprises = np.empty((len(edges), len(others)), np.float32)
    for number, (matrix, own) in enumerate(zip(whiten, expected, strict=True)):
        misses = (matrix.T @ flat).reshape(3, *others.shape[:2]) - own.T[:, None]
        surprises[number] = -_log_nearness((misses**2).sum(0) / 4).mean(1)
    return surprises
