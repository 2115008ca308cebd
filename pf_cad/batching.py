"""A folder of jobs, run on every core."""

import multiprocessing
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path

from pf_cad.errors import InputError, OutputError, PfcadError, describe
from pf_cad.files import check_output, list_folder, sealed, write_atomically
from pf_cad.jobs import Job, Outcome, Settings, run
from pf_cad.model import Note
from pf_cad.reading import reader_for
from pf_cad.report import failure_report


def plan_batch(folder: Path, outputs: Path, suffix: str) -> tuple[list[Job], list[Path]]:
    """A job for each file and subfolder, and what is skipped."""
    if outputs.exists() and folder.exists() and outputs.samefile(folder):
        raise OutputError(f"{outputs}: is the input folder; write to another")
    named, skipped = defaultdict(list), []
    for path in list_folder(folder):
        holds_outputs = outputs.resolve().is_relative_to(path.resolve())
        if path.name.startswith(".") or holds_outputs or not _is_job(path):
            skipped.append(path)
        else:
            # Windows and macOS ignore case, so a.dxf and A.dxf would write one file there.
            named[_job_name(path).casefold()].append(path)
    for first, *others in named.values():
        if others:
            raise InputError(
                f"{first}: would write the same output as {others[0].name}; rename one"
            )
    if not named:
        raise InputError(f"{folder}: holds no drawings; give a folder of plans")
    return [
        Job((path,), outputs / (_job_name(path) + suffix), outputs / (_job_name(path) + ".json"))
        for (path,) in named.values()
    ], skipped


def _job_name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def _is_job(path: Path) -> bool:
    try:
        return path.is_dir() or reader_for(path) is not None
    except PfcadError:
        return True  # its job will fail, and say why


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_batch(jobs: Sequence[Job], settings: Settings, workers: int) -> Iterator[Outcome]:
    """Outcomes as they come. A job that fails, or even kills its worker, stops no other."""
    waiting = list(reversed(jobs))
    while waiting:
        suspects = []
        for job, outcome in _run_until_crash(waiting, settings, min(workers, len(waiting))):
            if outcome is None:
                suspects.append(job)
            else:
                yield outcome
        for job in suspects:  # alone, to tell the one that crashed from those that ran beside it
            ((_, outcome),) = _run_until_crash([job], settings, 1)
            cause = (
                "its worker process died; check the file, or use fewer --jobs if memory is short"
            )
            yield outcome or _failure(job, settings, f"{job.inputs[0]}: {cause}")


def _run_until_crash(
    waiting: list[Job], settings: Settings, workers: int
) -> Iterator[tuple[Job, Outcome | None]]:
    """Takes jobs off `waiting`. Those under way when a worker dies come back without outcome."""
    running: dict[Future[Outcome], Job] = {}
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, initializer=use_one_thread) as pool:
        while True:
            with suppress(BrokenProcessPool):
                while waiting and len(running) < workers:
                    future = pool.submit(_run_safely, waiting[-1], settings)
                    running[future] = waiting.pop()
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), None if future.exception() else future.result()


def use_one_thread() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


def _run_safely(job: Job, settings: Settings) -> Outcome:
    try:
        return run(job, settings)
    except PfcadError as error:
        return _failure(job, settings, describe(error))
    except Exception as error:
        return _failure(job, settings, f"{job.inputs[0]}: {describe(error)}; please report this")


def _failure(job: Job, settings: Settings, message: str) -> Outcome:
    if job.report:
        with suppress(PfcadError):  # the outcome still carries the message
            check_output(job.report, job.inputs, settings.force)
            write_atomically(job.report, sealed(failure_report(message)))
    return Outcome(job, "failed", 0, (Note("failed", message, review=True),))
