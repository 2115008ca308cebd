"""The best estimate of a network's unknowns, and how far each room may be from it."""

import numpy as np

from pf_cad.assemble.network.config import NETWORK, Noise
from pf_cad.assemble.network.frame import Frame
from pf_cad.assemble.network.sampler import Posterior


def without_rigid_motion(frame: Frame, moves: np.ndarray) -> np.ndarray:
    """Moves of the corners, as (..., corners), less the shift and turn of the whole that fit best.

    Surveyors call this datum the inner constraints. It suits a plan that may lie anywhere.
    """
    spin = 1j * (frame.shapes.corners - frame.shapes.corners.mean())
    spin /= np.linalg.norm(spin)
    return moves - moves.mean(-1, keepdims=True) - (moves @ spin.conj()).real[..., None] * spin


def mode_weights(frame: Frame, posterior: Posterior) -> np.ndarray:
    """Weights for the sweeps that lie round the likeliest plan, by mean shift.

    Walls are either thin or thick, and a plan halfway between the two would be neither.
    """
    places = without_rigid_motion(frame, frame.corner_moves(posterior.solutions))

    middle = np.median(places.real, 0) + 1j * np.median(places.imag, 0)
    spread = np.median(abs(places - middle).max(-1))
    width = np.clip(NETWORK.mode_spread * spread, *NETWORK.mode_widths)

    def closeness(centre: np.ndarray) -> np.ndarray:
        return np.exp(-((abs(places - centre).max(-1) / width) ** 2))

    weights = max(map(closeness, places[::5]), key=np.sum)
    for _ in range(3):
        weights = closeness(weights @ places / weights.sum()) + 1e-12
    return weights / weights.sum()


def accuracies(frame: Frame, posterior: Posterior, errors: np.ndarray) -> np.ndarray:
    """For each room, the distance within which all its corners lie, at `NETWORK.level`.

    `errors` are those of the corners in each of the posterior's draws.
    """
    worst = np.maximum.reduceat(abs(errors), frame.shapes.first_corners, axis=1)
    own = np.array([piece.error for piece in frame.placed], float)
    own = NETWORK.own_errors * np.nan_to_num(own, nan=posterior.sigma(Noise.WALL))
    return np.sqrt(np.quantile(worst, NETWORK.level, axis=0) ** 2 + own**2 + NETWORK.unmodelled**2)
