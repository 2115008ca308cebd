"""One storey of a mesh, as level slices. In metres, with heights above its floor."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from trimesh import Trimesh
from trimesh.intersections import mesh_plane
from trimesh.sample import sample_surface

from pf_cad.geometry import evenly_spaced

FLAT = 0.9  # the cosine of the steepest floor
STEP = 0.015  # between the points of a slice
FLOOR_DENSITY = 500  # points on a square metre
MOST_SAMPLES = 2_000_000


@dataclass
class Storey:
    mesh: Trimesh
    axes: np.ndarray  # rows: the plan's x and y, and up
    scale: float
    floor: float  # along up, in the file's units
    top: float
    _slices: dict[float, np.ndarray] = field(default_factory=dict)

    @property
    def elevation(self) -> float:
        return self.floor * self.scale

    @cached_property
    def _heights(self) -> np.ndarray:
        return (self.mesh.vertices @ self.axes[2] - self.floor) * self.scale

    @cached_property
    def _reach(self) -> tuple[np.ndarray, np.ndarray]:
        """The bottom and top of each face."""
        heights = self._heights[self.mesh.faces]
        return heights.min(1), heights.max(1)

    @cached_property
    def width(self) -> float:
        places = self._in_plan(self.mesh.vertices)
        return float(max(np.ptp(places.real), np.ptp(places.imag)))

    def slice(self, height: float) -> np.ndarray:
        """Close points along every cut."""
        if (height := round(height, 3)) not in self._slices:
            up, level = self.axes[2], height + 0.0013  # models have faces at round heights
            faces = np.flatnonzero((self._reach[0] < level) & (self._reach[1] > level))
            origin = up * (self.floor + level / self.scale)
            lines = (
                mesh_plane(self.mesh, up, origin, local_faces=faces)
                if len(faces)
                else np.zeros((0, 2, 3))
            )
            starts, ends = self._in_plan(np.asarray(lines)).T
            line, shares = evenly_spaced(abs(ends - starts), STEP)
            self._slices[height] = starts[line] + (ends - starts)[line] * shares
        return self._slices[height]

    def flat_area(self, low: float, high: float) -> float:
        return float(self._flat_areas(low, high).sum())

    @cached_property
    def floor_points(self) -> np.ndarray:
        areas = self._flat_areas(-0.15, 0.12)
        if not (count := min(round(areas.sum() * FLOOR_DENSITY), MOST_SAMPLES)):
            return np.zeros(0, complex)
        return self._in_plan(sample_surface(self.mesh, count, areas, seed=0)[0])

    def _flat_areas(self, low: float, high: float) -> np.ndarray:
        is_flat = abs(self.mesh.face_normals @ self.axes[2]) > FLAT
        middles = sum(self._reach) / 2
        return self.mesh.area_faces * self.scale**2 * (is_flat & (middles > low) & (middles < high))

    def _in_plan(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points) @ (self.axes[0] + 1j * self.axes[1]) * self.scale
