"""Rendered photos as the labeller sees them, kept in shards."""

import io
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from pf_cad.files import write_atomically
from pf_cad_plugins.photos.backbone import load_backbone
from pf_cad_plugins.photos.camera import FRONT, Camera
from pf_cad_plugins.photos.lines import MOST, find_lines
from pf_cad_plugins.photos.views import View
from pf_cad_training.data.fragments.puzzles import generator_for
from pf_cad_training.data.renders.raycast import CLUTTER
from pf_cad_training.data.renders.rendering import (
    SIZE,
    Stage,
    draw_camera,
    draw_stage,
    glimpse,
    render,
)
from pf_cad_training.engine.phases import quick_precision

SHARD = 50
BOXES = 0.7  # the share of the rooms
VIEWS_A_ROOM, TRIES = 2, 5
TURN_ERROR, FOCAL_ERROR = 0.008, 0.025  # about those of vanishing points


class Samples(NamedTuple):
    features: np.ndarray  # the backbone's
    lines: np.ndarray  # padded with NaN
    focals: np.ndarray
    axes: np.ndarray
    orientations: np.ndarray
    line_maps: np.ndarray
    labels: np.ndarray  # of what is seen
    faces: np.ndarray  # of the empty room: floor, ceiling, a wall that faces us, a side wall

    def view(self, number: int) -> View:
        lines = self.lines[number]
        camera = Camera(SIZE, float(self.focals[number]), self.axes[number])
        return View(np.zeros(0), camera, lines[np.isfinite(lines[:, 0, 0])])


def make_shard(path: Path, seed: str, count: int) -> None:
    cv2.setNumThreads(1)
    rng, rows = generator_for(seed), []
    for number in range(count):
        if number % VIEWS_A_ROOM == 0:
            stage = draw_stage(rng, rng.random() < BOXES)
        rows.append(
            _sample(
                stage,
                max(
                    (draw_camera(rng) for _ in range(TRIES)),
                    key=lambda each: _interest(stage, each) + rng.gumbel(0, 0.3),
                ),
                rng,
            )
        )
    content = io.BytesIO()
    np.savez(content, *map(np.stack, zip(*rows, strict=True)))
    write_atomically(path, content.getvalue())


def load_shards(paths: list[Path]) -> Samples:
    shards = [list(np.load(path).values()) for path in paths]
    return Samples(*map(np.concatenate, zip(*shards, strict=True)))


def _interest(stage: Stage, camera: Camera) -> float:
    """People photograph a room, with some furniture, and not the nearest wall."""
    distances, labels, faces = glimpse(stage, camera.grid(20, 15))
    clutter = (labels == CLUTTER).mean()
    shown = np.unique(faces, return_counts=True)[1]
    return float(
        min(np.median(distances), 2.2) + 0.5 * min((shown > 6).sum(), 3) + 2 * min(clutter, 0.3)
    )


def _sample(stage: Stage, true: Camera, rng: np.random.Generator) -> Samples:
    photo, exact = render(stage, true.grid(*SIZE), rng), true.facing_front()
    error = Rotation.from_rotvec(rng.normal(0, TURN_ERROR, 3)).as_matrix()
    view = View(
        photo.pixels,
        Camera(SIZE, true.focal * rng.lognormal(0, FOCAL_ERROR), exact.axes @ error),
        find_lines(photo.pixels),
    )
    walls, ahead = stage.scene.walls, (true.axes @ exact.axes[FRONT])[[0, 2]]
    edges = walls[:, 2:4] - walls[:, :2]
    faces = np.r_[2 + (abs(edges @ ahead) > 0.7 * np.hypot(*edges.T)), 1, 0][photo.faces]
    with quick_precision():
        features = load_backbone()(view.for_backbone()[None])[0]
    lines = np.concatenate([view.lines, np.full((MOST - len(view.lines), 2, 2), np.nan)])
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
