"""The posterior of a `Model`, by collapsed Gibbs sampling.

Once each observation has a case, the model is a weighted least-squares problem, with a solution and
a covariance. A sweep draws the cases anew, and then the variance components from the residuals. The
posterior is the mixture of the sweeps' normal distributions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pf_cad.assemble.network.config import NETWORK, NOISE_PRIORS, Noise
from pf_cad.assemble.network.kernels import Block, State, accumulate_all, sweep
from pf_cad.assemble.network.model import Model

FIRST_SIGMA = 0.03  # metres, of every noise before the first sweep


class Posterior(NamedTuple):
    """What each sweep found."""

    solutions: np.ndarray  # (sweeps, unknowns) by least squares
    draws: np.ndarray  # (sweeps, draws, unknowns) from its covariance
    chosen: np.ndarray  # (sweeps, observations) the cases
    sigmas: np.ndarray  # (sweeps, noises)

    def sigma(self, noise: Noise) -> float:
        """The estimate of one kind of measuring error."""
        return float(np.median(self.sigmas[:, noise]))


def sample(
    model: Model, blocks: Sequence[np.ndarray], sweeps: int, rng: np.random.Generator
) -> Posterior:
    """So many sweeps, less the first few. Each integrates out the unknowns of each block in turn."""
    design, size = model.design, model.matrix.shape[1]
    sigmas, counts = (
        np.where(np.isin(list(Noise), (Noise.NONE, Noise.STATED)), 1, FIRST_SIGMA),
        model.counts,
    )
    chances = counts
    chosen = model.starts.copy()
    parts = [_part(model, members, is_first=not n) for n, members in enumerate(blocks)]
    values, found = np.zeros(size + 1), []
    for number in range(sweeps):
        state = normal_equations(model, chosen, sigmas, chances)
        gumbels = -NETWORK.temperature * np.log(
            rng.standard_exponential((len(parts), len(model.kinds)))
        )
        if not number and len(parts) > 1:
            values[:-1] = _solved(state.matrix, state.rhs, rng, 1)[0]
        for (block, observations), noise in zip(parts, gumbels, strict=True):
            block = _given_the_rest(state, block._replace(values=values))
            sweep(design, state, block, rng.permutation(observations), noise)
            if block.members is not parts[-1][0].members:
                matrix = state.matrix[np.ix_(block.members, block.members)]
                values[block.members] += _solved(matrix, np.zeros(len(matrix)), rng, 1)[1][0]
        solution, draws = _solved(state.matrix, state.rhs, rng, NETWORK.draws)
        values[:-1] = draws[0]
        found.append((solution, draws, chosen.copy(), sigmas))
        sigmas = _drawn_sigmas(model, chosen, draws[0], rng)
        chances = rng.standard_gamma(
            counts + np.bincount(model.kinds[chosen], minlength=len(counts))
        )
    kept = found[round(NETWORK.burn_in * sweeps) :]
    return Posterior(*map(np.array, zip(*kept, strict=True)))


def normal_equations(
    model: Model, chosen: np.ndarray, sigmas: np.ndarray, chances: np.ndarray
) -> State:
    """The state in which these cases hold. The chances of a prior's cases need not add up to 1."""
    size = model.matrix.shape[1]
    variances = model.variances * sigmas[model.noises] ** 2
    log_chances = np.log(chances + 1e-6)[model.kinds]
    state = State(chosen, variances, log_chances, np.zeros((size, size)), np.zeros(size))
    accumulate_all(model.design, state)
    return state


def inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a symmetric, positive definite matrix."""
    root = lapack.dtrtri(lapack.dpotrf(matrix, lower=True)[0], lower=True, overwrite_c=True)[0]
    return root.T @ root


def _part(model: Model, members: np.ndarray, is_first: bool) -> tuple[Block, np.ndarray]:
    """A block for these unknowns, and the observations whose cases are drawn with it."""
    slots = np.full(model.matrix.shape[1] + 1, -1)
    slots[members] = np.arange(len(members))
    terms = np.diff(model.design.first_term)
    inside = np.bincount(
        np.repeat(np.arange(len(terms)), terms), slots[model.design.columns] >= 0, len(terms)
    )
    is_own = np.where(terms > 0, 2 * inside >= terms, is_first)
    empty = np.empty(len(members))
    block = Block(members, slots, empty, empty, empty)
    return block, np.flatnonzero(is_own & (np.diff(model.design.first_case) > 1))


def _given_the_rest(state: State, block: Block) -> Block:
    """The block with its covariance, and with its members' means in `values`."""
    rows = state.matrix[block.members]
    covariance = inverse(rows[:, block.members])
    block.values[block.members] += covariance @ (
        state.rhs[block.members] - rows @ block.values[:-1]
    )
    return block._replace(covariance=covariance)


def _solved(
    matrix: np.ndarray, rhs: np.ndarray, rng: np.random.Generator, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The solution of normal equations, and so many draws from its distribution."""
    root = lapack.dpotrf(matrix, lower=True, clean=False)[0]
    solution = lapack.dpotrs(root, rhs, lower=True)[0]
    errors = lapack.dtrtrs(root, rng.standard_normal((count, len(rhs))).T, lower=True, trans=1)[0]
    return solution, solution + errors.T


def _drawn_sigmas(
    model: Model, chosen: np.ndarray, unknowns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The size of each noise, drawn given the residuals that it should explain."""
    squares = (model.residuals(unknowns) ** 2 / model.variances)[chosen]
    sums, counts = (np.bincount(model.noises[chosen], each, len(Noise)) for each in (squares, None))
    sigmas = np.ones(len(Noise))
    for noise, (guess, freedom, least, follows) in NOISE_PRIORS.items():
        total = freedom * (guess * sigmas[follows]) ** 2 + sums[noise]
        sigmas[noise] = max((total / rng.chisquare(freedom + counts[noise])) ** 0.5, least)
    return sigmas
