"""Where to start fitting two curved rims: stretches of like shape, and edges between corners."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from pf_cad.assemble.fragments.problem import Jigsaw, smoothed
from pf_cad.geometry import unit

STRIDE = 2  # points of a rim
HALF_WINDOWS = (4, 8, 13)  # strides
SHORTEST_EDGE = 0.5  # grains
SAME_LENGTH = 0.35
CROWD = 16  # pieces; with more, only the likelier seeds of each pair are tried


class Seeds(NamedTuple):
    """Poses of other pieces in one piece's frame, each with a point at which the two touch."""

    others: np.ndarray
    turns: np.ndarray
    shifts: np.ndarray
    pivots: np.ndarray


class Stretches(NamedTuple):
    """One about every point of a rim."""

    centres: np.ndarray
    shapes: np.ndarray  # (points, window) about their centres
    sizes: np.ndarray
    bends: np.ndarray  # how far each is from a straight line, squared


class CoarseAligner:
    def __init__(self, jigsaw: Jigsaw) -> None:
        self.jigsaw, self.crowded = jigsaw, jigsaw.size > CROWD
        contours = [smoothed(jigsaw.contour(piece), 0.06)[::STRIDE] for piece in range(jigsaw.size)]
        self.stretches = [
            [_stretches(contour, half) for half in HALF_WINDOWS] for contour in contours
        ]
        self.chords = _chords(jigsaw)

    def seeds(self, piece: int) -> Seeds:
        """For all later pieces."""
        found = [self._by_corners(piece)]
        for other in range(piece + 1, self.jigsaw.size):
            pairs = zip(self.stretches[piece], self.stretches[other], strict=True)
            found += [_alike(own, its, other, 3 if self.crowded else 6) for own, its in pairs]
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        order = np.argsort(columns[0], kind="stable")
        return Seeds(*(column[order] for column in columns))

    def _by_corners(self, piece: int) -> Seeds:
        owners, starts, ends = self.chords
        own, its = (each.ravel() for each in np.ix_(owners == piece, owners > piece))
        own, its = np.repeat(own, len(its)), np.tile(its, len(own))
        ways, other_ways = (ends - starts)[own], (starts - ends)[its]
        spare = abs(abs(ways) - abs(other_ways))
        unlike = spare / abs(ways + unit(ways) * abs(other_ways))
        parts = (spare > SAME_LENGTH) & (unlike < (0.15 if self.crowded else 0.6))
        place, rows = np.nonzero([parts, spare < 2.5 * SAME_LENGTH, parts])
        own, its, ways, other_ways = own[rows], its[rows], ways[rows], other_ways[rows]
        turns, level = unit(ways / other_ways), starts[own] + ways * place / 2
        shifts = level - (ends[its] + other_ways * place / 2) * turns
        inwards = unit(ways) * np.minimum(abs(ways), abs(other_ways)) * (1 - place) / 2
        return Seeds(owners[its], turns, shifts, level + inwards)


def _chords(jigsaw: Jigsaw) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edges, and pairs of edges that are nearly one: their pieces, starts and ends."""
    shapes, corners = jigsaw.shapes, jigsaw.corners
    following, everyone = shapes.following, np.arange(len(corners))
    gentle = np.flatnonzero(abs(np.angle(shapes.edges[following] / shapes.edges)) < 0.7)
    starts, ends = np.r_[everyone, gentle], np.r_[following, following[following[gentle]]]
    long = abs(corners[ends] - corners[starts]) > SHORTEST_EDGE
    return shapes.corner_pieces[starts[long]], corners[starts[long]], corners[ends[long]]


def _stretches(contour: np.ndarray, half: int) -> Stretches:
    points = contour[(np.arange(len(contour))[:, None] + np.arange(-half, half + 1)) % len(contour)]
    centres = points.mean(1)
    shapes = (points - centres[:, None]) / (2 * half + 1) ** 0.5
    sizes = (abs(shapes) ** 2).sum(1)
    return Stretches(centres, shapes, sizes, (sizes - abs((shapes**2).sum(1))) / 2)


def _alike(own: Stretches, its: Stretches, other: int, count: int) -> Seeds:
    """Any two straight stretches fit, so a fit counts by how much shape there was to match."""
    products = own.shapes @ its.shapes[:, ::-1].conj().T
    misfits = own.sizes[:, None] + its.sizes - 2 * abs(products)
    merits = (np.minimum(own.bends[:, None], its.bends) + 4e-4) ** 0.5 / (misfits + 4e-4)
    rows, columns = np.nonzero(merits == maximum_filter(merits, 5, mode="wrap"))
    best = np.argsort(-merits[rows, columns], kind="stable")[:count]
    rows, columns = rows[best], columns[best]
    turns, pivots = unit(products[rows, columns]), own.centres[rows]
    return Seeds(np.full(len(best), other), turns, pivots - its.centres[columns] * turns, pivots)
