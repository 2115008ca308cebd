"""Cutting the pieces out of a picture."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from skimage.measure import find_contours

from pf_cad.errors import InputError
from pf_cad.limits import MOST_FRAGMENTS

LEAST_CONTRAST = 14  # in any of red, green and blue, from the background
PLAIN = 0.7  # the share of a scan's border that must be background
NOISIEST = 8.0
SMALLEST = 50  # pixels
DUST = 0.002  # of the largest piece
BACKGROUND_SAMPLES = 150  # along the longer side
MARGIN = 3


class Cutout(NamedTuple):
    outline: np.ndarray  # (points, 2) in pixels from the top left, with y down
    pixels: np.ndarray  # RGBA, spanning the outline's bounding box
    is_cut_off: bool


def cut_out(pixels: np.ndarray) -> tuple[list[Cutout], int]:
    """The pieces, from the top down, and how many specks were left out."""
    is_scan = bool((pixels[..., 3] > 127).all())
    solid = _unlike_background(pixels[..., :3]) if is_scan else pixels[..., 3] > 127
    labels, _ = ndimage.label(ndimage.binary_fill_holes(solid))
    areas = np.bincount(labels.ravel())[1:]
    kept = areas >= max(SMALLEST, DUST * areas.max(initial=0))
    if not kept.any():
        raise InputError("shows no fragment; give one that stands out from the background")
    if kept.sum() > MOST_FRAGMENTS:
        raise InputError(
            f"shows {kept.sum()} fragments, and the limit is {MOST_FRAGMENTS}; split it"
        )
    return list(_cutouts(pixels, labels, kept, is_scan)), int((~kept).sum())


def _cutouts(
    pixels: np.ndarray, labels: np.ndarray, kept: np.ndarray, is_scan: bool
) -> Iterator[Cutout]:
    boxes = ndimage.find_objects(labels)
    for number in np.flatnonzero(kept):
        rows, columns = box = boxes[number]
        own = labels[box] == number + 1
        soft = ndimage.gaussian_filter(np.pad(own, MARGIN).astype(np.float32), 0.7)
        if not (contours := find_contours(soft, 0.5)):
            continue  # a hair
        shape = shapely.Polygon(max(contours, key=len)[:, ::-1] + 0.5 - MARGIN).simplify(0.3)
        left, top, right, bottom = np.rint(shape.bounds).astype(int).clip(0)
        picture = np.dstack([pixels[box][..., :3], own * np.uint8(255)])
        at_border = any(
            each.start == 0 or each.stop == size
            for each, size in zip(box, labels.shape, strict=True)
        )
        outline = shapely.get_coordinates(shape)[:-1] + np.array([columns.start, rows.start])
        yield Cutout(
            outline,
            picture[top : bottom + 1 * (bottom == top), left : right + 1 * (right == left)],
            is_scan and at_border,
        )


def has_plain_background(colours: np.ndarray, least: float = PLAIN) -> bool:
    return _background(colours, least) is not None


def _background(colours: np.ndarray, least: float = PLAIN) -> tuple[np.ndarray, float] | None:
    """What the border shows, which may shade smoothly; and the least contrast that stands out."""
    height, width, _ = colours.shape
    stride = max(max(height, width) // BACKGROUND_SAMPLES, 1)
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in (height, width))
    samples = colours[::stride, ::stride].astype(np.float32)
    terms = np.stack(np.broadcast_arrays(*_terms(x[::stride], y[::stride, None])), -1)
    border = ~np.pad(np.ones(np.maximum(np.array(samples.shape[:2]) - 2, 0), bool), 1)[
        : len(samples), : samples.shape[1]
    ]
    misses = abs(samples - np.median(samples[border], 0)).max(-1)
    for _ in range(4):
        plain = misses <= max(LEAST_CONTRAST, 4 * np.median(misses[border]))
        fit = np.linalg.lstsq(terms[plain], samples[plain], rcond=1e-4)[0]
        misses = abs(samples - terms @ fit).max(-1)
    noise = float(np.median(misses[border]))
    contrast = max(LEAST_CONTRAST, 4 * noise)
    sides = [
        (each <= contrast).mean() for each in (misses[0], misses[-1], misses[:, 0], misses[:, -1])
    ]
    is_plain = noise <= NOISIEST and np.mean(sides) >= least and min(sides) > 0.5
    return (fit, contrast) if is_plain else None


def _unlike_background(colours: np.ndarray) -> np.ndarray:
    if (found := _background(colours)) is None:
        raise InputError(
            "has no transparency, and no plain background all round; cut the pieces out"
        )
    (fit, contrast), (height, width, _) = found, colours.shape
    y, x = (np.linspace(-1, 1, size, dtype=np.float32) for size in (height, width))
    unlike = np.zeros((height, width), np.float32)
    for channel, weights in enumerate(fit.T):
        background = sum(w * term for w, term in zip(weights, _terms(x, y[:, None]), strict=True))
        unlike += (colours[..., channel] - background) ** 2
    solid = ndimage.binary_fill_holes(unlike > 2 * contrast**2)
    # Blur and JPEG spread a piece's colour outwards. Its edge is where half of the contrast is.
    is_fringe = ~ndimage.minimum_filter(solid, 5) & (4 * unlike < ndimage.maximum_filter(unlike, 5))
    return ndimage.binary_opening(ndimage.binary_fill_holes(solid & ~is_fringe), np.ones((3, 3)))


def _terms(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    return [np.ones_like(x), x, x * x, y, y * y, x * y]
