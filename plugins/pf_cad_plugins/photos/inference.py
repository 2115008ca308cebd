"""What the learned models make of views, and whether they show a room at all."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pf_cad.errors import InputError
from pf_cad.model import Note
from pf_cad_plugins.photos.backbone import NoBackbone, gist_of, load_backbone
from pf_cad_plugins.photos.evidence import Cues, Evidence, Weights
from pf_cad_plugins.photos.lines import lengths_of
from pf_cad_plugins.photos.views import View
from pf_cad_plugins.photos.weights import SHIPPED, load_model

FEWEST_LINES = 12
LEAST_ALIGNED, DOUBTFULLY_ALIGNED = 0.33, 0.45  # of the lines' length, along the room's axes
LEAST_LIKENESS = 0.3  # to rendered rooms, as a cosine; real rooms have about 0.65
NO_ROOM = "give a photo from inside one, with a corner in view"


class Settings(NamedTuple):
    cues: Cues = "all"
    weights: Path | None = None


class Judged(NamedTuple):
    view: View
    evidence: Evidence
    weights: Weights
    context: np.ndarray | None  # the labeller's chances


def check_lines(count: int) -> None:
    if count < FEWEST_LINES:
        raise InputError(f"has too few straight lines ({count}) to show a room; {NO_ROOM}")


def judge(views: Sequence[View], settings: Settings) -> tuple[list[Judged], list[Note]]:
    """The views must be of one size."""
    lengths = np.concatenate([lengths_of(view.lines) for view in views])
    aligned = lengths[np.concatenate([view.line_axes for view in views]) >= 0].sum() / lengths.sum()
    if aligned < LEAST_ALIGNED:
        raise InputError(
            f"shows no room, as its lines do not run in three square directions; {NO_ROOM}"
        )
    cause = f"only {aligned:.0%} of its lines run with the walls, which may not be square"
    notes = [Note("few-lines", cause, review=True)] * bool(aligned < DOUBTFULLY_ALIGNED)
    model, cues = load_model(settings.weights or SHIPPED), settings.cues
    contexts: list[np.ndarray | None] = [None] * len(views)
    try:
        if cues == "all":
            features = load_backbone()(np.stack([view.for_backbone() for view in views]))
            gist = gist_of(features)
            if gist @ model.usual < LEAST_LIKENESS * gist.norm() * model.usual.norm():
                raise InputError(f"shows no room; {NO_ROOM}")
            maps = np.stack(
                [np.concatenate([view.orientations, view.line_map], 2) for view in views]
            )
            contexts = list(
                model.labeller.chances(features, maps, np.stack([v.rays for v in views]))
            )
    except NoBackbone as error:
        cues = "lines"
        notes.append(Note("lines-only", f"{error}, so only the lines were used", review=True))
    judged = []
    for view, context in zip(views, contexts, strict=True):
        evidence = Evidence(view, cues, context)
        judged.append(Judged(view, evidence, evidence.shaped(model.boxes[cues]), context))
    return judged, notes
