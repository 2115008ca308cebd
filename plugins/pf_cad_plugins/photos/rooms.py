"""From a layout to a room in metres, with the doors that can be seen."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pf_cad.geometry import as_point, unit
from pf_cad.model import Opening
from pf_cad_plugins.photos.boxes import CEILING
from pf_cad_plugins.photos.geometric_context import DOOR
from pf_cad_plugins.photos.outline import COLUMNS, ROWS
from pf_cad_plugins.photos.panorama import PanoramaLayout, on_sphere
from pf_cad_plugins.photos.photo import PhotoLayout

STEP = 0.04  # metres
NARROWEST_DOOR, WIDEST_DOOR, DOOR_THRESHOLD = 0.6, 2.0, 0.3
DOOR_HEIGHTS = np.linspace(0.5, 1.8, 8)


class Room(NamedTuple):
    """A room in metres, with the camera at the origin."""

    corners: np.ndarray | None  # counter-clockwise; None while a length is missing
    doors: list[Opening]
    height: float | None
    unseen: tuple[int, ...] = ()  # the edges that are out of sight
    missing: tuple[str, ...] = ()  # any of "floor", "depth" and "width"
    left_out: tuple[tuple[str, str], ...] = ()  # where something like a door was seen, and why not


def room_in_panorama(layout: PanoramaLayout, camera_height: float) -> Room:
    """The room that a panorama's layout gives, for a camera so many metres high."""

    def chances(points: np.ndarray) -> np.ndarray:
        column, row = on_sphere(points, COLUMNS, ROWS)
        return ndimage.map_coordinates(layout.doors, [row, column], order=1, mode="grid-wrap")

    corners, hidden = layout.outline.corners * camera_height, layout.outline.hidden
    walls = [
        ends
        for n, ends in enumerate(zip(corners, np.roll(corners, -1), strict=True))
        if n not in hidden
    ]
    doors = [
        layout.in_plan(door)
        for wall in walls
        for door in _doors_along(*wall, camera_height, chances)
    ]
    height = (1 + layout.outline.rise) * camera_height
    return Room(layout.in_plan(corners), _openings(doors), height, hidden, (), _too_wide(doors))


def room_in_photo(
    layout: PhotoLayout, camera_height: float, depth: float | None, width: float | None
) -> Room:
    """The room that a photo's layout gives, with its y towards the front wall.

    A wall that is out of sight is placed only by the `depth` or `width` that the user measured.
    """
    walls = {wall.name for wall in layout.walls()}
    left, right, front, rise = np.array(layout.box.distances) * camera_height
    has_width = {"left", "right"} <= walls
    known = {"floor": layout.shows_floor, "depth": depth, "width": has_width or width}
    missing = tuple(name for name, is_known in known.items() if not is_known)
    if not layout.shows_floor:
        return Room(None, [], None, missing=missing)
    doors = _doors_in_photo(layout, camera_height)
    height = camera_height + rise if layout.shows(CEILING) else None
    if missing or not depth:
        return Room(None, _openings(doors), height, missing=missing)
    if width and has_width:  # a measurement outranks the estimate
        stretch = width / (left + right)
        left, right = left * stretch, right * stretch
        doors = [door.real * stretch + 1j * door.imag for door in doors]
    elif width and "left" in walls:
        right = width - left
    elif width and "right" in walls:
        left = width - right
    elif width:
        left = right = width / 2
    back = front - depth
    corners = np.array([right, right, -left, -left]) + 1j * np.array([back, front, front, back])
    inside, outside = list[np.ndarray](), list[np.ndarray]()
    for door in doors:
        is_between = -left - 0.01 < door.real.min() and door.real.max() < right + 0.01
        (inside if is_between and door.imag.min() > back else outside).append(door)
    beyond = tuple((_place_of(door), "lie beyond the lengths given") for door in outside)
    unseen = tuple(
        n for n, name in enumerate(("right", "front", "left", "back")) if name not in walls
    )
    return Room(corners, _openings(inside), height, unseen, (), _too_wide(inside) + beyond)


def _doors_in_photo(layout: PhotoLayout, camera_height: float) -> list[np.ndarray]:
    """The two ends of each door, whose place is known only if a corner of the room is in sight."""
    view, context, walls = layout.scored.view, layout.scored.context, list(layout.walls())
    if context is None or len(walls) < 2 or all(wall.name != "front" for wall in walls):
        return []

    def chances(points: np.ndarray) -> np.ndarray:
        pixels = np.nan_to_num(view.camera.pixels(points), nan=-1).reshape(-1, 2)
        is_seen = ((pixels >= 0) & (pixels < view.camera.size)).all(1)
        found = np.where(is_seen, context[view.cells_at(pixels)][:, DOOR], np.nan)
        return found.reshape(points.shape[:-1])

    doors = list[np.ndarray]()
    for _, start, end in walls:
        doors += _doors_along(start * camera_height, end * camera_height, camera_height, chances)
    return doors


def _doors_along(
    start: complex, end: complex, camera_height: float, chances: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    """The two ends of each door on a wall. `chances` is NaN for points that are out of sight."""
    along = unit(end - start)
    places = start + along * np.arange(STEP / 2, abs(end - start), STEP)
    points = np.stack(
        np.broadcast_arrays(places.real, DOOR_HEIGHTS[:, None] - camera_height, places.imag), -1
    )
    seen = chances(points)
    is_door = np.nansum(seen, 0) > DOOR_THRESHOLD * np.isfinite(seen).sum(0).clip(4)
    is_door |= ndimage.binary_closing(is_door, np.ones(4))
    if not is_door.any():
        return
    for (run,) in ndimage.find_objects(ndimage.label(is_door)[0]):
        if (run.stop - run.start) * STEP > NARROWEST_DOOR:
            yield start + along * STEP * np.array([run.start, run.stop])


def _openings(doors: list[np.ndarray]) -> list[Opening]:
    return [Opening("door", *map(as_point, ends)) for ends in doors if not _is_wide(ends)]


def _too_wide(doors: list[np.ndarray]) -> tuple[tuple[str, str], ...]:
    reason = f"are over {WIDEST_DOOR:g} m wide, and so may be cupboards or open-plan boundaries"
    return tuple((_place_of(ends), reason) for ends in doors if _is_wide(ends))


def _is_wide(ends: np.ndarray) -> bool:
    return bool(abs(ends[1] - ends[0]) > WIDEST_DOOR - STEP / 2)


def _place_of(ends: np.ndarray) -> str:
    return f"at ({ends.mean().real:.2f}, {ends.mean().imag:.2f})"
