"""The square-cornered outline that best explains a panorama, by dynamic programming round it.

Each column sees one wall, which lies across x or across y at some distance. From one column to the
next the wall runs on, turns a corner, or ends in front of another. Lengths are in camera heights.
"""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

COLUMNS, ROWS = 384, 256
STEP = 0.025  # between the logarithms of distances
LOGS = np.arange(np.log(0.25), np.log(11), STEP)
RISES = np.exp(np.arange(np.log(0.25), np.log(3.2), 0.05))  # of the ceiling above the camera
CORNER, JUMP = 4.0, 15.0  # costs, in thousandths of the panorama
EDGE_WORTH = 120.0
FLOOR_DOUBT = 0.6  # of the scores' spread: behind real furniture, too much is taken for floor
USUAL_CEILING, CEILING_SPREAD, CEILING_WORTH = 2.85, 0.2, 8.0  # metres; of its logarithm
AZIMUTHS = (np.arange(COLUMNS) + 0.5) / COLUMNS * 2 * np.pi  # from y towards x
SLANTS = np.log(abs(np.stack([np.sin(AZIMUTHS), np.cos(AZIMUTHS)], 1)))


class Ring(NamedTuple):
    corners: np.ndarray  # counter-clockwise
    rise: float
    hidden: tuple[int, ...]  # edges that the camera cannot see

    def labels(self, rays: np.ndarray) -> np.ndarray:
        """0 for the floor, 1 for the ceiling, and from 2 the walls."""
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


def best_ring(faces: np.ndarray, edges: np.ndarray, camera_height: float) -> Ring:
    """The maps are (ROWS, COLUMNS, ...) with y in the middle column."""
    faces = faces - FLOOR_DOUBT * faces.std() * np.eye(4)[0]
    gains = _gains(*(np.roll(each, COLUMNS // 2, 1) for each in (faces, edges)))
    priors = (
        -CEILING_WORTH
        * (np.log((1 + RISES) * camera_height / USUAL_CEILING) / CEILING_SPREAD) ** 2
        / 2
    )
    ends = _forward(gains, np.zeros(gains.shape[1:], np.float32))[-1]
    best = []
    for rise in np.argsort(-(ends.max((1, 2)) + priors))[:3]:
        # A ring must end on the wall where it began, so every start is tried, side by side.
        starts = np.full((len(LOGS), 2, len(LOGS)), -1e6, np.float32)
        starts[:, 1][np.diag_indices(len(LOGS))] = 0
        totals = _forward(gains[:, rise, None], starts)
        start = int(totals[-1][:, 1].diagonal().argmax())
        best.append(
            (
                totals[-1][start, 1, start] + priors[rise],
                rise,
                _traced([each[start] for each in totals], start),
            )
        )
    _, rise, path = max(best)
    return _ring_of(path, float(RISES[rise]))


def _gains(faces: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(columns, rises, across x or y, distances)"""
    above = np.concatenate([np.zeros((1, COLUMNS, 4)), faces.cumsum(0)]) * 1000 / (ROWS * COLUMNS)
    lines = EDGE_WORTH * gaussian_filter1d(edges, 1, axis=0)
    reach = np.exp(LOGS - SLANTS[..., None])
    gains = np.zeros((COLUMNS, len(RISES), 2, len(LOGS)), np.float32)
    for column, axis in np.ndindex(COLUMNS, 2):
        low, high = (
            (0.5 - np.arctan2(up, reach[column, axis]) / np.pi) * ROWS
            for up in (-1, RISES[:, None])
        )
        floor, ceiling, wall = above[:, column, [0, 1, 2 + axis]].T
        gains[column, :, axis] = sum(
            np.interp(row, np.arange(ROWS + 1), area)
            + np.interp(row - 0.5, np.arange(ROWS), lines[:, column, axis])
            for row, area in ((low, wall - floor + floor[-1]), (high, ceiling - wall))
        )
    return gains - np.float32(1e3) * (reach > 1.5 * np.exp(LOGS[-1]))[:, None]


def _corner_shift(column: int) -> int:
    """How many steps farther a wall across y is than the wall across x that it meets here."""
    return round(float(np.diff(SLANTS[[column - 1, column]]).mean()) / STEP)


def _forward(gains: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    totals, places = [starts + gains[0]], np.arange(len(LOGS))
    for column in range(1, COLUMNS):
        before, shift = totals[-1], _corner_shift(column)
        now = np.maximum(before, before.max(-1, keepdims=True) - JUMP)
        x = places[(places + shift >= 0) & (places + shift < len(LOGS))]
        if len(x):
            on_x = np.s_[..., 0, x[0] : x[-1] + 1]
            on_y = np.s_[..., 1, x[0] + shift : x[-1] + shift + 1]
            now[on_y], now[on_x] = (
                np.maximum(now[on_y], before[on_x] - CORNER),
                np.maximum(now[on_x], before[on_y] - CORNER),
            )
        totals.append(now + gains[column])
    return totals


def _traced(totals: list[np.ndarray], end: int) -> list[tuple[int, int]]:
    path = [(1, end)]
    for column in range(COLUMNS - 1, 0, -1):
        (axis, place), before = path[-1], totals[column - 1]
        ways = {(axis, int(before[axis].argmax())): JUMP, (axis, place): 0.0}
        if 0 <= (other := place + _corner_shift(column) * (1 - 2 * axis)) < len(LOGS):
            ways[1 - axis, other] = CORNER
        path.append(max(ways, key=lambda way: before[way] - ways[way]))
    return path[::-1]


def _ring_of(path: list[tuple[int, int]], rise: float) -> Ring:
    runs = [(wall, next(columns)) for wall, columns in groupby(range(COLUMNS), path.__getitem__)]
    corners, hidden = list[complex](), []
    for ((axis, place), _), ((next_axis, next_place), column) in pairwise(runs):
        way = np.array([np.sin(AZIMUTHS[column]), np.cos(AZIMUTHS[column])])
        offset, next_offset = np.sign(way[[axis, next_axis]]) * np.exp(LOGS[[place, next_place]])
        if axis != next_axis:
            corners.append(complex(*(offset, next_offset)[:: 1 - 2 * axis]))
        else:  # the nearer wall ends here, and hides the one that leads on to the farther
            along = min(offset, next_offset, key=abs) * way[1 - axis] / way[axis]
            hidden.append(len(corners))
            corners += [complex(*(each, along)[:: 1 - 2 * axis]) for each in (offset, next_offset)]
    return Ring(np.array(corners[::-1]), rise, tuple((-2 - edge) % len(corners) for edge in hidden))
