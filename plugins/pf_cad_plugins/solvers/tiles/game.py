"""The swapping game. An order lists, for each place in reading order, the tile that lies there."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor


class Board(NamedTuple):
    """Index tables for a square grid: its swaps and its seams."""

    swaps: Tensor  # (swaps, 2) places; the move after the last swap is to stop
    children: Tensor  # (swaps, places): `order[children]` is the order after each swap
    across: Tensor  # (2, seams) each place, and the one to its right
    down: Tensor  # (2, seams) each place, and the one below it


@cache
def board(side: int) -> Board:
    """The tables for a grid of `side` by `side` tiles."""
    places = torch.arange(side * side).view(side, side)
    swaps = torch.tensor(list(combinations(range(side * side), 2)))
    children = places.flatten().repeat(len(swaps), 1).scatter(1, swaps, swaps.flip(1))
    across = torch.stack([places[:, :-1].flatten(), places[:, 1:].flatten()])
    return Board(
        swaps, children, across, torch.stack([places[:-1].flatten(), places[1:].flatten()])
    )


def identical_tiles(tiles: Tensor) -> Tensor:
    """(puzzles, tiles, tiles): which have the same pixels, and so may take each other's place."""
    pixels = tiles.flatten(2)
    return (pixels[:, :, None] == pixels[:, None]).all(3)


def look_up(table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`table[puzzle, row, column]`, for indices whose first axis is the puzzles."""
    cells = rows * table.shape[2] + columns
    return table.flatten(1).gather(1, cells.flatten(1)).view(cells.shape)
