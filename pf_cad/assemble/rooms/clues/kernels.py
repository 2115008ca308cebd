"""Kernels for the clues in how a survey was drawn and numbered: headings, places and door order."""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.rooms.config import CLUES

# The status of an opening that has not met another, whose number it would otherwise be.
FREE, GIVEN_UP = -1, -2


class PoseGuide(NamedTuple):
    """Where the drawing says that each body should lie, in the frame of one beam."""

    turns: np.ndarray  # (bodies,) or empty, if headings say nothing
    heading_cosine: float  # of the largest angle by which a body may miss its turn
    places: np.ndarray  # (bodies,) but for a common offset; or empty, if places say nothing
    variances: np.ndarray  # (bodies,) of each place, along one axis; infinite for a free body
    reward: float = 0.0  # for placing a body that is not free, so that a beam keeps its place clear


class DoorOrder(NamedTuple):
    """The order of the doors round each room, and what the rooms' numbers say about it."""

    following: np.ndarray  # (openings,) the next door in the direction of the walk
    preceding: np.ndarray
    ranks: np.ndarray  # (openings,) of its room, by number; or -1
    # (doors apart, 2 * rooms) the log-ratio for each difference in rank, which wraps round if it is
    # negative. It is empty if numbers say nothing.
    log_ratios: np.ndarray


NO_POSES = PoseGuide(np.zeros(0, complex), 0.0, np.zeros(0, complex), np.zeros(0), 0.0)
NO_ORDER = DoorOrder(np.zeros(0, int), np.zeros(0, int), np.zeros(0, int), np.zeros((0, 0)))


@inlined
def keeps_heading(turn: complex, target: complex, symmetry: int, least_cosine: float) -> bool:
    """Whether a turn is near its target, or would be under one of the body's symmetries."""
    between = turn * target.conjugate()
    cosine = between.real if symmetry == 1 else abs(between.real)
    if symmetry == 4:
        cosine = max(cosine, abs(between.imag))
    return cosine > least_cosine


@inlined
def student_log_density(squared: float, variance: float) -> float:
    """The log-density of a bivariate Student's t at a squared distance, relative to its peak."""
    return -(CLUES.place_freedom / 2 + 1) * np.log1p(squared / (CLUES.place_freedom * variance))


@kernel
def fit_heading(
    turns: np.ndarray, symmetry: np.ndarray, members: np.ndarray, least_cosine: float
) -> tuple[float, complex]:
    """The log-ratio that these bodies were all drawn one way up, and their likeliest common turn.

    `turns` take each body from how it was drawn to the layout. Otherwise every quarter turn is
    equally likely, and the common turn is marginalised over its four quarters.
    """
    fourth = 0j
    for body in members:
        fourth += turns[body] ** 4
    common = np.exp(0.25j * np.angle(fourth))
    total, best, best_common = -np.inf, -np.inf, common
    for _ in range(4):
        common *= 1j
        log_ratio = 0.0
        for body in members:
            chance = CLUES.slip_chance / 3
            if keeps_heading(turns[body], common, symmetry[body], least_cosine):
                chance = (1 - chance * (4 - symmetry[body])) / symmetry[body]
            log_ratio += np.log(4 * chance)
        total = np.logaddexp(total, log_ratio)
        if log_ratio > best:
            best, best_common = log_ratio, common
    return total - np.log(4), best_common


@kernel
def fit_places(
    shifts: np.ndarray,
    drawn: np.ndarray,
    looseness: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, complex, float]:
    """Fit a similarity from a layout to the drawing, by IRLS with Student's t.

    It returns the log-likelihood of the drawn places, the similarity's complex factor, and the
    variance in the drawing. `looseness` multiplies each body's variance, and `weights` is scratch.
    """
    for body in members:
        weights[body] = 1 / looseness[body]
    factor, variance, log_likelihood, count = 0j, 1.0, 0.0, len(members)
    for _ in range(CLUES.place_iterations):
        total, here, there = 0.0, 0j, 0j
        for body in members:
            total += weights[body]
            here, there = here + weights[body] * shifts[body], there + weights[body] * drawn[body]
        here, there = here / total, there / total
        product, spread = 0j, 1e-9
        for body in members:
            product += weights[body] * (shifts[body] - here).conjugate() * (drawn[body] - there)
            spread += weights[body] * abs(shifts[body] - here) ** 2
        factor = product / spread
        squares = CLUES.place_prior_rooms * (CLUES.place_sigma * max(abs(factor), 1.0)) ** 2
        for body in members:
            squares += (
                weights[body] * abs(drawn[body] - there - factor * (shifts[body] - here)) ** 2 / 2
            )
        variance, log_likelihood = squares / (count - 2 + CLUES.place_prior_rooms), 0.0
        for body in members:
            squared = abs(drawn[body] - there - factor * (shifts[body] - here)) ** 2
            own = variance * looseness[body]
            log_likelihood += student_log_density(squared, own) - np.log(2 * np.pi * own)
            freedom = CLUES.place_freedom
            weights[body] = (freedom + 2) / (freedom + squared / own) / looseness[body]
    return log_likelihood, factor, variance


@inlined
def _next_met(steps: np.ndarray, status: np.ndarray, door: int) -> tuple[int, int]:
    """The next door along that has met another, and how many doors on it is; or -1."""
    other, apart = steps[door], 1
    while other != door and apart <= CLUES.order_reach:
        if status[other] >= 0:
            return other, apart
        apart += status[other] == FREE
        other = steps[other]
    return -1, 0


@inlined
def _succession(order: DoorOrder, status: np.ndarray, first: int, second: int, apart: int) -> float:
    if first < 0 or second < 0 or first == second or apart > CLUES.order_reach:
        return 0.0
    return succession_ratio(order, first, status[first], status[second], apart)


@inlined
def succession_ratio(order: DoorOrder, door: int, mate: int, next_mate: int, apart: int) -> float:
    """The log-ratio for the rooms behind two doors of one room, which the walk passes in turn.

    The walk came in from a room with a lower number, and goes on from this room's own number.
    """
    own, before, after = order.ranks[door], order.ranks[mate], order.ranks[next_mate]
    if min(own, before, after) < 0:
        return 0.0
    log_ratio = order.log_ratios[apart - 1, after - before]
    if before < own:
        log_ratio = max(log_ratio, order.log_ratios[apart - 1, after - own])
    return max(log_ratio, CLUES.way_out_log_ratio) if after < own else log_ratio


@inlined
def order_gain(order: DoorOrder, status: np.ndarray, door: int) -> float:
    """What the order of one room's doors gains, now that this one has met another."""
    before, behind = _next_met(order.preceding, status, door)
    after, ahead = _next_met(order.following, status, door)
    gain = _succession(order, status, before, door, behind)
    gain += _succession(order, status, door, after, ahead)
    return gain - _succession(order, status, before, after, behind + ahead)


@inlined
def joint_order_gain(order: DoorOrder, status: np.ndarray, door: int, mate: int) -> float:
    """What the order of the doors would gain if these two met."""
    before = status[door], status[mate]
    status[door], status[mate] = mate, door
    gain = order_gain(order, status, door) + order_gain(order, status, mate)
    status[door], status[mate] = before
    return gain


@kernel
def fill_order_gains(order: DoorOrder, status: np.ndarray, gains: np.ndarray) -> None:
    """Fill in each side's half of the `joint_order_gain` of every two free doors."""
    for door in range(len(status)):
        for mate in range(door):
            if status[door] == FREE and status[mate] == FREE:
                gain = joint_order_gain(order, status, door, mate)
                gains[door, mate] = gains[mate, door] = gain / 2


@kernel
def order_log_ratio(order: DoorOrder, status: np.ndarray) -> float:
    """The log-ratio that the rooms' numbers follow the order of the doors, in a whole layout."""
    total = 0.0
    for door in range(len(status)):
        if status[door] >= 0:
            after, apart = _next_met(order.following, status, door)
            total += _succession(order, status, door, after, apart)
    return total
