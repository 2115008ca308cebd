"""Training the tile solver's networks, in three phases.

First the trunk learns. Then the value and the policy learn by supervision, and last the policy by
REINFORCE. Tiles come in their true order, which the trunk cannot see, so tile i belongs at place i.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad_plugins.solvers.tiles.network import (
    Predictions,
    TileConfig,
    TileNetworks,
    board,
    look_up,
    save_networks,
)
from pf_cad_training.data.tiles import draw_puzzles
from pf_cad_training.engine.optimisers import muon_and_adamw, warmup_stable_decay
from pf_cad_training.engine.trainer import WEIGHTS, Run, Task, cpu_bf16, seeded_batches, train

BATCH = 256  # puzzles, for the trunk
HELD_OUT_EVERY = 10  # one picture in so many teaches the heads how far to trust the trunk
TRUNK_RATE, HEADS_RATE, REINFORCE_RATE = 3e-3, 5e-3, 5e-4
IMPOSSIBLE = -1e4  # a log-probability

# The heads learn from orders in which this share of the tiles is shuffled.
SHUFFLED_FROM_TRUTH, SHUFFLED_FROM_GUESS = (0, 0.35, 0.6, 1), (0, 0.25, 0.4)
PLAUSIBLE_MARGIN = 3  # by which the truth may fit worse than the trunk's guess, and still count

ROLLOUTS = 4  # of each puzzle
SPARE_MOVES = 3  # in a rollout, beyond one for each place
SWAP_COST, ENTROPY_BONUS = 0.02, 0.01


def train_player(run: Run, pictures: Tensor, config: TileConfig, steps: int) -> None:
    """Train all the networks and write their weights. `steps` is the length of the first phase."""
    seed = run.settings["seed"]
    torch.manual_seed(seed)
    networks = TileNetworks(config)
    is_held_out = torch.arange(len(pictures)) % HELD_OUT_EVERY == 0
    learned, held_out = pictures[~is_held_out], pictures[is_held_out]

    def puzzles() -> Tensor:
        with cpu_bf16():  # which rounds the sampling grid, and so is part of what a seed gives
            return draw_puzzles(learned, BATCH, config.side, config.pixels)

    @torch.no_grad()
    def trunk_outputs(count: int) -> tuple[Predictions, Tensor]:
        return networks.look(draw_puzzles(held_out, count, config.side, config.pixels))

    def task(
        name: str, network: nn.Module, draw: Callable[[], Any], rate: float, **fields: Any
    ) -> Task[Any]:
        return Task(
            name=name,
            network=network,
            batches=seeded_batches(seed, name, draw),
            optimisers=muon_and_adamw(network),
            schedule=warmup_stable_decay(rate),
            **fields,
        )

    phases = (
        task(
            "trunk",
            networks.trunk,
            puzzles,
            TRUNK_RATE,
            steps=steps,
            loss=lambda trunk, tiles: _trunk_loss(trunk(tiles)),
            bf16_on_cpu=True,
        ),
        task(
            "heads",
            nn.ModuleList([networks.value, networks.policy]),
            partial(trunk_outputs, BATCH // 2),
            HEADS_RATE,
            steps=steps // 6 + 1,
            loss=lambda heads, outputs: _supervised_loss(networks, *outputs),
        ),
        task(
            "reinforce",
            networks.policy,
            partial(trunk_outputs, BATCH // 4),
            REINFORCE_RATE,
            steps=steps // 20 + 1,
            loss=lambda policy, outputs: _reinforce_loss(networks, *outputs),
        ),
    )
    for phase in phases:
        train(phase, run)
    save_networks(run.path(WEIGHTS), networks, {**run.settings, **asdict(config), "steps": steps})


def _in_place(insight: Predictions, orders: Tensor) -> Tensor:
    """Whether each place holds its own tile, or one with the same pixels."""
    return look_up(insight.same, orders, torch.arange(orders.shape[-1]))


def _trunk_loss(insight: Predictions) -> Tensor:
    """The negative log-likelihood of each place and seam, and of the truth among near misses."""
    count, places = insight.same.shape[:2]
    side = round(places**0.5)
    layout = board(side)
    local = insight.place.diagonal(0, 1, 2).mean() + insight.right[:, *layout.across].mean() / 2
    local = local + insight.below[:, *layout.down].mean() / 2
    orders = _near_misses(side).expand(count, -1, -1)
    is_true = _in_place(insight, orders).all(2)
    log_chances = insight.fit(orders).log_softmax(1).masked_fill(~is_true, IMPOSSIBLE)
    return -local - 0.5 * log_chances.logsumexp(1).mean()


@cache
def _near_misses(side: int) -> Tensor:
    """The true order, and those made by one swap, or by rolling the whole, a row or a column."""
    grid = torch.arange(side * side).view(side, side)
    rolled = [grid.roll(shifts, (0, 1)) for shifts in product(range(side), repeat=2)]
    for axis, line, shift in product((0, 1), range(side), range(1, side)):
        rolled.append(grid.clone())
        rolled[-1].select(axis, line).copy_(grid.select(axis, line).roll(shift))
    orders = torch.cat([grid.view(1, -1), board(side).children, torch.stack(rolled).flatten(1)])
    return orders.unique(dim=0)


def _draw_orders(insight: Predictions) -> Tensor:
    """Orders at any distance from the truth, and about the trunk's guess, where its mistakes are.

    They are (puzzles, orders, places), and the first is the truth itself.
    """
    count, places = insight.same.shape[:2]
    truths = torch.arange(places).expand(count, len(SHUFFLED_FROM_TRUTH), -1)
    guesses = insight.guess()[:, None].expand(-1, len(SHUFFLED_FROM_GUESS), -1)
    starts = torch.cat([truths, guesses], 1)
    shares = torch.tensor([*SHUFFLED_FROM_TRUTH, *SHUFFLED_FROM_GUESS])
    moved = torch.rand(starts.shape) < shares[:, None]
    # Both sorts list the places that stay first, in order. The second shuffles the rest.
    slots = moved.long().argsort(dim=2, stable=True)
    shuffled = (moved * (1 + torch.rand(moved.shape))).argsort(dim=2, stable=True)
    return starts.scatter(2, slots, starts.gather(2, shuffled))


def _supervised_loss(networks: TileNetworks, insight: Predictions, guess_fit: Tensor) -> Tensor:
    """The value should say which tiles are in place, and the policy make a best swap or stop."""
    orders = _draw_orders(insight)
    # The truth would be met far more often here than in play, unless the trunk favours it.
    weights = torch.ones(orders.shape[:2])
    weights[:, 0] = insight.fit(orders[:, 0]) >= guess_fit - PLAUSIBLE_MARGIN

    right = _in_place(insight, orders)
    tile_odds, whole_odds = networks.value(insight, guess_fit, orders)
    cross_entropy = functional.binary_cross_entropy_with_logits
    value_loss = cross_entropy(tile_odds, right.float(), weights[..., None])
    value_loss += cross_entropy(whole_odds, right.all(2).float(), weights)

    swapped = orders[..., board(networks.config.side).children]
    gains = _in_place(insight, swapped).sum(3) - right.sum(2, keepdim=True)
    is_best_swap = (gains == gains.amax(2, keepdim=True)) & (gains > 0)
    is_best_move = torch.cat([is_best_swap, right.all(2, keepdim=True)], 2)
    log_chances = networks.policy(insight, guess_fit, orders).masked_fill(~is_best_move, IMPOSSIBLE)
    return value_loss - (log_chances.logsumexp(2) * weights).mean()


def _reinforce_loss(networks: TileNetworks, insight: Predictions, guess_fit: Tensor) -> Tensor:
    """REINFORCE (Williams, 1992), with the mean reward of a puzzle's rollouts as the baseline.

    A rollout earns 1 for stopping at the whole picture, less a little for each swap.
    """
    count, places = insight.same.shape[:2]
    moves = torch.cat([board(networks.config.side).children, torch.arange(places)[None]])
    orders = torch.rand(count, 1, places).argsort(2).expand(-1, ROLLOUTS, -1)
    playing = torch.ones(count, ROLLOUTS, dtype=torch.bool)
    reward, log_chance, entropy = (torch.zeros(count, ROLLOUTS) for _ in range(3))
    for _ in range(places + SPARE_MOVES):
        policy = torch.distributions.Categorical(logits=networks.policy(insight, guess_fit, orders))
        move = policy.sample()
        log_chance = log_chance + policy.log_prob(move) * playing
        entropy = entropy + policy.entropy() * playing
        stops, is_whole = move == len(moves) - 1, _in_place(insight, orders).all(2)
        reward += playing * torch.where(stops, is_whole.float(), -SWAP_COST)
        orders, playing = orders.gather(2, moves[move]), playing & ~stops
    advantage = reward - reward.mean(1, keepdim=True)
    return -(advantage * log_chance + ENTROPY_BONUS * entropy / places).mean()
