"""`pfcad evaluate`"""

import json
from pathlib import Path
from typing import Any

import click

from pf_cad.arranging import DEFAULT_SOLVER
from pf_cad.cli.options import PATH
from pf_cad.files import check_output, sealed, write_atomically
from pf_cad_plugins.diffusion.config import STAGES
from pf_cad_training.config import NAMED_CONDITIONS


@click.command()
@click.argument("plans", nargs=-1, type=PATH)
@click.option(
    "--count", type=click.IntRange(1), default=100, show_default=True, help="Most plans to use."
)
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
    from pf_cad_training.generator import generate_plan
    from pf_cad_training.plans import load_plans

    if picture:
        check_output(picture, plans, force=False)
    chosen = load_plans(plans)[:count] or [generate_plan(f"evaluation/{n}") for n in range(count)]
    numbered = enumerate(tqdm(chosen, unit="plan", disable=None))
    results = [evaluate_plan(plan, seed, n, condition, hints, options) for n, plan in numbered]
    if picture:
        write_atomically(picture, sealed(failure_picture(results)))
    figures = summarise(results)
    lines = (f"{name:15} {value}" for name, value in figures.items())
    click.echo(json.dumps(figures) if as_json else "\n".join(lines))
