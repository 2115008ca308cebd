"""The paper's transformer. A pose is (x, y, cos, sin), and every node has a copy of its own."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad_training.tasks.paper.config import PaperConfig
from pf_cad_training.tasks.paper.inputs import (
    DOOR_TYPE,
    MOST_INDICES,
    TYPES,
    Corners,
    by_node,
    membership,
)
from pf_cad_training.tasks.paper.pictures import FEATURES, AutoEncoder


class Attention(nn.Module):
    """Multi-head self-attention, after layer normalisation."""

    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        self.heads, self.norm = config.heads, nn.LayerNorm(config.width)
        self.query_key_value = nn.Linear(config.width, 3 * config.width)
        self.merge = nn.Linear(config.width, config.width)

    def forward(self, state: Tensor, allowed: Tensor) -> Tensor:
        """The update to each node, from the nodes that it is `allowed` to attend to."""
        parts = self.query_key_value(self.norm(state)).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, allowed[:, None])
        return self.merge(mixed.transpose(1, 2).flatten(2))


class Block(nn.Module):
    """A transformer block: attention inside each piece, attention across all, and a perceptron."""

    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        scopes = [scope for scope in ("piece", "global") if not config.has(f"no-{scope}-attention")]
        self.attentions = nn.ModuleDict({scope: Attention(config) for scope in scopes})
        self.feed = nn.Sequential(
            nn.LayerNorm(config.width),
            nn.Linear(config.width, 2 * config.width),
            nn.ReLU(),
            nn.Linear(2 * config.width, config.width),
        )

    def forward(self, state: Tensor, allowed: dict[str, Tensor]) -> Tensor:
        """The next state, as (puzzles, nodes, width). `allowed` has a mask for each scope."""
        for scope, attention in self.attentions.items():
            state = state + attention(state, allowed[scope])
        return state + self.feed(state)


class PaperNetwork(nn.Module):
    """The denoiser of PuzzleFusion (Hosseini et al., 2023), with a node for each corner."""

    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.encoder = AutoEncoder().requires_grad_(False) if config.has("pictorial") else None
        point_columns = 2 * MOST_INDICES if config.has("compact") else 2
        self.embed_corner = nn.Linear(point_columns + 2 * MOST_INDICES, width)
        self.embed_extra = nn.Linear(FEATURES if self.encoder else TYPES, width)
        self.embed_pose = nn.Linear(4, width)
        self.embed_time = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.blocks))
        self.out = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4))

    def forward(
        self, corners: Corners, features: Tensor | None, poses: Tensor, steps: Tensor
    ) -> Tensor:
        """The noise on each node's pose, or the clean pose. `features` are of the pictures."""
        config = self.config
        indices = functional.one_hot(corners.indices, MOST_INDICES)
        points = corners.points
        if config.has("compact"):  # each corner has columns of its own, so that a mean keeps it
            points = (indices[..., None] * points[:, :, None]).flatten(2) * 4
        numbers = functional.one_hot(corners.pieces, MOST_INDICES)
        if features is None:
            features = functional.one_hot(corners.types, TYPES).float()
            if config.has("no-room-types"):
                features = features * (corners.types == DOOR_TYPE)[..., None]
        state = self.embed_corner(torch.cat([points, numbers, indices], -1))
        state = by_node(state + self.embed_extra(features), corners)
        if not config.has("transvector"):
            time = self.embed_time(self._sinusoids(steps))
            state = state + self.embed_pose(poses) + time[:, None]

        present = membership(corners).any(2)
        pieces = by_node(numbers.float(), corners)
        itself = torch.eye(present.shape[1], dtype=torch.bool, device=present.device)
        allowed = {"piece": (pieces @ pieces.mT > 0.5) | itself, "global": present[:, None]}
        for block in self.blocks:
            state = block(state, allowed)
        return self.out(state).float()

    def _sinusoids(self, steps: Tensor) -> Tensor:
        """The sinusoidal encoding of each puzzle's step."""
        count = self.config.width // 2
        frequencies = torch.linspace(0, -math.log(10_000), count, device=steps.device).exp()
        angles = steps[:, None] * frequencies
        return torch.cat([angles.cos(), angles.sin()], -1)
