"""Sample, snap and search, for fragments."""

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments import Jigsaw, Search, conclude, scorer_for
from pf_cad.assemble.fragments.placing import piece_poses
from pf_cad.geometry import unit
from pf_cad.hooks import Budget
from pf_cad.model import Arrangement, Placement
from pf_cad_plugins.solvers.diffusion.config import DENOISING_STEPS
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.proposals import MOST_OPENINGS, Draws, draw

LARGEST_SAMPLED = 20  # pieces; a whole sample of more is never right, but its beliefs help


def ask_of_jigsaw(
    network: Denoiser, jigsaw: Jigsaw, rng: np.random.Generator, samples: int, in_full: bool
) -> Draws | None:
    if len(jigsaw.shapes.corners) > MOST_OPENINGS:
        return None
    held = jigsaw.pinned
    if not held.any():  # as in training
        held = (
            np.arange(jigsaw.size)
            == np.lexsort((jigsaw.bodies.area, jigsaw.shapes.corner_counts))[-1]
        )
    steps = DENOISING_STEPS if in_full else 1
    return draw(network, jigsaw.shapes, held, None, rng, samples, steps)


def solve_jigsaw(
    network: Denoiser,
    jigsaw: Jigsaw,
    samples: int,
    stage: str,
    rng: np.random.Generator,
    budget: Budget,
) -> tuple[list[Arrangement], bool]:
    """Also whether the network could be asked."""
    draws = ask_of_jigsaw(
        network, jigsaw, rng, samples, stage != "search" or jigsaw.size <= LARGEST_SAMPLED
    )
    if draws and stage == "sample":
        return [_raw(jigsaw, draws)], True
    scorer = scorer_for(jigsaw, draws.beliefs.mates if draws else None, budget.is_over)
    search = Search(scorer, rng, budget)
    for mates in draws.mates if draws else ():
        search.propose(mates)
    ranked = search.ranked if draws and stage == "snap" else search.run()
    return conclude(scorer, ranked, budget.arrangements), bool(draws)


def _raw(jigsaw: Jigsaw, draws: Draws) -> Arrangement:
    turns = unit(draws.turns[0])
    shifts = draws.shifts[0] + (jigsaw.centres - jigsaw.shapes.centres) * turns
    poses = piece_poses(jigsaw, Layout(turns, shifts, np.zeros(jigsaw.size, int), 0.0))
    pairs = zip(jigsaw.survey.pieces, poses, strict=True)
    return Arrangement(tuple(Placement(piece.id, pose, 0.0) for piece, pose in pairs))
