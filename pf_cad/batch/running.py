"""Running a batch: skip the jobs that are done, run the rest, and write the index."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from pf_cad.batch.planning import INDEX, done_before, fingerprinted, own_report
from pf_cad.batch.workers import run_locally, run_on_cluster
from pf_cad.errors import OutputError
from pf_cad.files import DRAFTS, check_output, exclusive, read_bytes, sealed, write_atomically
from pf_cad.pipeline.job import Job, Outcome, Settings

LOCK = ".pfcad-batch.lock"
INDEX_HEAD_BYTES = 2000  # within which an index names the folder of its inputs


def run_batch(
    inputs: Path,
    jobs: Sequence[Job],
    settings: Settings,
    workers: int,
    time_limit: float,
    scheduler: str | None,
) -> Iterator[Outcome]:
    """Run the jobs of the folder `inputs`, and give each outcome as it comes.

    They must all write to one folder, which is locked meanwhile.
    """
    folder, outcomes = jobs[0].output.parent, []
    check_output(folder / INDEX, [], settings.force)
    if not settings.force:
        _refuse_another_batch(folder, inputs)
    cure = "wait for it, or write to another folder"
    with exclusive(folder / LOCK, f"{folder}: another batch is writing here; {cure}"):
        for outcome in _outcomes(jobs, settings, workers, time_limit, scheduler):
            outcomes.append(outcome)
            yield outcome
        _write_index(folder / INDEX, outcomes, inputs, settings)


def _refuse_another_batch(folder: Path, inputs: Path) -> None:
    """Raises OutputError if the folder's index names other inputs than these.

    Inputs that no longer exist are taken to be these, moved.
    """
    head = read_bytes(folder / INDEX, INDEX_HEAD_BYTES) if (folder / INDEX).is_file() else b""
    if found := re.search(rb'<meta name="pfcad-inputs" content="([^"]*)"', head):
        other = folder.resolve() / unquote(found[1], errors="surrogateescape")
        if other.is_dir() and not other.samefile(inputs):
            cause = f"holds the batch of {other.resolve()}"
            raise OutputError(f"{folder}: {cause}; write to another folder, or add --force")


def _outcomes(
    jobs: Sequence[Job], settings: Settings, workers: int, time_limit: float, scheduler: str | None
) -> Iterator[Outcome]:
    folder, waiting = jobs[0].output.parent, []
    _delete_drafts(folder)
    for job in (fingerprinted(job, settings) for job in jobs):
        if not settings.force and (earlier := done_before(job)):
            yield earlier
        else:
            waiting.append(job)
    if waiting and scheduler:
        yield from run_on_cluster(waiting, settings, scheduler, time_limit)
    elif waiting:
        yield from run_locally(waiting, settings, workers, time_limit)
    _delete_drafts(folder)


def _delete_drafts(folder: Path) -> None:
    """Delete the half-written files that a killed process left."""
    for draft in folder.glob(DRAFTS):
        draft.unlink(missing_ok=True)


def _write_index(path: Path, outcomes: list[Outcome], inputs: Path, settings: Settings) -> None:
    from pf_cad.building.measures import Measures
    from pf_cad.report.html_report import index_page
    from pf_cad.report.json_report import Report, describe_failure

    def report_of(outcome: Outcome) -> Report:
        if outcome.status == "failed":
            return describe_failure(outcome.notes[0].message)
        return own_report(outcome.job) or describe_failure("its report is not in this folder")

    cards = ((outcome.job.output.stem, report_of(outcome)) for outcome in outcomes)
    origin, here = inputs.resolve(), path.parent.resolve()
    if origin.anchor == here.anchor:  # so that the two folders can be moved together
        origin = Path(os.path.relpath(origin, here))
    measures = Measures(is_imperial=settings.options.get("measures") == "imperial")
    write_atomically(path, sealed(index_page(cards, origin.as_posix(), measures)))
