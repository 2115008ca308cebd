"""What the names of layers, rooms and storeys mean, by built-in words and an office's profile.

The built-in words, in many languages, are in vocabulary.toml.
"""

import re
import tomllib
import unicodedata
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, cast

from pf_cad.hints import HINT_LAYERS
from pf_cad.overlay.items import COLOURS
from pf_cad.profile import Profile
from pf_cad.strokes import NESTING

__all__ = ["OPENING_ROLES", "Vocabulary", "storey_in"]

OPENING_ROLES = ("door", "window", "opening")  # the roles that are also kinds of Opening
OWN_LAYERS = dict.fromkeys(HINT_LAYERS, "hint")  # the roles of the layers that pfcad writes
OWN_LAYERS |= dict.fromkeys(("PFCAD-CONTENTS", *COLOURS.keys() - set(HINT_LAYERS)), "contents")
LONGEST_WHOLE_WORD = 4  # letters; a longer word also matches inside a compound
PLAIN_LETTERS = str.maketrans("\u0131\u0142\u0111\u00f8", "ildo")  # that have no accent to drop

_OWN_STOREY = re.compile(r"PFCAD-[A-Z]+-STOREY-([\w.-]+)$")


class Vocabulary:
    """The meanings of names: by the profile first, and then by the built-in words.

    A reader makes one with `Vocabulary(options["profile"])`.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._roles: dict[str, str | None] = {}

    def role(self, layer: str) -> str | None:
        """What a layer of this name holds: one of `pf_cad.profile.ROLES`, "hint", or None.

        Of nested layers, the innermost that means anything decides; but no part of a door, a note
        or a piece of furniture is a room or a wall.
        """
        if layer not in self._roles:
            role = None
            for name in layer.split(NESTING):
                inner = self._unnested_role(name)
                if inner and (role in (None, "room", "wall") or inner not in ("room", "wall")):
                    role = inner
            self._roles[layer] = role
        return self._roles[layer]

    def is_in_profile(self, layer: str) -> bool:
        """Whether the profile gives this layer its role, which holds whatever it looks like."""
        return any(map(self._role_in_profile, layer.split(NESTING)))

    def _role_in_profile(self, name: str) -> str | None:
        for role, patterns in self.profile.layers.items():
            if any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in patterns):
                return role
        return None

    def _unnested_role(self, name: str) -> str | None:
        if role := self._role_in_profile(name):
            return role
        name = re.split(r"\$\d+\$|\|", name)[-1]  # less the prefix of an external reference
        name = name.partition("-STOREY-")[0] if _OWN_STOREY.search(name) else name
        if found := OWN_LAYERS.get(name.upper()) or _first_match("layers", name):
            return found
        if kind := self.room_type(name):  # a layer named for a use holds rooms, or else steps
            return "contents" if kind == "stair" else "room"
        return None

    def is_only_a_use(self, layer: str) -> bool:
        """Whether a layer is for rooms only by a name such as `Storage`, as shelves may be."""
        return (
            not self.is_in_profile(layer)
            and "room" not in roles_named_in(layer)
            and "PFCAD-" not in layer
        )

    def room_type(self, name: str) -> str | None:
        """The one of `pf_cad.model.ROOM_TYPES` that a name speaks of, or None."""
        for kind, names in self.profile.rooms.items():
            if any(f" {_normalised(own)} " in f" {_normalised(name)} " for own in names):
                return kind
        return _first_match("rooms", name)


@lru_cache(maxsize=4096)
def storey_in(name: str) -> str | None:
    """The storey that a label, layer or file name speaks of, such as "1" for "First floor"."""
    if own := _OWN_STOREY.search(name):
        return own[1]
    return _storey("storeys", name)


def storey_in_title(text: str) -> str | None:
    """The storey that a text is the title of, and does not merely mention."""
    return None if is_remark(text) else storey_in(text)


def is_remark(text: str) -> bool:
    """Whether a text says something of a place, as "tiles to kitchen" does, and so names none."""
    return bool(_first_match("remarks", text))


def storey_mark_in(name: str) -> str | None:
    """The storey that a short form stands for, as in `GF_Hall`."""
    return _storey("storey_marks", name)


def _storey(table: str, name: str) -> str | None:
    for storey, pattern in _patterns(table).items():
        if found := pattern.search(_normalised(name)):
            return str(int(found[found.lastindex or 0])) if storey == "numbered" else storey
    return None


@lru_cache(maxsize=4096)
def roles_named_in(layer: str) -> frozenset[str]:
    """Every role that a layer's name speaks of, as `A-DOOR-IDEN` does of doors and annotation."""
    words = _normalised(layer)
    return frozenset(role for role, form in _patterns("layers").items() if form.search(words))


def holds_doors_and_windows(layer: str) -> bool:
    """Whether a layer's name speaks of both doors and windows."""
    return roles_named_in(layer) >= {"door", "window"}


def kind_in(name: str) -> str | None:
    """The key of the table [kinds] whose word is in a layer's or file's name, if any."""
    return _first_match("kinds", name)


def shaft_in(name: str) -> str | None:
    """The kind of shaft that a room's name speaks of: "lift", "duct", or None."""
    return _first_match("shafts", name)


def operation_in(name: str) -> Literal["slides", "folds"] | None:
    """How a door opens, if a name, such as that of its block, says that it slides or folds."""
    return cast(Literal["slides", "folds"] | None, _first_match("operations", name))


def view_in(title: str) -> str | None:
    """The kind of view that a title speaks of, such as "section"."""
    return _first_match("views", title)


@cache
def _patterns(table: str) -> dict[str, re.Pattern[str]]:
    """A regular expression for each key of a table in vocabulary.toml."""

    def expression(word: str) -> str:
        if table in ("storeys", "storey_marks", "remarks"):
            return rf"\b{word}\b"
        word = _normalised(word)
        if not word.isascii():  # such scripts inflect their words, or do not space them
            return word
        return word if len(word) > LONGEST_WHOLE_WORD else rf"(?<![a-z]){word}e?[sn]?(?![a-z])"

    text = Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8")
    entries = tomllib.loads(text)[table].items()
    return {key: re.compile("|".join(map(expression, words))) for key, words in entries}


def _normalised(name: str) -> str:
    """The words of a name, in lower case, without accents, and a space apart."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    bare = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    bare = bare.translate(PLAIN_LETTERS)
    return re.sub(r"[\W_]+", " ", bare).strip()


@lru_cache(maxsize=16384)
def _first_match(table: str, name: str) -> str | None:
    """The first key of a table that has a word in this name."""
    words = _normalised(name)
    return next((key for key, pattern in _patterns(table).items() if pattern.search(words)), None)
