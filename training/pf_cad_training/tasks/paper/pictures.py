"""The pictorial model's auto-encoder, and the square views of pieces that it reads."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor, nn

from pf_cad.geometry import as_pairs

SIDE = 256  # pixels, which span the length 2
CHANNELS = (3, 8, 16, 16, 32, 32, 32, 32)  # halving the side each time, down to 2
FEATURES = CHANNELS[-1] * 2 * 2


class AutoEncoder(nn.Module):
    """A convolutional auto-encoder of the views of pieces."""

    def __init__(self) -> None:
        super().__init__()
        down = [nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise(CHANNELS)]
        up = [
            nn.ConvTranspose2d(each.out_channels, each.in_channels, 4, 2, 1) for each in down[::-1]
        ]
        for layer in (*down, *up):
            nn.init.kaiming_normal_(layer.weight)
        self.down, self.up = _with_activations(down), _with_activations(up)

    def encode(self, views: Tensor) -> Tensor:
        """The features of each view, as (views, FEATURES)."""
        return self.down(_colours(views)).flatten(1)

    def loss(self, views: Tensor) -> Tensor:
        """The mean squared error of the reconstruction, inside the pieces only.

        The features then tell of a piece's picture, and not of its shape.
        """
        colours, inside = _colours(views), views[:, 3:] > 0
        return ((self.up(self.down(colours)) - colours).square() * inside).sum() / inside.sum() / 3


def view_of(picture: Image.Image, corner: complex, pixel: complex, outline: np.ndarray) -> Tensor:
    """A square view of a piece, as (RGBA, side, side) bytes, opaque inside its outline.

    `outline` and the picture's top left `corner` are in the piece's own frame, and `pixel` is one
    step along the picture's rows.
    """
    start, step = (-1 + 1j - corner) / pixel, 2 / SIDE / pixel
    matrix = step.real, step.imag, start.real, -step.imag, step.real, -start.imag
    view = picture.convert("RGB").transform(
        (SIDE, SIDE), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    mask = Image.new("L", view.size)
    outline_pixels = as_pairs((outline + 1 - 1j).conj() * SIDE / 2)
    ImageDraw.Draw(mask).polygon(outline_pixels.ravel().tolist(), 255)
    view.putalpha(mask)
    return torch.tensor(np.asarray(view)).permute(2, 0, 1)


def _with_activations(layers: Sequence[nn.Module]) -> nn.Sequential:
    """The layers in order, with a SiLU between each two."""
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.SiLU())][:-1])


def _colours(views: Tensor) -> Tensor:
    """RGB from -1 to 1, and 0 outside the piece."""
    return (views[:, :3] / 127.5 - 1) * (views[:, 3:] > 0)
