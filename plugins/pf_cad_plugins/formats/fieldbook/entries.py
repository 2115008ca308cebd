"""An entry: what one row or line of a field book says. Its lengths become metres here."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from pf_cad.errors import InputError
from pf_cad.model import METRES_PER_UNIT
from pf_cad_plugins.common.cells import SIZES, Number, number_in, values_of, words_in
from pf_cad_plugins.formats.fieldbook.words import RE_ENTRANT

if TYPE_CHECKING:
    from pf_cad.recognise.units import Units

LENGTHS = (
    *("length", "width", "height", "diagonal", "thickness"),
    *("offset", "depth", "sill", "head", "reveal"),
)
USUAL_WALL, USUAL_DOOR, USUAL_HEIGHT = 3.3, 0.85, 2.5  # metres
SHARPEST = 15  # degrees; a smaller figure after a length is more likely a height
BY = re.compile(r"\s*(?:[x\u00d7*]|by)\s*", re.IGNORECASE)  # between a length and a width
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TO_MILLIMETRES = re.compile(r"\d\d?[.,]\d{3,}")
_ANGLE = re.compile(
    r"(\d+(?:[.,]\d+)?) ?"
    r"(?:(gon|grad|g)|(?:[°º]|deg\w*|d)? ?(?:(\d\d?) ?['\u2032] ?(?:(\d\d?)\D*)?)?)"
)


class Cell(NamedTuple):
    """One value as it was typed."""

    text: str
    place: str  # such as "line 7"
    units: str | None = None  # of its column


Fields = dict[str, Cell]  # by the keys of `words.FIELDS`


@dataclass
class Entry:
    """One row or line."""

    place: str
    fields: Fields = field(default_factory=dict)  # of its room and its wall
    features: list[Fields] = field(default_factory=list)  # each with a "kind"
    unread: list[str] = field(default_factory=list)  # figures whose meaning is not known
    remark: str = ""  # all else; by itself, it may be the name of a room

    def text(self, key: str) -> str:
        """What it gives for a key, or ""."""
        return self.fields[key].text if key in self.fields else ""


def degrees_in(cell: Cell) -> float:
    """The inside angle of a corner. Raises InputError if the cell gives none."""
    words = "".join(words_in(cell.text))
    if words in RE_ENTRANT.split():
        return 270.0
    if words in ("square", "sq", "internal"):
        return 90.0
    if found := _ANGLE.fullmatch(cell.text.lower()):
        value = float(found[1].replace(",", ".")) + int(found[3] or 0) / 60
        value += int(found[4] or 0) / 3600
        value *= 0.9 if found[2] or cell.units == "gon" else 1
        if SHARPEST <= value <= 360 - SHARPEST:
            return value
    cure = "give the inside angle in degrees"
    raise InputError(f"on {cell.place}, {cell.text[:30]} is not an angle; {cure}")


class Lengths:
    """The lengths of one book. A number without a unit has its column's, or else the book's."""

    def __init__(self, entries: list[Entry], given: str | None, stated: str | None) -> None:
        from pf_cad.recognise.units import Clue, likeliest_units

        cells = list(_length_cells(entries))
        self._numbers = {cell: _number(cell) for _, cell in cells}
        bare = [(key, cell) for key, cell in cells if not self._numbers[cell].units]
        headed = (cell.units for key, cell in bare if key == "length" and cell.units)
        typed = (number.units for number in self._numbers.values())
        self._stated = stated = next(headed, stated)
        if given == "mm" or stated == "mm":
            self._has_thousands = True
        else:  # 5,202 beside 850 is as long either way
            digits = [self._numbers[c].digits for _, c in bare if c.units in (None, stated)]
            plain = [each for each in digits if not _GROUPED.fullmatch(each)]
            is_whole = all(map(str.isdecimal, plain))
            self._has_thousands = not stated and is_whole and any(len(n) > 2 for n in plain)

        usual = (
            ("the usual wall is {} long", "length", USUAL_WALL, 0.5),
            ("a door is {} wide", "door width", USUAL_DOOR, 0.2),
            ("a room is {} high", "height", USUAL_HEIGHT, 0.2),
        )
        clues = [
            Clue(words, median(own), metres, spread, weight=2)
            for words, wanted, metres, spread in usual
            if (
                own := [
                    v for k, c in bare if k == wanted and self._follows(c) and (v := self._value(c))
                ]
            )
        ]
        walls = [self._numbers[cell].digits for key, cell in bare if key == "length"]
        if not clues:
            stated = next((each for each in typed if each), stated)
        elif not (stated or self._has_thousands) and all(map(_TO_MILLIMETRES.fullmatch, walls)):
            stated = "m"  # nobody tapes thousandths of a foot
        known = stated if stated in METRES_PER_UNIT else None
        self.units: Units = likeliest_units(given, known, *clues)

    def _follows(self, cell: Cell) -> bool:
        """Whether a bare number is in the book's own unit."""
        return cell.units is None or (cell.units == self._stated and cell.units in METRES_PER_UNIT)

    def _value(self, cell: Cell) -> float:
        number = self._numbers[cell]
        is_whole = self._has_thousands if self._follows(cell) else cell.units == "mm"
        is_whole = number.units == "mm" if number.units else is_whole
        if is_whole and _GROUPED.fullmatch(number.digits):
            return float(re.sub("[.,]", "", number.digits))
        return values_of([number], 1)[0]

    def of(self, fields: Fields, key: str) -> float | None:
        """The metres under a key, if it has any."""
        if (cell := fields.get(key)) not in self._numbers or cell is None:
            return None
        units = self._numbers[cell].units or (None if self._follows(cell) else cell.units)
        return self._value(cell) * (SIZES[units] if units else self.units.metres)


def _length_cells(entries: Iterable[Entry]) -> Iterator[tuple[str, Cell]]:
    for entry in entries:
        for fields in (entry.fields, *entry.features):
            kind = f"{fields['kind'].text} " if "kind" in fields else ""
            for key in (key for key in LENGTHS if key in fields and fields[key].text != "?"):
                yield kind + key, fields[key]


def _number(cell: Cell) -> Number:
    number = number_in(cell.text)
    if number is None or not 0 <= values_of([number], 1)[0] < 1e9:
        raise InputError(f"on {cell.place}, {cell.text[:30]} is not a length; correct it")
    return number
