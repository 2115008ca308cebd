"""Fragments at the size of rooms, whatever their unit, and reduced to their corners."""

from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.geometry import as_complex, length_scale_of, unit
from pf_cad.geometry.packed import OPEN_PLAN, Shapes
from pf_cad.model import Piece

# Lengths are in grains, in which a fragment is about 3 across.
FINE, COARSE = 0.04, 0.13  # what is taken for a tracing error, and for a mere wobble
FEW_CORNERS = 12  # an outline of no more was drawn corner by corner, and all of them count
MOST_CORNERS = 16
TOUCHING = 0.35  # the widest gap between neighbours


def scaled_outlines(pieces: Sequence[Piece]) -> list[np.ndarray]:
    grain = length_scale_of(pieces)
    return [as_complex(piece.outline) / grain for piece in pieces]


def are_straight(outlines: Sequence[np.ndarray]) -> bool:
    """Whether the breaks run straight from corner to corner, however densely they were traced."""
    if np.median([len(outline) for outline in outlines]) <= FEW_CORNERS:
        return True
    fine, coarse = (sum(len(_simplified(each, t)) for each in outlines) for t in (FINE, COARSE))
    return fine <= 1.15 * coarse and fine <= 7 * len(outlines)


def fragment_shapes(outlines: Sequence[np.ndarray], straight: bool) -> Shapes:
    """A fragment may meet another anywhere, so each of its edges is one opening."""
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
    """For each edge, the one that it shares most length with as the pieces now lie, or -1."""
    ways, lengths = unit(shapes.edges), abs(shapes.edges)
    start = (shapes.corners - shapes.corners[:, None]) / ways[:, None]
    end = start + shapes.edges / ways[:, None]
    low = np.maximum(end.real, 0)
    high = np.minimum(start.real, lengths[:, None])
    share = ((low + high) / 2 - start.real) / np.minimum(end.real - start.real, -1e-9)
    apart = abs(start.imag + share * (end.imag - start.imag))
    facing = ((ways / ways[:, None]).real < -0.8) & (apart < reach)
    facing &= shapes.corner_pieces[:, None] != shapes.corner_pieces
    shared = np.where(facing, (high - low) * (1 - apart / reach), 0)
    shared = np.minimum(shared, shared.T)
    mates = shared.argmax(1)
    return np.where((shared.max(1) > 0) & (mates[mates] == np.arange(len(mates))), mates, -1)


def resampled(outline: np.ndarray, step: float, least: int = 12) -> np.ndarray:
    """Points at equal distances round a closed outline."""
    closed = np.r_[outline, outline[0]]
    along = np.r_[0, np.cumsum(abs(np.diff(closed)))]
    count = max(round(along[-1] / step), least)
    return np.interp(np.linspace(0, along[-1], count, endpoint=False), along, closed)


def _corners(outline: np.ndarray, tolerance: float) -> np.ndarray:
    tolerance = 1e-6 if len(outline) <= FEW_CORNERS else tolerance
    while len(corners := _simplified(outline, tolerance)) > MOST_CORNERS:
        tolerance *= 1.4
    return corners


def _simplified(outline: np.ndarray, tolerance: float) -> np.ndarray:
    """The farthest point is surely a corner. Starting there, it is no matter where a pen did."""
    spokes = outline - outline.mean()
    outline = np.roll(outline, -abs(spokes).argmax())
    ring = shapely.linearrings(outline.real, outline.imag)
    return as_complex(shapely.get_coordinates(shapely.simplify(ring, tolerance))[:-1])
