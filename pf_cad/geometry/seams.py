"""Finding the seams along which arranged fragments meet."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs, as_point, length_scale_of, unit
from pf_cad.geometry.contours import TOUCHING, resampled, scaled_outlines
from pf_cad.model import Joint, Piece, Pose, Span

SEAM_STEP = 0.05  # length scales between the points of a contour
SHORTEST_SEAM = 0.27  # length scales; where only two corners meet, it is shorter
OPPOSED_NORMALS = -0.7  # the cosine below which two contours face each other


def find_seams(pieces: Sequence[Piece], poses: Sequence[Pose] | None = None) -> tuple[Joint, ...]:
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
            if (box_gaps > TOUCHING).any():
                continue
            distances, nearest = tree.query(trees[one].data, distance_upper_bound=TOUCHING)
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
            joints.append(Joint("edge", first, second, float(np.median(gaps) * scale)))
    return tuple(joints)
