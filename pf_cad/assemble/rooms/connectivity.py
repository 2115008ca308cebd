"""Compiled bookkeeping: which openings meet, and which parts of a plan their doors connect."""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.contacts import FIRST, SECOND, TERM, record
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import WINDOW


@kernel
def pair_up(contacts: np.ndarray, mates: np.ndarray) -> None:
    for row in range(len(contacts)):
        if contacts[row, TERM] == Term.MEETING.value:
            first, second = int(contacts[row, FIRST]), int(contacts[row, SECOND])
            if mates[first] == first and mates[second] == second:
                mates[first], mates[second] = second, first


@inlined
def _merge(world: Bodies, wall: int, other: int, parts: np.ndarray) -> None:
    one, two = parts[world.wall_body[wall]], parts[world.wall_body[other]]
    if one != two:
        old, new = (one, two) if world.radius[one] < world.radius[two] else (two, one)
        for body in range(len(parts)):
            if parts[body] == old:
                parts[body] = new


@kernel
def join_parts(world: Bodies, mates: np.ndarray, parts: np.ndarray) -> None:
    """Label each body with the largest that it can reach through doors that meet."""
    for body in range(len(parts)):
        parts[body] = body
    for door in range(len(mates)):
        if mates[door] > door and world.opening_kind[door] != WINDOW:
            _merge(world, world.opening_wall[door], world.opening_wall[mates[door]], parts)


@inlined
def _record_parts(world: Bodies, term: Term, parts: np.ndarray, out: np.ndarray, count: int) -> int:
    largest = 0
    for body in range(len(parts)):
        largest = body if world.radius[body] > world.radius[largest] else largest
    for body in range(len(parts)):
        if parts[body] == body and body != parts[largest]:
            wall = world.first_wall[body]
            count = record(out, count, term, 0.0, 1.0, wall, wall)
    return count


@kernel
def reach_contacts(
    world: Bodies,
    components: np.ndarray,
    main: int,
    mates: np.ndarray,
    parts: np.ndarray,
    out: np.ndarray,
    count: int,
) -> int:
    join_parts(world, mates, parts)
    count = _record_parts(world, Term.CUT_OFF, parts, out, count)
    for row in range(count):
        if out[row, TERM] == Term.BLOCKED_JAMB.value:
            _merge(world, world.opening_wall[int(out[row, FIRST])], int(out[row, SECOND]), parts)
    count = _record_parts(world, Term.UNREACHED, parts, out, count)
    for body in range(len(components)):
        is_first = components[body] != main
        for earlier in range(body if is_first else 0):
            is_first &= components[earlier] != components[body]
        if is_first:
            wall = world.first_wall[body]
            count = record(out, count, Term.COMPONENT, 0.0, 1.0, wall, wall)
    return count
