"""How the paper's network is fed, optimised, measured and stored."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pf_cad.geometry import as_pairs
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion.tokeniser import padded
from pf_cad_training.data.corpus import Corpus, generate_corpus, starts_of
from pf_cad_training.data.fragments.paint import painting
from pf_cad_training.tasks.paper.config import STEPS, PaperConfig
from pf_cad_training.tasks.paper.diffusion import PaperBatch, paper_loss
from pf_cad_training.tasks.paper.inputs import Corners, corners_of, scales_of
from pf_cad_training.tasks.paper.network import PaperNetwork
from pf_cad_training.tasks.paper.pictures import SIDE, view_of

FORMAT, VERSION = "paper weights", 1
REACH = {"room": 0.45, "fragment": 0.02}  # across a wall, in metres; and in grains
PRETRAINING_PUZZLES = 200


def make_paper_batch(plans: Corpus, rng: np.random.Generator, config: PaperConfig) -> PaperBatch:
    shapes = plans.shapes
    owners = plans.piece_plans
    scales = scales_of(plans.shapes, plans.piece_counts)
    spin = np.exp(2j * np.pi * rng.random(len(owners)))
    frames = (
        shapes.headings * 1j ** rng.integers(4, size=len(owners)) if config.kind == "room" else spin
    )
    corners = corners_of(shapes, plans.piece_counts, frames, config, rng)

    # Rooms are set square, and every puzzle about the middle of its bounding box.
    points = as_pairs(shapes.corners)
    firsts = starts_of(plans.corner_counts)
    middles = (np.minimum.reduceat(points, firsts) + np.maximum.reduceat(points, firsts)) @ [
        0.5,
        0.5j,
    ]
    whole = (
        shapes.headings[starts_of(plans.piece_counts)]
        if config.kind == "room"
        else np.ones(len(plans))
    )
    shifts = (shapes.centres - middles[owners]) / (scales * whole)[owners]
    poses = torch.tensor(
        padded(np.c_[as_pairs(shifts), as_pairs(frames / whole[owners])], owners, len(plans))
    )
    order = pieces_in_order(corners, plans)
    return PaperBatch(
        corners,
        views=_views(plans, frames, middles, scales, order, rng)
        if config.has("pictorial")
        else None,
        poses=poses.gather(1, order.gather(1, corners.pieces)[..., None].expand(-1, -1, 4)),
        reach=torch.tensor(REACH[config.kind] / scales, dtype=torch.float32),
        noise=torch.tensor(rng.standard_normal((*corners.present.shape, 4), np.float32)),
        steps=torch.tensor(rng.integers(1, STEPS + 1, len(plans))),
    )


def pieces_in_order(corners: Corners, plans: Corpus) -> torch.Tensor:
    """(puzzles, pieces): which piece of its plan each of the network's shuffled numbers is."""
    order = torch.zeros(len(plans), int(plans.piece_counts.max()), dtype=torch.long)
    firsts = plans.shapes.first_corners - starts_of(plans.corner_counts)[plans.piece_plans]
    own = np.arange(len(firsts)) - starts_of(plans.piece_counts)[plans.piece_plans]
    order[plans.piece_plans, corners.pieces[plans.piece_plans, firsts]] = torch.tensor(own)
    return order


def _views(
    plans: Corpus,
    frames: np.ndarray,
    middles: np.ndarray,
    scales: np.ndarray,
    order: torch.Tensor,
    rng: np.random.Generator,
) -> torch.Tensor:
    shapes = plans.shapes
    views = torch.zeros(*order.shape, 4, SIDE, SIDE, dtype=torch.uint8)
    outlines = np.split(shapes.corners, shapes.first_corners[1:])
    for plan, first in enumerate(starts_of(plans.piece_counts)):
        picture = painting(rng, SIDE)
        corner = middles[plan] + 1.5 * scales[plan] * (-1 + 1j)
        for number, piece in enumerate(first + order[plan, : plans.piece_counts[plan]].numpy()):
            centre, frame = shapes.centres[piece], frames[piece] * scales[plan]
            outline, pixel = (outlines[piece] - centre) / frame, 3 / SIDE / frames[piece]
            views[plan, number] = view_of(picture, (corner - centre) / frame, pixel, outline)
    return views


def pretrain_encoder(network: PaperNetwork, family: str) -> None:
    """The auto-encoder learns first, alone, and is then left as it is."""
    if network.encoder is None:
        return
    steps, rng = network.config.encoder_steps, np.random.default_rng(0)
    corpus = generate_corpus("pretraining", min(steps, PRETRAINING_PUZZLES), family)
    encoder = network.encoder.requires_grad_(True)
    device = next(network.parameters()).device
    optimiser = torch.optim.Adam(encoder.parameters(), 1e-3)
    for _ in range(steps):
        views = make_paper_batch(
            corpus.select(rng.integers(len(corpus), size=1)), rng, network.config
        ).views
        assert views is not None
        encoder.loss(views[0].to(device)).backward()
        optimiser.step()
        optimiser.zero_grad()
    encoder.requires_grad_(False)


def paper_optimisers(network: PaperNetwork) -> list[torch.optim.Optimizer]:
    learning = [
        value for name, value in network.named_parameters() if not name.startswith("encoder.")
    ]
    return [torch.optim.AdamW(learning, betas=(0.9, 0.999), weight_decay=0.05, fused=True)]


@torch.no_grad()
def validate_paper(
    network: PaperNetwork, batches: list[PaperBatch], device: torch.device
) -> dict[str, float]:
    """Sampling takes too long to do often, so this is only the loss."""
    return {
        "loss": round(
            float(np.mean([paper_loss(network, each.to(device)).item() for each in batches])), 4
        )
    }


def save_paper(path: Path, network: PaperNetwork, training: dict[str, Any]) -> None:
    header = {"format": FORMAT, "version": VERSION, "network": asdict(network.config)}
    save_tensors(path, network.state_dict(), {**header, "training": training})


def load_paper(path: Path) -> PaperNetwork:
    tensors, header = load_tensors(path, FORMAT, VERSION)
    network = PaperNetwork(
        PaperConfig(**{**header["network"], "switches": tuple(header["network"]["switches"])})
    )
    network.load_state_dict(tensors)
    return network.eval()
