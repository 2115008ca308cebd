"""The pixels of a fragment's picture, and its colours along the edge."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage.color import rgb2lab

from pf_cad.geometry import as_complex
from pf_cad.model import Piece

__all__ = ["bleed_colours", "pixels_of"]

FRINGE = 1.5  # pixels at a piece's edge, which have taken colour from the background


def pixels_of(piece: Piece) -> np.ndarray:
    """The picture that a piece carries, as (rows, columns, RGBA) bytes.

    It spans the bounding box of the piece's outline, from the top left. The piece must have one.
    """
    assert piece.picture is not None
    return np.asarray(Image.open(io.BytesIO(piece.picture)).convert("RGBA"))


def bleed_colours(pixels: np.ndarray, fringe: float = FRINGE) -> np.ndarray:
    """An RGBA picture as RGB, with its opaque colours extended outwards (alpha bleeding).

    Transparent pixels, and those within `fringe` pixels of them, take the nearest inner colour.
    """
    depth = distance_transform_edt(np.pad(pixels[..., 3] > 127, 1))[1:-1, 1:-1]
    is_fringe = depth < min(fringe, depth.max())
    rows, columns = distance_transform_edt(is_fringe, return_distances=False, return_indices=True)
    return pixels[rows, columns, :3]


def colours_at(piece: Piece, points: np.ndarray) -> np.ndarray:
    """The CIELAB colours just inside a piece, at evenly spaced points of its outline."""
    pixels, outline = bleed_colours(pixels_of(piece)), as_complex(piece.outline)
    across = (points.real - outline.real.min()) / np.ptp(outline.real) * pixels.shape[1]
    down = (outline.imag.max() - points.imag) / np.ptp(outline.imag) * pixels.shape[0]
    spacing = np.median(np.hypot(np.diff(across), np.diff(down)))
    smooth = gaussian_filter(pixels / 255, spacing / 4, axes=(0, 1))
    rows, columns = (
        each.astype(int).clip(0, size - 1)
        for each, size in zip((down, across), pixels.shape, strict=False)
    )
    return rgb2lab(smooth[rows, columns])
