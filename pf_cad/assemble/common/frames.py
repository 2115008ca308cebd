"""The frame in which a user's drags are meant: the motion from a layout to the earlier plan."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import kernel
from pf_cad.hints.places import REACH, TURN_REACH

DRAG_SIGMA = 0.3  # metres, of the place to which a user drags a body
DRAG_REACH = 0.85 * REACH  # which leaves room for the last adjustment
DRAG_TURN = 0.85 * TURN_REACH
BROKEN_DRAG = 200.0  # log-odds, for putting a body elsewhere
LEAST_SUPPORT = 1 / 3  # of the bodies that stay in the likeliest frame, which must stay in any
MOST_PROPOSERS = 24


class Anchors(NamedTuple):
    """An earlier plan as kernels read it. Each array has one value for each body."""

    start_turns: np.ndarray
    start_shifts: np.ndarray
    wanted_turns: np.ndarray
    wanted_shifts: np.ndarray
    steady: np.ndarray
    dragged: np.ndarray
    held: np.ndarray  # pinned, so that it alone gives the frame
    symmetry: np.ndarray
    weights: np.ndarray  # its number of pieces
    firmness: np.ndarray  # of its drag: more if it was accepted, and less if others share it
    order: np.ndarray  # in which the bodies propose a frame
    same_place: float


@kernel
def drag_cost(miss: complex, turn: complex, symmetry: int) -> float:
    """The log-odds against a body that is shifted and turned so far from where it was dropped."""
    angle = abs(cmath.phase(turn**symmetry)) / symmetry
    is_met = abs(miss) < DRAG_REACH and angle < DRAG_TURN
    return (abs(miss) / DRAG_SIGMA) ** 2 / 2 if is_met else BROKEN_DRAG


@kernel
def fit_frame(
    plan: Anchors, turns: np.ndarray, shifts: np.ndarray, members: np.ndarray, costs: np.ndarray
) -> tuple[complex, complex]:
    """The turn and shift that best meet the drags, of those that keep enough members in place.

    Bodies propose them, as in RANSAC. This fills in the `costs` of the dragged members.
    """
    has_held = has_steady = False
    for body in range(len(members)):
        has_held |= members[body] and plan.held[body]
        has_steady |= members[body] and plan.steady[body]
    proposers = plan.held if has_held else plan.steady if has_steady else plan.dragged
    target_turns = plan.start_turns if has_steady else plan.wanted_turns
    target_shifts = plan.start_shifts if has_steady else plan.wanted_shifts
    best, most_support, best_merit = (1 + 0j, 0j), 0.0, -math.inf
    for is_choosing in (False, True):  # the first pass finds the greatest support
        left = MOST_PROPOSERS
        for body in plan.order:
            if not (left and members[body] and proposers[body]):
                continue
            left -= 1
            for step in range(plan.symmetry[body]):
                turn = cmath.rect(1.0, 2 * math.pi * step / plan.symmetry[body])
                turn *= target_turns[body] / turns[body]
                shift = target_shifts[body] - shifts[body] * turn
                support = _support(plan, shifts, members, turn, shift)
                most_support = max(most_support, support)
                if is_choosing and support >= LEAST_SUPPORT * most_support:
                    merit = support - _fill_costs(plan, turns, shifts, members, turn, shift, costs)
                    if merit > best_merit + 1e-9:
                        best, best_merit = (turn, shift), merit
    _fill_costs(plan, turns, shifts, members, best[0], best[1], costs)
    return best


@kernel
def _support(
    plan: Anchors, shifts: np.ndarray, members: np.ndarray, turn: complex, shift: complex
) -> float:
    """About how many pieces a motion puts back at their start."""
    total = 0.0
    for body in range(len(members)):
        if members[body] and plan.steady[body]:
            miss = (shifts[body] * turn + shift - plan.start_shifts[body]) / plan.same_place
            total += plan.weights[body] * math.exp(-min(miss.real**2 + miss.imag**2, 50))
    return total


@kernel
def _fill_costs(
    plan: Anchors,
    turns: np.ndarray,
    shifts: np.ndarray,
    members: np.ndarray,
    turn: complex,
    shift: complex,
    costs: np.ndarray,
) -> float:
    total = 0.0
    for body in range(len(members)):
        if members[body] and plan.dragged[body]:
            miss = shifts[body] * turn + shift - plan.wanted_shifts[body]
            cost = drag_cost(
                miss, turns[body] * turn / plan.wanted_turns[body], plan.symmetry[body]
            )
            costs[body] = cost * plan.firmness[body] if cost < BROKEN_DRAG else cost
            total += costs[body]
    return total
