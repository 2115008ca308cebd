"""Least squares over all seams: on their anchors, and at last on the full rims."""

import numpy as np
from scipy.spatial import KDTree

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.geometry import as_pairs

FINEST = 0.004  # grains; misses below this are all taken to be errors of the usual kind
ANCHOR_WEIGHT = 0.15  # beside a point of a rim


def adjust(
    jigsaw: Jigsaw, layout: Layout, seams: Pairings, wear: np.ndarray | float, steps: int = 3
) -> Layout:
    """Robustly, since one side of a seam may have lost its corner."""
    anchors = seams.anchors + seams.outwards * np.reshape(wear, (-1, 1, 1))
    pieces = np.repeat(seams.pieces, 2, 0)
    points = anchors.swapaxes(1, 2).reshape(-1, 2)
    for _ in range(steps if len(points) else 0):
        arms = points * layout.turns[pieces]
        misses = np.diff(arms + layout.shifts[pieces])[:, 0]
        scale = 2.5 * np.sort(abs(misses))[len(misses) * 3 // 5] + FINEST
        weights = 1 / (1 + abs(misses / scale) ** 2)
        layout = _stepped(jigsaw, layout, *_in_both_directions(pieces, arms, misses, weights))
    return layout


def refine(jigsaw: Jigsaw, layout: Layout, seams: Pairings, wear: float) -> Layout:
    """Every point of a seam should lie twice the wear from the other rim."""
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
    held = np.repeat(seams.pieces, 2, 0)
    for _ in range(4 if sides else 0):
        arms, normals = (
            each * layout.turns[owners] for each in (contours.points, contours.normals)
        )
        places = arms + layout.shifts[owners]
        pairs = np.concatenate(
            [
                np.c_[own, its[KDTree(as_pairs(places[its])).query(as_pairs(places[own]))[1]]]
                for own, its in sides
            ]
        )
        across = -np.diff(normals[pairs])[:, 0] / 2
        misses = (np.diff(places[pairs])[:, 0] * across.conj()).real - 2 * wear * abs(across)
        weights = 1 / (1 + (misses / (3 * np.median(abs(misses)) + FINEST)) ** 2)
        ends = anchors * layout.turns[held]
        slips = np.diff(ends + layout.shifts[held])[:, 0]
        tethers = _in_both_directions(held, ends, slips, np.full(len(held), ANCHOR_WEIGHT))
        rows = zip((owners[pairs], arms[pairs], across, misses, weights), tethers, strict=True)
        layout = _stepped(jigsaw, layout, *map(np.concatenate, rows))
    return layout


def _in_both_directions(
    pieces: np.ndarray, arms: np.ndarray, misses: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    pieces, arms, weights = (np.concatenate([each, each]) for each in (pieces, arms, weights))
    ways = np.repeat([1, 1j], len(misses))
    return pieces, arms, ways, np.concatenate([misses.real, misses.imag]), weights


def _stepped(
    jigsaw: Jigsaw,
    layout: Layout,
    pieces: np.ndarray,
    arms: np.ndarray,
    ways: np.ndarray,
    misses: np.ndarray,
    weights: np.ndarray,
) -> Layout:
    """A Gauss-Newton step. Each miss is the second piece's point less the first's, one way."""
    size, signed = 3 * jigsaw.size, ways[:, None] * np.array([-1, 1])
    slopes = np.stack([signed.real, signed.imag, (arms.conj() * signed).imag], -1).reshape(-1, 6)
    columns = (3 * pieces[..., None] + np.arange(3)).reshape(-1, 6)
    weighted = slopes * weights[:, None]
    cells = columns[:, :, None] * size + columns[:, None]
    products = weighted[:, :, None] * slopes[:, None]
    normal = np.bincount(cells.ravel(), products.ravel(), size**2).reshape(size, size)
    # Something must hold the whole, or a step would try to turn the misses away.
    held = jigsaw.pinned if jigsaw.root_stays else np.arange(jigsaw.size) == pieces[0, 0]
    normal.flat[:: size + 1] += np.repeat(np.where(held, 1e12, 1e-3), 3)
    pull = np.bincount(columns.ravel(), (weighted * misses[:, None]).ravel(), size)
    x, y, angle = np.linalg.solve(normal, -pull).reshape(-1, 3).T
    return layout._replace(
        turns=layout.turns * np.exp(1j * angle), shifts=layout.shifts + x + 1j * y
    )
