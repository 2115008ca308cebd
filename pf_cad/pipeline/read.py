"""From the files of a job to one survey."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pf_cad.account import account_notes, check_account
from pf_cad.drawing import Drawing
from pf_cad.errors import InputError, naming
from pf_cad.files import checksum_of, digest
from pf_cad.folders import files_of, own_folders
from pf_cad.hints.loading import hints_file_for, with_hints
from pf_cad.hooks import Options, Reader
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import METRES_PER_UNIT, PieceKind, Source, Survey
from pf_cad.pipeline.doubts import with_reading_doubts
from pf_cad.pipeline.format_detection import SKIPPED, Claim, JobFiles, claim_job
from pf_cad.pipeline.merge import merge_surveys
from pf_cad.pipeline.registry import blaming, installed
from pf_cad.profile import Profile

if TYPE_CHECKING:
    from pf_cad.recognise import Setting, Sheet


class Content(NamedTuple):
    reader: Reader
    paths: Sequence[Path]
    units: str | None  # as the user gave them
    read: "Survey | Sheet"


def read(
    *inputs: str | PathLike[str],
    units: str | None = None,
    kind: PieceKind | None = None,
    profile: str | PathLike[str] | None = None,
    hints: str | PathLike[str] | None = None,
    checked: Iterable[str] = (),
    **options: Any,
) -> Survey:
    """Read files, and the files under folders, as one job. `units` overrides a drawing's own.

    Unless `hints` names a file, `a.dxf` is read with `a.hints.toml`, and a folder with its
    `hints.toml`. Doubts whose codes are in `checked` ask for no review.
    """
    if units is not None and units not in METRES_PER_UNIT:
        raise InputError(f"{units} is not a unit; use {', '.join(METRES_PER_UNIT)}")
    paths = [Path(each) for each in inputs]
    office = Profile() if profile is None else Profile.load(Path(profile))
    job = claim_job(paths)
    contents = [_content(claim, units, office, options) for claim in job.claims]
    survey = _joined(_without_own_plans(contents, job, paths), kind, office, paths)
    listed = Survey((), account=job.ledger.entries(source=None))
    files = hints_files(paths, hints)
    survey = replace(
        with_hints(survey, files),
        hints_file=[*files, hints_file_for(paths[0])][0],
        checked=frozenset([checked] if isinstance(checked, str) else checked),
        other_inputs=(*files, *([] if profile is None else [Path(profile)])),
    )
    notes = (*job.notes, *account_notes(listed), *survey.notes)
    return with_reading_doubts(
        replace(survey, notes=notes, account=listed.account + survey.account)
    )


def read_claims(claims: Sequence[Claim], options: Options) -> Survey:
    """The files of these claims, with nothing given but their readers' options."""
    contents = [_content(claim, None, Profile(), options) for claim in claims]
    return _joined(contents, None, Profile(), [path for claim in claims for path in claim.paths])


def hints_files(inputs: Sequence[Path], named: str | PathLike[str] | None) -> list[Path]:
    if named is not None:
        return [Path(named)]
    files = files_of(inputs)
    beside = [
        *map(hints_file_for, (*inputs, *files)),
        *(p for p in files if p.name == "hints.toml"),
    ]
    return [path for path in dict.fromkeys(beside) if path.is_file()]


def _content(claim: Claim, units: str | None, office: Profile, options: Options) -> Content:
    from pf_cad.recognise import Sheet, Vocabulary

    reader, paths = claim
    units = units or office.units_of(paths[0])
    given = {**installed().options_for(reader, options), "units": units, "profile": office}
    with blaming(reader, paths[0]):
        read = reader.read(paths, given)
        if not isinstance(read, Survey | Drawing):
            raise TypeError("it must return a Survey or a Drawing")
    with naming(paths[0]):
        known = read if isinstance(read, Survey) else Sheet.of(read, Vocabulary(office))
    return Content(reader, paths, units, known)


def _without_own_plans(
    contents: list[Content], job: JobFiles, inputs: Collection[Path]
) -> list[Content]:
    """A folder may hold an earlier plan of its own rooms, edited since. It is not more rooms."""
    names = {checksum_of(path.name) for content in contents for path in content.paths}
    kept = []
    for content in contents:
        path, read = content.paths[0], content.read
        if isinstance(read, Survey):
            origins = {piece.memo.origin for piece in read.pieces if piece.memo}
        else:
            origins = {memo.origin for _, memo in read.drawing.memos}
            origins |= {checksum_of(record.source) for record in read.drawing.records}
        if (origins - {checksum_of(path.name)}) & names and path not in inputs:
            reason = "it is a plan of this job's own rooms; your edits to it are not read"
            job.ledger.question([job.names[path]], reason, code=SKIPPED)
        else:
            kept.append(content)
    return kept or contents


def _joined(
    contents: list[Content], kind: PieceKind | None, office: Profile, inputs: Collection[Path]
) -> Survey:
    from pf_cad.geometry.validation import absurd_notes, copy_notes
    from pf_cad.pipeline.shared_frames import in_shared_frames
    from pf_cad.recognise import Setting, Vocabulary, evidence_of, titles_of, with_job_storeys

    kind, reason = (kind, "as given") if kind else _kind_of(contents)
    firsts = [content.paths[0] for content in contents]
    folders, titles = own_folders(firsts), titles_of(firsts, Vocabulary(office))
    sheets = {
        each.paths[0]: each.read
        for each in contents
        if kind == "room" and not isinstance(each.read, Survey)
        if not each.units and not each.read.drawing.scale
    }
    evidence, parts, count = evidence_of(sheets), [], 0
    for content, path in zip(contents, firsts, strict=True):
        setting = Setting(titles[path], content.units, evidence.get(path), len(contents) > 1)
        parts.append(_survey_of(content, kind, office, setting, folders[path]))
        if (count := count + len(parts[-1].pieces)) > MOST_ROOMS:
            raise InputError(f"{path}: takes the job past {MOST_ROOMS} {kind}s; split the job")
    survey = merge_surveys(parts, _prefixes(titles, folders, inputs))
    survey = in_shared_frames(with_job_storeys(survey))
    notes = (*survey.notes, *absurd_notes(survey), *copy_notes(survey))
    return replace(survey, kind_reason=reason, notes=notes)


def _prefixes(
    titles: dict[Path, str], folders: dict[Path, tuple[str, ...]], inputs: Collection[Path]
) -> list[str]:
    """What each file's ids begin with. A file in a subfolder never changes those of the others."""
    given = set(inputs)
    direct = {path: path.stem for path in titles if path in given or path.parent in given}
    counts = Counter(direct.get(path, title) for path, title in titles.items())
    wanted = [
        direct.get(path) or (title if counts[title] == 1 else "-".join((*folders[path], title)))
        for path, title in titles.items()
    ]
    counts = Counter(wanted)
    return [name if counts[name] == 1 else f"{name}-{n}" for n, name in enumerate(wanted, 1)]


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


def _survey_of(
    content: Content, kind: PieceKind, office: Profile, setting: "Setting", folders: tuple[str, ...]
) -> Survey:
    from pf_cad.checks import checked_pieces
    from pf_cad.recognise import RECOGNISERS, Vocabulary, completed

    reader, paths, units, read = content
    stated = read.sources if isinstance(read, Survey) else ()
    sources = stated or tuple(Source(path.absolute(), digest(path), reader.name) for path in paths)
    with naming(paths[0]):
        survey = read if isinstance(read, Survey) else RECOGNISERS[kind](read, sources[0], setting)
    with blaming(reader, paths[0]):
        pieces = checked_pieces([replace(piece, kind=kind) for piece in survey.pieces], paths[0])
        check_account(survey)
    sources = tuple(
        replace(s, format=reader.name, folders=folders, units_given=s.units_given or bool(units))
        for s in survey.sources or sources
    )
    survey = replace(survey, pieces=pieces, sources=sources)
    if isinstance(read, Survey) and kind == "room":
        survey = completed(survey, Vocabulary(office), setting.title)
    return replace(survey, notes=(*survey.notes, *account_notes(survey)))
