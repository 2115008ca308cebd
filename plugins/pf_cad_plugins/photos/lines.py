"""Line segments, and the three orthogonal vanishing points and focal length that they give.

It assumes a Manhattan world: most lines run along one of the room's three axes.
"""

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from pf_cad.geometry import evenly_spaced
from pf_cad_plugins.photos.camera import UP, Camera

ENLARGEMENT = 1.6  # the detector passes over short, faint lines, of which a small picture is made
SHORTEST, MAX_LINES = 10, 500  # a line's least length in pixels, and how many lines are kept
# A line runs along an axis if its residual is under so many pixels, plus this share of its length.
AXIS_TOLERANCE, AXIS_TOLERANCE_SHARE = 0.3, 0.015

HYPOTHESES, REFINED, SCORED_LINES = 1200, 5, 200
USUAL_FOCAL = 0.68  # of the picture's longer side
FOCAL_SPREAD, STATED_SPREAD = 0.22, 0.01  # of its logarithm, without and with EXIF
ROLL_SPREAD, PITCH_SPREAD = 0.04, 0.25  # radians
SLACKS = (2.0, 1.3, 1.0, 1.0)  # times a line's tolerance, in each round of refinement
STEEP = 0.88  # the sine of the slope above which a line is likely upright


def find_lines(pixels: np.ndarray) -> np.ndarray:
    """The segments that the LSD detector finds, as (lines, 2 ends, x and y), the longest first."""
    grey = cv2.createCLAHE(2.0, (4, 4)).apply(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    large = cv2.resize(grey, None, fx=ENLARGEMENT, fy=ENLARGEMENT, interpolation=cv2.INTER_CUBIC)
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, quant=1.3).detect(large)[0]
    lines = (np.zeros((0, 4)) if found is None else found + 0.5).reshape(-1, 2, 2) / ENLARGEMENT
    at_border = ((lines < 2).all(1) | (lines > np.array(grey.shape[::-1]) - 2).all(1)).any(1)
    lines = lines[(lengths_of(lines) > SHORTEST) & ~at_border].astype(float)
    return lines[np.argsort(-lengths_of(lines), kind="stable")[:MAX_LINES]]


def lengths_of(lines: np.ndarray) -> np.ndarray:
    """The length of each line, in pixels."""
    return np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)


def vanishing_residuals(centred: np.ndarray, focal: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(..., axes, lines): how far each line is from pointing at each axis's vanishing point.

    That is the signed distance in pixels from the line's end to the way from its middle to that
    point. The lines are given about the principal point.
    """
    middle, half = centred.mean(1).T, (centred[:, 1] - centred[:, 0]).T / 2
    x, y = (axes[..., n, None] * focal[..., None, None] - axes[..., 2:] * middle[n] for n in (0, 1))
    return (x * half[1] - y * half[0]) / np.sqrt(x * x + y * y + 1e-9)


def classify_lines(lines: np.ndarray, camera: Camera) -> np.ndarray:
    """The axis of the room that each line runs along, or -1 for none."""
    residuals = abs(
        vanishing_residuals(lines - np.array(camera.size) / 2, np.array(camera.focal), camera.axes)
    )
    tolerances = AXIS_TOLERANCE + AXIS_TOLERANCE_SHARE * lengths_of(lines)
    return np.where(residuals.min(0) < tolerances, residuals.argmin(0), -1)


def points_along(lines: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Points along the lines, about `step` pixels apart, and the index of each one's line."""
    line, shares = evenly_spaced(lengths_of(lines), step)
    return lines[line, 0] + shares[:, None] * (lines[line, 1] - lines[line, 0]), line


def find_camera(lines: np.ndarray, size: tuple[int, int], stated_focal: float | None) -> Camera:
    """The camera whose three vanishing points best explain the lines.

    As in RANSAC, random triples of lines give hypotheses. The best few are refined on all lines.
    """
    fit = _CameraFit(lines, size, stated_focal)
    focals, rotations = fit.hypotheses()
    best = np.argsort(fit.cost(focals, rotations, SLACKS[0], SCORED_LINES))[:REFINED]
    found = [fit.refine(focals[number], rotations[number]) for number in best]
    focal, axes = min(found, key=lambda each: float(fit.cost(each[0], each[1], 1.0, len(lines))))
    return Camera(size, float(focal), axes).facing_front()


class _CameraFit:
    """The robust cost of a focal length and a rotation (`axes`), given one picture's lines."""

    def __init__(
        self, lines: np.ndarray, size: tuple[int, int], stated_focal: float | None
    ) -> None:
        self.centred, self.lengths = lines - np.array(size) / 2, lengths_of(lines)
        self.usual_focal = stated_focal or USUAL_FOCAL * max(size)
        self.focal_spread = STATED_SPREAD if stated_focal else FOCAL_SPREAD
        self.tolerances = 0.2 + 0.006 * self.lengths  # pixels
        self.votes = (self.lengths / 25) ** 0.7

    def hypotheses(self) -> tuple[np.ndarray, np.ndarray]:
        """Random focal lengths and rotations. Two steep lines give up, and any third the rest."""
        rng, centred, lengths = np.random.default_rng(0), self.centred, self.lengths
        focals = self.usual_focal * np.exp(rng.normal(0, self.focal_spread, HYPOTHESES))
        is_steep = abs(centred[:, 1, 1] - centred[:, 0, 1]) > STEEP * lengths

        def planes(chances: np.ndarray) -> np.ndarray:
            """The normals of planes through the camera and a random line."""
            chosen = rng.choice(len(centred), HYPOTHESES, p=chances / chances.sum())
            ends = centred[chosen] / focals[:, None, None]
            return np.cross(*np.concatenate([ends, np.ones((HYPOTHESES, 2, 1))], 2).swapaxes(0, 1))

        steep, flat = lengths * (is_steep + 1e-3), lengths * (~is_steep + 0.1)
        # Some take the horizon from two level lines instead, and that the camera is not rolled.
        by_horizon = np.cross(np.cross(planes(flat), planes(flat)), [1, 0, 0])
        uses_steep = rng.random((HYPOTHESES, 1)) < 0.7
        up = np.where(uses_steep, np.cross(planes(steep), planes(steep)), by_horizon)
        up = _unit(up + np.array([0, 1e-9, 0]))
        along = _unit(np.cross(up, planes(flat)) + np.cross(up, [1e-12, 0, 1e-12]))
        return focals, np.stack([along, up, np.cross(along, up)], 1)

    def cost(self, focal: np.ndarray, axes: np.ndarray, slack: float, count: int) -> np.ndarray:
        """A heavy-tailed prior, less the soft votes of the `count` longest lines."""
        residuals = abs(vanishing_residuals(self.centred[:count], focal, axes)).min(-2)
        inliers = 1 / (1 + (residuals / (slack * self.tolerances[:count])) ** 2)
        prior = (1.5 * np.log1p(self._deviations(focal, axes) ** 2 / 3)).sum(-1)
        return prior - inliers @ self.votes[:count]

    def refine(self, focal: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A nearby minimum of the cost, by iteratively reweighted least squares (IRLS)."""
        for slack in SLACKS:
            focal, axes = self._reweighted_step(focal, axes, slack)
        return focal, axes

    def _reweighted_step(
        self, focal: np.ndarray, axes: np.ndarray, slack: float
    ) -> tuple[np.ndarray, np.ndarray]:
        errors = abs(vanishing_residuals(self.centred, focal, axes))
        nearest = errors.argmin(0), np.arange(len(self.centred))
        weights = (2 * self.votes) ** 0.5 / self.tolerances
        weights = weights / (1 + (errors.min(0) / self.tolerances / slack) ** 2)

        def changed(change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return focal * np.exp(change[3]), axes @ Rotation.from_rotvec(change[:3]).as_matrix()

        def residuals(change: np.ndarray) -> np.ndarray:
            camera = changed(change)
            of_lines = vanishing_residuals(self.centred, *camera)[nearest] * weights
            return np.r_[of_lines, self._deviations(*camera) * [1, 0.6, 1]]

        return changed(least_squares(residuals, np.zeros(4), method="lm", max_nfev=10).x)

    def _deviations(self, focal: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """How unusual the focal length, the roll and the pitch are, in standard deviations."""
        up = axes[..., UP, :]
        zoom = np.log(focal / self.usual_focal) / self.focal_spread
        return np.stack([zoom, up[..., 0] / ROLL_SPREAD, up[..., 2] / PITCH_SPREAD], -1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
