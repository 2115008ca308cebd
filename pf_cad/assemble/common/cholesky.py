"""Solving normal equations, whose matrices are mostly zeros since a piece has few neighbours."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csc_array
from scipy.sparse.linalg import SuperLU, splu
from threadpoolctl import ThreadpoolController

LARGEST_DENSE = 600  # unknowns; with more, a sparse factorisation is the faster

# The matrices are small. With threads, BLAS is slower, and its sums depend on how many there are.
one_blas_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


def solved(matrix: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    """The solution for a symmetric, positive definite matrix."""
    if len(rhs) > LARGEST_DENSE:
        return _factorised(matrix).solve(rhs)
    return lapack.dposv(matrix.T, rhs, lower=True)[1]


def drawn(matrix: np.ndarray, rhs: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The solution, and a draw from its distribution for each row of standard normal `noise`."""
    if len(rhs) > LARGEST_DENSE:
        factors = _factorised(matrix)  # without pivoting, so that U is diagonal times L transposed
        shaken = (factors.L @ (noise * np.sqrt(factors.U.diagonal())).T)[factors.perm_r]
        solution, errors = factors.solve(rhs), factors.solve(shaken)
    else:
        root = lapack.dpotrf(matrix.T, lower=True, clean=False)[0]
        solution = lapack.dpotrs(root, rhs, lower=True)[0]
        errors = lapack.dtrtrs(root, noise.T, lower=True, trans=1)[0]
    return solution, solution + errors.T


def _factorised(matrix: np.ndarray) -> SuperLU:
    cells = np.flatnonzero(matrix != 0)
    firsts = np.searchsorted(cells, len(matrix) * np.arange(len(matrix) + 1))
    sparse = csc_array((matrix.take(cells), cells % len(matrix), firsts), matrix.shape)
    return splu(sparse, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
