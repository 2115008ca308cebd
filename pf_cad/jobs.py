"""A job: one read, arrange and write."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pf_cad.arranging import DEFAULT_SOLVER, arrange, keeping_doubt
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
    arrangement = keeping_doubt(survey, replace(as_drawn(survey), notes=survey.notes))
    if clean:
        # No writer knows this format, so every writer draws afresh.
        bare = tuple(replace(s, format="", strokes=(), labels=()) for s in survey.sources)
        survey = replace(survey, sources=bare)
    write(survey, arrangement, job.output, force=settings.force, **settings.options)
    return Outcome(job, arrangement.status, len(survey.pieces), arrangement.notes)


def run(job: Job, settings: Settings) -> Outcome:
    options = settings.options
    check_outputs(job.output, job.report, job.inputs, settings.force)  # before the slow part
    survey = read_job(job.inputs, settings)
    arrangement = arrange(
        survey, solver=settings.solver, seed=settings.seed, effort=settings.effort, **options
    )
    write(survey, arrangement, job.output, report=job.report, force=settings.force, **options)
    return Outcome(job, arrangement.status, len(survey.pieces), arrangement.notes)
