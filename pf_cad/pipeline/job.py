"""A job, as commands and batches run it: one read, arrange and write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pf_cad.model import USUAL_TOLERANCE, Arrangement, Note, PieceKind, Survey, as_drawn
from pf_cad.pipeline.arrange import arrange, reviewed, with_storeys
from pf_cad.pipeline.command_line import review_command
from pf_cad.pipeline.keywords import Control
from pf_cad.pipeline.read import Reading, read_unhinted
from pf_cad.pipeline.registry import installed
from pf_cad.pipeline.write import (
    check_outputs,
    report_paths,
    usual_reports,
    with_cautions,
    write_files,
)

SHOWN_ALTERNATIVES = 2  # in a report, even if none is written


@dataclass(frozen=True)
class Settings:
    """The options of a job, as the command line gives them."""

    kind: PieceKind | None = None
    units: str | None = None
    view: int | None = None
    profile: Path | None = None
    hints: Path | None = None
    checked: tuple[str, ...] = ()
    solver: str | None = None
    seed: int = 0
    effort: float = 1.0
    alternatives: int = 0
    deadline: float | None = None
    tolerance: float = USUAL_TOLERANCE
    survey_error: float | None = None
    north: float | None = None
    control: tuple[Control, ...] = ()
    only: tuple[str, ...] = ()
    force: bool = False
    options: dict[str, Any] = field(default_factory=dict)  # those that plugins declare


@dataclass(frozen=True)
class Job:
    """The files that one job reads and writes."""

    inputs: tuple[Path, ...]
    output: Path
    report: Path | None = None
    fingerprint: str | None = None  # of its inputs and settings, in a batch
    more_outputs: tuple[Path, ...] = ()  # the same plan in other formats

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Every file that its plan is written to."""
        return self.output, *self.more_outputs


@dataclass(frozen=True)
class Outcome:
    """What came of a job, in a form that a worker process can send back."""

    job: Job
    status: Literal["sure", "review", "failed"]
    piece_count: int
    notes: tuple[Note, ...]
    doubtful: tuple[tuple[str, float], ...] = ()  # rooms, by label, with their confidence
    written: tuple[Path, ...] = ()  # nothing, if the job failed or was done already
    kind: PieceKind = "room"


class Monitor(NamedTuple):
    """The callbacks by which a person follows a search, and ends it."""

    on_progress: Callable[[float], None] = lambda share: None
    should_stop: Callable[[], bool] = lambda: False


def reading_of(inputs: Sequence[Path], settings: Settings) -> Reading:
    """Read a job's inputs with its settings, but leave its hints to be applied."""
    return read_unhinted(
        *inputs,
        units=settings.units,
        kind=settings.kind,
        view=settings.view,
        profile=settings.profile,
        hints=settings.hints,
        checked=settings.checked,
        **settings.options,
    )


def read_job(inputs: Sequence[Path], settings: Settings) -> Survey:
    """Read a job's inputs and hints with its settings."""
    reading = reading_of(inputs, settings)
    return reading.with_hints(reading.statements)


def convert_job(job: Job, settings: Settings) -> Outcome:
    """Read a job and write its pieces where they were drawn."""
    from pf_cad.meetings import find_joints

    check_outputs(job.outputs, job.report, job.inputs, settings.force)
    survey = read_job(job.inputs, settings)
    arrangement = replace(as_drawn(survey), joints=find_joints(survey.pieces))
    arrangement = with_storeys(survey, arrangement, may_doubt=False)
    return _write_outcome(job, settings, survey, reviewed(survey, arrangement))


def arrange_job(job: Job, settings: Settings, monitor: Monitor | None = None) -> Outcome:
    """Read, arrange and write a job. Its outputs are checked first, before any work is done."""
    check_outputs(job.outputs, job.report, job.inputs, settings.force, settings.alternatives)
    survey = read_job(job.inputs, settings)
    count = max(settings.alternatives, SHOWN_ALTERNATIVES if job.report else 0)
    return _write_outcome(job, settings, survey, arrange_with(survey, settings, count, monitor))


def arrange_with(
    survey: Survey, settings: Settings, alternatives: int, monitor: Monitor | None = None
) -> Arrangement:
    """Arrange a survey with a job's settings."""
    return arrange(
        survey,
        solver=settings.solver,
        seed=settings.seed,
        effort=settings.effort,
        alternatives=alternatives,
        deadline=settings.deadline,
        tolerance=settings.tolerance,
        survey_error=settings.survey_error,
        north=settings.north,
        control=settings.control,
        only=settings.only,
        **(monitor or Monitor())._asdict(),
        **settings.options,
    )


def _review_command(job: Job, settings: Settings) -> str | None:
    """The command that opens a job for correction, from the folder of its report."""
    if not job.report:
        return None
    given = {**vars(settings), "kind": settings.kind and f"{settings.kind}s", **settings.options}
    usual = vars(Settings()) | {
        name: each[0].default for name, each in installed().options().items()
    }
    options = {"output": job.outputs} | {
        name: value
        for name, value in given.items()
        if value != usual[name] and name not in ("force", "deadline", "options")
    }
    if report_paths(job.report)[1] != usual_reports(job.output)[0]:
        options["report"] = job.report
    return review_command(job.inputs, options, job.report.parent)


def _write_outcome(
    job: Job, settings: Settings, survey: Survey, arrangement: Arrangement
) -> Outcome:
    arrangement = with_cautions(survey, arrangement, job.outputs, settings.options)
    written = write_files(
        survey,
        arrangement,
        job.outputs,
        report=job.report,
        alternatives=settings.alternatives,
        force=settings.force,
        fingerprint=job.fingerprint,
        command=_review_command(job, settings),
        options=settings.options,
    )
    doubts = arrangement.doubts
    pairs = zip(survey.pieces, arrangement.placements, strict=True)
    doubtful = tuple((piece.label, each.confidence) for piece, each in pairs if piece.id in doubts)
    count, notes = len(survey.pieces), arrangement.notes
    return Outcome(job, arrangement.status, count, notes, doubtful, tuple(written), survey.kind)
