"""`pfcad fit-score`"""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)


@click.command()
@click.option(
    "-o", "--output", "folder", required=True, type=PATH, help="A folder for the two scores."
)
@click.option(
    "--plans",
    multiple=True,
    type=PATH,
    help="The plans given to `train`; those that it held out are used.",
)
@click.option(
    "--weights", type=PATH, help="The model whose beliefs are scored.  [default: the shipped one]"
)
@click.option(
    "--count", type=click.IntRange(8), default=1600, show_default=True, help="Puzzles to search."
)
@click.option("--seed", type=click.IntRange(0), default=0)
def fit_score(
    folder: Path, plans: tuple[Path, ...], weights: Path | None, count: int, seed: int
) -> None:
    """Learn the search's score, with and without the model (for pfcad's developers)."""
    from tqdm import tqdm

    from pf_cad.files import make_folder, write_atomically
    from pf_cad_plugins.diffusion.weights import SHIPPED_WEIGHTS
    from pf_cad_training.plans import load_plans, split
    from pf_cad_training.score.rounds import learn_scores

    make_folder(folder)
    _, held_out = split(load_plans(plans))
    with tqdm(total=count, unit="puzzle", disable=None) as bar:
        scores = learn_scores(held_out, weights or SHIPPED_WEIGHTS, count, seed, bar.update)
    for name, score in zip(("geometric.json", "guided.json"), scores, strict=True):
        write_atomically(folder / name, score.as_json().encode())
        click.echo(folder / name)
