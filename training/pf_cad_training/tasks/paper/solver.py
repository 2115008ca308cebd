"""The solver `paper`: one sample of the paper's network, with no search and no confidence."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_pose, length_scale_of, polygon, unit
from pf_cad.hooks import Budget, Options
from pf_cad.imaging.colour import pixels_of
from pf_cad.model import Arrangement, Piece, Placement, Survey
from pf_cad_plugins.solvers.diffusion.device import solve_on
from pf_cad_training.data.corpus import pack
from pf_cad_training.tasks.paper.config import STEPS, PaperConfig
from pf_cad_training.tasks.paper.diffusion import sample
from pf_cad_training.tasks.paper.inputs import corners_of, scales_of
from pf_cad_training.tasks.paper.pictures import view_of
from pf_cad_training.tasks.paper.training import load_paper, pieces_in_order


def solve(
    survey: Survey, options: Options, rng: np.random.Generator, budget: Budget
) -> list[Arrangement]:
    """The one arrangement that a sample of the network gives."""
    return solve_on(options["device"], rng, partial(_solve, survey, options, rng, budget))


def _solve(
    survey: Survey, options: Options, rng: np.random.Generator, budget: Budget, device: torch.device
) -> list[Arrangement]:
    if not options["weights"]:
        raise InputError(
            "the solver paper ships no weights; give --weights from `pfcad train --preset paper`"
        )
    if survey.constraints or any(piece.group for piece in survey.pieces):
        raise InputError("the solver paper takes no hints or rigid groups; choose another --solver")
    network = load_paper(Path(options["weights"])).to(device)
    config, pieces = network.config, survey.pieces
    _check_suits(config, survey, options["weights"])

    plan, length_scale = pack([pieces]), length_scale_of(pieces)
    shapes = plan.shapes
    (scale,) = scales_of(shapes, plan.piece_counts)
    frames = shapes.headings if config.kind == "room" else np.ones(len(pieces), complex)
    corners = corners_of(shapes, plan.piece_counts, frames, config, rng)
    order, views = pieces_in_order(corners, plan)[0].tolist(), None
    if config.has("pictorial"):
        centres = shapes.centres * length_scale
        views = torch.stack([_view(pieces[n], centres[n], scale * length_scale) for n in order])
        views = views[None].to(device)
    generator = torch.Generator().manual_seed(int(rng.integers(2**31)))
    steps = min(round(STEPS * budget.effort), STEPS)
    corner_poses = sample(network, corners.to(device), views, steps, generator)[0].cpu()

    placements = []
    for number, piece in enumerate(pieces):
        own = corner_poses[corners.pieces[0] == order.index(number)]
        shift, turn = own.double().mean(0).numpy().view(complex)
        turn = 1j ** round(np.angle(turn) / (np.pi / 2)) if config.kind == "room" else unit(turn)
        turn = turn / frames[number]
        shift = (shift * scale - shapes.centres[number] * turn) * length_scale
        placements.append(Placement(piece.id, as_pose(turn, shift), 0.0))
    return [Arrangement(tuple(placements))]


def _check_suits(config: PaperConfig, survey: Survey, weights: object) -> None:
    """Refuse weights that were trained on another kind of piece, or on pictures that it lacks."""
    needs_pictures = config.has("pictorial")
    lacks_pictures = not all(piece.picture for piece in survey.pieces)
    if config.kind != survey.kind or (needs_pictures and lacks_pictures):
        learned = f"{config.kind}s with pictures" if needs_pictures else f"{config.kind}s"
        raise InputError(f"{weights} was trained on {learned}; give other weights")


def _view(piece: Piece, centre: complex, scale: float) -> torch.Tensor:
    """The view of a piece's own picture about `centre`, with `scale` as the unit of length."""
    picture = Image.fromarray(pixels_of(piece))
    left, _, right, top = polygon(piece).bounds
    corner, pixel = (complex(left, top) - centre) / scale, (right - left) / picture.width / scale
    return view_of(picture, corner, pixel, (as_complex(piece.outline) - centre) / scale)
