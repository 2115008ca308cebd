"""The seams of tiles whose edges are lost or smeared, from how their pictures continue further in.

One seam then says too little, so each is also weighed by the blocks of 2 x 2 tiles that it closes.
"""

import numpy as np
from PIL import Image
from scipy.sparse import csr_array

from pf_cad.imaging.continuation import Damage, continuation_scores, describe, tile_patches
from pf_cad_plugins.solvers.tiles.seams import Seams, seams_by_gradient

DAMAGES = (Damage(0, is_compressed=True), Damage(3.5), Damage(4, is_compressed=True))
CLEAN_LOOPS = 0.7  # the share of blocks that close, from which no other measure is tried
LARGEST_SIDE, REDUCED_SIDE = 48, 28  # pixels; a larger tile has lost more of them, so it is reduced
FLAT_SHARE = 0.25  # of the spread between tiles, under which a row of their pixels is a frame
ROUNDS, DAMPING, LOOP_POWER, NO_LOOP = 10, 0.3, 1.3, 7e-4  # of the propagation of beliefs
LEAST_BELIEF = 1e-3  # that is passed on
BALANCING_STEPS, BORDER_CHANCE = 8, 1e-3
USUAL_COST, AFFINITY_UNIT, CLEAR_COST = 5.0, 0.1, 0.3


def without_frame(tiles: np.ndarray) -> np.ndarray:
    """The tiles without the outer pixels that are alike in all, as grout or a blanked edge is."""
    side = tiles.shape[1]
    rows, columns = (tiles.mean(axis).std(0).mean(1) for axis in (2, 1))
    spreads = np.min([rows, rows[::-1], columns, columns[::-1]], 0)
    is_flat = spreads[: side // 4] < FLAT_SHARE * np.median(spreads)
    lost = int(is_flat.cumprod().sum())
    return tiles[:, lost : side - lost, lost : side - lost]


def clearest_seams(tiles: np.ndarray) -> Seams:
    """The seams by whichever measure closes most blocks, since nothing says what was lost."""
    clean = seams_by_gradient(tiles)
    most, best = _closed_loops(clean.affinities), None
    for damage in DAMAGES:
        if most > CLEAN_LOOPS:
            break
        likelihoods = _likelihoods(tiles, damage)
        if (loops := _closed_loops(_balanced(likelihoods))) > most:
            most, best = loops, likelihoods
    if best is None:
        return clean
    costs = -np.log((_balanced(best) + 1e-6) * (_beliefs(best) + 1e-2))
    clear = AFFINITY_UNIT * (USUAL_COST - CLEAR_COST)
    return Seams.of(costs + 1, AFFINITY_UNIT * (USUAL_COST - costs), clear)


def _closed_loops(merits: np.ndarray) -> float:
    """The share of tiles whose best matches right then down, and down then right, are one tile."""
    right, down = merits[:2].argmax(2)
    return len(np.unique(down[right][down[right] == right[down]])) / (len(right) ** 0.5 - 1) ** 2


def _likelihoods(tiles: np.ndarray, damage: Damage) -> np.ndarray:
    """How likely each tile is right of each and below it, against its best: (2, tiles, tiles)."""
    if damage.gap and tiles.shape[1] > LARGEST_SIDE:
        size = REDUCED_SIDE, REDUCED_SIDE
        tiles = np.array([Image.fromarray(t).resize(size, Image.Resampling.BOX) for t in tiles])
    scores = np.zeros((2, len(tiles), len(tiles)), np.float32)
    for total, (own, its) in zip(scores, ((1, 3), (2, 0)), strict=True):
        for pair in zip(tile_patches(tiles, own)[::-1], tile_patches(tiles, its), strict=True):
            total += continuation_scores(*(describe(patches, damage) for patches in pair))
        np.fill_diagonal(total, -np.inf)
    return np.exp(np.maximum(scores - scores.max(2, keepdims=True), -40))


def _balanced(likelihoods: np.ndarray) -> np.ndarray:
    """Chances that sum to about 1 for each edge on either side, by Sinkhorn's scaling."""
    rows = 1 / likelihoods.max(2, keepdims=True)
    likelihoods, rows = likelihoods * rows, np.ones_like(rows)
    for _ in range(BALANCING_STEPS):
        columns = 1 / (rows.mT @ likelihoods + BORDER_CHANCE)
        rows = 1 / (likelihoods @ columns.mT + BORDER_CHANCE)
    return likelihoods * rows * columns


def _beliefs(likelihoods: np.ndarray) -> np.ndarray:
    """Each seam's chance, after loopy belief propagation round the two blocks that it is in."""
    beliefs = _balanced(likelihoods)
    for _ in range(ROUNDS):
        right, down = (csr_array(each * (each > LEAST_BELIEF)) for each in beliefs)
        supports = [
            ((across @ along @ across.T).toarray() + NO_LOOP)
            * ((across.T @ along @ across).toarray() + NO_LOOP)
            for along, across in ((right, down), (down, right))
        ]
        updated = _balanced(likelihoods * (np.array(supports) / NO_LOOP**2) ** LOOP_POWER)
        beliefs = DAMPING * beliefs + (1 - DAMPING) * updated
    return beliefs
