"""Kernels for moves by walls: with no door left, a body joins a state by a corner or a window.

A corner fixes a pose as a door does: two walls face each other, and are level at one end.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.clues.kernels import FREE, GIVEN_UP
from pf_cad.assemble.rooms.config import BEAM, CLUES
from pf_cad.assemble.rooms.contacts import box_distance, is_near, place
from pf_cad.assemble.rooms.moves import (
    Move,
    Moves,
    SearchContext,
    States,
    body_of,
    guide_gain,
    offer,
    score_pair,
    set_status,
    show_state,
    sketch_offset,
)
from pf_cad.assemble.rooms.poses import BodyPose, pose_by_corner, pose_by_opening
from pf_cad.assemble.rooms.problem import (
    ENDS_INWARD,
    OPEN,
    REPEATED,
    SKEWED,
    STARTS_INWARD,
    Bodies,
)
from pf_cad.geometry.packed import WINDOW


class PoseCache(NamedTuple):
    """Two direct-mapped hash tables, whose sizes are powers of two. A new entry evicts the old.

    States share most of their bodies, so the same two meet in the same way again and again.
    """

    keys: np.ndarray  # of two bodies and their relative pose
    gains: np.ndarray
    tried: np.ndarray  # the keys of the poses that were tried in the present state
    visit: np.ndarray  # (1,) counts the states, so that `tried` need not be cleared for each
    waiting: np.ndarray  # scratch for the bodies to try in the present state

    @classmethod
    def empty(cls) -> "PoseCache":
        """A cache that holds nothing."""
        keys, gains = np.zeros(2**17, int), np.empty(2**17, np.float32)
        waiting = np.empty(BEAM.bodies_per_step, int)
        return cls(keys, gains, np.zeros(2**12, int), np.zeros(1, int), waiting)


class _Site(NamedTuple):
    """The state that is being extended, and the component of it that a body may join."""

    state: int
    components: np.ndarray
    component: int
    waiting: np.ndarray  # the bodies to try
    offset: complex  # its `sketch_offset`


@kernel
def offer_wall_moves(
    context: SearchContext, cache: PoseCache, states: States, moves: Moves, floor: float
) -> int:
    """Offer the moves by corners and windows that score over `floor`. Returns the tries."""
    tries = 0
    for state in range(len(states.scores)):
        if moves.doorless_scores[state] + BEAM.max_wall_gain < floor:
            continue
        show_state(context.bodies, context.world, states, state)
        cache.visit[0] += 1
        site = _site(context, cache, states, state)
        floor, corners = _offer_corner_moves(context, cache, site, moves, floor)
        floor, windows = _offer_window_moves(context, cache, site, moves, floor)
        tries += corners + windows
    return tries


@inlined
def _site(context: SearchContext, cache: PoseCache, states: States, state: int) -> _Site:
    components = states.components[state]
    newest, count = components[0], 0
    for body in context.body_order:
        newest = max(newest, components[body])
        if components[body] < 0 and count < len(cache.waiting):
            cache.waiting[count] = body
            count += 1
    offset = sketch_offset(context.guide, states, state)
    return _Site(state, components, newest, cache.waiting[:count], offset)


@inlined
def _offer_corner_moves(
    context: SearchContext, cache: PoseCache, site: _Site, moves: Moves, floor: float
) -> tuple[float, int]:
    """Try the waiting bodies at each free end of a wall. Returns the new floor, and the tries."""
    bodies, world, thickness, tries = context.bodies, context.world, context.thickness, 0
    for end in range(2 * len(bodies.wall_body)):
        wall, at_end = end // 2, end % 2 == 1
        host, length = bodies.wall_body[wall], bodies.wall_length[wall]
        if site.components[host] != site.component or length < BEAM.shortest_wall:
            continue
        inset = min(thickness + BEAM.corner_inset, length / 2)
        along = length - inset if at_end else inset
        if not _is_free(world, site.components, wall, along, thickness + BEAM.corner_outset):
            continue
        for body in site.waiting:
            for mate in range(bodies.first_wall[body], bodies.first_wall[body + 1]):
                if not _can_face(bodies, wall, at_end, mate):
                    continue
                may_be_open = (bodies.wall_flags[wall] | bodies.wall_flags[mate]) & OPEN
                # An open-plan boundary is also tried with no wall between the rooms.
                for attempt in range(2 if may_be_open and thickness > BEAM.retry_pitch else 1):
                    gap = 0.0 if attempt else thickness
                    pose = pose_by_corner(bodies, world, wall, at_end, mate, gap, thickness)
                    floor = _offer_pose(context, cache, site, moves, floor, host, body, pose)
                    tries += 1
    return floor, tries


@inlined
def _offer_window_moves(
    context: SearchContext, cache: PoseCache, site: _Site, moves: Moves, floor: float
) -> tuple[float, int]:
    """Try the waiting bodies' windows at each like one. Returns the new floor, and the tries."""
    bodies, tries = context.bodies, 0
    for window in range(len(bodies.opening_kind)):
        host = body_of(bodies, window)
        if bodies.opening_kind[window] != WINDOW or site.components[host] != site.component:
            continue
        for body in site.waiting:
            for mate in range(bodies.first_opening[body], bodies.first_opening[body + 1]):
                wider = bodies.opening_width[mate] - bodies.opening_width[window]
                if bodies.opening_kind[mate] == WINDOW and abs(wider) < BEAM.same_window:
                    pose = pose_by_opening(bodies, context.world, window, mate, context.thickness)
                    floor = _offer_pose(context, cache, site, moves, floor, host, body, pose)
                    tries += 1
    return floor, tries


@inlined
def _offer_pose(
    context: SearchContext,
    cache: PoseCache,
    site: _Site,
    moves: Moves,
    floor: float,
    host: int,
    body: int,
    pose: BodyPose,
) -> float:
    """Offer a body in this pose, if it is new and scores over `floor`. Returns the new floor."""
    (turn, shift), guided = pose, guide_gain(context, site.offset, body, pose)
    if guided < CLUES.hopeless_move:
        return floor
    key = _hash(cache.visit[0], body, turn, shift, BEAM.retry_pitch)
    slot = key & (len(cache.tried) - 1)
    if cache.tried[slot] == key:
        return floor
    cache.tried[slot] = key
    gain = guided + _pose_gain(context, cache, site.components, host, body, pose)
    score = moves.doorless_scores[site.state] + gain - context.scores.wall_prices[body]
    if score > floor:
        move = Move(score, body, site.component, len(context.door_order), turn, shift)
        offer(context.bodies, moves, site.state, move)
        return max(floor, score - BEAM.prune_margin)
    return floor


@inlined
def _pose_gain(
    context: SearchContext,
    cache: PoseCache,
    components: np.ndarray,
    host: int,
    body: int,
    pose: BodyPose,
) -> float:
    """What a body gains in this pose beside its host, or minus infinity if it clashes with any."""
    total = _pair_gain(context, cache, host, body, pose)
    if total < BEAM.clash_gain:
        return -np.inf
    box, (turn, shift) = context.bodies.box, pose
    centre = (box[body, 0] + box[body, 1]) / 2 * turn + shift
    half = (box[body, 1] - box[body, 0]) / 2
    cos, sin = abs(turn.real), abs(turn.imag)
    half = complex(cos * half.real + sin * half.imag, sin * half.real + cos * half.imag)
    for other in range(len(components)):
        is_beside = components[other] == components[host] and other != host
        if is_beside and is_near(context.world, other, centre - half, centre + half):
            gain = _pair_gain(context, cache, other, body, pose)
            if gain < BEAM.clash_gain:
                return -np.inf
            total += gain
    return total


@inlined
def _pair_gain(
    context: SearchContext, cache: PoseCache, host: int, body: int, pose: BodyPose
) -> float:
    """What a body in this pose gains from one placed body, from the cache if it is there."""
    bodies, world, (turn, shift) = context.bodies, context.world, pose
    back = world.pose[host, 0].conjugate()
    key = _hash(host, body, turn * back, (shift - world.pose[host, 1]) * back, BEAM.cache_pitch)
    slot = key & (len(cache.keys) - 1)
    if cache.keys[slot] != key:
        place(bodies, world, body, turn, shift)
        set_status(bodies, context.trial, host, GIVEN_UP)
        set_status(bodies, context.trial, body, FREE)
        cache.keys[slot], cache.gains[slot] = key, score_pair(context, host, body)
    return cache.gains[slot]


@inlined
def _hash(first: int, second: int, turn: complex, shift: complex, pitch: float) -> int:
    """A multiplicative hash of two numbers and a pose, which is rounded to this pitch."""
    key = first * 1021 + second + 1
    for value in (shift.real, shift.imag, 3 * turn.real, 3 * turn.imag):
        key = (key + int(np.floor(value / pitch + 0.5))) * 0x2545F4914F6CDD1D
        key ^= key >> 31
    return key


@kernel
def _is_free(world: Bodies, components: np.ndarray, wall: int, along: float, out: float) -> bool:
    """Whether no room covers the point so far along a wall and so far out, by the even-odd rule."""
    point = world.wall_start[wall] + world.wall_direction[wall] * complex(along, -out)
    for body in range(len(components)):
        if box_distance(world, body, point, point) > 0:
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
def _can_face(bodies: Bodies, wall: int, at_end: bool, mate: int) -> bool:
    """Whether a corner joint between these two walls is worth trying."""
    own, other = bodies.wall_flags[wall], bodies.wall_flags[mate]
    if bodies.wall_length[mate] < BEAM.shortest_wall or other & REPEATED or (own ^ other) & SKEWED:
        return False
    if at_end:
        return not (own & ENDS_INWARD and other & STARTS_INWARD)
    return not (own & STARTS_INWARD and other & ENDS_INWARD)
