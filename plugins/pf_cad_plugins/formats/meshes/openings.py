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

HoleKind = Literal["door", "window", "gap"]  # a gap has no lintel

# In metres:
COLUMN, ROW = 0.025, 0.1  # the cells of a wall's elevation
LOWEST_ROW, HIGHEST_ROW, UNDER_CEILING = 0.15, 4, 0.04
BEHIND, BEFORE = 0.04, 0.06  # what lies nearer to the outline than this is the wall
LOWEST_DOOR, NARROWEST_DOOR, NARROWEST_WINDOW = 1.8, 0.5, 0.35
USUAL_SILL, LOWEST_WINDOW_HEAD = 0.9, 1.6
MULLION = 0.17
FURNITURE_DEPTH = 0.9  # the deepest that can hide a wall from a scanner
LOW_FURNITURE, TALL_FURNITURE = 0.6, 1.4
THRESHOLD_DEPTH = 0.3  # of the floor before a door
ROOM_MARGIN = 0.2  # round a room, within which points are looked at
# As shares:
SCANNED_FLOOR, SCANNED_THRESHOLD = 0.3, 0.08  # of the points that a whole floor there would have
MAX_WALL_IN_PASSAGE, MIN_LINTEL = 0.1, 0.6
MAX_WALL_IN_ROW = 0.4  # of a hole

MIN_ROWS, MIN_WINDOW_ROWS = 5, 4


class WallHole(NamedTuple):
    """A stretch of a room's outline where some or all of the wall is missing."""

    kind: HoleKind
    edge: int  # of the outline
    start: complex
    end: complex
    sill: float | None  # above the floor, to within half a row of cells
    head: float | None


def wall_holes(outline: Ring, storey: Storey) -> Iterator[WallHole]:
    """The doors, windows and gaps along a room's outline, from an occupancy grid of each wall."""
    heights = np.arange(LOWEST_ROW, min(storey.top - UNDER_CEILING, HIGHEST_ROW), ROW)
    if len(heights) < MIN_ROWS:
        return
    shape, corners = shapely.Polygon(outline), as_complex(outline)
    box = shape.envelope.buffer(ROOM_MARGIN, join_style="mitre").bounds
    slices = [_within(storey.slice(height), box) for height in heights]
    points = np.concatenate(slices)
    rows = np.repeat(np.arange(len(heights)), [*map(len, slices)])
    floor = _within(storey.floor_points, box)
    has_floor = len(floor) > SCANNED_FLOOR * FLOOR_DENSITY * shape.area
    for edge, (start, end) in enumerate(zip(corners, np.roll(corners, -1), strict=True)):
        length = abs(end - start)
        if length < NARROWEST_WINDOW:
            continue
        # In the edge's own frame, the real part runs along it, and the imaginary into the room.
        along = (end - start) / length
        local, local_floor = (points - start) / along, (floor - start) / along
        columns = np.linspace(0, length, round(length / COLUMN) + 1)
        bins = np.arange(len(heights) + 1), columns
        wall = _occupancy(rows, local, bins, -BEHIND, BEFORE)
        furniture = _occupancy(rows, local, bins, BEFORE, FURNITURE_DEPTH)
        for kind, first, last in _empty_runs(_closed(wall, 2), heights):
            low, high = columns[first] - COLUMN / 2, columns[last] + COLUMN / 2
            if kind != "window" and has_floor and not _has_threshold(local_floor, low, high):
                # Furniture hid the wall's foot. If it is low, what is missing above it is a window.
                screened = furniture[:, first:last].mean(1) > 0.5
                if screened[heights < LOW_FURNITURE].any():
                    if screened[(heights > TALL_FURNITURE) & (heights < LOWEST_DOOR)].any():
                        continue
                    kind = "window"
            ends = start + along * max(low, 0), start + along * min(high, length)
            yield WallHole(kind, edge, *ends, *_sill_and_head(kind, wall[:, first:last], heights))


def _sill_and_head(
    kind: HoleKind, wall: np.ndarray, heights: np.ndarray
) -> tuple[float | None, float | None]:
    """The bottom and top of the tallest run of empty rows, as far as wall was seen there."""
    empty = ndimage.find_objects(ndimage.label(wall.mean(1) < MAX_WALL_IN_ROW)[0])
    runs = [run for (run,) in empty if heights[run.stop - 1] > USUAL_SILL]  # or furniture hid it
    if kind == "gap" or not runs:
        return None, None
    run = max(runs, key=lambda run: run.stop - run.start)
    sill = round(float(heights[run.start]) - ROW / 2, 3) if run.start else None
    head = round(float(heights[run.stop]) - ROW / 2, 3) if run.stop < len(heights) else None
    return 0.0 if kind == "door" else sill, head


def _occupancy(
    rows: np.ndarray, local: np.ndarray, bins: tuple[np.ndarray, ...], near: float, far: float
) -> np.ndarray:
    """Which cells of a wall's elevation have a point between these distances before the wall."""
    chosen = (local.imag > near) & (local.imag < far)
    return np.histogram2d(rows[chosen], local.real[chosen], bins)[0] > 0


def _has_threshold(floor: np.ndarray, low: float, high: float) -> bool:
    """Whether the floor was scanned before this stretch of wall. It is in the wall's frame."""
    before = (floor.real > low) & (floor.real < high)
    before &= (floor.imag > 0) & (floor.imag < THRESHOLD_DEPTH)
    return bool(before.sum() >= SCANNED_THRESHOLD * FLOOR_DENSITY * (high - low))


def _empty_runs(wall: np.ndarray, heights: np.ndarray) -> Iterator[tuple[HoleKind, int, int]]:
    """The kind of each hole in a (heights, columns) grid, and the columns that it runs between."""
    is_passage = wall[heights < LOWEST_DOOR].mean(0) < MAX_WALL_IN_PASSAGE
    has_lintel = wall[heights > LOWEST_DOOR].sum(0) > 0
    for (run,) in ndimage.find_objects(ndimage.label(is_passage)[0]):
        if (run.stop - run.start) * COLUMN >= NARROWEST_DOOR:
            yield "door" if has_lintel[run].mean() > MIN_LINTEL else "gap", run.start, run.stop
    under_wall = np.maximum.accumulate(wall[::-1])[::-1] | (heights[-1] < ABOVE_DOORS - ROW)
    glass = ~wall & under_wall
    is_window = glass[heights > USUAL_SILL].sum(0) >= MIN_WINDOW_ROWS
    is_window &= glass[heights > min(LOWEST_WINDOW_HEAD, heights[-2])].any(0)
    is_window = _closed((is_window & ~is_passage)[None], round(MULLION / COLUMN))[0]
    for (run,) in ndimage.find_objects(ndimage.label(is_window)[0]):
        if (run.stop - run.start) * COLUMN >= NARROWEST_WINDOW:
            yield "window", run.start, run.stop


def _closed(rows: np.ndarray, columns: int) -> np.ndarray:
    """The rows with gaps of up to so many columns filled, by morphological closing."""
    return rows | ndimage.binary_closing(rows, np.ones((1, columns + 1)))


def _within(points: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
    x, y = points.real, points.imag
    return points[(x > box[0]) & (y > box[1]) & (x < box[2]) & (y < box[3])]
