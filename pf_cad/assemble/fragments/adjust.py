"""The adjustment of a layout of fragments, by Gauss-Newton steps with Cauchy weights (IRLS).

The search adjusts on the anchors of the seams. Curved pieces end with a multi-view ICP on their
full contours. The unknowns are x, y and an angle for each piece.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from pf_cad.assemble.common.cholesky import solved
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments.config import ADJUST
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.geometry import as_pairs


class _Observations(NamedTuple):
    """Each is the offset from a point of one piece to a point of another, in one direction."""

    pieces: np.ndarray  # (observations, 2)
    arms: np.ndarray  # (observations, 2) from each piece's centroid to its point
    directions: np.ndarray
    residuals: np.ndarray
    weights: np.ndarray


def adjust(
    jigsaw: Jigsaw, layout: Layout, seams: Pairings, wear: np.ndarray | float, steps: int
) -> Layout:
    """The layout that brings the seams' anchors together, once their wear is made good.

    The weights are robust, since one side of a seam may have lost its corner.
    """
    if not len(seams.pieces):
        return layout
    anchors = seams.anchors + seams.outwards * np.reshape(wear, (-1, 1, 1))
    pieces = np.repeat(seams.pieces, 2, 0)
    points = anchors.swapaxes(1, 2).reshape(-1, 2)
    for _ in range(steps):
        arms = points * layout.turns[pieces]
        offsets = np.diff(arms + layout.shifts[pieces])[:, 0]
        scale = 2.5 * np.sort(abs(offsets))[len(offsets) * 3 // 5] + ADJUST.least_scale
        weights = 1 / (1 + abs(offsets / scale) ** 2)
        layout = _gauss_newton_step(jigsaw, layout, _in_x_and_y(pieces, arms, offsets, weights))
    return layout


def refine_by_icp(jigsaw: Jigsaw, layout: Layout, seams: Pairings, wear: float) -> Layout:
    """The layout in which every point of a seam lies twice the wear from the other contour."""
    if not len(seams.pieces):
        return layout
    contours, owners = jigsaw.bodies, jigsaw.point_pieces
    counts = np.diff(contours.first)[seams.pieces]
    spans = np.rint(seams.arcs * counts[..., None]).astype(int)
    sides = [
        [
            contours.first[piece] + np.arange(*span) % count
            for piece, span, count in zip(*row, strict=True)
        ]
        for row in zip(seams.pieces, spans, counts, strict=True)
    ]
    anchors = (seams.anchors + seams.outwards * wear).swapaxes(1, 2).reshape(-1, 2)
    anchor_pieces = np.repeat(seams.pieces, 2, 0)
    anchor_weights = np.full(len(anchor_pieces), ADJUST.anchor_weight)
    for _ in range(ADJUST.icp_steps):
        arms = contours.points * layout.turns[owners]
        normals = contours.normals * layout.turns[owners]
        places = arms + layout.shifts[owners]
        pairs = np.concatenate([_closest_points(places, own, other) for own, other in sides])
        across = -np.diff(normals[pairs])[:, 0] / 2
        residuals = (np.diff(places[pairs])[:, 0] * across.conj()).real - 2 * wear * abs(across)
        scale = 3 * np.median(abs(residuals)) + ADJUST.least_scale
        weights = 1 / (1 + (residuals / scale) ** 2)
        of_points = _Observations(owners[pairs], arms[pairs], across, residuals, weights)
        # The anchors keep a smooth seam from sliding.
        anchor_arms = anchors * layout.turns[anchor_pieces]
        offsets = np.diff(anchor_arms + layout.shifts[anchor_pieces])[:, 0]
        of_anchors = _in_x_and_y(anchor_pieces, anchor_arms, offsets, anchor_weights)
        both = _Observations._make(map(np.concatenate, zip(of_points, of_anchors, strict=True)))
        layout = _gauss_newton_step(jigsaw, layout, both)
    return layout


def _closest_points(places: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each of the `own` points with the nearest of the `other`, as (points, 2) indices."""
    nearest = KDTree(as_pairs(places[other])).query(as_pairs(places[own]))[1]
    return np.c_[own, other[nearest]]


def _in_x_and_y(
    pieces: np.ndarray, arms: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> _Observations:
    """Two observations for each pair of points that should coincide."""
    pieces, arms, weights = (np.concatenate([each, each]) for each in (pieces, arms, weights))
    residuals = np.concatenate([offsets.real, offsets.imag])
    return _Observations(pieces, arms, np.repeat([1, 1j], len(offsets)), residuals, weights)


def _gauss_newton_step(jigsaw: Jigsaw, layout: Layout, observations: _Observations) -> Layout:
    pieces, arms, directions, residuals, weights = observations
    size, signed = 3 * jigsaw.size, directions[:, None] * np.array([-1, 1])
    jacobian = np.stack([signed.real, signed.imag, (arms.conj() * signed).imag], -1).reshape(-1, 6)
    columns = (3 * pieces[..., None] + np.arange(3)).reshape(-1, 6)
    weighted = jacobian * weights[:, None]
    cells = columns[:, :, None] * size + columns[:, None]
    products = weighted[:, :, None] * jacobian[:, None]
    normal = np.bincount(cells.ravel(), products.ravel(), size**2).reshape(size, size)
    # Something must fix the gauge, or a step would try to turn the residuals away.
    held = jigsaw.pinned if jigsaw.root_stays else np.arange(jigsaw.size) == pieces[0, 0]
    normal.flat[:: size + 1] += np.repeat(np.where(held, 1e12, 1e-3), 3)
    rhs = -np.bincount(columns.ravel(), (weighted * residuals[:, None]).ravel(), size)
    x, y, angle = solved(normal, rhs).reshape(-1, 3).T
    turns, shifts = layout.turns * np.exp(1j * angle), layout.shifts + x + 1j * y
    return layout._replace(turns=turns, shifts=shifts)
