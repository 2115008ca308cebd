"""The command `pfcad evaluate`."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from pf_cad.cli.options import PATH
from pf_cad.files import check_output, sealed, write_atomically
from pf_cad_plugins.common.options import SCORE
from pf_cad_plugins.solvers.diffusion.config import STAGES
from pf_cad_training.commands.pictures import TILE_METHODS, Mapper, measure_photos, measure_tiles
from pf_cad_training.tasks.denoiser.config import NAMED_CONDITIONS, PUZZLE_FAMILIES


@click.command()
@click.argument("plans", nargs=-1, type=PATH)
@click.option(
    "--count", type=click.IntRange(1), default=100, show_default=True, help="Most plans to use."
)
@click.option(
    "--family",
    type=click.Choice(["rooms", *PUZZLE_FAMILIES, "tiles", "photos"]),
    help="What to generate; or for tiles and photos, what PLANS hold.  [default: rooms]",
)
@click.option(
    "--noise",
    type=click.IntRange(0, 2),
    default=0,
    help="The level of damage to generated fragments.",
)
@click.option(
    "--missing",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="The chance that a generated fragment is lost.",
)
@click.option(
    "--duplicated",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="The chance that one comes twice.",
)
@click.option("--painted", is_flag=True, help="Give the fragments a made-up picture.")
@click.option(
    "--condition",
    type=click.Choice(NAMED_CONDITIONS),
    default="survey",
    show_default=True,
    help="How well the rooms were measured.",
)
@click.option(
    "--hints",
    type=click.Choice(["none", "joins", "suggested"]),
    default="none",
    help="Join every true pair of doors; or answer the report's first question, up to twice.",
)
@click.option("--tile", type=click.IntRange(2), metavar="PIXELS", help="For --family tiles.")
@click.option(
    "--method", type=click.Choice(TILE_METHODS), default="auto", help="For --family tiles."
)
@click.option("--solver", help="[default: the one that suits]")
@click.option(
    "--weights", type=PATH, help="Weights from `pfcad train`.  [default: the shipped ones]"
)
@click.option("--score", type=PATH, help=SCORE.help)
@click.option(
    "--stop-after",
    type=click.Choice(STAGES),
    default="search",
    help="Measure one raw sample, or the best snapped one.",
)
@click.option(
    "--effort", type=click.FloatRange(0.1, 100), default=1.0, help="Multiply the solver's work."
)
@click.option("--jobs", type=click.IntRange(1), default=1, help="Worker processes.")
@click.option("--device", default="auto", show_default=True)
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="Seed for the noise and the solver."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures for programs to read.")
@click.option("--picture", type=PATH, help="Draw the first failures beside their truth, as PNG.")
def evaluate(
    plans: tuple[Path, ...],
    count: int,
    jobs: int,
    family: str | None,
    tile: int | None,
    method: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Take assembled PLANS apart, arrange them again, and measure the result.

    PLANS are JSON Lines files, finished drawings or folders. With none, plans are generated.
    """
    from tqdm import tqdm

    from pf_cad_training.engine.pools import worker_pool

    with worker_pool(jobs) as pool:

        def mapped(measure: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
            return list(tqdm(pool.map(measure, *columns), total=len(columns[0]), disable=None))

        if family == "tiles":
            wanted = {name: options[name] for name in ("seed", "effort", "weights")}
            figures = measure_tiles(plans, count, mapped, tile, method=method, **wanted)
        elif family == "photos":
            figures = measure_photos(plans, count, mapped, options["weights"])
        else:
            figures = _measure_plans(plans, count, mapped, family, **options)
    if as_json:
        click.echo(json.dumps(figures))
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        click.echo(f"{name:{width}} {value}")


def _measure_plans(
    plans: tuple[Path, ...],
    count: int,
    mapped: Mapper,
    family: str | None,
    seed: int,
    painted: bool,
    condition: str,
    hints: str,
    picture: Path | None,
    **options: Any,
) -> dict[str, float]:
    """The figures of a solver on rooms or fragments: those in `plans`, or else generated ones."""
    from pf_cad_training.data.fragments.puzzles import named_puzzle
    from pf_cad_training.data.generator import generate_plan
    from pf_cad_training.data.plans import load_plans
    from pf_cad_training.evaluation.failures import failure_picture
    from pf_cad_training.evaluation.fragments import evaluate_puzzle, summarise_puzzles
    from pf_cad_training.evaluation.plans import evaluate_plan, summarise_plans

    if picture:
        check_output(picture, plans, force=False)
    damage = {name: options.pop(name) for name in ("noise", "missing", "duplicated")}
    seeds = [f"evaluation/{number}" for number in range(count)]
    if any(damage.values()) and (plans or family not in PUZZLE_FAMILIES):
        raise click.UsageError(
            "--noise, --missing and --duplicated damage only generated fragments"
        )
    if plans:
        chosen = load_plans(plans, None)[:count]
    elif family in PUZZLE_FAMILIES:
        chosen = [named_puzzle(each, family, **damage) for each in seeds]
    else:
        chosen = list(map(generate_plan, seeds))
    if are_rooms := chosen[0][0].kind == "room":
        measure: Callable[..., Any] = partial(evaluate_plan, condition=condition, hints=hints)
    else:
        reach = PUZZLE_FAMILIES.get(family or "", PUZZLE_FAMILIES["crosscut"])
        measure = partial(evaluate_puzzle, reach=reach, pictures=painted)
    results = mapped(partial(measure, seed=seed, options=options), chosen, range(len(chosen)))
    if picture:
        write_atomically(picture, sealed(failure_picture(results)))
    return summarise_plans(results) if are_rooms else summarise_puzzles(results)
