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
from pf_cad_training.tasks.paper.config import STEPS
from pf_cad_training.tasks.paper.diffusion import sample
from pf_cad_training.tasks.paper.inputs import Corners, corners_of, scales_of
from pf_cad_training.tasks.paper.pictures import view_of
from pf_cad_training.tasks.paper.training import load_paper, pieces_in_order


def solve(
    survey: Survey, options: Options, rng: np.random.Generator, budget: Budget
) -> list[Arrangement]:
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
    pieces = survey.pieces
    network = load_paper(Path(options["weights"])).to(device)
    config, plan, grain = network.config, pack([pieces]), length_scale_of(pieces)
    if config.kind != survey.kind or (
        config.has("pictorial") and not all(p.picture for p in pieces)
    ):
        learned = f"{config.kind}s{' with pictures' * config.has('pictorial')}"
        raise InputError(f"{options['weights']} was trained on {learned}; give other weights")
    shapes = plan.shapes
    (scale,) = scales_of(plan.shapes, plan.piece_counts)
    frames = shapes.headings if config.kind == "room" else np.ones(len(pieces), complex)
    corners = corners_of(shapes, plan.piece_counts, frames, config, rng)
    order, views = pieces_in_order(corners, plan)[0].tolist(), None
    if config.has("pictorial"):
        views = torch.stack(
            [_view(pieces[n], shapes.centres[n] * grain, scale * grain) for n in order]
        )[None].to(device)
    generator = torch.Generator().manual_seed(int(rng.integers(2**31)))
    count = min(round(STEPS * budget.effort), STEPS)
    copies = sample(
        network, Corners(*(each.to(device) for each in corners)), views, count, generator
    )[0].cpu()

    placements = []
    for number, piece in enumerate(pieces):
        shift, turn = (
            copies[corners.pieces[0] == order.index(number)].double().mean(0).numpy().view(complex)
        )
        turn = (
            1j ** round(np.angle(turn) / (np.pi / 2)) if config.kind == "room" else unit(turn)
        ) / frames[number]
        placements.append(
            Placement(
                piece.id,
                as_pose(turn, (shift * scale - shapes.centres[number] * turn) * grain),
                0.0,
            )
        )
    return [Arrangement(tuple(placements))]


def _view(piece: Piece, centre: complex, scale: float) -> torch.Tensor:
    picture = Image.fromarray(pixels_of(piece))
    left, _, right, top = polygon(piece).bounds
    corner, pixel = (complex(left, top) - centre) / scale, (right - left) / picture.width / scale
    return view_of(picture, corner, pixel, (as_complex(piece.outline) - centre) / scale)
