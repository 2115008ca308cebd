"""Converting a constraint from a TOML table, and back. docs/hints.md is the reference."""

from typing import Any

from pf_cad.hints.ids import find_corner, find_door, find_room, id_of, names_corner
from pf_cad.hints.places import PLACING, pose_in, pose_table
from pf_cad.hints.sentences import sentence_of
from pf_cad.hints.values import MAX_METRES, Table, block_of, kind_of, lines_of, metres_in, names_in
from pf_cad.model import Constraint, Survey

__all__ = ["Table", "as_table"]


def from_table(table: Table, survey: Survey) -> Constraint:
    """The constraint that a TOML table states. Raises InputError if it is not a valid one."""
    kind, table = kind_of(table)
    rooms, spans = [], []
    count = 1 if kind in ("pin", "outside", *PLACING) else 2
    if kind in ("join", "outside"):
        spans = [find_door(name, survey) for name in names_in(table, kind, count)]
    elif kind == "distance":
        spans = [find_corner(name, survey) for name in names_in(table, "between", 2)]
    elif kind == "above" and all(map(names_corner, names_in(table, kind, 2))):
        spans = [find_corner(name, survey) for name in names_in(table, kind, 2)]
    elif kind in ("pin", "next_to", "not_next_to", "above", *PLACING):
        rooms = names_in(table, kind, count)
    elif kind == "flat":
        listed = len(table[kind]) if isinstance(table[kind], list) else 0
        rooms = names_in(table, kind, max(listed, 2))
    elif kind == "thickness" and "between" in table:
        rooms = names_in(table, "between", 2)
    elif "around" in table:
        rooms = names_in(table, "around", 1)
    pieces = [*(span.piece for span in spans), *(find_room(name, survey).id for name in rooms)]
    length, wall = (
        metres_in(table, key) if key in table.keys() & MAX_METRES else None
        for key in (kind, "outer_wall")
    )
    pose = pose_in(table, survey.piece(pieces[0])) if kind in PLACING else None
    named: Any = kind.replace("_", " ")
    return Constraint(named, tuple(pieces), tuple(spans), length, wall, pose=pose)


def as_table(hint: Constraint, survey: Survey) -> Table:
    """The TOML table that states a constraint on a survey."""
    kind = hint.kind.replace(" ", "_")
    if hint.pose:
        return pose_table(kind, survey.piece(hint.pieces[0]), hint.pose)
    names = [id_of(span, survey) for span in hint.spans] or list(hint.pieces)
    named = names[0] if len(names) == 1 else names
    table: dict[str, Any] = {kind: named}
    if hint.length is not None:
        where = "around" if kind == "perimeter" else "between"
        table = {kind: round(hint.length, 4), where: named or None, "outer_wall": hint.outer_wall}
    return {key: value for key, value in table.items() if value is not None}


def as_lines(hint: Constraint, survey: Survey) -> list[str]:
    """The lines of a hint's TOML table."""
    return lines_of(as_table(hint, survey))


def as_block(hint: Constraint, survey: Survey) -> str:
    """A hint as text that can be pasted at the end of a file of hints."""
    return block_of(as_table(hint, survey))


def in_words(hint: Constraint, survey: Survey) -> str:
    """A hint and where it was given, for a message."""
    if not hint.origin:
        return f'the hint "{sentence_of([as_table(hint, survey)], survey)}"'
    return f"{hint.origin} ({', '.join(as_lines(hint, survey))})"
