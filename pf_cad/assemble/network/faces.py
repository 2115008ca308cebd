"""The pairs of parallel wall faces among placed rooms, from which observations are formed.

A face is one room's side of a wall, and so an edge of `Shapes`.
"""

from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_pairs, unit
from pf_cad.geometry.packed import Shapes

PARALLEL_SINE = 0.07  # of the largest angle between faces that count as parallel


class FacePairs(NamedTuple):
    """Pairs of parallel faces, each seen from the first. Every array has a value for each pair."""

    first: np.ndarray
    second: np.ndarray
    are_opposed: np.ndarray  # whether they face each other, and do not look the same way
    gap: np.ndarray  # how far behind the first the second lies
    shared: np.ndarray  # the length along which both run; negative if they lie so far apart
    middle: np.ndarray  # complex, of that length, on the first face's line
    angle: np.ndarray  # by which the second is turned from parallel

    def where(self, chosen: np.ndarray) -> "FacePairs":
        """Only the chosen pairs."""
        return FacePairs(*(each[chosen] for each in self))


def parallel_faces(shapes: Shapes, reach: float, mates: np.ndarray) -> FacePairs:
    """The parallel faces that lie within `reach` of each other.

    Faces whose openings meet, according to `mates`, count even if their wall tapers.
    """
    starts, ends = shapes.corners, shapes.corners + shapes.edges
    lines = shapely.linestrings(as_pairs(np.c_[starts, ends]))
    first, second = shapely.STRtree(lines).query(lines, "dwithin", reach)
    relative = unit(shapes.edges[second] / shapes.edges[first])
    kept = first < second
    has_door = pair_kinds(shapes, mates, first, second) >= 0
    kept &= has_door | (abs(relative.imag) < PARALLEL_SINE)
    order = np.lexsort((second[kept], first[kept]))
    first, second, relative = first[kept][order], second[kept][order], relative[kept][order]
    along = unit(shapes.edges[first])
    start, end = ((points[second] - starts[first]) / along for points in (starts, ends))
    low = np.maximum(np.minimum(start.real, end.real), 0)
    high = np.minimum(np.maximum(start.real, end.real), abs(shapes.edges[first]))
    middle, slope = (low + high) / 2, relative.imag / relative.real
    gap = -(start.imag + (middle - start.real) * slope)
    middle = starts[first] + along * middle
    return FacePairs(first, second, relative.real < 0, gap, high - low, middle, np.arctan(slope))


def pair_kinds(
    shapes: Shapes, mates: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """The kind of the openings by which each pair of faces meets, or -1.

    It is an open-plan boundary only if both sides say so, and if the faces share no door.
    """
    met = np.flatnonzero(mates >= 0)
    kinds, edges, count = shapes.opening_kinds, shapes.opening_edges, len(shapes.corners)
    keys, wanted = edges[met] * count + edges[mates[met]], first * count + second
    kinds = np.minimum(kinds[met], kinds[mates[met]])
    return np.select([np.isin(wanted, keys[kinds == kind]) for kind in range(3)], range(3), -1)
