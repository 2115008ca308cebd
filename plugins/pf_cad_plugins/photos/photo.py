"""The box of a room in one photo. Lengths are in camera heights, with the camera at the origin."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from pf_cad.model import Note
from pf_cad_plugins.photos.boxes import FLOOR, FRONT_WALL, LEFT_WALL, RIGHT_WALL, Box
from pf_cad_plugins.photos.branch_and_bound import best_box
from pf_cad_plugins.photos.furniture import Furniture, with_furniture
from pf_cad_plugins.photos.inference import Judged, Settings, check_lines, judge
from pf_cad_plugins.photos.lines import find_lines
from pf_cad_plugins.photos.loading import Picture
from pf_cad_plugins.photos.vanishing import find_camera
from pf_cad_plugins.photos.views import WORKING_PIXELS, View

WALLS = {LEFT_WALL: "left", FRONT_WALL: "front", RIGHT_WALL: "right"}
IN_SIGHT = 0.008  # of the picture


class Wall(NamedTuple):
    """The part that is in the picture, with the room on its left."""

    name: str
    start: complex
    end: complex


class PhotoLayout(NamedTuple):
    judged: Judged
    box: Box
    furniture: Furniture | None
    notes: list[Note]

    def shows(self, face: int) -> bool:
        return bool((self.box.labels(self.judged.view.rays) == face).mean() > IN_SIGHT)

    @property
    def shows_floor(self) -> bool:
        """Without it there is no scale."""
        return self.shows(FLOOR)

    def walls(self) -> Iterator[Wall]:
        rays, (left, right, front, _) = self.judged.view.rays, self.box.reach
        labels = self.box.labels(rays)
        for label, name in WALLS.items():
            if (labels == label).mean() > IN_SIGHT:
                x, _, z = rays[labels == label].T
                if label == FRONT_WALL:
                    along = (x / z * front).clip(-left, right)
                    yield Wall(name, complex(along.max(), front), complex(along.min(), front))
                else:
                    side = -left if label == LEFT_WALL else right
                    ends = (
                        complex(side, (z / x * side).min()),
                        complex(side, min((z / x * side).max(), front)),
                    )
                    yield Wall(name, *(ends[::-1] if label == LEFT_WALL else ends))


def lay_out_photo(picture: Picture, settings: Settings, objects: bool = False) -> PhotoLayout:
    zoom = (WORKING_PIXELS / math.prod(picture.size)) ** 0.5
    size = round(picture.size[0] * zoom), round(picture.size[1] * zoom)
    pixels = np.asarray(picture.image.resize(size, Image.Resampling.LANCZOS))
    check_lines(len(lines := find_lines(pixels)))
    camera = find_camera(lines, size, picture.focal and picture.focal * math.hypot(*size))
    (judged,), notes = judge([View(pixels, camera, lines)], settings)
    box = Box.at(best_box(judged.evidence.tables(judged.weights)))
    return PhotoLayout(judged, *(with_furniture(judged, box) if objects else (box, None)), notes)
