"""Render photos, teach the labeller on most of them, and weigh a box's features on the rest."""

from concurrent.futures import Executor
from typing import get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pf_cad.files import make_folder
from pf_cad_plugins.photos.backbone import gist_of
from pf_cad_plugins.photos.evidence import Cues, Evidence
from pf_cad_plugins.photos.labeller import FACES, SEEN, Labeller
from pf_cad_plugins.photos.weights import Model, save_model
from pf_cad_training.engine.phases import WEIGHTS, Run, quick_precision
from pf_cad_training.tasks.layout.samples import SHARD, Samples, load_shards, make_shard
from pf_cad_training.tasks.layout.svm import fit_weights

BATCH = 16
HELD_OUT, MOST_HELD_OUT = 0.2, 500
# Real photos differ from renders, so the labeller must not lean on fine points of the features.
FEATURE_NOISE, STYLE_NOISE, DROPOUT = 0.8, 0.6, 0.2


def train_layout(run: Run, count: int, steps: int, pool: Executor) -> None:
    samples = render_samples(run, count, pool)
    held = max(min(round(HELD_OUT * count), MOST_HELD_OUT), 1)
    labeller = teach_labeller(run, Samples(*(column[held:] for column in samples)), steps)
    boxes = weigh_boxes(labeller, Samples(*(column[:held] for column in samples)))
    model = Model(labeller, boxes, gist_of(torch.from_numpy(samples.features[:MOST_HELD_OUT])))
    save_model(run.folder / WEIGHTS, model, {**run.settings, "steps": steps})


def render_samples(run: Run, count: int, pool: Executor) -> Samples:
    make_folder(folder := run.folder / "photos")
    seed = run.settings["seed"]
    sizes = [min(SHARD, count - first) for first in range(0, count, SHARD)]
    paths = [folder / f"{seed}-{number}-{size}.npz" for number, size in enumerate(sizes)]
    tasks = [
        pool.submit(make_shard, path, f"photos/{seed}/{n}", sizes[n])
        for n, path in enumerate(paths)
        if not path.exists()
    ]
    try:
        for done, task in enumerate(tasks, 1):
            task.result()
            run.on_progress("rendering", done, len(tasks))
            run.check_time()
    finally:
        for task in tasks:
            task.cancel()
    return load_shards(paths)


def teach_labeller(run: Run, samples: Samples, steps: int) -> Labeller:
    labeller = Labeller()

    def loss() -> Tensor:
        chosen = torch.randint(len(samples.focals), (BATCH,)).numpy()
        features, maps, rays = _inputs(samples, chosen)
        with quick_precision():
            logits = labeller(
                _spoiled(features), torch.tensor(maps).float(), torch.tensor(rays).float()
            )
        wanted = (
            functional.avg_pool2d(
                functional.one_hot(torch.tensor(labels[chosen]).long(), len(names))
                .permute(0, 3, 1, 2)
                .float(),
                2,
            )
            for labels, names in ((samples.labels, SEEN), (samples.faces, FACES))
        )
        seen, faces = map(functional.cross_entropy, logits, wanted)
        return 0.6 * seen + faces

    run.phase("labeller", labeller, steps, 3e-3, loss)
    return labeller


def weigh_boxes(labeller: Labeller, samples: Samples) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    views = [samples.view(number) for number in range(len(samples.focals))]
    contexts = []
    for chosen in np.array_split(np.arange(len(views)), len(views) // BATCH + 1):
        features, maps, rays = _inputs(samples, chosen)
        contexts += list(labeller.chances(_spoiled(features, 2), maps, rays))
    pairs = list(zip(views, contexts, strict=True))
    return {
        cues: fit_weights([Evidence(view, cues, context) for view, context in pairs], samples.faces)
        for cues in get_args(Cues)
    }


def _inputs(samples: Samples, chosen: np.ndarray) -> tuple[Tensor, np.ndarray, np.ndarray]:
    maps = np.concatenate([samples.orientations[chosen], samples.line_maps[chosen]], 3)
    return (
        torch.tensor(samples.features[chosen]).float(),
        maps,
        np.stack([samples.view(n).rays for n in chosen]),
    )


def _spoiled(features: Tensor, strength: float = 1.0) -> Tensor:
    count, channels, *shape = features.shape
    spread = features.std() * strength
    # A product of two small noises is as good as one large one, and far quicker to draw.
    grain = (
        torch.randn(1, channels, *shape)
        * torch.randn(count, 1, *shape)
        * torch.randn(count, channels, 1, 1).sign()
    )
    style = torch.randn(count, channels, 1, 1)
    return functional.dropout2d(features, DROPOUT) + spread * (
        FEATURE_NOISE * grain + STYLE_NOISE * style
    )
