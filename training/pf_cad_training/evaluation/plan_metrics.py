"""How close an arranged plan is to the truth. Where the whole lies, and how it faces, is free."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from pf_cad.geometry import as_complex, fit_rigid
from pf_cad.geometry.packed import WINDOW, Shapes, shapes_of
from pf_cad_training.data.corpus import Plan

TOLERANCE = 0.35  # metres, at every corner
PIXELS = 256  # along the plan's longer side
DOOR_PIXELS = 5  # two rooms are connected if they have doors this close, besides the wall


class Figures(NamedTuple):
    """The measures of one arranged plan. The last two are PuzzleFusion's."""

    rooms_right: float
    mpe_px: float  # mean position error
    ged: int  # graph edit distance: connections missing, plus connections made up


def measure(arranged: Plan, truth: Plan) -> Figures:
    """The measures of an arranged plan, against the same rooms in their true places."""
    placed, true = ([as_complex(room.outline) for room in plan] for plan in (arranged, truth))
    corners = np.concatenate(true)
    pixel = max(np.ptp(corners.real), np.ptp(corners.imag)) / PIXELS
    turn, shift = align(placed, true)
    placed = [outline * turn + shift for outline in placed]
    found, wanted = shapes_of(arranged), shapes_of(truth)

    # Rooms of one type and shape, with the same doors, may have changed places.
    centres = [np.array([outline.mean() for outline in plan]) for plan in (placed, true)]
    apart = abs(centres[0][:, None] - centres[1])
    fits = np.zeros(apart.shape, bool)
    for room, place in np.argwhere(apart < 3 * TOLERANCE):
        doors = _doors(found, room) * turn + shift
        fits[room, place] = (
            arranged[room].type == truth[place].type
            and _hausdorff(placed[room], true[place]) <= TOLERANCE
            and _hausdorff(doors, _doors(wanted, place)) <= 2 * TOLERANCE
        )
    rooms, places = linear_sum_assignment(2.0 * ~fits - 1e-3 * np.eye(len(fits)))
    right = fits[rooms, places]
    errors = np.where(right, apart[rooms, places], apart.diagonal())

    reach = DOOR_PIXELS * pixel
    made = {frozenset(places[list(pair)]) for pair in _connections(found, reach)}
    edits = made ^ {frozenset(pair) for pair in _connections(wanted, reach)}
    return Figures(right.mean(), np.minimum(errors / pixel, PIXELS).mean(), len(edits))


def align(
    placed: list[np.ndarray], true: list[np.ndarray], tolerance: float = TOLERANCE
) -> tuple[complex, complex]:
    """The rotation and shift that best fit the largest set of rooms that agree with the truth.

    As in RANSAC, each room proposes a motion, and the one with most inliers is refitted on them.
    """
    members: list[int] = []
    for source, target in zip(placed, true, strict=True):
        turn, shift = fit_rigid(source, target)
        errors = [abs(a * turn + shift - b).max() for a, b in zip(placed, true, strict=True)]
        members = max(members, np.flatnonzero(np.array(errors) < 2 * tolerance).tolist(), key=len)
    return fit_rigid(*(np.concatenate([plan[room] for room in members]) for plan in (placed, true)))


def _doors(shapes: Shapes, room: int) -> np.ndarray:
    return shapes.opening_centres[
        (shapes.opening_pieces == room) & (shapes.opening_kinds != WINDOW)
    ]


def _hausdorff(first: np.ndarray, second: np.ndarray) -> float:
    if not len(first) or not len(second):
        return 0.0 if len(first) == len(second) else np.inf
    distances = abs(first[:, None] - second)
    return max(distances.min(0).max(), distances.min(1).max())


def _connections(shapes: Shapes, reach: float) -> set[tuple[int, int]]:
    """The pairs of rooms that have doors within `reach` of each other, besides the wall."""
    doors = shapes.opening_kinds != WINDOW
    centres, rooms = shapes.opening_centres[doors], shapes.opening_pieces[doors]
    seen = (centres - centres[:, None]) / shapes.opening_directions[doors][:, None]
    near = (abs(seen.real) <= reach) & (abs(seen.imag) <= reach + TOLERANCE)
    return {(rooms[a], rooms[b]) for a, b in np.argwhere(near) if rooms[a] < rooms[b]}
