"""What the paper's network sees: each corner in its piece's own frame, with its indices."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs
from pf_cad.geometry.packed import WINDOW, Shapes
from pf_cad.model import ROOM_TYPES
from pf_cad_plugins.solvers.diffusion.tokeniser import padded
from pf_cad_training.data.corpus import starts_of
from pf_cad_training.tasks.paper.config import PaperConfig

MOST_INDICES = 32  # of pieces, and of the corners of one
TYPES = 20  # the width of the one-hot code of a room's type
DOOR_TYPE = len(ROOM_TYPES)


class Corners(NamedTuple):
    """The corners of some puzzles, padded to (puzzles, corners). A door counts as two corners."""

    present: Tensor
    points: Tensor  # (puzzles, corners, 2) from the piece's centre
    pieces: Tensor  # the shuffled number of its piece
    indices: Tensor  # its number within its piece
    types: Tensor  # that of its room, or DOOR_TYPE
    nodes: Tensor  # the node that holds its pose: its own, or in the compact variant its piece's

    def to(self, device: torch.device) -> "Corners":
        """These corners on another device."""
        return Corners(*(each.to(device) for each in self))


def scales_of(shapes: Shapes, piece_counts: np.ndarray) -> np.ndarray:
    """Each puzzle's unit of length, from its area. The paper takes it from the answer."""
    return 0.7 * np.sqrt(np.add.reduceat(shapes.areas, starts_of(piece_counts)))


def corners_of(
    shapes: Shapes,
    piece_counts: np.ndarray,
    frames: np.ndarray,
    config: PaperConfig,
    rng: np.random.Generator,
) -> Corners:
    """The network's inputs for some puzzles, with their pieces and corners numbered at random.

    `frames` is the turn from each piece's own frame to that of `shapes`.
    """
    if piece_counts.max() > MOST_INDICES:
        raise InputError(f"has over {MOST_INDICES} pieces, which the paper's network cannot index")
    doors = np.zeros(0, int)
    if config.kind == "room" and not config.has("no-doors"):
        doors = np.flatnonzero(shapes.opening_kinds != WINDOW)
    halves = shapes.opening_directions * shapes.opening_widths / 2
    ends = (shapes.opening_centres[doors, None] + halves[doors, None] * [-1, 1]).ravel()
    owners = np.r_[shapes.corner_pieces, np.repeat(shapes.opening_pieces[doors], 2)]
    plans = np.repeat(np.arange(len(piece_counts)), piece_counts)
    points = (np.r_[shapes.corners, ends] - shapes.centres[owners]) / frames[owners]

    # A generator's order of pieces and corners would give the answer away.
    numbers = np.lexsort((rng.random(len(plans)), plans)) - starts_of(piece_counts)[plans]
    offsets = rng.integers(1000, size=len(plans))[shapes.corner_pieces]
    rolled = (np.arange(len(shapes.corners)) + offsets) % shapes.corner_counts[shapes.corner_pieces]
    indices = np.r_[rolled, np.tile([0, 1], len(doors))]
    types = shapes.room_types
    if config.has("noisy-room-types"):
        types = rng.integers(len(ROOM_TYPES), size=len(types))

    def rows(values: np.ndarray) -> Tensor:
        return torch.tensor(padded(values, plans[owners], len(piece_counts)))

    present, pieces = rows(np.ones(len(owners), bool)), rows(numbers[owners])
    return Corners(
        present=present,
        points=rows(as_pairs(points / scales_of(shapes, piece_counts)[plans[owners]])),
        pieces=pieces,
        indices=rows(indices % MOST_INDICES),
        types=rows(np.r_[types[shapes.corner_pieces], np.full(len(ends), DOOR_TYPE)]),
        nodes=pieces if config.has("compact") else present.cumsum(1) - 1,
    )


def by_corner(values: Tensor, numbers: Tensor) -> Tensor:
    """Each corner's copy of the values of its node or piece, which `numbers` names."""
    return values.gather(1, numbers[..., None].expand(-1, -1, values.shape[-1]))


def membership(corners: Corners) -> Tensor:
    """1 where a node holds a corner, and otherwise 0, as (puzzles, nodes, corners)."""
    nodes = torch.arange(int(corners.nodes.max()) + 1, device=corners.nodes.device)
    return ((corners.nodes[:, None] == nodes[:, None]) & corners.present[:, None]).float()


def by_node(values: Tensor, corners: Corners) -> Tensor:
    """The mean of the values over each node's corners."""
    members = membership(corners)
    return members @ values / members.sum(2, keepdim=True).clamp(min=1)
