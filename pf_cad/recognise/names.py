"""What rooms are called: their ids, which last from run to run, and their names and types."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import shapely

from pf_cad.drawing import Record
from pf_cad.files import alone_in_their_folders
from pf_cad.geometry import as_complex, as_shapes, ring_of
from pf_cad.model import Earlier, Memo, Piece, Ring
from pf_cad.recognise.rooms.findings import Room
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import Vocabulary, is_remark, storey_in, view_in
from pf_cad.strokes import NESTING, Label

UNMOVED = 1e-3  # metres; a corner this near to where an output left it has not been moved
LONGEST_NAME = 40  # characters; longer text is a remark
# "m" also covers "mm" and "m2". Listing them too would make a row of m's backtrack for ever.
_MEASUREMENT = re.compile(
    r"[=\uff1a]|: ?\d|\d ?(?:mm|cm|['\"])|^[\W\d]*((m|cm|m²|mq|qm|sf|sq ?ft|sq ?m|x)[\W\d]*)*$",
    re.IGNORECASE,
)
_LETTERS = re.compile(r"[^\W\d_]+")
_NAME_KEY = re.compile(r"^\w{0,12}(?:name|nom|nombre|名称|名稱) ?[:\uff1a]", re.IGNORECASE)
_NUMBER_KEY = re.compile(r"^\w{0,12}(?:number|no|nr|编号)\.? ?[:\uff1a]", re.IGNORECASE)
_AREA_AFTER = re.compile(r"(?<=[^\W\d])[ (:-]{1,3}\d{1,4}(?:[.,]\d\d?)? ?(?:m2|m²|mq|qm)\)?$")
# With a decimal point and no letter it needs a leading zero, as 3.60 is a length.
_ROOM_NUMBER = re.compile(
    r"\(?((?:[A-Z]{1,3}[-. ]?\d{1,4}(?:[.-]\d{1,3})?|\d{1,4}|0\d?\.\d{1,3})[A-Za-z]?)\)?"
)


def pieces_with_ids(rooms: Sequence[Room], sheet: Sheet) -> list[Piece]:
    """Each room as a piece, with the id that an earlier output gave it or else its entity's.

    A piece owns one entity so far, its anchor, which carries its record.
    """
    strokes, records = sheet.drawing.strokes, {r.entity: r for r in sheet.drawing.records}
    memos, pieces, anchors, ids = dict(sheet.drawing.memos), [], set(), set()
    for number, room in enumerate(rooms, 1):
        own = [e for stroke in room.strokes if (e := strokes[stroke].entity) not in anchors]
        anchor = next((e for e in own if e in records or e in memos), own[0] if own else "")
        piece_id, memo = anchor or f"room-{number}", memos.get(anchor)
        outline, earlier = ring_of(room.shape.exterior), None
        if record := records.get(anchor):
            if record.piece not in ids:  # a copied room carries its original's record
                piece_id = record.piece
            outline, earlier = _as_recorded(outline, record, sheet.scale)
        if piece_id in ids:
            piece_id = f"{piece_id}-{number}"
        anchors.add(anchor)
        ids.add(piece_id)
        elevations = [strokes[stroke].elevation for stroke in room.strokes]
        pieces.append(
            Piece(
                piece_id,
                outline,
                room.openings,
                holes=tuple(ring_of(h, counter_clockwise=False) for h in room.shape.interiors),
                storey=sheet.storeys.get(anchor) or (memo.storey if memo else None),
                entities=(anchor,) if anchor else (),
                earlier=earlier,
                # An output that was drawn afresh is flat, and only its memos have the heights.
                elevation=median(elevations or [0.0]) * sheet.scale
                or (memo and memo.elevation)
                or 0.0,
                height=memo.height if memo else None,
                memo=memo,
            )
        )
    return pieces


def _as_recorded(outline: Ring, record: Record, scale: float) -> tuple[Ring, Earlier | None]:
    """The outline from its recorded first corner on, and what the record says of its placing."""
    misses = abs(as_complex(record.corners)[:, None] * scale - as_complex(outline))
    # Corners and doors are numbered from the first corner, which must stay the first.
    first = int(misses[0].argmin()) if misses[0].min() < UNMOVED else 0
    outline = outline[first:] + outline[:first]
    if record.state == "kept":
        return outline, None
    # Two corners fix a pose, so a room whose other corners were edited has not moved.
    moved = (misses.min(1) < UNMOVED).sum() < 2 or record.state == "pinned"
    return outline, Earlier(record.source, record.confidence, bool(moved))


def with_names(
    pieces: Sequence[Piece],
    rooms: Sequence[Room],
    sheet: Sheet,
    owners: Mapping[str, int],
    file_name: str,
    marks: Collection[int] = (),
) -> list[Piece]:
    """The pieces with names and types: from their labels, layers or memos.

    `owners` gives each entity's room. A lone room with no other name takes `file_name`. `marks`
    are the labels that number doors and windows.
    """
    labels, result = _labels_of(pieces, rooms, sheet, owners, marks), []
    # Names are written once in each room, in one style, so that style is in most rooms.
    styles = Counter(
        style for own in labels for style in {_style(each) for each in own if _words_in(each.text)}
    ) or Counter(_style(own[0]) for own in labels if len(own) == 1)  # rooms that are only lettered
    for number, (piece, room) in enumerate(zip(pieces, rooms, strict=True)):
        layer = sheet.drawing.strokes[room.strokes[0]].layer if room.is_outline else ""
        texts = [
            each.text for each in sorted(labels[number], key=lambda each: -styles[_style(each)])
        ]
        own_number = next(filter(None, map(_number_in, texts)), "")
        name, kind = _name_and_type(texts, layer, sheet.vocabulary)
        # A letter or two is a name only if it is written as the other rooms' names are.
        short = (e.text for e in labels[number] if e.text.isalpha() and styles[_style(e)] > 1)
        name = name if name not in ("", layer.split(NESTING)[-1]) else next(short, name)
        name = name or own_number
        if piece.memo and (not name or not _was_renamed(piece.memo, texts)):
            name, kind = piece.memo.name, piece.memo.type
        elif len(pieces) == 1 and not name:
            name, kind = file_name, sheet.vocabulary.room_type(file_name) or kind
        result.append(replace(piece, name=name, type=kind, number=own_number))
    return result


def _was_renamed(memo: Memo, labels: Sequence[str]) -> bool:
    """Whether the labels in a room of an output no longer give the name that it had."""
    lines = [line for label in labels for line in (*_lines_of(label), *_words_in(label))]
    return bool(lines) and (memo.name or memo.type.title()) not in lines


def file_titles(paths: Sequence[Path], vocabulary: Vocabulary) -> dict[Path, str]:
    """What each file is called: by its own name, or by its folder's if that says more."""
    alone, stems = alone_in_their_folders(paths), Counter(path.stem for path in paths)

    def title_of(path: Path) -> str:
        folder = path.absolute().parent.name
        says_more = stems[path.stem] > 1 or vocabulary.room_type(folder)
        is_folder = path in alone and says_more and not vocabulary.room_type(path.stem)
        return unicodedata.normalize("NFC", folder if is_folder else path.stem)

    return {path: title_of(path) for path in paths}


def _labels_of(
    pieces: Sequence[Piece],
    rooms: Sequence[Room],
    sheet: Sheet,
    owners: Mapping[str, int],
    marks: Collection[int],
) -> list[list[Label]]:
    """Each room's labels: those inside it first, from the middle outwards."""
    shapes = [room.shape for room in rooms]
    points = as_shapes(sheet.label_points)
    bodies = [piece.group or piece.id for piece in pieces]
    holders, recorded = defaultdict(list), dict(sheet.drawing.owners)
    for number, room in shapely.STRtree(shapes).query(points, "within").T.tolist():
        holders[number].append(room)
    ranked: list[list[tuple[bool, float, str, int]]] = [[] for _ in rooms]
    for number, label in enumerate(sheet.drawing.labels):
        owner = owners.get(label.entity)
        if owner is None or number in marks or not sheet.may_name(label):
            continue
        if pieces[owner].memo and recorded.get(label.entity, pieces[owner].id) != pieces[owner].id:
            continue  # it came here with another room
        # In a building one entity may hold every name, and a name outside is not a room's.
        inside = [room for room in holders[number] if bodies[room] == bodies[owner]]
        if not inside and (pieces[owner].group or pieces[owner].memo):
            continue
        room = inside[0] if inside else owner
        ranked[room].append(
            (not inside, shapes[room].centroid.distance(points[number]), label.text, number)
        )
    return [[sheet.drawing.labels[number] for *_, number in sorted(own)] for own in ranked]


def _style(label: Label) -> tuple[str, str]:
    return label.layer.split(NESTING)[-1], f"{label.height:.2g}"


def _name_and_type(labels: Sequence[str], layer: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """A room's name and type. A label that names a type is best, then the layer, then any words."""
    layer = layer.split(NESTING)[-1]
    layer_type = vocabulary.room_type(layer)
    lines = [line for label in labels for line in _joined(_lines_of(label), vocabulary)]
    typed = [(line, kind) for line in lines if (kind := vocabulary.room_type(line))]
    typed.sort(key=lambda pair: (is_remark(pair[0]), pair[1] != layer_type))
    if typed:
        return typed[0]
    words = [line for label in labels for line in _words_in(label)]
    return next(iter(words), layer if layer_type else ""), layer_type or "other"


def _lines_of(label: str) -> list[str]:
    """The lines of a label that are short enough for a name, less any area or "Name:"."""
    lines = (
        " ".join(_AREA_AFTER.sub("", _NAME_KEY.sub("", line)).split())
        for line in label.splitlines()
    )
    return [line for line in lines if 0 < len(line) <= LONGEST_NAME]


def _joined(lines: list[str], vocabulary: Vocabulary) -> list[str]:
    """The lines, with a name that runs over the first two, as "Master / Bedroom" does, made one."""
    if len(lines) < 2 or not all(map(_is_words, lines[:2])):
        return lines
    first, second = lines[:2]
    is_qualifier = (
        first.isalpha() and not vocabulary.room_type(first) and vocabulary.room_type(second)
    )
    if first.endswith(("/", "-")):
        return [first + second, *lines[2:]]
    return (
        [f"{first} {second}", *lines[2:]] if is_qualifier or first.endswith(("&", "+")) else lines
    )


def _words_in(label: str) -> list[str]:
    return [line for line in _lines_of(label) if _is_words(line)]


def _is_words(line: str) -> bool:
    """Whether a line could be a name in any language, and is no figure, code, remark or title."""
    letters = max(map(len, _LETTERS.findall(line)), default=0)
    has_a_word = letters > 2 or (letters > 1 and unicodedata.east_asian_width(line[0]) == "W")
    return has_a_word and not (
        _MEASUREMENT.search(line) or storey_in(line) or is_remark(line) or view_in(line)
    )


def _number_in(label: str) -> str:
    """The room number that a label has on a line of its own, such as "104" or "A2.13", or ""."""
    found = (
        _ROOM_NUMBER.fullmatch(_NUMBER_KEY.sub("", line).strip()) for line in label.splitlines()
    )
    return next((each[1] for each in found if each), "")
