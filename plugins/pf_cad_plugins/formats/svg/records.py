"""The attributes by which pfcad knows its own output again. docs/drawings.md gives the layout."""

import json
from dataclasses import astuple
from pathlib import Path

from pf_cad.drawing import RECORD_VERSION, Record
from pf_cad.errors import InputError
from pf_cad.model import Pose
from pf_cad_plugins.formats.svg.document import Element

OWNER, RECORD, SEAL, SCALE = (f"data-pfcad-{name}" for name in ("room", "record", "seal", "scale"))
MEMO = "data-pfcad-memo"


def write_records(elements: list[Element], record: Record, memo: str) -> None:
    for element in elements:
        element.set(OWNER, record.piece)
        element.attrib.pop(RECORD, None)
    content = {
        "version": RECORD_VERSION,
        "source": record.source,
        "state": record.state,
        "pose": astuple(record.pose),
        "confidence": record.confidence,
        "corners": record.corners,
    }
    for element in elements[:1]:
        element.set(RECORD, json.dumps(content))
        element.set(MEMO, memo)


def read_record(element: Element, entity: str, path: Path) -> Record:
    try:
        content = json.loads(element.get(RECORD))
        if content["version"] > RECORD_VERSION:
            raise InputError(f"{path}: was written by a newer pfcad; upgrade pfcad to read it")
        corners = tuple((float(x), float(y)) for x, y in content["corners"])
        source = str(content["source"])
        pose = Pose(*content["pose"])
        confidence = float(content["confidence"])
        return Record(
            entity, element.attrib[OWNER], source, content["state"], pose, confidence, corners
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: element {entity} has a damaged {RECORD}; delete that attribute"
        ) from error
