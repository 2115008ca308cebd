"""The joints of arranged fragments, as the report gives them."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs, as_point, length_scale_of, unit
from pf_cad.geometry.contours import TOUCHING, resampled, scaled_outlines
from pf_cad.model import Joint, Piece, Pose, Span

STEP = 0.05  # grains
SHORTEST_SEAM = 0.27


def find_seams(pieces: Sequence[Piece], poses: Sequence[Pose] | None = None) -> tuple[Joint, ...]:
    """For each two neighbours, the stretch along which they face each other, and its gap."""
    poses, grain = poses or [Pose()] * len(pieces), length_scale_of(pieces)
    rims = [resampled(outline, STEP) for outline in scaled_outlines(pieces)]
    placed = [
        rim * np.exp(1j * pose.angle) + complex(pose.x, pose.y) / grain
        for rim, pose in zip(rims, poses, strict=True)
    ]
    normals = [-1j * unit(np.roll(rim, -2) - np.roll(rim, 2)) for rim in placed]
    trees, joints = [KDTree(as_pairs(rim)) for rim in placed], []
    for other, tree in enumerate(trees):
        for one in range(other):
            if (
                np.maximum(trees[one].mins - tree.maxes, tree.mins - trees[one].maxes) > TOUCHING
            ).any():
                continue
            distances, nearest = tree.query(trees[one].data, distance_upper_bound=TOUCHING)
            own = np.flatnonzero(np.isfinite(distances))
            own = own[(normals[one][own] * normals[other][nearest[own]].conj()).real < -0.7]
            if len(set(nearest[own])) * STEP < SHORTEST_SEAM:  # as where only two corners meet
                continue
            own = np.roll(own, -np.diff(own, prepend=own[-1] - len(rims[one])).argmax())
            its = nearest[own]
            gaps = ((placed[other][its] - placed[one][own]) * normals[one][own].conj()).real
            spans = [
                Span(pieces[n].id, as_point(rims[n][start] * grain), as_point(rims[n][end] * grain))
                for n, start, end in ((one, own[0], own[-1]), (other, its[-1], its[0]))
            ]
            joints.append(Joint("edge", spans[0], spans[1], float(np.median(gaps) * grain)))
    return tuple(joints)
