"""Large puzzles, by their edges: grow from best buddies, then take weak parts out and regrow."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab

from pf_cad.hooks import Budget
from pf_cad.imaging.colour import step_surprises
from pf_cad_plugins.solvers.tiles.growing import EMPTY, grow

STARTS, ROUNDS_A_TILE, MOST_ROUNDS = 12, 3, 2500
FINEST = 0.02  # of a seam's cost; differences below it are noise
MOST_LOOKS = 64  # along an edge
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Seams:
    def __init__(self, tiles: np.ndarray) -> None:
        """`tiles` are (tiles, rows, columns, RGB) bytes."""
        self.costs = np.stack([_costs(tiles), _costs(tiles.swapaxes(1, 2))])  # to the right, below
        logs = np.log(self.costs + FINEST)
        rivals = (np.partition(logs, 1, axis).take([1], axis) for axis in (1, 2))
        leads = sum(rivals) - 2 * logs
        self.affinities = np.ascontiguousarray(np.concatenate([leads, leads.swapaxes(1, 2)]))

    @classmethod
    def clearest(cls, tiles: np.ndarray) -> "Seams":
        """JPEG smears colour across the seams of a shuffled picture, but hardly its brightness."""
        greys = np.rint(tiles @ LUMA).astype(np.uint8)[..., None].repeat(3, 3)
        return max(map(cls, (tiles, greys)), key=lambda seams: (seams.affinities > 0.1).sum())

    def along(self, table: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return table[0, grid[:, :-1], grid[:, 1:]], table[1, grid[:-1], grid[1:]]

    def cost(self, grid: np.ndarray) -> float:
        return float(sum(each.sum() for each in self.along(self.costs, grid)))

    def segments(self, grid: np.ndarray, least: float = 0.0, with_flat: bool = False) -> np.ndarray:
        """A label for each place, shared by best buddies, or also by tiles of one flat colour."""
        across, down = (
            (lead > least) | (with_flat & (cost < FINEST))
            for lead, cost in zip(
                self.along(self.affinities, grid), self.along(self.costs, grid), strict=True
            )
        )
        links = np.zeros(2 * np.array(grid.shape) - 1, bool)
        links[::2, ::2], links[::2, 1::2], links[1::2, ::2] = True, across, down
        return ndimage.label(links)[0][::2, ::2]


def assemble(
    seams: Seams, shapes: Sequence[tuple[int, int]], rng: np.random.Generator, budget: Budget
) -> np.ndarray:
    """The tile at each place, in whichever of these shapes suits best."""
    count = seams.costs.shape[1]
    distinct = np.argsort(-seams.affinities.max(2).clip(max=1).sum(0))[: max(count // 8, 2)]

    def regrown(kept: np.ndarray, is_framed: bool, whim: float) -> np.ndarray:
        margins = [(1, 1) if is_framed else (size, size) for size in kept.shape]
        canvas = np.pad(kept, margins, constant_values=EMPTY)
        rows, columns = kept.shape
        return grow(canvas, seams.affinities, rows, columns, whim, int(rng.integers(2**31)))

    def started(shape: tuple[int, int]) -> np.ndarray:
        kept = np.full(shape, EMPTY)
        kept[0, 0] = rng.choice(distinct)
        return regrown(kept, False, 0.1)

    def mean_cost(grid: np.ndarray) -> float:
        return (
            seams.cost(grid) / (2 * grid.size - sum(grid.shape)) * (1 + sum(grid.shape) / grid.size)
        )

    grid = min((started(shape) for shape in shapes for _ in range(STARTS)), key=mean_cost)
    rounds = round(budget.effort * min(ROUNDS_A_TILE * count + 100, MOST_ROUNDS))
    cost = seams.cost(grid)
    for done in range(rounds):
        if budget.is_over():
            break
        budget.on_progress(done / rounds)
        kept, is_framed = _ruined(seams, grid, rng)
        if (kept != EMPTY).any():
            rival = regrown(kept, is_framed, rng.choice([0.02, 0.1, 0.4]))
            if (own := seams.cost(rival)) <= cost:
                grid, cost = rival, own
    return grid


def _ruined(seams: Seams, grid: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """What stays, and whether the frame does."""
    way = rng.random()
    rows = np.arange(len(grid))[:, None]
    columns = np.arange(grid.shape[1])
    if way < 0.3:  # a patch
        distances = np.hypot(rows - rng.integers(len(grid)), columns - rng.integers(grid.shape[1]))
        segments = seams.segments(grid)
        is_lone = np.bincount(segments.ravel())[segments] < 3 * (rng.random() < 0.5)
        return np.where((distances < rng.uniform(1, 6)) | is_lone, EMPTY, grid), True
    segments = seams.segments(grid, rng.choice([0, 0, 0.3, 1]))
    sizes = np.bincount(segments.ravel())
    if way < 0.45:  # all but one part
        is_kept = segments == rng.choice(len(sizes), p=sizes**2 / (sizes**2).sum())
        return np.where(is_kept, grid, EMPTY), rng.random() < 0.5
    if way < 0.6:  # the small parts
        return np.where(sizes[segments] < min(rng.integers(2, 30), sizes.max()), EMPTY, grid), True
    # A part may be right in itself and lie in the wrong place, or the whole may.
    is_moved = (
        segments == rng.choice(len(sizes), p=sizes / sizes.sum()) if way < 0.8 else segments > 0
    )
    if way < 0.7:
        is_moved = (rows if rng.random() < 0.5 else columns) - rng.integers(max(grid.shape)) < 0
        is_moved = is_moved ^ (rng.random() < 0.5)
    shift = np.rint(
        rng.laplace(0, rng.choice([1, 4]), 2) * rng.permutation([1, rng.random() < 0.3])
    )
    moved = ndimage.shift(np.where(is_moved, grid, EMPTY), shift, order=0, cval=EMPTY)
    kept = np.where(moved != EMPTY, moved, np.where(is_moved, EMPTY, grid))
    is_weak = np.isin(kept, grid[sizes[segments] < rng.choice([1, 2, 6])])
    return np.where(is_weak, EMPTY, kept), True


def _costs(tiles: np.ndarray) -> np.ndarray:
    """Of each tile lying to the right of each other, as both sides see it."""
    looks = tiles[:, :: -(-tiles.shape[1] // MOST_LOOKS), [0, 1, -2, -1]]
    first, second, inner, last = np.moveaxis(rgb2lab(looks).astype(np.float32), 2, 0)
    costs = step_surprises(last, inner, first) + step_surprises(first, second, last).T
    np.fill_diagonal(costs, 1e3)
    return costs
