"""Reading generated sheets as a user would, to measure the reader and to fit its confidence."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import shapely
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.geometry import polygon
from pf_cad.model import SURE_CONFIDENCE, Source
from pf_cad.profile import Profile
from pf_cad.recognise.confidence import FORMAT, VERSION
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.survey import JobContext, recognise_rooms
from pf_cad.recognise.vocabulary import Vocabulary
from pf_cad_training.data.corpus import Plan
from pf_cad_training.data.sheets import generate_sheet
from pf_cad_training.data.sheets.canvas import LAYERS, ROLES, shape_of

SAME_ROOM = 0.85  # of a room's area, that must be read as that room
SMALLEST_JUDGED = 2.0  # square metres; whether a cupboard is a room is a matter of taste
LAYERINGS = ("named", "coded", "single")


class Trial(NamedTuple):
    """The outcome of reading one sheet."""

    layering: str  # one of LAYERINGS
    signs: dict[
        str, float
    ]  # empty if the sheet was refused, or has only outlines and plain figures
    true: int  # how many rooms it has
    missed: int
    invented: int

    @property
    def is_right(self) -> bool:
        """Whether every room was read, and nothing else."""
        return not self.missed and not self.invented


def read_generated(seed: str, plans: Sequence[Plan] = ()) -> Trial:
    """Draw a sheet, read it, and compare the rooms with the truth."""
    drawn, layering = generate_sheet(seed, plans), Random(seed).choice(LAYERINGS)
    true = shapely.buffer([shape_of(ring) for ring in drawn.rooms], 0)
    sheet = Sheet.of(relayered(drawn.drawing, layering), Vocabulary(Profile()))
    count = int((shapely.area(true) > SMALLEST_JUDGED).sum())
    try:
        survey = recognise_rooms(sheet, Source(Path(seed), "", "dxf"), JobContext("", "m"))
    except InputError:
        return Trial(layering, {}, count, count, 0)
    found = shapely.polygons(shapely.get_exterior_ring([*map(polygon, survey.pieces)]))
    common = shapely.area(shapely.intersection(true[:, None], found, grid_size=1e-4))
    # Whether an archway parts two rooms is a matter of taste, so a room may be read in parts.
    has_door = np.array([any(o.kind != "window" for o in p.openings) for p in survey.pieces])
    is_part = common > SAME_ROOM * shapely.area(found)
    is_part &= has_door | (common > SAME_ROOM * shapely.area(true)[:, None])
    missed = (common * is_part).sum(1) < SAME_ROOM * shapely.area(true)
    missed &= shapely.area(true) > SMALLEST_JUDGED
    invented = ~is_part.any(0) & (shapely.area(found) > SMALLEST_JUDGED)
    reading = survey.sources[0].reading
    assert reading
    return Trial(
        layering,
        dict(reading.signs),
        count,
        int(missed.sum()),
        int(invented.sum()),
    )


def relayered(drawing: Drawing, layering: str) -> Drawing:
    """A generated drawing on layers that are named for their roles, or coded, or all one."""
    known = {"contents": "furniture", "annotation": "notes"}
    names = {
        "named": {
            layer: f"{known.get(role, role)} {n}" for n, (layer, role) in enumerate(ROLES.items())
        },
        "coded": {layer: f"Z{number}" for number, layer in enumerate(LAYERS)},
        "single": dict.fromkeys(LAYERS, "0"),
    }[layering]
    strokes = tuple(replace(stroke, layer=names[stroke.layer]) for stroke in drawing.strokes)
    return replace(
        drawing, strokes=strokes, labels=tuple(replace(each, layer="0") for each in drawing.labels)
    )


def fit_confidence(trials: Sequence[Trial]) -> dict[str, float]:
    """The weights of a logistic regression in which no sign can raise the confidence."""
    read = [trial for trial in trials if trial.signs]
    features = np.array([[1, *trial.signs.values()] for trial in read])
    outcomes = np.array([trial.is_right for trial in read])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ weights
        loss = -log_expit(np.where(outcomes, odds, -odds)).sum() + weights[1:] @ weights[1:] / 2
        return loss, (expit(odds) - outcomes) @ features + np.r_[0, weights[1:]]

    bounds = [(None, None), *[(None, 0)] * (features.shape[1] - 1)]
    fitted = minimize(loss_and_gradient, np.zeros(features.shape[1]), jac=True, bounds=bounds).x
    return dict(zip(("bias", *read[0].signs), fitted.round(3).tolist(), strict=True))


def as_file(weights: dict[str, float]) -> bytes:
    """The content of the file that `pf_cad.recognise.confidence` reads."""
    return (
        json.dumps({"format": FORMAT, "version": VERSION, "weights": weights}, indent=1) + "\n"
    ).encode()


def figures(trials: Sequence[Trial], weights: dict[str, float]) -> dict[str, object]:
    """How well sheets were read by layering, and how often each band of confidence is right."""
    right = np.array([trial.is_right for trial in trials])
    odds = [
        weights["bias"] + sum(weights[k] * v for k, v in t.signs.items()) if t.signs else -np.inf
        for t in trials
    ]
    chances, result = expit(odds), dict[str, object]()
    for layering in LAYERINGS:
        own = [trial for trial in trials if trial.layering == layering]
        rooms = max(sum(trial.true for trial in own), 1)
        result[layering] = {
            "sheets": len(own),
            "sheets_right": sum(trial.is_right for trial in own),
            "rooms_found": round(1 - sum(trial.missed for trial in own) / rooms, 3),
            "invented_a_room": round(sum(trial.invented for trial in own) / rooms, 3),
        }
    for low, high in ((0, 0.5), (0.5, SURE_CONFIDENCE), (SURE_CONFIDENCE, 1.01)):
        within = (chances >= low) & (chances < high) & [bool(each.signs) for each in trials]
        result[f"confidence from {low}"] = {
            "sheets": int(within.sum()),
            "right": int(right[within].sum()),
            "expected": round(float(chances[within].sum()), 1),
        }
    return result
