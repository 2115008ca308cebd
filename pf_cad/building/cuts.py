"""Where doors, windows and open boundaries go through the walls. Lengths are metres."""

import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_pairs, as_point, polygon
from pf_cad.model import Hinge, Joint, Opening, OpeningKind, Piece, Ring, Swing

__all__ = ["Cut"]

CUT_MARGIN = 0.06  # by which a cut reaches past each face of its wall
SIDE_PROBE = 0.03  # from an opening, at which to test which side its room is on
INWARD_PROBE = 0.5  # into a room, from which to look outwards for an opening's wall
MAX_WALL_DISTANCE = 0.05  # from an opening to the wall that it cuts
USUAL_SILL, USUAL_HEAD = 0.9, 2.1
OTHER_WAY: dict[Swing | None, Swing] = {"in": "out", "out": "in"}


class Cut(NamedTuple):
    """One opening in the building. Two rooms that share one have one cut."""

    kind: OpeningKind
    start: complex  # on the near face of its wall; its first room is on the left, seen from here
    end: complex
    depth: float  # of its wall, which is 0 if none stands there
    sides: tuple[tuple[Piece, Opening], ...]  # as each of its one or two rooms has it
    mark: str = ""  # the surveyor's own, or else such as D1

    @property
    def width(self) -> float:
        """The distance between its jambs."""
        return abs(self.end - self.start)

    def at(self, along: float | np.ndarray, through: float | np.ndarray) -> np.ndarray:
        """The points so far along it from its start, and so far into its wall."""
        return np.asarray(
            self.start + (self.end - self.start) / self.width * (along - 1j * through)
        )

    @property
    def corners(self) -> Ring:
        """Its corners: along the near face of the wall, and back along the far one."""
        points = self.at(self.width * np.array([0, 1, 1, 0]), self.depth * np.array([0, 0, 1, 1]))
        return tuple(map(as_point, points))

    @property
    def shape(self) -> shapely.Polygon:
        """The cut as a polygon, a little deeper than the wall so that it leaves no skin."""
        through = np.repeat([-CUT_MARGIN, self.depth + CUT_MARGIN], 2)
        return shapely.Polygon(as_pairs(self.at(self.width * np.array([0, 1, 1, 0]), through)))

    @property
    def hinge(self) -> Hinge | None:
        """The end of the cut at which its leaf is hung, if that was recorded."""
        for _, each in self.sides:
            if each.hinge == "both":
                return "both"
            if each.hinge:
                point = complex(*(each.start if each.hinge == "start" else each.end))
                return "start" if abs(point - self.start) < abs(point - self.end) else "end"
        return None

    @property
    def swing(self) -> Swing | None:
        """How it opens, if that was recorded. "in" is into its first room."""
        (_, first), *others = self.sides
        recorded = (first.swing, *(OTHER_WAY.get(each.swing, each.swing) for _, each in others))
        return next(filter(None, recorded), None)

    def measured(self, detail: str) -> float | None:
        """Its "sill", "head" or "reveal", if either room recorded it."""
        own = (getattr(each, detail) for _, each in self.sides)
        return next((each for each in own if each is not None), None)

    def heights(self, ceiling: float) -> tuple[float, float]:
        """Its sill and head under this ceiling: as measured, or else the usual ones."""
        sill, head = self.measured("sill"), self.measured("head")
        if head is None:
            head = ceiling if self.kind == "opening" else max(USUAL_HEAD, (sill or 0) + 0.3)
        head = min(head, ceiling)
        if sill is None:
            sill = min(USUAL_SILL, head / 2) if self.kind == "window" else 0.0
        return min(sill, head - 0.01), head


def cuts_of(
    rooms: Sequence[Piece],
    joints: Sequence[Joint],
    solid: shapely.Geometry,
    thickest: float,
    thinnest: float,
) -> Iterator[Cut]:
    """One cut for each pair of openings that meet, and one for each other opening.

    Where no far face lies within `thickest`, as at a cupboard that was filled in, the wall is taken
    to be the `thinnest`.
    """
    openings = {
        (r.id, n): (r, o) for r in rooms for n, o in enumerate(r.openings) if o.start != o.end
    }
    mates: dict[tuple[str, int], tuple[str, int]] = {}
    for joint in (joint for joint in joints if joint.kind != "wall"):
        one, other = ((span.piece, span.opening or 0) for span in (joint.first, joint.second))
        if one in openings and other in openings:
            mates |= {one: other, other: one}
    for key in list(openings):
        if key in openings:
            sides = [openings.pop(each) for each in (key, mates.get(key)) if each in openings]
            yield _cut_through(sides, solid, thickest, thinnest)


def _cut_through(
    sides: list[tuple[Piece, Opening]], solid: shapely.Geometry, thickest: float, thinnest: float
) -> Cut:
    """The cut of an opening. Where its two sides disagree, it is their mean."""
    room, first = sides[0]
    start, end = complex(*first.start), complex(*first.end)
    along, middle = (end - start) / abs(end - start), (start + end) / 2
    if polygon(room).contains(shapely.Point(as_point(middle - 1j * SIDE_PROBE * along))):
        along = -along  # so that the room is on its left
    local = (np.array([[complex(*o.start), complex(*o.end)] for _, o in sides]) - middle) / along
    low, high = (statistics.mean(ends) for ends in np.sort(local.real).T.tolist())

    def at(reach: float, out: float) -> complex:
        return middle + along * complex(reach, -out)

    limit = thickest if len(sides) == 1 else max(-local[1].imag.mean(), 0) + INWARD_PROBE
    probe = shapely.LineString(
        [as_point(at((low + high) / 2, out)) for out in (-INWARD_PROBE, limit)]
    )
    nearby = shapely.clip_by_rect(solid, *probe.buffer(0.1, quad_segs=1).bounds)
    centre = shapely.Point(as_point(at((low + high) / 2, 0)))
    through = [part for part in shapely.get_parts(probe.intersection(nearby)) if part.length]
    wall, near, far = min(through, key=centre.distance, default=None), 0.0, 0.0
    if wall is not None and wall.distance(centre) < MAX_WALL_DISTANCE:
        depths = [-((complex(*point) - middle) / along).imag for point in wall.coords]
        near, far = min(depths), max(depths)
        far = far if far < limit - 1e-6 else near + (first.reveal or thinnest)
    kind = min(opening.kind for _, opening in sides)  # a door, if either side says so
    return Cut(kind, at(low, near), at(high, near), far - near, tuple(sides))
