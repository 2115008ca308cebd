"""Measuring the solver of tiles on whole pictures, which are cut up and shuffled."""

from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from pf_cad.errors import InputError
from pf_cad.hooks import Budget
from pf_cad.model import SURE_CONFIDENCE
from pf_cad_plugins.solvers.tiles.methods import Solution, network_input, solve_tiles
from pf_cad_plugins.solvers.tiles.network import SHIPPED, load_networks
from pf_cad_plugins.solvers.tiles.pictures import cut
from pf_cad_training.data.tiles import as_jpeg, without_edges

ORDERS_A_PASS = 20_000


class TileResult(NamedTuple):
    """How the solver did on one picture."""

    perfect: bool  # by pixels
    tiles_right: float  # by pixels
    neighbours_right: float  # by the tiles' own numbers, so that even two blank ones can be wrong
    swaps: int
    sure: bool


def evaluate_picture(
    picture: np.ndarray,
    number: int,
    tile: int,
    seed: int,
    method: str,
    effort: float,
    weights: Path | None,
    lost: int = 0,
    jpeg: int | None = None,
) -> TileResult:
    """Cut a picture into tiles, shuffle and solve them, and measure the result.

    What the tiles do not fill, at the right and the bottom, is left out. Each loses `lost` pixels
    from every edge, and with a `jpeg` quality the shuffled picture is saved so.
    """
    rng = np.random.default_rng([seed, number])
    shape = (len(picture) // tile, picture.shape[1] // tile)
    whole = picture[: shape[0] * tile, : shape[1] * tile].repeat(3 // picture.shape[2], 2)
    true, shuffle = cut(whole, tile), rng.permutation(shape[0] * shape[1])
    tiles = without_edges(true, lost)[shuffle]
    if jpeg:
        sheet = tiles.reshape(*shape, *tiles.shape[1:]).swapaxes(1, 2)
        tiles = cut(as_jpeg(sheet.reshape(shape[0] * len(tiles[0]), -1, 3), jpeg), len(tiles[0]))
    if method == "every-order":
        found = _by_every_order(tiles, weights)
    else:
        found = solve_tiles(tiles, [shape], rng, Budget(effort), method, weights)
    grid = shuffle[found.grid]
    right = (true[grid.ravel()] == true).all((1, 2, 3))
    across = (np.diff(grid) == 1) & (grid[:, 1:] % shape[1] > 0)
    down = np.diff(grid, axis=0) == shape[1]
    neighbours = np.r_[across.ravel(), down.ravel()].mean()
    return TileResult(
        right.all(), right.mean(), neighbours, len(found.swaps), found.confidence >= SURE_CONFIDENCE
    )


def summarise_pictures(results: list[TileResult]) -> dict[str, float]:
    """The number of pictures, and the mean of each measure."""
    perfect, tiles, neighbours, swaps, sure = np.array(results, float).T
    figures = {
        "perfect": perfect.mean(),
        "tiles_right": tiles.mean(),
        "neighbours_right": neighbours.mean(),
        "swaps_when_perfect": swaps @ perfect / max(perfect.sum(), 1),
        "sure": sure.mean(),
        "sure_and_wrong": (sure * (1 - perfect)).mean(),
    }
    return {"pictures": len(results)} | {name: round(float(v), 4) for name, v in figures.items()}


def _by_every_order(tiles: np.ndarray, weights: Path | None) -> Solution:
    """The order that the value network scores highest, which no search by it can beat."""
    networks = load_networks(weights or SHIPPED)
    if len(tiles) != networks.config.side**2 or len(tiles) > 9:
        raise InputError(
            "every order can be tried only for the weights' own puzzles, of up to 9 tiles"
        )
    predictions, baseline = networks.look(torch.tensor(network_input(tiles, networks))[None])
    orders = _all_orders(len(tiles))
    places = orders.argsort(1)
    for one, other in (
        predictions.same[0].triu(1).nonzero()
    ):  # orders that look alike are tried once
        orders, places = (each[places[:, one] < places[:, other]] for each in (orders, places))
    values = (
        networks.value(predictions, baseline, part[None]) for part in orders.split(ORDERS_A_PASS)
    )
    scores = torch.cat([each[0].sigmoid().mean(1) + whole[0].sigmoid() for each, whole in values])
    grid = orders[scores.argmax()].view(networks.config.side, -1).numpy()
    return Solution(grid, [], np.zeros(len(tiles)), 0.0, "every-order", "")


@cache
def _all_orders(count: int) -> torch.Tensor:
    return torch.tensor(list(permutations(range(count))))
