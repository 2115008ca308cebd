"""A furnished room whose size is known, and pictures of it."""

from functools import cache

import numpy as np
from PIL import Image

from flats import room
from pf_cad_plugins.photos.camera import Camera
from pf_cad_plugins.photos.panorama import sphere
from pf_cad_training.data.renders.rendering import SIZE, Stage, render
from pf_cad_training.data.renders.scenes import SceneBuilder

EYE = 2.1, 1.7, 1.5
ROOM = room(
    "Living",
    "living",
    (0, 0, 4.6, 5.4),
    ("door", (0.8, 5.4), (1.65, 5.4)),
    ("window", (4.6, 2), (4.6, 3.6)),
)


@cache
def stage(seed=3):
    """The room, furnished from this seed and seen from EYE."""
    return Stage(
        SceneBuilder(np.random.default_rng(seed), ROOM, complex(*EYE[:2])).build(), ROOM, EYE
    )


def photo(stage, yaw=0.2, focal=230):
    """A photo of the stage, with its camera and its truth."""
    camera = Camera.turned(SIZE, focal, yaw, -0.15, 0.02)
    taken = render(stage, camera.grid(*SIZE), np.random.default_rng(0))
    return Image.fromarray(taken.pixels), camera, taken


def panorama(stage, heading=0.0):
    """A panorama of the stage, whose middle looks this far to the right of the plan's y."""
    turn = np.array(
        [[np.cos(heading), 0, -np.sin(heading)], [0, 1, 0], [np.sin(heading), 0, np.cos(heading)]]
    )
    return Image.fromarray(render(stage, sphere(1024, 512) @ turn, np.random.default_rng(0)).pixels)
