"""The task of training the segmentation network."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pf_cad.files import write_atomically
from pf_cad.recognise.segmentation.network import FORMAT, VERSION
from pf_cad.recognise.segmentation.raster import LINE_ROLES, REGION_WEIGHTS, REGIONS
from pf_cad.weights import arrays_as_bytes
from pf_cad_training.data.corpus import Plan
from pf_cad_training.data.plans import balanced_chances
from pf_cad_training.data.sheets import generate_sheet
from pf_cad_training.engine.optimisers import muon_and_adamw, warmup_stable_decay
from pf_cad_training.engine.trainer import WEIGHTS, Record, Run, Task, train
from pf_cad_training.tasks.reading.crops import Crop, Example, crop_of
from pf_cad_training.tasks.reading.network import Segmenter

# Crops by turns: their side in pixels, and how many. Large ones show what lies beyond a hall.
BATCHES = (96, 12), (144, 6), (208, 3)
RATE = 1.5e-3
# Drawing a sheet costs more than a crop of it does, so each is used for a while.
STEPS_A_SHEET, SHEETS_IN_USE = 3, 150
FAR_WEIGHT, EDGE = 0.1, 10  # of a pixel far from any line; and the pixels that lack context
ROLE_WEIGHT, VIEW_WEIGHT = 0.35, 0.15
VALIDATION_SHEETS = 64

Batch = list[Tensor]


def train_segmenter(plans: Sequence[Plan], steps: int, run: Run) -> int:
    """Train on sheets that show generated plans and these, and write the weights."""
    seed, chances = run.settings.get("seed", 0), balanced_chances(plans) if plans else None

    @lru_cache(maxsize=2 * SHEETS_IN_USE)
    def example(name: str) -> Example:
        return Example.of(generate_sheet(name, plans, chances))

    def batches(numbers: range) -> Iterator[Batch]:
        for step in numbers:
            rng, newest = np.random.default_rng([seed, step]), step // STEPS_A_SHEET
            side, count = BATCHES[step % len(BATCHES)]
            sheets = rng.integers(max(newest - SHEETS_IN_USE, 0), newest + 1, count)
            yield _stacked([crop_of(example(f"{seed}/{n}"), side, rng) for n in sheets])

    def validate(network: Segmenter) -> Record:
        rng = np.random.default_rng(0)
        crops = [
            crop_of(example(f"held out/{n}"), BATCHES[1][0], rng) for n in range(VALIDATION_SHEETS)
        ]
        figures = _figures(network.eval(), _stacked(crops))
        network.train()
        return figures

    def export(network: Segmenter, record: Record) -> None:
        header = {"format": FORMAT, "version": VERSION, **record}
        write_atomically(run.path(WEIGHTS), arrays_as_bytes(network.arrays(), header))

    torch.manual_seed(seed)
    network = Segmenter()
    task = Task(
        name="segmenter",
        network=network,
        steps=steps,
        batches=batches,
        loss=_loss,
        optimisers=muon_and_adamw(network),
        schedule=warmup_stable_decay(RATE),
        averaged=False,  # the statistics of batch normalisation are those of the last weights
        bf16_on_cpu=True,
        validate=validate,
        export=export,
    )
    return train(task, run)


def _stacked(crops: list[Crop]) -> Batch:
    image, corners, shares, features, regions, roles, views = zip(*crops, strict=True)
    corners = tuple(each + n * regions[0].size // 4 for n, each in enumerate(corners))
    arrays = [
        np.stack(image),
        np.hstack(corners).astype(np.int64),
        np.hstack(shares),
        np.vstack(features),
    ]
    arrays += [np.stack(regions), np.hstack(roles), np.hstack(views)]
    return [torch.from_numpy(array) for array in arrays]


def _loss(network: Segmenter, batch: Batch) -> Tensor:
    *inputs, regions, roles, views = batch
    pixels, points = network(inputs[0].to(_precision()), *inputs[1:])
    of_roles, of_views = points.float().tensor_split([len(LINE_ROLES)], 1)
    by_class = pixels.flatten(0, 2).T.float().contiguous()[None]  # much faster than by pixel
    misses = functional.cross_entropy(
        by_class, regions.view(1, -1), reduction="none", ignore_index=len(REGIONS)
    )
    weights = _pixel_weights(inputs[0], regions).view(1, -1)
    loss = (misses * weights).sum() / weights.sum()
    loss = loss + ROLE_WEIGHT * functional.cross_entropy(of_roles, roles)
    return loss + VIEW_WEIGHT * functional.cross_entropy(of_views, views)


def _pixel_weights(images: Tensor, regions: Tensor) -> Tensor:
    """How much each pixel matters: most near lines and walls, and little at a crop's edge."""
    is_busy = (images[..., 0] > 0) | (regions > REGIONS.index("floor"))
    near = functional.max_pool2d(functional.max_pool2d(is_busy[:, None].float(), 2), 3, 1, 1)
    near = functional.interpolate(near, scale_factor=2)[:, 0].clamp(min=FAR_WEIGHT)
    steps = torch.arange(regions.shape[1])
    inwards = (torch.minimum(steps, steps.flip(0)) / EDGE).clamp(0.1, 1)
    return torch.tensor([*REGION_WEIGHTS.tolist(), 0])[regions] * near * inwards * inwards[:, None]


def _precision() -> torch.dtype:
    return torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32


@torch.no_grad()
def _figures(network: Segmenter, batch: Batch) -> Record:
    """Each region's intersection over union, and the shares of right roles and views."""
    *inputs, regions, roles, views = batch
    pixels, points = network(*inputs)
    found, figures = pixels.argmax(-1), {}
    for number, name in enumerate(REGIONS):
        one, other = (found == number) & (regions < len(REGIONS)), regions == number
        figures[name] = (one & other).sum() / (one | other).sum().clamp(min=1)
    of_roles, of_views = points.tensor_split([len(LINE_ROLES)], 1)
    figures["roles"] = (of_roles.argmax(1) == roles).float().mean()
    figures["views"] = (of_views.argmax(1) == views).float().mean()
    return {name: round(value.item(), 3) for name, value in figures.items()}
