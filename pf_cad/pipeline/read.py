"""Reading a job: run the readers, recognise their drawings, and merge all into one survey."""

import gc
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pf_cad.account import account_notes, check_account
from pf_cad.drawing import Drawing
from pf_cad.errors import InputError, naming
from pf_cad.files import checksum_of, digest, files_of, own_folders
from pf_cad.hooks import Options, Reader
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import METRES_PER_UNIT, PieceKind, Source, Survey
from pf_cad.pipeline import keywords
from pf_cad.pipeline.doubts import with_reading_doubts
from pf_cad.pipeline.format_detection import SKIPPED, Claim, JobFiles, claim_job
from pf_cad.pipeline.registry import blaming, installed, profile_options
from pf_cad.profile import Profile

if TYPE_CHECKING:
    from pf_cad.hints.loading import Statement
    from pf_cad.recognise.sheet import Sheet
    from pf_cad.recognise.survey import JobContext


class ReaderResult(NamedTuple):
    """What a reader made of one set of files, with a drawing made ready for recognition."""

    reader: Reader
    paths: Sequence[Path]
    units: str | None  # as the user gave them
    read: "Survey | Sheet"


def read(
    *inputs: str | PathLike[str],
    units: str | None = None,
    kind: Literal["room", "rooms", "fragment", "fragments"] | None = None,
    view: int | None = None,
    profile: str | PathLike[str] | None = None,
    hints: str | PathLike[str] | None = None,
    checked: Iterable[str] = (),
    **options: Any,
) -> Survey:
    """Read files, and the files under folders, as the survey of one job.

    `units` overrides a drawing's own, and `kind` says whether its outlines are rooms or fragments.
    `view` picks one of the views of a sheet, by its number.
    Unless `hints` names a file, `a.dxf` is read with `a.hints.toml`, and a folder with its
    `hints.toml`. Doubts whose codes are in `checked` ask for no review. Other keywords are the
    options of plugins.
    """
    reading = read_unhinted(
        *inputs,
        units=units,
        kind=kind,
        view=view,
        profile=profile,
        hints=hints,
        checked=checked,
        **options,
    )
    return reading.with_hints(reading.statements)


class Reading(NamedTuple):
    """A job's rooms as they were read, and its hints as they were written."""

    survey: Survey
    statements: list["Statement"]
    files: list[Path]  # of those hints

    def with_hints(self, statements: Sequence["Statement"]) -> Survey:
        """The job's survey, if these were its hints."""
        from pf_cad.hints.loading import file_notes, with_hints

        survey = with_hints(self.survey, statements)
        notes = (*survey.notes, *file_notes(statements, self.files))
        return with_reading_doubts(replace(survey, notes=notes))


@contextmanager
def _collecting_no_garbage() -> Iterator[None]:
    """Pause Python's collector, which would go through a drawing's million points many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collecting_no_garbage()
def read_unhinted(
    *inputs: str | PathLike[str],
    units: str | None,
    kind: str | None,
    view: int | None,
    profile: str | PathLike[str] | None,
    hints: str | PathLike[str] | None,
    checked: Iterable[str],
    **options: Any,
) -> Reading:
    """Read a job as `read` does, but leave its hints to be applied."""
    from pf_cad.hints.loading import CORRECTIONS, hints_file_for, statements_of

    if not inputs:
        raise InputError("there is nothing to read; give a file or a folder")
    for each in inputs:
        keywords.check_path("an input", each)
    keywords.check_path("profile", profile, optional=True)
    keywords.check_path("hints", hints, optional=True)
    keywords.check_type("view", view, int | None, "a view's number")
    piece_kind, checked = keywords.as_piece_kind(kind), keywords.as_texts("checked", checked)
    if units not in (None, *METRES_PER_UNIT):
        raise InputError(f"{units} is not a unit; use {', '.join(METRES_PER_UNIT)}")
    paths = [Path(each) for each in inputs]
    office = Profile() if profile is None else Profile.load(Path(profile))
    usual = {} if profile is None else profile_options(Path(profile), office)
    usual = {name: value for name, value in usual.items() if name in installed().options()}
    options, job = usual | options, claim_job(paths)
    results = [_run_reader(claim, units, office, options) for claim in job.claims]
    survey = _job_survey(_without_own_plans(results, job, paths), piece_kind, office, paths, view)
    listed = Survey((), account=job.ledger.entries(source=None))
    files = hints_files(paths, hints)
    written = [path for path in files if hints or not path.name.endswith(CORRECTIONS)]
    survey = replace(
        survey,
        notes=(*job.notes, *account_notes(listed), *survey.notes),
        hints_file=written[0] if written else hints_file_for(paths[0]),
        account=listed.account + survey.account,
        checked=frozenset(checked),
        options=usual,
        other_inputs=tuple(files) if profile is None else (*files, Path(profile)),
    )
    return Reading(survey, statements_of(survey, files), files)


def read_claims(claims: Sequence[Claim], options: Options) -> Survey:
    """The survey of files whose readers are chosen already, with no hints or profile."""
    results = [_run_reader(claim, None, Profile(), options) for claim in claims]
    return _job_survey(results, None, Profile(), [path for claim in claims for path in claim.paths])


def hints_files(inputs: Sequence[Path], named: str | PathLike[str] | None) -> list[Path]:
    """The file of hints that the user named, or else those that lie with the inputs.

    They are followed by the corrections that `pfcad review` saved for these inputs.
    """
    from pf_cad.hints.loading import corrections_file_for, hints_file_for

    if named is not None:
        found = [Path(named)]
    else:
        files = files_of(inputs)
        beside = [
            *map(hints_file_for, (*inputs, *files)),
            *(p for p in files if p.name == "hints.toml"),
        ]
        found = [path for path in beside if path.is_file()]
    saved = corrections_file_for(inputs, found[0] if named else None)
    return list(dict.fromkeys([*found, saved] if saved.is_file() else found))


def _run_reader(claim: Claim, units: str | None, office: Profile, options: Options) -> ReaderResult:
    from pf_cad.recognise.sheet import Sheet
    from pf_cad.recognise.vocabulary import Vocabulary

    reader, paths = claim
    units = units or office.units_of(paths[0])
    given = {**installed().options_for(reader, options), "units": units, "profile": office}
    with blaming(reader, paths[0]):
        read = reader.read(paths, given)
        if not isinstance(read, Survey | Drawing):
            raise TypeError("it must return a Survey or a Drawing")
    with naming(paths[0]):
        known = read if isinstance(read, Survey) else Sheet.of(read, Vocabulary(office))
    return ReaderResult(reader, paths, units, known)


def _without_own_plans(
    results: list[ReaderResult], job: JobFiles, inputs: Collection[Path]
) -> list[ReaderResult]:
    """The results without any edited plan of the job's own rooms that lies in its folder."""
    names = {checksum_of(path.name) for result in results for path in result.paths}
    kept = []
    for result in results:
        path, read = result.paths[0], result.read
        if isinstance(read, Survey):
            origins = {piece.memo.origin for piece in read.pieces if piece.memo}
        else:
            origins = {memo.origin for _, memo in read.drawing.memos}
            origins |= {checksum_of(record.source) for record in read.drawing.records}
        if (origins - {checksum_of(path.name)}) & names and path not in inputs:
            reason = "it is a plan of this job's own rooms; your edits to it are not read"
            job.ledger.question([job.names[path]], reason, code=SKIPPED)
        else:
            kept.append(result)
    return kept or results


def _job_survey(
    results: list[ReaderResult],
    kind: PieceKind | None,
    office: Profile,
    inputs: Collection[Path],
    view: int | None = None,
) -> Survey:
    """One survey of all the readers' results, with its plausibility notes."""
    from pf_cad.geometry.validation import duplicate_file_notes, implausibility_notes
    from pf_cad.pipeline.merge import in_shared_frames, merge_surveys
    from pf_cad.recognise.names import file_titles
    from pf_cad.recognise.scale import scale_evidence_of
    from pf_cad.recognise.storeys import with_job_storeys
    from pf_cad.recognise.survey import JobContext
    from pf_cad.recognise.vocabulary import Vocabulary

    kind, reason = (kind, "as given") if kind else _kind_of(results)
    if view is not None and (
        kind != "room" or len(results) > 1 or isinstance(results[0].read, Survey)
    ):
        raise InputError(
            f"{results[0].paths[0]}: --view picks from one drawing of rooms; give that alone"
        )
    firsts = [result.paths[0] for result in results]
    folders, titles = own_folders(firsts), file_titles(firsts, Vocabulary(office))
    # Drawings whose units are not given help to decide each other's.
    sheets = {
        each.paths[0]: each.read
        for each in results
        if kind == "room" and not isinstance(each.read, Survey)
        if not each.units and not each.read.drawing.scale
    }
    evidence, parts, count = scale_evidence_of(sheets), [], 0
    for result, path in zip(results, firsts, strict=True):
        context = JobContext(titles[path], result.units, evidence.get(path), len(results) > 1, view)
        parts.append(_survey_of(result, kind, office, context, folders[path]))
        count += len(parts[-1].pieces)
        if count > MOST_ROOMS:
            raise InputError(f"{path}: takes the job past {MOST_ROOMS} {kind}s; split the job")
    survey = merge_surveys(parts, _prefixes(titles, folders, inputs))
    survey = in_shared_frames(with_job_storeys(survey))
    notes = (*survey.notes, *implausibility_notes(survey), *duplicate_file_notes(survey))
    return replace(survey, kind_reason=reason, notes=notes)


def _prefixes(
    titles: dict[Path, str], folders: dict[Path, tuple[str, ...]], inputs: Collection[Path]
) -> list[str]:
    """The prefix of each file's ids. A file in a subfolder never changes those of the others."""
    given = set(inputs)
    direct = {path: path.stem for path in titles if path in given or path.parent in given}
    counts = Counter(direct.get(path, title) for path, title in titles.items())
    wanted = [
        direct.get(path) or (title if counts[title] == 1 else "-".join((*folders[path], title)))
        for path, title in titles.items()
    ]
    counts = Counter(wanted)
    return [name if counts[name] == 1 else f"{name}-{n}" for n, name in enumerate(wanted, 1)]


def _kind_of(results: list[ReaderResult]) -> tuple[PieceKind, str]:
    """Whether a job is of rooms or fragments, and why. A reader that knows settles it for all."""
    from pf_cad.recognise.fragments import choose_kind

    known = {
        p.kind: each for each in results if isinstance(each.read, Survey) for p in each.read.pieces
    }
    if len(known) > 1:
        rooms, fragments = known["room"].paths[0], known["fragment"].paths[0]
        raise InputError(f"{fragments}: holds fragments, but {rooms} holds rooms; make two jobs")
    if known:
        kind, result = known.popitem()
        return kind, f"the reader {result.reader.name} says so"
    sheets = [(each.paths[0], each.read) for each in results if not isinstance(each.read, Survey)]
    return choose_kind(sheets)


def _survey_of(
    result: ReaderResult,
    kind: PieceKind,
    office: Profile,
    context: "JobContext",
    folders: tuple[str, ...],
) -> Survey:
    """The checked survey of one result. A drawing's pieces are recognised here."""
    from pf_cad.checks import checked_pieces
    from pf_cad.recognise.known import completed
    from pf_cad.recognise.survey import RECOGNISERS
    from pf_cad.recognise.vocabulary import Vocabulary

    reader, paths, units, read = result
    stated = read.sources if isinstance(read, Survey) else ()
    sources = stated or tuple(Source(path.absolute(), digest(path), reader.name) for path in paths)
    with naming(paths[0]):
        survey = read if isinstance(read, Survey) else RECOGNISERS[kind](read, sources[0], context)
    with blaming(reader, paths[0]):
        pieces = checked_pieces([replace(piece, kind=kind) for piece in survey.pieces], paths[0])
        check_account(survey)
    sources = tuple(
        replace(s, format=reader.name, folders=folders, units_given=s.units_given or bool(units))
        for s in survey.sources or sources
    )
    survey = replace(survey, pieces=pieces, sources=sources)
    if isinstance(read, Survey) and kind == "room":
        survey = completed(survey, Vocabulary(office), context.title)
    return replace(survey, notes=(*survey.notes, *account_notes(survey)))
