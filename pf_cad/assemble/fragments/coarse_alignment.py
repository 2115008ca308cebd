"""Coarse alignment of curved contours, which gives ICP the poses to start from.

A seed lines up either two stretches of like shape, by Procrustes fits of sliding windows, or two
chords between corners. Two likely pairings with a piece in common imply a third.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.fragments.config import COARSE
from pf_cad.assemble.fragments.pairings import Pairings, best_of_each
from pf_cad.assemble.fragments.problem import Jigsaw, smoothed, windows
from pf_cad.geometry import unit

PEAK_STEPS = (0, 1, -1, 2, -2)  # strides, within which a fit must be the best
LEAST_MISFIT = np.float32(2e-5)  # squared, which even a fresh break has from tracing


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
        points = np.concatenate(contours)
        self.stretches = [
            _stretches(points[windows(self.first, np.arange(-half, half + 1))])
            for half in COARSE.half_windows
        ]

    def seeds(self, host: int) -> Seeds:
        """The seeds of all the pieces that come after this one."""
        found = [self._by_chords(host), *(self._by_stretches(host, s) for s in self.stretches)]
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return Seeds(*(column[order] for column in columns))

    def _by_stretches(self, host: int, stretches: _Stretches) -> Seeds:
        """Seeds at the best local maxima of the fit between two contours' windows."""
        start, end = self.first[host : host + 2]
        centres, shapes = stretches.centres, stretches.shapes
        products = shapes[end:] @ shapes[start:end, ::-1].conj().T
        merits = np.empty(products.shape, np.float32)
        peaks = np.zeros((self.jigsaw.size - host - 1, self.per_window, 3))
        _find_peaks(stretches, self.first[host:], products, merits, peaks)
        guests, ranks = np.nonzero(peaks[..., 0])
        best = best_seeds(self.jigsaw, host, guests, peaks[guests, ranks, 0], self.per_window)
        its, own = peaks[guests[best], ranks[best], 1:].astype(int).T
        guests += host + 1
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


def implied_seeds(pairings: Pairings) -> Callable[[int], Seeds]:
    """For each host, the poses of the later pieces that these pairings join to its neighbours."""
    turns, shifts = pairings.poses
    turns, shifts = np.r_[turns, turns.conj()], np.r_[shifts, -shifts / turns]
    hosts, guests = np.r_[pairings.pieces, pairings.pieces[:, ::-1]].T

    def seeds(host: int) -> Seeds:
        own = np.flatnonzero(hosts == host)
        second, first = np.nonzero((hosts[:, None] == guests[own]) & (guests > host)[:, None])
        order = np.argsort(guests[second], kind="stable")
        first, second = own[first[order]], second[order]
        shift = shifts[first] + turns[first] * shifts[second]
        return Seeds(guests[second], turns[first] * turns[second], shift, shift / 2)

    return seeds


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


def _stretches(points: np.ndarray) -> _Stretches:
    centres = points.mean(1)
    shapes = (points - centres[:, None]) / points.shape[1] ** 0.5
    sizes = (abs(shapes) ** 2).sum(1)
    bends = ((sizes - abs((shapes**2).sum(1))) / 2 + LEAST_MISFIT) ** 0.5
    return _Stretches(centres, shapes.astype(np.complex64), *np.array([sizes, bends], np.float32))


@kernel
def _find_peaks(
    stretches: _Stretches,
    first: np.ndarray,
    products: np.ndarray,
    merits: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Fill `peaks[guest]` with the merit, row and column of the best local maxima, best first.

    `first` begins at the host. The rows of `products` are all its guests' points, and the columns
    its own. Any two straight stretches fit, so a fit counts by how much shape there was to match.
    """
    own_sizes, own_bends = stretches.sizes[first[0] :], stretches.bends[first[0] :]
    columns, last = merits.shape[1], peaks.shape[1] - 1
    for row in range(len(merits)):
        size, bend = stretches.sizes[first[1] + row], stretches.bends[first[1] + row]
        for column in range(columns):
            product = products[row, column]
            fit = np.sqrt(product.real * product.real + product.imag * product.imag)
            misfit = size + own_sizes[column] + LEAST_MISFIT - (fit + fit)
            merits[row, column] = min(bend, own_bends[column]) / misfit
    for guest in range(len(peaks)):
        top, rows = first[guest + 1] - first[1], first[guest + 2] - first[guest + 1]
        least = 0.0
        for row in range(rows):
            for column in range(columns):
                merit = merits[top + row, column]
                if merit <= least or not _is_peak(merits, top, rows, row, column):
                    continue
                rank = last
                while rank and peaks[guest, rank - 1, 0] < merit:
                    for field in range(3):
                        peaks[guest, rank, field] = peaks[guest, rank - 1, field]
                    rank -= 1
                peaks[guest, rank, 0], peaks[guest, rank, 1] = merit, top + row
                peaks[guest, rank, 2], least = column, peaks[guest, last, 0]


@inlined
def _is_peak(merits: np.ndarray, top: int, rows: int, row: int, column: int) -> bool:
    """Whether a cell is the highest near it, among some rows that wrap round as columns do."""
    for down in PEAK_STEPS:
        near = top + _wrapped(row + down, rows)
        for across in PEAK_STEPS:
            if merits[near, _wrapped(column + across, merits.shape[1])] > merits[top + row, column]:
                return False
    return True


@inlined
def _wrapped(index: int, count: int) -> int:
    return index if 0 <= index < count else index % count
