"""Reading GeoJSON features as a survey."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError, expecting
from pf_cad.geometry import as_complex, polygon
from pf_cad.limits import MOST_ROOMS
from pf_cad.memos import read_memo
from pf_cad.model import SURE_CONFIDENCE, Earlier, Note, Piece, Survey
from pf_cad.profile import Profile
from pf_cad.recognise.known import (
    OWNING_REACH,
    finite,
    is_sound,
    lie_in_place,
    piece_of,
    question_outline,
    survey_of,
    unique_ids,
)
from pf_cad.recognise.vocabulary import OPENING_ROLES, Vocabulary
from pf_cad_plugins.common.earth import Frame, frame_of
from pf_cad_plugins.formats.geojson.features import (
    KIND_KEYS,
    NAME_KEYS,
    Feature,
    storey_notes,
    with_storeys,
)
from pf_cad_plugins.formats.geojson.loading import FeatureFile, load
from pf_cad_plugins.formats.geojson.openings import (
    door_like_lines,
    with_own_openings,
    with_seated_openings,
)
from pf_cad_plugins.formats.geojson.roles import PIECE_ROLES, with_roles_by_place


def read_features(
    paths: Sequence[Path], units: str | None, encoding: str | None, profile: Profile
) -> Survey:
    """The survey of a file of rooms, which comes first in `paths`, and of those that go with it."""
    vocabulary = Vocabulary(profile)
    files = [load(path, vocabulary, encoding) for path in paths]
    with expecting(paths[0], "GeoJSON"):
        is_own = files[0].own is not None
        features, ledger = _all_features(paths, files)
        features, frame = _in_metres(features, files[0], units)
        features = with_roles_by_place(with_storeys(features, is_own))
        rooms = [each for each in features if each.role in PIECE_ROLES]
        pieces, ids_by_name = _pieces(rooms, vocabulary, paths[0].name if is_own else "", ledger)
        drawn = [each for each in rooms if not is_sound(each.shape)]
        if pieces:
            present = [each for each in features if not each.shape.is_empty]
            openings = [each for each in present if each.role in OPENING_ROLES]
            if is_own:
                pieces, openings = with_own_openings(pieces, openings, ledger)
            pieces, strays = with_seated_openings(
                pieces, openings, ids_by_name, frame.units.metres, ledger
            )
            drawn += strays + _account_for_the_rest(features, pieces, ledger)
        is_imdf = any("imdf" in room.properties for room in rooms)
        may_stay = bool(frame.crs and pieces) and not any(piece.earlier for piece in pieces)
        return survey_of(
            paths,
            pieces,
            notes=[*storey_notes(rooms, pieces), *_marked_notes(files[0], pieces)],
            contents=[line for each in drawn for line in _lines(each.shape)],
            units=frame.units,
            one_frame=is_imdf or (may_stay and lie_in_place(pieces)),
            crs=frame.crs,
            account=ledger.entries(),
        )


def _marked_notes(file: FeatureFile, pieces: list[Piece]) -> list[Note]:
    """A note if an earlier run marked the file for review, and left no other record why.

    An output with no memos has its doubts only in its status, or in a room's confidence.
    """
    if (file.own or {}).get("status") != "review" or any(p.memo or p.earlier for p in pieces):
        return []
    cause = "an earlier run marked it for review; see that run's report"
    return [Note("marked", cause, review=True)]


def _all_features(paths: Sequence[Path], files: list[FeatureFile]) -> tuple[list[Feature], Ledger]:
    """The features of all the files, and a ledger that lists them."""
    features = list(files[0].features)
    for path, other in zip(paths[1:], files[1:], strict=True):
        if other.crs and files[0].crs and other.crs != files[0].crs:
            raise InputError(f"has another crs than {path.name}; export both in one")
        features += [each._replace(item=f"{each.item} of {path.name}") for each in other.features]
    ledger = Ledger("features", [each.item for each in features])
    if not any("imdf" in each.properties for each in features):  # whose files may well be empty
        empty = [path.name for path, each in zip(paths, files, strict=True) if not each.features]
        ledger.question(empty, "are missing, since their file is empty", code="skipped-file")
    return features, ledger


def _in_metres(
    features: list[Feature], first: FeatureFile, units: str | None
) -> tuple[list[Feature], Frame]:
    """The features in metres, and the frame that took them there."""
    rooms = [
        each.shape for each in features if each.role in PIECE_ROLES and not each.shape.is_empty
    ]
    if not rooms:
        raise InputError("has no polygon of a room; give the file of rooms with it")
    if len(rooms) > MOST_ROOMS:
        raise InputError(f"has over {MOST_ROOMS} rooms; split it")
    frame = frame_of(rooms, first.crs, units, first.own)
    shapes = shapely.transform([each.shape for each in features], frame.to_metres)
    finite(shapely.get_coordinates(shapes))
    scale = frame.units.metres
    return [
        each._replace(shape=shape, z=None if each.z is None else each.z * scale)
        for each, shape in zip(features, shapes, strict=True)
    ], frame


def _pieces(
    rooms: list[Feature], vocabulary: Vocabulary, origin: str, ledger: Ledger
) -> tuple[list[Piece], dict[str, list[str]]]:
    """A piece for each storey of each room; and the ids of the pieces, by the file's own ids."""
    own_ids = [room.text("id", "room_id", "ref", "number") for room in rooms]
    keeps_ids = origin and all(own_ids) and len(set(own_ids)) == len(own_ids)
    pieces, ids_by_name = [], defaultdict[str, list[str]](list)
    ids = own_ids if keeps_ids else unique_ids(own_ids)
    for room, own_id, piece_id in zip(rooms, own_ids, ids, strict=True):
        if not is_sound(room.shape):
            question_outline(ledger, [room.item])
            continue
        piece = _piece(piece_id, room, vocabulary, origin)
        copies = [replace(piece, id=f"{piece_id}@{each}", storey=each) for each in room.storeys[1:]]
        pieces += [piece, *(replace(each, elevation=None) for each in copies)]
        ids_by_name[own_id] += [each.id for each in (piece, *copies)]
        ledger.use([room.item], piece.id)
    ids_by_name.pop("", None)
    return pieces, dict(ids_by_name)


def _piece(piece_id: str, room: Feature, vocabulary: Vocabulary, origin: str) -> Piece:
    """A room's feature as a piece, on its first storey.

    `origin` names the file if pfcad wrote it; a room that was in doubt then stays so.
    """
    types = (vocabulary.room_type(room.text(key)) for key in (*KIND_KEYS, "use", "room"))
    confidence = float(room.text("confidence") or 1) if origin else 1
    memo = read_memo(text) if (text := room.text("pfcad_memo")) else None
    doubts = memo.doubts if memo else ()
    is_doubted = confidence < SURE_CONFIDENCE or any(doubt.about == "layout" for doubt in doubts)
    return piece_of(
        piece_id,
        room.shape,
        name=room.text(*NAME_KEYS),
        type=next(filter(None, types), "other"),
        kind=room.role,
        storey=room.storeys[0] if room.storeys else None,
        elevation=float(finite(stated)) if (stated := room.text("elevation_m")) else room.z,
        earlier=Earlier(origin, confidence, moved_since=False) if is_doubted else None,
        memo=memo,
    )


def _account_for_the_rest(
    features: list[Feature], pieces: list[Piece], ledger: Ledger
) -> list[Feature]:
    """Account for all but rooms and openings, and return those that are to be drawn."""
    drawn = []
    for each in features:
        if each.role == "extent":
            ledger.ignore([each.item], "outline a site, a building or a storey")
        elif each.role == "data":
            ledger.ignore([each.item], "only describe others")
        elif each.shape.is_empty and each.role in ("contents", "annotation"):
            ledger.ignore([each.item], "are contents without a geometry")
        elif each.shape.is_empty:
            ledger.question([each.item], "have no geometry", code="not-a-room")
        elif each.role not in (*PIECE_ROLES, *OPENING_ROLES):
            drawn.append(each)
    tree = shapely.STRtree([polygon(piece) for piece in pieces])
    shapes = np.array([each.shape for each in drawn], object)
    owners = dict(tree.query(shapes, "dwithin", OWNING_REACH).T.tolist())
    for number, each in enumerate(drawn):
        is_line = not isinstance(each.shape, shapely.Point)
        if each.role == "doubtful":
            ledger.question([each.item], "may be rooms, but are not read as any", code="not-a-room")
        elif number in owners:
            ledger.use([each.item], pieces[owners[number]].id)
        elif each.role in ("wall", "label") or (each.role == "unknown" and is_line):
            reason = "lie at no room, so one may be missing"
            ledger.question([each.item], reason, code="not-a-room")
        else:
            ledger.ignore([each.item], "lie outside the rooms, and do not move with them")
    doors = door_like_lines(pieces, [each for each in drawn if each.role == "unknown"])
    reason = "lie along a wall as doors do, but have no `type` that says so"
    ledger.question([each.item for each in doors], reason, code="stray-door")
    return drawn


def _lines(shape: shapely.Geometry) -> list[np.ndarray]:
    """A shape as lines through complex points."""
    parts = shapely.get_rings(shape) if isinstance(shape, shapely.Polygon) else [shape]
    return [as_complex(shapely.get_coordinates(part)) for part in parts]
