"""What has been learned about fragments: small perceptrons, and the file that holds them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import safetensors.numpy

from pf_cad.assemble.common.confidence import Calibration
from pf_cad.assemble.fragments.problem import Setting
from pf_cad.assemble.rooms.weights import check_score_version

SHIPPED_SCORE = Path(__file__).with_name("score.safetensors")
VERSION_KEY, SCORE_VERSION = "pfcad-fragment-score", 1
SETTINGS: tuple[Setting, ...] = get_args(Setting)

Perceptron = tuple[np.ndarray, ...]  # for each layer, its weights with a last row of biases


def apply(perceptron: Perceptron, values: np.ndarray) -> np.ndarray:
    for number, layer in enumerate(perceptron):
        values = (np.maximum(values, 0) if number else values) @ layer[:-1] + layer[-1]
    return values.astype(float)


class ScoreModel(NamedTuple):
    """For one setting."""

    pairs: Perceptron  # a pairing's log-odds of being right, and the wear on its seam
    reranker: Perceptron  # for a piece of a layout: its share of the score, its odds, and the wear
    calibration: Calibration


@cache
def load_score_models(path: Path = SHIPPED_SCORE) -> dict[Setting, ScoreModel]:
    with safetensors.safe_open(path, "np") as file:
        check_score_version(path, (file.metadata() or {}).get(VERSION_KEY), SCORE_VERSION)
    arrays = safetensors.numpy.load_file(path)

    def part(name: str) -> Perceptron:
        return tuple(arrays[key] for key in sorted(arrays) if key.startswith(name))

    return {
        each: ScoreModel(
            part(f"{each}.pairs"), part(f"{each}.judge"), Calibration(*part(f"{each}.calib"))
        )
        for each in SETTINGS
    }


def score_model_bytes(score_model: dict[Setting, ScoreModel]) -> bytes:
    arrays = {
        f"{setting}.{name}.{number}": np.ascontiguousarray(array, np.float32)
        for setting, parts in score_model.items()
        for name, part in zip(("pairs", "judge", "calibration"), parts, strict=True)
        for number, array in enumerate(part)
    }
    return safetensors.numpy.save(arrays, {VERSION_KEY: str(SCORE_VERSION)})
