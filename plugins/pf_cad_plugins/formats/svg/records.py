"""Records, owners and memos, stored as attributes. docs/drawings.md gives the layout."""

import json
from dataclasses import astuple
from pathlib import Path

from pf_cad.drawing import RECORD_VERSION, Record
from pf_cad.errors import InputError
from pf_cad.model import Pose
from pf_cad_plugins.formats.svg.document import Element

OWNER = "data-pfcad-room"
RECORD = "data-pfcad-record"
MEMO = "data-pfcad-memo"
SEAL = "data-pfcad-seal"  # on the root
SCALE = "data-pfcad-scale"  # on the root: the metres in one user unit


def write_records(elements: list[Element], record: Record, memo: str) -> None:
    """Store a room's id on each of its elements, and its record and memo on the first."""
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
    if elements:
        elements[0].set(RECORD, json.dumps(content))
        elements[0].set(MEMO, memo)


def read_record(element: Element, entity: str, path: Path) -> Record:
    """The record that is stored on an element. Raises InputError if it is damaged or newer."""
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
