"""The walls of an arranged plan: the gaps between its rooms, and an outer wall round them."""

import statistics
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import shapely

from pf_cad.errors import OutputError
from pf_cad.geometry import as_point, polygon
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.model import Arrangement, Joint, Opening, OpeningKind, Piece, Ring, Survey

NO_WALL = 0.04  # metres; rooms that usually lie closer were measured to centre lines
SLIVER = 0.005

MeasuredOn = Literal["inner face", "centre line"]


class Cut(NamedTuple):
    """Where an opening goes through a wall. Two rooms that share one have one cut."""

    kind: OpeningKind
    corners: Ring  # along one face of the wall, and back along the other

    @property
    def shape(self) -> shapely.Polygon:
        """A little deeper, so that it leaves no skin on the wall."""
        a, b, _, d = (complex(*corner) for corner in self.corners)
        deeper = 0.06 * (d - a) / abs(d - a)
        corners = (a - deeper, b - deeper, b + d - a + deeper, d + deeper)
        return shapely.Polygon([as_point(corner) for corner in corners])


class Storey(NamedTuple):
    rooms: list[Piece]
    measured_on: MeasuredOn
    solid: shapely.Geometry  # with no opening cut out
    cuts: list[Cut]

    def without(self, *kinds: OpeningKind) -> shapely.Geometry:
        cuts = shapely.union_all([cut.shape for cut in self.cuts if cut.kind in kinds])
        return _without_slivers(self.solid.difference(cuts))

    def at_knee_height(self) -> shapely.Geometry:
        return self.without("door", "opening", "window")


def measured_on(rooms: Sequence[Piece], joints: Sequence[Joint]) -> MeasuredOn | None:
    """What the rooms' outlines are, by their sources' word or else by the gaps between them."""
    if stated := [room.measured_on for room in rooms if room.measured_on]:
        return statistics.mode(stated)
    ids = {room.id for room in rooms}
    gaps = [j.thickness for j in joints if j.kind != "opening" and j.first.piece in ids]
    if not gaps or rooms[0].kind == "fragment":
        return None
    return "centre line" if statistics.median(gaps) < NO_WALL else "inner face"


def storeys_of(survey: Survey, arrangement: Arrangement) -> list[list[Piece]]:
    placed = arrangement.placed(survey)
    names = dict.fromkeys(piece.storey for piece in placed)
    return [[piece for piece in placed if piece.storey == name] for name in names]


def build_walls(
    survey: Survey, arrangement: Arrangement, outer: float, inner: float
) -> Iterator[Storey]:
    if survey.kind == "fragment":
        raise OutputError("fragments have no walls; write a flat format, without --walls")
    for rooms in storeys_of(survey, arrangement):
        how = measured_on(rooms, arrangement.joints) or "inner face"
        shapes = [polygon(room) for room in rooms]
        indoors = [s for s, room in zip(shapes, rooms, strict=True) if room.type != "balcony"]
        indoor = _closed(indoors or shapes)
        if how == "inner face":
            mass = _grown(indoor, outer).union(_closed(shapes))
            spaces = shapely.union_all(shapes)
        else:
            mass = _grown(indoor, outer / 2)
            spaces = shapely.union_all([_grown(shape, -inner / 2) for shape in shapes])
            spaces = spaces.intersection(_grown(indoor, -outer / 2))
        solid = _without_slivers(mass.difference(spaces))
        yield Storey(rooms, how, solid, list(_cuts(rooms, arrangement.joints, solid)))


def _grown(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    return shape.buffer(distance, join_style="mitre")


def _closed(shapes: list[shapely.Polygon]) -> shapely.Geometry:
    """The rooms, and every gap between them that is narrow enough to be a wall."""
    reach = THICKEST_WALL / 2
    return _grown(shapely.union_all([_grown(shape, reach) for shape in shapes]), -reach)


def _without_slivers(shape: shapely.Geometry) -> shapely.Geometry:
    return _grown(_grown(shape, -SLIVER), SLIVER)


def _cuts(rooms: list[Piece], joints: Sequence[Joint], solid: shapely.Geometry) -> Iterator[Cut]:
    openings = {(room.id, n): (room, o) for room in rooms for n, o in enumerate(room.openings)}
    for joint in joints:
        sides = [(span.piece, span.opening or 0) for span in (joint.first, joint.second)]
        if joint.kind != "wall" and all(side in openings for side in sides):
            (room, first), (_, second) = (openings.pop(side) for side in sides)
            yield from _cut(room, [first, second], solid)
    for room, opening in openings.values():
        yield from _cut(room, [opening], solid)


def _cut(room: Piece, sides: list[Opening], solid: shapely.Geometry) -> Iterator[Cut]:
    """Where the two sides of an opening disagree, it goes half-way between them."""
    start, end = complex(*sides[0].start), complex(*sides[0].end)
    if start == end:
        return
    along, middle = (end - start) / abs(end - start), (start + end) / 2
    if polygon(room).contains(shapely.Point(as_point(middle - 0.03j * along))):
        along = -along
    seen = [sorted(((complex(*p) - middle) / along).real for p in (o.start, o.end)) for o in sides]
    low, high = (statistics.mean(ends) for ends in zip(*seen, strict=True))

    def at(reach: float, out: float) -> tuple[float, float]:
        return as_point(middle + along * complex(reach, -out))

    centre = shapely.Point(at((low + high) / 2, 0))
    probe = shapely.LineString([at((low + high) / 2, out) for out in (-0.5, THICKEST_WALL)])
    through = [part for part in shapely.get_parts(probe.intersection(solid)) if part.length]
    if through and (wall := min(through, key=centre.distance)).distance(centre) < 0.05:
        depths = [-((complex(*point) - middle) / along).imag for point in wall.coords]
        near, far = min(depths), max(depths)
        kind = min(opening.kind for opening in sides)  # a door, if either side says so
        yield Cut(kind, (at(low, near), at(high, near), at(high, far), at(low, far)))
