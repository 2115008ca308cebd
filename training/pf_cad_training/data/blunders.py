"""A blunder for a surveyed case: one length of one room is read wrongly."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from pf_cad.assemble.network.faces import parallel_faces
from pf_cad.geometry import as_complex, as_point, as_pose, fit_rigid, polygon, unit
from pf_cad.geometry.packed import THICKEST_WALL, Shapes, facing_openings, shapes_of
from pf_cad.model import Piece, Point
from pf_cad_training.data.cases import Case

ON_FACE = 0.05  # metres from a face, within which a point moves with it
SHORTEST_FACE, LEAST_DEPTH = 1.0, 1.5  # metres, of a room whose length may be read wrongly
REGULAR = 0.03  # metres, within which faces are in line, or a wall is of the usual thickness
PARALLEL = 0.95  # a cosine
CHECKS = 2  # with one, a blunder looks just like a thick wall or a step


def with_blunder(case: Case, size: float, rng: np.random.Generator) -> tuple[Case, str]:
    """The case with an end wall of one room moved in or out, and that room's id.

    The length is one that other rooms check in two independent ways. A case with no such length is
    left as it is, with no id.
    """
    shapes = shapes_of(case.truth)
    ties, owners = _ties(shapes), shapes.corner_pieces
    for edge in rng.permutation(len(owners)).tolist():
        number, outwards = owners[edge], -1j * complex(unit(shapes.edges[edge]))
        depths = ((shapes.corners + shapes.edges / 2 - shapes.corners[edge]) / outwards).real
        room, own = case.truth[number], depths[owners == number]
        is_end = own.max() < ON_FACE and -own.min() > LEAST_DEPTH
        if room.type == "balcony" or not is_end or abs(shapes.edges[edge]) < SHORTEST_FACE:
            continue
        if _checks(shapes, ties, (owners == number) & (depths > -ON_FACE), outwards) < CHECKS:
            continue
        wrong = _stretched(room, shapes.corners[edge], outwards, size * rng.choice([-1, 1]))
        ends = shapely.multipoints(
            [wrong.outline[0], *(o.start for o in wrong.openings), *(o.end for o in wrong.openings)]
        )
        if polygon(wrong).is_valid and polygon(wrong).buffer(ON_FACE).covers(ends):
            pieces, truth = list(case.survey.pieces), list(case.truth)
            pose = as_pose(*fit_rigid(as_complex(room.outline), as_complex(pieces[number].outline)))
            pieces[number], truth[number] = wrong.moved(pose), wrong
            survey = replace(case.survey, pieces=tuple(pieces))
            return Case(survey, tuple(truth), case.homes), room.id
    return case, ""


def _stretched(room: Piece, on_face: complex, outwards: complex, by: float) -> Piece:
    """The room with one face, and the openings in it, moved outwards."""

    def moved(point: Point, *with_points: Point) -> Point:
        depths = ((as_complex([point, *with_points]) - on_face) / outwards).real
        return as_point(complex(*point) + outwards * by * (depths.min() > -ON_FACE))

    openings = (
        replace(o, start=moved(o.start, o.end), end=moved(o.end, o.start)) for o in room.openings
    )
    return replace(room, outline=tuple(map(moved, room.outline)), openings=tuple(openings))


def _ties(shapes: Shapes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of faces that hold two rooms together, and the direction in which each does.

    They are in line, or are the sides of a wall of the usual thickness, or share a door.
    """
    mates, directions = facing_openings(shapes), unit(shapes.edges)
    pairs = parallel_faces(shapes, THICKEST_WALL, mates)
    is_wall = pairs.are_opposed & (pairs.shared > 0.5)
    usual = np.median(pairs.gap[is_wall]) if is_wall.any() else 0
    is_regular = np.minimum(abs(pairs.gap), abs(pairs.gap - usual * is_wall)) < REGULAR
    tied = pairs.where(is_regular & (is_wall | ~pairs.are_opposed))
    doors = np.flatnonzero(mates > np.arange(len(mates)))
    near, far = shapes.opening_edges[doors], shapes.opening_edges[mates[doors]]
    ways = np.r_[1j * directions[tied.first], directions[near]]
    return np.r_[tied.first, near], np.r_[tied.second, far], ways


def _checks(shapes: Shapes, ties: tuple[np.ndarray, ...], moved: np.ndarray, way: complex) -> int:
    """How many separate chains of ties lead from some faces to the rest of their room."""
    first, second, ways = ties
    count = len(shapes.corner_counts)
    nodes, holds = np.where(moved, count, shapes.corner_pieces), abs((ways / way).real) > PARALLEL
    links = np.zeros((count + 1, count + 1), np.int32)
    np.add.at(links, (nodes[first[holds]], nodes[second[holds]]), 1)
    room = int(shapes.corner_pieces[moved][0])
    return int(maximum_flow(csr_array(links + links.T), count, room).flow_value)
