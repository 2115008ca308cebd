"""The JSON report of a job."""

import json
from dataclasses import asdict
from typing import Any

from pf_cad.files import BLANK_SEAL
from pf_cad.model import Arrangement, Joint, Note, Survey

REPORT_VERSION = 1


def json_report(survey: Survey, arrangement: Arrangement) -> bytes:
    files = [source.path.name for source in survey.sources]
    return _document(
        arrangement.status,
        confidence=round(arrangement.confidence, 3),
        sources=[
            {"file": name, "sha256": source.sha256, "format": source.format, "units": source.units}
            for name, source in zip(files, survey.sources, strict=True)
        ],
        pieces=[
            {
                "id": piece.id,
                "name": piece.name,
                "type": piece.type,
                "source": files[piece.source] if files else None,
                "pose": asdict(placement.pose),
                "confidence": round(placement.confidence, 3),
            }
            for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
        ],
        joints=[_joint(joint) for joint in arrangement.joints],
        notes=[asdict(note) for note in arrangement.notes],
    )


def failure_report(message: str) -> bytes:
    note = Note("failed", message, review=True)
    return _document("failed", sources=[], pieces=[], joints=[], notes=[asdict(note)])


def _joint(joint: Joint) -> dict[str, Any]:
    return {
        "kind": joint.kind,
        "pieces": [joint.first.piece, joint.second.piece],
        "openings": [joint.first.opening, joint.second.opening],
        "thickness": round(joint.thickness, 4),
        "offset": round(joint.offset, 4),
        "angle": round(joint.angle, 5),
        "corner_miss": None if joint.corner_miss is None else round(joint.corner_miss, 4),
    }


def _document(status: str, **parts: Any) -> bytes:
    document = {"version": REPORT_VERSION, "status": status, **parts, "seal": BLANK_SEAL}
    return (json.dumps(document, indent=1) + "\n").encode()
