"""A progress bar for a long search, and a Ctrl-C that keeps the best plan so far."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

from pf_cad.pipeline.job import Watch


@contextmanager
def watching() -> Iterator[Watch]:
    from tqdm import tqdm

    searching, stopping = threading.Event(), threading.Event()

    def on_interrupt(*_: object) -> None:
        if stopping.is_set() or not searching.is_set():
            raise KeyboardInterrupt
        stopping.set()
        click.echo("\nkeeping the best plan so far; Ctrl-C again abandons it", err=True)

    def on_progress(share: float) -> None:
        searching.set()
        bar.update(max(share - bar.n, 0))

    shape = "searching {percentage:3.0f}% |{bar}| {elapsed}"
    on_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGINT, on_interrupt) if on_main else None
    try:
        with tqdm(total=1, bar_format=shape, delay=2, leave=False, disable=None) as bar:
            yield Watch(on_progress, stopping.is_set)
    finally:
        if before is not None:
            signal.signal(signal.SIGINT, before)
