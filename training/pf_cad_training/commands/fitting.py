"""The commands `pfcad fit-score`, `pfcad fit-fragments` and `pfcad fit-reading`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from pf_cad.commands import PATH
from pf_cad.cores import usable_cores
from pf_cad.model import PieceKind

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
    """Learn the search's scores, the reranker and confidence (for pfcad's developers)."""
    from pf_cad_training.data.plans import load_plans
    from pf_cad_training.tasks.ranking.rooms import learn_room_scores

    learn = partial(learn_room_scores, plans=load_plans(plans), count=count, trials=trials)
    _run(learn, "room", folder, weights, jobs, seed)


@click.command()
@FOLDER
@WEIGHTS
@click.option(
    "--count",
    type=click.IntRange(1),
    default=3000,
    show_default=True,
    help="Straight puzzles to search for the reranker. The other stages are in proportion.",
)
@JOBS
@SEED
def fit_fragments(
    folder: Path, weights: Path | None, count: int, jobs: int | None, seed: int
) -> None:
    """Learn the score and confidence of fragments (for pfcad's developers)."""
    from pf_cad_training.tasks.ranking.fragments import learn_fragment_scores

    _run(partial(learn_fragment_scores, count=count), "fragment", folder, weights, jobs, seed)


@click.command()
@click.option("-o", "--output", required=True, type=PATH, help="The JSON file to write.")
@click.option("--plans", multiple=True, type=PATH, help="Plans to draw, besides generated ones.")
@click.option(
    "--count", type=click.IntRange(12), default=1500, show_default=True, help="Sheets to read."
)
@JOBS
@SEED
def fit_reading(
    output: Path, plans: tuple[Path, ...], count: int, jobs: int | None, seed: int
) -> None:
    """Fit the confidence in a drawing's reading, and measure both (for pfcad's developers)."""
    from pf_cad.files import write_atomically
    from pf_cad_training.data.plans import load_plans
    from pf_cad_training.engine.pools import worker_pool
    from pf_cad_training.tasks.reading.calibration import (
        as_file,
        figures,
        fit_confidence,
        read_generated,
    )

    seeds = [f"calibration/{seed}/{number}" for number in range(count)]
    with worker_pool(jobs or usable_cores()) as pool:
        trials = list(
            pool.map(partial(read_generated, plans=load_plans(plans)), seeds, chunksize=50)
        )
    held_out = count // 3
    weights = fit_confidence(trials[held_out:])
    write_atomically(output, as_file(weights))
    click.echo(json.dumps(figures(trials[:held_out], weights), indent=1))


def _run(
    learn: Callable[..., list[Path]],
    kind: PieceKind,
    folder: Path,
    weights: Path | None,
    jobs: int | None,
    seed: int,
) -> None:
    """Learn under a progress bar, and print the paths of the files written."""
    from tqdm import tqdm

    from pf_cad_plugins.solvers.diffusion.weights import SHIPPED
    from pf_cad_training.tasks.ranking.pipeline import RankingRun

    run = RankingRun(folder, weights or SHIPPED[kind], kind, seed)
    with tqdm(unit="puzzle", disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        paths = learn(run, jobs=jobs or usable_cores(), on_progress=show)
    click.echo("\n".join(map(str, paths)))
