"""The points of one DXF entity: polylines for a curve, and a few marks for anything else."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from ezdxf import bbox
from ezdxf import path as curves
from ezdxf.entities import DXFGraphic, EdgePath, SplineEdge
from ezdxf.math import BSpline, Vec3

FILLS = {"HATCH", "MPOLYGON"}
FLATTENING_RATIO = 2000  # of a curve's size to the distance by which its polyline may stray
CHORDS_A_SPAN = 32  # of a spline, before the straight ones are joined


def polylines_of(entity: Any) -> list[tuple[list[Vec3], bool, float]]:
    """The polylines of a curve or a fill, each with whether it is closed, and its width."""
    kind = entity.dxftype()
    if kind == "LINE":
        return [([entity.dxf.start, entity.dxf.end], False, 0.0)]
    if kind in FILLS:
        return [
            (_flattened(each), True, 0.0) for each in curves.from_hatch(_without_splines(entity))
        ]
    if kind == "LWPOLYLINE" and not (entity.has_arc and np.isfinite(entity.get_points()).all()):
        return [(list(entity.vertices_in_wcs()), entity.closed, _width(entity))]
    if kind == "SPLINE" and _is_approximated(entity.dxf.degree, entity):
        points = _along(entity.construction_tool())
        return [(points, points[0].isclose(points[-1]), 0.0)]
    curve = curves.make_path(entity)
    if not len(curve):
        return [(marks_of(entity), False, _width(entity))]
    return [(_flattened(curve), curve.is_closed, _width(entity))]


def _is_approximated(degree: int, spline: Any) -> bool:
    """Whether ezdxf's path of a spline is only a smooth likeness, which overshoots corners."""
    return len(spline.control_points) > degree and (degree != 3 or len(spline.weights) > 0)


def _along(spline: BSpline) -> list[Vec3]:
    """Points on a spline, with one at each knot, where it may have a corner."""
    knots = np.unique(spline.knots()[spline.degree : spline.count + 1])
    steps = np.linspace(knots[:-1], knots[1:], CHORDS_A_SPAN, endpoint=False, axis=1)
    points = list(spline.points([*steps.ravel().tolist(), knots[-1]]))
    if not np.isfinite(places := np.array([point.xyz for point in points])).all():
        return points
    line = shapely.LineString(places).simplify(np.ptp(places, axis=0).max() / FLATTENING_RATIO / 8)
    return Vec3.list(line.coords)


def _without_splines(fill: Any) -> Any:
    """A fill with lines for the edges that ezdxf would only approximate. It may be a copy."""

    def is_replaced(edge: Any) -> bool:
        return isinstance(edge, SplineEdge) and _is_approximated(edge.degree, edge)

    if not any(is_replaced(edge) for path in fill.paths for edge in getattr(path, "edges", ())):
        return fill
    fill = fill.copy()
    for path in (path for path in fill.paths if isinstance(path, EdgePath)):
        edges: list[Any] = path.edges
        path.edges = []
        for edge in edges:
            if is_replaced(edge):
                for start, end in pairwise(_along(edge.construction_tool())):
                    path.add_line(start, end)
            else:
                path.edges.append(edge)
    return fill


def _width(entity: Any) -> float:
    """The width of a polyline, if it is the same all along, and otherwise 0."""
    widths = set()
    if entity.dxftype() == "LWPOLYLINE" and entity.has_width:
        segments = entity.get_points("se")[: None if entity.closed else -1]
        widths = {entity.dxf.const_width} if entity.dxf.const_width else set(np.ravel(segments))
    elif entity.dxftype() == "POLYLINE" and entity.has_width:
        usual = entity.dxf.default_start_width
        widths = {each.dxf.start_width or usual for each in entity.vertices[:-1]}
    return float(widths.pop()) if len(widths) == 1 else 0.0


def _flattened(curve: curves.Path) -> list[Vec3]:
    corners = curve.control_vertices()
    size = sum(corner.distance(corners[0]) for corner in corners) / max(len(corners), 1)
    if not curve.has_curves or not 0 < size < math.inf:
        return corners  # recognition names a NaN, whereas flattening one would never end
    return list(curve.flattening(size / FLATTENING_RATIO, segments=4))


def marks_of(entity: Any) -> list[Vec3]:
    """A few points that say where an entity lies."""
    if not isinstance(entity, DXFGraphic):
        return []
    if "DIMENSION" in entity.dxftype():
        names = ("defpoint", "defpoint2", "defpoint3", "defpoint4")
        points = [entity.dxf.get(name) for name in names if entity.dxf.hasattr(name)]
        return [point for point in points if not point.is_null] or points
    if entity.dxftype() in ("ARC", "CIRCLE"):  # of no size
        return [entity.ocs().to_wcs(entity.dxf.center)]
    if entity.dxftype() == "LEADER":
        return Vec3.list(entity.vertices)  # type: ignore[attr-defined]
    if entity.dxftype() in ("XLINE", "RAY"):
        return [entity.dxf.start]
    if entity.dxftype() in ("SOLID", "TRACE", "3DFACE"):
        return entity.wcs_vertices()  # type: ignore[attr-defined]
    box = bbox.extents([entity], fast=True)
    if not box.has_data:
        return []
    return [box.center, box.center.lerp(box.extmin), box.center.lerp(box.extmax)]
