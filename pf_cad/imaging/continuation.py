"""A learned measure of how well two pictures continue across a gap, for fragments and tiles alike.

A network looks at a patch of the picture behind each point of an edge. It describes what it sees,
predicts the description of the point opposite, and says how closely. Two points are scored by how
well each predicts the other, so all pairs of points cost only products of matrices. It is trained
to pick the true partner out of many (InfoNCE; van den Oord et al., 2018), and a score is therefore
a log-likelihood ratio, up to a constant for each point.

This runs in NumPy. `pf_cad_training.tasks.continuation` trains the same layers.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pf_cad.weights import read_arrays

__all__ = ["Damage", "Descriptors", "continuation_scores", "describe", "tile_patches"]

FORMAT, VERSION = "continuation weights", 1
SHIPPED = Path(__file__).with_name("continuation.safetensors")
DEPTH, WIDTH = 12, 16  # of a patch, in pixels. Its first row lies along the edge.
SPACING = 3  # pixels between the points of an edge
RUN = 6  # points of a break, which are matched together
WIDEST_BREAK = 7.0  # pixels
MOST_TILE_POINTS = 16  # along one edge
HIDDEN, BLOCKS = 256, 3
# A description is in two groups, each of which may fail to match by itself. These are the channels
# of YCbCr that its numbers are levels of; 3 stands for a feature that is no colour.
CHANNELS = np.array([[0, 0, 0, 0, 0, 0, 1, 2], [0, 1, 2, 3, 3, 3, 3, 3]])
GROUPS, FEATURES = CHANNELS.shape
INPUTS, OUTPUTS = DEPTH * WIDTH * 3 // 2 + 8, 3 * CHANNELS.size + GROUPS + 1
NOISE = 0.6  # levels of 255, which even a blank picture has
PATCHES_A_PASS = 4096
TO_YCC = np.array([[0.299, -0.169, 0.5], [0.587, -0.331, -0.419], [0.114, 0.5, -0.081]], np.float32)

Array = Any  # of NumPy, or in training of torch


class Damage(NamedTuple):
    """What has happened to the edges that are compared."""

    gap: float = 0.0  # the pixels that are lost between two edges
    is_compressed: bool = False  # whether JPEG has smeared other tiles into them
    is_broken: bool = False  # whether they are fragments', so ragged and perhaps faded apart


class Descriptors(NamedTuple):
    """The network's outputs for some points, as factors whose product is a squared distance."""

    queries: Array  # (..., GROUPS, points, factors) of what each point expects opposite it
    keys: Array  # the same, of what it shows
    weights: Array  # (..., GROUPS, points, 1)
    biases: Array  # (..., points, 1)

    def at(self, points: Any) -> "Descriptors":
        """Those of the points that an index or a slice picks."""
        return Descriptors(*(each[..., points, :] for each in self))


def describe(patches: np.ndarray, damage: Damage) -> Descriptors:
    """The descriptors of (..., points, DEPTH, WIDTH, RGB) patches."""
    weights, flat, parts = _shipped_weights(), patches.reshape(-1, DEPTH, WIDTH, 3), []
    for first in range(0, len(flat), PATCHES_A_PASS):
        inputs, levels, spreads = network_inputs(flat[first : first + PATCHES_A_PASS], damage)
        parts.append((_forward(weights, inputs), levels, spreads))
    whole = (np.concatenate(column) for column in zip(*parts, strict=True))
    outputs, levels, spreads = (each.reshape(*patches.shape[:-3], -1) for each in whole)
    return descriptors_of(outputs, levels, spreads, np)


def joined(parts: Sequence[Descriptors]) -> Descriptors:
    """The descriptors of the points of all these parts."""
    return Descriptors(*(np.concatenate(column, -2) for column in zip(*parts, strict=True)))


def continuation_scores(one: Descriptors, other: Descriptors, xp: Any = np) -> Array:
    """The score of each point of `one` lying opposite each of `other`: (..., points, points).

    A run of points that lie SPACING pixels apart scores the sum of theirs. `xp` is NumPy or torch.
    """

    def as_expected(own: Descriptors, its: Descriptors) -> Array:
        misses = xp.log1p(abs(own.queries @ its.keys.mT))
        return own.biases - (own.weights * misses).sum(-3)

    return as_expected(one, other) + as_expected(other, one).mT


def tile_patches(tiles: np.ndarray, turns: int) -> np.ndarray:
    """The patches along one edge of (tiles, rows, columns, RGB) squares, as (points, tiles, ...).

    The edge is the top after so many quarter turns counter-clockwise, and its points run clockwise.
    """
    side = tiles.shape[1]
    count = min(max(round(side / SPACING), 1), MOST_TILE_POINTS)
    middles = np.rint((np.arange(count) - (count - 1) / 2) * side / count + side / 2).astype(int)
    columns = (middles[:, None] + np.arange(WIDTH) - WIDTH // 2).clip(0, side - 1)
    strips = np.rot90(tiles, turns, (1, 2))[:, np.arange(DEPTH).clip(max=side - 1)]
    return strips[:, :, columns].transpose(2, 0, 1, 3, 4)


def patch_points(origins: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The pixels of patches as complex points of a picture, with y down: (..., DEPTH, WIDTH).

    `origins` lie on an edge, and `steps` are one pixel along it, with the picture on their right.
    """
    grid = np.arange(WIDTH) - (WIDTH - 1) / 2 + 1j * (np.arange(DEPTH)[:, None] + 0.5)
    origins, steps = (each[..., None, None].astype(np.complex64) for each in (origins, steps))
    return origins + steps * grid.astype(np.complex64)


def pixels_at(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixels of a picture that these complex points lie in, or else the nearest."""
    rows = points.imag.astype(np.int32).clip(0, picture.shape[0] - 1)
    columns = points.real.astype(np.int32).clip(0, picture.shape[1] - 1)
    return picture.reshape(-1, picture.shape[2]).take(rows * picture.shape[1] + columns, 0)


def network_inputs(patches: np.ndarray, damage: Damage) -> tuple[np.ndarray, ...]:
    """For (points, DEPTH, WIDTH, RGB) patches: the inputs, and the levels and spreads of CHANNELS.

    Each patch is seen against its own colour and contrast, so that faint paint counts as bold does.
    """
    count = len(patches)
    colours = TO_YCC.T @ patches.reshape(-1, 3).T.astype(np.float32)
    colours = colours.reshape(3, count, DEPTH, WIDTH)
    levels = colours[..., :2, WIDTH // 2 - 2 : WIDTH // 2 + 2].mean((2, 3))
    colours -= levels[..., None, None]
    halved = colours[1:, :, ::2] + colours[1:, :, 1::2]
    chroma = (halved[..., ::2] + halved[..., 1::2]).swapaxes(0, 1).reshape(count, -1) / 4
    parts = colours[0].reshape(count, -1), chroma
    spreads = [abs(each).mean(1, keepdims=True) + NOISE for each in parts]
    state = np.array([damage.gap / 3, damage.is_compressed, damage.is_broken], np.float32)
    levels[0] -= 128
    inputs = [each * (1 / spread) for each, spread in zip(parts, spreads, strict=True)]
    inputs = [each * (1 + 0.25 * abs(each)) ** -0.5 for each in inputs]
    inputs += [
        levels.T / np.array([48, 16, 16], np.float32),
        *(np.log(each) - 1.5 for each in spreads),
    ]
    levels = np.c_[levels.T, np.zeros(count, np.float32)]
    scales = np.hstack([spreads[0], spreads[1], spreads[1], np.ones((count, 1), np.float32)])
    inputs.append(np.broadcast_to(2 * state, (count, 3)))
    return np.hstack(inputs), levels[:, CHANNELS.ravel()], scales[:, CHANNELS.ravel()]


def descriptors_of(outputs: Array, levels: Array, spreads: Array, xp: Any) -> Descriptors:
    """The descriptors that the network's outputs stand for. `xp` is NumPy or torch."""
    size = CHANNELS.size

    def grouped(values: Array) -> Array:
        return values.reshape(*values.shape[:-1], GROUPS, -1).swapaxes(-2, -3)

    shown, expected = (
        grouped(levels + spreads * outputs[..., n * size : (n + 1) * size]) for n in (0, 1)
    )
    sharpness = 4 * xp.tanh(outputs[..., 2 * size : 3 * size] / 4) - 1
    precisions = grouped(xp.exp(sharpness) / spreads**2)
    constant = (precisions * expected**2).sum(-1)[..., None]
    return Descriptors(
        queries=xp.concatenate([precisions, -2 * precisions * expected, constant], -1),
        keys=xp.concatenate([shown**2, shown, xp.ones_like(constant)], -1),
        weights=grouped(0.2 * xp.exp(2 * xp.tanh(outputs[..., 3 * size : -1] / 2))),
        biases=outputs[..., -1:],
    )


def _forward(weights: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
    """A residual multilayer perceptron."""

    def linear(name: str, values: np.ndarray) -> np.ndarray:
        return values @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def normalised(values: np.ndarray) -> np.ndarray:
        return values * ((values * values).mean(1, keepdims=True) + 1e-6) ** -0.5

    hidden = linear("first", inputs)
    for block in range(BLOCKS):
        hidden += linear(f"outer.{block}", linear(f"inner.{block}", normalised(hidden)).clip(0))
    return linear("last", normalised(hidden))


@cache
def _shipped_weights() -> dict[str, np.ndarray]:
    arrays, _ = read_arrays(SHIPPED, FORMAT, VERSION, "pfcad train --preset continuation")
    return {name: np.ascontiguousarray(array.T, "f4") for name, array in arrays.items()}
