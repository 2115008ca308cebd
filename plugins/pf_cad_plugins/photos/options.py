"""The command `pfcad layout`, and the options that the readers share with it.

This module imports nothing heavy until the command runs.
"""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from pf_cad.errors import InputError
from pf_cad.hooks import Option
from pf_cad_plugins.common.picture_commands import (
    FOLDER,
    FORCE,
    PATH,
    PICTURES,
    Result,
    run_on_each,
)

USUAL_CAMERA_HEIGHT = 1.6
CUES = ("all", "lines", "orientations")
CAMERA_HEIGHT = Option(
    "camera_height",
    "Of a photo or panorama, in metres above the floor.  [default: 1.6]",
    float,
    minimum=0.2,
    maximum=5,
)
ROOM_DEPTH = Option(
    "room_depth",
    "Metres from the wall that a photo faces to the one behind: 4.2, or hall=4.2;bath=2.",
)
ROOM_WIDTH = Option("room_width", "Likewise between the side walls, if a photo does not show both.")
SHORTEST, LONGEST = 0.5, 100  # metres, of a room


def require_libraries(subject: object) -> None:
    """Raise an `InputError` about `subject` unless the extra `photos` is installed."""
    if not (find_spec("cv2") and find_spec("huggingface_hub")):
        cure = 'run `pip install ".[photos]"` in the folder of pfcad'
        raise InputError(f"{subject}: a room's layout needs OpenCV and huggingface_hub; {cure}")


def length_for(path: Path, given: str | float | None, option: str) -> float | None:
    """One photo's length in metres, from an option such as "4.2" or "hall=4.2;bath=2".

    A bare number holds for every photo that is not named.
    """
    lengths = {}
    for part in filter(str.strip, str(given or "").split(";")):
        found = re.fullmatch(r"(?:(.*)=)?\s*(\d+(?:[.,]\d+)?)\s*m?\s*", part)
        if not found or not SHORTEST <= (length := float(found[2].replace(",", "."))) <= LONGEST:
            raise InputError(
                f"{option} {part} is no room's length; write metres, as 4.2 or hall=4.2"
            )
        lengths[(found[1] or "").strip().casefold()] = length
    for name in (path.name.casefold(), path.stem.casefold(), ""):
        if name in lengths:
            return lengths[name]
    return None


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
