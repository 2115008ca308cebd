"""`pfcad evaluate`"""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from pf_cad.arranging import DEFAULT_SOLVER
from pf_cad.cli.options import PATH
from pf_cad.files import check_output, sealed, write_atomically
from pf_cad_plugins.diffusion.config import STAGES
from pf_cad_training.config import NAMED_CONDITIONS, PUZZLE_FAMILIES


@click.command()
@click.argument("plans", nargs=-1, type=PATH)
@click.option(
    "--count", type=click.IntRange(1), default=100, show_default=True, help="Most plans to use."
)
@click.option(
    "--family",
    type=click.Choice(["rooms", *PUZZLE_FAMILIES]),
    help="What to generate.  [default: rooms]",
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
@click.option("--solver", default=DEFAULT_SOLVER, show_default=True)
@click.option(
    "--weights", type=PATH, help="Weights from `pfcad train`.  [default: the shipped ones]"
)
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
    seed: int,
    jobs: int,
    family: str | None,
    painted: bool,
    condition: str,
    hints: str,
    as_json: bool,
    picture: Path | None,
    **options: Any,
) -> None:
    """Take assembled PLANS apart, arrange them again, and measure the result.

    PLANS are JSON Lines files, finished drawings or folders. With none, plans are generated.
    """
    from tqdm import tqdm

    from pf_cad_training.evaluation import evaluate_plan, summarise
    from pf_cad_training.failures import failure_picture
    from pf_cad_training.fragments.evaluation import evaluate_puzzle, summarise_puzzles
    from pf_cad_training.fragments.puzzles import named_puzzle
    from pf_cad_training.generator import generate_plan
    from pf_cad_training.plans import load_plans
    from pf_cad_training.pools import worker_pool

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
    measure: Any = partial(
        evaluate_plan, seed=seed, condition=condition, hints=hints, options=options
    )
    summary: Any = summarise
    if chosen[0][0].kind == "fragment":
        reach, summary = (
            PUZZLE_FAMILIES.get(family or "", PUZZLE_FAMILIES["crosscut"]),
            summarise_puzzles,
        )
        measure = partial(
            evaluate_puzzle, seed=seed, reach=reach, pictures=painted, options=options
        )
    with worker_pool(jobs) as pool:
        results = list(
            tqdm(
                pool.map(measure, chosen, range(count)),
                total=len(chosen),
                unit="plan",
                disable=None,
            )
        )
    if picture:
        write_atomically(picture, sealed(failure_picture(results)))
    figures = summary(results)
    lines = (f"{name:15} {value}" for name, value in figures.items())
    click.echo(json.dumps(figures) if as_json else "\n".join(lines))
