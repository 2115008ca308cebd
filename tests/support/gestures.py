"""Gestures on a plan under correction, with rooms called by their names."""

import math
from functools import partial

import numpy as np

import pf_cad
from pf_cad import Pose, Survey
from pf_cad.correcting import Editor, Step
from pf_cad.pipeline.read import Reading


def opened(pieces, **options):
    """An editor of these pieces, and its first draft."""
    editor = Editor(Reading(Survey(tuple(pieces)), [], []), partial(pf_cad.arrange, **options))
    return editor, editor.draft_of(Step())


def places(draft):
    """Each piece where the draft has it, by its name or else its id."""
    return {piece.name or piece.id: piece for piece in draft.arrangement.placed(draft.survey)}


def middle(piece):
    """The mean of a piece's corners."""
    return np.mean(piece.outline, 0).tolist()


def onto(draft, name, other, miss=(0.3, -0.2), degrees=0):
    """The motion that drops one room about where another lies, after a turn."""
    (x, y), (to_x, to_y) = (middle(places(draft)[each]) for each in (name, other))
    return Pose(-x, -y).then(Pose(to_x + miss[0], to_y + miss[1], math.radians(degrees)))


def moved(before, after, by=0.1):
    """The names of the pieces that lie further apart than this in two drafts."""
    old, new = places(before), places(after)
    return {
        n for n in old if n in new and abs(np.subtract(old[n].outline, new[n].outline)).max() > by
    }
