"""The best of all boxes, exactly, by branch and bound (Schwing and Urtasun, 2012)."""

import heapq
from functools import partial

import numpy as np

from pf_cad.assemble.common.jit import cached
from pf_cad_plugins.photos.boxes import Tables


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
