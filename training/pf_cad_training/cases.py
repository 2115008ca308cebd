"""Puzzles with known answers: true plans, surveyed with noise and scattered."""

from dataclasses import dataclass

import numpy as np
import shapely

from pf_cad.geometry import as_point, as_pose, ring_of
from pf_cad.model import ROOM_TYPES, Opening, Piece, Survey
from pf_cad.shapes import OPENING_KINDS, Shapes
from pf_cad_training.corpus import Corpus, Plan
from pf_cad_training.noise import Conditions, survey


@dataclass(frozen=True)
class Case:
    survey: Survey  # shuffled, and each room at any angle
    truth: Plan  # the same rooms, in the same order, in their true places


def make_case(plan: Corpus, conditions: Conditions, rng: np.random.Generator) -> Case:
    measured = _pieces(survey(plan, conditions, rng).shapes, rng)
    truth = tuple(measured[number] for number in rng.permutation(len(measured)))
    turns = np.exp(2j * np.pi * rng.random(len(truth)))
    loose = (p.moved(as_pose(turns[number], 100 * number + 0j)) for number, p in enumerate(truth))
    return Case(Survey(tuple(loose)), truth)


def _pieces(shapes: Shapes, rng: np.random.Generator) -> list[Piece]:
    halves = shapes.opening_directions * shapes.opening_widths / 2
    openings = [
        Opening(OPENING_KINDS[kind], as_point(centre - half), as_point(centre + half))
        for kind, centre, half in zip(
            shapes.opening_kinds, shapes.opening_centres, halves, strict=True
        )
    ]
    pieces = []
    for number, corners in enumerate(np.split(shapes.corners, shapes.first_corners[1:])):
        outline = tuple(map(as_point, np.roll(corners, rng.integers(len(corners)))))
        if not (shape := shapely.Polygon(outline)).is_valid:  # errors made a thin stub cross itself
            outline = ring_of(max(shapely.get_parts(shape.buffer(0)), key=shapely.area).exterior)
        own = rng.permutation(np.flatnonzero(shapes.opening_pieces == number))
        kind = ROOM_TYPES[shapes.room_types[number]]
        pieces.append(Piece(str(number + 1), outline, tuple(openings[i] for i in own), type=kind))
    return pieces
