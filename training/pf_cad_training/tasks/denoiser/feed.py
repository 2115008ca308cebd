"""The stream of batches for a run, with generated plans made only as they come to be needed."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import DataLoader

from pf_cad_training.data.corpus import Corpus, concatenate, generate_corpus
from pf_cad_training.engine.distributed import ProcessGroup
from pf_cad_training.tasks.denoiser.batches import Batches
from pf_cad_training.tasks.denoiser.config import TrainConfig
from pf_cad_training.tasks.denoiser.recipes import recipe_for


def feed(
    config: TrainConfig, own: Corpus | None, cache: Path, team: ProcessGroup, step: int
) -> Iterator[Any]:
    """The batches from `step` to the end of the run."""
    shard_count = math.ceil(config.generated / config.shard_plans)
    shards: list[Corpus] = []
    on_gpu = team.device.type == "cuda"
    workers = min(12, (os.cpu_count() or 1) // team.local_size - 1) if on_gpu else 0
    while step < config.steps:
        needed = min(step // config.shard_steps + 1, shard_count)
        shards += [_shard(config, number, cache, team) for number in range(len(shards), needed)]
        end = config.steps if needed == shard_count else needed * config.shard_steps
        batches = Batches(*_mix(shards, own, config), config, team.rank, recipe_for(config).batch)
        steps = range(step, min(end, config.steps))
        yield from DataLoader(
            batches, batch_size=None, sampler=steps, num_workers=max(workers, 0), pin_memory=on_gpu
        )
        step = steps.stop


def _shard(config: TrainConfig, number: int, cache: Path, team: ProcessGroup) -> Corpus:
    count = min(config.shard_plans, config.generated - number * config.shard_plans)
    path = cache / f"{config.family}-{config.seed}-{number}-{count}.npz"
    if team.local_rank == 0 and not path.exists():
        generate_corpus(f"{config.seed}/{number}", count, config.family).save(path)
    team.wait()
    return Corpus.load(path)


def _mix(
    shards: list[Corpus], own: Corpus | None, config: TrainConfig
) -> tuple[Corpus, np.ndarray]:
    generated = sum(map(len, shards))
    weights = np.full(generated, (1 - config.own_share) / max(generated, 1))
    if own is None:
        return concatenate(shards), np.ones(generated)
    own_weights = np.full(len(own), config.own_share / len(own) if shards else 1.0)
    return concatenate([*shards, own]), np.r_[weights, own_weights]
