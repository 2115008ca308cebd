"""The paper's schedule, losses and sampler."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from pf_cad_plugins.solvers.diffusion.denoiser import turned
from pf_cad_training.tasks.paper.config import MATCHED_BELOW, STEPS, PaperConfig
from pf_cad_training.tasks.paper.inputs import DOOR_TYPE, Corners, by_corner, by_node, membership
from pf_cad_training.tasks.paper.network import PaperNetwork

FARTHEST = 2.0  # a predicted pose is clipped to this, since noise is divided by almost 0 at first


class PaperBatch(NamedTuple):
    corners: Corners
    views: Tensor | None  # (puzzles, pieces, 4, side, side) bytes, for the pictorial model
    poses: Tensor  # (puzzles, corners, 4) the truth
    reach: Tensor  # (puzzles,) corners of two pieces that lie this close are meant to meet
    noise: Tensor  # like poses
    steps: Tensor  # (puzzles,) from 1 to STEPS

    def to(self, device: torch.device) -> "PaperBatch":
        corners = Corners(*(each.to(device) for each in self.corners))
        views = None if self.views is None else self.views.to(device)
        return PaperBatch(corners, views, *(each.to(device) for each in self[2:]))


def signal_share(steps: Tensor) -> Tensor:
    """The cosine schedule's alpha bar."""

    def f(share: Tensor) -> Tensor:
        return torch.cos((share + 0.008) / 1.008 * math.pi / 2) ** 2

    return (f(steps / STEPS) / f(0 * steps)).clamp(1e-7, 1)[:, None, None]


def placed(corners: Corners, poses: Tensor) -> Tensor:
    """From each corner's own copy of its piece's pose."""
    return poses[..., :2] + turned(corners.points, poses[..., 2:])


def picture_features(
    network: PaperNetwork, corners: Corners, views: Tensor | None
) -> Tensor | None:
    if network.encoder is None or views is None:
        return None
    features = network.encoder.encode(views.flatten(0, 1)).unflatten(0, views.shape[:2])
    return by_corner(features, corners.pieces)


def paper_loss(network: PaperNetwork, batch: PaperBatch) -> Tensor:
    config = network.config
    corners = batch.corners
    signal = signal_share(batch.steps)
    clean = by_node(batch.poses, corners)
    present = membership(corners).any(2)
    noise = batch.noise[:, : clean.shape[1]]
    noisy = signal.sqrt() * clean + (1 - signal).sqrt() * noise
    output = network(corners, picture_features(network, corners, batch.views), noisy, batch.steps)
    loss = (output - (noise if _predicts_noise(config) else clean)).square().sum(-1)[present].mean()
    if config.has("no-match-loss"):
        return loss
    meet = (
        _meeting(batch, config)
        & ((batch.steps < MATCHED_BELOW) | config.has("transvector"))[:, None, None]
    )
    points = placed(corners, by_corner(_clean(config, output, noisy, signal), corners.nodes))
    misses = (points[:, :, None] - points[:, None]).square().sum(-1)
    return loss + (misses * meet).sum() / meet.sum().clamp(min=1)


@torch.no_grad()
def sample(
    network: PaperNetwork,
    corners: Corners,
    views: Tensor | None,
    count: int,
    generator: torch.Generator,
) -> Tensor:
    """Ancestral sampling in `count` of the 1,000 steps. Returns each corner's pose."""
    config = network.config
    device = corners.points.device
    features = picture_features(network, corners, views)
    shape = (*membership(corners).shape[:2], 4)
    steps = torch.linspace(
        STEPS, 0, 2 if config.has("transvector") else count + 1, device=device
    ).round()
    poses = torch.randn(shape, generator=generator).to(device)
    for step, following in steps.unfold(0, 2, 1)[..., None].expand(-1, -1, shape[0]):
        signal, next_signal = signal_share(step), signal_share(following)
        clean = _clean(config, network(corners, features, poses, step), poses, signal)
        clean, lost = clean.clamp(-FARTHEST, FARTHEST), 1 - signal / next_signal
        mean = next_signal.sqrt() * lost * clean + (1 - lost).sqrt() * (1 - next_signal) * poses
        fresh = torch.randn(shape, generator=generator).to(device) * (following > 0)[:, None, None]
        poses = mean / (1 - signal) + (lost * (1 - next_signal) / (1 - signal)).sqrt() * fresh
    return by_corner(poses, corners.nodes)


def _predicts_noise(config: PaperConfig) -> bool:
    return not (config.has("clean-pose") or config.has("transvector"))


def _clean(config: PaperConfig, output: Tensor, noisy: Tensor, signal: Tensor) -> Tensor:
    return (
        (noisy - (1 - signal).sqrt() * output) / signal.sqrt()
        if _predicts_noise(config)
        else output
    )


def _meeting(batch: PaperBatch, config: PaperConfig) -> Tensor:
    """(puzzles, corners, corners). Rooms are matched at their doors only."""
    corners, points = batch.corners, placed(batch.corners, batch.poses)
    is_door = corners.types == DOOR_TYPE
    counted = corners.present & (
        is_door | (config.kind == "fragment" or config.has("match-all-corners"))
    )
    meet = (torch.cdist(points, points) < batch.reach[:, None, None]) & (
        is_door[:, :, None] == is_door[:, None]
    )
    return (
        meet
        & counted[:, :, None]
        & counted[:, None]
        & (corners.pieces[:, :, None] != corners.pieces[:, None])
    )
