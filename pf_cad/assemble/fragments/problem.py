"""The problem of fragments: a survey as contours, in the flat arrays that kernels read."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import gaussian_filter1d

from pf_cad.assemble.common.earlier import EarlierPlan
from pf_cad.assemble.common.problem import Layout, Problem
from pf_cad.assemble.fragments.config import CONTOURS
from pf_cad.assemble.fragments.distance_fields import DistanceFields
from pf_cad.geometry import as_complex, length_scale_of, polygon, unit
from pf_cad.geometry.contours import are_straight, fragment_shapes, resampled, scaled_outlines
from pf_cad.geometry.packed import Shapes
from pf_cad.model import Survey

Setting = Literal["straight", "curved"]
SETTINGS: tuple[Setting, ...] = get_args(Setting)  # each has pairings and a score of its own


class Contours(NamedTuple):
    """The outlines of fragments as flat arrays, each about its own centroid.

    Piece i owns the points from `first[i]` up to `first[i + 1]`, and likewise the probes.
    """

    first: np.ndarray
    points: np.ndarray  # evenly spaced, counter-clockwise from the first corner
    normals: np.ndarray  # outward
    first_probe: np.ndarray
    probes: np.ndarray  # enough points to tell whether two pieces overlap
    perimeter: np.ndarray  # (pieces,)
    area: np.ndarray
    radius: np.ndarray
    symmetry: np.ndarray  # always 1: a fragment has a face, which its shape does not show


@dataclass(frozen=True, kw_only=True)
class Jigsaw(Problem):
    """The problem of a set of fragments. Its lengths are in units of `length_scale`.

    Each piece is a body. The root is the largest pinned piece, or else the largest of all.
    """

    bodies: Contours
    fields: DistanceFields
    shapes: Shapes  # the corners as they were drawn; each edge is an opening
    setting: Setting  # "straight" or "curved", by the pieces' edges

    @property
    def corners(self) -> np.ndarray:
        """The corners of `shapes`, each about its piece's centroid."""
        return self.shapes.corners - self.centres[self.shapes.corner_pieces]

    @cached_property
    def point_pieces(self) -> np.ndarray:
        """The piece of each point of the contours."""
        return np.repeat(np.arange(self.size), np.diff(self.bodies.first))

    @cached_property
    def earlier(self) -> EarlierPlan | None:
        """The whole that is being corrected, if hints give one or a piece was dragged."""
        earlier = EarlierPlan.of(self)
        return earlier if earlier and (self.survey.starts or earlier.dragged.any()) else None

    def contour(self, piece: int) -> np.ndarray:
        """The points of one piece, about its centroid."""
        return self.bodies.points[self.bodies.first[piece] : self.bodies.first[piece + 1]]

    def placed_points(self, layout: Layout) -> np.ndarray:
        """The points of all contours, where a layout puts them."""
        owners = self.point_pieces
        return self.bodies.points * layout.turns[owners] + layout.shifts[owners]

    def as_drawn(self, placed: np.ndarray) -> Layout:
        """The layout of these pieces as they were drawn, but near the origin, for precision."""
        shifts = self.centres - self.centres[self.root]
        return Layout(np.ones(self.size, complex), shifts, np.where(placed, 0, -1), 0.0)

    def connected_components(self, pairs: np.ndarray) -> np.ndarray:
        """A label for each piece, shared by those that the pairs connect. Pins connect too."""
        components = DisjointSet(range(self.size))
        for one, other in (*pairs.tolist(), *pairwise(np.flatnonzero(self.pinned).tolist())):
            components.merge(one, other)
        return np.array([components[piece] for piece in range(self.size)])

    @classmethod
    def of(cls, survey: Survey) -> "Jigsaw":
        """The problem that a survey of fragments poses."""
        outlines = scaled_outlines(survey.pieces)
        length_scale = length_scale_of(survey.pieces)
        straight = are_straight(outlines)
        shapes = fragment_shapes(outlines, straight)
        polygons = list(map(polygon, survey.pieces))
        centres = as_complex(shapely.get_coordinates(shapely.centroid(polygons))) / length_scale
        areas = shapely.area(polygons) / length_scale**2
        if straight:
            corners = shapes.corners - centres[shapes.corner_pieces]
            rings = np.split(corners, shapes.first_corners[1:])
            contours = [resampled(ring, CONTOURS.step) for ring in rings]
        else:
            rings = contours = [
                _even_contour(z - centre) for z, centre in zip(outlines, centres, strict=True)
            ]
        probes = [
            np.r_[contour[2 :: CONTOURS.probe_every], ring if straight else []]
            for contour, ring in zip(contours, rings, strict=True)
        ]
        bodies = Contours(
            first=np.cumsum([0, *map(len, contours)]),
            points=np.concatenate(contours),
            normals=np.concatenate(
                [outward_normals(smoothed(contour, CONTOURS.step)) for contour in contours]
            ),
            first_probe=np.cumsum([0, *map(len, probes)]),
            probes=np.concatenate(probes),
            perimeter=np.array([abs(ring - np.roll(ring, 1)).sum() for ring in rings]),
            area=areas,
            radius=np.array([abs(ring).max() for ring in rings]),
            symmetry=np.ones(len(contours), int),
        )
        pinned = np.array([piece.id in survey.pinned for piece in survey.pieces])
        return cls(
            survey=survey,
            bodies=bodies,
            centres=centres,
            headings=np.ones(len(centres), complex),
            root=int(np.lexsort((areas, pinned))[-1]),
            piece_bodies=np.arange(len(contours)),
            same_place=CONTOURS.same_place * areas.sum() ** 0.5,
            fields=DistanceFields.of(rings),
            shapes=shapes,
            length_scale=length_scale,
            setting="straight" if straight else "curved",
            pinned=pinned,
        )


def smoothed(contour: np.ndarray, length: float, step: float = CONTOURS.step) -> np.ndarray:
    """A contour whose points are `step` apart, after a Gaussian filter of this length."""
    return gaussian_filter1d(contour, length / step, mode="wrap")


def windows(first: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each point of rings that begin at `first`, those that lie these steps further round."""
    counts = np.diff(first)
    starts, sizes = (np.repeat(each, counts)[:, None] for each in (first[:-1], counts))
    return starts + (np.arange(first[-1])[:, None] + steps - starts) % sizes


def outward_normals(contour: np.ndarray) -> np.ndarray:
    """The outward unit normal at each point of a contour."""
    return -1j * unit(np.roll(contour, -1) - np.roll(contour, 1))


def _even_contour(outline: np.ndarray) -> np.ndarray:
    """A contour without the steps of pixels, which would lengthen one side of a break."""
    fine = CONTOURS.step / 4
    return resampled(smoothed(resampled(outline, fine), CONTOURS.step / 3, fine), CONTOURS.step)
