"""Cases to solve, with known answers: true plans that were surveyed with noise, and scattered."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_point, as_pose, nearest_edges, ring_of
from pf_cad.geometry.packed import OPENING_KINDS
from pf_cad.geometry.records import HINGES, SWINGS
from pf_cad.model import ROOM_TYPES, Opening, Piece, Pose, Survey
from pf_cad_training.data.corpus import Corpus, Plan
from pf_cad_training.data.noise import simulate_survey
from pf_cad_training.data.survey.clues import Clues, DoorRecords, door_records, drawn_poses
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.data.survey.draft import Surveyed
from pf_cad_training.data.survey.names import room_names

ROOM_SPACING = 100.0  # metres between scattered rooms
SHORTEST_STUB = 0.25  # metres; a guess that ends nearer than this to a corner runs up to it


@dataclass(frozen=True)
class Case:
    """A survey to solve, with its answer."""

    survey: Survey  # shuffled, and each room moved
    truth: Plan  # the same rooms, in the same order, in their true places
    homes: tuple[int, ...]  # the building of each; how two buildings lie to each other is free


def make_case(
    plans: Corpus, conditions: Conditions, rng: np.random.Generator, clues: Clues | None = None
) -> Case:
    """The plans of one job, surveyed under these conditions, and laid out with these clues."""
    clues = clues or Clues.named()
    job = simulate_survey(plans, conditions, rng)
    # Each clue has a stream of its own, so the same rooms can be tried with it and without.
    for_doors, for_names, for_layout = rng.spawn(3)
    rooms = _unpack_rooms(job, door_records(job, clues, for_doors), rng)
    names = room_names(plans, job, clues, for_names)
    errors = job.wall_errors.tolist() if clues.errors_stated[0] else [None] * len(rooms)
    rooms = [
        replace(room, name=name, error=error)
        for room, name, error in zip(rooms, names, errors, strict=True)
    ]
    poses = None
    if clues.layout[0] != "scattered":
        turns, places = drawn_poses(job, clues, for_layout)
        poses = list(map(as_pose, turns, places - job.shapes.centres * turns))
    return _shuffled_case(rooms, job.homes, rng, ROOM_SPACING, poses)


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
    return _shuffled_case(rolled, np.zeros(len(rolled), int), rng, 3 * reach)


def _shuffled_case(
    pieces: list[Piece],
    homes: np.ndarray,
    rng: np.random.Generator,
    spacing: float,
    poses: list[Pose] | None = None,
) -> Case:
    """The pieces in a random order, each moved by its pose, or else to any angle in a row."""
    order = rng.permutation(len(pieces))
    turns = np.exp(2j * np.pi * rng.random(len(pieces)))
    loose = (
        pieces[number].moved(poses[number] if poses else as_pose(turns[n], spacing * n + 0j))
        for n, number in enumerate(order)
    )
    truth = tuple(pieces[number] for number in order)
    return Case(Survey(tuple(loose)), truth, tuple(homes[order].tolist()))


def _unpack_rooms(job: Surveyed, records: DoorRecords, rng: np.random.Generator) -> list[Piece]:
    """Packed rooms as pieces, each with a random first corner and order of openings."""
    shapes, guessed = job.shapes, job.guessed
    halves = shapes.opening_directions * shapes.opening_widths / 2
    openings = [
        Opening(
            OPENING_KINDS[kind],
            as_point(centre - half),
            as_point(centre + half),
            hinge=HINGES[hinge],
            swing=SWINGS[swing],
            reveal=None if np.isnan(reveal) else float(reveal),
            number=f"D{mark:02}" if mark else "",
        )
        for kind, centre, half, swing, hinge, reveal, mark in zip(
            shapes.opening_kinds, shapes.opening_centres, halves, *records, strict=True
        )
    ]
    pieces = []
    for number, corners in enumerate(np.split(shapes.corners, shapes.first_corners[1:])):
        outline = tuple(map(as_point, np.roll(corners, rng.integers(len(corners)))))
        if not (shape := shapely.Polygon(outline)).is_valid:  # errors made a thin stub cross itself
            outline = ring_of(max(shapely.get_parts(shape.buffer(0)), key=shapely.area).exterior)
        own = rng.permutation(np.flatnonzero(shapes.opening_pieces == number))
        kind = ROOM_TYPES[shapes.room_types[number]]
        piece = Piece(str(number + 1), outline, tuple(openings[i] for i in own), type=kind)
        for guess in np.flatnonzero(shapes.corner_pieces[guessed.edges] == number):
            piece = _with_unmeasured(piece, guessed.centres[guess], guessed.widths[guess])
        pieces.append(piece)
    return pieces


def _with_unmeasured(piece: Piece, centre: complex, width: float) -> Piece:
    """The piece in which this stretch of the outline is an edge of its own, and not measured."""
    corners = as_complex(piece.outline)
    edges = np.roll(corners, -1) - corners
    edge = int(nearest_edges(np.array([centre]), corners, edges)[0])
    start, length = corners[edge], abs(edges[edge])
    along = edges[edge] / length
    low, high = ((centre - start) / along).real + np.array([-width, width]) / 2
    before = [as_point(start + along * low)] if low > SHORTEST_STUB else []
    after = [as_point(start + along * high)] if high < length - SHORTEST_STUB else []
    others = (each + (each > edge) * len(before + after) for each in piece.unmeasured_edges)
    return replace(
        piece,
        outline=(*piece.outline[: edge + 1], *before, *after, *piece.outline[edge + 1 :]),
        unmeasured_edges=tuple(sorted({*others, edge + len(before)})),
    )
