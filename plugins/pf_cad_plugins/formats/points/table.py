"""Finding the points in a text table, whatever its separator, its language and its title rows."""

from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from pf_cad.errors import InputError
from pf_cad.files import decoded, read_bytes
from pf_cad.limits import MOST_POINTS
from pf_cad.model import METRES_PER_UNIT
from pf_cad_plugins.common.cells import SIZES, Number, number_in, units_in, values_of, words_in
from pf_cad_plugins.common.rows import JUDGED_LINES, UNITS_TITLE, Row, rows_of, text_of_head
from pf_cad_plugins.formats.points.headers import STOREY_HEADERS, header_match

COMMENTS = "# ", "//"
ROWS_UNDER_HEADER = 5  # among which the first point must be


class Shot(NamedTuple):
    """One measured point, in the table's units."""

    line: int
    place: complex
    z: float
    room: str  # as its own row has it, which may be not at all
    storey: str
    labels: tuple[str, ...]  # its other cells: a name, a layer, a code


class Columns(NamedTuple):
    """Which column of a table holds what."""

    places: dict[str, int]  # by the keys of HEADERS, and "storey"
    header: list[str]  # its cells; none if the table has no header
    first_line: int  # on which a point may stand


class Table(NamedTuple):
    """A parsed list of points."""

    shots: list[Shot]
    remarks: list[Row]  # every other row that is not blank
    columns: Columns
    units: str | None  # as stated
    doubt: str  # of which column is which axis; a wrong guess would mirror or distort the room


def holds_points(path: Path, head: bytes) -> bool:
    """Whether a file that begins with `head` is a list of points."""
    return _columns(list(islice(rows_of(text_of_head(path, head)), JUDGED_LINES))) is not None


def load(path: Path, encoding: str | None = None) -> Table:
    """The table in a file. Raises InputError if it has no points, too many, or a faulty one."""
    text = decoded(read_bytes(path), encoding)
    rows = list(islice(rows_of(text), MOST_POINTS + JUDGED_LINES))
    if not (columns := _columns(rows[:JUDGED_LINES])):
        raise InputError("has no points under the headers X and Y; export it again")
    axes = [columns.places[key] for key in "xyz" if key in columns.places]
    found, remarks = [], []
    for line, cells in rows:
        is_comment = line < columns.first_line or cells[0].startswith(COMMENTS)
        if not is_comment and (own := _coordinates(line, cells, axes)):
            found.append((line, cells, own))
        else:
            remarks.append((line, cells))
    if len(found) > MOST_POINTS or len(rows) == MOST_POINTS + JUDGED_LINES:
        cure = "give the corners of a room, or a mesh of the cloud"
        raise InputError(f"has over {MOST_POINTS} points; {cure}")
    headed = [units_in(columns.header[axis]) if columns.header else None for axis in axes]
    values, units = _in_one_unit([number for *_, own in found for number in own], headed, remarks)
    shots, known = [], set(columns.places.values())
    for number, (line, cells, _) in enumerate(found):
        x, y, z = [*values[number * len(axes) : (number + 1) * len(axes)], 0.0][:3]
        room, storey = cell_under("room", columns, cells), cell_under("storey", columns, cells)
        labels = tuple(cell for n, cell in enumerate(cells) if n not in known)
        shots.append(Shot(line, complex(x, y), z, room, storey, labels))
    doubt = _axis_doubt(columns) or _overflow_doubt(columns, max(axes), [row[:2] for row in found])
    return Table(shots, remarks, columns, units, doubt)


def cell_under(key: str, columns: Columns, cells: list[str]) -> str:
    """The text of a row's cell in the column with this key, or ""."""
    place = columns.places.get(key, len(cells))
    return " ".join(cells[place].split()) if place < len(cells) else ""


def _in_one_unit(
    numbers: list[Number], headed: list[str | None], remarks: list[Row]
) -> tuple[list[float], str | None]:
    """The values of the coordinates in the first unit that the file states, and that unit.

    A number's unit is in its cell, or else in its axis's header (`headed`), or else in a title.
    """
    own_units = [each.units or headed[n % len(headed)] for n, each in enumerate(numbers)]
    if not any(own_units):
        own_units = [_units_in_title(remarks)] * len(numbers)
    units = next((own if own in METRES_PER_UNIT else "m" for own in own_units if own), None)
    values = [
        value * (SIZES[own] / SIZES[units] if own and units else 1)
        for value, own in zip(values_of(numbers, len(headed)), own_units, strict=True)
    ]
    return values, units


def _units_in_title(remarks: list[Row]) -> str | None:
    """The units that a row such as "Units: feet" states."""
    texts = (" ".join(cells) for _, cells in remarks)
    return next((units_in(text) for text in texts if UNITS_TITLE.search(text)), None)


def _columns(rows: list[Row]) -> Columns | None:
    """The columns under the first row that heads X and Y and has a point soon after it."""
    for index, (line, cells) in enumerate(rows):
        matches = [(found, n) for n, cell in enumerate(cells) if (found := header_match(cell))]
        places = {key: n for (_, key), n in sorted(matches, reverse=True)}  # the best come last
        if "x" not in places or "y" not in places:
            continue
        for _, below in rows[index + 1 : index + 1 + ROWS_UNDER_HEADER]:
            numeric = {n for n, cell in enumerate(below) if number_in(cell)}
            if not {places["x"], places["y"]} <= numeric:
                continue
            # A length that follows them is the height, under whatever word.
            third = max(places["x"], places["y"]) + 1
            is_free = third in numeric and third < len(cells) and third not in places.values()
            if is_free and (units_in(cells[third]) or _has_lengths(rows[index + 1 :], third)):
                places.setdefault("z", third)
            for n, cell in enumerate(cells):
                is_storey = " ".join(words_in(cell)) in STOREY_HEADERS.split()
                if is_storey and n not in places.values():
                    places.setdefault("storey", n)
            return Columns(places, cells, line + 1)
    return _columns_without_header(rows)


def _has_lengths(rows: list[Row], column: int) -> bool:
    """Whether a column holds lengths, and not just whole numbers, which may be codes."""
    numbers = (number_in(cells[column]) for _, cells in rows if column < len(cells))
    return any(each.units or not each.digits.isdigit() for each in numbers if each)


def _columns_without_header(rows: list[Row]) -> Columns | None:
    """The columns of a table of nothing but points, each perhaps with a name and a code."""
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
    """A row's coordinates, or none for a row of words. An unreadable point is an InputError."""
    texts = [cells[axis] if axis < len(cells) else "" for axis in axes]
    numbers = [number_in(text, line) for text in texts]
    if not any(numbers) and not any(text[:1].isdigit() for text in texts):
        return []
    for text, number in zip(texts, numbers, strict=True):
        if not number:
            what = f"{text[:30]} is not a number" if text else "a coordinate is missing"
            raise InputError(f"on line {line}, {what}; correct it")
    return list(filter(None, numbers))


def _axis_doubt(columns: Columns) -> str:
    """Why the columns may not be the axes that they were taken for, or ""."""
    cure = "if the first is north, head them N and E, or else E and N"
    if not columns.header:
        return f"has no headers, so its columns were taken for X, Y and Z; {cure}"
    x, y = columns.places["x"], columns.places["y"]
    if y == x - 1 and "x" in columns.header[x].lower():
        return "lists Y before X, as surveys do whose X is north; if so, head them E and N"
    words = list(map(words_in, columns.header))
    if words.count(words[x]) > 1:
        return f"has several columns headed {columns.header[x]}, and only the first was read"
    if {"d", "delta", "diff"} & set(words[x]):
        return f"its column {columns.header[x]} may hold steps, but was read as coordinates"
    return ""


def _overflow_doubt(columns: Columns, last_axis: int, rows: list[Row]) -> str:
    """Why a row's coordinates may be under the wrong headers, or "".

    A separator inside a name or a number pushes them there.
    """
    width = max(n for n, cell in enumerate(columns.header) if cell) + 1
    for line, cells in rows:
        if any(cells[width:]) and number_in(cells[last_axis + 1]):
            cause = f"line {line} has more cells than there are headers"
            return f"{cause}, so its coordinates may be the wrong ones; head every column"
    return ""
