"""The pictorial model's auto-encoder, and the square views of pieces that it reads."""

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
    def __init__(self) -> None:
        super().__init__()
        down = [nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise(CHANNELS)]
        up = [
            nn.ConvTranspose2d(each.out_channels, each.in_channels, 4, 2, 1) for each in down[::-1]
        ]
        for layer in (*down, *up):
            nn.init.kaiming_normal_(layer.weight)
        self.down, self.up = (
            nn.Sequential(*[part for layer in layers for part in (layer, nn.SiLU())][:-1])
            for layers in (down, up)
        )

    def encode(self, views: Tensor) -> Tensor:
        return self.down(_colours(views)).flatten(1)

    def loss(self, views: Tensor) -> Tensor:
        """Only inside the piece, so that the features tell of its picture and not of its shape."""
        colours, inside = _colours(views), views[:, 3:] > 0
        return ((self.up(self.down(colours)) - colours).square() * inside).sum() / inside.sum() / 3


def view_of(picture: Image.Image, corner: complex, pixel: complex, outline: np.ndarray) -> Tensor:
    """(RGBA, side, side). `outline` is in the piece's own frame, as is the picture's top left
    `corner`, and `pixel` is one step along its rows."""
    start, step = (-1 + 1j - corner) / pixel, 2 / SIDE / pixel
    matrix = step.real, step.imag, start.real, -step.imag, step.real, -start.imag
    view = picture.convert("RGB").transform(
        (SIDE, SIDE), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    mask = Image.new("L", view.size)
    ImageDraw.Draw(mask).polygon(
        as_pairs((outline + 1 - 1j).conj() * SIDE / 2).ravel().tolist(), 255
    )
    view.putalpha(mask)
    return torch.tensor(np.asarray(view)).permute(2, 0, 1)


def _colours(views: Tensor) -> Tensor:
    return (views[:, :3] / 127.5 - 1) * (views[:, 3:] > 0)
