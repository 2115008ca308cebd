"""A fragment's picture at the scale at which it is compared with its neighbours'."""

import numpy as np
from PIL import Image
from scipy.ndimage import binary_erosion, gaussian_filter

from pf_cad.geometry import as_complex
from pf_cad.imaging.colour import FRINGE, bleed_colours, pixels_of
from pf_cad.imaging.continuation import patch_points, pixels_at
from pf_cad.model import Piece

FINENESS = 2  # pixels that are kept, to each that is compared
BLUR = 0.35  # pixels, as in the pictures that `continuation` learned from
MARGIN = 2  # pixels at the edge, whose chips and shadows are no lines of the painting


class Painting:
    """A piece's picture, seen through pixels of this size in the drawing."""

    def __init__(self, piece: Piece, pixel: float) -> None:
        outline, picture = as_complex(piece.outline), Image.fromarray(pixels_of(piece))
        self.corner = complex(outline.real.min(), outline.imag.max())  # the top left
        extent = np.array([np.ptp(outline.real), np.ptp(outline.imag)])
        width, height = np.ceil(extent / pixel * FINENESS).astype(int).tolist()
        self._scales = (width, height) / extent
        pixels = np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR))
        colours = bleed_colours(pixels, FRINGE * max(width / picture.width, 1))
        self._fine = gaussian_filter(colours.astype(np.float32), BLUR * FINENESS, axes=(0, 1))
        coarse = np.s_[FINENESS // 2 :: FINENESS, FINENESS // 2 :: FINENESS]
        self.colours = self._fine[coarse]
        self.is_inside = binary_erosion(pixels[..., 3][coarse] > 127, iterations=MARGIN)

    def patches(self, points: np.ndarray, inwards: np.ndarray) -> np.ndarray:
        """The patches behind some points of the outline, as `continuation.describe` takes them."""
        offsets = points - self.corner
        origins = offsets.real * self._scales[0] - 1j * offsets.imag * self._scales[1]
        return pixels_at(self._fine, patch_points(origins, -1j * FINENESS * inwards.conj()))
