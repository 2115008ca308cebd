"""The envelope of some rooms, and the outer wall that stands round it. Lengths are metres."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs, as_shapes, nearest_edges, unit
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.model import Piece

STRAIGHT = 0.025  # by which the rooms along one straight outer wall may be out of line
ON_FACE = 0.1  # from a face to a wall that was measured on it
SAME_THICKNESS = 0.04
LONGEST_MITRE = 3.0  # in thicknesses
SLIVER = 0.005  # half the width of the thinnest wall that is kept


class Face(NamedTuple):
    """A straight stretch of the envelope, which has the building on its left."""

    start: complex
    end: complex
    thickness: float  # of the wall behind it; NaN until one is measured or assumed
    is_measured: bool = True

    @property
    def length(self) -> float:
        """How long it is."""
        return abs(self.end - self.start)

    @property
    def outwards(self) -> complex:
        """The vector through its wall."""
        return -1j * self.thickness * (self.end - self.start) / self.length


def grown(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    """The shape grown by this distance, with sharp corners."""
    with np.errstate(divide="ignore", invalid="ignore"):  # GEOS does so, harmlessly, at a spike
        return shapely.buffer(shape, distance, join_style="mitre", mitre_limit=LONGEST_MITRE)


def without_slivers(shape: shapely.Geometry) -> shapely.Geometry:
    """The shape without its parts that are too thin to be walls."""
    return grown(grown(shape, -SLIVER), SLIVER)


def closing(shapes: Sequence[shapely.Geometry], gap: float = THICKEST_WALL) -> shapely.Geometry:
    """The union of the shapes and of every gap between them that is narrower than this."""
    closed = grown(shapely.union_all(grown(np.array(shapes, object), gap / 2)), -gap / 2)
    return shapely.union_all([closed, *shapes]).simplify(1e-6)


def rings_of(shape: shapely.Geometry) -> Iterator[np.ndarray]:
    """The corners of each ring of a shape, as complex points, with the shape on their left."""
    for ring in shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape))):
        yield as_complex(shapely.get_coordinates(ring))[:-1]


def measured_walls(
    rooms: Sequence[Piece], shared: Collection[tuple[str, int | None]]
) -> list[Face]:
    """Each wall of a room whose thickness was measured: as such, or by a reveal in it.

    `shared` names the openings that lead to another room, whose walls are no outer ones.
    """
    found = []
    for room in rooms:
        corners = as_complex(room.outline)
        edges = np.roll(corners, -1) - corners
        found += [Face(complex(*w.start), complex(*w.end), w.thickness) for w in room.walls]
        for number, each in enumerate(room.openings):
            if each.reveal and (room.id, number) not in shared:
                middle = as_complex([each.start, each.end]).mean(keepdims=True)
                (edge,) = nearest_edges(middle, corners, edges)
                found.append(Face(corners[edge], corners[edge] + edges[edge], each.reveal))
    return found


def faces_of(envelope: shapely.Geometry, measured: Sequence[Face]) -> list[list[Face]]:
    """The faces of each ring of an envelope. A straight wall is as thick as any part of it was."""
    ends = np.array([(each.start, each.end) for each in measured], complex).reshape(-1, 2)
    sizes = np.array([each.thickness for each in measured])

    def along(start: complex, end: complex) -> Iterator[Face]:
        local, length = (ends - start) / unit(end - start), abs(end - start)
        low, high = local.real.min(1).clip(0), local.real.max(1).clip(max=length)
        is_own = (abs(local.imag).max(1) < ON_FACE) & (high - low > min(2 * ON_FACE, length / 2))
        stretches: list[list[int]] = []
        for n in sorted(np.flatnonzero(is_own).tolist(), key=lambda n: low[n]):
            last = stretches[-1][-1] if stretches else None
            if last is None or (
                abs(sizes[n] - sizes[last]) > SAME_THICKNESS and low[n] > high[last] - ON_FACE
            ):
                stretches.append([])
            stretches[-1].append(n)
        breaks = [0, *((high[a[-1]] + low[b[0]]) / 2 for a, b in pairwise(stretches)), length]
        points = start + np.array(breaks) * unit(end - start)
        for (first, last_point), own in zip(pairwise(points), stretches or [[]], strict=True):
            yield Face(
                first, last_point, float(np.median(sizes[own])) if own else np.nan, bool(own)
            )

    return [
        [
            face
            for start, end in pairwise((*ring, ring[0]))
            for face in along(start, end)
            if face.length
        ]
        for ring in rings_of(envelope.simplify(STRAIGHT))
    ]


def usual_thickness(faces: Sequence[Face]) -> float | None:
    """The median thickness of the measured faces, by their length, if there are any."""
    own = [each for each in faces if each.is_measured]
    sizes, lengths = [each.thickness for each in own], [each.length for each in own]
    return float(np.quantile(sizes, 0.5, weights=lengths, method="inverted_cdf")) if own else None


def wall_behind(face: Face, following: Face) -> shapely.Polygon:
    """The wall behind a face, with its corner as far as the wall of the following face."""
    points = [face.start, face.start + face.outwards, face.end + face.outwards]
    one, other = face.end - face.start, following.end - following.start
    if (sine := (unit(other) / unit(one)).imag) > 0:  # a corner of the building
        apart = (following.outwards - face.outwards) / unit(other)
        reach = float(-apart.imag / sine)
        if 0 < reach < LONGEST_MITRE * max(face.thickness, following.thickness):
            points.append(points[-1] + reach * complex(unit(one)))
        points.append(face.end + following.outwards)
    shape = shapely.Polygon(as_pairs(np.array([*points, face.end])))
    return (
        shape
        if shape.is_valid
        else shapely.multipoints(as_shapes(np.array([*points, face.end]))).convex_hull
    )
