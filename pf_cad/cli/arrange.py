"""The commands that run one job: `pfcad arrange` and `pfcad convert`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from pf_cad.commands import (
    OUTPUTS,
    PATH,
    ReadingCommand,
    arranging_command,
    print_and_exit,
    settings_of,
)
from pf_cad.pipeline.job import Job, Monitor, Settings, arrange_job, convert_job


@arranging_command
def arrange(job: Job, settings: Settings) -> None:
    """Assemble the rooms, or fragments, of all INPUTS into one plan. A folder means its files."""
    with _monitoring() as monitor:
        outcome = arrange_job(job, settings, monitor)
    print_and_exit(outcome, settings.alternatives)


@click.command(cls=ReadingCommand)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@OUTPUTS
def convert(inputs: tuple[Path, ...], output: tuple[Path, ...], **values: Any) -> None:
    """Write the rooms of INPUTS where they are drawn, moving nothing."""
    print_and_exit(
        convert_job(Job(inputs, output[0], more_outputs=output[1:]), settings_of(values))
    )


@contextmanager
def _monitoring() -> Iterator[Monitor]:
    """A context with a progress bar for the search, in which Ctrl-C keeps the best plan so far."""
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

    bar_format = "searching {percentage:3.0f}% |{bar}| {elapsed}"
    on_main = threading.current_thread() is threading.main_thread()
    old_handler = signal.signal(signal.SIGINT, on_interrupt) if on_main else None
    try:
        with tqdm(total=1, bar_format=bar_format, delay=2, leave=False, disable=None) as bar:
            yield Monitor(on_progress, stopping.is_set)
    finally:
        if old_handler is not None:
            signal.signal(signal.SIGINT, old_handler)
