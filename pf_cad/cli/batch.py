"""The command that runs a folder of jobs: `pfcad batch`."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import click

from pf_cad.batch.planning import INDEX, plan_batch
from pf_cad.batch.running import run_batch
from pf_cad.commands import EXIT_CODES, PATH, JobCommand, settings_of
from pf_cad.cores import usable_cores
from pf_cad.errors import one_line
from pf_cad.files import make_folder
from pf_cad.pipeline.job import Outcome
from pf_cad.pipeline.write import writer_for

MAX_SHOWN = 3  # notes of one job


@click.command(cls=JobCommand)
@click.argument("folder", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="A folder for plans and reports.")
@click.option("--jobs", type=click.IntRange(1), help="Worker processes.  [default: one a core]")
@click.option(
    "--suffix",
    multiple=True,
    default=[".dxf"],
    show_default=True,
    help="Picks the outputs' format. Repeat it, or list several, as in dxf,pdf.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=900,
    show_default=True,
    metavar="SECONDS",
    help="A job that takes longer fails.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
def batch(
    folder: Path,
    output: Path,
    jobs: int | None,
    suffix: tuple[str, ...],
    time_limit: float,
    scheduler: str | None,
    **values: Any,
) -> None:
    """Arrange each file in FOLDER, and each subfolder, as a job of its own.

    A job whose files and options are as in the last run is skipped, unless you give --force.
    """
    from tqdm import tqdm

    settings = settings_of(values)
    suffixes = {each.casefold(): "." + each for each in re.findall(r"[^.,\s]+", ",".join(suffix))}
    planned, skipped = plan_batch(folder, output, list(suffixes.values()) or [""])
    for path in planned[0].outputs:
        writer_for(path)
    make_folder(output)
    for path, is_doubtful in skipped.items():
        doubt = ", which may hold a plan but cannot be read" if is_doubtful else ""
        click.echo(one_line(f"skipped: {path}{doubt}"))

    counts: Counter[str] = Counter()
    most_pieces = 0
    outcomes = run_batch(folder, planned, settings, jobs or usable_cores(), time_limit, scheduler)
    with tqdm(outcomes, total=len(planned), unit="job", disable=None) as bar:
        for done, outcome in enumerate(bar, 1):
            counts[outcome.status] += 1
            most_pieces = max(most_pieces, outcome.piece_count)
            with bar.external_write_mode():
                line = one_line(f"[{done}/{len(planned)}] {_in_words(outcome)}")
                click.echo(line, err=outcome.status == "failed")

    summary = f"{counts['sure']} sure, {counts['review']} to review, {counts['failed']} failed"
    click.echo(f"{output / INDEX}: {summary}")
    if most_pieces == 1 and len(planned) > 1:
        click.echo(f"Every job holds one room. To join them: pfcad arrange {folder} -o plan.dxf")
    counts["review"] += sum(skipped.values())
    worst = next(status for status in ("failed", "review", "sure") if counts[status])
    raise SystemExit(EXIT_CODES[worst])


def _in_words(outcome: Outcome) -> str:
    """One line on how a job went."""
    if outcome.status == "failed":
        return f"failed: {outcome.notes[0].message}"
    shown = [note.message for note in outcome.notes if note.review or note.code == "skipped-file"]
    if len(shown) > MAX_SHOWN:
        shown[MAX_SHOWN:] = [f"and {len(shown) - MAX_SHOWN} more"]
    status = outcome.status if outcome.written else f"{outcome.status}, unchanged"
    return f"{status}: " + "; ".join([str(outcome.job.output), *shown])
