"""A perspective view of a room, with the maps that its lines give: orientations and density."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import cv2
import numpy as np

from pf_cad_plugins.photos.backbone import PATCH
from pf_cad_plugins.photos.camera import Camera
from pf_cad_plugins.photos.lines import classify_lines, points_along

WORKING_PIXELS = 400 * 300
PATCHES = 300  # of the backbone's, in a picture
CELLS = 4  # along a patch, for the maps that boxes are scored on
INSET = 0.03  # of a line at each end, where a line that only touches it must not stop its sweep


@dataclass(frozen=True)
class View:
    """A picture with its camera and its lines. Its maps share one grid of cells."""

    pixels: np.ndarray
    camera: Camera
    lines: np.ndarray

    @property
    def patches(self) -> tuple[int, int]:
        """How many columns and rows of patches the backbone sees."""
        width, height = self.camera.size
        columns, rows = (PATCHES * width / height) ** 0.5, (PATCHES * height / width) ** 0.5
        return max(round(columns), 2), max(round(rows), 2)

    @cached_property
    def rays(self) -> np.ndarray:
        """The (rows, columns, 3) rays through the cells."""
        return self.camera.grid(*(CELLS * count for count in self.patches))

    @cached_property
    def line_axes(self) -> np.ndarray:
        """The axis of the room that each line runs along, or -1."""
        return classify_lines(self.lines, self.camera)

    @cached_property
    def orientations(self) -> np.ndarray:
        """The (rows, columns, 3) orientation map."""
        return orientation_map(self.lines, self.line_axes, self.camera, self.rays)

    @cached_property
    def line_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Pixels along the lines, two apart, and the axis of each."""
        points, line = points_along(self.lines, 2)
        return points, self.line_axes[line]

    def cells_at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of the cell at each of these pixel coordinates."""
        last = np.array(self.rays.shape[1::-1]) - 1
        column, row = (points / self.camera.size * (last + 1)).astype(int).clip(0, last).T
        return row, column

    @cached_property
    def line_map(self) -> np.ndarray:
        """How much line runs through each cell: along each axis, and last along none."""
        points, axes = self.line_points
        counts = np.zeros((*self.rays.shape[:2], 4), np.float32)
        np.add.at(counts, (*self.cells_at(points), axes), 0.4)
        return counts

    def for_backbone(self) -> np.ndarray:
        """The pixels, resized to a whole number of patches."""
        return cv2.resize(
            self.pixels, [PATCH * count for count in self.patches], interpolation=cv2.INTER_AREA
        )


def orientation_map(
    lines: np.ndarray, axes: np.ndarray, camera: Camera, rays: np.ndarray
) -> np.ndarray:
    """(..., 3): whether the surface at each ray faces along each axis, and along no other.

    This follows Lee, Hebert and Kanade (2009). A line is swept along a second axis until a line of
    the third stops it. Where lines of both axes sweep, the surface faces the third.
    """
    ends, flat = camera.rays(lines), rays.reshape(-1, 3).astype(np.float32)
    votes = np.ones(flat.shape, bool)
    for normal in range(3):
        stops = camera.rays(points_along(lines[axes == normal], 3)[0])
        is_on_one_side = ends[:, 0, normal] * ends[:, 1, normal] > 1e-6
        for along, sweep in permutations({0, 1, 2} - {normal}):
            swept_lines = ends[(axes == along) & is_on_one_side]
            projected = (
                _project(each, along, sweep, normal) for each in (swept_lines, stops, flat)
            )
            votes[:, normal] &= _is_swept(*projected)
    return (votes & (votes.sum(1, keepdims=True) == 1)).reshape(rays.shape)


class _Projection(NamedTuple):
    """Rays as seen along one axis, where each swept area is a rectangle."""

    along: np.ndarray  # in the direction of the swept lines
    sweep: np.ndarray  # in the direction that they are swept
    side: np.ndarray  # whether the ray points up that axis, and not down it


def _project(rays: np.ndarray, along: int, sweep: int, normal: int) -> _Projection:
    depth = abs(rays[..., normal]) + 1e-9
    return _Projection(rays[..., along] / depth, rays[..., sweep] / depth, rays[..., normal] > 0)


def _is_swept(lines: _Projection, stops: _Projection, rays: _Projection) -> np.ndarray:
    """Whether any line, swept both ways as far as the nearest stops, covers each ray."""
    low, high = lines.along.min(1, keepdims=True), lines.along.max(1, keepdims=True)
    start, side = lines.sweep.mean(1, keepdims=True), lines.side[:, :1]
    inset = INSET * (high - low)
    in_way = (stops.side == side) & (stops.along > low + inset) & (stops.along < high - inset)
    ahead = np.where(in_way & (stops.sweep > start), stops.sweep, np.inf)
    behind = np.where(in_way & (stops.sweep < start), stops.sweep, -np.inf)
    last = ahead.min(1, initial=np.inf, keepdims=True)
    first = behind.max(1, initial=-np.inf, keepdims=True)
    low, high, first, last = (each.astype(np.float32) for each in (low, high, first, last))
    is_abreast = (rays.side == side) & (rays.along > low) & (rays.along < high)
    return (is_abreast & (rays.sweep > first) & (rays.sweep < last)).any(0)
