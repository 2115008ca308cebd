"""A picture with its camera, and what its lines say."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pf_cad_plugins.photos.backbone import PATCH
from pf_cad_plugins.photos.camera import Camera
from pf_cad_plugins.photos.lines import axes_of, points_along
from pf_cad_plugins.photos.orientation import orientation_map

WORKING_PIXELS = 400 * 300
PATCHES = 300  # of the backbone's, in a picture
CELLS = 4  # along a patch, for the maps that boxes are scored on


@dataclass(frozen=True)
class View:
    pixels: np.ndarray
    camera: Camera
    lines: np.ndarray

    @property
    def patches(self) -> tuple[int, int]:
        """Columns and rows."""
        width, height = self.camera.size
        return max(round((PATCHES * width / height) ** 0.5), 2), max(
            round((PATCHES * height / width) ** 0.5), 2
        )

    @cached_property
    def rays(self) -> np.ndarray:
        return self.camera.grid(*(CELLS * count for count in self.patches))

    @cached_property
    def line_axes(self) -> np.ndarray:
        return axes_of(self.lines, self.camera)

    @cached_property
    def orientations(self) -> np.ndarray:
        return orientation_map(self.lines, self.line_axes, self.camera, self.rays)

    @cached_property
    def line_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Pixels along the lines, two apart, and the axis of each."""
        points, line = points_along(self.lines, 2)
        return points, self.line_axes[line]

    def cells_at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
        return cv2.resize(
            self.pixels, [PATCH * count for count in self.patches], interpolation=cv2.INTER_AREA
        )
