"""The page's coordinates. They are small, since SVG has only single precision.

A plan of rooms is set square to the screen, and fragments are scaled to the size of rooms. Each
piece is drawn about its own middle, and then posed.
"""

import cmath
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import shapely

from pf_cad.correcting import Draft
from pf_cad.geometry import (
    as_complex,
    as_pairs,
    direction_of,
    inscribed_circle,
    length_scale_of,
    polygon,
)
from pf_cad.model import Piece, Point, Pose

DIGITS = 4
# A piece's middle is the point nearest to its centroid that has this share of its best clearance.
CENTRAL, IN_A_CORRIDOR = 0.85, 0.45
NARROW = 1.0  # metres of clearance, under which a room is taken for a corridor


@dataclass(frozen=True)
class Frame:
    """The map from a plan to the page."""

    to_page: Pose
    scale: float  # metres in one of the page's units
    _middles: dict[str, Point] = field(default_factory=dict)

    @classmethod
    def of(cls, draft: Draft) -> "Frame":
        """A frame that suits a plan, and all that it may become."""
        placed = draft.arrangement.placed(draft.survey)
        (x, y), turn = placed[0].outline[0], direction_of(placed) if placed[0].kind == "room" else 1
        return cls(Pose(-x, -y).then(Pose(angle=-cmath.phase(turn))), length_scale_of(placed))

    def middle(self, piece: Piece) -> Point:
        """The point of a piece, as it was drawn, where it is labelled and about which it turns."""
        if piece.id not in self._middles:
            shape = polygon(piece)
            radius = inscribed_circle(shape)[2]
            share = IN_A_CORRIDOR if radius < NARROW * self.scale else CENTRAL
            line = shapely.shortest_line(shape.buffer(-share * radius), shape.centroid)
            self._middles[piece.id] = line.coords[0]
        return self._middles[piece.id]

    def points(self, points: Iterable[Point], middle: Point | None = None) -> list[list[float]]:
        """Points of the plan; or, given a piece's middle, points of that piece as it was drawn."""
        pose = Pose(-middle[0], -middle[1]) if middle else self.to_page
        moved = as_complex([*points]) * cmath.rect(1, pose.angle) + complex(pose.x, pose.y)
        return np.round(as_pairs(moved) / self.scale, DIGITS).tolist()

    def rings(self, shape: shapely.Geometry) -> list[list[list[float]]]:
        """The rings of a shape in the plan."""
        return [self.points(ring.coords) for ring in shapely.get_rings(shapely.get_parts(shape))]

    def pose(self, piece: Piece, pose: Pose) -> list[float]:
        """Where a pose puts a piece's middle, and by how much it turns the piece."""
        return [*self.points([pose.apply(self.middle(piece))])[0], pose.then(self.to_page).angle]

    def motion(self, x: float, y: float, dx: float, dy: float, angle: float) -> Pose:
        """The motion in the plan of a turn about a point of the page, and then a shift."""
        x, y, dx, dy = (each * self.scale for each in (x, y, dx, dy))
        on_page = Pose(-x, -y).then(Pose(x + dx, y + dy, angle))
        return self.to_page.then(on_page).then(self.to_page.inverse())
