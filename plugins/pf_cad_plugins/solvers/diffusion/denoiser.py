"""The denoiser: a transformer over corner tokens, after PuzzleFusion (Hosseini et al., 2023).

It predicts clean poses from noisy ones, and also which openings meet and which walls face.
The network sees a piece's coordinates only after a pose has carried them into the plan, so it
depends on the angle at which the piece was drawn only if it is given that as a clue.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.model import ROOM_TYPES
from pf_cad_plugins.solvers.diffusion.clues import CLUE_COUNT, HAS_PLACE
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_plugins.solvers.diffusion.heads import (
    NEVER,
    DoorHead,
    Facing,
    PairFeatures,
    PairHead,
    WallHead,
    mlp,
)
from pf_cad_plugins.solvers.diffusion.inputs import (
    Inputs,
    Posed,
    as_complex,
    as_pairs,
    gathered,
    split_poses,
    unit,
)
from pf_cad_plugins.solvers.diffusion.tokeniser import (
    LENGTH_COUNT,
    TOKEN_KINDS,
    TRAIT_COUNT,
    WALL_AHEAD,
)

LENGTH_WAVELENGTHS = (6.0, 1.5)  # metres
PLACE_WAVELENGTHS = (24.0, 9.0, 3.5, 1.4)
ATTENTION_SLOPES = (0.0, 0.4, 1.5)  # how fast attention across pieces falls off, per metre
HEAD_KINDS = 1 + len(ATTENTION_SLOPES)  # the first attends inside its own piece only
SKETCH_FEATURES = 9


class Prediction(NamedTuple):
    """The outputs of one stage."""

    poses: Tensor  # (plans, pieces, 4)
    mates: Tensor  # (plans, openings, openings) log-probabilities; the diagonal is "meets none"
    walls: Tensor | None = None  # (plans, walls, walls, WAYS_TO_FACE) log-odds against not facing
    # (plans, openings, walls) log-odds that an opening which meets none leads through a wall,
    # against leading to no room.
    through: Tensor | None = None


class StageState(NamedTuple):
    """What one stage hands to the next."""

    tokens: Tensor  # (plans, tokens, width)
    poses: Tensor
    trust: Tensor  # (plans,) the signal level of the poses
    facing: Facing | None


def signal_level(time: Tensor) -> Tensor:
    """The cosine schedule (Nichol and Dhariwal, 2021): 1 at time 0, and 0 at time 1."""
    return torch.cos(time * math.pi / 2).clamp(min=0)


def _fourier_features(values: Tensor, wavelengths: tuple[float, ...]) -> Tensor:
    """Fourier features of these wavelengths."""
    angles = torch.cat([values * (math.tau / length) for length in wavelengths], -1)
    return torch.cat([angles.sin(), angles.cos()], -1)


class Layer(nn.Module):
    """A pre-norm transformer layer, whose attention takes an additive bias."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.attention_norm = nn.LayerNorm(config.width)
        self.query_key_value = nn.Linear(config.width, 3 * config.width)
        self.merge = nn.Linear(config.width, config.width)
        self.feed_norm = nn.LayerNorm(config.width)
        self.feed = mlp(config.width, 2 * config.width, config.width)

    def forward(self, state: Tensor, bias: Tensor) -> Tensor:
        """The next state of each token, as (plans, tokens, width)."""
        parts = self.query_key_value(self.attention_norm(state)).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)  # each (plans, heads, tokens, depth)
        mixed = functional.scaled_dot_product_attention(query, key, value, bias)
        state = state + self.merge(mixed.transpose(1, 2).flatten(2))
        return state + self.feed(self.feed_norm(state))


class Stage(nn.Module):
    """Transformer layers that see the pieces under some poses, and predict better ones."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        features = 11 + 4 * len(PLACE_WAVELENGTHS) + SKETCH_FEATURES * config.clues
        self.embed_place = mlp(features, config.width, config.width)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        self.pair_head = PairHead(config)
        self.vote = nn.Linear(config.width, 9 + 2 * config.clues)
        self.from_mate = nn.Linear(config.width, config.width)
        nn.init.zeros_(self.vote.weight)
        nn.init.zeros_(self.vote.bias)
        if config.corner_joints:
            self.wall_head = WallHead(config)
            self.from_walls = nn.Linear(config.width, config.width)

    def forward(
        self, given: StageState, inputs: Inputs, pairs: PairFeatures, held: Tensor
    ) -> tuple[StageState, Prediction]:
        """The state for the next stage, and a prediction."""
        shifts, turns = split_poses(gathered(given.poses, inputs.pieces))
        posed = Posed.of(inputs, shifts * inputs.scales[:, None], turns)
        is_held = gathered(held, inputs.pieces)
        trust = torch.where(is_held, 1.0, given.trust[:, None])
        seen = [
            as_pairs(posed.places / inputs.scales[:, None], shifts, posed.directions),
            as_pairs(posed.directions * trust),
            torch.stack([turns.abs(), trust, is_held], -1),
            _fourier_features(as_pairs(posed.places), PLACE_WAVELENGTHS) * trust[..., None],
        ]
        if self.config.clues:
            sketch = _aligned_sketch(inputs, shifts, turns, trust)
            seen.append(_sketch_features(inputs, sketch, shifts, turns, trust))
        embedded = self.embed_place(torch.cat(seen, -1))
        state = given.tokens + embedded
        bias = self._attention_bias(inputs, posed, given.trust, embedded.dtype)
        for layer in self.layers:
            state = layer(state, bias)

        normed = self.norm(state)
        mates = self.pair_head(normed, inputs, pairs, posed, trust)
        chances = mates.exp() * pairs.may_meet
        messages = self.from_mate(chances @ inputs.of_openings(normed))
        messages = messages * inputs.is_opening[..., None]
        state = state + functional.pad(messages, (0, 0, 0, state.shape[1] - messages.shape[1]))
        walls = facing = None
        if self.config.corner_joints:
            walls = self.wall_head(normed, inputs, pairs, posed, trust, given.facing)
            facing = Facing.of(walls, pairs)
            state = state + self._wall_messages(normed, inputs, facing)

        votes = self.vote(normed).float()
        with torch.autocast(state.device.type, enabled=False):
            shift, direction = split_poses(votes[..., :4])
            shift = shift + shifts * trust * (1 + votes[..., 4])
            turn = direction * as_complex(inputs.directions).conj()
            turn = turn + turns * trust * (1 + votes[..., 5])
            if self.config.clues:
                shift, turn = shift + sketch[0] * votes[..., 9], turn + sketch[1] * votes[..., 10]
            joints = _Joints.of(inputs, chances, facing)
            poses = _pooled_poses(
                as_pairs(shift, turn), votes[..., 6:9], joints, inputs, given, held
            )
        following = StageState(state, poses.detach(), torch.ones_like(given.trust), facing)
        return following, Prediction(poses, mates, walls)

    def _attention_bias(
        self, inputs: Inputs, posed: Posed, trust: Tensor, dtype: torch.dtype
    ) -> Tensor:
        """One head attends within a piece. The others fall off linearly with distance."""
        distance = (posed.places[:, :, None] - posed.places[:, None]).abs() * trust[:, None, None]
        kinds = [NEVER * (inputs.pieces[:, :, None] != inputs.pieces[:, None])]
        kinds += [-slope * distance for slope in ATTENTION_SLOPES]
        absent = 2 * NEVER * ~inputs.present[:, None]
        kinds = [(kind + absent).to(dtype) for kind in kinds]
        return torch.stack(kinds * (self.config.heads // HEAD_KINDS), 1)

    def _wall_messages(self, normed: Tensor, inputs: Inputs, facing: Facing) -> Tensor:
        """What each wall hears from those that face it: at all, at its start and at its end."""
        parts = inputs.of_walls(normed).tensor_split(len(facing), -1)
        heard = torch.cat([chances @ part for chances, part in zip(facing, parts, strict=True)], -1)
        messages = self.from_walls(heard) * inputs.is_wall[..., None]
        tokens = inputs.corners[..., None].expand_as(messages)
        return messages.new_zeros(normed.shape).scatter_add(1, tokens, messages)


def _aligned_sketch(
    inputs: Inputs, shifts: Tensor, turns: Tensor, trust: Tensor
) -> tuple[Tensor, Tensor]:
    """The drawn shift and turn of each token's piece, fitted rigidly to the trusted poses."""
    centres, drawn_turns = split_poses(inputs.sketch)
    weights = trust**2 * inputs.present
    weights = weights / (weights.sum(1, keepdim=True) + 1e-6)
    common = unit((turns * drawn_turns.conj() * weights).sum(1, keepdim=True))
    drawn = centres * common / inputs.scales[:, None]
    drawn = drawn + ((shifts - drawn) * weights).sum(1, keepdim=True)
    return drawn * inputs.clues[..., HAS_PLACE], drawn_turns * common


def _sketch_features(
    inputs: Inputs, sketch: tuple[Tensor, Tensor], shifts: Tensor, turns: Tensor, trust: Tensor
) -> Tensor:
    """Where the sketch has each token, and how far that is from where its pose has it."""
    directions = as_complex(inputs.directions)
    misses = (sketch[0] - shifts) * inputs.scales[:, None] * inputs.clues[..., HAS_PLACE] * trust
    distance = misses.abs()
    slips = sketch[1] * turns.conj() * trust
    vectors = as_pairs(sketch[0], sketch[1] * directions, misses / (1 + distance / 2), slips)
    return torch.cat([vectors, distance.log1p()[..., None]], -1)


class _Joints(NamedTuple):
    """The points at which pieces may join: openings, and then the starts and the ends of walls."""

    tokens: Tensor  # (plans, points)
    along: Tensor  # how far each point lies ahead of its token
    chances: list[Tensor]  # for each kind of point, that each meets each of the matching kind

    @classmethod
    def of(cls, inputs: Inputs, mates: Tensor, facing: Facing | None) -> "_Joints":
        openings = torch.arange(mates.shape[1], device=mates.device).expand(len(mates), -1)
        if facing is None:
            return cls(openings, mates.new_zeros(()), [mates])
        tokens = torch.cat([openings, inputs.corners, inputs.corners], 1)
        lengths = inputs.of_walls(inputs.lengths[..., WALL_AHEAD])
        along = functional.pad(lengths, (tokens.shape[1] - lengths.shape[1], 0))
        return cls(tokens, along, [mates, facing.at_start, facing.at_end])

    def expected(self, offers: Tensor) -> Tensor:
        """What each point gets from the points that it may meet. A start meets an end."""
        openings, *ends = offers.split([each.shape[1] for each in self.chances], 1)
        pairs = zip(self.chances, (openings, *reversed(ends)), strict=True)
        return torch.cat([chances @ offered for chances, offered in pairs], 1)


def _pooled_poses(
    own: Tensor, weights: Tensor, joints: _Joints, inputs: Inputs, given: StageState, held: Tensor
) -> Tensor:
    """Each piece's pose: a weighted mean of its tokens' votes, and of what their joints imply."""
    numbers = torch.arange(held.shape[1], device=held.device)
    member = ((inputs.pieces[:, None] == numbers[:, None]) & inputs.present[:, None]).float()
    own_weight = functional.softplus(weights[..., :1]) * 0.2 + 1e-4
    own_sum, own_total = member @ (own * own_weight), member @ own_weight + 1e-6
    poses = torch.where(held[..., None], given.poses, own_sum / own_total)

    _, joint_weight, thickness = gathered(weights, joints.tokens).unbind(-1)
    pieces = gathered(inputs.pieces, joints.tokens)
    member = (pieces[:, None] == numbers[:, None]) * (3 * joint_weight).clamp(max=8).exp()[:, None]
    joined = torch.cat([chances.sum(-1, keepdim=True) for chances in joints.chances], 1)
    total = own_total + member @ joined
    scales = inputs.scales[:, None]
    directions = as_complex(gathered(inputs.directions, joints.tokens))
    places = (
        as_complex(gathered(inputs.places, joints.tokens)) + directions * joints.along
    ) / scales
    beyond = places - 1j * directions * (0.15 + thickness / 4) / scales
    inwards, back = -directions, directions.conj_physical()
    for _ in range(3):  # each round carries a pose one room further from the held one
        shifts, turns = split_poses(gathered(poses, pieces))
        offers = as_pairs(shifts + beyond * turns, inwards * turns)
        targets, facing = split_poses(joints.expected(offers))
        turns = facing * back
        mixed = (own_sum + member @ as_pairs(targets - places * turns, turns)) / total
        poses = torch.where(held[..., None], given.poses, mixed)
    return poses


class Denoiser(nn.Module):
    """The whole network: an embedding of the tokens, several stages, and heads for walls."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        features = LENGTH_COUNT * (2 + 2 * len(LENGTH_WAVELENGTHS)) + TRAIT_COUNT
        features += TOKEN_KINDS + len(ROOM_TYPES) + 3 + CLUE_COUNT * config.clues
        self.embed = mlp(features, 2 * config.width, config.width)
        self.stages = nn.ModuleList(Stage(config) for _ in range(config.stages))
        self.wall_head = WallHead(config) if config.kind == "room" else None
        self.door_head = DoorHead(config) if config.corner_joints else None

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
        if self.config.clues:
            features.append(inputs.clues)
        state = StageState(self.embed(torch.cat(features, -1)).float(), poses, trust, None)
        pairs, predictions = PairFeatures.of(inputs, self.config.clues), []
        for stage in self.stages:
            state, prediction = stage(state, inputs, pairs, held)
            predictions.append(prediction)
        if self.wall_head is None:
            return predictions
        posed, trusted = Posed.under(inputs, state.poses), inputs.present.float()
        walls = self.wall_head(state.tokens, inputs, pairs, posed, trusted, state.facing)
        if self.door_head is None:
            return [*predictions[:-1], prediction._replace(walls=walls)]
        through = self.door_head(state.tokens, inputs, pairs, posed, Facing.of(walls, pairs))
        return [*predictions, prediction._replace(walls=walls, through=through)]
