"""The learned models of the score of fragments, which are small perceptrons, and their file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.confidence import Calibration
from pf_cad.assemble.fragments.problem import SETTINGS, Setting
from pf_cad.errors import InputError
from pf_cad.files import kept_until_changed
from pf_cad.weights import arrays_as_bytes, read_arrays

SCORE_FILE = "score.safetensors"  # here, and in a folder that `pfcad fit-fragments` wrote
FORMAT, VERSION = "fragment score", 1
STORED_PARTS = ("pairs", "judge", "calibration")  # the file's names for the fields of a ScoreModel

Perceptron = tuple[np.ndarray, ...]  # for each layer, its weights with a last row of biases


class ScoreModel(NamedTuple):
    """What has been learned about fragments with straight edges, or with curved ones."""

    pairs: Perceptron  # gives a pairing's log-odds of being right, and the wear on its seam
    reranker: Perceptron  # gives, for a piece of a layout, its share of the score, odds and wear
    calibration: Calibration


def apply(perceptron: Perceptron, values: np.ndarray) -> np.ndarray:
    """The outputs of a multilayer perceptron with ReLU activations, for each row of inputs."""
    for number, layer in enumerate(perceptron):
        values = (np.maximum(values, 0) if number else values) @ layer[:-1] + layer[-1]
    return values.astype(float)


def score_models(folder: Path | None = None) -> dict[Setting, ScoreModel]:
    """The model for each `Jigsaw.setting`: from a folder of `fit-fragments`, or as shipped."""
    return _load((folder or Path(__file__).parent) / SCORE_FILE)


def score_model_bytes(models: dict[Setting, ScoreModel]) -> bytes:
    """The content of a file that `score_models` reads."""
    arrays = {
        f"{setting}.{name}.{number}": array.astype(np.float32)
        for setting, model in models.items()
        for name, part in zip(STORED_PARTS, model, strict=True)
        for number, array in enumerate(part)
    }
    return arrays_as_bytes(arrays, {"format": FORMAT, "version": VERSION})


@kept_until_changed
def _load(path: Path) -> dict[Setting, ScoreModel]:
    arrays, _ = read_arrays(path, FORMAT, VERSION, "pfcad fit-fragments")

    def part(prefix: str) -> Perceptron:
        if layers := tuple(arrays[key] for key in sorted(arrays) if key.startswith(prefix)):
            return layers
        raise InputError(f"{path}: lacks {prefix}; give a file that `pfcad fit-fragments` wrote")

    def model(setting: Setting) -> ScoreModel:
        pairs, reranker, calibration = (part(f"{setting}.{name}") for name in STORED_PARTS)
        return ScoreModel(pairs, reranker, Calibration(*calibration))

    return {setting: model(setting) for setting in SETTINGS}
