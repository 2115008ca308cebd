"""The file that holds the labeller, and the weights of a box's features for each set of cues."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pf_cad.files import kept_until_changed
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.photos.labeller import Labeller

SHIPPED = Path(__file__).with_name("layout.safetensors")
FORMAT, VERSION = "layout weights", 1


class Model(NamedTuple):
    """All that was learned about layouts, apart from the backbone."""

    labeller: Labeller
    boxes: dict[str, np.ndarray]  # the structured SVM's weights, for each set of cues
    usual: Tensor  # the mean gist of the rendered rooms


def save_model(path: Path, model: Model, training: dict[str, Any]) -> None:
    """Write a model, with a record of how it was trained."""
    tensors = model.labeller.state_dict() | {
        f"box/{cues}": torch.tensor(each) for cues, each in model.boxes.items()
    }
    tensors["usual"] = model.usual
    save_tensors(path, tensors, {"format": FORMAT, "version": VERSION, "training": training})


@kept_until_changed
def load_model(path: Path) -> Model:
    """The model in a file of weights, ready for inference."""
    tensors, _ = load_tensors(path, FORMAT, VERSION)
    labeller = Labeller()
    names = [name for name in tensors if name.startswith("box/")]
    boxes = {name.removeprefix("box/"): tensors.pop(name).numpy() for name in names}
    usual = tensors.pop("usual")
    labeller.load_state_dict(tensors)
    return Model(labeller.eval(), boxes, usual)
