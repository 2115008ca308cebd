"""Running jobs in worker processes. One that fails, hangs or kills its worker stops no other."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import suppress
from dataclasses import replace

from pf_cad.errors import PfcadError, describe
from pf_cad.files import check_output, is_untouched, sealed, write_atomically
from pf_cad.model import Note
from pf_cad.pipeline.job import Job, Outcome, Settings, run
from pf_cad.pipeline.write import report_paths

DIED = "its worker process died; check the file, or use fewer --jobs if memory is short"
SEARCH_SHARE = 0.8  # of the time limit, so that a long search still leaves its best plan


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def use_one_thread() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


def collect_rarely() -> None:
    """At Python's usual pace, looking for cycles takes a quarter of the time that imports do."""
    gc.set_threshold(200_000, 2, 5)


def with_deadline(settings: Settings, latest: float) -> Settings:
    return replace(
        settings, deadline=latest if settings.deadline is None else min(settings.deadline, latest)
    )


def run_here(
    jobs: Sequence[Job], settings: Settings, workers: int, time_limit: float
) -> Iterator[Outcome]:
    """Outcomes as they come."""
    from pebble import ProcessExpired, ProcessPool

    settings = with_deadline(settings, SEARCH_SHARE * time_limit)
    context = multiprocessing.get_context("spawn")
    pool = ProcessPool(min(workers, len(jobs)), initializer=_start_worker, context=context)
    try:
        futures: dict[Future[Outcome], Job] = {
            pool.schedule(run_safely, [job, settings], timeout=time_limit): job for job in jobs
        }
        for future in as_completed(futures):
            job = futures.pop(future)
            try:
                yield future.result()
            except ProcessExpired:
                yield failure(job, settings, DIED)
            except TimeoutError:
                cause = f"was stopped after {time_limit:g} s; give it a longer --time-limit"
                yield failure(job, settings, cause)
    finally:
        pool.stop()
        pool.join()


def _start_worker() -> None:
    def end_with_the_batch() -> None:
        """A worker that outlived a killed run would write over the next run's files."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    use_one_thread()
    collect_rarely()
    threading.Thread(target=end_with_the_batch, daemon=True).start()


def run_safely(job: Job, settings: Settings) -> Outcome:
    try:
        return run(job, settings)
    except PfcadError as error:
        return _failed(job, settings, describe(error))
    except Exception as error:
        return failure(job, settings, f"{describe(error)}; please report this")


def failure(job: Job, settings: Settings, cause: str) -> Outcome:
    return _failed(job, settings, f"{job.inputs[0]}: {cause}")


def _failed(job: Job, settings: Settings, message: str) -> Outcome:
    from pf_cad.report.document import as_json, describe_failure

    if job.report:
        with suppress(PfcadError):  # the outcome still carries the message
            check_output(job.report, job.inputs, settings.force)
            write_atomically(job.report, sealed(as_json(describe_failure(message))))
            if is_untouched(page := report_paths(job.report)[0]):
                page.unlink()  # it tells of an earlier run
    return Outcome(job, "failed", 0, (Note("failed", message, review=True),))
