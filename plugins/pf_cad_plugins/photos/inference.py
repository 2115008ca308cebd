"""The learned model of layouts: its file, running it on views, and refusing what is no room."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pf_cad.errors import InputError
from pf_cad.files import kept_until_changed
from pf_cad.model import Note
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.photos.backbone import NoBackbone, load_backbone, mean_features
from pf_cad_plugins.photos.boxes import Box, best_box
from pf_cad_plugins.photos.evidence import Cues, Evidence, Weights
from pf_cad_plugins.photos.geometric_context import Labeller
from pf_cad_plugins.photos.lines import lengths_of
from pf_cad_plugins.photos.views import View

FEWEST_LINES = 12
MIN_ALIGNED, DOUBTFULLY_ALIGNED = 0.33, 0.45  # of the lines' length, along the room's axes
MIN_SIMILARITY = 0.3  # to rendered rooms, as a cosine; real rooms have about 0.65
NO_ROOM = "give a photo from inside one, with a corner in view"

SHIPPED = Path(__file__).with_name("layout.safetensors")
FORMAT, VERSION = "layout weights", 1


class Model(NamedTuple):
    """All that was learned about layouts, apart from the backbone."""

    labeller: Labeller
    boxes: dict[str, np.ndarray]  # the structured SVM's weights, for each set of cues
    usual: Tensor  # the mean gist of the rendered rooms


class Settings(NamedTuple):
    """Which cues to use, and which file of weights in place of the shipped one."""

    cues: Cues = "all"
    weights: Path | None = None


class ScoredView(NamedTuple):
    """A view with its features and their weights, which together score any box."""

    view: View
    evidence: Evidence
    weights: Weights
    context: np.ndarray | None  # the labeller's probabilities, unless only lines are used

    def best_box(self, face_scores: np.ndarray | None = None) -> Box:
        """The box with the highest score. `face_scores` are as for `Evidence.tables`."""
        return Box.at(best_box(self.evidence.tables(self.weights, face_scores)))


def check_lines(count: int) -> None:
    """Raise `InputError` if so few lines cannot show a room."""
    if count < FEWEST_LINES:
        raise InputError(f"has too few straight lines ({count}) to show a room; {NO_ROOM}")


def score_views(views: Sequence[View], settings: Settings) -> tuple[list[ScoredView], list[Note]]:
    """The evidence in each of one picture's views, which must be of one size, and any doubts.

    Without the backbone, it uses only the lines, and says so.
    """
    notes = _alignment_notes(views)
    model, cues = load_model(settings.weights or SHIPPED), settings.cues
    contexts: list[np.ndarray | None] = [None] * len(views)
    if cues == "all":
        try:
            contexts = list(_geometric_context(views, model))
        except NoBackbone as error:
            cues = "lines"
            notes.append(Note("lines-only", f"{error}, so only the lines were used", review=True))
    scored = []
    for view, context in zip(views, contexts, strict=True):
        evidence = Evidence(view, cues, context)
        scored.append(ScoredView(view, evidence, evidence.shaped(model.boxes[cues]), context))
    return scored, notes


def _alignment_notes(views: Sequence[View]) -> list[Note]:
    """A doubt if few lines run along the room's axes. Fewer still raise `InputError`."""
    lengths = np.concatenate([lengths_of(view.lines) for view in views])
    aligned = lengths[np.concatenate([view.line_axes for view in views]) >= 0].sum() / lengths.sum()
    if aligned < MIN_ALIGNED:
        raise InputError(
            f"shows no room, as its lines do not run in three square directions; {NO_ROOM}"
        )
    if aligned < DOUBTFULLY_ALIGNED:
        cause = f"only {aligned:.0%} of its lines run with the walls, which may not be square"
        return [Note("few-lines", cause, review=True)]
    return []


def _geometric_context(views: Sequence[View], model: Model) -> np.ndarray:
    """The labeller's probabilities for each view. A picture unlike any room raises `InputError`."""
    features = load_backbone()(np.stack([view.for_backbone() for view in views]))
    gist = mean_features(features)
    if gist @ model.usual < MIN_SIMILARITY * gist.norm() * model.usual.norm():
        raise InputError(f"shows no room; {NO_ROOM}")
    maps = np.stack([np.concatenate([view.orientations, view.line_map], 2) for view in views])
    return model.labeller.chances(features, maps, np.stack([view.rays for view in views]))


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
