"""Telling photos and panoramas from each other, and from scans and tiles."""

from pathlib import Path
from typing import Literal, cast

import numpy as np
from PIL import Image

from pf_cad.errors import InputError
from pf_cad.files import kept_until_changed
from pf_cad.imaging.loading import open_picture
from pf_cad_plugins.formats.scans.cutting import has_plain_background
from pf_cad_plugins.photos.gpano import coverage_of

SMALLEST, GLANCE = 160, 240  # pixels
SEAM_LEVELS, SEAM_RATIO = 15, 2.5  # the step round the back: of 255, and against a large one inside

Kind = Literal["photo", "panorama"] | None


def is_panorama(image: Image.Image) -> bool:
    """Some phones take plain photos of 2 to 1, but their left and right edges do not meet."""
    if coverage := coverage_of(image):
        return coverage.goes_round
    if abs(image.width / image.height - 2) >= 0.02:
        return False
    greys = np.asarray(image.convert("L").resize((256, 128), Image.Resampling.BOX), float)
    seam, *steps = abs(greys - np.roll(greys, 1, 1)).mean(0)
    return bool(seam < max(SEAM_LEVELS, SEAM_RATIO * np.quantile(steps, 0.9)))


@kept_until_changed
def kind_of(path: Path) -> Kind:
    try:
        image = open_picture(path, GLANCE)
    except InputError:
        return None  # the reader of scans will say what is wrong
    if coverage := coverage_of(image):
        return "panorama" if coverage.goes_round else "photo"
    size = image.info["size"]
    if min(size) < SMALLEST or size[0] == size[1]:
        return None
    pixels = np.asarray(image.convert("RGBA").reduce(max(min(image.size) // GLANCE, 1)))
    # A panorama's top and bottom edges are single points of the room, and so are always plain.
    kind, least = ("panorama", 0.97) if is_panorama(image) else ("photo", 0.85)
    is_cutout = pixels[..., 3].min() < 128 or has_plain_background(pixels[..., :3], least)
    return None if is_cutout else cast(Kind, kind)
