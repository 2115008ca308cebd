"""The U-Net of `pf_cad.recognise.segmentation.network` in torch, with the same weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.recognise.segmentation.network import LEVELS
from pf_cad.recognise.segmentation.raster import (
    CHANNELS,
    LINE_FEATURES,
    LINE_ROLES,
    REGIONS,
    VIEW_KINDS,
)

LINE_HIDDEN = 96


class Residual(nn.Linear):
    """A 3 by 3 convolution that is added to its input. As a matrix, it is trained by Muon."""

    def __init__(self, width: int) -> None:
        super().__init__(9 * width, width)

    def forward(self, cells: Tensor) -> Tensor:  # (batch, rows, columns, width)
        """The cells plus the convolution of their positive parts."""
        kernel = self.weight.view(self.out_features, 3, 3, -1).permute(0, 3, 1, 2)
        change = functional.conv2d(cells.relu().permute(0, 3, 1, 2), kernel, self.bias, padding=1)
        return cells + change.permute(0, 2, 3, 1)


class Segmenter(nn.Module):
    """Says what lies at each pixel of a drawing, and what points on its lines are part of."""

    def __init__(self) -> None:
        super().__init__()
        widths = [width for width, _, _ in LEVELS]
        self.down = nn.ModuleList(map(nn.Linear, [4 * w for w in (CHANNELS, *widths)], widths))
        self.up = nn.ModuleList(map(nn.Linear, widths[1:], [4 * width for width in widths]))
        self.encoder = nn.ModuleList(_stage(width, count) for width, count, _ in LEVELS)
        self.decoder = nn.ModuleList(_stage(width, count) for width, _, count in LEVELS)
        self.regions = nn.Linear(widths[0], 4 * len(REGIONS))
        self.line_hidden = nn.Linear(widths[0] + LINE_FEATURES, LINE_HIDDEN)
        self.lines = nn.Linear(LINE_HIDDEN, len(LINE_ROLES) + len(VIEW_KINDS))

    def forward(self, images: Tensor, corners: Tensor, shares: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of each pixel, and of each point.

        A point has four `corners`, which index the cells of the whole batch, with their `shares`.
        """
        skips, cells = [], images  # (batch, rows, columns, channels)
        for down, encoder in zip(self.down, self.encoder, strict=True):
            cells = encoder(down(_folded(cells)))
            skips.append(cells)
        for level in reversed(range(len(self.up))):
            cells = self.decoder[level](skips[level] + _unfolded(self.up[level](cells)))
        near = cells.flatten(0, 2).index_select(0, corners.flatten()).view(*corners.shape, -1)
        hidden = self.line_hidden(torch.cat([(near * shares[..., None]).sum(0), features], 1))
        return _unfolded(self.regions(cells)), self.lines(hidden.relu())


def _stage(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(width) for _ in range(count)))


def _folded(images: Tensor) -> Tensor:
    batch, rows, columns, width = images.shape
    return images.reshape(batch, rows // 2, 2, columns // 2, 2 * width).transpose(2, 3).flatten(3)


def _unfolded(images: Tensor) -> Tensor:
    batch, rows, columns, _ = images.shape
    return images.view(batch, rows, columns, 2, -1).transpose(2, 3).reshape(batch, 2 * rows, 2 * columns, -1)
