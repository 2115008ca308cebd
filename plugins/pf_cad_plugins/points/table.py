"""Finding the points in a text table, whatever its separator, its language and its title rows."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from pf_cad.errors import InputError
from pf_cad.files import read_bytes
from pf_cad.limits import MOST_POINTS
from pf_cad.model import METRES_PER_UNIT
from pf_cad_plugins.points.cells import Number, heading, number_in, units_in, values_of

SEPARATORS = ";\t|, "
JUDGED_LINES = 200

Row = tuple[int, list[str]]  # its line, and its cells


class Shot(NamedTuple):
    line: int
    place: complex
    z: float
    room: str
    labels: tuple[str, ...]  # its other cells: a name, a layer, a code


class Table(NamedTuple):
    shots: list[Shot]
    units: str | None  # as stated
    doubt: str  # of which axis is which; the wrong guess would mirror the room


class Columns(NamedTuple):
    places: dict[str, int]  # by the keys of HEADERS
    header: list[str]
    first_line: int


def holds_points(path: Path, head: bytes) -> bool:
    return _columns(list(islice(_rows(head), JUDGED_LINES))) is not None


def same_points(one: Path, other: Path) -> bool:
    try:
        first, second = ({shot.place for shot in load(path).shots} for path in (one, other))
    except InputError:
        return False
    return len(first & second) > max(0.8 * len(second), 4)


def load(path: Path) -> Table:
    rows = list(islice(_rows(read_bytes(path)), MOST_POINTS + 1))
    if len(rows) > MOST_POINTS:
        cure = "give the corners of a room, or a mesh of the cloud"
        raise InputError(f"has over {MOST_POINTS} points; {cure}")
    if not (columns := _columns(rows[:JUDGED_LINES])):
        raise InputError("has no points under the headers X and Y; export it again")
    axes = [columns.places[key] for key in "xyz" if key in columns.places]
    found = [
        (line, cells, numbers)
        for line, cells in rows
        if line >= columns.first_line and (numbers := _coordinates(line, cells, axes))
    ]
    numbers = [number for *_, own in found for number in own]
    headed = [units_in(columns.header[axis]) if columns.header else None for axis in axes]
    own_units = [each.units or headed[n % len(axes)] for n, each in enumerate(numbers)]
    units = next(filter(None, own_units), None)
    values = [
        value * (METRES_PER_UNIT[own] / METRES_PER_UNIT[units] if own and units else 1)
        for value, own in zip(values_of(numbers), own_units, strict=True)
    ]
    shots = []
    for number, (line, cells, _) in enumerate(found):
        x, y, z = [*values[number * len(axes) : (number + 1) * len(axes)], 0.0][:3]
        room = "".join(cell for n, cell in enumerate(cells) if n == columns.places.get("room"))
        labels = tuple(cell for n, cell in enumerate(cells) if n not in columns.places.values())
        shots.append(Shot(line, complex(x, y), z, room, labels))
    return Table(shots, units, _doubt(columns))


def _rows(content: bytes) -> Iterator[Row]:
    """By the separator that leaves most numbers whole."""
    from charset_normalizer import from_bytes

    lines = [line[:2000].replace("\0", "") for line in str(from_bytes(content).best()).splitlines()]

    def split(separator: str) -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            line = line.strip(" \ufeff")
            if separator == " ":  # a header's "(cm)" is no cell of its own
                line = re.sub(r" +(?=[(\[])", "", line)
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield number, cells

    def numbers(separator: str) -> int:
        rows = islice(split(separator), JUDGED_LINES)
        return sum(bool(number_in(cell)) for _, cells in rows for cell in cells)

    return split(max(SEPARATORS, key=numbers))


def _columns(rows: list[Row]) -> Columns | None:
    for index, (line, cells) in enumerate(rows):
        headings = [(found, n) for n, cell in enumerate(cells) if (found := heading(cell))]
        places = {key: n for (_, key), n in sorted(headings, reverse=True)}
        for _, below in rows[index + 1 : index + 6] if {"x", "y"} <= places.keys() else ():
            numbers = {n: number for n, cell in enumerate(below) if (number := number_in(cell))}
            if {places["x"], places["y"]} <= numbers.keys():
                # A length that follows them is the height, under whatever word.
                third = max(places["x"], places["y"]) + 1
                is_free = third in numbers and third < len(cells) and third not in places.values()
                if is_free and (units_in(cells[third]) or not numbers[third].digits.isdigit()):
                    places.setdefault("z", third)
                return Columns(places, cells, line + 1)
    return _unheaded(rows)


def _unheaded(rows: list[Row]) -> Columns | None:
    """Nothing but points, each perhaps with a name and a code: any other table is not ours."""
    kinds = {tuple(n for n, cell in enumerate(cells) if number_in(cell)) for _, cells in rows[:-1]}
    if len(rows) < 3 or len(kinds) != 1:
        return None
    numeric = list(kinds.pop())
    if len(numeric) > 2:
        firsts = [cells[numeric[0]] for _, cells in rows[:-1]]
        if all(map(str.isdecimal, firsts)) and all(int(a) < int(b) for a, b in pairwise(firsts)):
            del numeric[0]  # the points' numbers
    is_fit = len(numeric) in (2, 3) and numeric[-1] - numeric[0] < len(numeric) and numeric[0] < 2
    return Columns(dict(zip("xyz", numeric, strict=False)), [], 0) if is_fit else None


def _coordinates(line: int, cells: list[str], axes: list[int]) -> list[Number]:
    """None for a row of words. A point that cannot be read is never passed over."""
    texts = [cells[axis] if axis < len(cells) else "" for axis in axes]
    numbers = [number_in(text, line) for text in texts]
    if not any(numbers) and not any(text[:1].isdigit() for text in texts):
        return []
    for text, number in zip(texts, numbers, strict=True):
        if not number:
            what = f"{text[:30]} is not a number" if text else "a coordinate is missing"
            raise InputError(f"on line {line}, {what}; correct it")
    return list(filter(None, numbers))


def _doubt(columns: Columns) -> str:
    cure = "if the first is north, head them N and E, or else E and N"
    if not columns.header:
        return f"has no headers, so its columns were taken for X, Y and Z; {cure}"
    x, y = columns.places["x"], columns.places["y"]
    if y == x - 1 and "x" in columns.header[x].lower():
        return "lists Y before X, as surveys do whose X is north; if so, head them E and N"
    return ""
