"""`pfcad arrange`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pf_cad.cli.options import EXIT_CODES, HINTS, PATH, JobCommand, settings_of
from pf_cad.cli.watching import watching
from pf_cad.errors import counted, naming, one_line
from pf_cad.files import decoded, read_bytes
from pf_cad.model import percent
from pf_cad.pipeline.job import Job, Outcome, run
from pf_cad.pipeline.write import check_outputs, usual_reports


def _expanded(names: tuple[str, ...]) -> Iterator[str]:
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
    settings = settings_of(values | {"only": tuple(_expanded(values["only"]))})
    check_outputs(output, report, lists, force=True)
    with watching() as watch:
        outcome = run(Job(inputs, output, report), settings, watch)
    finish(outcome, values["alternatives"])


def finish(outcome: Outcome, alternatives: int = 0) -> None:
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
    rooms = counted(outcome.piece_count, outcome.kind)
    click.echo(
        f"{outcome.job.output}: {rooms}, {'sure' if outcome.status == 'sure' else 'needs review'}"
    )
    raise SystemExit(EXIT_CODES[outcome.status])
