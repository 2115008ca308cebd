"""Finding where arranged pieces meet: the joints that hints are checked against."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs, as_point, length_scale_of, polygon, unit
from pf_cad.geometry.contours import MAX_SEAM_GAP, resampled, scaled_outlines
from pf_cad.geometry.packed import THICKEST_WALL, WINDOW, Shapes, facing_openings, shapes_of
from pf_cad.model import Joint, Piece, Pose, Span

__all__ = ["find_joints"]

SAME_CORNER = 0.2  # metres by which two rooms may disagree on a corner that they share
SHORTEST_JOINT = 0.5  # metres of shared wall
MAX_WALL_ANGLE = 0.07  # radians between the two faces of a wall
MAX_WALL_OVERLAP = 0.25  # metres
MAX_OPENING_OFFSET = 0.45  # metres along the wall, between the two sides of an opening
SEAM_STEP = 0.05  # length scales between the points of a contour
SHORTEST_SEAM = 0.27  # length scales; where only two corners meet, it is shorter
OPPOSED_NORMALS = -0.7  # the cosine below which two contours face each other


def find_joints(pieces: Sequence[Piece], poses: Sequence[Pose] | None = None) -> tuple[Joint, ...]:
    """The joints of the pieces in these poses, or as they lie, for `Arrangement.joints`.

    Rooms get a joint for each pair of openings that meet. Neighbours that share no opening get one
    for their longest shared wall, or for one with a door that only one of them records; that room's
    span then names the opening. Fragments get one joint for each seam.
    """
    if pieces[0].kind == "fragment":
        return _fragment_seams(pieces, poses)
    storeys = defaultdict(list)
    for piece, pose in zip(pieces, poses or [Pose()] * len(pieces), strict=True):
        storeys[piece.storey].append((piece, pose))
    joints = []
    for pairs in storeys.values():
        joints += _on_one_storey(*zip(*pairs, strict=True))
    # What is drawn as one plan has its walls drawn too, and an open boundary has none.
    groups = {piece.id: piece.group for piece in pieces if piece.group}
    return tuple(
        replace(joint, thickness_from="measured")
        if joint.kind == "opening"
        or groups.get(joint.first.piece, 1) == groups.get(joint.second.piece)
        else joint
        for joint in joints
    )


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
    """A joint for a wall that two rooms share, or none if it is too short."""
    own, facing = (
        shapes.first_corners[n] + np.arange(shapes.corner_counts[n]) for n in (one, other)
    )
    lengths = abs(shapes.edges[own, None])
    along = shapes.edges[own, None] / lengths
    # The ends of each of the other's edges in the frame of each own edge: (own, facing).
    far = (shapes.corners[facing] - shapes.corners[own, None]) / along
    near = far + shapes.edges[facing] / along
    low, high = np.maximum(near.real, 0), np.minimum(far.real, lengths)
    angles, gaps = np.angle(far - near), -(far + near).imag / 2
    is_wall = (abs(angles) < MAX_WALL_ANGLE) & (gaps > -MAX_WALL_OVERLAP) & (gaps < THICKEST_WALL)
    shared = np.where(is_wall, high - low, 0)
    doors = np.flatnonzero(
        np.isin(shapes.opening_pieces, (one, other)) & (shapes.opening_kinds != WINDOW)
    )
    centres, edges = (
        each[doors, None, None] for each in (shapes.opening_centres, shapes.opening_edges)
    )
    places = ((centres - shapes.corners[own, None]) / along).real
    holds = ((edges == own[:, None]) | (edges == facing)) & (low < places) & (places < high)
    holds &= shared >= SHORTEST_JOINT  # (doors, own, facing)
    best = np.unravel_index((shared + shared.max() * holds.any(0)).argmax(), shared.shape)
    if shared[best] < SHORTEST_JOINT:
        return []
    ends = np.array([low[best], high[best]]) + 0j

    def span(number: int, points: np.ndarray) -> Span:
        points = shapes.corners[own[best[0]]] + along[best[0]] * points
        start, end = (poses[number].inverse().apply(as_point(point)) for point in points)
        held = doors[holds[:, best[0], best[1]] & (shapes.opening_pieces[doors] == number)]
        opening = int(held[0] - shapes.opening_pieces.searchsorted(number)) if len(held) else None
        return Span(pieces[number].id, start, end, opening)

    spans = span(one, ends), span(other, ends[::-1] - 1j * gaps[best])
    return [Joint("wall", *spans, float(gaps[best]), angle=float(angles[best]))]


def _opening_joints(pieces: tuple[Piece, ...], shapes: Shapes) -> list[Joint]:
    """A joint for each pair of openings that face each other."""
    spans = [
        (opening.kind, Span(piece.id, opening.start, opening.end, index))
        for piece in pieces
        for index, opening in enumerate(piece.openings)
    ]
    # From each opening's centre to the start, and to the end, of its wall.
    behind = abs(shapes.opening_centres - shapes.corners[shapes.opening_edges])
    ahead = abs(shapes.edges[shapes.opening_edges]) - behind
    joints = []
    for one, other in enumerate(facing_openings(shapes, slack=MAX_OPENING_OFFSET)):
        if other > one:
            along = shapes.opening_directions[one]
            apart = (shapes.opening_centres[other] - shapes.opening_centres[one]) / along
            (kind, first), (_, second) = spans[one], spans[other]
            miss = min(abs(behind[one] - ahead[other]), abs(ahead[one] - behind[other]))
            joint = Joint(
                kind,
                first,
                second,
                thickness=-float(apart.imag),
                offset=float(apart.real),
                angle=float(np.angle(-shapes.opening_directions[other] / along)),
                corner_miss=float(miss) if miss < SAME_CORNER else None,
            )
            joints.append(joint)
    return joints


def _fragment_seams(
    pieces: Sequence[Piece], poses: Sequence[Pose] | None = None
) -> tuple[Joint, ...]:
    """A joint for each two fragments that touch: the stretch that they share, and its gap."""
    poses, scale = poses or [Pose()] * len(pieces), length_scale_of(pieces)
    contours = [resampled(outline, SEAM_STEP) for outline in scaled_outlines(pieces)]
    placed = [
        contour * np.exp(1j * pose.angle) + complex(pose.x, pose.y) / scale
        for contour, pose in zip(contours, poses, strict=True)
    ]
    normals = [-1j * unit(np.roll(contour, -2) - np.roll(contour, 2)) for contour in placed]
    trees = [KDTree(as_pairs(contour)) for contour in placed]

    def span(number: int, first: int, last: int) -> Span:
        start, end = (as_point(contours[number][index] * scale) for index in (first, last))
        return Span(pieces[number].id, start, end)

    joints = []
    for other, tree in enumerate(trees):
        for one in range(other):
            box_gaps = np.maximum(trees[one].mins - tree.maxes, tree.mins - trees[one].maxes)
            if (box_gaps > MAX_SEAM_GAP).any():
                continue
            distances, nearest = tree.query(trees[one].data, distance_upper_bound=MAX_SEAM_GAP)
            own = np.flatnonzero(np.isfinite(distances))
            cosines = (normals[one][own] * normals[other][nearest[own]].conj()).real
            own = own[cosines < OPPOSED_NORMALS]
            if len(set(nearest[own])) * SEAM_STEP < SHORTEST_SEAM:
                continue
            # A seam may run past the contour's first point, so start after its widest break.
            own = np.roll(own, -np.diff(own, prepend=own[-1] - len(contours[one])).argmax())
            mates = nearest[own]
            gaps = ((placed[other][mates] - placed[one][own]) * normals[one][own].conj()).real
            first, second = span(one, own[0], own[-1]), span(other, mates[-1], mates[0])
            gap = float(np.median(gaps) * scale)
            joints.append(Joint("edge", first, second, gap, thickness_from="derived"))
    return tuple(joints)
