"""Review marks: a frame inside each doubtful room, with the reasons."""

import textwrap
from collections.abc import Iterator

import shapely

from pf_cad.errors import one_line
from pf_cad.geometry import heart_of, polygon, ring_of
from pf_cad.model import Arrangement, Piece, Survey, percent
from pf_cad.overlay.items import REVIEW_LAYER, Item, Line, Text, letter_height

INSET = 0.08  # metres; a frame on the outline itself would hide it
LETTERS_A_LINE = 36
MOST_PLAN_NOTES = 8
NOTE_HEIGHT = 0.15


def review_marks(survey: Survey, arrangement: Arrangement) -> Iterator[Item]:
    placed, reasons = arrangement.placed(survey), arrangement.doubts
    for piece, placement in zip(placed, arrangement.placements, strict=True):
        if piece.id in reasons:
            yield from _room_mark(piece, placement.confidence, reasons[piece.id])
    general = [note.message for note in arrangement.notes if note.review and not note.pieces]
    left, bottom, right, _ = shapely.total_bounds([polygon(piece) for piece in placed]).tolist()
    lines = [line for text in general[:MOST_PLAN_NOTES] for line in _wrapped(text, 90)]
    yield from _paragraph(lines, (left + right) / 2, bottom - 1, NOTE_HEIGHT)


def _room_mark(piece: Piece, confidence: float, reasons: list[str]) -> Iterator[Item]:
    shape = polygon(piece)
    inset = shape.buffer(-INSET, join_style="mitre")
    for part in shapely.get_parts(shape if inset.is_empty else inset):
        yield Line(REVIEW_LAYER, ring_of(part.exterior), closed=True)
    x, y, radius = heart_of(shape)
    lines = [f"CHECK {piece.id} ({percent(confidence)})"]
    lines += [line for reason in reasons for line in _wrapped(reason, LETTERS_A_LINE)]
    top = 3.2 * letter_height(radius)
    yield from _paragraph(lines, x, y - top, min((radius - top) / 1.4 / len(lines), radius / 16))


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(one_line(text), width, max_lines=6)


def _paragraph(lines: list[str], x: float, top: float, height: float) -> Iterator[Text]:
    for number, line in enumerate(lines):
        yield Text(REVIEW_LAYER, line, (x, top - 1.5 * height * number), height)
