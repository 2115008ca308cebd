"""The command `pfcad layout`, which imports nothing heavy until it runs."""

from pathlib import Path
from typing import Any

import click

from pf_cad_plugins.common.picture_commands import (
    FOLDER,
    FORCE,
    PATH,
    PICTURES,
    Result,
    run_on_each,
)
from pf_cad_plugins.photos.options import CAMERA_HEIGHT, ROOM_DEPTH, ROOM_WIDTH, require_libraries

CUES = ("all", "lines", "orientations")


@click.command()
@PICTURES
@FOLDER
@click.option("--objects", is_flag=True, help="In a photo, also find the main piece of furniture.")
@click.option(
    "--camera-height",
    type=click.FloatRange(CAMERA_HEIGHT.minimum, CAMERA_HEIGHT.maximum),
    help=CAMERA_HEIGHT.help,
)
@click.option("--room-depth", help=ROOM_DEPTH.help)
@click.option("--room-width", help=ROOM_WIDTH.help)
@click.option(
    "--cues", type=click.Choice(CUES), default="all", help="The last two need no download."
)
@click.option("--weights", type=PATH, help="From `pfcad train --preset layout`.")
@FORCE
def layout(
    images: tuple[Path, ...],
    folder: Path,
    force: bool,
    cues: Any,
    weights: Path | None,
    **options: Any,
) -> None:
    """Find the floor, ceiling and walls in each of IMAGES: photos, or 360 panoramas."""
    if options["objects"] and cues != "all":
        raise click.UsageError("--objects needs --cues all")
    require_libraries(images[0])
    from pf_cad_plugins.photos.inference import Settings
    from pf_cad_plugins.photos.reader import estimate_room
    from pf_cad_plugins.photos.results import layout_result

    def work(path: Path) -> Result:
        return layout_result(estimate_room(path, Settings(cues, weights), **options), path)

    run_on_each(images, folder, (".png", ".json", ".overlay.jpg"), force, work)
