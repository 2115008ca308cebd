"""Pieces packed into flat arrays, so that a plan or a whole batch needs no Python loops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_complex, as_pairs, main_directions, nearest_edges, unit
from pf_cad.model import ROOM_TYPES, OpeningKind, Piece

__all__ = [
    "DOOR",
    "OPENING_KINDS",
    "OPEN_PLAN",
    "SAME_END",
    "THICKEST_WALL",
    "WAYS_TO_FACE",
    "WINDOW",
    "Shapes",
    "facing_openings",
    "shapes_of",
]

OPENING_KINDS: tuple[OpeningKind, ...] = get_args(OpeningKind)  # "door", "opening", "window"
DOOR = 0  # an index into OPENING_KINDS
OPEN_PLAN = 1  # likewise
WINDOW = 2  # likewise

MAX_CORNERS = 48  # of one piece; denser outlines are simplified until they fit
SIMPLIFY_TOLERANCE = 0.01  # metres
SMALLEST_COURT = 2.0  # square metres; a smaller hole is a column, which no room could lie in
SLIT_HALF_WIDTH = 0.012  # metres
THICKEST_WALL = 0.75  # metres; rooms that lie further apart do not meet
WAYS_TO_FACE = 4  # 0, plus 1 if a wall starts level with the facing one's end, plus 2 if vice versa
SAME_END = 0.5  # metres along a wall, within which the ends of two facing walls are level


@dataclass(frozen=True)
class Shapes:
    """The simplified outlines and the openings of several pieces, as flat arrays.

    Points and vectors are complex numbers, in metres, where the pieces were drawn. Edge i runs from
    corner i to the next corner of its piece, with the inside on its left, so `-1j * edge` points
    outwards. Openings come piece after piece, in the order of `Piece.openings`.
    """

    corners: np.ndarray  # (corners,) complex, counter-clockwise, piece after piece
    corner_counts: np.ndarray  # (pieces,) how many corners each piece has
    room_types: np.ndarray  # (pieces,) index into ROOM_TYPES
    opening_edges: np.ndarray  # (openings,) the index of the edge that each lies on
    opening_centres: np.ndarray  # (openings,) complex
    opening_widths: np.ndarray  # (openings,) metres
    opening_kinds: np.ndarray  # (openings,) index into OPENING_KINDS

    @cached_property
    def first_corners(self) -> np.ndarray:
        """(pieces,) The index of each piece's first corner."""
        return np.cumsum(self.corner_counts) - self.corner_counts

    @cached_property
    def corner_pieces(self) -> np.ndarray:
        """(corners,) The index of the piece that each corner, or edge, belongs to."""
        return np.repeat(np.arange(len(self.corner_counts)), self.corner_counts)

    @cached_property
    def following(self) -> np.ndarray:
        """(corners,) The index of the next corner round the same piece."""
        following = np.arange(len(self.corners)) + 1
        following[self.first_corners + self.corner_counts - 1] = self.first_corners
        return following

    @cached_property
    def preceding(self) -> np.ndarray:
        """(corners,) The index of the previous corner round the same piece."""
        preceding = np.arange(len(self.corners)) - 1
        preceding[self.first_corners] += self.corner_counts
        return preceding

    @cached_property
    def edges(self) -> np.ndarray:
        """(corners,) The complex vector from each corner to the next."""
        return self.corners[self.following] - self.corners

    @cached_property
    def centres(self) -> np.ndarray:
        """(pieces,) The mean of each piece's corners, complex."""
        return np.add.reduceat(self.corners, self.first_corners) / self.corner_counts

    @cached_property
    def areas(self) -> np.ndarray:
        """(pieces,) The area of each piece, by the shoelace formula."""
        centred = self.corners - self.centres[self.corner_pieces]
        return abs(np.add.reduceat((centred.conj() * self.edges).imag, self.first_corners)) / 2

    @cached_property
    def headings(self) -> np.ndarray:
        """(pieces,) The dominant direction of each piece's walls, as a unit complex number."""
        return main_directions(self.edges, self.first_corners)

    @cached_property
    def opening_pieces(self) -> np.ndarray:
        """(openings,) The index of the piece that each opening belongs to."""
        return self.corner_pieces[self.opening_edges]

    @cached_property
    def opening_directions(self) -> np.ndarray:
        """(openings,) The direction of each opening's edge, as a unit complex number."""
        return unit(self.edges[self.opening_edges])

    @cached_property
    def door_counts(self) -> np.ndarray:
        """(pieces,) How many doors and open-plan boundaries each piece has."""
        doors = self.opening_pieces[self.opening_kinds != WINDOW]
        return np.bincount(doors, minlength=len(self.corner_counts))


def shapes_of(pieces: Sequence[Piece]) -> Shapes:
    """Rooms as packed arrays. For fragments, see `pf_cad.geometry.contours.fragment_shapes`.

    Each outline is simplified to fewer than 48 corners, so their indices are not those of
    `Piece.outline`. A courtyard becomes part of the outline, and smaller holes are left out.
    """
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
    ring, tolerance = shapely.linearrings(piece.outline), SIMPLIFY_TOLERANCE
    for hole in piece.holes:
        if (inner := shapely.Polygon(hole)).area > SMALLEST_COURT:
            ring = _slit_to_hole(ring, inner)
    while shapely.get_num_coordinates(ring := shapely.simplify(ring, tolerance)) > MAX_CORNERS:
        tolerance *= 2
    return as_complex(shapely.get_coordinates(ring)[:-1])


def _slit_to_hole(ring: shapely.LinearRing, hole: shapely.Polygon) -> shapely.LinearRing:
    """One ring that also goes round the hole, by way of a hairline slit from one of its corners."""
    lines = shapely.shortest_line(shapely.points(shapely.get_coordinates(hole)), ring)
    slit = lines[shapely.length(lines).argmin()].buffer(SLIT_HALF_WIDTH, cap_style="square")
    parts = shapely.get_parts(shapely.Polygon(ring).difference(hole.union(slit)))
    return shapely.orient_polygons(parts[shapely.area(parts).argmax()]).exterior


def facing_openings(shapes: Shapes, slack: float = 0.25) -> np.ndarray:
    """For each opening, the index of the one that it meets as the pieces now lie, or -1.

    Two openings meet if they face each other across a wall, within `slack` metres along it. Windows
    meet only windows.
    """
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
    # Each takes its nearest candidate, and only mutual choices count.
    order = np.lexsort((second[meets], abs(relative[meets])))
    matched, nearest = np.unique(first[meets][order], return_index=True)
    mates[matched] = second[meets][order][nearest]
    return np.where((mates >= 0) & (mates[mates] == np.arange(len(mates))), mates, -1)
