"""Three orthogonal vanishing points and the focal length, from lines."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from pf_cad_plugins.photos.camera import Camera
from pf_cad_plugins.photos.lines import lengths_of, misses

GUESSES, REFINED, JUDGED_LINES = 1200, 5, 200
USUAL_FOCAL = 0.68  # of the picture's longer side
FOCAL_SPREAD, STATED_SPREAD = 0.22, 0.01  # of its logarithm
ROLL_SPREAD, PITCH_SPREAD = 0.04, 0.25  # radians


def find_camera(lines: np.ndarray, size: tuple[int, int], stated_focal: float | None) -> Camera:
    """Two steep lines and any third fix a camera. The best of many such are refined on all."""
    centred, lengths = lines - np.array(size) / 2, lengths_of(lines)
    usual, spread = (
        (stated_focal, STATED_SPREAD) if stated_focal else (USUAL_FOCAL * max(size), FOCAL_SPREAD)
    )
    tolerances, worths = 0.2 + 0.006 * lengths, (lengths / 25) ** 0.7

    def priors(focal: np.ndarray, axes: np.ndarray) -> np.ndarray:
        up = axes[..., 1, :]
        return np.stack(
            [np.log(focal / usual) / spread, up[..., 0] / ROLL_SPREAD, up[..., 2] / PITCH_SPREAD],
            -1,
        )

    def cost(focal: np.ndarray, axes: np.ndarray, slack: float, count: int) -> np.ndarray:
        off = abs(misses(centred[:count], focal, axes)).min(-2) / (slack * tolerances[:count])
        return (1.5 * np.log1p(priors(focal, axes) ** 2 / 3)).sum(-1) - 1 / (1 + off**2) @ worths[
            :count
        ]

    def refined(focal: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for slack in (2.0, 1.3, 1.0, 1.0):
            off = abs(misses(centred, focal, axes))
            own = off.argmin(0)
            weights = (
                (2 * worths) ** 0.5 / tolerances / (1 + (off.min(0) / tolerances / slack) ** 2)
            )

            def changed(
                change: np.ndarray, f: np.ndarray = focal, a: np.ndarray = axes
            ) -> tuple[np.ndarray, np.ndarray]:
                return f * np.exp(change[3]), a @ Rotation.from_rotvec(change[:3]).as_matrix()

            def residuals(
                change: np.ndarray, own: np.ndarray = own, weights: np.ndarray = weights
            ) -> np.ndarray:
                off = misses(centred, *changed(change))[own, np.arange(len(own))]
                return np.r_[off * weights, priors(*changed(change)) * [1, 0.6, 1]]

            focal, axes = changed(least_squares(residuals, np.zeros(4), method="lm", max_nfev=10).x)
        return focal, axes

    focals, guesses = _guesses(centred, lengths, usual, spread)
    best = np.argsort(cost(focals, guesses, 2.0, JUDGED_LINES))[:REFINED]
    found = [refined(focals[number], guesses[number]) for number in best]
    focal, axes = min(found, key=lambda each: float(cost(each[0], each[1], 1.0, len(lines))))
    return Camera(size, float(focal), axes).facing_front()


def _guesses(
    centred: np.ndarray, lengths: np.ndarray, usual: float, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    focals = usual * np.exp(rng.normal(0, spread, GUESSES))
    is_steep = abs(centred[:, 1, 1] - centred[:, 0, 1]) > 0.88 * lengths

    def planes(chances: np.ndarray) -> np.ndarray:
        """Through the camera and a line."""
        ends = (
            centred[rng.choice(len(centred), GUESSES, p=chances / chances.sum())]
            / focals[:, None, None]
        )
        return np.cross(*np.concatenate([ends, np.ones((GUESSES, 2, 1))], 2).swapaxes(0, 1))

    steep, flat = lengths * (is_steep + 1e-3), lengths * (~is_steep + 0.1)
    # Some take the horizon from two level lines instead, and that the camera is not rolled.
    level = np.cross(np.cross(planes(flat), planes(flat)), [1, 0, 0])
    up = np.where(rng.random((GUESSES, 1)) < 0.7, np.cross(planes(steep), planes(steep)), level)
    up = _unit(up + np.array([0, 1e-9, 0]))
    along = _unit(np.cross(up, planes(flat)) + np.cross(up, [1e-12, 0, 1e-12]))
    return focals, np.stack([along, up, np.cross(along, up)], 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
