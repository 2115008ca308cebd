"""Signed distance fields round fragments, so that the gap from a point is one look-up."""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.fragments.config import CONTOURS

CELL, REACH = CONTOURS.field_cell, CONTOURS.field_reach


class DistanceFields(NamedTuple):
    """A truncated signed distance field for each piece, as grids in one flat array."""

    origin: np.ndarray  # (pieces,) complex, the lower left corner of each grid
    grids: np.ndarray  # (pieces, 3) each one's first cell, columns and rows
    distances: np.ndarray  # (cells,) negative inside the piece
    nearest: np.ndarray  # (cells,) the side of the piece's ring that is nearest

    @classmethod
    def of(cls, rings: list[np.ndarray]) -> "DistanceFields":
        """The fields of these closed outlines."""
        origin = np.array([complex(z.real.min(), z.imag.min()) for z in rings]) - REACH * (1 + 1j)
        sizes = np.array([(np.ptp(z.real), np.ptp(z.imag)) for z in rings]) + 2 * REACH
        counts = (sizes / CELL).astype(int) + 2
        cells = counts.prod(1)
        distances = np.full(cells.sum(), REACH, np.float32)
        nearest = np.zeros(cells.sum(), np.int32)
        fields = cls(origin, np.c_[np.cumsum(cells) - cells, counts], distances, nearest)
        for piece, ring in enumerate(rings):
            _fill(fields, piece, (ring - origin[piece]) / CELL, np.zeros(counts[piece], bool))
        return fields


@kernel
def _fill(fields: DistanceFields, piece: int, ring: np.ndarray, crossed: np.ndarray) -> None:
    """Fill one grid from its ring, which is given in cells. Signs follow the even-odd rule."""
    first, columns, rows = fields.grids[piece, 0], fields.grids[piece, 1], fields.grids[piece, 2]
    margin = int(REACH / CELL) + 1
    for side in range(len(ring)):
        start, end = ring[side], ring[(side + 1) % len(ring)]
        edge = end - start
        inverse = edge.conjugate() / (edge.real**2 + edge.imag**2 + 1e-18)
        low, high = int(min(start.imag, end.imag)), int(max(start.imag, end.imag))
        left, right = int(min(start.real, end.real)), int(max(start.real, end.real))
        for row in range(max(low - margin, 0), min(high + margin + 1, rows)):
            if (start.imag > row) != (end.imag > row):
                crossed[int(start.real + edge.real * (row - start.imag) / edge.imag) + 1, row] ^= (
                    True
                )
            for column in range(max(left - margin, 0), min(right + margin + 1, columns)):
                offset, cell = complex(column, row) - start, first + row * columns + column
                offset -= edge * min(max((offset * inverse).real, 0.0), 1.0)
                distance = CELL * (offset.real**2 + offset.imag**2) ** 0.5
                if distance < fields.distances[cell]:
                    fields.distances[cell], fields.nearest[cell] = distance, side
    for row in range(rows):
        inside = False
        for column in range(columns):
            inside ^= crossed[column, row]
            if inside:
                fields.distances[first + row * columns + column] *= -1


@inlined
def cell_at(fields: DistanceFields, piece: int, point: complex) -> int:
    """The cell below and to the left of a point in the piece's frame, or -1 if it is far off."""
    place, columns = (point - fields.origin[piece]) * (1 / CELL), fields.grids[piece, 1]
    if not (0 <= place.real < columns - 1 and 0 <= place.imag < fields.grids[piece, 2] - 1):
        return -1
    return fields.grids[piece, 0] + int(place.imag) * columns + int(place.real)


@inlined
def gap_at(fields: DistanceFields, piece: int, point: complex) -> tuple[float, complex]:
    """The signed distance from a piece and its gradient, by bilinear interpolation."""
    cell, values = cell_at(fields, piece, point), fields.distances
    if cell < 0:
        return REACH, 0j
    place, above = (point - fields.origin[piece]) * (1 / CELL), cell + fields.grids[piece, 1]
    x, y = place.real - int(place.real), place.imag - int(place.imag)
    low_slope, high_slope = values[cell + 1] - values[cell], values[above + 1] - values[above]
    low, high = values[cell] + x * low_slope, values[above] + x * high_slope
    gradient = complex(low_slope + y * (high_slope - low_slope), high - low)
    return low + y * (high - low), gradient * (1 / CELL)
