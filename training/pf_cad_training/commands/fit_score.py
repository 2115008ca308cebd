"""`pfcad fit-score`"""

from pathlib import Path

import click

from pf_cad.batching.workers import usable_cores
from pf_cad.cli.options import PATH


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=PATH,
    help="The run's folder. A run found there is resumed.",
)
@click.option("--plans", multiple=True, type=PATH, help="The plans that were given to `train`.")
@click.option(
    "--weights", type=PATH, help="The model whose beliefs are scored.  [default: the shipped one]"
)
@click.option(
    "--count", type=click.IntRange(8), default=20_000, show_default=True, help="Puzzles to search."
)
@click.option(
    "--trials",
    type=click.IntRange(8),
    default=1200,
    show_default=True,
    help="Further puzzles, on which confidence is fitted.",
)
@click.option("--jobs", type=click.IntRange(1), help="Worker processes.  [default: one a core]")
@click.option("--seed", type=click.IntRange(0), default=0)
def fit_score(
    folder: Path,
    plans: tuple[Path, ...],
    weights: Path | None,
    count: int,
    trials: int,
    jobs: int | None,
    seed: int,
) -> None:
    """Learn the search's scores, the judge and confidence (for pfcad's developers)."""
    from tqdm import tqdm

    from pf_cad_plugins.diffusion.weights import SHIPPED
    from pf_cad_training.plans import load_plans, split
    from pf_cad_training.score.rounds import Course, learn_scores

    course = Course(folder, weights or SHIPPED["room"], *split(load_plans(plans)), seed)
    with tqdm(total=count + trials, unit="puzzle", disable=None) as bar:
        paths = learn_scores(course, count, trials, jobs or usable_cores(), bar.update)
    click.echo("\n".join(map(str, paths)))
