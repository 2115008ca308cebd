"""A picture at the size that it is worked on, with what its camera recorded."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from pf_cad.errors import InputError
from pf_cad.imaging.loading import open_picture
from pf_cad_plugins.photos.detect import SMALLEST, is_panorama
from pf_cad_plugins.photos.gpano import Coverage, coverage_of, whole_sphere

SHOWN_SIDE, PANORAMA_SIDE = 1000, 1600
FILM_DIAGONAL = math.hypot(36, 24)  # millimetres
NARROWEST = 3  # to 1
LEAST_BELOW = 40  # degrees; from 1.6 m, that shows the foot of a wall 1.9 m away


class Picture(NamedTuple):
    image: Image.Image  # upright, in RGB, and reduced
    size: tuple[int, int]  # in full
    focal: float | None  # as a share of the diagonal
    is_panorama: bool
    coverage: Coverage = Coverage()  # the rows of `image` that the file filled


def load_picture(path: Path) -> Picture:
    image = open_picture(path, PANORAMA_SIDE // 2)
    size = image.info["size"]
    if min(size) < SMALLEST:
        raise InputError(
            f"is only {size[0]} x {size[1]} pixels; give one of at least {SMALLEST} a side"
        )
    coverage = coverage_of(image)
    if coverage and not coverage.goes_round:
        cure = "give a plain photo, or a panorama that goes all round"
        raise InputError(f"is a panorama of only {360 * coverage.width:.0f} degrees; {cure}")
    if coverage and (below := 180 * (coverage.top + coverage.height - 0.5)) < LEAST_BELOW:
        cause = f"looks only {max(below, 0):.0f} degrees down, which hides the foot of the walls"
        raise InputError(f"{cause}; give a panorama that shows more of the floor")
    if not coverage and max(size) > NARROWEST * min(size) * 0.8:
        raise InputError(
            "is a strip; give a plain photo, or a whole panorama twice as wide as high"
        )
    focal = _focal_in(image.getexif().get_ifd(ExifTags.IFD.Exif), size)
    image = image.convert("RGB")
    is_round = is_panorama(image)
    image.thumbnail((PANORAMA_SIDE if is_round else SHOWN_SIDE,) * 2, reducing_gap=1.5)
    if coverage:
        return Picture(whole_sphere(image, coverage), size, focal, True, coverage)
    return Picture(image, size, focal, is_round)


def _focal_in(exif: dict, size: tuple[int, int]) -> float | None:
    """Cameras write 0 for what they do not know."""

    def number(tag: int) -> float:
        value = exif.get(tag, 0)
        return float(np.nan_to_num(float(value))) if hasattr(value, "__float__") else 0.0

    tags = ExifTags.Base
    millimetres = {3: 10, 4: 1}.get(int(number(tags.FocalPlaneResolutionUnit)), 25.4)
    recorded = math.hypot(number(tags.ExifImageWidth), number(tags.ExifImageHeight)) or math.hypot(
        *size
    )
    focal = number(tags.FocalLengthIn35mmFilm) / FILM_DIAGONAL
    focal = (
        focal
        or number(tags.FocalLength) * number(tags.FocalPlaneXResolution) / millimetres / recorded
    )
    return focal if 0.2 < focal < 5 else None
