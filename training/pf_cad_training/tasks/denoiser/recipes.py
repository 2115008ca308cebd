"""What differs between training our denoiser and training the paper's network."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.weights import load_weights, save_weights
from pf_cad_training.engine.optimisers import muon_and_adamw
from pf_cad_training.tasks.denoiser.batches import BatchMaker, make_batch
from pf_cad_training.tasks.denoiser.config import TrainConfig
from pf_cad_training.tasks.denoiser.loss import training_loss, validate
from pf_cad_training.tasks.paper import training as paper
from pf_cad_training.tasks.paper.config import PaperConfig
from pf_cad_training.tasks.paper.diffusion import paper_loss
from pf_cad_training.tasks.paper.network import PaperNetwork


class Recipe(NamedTuple):
    """How one kind of network is made, fed, optimised, measured and stored.

    Each `Any` is the recipe's own type of network or of batch.
    """

    network: Callable[[], Any]
    batch: BatchMaker
    loss: Callable[[Any, Any], Tensor]
    optimisers: Callable[[Any], list[torch.optim.Optimizer]]
    validate: Callable[[Any, list[Any], torch.device], dict[str, float]]
    save: Callable[[Path, Any, dict[str, Any]], None]
    load: Callable[[Path], Any]
    pretrain: Callable[[Any], None] = lambda network: None


def recipe_for(config: TrainConfig) -> Recipe:
    """The recipe of the network that a run's settings name."""
    if isinstance(design := config.network, PaperConfig):
        return Recipe(
            partial(PaperNetwork, design),
            partial(paper.make_paper_batch, config=design),
            paper_loss,
            paper.paper_optimisers,
            paper.validate_paper,
            paper.save_paper,
            paper.load_paper,
            partial(paper.pretrain_encoder, family=config.family),
        )
    return Recipe(
        partial(Denoiser, design),
        partial(make_batch, kind=design.kind),
        training_loss,
        muon_and_adamw,
        validate,
        save_weights,
        partial(load_weights, kind=design.kind),
    )
