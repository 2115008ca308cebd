"""Kernels for the normal equations of a `Design`, and for a Gibbs sweep over its cases."""

from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.network.model import Design


class State(NamedTuple):
    """The case that holds for each observation, and the normal equations that follow."""

    chosen: np.ndarray  # (observations,) an index into the cases
    variances: np.ndarray  # (cases,)
    log_chances: np.ndarray  # (cases,)
    matrix: np.ndarray  # (unknowns, unknowns)
    rhs: np.ndarray


class Block(NamedTuple):
    """The normal distribution of some unknowns, given the values of all the others."""

    members: np.ndarray  # the unknowns
    slots: np.ndarray  # (unknowns + 1,) the place of each among the members, or -1
    covariance: np.ndarray  # (members, members)
    values: np.ndarray  # (unknowns + 1,) the members' means, the others' values, and a zero
    column: np.ndarray  # (members,) scratch


@inlined
def _term(design: Design, observation: int, case: int, number: int) -> tuple[int, float]:
    """An unknown of a case, with its slope. The usual thickness follows the observation's own."""
    if number == design.first_term[observation + 1]:
        return design.usual[case], -1.0
    return design.columns[number], design.slopes[number]


@inlined
def _accumulate(design: Design, state: State, observation: int, sign: float) -> None:
    """Add an observation's chosen case to the normal equations, or take it out."""
    case = state.chosen[observation]
    weight = sign / state.variances[case]
    first = design.first_term[observation]
    end = design.first_term[observation + 1] + (design.usual[case] >= 0)
    for one in range(first, end):
        row, slope = _term(design, observation, case, one)
        state.rhs[row] -= weight * slope * design.offsets[case]
        for other in range(first, end):
            column, other_slope = _term(design, observation, case, other)
            state.matrix[row, column] += weight * slope * other_slope


@kernel
def accumulate_all(design: Design, state: State) -> None:
    """Add every observation's chosen case to the normal equations."""
    for observation in range(len(state.chosen)):
        _accumulate(design, state, observation, 1.0)


@inlined
def _update(
    design: Design, state: State, block: Block, observation: int, case: int, sign: float
) -> None:
    """Condition a block on a case, or undo that, by the Sherman-Morrison formula."""
    column, covariance, size = block.column, block.covariance, len(block.members)
    first, end = design.first_term[observation], design.first_term[observation + 1] + 1
    residual, total = design.offsets[case], sign * state.variances[case]
    for slot in range(size):
        column[slot] = 0.0
    for number in range(first, end):
        unknown, slope = _term(design, observation, case, number)
        residual += slope * block.values[unknown]
        if block.slots[unknown] >= 0:
            row = covariance[block.slots[unknown]]
            for slot in range(size):
                column[slot] += slope * row[slot]
    for number in range(first, end):
        unknown, slope = _term(design, observation, case, number)
        if block.slots[unknown] >= 0:
            total += slope * column[block.slots[unknown]]
    for slot in range(size):
        gain, row = column[slot] / total, covariance[slot]
        block.values[block.members[slot]] -= gain * residual
        for other in range(size):
            row[other] -= gain * column[other]


@inlined
def _with_unknown(design: Design, block: Block, observation: int, unknown: int) -> float:
    """The covariance of an observation's own terms with one unknown."""
    total, slot = 0.0, block.slots[unknown]
    if slot >= 0:
        for number in range(design.first_term[observation], design.first_term[observation + 1]):
            if block.slots[design.columns[number]] >= 0:
                total += (
                    design.slopes[number]
                    * block.covariance[slot, block.slots[design.columns[number]]]
                )
    return total


@inlined
def _between_cases(
    design: Design, block: Block, observation: int, own: float, one: int, other: int
) -> float:
    """The covariance of the residuals under two cases, given the variance of their `own` terms."""
    first, second = design.usual[one], design.usual[other]
    total = own - _with_unknown(design, block, observation, first)
    total -= _with_unknown(design, block, observation, second)
    if block.slots[first] >= 0 and block.slots[second] >= 0:
        total += block.covariance[block.slots[first], block.slots[second]]
    return total


@kernel
def sweep(
    design: Design, state: State, block: Block, order: np.ndarray, gumbels: np.ndarray
) -> None:
    """Draw the case of each observation in `order` anew, with the block's unknowns integrated out.

    Each case is weighed by how well all the other observations predict it. `gumbels` holds a
    standard Gumbel variate for each case, so that the largest sum is a fair draw.
    """
    for observation in order:
        value = own = 0.0
        for number in range(design.first_term[observation], design.first_term[observation + 1]):
            unknown, slope = design.columns[number], design.slopes[number]
            value += slope * block.values[unknown]
            own += slope * _with_unknown(design, block, observation, unknown)
        old = best = state.chosen[observation]
        old_residual = value + design.offsets[old] - block.values[design.usual[old]]
        spare = state.variances[old] - _between_cases(design, block, observation, own, old, old)
        spare, highest = max(spare, 1e-9 * state.variances[old]), -np.inf
        for case in range(design.first_case[observation], design.first_case[observation + 1]):
            shared = _between_cases(design, block, observation, own, case, old)
            variance = _between_cases(design, block, observation, own, case, case)
            variance += shared**2 / spare + state.variances[case]
            residual = value + design.offsets[case] - block.values[design.usual[case]]
            residual += shared * old_residual / spare
            merit = state.log_chances[case] - (residual**2 / variance + np.log(variance)) / 2
            if merit + gumbels[case] > highest:
                best, highest = case, merit + gumbels[case]
        if best != old:
            _update(design, state, block, observation, best, 1.0)
            _update(design, state, block, observation, old, -1.0)
            _accumulate(design, state, observation, -1.0)
            state.chosen[observation] = best
            _accumulate(design, state, observation, 1.0)
