"""Compiles the kernels of the solver of tiles, while pfcad is installed."""

import numpy as np

from pf_cad.hooks import Budget
from pf_cad_plugins.solvers.tiles.methods import solve_tiles

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    solve_tiles(rng.integers(256, size=(4, 8, 8, 3), dtype=np.uint8), [(2, 2)], rng, Budget())
