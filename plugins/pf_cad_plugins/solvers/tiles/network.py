"""The policy and value networks of the swapping game, and the transformer that they share.

That trunk encodes the tiles once, in no order. The names of the modules' attributes are the keys of
stored weights, and must not change. An order lists, for each place in reading order, the tile that
lies there.
"""

import math
from dataclasses import asdict, dataclass
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.files import kept_until_changed
from pf_cad_plugins.common.tensors import load_tensors, save_tensors

MIN_CHANCE = 1e-6
PLACE_WEIGHT, SEAM_WEIGHT = 0.5, 0.3  # in an order's fit

SHIPPED = Path(__file__).with_name("digits.safetensors")
FORMAT, VERSION = "tile weights", 1


@dataclass(frozen=True)
class TileConfig:
    """The size of the puzzles, and of the trunk."""

    side: int = 3  # tiles along each side
    pixels: int = 9  # along a tile
    channels: int = 1
    width: int = 128
    layers: int = 4


class Predictions(NamedTuple):
    """The trunk's log-probabilities, as (puzzles, tiles, ...). Identical tiles count as one."""

    place: Tensor  # that the tile belongs at each place
    right: Tensor  # that each other tile lies to its right
    below: Tensor  # that each other tile lies below it
    same: Tensor  # booleans: whether each other tile has the same pixels

    def fit(self, orders: Tensor) -> Tensor:
        """The score of (puzzles, ..., places) orders, from their places and their seams."""
        layout = board(math.isqrt(orders.shape[-1]))
        places = torch.arange(orders.shape[-1])
        seams = (
            look_up(table, orders[..., pairs[0]], orders[..., pairs[1]]).sum(-1)
            for table, pairs in ((self.right, layout.across), (self.below, layout.down))
        )
        return PLACE_WEIGHT * look_up(self.place, orders, places).sum(-1) + SEAM_WEIGHT * sum(seams)

    def guess(self) -> Tensor:
        """The best order by places alone, as a linear assignment. Its fit is the baseline."""
        solutions = (linear_sum_assignment(-each.T.detach())[1] for each in self.place)
        return torch.stack([torch.from_numpy(each) for each in solutions])


def _perceptron(*widths: int) -> nn.Sequential:
    layers = (part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU()))
    return nn.Sequential(*list(layers)[:-1])


class Block(nn.Module):
    """A transformer block over the tiles. Each of its heads is biased by one side's matches."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.questions, self.answers = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = _perceptron(width, 2 * width, width)
        self.trust = nn.Parameter(torch.ones(4, 1, 1))

    def forward(self, tiles: Tensor, matches: Tensor) -> Tensor:
        """The next (puzzles, tiles, width) states. `matches` are (puzzles, 4, tiles, tiles)."""
        query, key, value = (
            self.questions(self.norms[0](tiles)).unflatten(2, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        )
        weights = (query @ key.mT / query.shape[3] ** 0.5 + self.trust * matches).softmax(3)
        tiles = tiles + self.answers((weights.to(value.dtype) @ value).transpose(1, 2).flatten(2))
        return tiles + self.feed(self.norms[1](tiles))


class Trunk(nn.Module):
    """A transformer that predicts where each tile belongs, and which tiles are neighbours."""

    def __init__(self, config: TileConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = _perceptron(2 * config.channels * config.pixels**2, 2 * width, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.place = nn.Linear(width, config.side**2)
        self.seams = nn.Linear(width, width)
        self.trust = nn.Parameter(torch.ones(2, 1, 1))

    def forward(self, tiles: Tensor) -> Predictions:
        """The predictions for (puzzles, tiles, rows, columns, channels) bytes."""
        pixels, same = tiles / 255, identical_tiles(tiles)
        edges = ((pixels[:, :, :, -1], pixels[:, :, :, 0]), (pixels[:, :, -1], pixels[:, :, 0]))
        mismatches = [
            (a.flatten(2)[:, :, None] - b.flatten(2)[:, None]).square().mean(3) for a, b in edges
        ]
        matches = -0.5 * (torch.stack(mismatches, 1) + 0.003).log()
        # A faint trace of ink is all that tells some tiles from blank ones.
        hidden = self.embed(torch.cat([2 * pixels.flatten(2), (20 * pixels).tanh().flatten(2)], 2))
        for block in self.blocks:
            hidden = block(hidden, torch.cat([matches, matches.mT], 1))
        hidden = self.norm(hidden)
        query, key = self.seams(hidden).unflatten(2, (2, 2, -1)).permute(2, 0, 3, 1, 4)
        seams = (query @ key.mT).float() / query.shape[3] ** 0.5 + self.trust * matches
        places = self.place(hidden).float()
        with torch.autocast(tiles.device.type, enabled=False):
            beside = (seams - 1e4 * torch.eye(same.shape[1])).softmax(3) @ same[:, None].float()
            chances = same.float() @ places.softmax(1), *beside.unbind(1)
        place, right, below = ((each + MIN_CHANCE).log() for each in chances)
        return Predictions(place, right, below, same)


def _fit_features(fits: Tensor, baseline: Tensor) -> Tensor:
    """Three features of each order: its fit above the baseline, at two scales, and its own fit."""
    gaps = fits - baseline.view(-1, *[1] * (fits.dim() - 1))
    return torch.stack([gaps.asinh(), (3 * gaps).tanh(), (-fits).log1p()], -1)


class Value(nn.Module):
    """The value network, which judges how nearly an order is solved."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.zeros(side * side, 32))
        self.embed, self.whole = nn.Linear(12, 32), _perceptron(32 + 3, 48, 33)
        self.each = _perceptron(32, 32, 1)

    def forward(
        self, insight: Predictions, baseline: Tensor, orders: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For (puzzles, orders, places): the log-odds of each tile being in place, and of all."""
        layout = board(math.isqrt(orders.shape[2]))
        places = torch.arange(orders.shape[2])
        logs = torch.zeros(*orders.shape, 5)
        logs[..., 0] = look_up(insight.place, orders, places)
        for column, table, (first, second) in (
            (1, insight.right, layout.across),
            (3, insight.below, layout.down),
        ):
            seams = look_up(table, orders[..., first], orders[..., second])
            logs[:, :, first, column], logs[:, :, second, column + 1] = seams, seams
        copies = insight.same.sum(2).gather(1, orders.flatten(1)).view(orders.shape)
        best = insight.place.amax(1)[:, None].expand(orders.shape)
        features = torch.cat([logs / 4, logs.exp(), copies.log()[..., None], best[..., None]], 3)
        hidden = (self.embed(features) + self.places).relu()
        whole = self.whole(
            torch.cat([hidden.mean(2), _fit_features(insight.fit(orders), baseline)], 2)
        )
        return self.each(hidden + whole[:, :, None, 1:])[..., 0], whole[..., 0]


class Policy(nn.Module):
    """The policy network, which chooses the next swap or to stop."""

    def __init__(self) -> None:
        super().__init__()
        self.swap, self.stop = _perceptron(8 + 3 + 3 + 1, 48, 32, 1), _perceptron(3 + 3, 32, 1)

    def forward(self, insight: Predictions, baseline: Tensor, orders: Tensor) -> Tensor:
        """For (puzzles, orders, places): the log-probability of each swap, and last of stopping."""
        layout = board(math.isqrt(orders.shape[2]))
        tiles, fit = orders[..., layout.swaps], insight.fit(orders)
        before, after = (
            look_up(insight.place, tiles, places).sort(3).values
            for places in (layout.swaps, layout.swaps.flip(1))
        )
        logs = torch.cat([before, after], 3)
        gains = insight.fit(orders[..., layout.children]) - fit[..., None]
        gaps = _fit_features(fit, baseline)
        changes_nothing = look_up(insight.same, tiles[..., 0], tiles[..., 1])
        parts = [
            logs / 4,
            logs.exp(),
            _fit_features(gains + fit[..., None], baseline),
            gaps[:, :, None].expand(*gains.shape, 3),
        ]
        swaps = self.swap(torch.cat([*parts, gains.asinh()[..., None]], 3))[..., 0]
        best = gains.masked_fill(changes_nothing, -30).amax(2)
        worst = look_up(insight.place, orders, torch.arange(orders.shape[2])).amin(2)
        stop = self.stop(
            torch.cat([gaps, torch.stack([best.asinh(), worst / 4, worst.exp()], 2)], 2)
        )
        return functional.log_softmax(
            torch.cat([swaps.masked_fill(changes_nothing, -1e4), stop], 2), 2
        )


class TileNetworks(nn.Module):
    """The trunk with its two heads, which is all that a file of weights holds."""

    def __init__(self, config: TileConfig) -> None:
        super().__init__()
        self.config, self.trunk = config, Trunk(config)
        self.value, self.policy = Value(config.side), Policy()

    def look(self, tiles: Tensor) -> tuple[Predictions, Tensor]:
        """The trunk's predictions and the baseline fit, which both heads take before the orders."""
        insight = self.trunk(tiles)
        return insight, insight.fit(insight.guess())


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


def save_networks(path: Path, networks: TileNetworks, training: dict[str, Any]) -> None:
    """Write the networks' weights and config, with a record of how they were trained."""
    header = {"format": FORMAT, "version": VERSION, "network": asdict(networks.config)}
    save_tensors(path, networks.state_dict(), {**header, "training": training})


@kept_until_changed
def load_networks(path: Path) -> TileNetworks:
    """The networks in a file of weights, ready for inference."""
    tensors, header = load_tensors(path, FORMAT, VERSION)
    networks = TileNetworks(TileConfig(**header["network"]))
    networks.load_state_dict(tensors)
    return networks.eval().requires_grad_(False)
