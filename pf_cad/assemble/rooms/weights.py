"""The learned weights of the score of rooms and of its confidence, and their JSON file."""

import copy
import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pf_cad.assemble.common.confidence import Calibration
from pf_cad.assemble.rooms.problem import SETTINGS, Setting
from pf_cad.assemble.rooms.terms import (
    CLUE_TERMS,
    KNOTS,
    LATER_TERMS,
    UNFITTED_CLUE_WEIGHT,
    Term,
    knots_of,
)
from pf_cad.errors import InputError
from pf_cad.files import kept_until_changed, read_bytes
from pf_cad.weights import check_header

SHIPPED_WEIGHTS = Path(__file__).with_name("score.json")
GEOMETRIC_FILE = "geometric.json"  # its name in a folder that `pfcad fit-score` wrote
FORMAT, VERSION = "room score", 3
FEATURE_COUNTS = {"room": 18, "plan": 3}  # of the confidence model's two regressions


class Curves(NamedTuple):
    """The height of every knot, for each of the three uses of the score."""

    doors: np.ndarray  # in a beam that joins by doors alone
    walls: np.ndarray  # in a beam that joins by walls too
    final: np.ndarray  # for whole plans, after adjustment


@dataclass(frozen=True)
class ScoreWeights:
    """The score's curves for each setting, and the calibration of its confidence."""

    curves: dict[Setting, Curves]  # for each of SETTINGS
    calibration: Calibration

    @staticmethod
    def load(path: Path = SHIPPED_WEIGHTS) -> "ScoreWeights":
        """Read a file that `pfcad fit-score` wrote. The default is fitted for geometry alone."""
        return _load(path)

    def with_heights(self, heights: Mapping[Term, Sequence[float]]) -> "ScoreWeights":
        """These weights with new heights at some terms' `KNOTS`, in every setting and use."""
        curves = copy.deepcopy(self.curves)
        for row in itertools.chain.from_iterable(curves.values()):
            for term, values in heights.items():
                row[knots_of(term)] = values
        return ScoreWeights(curves, self.calibration)

    def as_json(self) -> str:
        """The text of a file that `load` reads."""
        rows = {f"confidence.{name}": fit for name, fit in self.calibration._asdict().items()}
        for setting, curves in self.curves.items():
            for use, heights in curves._asdict().items():
                rows |= {_key(setting, use, term): heights[knots_of(term)] for term in Term}
        lines = [f' "format": "{FORMAT}"', f' "version": {VERSION}']
        lines += [f' "{name}": {(row.round(3) + 0).tolist()}' for name, row in rows.items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"


def geometric_weights(folder: Path | None = None) -> ScoreWeights:
    """The weights for a search without a model: from a folder of `fit-score`, or as shipped."""
    return ScoreWeights.load(folder / GEOMETRIC_FILE if folder else SHIPPED_WEIGHTS)


@kept_until_changed
def _load(path: Path) -> ScoreWeights:
    content = read_bytes(path)
    try:
        rows = {"format": FORMAT, **json.loads(content)}  # release 0.1.0 wrote only the version
        check_header(path, rows, FORMAT, VERSION, "pfcad fit-score", oldest=2)
        if rows["version"] == 2:
            _upgrade(rows)

        def row(key: str, length: int) -> np.ndarray:
            return np.asarray_chkfinite(rows[key], float).reshape(length)

        def heights(setting: Setting, use: str) -> np.ndarray:
            return np.concatenate([row(_key(setting, use, t), len(KNOTS[t])) for t in Term])

        curves = {s: Curves(*(heights(s, use) for use in Curves._fields)) for s in SETTINGS}
        fits = {name: row(f"confidence.{name}", count) for name, count in FEATURE_COUNTS.items()}
    except (KeyError, TypeError, ValueError) as error:
        cure = "give one that `pfcad fit-score` wrote"
        raise InputError(f"{path}: is damaged, or is not a {FORMAT} file; {cure}") from error
    return ScoreWeights(curves, Calibration(**fits))


def _upgrade(rows: dict[str, Any]) -> None:
    """Add the later terms and setting to a file of version 2, so that it scores as it did."""
    for setting, use in itertools.product(("home", "doorless", "large"), Curves._fields):
        for term in LATER_TERMS:
            height = UNFITTED_CLUE_WEIGHT if term in CLUE_TERMS else 0.0
            rows[_key(setting, use, term)] = [height] * len(KNOTS[term])
        overlap = rows[_key(setting, use, Term.OVERLAP)]
        rows[_key(setting, use, Term.OVERLAP_OF_CAPTURES)] = overlap
    for use, term in itertools.product(Curves._fields, Term):
        rows[_key("once", use, term)] = rows[_key("home", use, term)]
    rows["confidence.room"] += [0.0] * 4  # for the setting "once", and for a sketch


def _key(setting: str, use: str, term: Term) -> str:
    """The key of one curve. The file format has words of its own for two of our terms."""
    name = term.name.lower().replace("component", "island").replace("clearance", "outlook")
    return f"{setting}.{use}.{name}"
