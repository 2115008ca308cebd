"""The denoiser's inputs as tensors, and the geometry of its tokens under a pose.

A pose is (x, y, cos, sin): the piece's centre in units of the plan's scale, and its turn. Geometry
is done in complex numbers, which also keeps it in single precision while the layers use bf16.
"""

from dataclasses import fields
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pf_cad_plugins.solvers.diffusion.clues import ClueTokens
from pf_cad_plugins.solvers.diffusion.tokeniser import CORNER, WALL_AHEAD, WIDTH, Tokens


class Inputs(NamedTuple):
    """`Tokens` and `ClueTokens` as tensors, and what fixes the tensors' sizes."""

    present: Tensor
    kinds: Tensor
    pieces: Tensor
    room_types: Tensor
    lengths: Tensor
    traits: Tensor
    places: Tensor
    directions: Tensor
    scales: Tensor
    edges: Tensor
    clues: Tensor  # without columns, for a network that reads none
    sketch: Tensor
    is_opening: Tensor  # (plans, openings), for the tokens at the front of each row
    corners: Tensor  # (plans, walls) the token of each wall's first corner
    is_wall: Tensor  # (plans, walls) false for padding
    forbidden: Tensor  # (plans, openings, openings) by hints; the diagonal is "meets none"

    @classmethod
    def of(
        cls, tokens: Tokens, forbidden: np.ndarray | None = None, clues: ClueTokens | None = None
    ) -> "Inputs":
        """The inputs for these tokens. `forbidden` holds for every plan of the batch."""
        is_opening = tokens.kinds != CORNER
        openings, counts = is_opening.sum(1), tokens.present.sum(1)
        is_opening = is_opening[:, : max(openings.max(), 1)]
        corners = openings[:, None] + np.arange(max((counts - openings).max(), 1))
        is_wall = corners < counts[:, None]
        if forbidden is None or not forbidden.size:
            forbidden = np.zeros(is_opening.shape[1:] * 2, bool)
        arrays = [getattr(tokens, field.name) for field in fields(tokens)]
        arrays += clues or [tokens.places[..., :0]] * 2
        arrays += [is_opening, corners * is_wall, is_wall, np.tile(forbidden, (len(counts), 1, 1))]
        return cls(*map(torch.tensor, arrays))

    def to(self, device: torch.device) -> "Inputs":
        """The same inputs on a device."""
        return Inputs(*(tensor.to(device, non_blocking=True) for tensor in self))

    def of_openings(self, values: Tensor) -> Tensor:
        """The rows of the openings, from values for every token."""
        return values[:, : self.is_opening.shape[1]]

    def of_walls(self, values: Tensor) -> Tensor:
        """The rows of the walls' first corners, from values for every token."""
        return gathered(values, self.corners)


class Segments(NamedTuple):
    """Walls or openings where they lie. Each field is (plans, segments)."""

    starts: Tensor  # complex, in metres
    directions: Tensor  # complex; shorter than 1 if the turn is in doubt
    lengths: Tensor

    @property
    def ends(self) -> Tensor:
        """Where each one ends."""
        return self.starts + self.directions * self.lengths

    def seeing(self, others: "Segments") -> tuple[Tensor, Tensor, Tensor]:
        """The others' starts, ends and directions in the frame of each, as (plans, own, others).

        In its own frame, a segment runs along the real axis from 0, with its room above.
        """
        back = unit(self.directions).conj()[..., None]
        starts = (others.starts[:, None] - self.starts[..., None]) * back
        directions = unit(others.directions)[:, None] * back
        return starts, starts + directions * others.lengths[:, None], directions


class Posed(NamedTuple):
    """Each token's place in metres, and its direction. Both are complex, as (plans, tokens)."""

    places: Tensor
    directions: Tensor

    @classmethod
    def of(cls, inputs: Inputs, centres: Tensor, turns: Tensor) -> "Posed":
        """The tokens, given the centre in metres and the turn of the piece of each."""
        offsets = as_complex(inputs.places) * unit(turns)
        return cls(centres + offsets, as_complex(inputs.directions) * turns)

    @classmethod
    def under(cls, inputs: Inputs, poses: Tensor) -> "Posed":
        """The tokens under a pose for each piece."""
        shifts, turns = split_poses(gathered(poses, inputs.pieces))
        return cls.of(inputs, shifts * inputs.scales[:, None], turns)

    def walls(self, inputs: Inputs) -> Segments:
        """The wall that leaves each corner."""
        return Segments(*map(inputs.of_walls, (*self, inputs.lengths[..., WALL_AHEAD])))

    def openings(self, inputs: Inputs) -> Segments:
        """The openings, from jamb to jamb."""
        centres, along, widths = map(inputs.of_openings, (*self, inputs.lengths[..., WIDTH]))
        return Segments(centres - along * widths / 2, along, widths)


def as_complex(pairs: Tensor) -> Tensor:
    """Pairs along the last axis as complex numbers."""
    return torch.complex(*pairs.unbind(-1))


def as_pairs(*numbers: Tensor) -> Tensor:
    """Complex numbers as pairs, side by side along a new last axis."""
    return torch.view_as_real(torch.stack(numbers, -1)).flatten(-2)


def split_poses(poses: Tensor) -> tuple[Tensor, ...]:
    """The shifts and the turns of poses, as complex numbers."""
    return torch.view_as_complex(poses.unflatten(-1, (2, 2)).contiguous()).unbind(-1)


def unit(numbers: Tensor) -> Tensor:
    """Complex numbers scaled to length 1, or 0 if they are 0."""
    return numbers / (numbers.abs() + 1e-4)


def gathered(values: Tensor, indices: Tensor) -> Tensor:
    """The rows of each plan's values at that plan's indices."""
    if values.is_complex():  # not every device can gather these
        return torch.view_as_complex(gathered(torch.view_as_real(values), indices))
    if values.dim() == 2:
        return values.gather(1, indices)
    return values.gather(1, indices[..., None].expand(-1, -1, values.shape[-1]))
