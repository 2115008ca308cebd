"""The parts of `pfcad train` and `pfcad evaluate` that work on pictures, and not on plans."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from pf_cad.batch.workers import usable_cores
from pf_cad_plugins.photos.options import require_libraries
from pf_cad_plugins.solvers.tiles.command import METHODS

STEPS = {"tiles": 4000, "layout": 3000}  # by preset
RENDERED_PHOTOS = 5000
TILE_METHODS = (*METHODS, "every-order")

Mapper = Callable[..., list[Any]]  # like `map`, in worker processes


def train_on_pictures(
    preset: str,
    folder: Path,
    pictures: Path | None,
    grid: int,
    minutes: float | None,
    save_every: float,
    changes: dict[str, Any],
) -> None:
    from tqdm import tqdm

    from pf_cad_training.engine.phases import WEIGHTS, OutOfTime, Run

    steps = changes["steps"] or STEPS[preset]
    settings = {"preset": preset, "seed": changes["seed"] or 0}
    train = (
        _layout(settings, changes["generated"], steps)
        if preset == "layout"
        else _tiles(settings, pictures, grid, steps)
    )
    with tqdm(unit="step", delay=1) as bar:

        def show(phase: str, done: int, total: int) -> None:
            if bar.desc != phase:
                bar.reset(total)
                bar.set_description_str(phase)
            bar.update(done - bar.n)

        try:
            train(Run(folder, settings, 60 * (minutes or float("inf")), save_every, show))
        except OutOfTime:
            click.echo(f"{folder}: not finished; run the same command again to go on")
            return
    click.echo(f"{folder / WEIGHTS}: done")


def _tiles(
    settings: dict[str, Any], path: Path | None, grid: int, steps: int
) -> Callable[..., None]:
    from pf_cad_plugins.solvers.tiles.network import TileConfig
    from pf_cad_training.data.tiles import load_pictures, stacked
    from pf_cad_training.tasks.tiles import train_player

    if path is None:
        raise click.UsageError("--preset tiles needs --pictures: a folder, or an .npz file")
    pictures = stacked(load_pictures(path, "x_train"), path)
    fingerprint = hashlib.sha256(pictures.numpy().tobytes()).hexdigest()[:12]
    settings |= {"grid": grid, "pictures": f"{len(pictures)} pictures ({fingerprint})"}
    return partial(
        train_player,
        pictures=pictures,
        config=TileConfig(grid, channels=pictures.shape[3]),
        steps=steps,
    )


def _layout(settings: dict[str, Any], count: int | None, steps: int) -> Callable[..., None]:
    require_libraries("--preset layout")
    from pf_cad_training.engine.pools import worker_pool
    from pf_cad_training.tasks.layout.training import train_layout

    settings["generated"] = max(RENDERED_PHOTOS if count is None else count, 2)

    def train(run: Any) -> None:
        with worker_pool(usable_cores()) as pool:
            train_layout(run, settings["generated"], steps, pool)

    return train


def measure_tiles(
    paths: Sequence[Path], count: int, mapped: Mapper, tile: int | None, **options: Any
) -> dict[str, float]:
    from pf_cad_training.data.tiles import load_pictures
    from pf_cad_training.evaluation.tiles import evaluate_picture, summarise_pictures

    if not paths or not tile:
        raise click.UsageError(
            "--family tiles needs --tile, and a folder of pictures or an .npz file"
        )
    pictures = [each for path in paths for each in load_pictures(path, "x_test")][:count]
    return summarise_pictures(
        mapped(partial(evaluate_picture, tile=tile, **options), pictures, range(len(pictures)))
    )


def measure_photos(
    folders: Iterable[Path], count: int, mapped: Mapper, weights: Path | None
) -> dict[str, float]:
    require_libraries("--family photos")
    from pf_cad_training.evaluation.photos import evaluate_row, load_rows, summarise_rows

    if not folders:
        raise click.UsageError("--family photos needs a folder of labelled pictures")
    measures = (
        (partial(evaluate_row, folder=f, weights=weights), load_rows(f, count)) for f in folders
    )
    return summarise_rows([each for measure, rows in measures for each in mapped(measure, rows)])
