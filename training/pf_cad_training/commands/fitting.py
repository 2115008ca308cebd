"""`pfcad fit-score` and `pfcad fit-fragments`"""

from pathlib import Path

import click

from pf_cad.batch.workers import usable_cores
from pf_cad.cli.options import PATH

FOLDER = click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=PATH,
    help="The run's folder. A run found there is resumed.",
)
WEIGHTS = click.option(
    "--weights", type=PATH, help="The model whose beliefs are scored.  [default: the shipped one]"
)
JOBS = click.option(
    "--jobs", type=click.IntRange(1), help="Worker processes.  [default: one a core]"
)
SEED = click.option("--seed", type=click.IntRange(0), default=0)


@click.command()
@FOLDER
@click.option("--plans", multiple=True, type=PATH, help="The plans that were given to `train`.")
@WEIGHTS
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
@JOBS
@SEED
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

    from pf_cad_plugins.solvers.diffusion.weights import SHIPPED
    from pf_cad_training.data.plans import load_plans, split
    from pf_cad_training.tasks.ranking.rooms import Course, learn_scores

    course = Course(folder, weights or SHIPPED["room"], *split(load_plans(plans)), seed)
    with tqdm(total=count + trials, unit="puzzle", disable=None) as bar:
        paths = learn_scores(course, count, trials, jobs or usable_cores(), bar.update)
    click.echo("\n".join(map(str, paths)))


@click.command()
@FOLDER
@WEIGHTS
@click.option(
    "--count",
    type=click.IntRange(1),
    default=3000,
    show_default=True,
    help="Straight puzzles to search for the judge. The other steps are in proportion.",
)
@JOBS
@SEED
def fit_fragments(
    folder: Path, weights: Path | None, count: int, jobs: int | None, seed: int
) -> None:
    """Learn the score and confidence of fragments (for pfcad's developers)."""
    from tqdm import tqdm

    from pf_cad.assemble.fragments.weights import SETTINGS, SHIPPED_SCORE, score_model_bytes
    from pf_cad.files import make_folder, write_atomically
    from pf_cad_plugins.solvers.diffusion.weights import SHIPPED, load_weights
    from pf_cad_training.engine.pools import worker_pool
    from pf_cad_training.tasks.ranking.fragments import STEPS, Course, learn_score_models

    weights = weights or SHIPPED["fragment"]
    load_weights(weights, "fragment")  # a bad file is reported here, not from a worker
    make_folder(folder)
    courses = [Course(folder, weights, setting, count, seed) for setting in SETTINGS]
    total = sum(course.puzzles(step) for course in courses for step in STEPS)
    with (
        worker_pool(jobs or usable_cores()) as pool,
        tqdm(total=total, unit="puzzle", disable=None) as bar,
    ):
        score_model = {
            course.setting: learn_score_models(course, pool, bar.update) for course in courses
        }
    write_atomically(folder / SHIPPED_SCORE.name, score_model_bytes(score_model))
    click.echo(folder / SHIPPED_SCORE.name)
