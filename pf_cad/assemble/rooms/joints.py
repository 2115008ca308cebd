"""Compiled geometry: the pose that a joint gives a body, beside one that is already placed."""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.problem import ENDS_INWARD, STARTS_INWARD, Bodies
from pf_cad.geometry.packed import OPEN_PLAN

BEARING_ERROR = 0.06  # metres by which one end of a wall may be out, across it


@inlined
def _facing_turn(bodies: Bodies, world: Bodies, wall: int, mate_wall: int) -> complex:
    turn = -world.wall_direction[wall] * bodies.wall_direction[mate_wall].conjugate()
    # A short wall gives a poor bearing: prefer to keep the two bodies square with each other.
    square = world.pose[bodies.wall_body[wall], 0]
    doubt = min(BEARING_ERROR / min(bodies.wall_length[wall], bodies.wall_length[mate_wall]), 0.15)
    for _ in range(4):
        square *= 1j
        miss = square - turn
        if miss.real**2 + miss.imag**2 < doubt**2:
            return square
    return turn


@kernel
def joined_pose(
    bodies: Bodies, world: Bodies, door: int, mate: int, thickness: float
) -> tuple[complex, complex]:
    """The turn and shift that bring the opening `mate` face to face with `door`."""
    wall = bodies.opening_wall[door]
    turn = _facing_turn(bodies, world, wall, bodies.opening_wall[mate])
    if bodies.opening_kind[door] == OPEN_PLAN and bodies.opening_kind[mate] == OPEN_PLAN:
        thickness = 0.0
    target = world.opening_centre[door] - 1j * world.wall_direction[wall] * thickness
    return turn, target - bodies.opening_centre[mate] * turn


@inlined
def cornered_pose(
    bodies: Bodies, world: Bodies, wall: int, at_end: bool, mate: int, gap: float, thickness: float
) -> tuple[complex, complex]:
    """The same for the wall `mate`, a gap away from `wall` and level with its start or its end.

    At an inward corner another wall stands in the way, so there the two are a thickness apart.
    """
    turn = _facing_turn(bodies, world, wall, mate)
    along = world.wall_direction[wall]
    own = bodies.wall_flags[wall] & (ENDS_INWARD if at_end else STARTS_INWARD)
    other = bodies.wall_flags[mate] & (STARTS_INWARD if at_end else ENDS_INWARD)
    past = thickness * (np.sign(other) - np.sign(own))
    reach = bodies.wall_length[wall] + past if at_end else -past
    corner = bodies.wall_start[mate]
    if not at_end:
        corner += bodies.wall_direction[mate] * bodies.wall_length[mate]
    return turn, world.wall_start[wall] + along * complex(reach, -gap) - corner * turn
