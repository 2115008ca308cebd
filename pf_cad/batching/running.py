"""A whole batch: skip what is done, run the rest, and write the index."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pf_cad.batching.cluster import run_on_cluster
from pf_cad.batching.planning import INDEX
from pf_cad.batching.resuming import done_before, fingerprinted, own_report
from pf_cad.batching.workers import run_here
from pf_cad.files import DRAFTS, check_output, sealed, write_atomically
from pf_cad.jobs import Job, Outcome, Settings


def run_batch(
    jobs: Sequence[Job], settings: Settings, workers: int, time_limit: float, scheduler: str | None
) -> Iterator[Outcome]:
    """Outcomes as they come. The jobs must all write to one folder."""
    folder, outcomes, waiting = jobs[0].output.parent, [], []
    check_output(folder / INDEX, [], settings.force)
    _sweep(folder)
    for job in (fingerprinted(job, settings) for job in jobs):
        if not settings.force and (earlier := done_before(job)):
            outcomes.append(earlier)
            yield earlier
        else:
            waiting.append(job)
    if scheduler:
        running = run_on_cluster(waiting, settings, scheduler, time_limit)
    else:
        running = run_here(waiting, settings, workers, time_limit)
    for outcome in running if waiting else ():
        outcomes.append(outcome)
        yield outcome
    _sweep(folder)
    _write_index(folder / INDEX, outcomes)


def _sweep(folder: Path) -> None:
    """Only a process that was killed leaves its drafts."""
    for draft in folder.glob(DRAFTS):
        draft.unlink(missing_ok=True)


def _write_index(path: Path, outcomes: list[Outcome]) -> None:
    from pf_cad.report.document import Report, describe_failure
    from pf_cad.report.pages import index_page

    def report_of(outcome: Outcome) -> Report:
        if outcome.status == "failed":
            return describe_failure(outcome.notes[0].message)
        return own_report(outcome.job) or describe_failure("its report is not in this folder")

    cards = ((outcome.job.output.stem, report_of(outcome)) for outcome in outcomes)
    write_atomically(path, sealed(index_page(cards)))
