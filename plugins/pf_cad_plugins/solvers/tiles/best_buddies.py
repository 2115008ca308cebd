"""Assembling large puzzles by their edges: best buddies, and large neighbourhood search.

Two tiles are best buddies if each is the other's best match on that side (Pomeranz, Shemesh and
Ben-Shahar, 2011). A grid is grown greedily from one tile. Then parts of it are destroyed and
regrown, and the result is kept if its seams cost no more.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import ndimage

from pf_cad.assemble.common.jit import cached
from pf_cad.hooks import Budget
from pf_cad_plugins.solvers.tiles.seams import Seams

STARTS, ROUNDS_A_TILE, MAX_ROUNDS = 12, 3, 2500
START_NOISE, REGROWTH_NOISES = 0.1, (0.02, 0.1, 0.4)

EMPTY = -1  # a place with no tile
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))  # right, down, left and up, as rows and columns
FIT_WEIGHT = 0.5  # how much a tile's own fit counts, beside its lead over the next
MAX_LEAD = 5.0


def assemble(
    seams: Seams, shapes: Sequence[tuple[int, int]], rng: np.random.Generator, budget: Budget
) -> np.ndarray:
    """The tile at each place, in whichever of these shapes of grid suits best."""
    count = seams.costs.shape[1]
    # Growth starts from the tiles that have the clearest buddies.
    distinct = np.argsort(-seams.affinities.max(2).clip(max=1).sum(0))[: max(count // 8, 2)]

    def regrown(kept: np.ndarray, keeps_frame: bool, noise_scale: float) -> np.ndarray:
        margins = [(1, 1) if keeps_frame else (size, size) for size in kept.shape]
        canvas = np.pad(kept, margins, constant_values=EMPTY)
        rows, columns = kept.shape
        return grow(canvas, seams.affinities, rows, columns, noise_scale, int(rng.integers(2**31)))

    def started(shape: tuple[int, int]) -> np.ndarray:
        kept = np.full(shape, EMPTY)
        kept[0, 0] = rng.choice(distinct)
        return regrown(kept, False, START_NOISE)

    def mean_cost(grid: np.ndarray) -> float:
        """The cost for each seam, with a penalty on long and thin grids."""
        seam_count = 2 * grid.size - sum(grid.shape)
        return seams.cost(grid) / seam_count * (1 + sum(grid.shape) / grid.size)

    grid = min((started(shape) for shape in shapes for _ in range(STARTS)), key=mean_cost)
    rounds = round(budget.effort * min(ROUNDS_A_TILE * count + 100, MAX_ROUNDS))
    cost = seams.cost(grid)
    for done in range(rounds):
        if budget.is_over():
            break
        budget.on_progress(done / rounds)
        kept, keeps_frame = _destroy(seams, grid, rng)
        if (kept != EMPTY).any():
            candidate = regrown(kept, keeps_frame, rng.choice(REGROWTH_NOISES))
            if (own := seams.cost(candidate)) <= cost:
                grid, cost = candidate, own
    return grid


def _destroy(seams: Seams, grid: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """The grid after a random destroy operator, and whether its frame stays where it is."""
    draw = rng.random()
    if draw < 0.3:
        return _without_patch(seams, grid, rng), True
    segments = seams.segments(grid, rng.choice([0, 0, 0.3, 1]))
    sizes = np.bincount(segments.ravel())
    if draw < 0.45:  # keep only one segment
        is_kept = segments == rng.choice(len(sizes), p=sizes**2 / (sizes**2).sum())
        return np.where(is_kept, grid, EMPTY), rng.random() < 0.5
    if draw < 0.6:  # remove the small segments
        return np.where(sizes[segments] < min(rng.integers(2, 30), sizes.max()), EMPTY, grid), True
    # A part may be right in itself and lie in the wrong place, or the whole may.
    if draw < 0.8:  # shift one segment
        is_moved = segments == rng.choice(len(sizes), p=sizes / sizes.sum())
    else:  # shift the whole
        is_moved = segments > 0
    if draw < 0.7:  # shift, instead, all that lies on one side of a line
        rows, columns = np.ogrid[: grid.shape[0], : grid.shape[1]]
        is_moved = (rows if rng.random() < 0.5 else columns) < rng.integers(max(grid.shape))
        is_moved = is_moved ^ (rng.random() < 0.5)
    kept = _shifted(grid, is_moved, rng)
    is_weak = np.isin(kept, grid[sizes[segments] < rng.choice([1, 2, 6])])
    return np.where(is_weak, EMPTY, kept), True


def _without_patch(seams: Seams, grid: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The grid without a round patch and, half the time, without segments of one or two tiles."""
    rows, columns = np.ogrid[: grid.shape[0], : grid.shape[1]]
    distances = np.hypot(rows - rng.integers(len(grid)), columns - rng.integers(grid.shape[1]))
    removes_lone = rng.random() < 0.5
    is_removed = distances < rng.uniform(1, 6)
    if removes_lone:
        segments = seams.segments(grid)
        is_removed |= np.bincount(segments.ravel())[segments] < 3
    return np.where(is_removed, EMPTY, grid)


def _shifted(grid: np.ndarray, is_moved: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The grid with these places shifted at random, mostly along one axis, over what lay there."""
    steps = rng.laplace(0, rng.choice([1, 4]), 2)
    shift = np.rint(steps * rng.permutation([1, rng.random() < 0.3]))
    moved = ndimage.shift(np.where(is_moved, grid, EMPTY), shift, order=0, cval=EMPTY)
    return np.where(moved != EMPTY, moved, np.where(is_moved, EMPTY, grid))


@cached
def grow(
    canvas: np.ndarray,
    affinities: np.ndarray,
    rows: int,
    columns: int,
    noise_scale: float,
    seed: int,
) -> np.ndarray:
    """The completed grid, by greedy placement: always at the place where the choice is clearest.

    `canvas` holds the tiles to keep, inside an empty border. If that is wide, the frame of `rows`
    by `columns` settles wherever the tiles grow. `affinities` are those of `Seams`. Each place's
    priority gets Gaussian noise of `noise_scale`.
    """
    np.random.seed(seed)
    count, (height, width) = affinities.shape[1], canvas.shape
    penalties = np.zeros(count, np.float32)  # very low for tiles that are placed
    top, bottom, left, right = height, 0, width, 0
    frontier = [(0, 0) for _ in range(0)]  # empty, but numba can tell its type
    in_frontier = np.zeros(canvas.shape, np.bool_)
    just_placed = [(r, c) for r in range(height) for c in range(width) if canvas[r, c] != EMPTY]
    choices = np.full(canvas.shape, EMPTY)
    priorities = np.zeros(canvas.shape)
    sums = np.zeros(count, np.float32)
    while just_placed:
        for row, column in just_placed:
            penalties[canvas[row, column]] = -1e6
            top = min(top, row)
            bottom = max(bottom, row)
            left = min(left, column)
            right = max(right, column)
            for down, across in STEPS:
                r, c = row + down, column + across
                if 0 < r < height - 1 and 0 < c < width - 1 and canvas[r, c] == EMPTY:
                    choices[r, c] = EMPTY
                    if not in_frontier[r, c]:
                        in_frontier[r, c] = True
                        frontier.append((r, c))
        frontier = [
            (r, c)
            for r, c in frontier
            if canvas[r, c] == EMPTY
            and bottom - rows < r < top + rows
            and right - columns < c < left + columns
        ]
        best, just_placed = -np.inf, just_placed[:0]
        for r, c in frontier:
            if choices[r, c] == EMPTY or penalties[choices[r, c]]:
                choices[r, c], priorities[r, c] = _best_tile(
                    canvas, r, c, affinities, penalties, sums
                )
                priorities[r, c] += noise_scale * np.random.standard_normal()
            if priorities[r, c] > best:
                best, just_placed = priorities[r, c], [(r, c)]
        for r, c in just_placed:
            canvas[r, c] = choices[r, c]
    return canvas[top : top + rows, left : left + columns].copy()


@partial(cached, fastmath=True)
def _best_tile(
    canvas: np.ndarray,
    row: int,
    column: int,
    affinities: np.ndarray,
    penalties: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, float]:
    """The free tile that best fits a place's neighbours, and how clear that choice is.

    `sums` is scratch space, with one value for each tile.
    """
    sums[:] = penalties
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
    return choice, min(first - second, MAX_LEAD) + FIT_WEIGHT * first
