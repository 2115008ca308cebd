"""Running jobs in worker processes, or on a Dask cluster. One that fails stops no other."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pf_cad.cores import usable_threads
from pf_cad.errors import PfcadError, describe
from pf_cad.files import check_output, is_untouched, sealed, write_atomically
from pf_cad.hooks import Solver
from pf_cad.model import Note
from pf_cad.pipeline.arrange import DEFAULT_SOLVER
from pf_cad.pipeline.job import Job, Outcome, Settings, arrange_job
from pf_cad.pipeline.registry import installed
from pf_cad.pipeline.write import report_paths

DIED = "its worker process died; check the file, or use fewer --jobs if memory is short"
SEARCH_SHARE = 0.8  # of the time limit, so that a long search still leaves its best plan
CONNECT_SECONDS = 10  # to wait for a Dask scheduler


def use_one_thread(search_threads: int = 1) -> None:
    """Keep numerical libraries that are imported from now on to one thread, but not a search."""
    os.environ.update(
        OMP_NUM_THREADS=str(search_threads), OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1"
    )


def collect_rarely() -> None:
    """Run the garbage collector less often. At its usual pace it takes a quarter of import time."""
    gc.set_threshold(200_000, 2, 5)


def _with_deadline(settings: Settings, latest: float) -> Settings:
    deadline = latest if settings.deadline is None else min(settings.deadline, latest)
    return replace(settings, deadline=deadline)


def run_locally(
    jobs: Sequence[Job], settings: Settings, workers: int, time_limit: float
) -> Iterator[Outcome]:
    """Run jobs in a pool of processes, and give each outcome as it comes.

    A job that hangs past `time_limit` seconds, or kills its worker, fails alone.
    """
    solver = installed().named(Solver, settings.solver or DEFAULT_SOLVER)
    settings = _with_deadline(settings, SEARCH_SHARE * time_limit)
    with solver.for_batch(installed().options_for(solver, settings.options)) as variables:
        yield from _run_in_pool(jobs, settings, min(workers, len(jobs)), time_limit, variables)


def _run_in_pool(
    jobs: Sequence[Job],
    settings: Settings,
    workers: int,
    time_limit: float,
    variables: Mapping[str, str],
) -> Iterator[Outcome]:
    from pebble import ProcessExpired, ProcessPool

    start = partial(_start_worker, max(usable_threads() // workers, 1), dict(variables))
    pool = ProcessPool(workers, initializer=start, context=multiprocessing.get_context("spawn"))
    try:
        futures: dict[Future[Outcome], Job] = {
            pool.schedule(run_safely, [job, settings], timeout=time_limit): job for job in jobs
        }
        for future in as_completed(futures):
            job = futures.pop(future)
            try:
                yield future.result()
            except ProcessExpired:
                yield _failure(job, settings, DIED)
            except TimeoutError:
                cause = f"was stopped after {time_limit:g} s; give it a longer --time-limit"
                yield _failure(job, settings, cause)
    finally:
        pool.stop()
        pool.join()


def _start_worker(threads: int, variables: Mapping[str, str]) -> None:
    def end_with_the_batch() -> None:
        """Exit with the parent, as an orphan would write over the next run's files."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.update(variables)
    use_one_thread(threads)
    collect_rarely()
    threading.Thread(target=end_with_the_batch, daemon=True).start()


def run_safely(job: Job, settings: Settings) -> Outcome:
    """Run a job, and turn any error into an outcome that says it failed."""
    try:
        return arrange_job(job, settings)
    except PfcadError as error:
        return _record_failure(job, settings, describe(error))
    except Exception as error:
        return _failure(job, settings, f"{describe(error)}; please report this")


def _failure(job: Job, settings: Settings, cause: str) -> Outcome:
    return _record_failure(job, settings, f"{job.inputs[0]}: {cause}")


def _record_failure(job: Job, settings: Settings, message: str) -> Outcome:
    """The outcome of a failed job, whose report is replaced by one with the message."""
    from pf_cad.report.json_report import as_json, describe_failure

    if job.report:
        with suppress(PfcadError):  # the outcome still carries the message
            check_output(job.report, job.inputs, settings.force)
            write_atomically(job.report, sealed(as_json(describe_failure(message))))
            if is_untouched(page := report_paths(job.report)[0]):
                page.unlink()  # it tells of an earlier run
    return Outcome(job, "failed", 0, (Note("failed", message, review=True),))


def run_on_cluster(
    jobs: Sequence[Job], settings: Settings, address: str, time_limit: float
) -> Iterator[Outcome]:
    """Run jobs on a Dask cluster whose workers have pfcad and see the same files.

    Dask cannot stop a running task, so here the time limit is a deadline for the search.
    """
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise PfcadError('--scheduler needs Dask; run pip install ".[cluster]" in pfcad') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PfcadError(
            f"{address}: no Dask scheduler answers there; check the address"
        ) from error
    limited = _with_deadline(settings, time_limit)
    with client:
        futures = {
            client.submit(run_safely, *_with_absolute_paths(j, limited), pure=False): j
            for j in jobs
        }
        try:  # an adaptive cluster starts workers only once it has been given work
            client.wait_for_workers(1, timeout=time_limit)
        except TimeoutError as error:
            cure = "start some with `dask worker`, or give a longer --time-limit"
            raise PfcadError(f"{address}: no worker came in {time_limit:g} s; {cure}") from error
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            try:
                yield replace(future.result(), job=job)
            except KilledWorker:
                yield _failure(job, settings, DIED)
            except Exception as error:  # most likely, the worker lacks pfcad
                yield _failure(job, settings, f"the cluster could not run it ({describe(error)})")


def _with_absolute_paths(job: Job, settings: Settings) -> tuple[Job, Settings]:
    """The job and settings for a worker that has another working folder."""

    def absolute(value: Any) -> Any:
        return value.absolute() if isinstance(value, Path) else value

    job = replace(
        job,
        inputs=tuple(map(absolute, job.inputs)),
        output=absolute(job.output),
        more_outputs=tuple(map(absolute, job.more_outputs)),
        report=absolute(job.report),
    )
    options = {name: absolute(value) for name, value in settings.options.items()}
    return job, replace(settings, profile=absolute(settings.profile), options=options)
