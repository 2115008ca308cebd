"""The denoiser's heads on pairs: which openings meet, which walls face, and where doors lead."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.geometry.packed import WAYS_TO_FACE, WINDOW
from pf_cad_plugins.solvers.diffusion import clues
from pf_cad_plugins.solvers.diffusion import tokeniser as columns
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_plugins.solvers.diffusion.inputs import (
    Inputs,
    Posed,
    Segments,
    gathered,
    split_poses,
)

NEVER = -1e4  # a logit that loses to every other, and stays finite in bf16
UNLIKELY = -60.0  # a logit that loses to all but those
USUAL_GAP = 0.15  # metres between the two faces of a wall
PAIRS_IN_CACHE = 8000  # of walls, which a CPU scores at a time
POSE_BLUR, SKETCH_BLUR = 0.4, 1.2  # metres, within which two things are about in one place


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """A perceptron with one hidden layer."""
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class PairFeatures(NamedTuple):
    """What is known of each pair wherever the pieces are put, so once for all the stages."""

    openings: Tensor  # (plans, openings, openings, features)
    may_meet: Tensor  # (plans, openings, openings)
    wall_fits: list[Tensor]  # each (plans, walls, walls)
    wall_clues: list[Tensor]
    may_face: Tensor
    door_clues: list[Tensor]  # each (plans, openings, walls)

    @classmethod
    def of(cls, inputs: Inputs, with_clues: bool) -> "PairFeatures":
        """The features of a batch."""
        windows = inputs.of_openings(inputs.kinds) == WINDOW
        may_meet = _apart(inputs.of_openings(inputs.pieces), inputs.is_opening) & ~inputs.forbidden
        may_meet &= windows[:, :, None] == windows[:, None]
        lengths = inputs.of_walls(inputs.lengths[..., columns.WALL_AHEAD])
        longer = lengths[:, :, None] - lengths[:, None]
        fits = [(1 - (longer - offset).abs() / 0.2).relu() for offset in (-0.25, 0, 0.25)]
        may_face = _apart(inputs.of_walls(inputs.pieces), inputs.is_wall)
        features = cls(_opening_fits(inputs), may_meet, [*fits, longer.tanh()], [], may_face, [])
        return features._with_clues(inputs) if with_clues else features

    def _with_clues(self, inputs: Inputs) -> "PairFeatures":
        drawn = Posed.of(inputs, *split_poses(inputs.sketch))
        walls, doors = drawn.walls(inputs), drawn.openings(inputs)
        has_place = inputs.clues[:, :1, None, clues.HAS_PLACE]

        def sketched(first: Segments, second: Segments) -> list[Tensor]:
            opposed, *nearness = _facing_features(first, second, SKETCH_BLUR)
            return [opposed, *(each * has_place for each in nearness)]

        own = inputs.of_openings(inputs.clues)[..., : clues.REVEAL + 1]
        products = own[:, :, None] * own[:, None]
        unlike = (own[:, :, None, clues.REVEAL] - own[:, None, :, clues.REVEAL]).abs()
        of_doors = [
            *sketched(doors, doors)[:2],
            products[..., clues.SWINGS_IN],
            products[..., clues.HINGED_AHEAD],
            products[..., clues.HAS_REVEAL] * (1 - 4 * unlike).clamp(min=-1),
        ]
        return self._replace(
            openings=torch.cat([self.openings, torch.stack(of_doors, -1)], -1),
            wall_clues=sketched(walls, walls),
            door_clues=sketched(doors, walls),
        )


def _apart(pieces: Tensor, present: Tensor) -> Tensor:
    return (pieces[:, :, None] != pieces[:, None]) & present[:, :, None] & present[:, None]


def _opening_fits(inputs: Inputs) -> Tensor:
    """How well two openings would suit each other wherever they lie."""
    lengths = inputs.of_openings(inputs.lengths)
    behind = [columns.WALL_BEHIND, columns.REACH_BEHIND, columns.NEXT_BEHIND]
    ahead = [columns.WALL_AHEAD, columns.REACH_AHEAD, columns.NEXT_AHEAD]
    # Face to face, what lies ahead of one opening meets what lies behind the other.
    own, other = (
        torch.stack([lengths[..., column] for column in (columns.WIDTH, *order)], -1)
        for order in ([*behind, *ahead], [*ahead, *behind])
    )
    differences = own[:, :, None] - other[:, None]
    width = differences[..., :1].abs()
    signed = (differences[..., 1:] * 2).clamp(-2, 2)
    matched = (1 - differences.abs() / 0.16).relu()
    return torch.cat([signed, 2 * matched, (width * 8).clamp(max=4), width.sqrt()], -1)


def _facing_features(first: Segments, second: Segments, blur: float) -> list[Tensor]:
    """How nearly each two segments are opposed, side by side, and level at either end."""
    starts, ends, directions = first.seeing(second)
    opposed, lengths = -directions.real, first.lengths[..., None]
    gaps = (starts.imag + ends.imag) / 2 + USUAL_GAP
    shared = starts.real.minimum(lengths) - ends.real.relu()
    beside = (gaps.abs() / -blur).exp() * ((shared - 0.2) * (2 / blur)).sigmoid() * opposed.relu()
    level = [((each + 1j * USUAL_GAP).abs() / -blur).exp() for each in (ends, starts - lengths)]
    return [opposed, 2 * beside, *(2 * each for each in level)]


class PairHead(nn.Module):
    """Scores each opening against every other, and against meeting none."""

    FEATURES, CLUE_FEATURES = 19, 5

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        features = self.FEATURES + self.CLUE_FEATURES * config.clues
        self.ends = nn.Linear(config.width, 4 * config.pair_width)
        self.geometry = nn.Linear(features, config.pair_width)
        self.score = nn.Linear(config.pair_width, 1)
        self.alone = nn.Linear(config.width, 1)

    def forward(
        self, state: Tensor, inputs: Inputs, pairs: PairFeatures, posed: Posed, trust: Tensor
    ) -> Tensor:
        """The log-probabilities of `Prediction.mates`. `trust` is that in each token's pose."""
        state, trust, places, facing = map(inputs.of_openings, (state, trust, *posed))
        near = (places[:, :, None] - places[:, None]).abs()
        opposed = -(facing[:, :, None] * facing[:, None].conj()).real
        place = torch.stack([near.log1p(), (-near).exp(), opposed, opposed * (-near / 2).exp()], -1)
        place = place * (trust[:, :, None] * trust[:, None])[..., None]
        own, other, query, key = self.ends(state).chunk(4, -1)
        hidden = self.geometry(torch.cat([pairs.openings, place], -1))
        hidden = hidden + own[:, :, None] + other[:, None]
        logits = (self.score(hidden.relu()).squeeze(-1) + query @ key.mT / 4).float()
        logits = (logits + logits.mT).masked_fill(~pairs.may_meet, NEVER)
        must_meet = inputs.forbidden.diagonal(0, 1, 2)
        alone = self.alone(state).float().masked_fill(must_meet[..., None], UNLIKELY)
        diagonal = torch.eye(logits.shape[1], dtype=torch.bool, device=logits.device)
        # Symmetric Sinkhorn steps, so that openings compete for a mate.
        log_scaling = torch.zeros_like(alone)
        for _ in range(3):
            scaled = torch.where(diagonal, alone, logits + log_scaling.mT)
            log_scaling = (log_scaling - scaled.logsumexp(-1, keepdim=True)) / 2
        return torch.where(diagonal, alone, logits + log_scaling.mT).log_softmax(-1)


class Facing(NamedTuple):
    """The probabilities of each two walls, as (plans, walls, walls)."""

    at_all: Tensor  # that they face each other
    at_start: Tensor  # that they do, and the first one's start is level with the other's end
    at_end: Tensor

    @classmethod
    def of(cls, log_odds: Tensor, pairs: PairFeatures) -> "Facing":
        """The probabilities that the log-odds of a `WallHead` give."""
        odds = log_odds.clamp(max=30).exp()
        total = odds.sum(-1)
        scale = pairs.may_face / (1 + total)
        at_start = (odds[..., 1] + odds[..., 3]) * scale
        return cls(total * scale, at_start, at_start.mT)


class WallHead(nn.Module):
    """Scores each wall against every other: whether they face, and which of their ends line up."""

    FEATURES, CLUE_FEATURES, JOINT_FEATURES = 8, 4, 4

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.has_joints = config.corner_joints
        features = self.FEATURES + self.CLUE_FEATURES * config.clues
        features += self.JOINT_FEATURES * config.corner_joints
        self.read = mlp(config.width, config.width, (1 + WAYS_TO_FACE) * 2 * config.pair_width)
        self.geometry = nn.Linear(features, config.pair_width)
        self.score = nn.Linear(config.pair_width, WAYS_TO_FACE)
        self.norm = nn.LayerNorm(config.width)
        nn.init.constant_(self.score.bias, -2.5)

    def forward(
        self,
        state: Tensor,
        inputs: Inputs,
        pairs: PairFeatures,
        posed: Posed,
        trust: Tensor,
        before: Facing | None,
    ) -> Tensor:
        """The log-odds of `Prediction.walls`, given what the last stage made of the same pairs."""
        parts = self.read(self.norm(inputs.of_walls(state))).unflatten(
            -1, (2, 1 + WAYS_TO_FACE, -1)
        )
        first, second = parts.permute(2, 0, 3, 1, 4)  # each (plans, 1 + ways, walls, width)
        walls, trust = posed.walls(inputs), inputs.of_walls(trust)
        near = (-(walls.starts[:, :, None] - walls.ends[:, None]).abs()).exp()
        opposed = -(walls.directions[:, :, None] * walls.directions[:, None].conj()).real
        places = [opposed, near, near.mT, opposed * (near + near.mT)]
        features = [*pairs.wall_clues]
        if self.has_joints:
            places += _facing_features(walls, walls, POSE_BLUR)[1:3]
            features += [2 * each.detach() for each in before[:2]] if before else [0 * near] * 2
        both_trusted = trust[:, :, None] * trust[:, None]
        features = [*pairs.wall_fits, *(each * both_trusted for each in places), *features]
        rows = near.shape[1]
        if near.is_cpu and not self.training:
            rows = max(PAIRS_IN_CACHE // len(near) // rows, 1)
        scores = []
        for own, *block in zip(*(e.split(rows, 1) for e in (first[:, 0], *features)), strict=True):
            hidden = self.geometry(_stacked(block, parts.dtype)) + own[:, :, None]
            scores.append(self.score((hidden + second[:, 0, None]).relu()))
        logits = torch.cat(scores, 1) + (first[:, 1:] @ second[:, 1:].mT).movedim(1, -1) / 8
        # Seen from the other wall, the ends change places, and so do the two bits of a way.
        swapped = logits.unflatten(-1, (2, 2)).permute(0, 2, 1, 4, 3).flatten(-2)
        return (logits + swapped).float()


def _stacked(features: list[Tensor], dtype: torch.dtype) -> Tensor:
    """The features along a new last axis. Stacking them first and moving it is the quicker copy."""
    return torch.stack(features).movedim(0, -1).to(dtype, memory_format=torch.contiguous_format)


class DoorHead(nn.Module):
    """Scores which wall an opening leads through, if no opening was recorded there, or none."""

    FEATURES, CLUE_FEATURES = 4, 4

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.door = nn.Linear(config.width, 2 * config.pair_width)
        self.wall = nn.Linear(config.width, 2 * config.pair_width)
        features = self.FEATURES + self.CLUE_FEATURES * config.clues
        self.geometry = nn.Linear(features, config.pair_width)
        self.score = nn.Linear(config.pair_width, 1)
        self.nowhere = nn.Linear(config.width, 1)

    def forward(
        self, state: Tensor, inputs: Inputs, pairs: PairFeatures, posed: Posed, facing: Facing
    ) -> Tensor:
        """The log-odds of `Prediction.through`."""
        state, doors, walls = self.norm(state), posed.openings(inputs), posed.walls(inputs)
        own, query = self.door(inputs.of_openings(state)).chunk(2, -1)
        other, key = self.wall(inputs.of_walls(state)).chunk(2, -1)
        faces = (gathered(facing.at_all, inputs.of_openings(inputs.edges)) + 1e-5).log()
        spare = (walls.lengths[:, None] - doors.lengths[..., None]).tanh()
        features = [*_facing_features(doors, walls, POSE_BLUR)[:2], spare, faces.detach() / 4]
        hidden = self.geometry(_stacked([*features, *pairs.door_clues], own.dtype))
        hidden = functional.relu(hidden + own[:, :, None] + other[:, None])
        logits = self.score(hidden).squeeze(-1) + query @ key.mT / 4
        logits = logits.float() + faces - self.nowhere(inputs.of_openings(state)).float()
        is_own = (
            inputs.of_openings(inputs.pieces)[..., None] == inputs.of_walls(inputs.pieces)[:, None]
        )
        return logits.masked_fill(is_own | ~inputs.is_wall[:, None], UNLIKELY)
