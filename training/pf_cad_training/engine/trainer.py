"""The training loop."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pf_cad.files import digest, make_folder
from pf_cad_plugins.solvers.diffusion.device import mixed_precision
from pf_cad_training.data.corpus import Corpus, Plan, generate_corpus, pack
from pf_cad_training.data.plans import in_parts, split
from pf_cad_training.engine.checkpoints import TrainState, flushing_denormals, read_checkpoint
from pf_cad_training.engine.distributed import ProcessGroup
from pf_cad_training.tasks.denoiser.config import TrainConfig
from pf_cad_training.tasks.denoiser.feed import feed
from pf_cad_training.tasks.denoiser.recipes import recipe_for
from pf_cad_training.tasks.denoiser.validation import MOST_PLANS, validation_parts

CHECKPOINT, WEIGHTS, LOG = "checkpoint.safetensors", "weights.safetensors", "validation.jsonl"
VALIDATION_STEPS = 1000
CLOCK_STEPS = 5  # between looks at the clock, each of which makes the processes wait


@flushing_denormals()
def train(
    config: TrainConfig,
    own_plans: list[Plan],
    folder: Path,
    team: ProcessGroup,
    *,
    start_from: Path | None = None,
    budget_seconds: float = float("inf"),
    save_seconds: float = 60,
    compiled: bool = False,
    on_progress: Callable[[int, float], None] = lambda step, loss: None,
    on_figures: Callable[[dict[str, Any]], None] = lambda figures: None,
) -> int:
    """Start or resume the run in `folder`. Returns the number of steps that it has now taken."""
    started = saved = time.monotonic()
    make_folder(folder / "plans")
    learned, held_out = map(in_parts, split(own_plans))
    own = pack(learned) if learned else None
    start = recipe_for(config).load(start_from) if start_from else None
    config = replace(config, network=start.config) if start else config
    recipe, kind = recipe_for(config), config.network.kind
    settings = {**asdict(config), "processes": team.size, "own_plans": _fingerprint(own)}
    settings["start_from"] = digest(start_from)[:12] if start_from else "nothing"
    torch.manual_seed(config.seed)
    fresh = (start or recipe.network()).train().to(team.device)
    state = TrainState(fresh, recipe.optimisers(fresh), config.learning_rate, config.steps)
    checkpoint = read_checkpoint(folder / CHECKPOINT, settings) if team.leads else None
    if checkpoint := team.from_leader(checkpoint):
        state.restore(checkpoint)
    elif not start:
        recipe.pretrain(state.network)
        state.averaged.load_state_dict(state.network.state_dict())
    earlier_seconds = state.seconds
    network = torch.compile(state.network, dynamic=True) if compiled else state.network
    corpora = (
        {"generated": generate_corpus("validation", MOST_PLANS, config.family)}
        if team.leads
        else {}
    )
    corpora |= {"own": pack(held_out)} if held_out else {}
    rng = np.random.default_rng(0)
    checks = {
        name: [recipe.batch(part, rng) for part in validation_parts(corpus, kind)]
        for name, corpus in corpora.items()
    }

    def save(with_figures: bool) -> None:
        state.seconds = earlier_seconds + time.monotonic() - started
        record: dict[str, Any] = {"step": state.step, "minutes": round(state.seconds / 60, 1)}
        state.save(folder / CHECKPOINT, settings)
        recipe.save(folder / WEIGHTS, state.averaged, {**settings, **record})
        if with_figures:
            record |= {
                name: recipe.validate(state.averaged, b, team.device) for name, b in checks.items()
            }
            with (folder / LOG).open("a", encoding="utf-8") as log:
                log.write(json.dumps(record) + "\n")
            on_figures(record)

    for batch in feed(config, own, folder / "plans", team, state.step):
        with mixed_precision(team.device):
            loss = recipe.loss(network, batch.to(team.device))
        loss.backward()
        team.average_gradients(state.network)
        state.apply_gradients()
        if state.step % CLOCK_STEPS or state.step == config.steps:
            continue
        on_progress(state.step, loss.item())
        if team.from_leader(time.monotonic() - started > budget_seconds):
            break
        due = state.step % VALIDATION_STEPS == 0
        if team.leads and (due or time.monotonic() - saved > save_seconds):
            save(with_figures=due)
            saved = time.monotonic()
    if team.leads:
        save(with_figures=True)
    return state.step


def _fingerprint(corpus: Corpus | None) -> str:
    if corpus is None:
        return "none"
    digest = hashlib.sha256(corpus.shapes.corners.round(4).tobytes()).hexdigest()
    return f"{len(corpus)} plans ({digest[:12]})"
