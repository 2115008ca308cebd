"""A plan as the page draws it, in values that JSON can hold."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.checks import overlaps
from pf_cad.correcting import Draft, Session
from pf_cad.geometry import polygon
from pf_cad.hints.ids import corners_of, door_ids
from pf_cad.hints.sentences import rooms_in, sentence_of, titles_of
from pf_cad.model import (
    METRES_PER_UNIT,
    Note,
    Piece,
    Survey,
    area_in_words,
    as_drawn,
    grade_of,
    percent,
)
from pf_cad.redraw import figures
from pf_cad.stacking.order import title_of
from pf_cad.strokes import Label, Stroke
from pf_cad_plugins.review.asking import describe_questions, with_titles
from pf_cad_plugins.review.frame import Frame

THINNEST_DRAWN = 0.04  # metres; a wall between centre lines has no thickness to click on
MOST_CONTENT_POINTS = 300_000  # past which the page would be slow
LISTED_TOGETHER = {"lock": 2, "aside": 2, "place": 7}  # from so many hints in a row
Json = dict[str, Any]


def describe_plan(session: Session, frame: Frame) -> Json:
    """All that the page shows of a session, but for the contents of the rooms."""
    draft = session.draft
    survey, arrangement = draft.survey, draft.arrangement
    placed = {piece.id: piece for piece in arrangement.placed(survey)}
    is_imperial = survey.sources and survey.sources[0].units in ("in", "ft")
    units = ("in", "ft") if is_imperial else ("mm", "m")
    titles = titles_of(session.editor.as_read)
    outcome = None if session.has_unsaved_work else session.outcome
    return {
        "output": session.job.output.name,
        "kind": survey.kind,
        "status": (outcome or arrangement).status,
        "confidence": percent(arrangement.confidence),
        "tolerance": session.settings.tolerance,
        "scale": frame.scale,
        "units": [{"name": name, "metres": METRES_PER_UNIT[name]} for name in units],
        "saved": outcome and [path.name for path in outcome.written],
        "undo": session.undoable,
        "redo": session.redoable,
        "notices": list(session.notices),
        "contents": sum(len(piece.entities) for piece in survey.pieces),  # changes when they do
        "storeys": list(_storeys(draft, frame)),
        "rooms": list(_rooms(session, frame, placed, titles)),
        "walls": list(_walls(draft, frame, placed)),
        "tapes": list(_tapes(draft, frame)),
        "overlaps": [
            {"room": a.id, "rings": frame.rings(polygon(a).intersection(polygon(b)))}
            for a, b, _ in overlaps(list(placed.values()))
        ],
        "questions": describe_questions(draft, frame, titles),
        "notes": list(_notes(outcome.notes if outcome else arrangement.notes, draft, titles)),
        "hints": list(_hints(draft, session.editor.as_read)),
    }


def _storeys(draft: Draft, frame: Frame) -> Iterator[Json]:
    """Each storey, with the rooms and corners of the one below as they lie under it."""
    storeys, survey = draft.arrangement.storeys, draft.survey
    lowest = storeys[0].name if storeys else None
    yield {"name": lowest, "title": title_of(lowest), "below": []}
    for lower, upper in pairwise(storeys):
        under = lower.pose.then(upper.pose.inverse())
        rooms = [p for p in survey.pieces if p.storey == lower.name and p.id not in survey.aside]
        below = [
            {"id": room.id, "pose": frame.pose(room, draft.poses[room.id].then(under))}
            for room in rooms
        ]
        yield {"name": upper.name, "title": title_of(upper.name), "below": below}


def _rooms(
    session: Session, frame: Frame, placed: dict[str, Piece], titles: dict[str, str]
) -> Iterator[Json]:
    draft = session.draft
    survey, doubts = draft.survey, draft.arrangement.doubts
    sides = (side for joint in draft.arrangement.joints for side in (joint.first, joint.second))
    joined = {(side.piece, side.opening) for side in sides}
    held = dict.fromkeys(draft.locked, "locked") | dict.fromkeys(survey.pinned, "pinned")
    held |= dict.fromkeys(survey.aside, "aside")
    held |= dict.fromkeys(placed.keys() - session.editor.movable, "fixed")
    for piece, placement in zip(survey.pieces, draft.arrangement.placements, strict=True):
        middle, pose, ids = frame.middle(piece), frame.pose(piece, placement.pose), door_ids(piece)
        yield {
            "id": piece.id,
            "name": titles[piece.id],
            "storey": piece.storey,
            "group": piece.group,
            "held": held.get(piece.id),
            "pose": pose,
            "rings": [frame.points(ring, middle) for ring in (piece.outline, *piece.holes)],
            "corners": list(corners_of(piece)),
            "openings": [
                {
                    "id": ids.get(index),
                    "kind": each.kind,
                    "ends": frame.points((each.start, each.end), middle),
                    "joined": (piece.id, index) in joined,
                }
                for index, each in enumerate(piece.openings)
            ],
            "picture": piece.picture is not None,
            "space": _space(frame.points(placed[piece.id].outline), pose[:2]),
            "grade": grade_of(placement.confidence, piece.id in doubts),
            "confidence": percent(placement.confidence),
            "accuracy": placement.accuracy,
            "area": area_in_words(polygon(piece).area, piece.kind),
        }


def _space(outline: list[list[float]], middle: list[float]) -> list[float]:
    """The width and height that a label has, if it is centred on this point in an outline."""
    starts = np.array(outline) - middle
    ends, sizes = np.roll(starts, -1, 0), []
    for along, across in ((0, 1), (1, 0)):
        crossing = (starts[:, across] < 0) != (ends[:, across] < 0)
        first, second = starts[crossing], ends[crossing]
        shares = first[:, across] / (first[:, across] - second[:, across])
        reach = abs(first[:, along] + shares * (second[:, along] - first[:, along])).min(
            initial=1e3
        )
        sizes.append(round(2 * float(reach), 3))
    return sizes


def _walls(draft: Draft, frame: Frame, placed: dict[str, Piece]) -> Iterator[Json]:
    """The wall between each two neighbours: what a morphological closing adds to them."""
    joints = {
        (joint.first.piece, joint.second.piece): joint
        for joint in draft.arrangement.joints
        if joint.kind not in ("opening", "edge")
    }
    if not joints:
        return
    shapes = shapely.simplify([*map(polygon, placed.values())], THINNEST_DRAWN / 8)
    inner = dict(zip(placed, shapely.buffer(shapes, -THINNEST_DRAWN / 2, quad_segs=1), strict=True))
    sides = np.array([[inner[room] for room in pair] for pair in joints]).T
    reach = np.array([max(each.thickness, 0) / 2 + 2 * THINNEST_DRAWN for each in joints.values()])
    # A corridor has many neighbours, so only its part beside each is used.
    near = shapely.buffer(shapely.envelope(sides[::-1]), 5 * reach, join_style="mitre")
    rooms = shapely.union(*shapely.intersection(sides, near))
    grown = shapely.buffer(rooms, reach, join_style="mitre")
    closed = shapely.buffer(grown, -reach - 1e-3, join_style="mitre")
    for (pair, joint), wall in zip(joints.items(), shapely.difference(closed, rooms), strict=True):
        if not wall.is_empty:
            yield {
                "rooms": pair,
                "rings": frame.rings(wall),
                "thickness": max(joint.thickness, 0),
                "from": joint.thickness_from,
            }


def _tapes(draft: Draft, frame: Frame) -> Iterator[Json]:
    for hint in draft.survey.constraints:
        if hint.kind == "distance":
            ends = frame.points(span.start for span in hint.moved(draft.poses).spans)
            yield {"room": hint.pieces[0], "ends": ends, "length": hint.length}


def _notes(notes: Iterable[Note], draft: Draft, titles: dict[str, str]) -> Iterator[Json]:
    """Each note with its cause apart from its rooms, which may be too many to read."""
    for note in notes:
        if note.code != "amended":  # the user's hints are listed already
            text = with_titles(note.cause or note.message, draft.survey, titles)
            rooms = [room for room in note.pieces if room in draft.poses]
            yield {"text": text, "rooms": rooms, "code": note.code, "review": note.review}


def _hints(draft: Draft, survey: Survey) -> Iterator[Json]:
    """The user's hints in words. A run of one kind, as a selection gives, is one line."""
    hints = draft.step.hints

    runs = []
    for kind, run in groupby(range(len(hints)), lambda number: next(iter(hints[number]))):
        numbers = list(run)
        is_one = len(numbers) >= LISTED_TOGETHER.get(kind, math.inf)
        runs += [numbers] if is_one else [[number] for number in numbers]
    for numbers in runs:
        tables = [hints[number] for number in numbers]
        rooms = [room for table in tables for room in rooms_in(table, survey)]
        yield {"numbers": numbers, "text": sentence_of(tables, survey), "rooms": rooms}


def contents_of(survey: Survey, frame: Frame) -> Json:
    """The lines and texts of the user's own drawing in each piece, about the piece's middle."""
    owned = [each for each in figures(survey, as_drawn(survey), set()) if each.piece]
    contents, left = {}, MOST_CONTENT_POINTS // len(owned)
    for piece, _, _, items in owned:
        assert piece
        own = [each for each in items if each.layer == "PFCAD-CONTENTS"]
        middle = frame.middle(piece)
        strokes = [each for each in own if isinstance(each, Stroke)]
        count = int(np.searchsorted(np.cumsum([len(each.points) for each in strokes]), left))
        contents[piece.id] = {
            "lines": [
                frame.points(s.points + s.points[: s.closed], middle) for s in strokes[:count]
            ],
            "texts": [
                {"text": each.text, "at": frame.points([each.position], middle)[0]}
                for each in own
                if isinstance(each, Label)
            ],
        }
    return contents


def wing_of(draft: Draft, room: str) -> list[str]:
    """A room, and all that can be reached from the rest of the plan only through it."""
    joints = draft.arrangement.joints
    doors = [j for j in joints if j.first.opening is not None or j.second.opening is not None]
    parts, neighbours = DisjointSet(draft.poses), set[str]()
    for joint in [each for each in doors if each.kind != "window"] or joints:
        one, other = joint.first.piece, joint.second.piece
        if room in (one, other):
            neighbours |= {one, other} - {room}
        else:
            parts.merge(one, other)
    beyond = sorted({frozenset(parts.subset(each)) for each in neighbours}, key=len)
    if beyond and len(beyond[-1]) == max(map(len, parts.subsets())):
        beyond.pop()  # that is the rest of the plan
    return sorted({room}.union(*beyond) & draft.poses.keys())
