"""The command `pfcad tiles`, which imports nothing heavy until it runs."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pf_cad_plugins.common.picture_commands import FOLDER, FORCE, PATH, PICTURES, run_on_each

METHODS = ("auto", "tree", "policy", "edges")


@click.command()
@PICTURES
@click.option(
    "--tile", required=True, type=click.IntRange(2), metavar="PIXELS", help="A tile's side."
)
@FOLDER
@click.option("--animate", is_flag=True, help="Also write the swaps as a GIF.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    help="The networks with tree search, the policy alone, or the tiles' edges.",
)
@click.option(
    "--weights", type=PATH, help="From `pfcad train --preset tiles`.  [default: for digits]"
)
@click.option(
    "--effort", type=click.FloatRange(0.1, 100), default=1.0, help="Multiply the search's work."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed for the search.")
@FORCE
def tiles(images: tuple[Path, ...], folder: Path, force: bool, **options: Any) -> None:
    """Put the shuffled square tiles of each of IMAGES back in order."""
    from pf_cad_plugins.solvers.tiles.pictures import solve_picture

    endings = (".png", ".json", ".gif") if options["animate"] else (".png", ".json")
    run_on_each(images, folder, endings, force, partial(solve_picture, **options))
