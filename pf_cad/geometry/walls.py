"""Building the walls of an arranged plan: the gaps between its rooms, and an outer wall.

Lengths are metres. `pf_cad.overlay.compose` turns these solids into lines for a drawing.
"""

import statistics
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import shapely

from pf_cad.errors import OutputError
from pf_cad.geometry import as_point, polygon
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.model import Arrangement, Joint, Opening, OpeningKind, Piece, Ring, Survey

__all__ = ["Cut", "MeasuredOn", "Storey", "build_walls", "measured_on", "storeys_of"]

NO_WALL = 0.04  # metres; rooms that usually lie closer were measured to centre lines
SLIVER = 0.005  # metres: half the width of the thinnest wall that is kept
CUT_MARGIN = 0.06  # metres by which a cut reaches past each face of its wall
SIDE_PROBE = 0.03  # metres from an opening, at which to test which side its room is on
INWARD_PROBE = 0.5  # metres into a room, from which to look outwards for an opening's wall
MAX_WALL_DISTANCE = 0.05  # metres from an opening to the wall that it cuts

MeasuredOn = Literal["inner face", "centre line"]  # what the outline of a room follows


class Cut(NamedTuple):
    """Where an opening goes through a wall. Two rooms that share one have one cut."""

    kind: OpeningKind
    corners: Ring  # along one face of the wall, and back along the other

    @property
    def shape(self) -> shapely.Polygon:
        """The cut as a polygon, a little deeper than the wall so that it leaves no skin."""
        a, b, _, d = (complex(*corner) for corner in self.corners)
        deeper = CUT_MARGIN * (d - a) / abs(d - a)
        corners = (a - deeper, b - deeper, b + d - a + deeper, d + deeper)
        return shapely.Polygon([as_point(corner) for corner in corners])


class Storey(NamedTuple):
    """The rooms and walls of one storey."""

    rooms: list[Piece]  # moved into place
    measured_on: MeasuredOn
    solid: shapely.Geometry  # all its walls, seen from above, with no opening cut out
    cuts: list[Cut]

    def without(self, *kinds: OpeningKind) -> shapely.Geometry:
        """The walls with the openings of these kinds cut out."""
        cuts = shapely.union_all([cut.shape for cut in self.cuts if cut.kind in kinds])
        return _without_slivers(self.solid.difference(cuts))

    def at_knee_height(self) -> shapely.Geometry:
        """The walls as a plan shows them, with every opening cut out."""
        return self.without("door", "opening", "window")


def measured_on(rooms: Sequence[Piece], joints: Sequence[Joint]) -> MeasuredOn | None:
    """What these rooms' outlines follow, as their sources say or else as their gaps suggest.

    It is None for fragments, and for rooms that meet no other.
    """
    if stated := [room.measured_on for room in rooms if room.measured_on]:
        return statistics.mode(stated)
    ids = {room.id for room in rooms}
    gaps = [j.thickness for j in joints if j.kind != "opening" and j.first.piece in ids]
    if not gaps or rooms[0].kind == "fragment":
        return None
    return "centre line" if statistics.median(gaps) < NO_WALL else "inner face"


def storeys_of(survey: Survey, arrangement: Arrangement) -> list[list[Piece]]:
    """The pieces, moved into place, in a list for each storey."""
    placed = arrangement.placed(survey)
    names = dict.fromkeys(piece.storey for piece in placed)
    return [[piece for piece in placed if piece.storey == name] for name in names]


def build_walls(
    survey: Survey, arrangement: Arrangement, outer: float, inner: float
) -> Iterator[Storey]:
    """The walls of each storey. Raises OutputError for fragments.

    `outer` is the thickness of the outer wall. Inner walls fill the gaps between the rooms, except
    that rooms which were measured to centre lines get walls of the thickness `inner`.
    """
    if survey.kind == "fragment":
        raise OutputError("fragments have no walls; write a flat format, without --walls")
    for rooms in storeys_of(survey, arrangement):
        measuring = measured_on(rooms, arrangement.joints) or "inner face"
        shapes = [polygon(room) for room in rooms]
        indoors = [s for s, room in zip(shapes, rooms, strict=True) if room.type != "balcony"]
        indoor = _with_gaps_filled(indoors or shapes)
        if measuring == "inner face":
            mass = _grown(indoor, outer).union(_with_gaps_filled(shapes))
            spaces = shapely.union_all(shapes)
        else:
            mass = _grown(indoor, outer / 2)
            spaces = shapely.union_all([_grown(shape, -inner / 2) for shape in shapes])
            spaces = spaces.intersection(_grown(indoor, -outer / 2))
        solid = _without_slivers(mass.difference(spaces))
        yield Storey(rooms, measuring, solid, list(_opening_cuts(rooms, arrangement.joints, solid)))


def _grown(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    return shape.buffer(distance, join_style="mitre")


def _with_gaps_filled(shapes: list[shapely.Polygon]) -> shapely.Geometry:
    """The union of the rooms and of every gap narrow enough to be a wall: their closing."""
    reach = THICKEST_WALL / 2
    return _grown(shapely.union_all([_grown(shape, reach) for shape in shapes]), -reach)


def _without_slivers(shape: shapely.Geometry) -> shapely.Geometry:
    return _grown(_grown(shape, -SLIVER), SLIVER)


def _opening_cuts(
    rooms: list[Piece], joints: Sequence[Joint], solid: shapely.Geometry
) -> Iterator[Cut]:
    """One cut for each pair of openings that meet, and one for each other opening."""
    openings = {(room.id, n): (room, o) for room in rooms for n, o in enumerate(room.openings)}
    for joint in joints:
        sides = [(span.piece, span.opening or 0) for span in (joint.first, joint.second)]
        if joint.kind != "wall" and all(side in openings for side in sides):
            (room, first), (_, second) = (openings.pop(side) for side in sides)
            yield from _cut_through(room, [first, second], solid)
    for room, opening in openings.values():
        yield from _cut_through(room, [opening], solid)


def _cut_through(room: Piece, sides: list[Opening], solid: shapely.Geometry) -> Iterator[Cut]:
    """The cut of an opening, if a wall is there. Where its two sides disagree, it is their mean."""
    start, end = complex(*sides[0].start), complex(*sides[0].end)
    if start == end:
        return
    along, middle = (end - start) / abs(end - start), (start + end) / 2
    if polygon(room).contains(shapely.Point(as_point(middle - 1j * SIDE_PROBE * along))):
        along = -along  # so that the room is on its left
    extents = [
        sorted(((complex(*p) - middle) / along).real for p in (o.start, o.end)) for o in sides
    ]
    low, high = (statistics.mean(ends) for ends in zip(*extents, strict=True))

    def at(reach: float, out: float) -> tuple[float, float]:
        return as_point(middle + along * complex(reach, -out))

    centre = shapely.Point(at((low + high) / 2, 0))
    probe = shapely.LineString(
        [at((low + high) / 2, out) for out in (-INWARD_PROBE, THICKEST_WALL)]
    )
    through = [part for part in shapely.get_parts(probe.intersection(solid)) if part.length]
    wall = min(through, key=centre.distance, default=None)
    if wall is not None and wall.distance(centre) < MAX_WALL_DISTANCE:
        depths = [-((complex(*point) - middle) / along).imag for point in wall.coords]
        near, far = min(depths), max(depths)
        kind = min(opening.kind for opening in sides)  # a door, if either side says so
        yield Cut(kind, (at(low, near), at(high, near), at(high, far), at(low, far)))
