"""The parts of `pfcad train` and `pfcad evaluate` that work on pictures, and not on plans."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from pf_cad.cores import usable_cores
from pf_cad_plugins.photos.options import require_libraries
from pf_cad_plugins.solvers.tiles.command import METHODS

# The presets, and the steps of each.
PICTURE_PRESETS = {"tiles": 4000, "layout": 3000, "reading": 35_000, "continuation": 24_000}
RENDERED_PHOTOS = 5000
TILE_METHODS = (*METHODS, "every-order")

Mapper = Callable[..., list[Any]]  # like `map`, in worker processes
# A function that trains in a given run, and the settings that its checkpoints must record.
Preparation = tuple[Callable[..., object], dict[str, Any]]


def train_on_pictures(
    preset: str,
    folder: Path,
    pictures: Path | None,
    plans: Sequence[Path],
    grid: int,
    seconds: float,
    save_every: float,
    changes: dict[str, Any],
) -> None:
    """Train one of the `PICTURE_PRESETS` for at most `seconds`, under a progress bar."""
    from tqdm import tqdm

    from pf_cad_training.engine.trainer import WEIGHTS, OutOfTime, Run

    steps = changes["steps"] or PICTURE_PRESETS[preset]
    if preset == "layout":
        train, own_settings = _prepare_layout(changes["generated"], steps)
    elif preset == "reading":
        train, own_settings = _prepare_reading(plans, steps)
    elif preset == "continuation":
        train, own_settings = _prepare_continuation(steps)
    else:
        train, own_settings = _prepare_tiles(pictures, grid, steps)
    settings = {"preset": preset, "seed": changes["seed"] or 0, **own_settings}
    with tqdm(unit="step", delay=1) as bar:

        def show(phase: str, done: int, total: int) -> None:
            if bar.desc != phase:
                bar.reset(total)
                bar.set_description_str(phase)
            bar.update(done - bar.n)

        deadline = time.monotonic() + seconds
        try:
            train(
                Run(folder, settings, deadline=deadline, save_seconds=save_every, on_progress=show)
            )
        except OutOfTime:
            click.echo(f"{folder}: not finished; run the same command again to go on")
            return
    click.echo(f"{folder / WEIGHTS}: done")


def _prepare_reading(paths: Sequence[Path], steps: int) -> Preparation:
    from pf_cad_training.data.plans import load_plans
    from pf_cad_training.tasks.reading.training import train_segmenter

    plans = load_plans(paths)
    return partial(train_segmenter, plans, steps), {"plans": len(plans)}


def _prepare_continuation(steps: int) -> Preparation:
    require_libraries("--preset continuation")  # for its renders
    from pf_cad_training.tasks.continuation.training import train_continuation

    return partial(train_continuation, steps), {}


def _prepare_tiles(path: Path | None, grid: int, steps: int) -> Preparation:
    from pf_cad_plugins.solvers.tiles.network import TileConfig
    from pf_cad_training.data.tiles import load_pictures, stack_pictures
    from pf_cad_training.tasks.tiles import train_player

    if path is None:
        raise click.UsageError("--preset tiles needs --pictures: a folder, or an .npz file")
    pictures = stack_pictures(load_pictures(path, "x_train"), path)
    fingerprint = hashlib.sha256(pictures.numpy().tobytes()).hexdigest()[:12]
    settings = {"grid": grid, "pictures": f"{len(pictures)} pictures ({fingerprint})"}
    config = TileConfig(grid, channels=pictures.shape[3])
    return partial(train_player, pictures=pictures, config=config, steps=steps), settings


def _prepare_layout(generated: int | None, steps: int) -> Preparation:
    require_libraries("--preset layout")
    from pf_cad_training.engine.pools import worker_pool
    from pf_cad_training.tasks.layout.training import train_layout

    count = max(RENDERED_PHOTOS if generated is None else generated, 2)  # one is held out

    def train(run: Any) -> None:
        with worker_pool(usable_cores()) as pool:
            train_layout(run, count, steps, pool)

    return train, {"generated": count}


def measure_tiles(
    paths: Sequence[Path], count: int, mapped: Mapper, tile: int | None, **options: Any
) -> dict[str, float]:
    """The figures of the tile solver on up to `count` pictures, which are cut up and shuffled."""
    from pf_cad_training.data.tiles import load_pictures
    from pf_cad_training.evaluation.tiles import evaluate_picture, summarise_pictures

    if not paths or not tile:
        raise click.UsageError(
            "--family tiles needs --tile, and a folder of pictures or an .npz file"
        )
    if tile - 2 * options["lost"] < 2:
        raise click.UsageError(f"--lost {options['lost']} leaves nothing of --tile {tile}")
    pictures = [each for path in paths for each in load_pictures(path, "x_test")][:count]
    measure = partial(evaluate_picture, tile=tile, **options)
    return summarise_pictures(mapped(measure, pictures, range(len(pictures))))


def measure_photos(
    folders: Iterable[Path], count: int, mapped: Mapper, weights: Path | None
) -> dict[str, float]:
    """The figures of room layout on up to `count` labelled photos from each folder."""
    require_libraries("--family photos")
    from pf_cad_training.evaluation.photos import evaluate_row, load_rows, summarise_rows

    if not folders:
        raise click.UsageError("--family photos needs a folder of labelled pictures")
    results = []
    for folder in folders:
        measure = partial(evaluate_row, folder=folder, weights=weights)
        results += mapped(measure, load_rows(folder, count))
    return summarise_rows(results)
