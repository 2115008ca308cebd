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
from pf_cad_training.engine.optimisers import constant
from pf_cad_training.engine.trainer import Task, train
from pf_cad_training.tasks.paper.config import STEPS, PaperConfig
from pf_cad_training.tasks.paper.diffusion import PaperBatch, paper_loss
from pf_cad_training.tasks.paper.inputs import MOST_INDICES, Corners, corners_of, scales_of
from pf_cad_training.tasks.paper.network import PaperNetwork
from pf_cad_training.tasks.paper.pictures import SIDE, AutoEncoder, view_of

FORMAT, VERSION = "paper weights", 1
# How near two corners lie if they meet: across a wall, in metres; and in length scales.
REACH = {"room": 0.45, "fragment": 0.02}
PRETRAINING_PUZZLES, PRETRAINING_RATE = 200, 1e-3


def make_paper_batch(plans: Corpus, rng: np.random.Generator, config: PaperConfig) -> PaperBatch:
    """A batch of these plans. A room is turned by random quarters, and a fragment by any angle."""
    fitting = np.flatnonzero(plans.piece_counts <= MOST_INDICES)
    if config.kind == "room" and len(fitting):  # a survey can make more pieces than its plan has
        plans = plans.select(fitting)
    shapes, owners = plans.shapes, plans.piece_plans
    scales = scales_of(shapes, plans.piece_counts)
    frames = np.exp(2j * np.pi * rng.random(len(owners)))
    plan_headings = np.ones(len(plans))
    if config.kind == "room":
        frames = shapes.headings * 1j ** rng.integers(4, size=len(owners))
        plan_headings = shapes.headings[starts_of(plans.piece_counts)]
    corners = corners_of(shapes, plans.piece_counts, frames, config, rng)

    # Rooms are set square, and every puzzle about the middle of its bounding box.
    points, firsts = as_pairs(shapes.corners), starts_of(plans.corner_counts)
    lows, highs = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
    middles = (lows + highs) @ [0.5, 0.5j]
    shifts = (shapes.centres - middles[owners]) / (scales * plan_headings)[owners]
    turns = frames / plan_headings[owners]
    poses = torch.tensor(padded(np.c_[as_pairs(shifts), as_pairs(turns)], owners, len(plans)))

    order, views = pieces_in_order(corners, plans), None
    if config.has("pictorial"):
        views = _painted_views(plans, frames, middles, scales, order, rng)
    return PaperBatch(
        corners,
        views,
        poses=poses.gather(1, order.gather(1, corners.pieces)[..., None].expand(-1, -1, 4)),
        reach=torch.tensor(REACH[config.kind] / scales, dtype=torch.float32),
        noise=torch.tensor(rng.standard_normal((*corners.present.shape, 4), np.float32)),
        steps=torch.tensor(rng.integers(1, STEPS + 1, len(plans))),
    )


def pieces_in_order(corners: Corners, plans: Corpus) -> torch.Tensor:
    """The piece of its plan that each of the network's shuffled numbers is: (puzzles, pieces)."""
    order = torch.zeros(len(plans), int(plans.piece_counts.max()), dtype=torch.long)
    firsts = plans.shapes.first_corners - starts_of(plans.corner_counts)[plans.piece_plans]
    own = np.arange(len(firsts)) - starts_of(plans.piece_counts)[plans.piece_plans]
    order[plans.piece_plans, corners.pieces[plans.piece_plans, firsts]] = torch.tensor(own)
    return order


def _painted_views(
    plans: Corpus,
    frames: np.ndarray,
    middles: np.ndarray,
    scales: np.ndarray,
    order: torch.Tensor,
    rng: np.random.Generator,
) -> torch.Tensor:
    """Each piece's view of a random painting that covers its puzzle, in the network's order."""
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
    """Train the auto-encoder alone on puzzles of a family, if there is one, and then freeze it."""
    if network.encoder is None:
        return
    config, rng = network.config, np.random.default_rng(0)
    corpus = generate_corpus("pretraining", min(config.encoder_steps, PRETRAINING_PUZZLES), family)
    encoder = network.encoder.requires_grad_(True)
    device = next(encoder.parameters()).device

    def views_of_one_puzzle() -> torch.Tensor:
        puzzle = corpus.select(rng.integers(len(corpus), size=1))
        views = make_paper_batch(puzzle, rng, config).views
        assert views is not None
        return views[0].to(device)

    # A run of its own, in float32: every process does the same, and none of it is saved.
    train(
        Task(
            name="encoder",
            network=encoder,
            steps=config.encoder_steps,
            batches=lambda steps: (views_of_one_puzzle() for _ in steps),
            loss=AutoEncoder.loss,
            optimisers=[torch.optim.Adam(encoder.parameters())],
            schedule=constant(PRETRAINING_RATE),
            max_gradient_norm=None,
            averaged=False,
        )
    )
    encoder.requires_grad_(False)


def paper_optimisers(network: PaperNetwork) -> list[torch.optim.Optimizer]:
    """AdamW, for all but the frozen auto-encoder."""
    named = network.named_parameters()
    trained = [value for name, value in named if not name.startswith("encoder.")]
    return [torch.optim.AdamW(trained, betas=(0.9, 0.999), weight_decay=0.05, fused=True)]


@torch.no_grad()
def validate_paper(
    network: PaperNetwork, batches: list[PaperBatch], device: torch.device
) -> dict[str, float]:
    """The mean loss on held-out batches. Sampling would take too long to do often."""
    losses = [paper_loss(network, batch.to(device)).item() for batch in batches]
    return {"loss": round(float(np.mean(losses)), 4)}


def save_paper(path: Path, network: PaperNetwork, training: dict[str, Any]) -> None:
    """Write the network's weights, with its design and a record of its `training`."""
    header = {"format": FORMAT, "version": VERSION, "network": asdict(network.config)}
    save_tensors(path, network.state_dict(), {**header, "training": training})


def load_paper(path: Path) -> PaperNetwork:
    """The network that a file from `save_paper` holds."""
    tensors, header = load_tensors(path, FORMAT, VERSION)
    design = header["network"]
    network = PaperNetwork(PaperConfig(**{**design, "switches": tuple(design["switches"])}))
    network.load_state_dict(tensors)
    return network.eval()
