"""Choosing between the swapping game and the edges, and solving by either."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from pf_cad.errors import InputError
from pf_cad.hooks import Budget
from pf_cad.limits import MOST_TILES

if TYPE_CHECKING:
    from pf_cad_plugins.solvers.tiles.buddies import Seams
    from pf_cad_plugins.solvers.tiles.network import Player

SIMULATIONS = 24  # before each move
DIGIT_SHAPE, BLANK_SHARE = (3, 3), 0.55
# What is reported of a tile that hangs together with most others by clear seams, and of any other.
HELD, LOOSE = 0.98, 0.5
CLEAR_LEAD = 0.25
BLANK_RANGE = 4  # of 255
TURNED_SHARE = 0.6  # of the steps in colour round a tile, which a turn must bring them under

Swap = tuple[int, int]


class Solution(NamedTuple):
    grid: np.ndarray  # the tile that belongs at each place
    swaps: list[Swap]  # of places in reading order, which take the input there
    confidences: np.ndarray  # for each place in reading order
    confidence: float
    method: str
    reason: str


def solve_tiles(
    tiles: np.ndarray,
    shapes: Sequence[tuple[int, int]],
    rng: np.random.Generator,
    budget: Budget,
    method: str = "auto",
    weights: Path | None = None,
) -> Solution:
    """`tiles` are (tiles, rows, columns, RGB) bytes, and `shapes` the grids to consider."""
    if len(tiles) > MOST_TILES:
        raise InputError(f"has {len(tiles)} tiles, and the limit is {MOST_TILES}; check their size")
    is_digit, reason = DIGIT_SHAPE in shapes and _is_ink(tiles), "as asked"
    if method == "auto":
        method = "tree" if weights or is_digit else "edges"
        reason = (
            "as weights were given"
            if weights
            else f"as it is {'not ' * (not is_digit)}a 3 x 3 digit"
        )
    if method == "edges":
        return _by_edges(tiles, shapes, rng, budget, reason)
    from pf_cad_plugins.solvers.tiles.tree import Game
    from pf_cad_plugins.solvers.tiles.weights import SHIPPED, load_player

    player = load_player(Path(weights or SHIPPED))
    side = player.config.side
    if (side, side) not in shapes:
        raise InputError(f"is not {side} x {side} tiles, as the weights need; use --method edges")
    is_negative = not weights and np.median(tiles) > 127  # the digits were light on dark
    game = Game(player, as_learned(255 - tiles if is_negative else tiles, player))
    swaps, end = game.play(max(round(SIMULATIONS * budget.effort), 2) * (method == "tree"))
    # The shipped networks cannot judge what they never saw.
    trust = 1.0 if weights or is_digit else LOOSE
    chances = trust * np.maximum(end.view.in_place, end.view.solved)
    return Solution(
        end.order.reshape(side, side), swaps, chances, trust * end.view.solved, method, reason
    )


def as_learned(tiles: np.ndarray, player: "Player") -> np.ndarray:
    size = (player.config.pixels,) * 2
    mode = "L" if player.config.channels == 1 else "RGB"
    images = (
        Image.fromarray(tile).convert(mode).resize(size, Image.Resampling.BOX) for tile in tiles
    )
    return np.stack([np.atleast_3d(np.asarray(image)) for image in images])


def _is_ink(tiles: np.ndarray) -> bool:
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
    from pf_cad_plugins.solvers.tiles.buddies import Seams, assemble

    seams, pixels = Seams.clearest(tiles), tiles.reshape(len(tiles), -1)
    grid = assemble(seams, shapes, rng, budget)
    drawn = np.arange(grid.size).reshape(grid.shape)
    grid = drawn if seams.cost(drawn) <= seams.cost(grid) else grid  # it was whole already
    chances = np.where(_held(seams, grid, tiles), HELD, LOOSE).ravel()
    looks = np.unique(pixels.view(f"V{pixels.shape[1]}"), return_inverse=True)[1].ravel()
    order, swaps = _swaps_to(looks[grid.ravel()], looks)
    return Solution(
        order.reshape(grid.shape), swaps, chances, float(chances.min()), "edges", reason
    )


def _held(seams: "Seams", grid: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """Blank tiles fit anywhere, so they hold neither two parts together nor one in the frame."""
    is_blank = (np.ptp(tiles, axis=(1, 2)).max(1) <= BLANK_RANGE)[grid]
    if is_blank.all():
        return is_blank
    clear, smooth = (seams.segments(grid, CLEAR_LEAD, with_flat) for with_flat in (False, True))
    main = clear == np.bincount(clear[~is_blank]).argmax()
    fills_frame = main.any(0).all() and main.any(1).all()
    fillers = is_blank & ~main & (smooth == smooth[main][0])
    # Their order is a guess, which is harmless only if they are all the same.
    held = main | (fillers & (tiles[grid[fillers]] == tiles[grid[fillers]][:1]).all())
    return held & fills_frame & (main[~is_blank].mean() > 0.5) & ~_turned(tiles[grid])


def _turned(laid: np.ndarray) -> np.ndarray:
    """The places whose tile would fit far better turned. `laid` is (rows, columns, y, x, RGB)."""

    def steps(turns: int) -> np.ndarray:
        own, total = np.rot90(laid, turns, (2, 3)), np.zeros(laid.shape[:2])
        for one, others, sums in (
            (own, laid, total),
            (own.transpose(1, 0, 3, 2, 4), laid.transpose(1, 0, 3, 2, 4), total.T),
        ):
            sums[:-1] += abs(one[:-1, :, -1].astype(int) - others[1:, :, 0]).mean((2, 3))
            sums[1:] += abs(one[1:, :, 0].astype(int) - others[:-1, :, -1]).mean((2, 3))
        return total

    return np.min([steps(turns) for turns in (1, 2, 3)], 0) < TURNED_SHARE * steps(0)


def _swaps_to(wanted: np.ndarray, looks: np.ndarray) -> tuple[np.ndarray, list[Swap]]:
    """Tiles that look the same are not swapped for each other."""
    order, swaps = np.arange(len(looks)), []
    for place in range(len(looks)):
        if looks[order[place]] != wanted[place]:
            other = int(np.argmax((looks[order] == wanted[place]) & (looks[order] != wanted)))
            order[[place, other]] = order[[other, place]]
            swaps.append((place, other))
    return order, swaps
