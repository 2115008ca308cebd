"""Telling photos and panoramas from each other, and from scans and tiles."""

from functools import lru_cache
from pathlib import Path
from typing import Literal, cast

import numpy as np

from pf_cad.errors import InputError
from pf_cad.images import open_picture
from pf_cad_plugins.scans.cutting import has_plain_background

SMALLEST, GLANCE = 160, 240  # pixels

Kind = Literal["photo", "panorama"] | None


def is_panorama(size: tuple[int, int]) -> bool:
    return abs(size[0] / size[1] - 2) < 0.02


def kind_of(path: Path) -> Kind:
    return _kind_of(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _kind_of(path: Path, changed: int) -> Kind:
    try:
        image = open_picture(path, GLANCE)
    except InputError:
        return None  # the reader of scans will say what is wrong
    size = image.info["size"]
    if min(size) < SMALLEST or size[0] == size[1]:
        return None
    pixels = np.asarray(image.convert("RGBA").reduce(max(min(image.size) // GLANCE, 1)))
    # A panorama's top and bottom edges are single points of the room, and so are always plain.
    kind, least = ("panorama", 0.97) if is_panorama(size) else ("photo", 0.85)
    is_cutout = pixels[..., 3].min() < 128 or has_plain_background(pixels[..., :3], least)
    return None if is_cutout else cast(Kind, kind)
