"""DINOv2's small vision transformer (Oquab et al., 2023), from its published weights."""

import logging
from functools import cache

import numpy as np
import safetensors.torch
import torch
from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.errors import PfcadError, describe

MODEL, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # whose features the labeller learned from
HUB_SECONDS = 10
PATCH, WIDTH, HEADS, LAYERS = 14, 384, 6, 12
OUTPUT_LAYERS = (7, 11)  # the layers whose features are given out
FEATURES = WIDTH * len(OUTPUT_LAYERS)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
PUBLISHED_GRID = (37, 37)  # of patches, that the position embeddings were learned for


class NoBackbone(PfcadError):
    """The backbone's weights are not in the cache, and cannot be fetched."""


class Backbone(nn.Module):
    """The frozen transformer, built from torch's own layers and the published state dict."""

    def __init__(self, published: dict[str, Tensor]) -> None:
        super().__init__()
        self.tensors = {
            name.removeprefix("embeddings."): value
            for name, value in published.items()
            if "encoder" not in name
        }
        self.layers = nn.ModuleList(
            _encoder_layer(published, f"encoder.layer.{n}.") for n in range(LAYERS)
        )

    @torch.no_grad()
    def forward(self, pictures: np.ndarray) -> Tensor:
        """The features of each patch of (pictures, rows, columns, RGB) bytes.

        They are (pictures, FEATURES, rows of patches, columns of patches).
        """
        pixels = (torch.tensor(pictures) / 255 - torch.tensor(MEAN)) / torch.tensor(STD)
        patches = functional.conv2d(
            pixels.permute(0, 3, 1, 2),
            self.tensors["patch_embeddings.projection.weight"],
            self.tensors["patch_embeddings.projection.bias"],
            stride=PATCH,
        )
        grid, positions = patches.shape[2:], self.tensors["position_embeddings"]
        class_token = (self.tensors["cls_token"] + positions[:, :1]).expand(len(pixels), 1, -1)
        positions = positions[:, 1:].mT.unflatten(2, PUBLISHED_GRID)
        positions = functional.interpolate(positions, grid, mode="bicubic")
        tokens = torch.cat([class_token, (patches + positions).flatten(2).mT], 1)
        norm = self.tensors["layernorm.weight"], self.tensors["layernorm.bias"]
        outputs = []
        for number, layer in enumerate(self.layers):
            tokens = layer(tokens)
            if number in OUTPUT_LAYERS:
                outputs.append(functional.layer_norm(tokens[:, 1:], [WIDTH], *norm))
        return torch.cat(outputs, 2).mT.unflatten(2, grid)


def mean_features(features: Tensor) -> Tensor:
    """One descriptor for all these pictures: the mean of the last layer's features."""
    return features[:, -WIDTH:].mean((0, 2, 3), dtype=torch.float32)


def load_backbone() -> Backbone:
    """The backbone, from the hub's cache. The first use fetches its 88 MB."""
    if isinstance(found := _backbone_or_failure(), str):
        raise NoBackbone(f"{MODEL} cannot be fetched ({found})")
    return found


@cache
def _backbone_or_failure() -> Backbone | str:
    """The backbone, or why it is missing. That is cached too, so the network is awaited once."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        path = try_to_load_from_cache(MODEL, FILE, revision=REVISION)
        if not isinstance(path, str):
            # This asks once. Offline, the download would go on trying for 23 s.
            get_hf_file_metadata(hf_hub_url(MODEL, FILE, revision=REVISION), timeout=HUB_SECONDS)
            path = hf_hub_download(MODEL, FILE, revision=REVISION)
        return Backbone(safetensors.torch.load_file(path)).eval()
    except Exception as error:  # the hub's client raises errors of many kinds
        return describe(error)[:60]


def _encoder_layer(published: dict[str, Tensor], prefix: str) -> nn.Module:
    """One published layer as torch's own, with each LayerScale folded into the matrix before it."""
    given = {
        name.removeprefix(prefix): value
        for name, value in published.items()
        if name.startswith(prefix)
    }
    layer = nn.TransformerEncoderLayer(
        WIDTH,
        HEADS,
        4 * WIDTH,
        dropout=0.0,
        activation="gelu",
        layer_norm_eps=1e-6,
        batch_first=True,
        norm_first=True,
        device="meta",
    )
    state: dict[str, Tensor] = {}
    for part, shape in (("weight", (-1, 1)), ("bias", (-1,))):
        first, second = (given[f"layer_scale{n}.lambda1"].view(shape) for n in (1, 2))
        state |= {
            f"self_attn.in_proj_{part}": torch.cat(
                [given[f"attention.attention.{n}.{part}"] for n in ("query", "key", "value")]
            ),
            f"self_attn.out_proj.{part}": given[f"attention.output.dense.{part}"] * first,
            f"linear1.{part}": given[f"mlp.fc1.{part}"],
            f"linear2.{part}": given[f"mlp.fc2.{part}"] * second,
            **{f"norm{n}.{part}": given[f"norm{n}.{part}"] for n in (1, 2)},
        }
    layer.load_state_dict(state, assign=True)
    return layer
