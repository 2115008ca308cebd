"""The storeys of a building, with their walls: the gaps between the rooms, and an outer wall.

Lengths are metres.
"""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count
from typing import Literal

import numpy as np
import shapely

from pf_cad.building.cuts import Cut, cuts_of
from pf_cad.building.envelope import (
    SLIVER,
    Face,
    closing,
    faces_of,
    grown,
    measured_walls,
    usual_thickness,
    wall_behind,
    without_slivers,
)
from pf_cad.building.voids import SMALLEST_HOLE, Void, holes_of, notches_of, piers_of, ways_of
from pf_cad.errors import OutputError
from pf_cad.geometry import polygon
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Joint, Piece, Pose, StoreyPlace, Survey
from pf_cad.stacking.order import storeys_in_order, title_of

__all__ = ["MeasuredOn", "Storey", "build_storeys", "measured_on", "storeys_of"]

NO_WALL = 0.04  # rooms that usually lie closer were measured to centre lines
USUAL_OUTER, USUAL_INNER = 0.3, 0.1
DEEPEST_FRAME = 0.12  # a window that is drawn no deeper shows its frame, and not its wall
MARK_LETTERS = {"door": "D", "window": "W", "opening": "O"}

MeasuredOn = Literal["inner face", "centre line"]  # what the outline of a room follows


@dataclass(frozen=True)
class Storey:
    """The rooms and walls of one storey, in their places in the building."""

    place: StoreyPlace  # its pose takes it there from where the plan draws it
    rooms: list[Piece]
    measured_on: MeasuredOn
    joints: list[Joint]  # between its rooms, with spans as the survey has them
    faces: list[tuple[Face, shapely.Polygon]]  # of the outer wall, each with the wall behind it
    footprint: shapely.Geometry  # all that lies within the outside of its outer wall
    solid: shapely.Geometry  # all its walls, seen from above, with no opening cut out
    voids: list[Void]  # each without its walls
    cuts: list[Cut]

    @property
    def title(self) -> str:
        """Its name in words."""
        return title_of(self.place.name) if self.place.name else "Floor plan"

    @cached_property
    def at_knee_height(self) -> shapely.Geometry:
        """The walls as a plan shows them, with every opening cut out."""
        cuts = shapely.union_all([cut.shape for cut in self.cuts])
        return without_slivers(self.solid.difference(cuts))

    @cached_property
    def measured_height(self) -> float | None:
        """The median height of the rooms in which one was measured, if there are any."""
        heights = [room.height for room in self.rooms if room.height]
        return statistics.median(heights) if heights else None

    def ceiling_of(self, room: Piece, usual: float) -> float:
        """The elevation of a room's ceiling. One that was not measured is like the others."""
        return self.floor_of(room) + (room.height or self.measured_height or usual)

    def floor_of(self, room: Piece) -> float:
        """The elevation of a room's floor, which may lie a few steps off its storey's."""
        is_own = self.place.is_elevation_measured and room.elevation is not None
        return (room.elevation or 0.0) if is_own else self.place.elevation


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


def build_storeys(
    survey: Survey, arrangement: Arrangement, options: Options, turn: float = 0.0
) -> list[Storey]:
    """The storeys from the lowest up, stacked, and turned by so many radians about the origin.

    `options` holds values of `pf_cad.overlay.WALL_SIZES`. Raises OutputError for fragments.
    """
    if survey.kind == "fragment":
        raise OutputError("fragments have no walls; write a flat format, without --walls")
    placed = {rooms[0].storey: rooms for rooms in storeys_of(survey, arrangement)}
    places = [
        replace(each, pose=each.pose.then(Pose(angle=turn)))
        for each in arrangement.storeys or storeys_in_order(survey.pieces)
    ]
    floors = [
        [room.moved(each.pose) for room in _with_true_numbers(placed[each.name])] for each in places
    ]
    envelopes = [closing(_indoors(rooms)) for rooms in floors]
    spans = (span for j in arrangement.joints for span in (j.first, j.second))
    shared = {(span.piece, span.opening) for span in spans}
    outside = {
        (s.piece, s.opening) for h in survey.constraints if h.kind == "outside" for s in h.spans
    }
    measured = [measured_walls(rooms, shared) for rooms in floors]
    # A door's reveal may be that of a cupboard, so the usual outer wall is judged without them.
    glazed = [
        [replace(r, openings=tuple(o for o in r.openings if o.kind == "window")) for r in rooms]
        for rooms in floors
    ]
    rings = (faces_of(e, measured_walls(own, ())) for e, own in zip(envelopes, glazed, strict=True))
    taped = next((hint.outer_wall for hint in survey.constraints if hint.outer_wall), None)
    walls = [f for own in rings for ring in own for f in ring if f.thickness > DEEPEST_FRAME]
    usual = usual_thickness(walls) or taped
    outer, inner = (
        options.get("outer_wall") or usual or USUAL_OUTER,
        options.get("inner_wall", USUAL_INNER),
    )

    storeys = []
    for n, (place, rooms, envelope) in enumerate(zip(places, floors, envelopes, strict=True)):
        neighbours = [*envelopes[max(n - 1, 0) : n], *envelopes[n + 1 : n + 2]]
        ways = ways_of(rooms, shared, outside)
        notches = notches_of(
            envelope, rooms, ways, usual, neighbours, n > 0 and place.elevation > 1
        )
        voids = [Void(each, True) for each in holes_of(envelope, rooms)]
        voids += [Void(each, False) for each in notches]
        envelope = closing([envelope, *(each.shape for each in voids)]) if voids else envelope
        if piers := piers_of(envelope, rooms, ways):
            envelope = closing([envelope, *piers])
        faces = [
            [
                f if f.is_measured else f._replace(thickness=outer, is_measured=outer == taped)
                for f in ring
            ]
            for ring in faces_of(envelope, measured[n])
        ]
        ids = {room.id for room in rooms}
        joints = [joint for joint in arrangement.joints if joint.first.piece in ids]
        storeys.append(_walled(place, rooms, joints, envelope, faces, voids, inner))
    return _with_marks(storeys)


def _indoors(rooms: Sequence[Piece]) -> list[shapely.Polygon]:
    return [*map(polygon, [room for room in rooms if room.type != "balcony"] or rooms)]


def _walled(
    place: StoreyPlace,
    rooms: list[Piece],
    joints: list[Joint],
    envelope: shapely.Geometry,
    rings: list[list[Face]],
    voids: list[Void],
    inner: float,
) -> Storey:
    """A storey with its walls. Rooms that were measured to centre lines get them astride."""
    measuring, shapes = measured_on(rooms, joints) or "inner face", [*map(polygon, rooms)]
    whole, share = shapely.union_all(shapes), 1.0 if measuring == "inner face" else 0.5
    halved = [[face._replace(thickness=share * face.thickness) for face in ring] for ring in rings]
    outer = [
        wall_behind(face, ring[(n + 1) % len(ring)])
        for ring in halved
        for n, face in enumerate(ring)
    ]
    faces = [face for ring in rings for face in ring]
    mass = closing([envelope, *outer], 0.06)  # the faces are straightened, which leaves chinks
    if measuring == "inner face":
        spaces = whole.difference(_squeezed_walls(rooms, shapes))
    else:
        thickness = usual_thickness([face._replace(is_measured=True) for face in faces]) or 0
        spaces = shapely.union_all([grown(shape, -inner / 2) for shape in shapes])
        spaces = spaces.intersection(grown(envelope, -thickness / 2))
        outer = [grown(wall, thickness / 2).intersection(mass) for wall in outer]
    walled = grown(whole, share * inner) if voids else whole
    voids = [
        void._replace(shape=part)
        for void in voids
        for part in shapely.get_parts(grown(grown(void.shape.difference(walled), -0.15), 0.15))
        if part.area > SMALLEST_HOLE
    ]
    spaces = shapely.union_all([spaces, *(void.shape for void in voids)])
    has_balconies = measuring == "inner face" and any(room.type == "balcony" for room in rooms)
    solid = without_slivers(
        (mass.union(closing(shapes)) if has_balconies else mass).difference(spaces)
    )
    thickest = max([THICKEST_WALL, *(1.25 * face.thickness for face in faces)])
    cuts = list(cuts_of(rooms, joints, solid, thickest, inner))
    return Storey(
        place,
        rooms,
        measuring,
        joints,
        list(zip(faces, outer, strict=True)),
        mass,
        solid,
        voids,
        cuts,
    )


def _squeezed_walls(rooms: Sequence[Piece], shapes: Sequence[shapely.Polygon]) -> shapely.Geometry:
    """A thin wall wherever two rooms leave no gap for one that is known to stand there.

    That is known of a side with a door, and of each side that its source calls a face.
    """
    tree, strips = shapely.STRtree(shapes), []
    wider = cache(lambda n: grown(shapes[n].simplify(SLIVER), NO_WALL))
    for number, room in enumerate(rooms):
        others = [wider(n) for n in tree.query(shapes[number], "dwithin", NO_WALL) if n != number]
        if not others:
            continue
        corners = np.array(room.outline)
        sides = shapely.linestrings(np.stack([corners, np.roll(corners, -1, 0)], 1))
        doors = [(o.start, o.end) for o in room.openings if o.kind == "door"]
        at_doors = shapely.MultiLineString(doors).buffer(0.01, cap_style="flat")
        is_wall = np.full(len(sides), bool(room.measured_on))
        is_wall[list(room.unmeasured_edges)] = False
        is_wall |= shapely.length(shapely.intersection(sides, at_doors)) > 0.1
        is_wall &= shapely.length(sides) > 4 * NO_WALL
        stretches = shapely.intersection(sides[is_wall], shapely.union_all(others))
        long = stretches[shapely.length(stretches) > 4 * NO_WALL]
        strips += shapely.buffer(long, NO_WALL, cap_style="flat").tolist()
    return shapely.union_all([shapely.Polygon(), *strips])


def _with_true_numbers(rooms: list[Piece]) -> list[Piece]:
    """The rooms without their numbers, if few have one or they repeat, as the sizes of doors do."""
    numbers = {room.number for room in rooms} - {""}
    return rooms if 2 * len(numbers) >= len(rooms) else [replace(room, number="") for room in rooms]


def _with_marks(storeys: list[Storey]) -> list[Storey]:
    """The storeys with a mark for each cut: the surveyor's, or else the next free one."""
    taken = {_plain(o.number) for s in storeys for room in s.rooms for o in room.openings}
    numbers = {kind: count(1) for kind in MARK_LETTERS}

    def marked(cut: Cut) -> Cut:
        free = (f"{MARK_LETTERS[cut.kind]}{number}" for number in numbers[cut.kind])
        own = next((each.number for _, each in cut.sides if each.number), "")
        return cut._replace(mark=own or next(mark for mark in free if mark not in taken))

    return [replace(storey, cuts=list(map(marked, storey.cuts))) for storey in storeys]


def _plain(mark: str) -> str:
    """A mark as pfcad would write it, such as D3 for d-03."""
    return re.sub(r"(?<=[A-Z])\W*0*", "", mark.upper())
