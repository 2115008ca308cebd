"""A room as a box of four rays, scored by integral geometry (Schwing et al., 2012).

The rays are the front wall's edges. Each is kept as the logarithm of its distance from the axis,
over the wall's distance from the camera. In each quarter of the view about that axis, a point's
face then depends on only two rays, so a box's score is a sum of four tables and one for its height.
A box's `choices` are the indices of its left, right, floor and ceiling rays.
"""

from typing import NamedTuple

import numpy as np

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
