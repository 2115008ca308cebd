"""Putting features that are doors and windows into their rooms."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.geometry import as_complex, as_point, polygon
from pf_cad.model import METRES_PER_UNIT, Opening, OpeningKind, Piece
from pf_cad.recognise.known import STRAY, with_hosts
from pf_cad.recognise.symbols import axes_of
from pf_cad_plugins.formats.geojson.feature import Feature

# In metres:
USUAL_DOOR = 0.9  # for one that is only a point
NARROWEST, WIDEST = 0.3, 6
ON_OUTLINE = 0.1
WIDTH = re.compile(r"(\d+(?:[.,]\d+)?) ?(mm|cm|m|in|ft)?")


def seated(
    pieces: Sequence[Piece],
    features: Sequence[Feature],
    named: Mapping[str, list[str]],
    scale: float,
    ledger: Ledger,
) -> tuple[list[Piece], list[Feature]]:
    """The pieces with their openings, and the features that are at no wall.

    An opening that names its storey, or a key of `named` as its room, goes nowhere else.
    """
    by_id, on_storey = {piece.id: piece for piece in pieces}, defaultdict(list)
    for piece in pieces:
        on_storey[piece.storey].append(piece.id)
    batches = defaultdict(list)
    for feature in features:
        room = feature.text("room", "room_id")
        for storey in on_storey:
            if storey is None or not feature.storeys or storey in feature.storeys:
                batches[room if room in named else "", storey].append(feature)
    hosts = defaultdict[str, list[str]](list)
    for (room, storey), batch in batches.items():
        own = [by_id[n] for n in (named[room] if room else on_storey[storey])]
        if own := [piece for piece in own if piece.storey == storey]:
            own, found = with_hosts(own, _openings(batch, own, scale))
            by_id |= {piece.id: piece for piece in own}
            for feature, host in zip(batch, found, strict=True):
                hosts[feature.item] += [host] if host else []
    for feature in features:
        item, found = [feature.item], hosts[feature.item]
        if not found:
            ledger.question(item, STRAY, code="stray-door")
        elif len(found) > 1 and not feature.storeys and not feature.text("room", "room_id"):
            reason = "name no storey, and were put in a wall of each that has one there"
            ledger.question(item, reason, code="guessed-storey")
        elif isinstance(feature.shape, shapely.Point) and not _width(feature, scale):
            reason = f"are points without a `width`, and were drawn {USUAL_DOOR} m wide"
            ledger.question(item, reason, code="point-doors")
        else:
            ledger.use(item, found[0])
    return list(by_id.values()), [feature for feature in features if not hosts[feature.item]]


def restored(
    pieces: Sequence[Piece], features: Sequence[Feature], ledger: Ledger
) -> tuple[list[Piece], list[Feature]]:
    """The openings that pfcad wrote, exactly as they are; and those that have left their rooms."""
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
            by_id[piece.id] = replace(piece, openings=(*piece.openings, opening))
            ledger.use([feature.item], piece.id)
        else:
            rest.append(feature)
    return list(by_id.values()), rest


def like_doors(pieces: Sequence[Piece], features: Sequence[Feature]) -> list[Feature]:
    """The straight lines of a door's length that lie along a wall."""
    lines = [
        each
        for each in features
        if shapely.get_num_coordinates(each.shape) == 2 and 0.55 < each.shape.length < 2.5
    ]
    spans = [Opening("door", *each.shape.coords) for each in lines]
    return [line for line, host in zip(lines, with_hosts(pieces, spans)[1], strict=True) if host]


def _openings(features: list[Feature], pieces: list[Piece], scale: float) -> list[Opening]:
    has_points = any(isinstance(each.shape, shapely.Point) for each in features)
    walls = shapely.STRtree([polygon(piece).boundary for piece in pieces] if has_points else [])
    found = []
    for feature in features:
        points = as_complex(shapely.get_coordinates(feature.shape))
        if len(points) > 1:
            ends = np.array(axes_of(points)[0])
        else:
            wall = walls.geometries[walls.nearest(feature.shape)]
            along = wall.project(feature.shape)
            near = shapely.line_interpolate_point(wall, [max(along - 0.01, 0), along + 0.01])
            heading = np.angle(np.diff(as_complex(shapely.get_coordinates(near))))
            width = _width(feature, scale) or USUAL_DOOR
            ends = points + np.exp(1j * heading) * [-width / 2, width / 2]
        found.append(Opening(cast(OpeningKind, feature.role), *map(as_point, ends)))
    return found


def _width(feature: Feature, scale: float) -> float | None:
    """In the unit that it names; or else in the file's, in metres, or as joiners give it."""
    if not (found := WIDTH.fullmatch(feature.text("width").lower())):
        return None
    scales = [METRES_PER_UNIT[found[2]]] if found[2] else [scale, 1, 0.01, 0.001]
    widths = (float(found[1].replace(",", ".")) * each for each in scales)
    return next((width for width in widths if NARROWEST < width < WIDEST), None)
