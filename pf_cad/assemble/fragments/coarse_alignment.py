"""Coarse alignment of curved contours, which gives ICP the poses to start from.

A seed lines up either two stretches of like shape, by Procrustes fits of sliding windows, or two
chords between corners.
"""

import math
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.fragments.config import COARSE
from pf_cad.assemble.fragments.pairings import best_of_each
from pf_cad.assemble.fragments.problem import Jigsaw, smoothed
from pf_cad.geometry import unit

PEAK_REACH = 2  # strides, within which a fit must be the best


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
    bends: np.ndarray  # how far each is from a straight line


def best_seeds(
    jigsaw: Jigsaw, host: int, guests: np.ndarray, merits: np.ndarray, per_guest: int
) -> np.ndarray:
    """The indices of the best so many seeds of each guest, in the order of the guests.

    In a large jigsaw, only as many are kept as are this host's share of `COARSE.most_seeds`.
    """
    kept = best_of_each(guests, merits, per_guest)
    share = math.ceil(COARSE.most_seeds * (jigsaw.size - 1 - host) / math.comb(jigsaw.size, 2))
    return kept[np.sort(np.argsort(-merits[kept], kind="stable")[:share])]


class CoarseAligner:
    """Finds the seeds between the pieces of one jigsaw."""

    def __init__(self, jigsaw: Jigsaw) -> None:
        self.jigsaw, self.chords = jigsaw, _chords(jigsaw)
        self.per_window, self.max_mismatch = COARSE.seeds_per_window, COARSE.max_length_mismatch
        if jigsaw.size > COARSE.crowd:
            self.per_window = COARSE.crowded_seeds_per_window
            self.max_mismatch = COARSE.crowded_length_mismatch
        contours = [
            smoothed(jigsaw.contour(piece), COARSE.smoothing)[:: COARSE.stride]
            for piece in range(jigsaw.size)
        ]
        self.first = np.cumsum([0, *map(len, contours)])
        self.owners = np.repeat(np.arange(jigsaw.size), np.diff(self.first))
        points = np.concatenate(contours)
        self.stretches = [_stretches(points[self._about(half)]) for half in COARSE.half_windows]
        self.nearby = self._about(PEAK_REACH)

    def seeds(self, host: int) -> Seeds:
        """The seeds of all the pieces that come after this one."""
        found = [self._by_chords(host), *(self._by_stretches(host, s) for s in self.stretches)]
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return Seeds(*(column[order] for column in columns))

    def _about(self, half: int) -> np.ndarray:
        """For each point, those of its contour from so many before it to so many after."""
        starts, counts = self.first[self.owners, None], np.diff(self.first)[self.owners, None]
        window = np.arange(len(starts))[:, None] + np.arange(-half, half + 1)
        return starts + (window - starts) % counts

    def _by_stretches(self, host: int, stretches: _Stretches) -> Seeds:
        """Seeds at the best local maxima of the fit between two contours' windows.

        Any two straight stretches fit, so a fit counts by how much shape there was to match.
        """
        start, end = self.first[host : host + 2]
        centres, shapes, sizes, bends = stretches
        products = shapes[end:] @ shapes[start:end, ::-1].conj().T
        misfits = sizes[end:, None] + (sizes[start:end] + 4e-4) - 2 * abs(products)
        merits = np.minimum(bends[end:, None], bends[start:end]) / misfits
        highest = np.maximum.reduce([merits[rows] for rows in (self.nearby[end:] - end).T])
        its, own = np.nonzero(merits == highest)
        is_peak = merits[its, own] == highest[its[:, None], self.nearby[start + own] - start].max(1)
        its, own = its[is_peak], own[is_peak]
        guests = self.owners[end + its]
        best = best_seeds(self.jigsaw, host, guests, merits[its, own], self.per_window)
        its, own = its[best], own[best]
        turns, pivots = unit(products[its, own].conj().astype(complex)), centres[start + own]
        return Seeds(guests[best], turns, pivots - centres[end + its] * turns, pivots)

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
        best = best_seeds(self.jigsaw, host, owners[its[rows]], -mismatch[rows], len(rows))
        place, rows = place[best], rows[best]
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


def _stretches(windows: np.ndarray) -> _Stretches:
    centres = windows.mean(1)
    shapes = (windows - centres[:, None]) / windows.shape[1] ** 0.5
    sizes = (abs(shapes) ** 2).sum(1)
    bends = ((sizes - abs((shapes**2).sum(1))) / 2 + 4e-4) ** 0.5
    return _Stretches(centres, shapes.astype(np.complex64), *np.float32([sizes, bends]))
