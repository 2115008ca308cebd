"""Running a fixed number of searches side by side, with one result on any number of cores."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from pf_cad.cores import usable_threads
from pf_cad.hooks import Budget

Value = TypeVar("Value")

POLL_SECONDS = 0.02


class Lanes:
    """Threads for the tasks of one search. Only the calling thread asks the user's budget."""

    def __init__(self, budget: Budget) -> None:
        self._outer, self._stop = budget, threading.Event()
        self.budget = replace(budget, is_over=self._stop.is_set, on_progress=lambda share: None)

    def run(self, tasks: Sequence[Callable[[], None]]) -> None:
        """Run the tasks to their ends. They may share only what none of them changes."""
        with ThreadPoolExecutor(usable_threads()) as pool:
            try:
                futures = [pool.submit(task) for task in tasks]
                while not self._outer.is_over():
                    if not wait(futures, POLL_SECONDS).not_done:
                        break
                else:
                    self._stop.set()
            except BaseException:
                self._stop.set()
                raise
        for future in futures:
            future.result()


class Memo:
    """The last so many values that threads have asked for. One makes each, while the rest wait."""

    def __init__(self, size: int) -> None:
        self._slot = lru_cache(size)(lambda key: (threading.Lock(), list[Any]()))

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The value for a key. `make` must give the same one, whoever calls it."""
        lock, made = self._slot(key)
        with lock:
            if not made:
                made.append(make())
        return made[0]
