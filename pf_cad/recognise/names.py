"""What labels say: a room's name and type, and its area."""

import re
from collections.abc import Sequence

from pf_cad.recognise.vocabulary import Vocabulary, storey_in
from pf_cad.strokes import NESTING

LONGEST_NAME = 40  # longer text is a remark
_MEASUREMENT = re.compile(
    r"=|^[\W\d]*((m|mm|cm|m2|m²|mq|qm|sf|sq ?ft|sq ?m|x)[\W\d]*)*$", re.IGNORECASE
)
_NUMBER, _SQUARE_METRES = r"(\d{1,5}(?:[.,]\d\d?)?)", r"(?:m2|m²|m\^?2\^?|mq|qm|sq\.? ?m)"
_AREA = re.compile(rf"{_SQUARE_METRES} ?[=:] ?{_NUMBER}|{_NUMBER} ?{_SQUARE_METRES}", re.IGNORECASE)


def stated_area(text: str) -> float | None:
    found = _AREA.search(text)
    return float((found[1] or found[2]).replace(",", ".")) or None if found else None


def name_and_type(labels: Sequence[str], layer: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """`labels` come nearest the room's middle first."""
    lines = [" ".join(line.split()) for label in labels for line in label.splitlines()]
    lines = [line for line in lines if 0 < len(line) <= LONGEST_NAME]
    layer = layer.split(NESTING)[-1]
    layer_type = vocabulary.room_type(layer)
    typed = [(line, kind) for line in lines if (kind := vocabulary.room_type(line))]
    if typed:
        return next((pair for pair in typed if pair[1] == layer_type), typed[0])
    words = [line for line in lines if not _MEASUREMENT.search(line) and not storey_in(line)]
    if layer_type:
        return next(iter(words), layer), layer_type
    return next(iter(words + [line for line in lines if line.isdigit()]), ""), "other"
