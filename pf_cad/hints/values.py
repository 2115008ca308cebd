"""The values in a hint's TOML table: ids, lengths and lists of numbers."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from pf_cad.errors import InputError, counted
from pf_cad.model import METRES_PER_UNIT

Table = Mapping[str, Any]  # one hint, as TOML gives it

# Each kind of hint, with the other keys that it may have.
KEYS = {
    "pin": (),
    "join": (),
    "next_to": (),
    "not_next_to": (),
    "outside": (),
    "flat": (),
    "above": (),
    "thickness": ("between",),
    "distance": ("between",),
    "perimeter": ("outer_wall", "around"),
    "place": ("at",),
    "lock": ("at",),
    "start": ("at", "confidence"),
    "aside": (),
    "storey": ("of",),
    "door": ("from", "width"),
    "not_a_door": (),
    "not_a_room": ("corner",),
}
MAX_METRES = {
    "thickness": 0.7,
    "outer_wall": 1.5,
    "distance": 300.0,
    "perimeter": 2000.0,
    "from": 300.0,
    "width": 20.0,
}
LARGEST_NUMBER = 1e9
_LENGTH = re.compile(r"\s*(\d+(?:[.,]\d+)?)\s*([a-z]*)\s*")
_AMBIGUOUS_SEPARATOR = re.compile(r"\s*[1-9]\d{0,2}[.,]\d{3}\s*mm\s*")


def kind_of(table: Table) -> tuple[str, Table]:
    """A hint's kind, and its table with the keys in their plain form. Raises InputError."""
    table = {re.sub(r"[ -]", "_", key.strip().lower()): value for key, value in table.items()}
    kinds = [key for key in table if key in KEYS]
    if len(kinds) != 1:
        found = f"has {' and '.join(table)}" if table else "is empty"
        raise InputError(f"{found}; give each hint exactly one of {', '.join(KEYS)}")
    if unknown := table.keys() - {kinds[0], *KEYS[kinds[0]]}:
        raise InputError(f"{min(unknown)} means nothing in a {kinds[0]} hint; take it out")
    return kinds[0], table


def lines_of(table: Table) -> list[str]:
    """The lines of a table in TOML."""
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]


def block_of(table: Table) -> str:
    """A table as it stands in a file of hints."""
    return "\n".join(["[[hint]]", *lines_of(table)])


def names_in(table: Table, key: str, count: int) -> list[str]:
    """The ids under a key, of which there must be exactly `count`."""
    value = table.get(key, [])
    names = value if isinstance(value, list) else [value]
    if len(names) != count or not all(type(name) in (str, int) for name in names):
        example = '"A"' if count == 1 else '["A", "B"]'
        raise InputError(f"{key} needs {counted(count, 'id')}; write {key} = {example}")
    return list(map(str, names))


def numbers_in(table: Table, key: str, meanings: Collection[str]) -> list[float]:
    """The list of numbers under a key, with one for each of the `meanings`."""
    value = table[key]
    if not (
        isinstance(value, list)
        and len(value) == len(meanings)
        and all(type(each) in (int, float) and abs(each) < LARGEST_NUMBER for each in value)
    ):
        example = ", ".join(meanings)
        raise InputError(f"{key} needs {len(meanings)} numbers; write {key} = [{example}]")
    return list(map(float, value))


def metres_in(table: Table, key: str) -> float:
    """The length under a key: a number of metres, or a text with a unit."""
    if key not in table:
        raise InputError(f"{key} is missing; add it, as in {key} = 0.9")
    text = str(table[key]).lower()
    match = _LENGTH.fullmatch(text)
    if not match or (match[2] or "m") not in METRES_PER_UNIT:
        raise InputError(f'{key} = {table[key]} is no length; write 2.4 for metres, or "2400 mm"')
    if _AMBIGUOUS_SEPARATOR.fullmatch(text):
        raise InputError(f"{key} = {text} could be thousands or decimals; leave out the separator")
    metres = float(match[1].replace(",", ".")) * METRES_PER_UNIT[match[2] or "m"]
    if metres > MAX_METRES[key]:
        cure = f'a bare number is metres, so give any other unit, as in "{match[1]} mm"'
        raise InputError(f"{key} = {table[key]} is over {MAX_METRES[key]:g} m; {cure}")
    return metres
