"""Small plane geometry. In arrays a point is a complex number, so that turning is multiplying."""

from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.model import Piece, Point, Pose, Ring

# Rooms measured to centre lines share their edges, so their errors overlap a little. In metres.
OVERLAP_DEPTH = 0.16
ROOM_SIZE = 3.0  # metres: the side of a square as large as a usual room


def as_complex(points: Sequence[Point] | np.ndarray) -> np.ndarray:
    pairs = np.asarray(points, float).reshape(-1, 2)
    return pairs[:, 0] + 1j * pairs[:, 1]


def as_pairs(points: np.ndarray | complex) -> np.ndarray:
    return np.stack([points.real, points.imag], -1)


def as_shapes(points: np.ndarray | complex) -> np.ndarray:
    """As shapely points."""
    return shapely.points(as_pairs(points))


def as_point(point: complex) -> Point:
    return float(point.real), float(point.imag)


def as_pose(turn: complex, shift: complex) -> Pose:
    return Pose(float(shift.real), float(shift.imag), float(np.angle(turn)))


def unit(vectors: np.ndarray | complex) -> np.ndarray:
    return np.divide(vectors, np.maximum(np.abs(vectors), 1e-12))


def polygon(piece: Piece) -> shapely.Polygon:
    return shapely.Polygon(piece.outline, piece.holes)


def hull_of(points: np.ndarray) -> shapely.Polygon:
    """Without corners that nearly coincide, for which GEOS finds a rectangle of no area."""
    return shapely.convex_hull(shapely.linestrings(as_pairs(points))).simplify(1e-7)


def length_scale_of(pieces: Sequence[Piece]) -> float:
    """What a metre is to rooms. Fragments come in any size, so their tolerances scale by this."""
    if pieces[0].kind == "room":
        return 1.0
    return float(np.mean([polygon(piece).area for piece in pieces]) ** 0.5 / ROOM_SIZE)


def rounded_area(piece: Piece, decimals: int) -> float:
    """To so many decimals of a square metre or, for a fragment, to six figures."""
    area = polygon(piece).area
    return round(area, decimals) if piece.kind == "room" else float(f"{area:.6g}")


def heart_of(shape: shapely.Polygon) -> tuple[float, float, float]:
    """The x, y and radius of the largest circle in it: where there is most room to write."""
    radius = shapely.maximum_inscribed_circle(shape, 0.003 * shape.area**0.5)
    return radius.coords[0][0], radius.coords[0][1], radius.length


def ring_of(ring: shapely.LinearRing, counter_clockwise: bool = True) -> Ring:
    points = [(x, y) for x, y in shapely.get_coordinates(ring)[:-1].tolist()]
    return tuple(points if ring.is_ccw == counter_clockwise else points[::-1])


def nearest_edges(points: np.ndarray, starts: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For each point, the index of the nearest of the edges."""
    relative = points[:, None] - starts
    share = np.clip((relative / edges).real, 0, 1)
    return abs(relative - share * edges).argmin(1)


def evenly_spaced(lengths: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """For points about a step apart on lines of these lengths: each one's line, and share of it."""
    counts = np.ceil(lengths / step).astype(int)
    line = np.repeat(np.arange(len(counts)), counts)
    return line, (np.arange(len(line)) - (np.cumsum(counts) - counts)[line] + 0.5) / counts[line]


def main_directions(edges: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The direction that most wall runs along or across, for each run of edges from `first`."""
    folded, length = unit(edges) ** 4, abs(edges)
    run = np.repeat(np.arange(len(first)), np.diff(first, append=len(edges)))
    mode = np.add.reduceat(folded * length, first)
    for sharpness in (2, 10, 60):  # mean shift, so that a skewed wall does not drag the rest
        distance = abs(folded - unit(mode)[run]) ** 2
        distance -= np.minimum.reduceat(distance, first)[run]
        mode = np.add.reduceat(folded * length * np.exp(-sharpness * distance), first)
    return np.exp(0.25j * np.angle(mode))


def fit_rigid(source: np.ndarray, target: np.ndarray) -> tuple[complex, complex]:
    """The turn and shift that bring `source` nearest to `target`."""
    turn = np.exp(1j * np.angle(np.vdot(source - source.mean(), target - target.mean())))
    return turn, target.mean() - source.mean() * turn
