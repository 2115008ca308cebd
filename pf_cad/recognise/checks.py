"""Checking a reading against the drawing's own words and symbols."""

from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_point, as_shapes, polygon
from pf_cad.model import Check, Piece, View
from pf_cad.recognise.lettering import DimensionScale, agrees
from pf_cad.recognise.rooms.findings import Findings
from pf_cad.recognise.sheet import Sheet

# In metres:
LABEL_REACH = 0.15  # from a room, to a label that is still in it
SWING_REACH = 0.6  # from a swing's closed leaf, to the doorway of a room
# Rooms of these types have walls all round, so two of their names never share one.
CLOSED_TYPES = ("bedroom", "bathroom", "toilet", "garage")
UNWALLED_TYPES = ("balcony", "stair", "closet", "garage")  # whose names may stand outside any room


def run_checks(
    sheet: Sheet,
    pieces: Sequence[Piece],
    found: Findings,
    plans: Sequence[View],
    dimensions: DimensionScale | None,
) -> list[Check]:
    """Each check that the drawing allows. `dimensions` are in the file's units."""
    shapes = np.array([*map(polygon, pieces)])
    holders, labels = np.full(len(sheet.label_points), -1), as_shapes(sheet.label_points)
    label, room = shapely.STRtree(shapes).query_nearest(labels, LABEL_REACH, all_matches=False)
    holders[label] = room
    in_plans = lie_in(plans, sheet.label_points)
    checks = [
        _areas(sheet, shapely.area(shapes), holders, in_plans),
        _names(sheet, holders, in_plans),
        _swings(pieces, found, plans),
        _doors(pieces, found),
    ]
    if dimensions:
        units = [1.0] if dimensions.is_in_metres else [0.001, 0.01, 1, 0.0254, 0.3048]
        fits = np.isclose(dimensions.ratio * np.array(units), sheet.scale, rtol=0.03, atol=0).any()
        words = "dimension texts agree with the scale"
        checks.insert(
            1, Check("dimensions", dimensions.agreeing * bool(fits), dimensions.total, words)
        )
    return [check for check in checks if check.total]


def lie_in(views: Sequence[View], points: np.ndarray) -> np.ndarray:
    """Whether each point lies in the box round any of these views."""
    boxes = shapely.STRtree([shapely.box(*view.corners[0], *view.corners[1]) for view in views])
    return np.isin(np.arange(len(points)), boxes.query(as_shapes(points), "within")[0])


def _check(name: str, words: str, points: np.ndarray, passed: np.ndarray) -> Check:
    failures = tuple(map(as_point, points[~passed]))
    return Check(name, int(passed.sum()), len(passed), words, failures)  # type: ignore[arg-type]


def _areas(sheet: Sheet, areas: np.ndarray, holders: np.ndarray, in_plans: np.ndarray) -> Check:
    """A room passes if one of its stamps agrees, or their sum does, as in an open plan."""
    shown = np.array([not label.hidden for label in sheet.drawing.labels], bool)
    # A larger figure than any room's is a total.
    own = np.flatnonzero((sheet.stamps > 0) & (sheet.stamps < 1.5 * areas.max()) & in_plans & shown)
    stamps, rooms = sheet.stamps[own], holders[own]
    is_right = agrees(areas, np.bincount(rooms + 1, stamps, len(areas) + 1)[1:])
    is_right[rooms[(rooms >= 0) & agrees(areas[rooms], stamps)]] = True
    # A small room's stamp often stands beside it.
    passed = is_right[rooms]
    passed[rooms < 0] = [agrees(areas, stamp).any() for stamp in stamps[rooms < 0]]
    return _check("areas", "area stamps agree with their rooms", sheet.label_points[own], passed)


def _names(sheet: Sheet, holders: np.ndarray, in_plans: np.ndarray) -> Check:
    own = np.flatnonzero(sheet.are_names & in_plans)
    kinds = np.array([sheet.vocabulary.room_type(sheet.drawing.labels[n].text) for n in own], str)
    own, kinds = (
        each[(holders[own] >= 0) | ~np.isin(kinds, UNWALLED_TYPES)] for each in (own, kinds)
    )
    rooms, points = holders[own], sheet.label_points[own]
    closed = np.flatnonzero(np.isin(kinds, CLOSED_TYPES) & (rooms >= 0))
    crowded = np.zeros(len(own), bool)
    for room in np.flatnonzero(np.bincount(rooms[closed]) > 1):
        inside = closed[rooms[closed] == room]
        are_apart = abs(points[inside] - points[inside, None]) > 2
        crowded[inside] = (are_apart & (kinds[inside] != kinds[inside, None])).any(1)
    return _check(
        "names", "room names stand in a room of their own", points, (rooms >= 0) & ~crowded
    )


def _swings(pieces: Sequence[Piece], found: Findings, plans: Sequence[View]) -> Check:
    middles = np.array([np.mean(door.spans) for door in found.doors_with_swings], complex)
    middles = middles[lie_in(plans, middles)]
    doorways = [shapely.LineString([o.start, o.end]) for p in pieces for o in p.openings]
    closing = shapely.STRtree(doorways).query(as_shapes(middles), "dwithin", SWING_REACH)[0]
    return _check(
        "swings", "door swings close a doorway", middles, np.isin(np.arange(len(middles)), closing)
    )


def _doors(pieces: Sequence[Piece], found: Findings) -> Check:
    """Only rooms between lines are checked, since an outline is a room by its author's word."""
    own = [piece for piece, room in zip(pieces, found.rooms, strict=True) if not room.is_outline]
    points = as_complex([polygon(piece).point_on_surface().coords[0] for piece in own])
    has_door = np.array([any(o.kind != "window" for o in piece.openings) for piece in own], bool)
    return _check("doors", "rooms between walls have a way in", points, has_door)
