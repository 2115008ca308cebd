"""The entries of a table, whose header says what each column holds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pf_cad_plugins.common.cells import UNIT_WORDS, number_in, units_in, words_in
from pf_cad_plugins.formats.fieldbook.entries import BY, LENGTHS, Cell, Entry, Fields
from pf_cad_plugins.formats.fieldbook.words import FIELDS, KINDS, meaning_in

OF_FEATURES = ("kind", "offset", "sill", "head", "reveal", "hinge", "swing", "steps", "to", "mark")
TOTALS = ("total", "totals", "subtotal", "sum", "summe")
BLANKS = ("", "-", "\u2013", "\u2014", "n/a", "na", "none", "null", "nan")
LONGEST_HEADER = 5  # words


class Column(NamedTuple):
    """What one column holds."""

    key: str | None  # of `words.FIELDS`
    feature: tuple[str, str] | None  # its kind, or "" for any, and the 2 of "Door 2 width"
    units: str | None
    header: str


def columns_under(cells: list[str]) -> list[Column] | None:
    """The columns that a row heads, or None if it is no field book's header."""
    if any(map(number_in, cells)):
        return None
    columns = list(map(_column, cells))
    keys = {column.key for column in columns}
    own = {column.key for column in columns if not column.feature}
    if {"x", "y"} <= {word for cell in cells for word in words_in(cell)}:
        return None
    if not (own & {"length", "size"} or {"wall", "offset"} <= keys) or len(keys - {None}) < 2:
        return None
    shares_columns = any(c.key == "offset" and not c.feature for c in columns)
    kinds = [c.feature for c in columns if c.feature and c.feature[0] != "opening"]

    def settled(column: Column) -> Column:
        key, feature = column.key, column.feature
        if key == "name" and "room" not in keys:
            return column._replace(key="room")
        if key == "to" and "from" in keys and not feature and len(words_in(column.header)) == 1:
            return column._replace(key="end")
        if key == "mark" and not feature and not shares_columns and not kinds:
            return column._replace(key="ignored")
        if key == "kind" and not feature and "offset" not in own:  # a room's type
            return column._replace(key="ignored")
        is_shared = key in ("width", "depth", "name") and shares_columns
        if not feature and (key in OF_FEATURES or is_shared):
            return column._replace(feature=("", ""))
        if key == "depth" and not feature:
            return column._replace(key="length" if "length" not in own else "width")
        return column

    return list(map(settled, columns))


def columns_with_units(columns: list[Column], cells: list[str]) -> list[Column] | None:
    """The columns with the units that a row under their header gives, if it is such a row."""
    own = [(column, text) for column, text in zip(columns, cells, strict=False) if text]
    sized = [text for column, text in own if column.key in LENGTHS]
    if not sized or any(map(number_in, cells)) or not all(map(units_in, sized)):
        return None
    units = {column: units_in(text) for column, text in own}
    return [each._replace(units=each.units or units.get(each)) for each in columns]


def _column(header: str) -> Column:
    words = words_in(header)
    key = meaning_in(header, FIELDS) if len(words) <= LONGEST_HEADER else None
    kind, number = meaning_in(header, KINDS), re.search(r"\d+|$", header[:80])
    if words and set(words) <= UNIT_WORDS.keys():  # headed only "Feet" or "Inches"
        key = "length"
    if kind and key in (None, "kind", "name"):
        return Column("kind" if kind == "opening" else "mark", (kind, ""), None, header)
    if kind and key in ("from", "length"):
        key = "offset" if key == "from" or "distance" in words else "width"
    feature = (kind, number[0] if number else "") if kind else None
    return Column(key, feature, "gon" if "gon" in words else units_in(header), header)


def entry_of(place: str, cells: list[str], columns: list[Column]) -> Entry:
    """The entry of a row under these columns."""
    entry, features = Entry(place), defaultdict[tuple[str, str], Fields](dict)
    first = next(filter(None, cells))
    if first.startswith(("#", "//")) or " ".join(words_in(first)[:1]) in TOTALS:
        return Entry(place, remark="# " + " ".join(cells))
    if sum(map(bool, cells)) == 1 and not number_in(first):  # a heading between the rows
        return Entry(place, remark=first)
    entry.unread += filter(number_in, cells[len(columns) :])
    units = next(
        (units_in(t) for t, c in zip(cells, columns, strict=False) if c.key == "units"), None
    )
    for text, column in zip(cells, columns, strict=False):
        text, fields = (
            " ".join(text.split()),
            features[column.feature] if column.feature else entry.fields,
        )
        if text.casefold() in BLANKS or column.key in ("ignored", "units"):
            continue
        cell = Cell(text, place, column.units or units)
        if column.key in (None, "notes"):
            entry.remark += f" {text}"
            if not column.key and number_in(text) and not (text.isdecimal() and text == first):
                entry.unread.append(f"{column.header} {text}".strip())
        elif column.key == "size":
            sizes = (Cell(each, place, cell.units) for each in BY.split(text, maxsplit=2))
            keys = ("width", "height") if column.feature else ("length", "width", "height")
            fields |= zip(keys, sizes, strict=False)
        elif column.key in fields and column.key in LENGTHS:
            if (fields[column.key].units, cell.units) == ("ft", "in"):
                fields[column.key] = Cell(f"{fields[column.key].text}' {text}\"", place)
            else:
                entry.unread.append(f"{column.header} {text}")
        else:
            fields.setdefault(column.key or "", cell)
    if "from" in entry.fields and "end" in entry.fields:
        entry.fields["wall"] = Cell(f"{entry.text('from')}-{entry.text('end')}", place)
    entry.features = list(_features({key: own for key, own in features.items() if own}, entry))
    return entry


def _features(found: dict[tuple[str, str], Fields], entry: Entry) -> Iterator[Fields]:
    """A row's features. Columns that name no kind, such as "Sill", go to the one that they suit."""
    shared = found.pop(("", ""), {})
    if "offset" in shared or not found:
        shared |= found.pop(("opening", ""), {}) if "offset" in shared else {}
        if shared.keys() & {"offset", "width"}:
            found["", ""], shared = shared, {}
    for (kind, _), fields in found.items():
        if "kind" in fields:
            named = fields["kind"]
            kind = meaning_in(named.text, KINDS) or {"d": "door", "w": "window"}.get(
                named.text.lower(), "fitting"
            )
            fields |= (
                {"name": named} if kind == "fitting" and not meaning_in(named.text, KINDS) else {}
            )
        if not kind:
            entry.unread += _texts(fields.values())
            continue
        if "length" not in entry.fields and "height" in entry.fields:
            fields.setdefault("height", entry.fields.pop("height"))
        suited = {
            key: cell
            for key, cell in shared.items()
            if len(found) == 1 or key in ("head", "reveal") or (key == "sill") == (kind == "window")
        }
        yield suited | fields | {"kind": Cell(kind, entry.place)}
    if shared and not found:
        if "reveal" in shared:
            entry.fields.setdefault("thickness", shared.pop("reveal"))
        entry.unread += _texts(cell for key, cell in shared.items() if key in LENGTHS)


def _texts(cells: Iterable[Cell]) -> list[str]:
    return [cell.text for cell in cells]
