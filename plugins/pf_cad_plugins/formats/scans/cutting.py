"""Cutting the pieces out of a picture."""

from itertools import compress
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
CHIP = 0.0005  # of the smallest piece; a blob that is larger, yet under DUST, may be a piece too
HOLE = 0.01  # of its piece
NECKS = (0.06, 0.12, 0.24)  # half widths, against the largest circle in the piece
BACKGROUND_SAMPLES = 150  # along the longer side
MARGIN = 3

CUT_OFF = "cut-off", "touches the picture's edge, so may be cut off"
TOUCHING = "touching", "has a narrow neck, so may be two pieces that touch"
HAS_HOLE = "hole", "has a hole, which was filled"
LIKE_BACKGROUND = "hole", "has a hole, or else the background's colour, which is cut from its edges"


class Cutout(NamedTuple):
    outline: np.ndarray  # (points, 2) in pixels from the top left, with y down
    pixels: np.ndarray  # RGBA, spanning the outline's bounding box
    doubts: tuple[tuple[str, str], ...] = ()  # the code and the cause of each


class Cut(NamedTuple):
    cutouts: list[Cutout]  # from the top down
    chips: tuple[tuple[int, int], ...] = ()  # where blobs lie that are neither pieces nor dust
    specks: int = 0
    is_scan: bool = False


def cut_out(pixels: np.ndarray) -> Cut:
    is_scan = bool((pixels[..., 3] > 127).all())
    solid, seen = _unlike_background(pixels[..., :3]) if is_scan else (pixels[..., 3] > 127,) * 2
    labels, count = ndimage.label(solid)
    if is_scan:  # what was too thin to survive trimming is counted too
        thin, _ = ndimage.label(seen & ~ndimage.binary_propagation(solid, mask=seen | solid))
        labels[thin > 0] = thin[thin > 0] + count
    areas, boxes = np.bincount(labels.ravel())[1:], ndimage.find_objects(labels)
    kept = areas >= max(SMALLEST, DUST * areas.max(initial=0))
    kept[count:] = False
    if kept.sum() > MOST_FRAGMENTS:
        raise InputError(
            f"shows {kept.sum()} fragments, and the limit is {MOST_FRAGMENTS}; split it"
        )
    cutouts = []
    for number in np.flatnonzero(kept):
        box = boxes[number]
        if cutout := _cutout(pixels, labels[box] == number + 1, seen[box], box, is_scan):
            cutouts.append(cutout)
        else:
            kept[number] = False
    if not cutouts:
        raise InputError("shows no fragment; give one that stands out from the background")
    smallest = areas[kept].min()
    is_chip = ~kept & (areas >= min(max(SMALLEST, CHIP * smallest), smallest / 10))
    chips = tuple(
        ((columns.start + columns.stop) // 2, (rows.start + rows.stop) // 2)
        for rows, columns in compress(boxes, is_chip)
    )
    return Cut(cutouts, chips, int((~kept & ~is_chip).sum()), is_scan)


def _cutout(
    pixels: np.ndarray, blob: np.ndarray, seen: np.ndarray, box: tuple[slice, slice], is_scan: bool
) -> Cutout | None:
    """None for a hair. `blob`, and what is `seen` to differ from the background, span the box."""
    own, (rows, columns) = ndimage.binary_fill_holes(blob), box
    soft = ndimage.gaussian_filter(np.pad(own, MARGIN).astype(np.float32), 0.7)
    if not (contours := find_contours(soft, 0.5)):
        return None
    shape = shapely.Polygon(max(contours, key=len)[:, ::-1] + 0.5 - MARGIN).simplify(0.3)
    left, top, right, bottom = np.rint(shape.bounds).astype(int).clip(0)
    picture = np.dstack([pixels[box][..., :3], own * np.uint8(255)])
    doubts = []
    if is_scan and any(
        each.start == 0 or each.stop == size for each, size in zip(box, pixels.shape, strict=False)
    ):
        doubts.append(CUT_OFF)
    gaps = np.bincount(ndimage.label(own & ~seen)[0].ravel())[1:]
    if gaps.max(initial=0) >= max(SMALLEST, HOLE * own.sum()):
        doubts.append(LIKE_BACKGROUND if is_scan else HAS_HOLE)
    if _has_neck(shape):
        doubts.append(TOUCHING)
    return Cutout(
        shapely.get_coordinates(shape)[:-1] + np.array([columns.start, rows.start]),
        picture[top : bottom + 1 * (bottom == top), left : right + 1 * (right == left)],
        tuple(doubts),
    )


def _has_neck(shape: shapely.Polygon) -> bool:
    """Whether it has two parts, each far wider than what joins them."""
    radius = shapely.maximum_inscribed_circle(shape).length
    for neck in NECKS:
        parts = shapely.get_parts(shape.buffer(-neck * radius))
        if (~shapely.is_empty(shapely.buffer(parts, -2 * neck * radius))).sum() > 1:
            return True
    return False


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


def _unlike_background(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pieces, with their holes filled; and each pixel that stands out."""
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
    solid = ndimage.binary_fill_holes(seen := unlike > 2 * contrast**2)
    # Blur and JPEG spread a piece's colour outwards. Its edge is where half of the contrast is.
    is_fringe = ~ndimage.minimum_filter(solid, 5) & (4 * unlike < ndimage.maximum_filter(unlike, 5))
    trimmed = ndimage.binary_fill_holes(solid & ~is_fringe)
    return ndimage.binary_opening(trimmed, np.ones((3, 3))), seen


def _terms(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    return [np.ones_like(x), x, x * x, y, y * y, x * y]
