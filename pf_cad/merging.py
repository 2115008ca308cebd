"""The surveys of several files as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pf_cad.model import Constraint, Note, Piece, Source, Survey, note_on


def merge_surveys(parts: list[Survey]) -> Survey:
    if len(parts) == 1:
        return _settle_storeys(parts[0])
    stems = [part.sources[0].path.stem for part in parts]
    merged = Survey(())
    for number, (part, stem) in enumerate(zip(parts, stems, strict=True), 1):
        prefix = f"{stem}:" if stems.count(stem) == 1 else f"{stem}-{number}:"
        part = _renamed(part, prefix, first_source=len(merged.sources))
        merged = Survey(
            merged.pieces + part.pieces,
            merged.sources + part.sources,
            merged.constraints + part.constraints,
            merged.notes + part.notes,
        )
    return _settle_storeys(replace(merged, notes=(*merged.notes, *_left_out(merged.sources))))


def _settle_storeys(survey: Survey) -> Survey:
    """Rooms of no known storey join the only one that is named, or else stay apart."""
    named = {piece.storey for piece in survey.pieces if piece.storey}
    unknown = [piece for piece in survey.pieces if not piece.storey]
    if not named or not unknown:
        return survey
    guess = "kept apart from the others"
    if len(named) == 1:
        (only,) = named
        guess = f"taken to be on storey {only}"
        survey = replace(survey, pieces=tuple(replace(p, storey=only) for p in survey.pieces))
    cause = f"on no named storey, so {guess}; name it in their files or layers"
    return replace(survey, notes=(*survey.notes, note_on(unknown, "guessed-storey", cause)))


def _left_out(sources: Sequence[Source]) -> Iterator[Note]:
    """A writer edits the first file of its format, and copies only the plan from the others."""
    for number, source in enumerate(sources):
        if any(earlier.format == source.format for earlier in sources[:number]):
            for extra in source.extras:
                yield Note("left-out", f"{source.path.name}: its {extra} is left out of the plan")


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
        message = f"{part.sources[0].path.name}: {old.message}"
        return replace(old, message=message, pieces=ids(old.pieces))

    return Survey(
        tuple(map(piece, part.pieces)),
        part.sources,
        tuple(map(constraint, part.constraints)),
        tuple(map(note, part.notes)),
    )
