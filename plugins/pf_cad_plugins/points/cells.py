"""What one cell of a list of points says: as a header, or as a number."""

import re
import unicodedata
from typing import NamedTuple

from pf_cad.errors import InputError

# In lower case and without accents. Cyrillic has letters that look like x and y.
HEADERS = {
    "x": "x \u0445 e east easting rechtswert rechts rw ost est este oost",
    "y": "y \u0443 n north northing hochwert hoch hw nord norte noord",
    "z": "z h height elev elevation hohe hoehe hauteur altura cota quota altezza hoogte kot",
    "room": "room raum piece local habitacion estancia stanza vano ruimte kamer oda",
}
UNITS = {"mm": "mm", "cm": "cm", "m": "m", "in": "in", "ft": "ft", "inch": "in", "inches": "in"}
UNITS |= {"feet": "ft", "metres": "m", "meters": "m", "meter": "m", "metre": "m"}
_NUMBER = re.compile(
    r"(?P<digits>[-+]?(?:\d{1,3}(?:[.,' \u2019]\d{3})+|\d{0,15})(?:[.,]\d{0,20})?)"
    r"(?P<power>e[-+]?\d{1,3})? ?(?P<units>mm|cm|m|in|ft)?"
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Number(NamedTuple):
    digits: str  # with its points and commas, whose meaning only the whole file shows
    power: str
    units: str | None
    line: int


def words_in(cell: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell[:80]).casefold().replace("\u0131", "i")
    bare = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+", bare)


def heading(cell: str) -> tuple[int, str] | None:
    """How many words stand beside it, and its key of HEADERS."""
    words = [word for word in words_in(cell) if word not in UNITS]
    for key, names in HEADERS.items():
        # A letter such as N means a number too, so it counts only alone.
        if any(w in names.split() and (w in "xyz" or len(w) > 1 or len(words) == 1) for w in words):
            return len(words) - 1 + (len(words[0]) == 1 and words[0] in "enh"), key
    return None


def units_in(cell: str) -> str | None:
    return next((UNITS[word] for word in reversed(words_in(cell)) if word in UNITS), None)


def number_in(cell: str, line: int = 0) -> Number | None:
    plain = unicodedata.normalize("NFKC", cell[:60]).lower().replace("\u2212", "-").strip(" '")
    found = _NUMBER.fullmatch(plain)
    if not found or not any(map(str.isdigit, found["digits"])):
        return None
    return Number(
        re.sub("[' \u2019]", "", found["digits"]), found["power"] or "", found["units"], line
    )


def values_of(numbers: list[Number]) -> list[float]:
    """A point or a comma is the decimal mark. With thousands marked, 3,950 is unlike 950."""
    marked = [each for each in numbers if re.search("[.,]", each.digits)]
    telling = [each for each in marked if not _GROUPED.fullmatch(each.digits)]
    hundreds = any(
        each.digits.lstrip("+-").isdigit() and abs(int(each.digits)) >= 100 for each in numbers
    )
    if marked and hundreds and not telling:
        cause = (
            f"{marked[0].digits} on line {marked[0].line} may have a decimal or a thousands mark"
        )
        raise InputError(f"{cause}; save the numbers without thousands marks")
    marks = {_decimal_mark(each.digits) for each in telling}

    def value(number: Number) -> float:
        mark = next(iter(marks)) if len(marks) == 1 else _decimal_mark(number.digits)
        digits = number.digits.replace("," if mark == "." else ".", "").replace(",", ".")
        return float(digits + number.power)

    return [value(number) for number in numbers]


def _decimal_mark(digits: str) -> str:
    last = "," if digits.rfind(",") > digits.rfind(".") else "."
    return last if digits.count(last) < 2 else {".": ",", ",": "."}[last]
