"""Generated puzzles: PuzzleFusion's own kinds for measuring, and a wider mix for training."""

import zlib
from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.geometry import ring_of
from pf_cad.model import Piece
from pf_cad_training.data.fragments import cuts, wear
from pf_cad_training.data.fragments.cuts import Cells

Fragments = tuple[Piece, ...]  # in their true places

# The paper's three levels of noise, as shares of the puzzle's longer side.
CROSSCUT_SHRINKING = (0.0, 2 / 115, 4 / 115)  # its cross-cut puzzles are about 115 across
VORONOI_SIGMAS = (0.0, 2**0.5 / 256, 2 / 256)
CRACK_EROSION = (0.0, 0.01, 0.03)  # of a piece's size
FRESCO_GAPS = (0.0, 0.03, 0.07)  # the same
EXCAVATED_SHARE = 0.62  # of the varied puzzles that have curved edges


def seeded_rng(seed: str) -> np.random.Generator:
    """A random generator that is seeded by a string."""
    return np.random.default_rng([zlib.crc32(seed.encode()), zlib.adler32(seed.encode())])


def named_puzzle(
    seed: str, family: str, noise: int = 0, missing: float = 0.0, duplicated: float = 0.0
) -> Fragments:
    """A puzzle of "crosscut", "voronoi", "cracks" or "frescoes", at a level of noise from 0 to 2.

    `missing` and `duplicated` are chances for each piece. The same seed gives the same cuts at
    every level of damage.
    """
    rng = seeded_rng(f"{family}/{seed}")
    if family == "crosscut":
        cells = cuts.crosscut(rng)
        most = CROSSCUT_SHRINKING[noise] * longer_side(cells)
        cells = [wear.shrunk(cell, rng, most) for cell in cells]
    elif family == "voronoi":
        cells = cuts.voronoi(rng)
        sigma = VORONOI_SIGMAS[noise] * longer_side(cells)
        cells = [wear.jittered(cell, rng, sigma) for cell in cells]
    elif family == "frescoes":
        cells = _excavated(rng, int(rng.integers(3, 11)), FRESCO_GAPS[noise])
    else:
        cells = cuts.cracked(cuts.shatter(rng, int(rng.integers(3, 16))), rng, 0.4, 0.2)
        cells = [wear.eroded(cell, rng, CRACK_EROSION[noise], 0.001) for cell in cells]
    return as_fragments(_with_copies(_without_some(cells, rng, missing), rng, duplicated))


def varied_puzzle(seed: str, curved: float = 0.25) -> Fragments:
    """A puzzle with any kind of break and damage. `curved` is the chance of curved edges."""
    rng = seeded_rng(seed)
    cells = _curved_cells(rng) if rng.random() < curved else _straight_cells(rng)
    missing = 0.12 if rng.random() < 0.25 else 0.0
    return as_fragments(_without_some(cells, rng, missing))


def longer_side(cells: Sequence[shapely.Polygon]) -> float:
    """The longer side of the box that bounds all the cells."""
    bounds = shapely.total_bounds(cells)
    return float(max(bounds[2:] - bounds[:2]))


def _straight_cells(rng: np.random.Generator) -> Cells:
    family = rng.choice(["crosscut", "voronoi", "shatter"], p=[0.45, 0.43, 0.12])
    if family == "crosscut":
        cells, chances = cuts.crosscut(rng), [0.12, 0.73, 0.1, 0.05]
    elif family == "voronoi":
        cells = cuts.voronoi(rng, int(rng.integers(3, 19)), rng.choice([0.05, 0.35]))
        chances = [0.12, 0.1, 0.38, 0.4]
    else:
        cells, chances = cuts.shatter(rng, int(rng.integers(2, 15))), [0.25] * 4
    side = longer_side(cells)
    damage = rng.choice(["none", "shrunk", "jittered", "traced"], p=chances)
    degree = rng.random()
    if damage == "shrunk":
        return [wear.shrunk(cell, rng, 0.046 * degree * side) for cell in cells]
    if damage == "jittered":
        return [wear.jittered(cell, rng, 0.01 * degree * side) for cell in cells]
    if damage == "traced":
        pixel, tolerance = side * 0.0006 * 12**degree, rng.uniform(0.002, 0.014)
        return [wear.traced(cell, rng, pixel, tolerance) for cell in cells]
    return cells


def _curved_cells(rng: np.random.Generator) -> Cells:
    """Cells with curved edges: a whole that is freshly torn, or a worn cluster out of one."""
    if rng.random() < EXCAVATED_SHARE:
        return _excavated(rng, int(rng.integers(2, 13)), 0.08 * rng.random() ** 1.3)
    is_worn = rng.random() < 0.45
    count = int(rng.integers(16, 40)) if is_worn else int(rng.integers(3, 20))
    cut = cuts.strips if rng.random() < (0.08 if is_worn else 0.4) else cuts.shatter
    roughness = rng.uniform(0.08, 0.3 if is_worn else 0.5)
    cells = cuts.cracked(
        cut(rng, count), rng, rng.uniform(0.15 if is_worn else 0.05, 0.6), roughness
    )
    if is_worn:
        cells = _cluster(cells, rng, int(rng.integers(2, 11)))
    size = shapely.area(cells).mean() ** 0.5
    depth = size * (rng.uniform(0.006, 0.036) if is_worn else 0.008 * rng.random() ** 2)
    tracing_error = size * rng.uniform(0.0003, 0.003)
    return [wear.eroded(cell, rng, depth * rng.lognormal(0, 0.3), tracing_error) for cell in cells]


def _excavated(rng: np.random.Generator, count: int, gap: float) -> Cells:
    """Up to so many neighbours out of a fallen wall, with gaps of about `gap` of their size."""
    total = int(count * rng.uniform(2, 6)) + 25
    cells = cuts.shatter(rng, total, seeded=rng.uniform(0.4, 1))
    cells = cuts.cracked(cells, rng, rng.uniform(0.2, 0.6), rng.uniform(0.2, 0.55))
    # Slivers crumble, and are not found.
    stout = [each for each in cells if each.area / each.length > rng.uniform(0.05, 0.14)]
    cells = _cluster(stout if len(stout) > 1 else cells, rng, count)
    size, roughness = shapely.area(cells).mean() ** 0.5, rng.uniform(0.005, 0.02)
    gap += 0.003
    return [
        wear.weathered(cell, rng, size * gap, size * roughness * rng.lognormal(0, 0.2))
        for cell in cells
    ]


def _cluster(cells: Cells, rng: np.random.Generator, count: int) -> Cells:
    """Up to so many cells that hang together, most likely by long common edges."""
    chosen = [int(rng.integers(len(cells)))]
    shared, rings = np.zeros(len(cells)), shapely.get_exterior_ring(cells)
    while len(chosen) < count:
        shared += shapely.length(shapely.intersection(rings, cells[chosen[-1]].buffer(0.02, 1)))
        shared[chosen] = -np.inf
        if not (weights := np.maximum(shared - 0.15, 0).clip(max=1) ** 1.3).any():
            break
        chosen.append(rng.choice(len(cells), p=weights / weights.sum()))
    return [cells[number] for number in chosen] if len(chosen) > 1 else cells


def _without_some(cells: Cells, rng: np.random.Generator, chance: float) -> Cells:
    kept = [cell for cell in cells if rng.random() >= chance]
    return kept if len(kept) > 1 else cells


def _with_copies(cells: Cells, rng: np.random.Generator, chance: float) -> Cells:
    return cells + [cell for cell in cells if rng.random() < chance]


def as_fragments(cells: Cells) -> Fragments:
    """The cells as numbered pieces."""
    return tuple(
        Piece(str(number), ring_of(cell.exterior), kind="fragment")
        for number, cell in enumerate(cells, 1)
    )
