"""The commands that run one job: `pfcad arrange` and `pfcad convert`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from pf_cad.cli.options import EXIT_CODES, HINTS, PATH, JobCommand, ReadingCommand, settings_of
from pf_cad.errors import counted, naming, one_line
from pf_cad.files import decoded, read_bytes
from pf_cad.model import percent
from pf_cad.pipeline.job import Job, Monitor, Outcome, arrange_job, convert_job
from pf_cad.pipeline.write import check_outputs, usual_reports


def _with_lists_read(names: tuple[str, ...]) -> Iterator[str]:
    """The names given to --only, with each @FILE replaced by the lines of that file."""
    for name in names:
        if name.startswith("@"):
            with naming(Path(name[1:])):
                lines = decoded(read_bytes(Path(name[1:]))).splitlines()
            yield from [line.strip() for line in lines if line.strip()] or [name]
        else:
            yield name


@click.command(cls=JobCommand)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="Its suffix picks the format.")
@HINTS
@click.option("--report", type=PATH, help="Where the report goes.  [default: beside the output]")
@click.option("--no-report", is_flag=True, help="Write no report.")
@click.option(
    "--north",
    type=float,
    metavar="DEGREES",
    help="Turn the plan so that north, now this far clockwise from its top, is up.",
)
@click.option(
    "--control",
    type=(str, float, float),
    multiple=True,
    metavar="CORNER X Y",
    help="Put this corner there, in the drawing's units. Give two.",
)
@click.option(
    "--only",
    multiple=True,
    metavar="ROOM",
    help="Arrange only these rooms, by name, id or an entity's id. @FILE lists them, one a line.",
)
def arrange(
    inputs: tuple[Path, ...], output: Path, report: Path | None, no_report: bool, **values: Any
) -> None:
    """Assemble the rooms, or fragments, of all INPUTS into one plan. A folder means its files."""
    if report and no_report:
        raise click.UsageError("give --report or --no-report, not both")
    if not report and not no_report and output.name:
        report, spare = usual_reports(output)
        if report.resolve() in [path.resolve() for path in (output, *inputs)]:
            report = spare
    lists = tuple(Path(name[1:]) for name in values["only"] if name.startswith("@"))
    settings = settings_of(values | {"only": tuple(_with_lists_read(values["only"]))})
    check_outputs(output, report, lists, force=True)
    with _monitoring() as monitor:
        outcome = arrange_job(Job(inputs, output, report), settings, monitor)
    _print_and_exit(outcome, values["alternatives"])


def _print_and_exit(outcome: Outcome, alternatives: int = 0) -> None:
    """Print a job's notes, files and verdict, and exit with the code of its status."""
    for note in outcome.notes:
        click.echo(f"{'review' if note.review else 'note'}: {one_line(note.message)}")
    if outcome.doubtful:
        listed = ", ".join(f"{label} {percent(chance)}" for label, chance in outcome.doubtful)
        click.echo(f"{outcome.kind}s to check: {one_line(listed)}")
    if codes := sorted({note.code for note in outcome.notes if note.review}):
        click.echo(f"codes, for --checked: {one_line(', '.join(codes))}")
    _, *others = outcome.written
    if outcome.job.report:
        *others, page, _ = others
        click.echo(f"report: {page}")
    if alternatives:
        click.echo(f"alternatives: {', '.join(map(str, others)) or 'no other plan comes close'}")
    verdict = "sure" if outcome.status == "sure" else "needs review"
    click.echo(f"{outcome.job.output}: {counted(outcome.piece_count, outcome.kind)}, {verdict}")
    raise SystemExit(EXIT_CODES[outcome.status])


@click.command(cls=ReadingCommand)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="Its suffix picks the format.")
def convert(inputs: tuple[Path, ...], output: Path, **values: Any) -> None:
    """Write the rooms of INPUTS where they are drawn, moving nothing."""
    _print_and_exit(convert_job(Job(inputs, output), settings_of(values)))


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
