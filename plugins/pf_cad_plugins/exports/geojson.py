"""Rooms and openings as GeoJSON, in metres in the drawing's own frame."""

import json
from typing import Any

import shapely
from shapely.geometry import mapping

from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import polygon, rounded_area
from pf_cad.hints.names import door_ids
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Survey


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    beyond = {
        (one.piece, one.opening): other.piece
        for joint in arrangement.joints
        for one, other in ((joint.first, joint.second), (joint.second, joint.first))
    }
    rooms, openings, doubts = [], [], arrangement.doubts
    for room, placement in zip(arrangement.placed(survey), arrangement.placements, strict=True):
        shape, ids = polygon(room), door_ids(room)
        rooms.append(
            _feature(
                shapely.orient_polygons(shape),
                kind=room.kind,
                id=room.id,
                name=room.name,
                type=room.type,
                storey=room.storey,
                area_m2=rounded_area(room, 3),
                confidence=round(placement.confidence, 3),
                review="; ".join(doubts.get(room.id, [])),
            )
        )
        for index, each in enumerate(room.openings):
            line = shapely.LineString([each.start, each.end])
            to = beyond.get((room.id, index))
            openings.append(_feature(line, kind=each.kind, id=ids.get(index), room=room.id, to=to))
    about = {"status": arrangement.status, "units": "m", "seal": BLANK_SEAL}
    collection = {"type": "FeatureCollection", "pfcad": about, "features": rooms + openings}
    if survey.sources and (crs := survey.sources[0].crs):
        collection["crs"] = {"type": "name", "properties": {"name": crs}}
    return (json.dumps(collection) + "\n").encode()


def _feature(shape: shapely.Geometry, **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": mapping(shape)}
