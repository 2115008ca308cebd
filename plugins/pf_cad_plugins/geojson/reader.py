"""Features as a survey."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
import shapely

from pf_cad.errors import InputError, expecting
from pf_cad.geometry import as_complex, as_point
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import SURE_CONFIDENCE, Earlier, Note, Opening, OpeningKind, Piece, Survey
from pf_cad.profile import Profile
from pf_cad.recognise import Vocabulary
from pf_cad.recognise.known import (
    DOT,
    finite,
    piece_of,
    stray_notes,
    survey_of,
    unique_ids,
    with_openings,
)
from pf_cad.recognise.sheet import OPENING_ROLES
from pf_cad.recognise.symbols import axes_of
from pf_cad.recognise.vocabulary import storey_in
from pf_cad_plugins.geojson.earth import frame_of
from pf_cad_plugins.geojson.features import KIND_KEYS, Feature, load

STOREY_KEYS = ("storey", "story", "level", "floor", "level_id")
USUAL_DOOR = 0.9  # metres, for one that is only a point


def read_features(paths: Sequence[Path], units: str | None, profile: Profile) -> Survey:
    vocabulary = Vocabulary(profile)
    first, *others = (load(path, vocabulary) for path in paths)
    with expecting(paths[0], "GeoJSON"):
        for path, other in zip(paths[1:], others, strict=True):
            if other.crs and first.crs and other.crs != first.crs:
                raise InputError(f"has another crs than {path.name}; export both in one")
        features = [feature for each in (first, *others) for feature in each.features]
        shapes = [each.shape for each in features if each.role in ("room", "fragment")]
        if not shapes:
            raise InputError("has no polygon of a room; give the file of rooms with it")
        if len(shapes) > MOST_ROOMS:
            raise InputError(f"has over {MOST_ROOMS} rooms; split it")
        frame = frame_of(shapes, first.crs, units, first.is_own)
        features = [f._replace(shape=shapely.transform(f.shape, frame.to_metres)) for f in features]
        finite(shapely.get_coordinates([feature.shape for feature in features]))
        rooms = [each for each in features if each.role in ("room", "fragment")]
        ids = unique_ids([room.text("id", "room_id", "ref", "number") for room in rooms])
        origin = paths[0].name * first.is_own
        pieces = [_piece(*pair, vocabulary, origin) for pair in zip(ids, rooms, strict=True)]
        openings = [each for each in features if each.role in OPENING_ROLES]
        pieces, strays = _seated(pieces, openings)
        notes = stray_notes(strays)
        if dots := sum(isinstance(each.shape, shapely.Point) for each in openings):
            cause = f"openings that are points without a `width` are drawn {USUAL_DOOR} m wide"
            notes.append(Note("point-doors", f"{cause} ({dots} are points)"))
        rest = [
            each.shape for each in features if each.role not in ("room", "fragment", *OPENING_ROLES)
        ]
        contents = [line for shape in rest for line in _lines(shape)]
        contents += [as_complex([each.start, each.end]) for each in strays]
        return survey_of(
            paths, pieces, notes=notes, contents=contents, units=frame.units, crs=frame.crs
        )


def _piece(name_id: str, room: Feature, vocabulary: Vocabulary, origin: str) -> Piece:
    """`origin` names the file if pfcad wrote it; a room that was in doubt then stays so."""
    types = (vocabulary.room_type(room.text(key)) for key in (*KIND_KEYS, "use", "room"))
    confidence = float(room.text("confidence") or 1) if origin else 1
    return piece_of(
        name_id,
        room.shape,
        name=room.text("name", "label", "room_name", "title"),
        type=next(filter(None, types), "other"),
        kind=room.role,
        storey=_storey(room),
        earlier=Earlier(origin, confidence, False) if confidence < SURE_CONFIDENCE else None,
    )


def _storey(feature: Feature) -> str | None:
    name = feature.text(*STOREY_KEYS)
    return storey_in(name) or name.removesuffix(".0") or None


def _seated(pieces: list[Piece], features: list[Feature]) -> tuple[list[Piece], list[Opening]]:
    """An opening that names its room, or its storey, goes nowhere else."""
    by_id, strays = {piece.id: piece for piece in pieces}, []
    batches: dict[tuple[str | None, str | None], list[Feature]] = {}
    for feature in features:
        host = feature.text("room", "room_id")
        batches.setdefault((host if host in by_id else None, _storey(feature)), []).append(feature)
    for (room, storey), batch in batches.items():
        hosts = (
            [by_id[room]]
            if room
            else [p for p in by_id.values() if not storey or p.storey in (storey, None)]
        )
        walls = shapely.multilinestrings(
            [shapely.LinearRing(piece.outline) for piece in hosts or pieces]
        )
        hosts, lost = with_openings(hosts, [_opening(feature, walls) for feature in batch])
        by_id |= {piece.id: piece for piece in hosts}
        strays += lost
    return list(by_id.values()), strays


def _opening(feature: Feature, walls: shapely.Geometry) -> Opening:
    kind = cast(OpeningKind, feature.role)
    points = as_complex(shapely.get_coordinates(feature.shape))
    if len(points) > 1:
        return Opening(kind, *map(as_point, axes_of(points)[0]))
    along = walls.project(feature.shape)
    before, after = (
        complex(*walls.interpolate(max(along + s, 0)).coords[0]) for s in (-0.01, 0.01)
    )
    width = float(feature.text("width") or USUAL_DOOR)
    half = np.exp(1j * np.angle(after - before)) * (width if 0.3 < width < 6 else USUAL_DOOR) / 2
    return Opening(kind, as_point(points[0] - half), as_point(points[0] + half))


def _lines(shape: shapely.Geometry) -> list[np.ndarray]:
    parts = shapely.get_rings(shape) if isinstance(shape, shapely.Polygon) else [shape]
    lines = (as_complex(shapely.get_coordinates(part)) for part in parts)
    return [line if len(line) > 1 else line + DOT for line in lines]
