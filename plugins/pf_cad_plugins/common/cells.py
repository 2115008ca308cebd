"""What one cell of a table says: its words, its unit, or its number."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from pf_cad.errors import InputError
from pf_cad.model import METRES_PER_UNIT

UNIT_WORDS = {
    "mm": "mm",
    "cm": "cm",
    "m": "m",
    "in": "in",
    "ft": "ft",
    "inch": "in",
    "inches": "in",
}
UNIT_WORDS |= {"feet": "ft", "metres": "m", "meters": "m", "meter": "m", "metre": "m"}
UNIT_WORDS |= {"foot": "ft", "yd": "yd", "yards": "yd", "dm": "dm"}
UNIT_WORDS |= {
    f"{prefix}{word}": units
    for prefix, units in (("milli", "mm"), ("centi", "cm"))
    for word in ("metres", "meters", "meter")
}
SIZES = METRES_PER_UNIT | {"yd": 0.9144, "dm": 0.1}  # in metres
_NUMBER = re.compile(
    r"(?P<digits>[-+]?(?:\d{1,3}(?:[.,' ]\d{3})+|\d{0,15})(?:[.,]\d{0,20})?)"
    r"(?P<power>e[-+]?\d{1,3})? ?(?P<units>mm|cm|m|in|ft)?"
)
_FEET_AND_INCHES = re.compile(
    r"(?P<sign>[-+]?)(?:(?P<feet>\d{1,9}(?:[.,]\d{1,9})?) ?(?:'(?!')|ft|feet)[ -]*)?"
    r"(?P<inches>\d{1,9}(?:[.,]\d{1,9})?(?![\d/]))?[ -]*"
    r"(?:(?P<over>\d{1,3})/(?P<under>[1-9]\d{0,2}))? ?(?P<mark>\"|''|in|inch|inches)?"
)
_PLAIN_SIGNS = str.maketrans("\u2212\u2019\u2032\u201d\u2044", "-''\"/")
_FRACTION = re.compile("(?=[\u00bc-\u00be\u215b-\u215e])")
_PLAIN = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]{1,20})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Number(NamedTuple):
    """A number as it is written in a cell, before its decimal mark is known."""

    digits: str  # with its points and commas, whose meaning only the whole file shows
    power: str
    units: str | None
    line: int
    feet: float | None = None  # its value, if it was in feet and inches


@lru_cache(maxsize=1024)
def words_in(cell: str) -> tuple[str, ...]:
    """The words of a cell, in lower case, and without accents or digits."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell[:80]).casefold().replace("\u0131", "i")
    bare = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W\d_]+", bare))


def units_in(cell: str) -> str | None:
    """The last unit that a cell names, as a key of SIZES."""
    return next((UNIT_WORDS[word] for word in reversed(words_in(cell)) if word in UNIT_WORDS), None)


def number_in(cell: str, line: int = 0) -> Number | None:
    """The number that a cell on this line holds, perhaps with a unit or in feet and inches."""
    if _PLAIN.fullmatch(cell):
        return Number(cell, "", None, line)
    plain = unicodedata.normalize("NFKC", _FRACTION.sub(" ", cell[:60]))
    plain = plain.lower().translate(_PLAIN_SIGNS).strip()
    if plain.startswith("'"):  # a spreadsheet's mark of text, or a pair of quotes
        plain = plain.strip(" '")
    if not any(map(str.isdigit, plain)):
        return None
    if (found := _NUMBER.fullmatch(plain)) and any(map(str.isdigit, found["digits"])):
        digits = re.sub("[' ]", "", found["digits"])
        return Number(digits, found["power"] or "", found["units"], line)
    if (found := _FEET_AND_INCHES.fullmatch(plain)) and (found["feet"] or found["mark"]):
        parts = found.group("feet", "inches", "over")
        feet, inches, over = (float((part or "0").replace(",", ".")) for part in parts)
        feet += (inches + over / int(found["under"] or 1)) / 12
        return Number("0", "", "ft", line, -feet if found["sign"] == "-" else feet)
    return None


def values_of(numbers: list[Number], axes: int) -> list[float]:
    """The values of a file's numbers, of which each row has `axes`.

    The decimal mark is a point or a comma. Raises InputError if it could be a thousands mark.
    """
    marked = [each for each in numbers if "." in each.digits or "," in each.digits]
    unambiguous = [each for each in marked if not _GROUPED.fullmatch(each.digits)]
    if marked and not unambiguous and any(_may_be_grouped(numbers[n::axes]) for n in range(axes)):
        cause = (
            f"{marked[0].digits} on line {marked[0].line} may have a decimal or a thousands mark"
        )
        raise InputError(f"{cause}; save the numbers without thousands marks")
    marks = {_decimal_mark(each.digits) for each in unambiguous}

    def value(number: Number) -> float:
        if number.feet is not None:
            return number.feet
        mark = next(iter(marks)) if len(marks) == 1 else _decimal_mark(number.digits)
        digits = number.digits.replace("," if mark == "." else ".", "").replace(",", ".")
        return float(digits + number.power)

    return [value(number) for number in numbers]


def _may_be_grouped(axis: list[Number]) -> bool:
    """Whether the marks in one axis's numbers may be thousands marks.

    3,950 beside 950 may be thousands. 104.125 beside 100 is not: as decimals they are close.
    """
    values = [float(each.digits.replace(",", ".")) for each in axis]
    is_whole = [each.digits.lstrip("+-").isdigit() for each in axis]
    whole, marked = (
        max((abs(v) for v, w in zip(values, is_whole, strict=True) if w == wanted), default=0)
        for wanted in (True, False)
    )
    return marked < 100 <= whole < 1000 and max(values) - min(values) > 90


def _decimal_mark(digits: str) -> str:
    """The last mark in a number; or the other one, if that is repeated and so groups thousands."""
    last = "," if digits.rfind(",") > digits.rfind(".") else "."
    return last if digits.count(last) < 2 else {".": ",", ",": "."}[last]
