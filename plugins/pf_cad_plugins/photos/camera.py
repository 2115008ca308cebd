"""A pinhole camera in a room. Its own x runs right, its y down and its z ahead."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

RIGHT, UP, FRONT = range(3)  # the room's axes; the front wall is the one that the camera faces most


class Camera(NamedTuple):
    """A camera's focal length in pixels, and its rotation against the room's axes."""

    size: tuple[int, int]  # width and height in pixels; the principal point is in the middle
    focal: float
    axes: np.ndarray  # rows: the room's axes, as the camera has them

    @classmethod
    def turned(
        cls, size: tuple[int, int], focal: float, yaw: float, pitch: float, roll: float = 0.0
    ) -> "Camera":
        """A camera that is turned so many radians to the right, upwards and clockwise."""
        turn = Rotation.from_euler("YXZ", [yaw, pitch, roll]).as_matrix()
        return cls(size, focal, turn * np.array([[1], [-1], [1]]))

    def facing_front(self) -> "Camera":
        """The same camera, with the room's axes renamed so that it faces FRONT most nearly."""
        up = int(abs(self.axes[:, 1]).argmax())
        front = max({0, 1, 2} - {up}, key=lambda axis: abs(self.axes[axis, 2]))
        upwards = -self.axes[up] * np.sign(self.axes[up, 1])
        ahead = self.axes[front] * np.sign(self.axes[front, 2])
        return self._replace(axes=np.array([np.cross(ahead, upwards), upwards, ahead]))

    def rays(self, points: np.ndarray) -> np.ndarray:
        """The unit vectors through (..., 2) pixel coordinates, in the room's axes."""
        offsets = (points - np.array(self.size) / 2) / self.focal
        rays = np.concatenate([offsets, np.ones_like(offsets[..., :1])], -1) @ self.axes.T
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def grid(self, columns: int, rows: int) -> np.ndarray:
        """The (rows, columns, 3) rays through the centres of a grid of cells over the picture."""
        x, y = (
            (np.arange(n) + 0.5) * side / n
            for n, side in zip((columns, rows), self.size, strict=True)
        )
        return self.rays(np.stack(np.meshgrid(x, y), -1))

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """The pixel coordinates of points in the room, which are NaN behind the camera."""
        seen = points @ self.axes
        depth = np.where(seen[..., 2:] > 1e-6, seen[..., 2:], np.nan)
        return seen[..., :2] / depth * self.focal + np.array(self.size) / 2
