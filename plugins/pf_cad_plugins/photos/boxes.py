"""A room as a box of four rays, and integral geometry, by which any box is scored at once.

The rays are the front wall's edges. Each is kept as the logarithm of its distance from the axis,
over the wall's distance from the camera. In each quarter of the view about that axis, a point's
face then depends on only two rays, so a box's score is a sum of four tables and one for its height.
"""

from typing import NamedTuple

import numpy as np

RAYS = 100  # choices for each
NEAREST, FARTHEST = np.log(0.06), np.log(8.0)
FLOOR, CEILING, FRONT_WALL, LEFT_WALL, RIGHT_WALL = range(5)  # in a picture of labels
EDGE_SPREAD = (0.5, 1.0, 0.5)  # a line also counts for the rays on both sides of its own


class Box(NamedTuple):
    left: float
    right: float
    floor: float
    ceiling: float

    @classmethod
    def at(cls, choices: tuple[int, ...], rays: int = RAYS) -> "Box":
        return cls(*np.linspace(NEAREST, FARTHEST, rays)[list(choices)].tolist())

    @property
    def reach(self) -> tuple[float, float, float, float]:
        """To the left, right and front walls and to the ceiling, in heights of the camera."""
        left, right, front, rise = np.exp(
            np.array([self.left, self.right, 0, self.ceiling]) - self.floor
        )
        return float(left), float(right), float(front), float(rise)

    def labels(self, rays: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(rays, -1, 0)
        side = np.maximum(-x / np.exp(self.left), x / np.exp(self.right))
        flat = np.maximum(-y / np.exp(self.floor), y / np.exp(self.ceiling))
        outer = np.where(side > flat, LEFT_WALL + (x > 0), FLOOR + (y > 0))
        return np.where(z > np.maximum(side, flat), FRONT_WALL, outer).astype(np.uint8)


class Tables(NamedTuple):
    quarters: np.ndarray  # (left or right, floor or ceiling, that side's ray, that ray)
    heights: np.ndarray  # (floor's ray, ceiling's ray)

    def score(self, choices: tuple[int, ...]) -> float:
        left, right, floor, ceiling = choices
        (left_floor, left_ceiling), (right_floor, right_ceiling) = self.quarters
        on_left = left_floor[left, floor] + left_ceiling[left, ceiling]
        return float(
            on_left
            + (right_floor[right, floor] + right_ceiling[right, ceiling])
            + self.heights[floor, ceiling]
        )


class Bins:
    """Where rays of sight lie among the box's possible rays."""

    def __init__(self, rays: np.ndarray, count: int = RAYS) -> None:
        x, y, z = rays.reshape(-1, 3).T
        step, self.count = (FARTHEST - NEAREST) / (count - 1), count
        across, up = (
            (np.log((abs(each) + 1e-9) / z.clip(1e-6)) - NEAREST) / step for each in (x, y)
        )
        self.is_right, self.is_up = x > 0, y > 0
        self.places = np.stack([across, up, across - up + count - 1])  # the last is the diagonal
        self._sizes = count + 1, count + 1, 2 * count
        self._passed = [
            (np.floor(p) + 1).clip(0, size - 1).astype(int)
            for p, size in zip(self.places, self._sizes, strict=True)
        ]
        self._diagonals = np.arange(count)[:, None] - np.arange(count) + count - 1

    def areas(self, scores: np.ndarray) -> np.ndarray:
        """The quarters' tables, from each point's score as floor, ceiling, front wall and side
        wall.
        """
        (across, up, diagonal), rays = self._passed, np.arange(self.count)
        front = self._sums(across, up, 1, scores[:, 2]).cumsum(2).cumsum(3)[..., :-1, :-1]
        side = _beyond(_beyond(self._sums(across, diagonal, 2, scores[:, 3]), 2), 3)
        flat = _beyond(
            self._sums(up, diagonal, 2, np.where(self.is_up, scores[:, 1], scores[:, 0])), 2
        ).cumsum(3)
        return front + side[..., rays[:, None], self._diagonals] + flat[..., rays, self._diagonals]

    def edges(self, axes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The same for points of lines along these axes, which score if they lie on an edge."""
        across, up, _ = self._passed
        rays = np.arange(self.count)
        tables = np.zeros((2, 2, self.count, self.count))
        for shift, share in enumerate(EDGE_SPREAD, -1):
            on = np.rint(self.places).astype(int) + shift
            level, upright, receding = (
                (
                    on[place].clip(0, last),
                    share * scores * (axes == axis) * (on[place] >= 0) * (on[place] <= last),
                )
                for axis, place, last in (
                    (0, 1, self.count - 1),
                    (1, 0, self.count - 1),
                    (2, 2, 2 * self.count - 2),
                )
            )
            tables += self._sums(across, level[0], 1, level[1]).cumsum(2)[..., :-1, :-1]
            tables += self._sums(upright[0], up, 1, upright[1]).cumsum(3)[..., :-1, :-1]
            tables += _beyond(self._sums(across, receding[0], 2, receding[1]), 2)[
                ..., rays[:, None], self._diagonals
            ]
        return tables

    def faces(self, choices: tuple[int, ...]) -> np.ndarray:
        """Of each point under one box: 0 floor, 1 ceiling, 2 front wall, 3 side wall."""
        across, up, diagonal = self._passed
        side, flat = self._own_rays(choices)
        is_side = diagonal > side - flat + self.count - 1
        return np.where((across <= side) & (up <= flat), 2, np.where(is_side, 3, self.is_up))

    def on_edges(self, axes: np.ndarray, choices: tuple[int, ...]) -> np.ndarray:
        """How much each point counts under one box."""
        (across, up, _), (side, flat) = self._passed, self._own_rays(choices)
        misses = abs(np.rint(self.places) - [side, flat, side - flat + self.count - 1])
        shares = np.interp(misses, [0, 1, 2], [*EDGE_SPREAD[1:], 0])
        counted = (
            shares[1] * (across <= side),
            shares[0] * (up <= flat),
            shares[2] * (across > side),
        )
        return np.select([axes == axis for axis in range(3)], counted)

    def _own_rays(self, choices: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        return np.where(self.is_right, choices[1], choices[0]), np.where(
            self.is_up, choices[3], choices[2]
        )

    def _sums(
        self, rows: np.ndarray, columns: np.ndarray, kind: int, scores: np.ndarray
    ) -> np.ndarray:
        shape = 2, 2, self.count + 1, self._sizes[kind]
        cells = ((2 * self.is_right + self.is_up) * shape[2] + rows) * shape[3] + columns
        return np.bincount(cells, scores, np.prod(shape)).reshape(shape).astype(float)


def _beyond(sums: np.ndarray, axis: int) -> np.ndarray:
    """For each index, the sum of all later ones."""
    return sums.sum(axis, keepdims=True) - sums.cumsum(axis)
