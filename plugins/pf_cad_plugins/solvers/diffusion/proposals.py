"""Sampling a puzzle with the denoiser, which proposes layouts and beliefs about what meets."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from scipy.special import logsumexp

from pf_cad.assemble import Beliefs, Layout, Puzzle, forbidden_mates
from pf_cad.geometry import as_pairs
from pf_cad.geometry.packed import WAYS_TO_FACE, Shapes
from pf_cad_plugins.solvers.diffusion.config import DENOISING_STEPS, FIRST_STEP_SAMPLES
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser, Inputs
from pf_cad_plugins.solvers.diffusion.device import mixed_precision
from pf_cad_plugins.solvers.diffusion.sampler import sample
from pf_cad_plugins.solvers.diffusion.tokeniser import tokenise

if TYPE_CHECKING:
    from pf_cad.assemble.fragments import Jigsaw

# Memory grows with the square of a plan's tokens and openings. These keep it under 1 GB.
MOST_TOKENS, MOST_OPENINGS = 1300, 600
TOKEN_PAIRS_PER_PASS = 600_000


class Samples(NamedTuple):
    """Samples of any kind of piece, numbered as in their `Shapes` and in the same units."""

    turns: np.ndarray  # (samples, pieces)
    shifts: np.ndarray
    mates: np.ndarray  # (samples, openings, openings) each sample's own log-probabilities
    beliefs: Beliefs  # from pure noise


class Proposals(NamedTuple):
    """Samples of rooms, in the terms of their puzzle."""

    layouts: list[Layout]
    mates: np.ndarray  # as in `Samples`, but of the openings of `Puzzle.bodies`
    beliefs: Beliefs


def sample_rooms(
    network: Denoiser, puzzle: Puzzle, rng: np.random.Generator, samples: int, in_full: bool = False
) -> Proposals | None:
    """The proposals for a puzzle, or None if it is too large for the network.

    Only a home is denoised to the end, unless `in_full`. The first step alone gives the beliefs.
    """
    openings = len(puzzle.shapes.opening_kinds)
    if openings > MOST_OPENINGS or openings + len(puzzle.shapes.corners) > MOST_TOKENS:
        return None
    if in_full or puzzle.setting == "home":
        return propose(network, puzzle, rng, samples, DENOISING_STEPS)
    return propose(network, puzzle, rng, min(samples, FIRST_STEP_SAMPLES[puzzle.setting]), 1)


def sample_jigsaw(
    network: Denoiser, jigsaw: "Jigsaw", rng: np.random.Generator, samples: int, in_full: bool
) -> Samples | None:
    """The samples of a jigsaw, or None if it is too large. Unless `in_full`, one step is taken."""
    if len(jigsaw.shapes.corners) > MOST_OPENINGS:
        return None
    held = jigsaw.pinned
    if not held.any():  # as in training, the piece with most corners is held
        anchor = np.lexsort((jigsaw.bodies.area, jigsaw.shapes.corner_counts))[-1]
        held = np.arange(jigsaw.size) == anchor
    steps = DENOISING_STEPS if in_full else 1
    return sample_shapes(network, jigsaw.shapes, held, None, rng, samples, steps)


def propose(
    network: Denoiser, puzzle: Puzzle, rng: np.random.Generator, samples: int, steps: int
) -> Proposals:
    """So many samples of a puzzle, in so many denoising steps, with its root held still."""
    held, forbidden = puzzle.piece_bodies == puzzle.root, forbidden_mates(puzzle)
    turns, shifts, mates, beliefs = sample_shapes(
        network, puzzle.shapes, held, forbidden, rng, samples, steps
    )
    layouts = [puzzle.layout_of(*pose, 0.0) for pose in zip(turns, shifts, strict=True)]
    free = np.ix_(np.arange(samples), puzzle.openings, puzzle.openings)
    return Proposals(layouts, mates[free], beliefs)


def sample_shapes(
    network: Denoiser,
    shapes: Shapes,
    held: np.ndarray,
    forbidden: np.ndarray | None,
    rng: np.random.Generator,
    samples: int,
    steps: int,
) -> Samples:
    """Samples in which the `held` pieces keep their places, and no `forbidden` openings meet."""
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
    at_once = max(TOKEN_PAIRS_PER_PASS // tokens.kinds.size**2, 1)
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
    return Samples(turns, shifts * scale, np.concatenate(last), Beliefs(prior, walls))
