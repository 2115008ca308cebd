"""What the operator's codes and notes say: what each shot is, and which room it is of."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from pf_cad.account import Ledger
from pf_cad.errors import one_line
from pf_cad.model import OpeningKind
from pf_cad.recognise.known import mark_in
from pf_cad.recognise.vocabulary import Vocabulary, storey_in
from pf_cad_plugins.common.cells import number_in, words_in
from pf_cad_plugins.formats.points.table import COMMENTS, Shot, Table, cell_under

OPENING_TAGS: tuple[OpeningKind, ...] = ("door", "window", "opening")
# Beside the words for doors and windows that drawings use; in lower case and without accents.
TAGS = {
    "no shot": "tool station stn standpunkt setup vtarget total sum summe gesamt totale toplam",
    "door": "kapi",
    "window": "pencere",
    "corner": "floor corner outline zemin boden ecke sol coin suelo esquina pavimento angolo vloer"
    " hoek",
    "other": "socket switch outlet plumbing pipe lamp light radiator drain vent kontak tesisat"
    " steckdose schalter lampe leuchte heizkorper abfluss prise radiateur enchufe radiador presa"
    " stopcontact",
    "overhead": "ceiling height decke hohe raumhohe plafond techo soffitto tavan",
}
# What follows one of these only says where the shot is: "corner by the door".
PREPOSITIONS = (
    "by near beside next behind at under above opposite before after from bei beim neben hinter"
    " unter uber pres derriere cote sous junto cerca detras vicino accanto dietro naast bij achter"
)
LONGEST_HEADING = 3  # words, in a row that names a room
_SIDE_OF = re.compile(r"\b(left|right) of\b|\b(links|rechts) (der|vom|von|van)\b")


def tagger(vocabulary: Vocabulary) -> Callable[[Sequence[str]], str]:
    """A function from a shot's labels to a key of TAGS, a kind of opening, or ""."""

    @cache
    def tags_in(label: str) -> set[str]:
        words = words_in(label)
        head = list(takewhile(lambda word: word not in PREPOSITIONS.split(), words))
        head = _SIDE_OF.split(" ".join(head))[0].split()
        role = vocabulary.role(label if len(head) == len(words) else " ".join(head))
        found = {tag for tag, names in TAGS.items() if not set(head).isdisjoint(names.split())}
        if "corner" in found:  # of a nurses' station, say
            found.discard("no shot")
        if role in (*OPENING_TAGS, "room"):
            found.add("corner" if role == "room" else role)
        return found

    # The numbers of points would defeat the cache, but a profile may give a meaning to any code.
    keeps_numbers = bool(vocabulary.profile.layers)

    def tag_of(labels: Sequence[str]) -> str:
        found = set[str]().union(
            *(tags_in(each if keeps_numbers else re.sub(r"\d+", "0", each)) for each in labels)
        )
        # A jamb on the floor's layer is a jamb.
        order = "no shot", *OPENING_TAGS, "other", "corner", "overhead"
        return next((tag for tag in order if tag in found), "")

    return tag_of


def common_mark(shots: Sequence[Shot]) -> str:
    """The mark, such as D03, that all these shots of one opening bear; or "".

    The name of a point may look like a mark too, but no two shots share it.
    """
    first, *others = ([mark_in(label) for label in shot.labels] for shot in shots)
    return next((mark for mark in first if mark and all(mark in own for own in others)), "")


class ListedRoom(NamedTuple):
    """What the table holds of one room."""

    name: str
    storey: str | None
    shots: list[Shot]
    tags: list[str]  # for each shot
    visits: list[int]  # for each shot, how often the list had turned to another room by then


def line_items(lines: Iterable[int]) -> list[str]:
    """How the account names these lines of the file."""
    return [f"line {line}" for line in lines]


def listed_rooms(table: Table, vocabulary: Vocabulary, ledger: Ledger) -> list[ListedRoom]:
    """The table's shots by room, with the rows that hold no shot accounted for.

    A name, in upper or lower case, holds for the rows below it until the next.
    """
    tag_of, rooms = tagger(vocabulary), dict[tuple[str, str | None], ListedRoom]()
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
            ledger.ignore(line_items([line]), "give the instrument's place, or a total")
            continue
        room = rooms.setdefault((_name_key(name), storey), ListedRoom(name, storey, [], [], []))
        if room is not last:
            visit, last = visit + 1, room
        room.shots.append(shot)
        room.tags.append(tag)
        room.visits.append(visit)
    return list(rooms.values())


def _name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip(" .")


def _is_total(cell: str) -> bool:
    return cell.casefold() in ("total", "sum", "summe", "gesamt", "totale")


def _headings(table: Table, vocabulary: Vocabulary, ledger: Ledger) -> dict[int, str]:
    """The names in rows that only name the room below, by line.

    This also accounts for every row that holds no point.
    """
    columns, found = table.columns, {}
    lines = [shot.line for shot in table.shots] or [0]
    point_names = {_name_pattern(shot.labels[0]) for shot in table.shots if shot.labels}
    for line, cells in table.remarks:
        item, filled = line_items([line]), [cell for cell in cells if cell]
        is_point = _name_pattern(cells[0]) in point_names and "0" in _name_pattern(cells[0])
        is_above = line < columns.first_line
        name = "" if is_above else cell_under("room", columns, cells)
        if (
            not name
            and vocabulary.room_type(filled[0])
            and len(filled[0].split()) <= LONGEST_HEADING
        ):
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


def _name_pattern(name: str) -> str:
    """A name with each number in it replaced by 0, so that P_1 and P_23 are alike."""
    return re.sub(r"\d+", "0", name)


def _names_among_labels(shots: list[Shot], vocabulary: Vocabulary) -> dict[int, str]:
    """Each shot's room by line, if a column under another header, such as Layer, names them all."""
    for column in range(min((len(shot.labels) for shot in shots), default=0)):
        counts = Counter(shot.labels[column] for shot in shots)
        if len(counts) > 1 and min(counts.values()) > 2 and all(map(vocabulary.room_type, counts)):
            return {shot.line: shot.labels[column] for shot in shots}
    return {}
