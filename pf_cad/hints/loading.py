"""Loading hints from TOML files, and from texts in a drawing."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pf_cad.errors import InputError, counted
from pf_cad.files import checksum_of, read_toml
from pf_cad.hints import TEXT_LAYER, hint_layer
from pf_cad.hints.amendments import AMENDMENTS, amended
from pf_cad.hints.ids import find_room
from pf_cad.hints.notation import from_table
from pf_cad.hints.places import start_in
from pf_cad.hints.values import Table, kind_of, names_in
from pf_cad.model import Note, Placement, Survey

HINTS_VERSION = 1
KEPT_FROM = "  # from "  # ends the text by which an output keeps a hint from a file
CORRECTIONS = "review.hints.toml"  # ends the name of the file of hints that `pfcad review` saves


class Statement(NamedTuple):
    """A hint as it was written, before its ids are looked up."""

    table: Table
    origin: str = ""  # where it stands, which starts any error
    file: str = ""  # as in `Constraint`
    drawn: tuple[int, str] | None = None


def hints_file_for(given: Path) -> Path:
    """The file of hints that is read with this input when the user names none."""
    return given / "hints.toml" if given.is_dir() else given.with_suffix(".hints.toml")


def corrections_file_for(inputs: Sequence[Path], hints: Path | None) -> Path:
    """The file in which `pfcad review` saves the hints for these inputs, and any named `hints`.

    A job of several inputs has one of its own, so that a job of the first alone does not read it.
    """
    if hints and hints.name.endswith(CORRECTIONS):
        return hints
    beside = hints or hints_file_for(inputs[0])
    parts = [beside.stem.removesuffix("hints").removesuffix("."), CORRECTIONS]
    if len(inputs) > 1:
        parts.insert(1, checksum_of(" ".join(sorted(path.name for path in inputs))))
    return beside.with_name(".".join(filter(None, parts)))


def statements_of(survey: Survey, files: Sequence[Path]) -> list[Statement]:
    """The hints that are written in a survey's drawings, and then those of these files.

    A file replaces the hints that an earlier output kept from a file of that name. Any saved
    corrections replace all that were kept.
    """
    replaced = tuple(path.name for path in files)
    has_corrections = any(name.endswith(CORRECTIONS) for name in replaced)
    found = [
        each
        for each in _from_texts(survey)
        if each.file not in replaced and not (has_corrections and each.file.endswith(CORRECTIONS))
    ]
    return found + [each for path in files for each in _from_file(path)]


def file_notes(statements: Sequence[Statement], files: Sequence[Path]) -> Iterator[Note]:
    """A note for each file, with the number of its hints. A plan to start from is not counted."""
    for path in files:
        count = sum(each.file == path.name and "start" not in each.table for each in statements)
        yield Note("hints", f"{path.name}: {counted(count, 'hint')} read")


def with_hints(survey: Survey, statements: Iterable[Statement]) -> Survey:
    """The survey with these hints. Amendments come first, since others may name their doors."""
    others, hints, starts = [], [], list[Placement]()
    for each in statements:
        with _stating(each):
            kind, table = kind_of(each.table)
            if kind not in AMENDMENTS:
                others.append((kind, each._replace(table=table)))
            elif (changed := amended(survey, kind, table)) is not survey:
                *earlier, last = changed.amendments
                last = replace(last, file=each.file, drawn=each.drawn)
                survey = replace(changed, amendments=(*earlier, last))
    for kind, each in others:
        with _stating(each):
            if kind == "start":
                starts += _starts(each.table, survey)
            else:
                hint = from_table(each.table, survey)
                hints.append(replace(hint, origin=each.origin, file=each.file, drawn=each.drawn))
    return replace(survey, constraints=(*survey.constraints, *hints), starts=tuple(starts))


def _starts(table: Table, survey: Survey) -> list[Placement]:
    """The start of a room, or none if the room has been deleted since."""
    (name,), pieces = names_in(table, "start", 1), []
    with suppress(InputError):
        pieces.append(find_room(name, survey))
    return [start_in(table, piece) for piece in pieces]


@contextmanager
def _stating(statement: Statement) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not statement.origin:
            raise
        raise InputError(f"{statement.origin}: {error}") from error


def _from_file(path: Path) -> Iterator[Statement]:
    number = 0
    for key, tables in read_toml(path, HINTS_VERSION).items():
        if key.lower() != "hint" or not isinstance(tables, list):
            raise InputError(f"{path}: {key} stands outside a hint; start each with [[hint]]")
        for table in tables:
            number += 1
            origin = f"{path.name}, hint {number}"
            if not isinstance(table, dict):
                raise InputError(f"{origin}: is not a table; start each hint with [[hint]]")
            yield Statement(table, origin, path.name)


def _from_texts(survey: Survey) -> Iterator[Statement]:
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
            yield Statement(table, origin, file, None if file else (number, label.entity))
