"""Compiled geometry: everything that two placed bodies have to say about each other."""

from typing import cast

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.problem import (
    ENDS_INWARD,
    GLAZED,
    OPEN,
    OUTDOOR,
    SKEWED,
    STARTS_INWARD,
    Bodies,
)
from pf_cad.assemble.rooms.terms import ALL_KNOTS, FIRST_KNOT, Term
from pf_cad.geometry.packed import OPEN_PLAN, SAME_END, THICKEST_WALL, WINDOW

# The columns of a contact. FIRST and SECOND are walls, or openings where the term is of openings.
TERM, VALUE, AMOUNT, FIRST, SECOND = range(5)

# Given a plain 0, numba would compile a second copy of the kernel for that one value.
NO_CONTACTS = cast(int, np.int64(0))

DEEP_OVERLAP = 1.0  # square metres, past which nothing else about two bodies matters
LONG_WALL = 3.0  # metres
REACH = 2.5  # bodies further apart than this do not affect each other
PARALLEL = 0.07  # the sine of the largest angle between walls that count as parallel


def contact_buffer(bodies: Bodies) -> np.ndarray:
    return np.empty((50 * len(bodies.wall_start) + 12 * len(bodies.opening_kind) + 1000, 5))


def movable_copy(bodies: Bodies) -> Bodies:
    """A copy for `place` to write into."""
    return Bodies(*(array.copy() if array.dtype == complex else array for array in bodies))


@kernel
def place(bodies: Bodies, world: Bodies, body: int, turn: complex, shift: complex) -> None:
    if world.pose[body, 0] == turn and world.pose[body, 1] == shift:
        return
    world.pose[body, 0], world.pose[body, 1] = turn, shift
    left = bottom = np.inf
    right = top = -np.inf
    for wall in range(bodies.first_wall[body], bodies.first_wall[body + 1]):
        start = bodies.wall_start[wall] * turn + shift
        world.wall_start[wall] = start
        world.wall_direction[wall] = bodies.wall_direction[wall] * turn
        left, right = min(left, start.real), max(right, start.real)
        bottom, top = min(bottom, start.imag), max(top, start.imag)
    world.box[body, 0], world.box[body, 1] = complex(left, bottom), complex(right, top)
    for edge in range(bodies.first_core[body], bodies.first_core[body + 1]):
        world.core_start[edge] = bodies.core_start[edge] * turn + shift
        world.core_end[edge] = bodies.core_end[edge] * turn + shift
    for opening in range(bodies.first_opening[body], bodies.first_opening[body + 1]):
        world.opening_centre[opening] = bodies.opening_centre[opening] * turn + shift


@inlined
def record(
    out: np.ndarray, count: int, term: Term, value: float, amount: float, first: int, second: int
) -> int:
    if count == len(out):
        return count
    out[count, TERM], out[count, VALUE], out[count, AMOUNT] = term.value, value, amount
    out[count, FIRST], out[count, SECOND] = first, second
    return count + 1


@inlined
def between_knots(term: int, value: float) -> tuple[int, int, float]:
    """The knots on either side of a value, and the share that belongs to the upper one."""
    low, last = FIRST_KNOT[term], FIRST_KNOT[term + 1] - 1
    if value <= ALL_KNOTS[low]:
        return low, low, 0.0
    while low < last and value > ALL_KNOTS[low + 1]:
        low += 1
    if low == last:
        return last, last, 0.0
    return low, low + 1, (value - ALL_KNOTS[low]) / (ALL_KNOTS[low + 1] - ALL_KNOTS[low])


@kernel
def common_area(world: Bodies, one: int, other: int) -> float:
    """Each polygon is a signed sum of the strips under its edges, so intersect the strips."""
    area, floor = 0.0, min(world.box[one, 0].imag, world.box[other, 0].imag)
    for edge in range(world.first_core[one], world.first_core[one + 1]):
        a, b = world.core_start[edge], world.core_end[edge]
        if abs(a.real - b.real) < 1e-6:
            continue
        for second in range(world.first_core[other], world.first_core[other + 1]):
            c, d = world.core_start[second], world.core_end[second]
            left = max(min(a.real, b.real), min(c.real, d.real))
            width = min(max(a.real, b.real), max(c.real, d.real)) - left
            if width < 1e-6:
                continue
            slope, other_slope = (b - a).imag / (b - a).real, (d - c).imag / (d - c).real
            height = a.imag + slope * (left - a.real)
            above = height - c.imag - other_slope * (left - c.real)
            above_right = above + (slope - other_slope) * width
            excess = max(above + above_right, 0.0) / 2
            if above * above_right < 0:
                excess = max(above, above_right) ** 2 / (2 * abs(above - above_right))
            strip = (height + slope * width / 2 - excess - floor) * width
            area += strip if (b - a).real * (d - c).real > 0 else -strip
    return area


@inlined
def _wall_contacts(
    world: Bodies, wall: int, other: int, thickness: float, out: np.ndarray, count: int
) -> int:
    back = world.wall_direction[wall].conjugate()
    relative = world.wall_direction[other] * back
    start = (world.wall_start[other] - world.wall_start[wall]) * back
    end = start + relative * world.wall_length[other]
    length = world.wall_length[wall]
    low = max(min(start.real, end.real), 0.0)
    high = min(max(start.real, end.real), length)
    gap = -(start.imag + ((low + high) / 2 - start.real) * relative.imag / relative.real)
    shared = high - low
    flags, other_flags = world.wall_flags[wall], world.wall_flags[other]
    either, both = flags | other_flags, flags & other_flags

    if relative.real > 0:
        step, amount = abs(gap), min(length, world.wall_length[other], 1.0)
        if step > 0.3 or shared > 0.15 or shared < -REACH:
            return count
        if shared < -THICKEST_WALL:
            return record(out, count, Term.IN_LINE_FAR, step, amount, wall, other)
        if either & OUTDOOR:
            return record(out, count, Term.IN_LINE_OUTDOOR, step, amount, wall, other)
        if either & GLAZED:
            count = record(out, count, Term.IN_LINE_GLAZED, step, amount, wall, other)
        if both & SKEWED:
            count = record(out, count, Term.IN_LINE_SKEWED, step, amount, wall, other)
        return record(out, count, Term.IN_LINE, step, amount, wall, other)

    is_open = either & OPEN != 0 and gap < thickness / 2 + 0.02
    excess = gap if is_open else gap - thickness
    if shared < 0.05 or gap < -0.25 or excess > 0.6:
        return count
    if both & SKEWED:
        count = record(out, count, Term.FACING_SKEWED, excess, min(shared, 1.0), wall, other)
    for inward, miss in (
        (flags & ENDS_INWARD, length - start.real),
        (flags & STARTS_INWARD, end.real),
        (other_flags & ENDS_INWARD, -end.real),
        (other_flags & STARTS_INWARD, start.real - length),
    ):
        if inward and -0.25 < miss - thickness < 0.5:
            count = record(out, count, Term.NESTED, miss - thickness, min(shared, 1.0), wall, other)
    start_miss, end_miss = abs(end.real), abs(start.real - length)
    if len(world.wall_odds) and shared > 0.3 and excess < 0.3:
        odds = world.wall_odds[wall, other, (start_miss < SAME_END) + 2 * (end_miss < SAME_END)]
        count = record(out, count, Term.MODEL_WALL, float(odds), min(shared, 1.0), wall, other)
    if max(start_miss, end_miss) < SAME_END and excess < 0.3:
        term = Term.SAME_SPAN_OUTDOOR if either & OUTDOOR else Term.SAME_SPAN
        count = record(out, count, term, max(start_miss, end_miss), min(shared, 1.0), wall, other)
    shared = LONG_WALL * (1 + np.log(shared / LONG_WALL)) if shared > LONG_WALL else shared
    if either & OUTDOOR:
        return record(out, count, Term.FACING_OUTDOOR, excess, shared, wall, other)
    term = Term.FACING_OPEN if is_open else Term.FACING_ONCE
    count = record(out, count, term, excess, min(shared, 1.0), wall, other)
    return record(out, count, Term.FACING, excess, shared, wall, other)


@inlined
def cast_ray(world: Bodies, point: complex, along: complex, body: int) -> tuple[float, int]:
    """The distance to the first of a body's walls that lies outside this point of a wall."""
    nearest, hit, back = np.inf, -1, along.conjugate()
    for wall in range(world.first_wall[body], world.first_wall[body + 1]):
        relative = world.wall_direction[wall] * back
        start = (world.wall_start[wall] - point) * back
        if relative.real < -0.05 and 0 <= start.real <= -relative.real * world.wall_length[wall]:
            distance = start.real * relative.imag / relative.real - start.imag
            if -0.25 < distance < nearest:
                nearest, hit = distance, wall
    return nearest, hit


@inlined
def _nearest_facing(world: Bodies, opening: int, body: int) -> tuple[int, complex]:
    back = world.wall_direction[world.opening_wall[opening]].conjugate()
    is_window = world.opening_kind[opening] == WINDOW
    mate, where = -1, complex(0.45, 0)
    for other in range(world.first_opening[body], world.first_opening[body + 1]):
        relative = (world.opening_centre[other] - world.opening_centre[opening]) * back
        if (
            abs(relative.real) < abs(where.real)
            and -0.25 < -relative.imag < THICKEST_WALL
            and (world.wall_direction[world.opening_wall[other]] * back).real < -0.96
            and (world.opening_kind[other] == WINDOW) == is_window
        ):
            mate, where = other, relative
    return mate, where


@inlined
def _opening_contacts(
    world: Bodies, opening: int, body: int, thickness: float, out: np.ndarray, count: int
) -> int:
    wall, kind = world.opening_wall[opening], world.opening_kind[opening]
    mate, where = _nearest_facing(world, opening, body)
    if mate >= 0:
        if mate < opening or _nearest_facing(world, mate, world.wall_body[wall])[0] != opening:
            return count
        term, excess = Term.DOOR_GAP, -where.imag - thickness
        if kind == OPEN_PLAN and world.opening_kind[mate] == OPEN_PLAN:
            term, excess = Term.OPEN_PLAN_GAP, -where.imag
        elif (world.wall_flags[wall] | world.wall_flags[world.opening_wall[mate]]) & OUTDOOR:
            term = Term.OUTDOOR_GAP
        count = record(out, count, term, excess, 1.0, opening, mate)
        return record(out, count, Term.MEETING, abs(where.real), 1.0, opening, mate)
    distance, hit = cast_ray(world, world.opening_centre[opening], world.wall_direction[wall], body)
    if distance > thickness + 0.35:
        return count
    if kind == WINDOW:
        term = Term.WINDOW_ON_BALCONY if world.wall_flags[hit] & OUTDOOR else Term.BLOCKED_WINDOW
        return record(out, count, term, distance, 1.0, opening, hit)
    apart = world.opening_centre[opening] - world.wall_start[hit]
    along = (apart * world.wall_direction[hit].conjugate()).real
    jamb = min(along, world.wall_length[hit] - along) - world.opening_width[opening] / 2
    count = record(out, count, Term.BLOCKED_JAMB, jamb, 1.0, opening, hit)
    if world.door_count[world.wall_body[wall]] == 1:
        count = record(out, count, Term.BLOCKED_ONLY_DOOR, 0.0, 1.0, opening, hit)
    if world.door_count[body] == 0:
        count = record(out, count, Term.BLOCKED_BY_DOORLESS, 0.0, 1.0, opening, hit)
    term = Term.BLOCKED_OPEN_PLAN if kind == OPEN_PLAN else Term.BLOCKED_DOOR
    return record(out, count, term, distance, 1.0, opening, hit)


@inlined
def _touch(out: np.ndarray, first: int, count: int) -> int:
    longest, length = -1, 0.0
    for row in range(first, count):
        facing = out[row, TERM] == Term.FACING.value or out[row, TERM] == Term.FACING_OUTDOOR.value
        if facing and out[row, VALUE] < 0.3 and out[row, AMOUNT] > length:
            longest, length = row, out[row, AMOUNT]
    if longest < 0:
        return count
    wall, other = int(out[longest, FIRST]), int(out[longest, SECOND])
    return record(out, count, Term.TOUCH, length, 1.0, wall, other)


@inlined
def _apart(world: Bodies, body: int, low: complex, high: complex) -> float:
    before, after = world.box[body, 0] - high, low - world.box[body, 1]
    return max(before.real, before.imag, after.real, after.imag)


@inlined
def is_near(world: Bodies, body: int, low: complex, high: complex) -> bool:
    """Whether a body could have contacts with one in the box between these corners."""
    return _apart(world, body, low, high) <= REACH


@kernel
def find_contacts(
    world: Bodies, one: int, other: int, thickness: float, out: np.ndarray, count: int
) -> int:
    """Append the contacts between two bodies to `out`, and return its new length."""
    apart = _apart(world, one, world.box[other, 0], world.box[other, 1])
    area = common_area(world, one, other) if apart < 0 else 0.0
    if area > 1e-4:
        wall, second = world.first_wall[one], world.first_wall[other]
        count = record(out, count, Term.OVERLAP, np.sqrt(area), 1.0, wall, second)
    if area > DEEP_OVERLAP:
        return count
    first = count
    for wall in range(world.first_wall[one], world.first_wall[one + 1]):
        back = world.wall_direction[wall].conjugate()
        for second in range(world.first_wall[other], world.first_wall[other + 1]):
            if abs((world.wall_direction[second] * back).imag) < PARALLEL:
                count = _wall_contacts(world, wall, second, thickness, out, count)
    if apart < THICKEST_WALL:
        count = _touch(out, first, count)
        for own, facing in ((one, other), (other, one)):
            for opening in range(world.first_opening[own], world.first_opening[own + 1]):
                count = _opening_contacts(world, opening, facing, thickness, out, count)
    return count


@kernel
def all_contacts(
    bodies: Bodies,
    world: Bodies,
    turns: np.ndarray,
    shifts: np.ndarray,
    components: np.ndarray,
    thickness: float,
    out: np.ndarray,
) -> int:
    count = 0
    for body in range(len(components)):
        if components[body] >= 0:
            place(bodies, world, body, turns[body], shifts[body])
            low, high = world.box[body, 0], world.box[body, 1]
            for other in range(body):
                if components[other] == components[body] and is_near(world, other, low, high):
                    count = find_contacts(world, other, body, thickness, out, count)
    return count
