"""The U-Net (Ronneberger et al., 2015) in NumPy, so that reading needs no torch.

Images are (rows, columns, channels). `pf_cad_training.tasks.reading` trains the same layers.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from pf_cad.recognise.segmentation.raster import LINE_ROLES, PIXEL, bilinear
from pf_cad.weights import read_arrays

FORMAT, VERSION = "drawing segmentation", 1
SHIPPED = Path(__file__).with_name("drawings.safetensors")
# For each level, from 0.2 m to 1.6 m a cell: its channels, and its convolutions down and up.
LEVELS = ((48, 2, 2), (64, 2, 2), (96, 2, 1), (96, 3, 0))
STRIDE = 2 ** len(LEVELS)  # pixels; an image's sides are multiples of this
CHUNK = 1024  # cells that are convolved at once, so that they stay in the cache

Weights = Mapping[str, np.ndarray]


@cache
def shipped_weights() -> Weights:
    """The weights that come with pfcad. Each matrix is (inputs, outputs)."""
    arrays, _ = read_arrays(SHIPPED, FORMAT, VERSION, "pfcad train --preset reading")
    return {name: np.ascontiguousarray(array.T, "f4") for name, array in arrays.items()}


def encode(weights: Weights, image: np.ndarray) -> np.ndarray:
    """The features of each cell of two by two pixels."""
    skips, cells = [], image
    for level, (_, down, _) in enumerate(LEVELS):
        cells = _linear(weights, f"down.{level}", _folded(cells)).clip(0)
        for number in range(down):
            cells = _residual(weights, f"encoder.{level}.{number}", cells)
        skips.append(cells)
    for level in reversed(range(len(LEVELS) - 1)):
        cells = skips[level] + _linear(weights, f"up.{level}", cells).repeat(2, 1).repeat(2, 0)
        for number in range(LEVELS[level][2]):
            cells = _residual(weights, f"decoder.{level}.{number}", cells)
    return cells


def region_chances(weights: Weights, cells: np.ndarray) -> np.ndarray:
    """For each pixel, the probability of each of REGIONS."""
    return _softmax(_unfolded(_linear(weights, "regions", cells)))


def line_chances(
    weights: Weights, cells: np.ndarray, points: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """For points on lines with these features, the chances of LINE_ROLES and then of VIEW_KINDS."""
    corners, shares = bilinear(points / (2 * PIXEL), cells.shape)
    around = np.einsum("kn,knc->nc", shares, cells.reshape(-1, cells.shape[2])[corners])
    hidden = _linear(weights, "line_hidden", np.c_[around, features])
    logits = _linear(weights, "lines", np.maximum(hidden, 0))
    return np.c_[_softmax(logits[:, : len(LINE_ROLES)]), _softmax(logits[:, len(LINE_ROLES) :])]


def _linear(weights: Weights, name: str, values: np.ndarray) -> np.ndarray:
    result = values.reshape(-1, values.shape[-1]) @ weights[f"{name}.weight"]
    result += weights[f"{name}.bias"]
    return result.reshape(*values.shape[:-1], result.shape[1])


def _residual(weights: Weights, name: str, cells: np.ndarray) -> np.ndarray:
    """The positive part of the cells plus their 3 by 3 convolution, as products of matrices."""
    rows, columns, width = cells.shape
    padded = np.pad(cells, ((1, 1), (1, 1), (0, 0)))
    patches = np.lib.stride_tricks.sliding_window_view(padded, (3, 3, width))
    result, step = cells + weights[f"{name}.bias"], max(CHUNK // columns, 1)
    for first in range(0, rows, step):
        part = result[first : first + step].reshape(-1, width)
        part += patches[first : first + step].reshape(-1, 9 * width) @ weights[f"{name}.weight"]
        np.maximum(part, 0, out=part)
    return result


def _folded(image: np.ndarray) -> np.ndarray:
    """The image at half the size, with each two by two pixels as the channels of one."""
    rows, columns, width = image.shape
    return (
        image.reshape(rows // 2, 2, columns // 2, 2 * width)
        .swapaxes(1, 2)
        .reshape(rows // 2, columns // 2, -1)
    )


def _unfolded(image: np.ndarray) -> np.ndarray:
    rows, columns, _ = image.shape
    return image.reshape(rows, columns, 2, -1).swapaxes(1, 2).reshape(2 * rows, 2 * columns, -1)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits.clip(-40, 40))
    return odds / (odds @ np.ones((odds.shape[-1], 1), "f4"))
