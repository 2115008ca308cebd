"""Kernels for one body's pose: the one that a joint gives it, and its refinement."""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.config import BEAM
from pf_cad.assemble.rooms.problem import ENDS_INWARD, STARTS_INWARD, Bodies
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import OPEN_PLAN

BodyPose = tuple[complex, complex]  # a turn and a shift


@inlined
def _facing_turn(bodies: Bodies, world: Bodies, wall: int, mate_wall: int) -> complex:
    """The turn of the mate's body that makes its wall face a placed one."""
    turn = -world.wall_direction[wall] * bodies.wall_direction[mate_wall].conjugate()
    # A short wall gives a poor bearing: prefer to keep the two bodies square with each other.
    square = world.pose[bodies.wall_body[wall], 0]
    shorter = min(bodies.wall_length[wall], bodies.wall_length[mate_wall])
    tolerance = min(BEAM.bearing_error / shorter, BEAM.max_bearing_error)
    for _ in range(4):
        square *= 1j
        difference = square - turn
        if difference.real**2 + difference.imag**2 < tolerance**2:
            return square
    return turn


@kernel
def pose_by_opening(
    bodies: Bodies, world: Bodies, opening: int, mate: int, thickness: float
) -> BodyPose:
    """The pose that brings the opening `mate` face to face with one that is placed."""
    wall = bodies.opening_wall[opening]
    turn = _facing_turn(bodies, world, wall, bodies.opening_wall[mate])
    if bodies.opening_kind[opening] == OPEN_PLAN and bodies.opening_kind[mate] == OPEN_PLAN:
        thickness = 0.0
    target = world.opening_centre[opening] - 1j * world.wall_direction[wall] * thickness
    return turn, target - bodies.opening_centre[mate] * turn


@inlined
def pose_by_same_opening(
    bodies: Bodies, world: Bodies, opening: int, copy: int, slide: float
) -> BodyPose:
    """The pose that lays the opening `copy` on one that is placed, so far along their wall."""
    wall = bodies.opening_wall[opening]
    turn = -_facing_turn(bodies, world, wall, bodies.opening_wall[copy])
    target = world.opening_centre[opening] + world.wall_direction[wall] * slide
    return turn, target - bodies.opening_centre[copy] * turn


@inlined
def pose_by_corner(
    bodies: Bodies, world: Bodies, wall: int, at_end: bool, mate: int, gap: float, thickness: float
) -> BodyPose:
    """The pose that puts the wall `mate` a gap from a placed wall, level with its start or end.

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


@kernel
def refined_pose(world: Bodies, contacts: np.ndarray, body: int) -> BodyPose:
    """A pose that suits all of a body's contacts, and not only the joint that placed it.

    This is one step of iteratively reweighted least squares (IRLS), with Geman-McClure weights.
    The shift and the turn are solved apart. The body must be the second in its walls' contacts.
    """
    damping, scale = BEAM.refinement_damping, BEAM.refinement_scale
    xx, xy, yy, rhs = damping, 0.0, damping, 0j  # the normal equations of the shift
    torque, inertia = 0.0, 1.0  # and those of the turn, which is about the doors
    pivot, pivot_weight = damping * world.pose[body, 1], damping
    for contact in contacts:
        term, residual, weight = contact["term"], contact["value"], contact["amount"]
        host, own = contact["first"], contact["second"]
        if term == Term.MEETING:
            if world.wall_body[world.opening_wall[host]] == body:
                host, own = own, host
            direction = world.wall_direction[world.opening_wall[host]]
            apart = world.opening_centre[own] - world.opening_centre[host]
            residual, weight = (apart * direction.conjugate()).real, BEAM.refinement_door_weight
            pivot, pivot_weight = pivot + world.opening_centre[own], pivot_weight + 1
        elif term == Term.FACING_ONCE or term == Term.FACING_OPEN:
            direction = -1j * world.wall_direction[host]
        elif term == Term.IN_LINE:
            direction = -1j * world.wall_direction[host]
            apart = world.wall_start[own] - world.wall_start[host]
            if (apart * world.wall_direction[host].conjugate()).real < 0:
                apart += world.wall_direction[own] * world.wall_length[own]
            residual = (apart * direction.conjugate()).real
        else:
            continue
        weight /= (1 + (residual / scale) ** 2) ** 2
        xx, yy = xx + weight * direction.real**2, yy + weight * direction.imag**2
        xy += weight * direction.real * direction.imag
        rhs -= weight * residual * direction
        if term == Term.FACING_ONCE:
            length = min(world.wall_length[host], world.wall_length[own])
            angle = (world.wall_direction[own] * world.wall_direction[host].conjugate()).imag
            weight *= length**2 / (1 + (angle * length / scale) ** 2) ** 2
            torque, inertia = torque + weight * angle, inertia + weight
    move = complex(yy * rhs.real - xy * rhs.imag, xx * rhs.imag - xy * rhs.real)
    turn, pivot = np.exp(1j * torque / inertia), pivot / pivot_weight
    shift = (world.pose[body, 1] - pivot) * turn + pivot + move / (xx * yy - xy * xy)
    return world.pose[body, 0] * turn, shift
