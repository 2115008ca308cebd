"""Converting a hint from a TOML table, and back. docs/hints.md is the reference."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pf_cad.errors import InputError, counted
from pf_cad.hints.ids import find_corner, find_door, find_room, id_of, names_corner
from pf_cad.model import METRES_PER_UNIT, Constraint, Survey

# Each kind, with the other keys that it may have.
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
}
MAX_METRES = {"thickness": 0.7, "outer_wall": 1.5, "distance": 300.0, "perimeter": 2000.0}
_LENGTH = re.compile(r"\s*(\d+(?:[.,]\d+)?)\s*([a-z]*)\s*")
_AMBIGUOUS_SEPARATOR = re.compile(r"\s*[1-9]\d{0,2}[.,]\d{3}\s*mm\s*")


def from_table(table: Mapping[str, Any], survey: Survey) -> Constraint:
    """The hint that a TOML table states. Raises InputError if it is not a valid one."""
    table = {re.sub(r"[ -]", "_", key.strip().lower()): value for key, value in table.items()}
    kinds = [key for key in table if key in KEYS]
    if len(kinds) != 1:
        found = f"has {' and '.join(table)}" if table else "is empty"
        raise InputError(f"{found}; give each hint exactly one of {', '.join(KEYS)}")
    kind = kinds[0]
    rooms, spans = [], []
    if unknown := table.keys() - {kind, *KEYS[kind]}:
        raise InputError(f"{min(unknown)} means nothing in a {kind} hint; take it out")
    count = 1 if kind in ("pin", "outside") else 2
    if kind in ("join", "outside"):
        spans = [find_door(name, survey) for name in _names(table, kind, count)]
    elif kind == "distance":
        spans = [find_corner(name, survey) for name in _names(table, "between", 2)]
    elif kind == "above" and all(map(names_corner, _names(table, kind, 2))):
        spans = [find_corner(name, survey) for name in _names(table, kind, 2)]
    elif kind in ("pin", "next_to", "not_next_to", "above"):
        rooms = _names(table, kind, count)
    elif kind == "flat":
        listed = len(table[kind]) if isinstance(table[kind], list) else 0
        rooms = _names(table, kind, max(listed, 2))
    elif kind == "thickness" and "between" in table:
        rooms = _names(table, "between", 2)
    elif "around" in table:
        rooms = _names(table, "around", 1)
    pieces = [*(span.piece for span in spans), *(find_room(name, survey).id for name in rooms)]
    length, wall = (
        _metres(table, key) if key in table.keys() & MAX_METRES else None
        for key in (kind, "outer_wall")
    )
    named: Any = kind.replace("_", " ")
    return Constraint(named, tuple(pieces), tuple(spans), length, wall)


def as_lines(hint: Constraint, survey: Survey) -> list[str]:
    """The lines of a hint's TOML table."""
    kind = hint.kind.replace(" ", "_")
    names = [id_of(span, survey) for span in hint.spans] or list(hint.pieces)
    named = names[0] if len(names) == 1 else names
    table: dict[str, Any] = {kind: named}
    if hint.length is not None:
        where = "around" if kind == "perimeter" else "between"
        table = {kind: round(hint.length, 4), where: named or None, "outer_wall": hint.outer_wall}
    given = {key: value for key, value in table.items() if value is not None}
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in given.items()]


def as_block(hint: Constraint, survey: Survey) -> str:
    """A hint as text that can be pasted at the end of a file of hints."""
    return "\n".join(["[[hint]]", *as_lines(hint, survey)])


def in_words(hint: Constraint, survey: Survey) -> str:
    """A hint and where it was given, for a message."""
    text = ", ".join(as_lines(hint, survey))
    return f"{hint.origin} ({text})" if hint.origin else f"the hint {text}"


def _names(table: Mapping[str, Any], key: str, count: int) -> list[str]:
    """The ids under a key, of which there must be exactly `count`."""
    value = table.get(key, [])
    names = value if isinstance(value, list) else [value]
    if len(names) != count or not all(type(name) in (str, int) for name in names):
        example = '"A"' if count == 1 else '["A", "B"]'
        raise InputError(f"{key} needs {counted(count, 'id')}; write {key} = {example}")
    return list(map(str, names))


def _metres(table: Mapping[str, Any], key: str) -> float:
    """The length under a key: a number of metres, or a text with a unit."""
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
