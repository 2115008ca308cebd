"""Door and window marks, such as D03: the texts by which a surveyor numbers the openings."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_shapes, polygon
from pf_cad.model import Piece
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import roles_named_in

MARK_REACH = 1.2  # metres from an opening to its mark
CENTRAL = 0.5  # of its distance from the opening; a room's number is nearer than this to the middle
LEAF_WIDTHS = range(60, 1500, 5)  # in centimetres or millimetres, which a bare number may be

# Letters for the kind, perhaps one for the storey, and a count: D03, D-3, DG.01, ED2, T1.04.
_COUNT = r"[-. _]?\d{1,3}(?:[-./]\d{1,3})?[a-z]?"
_MARKS = {
    "door": re.compile(rf"(?:[EIXG]?D[GFSBLRT]?|Door|T|Tür|P){_COUNT}", re.IGNORECASE),
    "window": re.compile(rf"(?:G?W[GFSBL]?|Window|F|V){_COUNT}", re.IGNORECASE),
}
_ANY_CODE = re.compile(rf"(?!FD)[a-z]{{0,2}}{_COUNT}", re.IGNORECASE)  # FD30 is a fire rating
_SIZE = re.compile(r"\d+[./]\d+m?|\d+[cm]?m")


class Mark(NamedTuple):
    """A text that may be an opening's number."""

    text: str
    kind: str  # "door" or "window"
    labels: tuple[int, ...]  # indices into the drawing's
    is_certain: bool  # whether its layer or its block shows that it belongs to an opening


def mark_in(text: str) -> str:
    """The first word of a text that has the form of a door's or a window's mark, or ""."""
    words = (text.strip(), *re.split(r"[\s,;:()]+", text))
    return next((w for w in words if any(form.fullmatch(w) for form in _MARKS.values())), "")


def with_marks(
    pieces: Sequence[Piece], sheet: Sheet, symbols: Sequence[Symbol], owners: Mapping[str, int]
) -> tuple[list[Piece], set[int]]:
    """The pieces with their openings' numbers, and the labels that are marks and so name no room.

    Each mark goes to the nearest opening of its kind. `owners` gives entities' rooms.
    """
    places = [(room, n) for room, piece in enumerate(pieces) for n in range(len(piece.openings))]
    if not places or not (marks := _marks_of(sheet, symbols)):
        return list(pieces), set()
    openings = [pieces[room].openings[n] for room, n in places]
    ends = as_complex([end for each in openings for end in (each.start, each.end)])
    spans = Segments(ends[::2], ends[1::2], np.full(len(places), -1))
    points = np.array([sheet.label_points[list(mark.labels)].mean() for mark in marks])
    pairs = spans.near(points, MARK_REACH)
    distances = shapely.distance(as_shapes(points[pairs[0]]), spans.lines[pairs[1]])
    shapes, labels = [polygon(piece) for piece in pieces], sheet.drawing.labels
    has_name = np.zeros(len(pieces), bool)
    has_name[shapely.STRtree(sheet.name_points).query(shapes, "contains")[0]] = True

    numbers, used = dict[tuple[int, int], str](), set[int]()
    for distance, index, span in sorted(zip(distances.tolist(), *pairs.tolist(), strict=True)):
        mark, room = marks[index], places[span][0]
        owner = owners.get(labels[mark.labels[0]].entity, room)
        is_own = owner == room or (pieces[room].group or "") == pieces[owner].group
        is_alike = (openings[span].kind == "window") == (mark.kind == "window")
        if mark.labels[0] in used or not is_own or not is_alike:
            continue
        to_middle = shapes[owner].centroid.distance(as_shapes(points[index]))
        if mark.is_certain or has_name[owner] or to_middle > CENTRAL * distance:
            numbers.setdefault(places[span], mark.text)
            used.update(mark.labels)
    numbered = [
        replace(
            piece,
            openings=tuple(
                replace(opening, number=numbers.get((room, n), ""))
                for n, opening in enumerate(piece.openings)
            ),
        )
        for room, piece in enumerate(pieces)
    ]
    return numbered, used | {n for mark in marks if mark.is_certain for n in mark.labels}


def _marks_of(sheet: Sheet, symbols: Sequence[Symbol]) -> list[Mark]:
    """The texts that look like marks. A tag may hold its letter and its count as two texts."""
    labels, marks = sheet.drawing.labels, []
    hosts: dict[str, str] = {
        entity: symbol.kind for symbol in symbols for entity in symbol.entities
    }
    by_entity = defaultdict(list)
    for number, label in enumerate(labels):
        if not label.layer.upper().startswith("PFCAD-"):  # whose ids, such as d1, look like marks
            by_entity[label.entity].append(number)
    for entity, own in by_entity.items():
        texts: dict[tuple[int, ...], str] = {(number,): labels[number].text for number in own}
        if len(own) == 2 and not any(map(mark_in, texts.values())):
            joined = "".join(sorted((text.strip() for text in texts.values()), reverse=True))
            texts = {tuple(own): joined} if mark_in(joined) == joined else texts
        # An entity with many texts may be a whole plan, whose doors do not vouch for them all.
        host = (
            hosts.get(entity) if not any(map(sheet.vocabulary.room_type, texts.values())) else None
        )
        for numbers, text in texts.items():
            roles = roles_named_in(labels[numbers[0]].layer)
            kind = host or next((kind for kind in _MARKS if kind in roles), None)
            is_a_rooms = sheet.vocabulary.room_type(text) or ("room" in roles and not kind)
            if not is_a_rooms and (mark := _as_mark(text, numbers, kind)):
                marks.append(mark)
    return marks


def _as_mark(text: str, labels: tuple[int, ...], known_kind: str | None) -> Mark | None:
    """The mark in a text. Any short code is one, if it is known to belong to such an opening."""
    for line in map(str.strip, text.splitlines()):
        for word in (line, line.partition(" ")[0]):
            if kind := next((k for k, form in _MARKS.items() if form.fullmatch(word)), None):
                return Mark(word, kind, labels, known_kind is not None)
        if not known_kind or not _ANY_CODE.fullmatch(line) or _SIZE.fullmatch(line):
            continue
        if not (line.isdecimal() and int(line) in LEAF_WIDTHS):
            return Mark(line, "window" if known_kind == "window" else "door", labels, True)
    return None
