"""The floors and ceilings of a mesh, from a histogram of its level faces by height.

Lengths are in the file's units, which are not yet known, so every threshold is a share.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage
from trimesh import Trimesh

from pf_cad_plugins.formats.meshes.storey import FLAT

Span = tuple[float, float]  # a bottom and a top

BINS, PEAK_WIDTH = 200, 9
MIN_PEAK, MIN_FLOOR = 0.45, 0.1  # of the highest peak: to part storeys, and to be a floor at all
SURE_PEAK = 0.8  # of the highest peak, for a floor that may have two sides
MAX_IMBALANCE = 0.5  # of a joint's area, by which its faces up and down differ
WALL_QUANTILES = 0.01, 0.97  # by area, at which the walls begin and end
FULL_STOREY = 0.7  # of the tallest
FURNITURE_HEIGHTS = 0.1, 0.75  # of the space above it
MIN_BARE_FLOOR = 0.25  # of the area of the furniture, that the floor has between it
MAX_FACES = 200_000  # that are looked at
PLAN_CELLS, PLAN_POINTS = 40, 5000  # along a side, and on one level


class Level(NamedTuple):
    """A height at which a mesh has many level faces."""

    height: float
    faces: np.ndarray  # their numbers
    strength: float  # as a share of the highest peak


def storey_spans(mesh: Trimesh, axes: np.ndarray) -> tuple[list[Span], list[Span]]:
    """The storeys of full height, and the lower gaps between levels. `axes[2]` is up."""
    is_used = mesh.area_faces > mesh.area / MAX_FACES * 10
    is_used[:: len(mesh.faces) // MAX_FACES + 1] = True
    faces = np.flatnonzero(is_used)
    corners = np.asarray(mesh.vertices)[mesh.faces[faces]] @ axes.T  # (faces, 3, 3)
    areas = mesh.area_faces[faces]
    rises = mesh.face_normals[faces] @ axes[2]
    flat = abs(rises) > FLAT
    weights = np.where(flat, 0, areas) + 1e-9 * areas  # of the walls, and never all zero
    ends = corners[..., 2].min(1), corners[..., 2].max(1)
    low, high = (
        float(np.quantile(each, share, weights=weights, method="inverted_cdf"))
        for each, share in zip(ends, WALL_QUANTILES, strict=True)
    )
    levels = _levels(corners[..., 2].mean(1), areas * flat, low, high)
    levels = [each for each in levels if not _is_joint(each, corners, areas * rises, high - low)]
    slabs = [each for each in levels if each.strength > MIN_PEAK]
    gaps = list(pairwise(sorted([low, high, *(each.height for each in slabs)])))
    tallest = max(top - floor for floor, top in gaps)
    tall = [(floor, top) for floor, top in gaps if top - floor >= FULL_STOREY * tallest]
    spans = list[Span]()
    for floor, top in reversed(tall):
        if not spans or (floor + top) / 2 < spans[0][0]:
            ceilings = [
                each for under, each in tall if each <= floor and each - under > tallest / 2
            ]
            free = [e for e in levels if e.height > max(ceilings, default=-np.inf)]
            bottom = _true_floor((floor, top), free, corners, areas)
            spans.insert(0, (bottom, top))
    rest = [gap for gap in gaps if not any(floor <= np.mean(gap) <= top for floor, top in spans)]
    return spans, rest


def _levels(heights: np.ndarray, areas: np.ndarray, low: float, high: float) -> list[Level]:
    """The peaks of the histogram of these faces, from the bottom up."""
    size = max(high - low, 1e-9)
    bins = np.linspace(low - 0.05 * size, high + 0.05 * size, BINS + 1)
    profile = np.convolve(np.histogram(heights, bins, weights=areas)[0], [1, 1.01, 1], "same")
    is_peak = profile == ndimage.maximum_filter1d(profile, PEAK_WIDTH)
    levels = []
    for peak in np.flatnonzero(is_peak & (profile > MIN_FLOOR * profile.max())):
        is_near = abs(heights - bins[peak : peak + 2].mean()) < 2 * (bins[1] - bins[0])
        faces = np.flatnonzero(is_near & (areas > 0))
        height = float(np.average(heights[faces], weights=areas[faces]))
        levels.append(Level(height, faces, profile[peak] / profile.max()))
    return levels


def _is_joint(level: Level, corners: np.ndarray, areas: np.ndarray, size: float) -> bool:
    """Whether a level is only where a model's blocks of wall are stacked, at sills and heads.

    Faces that look up and down then coincide. `areas` are negative for those that look down.
    """
    own, heights = areas[level.faces], corners[level.faces, 0, 2]
    if level.strength > SURE_PEAK or abs(own.sum()) > MAX_IMBALANCE * abs(own).sum():
        return False
    over, under = (np.average(heights[side], weights=own[side]) for side in (own > 0, own < 0))
    return bool(abs(over - under) < size / BINS)


def _true_floor(span: Span, levels: list[Level], corners: np.ndarray, areas: np.ndarray) -> float:
    """The floor under a span, whose bottom may be only the tops of beds or desks.

    It is, if a lower level shows between them. The underside of a slab does not.
    """
    bottom, top = span
    size = top - bottom
    tops = [
        each.faces for each in levels if abs(each.height - bottom) < FURNITURE_HEIGHTS[0] * size
    ]
    lower = [
        e
        for e in levels
        if FURNITURE_HEIGHTS[0] < (bottom - e.height) / size < FURNITURE_HEIGHTS[1]
    ]
    if not tops or not lower:
        return bottom
    upper = corners[corners[..., 2] > (bottom + top) / 2][:, :2]
    indoors = shapely.convex_hull(shapely.linestrings(np.r_[upper, upper[:1]]))
    cell = np.ptp(upper, axis=0).max() / PLAN_CELLS + 1e-12

    def cells(faces: np.ndarray) -> set[complex]:
        rng = np.random.default_rng(0)
        chosen = rng.choice(faces, PLAN_POINTS, p=areas[faces] / areas[faces].sum())
        points = (corners[chosen, :, :2] * rng.dirichlet(np.ones(3), PLAN_POINTS)[..., None]).sum(1)
        return set(np.floor(points[shapely.intersects_xy(indoors, points)] / cell) @ [1, 1j])

    hidden = cells(np.concatenate(tops))
    for level in reversed(lower):
        if len(bare := cells(level.faces) - hidden) > MIN_BARE_FLOOR * len(hidden):
            bottom, hidden = level.height, hidden | bare
    return bottom
