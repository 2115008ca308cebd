"""Compiled geometry of a whole plan: what its outer walls and lone openings look out on."""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.contacts import cast_ray, record
from pf_cad.assemble.rooms.problem import OUTDOOR, Bodies
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import WINDOW

OPEN_AIR = 8.0
PARKED_INSIDE = 1.0
COVERED = 0.3  # metres beyond the usual wall, within which a neighbour is simply next door


@inlined
def _clear_distance(world: Bodies, components: np.ndarray, wall: int, point: complex) -> float:
    """How far it is from a point on a wall to the next room. Balconies hide nothing indoors."""
    own, along, nearest = world.wall_body[wall], world.wall_direction[wall], OPEN_AIR
    for body in range(len(components)):
        before, after = world.box[body, 0] - point, point - world.box[body, 1]
        near = max(before.real, before.imag, after.real, after.imag) < nearest
        if near and components[body] == components[own] and body != own:
            distance, hit = cast_ray(world, point, along, body)
            if hit >= 0 and (
                world.wall_flags[wall] & OUTDOOR or not world.wall_flags[hit] & OUTDOOR
            ):
                nearest = min(nearest, distance)
    return nearest


@inlined
def _box(world: Bodies, components: np.ndarray, component: int, back: complex) -> tuple[float, ...]:
    """The bounds of an island's indoor walls along `back`, and the area of its rooms."""
    left = bottom = np.inf
    right = top = -np.inf
    area = 0.0
    for wall in range(len(world.wall_start)):
        if components[world.wall_body[wall]] == component and not world.wall_flags[wall] & OUTDOOR:
            corner = world.wall_start[wall] * back
            left, right = min(left, corner.real), max(right, corner.real)
            bottom, top = min(bottom, corner.imag), max(top, corner.imag)
            height = (world.wall_start[wall].conjugate() * world.wall_direction[wall]).imag
            area += height * world.wall_length[wall] / 2
    return left, bottom, right, top, area


@kernel
def whole_plan_contacts(
    world: Bodies,
    components: np.ndarray,
    root: int,
    thickness: float,
    mates: np.ndarray,
    out: np.ndarray,
    count: int,
) -> int:
    lone_doors = 0
    for opening in range(len(mates)):
        if mates[opening] == opening:
            wall, is_window = world.opening_wall[opening], world.opening_kind[opening] == WINDOW
            lone_doors += not is_window
            distance = _clear_distance(world, components, wall, world.opening_centre[opening])
            term = Term.WINDOW_OUTLOOK if is_window else Term.DOOR_OUTLOOK
            count = record(out, count, term, distance, 1.0, wall, wall)
    first = world.first_wall[root]
    count = record(out, count, Term.LONE_DOOR_COUNT, float(lone_doors), 1.0, first, first)
    count = record(out, count, Term.THICKNESS, thickness, 1.0, first, first)

    back = world.pose[root, 0].conjugate()
    left, bottom, right, top, area = _box(world, components, components[root], back)
    for wall in range(len(world.wall_start)):
        samples = min(int(world.wall_length[wall] / 0.8) + 1, 8)
        stretch = world.wall_length[wall] / samples
        outdoor = world.wall_flags[wall] & OUTDOOR
        on_main = components[world.wall_body[wall]] == components[root] and not outdoor
        if on_main:
            area += world.wall_length[wall] * thickness / 2
        term = Term.OUTDOOR_OUTLOOK if outdoor else Term.WALL_OUTLOOK
        covered = exposed = inside = 0.0
        for sample in range(samples):
            point = world.wall_start[wall] + world.wall_direction[wall] * stretch * (sample + 0.5)
            distance = _clear_distance(world, components, wall, point)
            if distance == OPEN_AIR:
                x, y = (point * back).real, (point * back).imag
                exposed += stretch
                inside += min(x - left, right - x, y - bottom, top - y) * stretch
            elif distance < thickness + COVERED:
                covered += stretch
            else:
                count = record(out, count, term, distance - thickness, stretch, wall, wall)
        if covered:
            count = record(out, count, term, COVERED, covered, wall, wall)
        if exposed:
            count = record(out, count, term, OPEN_AIR, exposed, wall, wall)
        if exposed and not outdoor:  # a parked room pays too, or parking would be a bargain
            inside = inside / exposed if on_main else PARKED_INSIDE
            count = record(out, count, Term.ON_BOX, inside, exposed, wall, wall)
    if area > 0:
        slack = ((right - left + thickness) * (top - bottom + thickness) - area) / np.sqrt(area)
        count = record(out, count, Term.BOX_SLACK, slack, 1.0, first, first)
    return count
