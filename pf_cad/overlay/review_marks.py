"""Drawing what a reviewer needs: marks on doubtful rooms, and the ids to write hints with."""

import textwrap
from collections.abc import Iterator, Sequence

import shapely

from pf_cad.errors import one_line
from pf_cad.geometry import as_point, inscribed_circle, polygon, ring_of
from pf_cad.hints.ids import corners_of, doors_of
from pf_cad.model import Arrangement, Piece, Survey, percent
from pf_cad.overlay.items import ID_LAYER, REVIEW_LAYER, Item, Line, Text, letter_height

FRAME_INSET = 0.08  # metres; a frame on the outline itself would hide it
ROOM_LINE_LETTERS, PLAN_LINE_LETTERS = 36, 90
MAX_LINES = 6  # of one reason
LINE_SPACING = 1.5  # letter heights
MAX_PLAN_NOTES = 8
NOTE_HEIGHT = 0.15  # metres
NOTE_DROP = 1  # metres below the plan
REASONS_DROP, ID_RISE = 3.2, 2.2  # letter heights below and above a room's centre
ID_HEIGHT = 0.08  # metres, for doors and corners
ID_INSET = 0.2  # metres
MAX_LABELLED_CORNERS = 24  # with more, a room is round, and its corners mean nothing


def review_marks(survey: Survey, arrangement: Arrangement) -> Iterator[Item]:
    """A frame and the reasons inside each doubtful room, and other doubts below the plan."""
    placed, reasons = arrangement.placed(survey), arrangement.doubts
    for piece, placement in zip(placed, arrangement.placements, strict=True):
        if piece.id in reasons:
            yield from _room_mark(piece, placement.confidence, reasons[piece.id])
    general = [note.message for note in arrangement.notes if note.review and not note.pieces]
    left, bottom, right, _ = shapely.total_bounds([polygon(piece) for piece in placed]).tolist()
    lines = [
        line for text in general[:MAX_PLAN_NOTES] for line in _wrapped(text, PLAN_LINE_LETTERS)
    ]
    yield from _paragraph(lines, (left + right) / 2, bottom - NOTE_DROP, NOTE_HEIGHT)


def _room_mark(piece: Piece, confidence: float, reasons: list[str]) -> Iterator[Item]:
    shape = polygon(piece)
    for part in shapely.get_parts(_inset(shape, FRAME_INSET)):
        yield Line(REVIEW_LAYER, ring_of(part.exterior), closed=True)
    x, y, radius = inscribed_circle(shape)
    lines = [f"CHECK {piece.id} ({percent(confidence)})"]
    lines += [line for reason in reasons for line in _wrapped(reason, ROOM_LINE_LETTERS)]
    top = REASONS_DROP * letter_height(radius)
    height = min((radius - top) / 1.4 / len(lines), radius / 16)  # to fit the circle both ways
    yield from _paragraph(lines, x, y - top, height)


def _inset(shape: shapely.Polygon, distance: float) -> shapely.Geometry:
    """The shape shrunk by this distance, or as it is if nothing would be left."""
    inner = shape.buffer(-distance, join_style="mitre")
    return shape if inner.is_empty else inner


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(one_line(text), width, max_lines=MAX_LINES)


def _paragraph(lines: list[str], x: float, top: float, height: float) -> Iterator[Text]:
    for number, line in enumerate(lines):
        yield Text(REVIEW_LAYER, line, (x, top - LINE_SPACING * height * number), height)


def id_labels(pieces: Sequence[Piece]) -> Iterator[Text]:
    """For each piece, a text with its id, and then one at each of its doors and corners."""
    for piece in pieces:
        shape = polygon(piece)
        inner = _inset(shape, ID_INSET)
        x, y, radius = inscribed_circle(shape)
        height = letter_height(radius)
        yield Text(ID_LAYER, piece.id, (x, y + ID_RISE * height), height)
        is_plain = piece.kind == "room" and len(piece.outline) <= MAX_LABELLED_CORNERS
        corners = corners_of(piece) if is_plain else {}
        for name, span in (doors_of(piece) | corners).items():
            place = shapely.Point(as_point((complex(*span.start) + complex(*span.end)) / 2))
            x, y = shapely.shortest_line(inner, place).coords[0]
            yield Text(ID_LAYER, name.rpartition("/")[2], (x, y), ID_HEIGHT)
