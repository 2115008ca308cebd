"""A raster over the plan of a storey."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from skimage.measure import find_contours

from pf_cad.geometry import as_pairs

# In metres:
FINEST_CELL, MARGIN = 0.04, 1.4
MAX_CELLS = 1100  # along a side
SMALLEST_HOLE = 1.0  # square metres; anything less is a lamp or a column


class Grid(NamedTuple):
    """A raster over the plan, indexed by x and then y. Points are complex."""

    corner: complex  # with the least x and y
    cell: float  # its side
    shape: tuple[int, int]

    @classmethod
    def covering(cls, points: np.ndarray) -> "Grid":
        """A grid round these points, with a margin."""
        low = np.array([points.real.min(), points.imag.min()]) - MARGIN
        high = np.array([points.real.max(), points.imag.max()]) + MARGIN
        cell = max(FINEST_CELL, float((high - low).max()) / MAX_CELLS)
        return cls(complex(*low), cell, tuple(np.ceil((high - low) / cell).astype(int)))

    def counts(self, points: np.ndarray) -> np.ndarray:
        """The number of points in each cell."""
        x, y = np.floor(as_pairs((points - self.corner) / self.cell)).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < self.shape[0]) & (y < self.shape[1])
        cells = (x * self.shape[1] + y)[inside]
        return np.bincount(cells, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    def middles(self, cells: np.ndarray) -> np.ndarray:
        """The middle of each of these (cells, 2) indices."""
        return self.corner + (cells + 0.5) @ [1, 1j] * self.cell

    def count_within(self, mask: np.ndarray, shape: shapely.Polygon) -> int:
        """The number of a mask's cells that lie in a shape on the grid."""
        low, high = ((np.reshape(shape.bounds, (2, 2)) - as_pairs(self.corner)) / self.cell).astype(
            int
        )
        cells = np.argwhere(mask[low[0] : high[0] + 1, low[1] : high[1] + 1]) + low
        return int(shapely.intersects_xy(shape, as_pairs(self.middles(cells))).sum())

    def dilated(self, mask: np.ndarray, reach: float) -> np.ndarray:
        """The mask grown by `reach`, and by at least one cell."""
        return ndimage.maximum_filter(mask, 2 * max(round(reach / self.cell), 1) + 1)

    def closed(self, mask: np.ndarray, reach: float) -> np.ndarray:
        """The mask with its gaps of up to twice `reach` filled: morphological closing."""
        return ~self.dilated(~self.dilated(mask, reach), reach)

    def opened(self, mask: np.ndarray, reach: float) -> np.ndarray:
        """The mask without its strips of up to twice `reach`: morphological opening."""
        return ~self.closed(~mask, reach)

    def near(self, points: np.ndarray, reach: float = FINEST_CELL) -> np.ndarray:
        """Which cells are within `reach` of a point."""
        return self.dilated(self.counts(points) > 0, reach)

    def shapes(self, labels: np.ndarray) -> dict[int, shapely.Polygon]:
        """The outline of each label but 0, traced by marching squares."""
        found = {}
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            if box is None:
                continue
            corner = complex(box[0].start - 0.5, box[1].start - 0.5)
            rings = [
                shapely.Polygon(as_pairs(self.corner + (each @ [1, 1j] + corner) * self.cell))
                for each in find_contours(np.pad(labels[box] == label, 1), 0.5)
            ]
            outer, *inner = sorted(rings, key=lambda ring: -ring.area)
            holes = [e.exterior for e in inner if e.area > SMALLEST_HOLE and outer.contains(e)]
            found[label] = shapely.Polygon(outer.exterior, holes).simplify(self.cell / 2)
        return found
