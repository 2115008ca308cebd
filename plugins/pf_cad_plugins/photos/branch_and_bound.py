"""The best of all boxes, exactly, by branch and bound."""

import heapq
from functools import partial

import numpy as np

from pf_cad.assemble.common.jit import cached
from pf_cad_plugins.photos.boxes import Tables


def best_box(tables: Tables) -> tuple[int, int, int, int]:
    """The rays of the left wall, the right wall, the floor and the ceiling."""
    return _search(tables.quarters, tables.heights)


def best_by_sweep(tables: Tables) -> tuple[int, ...]:
    """The same by trying every box, to check it and to time it against."""
    (left_floor, left_ceiling), (right_floor, right_ceiling) = tables.quarters
    left = left_floor[:, :, None] + left_ceiling[:, None]
    right = right_floor[:, :, None] + right_ceiling[:, None] + tables.heights
    scores = left[:, None] + right
    return tuple(map(int, np.unravel_index(scores.argmax(), scores.shape)))


@partial(cached, fastmath=True)
def _search(quarters: np.ndarray, heights: np.ndarray) -> tuple[int, int, int, int]:
    """A set of boxes is an interval of floors and one of ceilings, each a node of a binary tree.

    Its bound takes each table's most over those intervals. Given them, the two side walls do not
    depend on each other, so each is chosen outright and needs no branching.
    """
    count = len(heights)
    most = np.empty((2, 2, 2 * count, count))  # side, floor or ceiling, node, the side's ray
    for side in range(2):
        for flat in range(2):
            for ray in range(count):
                for own in range(count):
                    most[side, flat, count + ray, own] = quarters[side, flat, own, ray]
            _fill_upwards(most[side, flat])
    by_floor, tallest = np.empty((2 * count, count)), np.empty((2 * count, 2 * count))
    by_floor[count:] = heights
    _fill_upwards(by_floor)
    for ceiling in range(count):
        for node in range(1, 2 * count):
            tallest[count + ceiling, node] = by_floor[node, ceiling]
    tallest[count:, 0] = 0
    _fill_upwards(tallest)
    queue = [(0.0, 1, 1)]
    while True:
        _, floor, ceiling = heapq.heappop(queue)
        if floor >= count and ceiling >= count:
            left = np.argmax(most[0, 0, floor] + most[0, 1, ceiling])
            right = np.argmax(most[1, 0, floor] + most[1, 1, ceiling])
            return int(left), int(right), floor - count, ceiling - count
        for half in range(2):
            low, high = (
                (2 * floor + half, ceiling) if floor <= ceiling else (floor, 2 * ceiling + half)
            )
            bound = tallest[high, low]
            for side in range(2):
                best = -1e300
                for own in range(count):
                    best = max(best, most[side, 0, low, own] + most[side, 1, high, own])
                bound += best
            heapq.heappush(queue, (-bound, low, high))


@partial(cached, fastmath=True)
def _fill_upwards(tree: np.ndarray) -> None:
    """The second half of its rows are the leaves. Row n becomes the most of rows 2n and 2n + 1."""
    for node in range(len(tree) // 2 - 1, 0, -1):
        for column in range(tree.shape[1]):
            tree[node, column] = max(tree[2 * node, column], tree[2 * node + 1, column])
