"""What the one training loop needs to know of a network: ours, or the paper's."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.weights import load_weights, save_weights
from pf_cad_training.data.corpus import Corpus
from pf_cad_training.engine.optimisers import make_optimisers
from pf_cad_training.tasks.denoiser.batches import make_batch
from pf_cad_training.tasks.denoiser.config import TrainConfig
from pf_cad_training.tasks.denoiser.loss import training_loss
from pf_cad_training.tasks.denoiser.validation import validate
from pf_cad_training.tasks.paper import training as paper
from pf_cad_training.tasks.paper.config import PaperConfig
from pf_cad_training.tasks.paper.diffusion import paper_loss
from pf_cad_training.tasks.paper.network import PaperNetwork


class Recipe(NamedTuple):
    """A network and a batch are of the recipe's own types."""

    network: Callable[[], Any]
    batch: Callable[[Corpus, np.random.Generator], Any]
    loss: Callable[[Any, Any], Tensor]
    optimisers: Callable[[Any], list[torch.optim.Optimizer]]
    validate: Callable[[Any, list[Any], torch.device], dict[str, float]]
    save: Callable[[Path, Any, dict[str, Any]], None]
    load: Callable[[Path], Any]
    pretrain: Callable[[Any], None] = lambda network: None


def recipe_for(config: TrainConfig) -> Recipe:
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
        make_optimisers,
        validate,
        save_weights,
        partial(load_weights, kind=design.kind),
    )
