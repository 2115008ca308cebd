"""Pairings of curved contours, along any part of either, from coarse alignment and ICP.

The constants beside features only bring them near unit size. The perceptron was fitted to them.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from pf_cad.assemble.fragments.coarse_alignment import Seeds
from pf_cad.assemble.fragments.config import Grip
from pf_cad.assemble.fragments.icp import BANDS, GAP_LIMITS, GUEST, Fits, IcpContext, fit_seeds
from pf_cad.assemble.fragments.pairings import Pairings, global_columns
from pf_cad.assemble.fragments.problem import Jigsaw, outward_normals, smoothed
from pf_cad.geometry import nearest_edges, unit

SMOOTHINGS = (0.01, 0.08, 0.18, 0.4)  # a band of detail lies between each two
LARGEST_LEARNED = 30  # pieces; of larger jigsaws, the perceptron would only guess
WHOLE_FEATURES = 8  # the last ones, which describe the whole jigsaw
PROFILE_PAST_END = np.array([3, 7, 14])  # points of a contour, past a seam's end


def curved_pairings(
    jigsaw: Jigsaw, seeds_of: Callable[[int], Seeds], grip: Grip, is_over: Callable[[], bool]
) -> Pairings:
    """The distinct fits that each host's seeds lead to. Once `is_over()`, hosts are left out."""
    contours, context = jigsaw.bodies, _icp_context(jigsaw, grip)
    found = list[list[np.ndarray]]()
    for host in range(jigsaw.size - 1):
        if found and is_over():
            break
        seeds = seeds_of(host)
        fits = Fits.empty(len(seeds.guests))
        fit_seeds(context, host, seeds, fits)
        pieces = np.c_[np.full(len(seeds.guests), host), seeds.guests]
        found.append([column[fits.found] for column in (pieces, seeds.turns, seeds.shifts, *fits)])
    pieces, turns, shifts, *measures = map(np.concatenate, zip(*found, strict=True))
    fits = Fits(*measures)

    firsts, counts = contours.first[pieces], np.diff(contours.first)[pieces]
    ends = np.stack([fits.starts + fits.steps, fits.starts], -1)
    anchors = contours.points[firsts[:, GUEST, None] + ends[:, GUEST] % counts[:, GUEST, None]]
    outwards = np.repeat(-1j * unit(anchors[:, :1] - anchors[:, 1:]), 2, 1)
    middles = firsts + (fits.starts + fits.steps // 2) % counts
    features = _profiles(jigsaw, pieces, fits), _features(context, pieces, shifts, fits)
    return Pairings(
        pieces=pieces,
        anchors=np.stack([anchors * turns[:, None] + shifts[:, None], anchors], 1),
        outwards=np.stack([-outwards * turns[:, None], outwards], 1),
        arcs=ends[..., ::-1] / counts[..., None],
        edges=_edges_of_points(jigsaw)[middles],
        groups=np.arange(len(pieces)),
        features=np.hstack(features),
    )


def with_proposed(found: Pairings, proposed: Sequence[Pairings]) -> Pairings:
    """The pairings that shape has found, and then others, which take their view of the whole."""
    joined = Pairings(*map(np.concatenate, zip(found, *proposed, strict=True)))
    joined.features[:, -WHOLE_FEATURES:] = joined.features[:1, -WHOLE_FEATURES:]
    return joined._replace(groups=np.arange(len(joined.groups)))


def _icp_context(jigsaw: Jigsaw, grip: Grip) -> IcpContext:
    """The context, with each contour's detail as a difference of Gaussians at three scales."""
    details, bends = [], []
    for contour in map(jigsaw.contour, range(jigsaw.size)):
        levels = [smoothed(contour, length) for length in SMOOTHINGS]
        bands = [(a - b) * outward_normals(b).conj() for a, b in pairwise(levels)]
        details.append(np.column_stack(bands).real)
        normals = outward_normals(levels[1])
        bends.append(np.angle(np.roll(normals, -4) * np.roll(normals, 4).conj() * -1j) + np.pi / 2)
    longest = np.diff(jigsaw.bodies.first).max()
    return IcpContext(
        contours=jigsaw.bodies,
        fields=jigsaw.fields,
        detail=np.concatenate(details),
        bends=np.concatenate(bends),
        grip=grip,
        gaps=np.zeros(longest),
        partners=np.zeros(longest, int),
    )


def _edges_of_points(jigsaw: Jigsaw) -> np.ndarray:
    """The edge of `Jigsaw.shapes` that is nearest to each point of the contours."""
    shapes, corners, edges = jigsaw.shapes, jigsaw.corners, []
    for piece, first in enumerate(shapes.first_corners):
        own = slice(first, first + shapes.corner_counts[piece])
        edges.append(first + nearest_edges(jigsaw.contour(piece), corners[own], shapes.edges[own]))
    return np.concatenate(edges)


def _start_is_sharper(fits: Fits) -> np.ndarray:
    """Which end comes first in the features, so that mirror images look alike: (fits, 1, 1)."""
    return (fits.ends[:, 0, 1] > fits.ends[:, 1, 1])[:, None, None]


def _profiles(jigsaw: Jigsaw, pieces: np.ndarray, fits: Fits) -> np.ndarray:
    """Both contours in the seam's frame: their bends along it, and where they go past its ends."""
    contours = jigsaw.bodies
    counts = np.diff(contours.first)[pieces][..., None]
    points = np.concatenate([smoothed(jigsaw.contour(n), 0.06) for n in range(jigsaw.size)])
    starts, steps = fits.starts[..., None], fits.steps[..., None]
    inside = starts + np.rint(steps * np.linspace(0, 1, 9)).astype(int)
    before, after = starts - PROFILE_PAST_END[::-1], starts + steps + PROFILE_PAST_END
    places = np.concatenate([before, inside, after], -1)
    z = points[contours.first[pieces][..., None] + places % counts]  # (rows, 2, 15)
    z = (z - z[..., 4:11].mean(-1, keepdims=True)) * unit(z[..., 10:11] - z[..., 4:5]).conj()
    z[:, 0] = -z[:, 0, ::-1].conj()
    z = np.where(_start_is_sharper(fits), z, -z[..., ::-1].conj())
    z = np.where((np.diff(contours.area[pieces]) < 0)[..., None], z, z[:, ::-1])  # larger first
    outer = np.concatenate([z[..., :3] - z[..., 3:4], z[..., 12:] - z[..., 11:12]], -1)
    parts = np.concatenate([outer.real * 2, outer.imag * 2, z[..., 3:12].imag * 8], -1)
    return np.hstack(list(parts.swapaxes(0, 1))).astype(np.float32)


def _features(
    context: IcpContext, pieces: np.ndarray, shifts: np.ndarray, fits: Fits
) -> np.ndarray:
    """The measures of each fit, and last those of the whole jigsaw."""
    contours, length = context.contours, fits.length[:, None]
    squares = np.sort(fits.detail[..., 1:]) + 3e-6
    correlations = fits.detail[..., 0] / squares.prod(-1) ** 0.5
    ends = np.where(_start_is_sharper(fits), fits.ends, fits.ends[:, ::-1])
    sizes = contours.area[pieces] ** 0.5
    misfits = np.c_[fits.mean_square_gap, fits.mean_root_gap, fits.mean_square_bow] ** [0.5, 2, 0.5]

    # How well pieces fit at best tells a fresh break from a worn one.
    best = np.zeros((len(contours.area), len(GAP_LIMITS)))
    np.maximum.at(best, pieces.ravel(), np.repeat(fits.within, 2, 0))
    tips = np.maximum.reduceat(context.detail[:, 0], contours.first[:-1])
    of_whole = [
        *np.median(best, 0)[[0, 1, 3]] / 2,
        *np.log(np.median(abs(context.detail), 0) + 1e-4) + 5,
        30 * np.median(tips),
        np.log(min(len(contours.area), LARGEST_LEARNED)),
    ]
    features = [
        length / 2,
        np.log(length),
        np.sort(length / contours.perimeter[pieces]) * 5,
        fits.within / 2,
        fits.within[:, :4] / length,
        np.log(misfits + 0.002) + 3,
        10 * np.c_[fits.depth, fits.overlap],
        2 * correlations,
        correlations * length**0.5,
        np.log(squares / length[..., None]).reshape(-1, 2 * BANDS) / 2 + 4,
        ends[:, 0],
        ends[:, 1],
        np.log(np.sort(sizes)),
        4 * abs(shifts) / sizes.sum(1),
        global_columns(of_whole, len(pieces)),
    ]
    return np.column_stack(features).astype(np.float32)
