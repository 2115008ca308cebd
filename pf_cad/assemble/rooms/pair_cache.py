"""Kernels that estimate what a body gains in a pose, from a cache of gains between two bodies.

States share most of their bodies, so the same two meet in the same way again and again. A cached
gain cannot know which doors a state has used: it takes the placed body's doors as given up, and
the new body's as free. `apply_moves` scores the moves that are chosen exactly.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined
from pf_cad.assemble.rooms.clues.kernels import FREE, GIVEN_UP
from pf_cad.assemble.rooms.config import BEAM, CONTACTS
from pf_cad.assemble.rooms.contacts import box_distance, is_near, place
from pf_cad.assemble.rooms.moves import SearchContext, score_pair, set_status
from pf_cad.assemble.rooms.poses import BodyPose


class Vicinity(NamedTuple):
    """The placed bodies about a point, which are the first so many of the context's `nearby`."""

    centre: complex
    reach: float
    bodies: int


@inlined
def nowhere() -> Vicinity:
    """The vicinity that holds no pose, so that every body is looked at."""
    return Vicinity(0j, 0.0, 0)


@inlined
def vicinity_of(context: SearchContext, components: np.ndarray, door: int) -> Vicinity:
    """The vicinity of a placed door, which spares the tries there most of a large floor."""
    centre, count = context.world.opening_centre[door], 0
    for body in range(len(components)):
        context.nearby[count] = body
        is_close = (
            box_distance(context.world, body, centre, centre) <= BEAM.vicinity + CONTACTS.reach
        )
        count += is_close & (components[body] >= 0)
    return Vicinity(centre, BEAM.vicinity, count)


@inlined
def pose_gain(
    context: SearchContext,
    components: np.ndarray,
    host: int,
    body: int,
    pose: BodyPose,
    clash: float,
    vicinity: Vicinity,
) -> float:
    """What a body gains beside its host, or minus infinity if it gains under `clash` from any."""
    total = _pair_gain(context, host, body, pose)
    if total < clash:
        return -np.inf
    box, (turn, shift) = context.bodies.box, pose
    centre = (box[body, 0] + box[body, 1]) / 2 * turn + shift
    half = (box[body, 1] - box[body, 0]) / 2
    cos, sin = abs(turn.real), abs(turn.imag)
    half = complex(cos * half.real + sin * half.imag, sin * half.real + cos * half.imag)
    apart = centre - vicinity.centre
    is_inside = max(abs(apart.real) + half.real, abs(apart.imag) + half.imag) < vicinity.reach
    for number in range(vicinity.bodies if is_inside else len(components)):
        other = context.nearby[number] if is_inside else number
        is_beside = components[other] == components[host] and other != host
        if is_beside and is_near(context.world, other, centre - half, centre + half):
            gain = _pair_gain(context, other, body, pose)
            if gain < clash:
                return -np.inf
            total += gain
    return total


@inlined
def _pair_gain(context: SearchContext, host: int, body: int, pose: BodyPose) -> float:
    """What a body in this pose gains from one placed body, from the cache if it is there."""
    bodies, world, cache, (turn, shift) = context.bodies, context.world, context.cache, pose
    back = world.pose[host, 0].conjugate()
    key = pose_hash(
        host + context.salt,
        body,
        turn * back,
        (shift - world.pose[host, 1]) * back,
        BEAM.cache_pitch,
    )
    slot = key & (len(cache.keys) - 1)
    if cache.keys[slot] != key:
        place(bodies, world, body, turn, shift)
        set_status(bodies, context.trial, host, GIVEN_UP)
        set_status(bodies, context.trial, body, FREE)
        cache.keys[slot], cache.gains[slot] = key, score_pair(context, host, body)
    return cache.gains[slot]


@inlined
def pose_hash(first: int, second: int, turn: complex, shift: complex, pitch: float) -> int:
    """A multiplicative hash of two numbers and a pose, which is rounded to this pitch."""
    key = first * 1021 + second + 1
    for value in (shift.real, shift.imag, 3 * turn.real, 3 * turn.imag):
        key = (key + int(np.floor(value / pitch + 0.5))) * 0x2545F4914F6CDD1D
        key ^= key >> 31
    return key
