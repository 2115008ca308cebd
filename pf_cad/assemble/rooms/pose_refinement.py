"""Compiled least squares for one body: a small move that suits all its contacts, not just one."""

import numpy as np

from pf_cad.assemble.common.jit import kernel
from pf_cad.assemble.rooms.contacts import AMOUNT, FIRST, SECOND, TERM, VALUE
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.terms import Term

TOLERANCE = 0.12  # metres; a larger miss is more likely a real step or a thick wall


@kernel
def bedded_pose(
    world: Bodies, contacts: np.ndarray, count: int, body: int
) -> tuple[complex, complex]:
    """The body must be the second in its contacts, as `meet_island` leaves them."""
    xx = yy = 0.05
    xy, pull, torque, leverage = 0.0, 0j, 0.0, 1.0
    pivot, pivot_weight = 0.05 * world.pose[body, 1], 0.05
    for row in range(count):
        term, miss, weight = contacts[row, TERM], contacts[row, VALUE], contacts[row, AMOUNT]
        wall, own = int(contacts[row, FIRST]), int(contacts[row, SECOND])
        if term == Term.MEETING.value:
            wall, own = (
                (own, wall) if world.wall_body[world.opening_wall[wall]] == body else (wall, own)
            )
            direction = world.wall_direction[world.opening_wall[wall]]
            apart = world.opening_centre[own] - world.opening_centre[wall]
            miss, weight = (apart * direction.conjugate()).real, 0.6
            pivot, pivot_weight = pivot + world.opening_centre[own], pivot_weight + 1
        elif term == Term.FACING_ONCE.value or term == Term.FACING_OPEN.value:
            direction = -1j * world.wall_direction[wall]
        elif term == Term.IN_LINE.value:
            direction = -1j * world.wall_direction[wall]
            apart = world.wall_start[own] - world.wall_start[wall]
            if (apart * world.wall_direction[wall].conjugate()).real < 0:
                apart += world.wall_direction[own] * world.wall_length[own]
            miss = (apart * direction.conjugate()).real
        else:
            continue
        weight /= (1 + (miss / TOLERANCE) ** 2) ** 2
        xx, yy = xx + weight * direction.real**2, yy + weight * direction.imag**2
        xy, pull = xy + weight * direction.real * direction.imag, pull - weight * miss * direction
        if term == Term.FACING_ONCE.value:
            length = min(world.wall_length[wall], world.wall_length[own])
            angle = (world.wall_direction[own] * world.wall_direction[wall].conjugate()).imag
            weight *= length**2 / (1 + (angle * length / TOLERANCE) ** 2) ** 2
            torque, leverage = torque + weight * angle, leverage + weight
    move = complex(yy * pull.real - xy * pull.imag, xx * pull.imag - xy * pull.real)
    turn, pivot = np.exp(1j * torque / leverage), pivot / pivot_weight
    shift = (world.pose[body, 1] - pivot) * turn + pivot + move / (xx * yy - xy * xy)
    return world.pose[body, 0] * turn, shift
