"""Reading a field book as a survey. Its rooms are set out apart, each with its first wall level."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pf_cad.account import Ledger
from pf_cad.errors import InputError, naming
from pf_cad.geometry import as_complex, as_point
from pf_cad.hooks import Options
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import Constraint, Note, Piece, Pose, Span, Survey, note_on
from pf_cad.recognise.known import survey_of
from pf_cad.recognise.vocabulary import Vocabulary
from pf_cad.strokes import Label
from pf_cad_plugins.common.cells import words_in
from pf_cad_plugins.formats.fieldbook.book import Gatherer, key_of, stated_units
from pf_cad_plugins.formats.fieldbook.entries import Lengths
from pf_cad_plugins.formats.fieldbook.pages import pages_of
from pf_cad_plugins.formats.fieldbook.room import Room, room_of
from pf_cad_plugins.formats.fieldbook.words import OUTSIDE

BETWEEN_ROOMS = 3.0  # metres
LABEL_HEIGHT = 0.1  # metres, of a fitting's name
MOST_LISTED = 12  # rooms in the note on misclosures


def read_book(path: Path, options: Options) -> Survey:
    """The survey of a field book. A room that cannot close is questioned, if others can."""
    with naming(path):
        pages, ledger = pages_of(path, options["encoding"]), Ledger("rows")
        listed = Gatherer(pages, Vocabulary(options["profile"]), ledger).rooms
        if len(listed) > MOST_ROOMS:
            raise InputError(f"has over {MOST_ROOMS} rooms; split it")
        entries = [entry for room in listed for entry in room.entries]
        heights = [replace(room.entries[0], fields=room.fields, features=[]) for room in listed]
        lengths = Lengths(entries + heights, options["units"], stated_units(pages))
        rooms, failures, unordered = list[Room](), list[str](), list[Piece]()
        for number, each in enumerate(listed, 1):
            order = each.order or options["wall_order"]
            try:
                rooms.append(room_of(str(number), each, order == "clockwise", lengths, ledger))
            except InputError as error:
                is_located = str(error).startswith("on ")
                failures.append(str(error) if is_located else f"{each.name or 'the room'} {error}")
                places = (entry.place for entry in each.entries)
                ledger.question(places, f"make no room ({failures[-1]})", code="not-a-room")
                continue
            if not order and rooms[-1].is_handed:
                unordered.append(rooms[-1].piece)
        if failures and not rooms:
            raise InputError(failures[0])
        _set_out(rooms)
        hints = tuple(_hints(rooms, path, ledger))
        survey = survey_of(
            [path],
            [room.piece for room in rooms],
            notes=list(_notes(rooms, bool(unordered))),
            contents=[line for room in rooms for line in room.lines],
            units=lengths.units,
            account=ledger.entries(),
        )
    source = survey.sources[0]
    labels = tuple(_labels(rooms, survey))
    return replace(survey, constraints=hints, sources=(replace(source, labels=labels),))


def _set_out(rooms: Sequence[Room]) -> None:
    """Move the rooms into rows, clear of each other."""
    x = y = depth = 0.0
    for number, room in enumerate(rooms):
        if number % math.ceil(len(rooms) ** 0.5) == 0 and number:
            x, y, depth = 0.0, y + depth + BETWEEN_ROOMS, 0.0
        low, high = np.min(room.piece.outline, 0), np.max(room.piece.outline, 0)
        shift = complex(x - low[0], y - low[1])
        room.piece = room.piece.moved(Pose(shift.real, shift.imag))
        room.lines = [line + shift for line in room.lines]
        x, depth = x + high[0] - low[0] + BETWEEN_ROOMS, max(depth, high[1] - low[1])


def _labels(rooms: Sequence[Room], survey: Survey) -> Iterator[Label]:
    """The names of the fittings, each as part of its outline's entity."""
    first, (source,) = 0, survey.sources
    for room in rooms:
        for line, text in room.labels.items():
            outline = source.strokes[first + line]
            middle = as_point(as_complex(outline.points[:4]).mean())
            yield Label(outline.entity, text, middle, height=LABEL_HEIGHT / source.metres_per_unit)
        first += len(room.lines)


def _hints(rooms: Sequence[Room], path: Path, ledger: Ledger) -> Iterator[Constraint]:
    """The hints of the doors that say where they lead."""
    named: dict[tuple[str | None, str], list[Room]] = {}
    for room in rooms:
        named.setdefault((room.piece.storey, key_of(room.piece.name)), []).append(room)

    questioned = {item for each in ledger.entries() if each.fate != "used" for item in each.items}

    def span(room: Room, index: int) -> Span:
        opening = room.piece.openings[index]
        return Span(room.piece.id, opening.start, opening.end, index)

    def leading(room: Room, other: Room) -> list[int]:
        return [n for n, to in room.leads.items() if key_of(to.text) == key_of(other.piece.name)]

    for room in rooms:
        for index, to in room.leads.items():
            origin, others = (
                f"{to.place} of {path.name}",
                named.get((room.piece.storey, key_of(to.text)), []),
            )
            if len(others) == 1 and (other := others[0]) is not room:
                ids, back = (room.piece.id, other.piece.id), leading(other, room)
                if len(back) != 1 or len(leading(room, other)) != 1:
                    yield Constraint("next to", ids, origin=origin)
                elif int(ids[0]) < int(ids[1]):
                    yield Constraint(
                        "join", ids, (span(room, index), span(other, back[0])), origin=origin
                    )
            elif set(words_in(to.text)) & set(OUTSIDE.split()):
                yield Constraint("outside", (room.piece.id,), (span(room, index),), origin=origin)
            elif len(rooms) > 1 and to.place not in questioned:
                cause = "lead a door to no one room of this book, and so give no hint"
                ledger.ignore([to.place], cause)


def _notes(rooms: Sequence[Room], is_unordered: bool) -> Iterator[Note]:
    if is_unordered:
        cause = (
            "the walls were taken as listed anticlockwise, and the other way would mirror each room"
        )
        cure = "write clockwise or anticlockwise in the book, or give --wall-order"
        yield Note("wall-order", f"{cause}; {cure}", review=True)
    for room in rooms:
        if room.closure.doubt:
            yield note_on([room.piece], "misclosure", room.closure.doubt)
        if room.closure.remark:
            yield note_on([room.piece], "misclosure", room.closure.remark, review=False)
    adjusted = [r for r in rooms if r.closure.misclosure >= 0.0005 and not r.closure.doubt]
    if adjusted:
        adjusted.sort(key=lambda room: -room.closure.misclosure)
        figures = (
            f"{r.piece.name or 'room ' + r.piece.id} {r.closure.misclosure * 1000:.0f} mm"
            for r in adjusted[:MOST_LISTED]
        )
        rest = (
            f", and less in {len(adjusted) - MOST_LISTED} more"
            if len(adjusted) > MOST_LISTED
            else ""
        )
        yield Note("misclosure", f"misclosures that were adjusted: {', '.join(figures)}{rest}")
