"""Denoising the samples of many plans in one batch, whatever their sizes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.device import mixed_precision
from pf_cad_plugins.solvers.diffusion.inputs import Inputs
from pf_cad_plugins.solvers.diffusion.sampler import sample
from pf_cad_plugins.solvers.diffusion.tokeniser import CORNER

# Memory grows with the square of a plan's tokens. These keep it under 1 GB, or 4 GB on a card.
TOKEN_PAIRS_ON_CPU, TOKEN_PAIRS_ON_CARD = 300_000, 3_000_000
KINDS = Inputs._fields.index("kinds")


class Request(NamedTuple):
    """The samples that are wanted of one plan. It holds only arrays, so it is cheap to send."""

    inputs: list[np.ndarray]  # the fields of `Inputs`, without their first axis
    known: np.ndarray  # (samples, pieces, 4) the poses of the held pieces
    held: np.ndarray  # (pieces,)
    noise: np.ndarray  # like known
    steps: int

    @property
    def tokens(self) -> int:
        """The plan's length."""
        return len(self.inputs[KINDS])


class Denoised(NamedTuple):
    """The outcome of one sample, with the fields of a `Prediction`."""

    poses: np.ndarray  # after the last step
    mates: np.ndarray
    first_mates: np.ndarray  # after the first step, and so from pure noise
    walls: np.ndarray | None
    through: np.ndarray | None


def denoise(network: Denoiser, requests: Sequence[Request]) -> list[list[Denoised]]:
    """The samples of each request. Those of like length and equal steps share a pass."""
    device = next(network.parameters()).device
    most = TOKEN_PAIRS_ON_CPU if device.type == "cpu" else TOKEN_PAIRS_ON_CARD
    results: list[list[Denoised]] = [[] for _ in requests]
    for rows in _passes(requests, most):
        chosen = [(requests[number], each) for number, each in rows]
        columns = zip(
            *((*r.inputs, r.known[n], r.held, r.noise[n]) for r, n in chosen), strict=True
        )
        *inputs, known, held, noise = (
            torch.from_numpy(_stacked(column, CORNER if number == KINDS else 0)).to(device)
            for number, column in enumerate(columns)
        )
        with mixed_precision(device):
            found = sample(network, Inputs(*inputs), known, held, noise, chosen[0][0].steps)
        outputs = found[-1].poses, found[-1].mates, found[0].mates, found[0].walls, found[0].through
        arrays = [None if each is None else each.cpu().numpy() for each in outputs]
        for row, (number, _) in enumerate(rows):
            own, pieces = Inputs._make(requests[number].inputs), len(requests[number].held)
            openings, walls = len(own.is_opening), len(own.is_wall)
            sizes = (pieces, 4), *[(openings, openings)] * 2, (walls, walls), (openings, walls)
            parts = (
                None if each is None else each[row, :first, :second]
                for each, (first, second) in zip(arrays, sizes, strict=True)
            )
            results[number].append(Denoised._make(parts))
    return results


def _passes(requests: Sequence[Request], most_pairs: int) -> Iterator[list[tuple[int, int]]]:
    """For each pass through the network, the numbers of its requests and of their samples."""
    rows: list[tuple[int, int]] = []
    for number, request in sorted(enumerate(requests), key=lambda r: (r[1].steps, r[1].tokens)):
        for each in range(len(request.noise)):
            is_full = (len(rows) + 1) * request.tokens**2 > most_pairs
            if rows and (is_full or requests[rows[0][0]].steps != request.steps):
                yield rows
                rows = []
            rows.append((number, each))
    yield rows


def _stacked(arrays: Sequence[np.ndarray], fill: int) -> np.ndarray:
    """Arrays along a new first axis, padded to the largest."""
    shape = map(max, zip(*(each.shape for each in arrays), strict=True))
    stack = np.full((len(arrays), *shape), fill, arrays[0].dtype)
    for row, each in enumerate(arrays):
        stack[row, ...][tuple(slice(size) for size in each.shape)] = each
    return stack
