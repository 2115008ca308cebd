"""A blunder for a surveyed case: one length of one room is read wrongly."""

from dataclasses import replace

import numpy as np
import shapely

from pf_cad.assemble.network.faces import parallel_faces
from pf_cad.geometry import as_complex, as_point, as_pose, fit_rigid, polygon, unit
from pf_cad.geometry.packed import THICKEST_WALL, facing_openings, shapes_of
from pf_cad.model import Piece, Point
from pf_cad_training.data.cases import Case

ON_FACE = 0.05  # metres from a face, within which a point moves with it
SHORTEST_FACE, LEAST_DEPTH = 1.0, 1.5  # metres, of a room whose length may be read wrongly
IN_LINE = 0.06  # metres; a step within which two faces are in line


def with_blunder(case: Case, size: float, rng: np.random.Generator) -> tuple[Case, str]:
    """The case with an end wall of one room moved in or out, and that room's id if others check it.

    They do if each end of that length has two ties to other rooms: faces in line with it, or backing
    on to it. Without that, the blunder could not be told from the building's own shape.
    """
    for number in rng.permutation(len(case.truth)).tolist():
        room = case.truth[number]
        corners = as_complex(room.outline)
        edges = np.roll(corners, -1) - corners
        for edge in rng.permutation(len(edges)).tolist():
            outwards = -1j * complex(unit(edges[edge]))
            depths = ((corners - corners[edge]) / outwards).real
            is_end = depths.max() < ON_FACE and -depths.min() > LEAST_DEPTH
            if room.type == "balcony" or not is_end or abs(edges[edge]) < SHORTEST_FACE:
                continue
            wrong = _stretched(room, corners[edge], outwards, size * rng.choice([-1, 1]))
            if not polygon(wrong).is_valid or not polygon(wrong).buffer(ON_FACE).covers(
                _openings(wrong)
            ):
                continue
            pose = as_pose(*fit_rigid(corners, as_complex(case.survey.pieces[number].outline)))
            pieces, truth = list(case.survey.pieces), list(case.truth)
            pieces[number], truth[number] = wrong.moved(pose), wrong
            changed = replace(
                case, survey=replace(case.survey, pieces=tuple(pieces)), truth=tuple(truth)
            )
            return changed, room.id if _is_checked(case, number, outwards) else ""
    return case, ""


def _stretched(room: Piece, on_face: complex, outwards: complex, by: float) -> Piece:
    def moved(point: Point, middle: complex) -> Point:
        is_on_face = ((middle - on_face) / outwards).real > -ON_FACE
        return as_point(complex(*point) + outwards * by * is_on_face)

    openings = (
        replace(o, start=moved(o.start, middle), end=moved(o.end, middle))
        for o in room.openings
        for middle in [(complex(*o.start) + complex(*o.end)) / 2]
    )
    return replace(
        room, outline=tuple(moved(p, complex(*p)) for p in room.outline), openings=tuple(openings)
    )


def _openings(room: Piece) -> shapely.Geometry:
    return shapely.multipoints(
        [room.outline[0], *(end for o in room.openings for end in (o.start, o.end))]
    )


def _is_checked(case: Case, number: int, outwards: complex) -> bool:
    shapes = shapes_of(case.truth)
    pairs = parallel_faces(shapes, THICKEST_WALL, facing_openings(shapes))
    is_wall = pairs.are_opposed & (pairs.shared > 0.5) & (pairs.gap > -IN_LINE)
    owners = shapes.corner_pieces
    held = pairs.where(
        (is_wall | (~pairs.are_opposed & (abs(pairs.gap) < IN_LINE)))
        & (owners[pairs.first] != owners[pairs.second])
    )
    own = np.flatnonzero(owners == number)
    for way in (outwards, -outwards):
        reaches = ((shapes.corners[own] + shapes.edges[own] / 2) / way).real
        ends = own[reaches > reaches.max() - ON_FACE]
        if np.isin(np.r_[held.first, held.second], ends).sum() < 2:
            return False
    return True
