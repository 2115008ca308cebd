"""The corners of a listed room, the measurements between them, and the wall of each entry."""

import math
import re
from string import ascii_uppercase
from typing import NamedTuple

from pf_cad.errors import InputError
from pf_cad.limits import MOST_WALLS
from pf_cad_plugins.formats.fieldbook.book import ListedRoom, corners_in
from pf_cad_plugins.formats.fieldbook.entries import Entry, Lengths, degrees_in
from pf_cad_plugins.formats.fieldbook.traverse import Measure

Ends = tuple[int, int]  # the corners of a line, in the order in which it names them


class Figure(NamedTuple):
    """A room as its book gives it."""

    names: list[str]  # of its corners, in the order of the walk
    measures: list[Measure]
    walls: list[tuple[Entry, Ends | None]]  # each entry, with the wall that it is about
    unmeasured: list[int]  # walls


def figure_of(room: ListedRoom, lengths: Lengths) -> Figure:
    """The figure of a room. Raises InputError if it has too few walls, or too many."""
    listed = room.walls
    if not listed:
        raise InputError("has no length; add it")
    is_sized = "width" in listed[0].fields
    names, ends = ([], {}) if is_sized else _by_corners(room)
    if not names:
        names, ends = _in_order(room, is_sized)
    count = len(names)
    if count > MOST_WALLS:
        raise InputError(f"has over {MOST_WALLS} walls; give it as two rooms, or draw it")

    measures, walls, last = dict[tuple[object, ...], Measure](), [], None

    def add(corners: tuple[int, ...], value: float | None, place: str, name: str = "") -> None:
        if value:
            name = name or "-".join(names[n] for n in corners)
            if len(corners) == 2 and (corners[0] - corners[1]) % count == 1:
                corners = corners[::-1]
            measures.setdefault((corners, value), Measure(corners, value, name, place))

    for entry in room.entries:
        own = ends.get(id(entry))
        is_wall = own is not None and (own[1] - own[0]) % count in (1, count - 1)
        last = own if is_wall or entry.text("wall") else last
        walls.append((entry, last if is_wall or own is None else None))
        if is_sized and "width" in entry.fields:
            add((0, 1), lengths.of(entry.fields, "length"), entry.place, "the length")
            add((1, 2), lengths.of(entry.fields, "width"), entry.place, "the width")
        elif own:
            label = entry.text("wall")
            name = label if corners_in(label) else f"wall {label or own[0] + 1}"
            add(own, lengths.of(entry.fields, "length"), entry.place, name)
        start, end = last or (0, 1)
        add((start, (2 * end - start) % count), lengths.of(entry.fields, "diagonal"), entry.place)
        if "angle" in entry.fields:
            add((start,), math.radians(degrees_in(entry.fields["angle"])), entry.place)

    found = list(measures.values())
    sides = {
        m.corners[0]: m
        for m in found
        if not m.is_angle and (m.corners[1] - m.corners[0]) % count == 1
    }
    if count == 4 and sides.keys() == {0, 1}:  # a rectangle
        found += [sides[n]._replace(corners=(n + 2, (n + 3) % 4)) for n in (0, 1)]
        return Figure(names, found, walls, [])
    unmeasured = [n for n in range(count) if n not in sides]
    if count < 3 or len(unmeasured) > 1:
        missing = " and ".join(f"{names[n]}-{names[(n + 1) % count]}" for n in unmeasured[:2])
        raise InputError(
            f"has no length for {missing}; add it"
            if count > 2
            else "has too few walls; list them all"
        )
    return Figure(names, found, walls, unmeasured)


def _by_corners(room: ListedRoom) -> tuple[list[str], dict[int, Ends]]:
    """The corners that walls such as AB name, and each entry's two, by its id; or nothing."""
    pairs = {id(entry): corners_in(entry.text("wall")) for entry in room.entries}
    named = [pairs[id(entry)] for entry in room.walls]
    corners = {corner for pair in named if pair for corner in pair}
    if not all(named) or corners <= set("NESW"):  # NE and SW are walls, not corners
        return [], {}
    names = sorted(corners, key=lambda name: (re.sub(r"\d", "", name), len(name), name))
    if len(named) == 2 and len(names) == 3:
        names.append(next(each for each in ascii_uppercase if each not in names))
    steps = [(names.index(b) - names.index(a)) % len(names) for a, b in filter(None, named)]
    if steps.count(len(names) - 1) > steps.count(1):  # walked against the order of the letters
        names = [names[0], *names[:0:-1]]
    return names, _ends(names, pairs)


def _ends(names: list[str], pairs: dict[int, tuple[str, str] | None]) -> dict[int, Ends]:
    return {
        key: (names.index(pair[0]), names.index(pair[1]))
        for key, pair in pairs.items()
        if pair and pair[0] != pair[1] and {*pair} <= {*names}
    }


def _in_order(room: ListedRoom, is_sized: bool) -> tuple[list[str], dict[int, Ends]]:
    """The corners of walls that are only listed, lettered from A, and each entry's two."""
    numbers, labels = dict[int, int](), dict[str, int]()
    for entry in () if is_sized else room.walls:
        label = entry.text("wall").casefold()
        is_diagonal = (
            corners_in(label) and len(label) > 1 and not corners_in(room.walls[0].text("wall"))
        )
        if not is_diagonal:
            numbers[id(entry)] = labels.setdefault(label or entry.place, len(labels))
    count = 4 if is_sized or len(labels) == 2 else len(labels)
    names = [ascii_uppercase[n] if count <= 26 else str(n + 1) for n in range(count)]
    labels = {str(n + 1): n for n in range(count)} | labels
    for entry in room.entries:
        if (label := entry.text("wall").casefold()) in labels:
            numbers.setdefault(id(entry), labels[label])
    pairs = {id(entry): corners_in(entry.text("wall")) for entry in room.entries}
    numbered = _ends([str(n + 1) for n in range(count)], pairs)
    return names, numbered | _ends(names, pairs) | {
        key: (n, (n + 1) % count) for key, n in numbers.items()
    }
