"""A linear model whose observations are mixtures of normals, in the arrays that kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from pf_cad.assemble.network.config import Noise, Prior, Usual

Term = tuple[np.ndarray, np.ndarray | float]  # an unknown for each observation, and its slope
NO_UNKNOWN = -1


class Design(NamedTuple):
    """The observation equations. Under a case, the residual of its observation is

    `offset + slopes @ unknowns[columns] - unknowns[usual]`.
    """

    first_term: np.ndarray  # (observations + 1,) as in a compressed sparse row matrix
    columns: np.ndarray
    slopes: np.ndarray
    first_case: np.ndarray  # (observations + 1,)
    offsets: np.ndarray  # (cases,)
    usual: np.ndarray  # (cases,) an unknown, or NO_UNKNOWN


class Model(NamedTuple):
    """A design with the priors of its cases."""

    design: Design
    matrix: csr_array  # (observations, unknowns) the design's slopes
    values: np.ndarray  # (observations,) if every unknown is zero
    starts: np.ndarray  # (observations,) the case that is taken to hold at first
    owners: np.ndarray  # (cases,) the observation of each
    variances: np.ndarray  # (cases,) as a multiple of that of its noise
    noises: np.ndarray  # (cases,) a `Noise`
    kinds: np.ndarray  # (cases,) an index into the next two
    counts: np.ndarray  # the Dirichlet prior on the chance of each case of each `Prior`
    priors: np.ndarray  # which `Prior` each of those belongs to

    def residuals(self, unknowns: np.ndarray) -> np.ndarray:
        """The residual under each case."""
        usual = np.append(unknowns, 0)[self.design.usual]
        return self.design.offsets + (self.matrix @ unknowns)[self.owners] - usual


class ModelBuilder:
    """Collects unknowns and observations. The first unknowns are the usual thicknesses."""

    def __init__(self) -> None:
        self.size, self.count = len(Usual) - 1, 0
        self._terms: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._values: list[np.ndarray] = []
        self._starts: list[int] = []
        self._cases: list[np.ndarray] = []
        self._first_kinds: dict[Prior, int] = {}

    def unknowns(self, are_free: np.ndarray) -> np.ndarray:
        """A new unknown for each true entry, and NO_UNKNOWN for the others."""
        numbers = np.where(are_free, self.size + np.cumsum(are_free) - 1, NO_UNKNOWN)
        self.size += int(are_free.sum())
        return numbers

    def observe(
        self,
        priors: Prior | Sequence[Prior],
        values: np.ndarray,
        terms: Sequence[Term],
        scales: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        """Add observations of `values` plus these terms, and return their numbers.

        There is one prior for all, or one for each. `scales` multiply the sigmas that have a noise.
        """
        rows = self.count + np.arange(len(values))
        self.count += len(values)
        self._values.append(values)
        for columns, slopes in terms:
            kept = columns != NO_UNKNOWN
            self._terms.append((rows[kept], columns[kept], (slopes * np.ones(len(rows)))[kept]))
        listed = [priors] * len(rows) if isinstance(priors, Prior) else priors
        self._starts += [prior.start % len(prior.cases) for prior in listed]
        names, scales = np.array([id(each) for each in listed]), scales * np.ones(len(rows))
        for prior in {id(each): each for each in listed}.values():
            own = names == id(prior)
            known = sum(len(each.cases) for each in self._first_kinds)
            for kind, case in enumerate(prior.cases, self._first_kinds.setdefault(prior, known)):
                table = np.empty((6, own.sum()))
                table[:3] = rows[own], values[own] - case.mean, scales[own] * case.sigma
                table[3:] = [[case.usual - 1], [case.noise], [kind]]
                if case.noise == Noise.NONE:
                    table[2] = case.sigma
                self._cases.append(table)
        return rows

    def build(self) -> Model:
        """The model of all that was added."""
        rows, columns, slopes = map(np.concatenate, zip(*self._terms, strict=True))
        matrix = coo_array((slopes, (rows, columns)), (self.count, self.size)).tocsr()
        table = np.hstack(self._cases)
        owners, offsets, sigmas, *numbers = table[:, np.argsort(table[0], kind="stable")].copy()
        usual, noises, kinds = (each.astype(int) for each in numbers)
        first_case = np.searchsorted(owners, np.arange(self.count + 1))
        compressed = matrix.indptr.astype(int), matrix.indices.astype(int), matrix.data
        priors = list(self._first_kinds)
        return Model(
            Design(*compressed, first_case, offsets, usual),
            matrix,
            np.concatenate(self._values),
            first_case[:-1] + self._starts,
            owners.astype(int),
            sigmas**2,
            noises,
            kinds,
            np.array([prior.firmness * case.chance for prior in priors for case in prior.cases]),
            np.repeat(np.arange(len(priors)), [len(prior.cases) for prior in priors]),
        )
