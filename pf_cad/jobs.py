"""A job: one read, arrange and write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pf_cad.arranging import DEFAULT_SOLVER, arrange, reviewed
from pf_cad.model import Note, PieceKind, Survey, as_drawn
from pf_cad.reading import read
from pf_cad.writing import check_outputs, write


@dataclass(frozen=True)
class Settings:
    kind: PieceKind | None = None
    units: str | None = None
    profile: Path | None = None
    solver: str = DEFAULT_SOLVER
    seed: int = 0
    effort: float = 1.0
    alternatives: int = 0
    deadline: float | None = None
    force: bool = False
    options: dict[str, Any] = field(default_factory=dict)  # those that plugins declare


@dataclass(frozen=True)
class Job:
    inputs: tuple[Path, ...]
    output: Path
    report: Path | None = None


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["sure", "review", "failed"]
    piece_count: int
    notes: tuple[Note, ...]


class Watch(NamedTuple):
    """How a person follows a search, and ends it."""

    on_progress: Callable[[float], None] = lambda share: None
    should_stop: Callable[[], bool] = lambda: False


def read_job(inputs: Sequence[Path], settings: Settings) -> Survey:
    return read(
        *inputs,
        units=settings.units,
        kind=settings.kind,
        profile=settings.profile,
        **settings.options,
    )


def convert_job(job: Job, settings: Settings, clean: bool) -> Outcome:
    check_outputs(job.output, job.report, job.inputs, settings.force)
    survey = read_job(job.inputs, settings)
    arrangement = reviewed(survey, as_drawn(survey), moved=False)
    if clean:
        # No writer knows this format, so every writer draws afresh.
        bare = tuple(replace(s, format="", strokes=(), labels=()) for s in survey.sources)
        survey = replace(survey, sources=bare)
    write(survey, arrangement, job.output, force=settings.force, **settings.options)
    return Outcome(job, arrangement.status, len(survey.pieces), arrangement.notes)


def run(job: Job, settings: Settings, watch: Watch | None = None) -> Outcome:
    options, force = settings.options, settings.force
    check_outputs(job.output, job.report, job.inputs, force, settings.alternatives)  # fail early
    survey = read_job(job.inputs, settings)
    arrangement = arrange(
        survey,
        solver=settings.solver,
        seed=settings.seed,
        effort=settings.effort,
        alternatives=settings.alternatives,
        deadline=settings.deadline,
        **(watch or Watch())._asdict(),
        **options,
    )
    write(survey, arrangement, job.output, report=job.report, force=force, **options)
    return Outcome(job, arrangement.status, len(survey.pieces), arrangement.notes)
