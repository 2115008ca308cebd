"""`pfcad batch`"""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from pf_cad.batching import plan_batch, run_batch, usable_cores
from pf_cad.cli.options import EXIT_CODES, PATH, JobCommand, settings_of
from pf_cad.errors import one_line
from pf_cad.files import make_folder
from pf_cad.jobs import Outcome
from pf_cad.writing import writer_for


@click.command(cls=JobCommand)
@click.argument("folder", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="A folder for plans and reports.")
@click.option("--jobs", type=click.IntRange(1), help="Worker processes.  [default: one a core]")
@click.option("--suffix", default=".dxf", show_default=True, help="Picks the outputs' format.")
def batch(folder: Path, output: Path, jobs: int | None, suffix: str, **values: Any) -> None:
    """Arrange each file in FOLDER, and each subfolder, as a job of its own."""
    from tqdm import tqdm

    settings = settings_of(values)
    planned, skipped = plan_batch(folder, output, "." + suffix.lstrip("."))
    writer_for(planned[0].output)
    make_folder(output)
    for path in skipped:
        click.echo(one_line(f"skipped: {path}"))

    counts: Counter[str] = Counter()
    most_pieces = 0
    outcomes = run_batch(planned, settings, jobs or usable_cores())
    with tqdm(outcomes, total=len(planned), unit="job", disable=None) as bar:
        for done, outcome in enumerate(bar, 1):
            counts[outcome.status] += 1
            most_pieces = max(most_pieces, outcome.piece_count)
            with bar.external_write_mode():
                line = one_line(f"[{done}/{len(planned)}] {_in_words(outcome)}")
                click.echo(line, err=outcome.status == "failed")

    summary = f"{counts['sure']} sure, {counts['review']} to review, {counts['failed']} failed"
    click.echo(f"{output}: {summary}")
    if most_pieces == 1 and len(planned) > 1:
        click.echo(f"Every job holds one room. To join them: pfcad arrange {folder} -o plan.dxf")
    worst = next(status for status in ("failed", "review", "sure") if counts[status])
    raise SystemExit(EXIT_CODES[worst])


def _in_words(outcome: Outcome) -> str:
    if outcome.status == "failed":
        return f"failed: {outcome.notes[0].message}"
    shown = [note.message for note in outcome.notes if note.review or note.code == "skipped-file"]
    return f"{outcome.status}: " + "; ".join([str(outcome.job.output), *shown])
