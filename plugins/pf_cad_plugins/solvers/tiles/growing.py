"""Filling a frame with tiles, always at the place where the choice is clearest."""

from functools import partial

import numpy as np

from pf_cad.assemble.common.jit import cached

EMPTY = -1
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))  # right, down, left and up, as rows and columns
ABSOLUTE = 0.5  # how much a tile's own fit counts, beside its lead over the next


@cached
def grow(
    canvas: np.ndarray, affinities: np.ndarray, rows: int, columns: int, whim: float, seed: int
) -> np.ndarray:
    """Completes a canvas that has an empty border, and gives the part that the frame settles on.

    `affinities[side, a, b]` is how well b lies on that side of a; above 0, they are best buddies.
    """
    np.random.seed(seed)
    count, (height, width) = affinities.shape[1], canvas.shape
    barred = np.zeros(count, np.float32)  # very low for tiles that are placed
    top, bottom, left, right = height, 0, width, 0
    frontier = [(0, 0) for _ in range(0)]
    is_open = np.zeros(canvas.shape, np.bool_)
    fresh = [(r, c) for r in range(height) for c in range(width) if canvas[r, c] != EMPTY]
    choices = np.full(canvas.shape, EMPTY)
    merits = np.zeros(canvas.shape)
    sums = np.zeros(count, np.float32)
    while fresh:
        for row, column in fresh:
            barred[canvas[row, column]] = -1e6
            top = min(top, row)
            bottom = max(bottom, row)
            left = min(left, column)
            right = max(right, column)
            for down, across in STEPS:
                r, c = row + down, column + across
                if 0 < r < height - 1 and 0 < c < width - 1 and canvas[r, c] == EMPTY:
                    choices[r, c] = EMPTY
                    if not is_open[r, c]:
                        is_open[r, c] = True
                        frontier.append((r, c))
        frontier = [
            (r, c)
            for r, c in frontier
            if canvas[r, c] == EMPTY
            and bottom - rows < r < top + rows
            and right - columns < c < left + columns
        ]
        best, fresh = -np.inf, fresh[:0]
        for r, c in frontier:
            if choices[r, c] == EMPTY or barred[choices[r, c]]:
                choices[r, c], merits[r, c] = _choose(canvas, r, c, affinities, barred, sums)
                merits[r, c] += whim * np.random.standard_normal()
            if merits[r, c] > best:
                best, fresh = merits[r, c], [(r, c)]
        for r, c in fresh:
            canvas[r, c] = choices[r, c]
    return canvas[top : top + rows, left : left + columns].copy()


@partial(cached, fastmath=True)
def _choose(
    canvas: np.ndarray,
    row: int,
    column: int,
    affinities: np.ndarray,
    barred: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, float]:
    sums[:] = barred
    for side, (down, across) in enumerate(STEPS):
        neighbour = canvas[row - down, column - across]
        if neighbour != EMPTY:
            for tile in range(len(sums)):
                sums[tile] += affinities[side, neighbour, tile]
    first, second, choice = -1e7, -1e7, 0
    for tile in range(len(sums)):
        if sums[tile] > second:
            if sums[tile] > first:
                first, second, choice = sums[tile], first, tile
            else:
                second = sums[tile]
    return choice, min(first - second, 5.0) + ABSOLUTE * first
