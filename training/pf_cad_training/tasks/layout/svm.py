"""A structured SVM, by block-coordinate Frank-Wolfe (Lacoste-Julien et al., 2013)."""

from collections.abc import Sequence

import numpy as np

from pf_cad_plugins.photos.boxes import Tables, best_box
from pf_cad_plugins.photos.evidence import FACE_COUNT, Evidence

REGULARISATION, EPOCHS = 2e-3, 10
TIE_BREAK = 1e-7  # the penalty on a lopsided box, far below the cost of one wrong cell

Box = tuple[int, ...]


def fit_weights(photos: Sequence[Evidence], faces: np.ndarray) -> np.ndarray:
    """The weights of a box's features under which the best box has the least pixel error.

    Each photo's truth is the box that fits its true `faces` best.
    """
    truths = [_nearest_box(*pair) for pair in zip(photos, faces, strict=True)]
    true_features = [photo.features(box) for photo, box in zip(photos, truths, strict=True)]
    count, rng = len(photos), np.random.default_rng(0)
    # Each photo is a block, with its own part of the weights and of the loss.
    block_weights, block_losses = np.zeros((count, len(true_features[0]))), np.zeros(count)
    weights, averaged = block_weights.sum(0), block_weights.sum(0)
    for step, number in enumerate(np.concatenate([rng.permutation(count) for _ in range(EPOCHS)])):
        photo = photos[number]
        rival, pixel_error = _most_violating_box(photo, truths[number], weights)
        corner = (true_features[number] - photo.features(rival)) / (REGULARISATION * count)
        corner_loss, away = pixel_error / count, block_weights[number] - corner
        duality_gap = REGULARISATION * away @ weights - block_losses[number] + corner_loss
        step_size = np.clip(duality_gap / (REGULARISATION * away @ away + 1e-18), 0, 1)
        weights = weights - step_size * away
        block_weights[number] -= step_size * away
        block_losses[number] += step_size * (corner_loss - block_losses[number])
        averaged += (weights - averaged) * 2 / (step + 2)
    return averaged


def _most_violating_box(photo: Evidence, truth: Box, weights: np.ndarray) -> tuple[Box, float]:
    """Loss-augmented inference: the box with the highest score plus pixel error, and that error."""
    shaped, true_faces = photo.shaped(weights), photo.cells.faces(truth)
    costs = (np.arange(FACE_COUNT) != true_faces[:, None]) / len(true_faces)
    box = best_box(photo.tables(shaped, photo.face_scores(shaped).reshape(costs.shape) + costs))
    return box, (photo.cells.faces(box) != true_faces).mean()


def _nearest_box(photo: Evidence, faces: np.ndarray) -> Box:
    """The box that gets most of the faces right.

    Of those that fit equally, as when a wall is out of sight, it is the most usual in shape.
    """
    costs = (np.arange(FACE_COUNT) != faces[..., None]) / faces.size
    rays = np.arange(photo.cells.count)
    lopsided = TIE_BREAK * (rays[:, None] - rays) ** 2.0
    scores = photo.cells.areas(-costs.reshape(-1, FACE_COUNT))
    return best_box(Tables(scores - lopsided / 4, -lopsided))
