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
MAX_SAMPLES = 2_000_000
FLOOR_BAND = -0.15, 0.12  # the heights between which a level face is floor
SLICE_OFFSET = 0.0013  # models have faces at round heights, which a slice should miss


@dataclass
class Storey:
    """A mesh between one floor and its ceiling. Points in plan are complex."""

    mesh: Trimesh
    axes: np.ndarray  # rows: the plan's x and y, and up
    scale: float  # metres in one of the file's units
    floor: float  # along up, in the file's units
    top: float  # its height
    _slices: dict[float, np.ndarray] = field(default_factory=dict)

    @property
    def elevation(self) -> float:
        """The height of its floor above the mesh's origin."""
        return self.floor * self.scale

    @cached_property
    def _heights(self) -> np.ndarray:
        return (self.mesh.vertices @ self.axes[2] - self.floor) * self.scale

    @cached_property
    def _face_extents(self) -> tuple[np.ndarray, np.ndarray]:
        """The bottom and top of each face."""
        heights = self._heights[self.mesh.faces]
        return heights.min(1), heights.max(1)

    @cached_property
    def width(self) -> float:
        """The longer side of the box round the whole mesh, in plan."""
        places = self._in_plan(self.mesh.vertices)
        return float(max(np.ptp(places.real), np.ptp(places.imag)))

    def slice(self, height: float) -> np.ndarray:
        """Points a STEP apart along every line where the mesh cuts this height."""
        if (height := round(height, 3)) not in self._slices:
            up, level = self.axes[2], height + SLICE_OFFSET
            bottoms, tops = self._face_extents
            faces = np.flatnonzero((bottoms < level) & (tops > level))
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
        """The area of the level faces between two heights."""
        return float(self._flat_areas(low, high).sum())

    @cached_property
    def floor_points(self) -> np.ndarray:
        """Random points on its floor, at FLOOR_DENSITY."""
        areas = self._flat_areas(*FLOOR_BAND)
        if not (count := min(round(areas.sum() * FLOOR_DENSITY), MAX_SAMPLES)):
            return np.zeros(0, complex)
        return self._in_plan(sample_surface(self.mesh, count, areas, seed=0)[0])

    def _flat_areas(self, low: float, high: float) -> np.ndarray:
        """The area of each face, or 0 unless it is level and between two heights."""
        is_flat = abs(self.mesh.face_normals @ self.axes[2]) > FLAT
        middles = sum(self._face_extents) / 2
        return self.mesh.area_faces * self.scale**2 * (is_flat & (middles > low) & (middles < high))

    def _in_plan(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points) @ (self.axes[0] + 1j * self.axes[1]) * self.scale
