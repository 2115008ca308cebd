"""Checking a reading against the drawing's own words and symbols, and the confidence that follows."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import shapely
from scipy.special import expit

from pf_cad.geometry import as_complex, as_point, as_shapes, polygon
from pf_cad.model import SURE_CONFIDENCE, Check, Note, Piece, View, percent
from pf_cad.recognise.lettering import DimensionScale, agrees
from pf_cad.recognise.rooms.findings import Findings
from pf_cad.recognise.segmentation.maps import SAMPLE_AREA
from pf_cad.recognise.sheet import Sheet
from pf_cad.weights import check_header

FORMAT, VERSION = "reading confidence", 1
SHIPPED = Path(__file__).with_name("confidence.json")
# In metres:
LABEL_REACH = 0.15  # from a room, to a label that is still in it
SWING_REACH = 0.6  # from a swing's closed leaf, to the doorway of a room
UNREAD_REACH = 0.3  # from every room, to floor that is in none
# Rooms of these types have walls all round, so two of their names never share one.
CLOSED_TYPES = ("bedroom", "bathroom", "toilet", "garage")
UNWALLED_TYPES = ("balcony", "stair", "closet", "garage")  # whose names may stand outside any room
MOST_PLACES = 3  # that a note names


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
    in_plans = np.isin(np.arange(len(labels)), _boxes(plans).query(labels, "within")[0])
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


def _boxes(views: Sequence[View]) -> shapely.STRtree:
    return shapely.STRtree([shapely.box(*view.corners[0], *view.corners[1]) for view in views])


def _check(name: str, words: str, points: np.ndarray, passed: np.ndarray) -> Check:
    failures = tuple(map(as_point, points[~passed]))
    return Check(name, int(passed.sum()), len(passed), words, failures)  # type: ignore[arg-type]


def _areas(sheet: Sheet, areas: np.ndarray, holders: np.ndarray, in_plans: np.ndarray) -> Check:
    """A room passes if any of its stamps agrees, or their sum does, as for the zones of an open plan."""
    shown = np.array([not label.hidden for label in sheet.drawing.labels], bool)
    # A larger figure than any room's is a total.
    own = np.flatnonzero((sheet.stamps > 0) & (sheet.stamps < 1.5 * areas.max()) & in_plans & shown)
    stamps, rooms = sheet.stamps[own], holders[own]
    is_right = agrees(areas, np.bincount(rooms + 1, stamps, len(areas) + 1)[1:])
    is_right[rooms[(rooms >= 0) & agrees(areas[rooms], stamps)]] = True
    # A small room's stamp often stands beside it.
    passed = np.where(rooms >= 0, is_right[rooms], agrees(areas, stamps[:, None]).any(1))
    return _check("areas", "area stamps agree with their rooms", sheet.label_points[own], passed)


def _names(sheet: Sheet, holders: np.ndarray, in_plans: np.ndarray) -> Check:
    own = np.flatnonzero(sheet.are_names & in_plans)
    kinds = np.array([sheet.vocabulary.room_type(sheet.drawing.labels[n].text) for n in own], str)
    own, kinds = (
        each[(holders[own] >= 0) | ~np.isin(kinds, UNWALLED_TYPES)] for each in (own, kinds)
    )
    rooms, points = holders[own], sheet.label_points[own]
    share_a_room = (rooms == rooms[:, None]) & (abs(points - points[:, None]) > 2)
    is_closed = np.isin(kinds, CLOSED_TYPES)
    crowded = (share_a_room & is_closed & is_closed[:, None] & (kinds != kinds[:, None])).any(1)
    return _check(
        "names", "room names stand in a room of their own", points, (rooms >= 0) & ~crowded
    )


def _swings(pieces: Sequence[Piece], found: Findings, plans: Sequence[View]) -> Check:
    middles = np.array([np.mean(door.spans) for door in found.doors_with_swings], complex)
    middles = middles[np.unique(_boxes(plans).query(as_shapes(middles), "within")[0])]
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


def confidence_features(
    found: Findings, checks: Sequence[Check], plans: Sequence[View]
) -> dict[str, float]:
    """The signs that a reading is wrong, each of which is 0 for a clean one."""
    between = [room for room in found.rooms if not (room.is_outline or room.is_plain)]
    failed = {check.name: check.total - check.passed for check in checks}
    boxes = _boxes(plans)
    doubted = [
        found.doubted[n]
        for n in np.unique(
            boxes.query(as_shapes(np.array([d.place for d in found.doubted], complex)), "within")[0]
        )
    ]
    # Outlines and plain figures are in no doubt, whatever the network makes of their insides.
    settled = shapely.STRtree(
        [room.shape for room in found.rooms if room.is_outline or room.is_plain]
    )
    doubted = [
        each
        for each in doubted
        if not len(settled.query(as_shapes(each.place), "dwithin", UNREAD_REACH))
    ]
    doubted = [each for each in doubted if between or each.what == "room"]
    counts = {
        "rooms": len(between) / 10,
        "doubted rooms": 10 * sum(1 - room.chance for room in between),
        "passed over": 10 * sum(each.chance for each in doubted if each.what == "room"),
        "doubted walls": 10 * sum(each.chance for each in doubted if each.what == "wall"),
        "guessed walls": sum(len(room.gaps) for room in between),
        "ragged": sum(room.raggedness for room in between),
        "unread floor": len(unread_floor(found, plans)) * SAMPLE_AREA,
        **{name: failed.get(name, 0) for name in ("areas", "names", "swings", "doors")},  # type: ignore[call-overload]
    }
    return {name: float(np.log1p(count)) for name, count in counts.items()}


def unread_floor(found: Findings, plans: Sequence[View]) -> np.ndarray:
    """The points of a plan that the network is sure are floor, but that lie in no room."""
    if all(room.is_outline or room.is_plain for room in found.rooms):
        return np.zeros(0, complex)
    points = np.concatenate([maps.pixels_of("floor", 0.8) for maps in found.maps])
    covered = shapely.union_all(
        shapely.buffer([room.shape for room in found.rooms], UNREAD_REACH, quad_segs=1)
    )
    points = points[~shapely.contains_xy(covered, points.real, points.imag)]
    return points[np.unique(_boxes(plans).query(as_shapes(points), "within")[0])]


@cache
def _shipped_weights() -> dict[str, float]:
    stored = json.loads(SHIPPED.read_text(encoding="utf-8"))
    check_header(SHIPPED, stored, FORMAT, VERSION, "pfcad fit-reading")
    return dict(stored["weights"])


def confidence_of(features: dict[str, float]) -> float:
    """The chance that every room is read rightly, by logistic regression. With no sign against, 1."""
    weights = _shipped_weights()
    odds = weights["bias"] + sum(weights[name] * value for name, value in features.items())
    return float(expit(odds)) if any(features.values()) else 1.0


def reading_notes(
    sheet: Sheet, found: Findings, checks: Sequence[Check], confidence: float
) -> Iterator[Note]:
    """A note that asks for review if the reading is in doubt, and says where to look."""
    if confidence >= SURE_CONFIDENCE:
        return

    def at(points: Sequence[complex]) -> str:
        return " at " + ", ".join(map(sheet.locate, points[:MOST_PLACES])) if points else ""

    reasons = [
        f"only {check.passed} of {check.total} {check.words}; see those{at([complex(*p) for p in check.failures])}"
        for check in checks
        if check.failures
    ]
    doubted = sorted(
        (each for each in found.doubted if each.chance > 0.1), key=lambda each: -each.chance
    )
    for what, words in (
        ("room", "there may be another room"),
        ("wall", "a wall or door is unclear"),
    ):
        if places := [each.place for each in doubted if each.what == what]:
            reasons.append(words + at(places))
    cause = f"the chance that every room was read rightly is {percent(confidence)}"
    cure = "compare `pfcad inspect --picture` with the drawing"
    yield Note("reading", "; ".join([cause, *reasons, cure]), review=True)
