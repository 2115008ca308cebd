"""Training for room layout: the labeller on most renders, then a box's weights on the rest."""

from concurrent.futures import Executor
from typing import NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pf_cad.files import make_folder
from pf_cad_plugins.photos.backbone import mean_features
from pf_cad_plugins.photos.evidence import Cues, Evidence
from pf_cad_plugins.photos.geometric_context import FACES, SEEN, Labeller
from pf_cad_plugins.photos.inference import Model, save_model
from pf_cad_training.engine.optimisers import muon_and_adamw, warmup_stable_decay
from pf_cad_training.engine.trainer import WEIGHTS, OutOfTime, Run, Task, seeded_batches, train
from pf_cad_training.tasks.layout.samples import Samples, load_shards, make_shard
from pf_cad_training.tasks.layout.svm import fit_weights

SHARD = 50  # photos
BATCH, LEARNING_RATE = 16, 3e-3
SEEN_WEIGHT = 0.6  # of the loss on what is seen, against 1 for the faces of the empty room
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 500
# Real photos differ from renders, so the labeller must not lean on fine points of the features.
FEATURE_NOISE, STYLE_NOISE, DROPOUT = 0.8, 0.6, 0.2
HELD_OUT_NOISE_SCALE = 2  # nor may a box's weights trust the labeller as far as renders would allow


class Batch(NamedTuple):
    """The labeller's inputs for some photos, and the share of each class in each output cell."""

    features: Tensor
    maps: Tensor
    rays: Tensor
    seen: Tensor  # (photos, classes, rows, columns)
    faces: Tensor


def train_layout(run: Run, count: int, steps: int, pool: Executor) -> None:
    """Render `count` photos, learn from them, and write the weights."""
    samples = _render_samples(run, count, pool)
    held_out = max(min(round(HELD_OUT_SHARE * count), MOST_HELD_OUT), 1)
    labeller = _train_labeller(run, Samples(*(column[held_out:] for column in samples)), steps)
    boxes = _fit_box_weights(labeller, Samples(*(column[:held_out] for column in samples)))
    model = Model(
        labeller, boxes, mean_features(torch.from_numpy(samples.features[:MOST_HELD_OUT]))
    )
    save_model(run.path(WEIGHTS), model, {**run.settings, "steps": steps})


def _render_samples(run: Run, count: int, pool: Executor) -> Samples:
    """The run's photos. Those shards that its folder lacks are rendered first."""
    make_folder(folder := run.path("photos"))
    seed, paths, futures = run.settings["seed"], [], []
    for number, first in enumerate(range(0, count, SHARD)):
        size = min(SHARD, count - first)
        paths.append(path := folder / f"{seed}-{number}-{size}.npz")
        if not path.exists():
            futures.append(pool.submit(make_shard, path, f"photos/{seed}/{number}", size))
    try:
        for done, future in enumerate(futures, 1):
            future.result()
            run.on_progress("rendering", done, len(futures))
            if run.is_out_of_time():
                raise OutOfTime
    finally:
        for future in futures:
            future.cancel()
    return load_shards(paths)


def _train_labeller(run: Run, samples: Samples, steps: int) -> Labeller:
    name, seed = "labeller", run.settings["seed"]
    torch.manual_seed(seed)
    labeller = Labeller()
    task = Task(
        name=name,
        network=labeller,
        steps=steps,
        batches=seeded_batches(seed, name, lambda: _draw_batch(samples)),
        loss=_labeller_loss,
        optimisers=muon_and_adamw(labeller),
        schedule=warmup_stable_decay(LEARNING_RATE),
        bf16_on_cpu=True,
    )
    train(task, run)
    return labeller


def _draw_batch(samples: Samples) -> Batch:
    chosen = torch.randint(len(samples.focals), (BATCH,)).numpy()
    features, maps, rays = _inputs(samples, chosen)
    return Batch(
        _with_noise(features),
        torch.tensor(maps).float(),
        torch.tensor(rays).float(),
        _class_shares(samples.labels[chosen], len(SEEN)),
        _class_shares(samples.faces[chosen], len(FACES)),
    )


def _class_shares(labels: np.ndarray, classes: int) -> Tensor:
    """Soft labels at half the size: the share of each class in every two by two cells."""
    one_hot = functional.one_hot(torch.tensor(labels).long(), classes)
    return functional.avg_pool2d(one_hot.permute(0, 3, 1, 2).float(), 2)


def _labeller_loss(labeller: Labeller, batch: Batch) -> Tensor:
    seen, faces = labeller(batch.features, batch.maps, batch.rays)
    seen_loss = functional.cross_entropy(seen, batch.seen)
    return SEEN_WEIGHT * seen_loss + functional.cross_entropy(faces, batch.faces)


def _fit_box_weights(labeller: Labeller, samples: Samples) -> dict[str, np.ndarray]:
    """For each set of cues, the weights of a box's features."""
    torch.manual_seed(0)
    views = [samples.view(number) for number in range(len(samples.focals))]
    contexts = []
    for chosen in np.array_split(np.arange(len(views)), len(views) // BATCH + 1):
        features, maps, rays = _inputs(samples, chosen)
        contexts += list(labeller.chances(_with_noise(features, HELD_OUT_NOISE_SCALE), maps, rays))
    pairs = list(zip(views, contexts, strict=True))
    return {
        cues: fit_weights([Evidence(view, cues, context) for view, context in pairs], samples.faces)
        for cues in get_args(Cues)
    }


def _inputs(samples: Samples, chosen: np.ndarray) -> tuple[Tensor, np.ndarray, np.ndarray]:
    """The backbone's features, the maps of lines, and the rays of the chosen photos."""
    maps = np.concatenate([samples.orientations[chosen], samples.line_maps[chosen]], 3)
    rays = np.stack([samples.view(number).rays for number in chosen])
    return torch.tensor(samples.features[chosen]).float(), maps, rays


def _with_noise(features: Tensor, scale: float = 1.0) -> Tensor:
    """Features with channels dropped, and with noise on each value and on each whole channel."""
    count, channels, *shape = features.shape
    spread = features.std() * scale
    # A product of two small noises is as good as one large one, and far quicker to draw.
    value_noise = (
        torch.randn(1, channels, *shape)
        * torch.randn(count, 1, *shape)
        * torch.randn(count, channels, 1, 1).sign()
    )
    channel_noise = torch.randn(count, channels, 1, 1)
    noise = FEATURE_NOISE * value_noise + STYLE_NOISE * channel_noise
    return functional.dropout2d(features, DROPOUT) + spread * noise
