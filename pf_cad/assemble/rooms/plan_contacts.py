"""Kernels for the evidence that only a whole plan gives: connectivity, clearance and outline.

The door graph joins bodies whose doors meet. Clearance is the free distance in front of a wall or
an opening. The outline is judged against the bounding box of the indoor walls.
"""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.config import CONTACTS
from pf_cad.assemble.rooms.contacts import box_distance, cast_ray, covers, record, segment_distance
from pf_cad.assemble.rooms.problem import OUTDOOR, UNMEASURED, Bodies
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import WINDOW


@kernel
def match_openings(contacts: np.ndarray, mates: np.ndarray) -> None:
    """Pair up, in `mates`, the openings that meet. Each comes in as its own mate."""
    for contact in contacts:
        if contact["term"] == Term.MEETING:
            first, second = contact["first"], contact["second"]
            if mates[first] == first and mates[second] == second:
                mates[first], mates[second] = second, first


@inlined
def _merge_labels(world: Bodies, wall: int, other: int, labels: np.ndarray) -> None:
    one, two = labels[world.wall_body[wall]], labels[world.wall_body[other]]
    if one != two:
        old, new = (one, two) if world.radius[one] < world.radius[two] else (two, one)
        for body in range(len(labels)):
            if labels[body] == old:
                labels[body] = new


@kernel
def label_door_components(world: Bodies, mates: np.ndarray, labels: np.ndarray) -> None:
    """Label each body with the largest one in its connected component of the door graph."""
    for body in range(len(labels)):
        labels[body] = body
    for door in range(len(mates)):
        if mates[door] > door and world.opening_kind[door] != WINDOW:
            _merge_labels(world, world.opening_wall[door], world.opening_wall[mates[door]], labels)


@kernel
def join_by_one_sided_doors(world: Bodies, contacts: np.ndarray, labels: np.ndarray) -> None:
    """Merge the labels of bodies between which there is a way that only one, or neither, shows."""
    for contact in contacts:
        if contact["term"] == Term.BLOCKED_JAMB:
            _merge_labels(world, world.opening_wall[contact["first"]], contact["second"], labels)
        elif contact["term"] == Term.SAME_WALL or contact["term"] == Term.FACING_UNMEASURED:
            _merge_labels(world, contact["first"], contact["second"], labels)


@inlined
def _cut_off_contacts(
    world: Bodies, term: Term, labels: np.ndarray, out: np.ndarray, count: int
) -> int:
    """Append a contact for each label but that of the largest body."""
    largest = 0
    for body in range(len(labels)):
        if world.radius[body] > world.radius[largest]:
            largest = body
    for body in range(len(labels)):
        if labels[body] == body and body != labels[largest]:
            wall = world.first_wall[body]
            count = record(out, count, term, 0.0, 1.0, wall, wall)
    return count


@kernel
def connectivity_contacts(
    world: Bodies,
    layout: Layout,
    leader: int,
    mates: np.ndarray,
    labels: np.ndarray,
    out: np.ndarray,
    count: int,
) -> int:
    """Append a contact for each part of the plan that doors do not reach, or that is parked.

    `leader` is a body of the main component, and `labels` is scratch.
    """
    label_door_components(world, mates, labels)
    count = _cut_off_contacts(world, Term.CUT_OFF, labels, out, count)
    join_by_one_sided_doors(world, out[:count], labels)
    count = _cut_off_contacts(world, Term.UNREACHED, labels, out, count)
    components = layout.components
    for body in range(len(components)):
        if components[body] != components[leader] and _is_first_of_its_component(components, body):
            wall = world.first_wall[body]
            count = record(out, count, Term.COMPONENT, 0.0, 1.0, wall, wall)
    return count


@inlined
def _is_first_of_its_component(components: np.ndarray, body: int) -> bool:
    first = 0
    while components[first] != components[body]:
        first += 1
    return first == body


@inlined
def _ahead_of(world: Bodies, components: np.ndarray, wall: int, scratch: np.ndarray) -> int:
    """List in `scratch` the bodies that a ray out from a wall might hit, and count them."""
    own, along = world.wall_body[wall], world.wall_direction[wall]
    depth = CONTACTS.open_air + 2 * CONTACTS.max_penetration
    length, count = world.wall_length[wall], 0
    middle = world.wall_start[wall] + along * complex(length, -CONTACTS.open_air) / 2
    cos, sin = abs(along.real), abs(along.imag)
    half = complex(cos * length + sin * depth, sin * length + cos * depth) / 2
    for body in range(len(components)):
        scratch[count] = body
        is_ahead = (
            box_distance(world, body, middle - half, middle + half) < CONTACTS.max_penetration
        )
        count += is_ahead & (components[body] == components[own]) & (body != own)
    return count


@inlined
def _clearance(world: Bodies, ahead: np.ndarray, wall: int, point: complex) -> float:
    """How far it is from a point on a wall to the next room. Balconies hide nothing indoors."""
    along, nearest = world.wall_direction[wall], CONTACTS.open_air
    for body in ahead:
        end = point - 1j * along * nearest
        if segment_distance(world, body, point, end) < CONTACTS.max_penetration:
            distance, hit = cast_ray(world, point, along, body)
            if hit >= 0 and (
                world.wall_flags[wall] & OUTDOOR or not world.wall_flags[hit] & OUTDOOR
            ):
                nearest = min(nearest, distance)
    return nearest


@inlined
def _is_in_another(world: Bodies, components: np.ndarray, wall: int, point: complex) -> bool:
    """Whether a point on a wall lies on the floor of another body."""
    own = world.wall_body[wall]
    for body in range(len(components)):
        if body != own and components[body] == components[own] and covers(world, body, point):
            return True
    return False


@inlined
def _indoor_box(
    world: Bodies, components: np.ndarray, component: int, back: complex
) -> tuple[float, float, float, float, float]:
    """The bounds of a component's indoor walls once turned by `back`, and the area of its rooms."""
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
def clearance_contacts(
    world: Bodies,
    layout: Layout,
    leader: int,
    mates: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
    count: int,
) -> int:
    """Append the clearance of lone openings and of walls, and how well the plan fills its box.

    `scratch` has a number for each body.
    """
    components, thickness = layout.components, layout.thickness
    lone_doors = 0
    for opening in range(len(mates)):
        if mates[opening] == opening:
            wall, is_window = world.opening_wall[opening], world.opening_kind[opening] == WINDOW
            lone_doors += not is_window
            ahead = scratch[: _ahead_of(world, components, wall, scratch)]
            distance = _clearance(world, ahead, wall, world.opening_centre[opening])
            term = Term.WINDOW_CLEARANCE if is_window else Term.DOOR_CLEARANCE
            count = record(out, count, term, distance, 1.0, wall, wall)
    first = world.first_wall[leader]
    count = record(out, count, Term.LONE_DOOR_COUNT, float(lone_doors), 1.0, first, first)
    count = record(out, count, Term.THICKNESS, thickness, 1.0, first, first)

    for body in range(len(components)):
        if _is_first_of_its_component(components, body):
            count = _outline_contacts(world, layout, components[body], leader, scratch, out, count)
    return count


@inlined
def _outline_contacts(
    world: Bodies,
    layout: Layout,
    component: int,
    leader: int,
    scratch: np.ndarray,
    out: np.ndarray,
    count: int,
) -> int:
    """Append the clearance of one component's walls and, if it is a building, its box."""
    components, thickness = layout.components, layout.thickness
    members, largest = 0, -1
    for body in range(len(components)):
        if components[body] == component:
            members += 1
            if largest < 0 or world.radius[body] > world.radius[largest]:
                largest = body
    has_box = component == components[leader] or members >= CONTACTS.smallest_building
    back = world.pose[largest, 0].conjugate()
    left, bottom, right, top, area = _indoor_box(world, components, component, back)
    for wall in range(len(world.wall_start)):
        if components[world.wall_body[wall]] != component:
            continue
        rays = min(int(world.wall_length[wall] / CONTACTS.ray_pitch) + 1, CONTACTS.max_rays)
        stretch = world.wall_length[wall] / rays
        outdoor = world.wall_flags[wall] & OUTDOOR
        if not outdoor:
            area += world.wall_length[wall] * thickness / 2
        term = Term.OUTDOOR_CLEARANCE if outdoor else Term.WALL_CLEARANCE
        covered = exposed = depth = 0.0
        is_guess = world.wall_flags[wall] & UNMEASURED
        ahead = scratch[: _ahead_of(world, components, wall, scratch)]
        for ray in range(rays):
            point = world.wall_start[wall] + world.wall_direction[wall] * stretch * (ray + 0.5)
            distance = _clearance(world, ahead, wall, point)
            if is_guess and _is_in_another(world, components, wall, point):
                distance = 0.0
            if is_guess and distance >= thickness + CONTACTS.covered_excess:
                count = record(out, count, Term.EXPOSED_GUESS, 0.0, stretch, wall, wall)
            if distance == CONTACTS.open_air:
                x, y = (point * back).real, (point * back).imag
                exposed += stretch
                depth += min(x - left, right - x, y - bottom, top - y) * stretch
            elif distance < thickness + CONTACTS.covered_excess:
                covered += stretch
            else:
                count = record(out, count, term, distance - thickness, stretch, wall, wall)
        if covered:
            count = record(out, count, term, CONTACTS.covered_excess, covered, wall, wall)
        if exposed:
            count = record(out, count, term, CONTACTS.open_air, exposed, wall, wall)
        if exposed and not outdoor:  # a parked room pays too, or parking would be a bargain
            depth = depth / exposed if has_box else CONTACTS.parked_depth
            count = record(out, count, Term.ON_BOX, depth, exposed, wall, wall)
    if has_box and area > 0:
        slack = ((right - left + thickness) * (top - bottom + thickness) - area) / np.sqrt(area)
        wall = world.first_wall[largest]
        count = record(out, count, Term.BOX_SLACK, slack, 1.0, wall, wall)
    return count
