"""The main piece of furniture, as a box that stands on the floor inside the room's."""

from typing import NamedTuple

import numpy as np

from pf_cad_plugins.photos.boxes import Box
from pf_cad_plugins.photos.branch_and_bound import best_box
from pf_cad_plugins.photos.inference import Judged
from pf_cad_plugins.photos.labeller import CLUTTER

TRIALS, KEPT, GENERATIONS, ALTERNATIONS = 240, 24, 9, 2
SMALLEST, LOWEST, NEAREST = 0.2, 0.2, 0.15  # in camera heights
LEAST_GAIN = 0.01  # of the picture
AGREEMENT = 0.15  # for a face that the orientation map confirms
STRIDE = 2  # cells


class Furniture(NamedTuple):
    """In camera heights: across, and ahead, from the camera; and up from the floor."""

    left: float
    right: float
    near: float
    far: float
    height: float

    def corners(self) -> np.ndarray:
        """(bottom and top, 4, 3) about the camera, in the room's axes."""
        plan = (
            (self.left, self.near),
            (self.right, self.near),
            (self.right, self.far),
            (self.left, self.far),
        )
        return np.array([[(x, up - 1, z) for x, z in plan] for up in (0, self.height)])


def with_furniture(judged: Judged, box: Box) -> tuple[Box, Furniture | None]:
    """In turns: the furniture within the room, then the room without what the furniture hides."""
    if judged.context is None:
        return box, None
    found, rng, rays = None, np.random.default_rng(0), judged.view.rays
    scores = judged.evidence.face_scores(judged.weights)
    for turn in range(ALTERNATIONS):
        if (found := _best_within(judged, box, rng)) is None or turn == ALTERNATIONS - 1:
            break
        hidden = _faces(np.array([found]), rays.reshape(-1, 3))[0].reshape(rays.shape[:2]) >= 0
        # What it hides is no evidence, except that it stands on floor.
        footing = (
            _faces(np.array([found._replace(height=0.01)]), rays.reshape(-1, 3))[0].reshape(
                hidden.shape
            )
            >= 0
        )
        seen = np.where(hidden[..., None], scores * judged.context[..., CLUTTER, None] / 2, scores)
        seen[..., 0] += footing * 2 / footing.size
        box = Box.at(best_box(judged.evidence.tables(judged.weights, seen)))
    return box, found


def _best_within(judged: Judged, box: Box, rng: np.random.Generator) -> Furniture | None:
    """By the cross-entropy method, over its five sides."""
    assert judged.context is not None
    cells, (left, right, front, top) = np.s_[::STRIDE, ::STRIDE], box.reach
    rays = judged.view.rays[cells].reshape(-1, 3)
    clutter = judged.context[cells][..., CLUTTER].ravel()
    gains = (
        clutter[:, None]
        - 0.55
        + AGREEMENT * judged.view.orientations[cells].reshape(-1, 3) * clutter[:, None]
    )
    gains = np.c_[gains, np.zeros(len(rays))] / len(rays)
    low = np.array([-left, -left, NEAREST, NEAREST, LOWEST])
    high = np.array([right, right, front, front, min(top + 1, 1.5)])
    below = np.flatnonzero((rays[:, 1] < -0.05) & (clutter > 0.5))
    if len(below) < LEAST_GAIN * len(rays):
        return None
    # First guesses stand where clutter would, if it were half the camera's height.
    x, y, z = rays[rng.choice(below, 3 * TRIALS)].T
    middles = np.c_[x, x, z, z] * rng.uniform(0.5, 1, (len(x), 1)) / -y[:, None]
    sizes = rng.uniform(0.1, 0.7, (len(x), 2))
    trials = np.c_[middles + sizes.repeat(2, 1) * [-1, 1, -1, 1], rng.uniform(LOWEST, 1.2, len(x))]
    for _ in range(GENERATIONS):
        trials[:, [0, 2]] = trials[:, [0, 2]].clip(low[[0, 2]], high[[0, 2]] - SMALLEST)
        trials[:, [1, 3]] = np.maximum(trials[:, [1, 3]], trials[:, [0, 2]] + SMALLEST)
        trials = trials.clip(low, high)
        # Of boxes that hide the same, the smaller is likelier.
        totals = gains[np.arange(len(rays)), _faces(trials, rays)].sum(1) - 0.003 * np.diff(
            trials[:, :4]
        )[:, ::2].prod(1)
        best = trials[np.argsort(-totals)[:KEPT]]
        trials = np.r_[
            best,
            best[rng.integers(KEPT, size=TRIALS) ** 2 // KEPT]
            + rng.normal(0, best.std(0) / 2 + 0.01, (TRIALS, 5)),
        ]
    return Furniture(*best[0].tolist()) if totals.max() > LEAST_GAIN else None


def _faces(boxes: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """(boxes, rays): the axis of the face by which each ray enters, or -1."""
    left, right, near, far, height = boxes.T.astype(np.float32)[..., None]
    x, y, z = (1 / np.where(abs(each) < 1e-6, 1e-6, each).astype(np.float32) for each in rays.T)
    slabs = (left * x, right * x), (-y + 0 * height, (height - 1) * y), (near * z, far * z)
    enters, leaves = (
        np.stack([pick(*slab) for slab in slabs]) for pick in (np.minimum, np.maximum)
    )
    return np.where((enters.max(0) < leaves.min(0)) & (enters.max(0) > 0), enters.argmax(0), -1)
