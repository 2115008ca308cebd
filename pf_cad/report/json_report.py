"""The JSON report of a job. docs/reports.md gives its fields."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pf_cad.account import describe_account
from pf_cad.building.areas import Areas, areas_of
from pf_cad.building.measures import Measures
from pf_cad.building.storeys import measured_on, storeys_of
from pf_cad.checks import overlaps
from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import length_scale_of, rounded_area
from pf_cad.hints.checking import hint_results
from pf_cad.hints.ids import door_ids, id_of
from pf_cad.hints.notation import as_block, as_lines
from pf_cad.model import Arrangement, Joint, Note, Piece, Placement, Pose, Question, Span, Survey
from pf_cad.report.inspection import describe_reading
from pf_cad.stacking.order import title_of

Report = dict[str, Any]

REPORT_VERSION = 1
MOVED_DISTANCE = 0.4  # metres, for a room to count as elsewhere in an alternative


def describe_job(survey: Survey, arrangement: Arrangement, written: Sequence[Path]) -> Report:
    """The report of a job. `written` holds the plan's file, then those of any alternatives."""
    placed = arrangement.placed(survey)
    storeys = storeys_of(survey, arrangement)
    measuring = {rooms[0].storey: measured_on(rooms, arrangement.joints) for rooms in storeys}
    names = [path.name for path in written]
    doubts = arrangement.doubts
    length_scale = length_scale_of(survey.pieces)
    digits = 4 - math.floor(math.log10(min(length_scale, 1)))  # of a metre
    return {
        "version": REPORT_VERSION,
        "status": arrangement.status,
        "kind": survey.kind,
        "confidence": round(arrangement.confidence, 4),
        "output": names[0],
        "sources": [
            {
                "file": each.name,
                "sha256": each.sha256,
                "format": each.format,
                "units": each.units,
                "reading": describe_reading(each),
            }
            for each in survey.sources
        ],
        "pieces": [
            _describe_piece(piece, placement, survey, digits)
            | {"measured_on": measuring[piece.storey], "doubts": doubts.get(piece.id, [])}
            for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
        ],
        "joints": [_describe_joint(joint, survey, digits) for joint in arrangement.joints],
        "storeys": [
            {
                "name": each.name,
                "title": title_of(each.name),
                "elevation_m": round(each.elevation, 4),
                "elevation_from": "measured" if each.is_elevation_measured else "assumed",
                "pose": asdict(each.pose),
                "confidence": round(each.confidence, 4),
            }
            for each in arrangement.storeys
        ],
        "areas_m2": _areas(storeys) if survey.kind == "room" else None,
        "survey_errors_m": arrangement.errors
        and {key: round(value, 4) for key, value in asdict(arrangement.errors).items()},
        "overlaps": [
            {"pieces": [first.id, second.id], "area_m2": round(area, 2 * digits - 5)}
            for first, second, area in overlaps(placed)
        ],
        "loops": [
            {"pieces": rooms, "misclosure": round(misclosure, 4)}
            for rooms, misclosure in loop_misclosures(survey, arrangement)
        ],
        "hints": [
            {
                "hint": ", ".join(as_lines(hint, survey)),
                "origin": hint.origin,
                "met": met,
                "given": hint.length,
                "found": None if found is None else round(found, 4),
            }
            for hint, met, found in hint_results(survey, arrangement)
        ],
        "questions": [_describe_question(question, survey) for question in arrangement.questions],
        "alternatives": [
            {
                "output": names[number] if number < len(names) else None,
                "confidence": round(other.confidence, 3),
                "moved": _moved_pieces(placed, other.placed(survey), MOVED_DISTANCE * length_scale),
                "poses": [asdict(placement.pose) for placement in other.placements],
            }
            for number, other in enumerate(arrangement.alternatives, 1)
        ],
        "notes": [asdict(note) for note in arrangement.notes],
        "account": describe_account(survey),
    }


def _areas(storeys: Sequence[Sequence[Piece]]) -> dict[str, float]:
    areas = Areas.total(areas_of(rooms, rooms, Measures()) for rooms in storeys)._asdict()
    return {key: areas[key] for key in ("net", "gross", "garage", "outdoor")}


def describe_failure(message: str) -> Report:
    """The report of a job that failed with this message."""
    empty = dict.fromkeys(("sources", "pieces", "joints"), ())
    notes = [asdict(Note("failed", message, review=True))]
    return {"version": REPORT_VERSION, "status": "failed", **empty, "notes": notes}


def as_json(report: Report) -> bytes:
    """The content of a report's file, with a blank seal."""
    return (json.dumps({**report, "seal": BLANK_SEAL}, indent=1) + "\n").encode()


def _describe_piece(piece: Piece, placement: Placement, survey: Survey, digits: int) -> Report:
    def rounded(points: Sequence[tuple[float, float]]) -> list[list[float]]:
        return [[round(x, digits), round(y, digits)] for x, y in points]

    ids = door_ids(piece)
    return {
        "id": piece.id,
        "name": piece.name,
        "number": piece.number or None,
        "type": piece.type,
        "storey": piece.storey,
        "source": survey.sources[piece.source].name if survey.sources else None,
        "entities": list(piece.entities),
        "area_m2": rounded_area(piece, 6),
        "pose": asdict(placement.pose),
        "confidence": round(placement.confidence, 4),
        "accuracy_m": placement.accuracy and round(placement.accuracy, 4),
        "elevation_m": piece.elevation,
        "height_m": piece.height,
        "outline": rounded(piece.outline),
        "holes": [rounded(hole) for hole in piece.holes],
        "openings": [
            {"id": ids.get(index), "kind": each.kind, "ends": rounded([each.start, each.end])}
            | each.details
            for index, each in enumerate(piece.openings)
        ],
    }


def _describe_joint(joint: Joint, survey: Survey, digits: int) -> Report:
    sides, is_door = (joint.first, joint.second), joint.kind in ("door", "opening")
    return {
        "kind": joint.kind,
        "pieces": [side.piece for side in sides],
        "openings": [side.opening for side in sides],
        "doors": [id_of(side, survey) for side in sides] if is_door else [],
        "thickness": round(joint.thickness, digits),
        "thickness_from": joint.thickness_from,
        "spans": [
            [[round(each, digits) for each in point] for point in (side.start, side.end)]
            for side in sides
        ],
        "offset": round(joint.offset, 4),
        "angle": round(joint.angle, 5),
        "corner_miss": None if joint.corner_miss is None else round(joint.corner_miss, 4),
    }


def _describe_question(question: Question, survey: Survey) -> Report:
    return {
        "pieces": question.pieces,
        "text": question.text,
        "answers": [
            {
                "hint": as_block(answer.hint, survey),
                "kind": answer.hint.kind,
                "pieces": answer.hint.pieces,
                "doors": [id_of(span, survey) for span in answer.hint.spans],
                "chance": round(answer.chance, 3),
            }
            for answer in question.answers
        ],
    }


def _moved_pieces(plan: Sequence[Piece], other: Sequence[Piece], limit: float) -> list[str]:
    """The ids of the pieces that have a corner more than `limit` apart in the two plans."""
    return [
        one.id
        for one, two in zip(plan, other, strict=True)
        if max(map(math.dist, one.outline, two.outline)) > limit
    ]


def loop_misclosures(survey: Survey, arrangement: Arrangement) -> Iterator[tuple[list[str], float]]:
    """The rooms of each independent loop of doors, and its misclosure in metres.

    That is how far from its start the loop would end if each door met its other side exactly,
    across a wall of the median thickness.
    """
    doors = [joint for joint in arrangement.joints if joint.kind in ("door", "opening")]
    walls = [joint.thickness for joint in doors if joint.kind == "door"]
    usual = statistics.median(walls) if walls else 0.0
    poses = {placement.piece: placement.pose for placement in arrangement.placements}
    neighbours = defaultdict[str, list[tuple[int, str, complex]]](list)
    for number, joint in enumerate(doors):
        residual = _door_residual(joint, poses, usual if joint.kind == "door" else 0.0)
        neighbours[joint.first.piece].append((number, joint.second.piece, residual))
        neighbours[joint.second.piece].append((number, joint.first.piece, -residual))

    # A breadth-first spanning tree gives each room a path and a drift. Other doors close loops.
    reached: dict[str, tuple[list[str], complex]] = {}
    used = set()
    for start in (piece.id for piece in survey.pieces if piece.id not in reached):
        reached[start], queue = ([start], 0j), [start]
        for room in queue:
            path, drift = reached[room]
            for number, other, residual in neighbours[room]:
                if number in used:
                    continue
                used.add(number)
                if other not in reached:
                    reached[other] = [*path, other], drift + residual
                    queue.append(other)
                    continue
                back, other_drift = reached[other]
                shared = len(set(path) & set(back))
                yield (
                    [*path[shared - 1 :], *back[: shared - 1 : -1]],
                    abs(drift + residual - other_drift),
                )


def _door_residual(joint: Joint, poses: dict[str, Pose], thickness: float) -> complex:
    """The vector by which a door's second side misses its first, across a wall this thick."""

    def ends(span: Span) -> list[complex]:
        return [complex(*poses[span.piece].apply(point)) for point in (span.start, span.end)]

    (start, end), other = ends(joint.first), ends(joint.second)
    along = (end - start) / abs(end - start)
    seen = (sum(other) - start - end) / 2 / along
    # The side on which the other room lies, even where the two overlap a little.
    outwards = 1 if seen.imag * joint.thickness >= 0 else -1
    return (seen - 1j * outwards * thickness) * along
