"""Writing rooms and openings as GeoJSON, in degrees or in metres."""

import json
from typing import Any

import numpy as np
import shapely
from shapely.geometry import mapping

from pf_cad.errors import OutputError
from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import polygon, rounded_area
from pf_cad.hints.ids import door_ids
from pf_cad.hooks import Options
from pf_cad.memos import memos_of
from pf_cad.model import Arrangement, Survey
from pf_cad_plugins.common.earth import DEGREES, between, is_local


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of a GeoJSON file, with a polygon for each room and a line for each opening."""
    crs = survey.sources[0].crs if survey.sources else ""
    wanted = options["coordinates"]
    in_degrees = wanted == "degrees" or (wanted != "metres" and is_local(crs))
    if in_degrees and not crs:
        cure = "give a GeoJSON input that has a place on the earth, or leave the option out"
        raise OutputError(f"--coordinates degrees: the plan is not georeferenced; {cure}")
    # Degrees keep all their digits: the usual six decimals would move a wall by centimetres.
    project = between(crs, DEGREES) if in_degrees else lambda points: points
    leads_to = {
        (one.piece, one.opening): other.piece
        for joint in arrangement.joints
        for one, other in ((joint.first, joint.second), (joint.second, joint.first))
    }
    rooms, openings, doubts = [], [], arrangement.doubts
    memos = memos_of(survey, arrangement)
    for room, placement in zip(arrangement.placed(survey), arrangement.placements, strict=True):
        shape, ids = polygon(room), door_ids(room)
        rooms.append(
            _feature(
                shapely.orient_polygons(shapely.transform(shape, project)),
                kind=room.kind,
                id=room.id,
                name=room.name,
                type=room.type,
                storey=room.storey,
                elevation_m=room.elevation,
                area_m2=rounded_area(room, 3),
                confidence=round(placement.confidence, 3),
                accuracy_m=placement.accuracy and round(placement.accuracy, 3),
                review="; ".join(doubts.get(room.id, [])),
                pfcad_memo=memos[room.id],
            )
        )
        for index, each in enumerate(room.openings):
            line = shapely.LineString(project(np.array([each.start, each.end])))
            to = leads_to.get((room.id, index))
            place = {"id": ids.get(index), "room": room.id, "to": to}
            openings.append(_feature(line, kind=each.kind, **place, **each.details))
    about = {"status": arrangement.status, "units": "m", "seal": BLANK_SEAL}
    collection = {"type": "FeatureCollection", "pfcad": about, "features": rooms + openings}
    if in_degrees:  # RFC 7946 has no `crs`, but pfcad reads the plan back into the same frame
        about |= {"units": "degrees", "crs": crs}
    elif crs:
        collection["crs"] = {"type": "name", "properties": {"name": crs}}
    return (json.dumps(collection) + "\n").encode()


def _feature(shape: shapely.Geometry, **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": mapping(shape)}
