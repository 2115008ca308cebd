"""The trunk first, then the value and the policy by example, and last the policy by REINFORCE.

Tiles come in their true order here, which the trunk cannot see, so tile i belongs at place i.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad_plugins.solvers.tiles.game import board, look_up
from pf_cad_plugins.solvers.tiles.network import Insight, Player, TileConfig
from pf_cad_plugins.solvers.tiles.weights import save_player
from pf_cad_training.data.tiles import draw_puzzles
from pf_cad_training.engine.phases import WEIGHTS, Run, quick_precision

BATCH = 256
HELD_OUT = 10  # one picture in so many teaches the heads how far to trust the trunk
ROLLOUTS, SWAP_COST, EXPLORING = 4, 0.02, 0.01


def train_player(run: Run, pictures: Tensor, config: TileConfig, steps: int) -> None:
    player = Player(config)
    is_held = torch.arange(len(pictures)) % HELD_OUT == 0
    learned, held = pictures[~is_held], pictures[is_held]

    def trunk() -> Tensor:
        with quick_precision():
            insight = player.trunk(draw_puzzles(learned, BATCH, config.side, config.pixels))
        return trunk_loss(insight)

    def on_held(loss: Callable[[Player, Insight, Tensor], Tensor], count: int) -> Tensor:
        with torch.no_grad():
            seen = player.look(draw_puzzles(held, count, config.side, config.pixels))
        return loss(player, *seen)

    heads = nn.ModuleList([player.value, player.policy])
    run.phase("trunk", player.trunk, steps, 3e-3, trunk)
    run.phase("heads", heads, steps // 6 + 1, 5e-3, lambda: on_held(example_loss, BATCH // 2))
    run.phase(
        "reinforce",
        player.policy,
        steps // 20 + 1,
        5e-4,
        lambda: on_held(reinforce_loss, BATCH // 4),
    )
    save_player(run.folder / WEIGHTS, player, {**run.settings, **asdict(config), "steps": steps})


def in_place(insight: Insight, orders: Tensor) -> Tensor:
    return look_up(insight.same, orders, torch.arange(orders.shape[-1]))


def trunk_loss(insight: Insight) -> Tensor:
    """Each place and each seam on its own, and the whole against its likeliest rivals."""
    count, places = insight.same.shape[:2]
    layout = board(round(places**0.5))
    own = insight.place.diagonal(0, 1, 2).mean() + insight.right[:, *layout.across].mean() / 2
    own = own + insight.below[:, *layout.down].mean() / 2
    orders = _rivals(round(places**0.5)).expand(count, -1, -1)
    chances = (
        insight.fit(orders).log_softmax(1).masked_fill(~in_place(insight, orders).all(2), -1e4)
    )
    return -own - 0.5 * chances.logsumexp(1).mean()


@cache
def _rivals(side: int) -> Tensor:
    """The truth, each swap, and each way to roll the whole, a row or a column."""
    grid = torch.arange(side * side).view(side, side)
    rolled = [grid.roll(shifts, (0, 1)) for shifts in product(range(side), repeat=2)]
    for axis, line, shift in product((0, 1), range(side), range(1, side)):
        rolled.append(grid.clone())
        rolled[-1].select(axis, line).copy_(grid.select(axis, line).roll(shift))
    return torch.cat(
        [grid.view(1, -1), board(side).children, torch.stack(rolled).flatten(1)]
    ).unique(dim=0)


def example_loss(player: Player, insight: Insight, yardstick: Tensor) -> Tensor:
    """At any distance from the truth, and about the trunk's own guess, where its mistakes are."""
    count, places = insight.same.shape[:2]
    layout, guess = board(player.config.side), insight.guess()[:, None]
    starts = torch.cat([torch.arange(places).expand(count, 4, -1), guess.expand(-1, 3, -1)], 1)
    moved = torch.rand(count, 7, places) < torch.tensor([0, 0.35, 0.6, 1, 0, 0.25, 0.4])[:, None]
    slots = moved.long().argsort(dim=2, stable=True)
    shuffled = (moved * (1 + torch.rand(moved.shape))).argsort(dim=2, stable=True)
    orders = starts.scatter(2, slots, starts.gather(2, shuffled))
    # The truth would be met far more often here than in play, unless the trunk favours it.
    best = (insight.fit(orders[:, 0]) >= yardstick - 3).float()
    weights = torch.cat([best[:, None], torch.ones(count, 6)], 1)
    right = in_place(insight, orders)
    each, whole = player.value(insight, yardstick, orders)
    value = functional.binary_cross_entropy_with_logits(each, right.float(), weights[..., None])
    value += functional.binary_cross_entropy_with_logits(whole, right.all(2).float(), weights)
    gains = in_place(insight, orders[..., layout.children]).sum(3) - right.sum(2, keepdim=True)
    wanted = torch.cat([(gains == gains.amax(2, True)) & (gains > 0), right.all(2, True)], 2)
    moves = player.policy(insight, yardstick, orders).masked_fill(~wanted, -1e4).logsumexp(2)
    return value - (moves * weights).mean()


def reinforce_loss(player: Player, insight: Insight, yardstick: Tensor) -> Tensor:
    """A game pays 1 for stopping at the whole picture, less a little for each swap."""
    count, places = insight.same.shape[:2]
    moves = torch.cat([board(player.config.side).children, torch.arange(places)[None]])
    orders = torch.rand(count, 1, places).argsort(2).expand(-1, ROLLOUTS, -1)
    playing = torch.ones(count, ROLLOUTS, dtype=torch.bool)
    reward, logs, entropy = (torch.zeros(count, ROLLOUTS) for _ in range(3))
    for _ in range(places + 3):
        policy = torch.distributions.Categorical(logits=player.policy(insight, yardstick, orders))
        move = policy.sample()
        logs, entropy = logs + policy.log_prob(move) * playing, entropy + policy.entropy() * playing
        stops = move == len(moves) - 1
        reward += playing * torch.where(stops, in_place(insight, orders).all(2).float(), -SWAP_COST)
        orders, playing = orders.gather(2, moves[move]), playing & ~stops
    advantage = reward - reward.mean(1, keepdim=True)
    return -(advantage * logs + EXPLORING * entropy / places).mean()
