"""The entries of plain text, such as "BC 4.757 door 0.85 0.82 reveal 0.3"."""

import re

from pf_cad_plugins.common.cells import words_in
from pf_cad_plugins.formats.fieldbook.entries import BY, LENGTHS, Cell, Entry, Fields
from pf_cad_plugins.formats.fieldbook.words import FIELDS, KINDS, RE_ENTRANT, SWINGS, meaning_in

_DECIMAL = r"(?:\d+(?:[.,]\d+)*|[.,]\d+)"
_PART = r"(?:[ -]\d\d?/\d\d?| ?[\u00bc-\u00be\u215b-\u215e])?"
_INCH = r"(?:\"|''|[\u201d\u2033]|in(?:ch(?:es)?)?\b)"
_UNDER_A_FOOT = r"(?:1[01]|0?\d)(?:[.,]\d+)?"
_NUMBER = "|".join(
    (
        rf"{_DECIMAL} ?(?:['\u2019\u2032](?!')|f(?:ee)?t(?![a-z]))"
        rf"(?:[ -]*{_UNDER_A_FOOT}{_PART} ?{_INCH}|-?{_UNDER_A_FOOT}(?![\d'.]))?",
        rf"{_DECIMAL}{_PART}{_INCH}",  # a space before "in" would make it a door's swing
        rf"{_DECIMAL} ?(?:°|deg\w*|gon\b)(?: ?\d\d?')?",
        rf"{_DECIMAL}(?: ?(?:mm|cm|m|inch(?:es)?)\b)?",
    )
)
_TOKEN = re.compile(
    rf"(?P<number>(?:{_NUMBER})(?=$|[\s,;:)x\u00d7*])|\?)|(?:(?<=[\d'\"m])|(?<!\S))[x\u00d7*](?=\s*\d)"
    r"|[^\s,;:=()]+",
    re.IGNORECASE,
)
_WALL = re.compile(
    r"[A-Z]{1,2}|[a-z]{2}|\w{1,2}[-\u2013]\w{1,2}|[Ww]\d\d?|(?i:north|east|south|west)"
)
_MARK = re.compile(r"[A-Za-z]{1,3}[-.]?\d[\w.]{0,5}")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)")
# What follows each word, in this order, unless a keyword says otherwise.
IN_ORDER = {"": ("length", "angle"), "door": ("offset", "width", "height")}
IN_ORDER |= {"window": ("offset", "width"), "opening": IN_ORDER["door"]}
IN_ORDER |= dict.fromkeys(("stair", "fitting"), ("offset", "width", "depth"))
WITH_A_NUMBER = (*LENGTHS, "angle", "steps")
OF_THE_WALL = ("length", "angle", "diagonal", "thickness")


class _Line:
    """The tokens of one line, which are taken from the front."""

    def __init__(self, text: str, place: str) -> None:
        found = list(_TOKEN.finditer(text))
        self.text, self.place, self.at = text, place, 0
        self.tokens, self.starts = [each[0] for each in found], [each.start() for each in found]
        self._are_numbers = [bool(each["number"]) for each in found]

    def peek(self, ahead: int = 0) -> str:
        return "".join(self.tokens[self.at + ahead : self.at + ahead + 1])

    def is_number(self, ahead: int = 0) -> bool:
        return any(self._are_numbers[self.at + ahead : self.at + ahead + 1])

    def meaning(self, table: dict[str, str], ahead: int = 0) -> str | None:
        token = self.peek(ahead)
        return meaning_in(token, table) if token.isalpha() else None

    def is_size(self) -> bool:
        return self.is_number() and bool(BY.fullmatch(self.peek(1))) and self.is_number(2)

    def is_keyword(self) -> bool:
        """Whether a keyword with its figures comes next. "Stairs 2" is only a name."""
        if self.meaning(KINDS):
            return self.is_number(1) + self.is_number(2) + self.is_number(3) > 1
        return self.meaning(FIELDS) in WITH_A_NUMBER and self.is_number(1)

    def take(self, skipping: int = 0) -> Cell:
        self.at += skipping + 1
        return Cell(self.tokens[self.at - 1], self.place)


def entry_in(place: str, text: str) -> Entry:
    """The entry of one line. A line with no measurement is a remark, or else a room's name."""
    text, *comment = _COMMENT.split(text, maxsplit=1)
    entry, line = Entry(place), _Line(text, place)
    _take_start(line, entry)
    if not entry.fields and not line.peek():
        entry.remark = text.strip() or "# " + "".join(comment)
        return entry
    entry.remark = "".join(comment)
    feature: Fields | None = None
    unknown = -1  # the token after the last word that was not understood
    while token := line.peek():
        fields = entry.fields if feature is None else feature
        key, kind = line.meaning(FIELDS), line.meaning(KINDS)
        if kind and (line.is_number(1) or line.is_number(2)):
            line.take()
            entry.features.append(feature := {"kind": Cell(kind, place)})
        elif key in WITH_A_NUMBER and line.is_number(1):
            (entry.fields if key in OF_THE_WALL else fields)[key or ""] = line.take(skipping=1)
        elif line.is_number():
            wanted = IN_ORDER[feature["kind"].text if feature else ""]
            key = next((each for each in wanted if each not in fields), None)
            if key and (line.at != unknown or key != "angle"):
                fields[key] = line.take()
            else:
                entry.unread.append(line.take().text)
        elif "".join(words_in(token)) in RE_ENTRANT.split() and feature is None:
            fields["angle"] = line.take()
        elif feature is None or not _take_detail(line, feature):
            word = line.take().text
            unknown = line.at
            if any(map(str.isdigit, word)):
                entry.unread.append(word)
            entry.remark += f" {word}"
    return entry


def _take_start(line: _Line, entry: Entry) -> None:
    """Take what a line begins with: a wall's name, or a room's with any size."""
    if line.meaning(FIELDS) == "wall" and line.is_number(2):
        entry.fields["wall"] = line.take(skipping=1)
        return
    first, is_sized = line.peek(), bool(BY.fullmatch(line.peek(2)))
    has_figures = line.is_number(1) or bool(line.meaning(KINDS, 1))
    is_numbered_room = line.peek(1).isdecimal() and len(line.peek(1)) == 1 and first in ("WC", "wc")
    is_wall = _WALL.fullmatch(first) and not line.is_keyword() and not is_numbered_room
    if has_figures and not is_sized and (is_wall or (first.isdecimal() and len(first) < 3)):
        entry.fields["wall"] = line.take()
        return
    is_figure = line.is_number() and (line.is_number(1) or not line.peek(1) or has_figures)
    if is_figure and not is_sized:
        return
    while line.peek() and not line.is_size() and not line.is_keyword():
        line.take()
    if line.peek() and line.at:
        entry.fields["room"] = Cell(line.text[: line.starts[line.at]].strip(" ,;:(="), line.place)
    if line.is_size():
        entry.fields |= {"length": line.take(), "width": line.take(skipping=1)}
        if BY.fullmatch(line.peek()) and line.is_number(1):
            entry.fields["height"] = line.take(skipping=1)


def _take_detail(line: _Line, feature: Fields) -> bool:
    """Take a detail of a feature that is given in words, if one comes next."""
    key, token = line.meaning(FIELDS), line.peek()
    if key == "hinge" and line.peek(1):
        feature["hinge"] = line.take(skipping=1)
    elif token.lower() == "double":
        feature["hinge"] = line.take()
    elif line.meaning(SWINGS):
        feature["swing"] = line.take()
    elif key == "to" and line.peek(1):  # a name may hold any word, so it ends the feature
        words = [line.take(skipping=1).text]
        while line.peek() and not line.is_keyword() and line.meaning(FIELDS) != "hinge":
            if line.meaning(SWINGS) and not line.peek(1):
                break
            words.append(line.take().text)
        feature["to"] = Cell(" ".join(words), line.place)
    elif _MARK.fullmatch(token):
        feature["mark"] = line.take()
    elif feature["kind"].text == "fitting":
        earlier = feature["name"].text if "name" in feature else ""
        feature["name"] = Cell(f"{earlier} {line.take().text}".strip(), line.place)
    else:
        return False
    return True
