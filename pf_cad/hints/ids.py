"""The ids of rooms, doors and corners, which are the same in drawings, reports and hints."""

import re
import unicodedata
from contextlib import suppress
from itertools import count

from pf_cad.errors import InputError
from pf_cad.model import Piece, Span, Survey

__all__ = ["corners_of", "door_ids"]

MAX_LISTED_ROOMS = 8  # in one message
_PART = re.compile(r"(?P<room>.+?)\s*/\s*(?P<kind>[dc])\s*(?P<number>\d{1,6})", re.IGNORECASE)


def doors_of(piece: Piece) -> dict[str, Span]:
    """A piece's doors and open-plan boundaries, by their ids, such as `3/d1`."""
    doors = [(index, o) for index, o in enumerate(piece.openings) if o.kind != "window"]
    numbers = (number for number in count(1) if number not in piece.struck_doors)
    return {
        f"{piece.id}/d{number}": Span(piece.id, opening.start, opening.end, index)
        for number, (index, opening) in zip(numbers, doors, strict=False)
    }


def door_ids(piece: Piece) -> dict[int | None, str]:
    """The id of each door and open-plan boundary, such as `3/d1`, by its index in `openings`."""
    return {door.opening: name for name, door in doors_of(piece).items()}


def corners_of(piece: Piece) -> dict[str, Span]:
    """A piece's corners by their ids, such as `3/c1`."""
    return {f"{piece.id}/c{n}": Span(piece.id, p, p) for n, p in enumerate(piece.outline, 1)}


def id_of(span: Span, survey: Survey) -> str:
    """The id of a door or a corner."""
    piece = survey.piece(span.piece)
    parts = corners_of(piece) if span.opening is None else doors_of(piece)
    return next(name for name, each in parts.items() if each == span)


def find_room(name: str, survey: Survey) -> Piece:
    """The room with this id, or with this name if no other has it. Raises InputError.

    Case does not count, and the file's name before an id may be left out.
    """
    with suppress(KeyError):
        return survey.piece(name)
    wanted = _folded(name)
    for found in (
        [piece for piece in survey.pieces if _folded(piece.id) == wanted],
        [piece for piece in survey.pieces if _folded(piece.name) == wanted],
        [piece for piece in survey.pieces if _folded(piece.id).endswith(f":{wanted}")],
    ):
        if len(found) > 1:
            ids = ", ".join(piece.id for piece in found[:MAX_LISTED_ROOMS])
            raise InputError(f"{name} could be any of the rooms {ids}; give the id")
        if found and wanted:
            return found[0]
    raise InputError(f"no room is called {name}; `pfcad inspect` lists the ids")


def _folded(name: str) -> str:
    """A name in one case, spacing and Unicode form: macOS spells ü as two characters."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def find_door(name: str, survey: Survey) -> Span:
    """The door named as `ROOM/d1`. Raises InputError if there is none."""
    return _find_part(name, "door", survey)


def find_corner(name: str, survey: Survey) -> Span:
    """The corner named as `ROOM/c1`. Raises InputError if there is none."""
    return _find_part(name, "corner", survey)


def names_corner(name: str) -> bool:
    """Whether a name has the form of a corner's id."""
    return bool((match := _PART.fullmatch(name.strip())) and match["kind"].lower() == "c")


def _find_part(name: str, kind: str, survey: Survey) -> Span:
    match = _PART.fullmatch(name.strip())
    if not match or match["kind"].lower() != kind[0]:
        raise InputError(f"{name} is not a {kind}; write one as ROOM/{kind[0]}1")
    piece = find_room(match["room"], survey)
    parts = (doors_of if kind == "door" else corners_of)(piece)
    if kind == "door" and int(match["number"]) in piece.struck_doors:
        raise InputError(f"another hint strikes out {name}; take one out")
    if not (part := parts.get(f"{piece.id}/{kind[0]}{int(match['number'])}")):
        cure = "`pfcad inspect --picture` shows them"
        raise InputError(f"there is no {name}, as {piece.label} has {len(parts)} {kind}s; {cure}")
    return part
