"""Many assembled plans packed into flat arrays, from which a batch is gathered in one go."""

import io
import multiprocessing
import os
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ProcessPoolExecutor
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from pf_cad.cores import usable_cores
from pf_cad.files import write_atomically
from pf_cad.geometry.contours import are_straight, facing_edges, fragment_shapes, scaled_outlines
from pf_cad.geometry.packed import Shapes, facing_openings, shapes_of
from pf_cad.model import Piece
from pf_cad_training.data.fragments.puzzles import named_puzzle, varied_puzzle
from pf_cad_training.data.generator import generate_building

Plan = tuple[Piece, ...]  # in their true places
PLANS_A_TASK = 250


def starts_of(counts: np.ndarray) -> np.ndarray:
    """The index at which each of consecutive runs of these lengths starts."""
    return np.cumsum(counts) - counts


def concatenated_ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges with these starts and lengths, one after another."""
    return np.arange(counts.sum()) + np.repeat(starts - starts_of(counts), counts)


@dataclass(frozen=True)
class Corpus:
    """Assembled plans in flat arrays, with the pairs of openings or edges that meet."""

    shapes: Shapes
    piece_counts: np.ndarray  # (plans,)
    mates: np.ndarray  # (openings,) how many places further on its mate is; 0 if it has none

    def __len__(self) -> int:
        return len(self.piece_counts)

    @cached_property
    def piece_plans(self) -> np.ndarray:
        """The plan that each piece belongs to."""
        return np.repeat(np.arange(len(self)), self.piece_counts)

    @property
    def corner_plans(self) -> np.ndarray:
        """The plan that each corner belongs to."""
        return self.piece_plans[self.shapes.corner_pieces]

    @cached_property
    def opening_plans(self) -> np.ndarray:
        """The plan that each opening belongs to."""
        return self.piece_plans[self.shapes.opening_pieces]

    @cached_property
    def opening_counts(self) -> np.ndarray:
        """How many openings each plan has."""
        return np.bincount(self.opening_plans, minlength=len(self))

    @cached_property
    def corner_counts(self) -> np.ndarray:
        """How many corners each plan has."""
        return np.add.reduceat(self.shapes.corner_counts, starts_of(self.piece_counts))

    @cached_property
    def token_counts(self) -> np.ndarray:
        """How many tokens each plan takes in the denoiser: one for each corner and opening."""
        return self.corner_counts + self.opening_counts

    @cached_property
    def _starts(self) -> np.ndarray:
        counts = (self.piece_counts, self.corner_counts, self.opening_counts)
        return np.stack([starts_of(count) for count in counts])

    def select(self, plans: np.ndarray) -> "Corpus":
        """The plans with these indices, which may repeat."""
        first_pieces, first_corners, first_openings = self._starts[:, plans]
        pieces = concatenated_ranges(first_pieces, self.piece_counts[plans])
        corners = concatenated_ranges(first_corners, self.corner_counts[plans])
        openings = concatenated_ranges(first_openings, self.opening_counts[plans])
        moved = starts_of(self.corner_counts[plans]) - first_corners
        old = self.shapes
        shapes = Shapes(
            old.corners[corners],
            old.corner_counts[pieces],
            old.room_types[pieces],
            old.opening_edges[openings] + np.repeat(moved, self.opening_counts[plans]),
            old.opening_centres[openings],
            old.opening_widths[openings],
            old.opening_kinds[openings],
        )
        return Corpus(shapes, self.piece_counts[plans], self.mates[openings])

    def save(self, path: Path) -> None:
        """Write the arrays as an .npz file."""
        buffer = io.BytesIO()
        arrays = {field.name: getattr(self.shapes, field.name) for field in fields(Shapes)}
        np.savez(buffer, piece_counts=self.piece_counts, mates=self.mates, **arrays)
        write_atomically(path, buffer.getvalue())

    @classmethod
    def load(cls, path: Path) -> "Corpus":
        """The corpus that `save` wrote."""
        with np.load(path) as arrays:
            shapes = Shapes(*(arrays[field.name] for field in fields(Shapes)))
            return cls(shapes, arrays["piece_counts"], arrays["mates"])


def concatenate(parts: Sequence[Corpus]) -> Corpus:
    """One corpus with all the plans of these, in order."""
    arrays = {
        field.name: np.concatenate([getattr(part.shapes, field.name) for part in parts])
        for field in fields(Shapes)
    }
    first_corners = starts_of(np.array([len(part.shapes.corners) for part in parts]))
    arrays["opening_edges"] += np.repeat(first_corners, [len(part.mates) for part in parts])
    counts = np.concatenate([part.piece_counts for part in parts])
    return Corpus(Shapes(**arrays), counts, np.concatenate([part.mates for part in parts]))


def pack(plans: Sequence[Plan]) -> Corpus:
    """Assembled plans as a corpus. Openings or edges that face each other become mates."""
    parts = []
    for plan in plans:
        if plan[0].kind == "room":
            facing = facing_openings(shapes := shapes_of(plan))
        else:
            outlines = scaled_outlines(plan)
            facing = facing_edges(shapes := fragment_shapes(outlines, are_straight(outlines)))
        mates = np.where(facing < 0, 0, facing - np.arange(len(facing)))
        parts.append(Corpus(shapes, np.array([len(plan)]), mates))
    return concatenate(parts)


def _generated(seed: str, family: str) -> Plan:
    if family == "rooms":
        return generate_building(seed)
    return varied_puzzle(seed, curved=0.12) if family == "fragments" else named_puzzle(seed, family)


def _pack_generated(family: str, seeds: list[str]) -> Corpus:
    return pack([_generated(seed, family) for seed in seeds])


def _give_way() -> None:
    """Lower this process's priority, since training may be going on beside it."""
    if hasattr(os, "nice"):
        os.nice(19)


def generate_corpus(
    seed: str, count: int, family: str = "rooms", stop: threading.Event | None = None
) -> Corpus:
    """So many generated plans or puzzles, which are the same for a seed on any number of cores.

    Raises CancelledError soon after `stop` is set.
    """
    seeds = [f"{seed}/{number}" for number in range(count)]
    tasks = [seeds[first : first + PLANS_A_TASK] for first in range(0, count, PLANS_A_TASK)]
    if len(tasks) == 1:
        return _pack_generated(family, seeds)
    pool = ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn"), _give_way)
    try:
        parts = []
        for part in pool.map(partial(_pack_generated, family), tasks):
            if stop and stop.is_set():
                raise CancelledError
            parts.append(part)
        return concatenate(parts)
    finally:
        pool.shutdown(cancel_futures=True)
