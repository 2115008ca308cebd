"""Rendered photos as the labeller sees them, with their true labels, kept in shard files."""

import io
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from pf_cad.files import write_atomically
from pf_cad_plugins.photos.backbone import load_backbone
from pf_cad_plugins.photos.camera import FRONT, Camera
from pf_cad_plugins.photos.lines import MAX_LINES, find_lines
from pf_cad_plugins.photos.views import View
from pf_cad_training.data.fragments.puzzles import seeded_rng
from pf_cad_training.data.renders.raycast import CLUTTER
from pf_cad_training.data.renders.rendering import (
    SIZE,
    Stage,
    cast_labels,
    draw_camera,
    draw_stage,
    render,
)
from pf_cad_training.engine.trainer import cpu_bf16

BOX_SHARE = 0.7  # of the rooms
VIEWS_A_ROOM = 2
CAMERAS_TRIED, CAMERA_CHOICE_NOISE = 5, 0.3  # for each view
TURN_ERROR, FOCAL_ERROR = 0.008, 0.025  # about those of vanishing points
FLOOR, CEILING, FRONT_WALL, SIDE_WALL = range(4)
SIDE_WALL_COSINE = 0.7  # between a wall and the direction of view


class Samples(NamedTuple):
    """What is kept of some photos. The first axis of each field is the photos."""

    features: np.ndarray  # the backbone's
    lines: np.ndarray  # padded with NaN
    focals: np.ndarray
    axes: np.ndarray  # of the camera, with the errors that a real photo's would have
    orientations: np.ndarray
    line_maps: np.ndarray
    labels: np.ndarray  # of what is seen
    faces: np.ndarray  # of the empty room: FLOOR, CEILING, FRONT_WALL or SIDE_WALL

    def view(self, number: int) -> View:
        """The camera and the lines of one photo, without its pixels."""
        lines = self.lines[number]
        camera = Camera(SIZE, float(self.focals[number]), self.axes[number])
        return View(np.zeros(0), camera, lines[np.isfinite(lines[:, 0, 0])])


def make_shard(path: Path, seed: str, count: int) -> None:
    """Render `count` photos of generated rooms, and write them as a shard file."""
    cv2.setNumThreads(1)
    rng, rows = seeded_rng(seed), []
    for number in range(count):
        if number % VIEWS_A_ROOM == 0:
            stage = draw_stage(rng, rng.random() < BOX_SHARE)
        rows.append(_render_sample(stage, _choose_camera(stage, rng), rng))
    content = io.BytesIO()
    np.savez(content, *map(np.stack, zip(*rows, strict=True)))
    write_atomically(path, content.getvalue())


def load_shards(paths: list[Path]) -> Samples:
    """The photos of these shard files, in order."""
    shards = [list(np.load(path).values()) for path in paths]
    return Samples(*map(np.concatenate, zip(*shards, strict=True)))


def _choose_camera(stage: Stage, rng: np.random.Generator) -> Camera:
    """One of a few random cameras, most likely that with the best view (the Gumbel-max trick)."""
    cameras = (draw_camera(rng) for _ in range(CAMERAS_TRIED))
    return max(
        cameras, key=lambda each: _view_quality(stage, each) + rng.gumbel(0, CAMERA_CHOICE_NOISE)
    )


def _view_quality(stage: Stage, camera: Camera) -> float:
    """A score that is high if the view shows depth, several faces and some furniture.

    People photograph a room, and not the nearest wall.
    """
    distances, labels, faces = cast_labels(stage, camera.grid(20, 15))
    depth = min(np.median(distances), 2.2)
    faces_shown = min((np.unique(faces, return_counts=True)[1] > 6).sum(), 3)
    clutter = min((labels == CLUTTER).mean(), 0.3)
    return float(depth + 0.5 * faces_shown + 2 * clutter)


def _render_sample(stage: Stage, true: Camera, rng: np.random.Generator) -> Samples:
    """The fields of one photo, without their first axis."""
    photo, exact = render(stage, true.grid(*SIZE), rng), true.facing_front()
    error = Rotation.from_rotvec(rng.normal(0, TURN_ERROR, 3)).as_matrix()
    camera = Camera(SIZE, true.focal * rng.lognormal(0, FOCAL_ERROR), exact.axes @ error)
    view = View(photo.pixels, camera, find_lines(photo.pixels))
    walls, ahead = stage.scene.walls, (true.axes @ exact.axes[FRONT])[[0, 2]]
    edges = walls[:, 2:4] - walls[:, :2]
    is_side_wall = abs(edges @ ahead) > SIDE_WALL_COSINE * np.hypot(*edges.T)
    # A render numbers the walls from 0, the ceiling -2 and the floor -1.
    faces = np.r_[np.where(is_side_wall, SIDE_WALL, FRONT_WALL), CEILING, FLOOR][photo.faces]
    with cpu_bf16():
        features = load_backbone()(view.for_backbone()[None])[0]
    lines = np.concatenate([view.lines, np.full((MAX_LINES - len(view.lines), 2, 2), np.nan)])
    step = SIZE[0] // view.rays.shape[1]
    cells = np.s_[step // 2 :: step, step // 2 :: step]
    return Samples(
        features.half().numpy(),
        lines,
        np.array(view.camera.focal),
        view.camera.axes,
        view.orientations,
        view.line_map.astype(np.float16),
        photo.labels[cells],
        faces[cells].astype(np.int8),
    )
