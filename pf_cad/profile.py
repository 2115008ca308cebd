"""An office's profile: a TOML file that gives its own names, title block and options."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pf_cad.errors import InputError
from pf_cad.files import read_toml
from pf_cad.model import METRES_PER_UNIT, ROOM_TYPES
from pf_cad.sheets import TITLE_FIELDS

__all__ = ["ROLES", "Profile"]

PROFILE_VERSION = 1
ROLES = ("room", "wall", "door", "opening", "window", "contents", "annotation")  # of layers


@dataclass(frozen=True)
class Profile:
    """An office's own names for layers, rooms and files. `Profile()` has none.

    A reader gets the user's as `options["profile"]`. Patterns are shell wildcards, in any case.
    """

    layers: Mapping[str, list[str]] = field(default_factory=dict)  # a role's layer patterns
    rooms: Mapping[str, list[str]] = field(default_factory=dict)  # a room type's names
    units: Mapping[str, list[str]] = field(default_factory=dict)  # a unit's file patterns
    options: Mapping[str, Any] = field(default_factory=dict)  # with `title_client` and the like

    @classmethod
    def load(cls, path: Path) -> "Profile":
        """The profile in a TOML file. Raises InputError if it has an unknown key or a bad value."""
        keys: dict[str, Collection[str]] = {
            "layers": ROLES,
            "rooms": ROOM_TYPES,
            "units": METRES_PER_UNIT,
        }
        tables = _checked_table(read_toml(path, PROFILE_VERSION), [*keys, "options", "title"], path)
        title = _checked_table(tables.pop("title", {}), TITLE_FIELDS, path)
        options = {
            key.lstrip("-").replace("-", "_"): value
            for key, value in _checked_table(tables.pop("options", {}), None, path).items()
        }
        for key, value in title.items():  # an address may be a list of lines, and a date a date
            options[f"title_{key}"] = "\n".join(
                map(str, value if isinstance(value, list) else [value])
            )
        lists = {name: _name_lists(table, keys[name], path) for name, table in tables.items()}
        return cls(**lists, options=options)

    def units_of(self, path: Path) -> str | None:
        """The units of the first pattern that matches a file's name, if any."""
        name = normalize("NFC", path.name).casefold()
        for units, patterns in self.units.items():
            if any(fnmatchcase(name, normalize("NFC", each).casefold()) for each in patterns):
                return units
        return None


def _checked_table(table: object, keys: Collection[str] | None, path: Path) -> dict[str, Any]:
    """The table with its keys in lower case. All must be among `keys`, if there are any."""
    if not isinstance(table, dict):
        raise InputError(f"{path}: {table!r} stands where a table should; see docs/drawings.md")
    if keys and (unknown := [key for key in table if key.lower() not in keys]):
        raise InputError(f"{path}: {unknown[0]} means nothing here; use {', '.join(keys)}")
    return {key.lower(): value for key, value in table.items()}


def _name_lists(table: object, keys: Collection[str], path: Path) -> dict[str, list[str]]:
    """The table with a list of names under each key, where one name may have stood alone."""
    lists = {
        k: v if isinstance(v, list) else [v] for k, v in _checked_table(table, keys, path).items()
    }
    for key, values in lists.items():
        if not all(isinstance(value, str) for value in values):
            raise InputError(f"{path}: {key} must be a list of names; put each in quotes")
    return lists
