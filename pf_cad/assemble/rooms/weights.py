"""What a solver has learned about scores and confidence, and the JSON file that holds it."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from pf_cad.assemble.common.confidence import Calibration
from pf_cad.assemble.rooms.problem import Setting
from pf_cad.assemble.rooms.terms import Term, knots_of
from pf_cad.errors import InputError

GEOMETRIC_WEIGHTS = Path(__file__).with_name("score.json")
SCORE_VERSION = 2
SETTINGS: tuple[Setting, ...] = get_args(Setting)


def check_score_version(path: Path, found: object, version: int) -> None:
    """Another version's numbers would load without an error, and mean something else."""
    if str(found) != str(version):
        cause = f"is a score file of version {found}" if found else "is not a score file"
        cure = "fit it again, or use the pfcad that wrote it"
        raise InputError(f"{path}: {cause}, and this pfcad reads version {version}; {cure}")


def _key(term: Term) -> str:
    """The name that the file format gives a term."""
    return "island" if term is Term.COMPONENT else term.name.lower()


class Curves(NamedTuple):
    """The height of every knot."""

    doors: np.ndarray  # for parts of plans, as the joints alone place them, if no door is lost
    walls: np.ndarray  # the same, if some are
    final: np.ndarray  # for whole plans, after adjustment


@dataclass(frozen=True)
class ScoreWeights:
    curves: dict[Setting, Curves]
    calibration: Calibration

    @staticmethod
    @cache
    def load(path: Path = GEOMETRIC_WEIGHTS) -> "ScoreWeights":
        numbers = json.loads(path.read_text(encoding="utf-8"))
        check_score_version(path, numbers.get("version"), SCORE_VERSION)

        def heights(name: str) -> np.ndarray:
            return np.concatenate([numbers[f"{name}.{_key(t)}"] for t in Term], dtype=float)

        curves = {s: Curves(*(heights(f"{s}.{use}") for use in Curves._fields)) for s in SETTINGS}
        fits = (np.array(numbers[f"confidence.{name}"]) for name in Calibration._fields)
        return ScoreWeights(curves, Calibration(*fits))

    def as_json(self) -> str:
        rows = {f"confidence.{name}": fit for name, fit in self.calibration._asdict().items()}
        for setting, curves in self.curves.items():
            for use, heights in curves._asdict().items():
                rows |= {f"{setting}.{use}.{_key(t)}": heights[knots_of(t)] for t in Term}
        lines = [f' "{name}": {(row.round(3) + 0).tolist()}' for name, row in rows.items()]
        return "{\n" + ",\n".join([f' "version": {SCORE_VERSION}', *lines]) + "\n}\n"
