"""The command `pfcad benchmark`."""

import json
from typing import Any

import click

HOMES, FLOORS = 20, 3  # plans of each size, by default
COMMAND_REPEATS = 5


@click.command()
@click.option(
    "--rooms",
    type=click.IntRange(2, 300),
    multiple=True,
    default=(7, 30, 100),
    show_default=True,
    help="The size of the plans. Repeatable.",
)
@click.option(
    "--count", type=click.IntRange(1), help="Plans of each size.  [default: 20 homes, or 3 floors]"
)
@click.option("--sampling", is_flag=True, help="Also time the sampling of many plans in one batch.")
@click.option(
    "--commands",
    type=click.IntRange(1),
    metavar="JOBS",
    help="Also time the command's start, and a batch of so many jobs on one worker and on two.",
)
@click.option(
    "--paths",
    metavar="WORD",
    help="Instead time each reader, solver and writer whose row's name has this word, or `all`.",
)
@click.option("--device", default="auto", show_default=True, help="Where the networks run.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures for programs to read.")
def benchmark(
    rooms: tuple[int, ...],
    count: int | None,
    sampling: bool,
    commands: int | None,
    paths: str | None,
    device: str,
    as_json: bool,
) -> None:
    """Time the paper's sampler, the default solver and the search alone, in seconds a plan."""
    if paths:
        _time_paths(paths, as_json)
        return
    from pf_cad_plugins.solvers.diffusion.device import run_on
    from pf_cad_training.evaluation import timing

    counts = {size: count or (HOMES if size <= timing.LARGEST_HOME else FLOORS) for size in rooms}

    def timed(name: str) -> tuple[list[dict[str, float]], dict[str, Any]]:
        rows = [timing.time_solvers(size, plans, name) for size, plans in counts.items()]
        if sampling:
            return rows, {"plans_sampled_a_second": timing.plans_a_second(name)}
        return rows, {}

    rows, others = run_on(
        device,
        lambda place: timed("cpu" if place.type == "cpu" else device),
        lambda note: click.echo(f"note: {note.message}", err=True),
    )
    if commands:
        others |= timing.time_commands(commands, COMMAND_REPEATS)
    if as_json:
        click.echo(json.dumps({"plans": rows, **others}))
        return
    for name in rows[0]:
        decimals = 0 if name == "rooms" else 3
        click.echo(f"{name:24}" + "".join(f"{row[name]:10.{decimals}f}" for row in rows))
    for name, value in others.items():
        click.echo(f"{name:24}{value:10.3f}")


def _time_paths(word: str, as_json: bool) -> None:
    """Print each row as it is measured: its figures on a usual input, and on a large one."""
    from pf_cad_training.evaluation.speed import ROWS, time_row

    if not (names := [name for name in ROWS if word in ("all", name, *name.split())]):
        raise click.UsageError(f"--paths {word} names no row; the rows are {', '.join(ROWS)}")
    if as_json:
        click.echo(json.dumps({name: time_row(name) for name in names}))
        return
    headings = "Python, s", "Command, s", "Command, MB"
    click.echo(f"{'':18}" + "".join(f"{each:>12}{'at 10 x':>9}{'ratio':>7}" for each in headings))
    for name in names:
        cells = (
            f"{usual:12.{digits}f}{large:9.{digits}f}{large / usual:7.1f}"
            for (usual, large), digits in zip(time_row(name).values(), (3, 2, 0), strict=False)
        )
        click.echo(f"{name:18}" + "".join(cells))
