"""The paper's noise schedule, losses and sampler, which follow DDPM (Ho et al., 2020)."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from pf_cad_plugins.solvers.diffusion.inputs import as_complex, as_pairs
from pf_cad_training.tasks.paper.config import MATCHED_BELOW, STEPS, PaperConfig
from pf_cad_training.tasks.paper.inputs import DOOR_TYPE, Corners, by_corner, by_node, membership
from pf_cad_training.tasks.paper.network import PaperNetwork

POSE_LIMIT = 2.0  # a predicted pose is clipped to this, since it is divided by almost 0 at first
COSINE_OFFSET = 0.008


class PaperBatch(NamedTuple):
    """The network's inputs for some puzzles, with the truth and the noise to add to it."""

    corners: Corners
    views: Tensor | None  # (puzzles, pieces, 4, side, side) bytes, for the pictorial model
    poses: Tensor  # (puzzles, corners, 4) the truth
    reach: Tensor  # (puzzles,) corners of two pieces that lie this close are meant to meet
    noise: Tensor  # like poses
    steps: Tensor  # (puzzles,) from 1 to STEPS

    def to(self, device: torch.device) -> "PaperBatch":
        """This batch on another device."""
        views = None if self.views is None else self.views.to(device)
        return PaperBatch(self.corners.to(device), views, *(each.to(device) for each in self[2:]))


def signal_share(steps: Tensor) -> Tensor:
    """Alpha bar of the cosine schedule (Nichol and Dhariwal, 2021), as (puzzles, 1, 1)."""

    def curve(share: Tensor) -> Tensor:
        return torch.cos((share + COSINE_OFFSET) / (1 + COSINE_OFFSET) * math.pi / 2) ** 2

    return (curve(steps / STEPS) / curve(0 * steps)).clamp(1e-7, 1)[:, None, None]


def placed(corners: Corners, poses: Tensor) -> Tensor:
    """Where each corner lies, by its own copy of its piece's pose."""
    return poses[..., :2] + as_pairs(
        as_complex(corners.points) * as_complex(poses[..., 2:].float())
    )


def _picture_features(
    network: PaperNetwork, corners: Corners, views: Tensor | None
) -> Tensor | None:
    """The auto-encoder's features of each corner's piece, if the network reads pictures."""
    if network.encoder is None or views is None:
        return None
    features = network.encoder.encode(views.flatten(0, 1)).unflatten(0, views.shape[:2])
    return by_corner(features, corners.pieces)


def paper_loss(network: PaperNetwork, batch: PaperBatch) -> Tensor:
    """The squared error of the output, plus the match loss, which draws together what meets."""
    config, corners = network.config, batch.corners
    signal = signal_share(batch.steps)
    clean = by_node(batch.poses, corners)
    present = membership(corners).any(2)
    noise = batch.noise[:, : clean.shape[1]]
    noisy = signal.sqrt() * clean + (1 - signal).sqrt() * noise
    output = network(corners, _picture_features(network, corners, batch.views), noisy, batch.steps)
    target = noise if _predicts_noise(config) else clean
    loss = (output - target).square().sum(-1)[present].mean()
    if config.has("no-match-loss"):
        return loss
    meet = _meeting_corners(batch, config)
    if not config.has("transvector"):
        meet &= (batch.steps < MATCHED_BELOW)[:, None, None]
    points = placed(corners, by_corner(_clean_poses(config, output, noisy, signal), corners.nodes))
    squared_distances = (points[:, :, None] - points[:, None]).square().sum(-1)
    return loss + (squared_distances * meet).sum() / meet.sum().clamp(min=1)


@torch.no_grad()
def sample(
    network: PaperNetwork,
    corners: Corners,
    views: Tensor | None,
    count: int,
    generator: torch.Generator,
) -> Tensor:
    """Each corner's pose, by ancestral sampling in `count` of the 1,000 steps."""
    config = network.config
    device = corners.points.device
    features = _picture_features(network, corners, views)
    shape = (*membership(corners).shape[:2], 4)
    if config.has("transvector"):
        count = 1
    steps = torch.linspace(STEPS, 0, count + 1, device=device).round()
    poses = torch.randn(shape, generator=generator).to(device)
    for step, following in pairwise(steps[:, None].expand(-1, shape[0])):
        signal, next_signal = signal_share(step), signal_share(following)
        clean = _clean_poses(config, network(corners, features, poses, step), poses, signal)
        clean, beta = clean.clamp(-POSE_LIMIT, POSE_LIMIT), 1 - signal / next_signal
        # The posterior of the next poses, given these and the clean ones.
        mean = next_signal.sqrt() * beta * clean + (1 - beta).sqrt() * (1 - next_signal) * poses
        deviation = (beta * (1 - next_signal) / (1 - signal)).sqrt()
        noise = torch.randn(shape, generator=generator).to(device) * (following > 0)[:, None, None]
        poses = mean / (1 - signal) + deviation * noise
    return by_corner(poses, corners.nodes)


def _predicts_noise(config: PaperConfig) -> bool:
    return not (config.has("clean-pose") or config.has("transvector"))


def _clean_poses(config: PaperConfig, output: Tensor, noisy: Tensor, signal: Tensor) -> Tensor:
    """The poses without noise that the network's output stands for."""
    if _predicts_noise(config):
        return (noisy - (1 - signal).sqrt() * output) / signal.sqrt()
    return output


def _meeting_corners(batch: PaperBatch, config: PaperConfig) -> Tensor:
    """Which corners of different pieces truly meet, as (puzzles, corners, corners).

    Rooms are matched at their doors only, unless a switch says otherwise.
    """
    corners, points = batch.corners, placed(batch.corners, batch.poses)
    is_door, counted = corners.types == DOOR_TYPE, corners.present
    if config.kind == "room" and not config.has("match-all-corners"):
        counted = counted & is_door
    return (
        (torch.cdist(points, points) < batch.reach[:, None, None])
        & (is_door[:, :, None] == is_door[:, None])
        & (counted[:, :, None] & counted[:, None])
        & (corners.pieces[:, :, None] != corners.pieces[:, None])
    )
