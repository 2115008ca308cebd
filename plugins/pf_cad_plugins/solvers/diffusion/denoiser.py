"""The denoiser: a transformer over corner tokens, after PuzzleFusion (Hosseini et al., 2023).

It predicts clean poses from noisy ones, and also which openings meet and which walls face.
A pose is (x, y, cos, sin): the piece's centre in units of the plan's scale, and its turn.
The network sees a piece's coordinates only after a pose has carried them into the plan, so it
cannot depend on the angle at which the piece was drawn.
"""

import math
from dataclasses import fields
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.geometry.packed import WAYS_TO_FACE, WINDOW
from pf_cad.model import ROOM_TYPES
from pf_cad_plugins.solvers.diffusion import tokeniser as columns
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_plugins.solvers.diffusion.tokeniser import (
    CORNER,
    LENGTH_COUNT,
    TOKEN_KINDS,
    TRAIT_COUNT,
    Tokens,
)

NEVER = -1e4  # a logit that loses to every other, and stays finite in bf16
UNLIKELY = -60.0  # a logit that loses to all but those
LENGTH_WAVELENGTHS = (6.0, 1.5)  # metres
PLACE_WAVELENGTHS = (24.0, 9.0, 3.5, 1.4)
ATTENTION_SLOPES = (0.0, 0.4, 1.5)  # how fast attention across pieces falls off, per metre
HEAD_KINDS = 1 + len(ATTENTION_SLOPES)  # the first attends inside its own piece only


class Inputs(NamedTuple):
    """`Tokens` as tensors, and what fixes the tensors' sizes."""

    present: Tensor
    kinds: Tensor
    pieces: Tensor
    room_types: Tensor
    lengths: Tensor
    traits: Tensor
    places: Tensor
    directions: Tensor
    scales: Tensor
    is_opening: Tensor  # (plans, openings), for the tokens at the front of each row
    forbidden: Tensor  # (plans, openings, openings) by hints; the diagonal is "meets none"

    @classmethod
    def of(cls, tokens: Tokens, forbidden: np.ndarray | None = None) -> "Inputs":
        """The inputs for these tokens. `forbidden` holds for every plan of the batch."""
        is_opening = tokens.kinds != CORNER
        is_opening = is_opening[:, : max(is_opening.sum(1).max(), 1)]
        arrays = [getattr(tokens, field.name) for field in fields(tokens)]
        if forbidden is None or not forbidden.size:
            forbidden = np.zeros(is_opening.shape[1:] * 2, bool)
        forbidden = np.tile(forbidden, (len(is_opening), 1, 1))
        return cls(*(torch.tensor(array) for array in (*arrays, is_opening, forbidden)))

    def to(self, device: torch.device) -> "Inputs":
        """The same inputs on a device."""
        return Inputs(*(tensor.to(device, non_blocking=True) for tensor in self))


class Prediction(NamedTuple):
    """The outputs of one stage."""

    poses: Tensor  # (plans, pieces, 4)
    mates: Tensor  # (plans, openings, openings) log-probabilities; the diagonal is "meets none"
    # (plans, tokens, tokens, WAYS_TO_FACE) log-odds against not facing, for the walls that leave
    # two corners. Only the last stage has them.
    walls: Tensor | None = None


def signal_level(time: Tensor) -> Tensor:
    """The cosine schedule (Nichol and Dhariwal, 2021): 1 at time 0, and 0 at time 1."""
    return torch.cos(time * math.pi / 2).clamp(min=0)


def turned(vectors: Tensor, turns: Tensor) -> Tensor:
    """Vectors (x, y) multiplied by turns (cos, sin), as complex numbers."""
    x, y = vectors.unbind(-1)
    cos, sin = turns.unbind(-1)
    return torch.stack([x * cos - y * sin, x * sin + y * cos], -1)


def _fourier_features(values: Tensor, wavelengths: tuple[float, ...]) -> Tensor:
    """Fourier features of these wavelengths."""
    angles = torch.cat([values * (math.tau / length) for length in wavelengths], -1)
    return torch.cat([angles.sin(), angles.cos()], -1)


def _for_tokens(values: Tensor, pieces: Tensor) -> Tensor:
    return values.gather(1, pieces[..., None].expand(-1, -1, values.shape[-1]))


def posed(inputs: Inputs, poses: Tensor) -> tuple[Tensor, Tensor]:
    """Each token's place in the plan, in metres, and its direction there."""
    shifts, turns = _for_tokens(poses, inputs.pieces).chunk(2, -1)
    offsets = turned(inputs.places, turns / (turns.norm(dim=-1, keepdim=True) + 1e-4))
    return shifts * inputs.scales[:, None, None] + offsets, turned(inputs.directions, turns)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class Layer(nn.Module):
    """A pre-norm transformer layer, whose attention takes an additive bias."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.attention_norm = nn.LayerNorm(config.width)
        self.query_key_value = nn.Linear(config.width, 3 * config.width)
        self.merge = nn.Linear(config.width, config.width)
        self.feed_norm = nn.LayerNorm(config.width)
        self.feed = _mlp(config.width, 2 * config.width, config.width)

    def forward(self, state: Tensor, bias: Tensor) -> Tensor:
        """The next state of each token, as (plans, tokens, width)."""
        parts = self.query_key_value(self.attention_norm(state)).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)  # each (plans, heads, tokens, depth)
        mixed = functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
        state = state + self.merge(mixed.transpose(1, 2).flatten(2))
        return state + self.feed(self.feed_norm(state))


class PairHead(nn.Module):
    """Scores each opening against every other, and against meeting none."""

    FIT_FEATURES, PLACE_FEATURES = 15, 4

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.ends = nn.Linear(config.width, 4 * config.pair_width)
        self.geometry = nn.Linear(self.FIT_FEATURES + self.PLACE_FEATURES, config.pair_width)
        self.score = nn.Linear(config.pair_width, 1)
        self.alone = nn.Linear(config.width, 1)

    def forward(self, state: Tensor, geometry: Tensor, allowed: Tensor, taken: Tensor) -> Tensor:
        """The log-probabilities of `Prediction.mates`. A `taken` opening must meet another."""
        own, other, query, key = self.ends(state).chunk(4, -1)
        hidden = self.geometry(geometry) + own[:, :, None] + other[:, None]
        logits = (self.score(hidden.relu()).squeeze(-1) + query @ key.mT / 4).float()
        logits = (logits + logits.mT).masked_fill(~allowed, NEVER)
        alone = self.alone(state).float().masked_fill(taken[..., None], UNLIKELY)
        diagonal = torch.eye(logits.shape[1], dtype=torch.bool, device=logits.device)
        # Symmetric Sinkhorn steps, so that openings compete for a mate.
        log_scaling = torch.zeros_like(alone)
        for _ in range(3):
            total = torch.where(diagonal, alone, logits + log_scaling.mT).logsumexp(
                -1, keepdim=True
            )
            log_scaling = (log_scaling - total) / 2
        return torch.where(diagonal, alone, logits + log_scaling.mT).log_softmax(-1)


class WallHead(nn.Module):
    """Scores each wall against every other: whether they face, and which of their ends line up."""

    FEATURES = 8

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.read = _mlp(config.width, config.width, (1 + WAYS_TO_FACE) * 2 * config.pair_width)
        self.geometry = nn.Linear(self.FEATURES, config.pair_width)
        self.score = nn.Linear(config.pair_width, WAYS_TO_FACE)
        self.norm = nn.LayerNorm(config.width)
        nn.init.constant_(self.score.bias, -2.5)

    def forward(self, state: Tensor, inputs: Inputs, poses: Tensor) -> Tensor:
        """The log-odds of `Prediction.walls`."""
        parts = self.read(self.norm(state)).unflatten(-1, (2, 1 + WAYS_TO_FACE, -1))
        first, second = parts.permute(2, 0, 3, 1, 4)  # each (plans, 1 + ways, tokens, width)
        lengths = inputs.lengths[..., columns.WALL_AHEAD]
        longer = lengths[:, :, None] - lengths[:, None]
        starts, directions = posed(inputs, poses)
        ends = starts + directions * lengths[..., None]
        near = (-torch.cdist(starts, ends)).exp()
        opposed = -directions @ directions.mT
        fits = [(1 - (longer - offset).abs() / 0.2).relu() for offset in (-0.25, 0, 0.25)]
        features = [*fits, longer.tanh(), opposed, near, near.mT, opposed * (near + near.mT)]
        hidden = self.geometry(torch.stack(features, -1))
        hidden = hidden + first[:, 0, :, None] + second[:, 0, None]
        logits = self.score(hidden.relu()) + (first[:, 1:] @ second[:, 1:].mT).movedim(1, -1) / 8
        # Seen from the other wall, the ends change places.
        return (logits + logits.transpose(1, 2)[..., [0, 2, 1, 3]]).float()


class Stage(nn.Module):
    """Transformer layers that see the pieces under some poses, and predict better ones."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.repeats = config.heads // HEAD_KINDS
        self.embed_place = _mlp(11 + 4 * len(PLACE_WAVELENGTHS), config.width, config.width)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        self.pair_head = PairHead(config)
        self.vote = nn.Linear(config.width, 9)
        self.from_mate = nn.Linear(config.width, config.width)
        nn.init.zeros_(self.vote.weight)
        nn.init.zeros_(self.vote.bias)

    def forward(
        self, state: Tensor, inputs: Inputs, poses: Tensor, trust: Tensor, held: Tensor, fit: Tensor
    ) -> tuple[Tensor, Prediction]:
        """The tokens' next state, and a prediction. `trust` is the signal level of the poses."""
        scales, count = inputs.scales[:, None, None], inputs.is_opening.shape[1]
        shifts, turns = _for_tokens(poses, inputs.pieces).chunk(2, -1)
        strength = turns.norm(dim=-1, keepdim=True)
        places, facing = posed(inputs, poses)
        token_held = _for_tokens(held[..., None], inputs.pieces)
        token_trust = torch.where(token_held, 1.0, trust[:, None, None])
        seen = [places / scales, shifts, facing, facing * token_trust, strength, token_trust]
        seen += [token_held, _fourier_features(places, PLACE_WAVELENGTHS) * token_trust]
        state = state + self.embed_place(torch.cat(seen, -1))

        distance = (places[:, :, None] - places[:, None]).square().sum(-1).sqrt()
        same_piece = inputs.pieces[:, :, None] == inputs.pieces[:, None]
        bias = self._attention_bias(distance * trust[:, None, None], same_piece, inputs.present)
        for layer in self.layers:
            state = layer(state, bias)

        normed = self.norm(state)
        near = distance[:, :count, :count]
        opposed = -(facing[:, :count, None] * facing[:, None, :count]).sum(-1)
        place = torch.stack([near.log1p(), (-near).exp(), opposed, opposed * (-near / 2).exp()], -1)
        both_trusted = (token_trust[:, :count] * token_trust[:, :count].mT)[..., None]
        windows = inputs.kinds[:, :count] == WINDOW
        allowed = inputs.is_opening[:, :, None] & inputs.is_opening[:, None]
        allowed &= ~same_piece[:, :count, :count] & (windows[:, :, None] == windows[:, None])
        geometry = torch.cat([fit, place * both_trusted], -1)
        allowed &= ~inputs.forbidden
        taken = inputs.forbidden.diagonal(0, 1, 2)
        mates = self.pair_head(normed[:, :count], geometry, allowed, taken)

        chances = mates.exp() * allowed
        messages = self.from_mate(chances @ normed[:, :count]) * inputs.is_opening[..., None]
        state = state + functional.pad(messages, (0, 0, 0, state.shape[1] - count))
        votes = self.vote(normed).float()
        with torch.autocast(state.device.type, enabled=False):
            kept = torch.cat([shifts, facing], -1) * token_trust
            return state, Prediction(
                _pooled_poses(votes, kept, chances, inputs, poses, held), mates
            )

    def _attention_bias(self, distance: Tensor, same_piece: Tensor, present: Tensor) -> Tensor:
        """One head attends within a piece. The others fall off linearly with distance."""
        kinds = [NEVER * ~same_piece, *(-slope * distance for slope in ATTENTION_SLOPES)]
        return torch.stack(kinds * self.repeats, 1) + 2 * NEVER * ~present[:, None, None]


def _pooled_poses(
    votes: Tensor, kept: Tensor, chances: Tensor, inputs: Inputs, given: Tensor, held: Tensor
) -> Tensor:
    """Each piece's pose: a weighted mean of its tokens' votes, and of what their mates imply."""
    change, keep, own_weight, mate_weight, thickness = votes.split([4, 2, 1, 1, 1], -1)
    count = chances.shape[1]
    places = inputs.places / inputs.scales[:, None, None]
    undo = inputs.directions * inputs.directions.new_tensor([1, -1])
    shifts, facing = (change + kept * (1 + keep).repeat_interleave(2, -1)).chunk(2, -1)
    own = torch.cat([shifts, turned(facing, undo)], -1)

    numbers = torch.arange(given.shape[1], device=given.device)
    member = ((inputs.pieces[:, None] == numbers[:, None]) & inputs.present[:, None]).float()
    own_weight = functional.softplus(own_weight) * 0.2 + 1e-4
    mate_weight = (3 * mate_weight[:, :count]).clamp(max=8).exp()
    mated = chances.sum(-1, keepdim=True)
    own_sum, own_total = member @ (own * own_weight), member @ own_weight + 1e-6
    total = own_total + member[..., :count] @ (mate_weight * mated)
    poses = torch.where(held[..., None], given, own_sum / own_total)

    places, directions, undo = places[:, :count], inputs.directions[:, :count], undo[:, :count]
    outwards = directions.flip(-1) * directions.new_tensor([1, -1])
    beyond = places + outwards * (0.15 + thickness[:, :count] / 4) / inputs.scales[:, None, None]
    for _ in range(3):  # each round carries a pose one room further from the held one
        shifts, turns = _for_tokens(poses, inputs.pieces[:, :count]).chunk(2, -1)
        offered = torch.cat([shifts + turned(beyond, turns), -turned(directions, turns)], -1)
        target, facing = (chances @ offered).chunk(2, -1)
        turns = turned(facing, undo)
        implied = torch.cat([target - turned(places, turns), turns], -1)
        mixed = (own_sum + member[..., :count] @ (implied * mate_weight)) / total
        poses = torch.where(held[..., None], given, mixed)
    return poses


def _fit_features(inputs: Inputs) -> Tensor:
    """How well two openings would suit each other wherever they lie: (plans, a, b, features)."""
    lengths = inputs.lengths[:, : inputs.is_opening.shape[1]]
    behind = [columns.WALL_BEHIND, columns.REACH_BEHIND, columns.NEXT_BEHIND]
    ahead = [columns.WALL_AHEAD, columns.REACH_AHEAD, columns.NEXT_AHEAD]
    # Face to face, what lies ahead of one opening meets what lies behind the other.
    own, other = [columns.WIDTH, *behind, *ahead], [columns.WIDTH, *ahead, *behind]
    differences = lengths[:, :, None, own] - lengths[:, None, :, other]
    width = differences[..., :1].abs()
    signed = (differences[..., 1:] * 2).clamp(-2, 2)
    matched = (1 - differences.abs() / 0.16).relu()
    return torch.cat([signed, 2 * matched, (width * 8).clamp(max=4), width.sqrt()], -1)


class Denoiser(nn.Module):
    """The whole network: an embedding of the tokens, several stages, and a head for walls."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        features = LENGTH_COUNT * (2 + 2 * len(LENGTH_WAVELENGTHS)) + TRAIT_COUNT
        features += TOKEN_KINDS + len(ROOM_TYPES) + 3
        self.embed = _mlp(features, 2 * config.width, config.width)
        self.stages = nn.ModuleList(Stage(config) for _ in range(config.stages))
        self.wall_head = WallHead(config) if config.kind == "room" else None

    def forward(
        self, inputs: Inputs, poses: Tensor, held: Tensor, time: Tensor
    ) -> list[Prediction]:
        """Each stage's prediction, the best last. `held` pieces have their true poses."""
        trust = signal_level(time)
        time_features = torch.stack([time, trust, (1.01 - trust).log() / 2], -1)
        features = [
            inputs.lengths / 4,
            (inputs.lengths.abs() + 0.1).log(),
            _fourier_features(inputs.lengths, LENGTH_WAVELENGTHS) / 2,
            inputs.traits,
            2 * functional.one_hot(inputs.kinds, TOKEN_KINDS),
            2 * functional.one_hot(inputs.room_types, len(ROOM_TYPES)),
            time_features[:, None].expand(-1, inputs.kinds.shape[1], -1),
        ]
        state = self.embed(torch.cat(features, -1)).float()
        fit = _fit_features(inputs)
        predictions = []
        for stage in self.stages:
            state, prediction = stage(state, inputs, poses, trust, held, fit)
            predictions.append(prediction)
            poses, trust = prediction.poses.detach(), torch.ones_like(trust)
        walls = self.wall_head(state, inputs, poses) if self.wall_head else None
        return [*predictions[:-1], prediction._replace(walls=walls)]
