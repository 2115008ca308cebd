"""Running jobs on a Dask cluster, whose workers have pfcad and see the same files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pf_cad.batch.workers import DIED, failure, run_safely, with_deadline
from pf_cad.errors import PfcadError, describe
from pf_cad.pipeline.job import Job, Outcome, Settings

CONNECT_SECONDS = 10


def run_on_cluster(
    jobs: Sequence[Job], settings: Settings, address: str, time_limit: float
) -> Iterator[Outcome]:
    """Dask cannot stop a running task, so here the time limit is a deadline for the search."""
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
    limited = with_deadline(settings, time_limit)
    with client:
        futures = {client.submit(run_safely, *_absolute(j, limited), pure=False): j for j in jobs}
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
                yield failure(job, settings, DIED)
            except Exception as error:  # most likely, the worker lacks pfcad
                yield failure(job, settings, f"the cluster could not run it ({describe(error)})")


def _absolute(job: Job, settings: Settings) -> tuple[Job, Settings]:
    """For a worker that has another working folder."""

    def fixed(value: Any) -> Any:
        return value.absolute() if isinstance(value, Path) else value

    job = replace(
        job,
        inputs=tuple(map(fixed, job.inputs)),
        output=fixed(job.output),
        report=fixed(job.report),
    )
    options = {name: fixed(value) for name, value in settings.options.items()}
    return job, replace(settings, profile=fixed(settings.profile), options=options)
