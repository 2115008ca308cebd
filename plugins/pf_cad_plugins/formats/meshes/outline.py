"""From a region's stepped contour to straight walls, each fitted to the mesh's own points."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_complex, as_pairs, unit
from pf_cad.model import Ring

# In metres:
NEAR = 0.12  # from the contour to its wall
ROUGHNESS = 0.04  # of a scanned wall
SHORTEST_WALL = 0.1
NARROWEST_GAP, THICKEST_JAMB = 0.45, 0.5
STRAIGHTNESS = 0.002  # by which the result is simplified
# In degrees: the most that a curve turns at one step, and how near to 90 or 45 a true corner is.
CURVE_STEP, SQUARE_SLACK, MITRE_SLACK = 25, 10, 3
MAX_ODD_CORNERS = 4


class Wall(NamedTuple):
    """A straight stretch of an outline, between two complex points."""

    start: complex
    end: complex


def straightened(contour: np.ndarray, tree: KDTree) -> shapely.LinearRing:
    """A contour as straight walls: simplified by Douglas-Peucker, and fitted by least squares.

    `tree` holds the points of the walls. Where it has none, the outline runs straight across.
    """
    points = as_complex(tree.data)
    distances, nearest = tree.query(as_pairs(contour))
    on_walls = _without_jambs(points[nearest[distances < np.median(distances) + ROUGHNESS / 2]])
    rough = shapely.LinearRing(as_pairs(contour)).simplify(ROUGHNESS)
    on_walls = np.roll(on_walls, -abs(on_walls - on_walls.mean()).argmax())  # from a sure corner
    path = shapely.LineString(as_pairs(np.r_[on_walls, on_walls[0]]))
    corners = as_complex(shapely.get_coordinates(path.simplify(ROUGHNESS, preserve_topology=False)))
    walls = [
        _fitted(Wall(*ends), points, tree)
        for ends in pairwise(corners)
        if abs(ends[1] - ends[0]) > SHORTEST_WALL
    ]
    number = 0
    while len(walls) > 3 and number < len(walls):
        before, wall = walls[number - 1], walls[number]
        if _are_in_line(before, wall):
            walls[number - 1] = _fitted(Wall(before.start, wall.end), points, tree)
            del walls[number]
        else:
            number += 1
    corners = np.array(
        [corner for n, wall in enumerate(walls) for corner in _junction(walls[n - 1], wall)]
    )
    if len(corners) < 3:
        return rough
    shape = shapely.Polygon(as_pairs(corners)).buffer(0)
    area = shapely.Polygon(rough).area
    shape = max(shapely.get_parts(shape), key=lambda part: part.area, default=shape)
    is_faithful = abs(shape.area - area) < NEAR * rough.length
    return shape.exterior.simplify(STRAIGHTNESS) if is_faithful else rough


def is_ragged(outline: Ring) -> bool:
    """Whether an outline has many inward corners that are neither square nor steps of a curve."""
    corners = as_complex(outline)
    edges = np.roll(corners, -1) - corners
    inward = -np.degrees(np.angle(edges / np.roll(edges, 1)))
    is_true = (abs(inward - 90) <= SQUARE_SLACK) | (abs(inward - 45) <= MITRE_SLACK)
    is_odd = (inward > CURVE_STEP) & ~is_true
    return bool(is_odd.sum() > MAX_ODD_CORNERS)


def _without_jambs(points: np.ndarray) -> np.ndarray:
    """The points round a room, less those on the jambs of doorways that have no lintel.

    A room ends at its walls' faces, and not halfway through them.
    """
    kept = np.ones(len(points), bool)
    for gap in np.flatnonzero(abs(np.roll(points, -1) - points) > NARROWEST_GAP):
        ahead = np.roll(np.arange(len(points)), -gap - 1)
        along, jambs = unit(points[ahead[0]] - points[gap]), []
        for side in (ahead, ahead[::-1]):
            local = (points[side] - points[side[0]]) / along
            run = side[: np.argmax(abs(local.real) > ROUGHNESS / 2)]
            jambs.append((run, abs(local.imag[: len(run)])))
        depth = min(depths.max(initial=0) for _, depths in jambs)
        if depth < THICKEST_JAMB:
            for run, depths in jambs:
                kept[run[depths < depth - 0.005]] = False
    return points[kept]


def _fitted(wall: Wall, points: np.ndarray, tree: KDTree) -> Wall:
    """The wall fitted to the points beside it, by least squares within a narrowing band."""
    middle = (wall.start + wall.end) / 2
    along = unit(wall.end - wall.start)
    half = abs(wall.end - wall.start) / 2
    near = points[tree.query_ball_point((middle.real, middle.imag), half + NEAR)]
    clear_of_corners = max(half - 1.5 * ROUGHNESS, half / 3)
    for reach in (1.3 * ROUGHNESS, ROUGHNESS, 0.8 * ROUGHNESS):
        local = (near - middle) / along
        own = local[(abs(local.imag) < reach) & (abs(local.real) < clear_of_corners)]
        if len(own) < 4 or np.ptp(own.real) < half / 2:
            break
        slope, offset = np.polyfit(own.real, own.imag, 1)
        middle, along = middle + 1j * offset * along, along * unit(1 + 1j * slope)
    return Wall(middle - half * along, middle + half * along)


def _are_in_line(before: Wall, after: Wall) -> bool:
    path = shapely.LineString(as_pairs(np.array([*before, *after])))
    return len(path.simplify(ROUGHNESS / 2).coords) <= 2


def _junction(before: Wall, after: Wall) -> list[complex]:
    """Where two walls cross; or, if that is far off, a step from one to the other."""
    start, end = ((point - before.start) / (before.end - before.start) for point in after)
    if abs(end.imag - start.imag) > 1e-9:
        crossing = after.start + (after.end - after.start) * start.imag / (start.imag - end.imag)
        detour = max(abs(crossing - before.end), abs(crossing - after.start))
        if detour < abs(after.start - before.end) + 2 * NEAR:
            return [crossing]
    return [before.end, after.start]
