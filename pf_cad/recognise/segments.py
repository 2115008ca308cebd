"""Straight line segments in bulk, and queries about where they end and what they hit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs, as_shapes, unit

TOUCH = 0.025  # metres; lines that miss each other by less were meant to meet
PARALLEL = 0.15  # the sine of the angle within which lines are parallel
GLANCING = 0.1  # the sine of the angle within which a ray runs along a segment
CROSSING_SAMPLES = 300

Span = tuple[complex, complex]  # the two ends of a straight stretch


def lines_between(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """An array of shapely lines, one from each complex start to its end."""
    return shapely.linestrings(np.stack([as_pairs(starts), as_pairs(ends)], 1))


def connected_labels(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The connected component of each of `count` nodes, where edges link `first` to `second`."""
    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(links)[1]


@dataclass(frozen=True)
class Segments:
    """Straight segments, as parallel arrays. Points and directions are complex numbers."""

    starts: np.ndarray
    ends: np.ndarray
    strokes: np.ndarray  # which stroke each is part of; -1 if it was not drawn

    @classmethod
    def from_spans(cls, spans: list[Span]) -> "Segments":
        """Segments that are part of no stroke."""
        return cls.between(*np.array(spans, complex).reshape(-1, 2).T)

    @classmethod
    def between(cls, starts: np.ndarray, ends: np.ndarray) -> "Segments":
        """Segments from these starts to these ends, which are part of no stroke."""
        return cls(starts, ends, np.full(len(starts), -1))

    def __len__(self) -> int:
        return len(self.starts)

    def __add__(self, other: "Segments") -> "Segments":
        return Segments(
            np.r_[self.starts, other.starts],
            np.r_[self.ends, other.ends],
            np.r_[self.strokes, other.strokes],
        )

    def where(self, chosen: np.ndarray) -> "Segments":
        """The segments that a mask or an array of indices picks."""
        return Segments(self.starts[chosen], self.ends[chosen], self.strokes[chosen])

    @cached_property
    def lengths(self) -> np.ndarray:
        """The length of each."""
        return abs(self.ends - self.starts)

    @cached_property
    def usual_length(self) -> float:
        """A weighted median of the lengths, which neither a frame nor a logo decides; or 0."""
        lengths = np.sort(np.r_[0, self.lengths])
        weights = np.cumsum(lengths**0.7)
        return float(lengths[np.searchsorted(weights, 0.55 * weights[-1])])

    @cached_property
    def middles(self) -> np.ndarray:
        """The midpoint of each."""
        return (self.starts + self.ends) / 2

    @cached_property
    def directions(self) -> np.ndarray:
        """The unit vector from each start to its end."""
        return unit(self.ends - self.starts)

    @cached_property
    def lines(self) -> np.ndarray:
        """The segments as shapely lines."""
        return lines_between(self.starts, self.ends)

    @cached_property
    def tree(self) -> shapely.STRtree:
        """A spatial index of the lines."""
        return shapely.STRtree(self.lines)

    @cached_property
    def tips(self) -> np.ndarray:
        """Every start, then every end. Tip i is of segment i % len(self)."""
        return np.r_[self.starts, self.ends]

    @cached_property
    def tip_directions(self) -> np.ndarray:
        """The direction in which each tip points, out of its segment."""
        return np.r_[-self.directions, self.directions]

    @cached_property
    def tip_tree(self) -> KDTree:
        """A spatial index of the tips."""
        return KDTree(as_pairs(self.tips))

    def near(self, points: np.ndarray, distance: float | np.ndarray) -> np.ndarray:
        """Pairs of a point and a segment within that distance of it, as two rows of indices."""
        return self.tree.query(as_shapes(points), "dwithin", distance)

    def crossings(self) -> float:
        """About how often the segments cross each other, by a sample."""
        step = max(len(self) // CROSSING_SAMPLES, 1)
        return len(self.tree.query(self.lines[::step], "crosses")[0]) * step / 2

    def loose_tips(self) -> np.ndarray:
        """The tips that touch no other segment."""
        return np.flatnonzero(
            np.bincount(self.near(self.tips, TOUCH)[0], minlength=2 * len(self)) == 1
        )

    def runs_along(
        self, starts: np.ndarray, ends: np.ndarray, distance: float, parallel: float = PARALLEL
    ) -> np.ndarray:
        """Whether a segment runs parallel past the middle of each span, within that distance."""
        middles = (starts + ends) / 2
        span, segment = self.near(middles, distance)
        share = ((middles[span] - self.starts[segment]) / (self.ends - self.starts)[segment]).real
        aligned = abs((unit(ends - starts)[span] / self.directions[segment]).imag) < parallel
        return np.isin(np.arange(len(middles)), span[aligned & (share > -0.01) & (share < 1.01)])

    def parallel_pairs(self, distance: float | np.ndarray) -> tuple[np.ndarray, ...]:
        """The pairs of parallel segments within that distance, in both orders, as three arrays.

        Two hold indices. The third, of shape (2, pairs), holds the second segment's ends in the
        frame of the first, which runs from the origin along the real axis.
        """
        one, other = self.tree.query(self.lines, "dwithin", distance)
        is_pair = abs((self.directions[other] / self.directions[one]).imag) < PARALLEL
        one, other = one[is_pair & (one != other)], other[is_pair & (one != other)]
        ends = np.stack([self.starts[other], self.ends[other]])
        return one, other, (ends - self.starts[one]) / self.directions[one]

    def partners(self, tolerance: float) -> np.ndarray:
        """For each tip the one other tip that meets it, or -1 if none or several do."""
        points = as_pairs(self.tips)
        distances, found = self.tip_tree.query(points, 3, distance_upper_bound=tolerance)
        other = np.where(found[:, 0] == np.arange(len(points)), found[:, 1], found[:, 0])
        return np.where(np.isfinite(distances).sum(1) == 2, other, -1)

    def cast(self, origins: np.ndarray, directions: np.ndarray, reach: float) -> np.ndarray:
        """How far each ray goes before it comes within TOUCH of a segment; inf if past `reach`."""
        rays = lines_between(origins, origins + directions * reach)
        ray, segment = self.tree.query(rays, "dwithin", TOUCH)
        # In each ray's own frame, where it runs along the real axis.
        first, last = (
            (tip[segment] - origins[ray]) / directions[ray] for tip in (self.starts, self.ends)
        )
        rise = (last - first).imag
        glancing = abs(rise) < GLANCING * self.lengths[segment]
        share = np.clip(-first.imag / np.where(glancing, 1, rise), 0, 1)
        crossing = (first + share * (last - first)).real
        nearest = np.where(glancing, np.minimum(first.real, last.real), crossing)
        furthest = np.where(glancing, np.maximum(first.real, last.real), crossing)
        distances = np.full(len(origins), np.inf)
        np.minimum.at(distances, ray[furthest > TOUCH], np.maximum(nearest, 0)[furthest > TOUCH])
        return distances
