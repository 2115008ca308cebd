"""Putting features that are doors and windows into their rooms."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast, get_args

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.geometry import as_complex, polygon
from pf_cad.model import METRES_PER_UNIT, Hinge, Opening, OpeningKind, Piece, Swing
from pf_cad.recognise.known import (
    mark_in,
    opening_along,
    operation_in,
    question_opening,
    seat_openings,
)
from pf_cad_plugins.formats.geojson.features import Feature

# In metres:
USUAL_DOOR = 0.9  # for one that is only a point
NARROWEST, WIDEST = 0.3, 6  # that a `width` may mean
HIGHEST = 20  # that a reveal, a sill or a head may be
DOOR_WIDTHS = 0.55, 2.5  # of a line that may be a door
ON_OUTLINE = 0.1
TANGENT_STEP = 0.01  # along a wall, to find its direction

WIDTH = re.compile(r"(\d+(?:[.,]\d+)?) ?(mm|cm|m|in|ft)?")


def with_seated_openings(
    pieces: Sequence[Piece],
    features: Sequence[Feature],
    ids_by_name: Mapping[str, list[str]],
    scale: float,
    ledger: Ledger,
) -> tuple[list[Piece], list[Feature]]:
    """The pieces with these features as their openings, and the features at no wall.

    An opening that names its storey or its room goes nowhere else. `ids_by_name` gives the pieces
    for each of the file's own ids, and `scale` the metres in its unit.
    """
    by_id, on_storey = {piece.id: piece for piece in pieces}, defaultdict(list)
    for piece in pieces:
        on_storey[piece.storey].append(piece.id)
    batches = defaultdict(list)
    for feature in features:
        room = feature.text("room", "room_id")
        for storey in on_storey:
            if storey is None or not feature.storeys or storey in feature.storeys:
                batches[room if room in ids_by_name else "", storey].append(feature)
    hosts = defaultdict[str, list[str]](list)
    for (room, storey), batch in batches.items():
        own = [by_id[n] for n in (ids_by_name[room] if room else on_storey[storey])]
        if own := [piece for piece in own if piece.storey == storey]:
            own, found = seat_openings(own, _openings(batch, own, scale))
            by_id |= {piece.id: piece for piece in own}
            for feature, host in zip(batch, found, strict=True):
                if host:
                    hosts[feature.item].append(host)
    for feature in features:
        item, found = [feature.item], hosts[feature.item]
        if not found:
            question_opening(ledger, item)
        elif len(found) > 1 and not feature.storeys and not feature.text("room", "room_id"):
            reason = "name no storey, and were put in a wall of each that has one there"
            ledger.question(item, reason, code="guessed-storey")
        elif isinstance(feature.shape, shapely.Point) and not _width(feature, scale):
            reason = f"are points without a `width`, and were drawn {USUAL_DOOR} m wide"
            ledger.question(item, reason, code="point-doors")
        else:
            ledger.use(item, found[0])
    return list(by_id.values()), [feature for feature in features if not hosts[feature.item]]


def with_own_openings(
    pieces: Sequence[Piece], features: Sequence[Feature], ledger: Ledger
) -> tuple[list[Piece], list[Feature]]:
    """The pieces with the openings that pfcad wrote, as they are; and those off their rooms."""
    by_id, rest = {piece.id: piece for piece in pieces}, []
    for feature in features:
        piece = by_id.get(feature.text("room"))
        ends = shapely.get_coordinates(feature.shape).tolist()
        walls = piece and polygon(piece).boundary
        if (
            piece
            and len(ends) == 2
            and shapely.dwithin(walls, shapely.points(ends), ON_OUTLINE).all()
        ):
            opening = Opening(cast(OpeningKind, feature.role), *map(tuple, ends))
            opening = _with_details(opening, feature, is_seated=True)
            by_id[piece.id] = replace(piece, openings=(*piece.openings, opening))
            ledger.use([feature.item], piece.id)
        else:
            rest.append(feature)
    return list(by_id.values()), rest


def door_like_lines(pieces: Sequence[Piece], features: Sequence[Feature]) -> list[Feature]:
    """The straight lines of a door's length that lie along a wall."""
    lines = [
        each
        for each in features
        if shapely.get_num_coordinates(each.shape) == 2
        if DOOR_WIDTHS[0] < each.shape.length < DOOR_WIDTHS[1]
    ]
    spans = [Opening("door", *each.shape.coords) for each in lines]
    _, hosts = seat_openings(pieces, spans)
    return [line for line, host in zip(lines, hosts, strict=True) if host]


def _openings(features: list[Feature], pieces: list[Piece], scale: float) -> list[Opening]:
    """Each feature as an opening. A point is laid along the nearest wall."""
    has_points = any(isinstance(each.shape, shapely.Point) for each in features)
    walls = shapely.STRtree([polygon(piece).boundary for piece in pieces] if has_points else [])
    found = []
    for feature in features:
        points = as_complex(shapely.get_coordinates(feature.shape))
        if len(points) == 1:
            wall = walls.geometries[walls.nearest(feature.shape)]
            along = wall.project(feature.shape)
            steps = [max(along - TANGENT_STEP, 0), along + TANGENT_STEP]
            near = as_complex(shapely.get_coordinates(shapely.line_interpolate_point(wall, steps)))
            width = _width(feature, scale) or USUAL_DOOR
            points = points + np.exp(1j * np.angle(np.diff(near))) * [-width / 2, width / 2]
        opening = opening_along(cast(OpeningKind, feature.role), points)
        found.append(_with_details(opening, feature, is_seated=False))
    return found


def _with_details(opening: Opening, feature: Feature, is_seated: bool) -> Opening:
    """The opening with what the feature's properties record of it.

    "in" and "out" mean something only if it `is_seated` in the room that it names, and "start" and
    "end" only if it is a line.
    """
    hinge, swing = feature.text("hinge"), feature.text("swing")
    is_line = shapely.get_num_coordinates(feature.shape) == 2
    if swing not in get_args(Swing) or (swing in ("in", "out") and not is_seated):
        swing = operation_in(f"{swing} {feature.text('door')}") or ""
    return replace(
        opening,
        hinge=cast(Hinge, hinge) if is_line and hinge in get_args(Hinge) else None,
        swing=cast(Swing, swing) if swing else None,
        reveal=_metres(feature, "reveal_m"),
        sill=_metres(feature, "sill_m"),
        head=_metres(feature, "head_m"),
        number=feature.text("number", "mark", "ref") or mark_in(feature.text("name")),
    )


def _metres(feature: Feature, key: str) -> float | None:
    """A property that is a length in metres, if it is plausible."""
    value = feature.properties.get(key)
    return float(value) if isinstance(value, int | float) and 0 <= value < HIGHEST else None


def _width(feature: Feature, scale: float) -> float | None:
    """The property `width` in metres, if it is plausible.

    It is in the unit that it names; or else in the file's, in metres, or as joiners give it.
    """
    if not (found := WIDTH.fullmatch(feature.text("width").lower())):
        return None
    scales = [METRES_PER_UNIT[found[2]]] if found[2] else [scale, 1, 0.01, 0.001]
    widths = (float(found[1].replace(",", ".")) * each for each in scales)
    return next((width for width in widths if NARROWEST < width < WIDEST), None)
