"""The lines of a picture: their directions, and the straight bands that run right across it."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from pf_cad.geometry import unit
from pf_cad.imaging.continuation import TO_YCC

ANGLES = 90  # in half a turn
MOST_BANDS = 2  # directions in one picture
CHROMA_WEIGHT = 2.0  # since paint differs from stains and shading by its hue
CLEAR_SLOPE = 4.0  # levels of 255 a pixel; a steeper one counts for little more
SHORTEST_LINE = 10.0  # pixels; shorter ones count for less
CLEAR_LINE = 0.25  # of a clear slope, on average along a line
LEAST_STRENGTH = 0.15  # of a band: its squared slopes, above those of a usual direction
HARMONICS = 8
FAINT_SLOPE = 1.2
SMALLEST_PATTERN = 40  # pixels of lines; fewer say less about their direction
DIRECTION_ERROR = 0.09  # radians


class Band(NamedTuple):
    """All that runs in one direction across a picture, as a profile at right angles to it."""

    across: complex  # the direction in which the profile runs, with y up
    start: float  # how far that way from the picture's top left it starts, in pixels
    slopes: np.ndarray  # (pixels, 3) of the colours, each up to 1 long
    cover: np.ndarray  # (pixels,) from 0 to 1, by how long the picture is there


def find_bands(colours: np.ndarray, is_inside: np.ndarray) -> list[Band]:
    """The clearest bands of the part of a (rows, columns, RGB) picture that is inside.

    They are the peaks of a Radon transform of its slopes.
    """
    slopes = _slopes(colours)[is_inside]
    slopes /= np.sqrt((abs(slopes) ** 2).sum(1, keepdims=True) + CLEAR_SLOPE**2)
    rows, columns = np.nonzero(is_inside)
    points = columns + 0.5 - 1j * (rows + 0.5)
    if not len(points):
        return []

    def band_at(step: float) -> Band:
        across = np.exp(1j * np.pi * step / ANGLES)
        places = (points * across.conjugate()).real
        bins = np.rint(places - (start := places.min())).astype(int)
        lengths = np.bincount(bins) + SHORTEST_LINE
        sums = [np.bincount(bins, each) for each in (slopes * across.conjugate()).real.T]
        means = gaussian_filter1d(np.column_stack(sums), 0.6, 0) / lengths[:, None]
        return Band(across, start, means, 1 - SHORTEST_LINE / lengths)

    strengths = np.array([(band_at(step).slopes ** 2).sum() for step in range(ANGLES)])
    strengths -= np.median(strengths)
    before, after = np.roll(strengths, 1), np.roll(strengths, -1)
    nearby = np.max([np.roll(strengths, n) for n in range(-8, 9)], 0)
    peaks = np.flatnonzero((strengths == nearby) & (strengths > LEAST_STRENGTH))
    bands = []
    for peak in peaks[np.argsort(-strengths[peaks])[:MOST_BANDS]]:
        bend = 2 * strengths[peak] - before[peak] - after[peak]
        band = band_at(peak + (after[peak] - before[peak]) / (2 * bend + 1e-9))
        smooth = gaussian_filter1d(band.slopes, 1.0, 0)
        sizes = np.linalg.norm(smooth, axis=1, keepdims=True)
        bands.append(band._replace(slopes=smooth * sizes / (sizes**2 + CLEAR_LINE**2)))
    return bands


def line_directions(colours: np.ndarray, is_inside: np.ndarray) -> np.ndarray:
    """How a picture's lines are spread over half a turn, as HARMONICS Fourier coefficients.

    A pixel counts by the coherence of the structure tensor about it, so blank paint gives zeros.
    """
    doubled = (_slopes(colours) ** 2).sum(2) * is_inside
    energy, doubled = (gaussian_filter(each, 3.5)[is_inside] for each in (abs(doubled), doubled))
    weights = (abs(doubled) / (energy + 1e-6)) ** 4 * energy / (energy + FAINT_SLOPE**2)
    orders = np.arange(1, HARMONICS + 1)
    sums = weights @ unit(doubled)[:, None] ** orders
    return sums / (weights.sum() + SMALLEST_PATTERN) * np.exp(-2 * (orders * DIRECTION_ERROR) ** 2)


def _slopes(colours: np.ndarray) -> np.ndarray:
    """The gradients of a picture's brightness and hue, as complex numbers with y up."""
    ycc = colours @ (TO_YCC * np.array([1, CHROMA_WEIGHT, CHROMA_WEIGHT], np.float32))
    right, down = (gaussian_filter(ycc, 0.8, order, axes=(0, 1)) for order in ((0, 1), (1, 0)))
    return right - 1j * down
