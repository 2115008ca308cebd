"""A room's name and type, from the labels that it owns or else from its layer."""

import re
from collections.abc import Sequence

from pf_cad.recognise.vocabulary import room_type

LONGEST_NAME = 40  # longer text is a remark
_MEASUREMENT = re.compile(
    r"=|^[\W\d]*(m|mm|cm|m2|m²|mq|qm|sf|sq ?(ft|m)|x)?[\W\d]*$", re.IGNORECASE
)


def name_and_type(labels: Sequence[str], layer: str) -> tuple[str, str]:
    lines = [" ".join(line.split()) for label in labels for line in label.splitlines()]
    lines = sorted(line for line in lines if 0 < len(line) <= LONGEST_NAME)
    for line in lines:
        if kind := room_type(line):
            return line, kind
    words = [line for line in lines if not _MEASUREMENT.search(line)]
    numbers = [line for line in lines if line.isdigit()]
    if kind := room_type(layer):
        return next(iter(words), layer), kind
    return next(iter(words + numbers), ""), "other"
