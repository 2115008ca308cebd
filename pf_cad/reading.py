"""From the files of a job to one survey."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.files import digest, list_folder, read_bytes, seal_in
from pf_cad.hints.loading import hints_file_for, with_hints
from pf_cad.hooks import Options, Reader
from pf_cad.limits import MOST_FILE_BYTES, MOST_ROOMS
from pf_cad.merging import merge_surveys
from pf_cad.model import METRES_PER_UNIT, Note, PieceKind, Source, Survey
from pf_cad.profile import Profile
from pf_cad.registry import blaming, installed

if TYPE_CHECKING:
    from pf_cad.recognise import Sheet

HEAD_BYTES = 65536  # what a reader is shown when it is asked to claim a file


class Content(NamedTuple):
    reader: Reader
    paths: Sequence[Path]
    read: "Survey | Sheet"


def read(
    *inputs: str | PathLike[str],
    units: str | None = None,
    kind: PieceKind | None = None,
    profile: str | PathLike[str] | None = None,
    hints: str | PathLike[str] | None = None,
    **options: Any,
) -> Survey:
    """Read files, and the files in folders, as one job. `units` overrides a drawing's own.

    Unless `hints` names a file, `a.dxf` is read with `a.hints.toml`, and a folder with its
    `hints.toml`.
    """
    if units is not None and units not in METRES_PER_UNIT:
        raise InputError(f"{units} is not a unit; use {', '.join(METRES_PER_UNIT)}")
    office = Profile() if profile is None else Profile.load(Path(profile))
    claimed, notes = _claim([Path(each) for each in inputs])
    contents = [_content(reader, paths, office, options) for reader, paths in claimed]
    kind, reason = (kind, "as given") if kind else _kind_of(contents)
    parts = []
    for content in contents:
        parts.append(_survey_of(content, kind, units or office.units_of(content.paths[0])))
        if sum(len(each.pieces) for each in parts) > MOST_ROOMS:
            cause = f"takes the job past {MOST_ROOMS} {kind}s"
            raise InputError(f"{content.paths[0]}: {cause}; split the job")
    survey = merge_surveys(parts)
    survey = replace(survey, notes=(*notes, *survey.notes), kind_reason=reason)
    files = hints_files([Path(each) for each in inputs], hints)
    return replace(
        with_hints(survey, files), hints_file=[*files, hints_file_for(Path(inputs[0]))][0]
    )


def hints_files(inputs: Sequence[Path], named: str | PathLike[str] | None) -> list[Path]:
    if named is not None:
        return [Path(named)]
    drawings = [path for given in inputs if given.is_dir() for path in list_folder(given)]
    beside = dict.fromkeys(
        hints_file_for(path) for path in (*inputs, *filter(Path.is_file, drawings))
    )
    return [path for path in beside if path.is_file()]


def reader_for(path: Path) -> Reader | None:
    """A reader that knows the content wins over one that only knows the suffix."""
    readers = [r for r in installed().all(Reader) if path.suffix.lower() in r.suffixes]
    for reader in sorted(readers, key=lambda reader: reader.claims is None):
        with blaming(reader, path):
            if reader.claims is None or reader.claims(read_bytes(path, HEAD_BYTES)):
                return reader
    return None


def _claim(inputs: list[Path]) -> tuple[list[tuple[Reader, Sequence[Path]]], list[Note]]:
    files: dict[Path, tuple[Path, Reader]] = {}  # by true path, so that none is read twice
    notes = []
    for given in inputs:
        if not given.exists():
            raise InputError(f"{given}: there is no such file or folder; check the path")
        for path in list_folder(given) if given.is_dir() else [given]:
            if path != given and path.name.endswith("hints.toml"):
                continue
            reader = reader_for(path) if path.is_file() else None
            if reader and path.stat().st_size > MOST_FILE_BYTES:
                raise InputError(
                    f"{path}: is over {MOST_FILE_BYTES // 10**6} MB; split or purge it"
                )
            if path == given and reader is None:
                raise InputError(f"{path}: no reader knows this file; {_known_formats()}")
            if reader is None or (path != given and seal_in(read_bytes(path))):
                why = "pfcad wrote it" if reader else "it is not a file that pfcad reads"
                notes.append(Note("skipped-file", f"{path.name}: skipped, as {why}"))
            else:
                files.setdefault(path.resolve(), (path, reader))
    if not all(reader.last_resort for _, reader in files.values()):
        for key, (path, reader) in list(files.items()):
            if reader.last_resort and path not in inputs:
                del files[key]
                notes.append(Note("skipped-file", f"{path.name}: skipped, as the job has drawings"))
    if not files:
        where = ", ".join(map(str, inputs))
        raise InputError(f"{where}: holds no drawing, other than pfcad's own; {_known_formats()}")

    order = [path for path, _ in files.values()]
    by_reader = defaultdict(list)
    for path, reader in files.values():
        by_reader[reader.name].append(path)
    claimed = []
    for name, paths in by_reader.items():
        reader = installed().named(Reader, name)
        with blaming(reader, paths[0]):
            claimed += [(reader, group) for group in reader.group(paths)]
    return sorted(claimed, key=lambda claim: order.index(claim[1][0])), notes


def _known_formats() -> str:
    suffixes = sorted({suffix for reader in installed().all(Reader) for suffix in reader.suffixes})
    return f"give one of {', '.join(suffixes)}{installed().failures()}"


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _content(reader: Reader, paths: Sequence[Path], office: Profile, options: Options) -> Content:
    from pf_cad.recognise import Sheet, Vocabulary

    with blaming(reader, paths[0]):
        read = reader.read(paths, installed().options_for(reader, options))
        if not isinstance(read, Survey | Drawing):
            raise TypeError("it must return a Survey or a Drawing")
    with _naming(paths[0]):
        return Content(
            reader, paths, read if isinstance(read, Survey) else Sheet.of(read, Vocabulary(office))
        )


def _kind_of(contents: list[Content]) -> tuple[PieceKind, str]:
    """A reader that knows its pieces settles it for the drawings too."""
    from pf_cad.recognise import choose_kind

    known = {
        p.kind: each for each in contents if isinstance(each.read, Survey) for p in each.read.pieces
    }
    if len(known) > 1:
        rooms, fragments = known["room"].paths[0], known["fragment"].paths[0]
        raise InputError(f"{fragments}: holds fragments, but {rooms} holds rooms; make two jobs")
    sheets = [(each.paths[0], each.read) for each in contents if not isinstance(each.read, Survey)]
    for kind, each in known.items():
        return kind, f"the reader {each.reader.name} says so"
    return choose_kind(sheets)


def _survey_of(content: Content, kind: PieceKind, units: str | None) -> Survey:
    from pf_cad.checks import checked_pieces
    from pf_cad.recognise import RECOGNISERS

    reader, paths, read = content
    sources = tuple(Source(path.absolute(), digest(path), reader.name) for path in paths)
    with _naming(paths[0]):
        survey = read if isinstance(read, Survey) else RECOGNISERS[kind](read, sources[0], units)
    with blaming(reader, paths[0]):
        pieces = checked_pieces([replace(piece, kind=kind) for piece in survey.pieces], paths[0])
    return replace(survey, pieces=pieces, sources=survey.sources or sources)
