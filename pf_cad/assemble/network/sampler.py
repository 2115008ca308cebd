"""The posterior of a `Model`, by collapsed Gibbs sampling.

Once each observation has a case, the model is a weighted least-squares problem, with a solution and
a covariance. A sweep draws the cases anew, and then the variance components from the residuals. The
posterior is the mixture of the sweeps' normal distributions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pf_cad.assemble.common.cholesky import drawn
from pf_cad.assemble.network.config import NETWORK, NOISE_PRIORS, Noise
from pf_cad.assemble.network.kernels import Block, State, accumulate_all, sweep
from pf_cad.assemble.network.model import Model

FIRST_SIGMA = 0.03  # metres, of every noise before the first sweep


class Posterior(NamedTuple):
    """What each sweep found."""

    solutions: np.ndarray  # (sweeps, unknowns) by least squares
    draws: np.ndarray  # (draws, unknowns) a few from each sweep's covariance
    chosen: np.ndarray  # (sweeps, observations) the cases
    sigmas: np.ndarray  # (sweeps, noises)

    def sigma(self, noise: Noise) -> float:
        """The estimate of one kind of measuring error."""
        return float(np.median(self.sigmas[:, noise]))


class Part(NamedTuple):
    """Unknowns that are integrated out together, and the observations that are drawn with them."""

    members: np.ndarray
    slots: np.ndarray  # as in `Block`
    observations: np.ndarray

    @classmethod
    def of(cls, model: Model, members: np.ndarray, is_first: bool) -> "Part":
        """The part with these unknowns. The first also takes the observations that have none."""
        slots = np.full(model.matrix.shape[1] + 1, -1)
        slots[members] = np.arange(len(members))
        terms = np.diff(model.design.first_term)
        owners = np.repeat(np.arange(len(terms)), terms)
        inside = np.bincount(owners, slots[model.design.columns] >= 0, len(terms))
        is_own = np.where(terms > 0, 2 * inside >= terms, is_first)
        return cls(members, slots, np.flatnonzero(is_own & (np.diff(model.design.first_case) > 1)))

    def block(self, state: State, values: np.ndarray) -> Block:
        """Its distribution, given the other `values`. Its own are replaced by their means."""
        rows = state.matrix[self.members]
        covariance = inverse(rows[:, self.members])
        values[self.members] += covariance @ (state.rhs[self.members] - rows @ values[:-1])
        return Block(self.members, self.slots, covariance, values, np.empty(len(self.members)))


class Mode(NamedTuple):
    """Cases that no single change makes likelier."""

    chosen: np.ndarray
    solution: np.ndarray
    log_evidence: float  # with one part's unknowns integrated out, and less a constant


def sample(model: Model, parts: Sequence[Part], sweeps: int, rng: np.random.Generator) -> Posterior:
    """So many sweeps, less the first few. Each integrates out each part's unknowns in turn."""
    chosen, chances = model.starts.copy(), model.counts
    sigmas = np.where(np.isin(list(Noise), (Noise.NONE, Noise.STATED)), 1, FIRST_SIGMA)
    values, found = np.zeros(model.matrix.shape[1] + 1), []
    for number in range(sweeps):
        state = normal_equations(model, chosen, sigmas, chances)
        if not number and len(parts) > 1:
            values[:-1] = _solved(state.matrix, state.rhs, rng, 1)[0]
        for part in parts:
            gumbels = -NETWORK.temperature * np.log(rng.standard_exponential(len(model.kinds)))
            sweep(
                model.design,
                state,
                part.block(state, values),
                rng.permutation(part.observations),
                gumbels,
            )
            if part is not parts[-1]:  # the next part is given a draw, and not the mean
                matrix = state.matrix[np.ix_(part.members, part.members)]
                values[part.members] += _solved(matrix, np.zeros(len(matrix)), rng, 1)[1][0]
        solution, draws = _solved(state.matrix, state.rhs, rng, NETWORK.draws)
        values[:-1] = draws[0]
        found.append((solution, draws, chosen.copy(), sigmas))
        sigmas = _drawn_sigmas(model, chosen, draws[0], rng)
        chances = rng.standard_gamma(
            model.counts + np.bincount(model.kinds[chosen], minlength=len(chances))
        )
    kept = found[round(NETWORK.burn_in * sweeps) :]
    posterior = Posterior(*map(np.array, zip(*kept, strict=True)))
    return posterior._replace(draws=np.concatenate(list(posterior.draws)))


def nearest_mode(model: Model, state: State, part: Part, others: np.ndarray) -> Mode:
    """The mode that a state climbs to by iterated conditional modes, given the `others`' values."""
    block, no_noise = part.block(state, np.append(others, 0)), np.zeros(len(model.kinds))
    for _ in range(NETWORK.climbs):
        sweep(model.design, state, block, part.observations, no_noise)
    chosen, solution = state.chosen, block.values[:-1]
    variances = state.variances[chosen]
    misfit = (model.residuals(solution)[chosen] ** 2 / variances + np.log(variances)).sum()
    root = lapack.dpotrf(state.matrix[np.ix_(part.members, part.members)], clean=False)[0]
    return Mode(
        chosen,
        solution,
        state.log_chances[chosen].sum() - misfit / 2 - np.log(root.diagonal()).sum(),
    )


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


def _solved(
    matrix: np.ndarray, rhs: np.ndarray, rng: np.random.Generator, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The solution of normal equations, and so many draws from its distribution."""
    return drawn(matrix, rhs, rng.standard_normal((count, len(rhs))))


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
