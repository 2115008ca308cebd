"""A room's whole outline from a 360 panorama, by merging perspective views that are cut from it."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates

from pf_cad.model import Note
from pf_cad_plugins.photos.camera import FRONT, UP, Camera
from pf_cad_plugins.photos.geometric_context import DOOR
from pf_cad_plugins.photos.inference import ScoredView, Settings, check_lines, score_views
from pf_cad_plugins.photos.lines import find_lines, lengths_of
from pf_cad_plugins.photos.loading import Picture
from pf_cad_plugins.photos.outline import COLUMNS, ROWS, Outline, best_outline
from pf_cad_plugins.photos.views import View

VIEW_SIZE, VIEW_FOCAL = (400, 300), 225.0
YAWS, PITCHES = 6, (-0.38, 0.3)
# Radians of tilt: less is taken as level, more needs review, and more still is not believed.
LEVEL, TILTED, MAX_TILT = 0.015, 0.09, 0.35
HEADING_BINS = 450  # in a quarter turn


class PanoramaLayout(NamedTuple):
    """What was found in a panorama."""

    outline: Outline  # in the room's axes
    axes: np.ndarray  # rows: the room's axes, as the panorama has them (right, up and ahead)
    doors: np.ndarray  # (ROWS, COLUMNS) chances, all round the room's axes
    notes: list[Note]

    def in_plan(self, points: np.ndarray) -> np.ndarray:
        """Points of the outline, turned so that y is where the middle of the panorama looks."""
        return points * np.exp(1j * np.angle(self.axes[0, 0] + 1j * self.axes[0, 2]))


def sphere(columns: int, rows: int) -> np.ndarray:
    """The (rows, columns, 3) rays of an equirectangular panorama whose middle looks ahead."""
    azimuth, elevation = np.meshgrid(
        ((np.arange(columns) + 0.5) / columns - 0.5) * 2 * np.pi,
        (0.5 - (np.arange(rows) + 0.5) / rows) * np.pi,
    )
    level = np.cos(elevation)
    return np.stack([np.sin(azimuth) * level, np.sin(elevation), np.cos(azimuth) * level], -1)


def on_sphere(rays: np.ndarray, columns: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's column and row in a panorama, where whole numbers are the centres of cells."""
    x, y, z = np.moveaxis(rays, -1, 0)
    azimuth, elevation = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
    return (azimuth / (2 * np.pi) + 0.5) * columns - 0.5, (0.5 - elevation / np.pi) * rows - 0.5


def lay_out_panorama(picture: Picture, settings: Settings, camera_height: float) -> PanoramaLayout:
    """The outline and the doors that best explain a panorama."""
    views = _perspective_views(np.asarray(picture.image))
    check_lines(sum(len(view.lines) for view in views) // 4)
    axes = _room_axes(views)
    cameras = [view.camera._replace(axes=axes @ view.camera.axes) for view in views]
    scored, notes = score_views(
        [View(v.pixels, c.facing_front(), v.lines) for v, c in zip(views, cameras, strict=True)],
        settings,
    )
    if (tilt := np.arccos(min(axes[UP, UP], 1))) > TILTED:
        notes.append(
            Note("tilted", f"is tilted by {np.degrees(tilt):.0f} degrees; level it", review=True)
        )
    maps, edges = _merge_scores(scored, cameras)
    return PanoramaLayout(
        best_outline(maps[..., :4], edges, camera_height), axes, maps[..., 4], notes
    )


def _perspective_views(panorama: np.ndarray) -> list[View]:
    """Two staggered rows of views all round: one looks a little down, and one a little up."""
    views, (rows, columns, _) = [], panorama.shape
    for number, pitch in enumerate(PITCHES):
        for yaw in (np.arange(YAWS) + number / 2) * 2 * np.pi / YAWS:
            camera = Camera.turned(VIEW_SIZE, VIEW_FOCAL, yaw, pitch)
            places = on_sphere(camera.grid(*VIEW_SIZE), columns, rows)
            x, y = (each.astype(np.float32) for each in places)
            pixels = cv2.remap(panorama, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
            views.append(View(pixels, camera, find_lines(pixels)))
    return views


def _room_axes(views: list[View]) -> np.ndarray:
    """The room's axes: up by IRLS on the upright lines, and the heading by the others' votes."""
    ends = np.concatenate([view.camera.rays(view.lines) for view in views])
    lengths = np.concatenate([lengths_of(view.lines) for view in views])
    planes = np.cross(ends[:, 0], ends[:, 1])  # normals, through the camera and each line
    planes /= np.linalg.norm(planes, axis=1, keepdims=True)
    up = np.eye(3)[UP]
    for tolerance in (0.12, 0.06, 0.03, 0.015, 0.01):
        weights = lengths / (1 + (planes @ up / tolerance) ** 2) ** 2
        scatter = planes.T * weights @ planes + 1e-3 * (np.eye(3) - np.outer(up, up))
        up = np.linalg.eigh(scatter).eigenvectors[:, 0]
    is_tilted = np.cos(MAX_TILT) < abs(up[UP]) < np.cos(LEVEL)
    up = up * np.sign(up[UP]) if is_tilted else np.eye(3)[UP]
    right = np.cross(up, np.eye(3)[FRONT])
    right /= np.linalg.norm(right)
    ahead = np.cross(right, up)
    flat = planes @ right + 1j * (planes @ ahead)
    weights = lengths * abs(flat) * (abs(planes @ up) > 0.08)
    bins = (np.angle(flat**4) / (2 * np.pi) * HEADING_BINS).astype(int) % HEADING_BINS
    votes = gaussian_filter1d(np.bincount(bins, weights, HEADING_BINS), 3, mode="wrap")
    heading = votes.argmax() / HEADING_BINS * np.pi / 2
    cosine, sine = np.cos(heading), np.sin(heading)
    return np.array([right * cosine + ahead * sine, up, ahead * cosine - right * sine])


def _merge_scores(scored: list[ScoredView], cameras: list[Camera]) -> tuple[np.ndarray, np.ndarray]:
    """The views' scores, blended into two maps of the whole sphere.

    The first scores floor, ceiling, walls across x and walls across y, and ends with the chance of
    a door. The second scores lines on the edges of either kind of wall.
    """
    rays = sphere(COLUMNS, ROWS)
    sums = np.zeros((ROWS, COLUMNS, 6))
    edges = np.zeros((ROWS, COLUMNS, 2))
    coverage = np.zeros((ROWS, COLUMNS))
    for (view, evidence, weights, context), camera in zip(scored, cameras, strict=True):
        faces_y = abs(view.camera.axes[FRONT] @ camera.axes[FRONT]) > 0.5
        channel_order = [0, 1, 3, 2] if faces_y else [0, 1, 2, 3]
        scores = evidence.face_scores(weights)[..., channel_order] * view.rays[..., 0].size
        doors = np.zeros(scores.shape[:2]) if context is None else context[..., DOOR]
        places = np.nan_to_num(camera.pixels(rays) / camera.size, nan=-1)
        blend = np.minimum(places, 1 - places).clip(0, 0.25).prod(2)
        seen = blend > 0
        cells = (places[seen] * scores.shape[1::-1] - 0.5).T[::-1]
        channels = [
            *np.moveaxis(scores - scores.mean(2, keepdims=True), 2, 0),
            doors,
            np.ones_like(doors),
        ]
        sampled = [map_coordinates(each, cells, order=1, mode="nearest") for each in channels]
        sums[seen] += np.stack(sampled, 1) * blend[seen, None]
        coverage += seen
        points, axes = view.line_points
        column, row = (
            np.rint(each).astype(int) for each in on_sphere(camera.rays(points), COLUMNS, ROWS)
        )
        is_level, across_y = (axes == 0) | (axes == 2), (axes == 0) == faces_y
        np.add.at(
            edges,
            (row.clip(0, ROWS - 1), column % COLUMNS, across_y.astype(int)),
            evidence.line_scores(weights) * is_level,
        )
    return sums[..., :5] / (sums[..., 5:] + 1e-3), edges / coverage.clip(1)[..., None]
