"""The outlines of fragments, scaled to the size of rooms and reduced to their corners.

An outline here is a complex array of shape (points,), counter-clockwise and not closed. Lengths are
in units of `pf_cad.geometry.length_scale_of`, in which a fragment is about 3 across. Multiply a
shift by that scale to get metres again.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.geometry import as_complex, length_scale_of, unit
from pf_cad.geometry.packed import OPEN_PLAN, Shapes
from pf_cad.model import Piece

__all__ = ["are_straight", "facing_edges", "fragment_shapes", "resampled", "scaled_outlines"]

FINE = 0.04  # the tolerance of simplification that removes tracing errors
COARSE = 0.13  # and the one that also removes the wobbles of a curved break
FEW_CORNERS = 12  # an outline with no more was drawn corner by corner, and all of them count
MAX_CORNERS = 16
MAX_SEAM_GAP = 0.35  # the widest gap between neighbours, in length scales
# Straight breaks have few corners, and hardly more at the fine tolerance than at the coarse one.
STRAIGHT_MAX_CORNERS = 7  # for each fragment
STRAIGHT_MAX_RATIO = 1.15
OPPOSED_EDGES = -0.8  # the cosine below which two edges face each other


def scaled_outlines(pieces: Sequence[Piece]) -> list[np.ndarray]:
    """The outline of each piece, divided by the pieces' length scale."""
    length_scale = length_scale_of(pieces)
    return [as_complex(piece.outline) / length_scale for piece in pieces]


def are_straight(outlines: Sequence[np.ndarray]) -> bool:
    """Whether the breaks run straight from corner to corner, however densely they were traced."""
    if np.median([len(outline) for outline in outlines]) <= FEW_CORNERS:
        return True
    fine, coarse = (sum(len(_simplified(each, t)) for each in outlines) for t in (FINE, COARSE))
    return fine <= STRAIGHT_MAX_RATIO * coarse and fine <= STRAIGHT_MAX_CORNERS * len(outlines)


def fragment_shapes(outlines: Sequence[np.ndarray], straight: bool) -> Shapes:
    """Scaled outlines as packed arrays, each simplified to at most 16 corners.

    A fragment may meet another anywhere, so each edge is one open-plan opening, with the edge's
    index. `straight` comes from `are_straight`.
    """
    polygons = [_corners(outline, FINE if straight else COARSE) for outline in outlines]
    corners = np.concatenate(polygons)
    edges = np.concatenate([np.roll(each, -1) - each for each in polygons])
    return Shapes(
        corners=corners,
        corner_counts=np.array([len(each) for each in polygons]),
        room_types=np.zeros(len(polygons), int),
        opening_edges=np.arange(len(corners)),
        opening_centres=corners + edges / 2,
        opening_widths=abs(edges),
        opening_kinds=np.full(len(corners), OPEN_PLAN),
    )


def facing_edges(shapes: Shapes, reach: float = 0.6) -> np.ndarray:
    """For each edge, the index of the edge that it meets as the pieces now lie, or -1.

    Two edges meet if they are within `reach`, and each shares more length with the other than with
    any third.
    """
    directions, lengths = unit(shapes.edges), abs(shapes.edges)
    # The ends of edge j in the frame of edge i: (edges, edges).
    start = (shapes.corners - shapes.corners[:, None]) / directions[:, None]
    end = start + shapes.edges / directions[:, None]
    low = np.maximum(end.real, 0)
    high = np.minimum(start.real, lengths[:, None])
    share = ((low + high) / 2 - start.real) / np.minimum(end.real - start.real, -1e-9)
    apart = abs(start.imag + share * (end.imag - start.imag))
    facing = ((directions / directions[:, None]).real < OPPOSED_EDGES) & (apart < reach)
    facing &= shapes.corner_pieces[:, None] != shapes.corner_pieces
    shared = np.where(facing, (high - low) * (1 - apart / reach), 0)
    shared = np.minimum(shared, shared.T)
    mates = shared.argmax(1)
    return np.where((shared.max(1) > 0) & (mates[mates] == np.arange(len(mates))), mates, -1)


def resampled(outline: np.ndarray, step: float, least: int = 12) -> np.ndarray:
    """Points about `step` apart, evenly spaced round an outline, and at least `least` of them."""
    closed = np.r_[outline, outline[0]]
    along = np.r_[0, np.cumsum(abs(np.diff(closed)))]
    count = max(round(along[-1] / step), least)
    return np.interp(np.linspace(0, along[-1], count, endpoint=False), along, closed)


def _corners(outline: np.ndarray, tolerance: float) -> np.ndarray:
    """An outline simplified to this tolerance, or further until it has at most MAX_CORNERS."""
    if len(outline) <= FEW_CORNERS:
        tolerance = 1e-6
    while len(corners := _simplified(outline, tolerance)) > MAX_CORNERS:
        tolerance *= 1.4
    return corners


def _simplified(outline: np.ndarray, tolerance: float) -> np.ndarray:
    """An outline simplified by the Douglas-Peucker algorithm.

    It starts from the outermost point, which is surely a corner, so that the result does not depend
    on where the tracing began.
    """
    outline = np.roll(outline, -abs(outline - outline.mean()).argmax())
    ring = shapely.linearrings(outline.real, outline.imag)
    return as_complex(shapely.get_coordinates(shapely.simplify(ring, tolerance))[:-1])
