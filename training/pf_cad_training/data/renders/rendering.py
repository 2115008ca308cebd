"""Photos of generated rooms: a random scene and camera, shading, and a camera's faults."""

from typing import NamedTuple

import cv2
import numpy as np

from pf_cad.geometry import polygon
from pf_cad.model import Piece
from pf_cad_plugins.photos.camera import Camera
from pf_cad_training.data.renders.raycast import (
    COLOUR,
    DISTANCE,
    EMISSION,
    LAMPS,
    OPENNESS,
    REFLECTION,
    Scene,
    cast,
)
from pf_cad_training.data.renders.scenes import SceneBuilder, draw_room, point_in

SIZE = 400, 300


class Stage(NamedTuple):
    """A furnished room, and the place in it from which it is seen."""

    scene: Scene
    room: Piece
    eye: tuple[float, float, float]


class Photo(NamedTuple):
    """A rendered picture, with the truth for each pixel."""

    pixels: np.ndarray
    labels: np.ndarray  # of what is seen: floor, ceiling, wall, clutter or door
    faces: np.ndarray  # of the empty room: its wall, or -1 for the floor and -2 for the ceiling


def draw_stage(rng: np.random.Generator, is_box: bool) -> Stage:
    """A random furnished room and viewpoint. `is_box` makes the room a rectangle."""
    room = draw_room(rng, is_box)
    eye = point_in(polygon(room), rng, rng.uniform(0.5, 1.5))
    return Stage(
        SceneBuilder(rng, room, eye).build(), room, (eye.real, eye.imag, rng.uniform(1.15, 1.7))
    )


def draw_camera(rng: np.random.Generator) -> Camera:
    """A random camera, whose axes are the plan's x to the right and its y to the front."""
    pitch = rng.uniform(-0.5, 0.4) if rng.random() < 0.35 else rng.normal(-0.12, 0.12)
    return Camera.turned(
        SIZE, 260 * rng.lognormal(0, 0.2), rng.uniform(0, 2 * np.pi), pitch, rng.normal(0, 0.025)
    )


def cast_labels(stage: Stage, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distance, label and face that each ray sees, without shading a picture."""
    channels, labels = _cast(stage, rays)
    return channels[..., DISTANCE], labels[..., 0], labels[..., 1]


def _cast(stage: Stage, rays: np.ndarray) -> list[np.ndarray]:
    found = cast(stage.scene, stage.eye, np.ascontiguousarray(rays[..., [0, 2, 1]].reshape(-1, 3)))
    return [each.reshape(*rays.shape[:2], -1) for each in found]


def render(stage: Stage, rays: np.ndarray, rng: np.random.Generator) -> Photo:
    """A photo along (rows, columns, 3) rays, which point right, up and front as a camera's do."""
    channels, labels = _cast(stage, rays)
    return Photo(_develop(_shade(channels, rng), rng), labels[..., 0], labels[..., 1])


def _shade(channels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The linear RGB light at each pixel, with lamps of random strength and tint."""
    depth = np.log(channels[..., DISTANCE])
    creases = np.exp(rng.uniform(1, 5) * (_blurred(depth, 7) - depth).clip(-0.12, 0))
    ambient = rng.uniform(0.25, 0.8) * _blurred(channels[..., OPENNESS], 3)
    light = ambient[..., None] * np.ones(3, np.float32)
    for lamp in range(LAMPS, channels.shape[2], 2):
        darkness, softness = rng.uniform(0.4, 1), rng.uniform(1, 6)
        shadow = darkness * (1 - _blurred(channels[..., lamp + 1], softness))
        tint = np.exp(rng.normal(0.05, 0.15) * np.array([1, 0, -1])) * rng.uniform(0.2, 1)
        light += (channels[..., lamp] * (1 - shadow))[..., None] * tint.astype(np.float32)
    colour = channels[..., COLOUR : COLOUR + 3]
    glow = colour * channels[..., EMISSION, None]
    reflection = _blurred(channels[..., REFLECTION : REFLECTION + 3], rng.uniform(1, 4))
    return colour * light * creases[..., None] + reflection + glow + 0.15 * _blurred(glow, 9)


def _develop(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """RGB bytes, after a random exposure, white balance, tone curve, blur, noise and JPEG."""
    exposure = rng.lognormal(-0.9, 0.45) / light.clip(max=1).mean()
    light = light * (exposure * rng.lognormal(0, 0.06, 3).astype(np.float32))
    image = _blurred((1 - np.exp(-1.3 * light)) ** rng.uniform(0.42, 0.65), rng.uniform(0.5, 1.1))
    noise = rng.normal(0, rng.uniform(0, 2.5), (*image.shape[:2], 1))
    pixels = (255 * image + noise).clip(0, 255).astype(np.uint8)
    saved = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR))


def _blurred(values: np.ndarray, radius: float) -> np.ndarray:
    return cv2.GaussianBlur(np.ascontiguousarray(values), (0, 0), radius)
