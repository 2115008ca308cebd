"""Compiled geometry of a whole plan: what its outer walls and lone openings look out on."""

import numpy as np

from pf_cad.assemble.compiled import inlined, kernel
from pf_cad.assemble.contacts import cast_ray, record
from pf_cad.assemble.puzzle import OUTDOOR, Bodies
from pf_cad.assemble.terms import Term
from pf_cad.shapes import WINDOW

OPEN_AIR = 8.0


@inlined
def _clear_distance(world: Bodies, islands: np.ndarray, wall: int, point: complex) -> float:
    """How far it is from a point on a wall to the next room. Balconies hide nothing indoors."""
    own, along, nearest = world.wall_body[wall], world.wall_direction[wall], OPEN_AIR
    for body in range(len(islands)):
        if islands[body] == islands[own] and body != own:
            distance, hit = cast_ray(world, point, along, body)
            if hit >= 0 and (
                world.wall_flags[wall] & OUTDOOR or not world.wall_flags[hit] & OUTDOOR
            ):
                nearest = min(nearest, distance)
    return nearest


@inlined
def _box(world: Bodies, islands: np.ndarray, island: int, back: complex) -> tuple[float, ...]:
    """The bounds of an island's indoor walls along `back`, and the area of its rooms."""
    left = bottom = np.inf
    right = top = -np.inf
    area = 0.0
    for wall in range(len(world.wall_start)):
        if islands[world.wall_body[wall]] == island and not world.wall_flags[wall] & OUTDOOR:
            corner = world.wall_start[wall] * back
            left, right = min(left, corner.real), max(right, corner.real)
            bottom, top = min(bottom, corner.imag), max(top, corner.imag)
            height = (world.wall_start[wall].conjugate() * world.wall_direction[wall]).imag
            area += height * world.wall_length[wall] / 2
    return left, bottom, right, top, area


@kernel
def whole_plan_contacts(
    world: Bodies,
    islands: np.ndarray,
    root: int,
    heading: complex,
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
            distance = _clear_distance(world, islands, wall, world.opening_centre[opening])
            term = Term.WINDOW_OUTLOOK if is_window else Term.DOOR_OUTLOOK
            count = record(out, count, term, distance, 1.0, opening, opening)
    count = record(out, count, Term.LONE_DOOR_COUNT, float(lone_doors), 1.0, root, root)
    count = record(out, count, Term.THICKNESS, thickness, 1.0, root, root)

    back = heading.conjugate()
    left, bottom, right, top, area = _box(world, islands, islands[root], back)
    for wall in range(len(world.wall_start)):
        samples = min(int(world.wall_length[wall] / 0.8) + 1, 8)
        stretch = world.wall_length[wall] / samples
        outdoor = world.wall_flags[wall] & OUTDOOR
        on_main = islands[world.wall_body[wall]] == islands[root] and not outdoor
        if on_main:
            area += world.wall_length[wall] * thickness / 2
        for sample in range(samples):
            point = world.wall_start[wall] + world.wall_direction[wall] * stretch * (sample + 0.5)
            distance = _clear_distance(world, islands, wall, point)
            term = Term.OUTDOOR_OUTLOOK if outdoor else Term.WALL_OUTLOOK
            count = record(out, count, term, distance - thickness, stretch, wall, wall)
            if on_main and distance == OPEN_AIR:
                x, y = (point * back).real, (point * back).imag
                inside = min(x - left, right - x, y - bottom, top - y)
                count = record(out, count, Term.ON_BOX, inside, stretch, wall, wall)
    if area > 0:
        slack = ((right - left + thickness) * (top - bottom + thickness) - area) / np.sqrt(area)
        count = record(out, count, Term.BOX_SLACK, slack, 1.0, root, root)
    return count
