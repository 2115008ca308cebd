"""Pools of worker processes, each of which computes on one thread."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from pf_cad.batch.workers import use_one_thread


@contextmanager
def worker_pool(jobs: int) -> Iterator[Executor]:
    """A pool of `jobs` processes, or for one job a thread of this process.

    After an error or Ctrl-C, work that has not begun is dropped.
    """
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker) if jobs > 1 else ThreadPoolExecutor(1)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    import torch

    use_one_thread()
    torch.set_num_threads(1)
