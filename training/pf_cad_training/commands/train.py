"""The command `pfcad train`."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pf_cad.commands import PATH
from pf_cad.errors import PfcadError, describe
from pf_cad_training.commands.pictures import PICTURE_PRESETS, train_on_pictures
from pf_cad_training.tasks.denoiser.config import FAMILIES, PRESETS, TrainConfig
from pf_cad_training.tasks.paper.config import SWITCHES, PaperConfig

if TYPE_CHECKING:
    from pf_cad_training.engine.trainer import Run

# How the figures of a validation are printed.
FIGURES = {
    "mates_right": "{:.1%} of openings paired right",
    "error_m": "pieces {:.2f} m out",
    "loss": "loss {}",
}


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    type=PATH,
    help="The run's folder. A run found there is resumed.  [default: runs/ and the --family]",
)
@click.option(
    "--preset", type=click.Choice([*PRESETS, *PICTURE_PRESETS]), default="laptop", show_default=True
)
@click.option(
    "--family",
    type=click.Choice(FAMILIES),
    help="What to generate; fragments mixes every kind of break.  [default: the preset's]",
)
@click.option(
    "--switch",
    "switches",
    multiple=True,
    type=click.Choice(SWITCHES),
    metavar="NAME",
    help="With --preset paper; repeatable. " + "; ".join(map(": ".join, SWITCHES.items())) + ".",
)
@click.option(
    "--plans",
    multiple=True,
    type=PATH,
    help="Your own assembled plans: JSON Lines, a finished drawing, or a folder. Repeatable.",
)
@click.option(
    "--pictures",
    type=PATH,
    help="For --preset tiles: a folder of pictures, or an .npz or .npy file.",
)
@click.option(
    "--grid", type=click.IntRange(2, 5), default=3, help="For --preset tiles: tiles a side."
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    help="Save and stop after this long; the same command goes on from there.",
)
@click.option(
    "--start-from",
    type=PATH,
    help="Weights to go on from, in place of random ones. They set the network's size.",
)
@click.option("--steps", type=click.IntRange(1), help="Length of the whole run.")
@click.option("--seed", type=click.IntRange(0), help="[default: 0]")
@click.option("--generated", type=click.IntRange(0), help="How many plans, or photos, to generate.")
@click.option("--batch-tokens", type=click.IntRange(1), help="Batch size for each process.")
@click.option(
    "--own-share",
    type=click.FloatRange(0, 1, min_open=True),
    help="Share of the samples drawn from --plans.",
)
@click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:1, mps ..."
)
@click.option(
    "--compile/--no-compile",
    "compiled",
    help="Use torch.compile. It needs a C++ compiler and, on a GPU, Triton.",
)
@click.option(
    "--save-every",
    type=click.FloatRange(0),
    default=60,
    show_default=True,
    help="Seconds between checkpoints.",
)
def train(
    folder: Path | None,
    preset: str,
    switches: tuple[str, ...],
    plans: tuple[Path, ...],
    pictures: Path | None,
    grid: int,
    minutes: float | None,
    start_from: Path | None,
    device: str,
    compiled: bool,
    save_every: float,
    **changes: Any,
) -> None:
    """Train the diffusion model on generated plans and your own, or one of the smaller models."""
    if pictures and preset != "tiles":
        raise click.UsageError("--pictures are for --preset tiles")
    seconds = 60 * (minutes or math.inf)
    if preset in PICTURE_PRESETS:
        if plans and preset != "reading":
            raise click.UsageError(f"--preset {preset} does not learn from plans")
        if switches or start_from or changes["family"] or device not in ("auto", "cpu"):
            raise click.UsageError(f"--preset {preset} runs on the CPU, from nothing")
        folder = folder or Path("runs", preset)
        train_on_pictures(preset, folder, pictures, plans, grid, seconds, save_every, changes)
        return

    from pf_cad_training.data.plans import load_plans
    from pf_cad_training.tasks.denoiser.training import train_denoiser

    config = _configured(preset, switches, changes)
    if not config.generated and not plans:
        raise click.UsageError("--generated 0 leaves nothing to learn from; add --plans")
    own_plans = load_plans(plans, config.network.kind)
    _train_on_device(
        lambda run: train_denoiser(config, own_plans, run, start_from),
        device,
        config.steps,
        folder or Path("runs", config.family),
        deadline=time.monotonic() + seconds,
        save_seconds=save_every,
        compiled=compiled,
    )


def _train_on_device(
    start: Callable[["Run"], int], device: str, total: int, folder: Path, **run_options: Any
) -> None:
    """Start a run of `total` steps on the named device, and print its progress and outcome."""
    import torch
    from torch._dynamo.exc import TorchDynamoException
    from tqdm import tqdm

    from pf_cad_plugins.solvers.diffusion.device import choose_device, run_on
    from pf_cad_training.engine.distributed import is_distributed, join_process_group
    from pf_cad_training.engine.trainer import WEIGHTS, OutOfTime, Run

    def attempt(place: torch.device) -> None:
        with (
            join_process_group(place) as group,
            tqdm(total=total, unit="step", delay=1, disable=not group.is_leader) as bar,
        ):
            run = Run(
                folder,
                group=group,
                on_progress=lambda name, done, total: bar.update(done - bar.n),
                on_loss=lambda loss: bar.set_postfix(loss=f"{loss:.3f}", refresh=False),
                on_validation=lambda record: bar.write(_in_words(record)),
                **run_options,
            )
            try:
                steps, advice = start(run), ""
            except OutOfTime as stop:
                steps, advice = stop.step, "; run the same command again to go on"
            except TorchDynamoException as error:
                cause = f"torch.compile does not work here ({describe(error)[:80]})"
                raise PfcadError(f"{cause}; leave out --compile") from error
        if group.is_leader:
            click.echo(f"{folder / WEIGHTS}: {steps} of {total} steps{advice}")

    if is_distributed():  # one process cannot fall back to the CPU without the others
        device = choose_device(device).type
    run_on(device, attempt, lambda note: click.echo(f"note: {note.message}", err=True))


def _configured(preset: str, switches: tuple[str, ...], changes: dict[str, Any]) -> TrainConfig:
    """A preset, with the user's options in place of its own values."""
    given = {name: value for name, value in changes.items() if value is not None}
    config = replace(PRESETS[preset], **given)
    network = replace(config.network, kind="room" if config.family == "rooms" else "fragment")
    if "pictorial" in switches and network.kind == "room":
        raise click.UsageError("rooms have no pictures; add --family crosscut")
    if isinstance(network, PaperConfig):
        network = replace(network, switches=tuple(sorted(set(switches))))
    elif switches:
        raise click.UsageError("--switch changes the paper's network; add --preset paper")
    elif network.kind == "fragment":  # they have neither clues nor walls
        network = replace(network, clues=False, corner_joints=False)
    return replace(config, network=network)


def _in_words(record: dict[str, Any]) -> str:
    """A line of the validation log, as it is printed."""
    parts = [
        f"{name} plans: "
        + ", ".join(FIGURES[key].format(value) for key, value in each.items() if key in FIGURES)
        for name, each in record.items()
        if isinstance(each, dict)
    ]
    return f"step {record['step']}: " + "; ".join(parts)
