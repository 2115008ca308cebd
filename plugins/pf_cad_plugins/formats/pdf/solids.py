"""Putting together the solid hatches that CAD programs print as runs of triangles."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby

import shapely

from pf_cad_plugins.formats.pdf.paths import outlines_of, polygons_in
from pf_cad_plugins.formats.pdf.tracing import Shape

COLLINEAR = 1e-6  # mm of paper; a corner this near the line between its neighbours is none


def with_whole_solids(shapes: Iterable[Shape]) -> Iterator[Shape]:
    """The shapes, with each run of like triangles replaced by the areas that it fills.

    The seams between the triangles do not show on the page, and would be read as lines.
    """
    for likeness, group in groupby(shapes, _likeness):
        run = list(group)
        if likeness is None or len(corners := [t.points for s in run for t in s.subpaths]) < 2:
            yield from run
            continue
        triangles = shapely.polygons(corners)
        whole = shapely.union_all(triangles[shapely.area(triangles) > 0]).simplify(COLLINEAR)
        first = run[0]._replace(style="fill", width=0.0, even_odd=True)
        solids = [
            first._replace(part=number, subpaths=outlines_of(area))
            for number, area in enumerate(polygons_in(whole), 1)
        ]
        yield from solids or run


def _likeness(shape: Shape) -> Hashable:
    """What the triangles of one hatch share, or None if the shape is no such triangle."""
    if shape.is_solid and all(each.closed and len(each.points) == 3 for each in shape.subpaths):
        return shape.colour, shape.layer, id(shape.clip), shape.erases
    return None
