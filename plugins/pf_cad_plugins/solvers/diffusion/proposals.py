"""Asking the network about a puzzle: sampled layouts, and beliefs about which openings meet."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import logsumexp

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.constraints import forbidden_mates
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.score import Beliefs
from pf_cad.geometry import as_pairs
from pf_cad.geometry.packed import WAYS_TO_FACE, Shapes
from pf_cad_plugins.solvers.diffusion.config import DENOISING_STEPS
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser, Inputs
from pf_cad_plugins.solvers.diffusion.device import mixed_precision
from pf_cad_plugins.solvers.diffusion.sampler import sample
from pf_cad_plugins.solvers.diffusion.tokeniser import tokenise

# Memory grows with the square of a plan's tokens and openings. These keep it under 1 GB.
MOST_TOKENS, MOST_OPENINGS = 1300, 600
TOKEN_PAIRS_A_PASS = 600_000


class Proposals(NamedTuple):
    layouts: list[Layout]
    mates: np.ndarray  # (samples, openings, openings) each sample's own log-probabilities
    beliefs: Beliefs


def ask(
    network: Denoiser, puzzle: Puzzle, rng: np.random.Generator, samples: int, in_full: bool = False
) -> Proposals | None:
    """As much as it pays to ask about a puzzle, unless it is too large to ask at all."""
    openings = len(puzzle.shapes.opening_kinds)
    if openings > MOST_OPENINGS or openings + len(puzzle.shapes.corners) > MOST_TOKENS:
        return None
    if in_full or puzzle.setting == "home":
        return propose(network, puzzle, rng, samples, DENOISING_STEPS)
    # A whole sample of such a plan is never right. Its beliefs, which the first step gives, help.
    return propose(network, puzzle, rng, min(samples, 2 if puzzle.setting == "large" else 4), 1)


class Draws(NamedTuple):
    """Samples of any kind of piece. Shifts are in the units of the shapes."""

    turns: np.ndarray  # (samples, pieces)
    shifts: np.ndarray
    mates: np.ndarray  # (samples, openings, openings) each sample's own log-probabilities
    beliefs: Beliefs  # from pure noise


def propose(
    network: Denoiser, puzzle: Puzzle, rng: np.random.Generator, samples: int, steps: int
) -> Proposals:
    held = puzzle.piece_bodies == puzzle.root
    forbidden = forbidden_mates(puzzle)
    draws = draw(network, puzzle.shapes, held, forbidden, rng, samples, steps)
    layouts = [puzzle.layout_of(*pose, 0.0) for pose in zip(draws.turns, draws.shifts, strict=True)]
    free = np.ix_(np.arange(samples), puzzle.openings, puzzle.openings)
    return Proposals(layouts, draws.mates[free], draws.beliefs)


def draw(
    network: Denoiser,
    shapes: Shapes,
    held: np.ndarray,
    forbidden: np.ndarray | None,
    rng: np.random.Generator,
    samples: int,
    steps: int,
) -> Draws:
    """The `held` pieces keep their places to each other."""
    device = next(network.parameters()).device
    pieces = len(held)
    openings = len(shapes.opening_kinds)
    tokens = tokenise(shapes, np.array([pieces]), network.config.kind)
    inputs = Inputs.of(tokens, forbidden).to(device)
    scale = float(tokens.scales[0])

    anchor = np.argmax(held * (1 + shapes.door_counts))
    # Each sample sees the plan a quarter turn further round, which varies its errors.
    turns = np.outer(1j ** np.arange(samples) / shapes.headings[anchor], np.ones(pieces))
    shifts = (shapes.centres - shapes.centres[anchor]) * turns / scale
    known = np.concatenate([as_pairs(shifts), as_pairs(turns)], -1) * held[:, None]
    noise = rng.standard_normal(known.shape)  # drawn here, so that every device gets the same

    poses, first, last = [], [], []
    corners = tokens.kinds.size - openings
    walls = np.zeros((corners, corners, WAYS_TO_FACE), np.float32)
    at_once = max(TOKEN_PAIRS_A_PASS // tokens.kinds.size**2, 1)
    for start in range(0, samples, at_once):
        known_part, noise_part = (
            torch.tensor(array[start : start + at_once], dtype=torch.float32, device=device)
            for array in (known, noise)
        )
        count = len(known_part)
        repeated = Inputs(*(tensor.expand(count, *tensor.shape[1:]) for tensor in inputs))
        held_part = torch.tensor(held, device=device).expand(count, -1)
        with mixed_precision(device):
            trajectory = sample(network, repeated, known_part, held_part, noise_part, steps)
        mates = trajectory.mates[..., :openings, :openings]
        poses.append(trajectory.poses.cpu().double().numpy())  # MPS has no float64
        first.append(mates[0].cpu().numpy())
        last.append(mates[-1].cpu().numpy())
        if trajectory.walls is not None:
            walls += trajectory.walls[:, openings:, openings:].sum(0).cpu().numpy() / samples

    shifts, turns = np.moveaxis(np.concatenate(poses).view(complex), -1, 0)
    prior = logsumexp(np.concatenate(first), 0, b=1 / samples) if openings else np.zeros((0, 0))
    return Draws(turns, shifts * scale, np.concatenate(last), Beliefs(prior, walls))
