"""The geometry of PDF paths: their subpaths as polylines, and the regions that they fill."""

import cmath
import ctypes
import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as raw
import shapely

from pf_cad.strokes import Point

Affine = tuple[float, float, float, float, float, float]  # a PDF matrix: a, b, c, d, e, f

WIDEST_TURN = math.pi / 16  # radians, along one side of a flattened curve
DEEPEST_SAG = 0.02  # mm of paper between a curve and its sides
MOST_SIDES = 64  # of one Bezier curve


class Subpath(NamedTuple):
    """An unbroken run of a path."""

    points: tuple[Point, ...]
    closed: bool  # if so, the first point is not repeated


def product(first: Affine, then: Affine) -> Affine:
    """The matrix that applies one matrix and then another."""
    a, b, c, d, e, f = first
    g, h, i, j, k, m = then
    return (
        *(a * g + b * i, a * h + b * j),
        *(c * g + d * i, c * h + d * j),
        *(e * g + f * i + k, e * h + f * j + m),
    )


def mapped(x: float, y: float, matrix: Affine) -> Point:
    """A point, transformed by the matrix."""
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def subpaths_of(segments: Iterable[Any], matrix: Affine) -> list[Subpath]:
    """The subpaths of PDFium's path segments, transformed and with their curves flattened."""
    a, b, c, d, e, f = matrix
    x, y = ctypes.c_float(), ctypes.c_float()
    runs, controls = list[list[Point]](), list[Point]()
    run = list[Point]()
    for segment in segments:
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = a * x.value + c * y.value + e, b * x.value + d * y.value + f
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not run:
            runs.append(run := [point])
        elif kind == raw.FPDF_SEGMENT_LINETO:
            if point != run[-1] or len(run) == 1:
                run.append(point)
        elif len(controls) < 2:
            controls.append(point)
        else:
            run += _flattened(run[-1], controls[0], controls[1], point)
            controls.clear()
        # PDFium closes a subpath with a line to its start, from which the next may go on.
        if point == run[0] and len(run) > 1 and raw.FPDFPathSegment_GetClose(segment):
            runs.append(run := [point])
    return [as_subpath(run) for run in runs if len(run) > 1]


def as_subpath(points: Sequence[Point]) -> Subpath:
    """A run of points, which is closed if it has three corners and ends where it starts."""
    closed = len(points) > 3 and points[0] == points[-1]
    return Subpath(tuple(points[:-1] if closed else points), closed)


def _flattened(*controls: Point) -> list[Point]:
    """The points along a cubic Bezier curve, without its first."""
    p, q, r, s = (complex(*each) for each in controls)
    legs = [leg for leg in (q - p, r - q, s - r) if leg]
    turn = sum(abs(cmath.phase(after / before)) for before, after in pairwise(legs))
    bend = max(abs(p - 2 * q + r), abs(q - 2 * r + s))
    sides = max(turn / WIDEST_TURN, math.sqrt(0.75 * bend / DEEPEST_SAG))  # Wang's formula
    weights = _bernstein(math.ceil(min(MOST_SIDES, sides)))
    inner = [i * p + j * q + k * r + m * s for i, j, k, m in weights]
    return [*((each.real, each.imag) for each in inner), controls[-1]]


@cache
def _bernstein(sides: int) -> list[tuple[float, float, float, float]]:
    shares = [step / sides for step in range(1, sides)]
    return [((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3) for t in shares]


def region_of(subpaths: Iterable[Subpath], even_odd: bool) -> shapely.Geometry:
    """The area that subpaths fill, by the even-odd rule or else by the non-zero winding rule."""
    rings = [np.array([*each.points, each.points[0]]) for each in subpaths if len(each.points) > 2]
    if len(rings) == 1 and (simple := shapely.Polygon(rings[0])).is_valid:
        return simple
    if not rings:
        return shapely.Polygon()
    noded = shapely.union_all([shapely.LineString(ring) for ring in rings])
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(noded)))
    sides = np.concatenate([np.hstack([ring[:-1], ring[1:]]) for ring in rings]).T.copy()
    inside = shapely.get_coordinates(shapely.point_on_surface(faces))
    windings = np.array([_winding(sides, x, y) for x, y in inside], int)
    return shapely.coverage_union_all(faces[(windings % 2 if even_odd else windings) != 0])


def _winding(sides: np.ndarray, x: float, y: float) -> int:
    """How many times some sides wind round a point. Their rows are x0, y0, x1 and y1."""
    x0, y0, x1, y1 = sides[:, (sides[1] <= y) != (sides[3] <= y)]
    is_to_the_right = x0 + (y - y0) * (x1 - x0) / (y1 - y0) > x
    return int(np.sign(y1 - y0)[is_to_the_right].sum())


def outlines_of(geometry: shapely.Geometry) -> list[Subpath]:
    """The rings round the areas of a geometry, and round their holes."""
    rings = (ring for area in polygons_in(geometry) for ring in shapely.get_rings(area))
    return [Subpath(tuple(ring.coords[:-1]), True) for ring in rings]


def polygons_in(geometry: shapely.Geometry) -> list[shapely.Polygon]:
    """The parts of a geometry that have an area."""
    return [part for part in shapely.get_parts(geometry) if part.area]
