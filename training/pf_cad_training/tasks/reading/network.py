"""The U-Net of `pf_cad.recognise.segmentation.network` in torch, with the same weights."""

import numpy as np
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


class Layer(nn.Linear):
    """A convolution of one cell or of three by three, with batch normalisation.

    Its kernel is stored as a matrix, so that Muon trains it.
    """

    def __init__(self, inputs: int, outputs: int, side: int = 1) -> None:
        super().__init__(side * side * inputs, outputs, bias=False)
        self.side, self.norm = side, nn.BatchNorm2d(outputs, momentum=0.02)

    def forward(self, cells: Tensor) -> Tensor:
        """The result for cells of shape (batch, rows, columns, inputs)."""
        kernel = self.weight.view(self.out_features, self.side, self.side, -1).permute(0, 3, 1, 2)
        result = functional.conv2d(cells.permute(0, 3, 1, 2), kernel, padding=self.side // 2)
        return self.norm(result).permute(0, 2, 3, 1)

    def folded(self) -> tuple[Tensor, Tensor]:
        """A weight and a bias that do the same without normalisation."""
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return self.weight * gain[:, None], norm.bias - norm.running_mean * gain


class Segmenter(nn.Module):
    """Says what lies at each pixel of a drawing, and what points on its lines are part of."""

    def __init__(self) -> None:
        super().__init__()
        widths = [width for width, _, _ in LEVELS]
        self.down = nn.ModuleList(map(Layer, [4 * w for w in (CHANNELS, *widths)], widths))
        self.up = nn.ModuleList(map(Layer, widths[1:], widths))
        self.encoder = nn.ModuleList(_stage(width, count) for width, count, _ in LEVELS)
        self.decoder = nn.ModuleList(_stage(width, count) for width, _, count in LEVELS)
        self.regions = nn.Linear(widths[0], 4 * len(REGIONS))
        self.line_hidden = nn.Linear(widths[0] + LINE_FEATURES, LINE_HIDDEN)
        self.lines = nn.Linear(LINE_HIDDEN, len(LINE_ROLES) + len(VIEW_KINDS))

    def forward(
        self, images: Tensor, corners: Tensor, shares: Tensor, features: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits of each pixel, and of each point.

        A point has four `corners`, which index the cells of the whole batch, with their `shares`.
        """
        skips, cells = [], images  # (batch, rows, columns, channels)
        for down, encoder in zip(self.down, self.encoder, strict=True):
            cells = _through(encoder, down(_folded(cells)).relu_())
            skips.append(cells)
        for level in reversed(range(len(self.up))):
            coarse = functional.interpolate(
                self.up[level](cells).permute(0, 3, 1, 2), scale_factor=2
            )
            cells = _through(self.decoder[level], skips[level] + coarse.permute(0, 2, 3, 1))
        near = cells.flatten(0, 2).index_select(0, corners.flatten()).view(*corners.shape, -1)
        hidden = self.line_hidden(torch.cat([(near * shares[..., None]).sum(0), features], 1))
        return _unfolded(self.regions(cells)), self.lines(hidden.relu())

    @torch.no_grad()
    def arrays(self) -> dict[str, np.ndarray]:
        """The weights as the product reads them."""
        found = dict[str, np.ndarray]()
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Linear):
                weight, bias = (
                    layer.folded() if isinstance(layer, Layer) else (layer.weight, layer.bias)
                )
                found |= {
                    f"{name}.weight": weight.half().numpy(),
                    f"{name}.bias": bias.half().numpy(),
                }
        return found


def _stage(width: int, count: int) -> nn.ModuleList:
    return nn.ModuleList(Layer(width, width, 3) for _ in range(count))


def _through(stage: nn.Module, cells: Tensor) -> Tensor:
    for layer in stage.children():
        cells = (cells + layer(cells)).relu_()
    return cells


def _folded(images: Tensor) -> Tensor:
    batch, rows, columns, width = images.shape
    return images.reshape(batch, rows // 2, 2, columns // 2, 2 * width).transpose(2, 3).flatten(3)


def _unfolded(images: Tensor) -> Tensor:
    batch, rows, columns, _ = images.shape
    return (
        images.view(batch, rows, columns, 2, -1)
        .transpose(2, 3)
        .reshape(batch, 2 * rows, 2 * columns, -1)
    )
