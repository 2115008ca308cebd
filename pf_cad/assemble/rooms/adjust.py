"""Least squares over all joints, which spreads measuring errors and finds the walls' thickness.

The unknowns are a shift for each body and the plan's usual thickness. Each wall's own thickness is
the gap that results: it is drawn towards the usual one, but the weights are robust, so a wall that
the other joints show to be thicker stays thicker.
"""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.contacts import AMOUNT, FIRST, SECOND, TERM, VALUE
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import WINDOW

# Standard deviations in metres.
DOOR_ERROR, WALL_ERROR, THICKNESS_SPREAD, OUTER_SPREAD, GUESS_ERROR = 0.045, 0.03, 0.05, 0.12, 0.12
# Errors far past this many deviations are taken for real steps and thick walls. The limit
# tightens, so that a poor start cannot hide a true constraint.
OUTLIER_LIMITS = (5.0, 2.5, 1.5, 1.5)
TAPE_ERROR = 0.005
WORST_MISS = 0.25  # of a taped distance; past it, pulling would hide a wrong layout or a wrong tape
DAMPING = 0.05
OUTER_WALL_RATIO = 1.8  # of an outer wall's thickness to an inner one's, if nothing else tells


def adjust(scorer: Scorer, layout: Layout, held: np.ndarray | None = None) -> Layout:
    """The `held` bodies do not move."""
    given = scorer.binding.thickness
    layout = layout if given is None else layout._replace(thickness=given)
    guess = layout.thickness
    for limit in OUTLIER_LIMITS:
        matrix, pull = _equations(scorer, layout, limit)
        pull[-1] += (guess - layout.thickness) * GUESS_ERROR**-2
        if held is not None:
            fixed = np.flatnonzero(np.repeat(held, 2))
            matrix[fixed], pull[fixed] = np.eye(len(pull))[fixed], 0
        step = np.linalg.solve(matrix, pull)
        if layout.thickness + step[-1] < 0:
            matrix[-1], matrix[-1, -1], pull[-1] = 0, 1, -layout.thickness
            step = np.linalg.solve(matrix, pull)
        shifts = layout.shifts + step[:-1].view(complex)
        layout = Layout(
            layout.turns, shifts, layout.components, max(layout.thickness + step[-1], 0.0)
        )
    return layout


def with_found_thickness(scorer: Scorer, layout: Layout) -> Layout:
    """For a layout that joints did not build, and whose thickness is a guess."""
    contacts = scorer.contacts(layout)
    excesses = contacts[contacts[:, TERM] == Term.FACING_ONCE, VALUE]
    thickness = layout.thickness + (np.median(excesses) if len(excesses) else 0)
    return layout._replace(thickness=max(float(thickness), 0.0))


def measured_misses(scorer: Scorer, layout: Layout) -> list[tuple[np.ndarray, complex, float]]:
    """For each measured length that shifting rooms may meet: two bodies, the way that lengthens
    it, and how much it is over."""
    binding, world, misses = scorer.binding, scorer.world, []
    for tape in binding.tapes:
        span = tape.span(layout)
        if abs(miss := abs(span) - (tape.hint.length or 0)) < WORST_MISS:
            misses.append((tape.bodies, span / (abs(span) + 1e-9), miss))
    for pieces, hint in binding.neighbours:
        if hint.length is not None:
            for row in binding.shared_walls(scorer.contacts(layout), layout.thickness, pieces):
                walls = row[[FIRST, SECOND]].astype(int)
                outwards, gap = -1j * world.wall_direction[walls[0]], row[VALUE] + layout.thickness
                misses.append((world.wall_body[walls], outwards, gap - hint.length))
    return misses


def spreads(scorer: Scorer, layout: Layout) -> np.ndarray:
    """How loosely each body is held: the deviation of its place within the plan, in metres."""
    covariance = np.linalg.inv(_equations(scorer, layout, OUTLIER_LIMITS[-1])[0])[:-1, :-1]
    both = covariance[::2, ::2] + covariance[1::2, 1::2]
    main = scorer.puzzle.main_component(layout)
    variances = both.diagonal() - 2 * both[:, main].mean(1) + both[np.ix_(main, main)].mean()
    return np.sqrt(np.maximum(variances, 0))


def _equations(scorer: Scorer, layout: Layout, limit: float) -> tuple[np.ndarray, np.ndarray]:
    size = 2 * len(layout.shifts) + 1
    matrix, pull = np.zeros((size, size)), np.zeros(size)
    matrix.flat[:: size + 1], matrix[-1, -1] = DAMPING, GUESS_ERROR**-2
    _normal_equations(scorer.world, scorer.contacts(layout), layout.thickness, limit, matrix, pull)
    matrix[-1, -1] += (scorer.binding.thickness is not None) * 100 * TAPE_ERROR**-2
    for (one, other), direction, miss in measured_misses(scorer, layout):
        slopes = np.zeros(size)
        slopes[:-1].view(complex)[[one, other]] = -direction, direction
        matrix += np.outer(slopes, slopes) * TAPE_ERROR**-2
        pull -= slopes * miss * TAPE_ERROR**-2
    return matrix, pull


def straighten(scorer: Scorer, layout: Layout, held: np.ndarray | None = None) -> Layout:
    """Turn the bodies a little, so that walls which face or continue each other are parallel."""
    contacts, world = scorer.contacts(layout), scorer.world
    rows = contacts[np.isin(contacts[:, TERM], (Term.FACING, Term.FACING_OUTDOOR, Term.IN_LINE))]
    first, second = rows[:, FIRST].astype(int), rows[:, SECOND].astype(int)
    angles = np.angle((world.wall_direction[second] / world.wall_direction[first]) ** 2) / 2
    lengths = np.minimum(world.wall_length[first], world.wall_length[second])
    bodies = np.eye(len(layout.turns))
    design = bodies[world.wall_body[second]] - bodies[world.wall_body[first]]
    design *= 1 if held is None else ~held
    turns = np.zeros(len(bodies))
    for tolerance in np.geomspace(WALL_ERROR, WALL_ERROR / 100, 8):
        # This ends near least absolute error: one crooked wall does not tilt a square room.
        weights = lengths**2 / np.hypot(tolerance, (angles + design @ turns) * lengths)
        weighted = design.T * weights
        turns = np.linalg.solve(weighted @ design + 1e-6 * bodies, -weighted @ angles)
    return layout._replace(turns=layout.turns * np.exp(1j * turns))


@inlined
def _observe(
    one: int,
    other: int,
    direction: complex,
    miss: float,
    walls: float,
    weight: float,
    matrix: np.ndarray,
    pull: np.ndarray,
) -> None:
    """Ask for `miss`, which grows as `other` moves along `direction` and shrinks by `walls` times
    the usual thickness, to be zero."""
    unknowns = (2 * other, 2 * other + 1, 2 * one, 2 * one + 1, len(pull) - 1)
    slopes = (direction.real, direction.imag, -direction.real, -direction.imag, -walls)
    for row in range(5):
        pull[unknowns[row]] -= weight * slopes[row] * miss
        for column in range(5):
            matrix[unknowns[row], unknowns[column]] += weight * slopes[row] * slopes[column]


@inlined
def _weight(miss: float, error: float, limit: float) -> float:
    return 1 / (error * (1 + (miss / (limit * error)) ** 2 / 2)) ** 2


@kernel
def _normal_equations(
    world: Bodies,
    contacts: np.ndarray,
    thickness: float,
    limit: float,
    matrix: np.ndarray,
    pull: np.ndarray,
) -> None:
    extra = min((OUTER_WALL_RATIO - 1) * thickness, max(0.3 - thickness, 0.0))
    for row in range(len(contacts)):
        term, value, amount = contacts[row, TERM], contacts[row, VALUE], contacts[row, AMOUNT]
        wall, other_wall = first, second = int(contacts[row, FIRST]), int(contacts[row, SECOND])
        if Term.MEETING.value <= term <= Term.OUTDOOR_GAP.value:
            wall, other_wall = world.opening_wall[first], world.opening_wall[second]
        elif not Term.FACING.value <= term <= Term.IN_LINE_OUTDOOR.value:
            continue
        one, other = world.wall_body[wall], world.wall_body[other_wall]
        along = world.wall_direction[wall]
        outwards = -1j * along
        if term == Term.MEETING.value:
            apart = world.opening_centre[second] - world.opening_centre[first]
            miss = (apart * along.conjugate()).real
            doubt = 1 + (world.opening_kind[first] == WINDOW)
            weight = _weight(miss, DOOR_ERROR, 2 * limit) / doubt
            _observe(one, other, along, miss, 0.0, weight, matrix, pull)
        elif term == Term.OPEN_PLAN_GAP.value:
            weight = _weight(value, WALL_ERROR, 2 * limit)
            _observe(one, other, outwards, value, 0.0, weight, matrix, pull)
        elif term == Term.OUTDOOR_GAP.value:
            _observe(one, other, outwards, value - extra, 1.0, OUTER_SPREAD**-2, matrix, pull)
        elif term == Term.DOOR_GAP.value:
            weight = max(_weight(value, THICKNESS_SPREAD, limit) / 2, 10.0)
            _observe(one, other, outwards, value, 1.0, weight, matrix, pull)
        elif term == Term.FACING_OUTDOOR.value:
            weight = min(amount, 1.0) * _weight(value - extra, OUTER_SPREAD, limit) / 3
            _observe(one, other, outwards, value - extra, 1.0, weight, matrix, pull)
        elif term == Term.FACING_OPEN.value:
            weight = amount * _weight(value, THICKNESS_SPREAD, limit) / 2
            _observe(one, other, outwards, value, 0.0, weight, matrix, pull)
        elif term == Term.FACING_ONCE.value:
            weight = amount * _weight(value, THICKNESS_SPREAD, limit)
            _observe(one, other, outwards, value, 1.0, weight, matrix, pull)
            if value + thickness < -WALL_ERROR:  # rooms push each other out
                depth = value + thickness + WALL_ERROR
                _observe(one, other, outwards, depth, 0.0, amount * 200, matrix, pull)
        elif term == Term.IN_LINE.value or term == Term.IN_LINE_OUTDOOR.value:
            ahead = (
                (world.wall_start[other_wall] - world.wall_start[wall]) * along.conjugate()
            ).real
            near, other_near = world.wall_start[wall], world.wall_start[other_wall]
            if ahead > 0:
                near += along * world.wall_length[wall]
            else:
                other_near += world.wall_direction[other_wall] * world.wall_length[other_wall]
            miss = ((other_near - near) * outwards.conjugate()).real
            weight = (
                amount * _weight(miss, WALL_ERROR, limit) / (1 if term == Term.IN_LINE.value else 4)
            )
            _observe(one, other, outwards, miss, 0.0, weight, matrix, pull)
