"""Kernels that find the contacts between two placed bodies: overlap, walls and openings.

`bodies` always holds each body in its own frame. `world` is a copy into which `place` writes the
bodies in their present poses. A kernel appends to a buffer `out` that already holds `count`
contacts, and returns the new count.
"""

from typing import cast

import numpy as np

from pf_cad.assemble.common.jit import BufferFullError, inlined, kernel
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.config import CONTACTS
from pf_cad.assemble.rooms.problem import (
    ENDS_INWARD,
    GLAZED,
    OPEN,
    OUTDOOR,
    SKEWED,
    STARTS_INWARD,
    UNMEASURED,
    Bodies,
)
from pf_cad.assemble.rooms.terms import CONTACT, Term
from pf_cad.geometry.packed import OPEN_PLAN, SAME_END, THICKEST_WALL, WINDOW

# Given a plain 0, numba would compile a second copy of the kernel for that one value.
NO_CONTACTS = cast(int, np.int64(0))
CONTACTS_PER_ITEM = 200  # room for each wall and opening; a real plan needs about ten


def contact_buffer(bodies: Bodies) -> np.ndarray:
    """An array with room for the contacts of any layout. What stays unused takes no memory."""
    items = len(bodies.wall_start) + len(bodies.opening_kind)
    return np.empty(CONTACTS_PER_ITEM * items, CONTACT)


def movable_copy(bodies: Bodies) -> Bodies:
    """A world: a copy of the bodies for `place` to write into."""
    return Bodies(*(array.copy() if array.dtype == complex else array for array in bodies))


@kernel
def place(bodies: Bodies, world: Bodies, body: int, turn: complex, shift: complex) -> None:
    """Show a body in `world` with this pose."""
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
    out: np.ndarray, count: int, term: int, value: float, amount: float, first: int, second: int
) -> int:
    """Append one contact."""
    if count == len(out):
        raise BufferFullError("the rooms have more contacts than fit in memory; split the job")
    contact = out[count]
    contact["term"], contact["value"], contact["amount"] = term, value, amount
    contact["first"], contact["second"] = first, second
    return count + 1


@inlined
def contact_bodies(bodies: Bodies, term: int, first: int, second: int) -> tuple[int, int]:
    """The two bodies that a contact is between."""
    if Term.MEETING <= term <= Term.WINDOW_ON_BALCONY:
        first = bodies.opening_wall[first]
        second = bodies.opening_wall[second] if term < Term.BLOCKED_DOOR else second
    return bodies.wall_body[first], bodies.wall_body[second]


@kernel
def common_area(world: Bodies, one: int, other: int) -> float:
    """The area in which the cores of two bodies overlap.

    Each polygon is a signed sum of the trapezoids under its edges, so those are intersected.
    """
    area, floor = 0.0, min(world.box[one, 0].imag, world.box[other, 0].imag)
    low, high = world.box[other, 0].real, world.box[other, 1].real
    for edge in range(world.first_core[one], world.first_core[one + 1]):
        a, b = world.core_start[edge], world.core_end[edge]
        if min(max(a.real, b.real), high) - max(min(a.real, b.real), low) < 1e-6:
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
def _in_line_contacts(
    world: Bodies, wall: int, other: int, gap: float, shared: float, out: np.ndarray, count: int
) -> int:
    """Append the contacts of two walls that run the same way, if one continues the other."""
    step, amount = abs(gap), min(world.wall_length[wall], world.wall_length[other], 1.0)
    flags, other_flags = world.wall_flags[wall], world.wall_flags[other]
    if shared > CONTACTS.max_in_line_overlap and step < CONTACTS.same_wall:
        if world.is_partial[world.wall_body[wall]] and world.is_partial[world.wall_body[other]]:
            amount = min(shared, CONTACTS.long_wall)
            return record(out, count, Term.SAME_WALL, step, amount, wall, other)
        return count
    if step > CONTACTS.max_step or not -CONTACTS.reach <= shared <= CONTACTS.max_in_line_overlap:
        return count
    if shared < -THICKEST_WALL:
        return record(out, count, Term.IN_LINE_FAR, step, amount, wall, other)
    if (flags | other_flags) & OUTDOOR:
        return record(out, count, Term.IN_LINE_OUTDOOR, step, amount, wall, other)
    if (flags | other_flags) & GLAZED:
        count = record(out, count, Term.IN_LINE_GLAZED, step, amount, wall, other)
    if flags & other_flags & SKEWED:
        count = record(out, count, Term.IN_LINE_SKEWED, step, amount, wall, other)
    return record(out, count, Term.IN_LINE, step, amount, wall, other)


@inlined
def _wall_contacts(
    world: Bodies, wall: int, other: int, thickness: float, out: np.ndarray, count: int
) -> int:
    """Append the contacts of two parallel walls."""
    # In the first wall's frame, it runs along the x axis from 0 to `length`.
    back = world.wall_direction[wall].conjugate()
    relative = world.wall_direction[other] * back
    start = (world.wall_start[other] - world.wall_start[wall]) * back
    askew = abs(relative.imag) * (world.wall_length[other] + CONTACTS.reach)
    if abs(start.imag) > thickness + CONTACTS.max_excess + askew:
        return count
    end = start + relative * world.wall_length[other]
    length = world.wall_length[wall]
    low = max(min(start.real, end.real), 0.0)
    high = min(max(start.real, end.real), length)
    gap = -(start.imag + ((low + high) / 2 - start.real) * relative.imag / relative.real)
    shared = high - low
    if relative.real > 0:
        return _in_line_contacts(world, wall, other, gap, shared, out, count)

    flags, other_flags = world.wall_flags[wall], world.wall_flags[other]
    either = flags | other_flags
    is_open = either & OPEN != 0 and gap < thickness / 2 + CONTACTS.open_gap_slack
    excess = gap if is_open else gap - thickness
    is_apart = shared < CONTACTS.min_shared or excess > CONTACTS.max_excess
    if is_apart or gap < -CONTACTS.max_penetration:
        return count
    first_metre, is_close = min(shared, 1.0), excess < CONTACTS.close_excess
    if flags & other_flags & SKEWED:
        count = record(out, count, Term.FACING_SKEWED, excess, first_metre, wall, other)
    for is_inward, short_by in (
        (flags & ENDS_INWARD, length - start.real),
        (flags & STARTS_INWARD, end.real),
        (other_flags & ENDS_INWARD, -end.real),
        (other_flags & STARTS_INWARD, start.real - length),
    ):
        nested = short_by - thickness
        if is_inward and -CONTACTS.max_penetration < nested < CONTACTS.max_nested_excess:
            count = record(out, count, Term.NESTED, nested, first_metre, wall, other)
    start_offset, end_offset = abs(end.real), abs(start.real - length)
    if len(world.wall_odds) and shared > CONTACTS.min_shared_for_model and is_close:
        odds = world.wall_odds[wall, other, (start_offset < SAME_END) + 2 * (end_offset < SAME_END)]
        count = record(out, count, Term.MODEL_WALL, float(odds), first_metre, wall, other)
    if max(start_offset, end_offset) < SAME_END and is_close:
        term = Term.SAME_SPAN_OUTDOOR if either & OUTDOOR else Term.SAME_SPAN
        count = record(out, count, term, max(start_offset, end_offset), first_metre, wall, other)
    if shared > CONTACTS.long_wall:
        shared = CONTACTS.long_wall * (1 + np.log(shared / CONTACTS.long_wall))
    if either & UNMEASURED and is_close:
        guesses = 2.0 if flags & other_flags & UNMEASURED else 1.0
        count = record(out, count, Term.FACING_UNMEASURED, guesses, shared, wall, other)
    if either & OUTDOOR:
        return record(out, count, Term.FACING_OUTDOOR, excess, shared, wall, other)
    term = Term.FACING_OPEN if is_open else Term.FACING_ONCE
    count = record(out, count, term, excess, first_metre, wall, other)
    return record(out, count, Term.FACING, excess, shared, wall, other)


@inlined
def cast_ray(world: Bodies, point: complex, along: complex, body: int) -> tuple[float, int]:
    """The distance to a body, and the wall that is hit, straight out from a point on a wall.

    `along` is the direction of the point's own wall. If nothing is hit, the wall is -1.
    """
    nearest, hit, back = np.inf, -1, along.conjugate()
    for wall in range(world.first_wall[body], world.first_wall[body + 1]):
        relative = world.wall_direction[wall] * back
        start = (world.wall_start[wall] - point) * back
        if relative.real < -0.05 and 0 <= start.real <= -relative.real * world.wall_length[wall]:
            distance = start.real * relative.imag / relative.real - start.imag
            if -CONTACTS.max_penetration < distance < nearest:
                nearest, hit = distance, wall
    return nearest, hit


@inlined
def _nearest_facing(world: Bodies, opening: int, body: int) -> tuple[int, complex]:
    """The opening of a body that faces this one, or -1; and its place in this one's frame."""
    back = world.wall_direction[world.opening_wall[opening]].conjugate()
    is_window = world.opening_kind[opening] == WINDOW
    mate, where = -1, complex(CONTACTS.max_door_offset, 0)
    for other in range(world.first_opening[body], world.first_opening[body + 1]):
        relative = (world.opening_centre[other] - world.opening_centre[opening]) * back
        if (
            abs(relative.real) < abs(where.real)
            and -CONTACTS.max_penetration < -relative.imag < THICKEST_WALL
            and (world.wall_direction[world.opening_wall[other]] * back).real
            < -CONTACTS.opposed_cosine
            and (world.opening_kind[other] == WINDOW) == is_window
        ):
            mate, where = other, relative
    return mate, where


@inlined
def _opening_contacts(
    world: Bodies, opening: int, body: int, thickness: float, out: np.ndarray, count: int
) -> int:
    """Append the contacts of an opening with a body: it meets a mate there, or is blocked."""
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
    if distance > thickness + CONTACTS.blocked_excess:
        return count
    if len(world.through_odds):
        term = Term.MODEL_WINDOW_THROUGH if kind == WINDOW else Term.MODEL_THROUGH
        count = record(out, count, term, float(world.through_odds[opening, hit]), 1.0, opening, hit)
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
def box_distance(world: Bodies, body: int, low: complex, high: complex) -> float:
    """The Chebyshev distance from a body's box to another box. It is negative if they overlap."""
    before, after = world.box[body, 0] - high, low - world.box[body, 1]
    return max(before.real, before.imag, after.real, after.imag)


@inlined
def segment_distance(world: Bodies, body: int, start: complex, end: complex) -> float:
    """The `box_distance` from a body to the box round a segment."""
    low = complex(min(start.real, end.real), min(start.imag, end.imag))
    return box_distance(world, body, low, start + end - low)


@inlined
def covers(world: Bodies, body: int, point: complex) -> bool:
    """Whether a point lies in one of a body's rooms, by the even-odd rule."""
    inside = False
    if box_distance(world, body, point, point) <= 0:
        for wall in range(world.first_wall[body], world.first_wall[body + 1]):
            start = world.wall_start[wall] - point
            end = start + world.wall_direction[wall] * world.wall_length[wall]
            if (start.imag > 0) != (end.imag > 0):
                inside ^= ((start.conjugate() * end).imag > 0) == (end.imag > 0)
    return inside


@inlined
def _crossed_length(world: Bodies, one: int, other: int) -> float:
    """The length of one body's real walls that stand on the floor of another."""
    crossed = 0.0
    for wall in range(world.first_wall[one], world.first_wall[one + 1]):
        if world.wall_flags[wall] & OPEN:
            continue
        points = int(world.wall_length[wall] / CONTACTS.crossing_pitch) + 1
        stretch = world.wall_length[wall] / points
        for point in range(points):
            behind = complex(stretch * (point + 0.5), -CONTACTS.same_wall)
            behind = world.wall_start[wall] + world.wall_direction[wall] * behind
            crossed += stretch * covers(world, other, behind)
    return crossed


@inlined
def _same_door_contacts(world: Bodies, one: int, other: int, out: np.ndarray, count: int) -> int:
    """Append a contact for each opening that two overlapping captures both recorded."""
    for opening in range(world.first_opening[one], world.first_opening[one + 1]):
        back = world.wall_direction[world.opening_wall[opening]].conjugate()
        for second in range(world.first_opening[other], world.first_opening[other + 1]):
            apart = abs(world.opening_centre[second] - world.opening_centre[opening])
            cosine = (world.wall_direction[world.opening_wall[second]] * back).real
            if apart < CONTACTS.max_door_offset and cosine > CONTACTS.opposed_cosine:
                count = record(out, count, Term.SAME_DOOR, apart, 1.0, opening, second)
    return count


@inlined
def _touch_contact(out: np.ndarray, first: int, count: int) -> int:
    """Append a TOUCH for the longest shared wall among the contacts from `first` on."""
    longest, length = -1, 0.0
    for row in range(first, count):
        contact = out[row]
        faces = contact["term"] == Term.FACING or contact["term"] == Term.FACING_OUTDOOR
        if faces and contact["value"] < CONTACTS.close_excess and contact["amount"] > length:
            longest, length = row, contact["amount"]
    if longest < 0:
        return count
    contact = out[longest]
    return record(out, count, Term.TOUCH, length, 1.0, contact["first"], contact["second"])


@inlined
def is_near(world: Bodies, body: int, low: complex, high: complex) -> bool:
    """Whether a body could have contacts with one in the box between these corners."""
    return box_distance(world, body, low, high) <= CONTACTS.reach


@kernel
def find_contacts(
    world: Bodies, one: int, other: int, thickness: float, out: np.ndarray, count: int
) -> int:
    """Append all the contacts between two bodies."""
    apart = box_distance(world, one, world.box[other, 0], world.box[other, 1])
    area = common_area(world, one, other) if apart < 0 else 0.0
    if area > 1e-4:
        wall, second, crossed = world.first_wall[one], world.first_wall[other], np.inf
        if world.is_partial[one] and world.is_partial[other]:
            crossed = _crossed_length(world, one, other) + _crossed_length(world, other, one)
        if crossed > CONTACTS.most_crossed:  # they are not two captures of one room
            count = record(out, count, Term.OVERLAP, np.sqrt(area), 1.0, wall, second)
            if area > CONTACTS.deep_overlap:
                return count
        else:
            count = record(out, count, Term.OVERLAP_OF_CAPTURES, np.sqrt(area), 1.0, wall, second)
            if area > CONTACTS.deep_overlap_of_captures:
                return count
            if crossed:
                count = record(out, count, Term.CROSSED_WALL, 0.0, crossed, wall, second)
            count = _same_door_contacts(world, one, other, out, count)
    first = count
    for wall in range(world.first_wall[one], world.first_wall[one + 1]):
        back, start = world.wall_direction[wall].conjugate(), world.wall_start[wall]
        end = start + world.wall_direction[wall] * world.wall_length[wall]
        if segment_distance(world, other, start, end) > CONTACTS.reach + CONTACTS.max_step:
            continue
        for second in range(world.first_wall[other], world.first_wall[other + 1]):
            if abs((world.wall_direction[second] * back).imag) < CONTACTS.parallel_sine:
                count = _wall_contacts(world, wall, second, thickness, out, count)
    if apart < THICKEST_WALL:
        count = _touch_contact(out, first, count)
        reach = max(THICKEST_WALL, thickness + CONTACTS.blocked_excess) + CONTACTS.max_door_offset
        for own, facing in ((one, other), (other, one)):
            for opening in range(world.first_opening[own], world.first_opening[own + 1]):
                centre = world.opening_centre[opening]
                if box_distance(world, facing, centre, centre) < reach:
                    count = _opening_contacts(world, opening, facing, thickness, out, count)
    return count


@kernel
def layout_contacts(bodies: Bodies, world: Bodies, layout: Layout, out: np.ndarray) -> int:
    """Show a layout in `world`, and fill `out` with the contacts between all its bodies."""
    turns, shifts, components, thickness = layout
    count = 0
    for body in range(len(components)):
        if components[body] >= 0:
            place(bodies, world, body, turns[body], shifts[body])
            low, high = world.box[body, 0], world.box[body, 1]
            for other in range(body):
                if components[other] == components[body] and is_near(world, other, low, high):
                    count = find_contacts(world, other, body, thickness, out, count)
    return count
