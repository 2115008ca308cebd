"""Solving a puzzle of tiles by the method that suits it: the swapping game, or the edges."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from pf_cad.errors import InputError
from pf_cad.hooks import Budget
from pf_cad.limits import MOST_TILES

if TYPE_CHECKING:
    from pf_cad_plugins.solvers.tiles.network import TileNetworks
    from pf_cad_plugins.solvers.tiles.seams import Seams

SIMULATIONS = 24  # before each move
DIGIT_SHAPE, BLANK_SHARE = (3, 3), 0.55
# What is reported of a tile that hangs together with most others by clear seams, and of any other.
HELD_CONFIDENCE, LOOSE_CONFIDENCE = 0.98, 0.5
BLANK_RANGE = 4  # of 255
TURNED_SHARE = 0.6  # of the steps in colour round a tile, which a turn must bring them under

Swap = tuple[int, int]


class Solution(NamedTuple):
    """A solved puzzle, with the swaps that reach it and how far to trust it."""

    grid: np.ndarray  # the tile that belongs at each place
    swaps: list[Swap]  # of places in reading order, which take the input there
    confidences: np.ndarray  # for each place in reading order
    confidence: float
    method: str
    reason: str  # why that method was chosen


def solve_tiles(
    tiles: np.ndarray,
    shapes: Sequence[tuple[int, int]],
    rng: np.random.Generator,
    budget: Budget,
    method: str = "auto",
    weights: Path | None = None,
) -> Solution:
    """The solution for (tiles, rows, columns, RGB) bytes, in one of these shapes of grid."""
    if len(tiles) > MOST_TILES:
        raise InputError(f"has {len(tiles)} tiles, and the limit is {MOST_TILES}; check their size")
    is_digit, reason = DIGIT_SHAPE in shapes and _looks_like_digit(tiles), "as asked"
    if method == "auto":
        if weights:
            method, reason = "tree", "as weights were given"
        elif is_digit:
            method, reason = "tree", "as it is a 3 x 3 digit"
        else:
            method, reason = "edges", "as it is not a 3 x 3 digit"
    if method == "edges":
        return _by_edges(tiles, shapes, rng, budget, reason)
    from pf_cad_plugins.solvers.tiles.network import SHIPPED, load_networks
    from pf_cad_plugins.solvers.tiles.tree_search import Game

    networks = load_networks(Path(weights or SHIPPED))
    side = networks.config.side
    if (side, side) not in shapes:
        raise InputError(f"is not {side} x {side} tiles, as the weights need; use --method edges")
    is_negative = not weights and np.median(tiles) > 127  # the digits were light on dark
    game = Game(networks, network_input(255 - tiles if is_negative else tiles, networks))
    simulations = max(round(SIMULATIONS * budget.effort), 2) if method == "tree" else 0
    swaps, end = game.play(simulations)
    # The shipped networks cannot judge what they never saw.
    trust = 1.0 if weights or is_digit else LOOSE_CONFIDENCE
    chances = trust * np.maximum(end.evaluation.in_place, end.evaluation.solved)
    return Solution(
        end.order.reshape(side, side), swaps, chances, trust * end.evaluation.solved, method, reason
    )


def network_input(tiles: np.ndarray, networks: "TileNetworks") -> np.ndarray:
    """The tiles at the size, and with the channels, that the networks were trained on."""
    size = (networks.config.pixels,) * 2
    mode = "L" if networks.config.channels == 1 else "RGB"
    images = (
        Image.fromarray(tile).convert(mode).resize(size, Image.Resampling.BOX) for tile in tiles
    )
    return np.stack([np.atleast_3d(np.asarray(image)) for image in images])


def _looks_like_digit(tiles: np.ndarray) -> bool:
    """Whether the tiles are grey, and mostly black or mostly white."""
    is_grey = np.ptp(tiles, axis=3).mean() < 3
    blank = max((tiles < 25).mean(), (tiles > 230).mean())
    return bool(is_grey and blank > BLANK_SHARE)


def _by_edges(
    tiles: np.ndarray,
    shapes: Sequence[tuple[int, int]],
    rng: np.random.Generator,
    budget: Budget,
    reason: str,
) -> Solution:
    from pf_cad_plugins.solvers.tiles.best_buddies import assemble
    from pf_cad_plugins.solvers.tiles.worn import clearest_seams, without_frame

    pixels, tiles = tiles.reshape(len(tiles), -1), without_frame(tiles)
    seams = clearest_seams(tiles)
    grid = assemble(seams, shapes, rng, budget)
    given = np.arange(grid.size).reshape(grid.shape)
    grid = given if seams.cost(given) <= seams.cost(grid) else grid  # it was whole already
    chances = np.where(_are_held(seams, grid, tiles), HELD_CONFIDENCE, LOOSE_CONFIDENCE).ravel()
    identities = np.unique(pixels.view(f"V{pixels.shape[1]}"), return_inverse=True)[1].ravel()
    order, swaps = _swaps_to(identities[grid.ravel()], identities)
    return Solution(
        order.reshape(grid.shape), swaps, chances, float(chances.min()), "edges", reason
    )


def _are_held(seams: "Seams", grid: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """Which places are sure: those that clear seams join to most others, and their blank filling.

    Blank tiles fit anywhere, so they hold neither two parts together nor one in the frame.
    """
    is_blank = (np.ptp(tiles, axis=(1, 2)).max(1) <= BLANK_RANGE)[grid]
    if is_blank.all():
        return is_blank
    clear, smooth = (seams.segments(grid, seams.clear, with_flat) for with_flat in (False, True))
    main = clear == np.bincount(clear[~is_blank]).argmax()
    fills_frame = main.any(0).all() and main.any(1).all()
    fillers = is_blank & ~main & (smooth == smooth[main][0])
    # Their order is a guess, which is harmless only if they are all the same.
    held = main | (fillers & (tiles[grid[fillers]] == tiles[grid[fillers]][:1]).all())
    return held & fills_frame & (main[~is_blank].mean() > 0.5) & ~_fit_better_turned(tiles[grid])


def _fit_better_turned(laid: np.ndarray) -> np.ndarray:
    """The places whose tile would fit far better turned. `laid` is (rows, columns, y, x, RGB)."""

    def seam_steps(turns: int) -> np.ndarray:
        own, total = np.rot90(laid, turns, (2, 3)), np.zeros(laid.shape[:2])
        for one, others, sums in (
            (own, laid, total),
            (own.transpose(1, 0, 3, 2, 4), laid.transpose(1, 0, 3, 2, 4), total.T),
        ):
            sums[:-1] += abs(one[:-1, :, -1].astype(int) - others[1:, :, 0]).mean((2, 3))
            sums[1:] += abs(one[1:, :, 0].astype(int) - others[:-1, :, -1]).mean((2, 3))
        return total

    return np.min([seam_steps(turns) for turns in (1, 2, 3)], 0) < TURNED_SHARE * seam_steps(0)


def _swaps_to(wanted: np.ndarray, identities: np.ndarray) -> tuple[np.ndarray, list[Swap]]:
    """The order that has the wanted identity at each place, and the swaps that reach it.

    Tiles with the same pixels have one identity, and are not swapped for each other.
    """
    order, swaps = np.arange(len(identities)), []
    for place in range(len(identities)):
        if identities[order[place]] != wanted[place]:
            other = int(
                np.argmax((identities[order] == wanted[place]) & (identities[order] != wanted))
            )
            order[[place, other]] = order[[other, place]]
            swaps.append((place, other))
    return order, swaps
