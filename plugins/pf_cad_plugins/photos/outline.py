"""The Manhattan outline that best explains a panorama, by dynamic programming (Viterbi).

Each column sees one wall, which lies across x or across y at some distance. From one column to the
next the wall runs on, turns a corner, or ends in front of another. Lengths are in camera heights.
"""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

COLUMNS, ROWS = 384, 256
STEP = 0.025  # between the logarithms of distances
LOG_DISTANCES = np.arange(np.log(0.25), np.log(11), STEP)
CEILING_RISES = np.exp(
    np.arange(np.log(0.25), np.log(3.2), 0.05)
)  # of the ceiling above the camera
CORNER_COST, JUMP_COST = 4.0, 15.0  # costs, in thousandths of the panorama
EDGE_WEIGHT = 120.0
FLOOR_PENALTY = 0.6  # of the scores' spread: behind real furniture, too much is taken for floor
USUAL_CEILING, CEILING_SPREAD, CEILING_WEIGHT = 2.85, 0.2, 8.0  # metres; of its logarithm
AZIMUTHS = (np.arange(COLUMNS) + 0.5) / COLUMNS * 2 * np.pi  # from y towards x
TRIED_CEILINGS = 3
# For each column, the logarithm of a wall's distance over its range, across x and across y.
SLANTS = np.log(abs(np.stack([np.sin(AZIMUTHS), np.cos(AZIMUTHS)], 1)))


class Outline(NamedTuple):
    """A room with square corners about the camera."""

    corners: np.ndarray  # counter-clockwise
    rise: float  # of the ceiling above the camera
    hidden: tuple[int, ...]  # edges that the camera cannot see

    def labels(self, rays: np.ndarray) -> np.ndarray:
        """The face that each ray meets: 0 for the floor, 1 for the ceiling, from 2 the walls."""
        flat = rays[..., 0] + 1j * rays[..., 2]
        nearest = np.full(rays.shape[:-1], np.inf)
        labels = np.zeros(rays.shape[:-1], np.uint8)
        for number, (start, end) in enumerate(
            zip(self.corners, np.roll(self.corners, -1), strict=True)
        ):
            facing = (flat.conj() * (end - start)).imag.clip(1e-12)
            distance = (start.conj() * (end - start)).imag / facing
            share = (start.conj() * flat).imag / facing
            is_hit = (distance > 0) & (distance < nearest) & (abs(share - 0.5) < 0.5001)
            nearest[is_hit], labels[is_hit] = distance[is_hit], 2 + number
        heights = rays[..., 1] * nearest
        return np.where(heights < -1, 0, np.where(heights > self.rise, 1, labels)).astype(np.uint8)


def best_outline(faces: np.ndarray, edges: np.ndarray, camera_height: float) -> Outline:
    """The outline with the highest score, less the costs of its corners and jumps.

    `faces` score each cell as floor, ceiling, wall across x and wall across y, and `edges` score
    its lines for the two kinds of wall. Both are (ROWS, COLUMNS, ...), with y in the middle column.
    """
    faces = faces - FLOOR_PENALTY * faces.std() * np.eye(4)[0]
    scores = _column_scores(*(np.roll(each, COLUMNS // 2, 1) for each in (faces, edges)))
    deviations = np.log((1 + CEILING_RISES) * camera_height / USUAL_CEILING) / CEILING_SPREAD
    priors = -CEILING_WEIGHT * deviations**2 / 2
    ends = _forward(scores, np.zeros(scores.shape[1:], np.float32))[-1]
    best = []
    for rise in np.argsort(-(ends.max((1, 2)) + priors))[:TRIED_CEILINGS]:
        # An outline must end on the wall where it began, so every start is tried, side by side.
        starts = np.full((len(LOG_DISTANCES), 2, len(LOG_DISTANCES)), -1e6, np.float32)
        starts[:, 1][np.diag_indices(len(LOG_DISTANCES))] = 0
        totals = _forward(scores[:, rise, None], starts)
        start = int(totals[-1][:, 1].diagonal().argmax())
        path = _backtrack([each[start] for each in totals], start)
        best.append((totals[-1][start, 1, start] + priors[rise], rise, path))
    _, rise, path = max(best)
    return _outline_of(path, float(CEILING_RISES[rise]))


def _column_scores(faces: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The score of every wall in every column, as (columns, rises, across x or y, distances)."""
    above = np.concatenate([np.zeros((1, COLUMNS, 4)), faces.cumsum(0)]) * 1000 / (ROWS * COLUMNS)
    lines = EDGE_WEIGHT * gaussian_filter1d(edges, 1, axis=0)
    reach = np.exp(LOG_DISTANCES - SLANTS[..., None])
    scores = np.zeros((COLUMNS, len(CEILING_RISES), 2, len(LOG_DISTANCES)), np.float32)
    for column, axis in np.ndindex(COLUMNS, 2):
        low, high = (
            (0.5 - np.arctan2(up, reach[column, axis]) / np.pi) * ROWS
            for up in (-1, CEILING_RISES[:, None])
        )
        floor, ceiling, wall = above[:, column, [0, 1, 2 + axis]].T
        scores[column, :, axis] = sum(
            np.interp(row, np.arange(ROWS + 1), area)
            + np.interp(row - 0.5, np.arange(ROWS), lines[:, column, axis])
            for row, area in ((low, wall - floor + floor[-1]), (high, ceiling - wall))
        )
    return scores - np.float32(1e3) * (reach > 1.5 * np.exp(LOG_DISTANCES[-1]))[:, None]


def _corner_shift(column: int) -> int:
    """How many steps farther a wall across y is than the wall across x that it meets here."""
    return round(float(np.diff(SLANTS[[column - 1, column]]).mean()) / STEP)


def _forward(scores: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    """For each column, the best total score of a path that ends on each wall there."""
    totals, places = [starts + scores[0]], np.arange(len(LOG_DISTANCES))
    for column in range(1, COLUMNS):
        before, shift = totals[-1], _corner_shift(column)
        now = np.maximum(before, before.max(-1, keepdims=True) - JUMP_COST)
        x = places[(places + shift >= 0) & (places + shift < len(LOG_DISTANCES))]
        if len(x):
            on_x = np.s_[..., 0, x[0] : x[-1] + 1]
            on_y = np.s_[..., 1, x[0] + shift : x[-1] + shift + 1]
            now[on_y], now[on_x] = (
                np.maximum(now[on_y], before[on_x] - CORNER_COST),
                np.maximum(now[on_x], before[on_y] - CORNER_COST),
            )
        totals.append(now + scores[column])
    return totals


def _backtrack(totals: list[np.ndarray], end: int) -> list[tuple[int, int]]:
    """The (axis, distance index) of the wall in each column, along the best path to `end`."""
    path = [(1, end)]
    for column in range(COLUMNS - 1, 0, -1):
        (axis, place), before = path[-1], totals[column - 1]
        costs = {(axis, int(before[axis].argmax())): JUMP_COST, (axis, place): 0.0}
        if 0 <= (other := place + _corner_shift(column) * (1 - 2 * axis)) < len(LOG_DISTANCES):
            costs[1 - axis, other] = CORNER_COST
        path.append(max(costs, key=lambda wall: before[wall] - costs[wall]))
    return path[::-1]


def _outline_of(path: list[tuple[int, int]], rise: float) -> Outline:
    def point(axis: int, on_axis: float, other: float) -> complex:
        return complex(other, on_axis) if axis else complex(on_axis, other)

    runs = [(wall, next(columns)) for wall, columns in groupby(range(COLUMNS), path.__getitem__)]
    corners, hidden = list[complex](), []
    for ((axis, place), _), ((next_axis, next_place), column) in pairwise(runs):
        sight = np.array([np.sin(AZIMUTHS[column]), np.cos(AZIMUTHS[column])])
        distances = np.exp(LOG_DISTANCES[[place, next_place]])
        offset, next_offset = np.sign(sight[[axis, next_axis]]) * distances
        if axis != next_axis:
            corners.append(point(axis, offset, next_offset))
        else:  # the nearer wall ends here, and hides the one that leads on to the farther
            along = min(offset, next_offset, key=abs) * sight[1 - axis] / sight[axis]
            hidden.append(len(corners))
            corners += [point(axis, offset, along), point(axis, next_offset, along)]
    # The columns run clockwise.
    hidden = [(-2 - edge) % len(corners) for edge in hidden]
    return Outline(np.array(corners[::-1]), rise, tuple(hidden))
