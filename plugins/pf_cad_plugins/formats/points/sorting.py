"""Sorting a table's rows into rooms, and accounting for those that hold no point."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pf_cad.account import Ledger
from pf_cad.errors import one_line
from pf_cad.recognise import Vocabulary
from pf_cad.recognise.vocabulary import storey_in
from pf_cad_plugins.formats.points.cells import number_in
from pf_cad_plugins.formats.points.table import COMMENTS, Shot, Table, cell_under
from pf_cad_plugins.formats.points.tags import tagger


class Listed(NamedTuple):
    """What the table holds of one room."""

    name: str
    storey: str | None
    shots: list[Shot]
    tags: list[str]
    visits: list[int]  # for each shot, how often the list had turned to another room by then


def items(lines: Iterable[int]) -> list[str]:
    return [f"line {line}" for line in lines]


def rooms_in(table: Table, vocabulary: Vocabulary, ledger: Ledger) -> list[Listed]:
    """A name, in any case, holds for the rows below it until the next."""
    tag_of, rooms = tagger(vocabulary), dict[tuple[str, str | None], Listed]()
    names = _headings(table, vocabulary, ledger)
    names |= {shot.line: shot.room for shot in table.shots if shot.room}
    names = names or _names_among_labels(table.shots, vocabulary)
    shots = {shot.line: shot for shot in table.shots}
    name, storey, visit, last = "", None, 0, None
    for line in sorted(shots.keys() | names.keys()):
        name = one_line(names.get(line, name))
        if not (shot := shots.get(line)):
            continue
        if shot.storey:
            storey = storey_in(shot.storey) or one_line(shot.storey).casefold()
        if (tag := tag_of(shot.labels)) == "no shot" or (shot.room and _is_total(shot.room)):
            ledger.ignore(items([line]), "give the instrument's place, or a total")
            continue
        room = rooms.setdefault((_key(name), storey), Listed(name, storey, [], [], []))
        visit, last = visit + (room is not last), room
        room.shots.append(shot)
        room.tags.append(tag)
        room.visits.append(visit)
    return list(rooms.values())


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip(" .")


def _is_total(cell: str) -> bool:
    return cell.casefold() in ("total", "sum", "summe", "gesamt", "totale")


def _headings(table: Table, vocabulary: Vocabulary, ledger: Ledger) -> dict[int, str]:
    """The rows that only name the room below them. This settles all rows without a point."""
    columns, found = table.columns, {}
    lines = [shot.line for shot in table.shots] or [0]
    point_names = {_pattern(shot.labels[0]) for shot in table.shots if shot.labels}
    for line, cells in table.remarks:
        item, filled = items([line]), [cell for cell in cells if cell]
        is_point = _pattern(cells[0]) in point_names and "0" in _pattern(cells[0])
        is_above = line < columns.first_line
        name = "" if is_above else cell_under("room", columns, cells)
        if not name and vocabulary.room_type(filled[0]) and len(filled[0].split()) < 4:
            name = filled[0]
        if cells == columns.header:
            ledger.use(item)
        elif cells[0].startswith(COMMENTS) and not any(map(number_in, cells[1:])):
            ledger.ignore(item, "hold a title or a remark")
        elif is_point and not (is_above and len(filled) < 3):
            ledger.question(item, "name a point that could not be read", code="unclosed")
        elif len(filled) == 1 and name and line < lines[-1] and not is_above:
            found[line] = name
            ledger.use(item)
        elif lines[0] < line < lines[-1]:
            ledger.question(item, "stand among the points, but hold none")
        else:
            ledger.ignore(item, "hold a title or a remark")
    return found


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _names_among_labels(shots: list[Shot], vocabulary: Vocabulary) -> dict[int, str]:
    """A column under another header, such as Layer, may name the room of every shot."""
    for column in range(min((len(shot.labels) for shot in shots), default=0)):
        counts = Counter(shot.labels[column] for shot in shots)
        if len(counts) > 1 and min(counts.values()) > 2 and all(map(vocabulary.room_type, counts)):
            return {shot.line: shot.labels[column] for shot in shots}
    return {}
