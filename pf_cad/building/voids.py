"""The spaces inside a building that the survey did not enter. Lengths are metres.

A hole among the rooms is one, unless a window looks into it. A notch in their outline may be one
too, or else a recess in the outer wall, and there the doors and the other storeys decide.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.building.envelope import STRAIGHT, closing, grown, rings_of
from pf_cad.geometry import as_complex, as_pairs, as_point, polygon, unit
from pf_cad.model import Opening, Piece

SMALLEST_HOLE = 0.3  # square metres
NARROWEST, WIDEST = 0.75, 6.5  # of a notch that may be a room
WIDEST_PIER = 2.6
ROUGH = 0.2  # by which the sides of a notch may be uneven
AT_SIDE = 0.25  # from a notch to an opening in its side
COVERED = 0.85  # the share of a notch that another storey must cover
THIN_SHARE = 0.65  # of the outer wall, under which a reveal is that of an inner one
WIDEST_INNER_DOOR = 0.82  # an entrance is wider
WIDEST_PRIVATE_DOOR = 0.95
PRIVATE, OPEN_FRONTED = ("bedroom", "bathroom", "toilet"), ("garage", "balcony")
WITH_BACK_DOORS = ("kitchen", "laundry", "garage", "living", "dining")
WITH_FRONT_DOORS = ("hall", "corridor", "stair")


class Void(NamedTuple):
    """A space that nobody entered, with the walls round it."""

    shape: shapely.Polygon
    is_enclosed: bool  # whether rooms lie all round it; otherwise its outer wall is a guess


class Way(NamedTuple):
    """A door or window that leads to no room."""

    room: Piece
    opening: Opening
    middle: shapely.Point
    leads_outside: bool  # as a hint says

    @property
    def width(self) -> float:
        """How wide it is."""
        return abs(complex(*self.opening.end) - complex(*self.opening.start))

    @property
    def is_inner(self) -> bool:
        """Whether it is of a kind that hardly ever leads outdoors."""
        is_private = self.room.type in PRIVATE and self.width < WIDEST_PRIVATE_DOOR
        return is_private or (self.opening.kind == "opening" and self.room.type not in OPEN_FRONTED)


def ways_of(
    rooms: Sequence[Piece], shared: Collection[object], outside: Collection[object]
) -> list[Way]:
    """The openings that are not `shared`. Both collections hold (room's id, opening's index)."""
    return [
        Way(
            room,
            each,
            shapely.Point(as_point(as_complex([each.start, each.end]).mean())),
            (room.id, n) in outside,
        )
        for room in rooms
        for n, each in enumerate(room.openings)
        if (room.id, n) not in shared
    ]


def holes_of(envelope: shapely.Geometry, rooms: Sequence[Piece]) -> list[shapely.Polygon]:
    """The holes in an envelope that hold none of these rooms, and that no window looks into."""
    holes = [
        shapely.Polygon(ring) for part in shapely.get_parts(envelope) for ring in part.interiors
    ]
    if not holes:
        return []
    middles = shapely.multipoints([polygon(room).point_on_surface() for room in rooms])
    windows = shapely.multipoints(
        as_pairs(
            np.array(
                [
                    as_complex([o.start, o.end]).mean()
                    for r in rooms
                    for o in r.openings
                    if o.kind == "window"
                ],
                complex,
            )
        )
    )
    return [
        hole
        for hole in holes
        if not hole.intersects(middles) and not hole.dwithin(windows, AT_SIDE)
    ]


def notches_of(
    envelope: shapely.Geometry,
    rooms: Sequence[Piece],
    ways: Sequence[Way],
    outer: float | None,
    neighbours: Sequence[shapely.Geometry],
    is_upstairs: bool,
) -> list[shapely.Polygon]:
    """The notches in an envelope that are taken for rooms.

    `outer` is the outer wall's measured thickness, and `neighbours` are the envelopes of the
    storeys above and below.
    """
    others = shapely.union_all([polygon(room) for room in rooms]).difference(envelope)
    middles, candidates = np.array([way.middle for way in ways], object), []
    for shape, sides in _candidates(envelope):
        own = list(compress(ways, shapely.dwithin(middles, shape, AT_SIDE)))
        is_outdoors = any(
            way.opening.kind == "window" or way.leads_outside or _is_thin(way, outer) is False
            for way in own
        )
        if not is_outdoors and shape.intersection(others).area < ROUGH * shape.area:
            candidates.append((shape, sides, own))
    doors = [way for way in ways if way.opening.kind == "door" and way.room.type != "balcony"]
    entrance = None if is_upstairs else max(doors, key=_likeness_to_entrance, default=None)

    def is_room(shape: shapely.Polygon, sides: int, own: list[Way]) -> bool:
        is_covered = any(
            shape.intersection(each).area > COVERED * shape.area for each in neighbours
        )
        is_between_rooms = sides > 2 and len({way.room.id for way in own}) > 1
        if is_between_rooms or any(_is_thin(way, outer) or way.is_inner for way in own):
            return True
        if entrance in own:
            return False
        if sides > 2:
            return is_covered or bool(own)
        is_back_door = (
            way.room.type in WITH_BACK_DOORS and way.width > WIDEST_INNER_DOOR for way in own
        )
        return bool(own) and (is_covered or not any(is_back_door))

    found = list[shapely.Polygon]()
    for shape, sides, own in candidates:
        if is_room(shape, sides, own) and not any(
            shape.intersection(e).area > ROUGH for e in found
        ):
            found.append(shape)
    return found


def piers_of(
    envelope: shapely.Geometry, rooms: Sequence[Piece], ways: Sequence[Way]
) -> list[shapely.Polygon]:
    """The shallow notches with no opening in them, such as chimney breasts and boxed-in pipes.

    They are masonry, and the outer wall runs straight on behind them.
    """
    found, middles = [], shapely.MultiPoint([way.middle for way in ways])
    for part in shapely.get_parts(envelope):
        filled = closing([part], WIDEST_PIER)
        gaps = shapely.get_parts(grown(grown(filled.difference(part), -STRAIGHT), STRAIGHT))
        found += [gap for gap in gaps if gap.area and grown(gap, -NARROWEST / 2).is_empty]
        found += _corner_notches(filled.simplify(STRAIGHT), 2 * STRAIGHT, NARROWEST)
    outdoors = shapely.MultiPolygon([polygon(room) for room in rooms if room.type == "balcony"])
    return [
        each
        for each in found
        if not each.dwithin(middles, STRAIGHT) and not each.intersects(outdoors)
    ]


def _is_thin(way: Way, outer: float | None) -> bool | None:
    """Whether an opening's wall is an inner one by its reveal, or None if nothing tells."""
    return way.opening.reveal < THIN_SHARE * outer if outer and way.opening.reveal else None


def _likeness_to_entrance(way: Way) -> tuple[bool, bool, float]:
    size = min(way.width, 1.0) + 0.15 * (way.room.type in WITH_FRONT_DOORS)
    return way.leads_outside, not way.is_inner, size


def _candidates(envelope: shapely.Geometry) -> Iterator[tuple[shapely.Polygon, int]]:
    """Each notch of a room's size, with the number of its sides that rooms lie on: 3 or 2."""
    for part in shapely.get_parts(envelope):
        whole = shapely.Polygon(part.exterior)
        rough = whole.simplify(ROUGH)
        filled = closing([rough], WIDEST)
        gaps = grown(grown(filled.difference(whole), -NARROWEST / 2), NARROWEST / 2)
        yield from ((gap, 3) for gap in shapely.get_parts(gaps) if gap.area)
        yield from (
            (each, 2) for each in _corner_notches(filled.simplify(ROUGH), NARROWEST, WIDEST)
        )


def _corner_notches(
    shape: shapely.Geometry, least: float, most: float
) -> Iterator[shapely.Polygon]:
    """Each rectangle that would fill out a corner of a shape, with sides between these lengths."""
    for ring in rings_of(shape):
        before, after = ring - np.roll(ring, 1), np.roll(ring, -1) - ring
        sizes, sines = abs(np.array([before, after])), (unit(after) / unit(before)).imag
        is_corner = (sines < -0.95) & (np.roll(sines, 1) > 0) & (np.roll(sines, -1) > 0)
        for n in np.flatnonzero(is_corner & (sizes.min(0) > least) & (sizes.max(0) < most)):
            corners = ring[n] + np.array([0, -before[n], after[n] - before[n], after[n]])
            yield shapely.Polygon(as_pairs(corners))
