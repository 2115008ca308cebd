"""Loading hints from TOML files, and from texts in a drawing."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pf_cad.errors import InputError, counted
from pf_cad.files import read_toml
from pf_cad.hints import TEXT_LAYER, hint_layer
from pf_cad.hints.notation import from_table
from pf_cad.model import Constraint, Note, Survey

HINTS_VERSION = 1
KEPT_FROM = "  # from "  # ends the text by which an output keeps a hint from a file


def hints_file_for(given: Path) -> Path:
    """The file of hints that is read with this input when the user names none."""
    return given / "hints.toml" if given.is_dir() else given.with_suffix(".hints.toml")


def with_hints(survey: Survey, files: Sequence[Path]) -> Survey:
    """The survey with the hints of these files, and those written in its drawings.

    A file replaces the hints that an earlier output kept from a file of that name.
    """
    replaced = {path.name for path in files}
    hints = list(survey.constraints)
    hints += [hint for hint in _from_texts(survey) if hint.file not in replaced]
    notes = []
    for path in files:
        own = list(_from_file(path, survey))
        hints += own
        notes.append(Note("hints", f"{path.name}: {counted(len(own), 'hint')} read"))
    return replace(survey, constraints=tuple(hints), notes=(*survey.notes, *notes))


def _from_file(path: Path, survey: Survey) -> Iterator[Constraint]:
    number = 0
    for key, tables in read_toml(path, HINTS_VERSION).items():
        if key.lower() != "hint" or not isinstance(tables, list):
            raise InputError(f"{path}: {key} stands outside a hint; start each with [[hint]]")
        for table in tables:
            number += 1
            hint = _parsed(table, survey, f"{path.name}, hint {number}")
            yield replace(hint, file=path.name)


def _from_texts(survey: Survey) -> Iterator[Constraint]:
    for number, source in enumerate(survey.sources):
        for label in source.labels:
            if hint_layer(label.layer) != TEXT_LAYER:
                continue
            origin = f"{source.path.name}, text {label.entity} on {TEXT_LAYER}"
            text, _, file = " ".join(label.text.split()).partition(KEPT_FROM[1:])
            try:
                table = tomllib.loads(f"hint = {{{text}}}")["hint"]
            except (ValueError, RecursionError) as error:
                cure = 'write it like next_to = ["Hall", "Bath"], or move it to another layer'
                raise InputError(f"{origin}: is not a hint; {cure}") from error
            hint = _parsed(table, survey, origin)
            yield replace(hint, file=file) if file else replace(hint, drawn=(number, label.entity))


def _parsed(table: Any, survey: Survey, origin: str) -> Constraint:
    """The hint of a TOML table. `origin` says where it stands, and starts any error."""
    try:
        if not isinstance(table, dict):
            raise InputError("is not a table; start each hint with [[hint]]")
        return replace(from_table(table, survey), origin=origin)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from error
