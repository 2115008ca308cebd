"""Segmenting a picture into fragments, by its alpha channel or by background subtraction."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from skimage.measure import find_contours

from pf_cad.errors import InputError
from pf_cad.limits import MOST_FRAGMENTS
from pf_cad_plugins.common.background import fit_background

SMALLEST_AREA = 50  # pixels
DUST_SHARE = 0.002  # of the largest piece; a smaller blob is no piece
CHIP_SHARE = 0.0005  # of the smallest piece; a larger blob that is no piece needs review
HOLE_SHARE = 0.01  # of its piece; a larger hole needs review
NECK_WIDTHS = (0.06, 0.12, 0.24)  # half widths, against the largest circle in the piece
MARGIN, SMOOTHING, SIMPLIFICATION = 3, 0.7, 0.3  # pixels, in tracing an outline

CUT_OFF = "cut-off", "touches the picture's edge, so may be cut off"
TOUCHING = "touching", "has a narrow neck, so may be two pieces that touch"
HAS_HOLE = "hole", "has a hole, which was filled"
LIKE_BACKGROUND = "hole", "has a hole, or else the background's colour, which is cut from its edges"


class Cutout(NamedTuple):
    """One fragment that was found in a picture."""

    outline: np.ndarray  # (points, 2) in pixels from the top left, with y down
    pixels: np.ndarray  # RGBA, spanning the outline's bounding box
    doubts: tuple[tuple[str, str], ...] = ()  # the code and the cause of each


class Segmentation(NamedTuple):
    """The fragments in one picture, and the blobs that were left out."""

    cutouts: list[Cutout]  # from the top down
    chips: tuple[tuple[int, int], ...] = ()  # where blobs lie that are neither pieces nor dust
    specks: int = 0  # how many blobs were taken for dust
    is_scan: bool = False  # it has no transparency


def segment(pixels: np.ndarray) -> Segmentation:
    """The fragments in (rows, columns, RGBA) pixels: the foreground's connected components."""
    is_opaque = pixels[..., 3] > 127
    is_scan = bool(is_opaque.all())
    solid, stands_out = _foreground(pixels[..., :3]) if is_scan else (is_opaque, is_opaque)
    labels, count = ndimage.label(solid)
    if is_scan:  # what was too thin to survive trimming is counted too
        thin, _ = ndimage.label(
            stands_out & ~ndimage.binary_propagation(solid, mask=stands_out | solid)
        )
        labels[thin > 0] = thin[thin > 0] + count
    areas, boxes = np.bincount(labels.ravel())[1:], ndimage.find_objects(labels)
    kept = areas >= max(SMALLEST_AREA, DUST_SHARE * areas.max(initial=0))
    kept[count:] = False
    if kept.sum() > MOST_FRAGMENTS:
        raise InputError(
            f"shows {kept.sum()} fragments, and the limit is {MOST_FRAGMENTS}; split it"
        )
    cutouts = []
    for number in np.flatnonzero(kept):
        box = boxes[number]
        if cutout := _cutout(pixels, labels[box] == number + 1, stands_out[box], box, is_scan):
            cutouts.append(cutout)
        else:
            kept[number] = False
    if not cutouts:
        raise InputError("shows no fragment; give one that stands out from the background")
    smallest = areas[kept].min()
    is_chip = ~kept & (areas >= min(max(SMALLEST_AREA, CHIP_SHARE * smallest), smallest / 10))
    chips = tuple(
        ((columns.start + columns.stop) // 2, (rows.start + rows.stop) // 2)
        for rows, columns in compress(boxes, is_chip)
    )
    return Segmentation(cutouts, chips, int((~kept & ~is_chip).sum()), is_scan)


def _cutout(
    pixels: np.ndarray,
    blob: np.ndarray,
    stands_out: np.ndarray,
    box: tuple[slice, slice],
    is_scan: bool,
) -> Cutout | None:
    """One blob's outline by marching squares, with its pixels, or None if it is too thin to trace.

    The masks `blob` and `stands_out` (from the background) span the box.
    """
    filled, (rows, columns) = ndimage.binary_fill_holes(blob), box
    soft = ndimage.gaussian_filter(np.pad(filled, MARGIN).astype(np.float32), SMOOTHING)
    if not (contours := find_contours(soft, 0.5)):
        return None
    shape = shapely.Polygon(max(contours, key=len)[:, ::-1] + 0.5 - MARGIN).simplify(SIMPLIFICATION)
    left, top, right, bottom = np.rint(shape.bounds).astype(int).clip(0)
    picture = np.dstack([pixels[box][..., :3], filled * np.uint8(255)])
    doubts = []
    if is_scan and any(
        each.start == 0 or each.stop == size for each, size in zip(box, pixels.shape, strict=False)
    ):
        doubts.append(CUT_OFF)
    gaps = np.bincount(ndimage.label(filled & ~stands_out)[0].ravel())[1:]
    if gaps.max(initial=0) >= max(SMALLEST_AREA, HOLE_SHARE * filled.sum()):
        doubts.append(LIKE_BACKGROUND if is_scan else HAS_HOLE)
    if _has_neck(shape):
        doubts.append(TOUCHING)
    return Cutout(
        shapely.get_coordinates(shape)[:-1] + np.array([columns.start, rows.start]),
        picture[top : max(bottom, top + 1), left : max(right, left + 1)],
        tuple(doubts),
    )


def _has_neck(shape: shapely.Polygon) -> bool:
    """Whether the shape has two parts, each far wider than what joins them."""
    radius = shapely.maximum_inscribed_circle(shape).length
    for neck in NECK_WIDTHS:
        parts = shapely.get_parts(shape.buffer(-neck * radius))
        if (~shapely.is_empty(shapely.buffer(parts, -2 * neck * radius))).sum() > 1:
            return True
    return False


def _foreground(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the pieces, with their holes filled, and of every pixel that stands out."""
    if (background := fit_background(colours)) is None:
        raise InputError(
            "has no transparency, and no plain background all round; cut the pieces out"
        )
    squares = background.squared_distances(colours)
    stands_out = squares > 2 * background.contrast**2
    solid = ndimage.binary_fill_holes(stands_out)
    # Blur and JPEG spread a piece's colour outwards. Its edge is where half of the contrast is.
    is_faint = 4 * squares < ndimage.maximum_filter(squares, 5)
    is_fringe = ~ndimage.minimum_filter(solid, 5) & is_faint
    trimmed = ndimage.binary_fill_holes(solid & ~is_fringe)
    return ndimage.binary_opening(trimmed, np.ones((3, 3))), stands_out
