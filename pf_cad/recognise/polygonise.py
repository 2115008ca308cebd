"""Polygonising: from wall lines to the faces that they enclose, and telling which are rooms.

A reader of wall lines, in metres, can find its rooms like this:

    faces = polygonise(np.r_[walls, near_miss_links(walls, walls, reach=0.1)])
    rooms = faces[widths_of(faces) >= NARROWEST_ROOM]
"""

import numpy as np
import shapely

__all__ = ["NARROWEST_ROOM", "contains_any", "near_miss_links", "polygonise", "widths_of"]

NARROWEST_ROOM = 0.55  # metres; a narrower face is the inside of a wall
# In metres:
LINK_OVERRUN = 1e-6  # so that a link crosses its target, whatever the rounding
PLAINLY_THIN, PLAINLY_WIDE = 0.1, 1.25  # mean widths
WIDTH_TOLERANCE = 0.04


def polygonise(lines: np.ndarray, *, grid_size: float | None = None) -> np.ndarray:
    """The faces that an array of shapely lines encloses, as an array of polygons.

    The lines are noded first, so they may cross, overlap and run on past each other. With a
    `grid_size`, they are snap-rounded to a grid of that spacing. A line that stops short closes
    nothing: add `near_miss_links` for those.
    """
    noded = shapely.get_parts(shapely.union_all(lines, grid_size=grid_size))
    return shapely.get_parts(shapely.polygonize(noded))


def near_miss_links(lines: np.ndarray, targets: np.ndarray, reach: float) -> np.ndarray:
    """Short lines from each end of the `lines` to every one of the `targets` within `reach`.

    All are arrays of shapely lines, in metres. `targets` may be `lines` itself.
    """
    ends = np.r_[shapely.get_point(lines, 0), shapely.get_point(lines, -1)]
    end, target = shapely.STRtree(targets).query(ends, "dwithin", reach)
    links = shapely.get_coordinates(shapely.shortest_line(ends[end], targets[target]))
    starts, spans = links[::2], links[1::2] - links[::2]
    lengths = np.hypot(*spans.T)[:, None]
    far = starts + spans * (1 + LINK_OVERRUN / np.maximum(lengths, 1e-12))
    return shapely.linestrings(np.stack([starts, far], 1)[lengths[:, 0] > 0])


def widths_of(shapes: np.ndarray) -> np.ndarray:
    """The width of each polygon in an array, in metres: the diameter of its largest circle.

    Where a polygon is plainly thin or plainly wide, its mean width stands in, which is quicker to
    find and never more.
    """
    widths = 2 * shapely.area(shapes) / shapely.length(shapes)
    unclear = (widths > PLAINLY_THIN) & (widths < PLAINLY_WIDE)
    radii = shapely.maximum_inscribed_circle(shapes[unclear], WIDTH_TOLERANCE)
    widths[unclear] = 2 * shapely.length(radii)
    return widths


def contains_any(shapes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether each polygon in an array has any of these shapely points inside it."""
    return np.isin(np.arange(len(shapes)), shapely.STRtree(points).query(shapes, "contains")[0])


def without_holes(shapes: np.ndarray) -> np.ndarray:
    """The polygons with their holes filled."""
    return shapely.polygons(shapely.get_exterior_ring(shapes))
