"""Compiled moves: with no door left to use, a body joins a partial layout by a corner or a window.

A corner fixes a pose as a door does: two walls face each other, and are level at one end.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.contacts import NO_CONTACTS, find_contacts, is_near, place
from pf_cad.assemble.rooms.joints import cornered_pose, joined_pose
from pf_cad.assemble.rooms.moves import (
    GIVEN_UP,
    HOPELESS,
    OPEN,
    Moves,
    SearchContext,
    States,
    body_of,
    offer,
    settle,
    show,
)
from pf_cad.assemble.rooms.problem import ENDS_INWARD, REPEATED, SKEWED, STARTS_INWARD, Bodies
from pf_cad.assemble.rooms.problem import OPEN as OPEN_WALL
from pf_cad.geometry.packed import WINDOW

SHORTEST_WALL = 0.45  # metres, to offer a joint
SAME_WINDOW = 0.3  # metres of width
MOST_JOINTS = 20_000  # in one state
CLASH = -7.0  # a gain between two bodies that rules a move out
MOST_GAIN = 12.0  # that a move by walls is taken to bring


class Memory(NamedTuple):
    """States share most of their bodies, so the same two meet in the same way again and again."""

    keys: np.ndarray
    gains: np.ndarray
    tried: np.ndarray  # the poses tried in the present state; the last entry numbers the states
    spare: np.ndarray  # (openings,)
    joints: np.ndarray  # (MOST_JOINTS, 2) a host and a body, to try in the present state
    poses: np.ndarray  # (MOST_JOINTS, 2) the body's turn and shift

    @classmethod
    def empty(cls, openings: int) -> "Memory":
        keys, tried = np.zeros(1 << 17, int), np.zeros((1 << 12) + 1, int)
        gains = np.empty(len(keys), np.float32)
        spare = np.zeros(openings, np.int8)
        joints, poses = np.empty((MOST_JOINTS, 2), int), np.empty((MOST_JOINTS, 2), complex)
        return cls(keys, gains, tried, spare, joints, poses)


@inlined
def _key(first: int, second: int, turn: complex, shift: complex, pitch: float) -> int:
    key = first * 1021 + second + 1
    for value in (shift.real, shift.imag, 3 * turn.real, 3 * turn.imag):
        key = (key + int(np.floor(value / pitch + 0.5))) * 0x2545F4914F6CDD1D
        key ^= key >> 31
    return key


@inlined
def _pair_gain(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    memory: Memory,
    host: int,
    body: int,
    turn: complex,
    shift: complex,
) -> float:
    back = world.pose[host, 0].conjugate()
    key = _key(host, body, turn * back, (shift - world.pose[host, 1]) * back, 0.02)
    slot = key & (len(memory.keys) - 1)
    if memory.keys[slot] != key:
        place(bodies, world, body, turn, shift)
        count = find_contacts(world, host, body, guide.thickness, buffer, NO_CONTACTS)
        for each, status in ((host, GIVEN_UP), (body, OPEN)):
            for opening in range(bodies.first_opening[each], bodies.first_opening[each + 1]):
                memory.spare[opening] = status
        memory.keys[slot], memory.gains[slot] = key, settle(guide, buffer, count, memory.spare)
    return memory.gains[slot]


@kernel
def _gain(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    memory: Memory,
    components: np.ndarray,
    host: int,
    body: int,
    turn: complex,
    shift: complex,
) -> float:
    """What a body earns in this pose; minus infinity if it clashes, or was tried there before."""
    key = _key(memory.tried[-1], body, turn, shift, 0.05)
    slot = key & (len(memory.tried) - 2)
    if memory.tried[slot] == key:
        return -np.inf
    memory.tried[slot] = key
    total = _pair_gain(bodies, world, guide, buffer, memory, host, body, turn, shift)
    if total < CLASH:
        return -np.inf
    centre = (bodies.box[body, 0] + bodies.box[body, 1]) / 2 * turn + shift
    half = (bodies.box[body, 1] - bodies.box[body, 0]) / 2
    cos, sin = abs(turn.real), abs(turn.imag)
    half = complex(cos * half.real + sin * half.imag, sin * half.real + cos * half.imag)
    for other in range(len(components)):
        is_beside = components[other] == components[host] and other != host
        if is_beside and is_near(world, other, centre - half, centre + half):
            gain = _pair_gain(bodies, world, guide, buffer, memory, other, body, turn, shift)
            if gain < CLASH:
                return -np.inf
            total += gain
    return total


@kernel
def _is_free(world: Bodies, components: np.ndarray, wall: int, reach: float, out: float) -> bool:
    """Whether no room lies at this point, so far along a wall and so far out from it."""
    point = world.wall_start[wall] + world.wall_direction[wall] * complex(reach, -out)
    for body in range(len(components)):
        before, after = world.box[body, 0] - point, point - world.box[body, 1]
        if max(before.real, before.imag, after.real, after.imag) > 0:
            continue
        if components[body] != components[world.wall_body[wall]]:
            continue
        inside = False
        for edge in range(world.first_wall[body], world.first_wall[body + 1]):
            start = world.wall_start[edge] - point
            end = start + world.wall_direction[edge] * world.wall_length[edge]
            if (start.imag > 0) != (end.imag > 0):
                inside ^= ((start.conjugate() * end).imag > 0) == (end.imag > 0)
        if inside:
            return False
    return True


@inlined
def _suits(bodies: Bodies, wall: int, at_end: bool, mate: int) -> bool:
    own, other = bodies.wall_flags[wall], bodies.wall_flags[mate]
    if bodies.wall_length[mate] < SHORTEST_WALL or other & REPEATED or (own ^ other) & SKEWED:
        return False
    if at_end:
        return not (own & ENDS_INWARD and other & STARTS_INWARD)
    return not (own & STARTS_INWARD and other & ENDS_INWARD)


@inlined
def _list(memory: Memory, count: int, host: int, body: int, pose: tuple[complex, complex]) -> int:
    if count == len(memory.joints):
        return count
    memory.joints[count, 0], memory.joints[count, 1] = host, body
    memory.poses[count, 0], memory.poses[count, 1] = pose
    return count + 1


@kernel
def _list_corner_joints(
    bodies: Bodies,
    world: Bodies,
    memory: Memory,
    components: np.ndarray,
    component: int,
    waiting: np.ndarray,
    thickness: float,
) -> int:
    count = 0
    for site in range(2 * len(bodies.wall_body)):
        wall, at_end = site // 2, site % 2 == 1
        host, length = bodies.wall_body[wall], bodies.wall_length[wall]
        if components[host] != component or length < SHORTEST_WALL:
            continue
        inset = min(thickness + 0.25, length / 2)
        if not _is_free(
            world, components, wall, length - inset if at_end else inset, thickness + 0.3
        ):
            continue
        for body in waiting:
            for mate in range(bodies.first_wall[body], bodies.first_wall[body + 1]):
                if not _suits(bodies, wall, at_end, mate):
                    continue
                may_be_open = (bodies.wall_flags[wall] | bodies.wall_flags[mate]) & OPEN_WALL
                for attempt in range(2 if may_be_open and thickness > 0.05 else 1):
                    gap = 0.0 if attempt else thickness
                    pose = cornered_pose(bodies, world, wall, at_end, mate, gap, thickness)
                    count = _list(memory, count, host, body, pose)
    return count


@kernel
def _list_window_joints(
    bodies: Bodies,
    world: Bodies,
    memory: Memory,
    components: np.ndarray,
    component: int,
    waiting: np.ndarray,
    thickness: float,
    count: int,
) -> int:
    for window in range(len(bodies.opening_kind)):
        host = body_of(bodies, window)
        if bodies.opening_kind[window] != WINDOW or components[host] != component:
            continue
        for body in waiting:
            for mate in range(bodies.first_opening[body], bodies.first_opening[body + 1]):
                wider = bodies.opening_width[mate] - bodies.opening_width[window]
                if bodies.opening_kind[mate] == WINDOW and abs(wider) < SAME_WINDOW:
                    pose = joined_pose(bodies, world, window, mate, thickness)
                    count = _list(memory, count, host, body, pose)
    return count


@kernel
def offer_wall_moves(
    bodies: Bodies,
    world: Bodies,
    guide: SearchContext,
    buffer: np.ndarray,
    memory: Memory,
    states: States,
    moves: Moves,
    closed: np.ndarray,
    floor: float,
    waiting: np.ndarray,
) -> int:
    """Try as many bodies as `waiting` holds, in each state that could beat `floor`."""
    tries, rank, thickness = 0, len(guide.doors), guide.thickness
    for state in range(len(closed)):
        if closed[state] + MOST_GAIN < floor:
            continue
        show(bodies, world, states, state)
        memory.tried[-1] += 1
        components, component, queued = states.components[state], states.components[state, 0], 0
        for body in guide.bodies:
            component = max(component, components[body])
            if components[body] < 0 and queued < len(waiting):
                waiting[queued], queued = body, queued + 1
        queue = waiting[:queued]
        count = _list_corner_joints(bodies, world, memory, components, component, queue, thickness)
        count = _list_window_joints(
            bodies, world, memory, components, component, queue, thickness, count
        )
        tries += count
        for row in range(count):
            host, body = memory.joints[row, 0], memory.joints[row, 1]
            turn, shift = memory.poses[row, 0], memory.poses[row, 1]
            gain = _gain(bodies, world, guide, buffer, memory, components, host, body, turn, shift)
            score = closed[state] + gain - guide.wall_prices[body]
            if score > floor:
                floor = max(floor, score - HOPELESS)
                offer(bodies, moves, state, score, body, component, rank, turn, shift)
    return tries
