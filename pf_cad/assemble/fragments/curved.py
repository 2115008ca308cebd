"""Pairings of curved rims, along any part of either."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from pf_cad.assemble.fragments import icp as columns
from pf_cad.assemble.fragments.coarse_alignment import CoarseAligner
from pf_cad.assemble.fragments.icp import MEASURES, Fits, Relief, fit_seeds
from pf_cad.assemble.fragments.pairings import Pairings, context_of
from pf_cad.assemble.fragments.problem import Jigsaw, outward, smoothed
from pf_cad.geometry import nearest_edges, unit

SMOOTHINGS = (0.01, 0.08, 0.18, 0.4)  # grains; a band of detail lies between each two
BEYOND = np.array([3, 7, 14])  # points of a rim, past a seam's end


def curved_pairings(jigsaw: Jigsaw, is_over: Callable[[], bool] = lambda: False) -> Pairings:
    contours = jigsaw.bodies
    relief = _relief(jigsaw)
    sower = CoarseAligner(jigsaw)
    found = list[list[np.ndarray]]()
    counts = np.diff(contours.first)
    scratch = np.zeros(counts.max()), np.zeros(counts.max(), int)
    for piece in range(jigsaw.size - 1):
        if found and is_over():
            break
        seeds = sower.seeds(piece)
        rows = len(seeds.others)
        fits = Fits(np.zeros(rows, bool), np.zeros((rows, 2, 2), int), np.zeros((rows, MEASURES)))
        fit_seeds(contours, jigsaw.fields, relief, piece, seeds, fits, *scratch)
        pieces = np.c_[np.full(rows, piece), seeds.others]
        kept = pieces, seeds.turns, seeds.shifts, fits.seams, fits.measures
        found.append([column[fits.found] for column in kept])
    pieces, turns, shifts, seams, measures = map(np.concatenate, zip(*found, strict=True))

    starts, steps = seams[..., 0], seams[..., 1]
    ends = np.stack([starts + steps, starts], -1)
    there = contours.points[contours.first[pieces[:, 1:]] + ends[:, 1] % counts[pieces[:, 1:]]]
    away = np.repeat(-1j * unit(there[:, :1] - there[:, 1:]), 2, 1)
    middles = contours.first[pieces] + (starts + steps // 2) % counts[pieces]
    return Pairings(
        pieces=pieces,
        anchors=np.stack([there * turns[:, None] + shifts[:, None], there], 1),
        outwards=np.stack([-away * turns[:, None], away], 1),
        arcs=ends[..., ::-1] / counts[pieces][..., None],
        edges=_edges_of_points(jigsaw)[middles],
        groups=np.arange(len(pieces)),
        features=np.c_[
            _profiles(jigsaw, pieces, seams, measures),
            _features(jigsaw, relief, pieces, shifts, measures),
        ],
    )


def _relief(jigsaw: Jigsaw) -> Relief:
    details, bends = [], []
    for contour in map(jigsaw.contour, range(jigsaw.size)):
        levels = [smoothed(contour, length) for length in SMOOTHINGS]
        bands = [
            ((fine - coarse) * outward(coarse).conj()).real for fine, coarse in pairwise(levels)
        ]
        details.append(np.column_stack(bands))
        normals = outward(levels[1])
        bends.append(np.angle(np.roll(normals, -4) * np.roll(normals, 4).conj() * -1j) + np.pi / 2)
    return Relief(np.concatenate(details), np.concatenate(bends))


def _edges_of_points(jigsaw: Jigsaw) -> np.ndarray:
    shapes, corners, edges = jigsaw.shapes, jigsaw.corners, []
    for piece, first in enumerate(shapes.first_corners):
        own = slice(first, first + shapes.corner_counts[piece])
        edges.append(first + nearest_edges(jigsaw.contour(piece), corners[own], shapes.edges[own]))
    return np.concatenate(edges)


def _profiles(
    jigsaw: Jigsaw, pieces: np.ndarray, seams: np.ndarray, measures: np.ndarray
) -> np.ndarray:
    """Both rims in the seam's frame: their bends along it, and where they go beyond its ends."""
    contours = jigsaw.bodies
    counts = np.diff(jigsaw.bodies.first)[pieces][..., None]
    points = np.concatenate([smoothed(jigsaw.contour(n), 0.06) for n in range(jigsaw.size)])
    starts, steps = seams[..., :1], seams[..., 1:]
    inside = starts + np.rint(steps * np.linspace(0, 1, 9)).astype(int)
    places = np.concatenate([starts - BEYOND[::-1], inside, starts + steps + BEYOND], -1)
    z = points[contours.first[pieces][..., None] + places % counts]  # (rows, 2, 15)
    z = (z - z[..., 4:11].mean(-1, keepdims=True)) * unit(z[..., 10:11] - z[..., 4:5]).conj()
    z[:, 0] = -z[:, 0, ::-1].conj()
    # Mirror images, and the two orders of the pieces, should look alike.
    ends = measures[:, columns.ENDS :].reshape(-1, 2, columns.END_COLUMNS)
    z = np.where((ends[:, 0, 1] > ends[:, 1, 1])[:, None, None], z, -z[..., ::-1].conj())
    z = np.where((np.diff(contours.area[pieces]) < 0)[..., None], z, z[:, ::-1])
    outer = np.concatenate([z[..., :3] - z[..., 3:4], z[..., 12:] - z[..., 11:12]], -1)
    parts = np.concatenate([outer.real * 2, outer.imag * 2, z[..., 3:12].imag * 8], -1)
    return np.hstack(list(parts.swapaxes(0, 1))).astype(np.float32)


def _features(
    jigsaw: Jigsaw, relief: Relief, pieces: np.ndarray, shifts: np.ndarray, measures: np.ndarray
) -> np.ndarray:
    contours, length = jigsaw.bodies, measures[:, columns.LENGTH, None]
    within = measures[:, columns.WITHIN : columns.DETAIL]
    detail = measures[:, columns.DETAIL : columns.ENDS].reshape(-1, columns.BANDS, 3)
    shared, squares = detail[..., 0], np.sort(detail[..., 1:]) + 3e-6
    likeness = shared / squares.prod(-1) ** 0.5
    ends = measures[:, columns.ENDS :].reshape(-1, 2, columns.END_COLUMNS)
    ends = np.where((ends[:, 0, 1] > ends[:, 1, 1])[:, None, None], ends, ends[:, ::-1])
    sizes = contours.area[pieces] ** 0.5

    # How well pieces fit at best tells a fresh break from a worn one.
    best = np.zeros((jigsaw.size, len(columns.GAPS)))
    np.maximum.at(best, pieces.ravel(), np.repeat(within, 2, 0))
    tips = np.maximum.reduceat(relief.detail[:, 0], contours.first[:-1])
    context = [
        *np.median(best, 0)[[0, 1, 3]] / 2,
        *np.log(np.median(abs(relief.detail), 0) + 1e-4) + 5,
        *(30 * np.median(tips), np.log(jigsaw.size)),
    ]
    misfits = measures[:, [columns.SQUARED, columns.ABSOLUTE, columns.BOW]] ** [0.5, 2, 0.5]
    features = [
        *(length / 2, np.log(length), np.sort(length / contours.perimeter[pieces]) * 5),
        *(within / 2, within[:, :4] / length, np.log(misfits + 0.002) + 3),
        10 * measures[:, [columns.DEPTH, columns.SUNK]],
        *(2 * likeness, likeness * length**0.5),
        np.log(squares / length[..., None]).reshape(-1, 2 * columns.BANDS) / 2 + 4,
        *(ends.reshape(-1, 2 * columns.END_COLUMNS), np.log(np.sort(sizes))),
        *(4 * abs(shifts) / sizes.sum(1), context_of(context, len(pieces))),
    ]
    return np.column_stack(features).astype(np.float32)
