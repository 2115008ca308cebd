"""The arrays that a simulated survey works on, and those that it gives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pf_cad.geometry.packed import OPENING_KINDS, Shapes
from pf_cad_training.data.corpus import Corpus, concatenated_ranges, starts_of

GUESSED = len(
    OPENING_KINDS
)  # in a draft, the kind of a stretch that is drawn as a wall but is none

# The facts of one side of a door, window or boundary.
DOOR_SIDE = np.dtype(
    [
        ("doorway", int),  # the same for both sides, and for each capture of a side
        ("side", np.int8),  # 0 or 1; or -1 if it cannot have a mate
        ("holds_leaf", bool),  # whether the leaf opens into this room, or lies in it
        ("swing", np.int8),  # an index into SWINGS
        ("hinge", np.int8),  # an index into HINGES
        ("reveal", float),  # the wall's thickness; NaN in a plan on centre lines
    ],
    align=True,
)


class Stretches(NamedTuple):
    """Parts of the edges of some `Shapes`."""

    edges: np.ndarray
    centres: np.ndarray  # complex
    widths: np.ndarray


@dataclass(frozen=True)
class Surveyed(Corpus):
    """Jobs as they were surveyed, each room still in its true place.

    Where two captures record one side of a door, only one of the two has the mate.
    """

    origins: np.ndarray  # (pieces,) the room that each is of, as an index into the true corpus
    homes: np.ndarray  # (pieces,) the number of its building within the job
    wall_errors: np.ndarray  # (pieces,) the standard deviation that its walls were given
    doors: np.ndarray  # (openings,) of DOOR_SIDE: the truth, whether or not it was recorded
    guessed: Stretches  # that the survey marks as not measured


@dataclass(frozen=True)
class Draft:
    """Plans in the course of being surveyed. Pieces and openings may be dropped or repeated."""

    shapes: Shapes
    piece_plans: np.ndarray  # (pieces,)
    origins: np.ndarray  # (pieces,) as in `Surveyed`
    doors: np.ndarray  # (openings,) of DOOR_SIDE

    @cached_property
    def corner_plans(self) -> np.ndarray:
        """The plan that each corner belongs to."""
        return self.piece_plans[self.shapes.corner_pieces]

    @cached_property
    def opening_plans(self) -> np.ndarray:
        """The plan that each opening belongs to."""
        return self.piece_plans[self.shapes.opening_pieces]

    def reshaped(self, **changes: np.ndarray) -> "Draft":
        """The draft with these arrays of its shapes replaced."""
        return replace(self, shapes=replace(self.shapes, **changes))

    def with_openings(self, chosen: np.ndarray) -> "Draft":
        """The draft with only the openings at these indices."""
        old = self.shapes
        return replace(self, doors=self.doors.take(chosen)).reshaped(
            opening_edges=old.opening_edges[chosen],
            opening_centres=old.opening_centres[chosen],
            opening_widths=old.opening_widths[chosen],
            opening_kinds=old.opening_kinds[chosen],
        )

    def with_pieces(self, copies: np.ndarray) -> "Draft":
        """The draft with so many copies of each piece, side by side in the arrays."""
        old, pieces = self.shapes, np.repeat(np.arange(len(copies)), copies)
        counts = np.bincount(old.opening_pieces, minlength=len(copies))
        draft = self.with_openings(concatenated_ranges(starts_of(counts)[pieces], counts[pieces]))
        firsts, corner_counts = old.first_corners[pieces], old.corner_counts[pieces]
        moved = np.repeat(starts_of(corner_counts) - firsts, counts[pieces])
        shapes = replace(
            draft.shapes,
            corners=old.corners[concatenated_ranges(firsts, corner_counts)],
            corner_counts=corner_counts,
            room_types=old.room_types[pieces],
            opening_edges=draft.shapes.opening_edges + moved,
        )
        return Draft(shapes, self.piece_plans[pieces], self.origins[pieces], draft.doors)

    def adding(self, stretches: Stretches, kind: int, doors: np.ndarray | None = None) -> "Draft":
        """The draft with further openings of one kind, which meet no other."""
        old, count = self.shapes, len(stretches.edges)
        doors = np.zeros(count, DOOR_SIDE) if doors is None else doors.copy()
        doors["doorway"] = self.doors["doorway"].max(initial=0) + 1 + np.arange(count)
        doors["side"] = -1
        draft = replace(self, doors=np.concatenate([self.doors, doors])).reshaped(
            opening_edges=np.r_[old.opening_edges, stretches.edges],
            opening_centres=np.r_[old.opening_centres, stretches.centres],
            opening_widths=np.r_[old.opening_widths, stretches.widths],
            opening_kinds=np.r_[old.opening_kinds, np.full(count, kind)],
        )
        return draft.with_openings(np.argsort(draft.shapes.opening_pieces, kind="stable"))

    def mates(self) -> np.ndarray:
        """The mates as `Corpus` holds them. Of two captures of a side, the wider has the mate."""
        by_width = np.argsort(-self.shapes.opening_widths)
        able = by_width[self.doors["side"][by_width] >= 0]
        keys = 2 * self.doors["doorway"][able] + self.doors["side"][able]
        sides, firsts = np.unique(keys, return_index=True)
        met = np.flatnonzero(sides[1:] == sides[:-1] ^ 1)
        first, second = able[firsts[met]], able[firsts[met + 1]]
        mates = np.zeros(len(self.doors), int)
        mates[first], mates[second] = second - first, first - second
        return mates


def along_edges(shapes: Shapes) -> np.ndarray:
    """How far each opening's centre lies from the start of its edge."""
    offsets = shapes.opening_centres - shapes.corners[shapes.opening_edges]
    return (offsets * shapes.opening_directions.conj()).real


def greatest_in_runs(values: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The index of the greatest value in each of the runs that start at these indices."""
    counts = np.diff(firsts, append=len(values))
    is_greatest = values == np.repeat(np.maximum.reduceat(values, firsts), counts)
    return np.maximum.reduceat(np.where(is_greatest, np.arange(len(values)), 0), firsts)
