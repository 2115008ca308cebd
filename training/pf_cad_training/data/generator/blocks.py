"""A storey of a block of flats: finished flats on one or both sides of a shared landing."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pose, polygon, ring_of
from pf_cad.geometry.packed import DOOR, facing_openings, shapes_of
from pf_cad.model import Opening, Piece, Pose

Flat = tuple[Piece, ...]  # whose front door is on the x axis, with all its rooms above

REPEATED_SHARE, MIRRORED_SHARE = 0.65, 0.6  # of flats, which are copies of the one before
PARTY_WALLS, LANDING_WIDTHS = (0.12, 0.4), (1.2, 3.0)  # metres
JAMB_ROOM = (0.15, 1.5)  # metres of a short landing beyond its last doors
LEAST_OUTLOOK = 0.8  # metres; a window or an outer door with less is walled up


def build_block(draw_home: Callable[[], Flat], count: int, rng: Random) -> tuple[Piece, ...]:
    """A landing and so many flats, which are often copies or mirror images of each other."""
    wall, width = rng.uniform(*PARTY_WALLS), rng.uniform(*LANDING_WIDTHS)
    rooms: list[Piece] = []
    doors: list[Opening] = []
    flats = [0]  # the number of each room's flat, with the landing first
    flat: Flat = ()
    reached, sides = [0.0, 0.0], rng.choice([1, 2, 2, 2])
    for number in range(count):
        if flat and rng.random() < REPEATED_SHARE:
            flat = _mirrored(flat) if rng.random() < MIRRORED_SHARE else flat
        else:
            while not (flat := _facing_down(draw_home())):
                pass
        side = number * sides // count
        across = np.concatenate([as_complex(room.outline).real for room in flat])
        if side:
            pose = Pose(reached[side] + across.max(), -width - wall, np.pi)
        else:
            pose = Pose(reached[side] - across.min(), wall)
        reached[side] += np.ptp(across) + wall
        rooms += [room.moved(pose) for room in flat]
        flats += [number + 1] * len(flat)
        front, face = flat[0].moved(pose).openings[0], -width * side
        doors.append(Opening("door", (front.start[0], face), (front.end[0], face)))

    left, right = 0.0, max(reached) - wall
    if rng.random() < 0.5:
        jambs = [point[0] for door in doors for point in (door.start, door.end)]
        left, right = min(jambs) - rng.uniform(*JAMB_ROOM), max(jambs) + rng.uniform(*JAMB_ROOM)
    if rng.random() < 0.7:
        doors.append(Opening("door", (left, -width / 2 - 0.5), (left, -width / 2 + 0.5)))
    outline = ring_of(shapely.box(left, -width, right, 0).exterior)
    landing = Piece("", outline, tuple(doors), type=rng.choice(["stair", "corridor", "hall"]))
    return _without_blind_openings((landing, *rooms), np.array(flats))


def _facing_down(home: Flat) -> Flat:
    """A home as a `Flat`, with its front door first; or nothing if no door is on a flush side."""
    shapes = shapes_of(home)
    for door in np.flatnonzero((facing_openings(shapes) < 0) & (shapes.opening_kinds == DOOR)):
        turn, centre = 1 / shapes.opening_directions[door], shapes.opening_centres[door]
        number = shapes.opening_pieces[door]
        is_square = abs(np.angle(turn**4)) < 0.01
        if is_square and ((shapes.corners - centre) * turn).imag.min() > -0.05:
            own, openings = (
                door - np.searchsorted(shapes.opening_pieces, number),
                home[number].openings,
            )
            hall = replace(home[number], openings=openings[own:] + openings[:own])
            rooms = hall, *home[:number], *home[number + 1 :]
            return tuple(room.moved(as_pose(turn, -centre * turn)) for room in rooms)
    return ()


def _mirrored(flat: Flat) -> Flat:
    def flipped(point: tuple[float, float]) -> tuple[float, float]:
        return -point[0], point[1]

    return tuple(
        replace(
            room,
            outline=tuple(map(flipped, reversed(room.outline))),
            openings=tuple(
                Opening(o.kind, flipped(o.end), flipped(o.start)) for o in room.openings
            ),
        )
        for room in flat
    )


def _without_blind_openings(rooms: tuple[Piece, ...], flats: np.ndarray) -> tuple[Piece, ...]:
    """The rooms, numbered, without the windows and outer doors that a neighbour now covers."""
    shapes = shapes_of(rooms)
    beyond = shapes.opening_centres - 1j * LEAST_OUTLOOK * shapes.opening_directions
    inside = shapely.contains_xy([[polygon(room)] for room in rooms], beyond.real, beyond.imag)
    mates = facing_openings(shapes)
    # Doors of two flats may face each other by chance, across a party wall.
    own, other = flats[shapes.opening_pieces], flats[shapes.opening_pieces[mates]]
    is_met = (mates >= 0) & ((own == other) | (own * other == 0))
    kept = iter(is_met | ~inside.any(0))
    return tuple(
        replace(room, id=str(number), openings=tuple(o for o in room.openings if next(kept)))
        for number, room in enumerate(rooms)
    )
