"""Photos of generated rooms, with their truth."""

from typing import NamedTuple

import cv2
import numpy as np

from pf_cad.geometry import polygon
from pf_cad.model import Piece
from pf_cad_plugins.photos.camera import Camera
from pf_cad_training.data.renders.raycast import Scene, cast
from pf_cad_training.data.renders.scenes import Builder, draw_room, point_in

SIZE = 400, 300


class Stage(NamedTuple):
    scene: Scene
    room: Piece
    eye: tuple[float, float, float]


class Photo(NamedTuple):
    pixels: np.ndarray
    labels: np.ndarray  # of what is seen: floor, ceiling, wall, clutter or door
    faces: np.ndarray  # of the empty room: its wall, or -1 for the floor and -2 for the ceiling


def draw_stage(rng: np.random.Generator, is_box: bool) -> Stage:
    room = draw_room(rng, is_box)
    eye = point_in(polygon(room), rng, rng.uniform(0.5, 1.5))
    return Stage(
        Builder(rng, room, eye).build(), room, (eye.real, eye.imag, rng.uniform(1.15, 1.7))
    )


def draw_camera(rng: np.random.Generator) -> Camera:
    """Its right is the plan's x, and its front the plan's y."""
    pitch = rng.uniform(-0.5, 0.4) if rng.random() < 0.35 else rng.normal(-0.12, 0.12)
    return Camera.turned(
        SIZE, 260 * rng.lognormal(0, 0.2), rng.uniform(0, 2 * np.pi), pitch, rng.normal(0, 0.025)
    )


def glimpse(stage: Stage, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Distances, labels and faces."""
    seen, labels = _cast(stage, rays)
    return seen[..., 8], labels[..., 0], labels[..., 1]


def _cast(stage: Stage, rays: np.ndarray) -> list[np.ndarray]:
    found = cast(stage.scene, stage.eye, np.ascontiguousarray(rays[..., [0, 2, 1]].reshape(-1, 3)))
    return [each.reshape(*rays.shape[:2], -1) for each in found]


def render(stage: Stage, rays: np.ndarray, rng: np.random.Generator) -> Photo:
    """`rays` are (rows, columns, 3) as a camera gives them: right, up and front."""
    seen, labels = _cast(stage, rays)

    def blurred(values: np.ndarray, radius: float) -> np.ndarray:
        return cv2.GaussianBlur(np.ascontiguousarray(values), (0, 0), radius)

    depth = np.log(seen[..., 8])
    creases = np.exp(rng.uniform(1, 5) * (blurred(depth, 7) - depth).clip(-0.12, 0))
    light = (rng.uniform(0.25, 0.8) * blurred(seen[..., 7], 3))[..., None] * np.ones(3, np.float32)
    for lamp in range(len(stage.scene.lamps)):
        shaded = 1 - rng.uniform(0.4, 1) * (
            1 - blurred(seen[..., 10 + 2 * lamp], rng.uniform(1, 6))
        )
        tint = np.exp(rng.normal(0.05, 0.15) * np.array([1, 0, -1])) * rng.uniform(0.2, 1)
        light += (seen[..., 9 + 2 * lamp] * shaded)[..., None] * tint.astype(np.float32)
    glow = seen[..., :3] * seen[..., 6:7]
    image = (
        seen[..., :3] * light * creases[..., None]
        + blurred(seen[..., 3:6], rng.uniform(1, 4))
        + glow
        + 0.15 * blurred(glow, 9)
    )
    image *= (
        rng.lognormal(-0.9, 0.45)
        / image.clip(max=1).mean()
        * rng.lognormal(0, 0.06, 3).astype(np.float32)
    )
    image = blurred((1 - np.exp(-1.3 * image)) ** rng.uniform(0.42, 0.65), rng.uniform(0.5, 1.1))
    pixels = (
        (255 * image + rng.normal(0, rng.uniform(0, 2.5), (*image.shape[:2], 1)))
        .clip(0, 255)
        .astype(np.uint8)
    )
    saved = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))])[1]
    return Photo(np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR)), labels[..., 0], labels[..., 1])
