"""A room as a box of four rays, scored by integral geometry (Schwing et al., 2012).

The rays are the front wall's edges. Each is kept as the logarithm of its distance from the axis,
over the wall's distance from the camera. In each quarter of the view about that axis, a point's
face then depends on only two rays, so a box's score is a sum of four tables and one for its height.
A box's `choices` are the indices of its left, right, floor and ceiling rays. Branch and bound
finds the best box exactly (Schwing and Urtasun, 2012).
"""

import heapq
from functools import partial
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import cached

RAYS = 100  # choices for each
NEAREST, FARTHEST = np.log(0.06), np.log(8.0)
FLOOR, CEILING, FRONT_WALL, LEFT_WALL, RIGHT_WALL = range(5)  # in a picture of labels
EDGE_SPREAD = (0.5, 1.0, 0.5)  # a line also counts for the rays on both sides of its own


class Box(NamedTuple):
    """A room's box, as the logarithms of the front wall's four edges."""

    left: float
    right: float
    floor: float
    ceiling: float

    @classmethod
    def at(cls, choices: tuple[int, ...], rays: int = RAYS) -> "Box":
        """The box with these indices, among so many rays for each edge."""
        return cls(*np.linspace(NEAREST, FARTHEST, rays)[list(choices)].tolist())

    @property
    def distances(self) -> tuple[float, float, float, float]:
        """The distances to the left, right and front walls and the ceiling, in camera heights."""
        left, right, front, rise = np.exp(
            np.array([self.left, self.right, 0, self.ceiling]) - self.floor
        )
        return float(left), float(right), float(front), float(rise)

    def labels(self, rays: np.ndarray) -> np.ndarray:
        """The face that each of (..., 3) rays of sight meets, from FLOOR to RIGHT_WALL."""
        x, y, z = np.moveaxis(rays, -1, 0)
        side = np.maximum(-x / np.exp(self.left), x / np.exp(self.right))
        flat = np.maximum(-y / np.exp(self.floor), y / np.exp(self.ceiling))
        outer = np.where(side > flat, LEFT_WALL + (x > 0), FLOOR + (y > 0))
        return np.where(z > np.maximum(side, flat), FRONT_WALL, outer).astype(np.uint8)


class Tables(NamedTuple):
    """The scores of all boxes, as terms that each depend on two rays."""

    quarters: np.ndarray  # (left or right, floor or ceiling, that side's ray, that ray)
    heights: np.ndarray  # (floor's ray, ceiling's ray)

    def score(self, choices: tuple[int, ...]) -> float:
        """The score of one box."""
        left, right, floor, ceiling = choices
        (left_floor, left_ceiling), (right_floor, right_ceiling) = self.quarters
        on_left = left_floor[left, floor] + left_ceiling[left, ceiling]
        return float(
            on_left
            + (right_floor[right, floor] + right_ceiling[right, ceiling])
            + self.heights[floor, ceiling]
        )


class Bins:
    """Rays of sight, binned by the box's possible rays, for cumulative sums over any face."""

    def __init__(self, rays: np.ndarray, count: int = RAYS) -> None:
        x, y, z = rays.reshape(-1, 3).T
        step, self.count = (FARTHEST - NEAREST) / (count - 1), count
        across, up = (
            (np.log((abs(each) + 1e-9) / z.clip(1e-6)) - NEAREST) / step for each in (x, y)
        )
        self.is_right, self.is_up = x > 0, y > 0
        self.places = np.stack([across, up, across - up + count - 1])  # the last is the diagonal
        self._sizes = count + 1, count + 1, 2 * count
        self._bins = [
            (np.floor(p) + 1).clip(0, size - 1).astype(int)
            for p, size in zip(self.places, self._sizes, strict=True)
        ]
        self._diagonals = np.arange(count)[:, None] - np.arange(count) + count - 1

    def areas(self, scores: np.ndarray) -> np.ndarray:
        """The quarters' tables, from each point's score as floor, ceiling, front and side wall."""
        (across, up, diagonal), rays = self._bins, np.arange(self.count)
        front = self._histogram(across, up, 1, scores[:, 2]).cumsum(2).cumsum(3)[..., :-1, :-1]
        side = _suffix_sums(_suffix_sums(self._histogram(across, diagonal, 2, scores[:, 3]), 2), 3)
        floor_or_ceiling = np.where(self.is_up, scores[:, 1], scores[:, 0])
        flat = _suffix_sums(self._histogram(up, diagonal, 2, floor_or_ceiling), 2).cumsum(3)
        return front + side[..., rays[:, None], self._diagonals] + flat[..., rays, self._diagonals]

    def edges(self, axes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The quarters' tables for points of lines, which score where they lie on a box's edge.

        `axes` gives the axis of the room that each point's line runs along.
        """
        across, up, _ = self._bins
        rays = np.arange(self.count)
        tables = np.zeros((2, 2, self.count, self.count))
        for shift, share in enumerate(EDGE_SPREAD, -1):
            nearest, weights = np.rint(self.places).astype(int) + shift, share * scores
            ray, level = _within(nearest[1], weights * (axes == 0), self.count)
            tables += self._histogram(across, ray, 1, level).cumsum(2)[..., :-1, :-1]
            ray, upright = _within(nearest[0], weights * (axes == 1), self.count)
            tables += self._histogram(ray, up, 1, upright).cumsum(3)[..., :-1, :-1]
            ray, receding = _within(nearest[2], weights * (axes == 2), 2 * self.count - 1)
            sums = _suffix_sums(self._histogram(across, ray, 2, receding), 2)
            tables += sums[..., rays[:, None], self._diagonals]
        return tables

    def faces(self, choices: tuple[int, ...]) -> np.ndarray:
        """Each point's face under one box: 0 floor, 1 ceiling, 2 front wall, 3 side wall."""
        across, up, diagonal = self._bins
        side, flat = self._quarter_rays(choices)
        is_side = diagonal > side - flat + self.count - 1
        return np.where((across <= side) & (up <= flat), 2, np.where(is_side, 3, self.is_up))

    def on_edges(self, axes: np.ndarray, choices: tuple[int, ...]) -> np.ndarray:
        """How much each point of a line counts as lying on an edge of one box."""
        (across, up, _), (side, flat) = self._bins, self._quarter_rays(choices)
        offsets = abs(np.rint(self.places) - [side, flat, side - flat + self.count - 1])
        shares = np.interp(offsets, [0, 1, 2], [*EDGE_SPREAD[1:], 0])
        counted = (
            shares[1] * (across <= side),
            shares[0] * (up <= flat),
            shares[2] * (across > side),
        )
        return np.select([axes == axis for axis in range(3)], counted)

    def _quarter_rays(self, choices: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """For each point, the side wall's ray and the floor's or ceiling's in its quarter."""
        left, right, floor, ceiling = choices
        return np.where(self.is_right, right, left), np.where(self.is_up, ceiling, floor)

    def _histogram(
        self, rows: np.ndarray, columns: np.ndarray, kind: int, scores: np.ndarray
    ) -> np.ndarray:
        """The scores summed by quarter, row and column. `kind` is the columns' row of `places`."""
        shape = 2, 2, self.count + 1, self._sizes[kind]
        cells = ((2 * self.is_right + self.is_up) * shape[2] + rows) * shape[3] + columns
        return np.bincount(cells, scores, np.prod(shape)).reshape(shape).astype(float)


def _suffix_sums(sums: np.ndarray, axis: int) -> np.ndarray:
    """For each index, the sum of all later ones."""
    return sums.sum(axis, keepdims=True) - sums.cumsum(axis)


def _within(bins: np.ndarray, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The bins clipped to so many, and the scores with 0 for those that were outside."""
    return bins.clip(0, count - 1), scores * (bins >= 0) * (bins < count)


def best_box(tables: Tables) -> tuple[int, int, int, int]:
    """The choices of the box with the highest score, found by branch and bound."""
    return _branch_and_bound(tables.quarters, tables.heights)


def best_box_exhaustively(tables: Tables) -> tuple[int, ...]:
    """The choices of the best box, by scoring every one: a reference for `best_box`."""
    (left_floor, left_ceiling), (right_floor, right_ceiling) = tables.quarters
    left = left_floor[:, :, None] + left_ceiling[:, None]
    right = right_floor[:, :, None] + right_ceiling[:, None] + tables.heights
    scores = left[:, None] + right
    return tuple(map(int, np.unravel_index(scores.argmax(), scores.shape)))


@partial(cached, fastmath=True)
def _branch_and_bound(quarters: np.ndarray, heights: np.ndarray) -> tuple[int, int, int, int]:
    """Best-first search over sets of boxes: an interval of floors and one of ceilings.

    Each interval is a node of a binary tree, and a set's bound takes each table's maximum over its
    intervals. Given those, the two side walls do not depend on each other, so each is chosen
    outright and needs no branching.
    """
    count = len(heights)
    maxima = np.empty((2, 2, 2 * count, count))  # side, floor or ceiling, node, the side's ray
    for side in range(2):
        for level in range(2):
            for ray in range(count):
                for wall in range(count):
                    maxima[side, level, count + ray, wall] = quarters[side, level, wall, ray]
            _fill_max_tree(maxima[side, level])
    by_floor, height_maxima = np.empty((2 * count, count)), np.empty((2 * count, 2 * count))
    by_floor[count:] = heights
    _fill_max_tree(by_floor)
    for ceiling in range(count):
        for node in range(1, 2 * count):
            height_maxima[count + ceiling, node] = by_floor[node, ceiling]
    height_maxima[count:, 0] = 0
    _fill_max_tree(height_maxima)
    queue = [(0.0, 1, 1)]
    while True:
        _, floor, ceiling = heapq.heappop(queue)
        if floor >= count and ceiling >= count:
            left = np.argmax(maxima[0, 0, floor] + maxima[0, 1, ceiling])
            right = np.argmax(maxima[1, 0, floor] + maxima[1, 1, ceiling])
            return int(left), int(right), floor - count, ceiling - count
        for half in range(2):
            low, high = (
                (2 * floor + half, ceiling) if floor <= ceiling else (floor, 2 * ceiling + half)
            )
            bound = height_maxima[high, low]
            for side in range(2):
                best = -1e300
                for wall in range(count):
                    best = max(best, maxima[side, 0, low, wall] + maxima[side, 1, high, wall])
                bound += best
            heapq.heappush(queue, (-bound, low, high))


@partial(cached, fastmath=True)
def _fill_max_tree(tree: np.ndarray) -> None:
    """Set each row n to the maximum of rows 2n and 2n + 1. The later half are the leaves."""
    for node in range(len(tree) // 2 - 1, 0, -1):
        for column in range(tree.shape[1]):
            tree[node, column] = max(tree[2 * node, column], tree[2 * node + 1, column])
