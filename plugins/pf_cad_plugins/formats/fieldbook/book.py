"""A field book's entries, gathered into rooms, with what the book says of them all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from unicodedata import normalize

from pf_cad.account import Ledger
from pf_cad.errors import InputError
from pf_cad.recognise.vocabulary import Vocabulary, storey_in
from pf_cad_plugins.common.cells import UNIT_WORDS, units_in, words_in
from pf_cad_plugins.common.rows import UNITS_TITLE
from pf_cad_plugins.formats.fieldbook.entries import Entry, Fields
from pf_cad_plugins.formats.fieldbook.pages import Page, is_book
from pf_cad_plugins.formats.fieldbook.words import orders_in

STOREY_WORDS = {"g": "0", "gf": "0", "ff": "1", "sf": "2", "b": "-1", "lg": "-1"}
LONGEST_HEADING = 60  # characters
_CORNERS = re.compile(r"([a-z])([a-z])|(\w{1,3}?) ?(?:[-\u2013>]+|to) ?(\w{1,3})", re.IGNORECASE)
_IN_UNITS = re.compile(rf"(?:\bin |^\()({'|'.join(UNIT_WORDS)})\b", re.IGNORECASE)
_FIGURE = re.compile(r"(?<![\d./-])\d+[.,]\d+(?![\d./-])|\d'")
_USUAL_SHEET = re.compile(
    r"(sheet|tabelle|feuille?|hoja|foglio|blad|table|page) ?\d*", re.IGNORECASE
)


@dataclass
class ListedRoom:
    """The entries of one room."""

    name: str
    storey: str | None
    order: str | None  # which way round its walls go, if the book says
    fields: Fields  # its height
    entries: list[Entry] = field(default_factory=list)

    @property
    def walls(self) -> list[Entry]:
        """Its entries that give a length."""
        return [entry for entry in self.entries if "length" in entry.fields]


def key_of(name: str) -> str:
    """A room's name without its case, spaces and punctuation."""
    plain = normalize("NFKC", name).casefold()
    return re.sub(r"(?<!\d)\W+|\W+(?!\d)", "", plain) or plain


def corners_in(wall: str) -> tuple[str, str] | None:
    """The two corners that a wall's name gives, as AB and 1-2 do."""
    found = _CORNERS.fullmatch(wall.upper())
    return found and (found[1] or found[3], found[2] or found[4])


def stated_units(pages: list[Page]) -> str | None:
    """The units that a line such as "Units: mm" or "All sizes in feet" states."""
    texts = (entry.remark for page in pages for entry in page.entries if not entry.fields)
    return next(filter(None, map(_units_stated_in, texts)), None)


def _units_stated_in(text: str) -> str | None:
    if found := _IN_UNITS.search(text):
        return UNIT_WORDS[found[1].lower()]
    units = units_in(text) if UNITS_TITLE.search(text) else None
    return "ft" if units and "feet" in words_in(text) else units


class Gatherer:
    """Goes through the pages of a book, and gives each entry to its room."""

    def __init__(self, pages: list[Page], vocabulary: Vocabulary, ledger: Ledger) -> None:
        self.rooms: list[ListedRoom] = []
        self._vocabulary, self._ledger = vocabulary, ledger
        self._room: ListedRoom | None = None
        self._storey: str | None = None
        self._usual: Fields = {}  # the height that was given for all rooms that follow
        self._headings: list[Entry] = []  # since the last measurement
        said = [order for page in pages for entry in page.entries for order in _orders(entry)]
        self._order = said[0] if len(set(said)) == 1 else None
        for page in pages:
            self._add_page(page, is_only=sum(map(is_book, pages)) == 1)

    def _add_page(self, page: Page, is_only: bool) -> None:
        if not is_book(page):
            has_figures = (
                sum(bool(_FIGURE.search(each.remark) or each.fields) for each in page.entries) > 1
            )
            places = [entry.place for entry in page.entries]
            if has_figures:
                self._ledger.question(places, "are on a worksheet with no header Length")
            else:
                self._ledger.use(places)
            return
        self._room, title = None, "" if _USUAL_SHEET.fullmatch(page.name) else page.name
        if self._is_storey(title):
            self._storey, title = _storey_of(title), ""
        elif is_only and not self._vocabulary.room_type(title):
            title = ""
        for entry in page.entries:
            self._add(entry, title)
        self._settle_headings(None)

    def _is_storey(self, text: str) -> bool:
        return bool(storey_in(text)) and not self._vocabulary.room_type(text)

    def _add(self, entry: Entry, title: str) -> None:
        orders = set(_orders(entry))
        self._order = orders.pop() if len(orders) == 1 else self._order
        self._ledger.use([entry.place])
        if not entry.fields and not entry.features:
            self._add_remark(entry)
            return
        if entry.text("storey"):
            self._begin_storey(_storey_of(entry.text("storey")))
        elif self._is_storey(entry.text("room")):  # as in "First floor, height 2.4"
            self._begin_storey(_storey_of(entry.fields.pop("room").text))
        is_general = not (entry.features or entry.fields.keys() & {"room", "wall", "length"})
        if is_general and not self._room and not self._heading():
            self._usual |= {key: cell for key, cell in entry.fields.items() if key == "height"}
            if entry.unread or entry.fields.keys() - {"height", "storey"}:
                self._ledger.question([entry.place], "belong to no room")
            return
        self._room = room = self._room_of(entry, title)
        room.order = self._order
        room.entries.append(entry)
        if "height" in entry.fields:
            room.fields["height"] = entry.fields["height"]

    def _add_remark(self, entry: Entry) -> None:
        text = entry.remark
        if text.startswith("#"):
            return
        if _FIGURE.search(text):
            self._ledger.question([entry.place], "have figures that pfcad cannot place")
        elif self._is_storey(text) and len(text) <= LONGEST_HEADING:
            self._begin_storey(_storey_of(text))
        elif len(text) <= LONGEST_HEADING and _name_in(text) and not _units_stated_in(text):
            self._headings.append(entry)

    def _begin_storey(self, storey: str) -> None:
        if storey != self._storey:
            self._settle_headings(None)
            self._storey, self._room = storey, None

    def _heading(self) -> Entry | None:
        """The line that names the next room. Others beside it are titles or remarks."""
        typed = [each for each in self._headings if self._vocabulary.room_type(each.remark)]
        return next(reversed(typed or self._headings), None)

    def _settle_headings(self, used: Entry | None) -> None:
        for each in self._headings:
            if (
                each is not used
                and self._vocabulary.room_type(each.remark)
                and len(each.remark.split()) < 4
            ):
                self._ledger.question(
                    [each.place], "name a room that has no walls", code="not-a-room"
                )
        self._headings = []

    def _room_of(self, entry: Entry, title: str) -> ListedRoom:
        """The room that an entry goes on with, or else a new one."""
        room, name, heading = self._room, entry.text("room"), self._heading()
        if name or (heading and room and _goes_on(room, entry) and not self._is_named(heading)):
            heading = None
        self._settle_headings(heading)
        name = name or (_name_in(heading.remark) if heading else "")
        if name and entry.text("flat"):
            flat = entry.text("flat")
            name = f"{flat} {name}" if len(flat) > 3 else f"Flat {flat} {name}"
        if (
            room
            and not heading
            and key_of(name) in ("", key_of(room.name))
            and not _starts_again(room, entry)
        ):
            return room
        if entry.features and "length" not in entry.fields:  # openings that are listed apart
            named = [each for each in self.rooms if key_of(each.name) == key_of(name)]
            if len(named) > 1:
                named = [each for each in named if each.storey == self._storey]
            if len(named) != 1:
                cause = f"no one room above it is named {name}" if name else "it has no room"
                raise InputError(f"on {entry.place}, {cause}; correct the name")
            return named[0]
        name = name or (room.name if room and "room" in entry.fields else title)
        storey = self._storey or storey_in(name)
        self.rooms.append(ListedRoom(name, storey, self._order, dict(self._usual)))
        return self.rooms[-1]

    def _is_named(self, heading: Entry) -> bool:
        return any(key_of(room.name) == key_of(heading.remark) for room in self.rooms)


def _orders(entry: Entry) -> Iterator[str]:
    return iter(orders_in(f"{entry.remark} {entry.text('room')}"))


def _name_in(heading: str) -> str:
    """A heading without "Room:" or the way round. A title such as "Date: 3 May" names no room."""
    words = [word for word in heading.split() if not orders_in(word)]
    key, colon, value = " ".join(words).partition(":")
    if orders_in(heading) and {"walls", "listed", "order"} & set(words_in(heading)):
        return ""
    if colon and value.strip():
        return value.strip() if key.strip().lower() in ("room", "raum", "name") else ""
    return key.strip(" ,;(-")


def _storey_of(text: str) -> str:
    if re.fullmatch(r"-?\d{1,3}", text):
        return str(int(text))
    return STOREY_WORDS.get(text.lower()) or storey_in(text) or storey_in(f"{text} floor") or text


def _goes_on(room: ListedRoom, entry: Entry) -> bool:
    """Whether an entry plainly continues a room, so that the line before it was only a remark."""
    if "length" not in entry.fields:
        return bool(entry.features) or "height" not in entry.fields
    labels = {each.text("wall") for each in room.walls}
    return bool(entry.text("wall") and labels) and entry.text("wall") not in labels


def _starts_again(room: ListedRoom, entry: Entry) -> bool:
    """Whether an entry begins another room of the same name: with a size, or at the first wall."""
    if not (walls := room.walls) or "length" not in entry.fields:
        return False
    is_repeat = all(entry.text(key) == walls[0].text(key) for key in ("length", "width"))
    if "width" in entry.fields:
        return not (is_repeat and entry.features)
    is_first = entry.text("wall") == walls[0].text("wall") != ""
    return (
        is_first
        and len({each.text("wall") for each in walls}) > 2
        and not (is_repeat and entry.features and len(walls) < 3)
    )
