"""Doors, windows and unscanned stretches, from an occupancy grid of each wall's elevation.

A scan has holes wherever the scanner did not look, so a hole alone proves nothing. A doorway has
a door's size and floor up to it, and two of these: jambs, a level head, and floor running through.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from pf_cad.geometry import as_complex, as_pairs
from pf_cad.model import Ring
from pf_cad_plugins.formats.meshes.storey import ABOVE_DOORS, FLOOR_DENSITY, ROW, Storey
from pf_cad_plugins.formats.meshes.walls import WORKTOP, is_rough, tolerance_for

# A passage has jambs and no lintel. A hole may be a door, and a gap is a wall that was not seen.
HoleKind = Literal["door", "window", "passage", "hole", "gap"]

# In metres:
COLUMN = 0.025  # of a wall's elevation
BEHIND, BEFORE = 0.04, 0.06  # what lies nearer to the outline than this is the wall, at the least
WALL_REACH = 0.15  # within which an upright face shows that the outline is no guess
LOWEST_DOOR, NARROWEST_DOOR, NARROWEST_WINDOW, SHORTEST_GAP = 1.8, 0.4, 0.35, 0.5
LOWEST_SILL, USUAL_SILL, LOWEST_WINDOW_HEAD = 0.7, 0.9, 1.6
MULLION, JAMB = 0.17, 0.1  # widths
WIDEST_SHUT_DOOR = 1.9  # a wider recess is a niche
FURNITURE_DEPTH = 1.2  # the deepest that can hide a wall from a scanner
THINNEST_WALL, RECESS_DEPTH = 0.07, 0.4
THRESHOLD_DEPTH = 0.3  # of the floor before a door, and behind it
# As shares:
SCANNED_FLOOR, SCANNED_THRESHOLD = 0.1, 0.25  # of the points that a whole floor there would have
MAX_WALL_IN_PASSAGE = 0.1
MAX_WALL_IN_ROW = 0.4  # of a hole
MIN_CLEAR_WIDTH = 0.6  # of a doorway, that has no wall at all
MIN_LINTEL = 0.7  # of a hole's width, over which its head is level
MIN_JAMB = 0.75  # of a hole's height, over which something stands beside it
CRISP = 0.95  # of the rectangle round a window with no reveal, that is empty
BLOCKED = 0.8  # of a doorway, that has something before it
MAX_SCREENED = 0.5  # of a hole, that has furniture before it

SMALLEST_BARE_WINDOW = 0.7  # square metres, in a scan that shows no reveal
MIN_ROWS, MIN_WINDOW_ROWS, MIN_SEEN_ROWS = 5, 4, 2


class WallHole(NamedTuple):
    """A stretch of a room's outline where some or all of the wall is missing."""

    kind: HoleKind
    edge: int  # of the outline
    start: complex
    end: complex
    sill: float | None = None  # above the floor, to within half a row of cells
    head: float | None = None


class Elevation(NamedTuple):
    """What was scanned at one edge of a room. The masks are (rows, columns)."""

    heights: np.ndarray  # of the rows
    wall: np.ndarray
    near: np.ndarray  # anything within WALL_REACH
    screen: np.ndarray  # furniture before the wall
    backing: np.ndarray  # what closes a recess
    floors: np.ndarray  # (3, columns): the share scanned before the wall, in it, and behind it

    def has_threshold(self, run: slice) -> bool:
        """Whether the floor was scanned up to these columns."""
        return bool(self.floors[0, run].mean() > SCANNED_THRESHOLD)

    def has_floor_through(self, run: slice) -> bool:
        """Whether the floor runs on through the wall at these columns."""
        return bool(self.floors[:, run].mean(1).min() > SCANNED_THRESHOLD)

    def sides(self, mask: np.ndarray, rows: np.ndarray, run: slice) -> list[float]:
        """For each side of a hole, the share of these rows in which the mask is set beside it.

        A corner of the room counts as set.
        """
        width = round(JAMB / COLUMN)
        padded = np.pad(mask[rows], ((0, 0), (width, width)), constant_values=True)
        return [
            padded[:, end : end + width + 1].any(1).mean()
            for end in (run.start, run.stop + width - 1)
        ]

    def has_jambs(self, run: slice) -> bool:
        """Whether a doorway has straight sides. One may give way to a window, above its sill."""
        whole = self.sides(self.near, self.heights < LOWEST_DOOR, run)
        feet = self.sides(self.near | self.screen, self.heights < LOWEST_SILL, run)
        return max(whole) >= MIN_JAMB and min(np.maximum(whole, feet)) >= MIN_JAMB

    def has_head(self, row: int, run: slice) -> bool:
        """Whether the wall begins again at one level, above this row of a hole."""
        above = self.wall[row:, run]
        if not above.any():
            return False
        heads = above.argmax(0)[above.any(0)]
        return bool((abs(heads - np.median(heads)) <= 1).sum() >= MIN_LINTEL * above.shape[1])


def wall_holes(outline: Ring, storey: Storey) -> Iterator[WallHole]:
    """The doors, windows and gaps along a room's outline."""
    heights, tolerance = storey.heights, tolerance_for(storey.roughness)
    if len(heights) < MIN_ROWS:
        return
    shape, corners = shapely.Polygon(outline), as_complex(outline)
    box = shape.envelope.buffer(RECESS_DEPTH, join_style="mitre").bounds
    sections, floor = storey.sections_within(box), storey.floor_within(box)
    has_floor = len(floor) > SCANNED_FLOOR * FLOOR_DENSITY * shape.area
    behind, before = max(BEHIND, tolerance), max(BEFORE, tolerance)
    is_furniture = shapely.intersects_xy(shape.buffer(-before), as_pairs(sections.points))
    for edge, (start, end) in enumerate(zip(corners, np.roll(corners, -1), strict=True)):
        length = abs(end - start)
        if length < NARROWEST_WINDOW:
            continue
        # In the edge's own frame, the real part runs along it, and the imaginary into the room.
        along, count = (end - start) / length, round(length / COLUMN)
        size = len(heights), count
        local, local_floor = (sections.points - start) / along, (floor - start) / along
        wall, near, screen, backing = (
            _closed(_counts(local[own], sections.rows[own], size, length, *depths) > 0, 2)
            for own, depths in (
                (slice(None), (-behind, before)),
                (slice(None), (-WALL_REACH, WALL_REACH)),
                (is_furniture, (before, FURNITURE_DEPTH)),
                (slice(None), (-RECESS_DEPTH, -behind)),
            )
        )
        threshold, sill, beyond = (
            _counts(local_floor, np.zeros(len(floor), int), (1, count), length, low, high)[0]
            / (FLOOR_DENSITY * (high - low) * COLUMN)
            for low, high in ((0, THRESHOLD_DEPTH), (-THINNEST_WALL, 0), (-THRESHOLD_DEPTH, 0))
        )
        floors = np.array([threshold, sill, beyond])
        elevation = Elevation(heights, wall, near, screen, backing, floors)
        for kind, run in _holes(elevation, has_floor, is_rough(storey.roughness)):
            ends = (start + (end - start) * each / count for each in _widened(run, count))
            levels = _sill_and_head(kind, wall[:, run], heights)
            yield WallHole(kind, edge, next(ends), next(ends), *levels)


def _holes(
    elevation: Elevation, has_floor: bool, is_scan: bool
) -> Iterator[tuple[HoleKind, slice]]:
    """The kind of each hole in a wall, and its columns."""
    heights, wall = elevation.heights, elevation.wall
    is_free = np.ones(wall.shape[1], bool)  # of doors and passages
    walled = wall[heights < LOWEST_DOOR].mean(0)
    for run in _runs(walled < MAX_WALL_IN_ROW, NARROWEST_DOOR):
        if (walled[run] < MAX_WALL_IN_PASSAGE).mean() < MIN_CLEAR_WIDTH:
            continue
        kind = _doorway_kind(elevation, run, has_floor)
        if kind == "door" or (kind and (run.stop - run.start) * COLUMN >= SHORTEST_GAP):
            is_free[run] = False
            yield kind, run
    under_wall = np.maximum.accumulate(wall[::-1])[::-1] | (heights[-1] < ABOVE_DOORS - ROW)
    glass = ~wall & under_wall & (heights > USUAL_SILL)[:, None]
    is_window = glass.sum(0) >= MIN_WINDOW_ROWS
    is_window &= glass[heights > min(LOWEST_WINDOW_HEAD, heights[-2])].any(0)
    is_window = _closed((is_window & is_free)[None], round(MULLION / COLUMN))[0] & is_free
    for run in _runs(is_window, NARROWEST_WINDOW):
        if _is_window(elevation, glass, run, ~is_free, is_scan):
            yield "window", run
    is_seen = elevation.near[heights > min(WORKTOP, heights[-MIN_ROWS])].sum(0) >= MIN_SEEN_ROWS
    is_seen |= wall[heights > LOWEST_DOOR].any(0) | (wall.sum(0) > MIN_ROWS)
    for run in _runs(~is_seen & is_free, SHORTEST_GAP):
        is_recess = elevation.backing[:, run].mean() > MAX_SCREENED
        if not is_recess or (run.stop - run.start) * COLUMN > WIDEST_SHUT_DOOR:
            yield "gap", run


def _doorway_kind(elevation: Elevation, run: slice, has_floor: bool) -> HoleKind | None:
    """What a hole is that reaches from the floor to a door's height, if it may be a way out."""
    rows = elevation.heights < LOWEST_DOOR
    is_wide = (run.stop - run.start) * COLUMN > WIDEST_SHUT_DOOR
    is_backed = elevation.backing[elevation.heights < USUAL_SILL, run].mean() > MAX_SCREENED
    if is_backed and is_wide:
        return None  # a niche
    is_reached, is_through = elevation.has_threshold(run), elevation.has_floor_through(run)
    is_screened = (elevation.screen[rows, run].sum(0) >= MIN_WINDOW_ROWS).mean() > MAX_SCREENED
    has_jambs, has_head = elevation.has_jambs(run), elevation.has_head(rows.sum(), run)
    is_blocked = elevation.screen[rows, run].mean() > BLOCKED
    is_open = is_through or (is_reached and not is_blocked) or not (has_floor or is_screened)
    if has_head and has_jambs and is_open:
        return "door"
    if is_screened and not is_through:
        return None  # furniture hid the wall
    if has_head and is_through:
        return "door"
    is_clear = not is_screened and elevation.backing[rows, run].mean() < MAX_SCREENED
    if elevation.wall[~rows, run].any(0).mean() < MAX_WALL_IN_ROW:  # it has no lintel
        return "passage" if has_jambs and is_clear and (is_reached or not has_floor) else None
    if has_jambs and is_through and is_clear:
        return "door"
    is_empty = elevation.near[rows, run].mean() < MAX_WALL_IN_ROW
    return "hole" if is_empty and sum((is_reached, has_jambs, has_head, is_through)) > 1 else None


def _is_window(
    elevation: Elevation, glass: np.ndarray, run: slice, doors: np.ndarray, is_scan: bool
) -> bool:
    """Whether a hole is a rectangle that no furniture explains. `doors` is a mask of columns.

    In a scan, it also needs a reveal or a pane behind it, unless it is large and has sharp corners.
    """
    rows = np.flatnonzero(glass[:, run].mean(1) > 1 - MAX_WALL_IN_ROW)
    if len(rows) < MIN_WINDOW_ROWS or elevation.screen[rows, run].mean() > MAX_SCREENED:
        return False
    has_head = elevation.heights[-1] < ABOVE_DOORS or elevation.has_head(rows[-1], run)
    jambs = elevation.sides(elevation.near | elevation.screen | doors, rows, run)
    edged = slice(max(run.start - 2, 0), run.stop + 2)
    has_reveal = elevation.backing[rows, edged].any(1).mean() >= MIN_JAMB
    is_large = len(rows) * ROW * (run.stop - run.start) * COLUMN > SMALLEST_BARE_WINDOW
    if has_reveal and is_large:
        return has_head or min(jambs) >= MIN_JAMB
    is_crisp = is_large and glass[rows, run].mean() > CRISP
    return has_head and min(jambs) >= MIN_JAMB and (has_reveal or is_crisp or not is_scan)


def _sill_and_head(
    kind: HoleKind, wall: np.ndarray, heights: np.ndarray
) -> tuple[float | None, float | None]:
    """The bottom and top of the tallest run of empty rows, as far as wall was seen there."""
    empty = _runs(wall.mean(1) < MAX_WALL_IN_ROW, 0)
    runs = [run for run in empty if heights[run.stop - 1] > USUAL_SILL]  # or furniture hid it
    if kind not in ("door", "window") or not runs:
        return None, None
    run = max(runs, key=lambda run: run.stop - run.start)
    sill = round(float(heights[run.start]) - ROW / 2, 3) if run.start else None
    head = round(float(heights[run.stop]) - ROW / 2, 3) if run.stop < len(heights) else None
    return 0.0 if kind == "door" else sill, head


def _counts(
    local: np.ndarray,
    rows: np.ndarray,
    shape: tuple[int, int],
    length: float,
    near: float,
    far: float,
) -> np.ndarray:
    """For each cell of an elevation, the number of points between two distances before it."""
    chosen = (local.imag > near) & (local.imag < far) & (local.real >= 0) & (local.real < length)
    columns = np.minimum(local.real[chosen] / length * shape[1], shape[1] - 1).astype(int)
    return np.bincount(rows[chosen] * shape[1] + columns, None, shape[0] * shape[1]).reshape(shape)


def _runs(mask: np.ndarray, shortest: float) -> list[slice]:
    """The stretches of columns in a mask that are at least so many metres long."""
    runs = ndimage.find_objects(ndimage.label(mask)[0])
    return [run for (run,) in runs if (run.stop - run.start) * COLUMN >= shortest]


def _widened(run: slice, count: int) -> tuple[float, float]:
    """A hole's ends in columns. On average, it takes half of the column on each side."""
    return max(run.start - 0.5, 0), min(run.stop + 0.5, count)


def _closed(rows: np.ndarray, columns: int) -> np.ndarray:
    """The rows with gaps of up to so many columns filled, by morphological closing."""
    size = columns // 2 * 2 + 1
    grown = ndimage.maximum_filter1d(rows, size, mode="constant")
    return rows | ndimage.minimum_filter1d(grown, size, mode="constant")
