"""What registration compares of one storey: samples of its faces and floor, corners and shafts."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_complex, as_pairs, evenly_spaced, polygon, unit
from pf_cad.geometry.packed import THICKEST_WALL, WINDOW, shapes_of
from pf_cad.model import Piece
from pf_cad.recognise.vocabulary import shaft_in
from pf_cad.stacking.config import STACKING


class Faces(NamedTuple):
    """Points along the faces of rooms."""

    points: np.ndarray  # complex
    directions: np.ndarray  # of length 1, with the room on the left
    is_outer: np.ndarray
    is_glazed: np.ndarray
    length: float  # that each stands for

    def thinned(self, most: int) -> "Faces":
        """At most so many of them, which stand for all."""
        step = -(-len(self.points) // most)
        return Faces(
            self.points[::step],
            self.directions[::step],
            self.is_outer[::step],
            self.is_glazed[::step],
            self.length * step,
        )


class Floor:
    """The rooms of one storey, in their places. Balconies do not count, unless there is no more."""

    def __init__(self, placed: Sequence[Piece]) -> None:
        self.rooms = {room.id: room for room in placed}
        indoors = [room for room in placed if room.type != "balcony"] or list(placed)
        self.shapes = shapes = shapes_of(indoors)
        grown = shapely.buffer(
            [polygon(room) for room in indoors], THICKEST_WALL / 2, join_style="mitre"
        )
        self.footprint = shapely.union_all(grown).buffer(-THICKEST_WALL / 2, join_style="mitre")
        self.centre = shapes.corners.mean()
        self.radius = float(abs(shapes.corners - self.centre).max())
        self.length = float(abs(shapes.edges).sum())

    @cached_property
    def faces(self) -> Faces:
        """Samples of every face."""
        shapes = self.shapes
        edges, shares = evenly_spaced(abs(shapes.edges), STACKING.pitch)
        points, directions = (
            shapes.corners[edges] + shapes.edges[edges] * shares,
            unit(shapes.edges[edges]),
        )
        is_outer = ~holds(self.footprint, points - 1j * directions * STACKING.beyond_wall)
        is_glazed = np.zeros(len(points), bool)
        for window in np.flatnonzero(shapes.opening_kinds == WINDOW):
            own = slice(
                *edges.searchsorted(
                    [shapes.opening_edges[window], shapes.opening_edges[window] + 1]
                )
            )
            is_glazed[own] |= (
                abs(points[own] - shapes.opening_centres[window])
                < shapes.opening_widths[window] / 2
            )
        return Faces(points, directions, is_outer, is_glazed, self.length / len(points))

    @cached_property
    def tree(self) -> KDTree:
        """A spatial index of the `faces`, in which those that run another way are far off."""
        return KDTree(directed(self.faces.points, self.faces.directions))

    @cached_property
    def bearing(self) -> shapely.Geometry:
        """Where a room above would not overhang."""
        return self.footprint.buffer(STACKING.overhang_margin, join_style="mitre")

    @cached_property
    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners between the longest walls, and the direction in which each points."""
        shapes = self.shapes
        after, before = unit(shapes.edges), unit(shapes.edges[shapes.preceding])
        sizes = np.minimum(abs(shapes.edges), abs(shapes.edges[shapes.preceding]))
        sharp = np.flatnonzero(abs(np.angle(after / before)) > STACKING.smallest_corner)
        chosen = sharp[np.argsort(-sizes[sharp], kind="stable")[: STACKING.most_corners]]
        return shapes.corners[chosen], unit(before + after)[chosen]

    @cached_property
    def shafts(self) -> dict[str, list[shapely.Polygon]]:
        """What goes from floor to floor, by its kind: stairs, lifts, ducts and halls."""
        found: dict[str, list[shapely.Polygon]] = {kind: [] for kind, _ in STACKING.shaft_gains}
        for room in self.rooms.values():
            if kind := shaft_in(room.name) or (room.type == "stair" and "stair"):
                found[kind].append(polygon(room))
            else:
                found["stair"] += map(shapely.Polygon, room.stairs)
            if room.type in ("hall", "corridor"):
                found["hall"].append(polygon(room))
            found["duct"] += map(shapely.Polygon, room.holes)
        return found


def holds(shape: shapely.Geometry, points: np.ndarray) -> np.ndarray:
    """Whether a shape holds each of these complex points."""
    return shapely.contains_xy(shape, points.real, points.imag)


def directed(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Points with their directions, in four dimensions."""
    return np.concatenate([as_pairs(points), as_pairs(directions)], -1)


def points_within(shape: shapely.Geometry, count: int) -> np.ndarray:
    """About so many points on a grid in a shape, and at least one."""
    left, bottom, right, top = shape.bounds
    pitch = max(shape.area / count, (right - left) * (top - bottom) / count / 50) ** 0.5
    grid = (
        np.arange(left + pitch / 2, right, pitch)
        + 1j * np.arange(bottom + pitch / 2, top, pitch)[:, None]
    )
    inside = grid[holds(shape, grid)]
    return inside if len(inside) else as_complex(shape.point_on_surface().coords)
