"""Sampling a puzzle with the denoiser, which proposes layouts and beliefs about what meets."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import logsumexp

from pf_cad.assemble import Beliefs, Clues, Layout, Puzzle, forbidden_mates
from pf_cad.geometry import as_pairs
from pf_cad.geometry.packed import Shapes
from pf_cad_plugins.solvers.diffusion.batching import Request, denoise
from pf_cad_plugins.solvers.diffusion.clues import ClueTokens, Drawing, tokenise_clues
from pf_cad_plugins.solvers.diffusion.config import DENOISING_STEPS, FIRST_STEP_SHARES
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.inputs import Inputs
from pf_cad_plugins.solvers.diffusion.server import Served
from pf_cad_plugins.solvers.diffusion.tokeniser import tokenise

if TYPE_CHECKING:
    from pf_cad.assemble.fragments import Jigsaw

# Memory grows with the square of a plan's tokens, openings and walls. These keep it under 1 GB.
MOST_TOKENS, MOST_OPENINGS, MOST_WALLS = 1100, 600, 680

Model = Denoiser | Served


class Given(NamedTuple):
    """What a sample must respect or may use, besides the pieces' shapes."""

    held: np.ndarray  # (pieces,) those whose poses are known
    turns: np.ndarray  # (pieces,) of each held piece, from how it was drawn
    centres: np.ndarray  # (pieces,) where each held piece is
    forbidden: np.ndarray | None = None  # (openings, openings) pairs that may not meet
    clues: ClueTokens | None = None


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
    network: Model,
    puzzle: Puzzle,
    rng: np.random.Generator,
    samples: int,
    in_full: bool = False,
    clues: Clues | None = None,
) -> Proposals | None:
    """The proposals for a puzzle, or None if it is too large for the network.

    Samples are denoised to the end only `in_full`. The first step alone gives the beliefs.
    """
    openings, walls = len(puzzle.shapes.opening_kinds), len(puzzle.shapes.corners)
    if openings > MOST_OPENINGS or walls > MOST_WALLS or openings + walls > MOST_TOKENS:
        return None
    if in_full:
        return propose(network, puzzle, rng, samples, DENOISING_STEPS, clues)
    samples = math.ceil(samples * FIRST_STEP_SHARES[puzzle.setting])
    return propose(network, puzzle, rng, samples, 1, clues)


def sample_jigsaw(
    network: Model, jigsaw: "Jigsaw", rng: np.random.Generator, samples: int, in_full: bool
) -> Samples | None:
    """The samples of a jigsaw, or None if it is too large. Unless `in_full`, one step is taken."""
    if len(jigsaw.shapes.corners) > MOST_OPENINGS:
        return None
    held = jigsaw.pinned
    if not held.any():  # as in training, the piece with most corners is held
        anchor = np.lexsort((jigsaw.bodies.area, jigsaw.shapes.corner_counts))[-1]
        held = np.arange(jigsaw.size) == anchor
    given = Given(held, np.ones(len(held), complex), jigsaw.shapes.centres)
    steps = DENOISING_STEPS if in_full else 1
    return sample_shapes(network, jigsaw.shapes, given, rng, samples, steps)


def propose(
    network: Model,
    puzzle: Puzzle,
    rng: np.random.Generator,
    samples: int,
    steps: int,
    clues: Clues | None = None,
    start: Layout | None = None,
) -> Proposals:
    """So many samples of a puzzle, in so many denoising steps, with its root held still.

    Given a partial layout as a `start`, the bodies that it places are held, and the rest are
    inpainted.
    """
    start, bodies = start or puzzle.seed(puzzle.root, 0.0), puzzle.piece_bodies
    turns = (start.turns / puzzle.headings)[bodies]
    centres = start.shifts[bodies] + (puzzle.shapes.centres - puzzle.centres[bodies]) * turns
    tokens = clue_tokens(puzzle, clues) if network.config.clues else None
    given = Given(start.components[bodies] >= 0, turns, centres, forbidden_mates(puzzle), tokens)
    turns, shifts, mates, beliefs = sample_shapes(
        network, puzzle.shapes, given, rng, samples, steps
    )
    layouts = [puzzle.layout_of(*pose, start.thickness) for pose in zip(turns, shifts, strict=True)]
    free = np.ix_(np.arange(samples), puzzle.openings, puzzle.openings)
    return Proposals(layouts, mates[free], beliefs)


def clue_tokens(puzzle: Puzzle, clues: Clues | None) -> ClueTokens:
    """What the denoiser may see of a puzzle's clues: those that are neither ignored nor absurd."""
    shapes, records = puzzle.shapes, puzzle.records
    possible, ignored = (clues.by_name, clues.ignored) if clues else ((), ())
    blanks = {"swings": 0, "hinges": 0, "reveals": np.nan}
    records = records._replace(
        **{k: np.full_like(getattr(records, k), v) for k, v in blanks.items() if k in ignored}
    )
    unknown = np.full(len(shapes.centres), np.nan, complex)
    drawing = Drawing(
        np.ones_like(unknown) if "headings" in possible else unknown,
        shapes.centres if "places" in possible else unknown,
    )
    return tokenise_clues(shapes, np.array([len(unknown)]), records, drawing)


def sample_shapes(
    network: Model,
    shapes: Shapes,
    given: Given,
    rng: np.random.Generator,
    samples: int,
    steps: int,
) -> Samples:
    """Samples of some pieces, in the frame of those that are held."""
    held = given.held
    tokens = tokenise(shapes, np.array([len(held)]), network.config.kind)
    inputs = [each[0].numpy() for each in Inputs.of(tokens, given.forbidden, given.clues)]
    scale, openings = float(tokens.scales[0]), len(shapes.opening_kinds)

    anchor = np.argmax(held * (1 + shapes.door_counts))
    # Each sample sees the plan a quarter turn further round, which varies its errors.
    frames = 1j ** np.arange(samples)[:, None] / (shapes.headings * given.turns)[anchor]
    shifts = (given.centres - given.centres[anchor]) * frames / scale
    known = np.concatenate([as_pairs(shifts), as_pairs(frames * given.turns)], -1) * held[:, None]
    noise = rng.standard_normal(known.shape)  # drawn here, so that every device gets the same

    request = Request(inputs, known.astype(np.float32), held, noise.astype(np.float32), steps)
    found = (
        network.denoise(request) if isinstance(network, Served) else denoise(network, [request])[0]
    )
    poses, last, first, walls, through = (
        None if column[0] is None else np.array(column) for column in zip(*found, strict=True)
    )
    assert poses is not None and last is not None and first is not None
    shifts, turns = np.moveaxis(poses.astype(float).view(complex), -1, 0)
    beliefs = Beliefs(
        logsumexp(first, 0, b=1 / samples)[:openings, :openings],
        None if walls is None else walls.mean(0),
        None if through is None else through.mean(0)[:openings],
    )
    shifts = shifts * scale / frames + given.centres[anchor]
    return Samples(turns / frames, shifts, last[:, :openings, :openings], beliefs)
