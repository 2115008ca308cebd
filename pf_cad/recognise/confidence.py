"""The confidence in a reading, from the checks that it failed and the network's own doubts."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
import shapely
from scipy.special import expit

from pf_cad.geometry import as_shapes
from pf_cad.model import SURE_CONFIDENCE, Check, Note, View, percent
from pf_cad.recognise.checks import lie_in
from pf_cad.recognise.rooms.findings import Doubted, Findings, Room
from pf_cad.recognise.segmentation.maps import SAMPLE_AREA
from pf_cad.recognise.sheet import Sheet
from pf_cad.weights import check_header

FORMAT, VERSION = "reading confidence", 1
SHIPPED = Path(__file__).with_name("confidence.json")
REACH = 0.3  # metres from a room, within which floor or a doubt is that room's
OWN_WORDS = ("areas", "names", "swings")  # the checks in which the drawing itself speaks
MOST_PLACES = 3  # that a note names


def signs_of(found: Findings, checks: Sequence[Check], plans: Sequence[View]) -> dict[str, float]:
    """The signs that a reading is wrong. Outlines and plain figures alone give none."""
    between = [room for room in found.rooms if not (room.is_outline or room.is_plain)]
    if not between:
        return {}
    failed: dict[str, int] = {check.name: check.total - check.passed for check in checks}
    doubts = _doubts(found, plans)
    counts = {
        "rooms": len(between) / 10,
        "doubted rooms": 10 * sum(1 - room.chance for room in between),
        "passed over": 10 * sum(each.chance for each in doubts if each.what == "room"),
        "doubted walls": 10 * sum(each.chance for each in doubts if each.what == "wall"),
        "guessed walls": sum(len(room.gaps) for room in between),
        "ragged": sum(room.raggedness for room in between),
        "unread floor": _unread_floor(found, plans),
        "walls in rooms": 10 * _in_rooms(found, between, "wall"),
        "doorways in rooms": 30 * _in_rooms(found, between, "door"),
        "set aside": found.set_aside,
        "other plans": len(plans) - 1,
        **{name: failed.get(name, 0) for name in (*OWN_WORDS, "doors")},
    }
    return {name: float(np.log1p(count)) for name, count in counts.items()}


def _doubts(found: Findings, plans: Sequence[View]) -> list[Doubted]:
    """The doubts that lie in a plan, but not in an outline or a plain room, the likeliest first."""
    settled = [room.shape for room in found.rooms if room.is_outline or room.is_plain]
    places = np.array([each.place for each in found.doubted], complex)
    matters = lie_in(plans, places)
    matters[shapely.STRtree(settled).query(as_shapes(places), "dwithin", REACH)[0]] = False
    matters &= np.array([each.what == "room" for each in found.doubted], bool) | (
        len(settled) < len(found.rooms)
    )
    return sorted(compress(found.doubted, matters), key=lambda each: -each.chance)


def _in_rooms(found: Findings, rooms: Sequence[Room], region: str) -> float:
    """The square metres well inside these rooms that may be this region, and so may divide one."""
    points = np.concatenate([maps.pixels_of(region, 0.2) for maps in found.maps])
    cores = shapely.buffer([room.shape for room in rooms], -REACH, quad_segs=1)
    return len(shapely.STRtree(as_shapes(points)).query(cores, "contains")[0]) * SAMPLE_AREA


def _unread_floor(found: Findings, plans: Sequence[View]) -> float:
    """The square metres of the plans that the network is sure are floor, but are in no room."""
    points = np.concatenate([maps.pixels_of("floor", 0.8) for maps in found.maps])
    grown = shapely.buffer([room.shape for room in found.rooms], REACH, quad_segs=1)
    points = points[~shapely.contains_xy(shapely.union_all(grown), points.real, points.imag)]
    return float(lie_in(plans, points).sum() * SAMPLE_AREA)


@cache
def _shipped_weights() -> dict[str, float]:
    stored = json.loads(SHIPPED.read_text(encoding="utf-8"))
    check_header(SHIPPED, stored, FORMAT, VERSION, "pfcad fit-reading")
    return dict(stored["weights"])


def confidence_of(signs: dict[str, float], checks: Sequence[Check]) -> float:
    """The chance that every room is read rightly, by logistic regression; with no signs, 1.

    It is never more than the share that passes a check against the drawing's own words.
    """
    weights = _shipped_weights()
    odds = weights["bias"] + sum(weights[name] * value for name, value in signs.items())
    shares = [each.passed / each.total for each in checks if each.name in OWN_WORDS]
    return min([float(expit(odds)) if signs else 1.0, *shares])


def reading_notes(
    sheet: Sheet, found: Findings, checks: Sequence[Check], plans: Sequence[View], confidence: float
) -> Iterator[Note]:
    """A note that asks for review if the reading is in doubt, and says where to look."""
    if confidence >= SURE_CONFIDENCE:
        return

    def at(points: Sequence[complex]) -> str:
        return "at " + ", ".join(map(sheet.locate, points[:MOST_PLACES]))

    reasons = [f"the chance that every room was read rightly is {percent(confidence)}"]
    for check in (each for each in checks if each.failures):
        failures = at([complex(*point) for point in check.failures])
        reasons.append(f"only {check.passed} of {check.total} {check.words}, not those {failures}")
    doubts = [each for each in _doubts(found, plans) if each.chance > 0.1]
    for what, words in (("room", "a room is unclear"), ("wall", "a wall or door is unclear")):
        if places := [each.place for each in doubts if each.what == what]:
            reasons.append(f"{words} {at(places)}")
    reasons.append("compare `pfcad inspect --picture` with the drawing")
    yield Note("reading", "; ".join(reasons), review=True)
