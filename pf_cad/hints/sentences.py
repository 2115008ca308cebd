"""A hint as a sentence, for people who never see its TOML."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from pf_cad.errors import InputError
from pf_cad.hints.ids import find_room
from pf_cad.hints.values import Table, kind_of
from pf_cad.model import Piece, Survey

__all__ = ["rooms_in", "sentence_of", "titles_of"]

MOST_NAMED = 3  # rooms in one sentence
KEY_OF_IDS = {"storey": "of", "thickness": "between", "distance": "between", "perimeter": "around"}
SENTENCES = {
    "pin": "{all} stays where it is drawn",
    "join": "{0} is joined to {1}",
    "next_to": "{0} is next to {1}",
    "not_next_to": "{0} is not next to {1}",
    "outside": "{0} leads outside",
    "flat": "{all} are one flat",
    "above": "{0} is above {1}",
    "thickness": "The wall between {all} is {value} thick",
    "distance": "{0} is {value} from {1}",
    "perimeter": "The perimeter is {value}",
    "place": "You placed {all}",
    "lock": "You locked {all}",
    "aside": "You set {all} aside",
    "storey": "You put {all} on storey {value}",
    "door": "You added a door to {0}",
    "not_a_door": "You struck out {0}",
    "not_a_room": "You struck out {all}",
}


def titles_of(survey: Survey) -> dict[str, str]:
    """A short title for each piece, by its id: its name, or its file's, if no other has that."""
    names = Counter(piece.name for piece in survey.pieces)
    files = Counter((piece.name, piece.source) for piece in survey.pieces)

    def title(piece: Piece) -> str:
        if not piece.name or names[piece.name] == 1:
            return piece.name or piece.id
        file = piece.id.rpartition(":")[0]
        tells_more = file.casefold().startswith(piece.name.casefold())
        return file if tells_more and files[piece.name, piece.source] == 1 else piece.label

    return {piece.id: title(piece) for piece in survey.pieces}


def rooms_in(table: Table, survey: Survey) -> list[str]:
    """The ids of the survey's pieces that a hint's table names, itself or by a door or corner."""
    return [piece.id for piece, _ in _named(table, survey)]


def sentence_of(tables: Sequence[Table], survey: Survey) -> str:
    """What a hint says, or what several of one kind say of one room each."""
    kind, first = kind_of(tables[0])
    named = [each for table in tables for each in _named(table, survey)]
    of_rooms = titles_of(survey)
    titles = [_title(of_rooms[piece.id], "" if kind == "door" else part) for piece, part in named]
    if len(titles) > MOST_NAMED + 1:
        titles[MOST_NAMED:] = [f"{len(titles) - MOST_NAMED} more"]
    listed = " and ".join(filter(None, (", ".join(titles[:-1]), *titles[-1:])))
    value = f"{first[kind]:g} m" if isinstance(first[kind], float) else first[kind]
    sentence = SENTENCES[kind].format(*titles, "?", "?", all=listed or "rooms", value=value)
    return sentence[0].upper() + sentence[1:] if named and named[0][1] else sentence


def _named(table: Table, survey: Survey) -> list[tuple[Piece, str]]:
    """Each piece that a table names, with the number of its door or corner, such as "d2"."""
    kind, table = kind_of(table)
    names, found = table.get(KEY_OF_IDS.get(kind, kind), []), []
    for name in map(str, names if isinstance(names, list) else [names]):
        for room, part in ((name, ""), name.rpartition("/")[::2]):
            with suppress(InputError):
                found.append((find_room(room, survey), part.strip().lower()))
                break
    return found


def _title(room: str, part: str) -> str:
    return f"{'door' if part[0] == 'd' else 'corner'} {part[1:]} of {room}" if part else room
