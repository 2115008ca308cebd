"""Kernels for moves by walls: with no door left, a body joins a state by a corner or a window.

A corner fixes a pose as a door does: two walls face each other, and are level at one end.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.config import BEAM, CLUES
from pf_cad.assemble.rooms.contacts import covers
from pf_cad.assemble.rooms.moves import (
    Move,
    Moves,
    SearchContext,
    States,
    body_of,
    guide_gain,
    offer,
    show_state,
    sketch_offset,
)
from pf_cad.assemble.rooms.pair_cache import nowhere, pose_gain, pose_hash
from pf_cad.assemble.rooms.poses import (
    BodyPose,
    pose_by_corner,
    pose_by_opening,
    pose_by_same_opening,
)
from pf_cad.assemble.rooms.problem import (
    ENDS_INWARD,
    OPEN,
    REPEATED,
    SKEWED,
    STARTS_INWARD,
    Bodies,
)
from pf_cad.geometry.packed import WINDOW


class _Site(NamedTuple):
    """The state that is being extended, and the component of it that a body may join."""

    state: int
    components: np.ndarray
    component: int
    waiting: np.ndarray  # the bodies to try
    offset: complex  # its `sketch_offset`


@kernel
def offer_wall_moves(context: SearchContext, states: States, moves: Moves, floor: float) -> int:
    """Offer the moves by corners and windows that score over `floor`. Returns the tries."""
    tries = 0
    for state in range(len(states.scores)):
        if moves.doorless_scores[state] + BEAM.max_wall_gain < floor:
            continue
        show_state(context.bodies, context.world, states, state)
        context.cache.visit[0] += 1
        site = _site(context, states, state)
        floor, corners = _offer_corner_moves(context, site, moves, floor)
        floor, openings = _offer_opening_moves(context, site, moves, floor)
        tries += corners + openings
    return tries


@inlined
def _site(context: SearchContext, states: States, state: int) -> _Site:
    components = states.components[state]
    newest, count = components[0], 0
    for component in components:
        newest = max(newest, component)
    for body in context.body_order:
        if components[body] < 0 and count < len(context.waiting):
            context.waiting[count] = body
            count += 1
    offset = sketch_offset(context.guide, states, state)
    return _Site(state, components, newest, context.waiting[:count], offset)


@inlined
def _offer_corner_moves(
    context: SearchContext, site: _Site, moves: Moves, floor: float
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
                if not _can_face(world, wall, at_end, mate):
                    continue
                may_be_open = (bodies.wall_flags[wall] | bodies.wall_flags[mate]) & OPEN
                # An open-plan boundary is also tried with no wall between the rooms.
                for attempt in range(2 if may_be_open and thickness > BEAM.retry_pitch else 1):
                    gap = 0.0 if attempt else thickness
                    pose = pose_by_corner(bodies, world, wall, at_end, mate, gap, thickness)
                    floor = _offer_pose(context, site, moves, floor, host, body, pose)
                    tries += 1
    return floor, tries


@inlined
def _offer_opening_moves(
    context: SearchContext, site: _Site, moves: Moves, floor: float
) -> tuple[float, int]:
    """Try the waiting bodies at each like window, and over each door that both may have captured.

    It returns the new floor, and the tries.
    """
    bodies, world, tries = context.bodies, context.world, 0
    for opening in range(len(bodies.opening_kind)):
        host, is_window = body_of(bodies, opening), bodies.opening_kind[opening] == WINDOW
        if site.components[host] != site.component or not (is_window or bodies.is_partial[host]):
            continue
        for body in site.waiting:
            if not (is_window or bodies.is_partial[body]):
                continue
            for mate in range(bodies.first_opening[body], bodies.first_opening[body + 1]):
                wider = bodies.opening_width[mate] - bodies.opening_width[opening]
                is_alike = abs(wider) < BEAM.same_width
                if is_window and is_alike and bodies.opening_kind[mate] == WINDOW:
                    pose = pose_by_opening(bodies, world, opening, mate, context.thickness)
                    floor = _offer_pose(context, site, moves, floor, host, body, pose)
                    tries += 1
                elif not is_window and bodies.opening_kind[mate] != WINDOW:
                    # A capture may have seen only part of the door, from either jamb.
                    for slide in (-wider / 2, wider / 2):
                        pose = pose_by_same_opening(bodies, world, opening, mate, slide)
                        floor = _offer_pose(context, site, moves, floor, host, body, pose)
                        tries += 1
    return floor, tries


@inlined
def _offer_pose(
    context: SearchContext,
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
    cache = context.cache
    key = pose_hash(cache.visit[0], body, turn, shift, BEAM.retry_pitch)
    slot = key & (len(cache.tried) - 1)
    if cache.tried[slot] == key:
        return floor
    cache.tried[slot] = key
    gain = pose_gain(context, site.components, host, body, pose, BEAM.clash_gain, nowhere())
    score = moves.doorless_scores[site.state] + guided + gain - context.scores.wall_prices[body]
    if score > floor:
        move = Move(score, gain, body, site.component, len(context.door_order), turn, shift)
        offer(context.bodies, moves, site.state, move)
        return max(floor, score - BEAM.prune_margin)
    return floor


@kernel
def _is_free(world: Bodies, components: np.ndarray, wall: int, along: float, out: float) -> bool:
    """Whether no room covers the point so far along a wall and so far out."""
    point = world.wall_start[wall] + world.wall_direction[wall] * complex(along, -out)
    for body in range(len(components)):
        if components[body] == components[world.wall_body[wall]] and covers(world, body, point):
            return False
    return True


@inlined
def _can_face(bodies: Bodies, wall: int, at_end: bool, mate: int) -> bool:
    """Whether a corner joint between these two walls is worth trying."""
    own, other = bodies.wall_flags[wall], bodies.wall_flags[mate]
    if bodies.wall_length[mate] < BEAM.shortest_wall or other & REPEATED or (own ^ other) & SKEWED:
        return False
    if len(bodies.wall_odds):
        odds = bodies.wall_odds[wall, mate]
        if max(odds[2 if at_end else 1], odds[3]) < BEAM.hopeless_corner:
            return False
    if at_end:
        return not (own & ENDS_INWARD and other & STARTS_INWARD)
    return not (own & STARTS_INWARD and other & ENDS_INWARD)
