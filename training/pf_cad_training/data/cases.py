"""Cases to solve, with known answers: true plans that were surveyed with noise, and scattered."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_point, as_pose, ring_of
from pf_cad.geometry.packed import OPENING_KINDS, Shapes
from pf_cad.model import ROOM_TYPES, Opening, Piece, Survey
from pf_cad_training.data.corpus import Corpus, Plan
from pf_cad_training.data.noise import Conditions, simulate_survey

ROOM_SPACING = 100.0  # metres between scattered rooms


@dataclass(frozen=True)
class Case:
    """A survey to solve, with its answer."""

    survey: Survey  # shuffled, and each room at any angle
    truth: Plan  # the same rooms, in the same order, in their true places


def make_case(plan: Corpus, conditions: Conditions, rng: np.random.Generator) -> Case:
    """A corpus of one plan, surveyed under these conditions and scattered."""
    return _shuffled_case(
        _unpack_rooms(simulate_survey(plan, conditions, rng).shapes, rng), rng, ROOM_SPACING
    )


def scattered(fragments: Plan, rng: np.random.Generator) -> Case:
    """Fragments shuffled, turned and laid apart.

    The corner at which an outline starts would give its turn away, so that is drawn afresh too.
    """
    starts = [rng.integers(len(piece.outline)) for piece in fragments]
    rolled = [
        replace(piece, outline=piece.outline[start:] + piece.outline[:start])
        for piece, start in zip(fragments, starts, strict=True)
    ]
    reach = max(abs(as_complex(piece.outline)).max() for piece in fragments)
    return _shuffled_case(rolled, rng, 3 * reach)


def _shuffled_case(pieces: list[Piece], rng: np.random.Generator, spacing: float) -> Case:
    truth = tuple(pieces[number] for number in rng.permutation(len(pieces)))
    turns = np.exp(2j * np.pi * rng.random(len(truth)))
    loose = (p.moved(as_pose(turns[n], spacing * n + 0j)) for n, p in enumerate(truth))
    return Case(Survey(tuple(loose)), truth)


def _unpack_rooms(shapes: Shapes, rng: np.random.Generator) -> list[Piece]:
    """Packed rooms as pieces, each with a random first corner and order of openings."""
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
