"""What shows of a page's shapes: the parts inside their clips, and under no white mask."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import shapely

from pf_cad.strokes import Point
from pf_cad_plugins.formats.pdf.paths import (
    Subpath,
    as_subpath,
    outlines_of,
    polygons_in,
    region_of,
)
from pf_cad_plugins.formats.pdf.tracing import Shape

EDGE = 0.005  # mm of paper; a line this near the edge of a clip or a mask lies on it, and shows


class Masks:
    """The areas of a page that are painted white, and so hide what was drawn there before."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        orders, areas = list[int](), list[shapely.Geometry]()
        # Masks that follow each other are one, or lines would show through their seams.
        for is_run, group in groupby(shapes, lambda shape: shape.is_mask):
            white = [shape for shape in group if shape.erases and not shape.layer.hidden]
            for run in [white] if is_run and white else [[shape] for shape in white]:
                parts = polygons_in(shapely.union_all([_filled(shape) for shape in run]))
                orders += [run[0].order] * len(parts)
                areas += parts
        self._orders, self.areas = np.array(orders, int), np.array(areas, object)
        self.insides = shapely.buffer(self.areas, -EDGE, join_style="mitre")
        self._tree = shapely.STRtree(self.insides)

    def over(self, geometries: np.ndarray, orders: np.ndarray) -> dict[int, list[int]]:
        """For the index of each geometry that later masks reach, the indices of those masks."""
        which, masks = self._tree.query(geometries)
        is_later = self._orders[masks] > orders[which]
        which, masks = which[is_later], masks[is_later]
        shapely.prepare(self.insides)
        touch = shapely.intersects(self.insides[masks], geometries[which])
        found = defaultdict(list)
        for index, mask in zip(which[touch].tolist(), masks[touch].tolist(), strict=True):
            found[index].append(mask)
        return found

    def hide(self, point: Point, order: int) -> bool:
        """Whether a mask lies over a point of what was painted at this place in the order."""
        reached = self._tree.query(shapely.Point(point), "intersects")
        return bool((self._orders[reached] > order).any())


def visible_parts(shapes: Sequence[Shape], masks: Masks) -> Iterator[list[Subpath]]:
    """For each shape, the subpaths that show. One that nothing cuts keeps its own points."""
    if not shapes:
        return
    extents = _extents(shapes)
    clips = {id(shape.clip): shape.clip for shape in shapes}
    grown = {key: clip.buffer(EDGE, join_style="mitre") for key, clip in clips.items()}
    windows = np.array([grown[id(shape.clip)] for shape in shapes], object)
    shapely.prepare(windows)
    is_inside = shapely.covers(windows, extents).tolist()
    covering = masks.over(extents, np.array([shape.order for shape in shapes]))
    for index, shape in enumerate(shapes):
        over = [] if shape.layer.hidden else covering.get(index, [])
        if is_inside[index] and not over:
            yield shape.subpaths
        elif not windows[index].intersects(extents[index]):
            yield []
        elif shape.style in ("fill", "mark"):
            yield _cut_area(shape, windows[index], masks.areas[over])
        else:
            yield [
                part
                for subpath in shape.subpaths
                for part in _cut_line(subpath, windows[index], masks.insides[over])
            ]


def _extents(shapes: Sequence[Shape]) -> np.ndarray:
    """The convex hull of each shape."""
    points = [point for shape in shapes for each in shape.subpaths for point in each.points]
    counts = [sum(len(each.points) for each in shape.subpaths) for shape in shapes]
    owners = np.repeat(np.arange(len(shapes)), counts)
    return shapely.convex_hull(shapely.linestrings(np.array(points), indices=owners))


def _filled(shape: Shape) -> shapely.Geometry:
    region = region_of(shape.subpaths, shape.even_odd)
    return region if shape.clip.covers(region) else region.intersection(shape.clip)


def _cut_area(shape: Shape, window: shapely.Geometry, masks: np.ndarray) -> list[Subpath]:
    region = region_of(shape.subpaths, shape.even_odd)
    if window.covers(region) and not shapely.intersects(masks, region).any():
        return shape.subpaths
    left = shapely.MultiPolygon(polygons_in(region.intersection(shape.clip)))
    return outlines_of(left.difference(shapely.union_all(masks)) if len(masks) else left)


def _cut_line(subpath: Subpath, window: shapely.Geometry, masks: np.ndarray) -> list[Subpath]:
    points, closed = subpath
    line = shapely.LineString([*points, points[0]] if closed else points)
    masks = masks[shapely.intersects(masks, line)]
    is_inside = window.covers(line)
    if is_inside and not len(masks):
        return [subpath]
    left = line if is_inside else line.intersection(window)
    for mask in masks:
        left = left.difference(mask)
    # Cutting also breaks a line where it crosses itself, and where a closed one starts.
    runs = shapely.get_parts(shapely.line_merge(left, directed=True))
    return [as_subpath(list(run.coords)) for run in runs if run.length > 2 * EDGE]
