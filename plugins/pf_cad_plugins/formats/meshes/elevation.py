"""Doors and windows, from the heights at which each wall is missing or set back."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from pf_cad.geometry import as_complex
from pf_cad.model import Ring
from pf_cad_plugins.formats.meshes.regions import ABOVE_DOORS
from pf_cad_plugins.formats.meshes.storey import FLOOR_DENSITY, Storey

# In metres:
COLUMN, ROW = 0.025, 0.1
BEHIND, BEFORE = 0.04, 0.06  # what lies nearer to the outline than this is the wall
LOWEST_DOOR, NARROWEST_DOOR, NARROWEST_WINDOW = 1.8, 0.5, 0.35
MULLION = 0.17
FURNITURE = 0.9  # the deepest that can hide a wall from a scanner


class Hole(NamedTuple):
    kind: Literal["door", "window", "gap"]  # a gap has no lintel
    edge: int
    start: complex
    end: complex


def holes_in(outline: Ring, storey: Storey) -> Iterator[Hole]:
    heights = np.arange(0.15, min(storey.top - 0.04, 4), ROW)
    if len(heights) < 5:
        return
    box = shapely.Polygon(outline).envelope.buffer(0.2, join_style="mitre").bounds
    slices = [_within(storey.slice(height), box) for height in heights]
    points = np.concatenate(slices)
    rows = np.repeat(np.arange(len(heights)), [*map(len, slices)])
    floor, corners = _within(storey.floor_points, box), as_complex(outline)
    has_floor = len(floor) > 0.3 * FLOOR_DENSITY * shapely.Polygon(outline).area
    for edge, (start, end) in enumerate(zip(corners, np.roll(corners, -1), strict=True)):
        length = abs(end - start)
        if length < NARROWEST_WINDOW:
            continue
        along = (end - start) / length
        seen, paving = (points - start) / along, (floor - start) / along
        bins = np.arange(len(heights) + 1), np.linspace(0, length, round(length / COLUMN) + 1)
        wall, front = (
            np.histogram2d(rows[chosen], seen.real[chosen], bins)[0] > 0
            for low, high in ((-BEHIND, BEFORE), (BEFORE, FURNITURE))
            for chosen in [(seen.imag > low) & (seen.imag < high)]
        )
        for kind, first, last in _runs(_closed(wall, 2), heights):
            low, high = bins[1][[first, last]] + np.array([-COLUMN, COLUMN]) / 2
            at_foot = (paving.real > low) & (paving.real < high) & (abs(paving.imag - 0.15) < 0.15)
            if (
                kind != "window"
                and has_floor
                and at_foot.sum() < 0.08 * FLOOR_DENSITY * (high - low)
            ):
                # Furniture hid the wall's foot. If it is low, what is missing above it is a window.
                screened = front[:, first:last].mean(1) > 0.5
                if screened[heights < 0.6].any():
                    if screened[(heights > 1.4) & (heights < LOWEST_DOOR)].any():
                        continue
                    kind = "window"
            yield Hole(kind, edge, start + along * max(low, 0), start + along * min(high, length))


def _runs(
    wall: np.ndarray, heights: np.ndarray
) -> Iterator[tuple[Literal["door", "window", "gap"], int, int]]:
    """`wall` is (heights, columns)."""
    is_passage = wall[heights < LOWEST_DOOR].mean(0) < 0.1
    has_lintel = wall[heights > LOWEST_DOOR].sum(0) > 0
    for (run,) in ndimage.find_objects(ndimage.label(is_passage)[0]):
        if (run.stop - run.start) * COLUMN >= NARROWEST_DOOR:
            yield "door" if has_lintel[run].mean() > 0.6 else "gap", run.start, run.stop
    under_wall = np.maximum.accumulate(wall[::-1])[::-1] | (heights[-1] < ABOVE_DOORS - ROW)
    glass = ~wall & under_wall
    is_window = (glass[heights > 0.9].sum(0) >= 4) & glass[heights > min(1.6, heights[-2])].any(0)
    is_window = _closed((is_window & ~is_passage)[None], round(MULLION / COLUMN))[0]
    for (run,) in ndimage.find_objects(ndimage.label(is_window)[0]):
        if (run.stop - run.start) * COLUMN >= NARROWEST_WINDOW:
            yield "window", run.start, run.stop


def _closed(rows: np.ndarray, columns: int) -> np.ndarray:
    return rows | ndimage.binary_closing(rows, np.ones((1, columns + 1)))


def _within(points: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
    x, y = points.real, points.imag
    return points[(x > box[0]) & (y > box[1]) & (x < box[2]) & (y < box[3])]
