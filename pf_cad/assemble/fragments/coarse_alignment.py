"""Coarse alignment of curved contours, which gives ICP the poses to start from.

A seed lines up either two stretches of like shape, by Procrustes fits of sliding windows, or two
chords between corners.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from pf_cad.assemble.fragments.config import COARSE
from pf_cad.assemble.fragments.problem import Jigsaw, smoothed
from pf_cad.geometry import unit


class Seeds(NamedTuple):
    """Poses of guest pieces in one host's frame, in the order of the guests."""

    guests: np.ndarray
    turns: np.ndarray
    shifts: np.ndarray
    pivots: np.ndarray  # a point at which the two touch


class _Stretches(NamedTuple):
    """The window about each point of a contour."""

    centres: np.ndarray
    shapes: np.ndarray  # (points, window) about their centres
    sizes: np.ndarray  # their mean squares
    bends: np.ndarray  # how far each is from a straight line, squared


class CoarseAligner:
    """Finds the seeds between the pieces of one jigsaw."""

    def __init__(self, jigsaw: Jigsaw) -> None:
        self.jigsaw, self.chords = jigsaw, _chords(jigsaw)
        self.per_window, self.max_mismatch = COARSE.seeds_per_window, COARSE.max_length_mismatch
        if jigsaw.size > COARSE.crowd:
            self.per_window = COARSE.crowded_seeds_per_window
            self.max_mismatch = COARSE.crowded_length_mismatch
        self.stretches = []
        for piece in range(jigsaw.size):
            contour = smoothed(jigsaw.contour(piece), COARSE.smoothing)[:: COARSE.stride]
            self.stretches.append([_stretches(contour, half) for half in COARSE.half_windows])

    def seeds(self, host: int) -> Seeds:
        """The seeds of all the pieces that come after this one."""
        found = [self._by_chords(host)]
        for guest in range(host + 1, self.jigsaw.size):
            pairs = zip(self.stretches[host], self.stretches[guest], strict=True)
            found += [_by_stretches(own, its, guest, self.per_window) for own, its in pairs]
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return Seeds(*(column[order] for column in columns))

    def _by_chords(self, host: int) -> Seeds:
        """Seeds that lay two chords together, level at their starts, middles or ends."""
        owners, starts, ends = self.chords
        own, its = (each.ravel() for each in np.ix_(owners == host, owners > host))
        own, its = np.repeat(own, len(its)), np.tile(its, len(own))
        chords, others = (ends - starts)[own], (starts - ends)[its]
        excess = abs(abs(chords) - abs(others))
        mismatch = excess / abs(chords + unit(chords) * abs(others))
        partial = (excess > COARSE.same_length) & (mismatch < self.max_mismatch)
        place, rows = np.nonzero([partial, excess < 2.5 * COARSE.same_length, partial])
        own, its, chords, others = own[rows], its[rows], chords[rows], others[rows]
        turns, level = unit(chords / others), starts[own] + chords * place / 2
        shifts = level - (ends[its] + others * place / 2) * turns
        inwards = unit(chords) * np.minimum(abs(chords), abs(others)) * (1 - place) / 2
        return Seeds(owners[its], turns, shifts, level + inwards)


def _chords(jigsaw: Jigsaw) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edges, and pairs of edges that are nearly one: their pieces, starts and ends."""
    shapes, corners = jigsaw.shapes, jigsaw.corners
    following, everyone = shapes.following, np.arange(len(corners))
    gentle = np.flatnonzero(
        abs(np.angle(shapes.edges[following] / shapes.edges)) < COARSE.gentle_corner
    )
    starts, ends = np.r_[everyone, gentle], np.r_[following, following[following[gentle]]]
    long = abs(corners[ends] - corners[starts]) > COARSE.shortest_chord
    return shapes.corner_pieces[starts[long]], corners[starts[long]], corners[ends[long]]


def _stretches(contour: np.ndarray, half: int) -> _Stretches:
    points = contour[(np.arange(len(contour))[:, None] + np.arange(-half, half + 1)) % len(contour)]
    centres = points.mean(1)
    shapes = (points - centres[:, None]) / (2 * half + 1) ** 0.5
    sizes = (abs(shapes) ** 2).sum(1)
    return _Stretches(centres, shapes, sizes, (sizes - abs((shapes**2).sum(1))) / 2)


def _by_stretches(own: _Stretches, its: _Stretches, guest: int, count: int) -> Seeds:
    """Seeds at the best local maxima of the fit between two contours' windows.

    Any two straight stretches fit, so a fit counts by how much shape there was to match.
    """
    products = own.shapes @ its.shapes[:, ::-1].conj().T
    misfits = own.sizes[:, None] + its.sizes - 2 * abs(products)
    merits = (np.minimum(own.bends[:, None], its.bends) + 4e-4) ** 0.5 / (misfits + 4e-4)
    rows, columns = np.nonzero(merits == maximum_filter(merits, 5, mode="wrap"))
    best = np.argsort(-merits[rows, columns], kind="stable")[:count]
    rows, columns = rows[best], columns[best]
    turns, pivots = unit(products[rows, columns]), own.centres[rows]
    return Seeds(np.full(len(best), guest), turns, pivots - its.centres[columns] * turns, pivots)
