"""The surveys of several files as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pf_cad.model import Constraint, Entry, Note, Piece, Source, Survey


def merge_surveys(parts: Sequence[Survey], prefixes: Sequence[str]) -> Survey:
    """Each part's ids get its prefix, so that they stay unique."""
    if len(parts) == 1:
        return parts[0]
    renamed, sources = [], list[Source]()
    for part, prefix in zip(parts, prefixes, strict=True):
        renamed.append(_renamed(part, f"{prefix}:", first_source=len(sources)))
        sources += part.sources
    return Survey(
        tuple(chain(*(part.pieces for part in renamed))),
        tuple(sources),
        tuple(chain(*(part.constraints for part in renamed))),
        (*chain(*(part.notes for part in renamed)), *_left_out(sources)),
        account=tuple(chain(*(part.account for part in renamed))),
    )


def _left_out(sources: Sequence[Source]) -> Iterator[Note]:
    """A writer edits the first file of its format, and copies only the plan from the others."""
    formats = set[str]()
    for source in sources:
        for extra in source.extras if source.format in formats else ():
            yield Note("left-out", f"{source.name}: its {extra} is left out of the plan")
        formats.add(source.format)


def _renamed(part: Survey, prefix: str, first_source: int) -> Survey:
    """One file's survey, with names that stay unique beside those of other files."""

    def ids(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(prefix + name for name in names)

    def piece(old: Piece) -> Piece:
        group = old.group and prefix + old.group
        return replace(old, id=prefix + old.id, group=group, source=first_source + old.source)

    def constraint(old: Constraint) -> Constraint:
        spans = tuple(replace(span, piece=prefix + span.piece) for span in old.spans)
        drawn = old.drawn and (first_source + old.drawn[0], old.drawn[1])
        return replace(old, pieces=ids(old.pieces), spans=spans, drawn=drawn)

    def note(old: Note) -> Note:
        entities = tuple((first_source + number, entity) for number, entity in old.entities)
        message = f"{part.sources[0].name}: {old.message}"
        return replace(old, message=message, pieces=ids(old.pieces), entities=entities)

    def entry(old: Entry) -> Entry:
        source = first_source + (old.source or 0)
        return replace(old, piece=old.piece and prefix + old.piece, source=source)

    return Survey(
        tuple(map(piece, part.pieces)),
        part.sources,
        tuple(map(constraint, part.constraints)),
        tuple(map(note, part.notes)),
        account=tuple(map(entry, part.account)),
    )
