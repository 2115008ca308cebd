"""Plane geometry, and conversions between points, NumPy arrays and shapely.

In an array a point is the complex number x + iy, so that a rotation is a multiplication by a unit
number, called a turn. A rigid motion takes z to `z * turn + shift`.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.model import Piece, Point, Pose, Ring

__all__ = [
    "as_complex",
    "as_pairs",
    "as_point",
    "as_pose",
    "as_shapes",
    "direction_of",
    "evenly_spaced",
    "fit_rigid",
    "inscribed_circle",
    "length_scale_of",
    "main_directions",
    "polygon",
    "ring_of",
    "rounded_area",
    "unit",
]

# Rooms measured to centre lines share their edges, so their errors overlap a little. In metres.
OVERLAP_DEPTH = 0.16
ROOM_SIZE = 3.0  # metres: the side of a square as large as a usual room


def as_complex(points: Sequence[Point] | np.ndarray) -> np.ndarray:
    """Points (x, y), or an array of shape (n, 2), as a complex array of shape (n,)."""
    pairs = np.asarray(points, float).reshape(-1, 2)
    return pairs[:, 0] + 1j * pairs[:, 1]


def as_pairs(points: np.ndarray | complex) -> np.ndarray:
    """Complex points of any shape as real numbers of shape (..., 2)."""
    return np.stack([points.real, points.imag], -1)


def as_shapes(points: np.ndarray | complex) -> np.ndarray:
    """Complex points as shapely points."""
    return shapely.points(as_pairs(points))


def as_point(point: complex) -> Point:
    """A complex number as the point (x, y)."""
    return float(point.real), float(point.imag)


def as_pose(turn: complex, shift: complex) -> Pose:
    """The pose that takes z to `z * turn + shift`. Only the angle of `turn` counts."""
    return Pose(float(shift.real), float(shift.imag), float(np.angle(turn)))


def unit(vectors: np.ndarray | complex) -> np.ndarray:
    """Complex vectors scaled to length 1. A zero vector stays zero."""
    return np.divide(vectors, np.maximum(np.abs(vectors), 1e-12))


def polygon(piece: Piece) -> shapely.Polygon:
    """A piece's outline and holes as a shapely polygon."""
    return shapely.Polygon(piece.outline, piece.holes)


def covered_by(covers: Sequence[Piece], pieces: Sequence[Piece], share: float) -> np.ndarray:
    """The indices of the pieces that a cover overlaps by over this share of the smaller one."""
    own, under = (np.array([*map(polygon, each)], object) for each in (covers, pieces))
    first, second = shapely.STRtree(under).query(own, "intersects")
    common = shapely.area(shapely.intersection(own[first], under[second]))
    smaller = np.minimum(shapely.area(own[first]), shapely.area(under[second]))
    return np.unique(second[common > share * smaller])


def hull_of(points: np.ndarray) -> shapely.Polygon:
    """The convex hull of complex points.

    Corners that nearly coincide are merged, as GEOS would find a bounding rectangle of no area.
    """
    return shapely.convex_hull(shapely.linestrings(as_pairs(points))).simplify(1e-7)


def length_scale_of(pieces: Sequence[Piece]) -> float:
    """The factor by which to scale a tolerance in metres for these pieces: 1 for rooms.

    Fragments come in any size. Divided by this length, they have a mean area of 9, as rooms do.
    """
    if pieces[0].kind == "room":
        return 1.0
    return float(np.mean([polygon(piece).area for piece in pieces]) ** 0.5 / ROOM_SIZE)


def rounded_area(piece: Piece, decimals: int) -> float:
    """A piece's area in square metres, to so many decimals or, for a fragment, to six figures."""
    area = polygon(piece).area
    return round(area, decimals) if piece.kind == "room" else float(f"{area:.6g}")


def inscribed_circle(shape: shapely.Polygon) -> tuple[float, float, float]:
    """The x, y and radius of the largest circle in a polygon: the best place for a label."""
    radius = shapely.maximum_inscribed_circle(shape, 0.003 * shape.area**0.5)
    return radius.coords[0][0], radius.coords[0][1], radius.length


def ring_of(ring: shapely.LinearRing, counter_clockwise: bool = True) -> Ring:
    """A shapely ring as a tuple of points that run this way, without the closing one."""
    points = [(x, y) for x, y in shapely.get_coordinates(ring)[:-1].tolist()]
    return tuple(points if ring.is_ccw == counter_clockwise else points[::-1])


def nearest_edges(points: np.ndarray, starts: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For each point, the index of the nearest of the edges from `starts` to `starts + edges`."""
    relative = points[:, None] - starts
    share = np.clip((relative / edges).real, 0, 1)
    return abs(relative - share * edges).argmin(1)


def evenly_spaced(lengths: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Sample points at most `step` apart along lines of these lengths.

    Gives two arrays of shape (samples,): the index of each one's line, and its share of the way
    along it, from 0 to 1.
    """
    counts = np.ceil(lengths / step).astype(int)
    line = np.repeat(np.arange(len(counts)), counts)
    return line, (np.arange(len(line)) - (np.cumsum(counts) - counts)[line] + 0.5) / counts[line]


def main_directions(edges: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The dominant (Manhattan) direction of each outline, as a turn of at most 45 degrees.

    `edges` holds the complex edge vectors of all outlines in a row, and `first` the index at which
    each outline starts. Most of an outline's length runs along its direction or across it.
    """
    folded, length = unit(edges) ** 4, abs(edges)  # the fourth power makes right angles alike
    run = np.repeat(np.arange(len(first)), np.diff(first, append=len(edges)))
    mode = np.add.reduceat(folded * length, first)
    for sharpness in (2, 10, 60):  # mean shift, so that a skewed wall does not drag the rest
        distance = abs(folded - unit(mode)[run]) ** 2
        distance -= np.minimum.reduceat(distance, first)[run]
        mode = np.add.reduceat(folded * length * np.exp(-sharpness * distance), first)
    return np.exp(0.25j * np.angle(mode))


def direction_of(pieces: Sequence[Piece]) -> complex:
    """The one dominant direction of all these pieces' walls, as in `main_directions`."""
    outlines = [as_complex(piece.outline) for piece in pieces]
    edges = np.concatenate([np.roll(outline, -1) - outline for outline in outlines])
    return complex(main_directions(edges, np.zeros(1, int))[0])


def fit_rigid(source: np.ndarray, target: np.ndarray) -> tuple[complex, complex]:
    """The turn and shift that bring complex points nearest to their targets, by least squares.

    This is the orthogonal Procrustes fit in the plane, with no scaling or mirroring.
    """
    turn = np.exp(1j * np.angle(np.vdot(source - source.mean(), target - target.mean())))
    return turn, target.mean() - source.mean() * turn
