"""Line segments, and which of the room's axes each runs along."""

import cv2
import numpy as np

from pf_cad.geometry import evenly_spaced
from pf_cad_plugins.photos.camera import Camera

ENLARGEMENT = 1.6  # the detector passes over short, faint lines, of which a small picture is made
SHORTEST, MOST = 10, 500
MISS = 1.0  # pixels, between a line's end and the way from its middle to its vanishing point


def find_lines(pixels: np.ndarray) -> np.ndarray:
    """(lines, 2 ends, x and y), the longest first."""
    grey = cv2.createCLAHE(2.0, (4, 4)).apply(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    large = cv2.resize(grey, None, fx=ENLARGEMENT, fy=ENLARGEMENT, interpolation=cv2.INTER_CUBIC)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, quant=1.3).detect(large)[0]
    lines = (np.zeros((0, 4)) if found is None else found + 0.5).reshape(-1, 2, 2) / ENLARGEMENT
    at_border = ((lines < 2).all(1) | (lines > np.array(grey.shape[::-1]) - 2).all(1)).any(1)
    lines = lines[(lengths_of(lines) > SHORTEST) & ~at_border].astype(float)
    return lines[np.argsort(-lengths_of(lines), kind="stable")[:MOST]]


def lengths_of(lines: np.ndarray) -> np.ndarray:
    return np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)


def misses(centred: np.ndarray, focal: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(..., axes, lines) in pixels and with a sign, for lines about the principal point."""
    middle, half = centred.mean(1).T, (centred[:, 1] - centred[:, 0]).T / 2
    x, y = (axes[..., n, None] * focal[..., None, None] - axes[..., 2:] * middle[n] for n in (0, 1))
    return (x * half[1] - y * half[0]) / np.sqrt(x * x + y * y + 1e-9)


def axes_of(lines: np.ndarray, camera: Camera) -> np.ndarray:
    """For each line its axis, or -1."""
    off = abs(misses(lines - np.array(camera.size) / 2, np.array(camera.focal), camera.axes))
    return np.where(off.min(0) < 0.3 * MISS + 0.015 * lengths_of(lines), off.argmin(0), -1)


def points_along(lines: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Points about so far apart, and the line of each."""
    line, shares = evenly_spaced(lengths_of(lines), step)
    return lines[line, 0] + shares[:, None] * (lines[line, 1] - lines[line, 0]), line
