"""A run of `pfcad train`: the denoiser, or the paper's network, as a task for the trainer."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from pf_cad.files import digest
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_training.data.corpus import Corpus, Plan, generate_corpus, pack
from pf_cad_training.data.plans import balanced_chances, part_of, split, split_large_plans
from pf_cad_training.engine.checkpoints import stored_settings
from pf_cad_training.engine.optimisers import warmup_stable_decay
from pf_cad_training.engine.trainer import WEIGHTS, Record, Run, Task, flushing_denormals, train
from pf_cad_training.tasks.denoiser.batches import (
    VALIDATION_PLANS,
    validation_batches,
)
from pf_cad_training.tasks.denoiser.config import TrainConfig
from pf_cad_training.tasks.denoiser.recipes import Recipe, recipe_for
from pf_cad_training.tasks.denoiser.stream import OwnCorpus, training_batches

TASK_NAME = "checkpoint"  # which names the checkpoint's file


# From the start, because torch's threads keep the mode that they were first started in.
@flushing_denormals()
def train_denoiser(
    config: TrainConfig, own_plans: list[Plan], run: Run, start_from: Path | None = None
) -> int:
    """Start or resume a run on generated plans and the user's own, and return the steps taken.

    `start_from` is a file of weights to begin with, which also sets the network's size.
    """
    group = run.group
    learned, unseen = map(split_large_plans, split(own_plans))
    own = OwnCorpus(pack(learned), balanced_chances(learned)) if learned else None
    held_out = pack(unseen) if unseen else None
    initial = recipe_for(config).load(start_from) if start_from else None
    if initial:
        config = replace(config, network=initial.config)
    is_resumed = group.broadcast(run.checkpoint_path(TASK_NAME).exists())
    if is_resumed:
        config = group.broadcast(_as_started(config, run) if group.is_leader else config)
    recipe = recipe_for(config)
    settings = {
        **asdict(config),
        "processes": group.size,
        "own_plans": _fingerprint(split(own_plans)[0]),
        "start_from": digest(start_from)[:12] if start_from else "nothing",
    }

    torch.manual_seed(config.seed)
    network = (initial or recipe.network()).to(group.device)
    if not initial and not is_resumed:
        recipe.pretrain(network)
    validation = _validation_sets(config, recipe, held_out) if group.is_leader else {}

    def batches(steps: range) -> Iterator[Any]:
        for batch in training_batches(config, recipe.batch, own, run.path("plans"), group, steps):
            yield batch.to(group.device)

    def validate(averaged: nn.Module) -> Record:
        return {
            name: recipe.validate(averaged, each, group.device) for name, each in validation.items()
        }

    def export(averaged: nn.Module, record: Record) -> None:
        recipe.save(run.path(WEIGHTS), averaged, {**settings, **record})

    task = Task(
        name=TASK_NAME,
        network=network,
        steps=config.steps,
        batches=batches,
        loss=recipe.loss,
        optimisers=recipe.optimisers(network),
        schedule=warmup_stable_decay(config.learning_rate),
        validate=validate,
        export=export,
    )
    return train(task, replace(run, settings=settings))


def _as_started(config: TrainConfig, run: Run) -> TrainConfig:
    """The settings, with those that only a preset gives as they were when the run was started."""
    stored, preset = stored_settings(run.checkpoint_path(TASK_NAME)), config.network
    network = stored.get("network", {})
    if (
        not isinstance(preset, NetworkConfig)
        or not {"kind"} <= network.keys() <= vars(preset).keys()
    ):
        return config
    return replace(config, network=NetworkConfig(**network), learning_rate=stored["learning_rate"])


def _validation_sets(
    config: TrainConfig, recipe: Recipe, held_out: Corpus | None
) -> dict[str, list[Any]]:
    """Batches of generated plans, and of the user's held-out ones, by their names in the log."""
    count = min(VALIDATION_PLANS, config.shard_plans // 4)  # or it outlasts a tiny run
    kind, generated = config.network.kind, generate_corpus("validation", count, config.family)
    sets = {"generated": (generated, "survey")}
    if held_out is not None:
        sets["own"] = held_out, "survey"
    if kind == "room":
        sets["scanned"] = generated, "scan"
    rng = np.random.default_rng(0)
    return {
        name: validation_batches(corpus, kind, recipe.batch, rng, condition)
        for name, (corpus, condition) in sets.items()
    }


def _fingerprint(learned: list[Plan]) -> str:
    """A few words that change if the user's plans do."""
    if not (parts := split_large_plans(learned, part_of)):  # cut as in the released checkpoints
        return "none"
    corpus = pack(parts)
    checksum = hashlib.sha256(corpus.shapes.corners.round(4).tobytes()).hexdigest()
    return f"{len(corpus)} plans ({checksum[:12]})"
