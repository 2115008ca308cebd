"""A survey of fragments as arrays. Lengths are in grains, and each piece is about its centroid."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from pf_cad.assemble.common.problem import Layout, Problem
from pf_cad.assemble.fragments.distance_fields import DistanceFields
from pf_cad.geometry import as_complex, length_scale_of, polygon, unit
from pf_cad.geometry.contours import are_straight, fragment_shapes, resampled, scaled_outlines
from pf_cad.geometry.packed import Shapes
from pf_cad.model import Survey

STEP = 0.08  # between points of a rim
PROBE_EVERY = 4  # points
SAME_PLACE = 0.036  # of the side of a square as large as all pieces together

Setting = Literal["straight", "curved"]  # each has joints and a score of its own


class Contours(NamedTuple):
    """Piece i owns the points from `first[i]` up to `first[i + 1]`, and likewise the probes."""

    first: np.ndarray
    points: np.ndarray  # evenly spaced, counter-clockwise from the first corner
    normals: np.ndarray  # outward
    first_probe: np.ndarray
    probes: np.ndarray  # enough to tell whether two pieces overlap
    perimeter: np.ndarray
    area: np.ndarray
    radius: np.ndarray
    symmetry: np.ndarray  # always 1: a fragment has a face, which its shape does not show


@dataclass(frozen=True, kw_only=True)
class Jigsaw(Problem):
    """Its root is a pinned piece, or else the largest."""

    bodies: Contours
    fields: DistanceFields
    shapes: Shapes  # the corners, as drawn
    length_scale: float  # metres
    setting: Setting
    pinned: np.ndarray

    @property
    def corners(self) -> np.ndarray:
        return self.shapes.corners - self.centres[self.shapes.corner_pieces]

    @property
    def point_pieces(self) -> np.ndarray:
        return np.repeat(np.arange(self.size), np.diff(self.bodies.first))

    def contour(self, piece: int) -> np.ndarray:
        return self.bodies.points[self.bodies.first[piece] : self.bodies.first[piece + 1]]

    def as_drawn(self, placed: np.ndarray) -> Layout:
        """But near the origin, where squares keep their precision."""
        shifts = self.centres - self.centres[self.root]
        return Layout(np.ones(self.size, complex), shifts, np.where(placed, 0, -1), 0.0)

    @classmethod
    def of(cls, survey: Survey) -> "Jigsaw":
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
            contours = [resampled(ring, STEP) for ring in rings]
        else:
            rings = contours = [
                _evened(z - centre) for z, centre in zip(outlines, centres, strict=True)
            ]
        probes = [
            np.r_[contour[2::PROBE_EVERY], ring if straight else []]
            for contour, ring in zip(contours, rings, strict=True)
        ]
        bodies = Contours(
            first=np.cumsum([0, *map(len, contours)]),
            points=np.concatenate(contours),
            normals=np.concatenate([outward(smoothed(contour, STEP)) for contour in contours]),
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
            root=int(np.lexsort((areas, pinned))[-1]),
            root_stays=bool(pinned.any()),
            same_place=SAME_PLACE * areas.sum() ** 0.5,
            fields=DistanceFields.of(rings),
            shapes=shapes,
            length_scale=length_scale,
            setting="straight" if straight else "curved",
            pinned=pinned,
        )


def smoothed(contour: np.ndarray, length: float, step: float = STEP) -> np.ndarray:
    return gaussian_filter1d(contour, length / step, mode="wrap")


def outward(contour: np.ndarray) -> np.ndarray:
    return -1j * unit(np.roll(contour, -1) - np.roll(contour, 1))


def _evened(outline: np.ndarray) -> np.ndarray:
    """Without the steps of pixels, which would make one side of a break longer than the other."""
    return resampled(smoothed(resampled(outline, STEP / 4), STEP / 3, STEP / 4), STEP)
