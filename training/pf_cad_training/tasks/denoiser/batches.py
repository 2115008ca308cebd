"""Batches for the denoiser: what one holds, and how it is made from some plans."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pf_cad.geometry import as_pairs
from pf_cad.geometry.records import Records
from pf_cad.model import PieceKind
from pf_cad_plugins.solvers.diffusion.clues import ClueTokens, Drawing, blank_clues, tokenise_clues
from pf_cad_plugins.solvers.diffusion.inputs import Inputs
from pf_cad_plugins.solvers.diffusion.tokeniser import padded, tokenise
from pf_cad_training.data.corpus import Corpus, starts_of
from pf_cad_training.data.noise import simulate_survey
from pf_cad_training.data.survey.clues import Clues, door_records, drawn_poses
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.data.survey.draft import Surveyed

# The anchor is the piece with most doors, after noise is added to the counts. The usual noise only
# breaks ties, but some plans get enough of it for any piece to be chosen.
USUAL_ANCHOR_NOISE, LARGE_ANCHOR_NOISE, LARGE_ANCHOR_NOISE_SHARE = 0.9, 6, 0.2
# Pins, rigid groups and inpainting hold further pieces in this share of the plans. A room that no
# door joins is less often among them, and what a search has placed is a few centimetres out.
HELD_PLAN_SHARE, DOORLESS_HELD_SHARE, HELD_ERROR = 0.25, 0.5, 0.04
# The shares of jobs whose headings, or places, are hidden from the network, if these say nothing.
HIDDEN_HEADINGS_SHARE, HIDDEN_PLACES_SHARE = 0.8, 0.35
IGNORED_CLUE_SHARE = 0.03

VALIDATION_PLANS, PLANS_A_VALIDATION_BATCH = 96, 16

BatchMaker = Callable[[Corpus, np.random.Generator], Any]


class Batch(NamedTuple):
    """The denoiser's inputs for some plans, with the truth and the noise to add to it."""

    inputs: Inputs
    poses: Tensor  # (plans, pieces, 4) the truth
    is_piece: Tensor  # (plans, pieces) false for padding, and in any building but the anchor's
    held: Tensor  # (plans, pieces) those whose poses are given
    mates: Tensor  # (plans, openings) the true mate, or the opening itself
    noise: Tensor  # like poses
    time: Tensor  # (plans,) from 0 for no noise to 1 for nothing else

    def to(self, device: torch.device) -> "Batch":
        """This batch on another device."""
        rest = (tensor.to(device, non_blocking=True) for tensor in self[1:])
        return Batch(self.inputs.to(device), *rest)


def make_batch(plans: Corpus, rng: np.random.Generator, kind: PieceKind = "room") -> Batch:
    """A batch of these plans, which already have their survey errors. Surveys get random clues."""
    shapes, owners, count = plans.shapes, plans.piece_plans, len(plans)
    tokens = tokenise(shapes, plans.piece_counts, kind)
    anchors, held = _draw_held_pieces(plans, rng)
    clues, with_anchor = None, np.ones(len(owners), bool)
    if isinstance(plans, Surveyed):
        clues, with_anchor = _draw_clues(plans, rng), plans.homes == plans.homes[anchors][owners]
    elif kind == "room":
        clues = blank_clues(shapes, plans.piece_counts)

    # Each plan is centred on its anchor, and set square to it at a random quarter turn.
    turns = (1j ** rng.integers(4, size=count) / shapes.headings[anchors])[owners]
    errors = rng.normal(0, HELD_ERROR, 2 * len(owners)).view(complex) * held * (kind == "room")
    centres = shapes.centres + errors * (anchors[owners] != np.arange(len(owners)))
    shifts = (centres - centres[anchors][owners]) * turns / tokens.scales[owners]
    poses = padded(np.c_[as_pairs(shifts), as_pairs(turns)], owners, count)
    mate_offsets = padded(plans.mates, plans.opening_plans, count)

    # Half are at full noise, since the search leans most on what the network says there.
    time = 1 - np.maximum(rng.uniform(-1, 0.99, count), 0) ** 2
    return Batch(
        Inputs.of(tokens, clues=clues),
        poses=torch.tensor(poses),
        is_piece=torch.tensor(padded(with_anchor, owners, count)),
        held=torch.tensor(padded(held & with_anchor, owners, count)),
        mates=torch.tensor(mate_offsets + np.arange(mate_offsets.shape[1])),
        noise=torch.tensor(rng.standard_normal(poses.shape, np.float32)),
        time=torch.tensor(time, dtype=torch.float32),
    )


def _draw_held_pieces(plans: Corpus, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The number of each plan's anchor, and for each piece whether it is held, as anchors are."""
    owners, count = plans.piece_plans, len(plans)
    is_noisy = rng.random(count) < LARGE_ANCHOR_NOISE_SHARE
    noise_scales = np.where(is_noisy, LARGE_ANCHOR_NOISE, USUAL_ANCHOR_NOISE)
    door_counts = plans.shapes.door_counts + noise_scales[owners] * rng.random(len(owners))
    anchors = starts_of(plans.piece_counts) + padded(door_counts, owners, count, fill=-1).argmax(1)

    shares = (rng.random(count) < HELD_PLAN_SHARE) * rng.random(count) ** 0.7
    is_joined = np.bincount(plans.shapes.opening_pieces, plans.mates != 0, len(owners)) > 0
    held = rng.random(len(owners)) < shares[owners] * np.where(is_joined, 1, DOORLESS_HELD_SHARE)
    held[anchors] = True
    return anchors, held


def _draw_clues(jobs: Surveyed, rng: np.random.Generator) -> ClueTokens:
    """Random clues of these jobs, true and false, as the denoiser reads them."""
    shapes, owners, clues = jobs.shapes, jobs.piece_plans, Clues.varied(len(jobs), rng)
    doors = door_records(jobs, clues, rng)
    guessed = np.bincount(jobs.guessed.edges, jobs.guessed.widths, len(shapes.corners))
    errors = np.where(clues.errors_stated[owners], jobs.wall_errors, np.nan)
    records = Records(doors.swings, doors.hinges, doors.reveals, guessed, errors)

    def hidden(values: np.ndarray, is_false: np.ndarray, share: float) -> np.ndarray:
        is_hidden = rng.random(len(jobs)) < np.where(is_false, share, IGNORED_CLUE_SHARE)
        return np.where(is_hidden[owners], np.nan, values)

    turns, places = drawn_poses(jobs, clues, rng)
    drawing = Drawing(
        hidden(turns, clues.layout == "scattered", HIDDEN_HEADINGS_SHARE),
        hidden(places, clues.layout != "sketch", HIDDEN_PLACES_SHARE),
    )
    return tokenise_clues(shapes, jobs.piece_counts, records, drawing)


def validation_batches(
    corpus: Corpus,
    kind: PieceKind,
    make: BatchMaker,
    batch_rng: np.random.Generator,
    condition: str,
) -> list[Any]:
    """Batches of a fixed sample of the plans, with rooms surveyed under a named condition."""
    rng = np.random.default_rng(0)
    chosen = rng.permutation(len(corpus))[:VALIDATION_PLANS]
    by_length = chosen[np.argsort(corpus.token_counts[chosen], kind="stable")]
    parts = [
        corpus.select(by_length[first : first + PLANS_A_VALIDATION_BATCH])
        for first in range(0, len(chosen), PLANS_A_VALIDATION_BATCH)
    ]
    if kind == "room":
        parts = [
            simulate_survey(part, Conditions.named(condition, len(part)), rng) for part in parts
        ]
    return [make(part, batch_rng) for part in parts]
