"""The quick adjustment of each layout that a search tries, by reweighted least squares (IRLS).

It spreads measuring errors over all joints, and finds the walls' thickness. The unknowns are a
shift for each body, as x and y, and last the plan's usual thickness. Each wall's own thickness is
the gap that results. It is drawn towards the usual one, but the weights are robust, so a wall that
the other joints show to be thicker stays thicker. Only the chosen layout has the full adjustment of
`pf_cad.assemble.network`.
"""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.cholesky import solved
from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.config import ADJUST
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.geometry.packed import WINDOW


class Misclosure(NamedTuple):
    """How a layout fails to meet one measured length."""

    bodies: np.ndarray  # the two that it runs between
    direction: complex  # in which moving the second body lengthens it
    residual: float  # how much too long it is


class _NormalEquations(NamedTuple):
    matrix: np.ndarray
    rhs: np.ndarray


def adjust(
    scorer: Scorer,
    layout: Layout,
    held: np.ndarray | None = None,
    reach: float = ADJUST.tape_reaches[0],
) -> Layout:
    """The layout with the shifts and thickness that best suit its contacts and measured lengths.

    The `held` bodies do not move. A taped length counts only if it is missed by less than `reach`.
    """
    if scorer.constraints.thickness is not None:
        layout = layout._replace(thickness=scorer.constraints.thickness)
    guess, roughness = layout.thickness, _roughness(scorer, layout)
    # Rough measurements cannot tell thin walls from none, so the commonest ones count for more.
    prior_weight = (
        (roughness**2 - 1) * (guess < ADJUST.thickest_partition) / ADJUST.partition_sigma**2
    )
    for cutoff in ADJUST.cutoffs:
        matrix, rhs = _normal_equations(scorer, layout, cutoff * roughness**0.5, reach)
        matrix[-1, -1] += prior_weight
        rhs[-1] += (ADJUST.usual_partition - layout.thickness) * prior_weight
        rhs[-1] += (guess - layout.thickness) * ADJUST.guess_sigma**-2
        if held is not None:
            fixed = np.flatnonzero(np.repeat(held, 2))
            _fix(matrix, rhs, fixed, 0.0)
        step = solved(matrix, rhs)
        if layout.thickness + step[-1] < 0:  # solve again, with the thickness held at zero
            _fix(matrix, rhs, np.array([-1]), -layout.thickness)
            step = solved(matrix, rhs)
        shifts = layout.shifts + step[:-1].view(complex)
        thickness = max(layout.thickness + step[-1], 0.0)
        layout = Layout(layout.turns, shifts, layout.components, thickness)
    return layout


def _fix(matrix: np.ndarray, rhs: np.ndarray, unknowns: np.ndarray, value: float) -> None:
    """Give some unknowns of normal equations one value, and keep the matrix symmetric."""
    rhs -= value * matrix[unknowns].sum(0)
    matrix[unknowns] = matrix[:, unknowns] = 0
    matrix[unknowns, unknowns], rhs[unknowns] = 1, value


def _roughness(scorer: Scorer, layout: Layout) -> float:
    """The survey's errors as a multiple of the usual ones, if they are larger.

    The two sides of a door differ in width by its errors alone, whatever the layout's shifts. The
    median is taken with one pair that agrees, so that a few doors over their frames do not count.
    """
    if scorer.constraints.thickness is not None:
        return 1.0
    meetings, widths = with_terms(scorer.contacts(layout), Term.MEETING), scorer.world.opening_width
    differences = sorted([0, *abs(widths[meetings["first"]] - widths[meetings["second"]]).tolist()])
    median = differences[(len(differences) - 1) // 2]
    return min(max(median / ADJUST.usual_width_difference, 1.0), ADJUST.most_roughness)


def straighten(scorer: Scorer, layout: Layout, held: np.ndarray | None = None) -> Layout:
    """The layout with its bodies turned a little, so that walls in contact are parallel.

    IRLS brings this near least absolute error, so one crooked wall does not tilt a square room.
    """
    contacts = with_terms(scorer.contacts(layout), Term.FACING, Term.FACING_OUTDOOR, Term.IN_LINE)
    world, first, second = scorer.world, contacts["first"], contacts["second"]
    angles = np.angle((world.wall_direction[second] / world.wall_direction[first]) ** 2) / 2
    lengths = np.minimum(world.wall_length[first], world.wall_length[second])
    size, ends = len(layout.turns), world.wall_body[np.array([first, second])]
    signs = np.array([[-1], [1]]) * (np.ones(size) if held is None else ~held)[ends]
    cells, turns = (ends[:, None] * size + ends).ravel(), np.zeros(size)
    for tolerance in np.geomspace(ADJUST.wall_sigma, ADJUST.wall_sigma / 100, 8):
        residuals = angles + (signs * turns[ends]).sum(0)
        weighted = signs * lengths**2 / np.hypot(tolerance, residuals * lengths)
        matrix = np.bincount(cells, (weighted[:, None] * signs).ravel(), size**2).astype(
            float, copy=False
        )
        matrix[:: size + 1] += 1e-6
        rhs = np.bincount(ends.ravel(), (-weighted * angles).ravel(), size)
        turns = solved(matrix.reshape(size, size), rhs.astype(float))
    return layout._replace(turns=layout.turns * np.exp(1j * turns))


def with_found_thickness(scorer: Scorer, layout: Layout) -> Layout:
    """The layout with the median gap between its facing walls as its thickness."""
    excesses = with_terms(scorer.contacts(layout), Term.FACING_ONCE)["value"]
    thickness = layout.thickness + (np.median(excesses) if len(excesses) else 0)
    return layout._replace(thickness=max(float(thickness), 0.0))


def _misclosures(scorer: Scorer, layout: Layout, reach: float) -> list[Misclosure]:
    """The misclosure of each measured distance and wall thickness that shifting rooms may meet."""
    constraints, world, found = scorer.constraints, scorer.world, []
    for tape in constraints.tapes:
        span, residual = tape.span(layout), tape.excess(layout)
        if abs(residual) < reach:
            found.append(Misclosure(tape.bodies, span / (abs(span) + 1e-9), residual))
    for pieces, hint in constraints.neighbours:
        if hint.length is not None:
            shared = constraints.shared_walls(scorer.contacts(layout), layout.thickness, pieces)
            for walls, gap in zip(ends_of(shared), shared["value"] + layout.thickness, strict=True):
                outwards = -1j * world.wall_direction[walls[0]]
                found.append(Misclosure(world.wall_body[walls], outwards, gap - hint.length))
    return found


def position_sigmas(scorer: Scorer, layout: Layout) -> np.ndarray:
    """The standard deviation of each body's place about the plan's centre, from the covariance."""
    matrix = _normal_equations(scorer, layout, ADJUST.cutoffs[-1], ADJUST.tape_reaches[0]).matrix
    covariance = np.linalg.inv(matrix)[:-1, :-1]
    both = covariance[::2, ::2] + covariance[1::2, 1::2]
    main = scorer.puzzle.main_component(layout)
    variances = both.diagonal() - 2 * both[:, main].mean(1) + both[np.ix_(main, main)].mean()
    return np.sqrt(np.maximum(variances, 0))


def _normal_equations(
    scorer: Scorer, layout: Layout, cutoff: float, reach: float
) -> _NormalEquations:
    size, tape_weight = 2 * len(layout.shifts) + 1, ADJUST.tape_sigma**-2
    matrix, rhs = equations = _NormalEquations(np.zeros((size, size)), np.zeros(size))
    matrix.flat[:: size + 1], matrix[-1, -1] = ADJUST.damping, ADJUST.guess_sigma**-2
    _observe_contacts(equations, scorer.world, scorer.contacts(layout), layout.thickness, cutoff)
    if scorer.constraints.thickness is not None:
        matrix[-1, -1] += 100 * tape_weight
    for bodies, direction, residual in _misclosures(scorer, layout, reach):
        jacobian = np.zeros(size)
        jacobian[:-1].view(complex)[bodies] = -direction, direction
        matrix += np.outer(jacobian, jacobian) * tape_weight
        rhs -= jacobian * residual * tape_weight
    return equations


@inlined
def _geman_mcclure_weight(residual: float, sigma: float, cutoff: float) -> float:
    """IRLS weight: 1 / sigma**2 near zero, fading beyond `cutoff` standard deviations."""
    return 1 / (sigma * (1 + (residual / (cutoff * sigma)) ** 2 / 2)) ** 2


@inlined
def _observe(
    equations: _NormalEquations,
    pair: tuple[int, int, float],
    direction: complex,
    residual: float,
    walls: float,
    weight: float,
) -> None:
    """Add the observation that a residual should be zero.

    It grows as the second body moves along `direction`, and shrinks by `walls` usual thicknesses.
    The `pair` is the two bodies, and the relative variance of their walls.
    """
    (matrix, rhs), (one, other, variance) = equations, pair
    weight /= variance
    unknowns = (2 * other, 2 * other + 1, 2 * one, 2 * one + 1, len(rhs) - 1)
    jacobian = (direction.real, direction.imag, -direction.real, -direction.imag, -walls)
    for row in range(5):
        rhs[unknowns[row]] -= weight * jacobian[row] * residual
        for column in range(5):
            matrix[unknowns[row], unknowns[column]] += weight * jacobian[row] * jacobian[column]


@inlined
def _step_between(world: Bodies, wall: int, other: int) -> float:
    """How far outwards one wall lies from another that it continues, at their nearest ends."""
    along = world.wall_direction[wall]
    near, other_near = world.wall_start[wall], world.wall_start[other]
    if ((other_near - near) * along.conjugate()).real > 0:
        near += along * world.wall_length[wall]
    else:
        other_near += world.wall_direction[other] * world.wall_length[other]
    return ((other_near - near) * (-1j * along).conjugate()).real


@kernel
def _observe_contacts(
    equations: _NormalEquations,
    world: Bodies,
    contacts: np.ndarray,
    thickness: float,
    cutoff: float,
) -> None:
    """Add an observation for each door, pair of facing walls and pair of walls in line."""
    outer_extra = (ADJUST.outer_wall_ratio - 1) * thickness
    outer_extra = min(outer_extra, max(ADJUST.max_outer_wall - thickness, 0.0))
    for contact in contacts:
        term, value, amount = contact["term"], contact["value"], contact["amount"]
        wall, other_wall = first, second = contact["first"], contact["second"]
        if Term.MEETING <= term <= Term.OUTDOOR_GAP:
            wall, other_wall = world.opening_wall[first], world.opening_wall[second]
        elif not (Term.FACING <= term <= Term.IN_LINE_OUTDOOR or term == Term.SAME_WALL):
            continue
        variance = (world.wall_variance[wall] + world.wall_variance[other_wall]) / 2
        pair = world.wall_body[wall], world.wall_body[other_wall], variance
        along = world.wall_direction[wall]
        outwards = -1j * along
        if term == Term.MEETING:
            apart = world.opening_centre[second] - world.opening_centre[first]
            offset = (apart * along.conjugate()).real
            weight = _geman_mcclure_weight(offset, ADJUST.door_sigma, 2 * cutoff)
            if world.opening_kind[first] == WINDOW:
                weight /= 2
            _observe(equations, pair, along, offset, 0.0, weight)
        elif term == Term.OPEN_PLAN_GAP:
            weight = _geman_mcclure_weight(value, ADJUST.wall_sigma, 2 * cutoff)
            _observe(equations, pair, outwards, value, 0.0, weight)
        elif term == Term.OUTDOOR_GAP:
            weight = ADJUST.outer_wall_sigma**-2
            _observe(equations, pair, outwards, value - outer_extra, 1.0, weight)
        elif term == Term.DOOR_GAP:
            weight = _geman_mcclure_weight(value, ADJUST.thickness_sigma, cutoff) / 2
            weight = max(weight, ADJUST.min_door_gap_weight)
            _observe(equations, pair, outwards, value, 1.0, weight)
        elif term == Term.FACING_OUTDOOR:
            weight = _geman_mcclure_weight(value - outer_extra, ADJUST.outer_wall_sigma, cutoff)
            weight = min(amount, 1.0) * weight / 3
            _observe(equations, pair, outwards, value - outer_extra, 1.0, weight)
        elif term == Term.FACING_OPEN:
            weight = amount * _geman_mcclure_weight(value, ADJUST.thickness_sigma, cutoff) / 2
            _observe(equations, pair, outwards, value, 0.0, weight)
        elif term == Term.FACING_ONCE:
            weight = amount * _geman_mcclure_weight(value, ADJUST.thickness_sigma, cutoff)
            _observe(equations, pair, outwards, value, 1.0, weight)
            if value + thickness < -ADJUST.wall_sigma:  # rooms push each other out
                depth = value + thickness + ADJUST.wall_sigma
                weight = amount * ADJUST.penetration_weight
                _observe(equations, pair, outwards, depth, 0.0, weight)
        elif term == Term.IN_LINE or term == Term.IN_LINE_OUTDOOR or term == Term.SAME_WALL:
            step = _step_between(world, wall, other_wall)
            weight = amount * _geman_mcclure_weight(step, ADJUST.wall_sigma, cutoff)
            if term == Term.IN_LINE_OUTDOOR:
                weight /= 4
            _observe(equations, pair, outwards, step, 0.0, weight)
