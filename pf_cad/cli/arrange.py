"""`pfcad arrange`"""

from pathlib import Path
from typing import Any

import click

from pf_cad.cli.options import EXIT_CODES, PATH, JobCommand, settings_of
from pf_cad.cli.watching import watching
from pf_cad.errors import one_line
from pf_cad.jobs import Job, Outcome, run


@click.command(cls=JobCommand)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="Its suffix picks the format.")
@click.option("--report", type=PATH, help="Also write a JSON report here.")
def arrange(inputs: tuple[Path, ...], output: Path, report: Path | None, **values: Any) -> None:
    """Assemble the rooms of all INPUTS into one plan. A folder means its files."""
    with watching() as watch:
        outcome = run(Job(inputs, output, report), settings_of(values), watch)
    finish(outcome)


def finish(outcome: Outcome) -> None:
    for note in outcome.notes:
        click.echo(f"{'review' if note.review else 'note'}: {one_line(note.message)}")
    rooms = "1 room" if outcome.piece_count == 1 else f"{outcome.piece_count} rooms"
    click.echo(
        f"{outcome.job.output}: {rooms}, {'sure' if outcome.status == 'sure' else 'needs review'}"
    )
    raise SystemExit(EXIT_CODES[outcome.status])
