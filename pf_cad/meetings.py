"""The joints of an arrangement, as the report gives them, with their residuals."""

import numpy as np
import shapely

from pf_cad.geometry import as_point, polygon
from pf_cad.geometry.packed import THICKEST_WALL, Shapes, facing_openings, shapes_of
from pf_cad.geometry.seams import find_seams
from pf_cad.model import Joint, Piece, Pose, Span

SAME_CORNER = 0.2  # metres
SHORTEST_JOINT = 0.5


def find_joints(pieces: tuple[Piece, ...], poses: list[Pose] | None = None) -> tuple[Joint, ...]:
    """The openings that meet in these poses; and for other neighbours, their longest wall."""
    if pieces[0].kind == "fragment":
        return find_seams(pieces, poses)
    pairs = list(zip(pieces, poses or [Pose()] * len(pieces), strict=True))
    storeys = dict.fromkeys(piece.storey for piece in pieces)
    parts = (
        zip(*(pair for pair in pairs if pair[0].storey == each), strict=True) for each in storeys
    )
    return tuple(joint for part in parts for joint in _on_one_storey(*part))


def _on_one_storey(pieces: tuple[Piece, ...], poses: tuple[Pose, ...]) -> list[Joint]:
    placed = [piece.moved(pose) for piece, pose in zip(pieces, poses, strict=True)]
    shapes = shapes_of(placed)
    outlines = [polygon(piece) for piece in placed]
    joints = _opening_joints(pieces, shapes)
    joined = {(joint.first.piece, joint.second.piece) for joint in joints}
    near = shapely.STRtree(outlines).query(outlines, "dwithin", THICKEST_WALL).T.tolist()
    for one, other in sorted(near):
        if one < other and (pieces[one].id, pieces[other].id) not in joined:
            joints += _wall_joint(pieces, poses, shapes, one, other)
    return joints


def _wall_joint(
    pieces: tuple[Piece, ...], poses: tuple[Pose, ...], shapes: Shapes, one: int, other: int
) -> list[Joint]:
    own, facing = (
        shapes.first_corners[n] + np.arange(shapes.corner_counts[n]) for n in (one, other)
    )
    lengths = abs(shapes.edges[own, None])
    along = shapes.edges[own, None] / lengths
    far = (shapes.corners[facing] - shapes.corners[own, None]) / along
    near = far + shapes.edges[facing] / along
    low, high = np.maximum(near.real, 0), np.minimum(far.real, lengths)
    angles, gaps = np.angle(far - near), -(far + near).imag / 2
    shared = (high - low) * (abs(angles) < 0.07) * (gaps > -0.25) * (gaps < THICKEST_WALL)
    best = np.unravel_index(shared.argmax(), shared.shape)
    if shared[best] < SHORTEST_JOINT:
        return []
    ends = np.array([low[best], high[best]]) + 0j

    def span(number: int, points: np.ndarray) -> Span:
        points = shapes.corners[own[best[0]]] + along[best[0]] * points
        start, end = (poses[number].inverse().apply(as_point(point)) for point in points)
        return Span(pieces[number].id, start, end)

    spans = span(one, ends), span(other, ends[::-1] - 1j * gaps[best])
    return [Joint("wall", *spans, float(gaps[best]), angle=float(angles[best]))]


def _opening_joints(pieces: tuple[Piece, ...], shapes: Shapes) -> list[Joint]:
    spans = [
        (opening.kind, Span(piece.id, opening.start, opening.end, index))
        for piece in pieces
        for index, opening in enumerate(piece.openings)
    ]
    behind = abs(shapes.opening_centres - shapes.corners[shapes.opening_edges])
    ahead, joints = abs(shapes.edges[shapes.opening_edges]) - behind, []
    for one, other in enumerate(facing_openings(shapes, slack=0.45)):
        if other > one:
            along = shapes.opening_directions[one]
            apart = (shapes.opening_centres[other] - shapes.opening_centres[one]) / along
            angle = float(np.angle(-shapes.opening_directions[other] / along))
            (kind, first), (_, second) = spans[one], spans[other]
            miss = min(abs(behind[one] - ahead[other]), abs(ahead[one] - behind[other]))
            residuals = float(apart.real), angle, float(miss) if miss < SAME_CORNER else None
            joints.append(Joint(kind, first, second, -float(apart.imag), *residuals))
    return joints
