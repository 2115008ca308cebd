"""Geometric context (Hoiem, Efros and Hebert, 2005): the kind of surface at each pixel.

A small network predicts it from the backbone's features, the rays and the lines. The names of its
attributes are the keys of stored weights, and must not change.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad_plugins.photos.backbone import FEATURES
from pf_cad_plugins.photos.views import CELLS

SEEN = ("floor", "ceiling", "wall", "clutter", "door")
FACES = ("floor", "ceiling", "front", "side")  # of the room as if it were empty
CLUTTER, DOOR = SEEN.index("clutter"), SEEN.index("door")
WIDTH, BLOCKS, FINE = 96, 4, 16
LINE_CHANNELS, RAY_CHANNELS = 7, 8


class Labeller(nn.Module):
    """Blocks of depthwise convolution (`near`) and attention (`far`), then an upsampling head."""

    def __init__(self) -> None:
        super().__init__()
        self.look = nn.Linear(FEATURES, WIDTH)
        self.locate = nn.Linear(LINE_CHANNELS * 4 + RAY_CHANNELS, WIDTH)
        self.near = nn.ModuleList(
            nn.Conv2d(WIDTH, WIDTH, 3, padding=1, groups=WIDTH) for _ in range(BLOCKS)
        )
        self.far = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, 0.0, batch_first=True, norm_first=True)
            for _ in range(BLOCKS)
        )
        self.widen = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * FINE))
        self.finish = nn.Sequential(
            nn.Conv2d(
                FINE + LINE_CHANNELS + RAY_CHANNELS,
                2 * FINE,
                3,
                padding=1,
                padding_mode="replicate",
            ),
            nn.ReLU(),
            nn.Conv2d(2 * FINE, len(SEEN) + len(FACES), 1),
        )

    def forward(self, features: Tensor, maps: Tensor, rays: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of SEEN and of FACES, at half the size of `maps` and `rays` (channels last)."""
        lines, rays = (
            functional.avg_pool2d(each.permute(0, 3, 1, 2), CELLS // 2) for each in (maps, rays)
        )
        x, y, z = rays.unbind(1)
        # Each of the room's edges keeps one of these ratios.
        slopes = (torch.atan2(a, b.abs()) for a, b in ((y, z), (y, x), (x, z), (x.abs(), z)))
        position = 2 * torch.stack([x, y, z, (8 * y).tanh(), *slopes], 1)
        local = torch.cat(
            [functional.pixel_unshuffle(lines, 2), functional.avg_pool2d(position, 2)], 1
        )
        tokens = self.look(features.flatten(2).mT) + 2 * self.locate(local.flatten(2).mT)
        shape = features.shape[2:]
        for near, far in zip(self.near, self.far, strict=True):
            tokens = far(tokens + near(tokens.mT.unflatten(2, shape)).flatten(2).mT)
        fine = functional.pixel_shuffle(self.widen(tokens).mT.unflatten(2, shape), 2)
        logits = self.finish(torch.cat([fine, lines, position], 1)).float()
        seen, faces = logits.split([len(SEEN), len(FACES)], 1)
        return seen, faces

    @torch.no_grad()
    def chances(self, features: Tensor, maps: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """Probabilities as (pictures, rows, columns, SEEN and then FACES), at the maps' size."""
        logits = self(features.float(), torch.tensor(maps).float(), torch.tensor(rays).float())
        probabilities = [
            functional.interpolate(each, maps.shape[1:3], mode="bilinear").softmax(1)
            for each in logits
        ]
        return torch.cat(probabilities, 1).permute(0, 2, 3, 1).numpy()
