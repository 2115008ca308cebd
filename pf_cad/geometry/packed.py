"""Pieces as flat arrays, so that one plan or a whole batch is handled without Python loops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_complex, as_pairs, main_directions, nearest_edges, unit
from pf_cad.model import ROOM_TYPES, OpeningKind, Piece

OPENING_KINDS: tuple[OpeningKind, ...] = get_args(OpeningKind)
DOOR, OPEN_PLAN, WINDOW = range(3)

MOST_CORNERS = 48  # of one piece; denser outlines are simplified until they fit
SMALLEST_COURT = 2.0  # square metres; a smaller hole is a column, which no room could lie in
THICKEST_WALL = 0.75
# Two walls face each other in one of four ways. Add 1 if the first starts where the second ends,
# and 2 if it ends where the second starts, to within so many metres.
WAYS_TO_FACE, SAME_END = 4, 0.5


@dataclass(frozen=True)
class Shapes:
    """Simplified outlines and their openings. Edge i runs from corner i to the next."""

    corners: np.ndarray  # (corners,) complex, counter-clockwise, piece after piece
    corner_counts: np.ndarray  # (pieces,)
    room_types: np.ndarray  # (pieces,) index into ROOM_TYPES
    opening_edges: np.ndarray  # (openings,) piece after piece, in each piece's own order
    opening_centres: np.ndarray  # (openings,) complex
    opening_widths: np.ndarray  # (openings,)
    opening_kinds: np.ndarray  # (openings,) index into OPENING_KINDS

    @cached_property
    def first_corners(self) -> np.ndarray:
        return np.cumsum(self.corner_counts) - self.corner_counts

    @cached_property
    def corner_pieces(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.corner_counts)), self.corner_counts)

    @cached_property
    def following(self) -> np.ndarray:
        following = np.arange(len(self.corners)) + 1
        following[self.first_corners + self.corner_counts - 1] = self.first_corners
        return following

    @cached_property
    def preceding(self) -> np.ndarray:
        preceding = np.arange(len(self.corners)) - 1
        preceding[self.first_corners] += self.corner_counts
        return preceding

    @cached_property
    def edges(self) -> np.ndarray:
        return self.corners[self.following] - self.corners

    @cached_property
    def centres(self) -> np.ndarray:
        return np.add.reduceat(self.corners, self.first_corners) / self.corner_counts

    @cached_property
    def areas(self) -> np.ndarray:
        centred = self.corners - self.centres[self.corner_pieces]
        return abs(np.add.reduceat((centred.conj() * self.edges).imag, self.first_corners)) / 2

    @cached_property
    def headings(self) -> np.ndarray:
        return main_directions(self.edges, self.first_corners)

    @cached_property
    def opening_pieces(self) -> np.ndarray:
        return self.corner_pieces[self.opening_edges]

    @cached_property
    def opening_directions(self) -> np.ndarray:
        return unit(self.edges[self.opening_edges])

    @cached_property
    def door_counts(self) -> np.ndarray:
        doors = self.opening_pieces[self.opening_kinds != WINDOW]
        return np.bincount(doors, minlength=len(self.corner_counts))


def shapes_of(pieces: Sequence[Piece]) -> Shapes:
    outlines = [_simplified(piece) for piece in pieces]
    edges, centres, widths = [], [], []
    first = 0
    for piece, corners in zip(pieces, outlines, strict=True):
        starts = as_complex([opening.start for opening in piece.openings])
        ends = as_complex([opening.end for opening in piece.openings])
        centres.append((starts + ends) / 2)
        widths.append(abs(ends - starts))
        edges.append(first + nearest_edges(centres[-1], corners, np.roll(corners, -1) - corners))
        first += len(corners)
    return Shapes(
        corners=np.concatenate(outlines),
        corner_counts=np.array([len(corners) for corners in outlines]),
        room_types=np.array([ROOM_TYPES.index(piece.type) for piece in pieces]),
        opening_edges=np.concatenate(edges),
        opening_centres=np.concatenate(centres),
        opening_widths=np.concatenate(widths),
        opening_kinds=np.array(
            [OPENING_KINDS.index(o.kind) for piece in pieces for o in piece.openings], int
        ),
    )


def _simplified(piece: Piece) -> np.ndarray:
    ring, tolerance = shapely.linearrings(piece.outline), 0.01
    for hole in piece.holes:
        if (inner := shapely.Polygon(hole)).area > SMALLEST_COURT:
            ring = _opened(ring, inner)
    while shapely.get_num_coordinates(ring := shapely.simplify(ring, tolerance)) > MOST_CORNERS:
        tolerance *= 2
    return as_complex(shapely.get_coordinates(ring)[:-1])


def _opened(ring: shapely.LinearRing, hole: shapely.Polygon) -> shapely.LinearRing:
    """One ring that also goes round the hole, by way of a hairline slit from one of its corners."""
    ways = shapely.shortest_line(shapely.points(shapely.get_coordinates(hole)), ring)
    slit = ways[shapely.length(ways).argmin()].buffer(0.012, cap_style="square")
    parts = shapely.get_parts(shapely.Polygon(ring).difference(hole.union(slit)))
    return shapely.orient_polygons(parts[shapely.area(parts).argmax()]).exterior


def facing_openings(shapes: Shapes, slack: float = 0.25) -> np.ndarray:
    """For each opening, the one that meets it as the pieces now lie, or -1."""
    centres, directions = shapes.opening_centres, shapes.opening_directions
    mates = np.full(len(centres), -1)
    if not len(centres):
        return mates
    first, second = (
        KDTree(as_pairs(centres)).query_pairs(slack + THICKEST_WALL, output_type="ndarray").T
    )
    first, second = np.r_[first, second], np.r_[second, first]
    relative = (centres[second] - centres[first]) * directions[first].conj()
    along, gap = abs(relative.real), -relative.imag
    windows = shapes.opening_kinds == WINDOW
    meets = (
        (along < slack)
        & (gap > -0.6 * slack)
        & (gap < THICKEST_WALL)
        & ((directions[second] * directions[first].conj()).real < -1 + 0.2 * slack)
        & (windows[first] == windows[second])
        & (shapes.opening_pieces[first] != shapes.opening_pieces[second])
    )
    order = np.lexsort((second[meets], abs(relative[meets])))
    chooser, nearest = np.unique(first[meets][order], return_index=True)
    mates[chooser] = second[meets][order][nearest]
    return np.where((mates >= 0) & (mates[mates] == np.arange(len(mates))), mates, -1)
