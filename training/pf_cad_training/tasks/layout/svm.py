"""A structured SVM, by block-coordinate Frank-Wolfe (Lacoste-Julien et al., 2013)."""

from collections.abc import Sequence

import numpy as np

from pf_cad_plugins.photos.boxes import Tables
from pf_cad_plugins.photos.branch_and_bound import best_box
from pf_cad_plugins.photos.evidence import FACE_COUNT, Evidence

REGULARISATION, EPOCHS = 2e-3, 10


def fit_weights(photos: Sequence[Evidence], faces: np.ndarray) -> np.ndarray:
    """The loss is the pixel error. Each photo's truth is the box that fits its faces best."""
    wrong = [(np.arange(FACE_COUNT) != each[..., None]) / each.size for each in faces]
    nearest = [_nearest_box(*pair) for pair in zip(photos, wrong, strict=True)]
    truths = [photo.features(box) for photo, box in zip(photos, nearest, strict=True)]
    count, rng = len(photos), np.random.default_rng(0)
    shares, losses = np.zeros((count, len(truths[0]))), np.zeros(count)
    weights, averaged = shares.sum(0), shares.sum(0)
    for step, number in enumerate(np.concatenate([rng.permutation(count) for _ in range(EPOCHS)])):
        photo = photos[number]
        shaped, true = photo.shaped(weights), photo.cells.faces(nearest[number])
        costs = (np.arange(FACE_COUNT) != true[:, None]) / len(true)
        rival = best_box(
            photo.tables(shaped, photo.face_scores(shaped).reshape(costs.shape) + costs)
        )
        corner = (truths[number] - photo.features(rival)) / (REGULARISATION * count)
        loss, away = (photo.cells.faces(rival) != true).mean() / count, shares[number] - corner
        stride = (REGULARISATION * away @ weights - losses[number] + loss) / (
            REGULARISATION * away @ away + 1e-18
        )
        stride = np.clip(stride, 0, 1)
        weights, shares[number] = weights - stride * away, shares[number] - stride * away
        losses[number] += stride * (loss - losses[number])
        averaged += (weights - averaged) * 2 / (step + 2)
    return averaged


def _nearest_box(photo: Evidence, wrong: np.ndarray) -> tuple[int, ...]:
    """Of those that fit equally, as when a wall is out of sight, the most usual in shape."""
    rays = np.arange(photo.cells.count)
    lopsided = 1e-7 * (rays[:, None] - rays) ** 2.0
    return best_box(
        Tables(photo.cells.areas(-wrong.reshape(-1, FACE_COUNT)) - lopsided / 4, -lopsided)
    )
