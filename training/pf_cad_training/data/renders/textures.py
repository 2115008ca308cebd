"""Made-up surfaces. A material's row begins: pattern, two colours, and the pattern's size."""

import math
from functools import partial

import numpy as np

from pf_cad.assemble.common.jit import cached

PLAIN, PLANKS, TILES, STRIPES, BRICKS, BLOTCHES, BOOKS, ART, PANELS, GRAIN, FOLDS = range(11)

compiled = partial(cached, fastmath=True, error_model="numpy")


@compiled
def chance(x: float, y: float) -> float:
    """From 0 to 1, and the same all over a unit cell."""
    mixed = (math.floor(x) * 374761393 + math.floor(y) * 668265263) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 13)) * 1274126177) & 0xFFFFFFFF
    return ((mixed ^ (mixed >> 16)) & 0xFFFF) / 0xFFFF


@compiled
def noise(x: float, y: float) -> float:
    u, v = x - math.floor(x), y - math.floor(y)
    u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
    low = chance(x, y) * (1 - u) + chance(x + 1, y) * u
    return low * (1 - v) + (chance(x, y + 1) * (1 - u) + chance(x + 1, y + 1) * u) * v


@compiled
def _clouds(x: float, y: float) -> float:
    return 0.55 * noise(x, y) + 0.3 * noise(2.3 * x, 2.3 * y) + 0.15 * noise(5.1 * x, 5.1 * y)


@compiled
def albedo(materials: np.ndarray, n: int, u: float, v: float) -> tuple[float, float, float]:
    pattern, size = materials[n, 0], materials[n, 7]
    x, y, mix, shade = u / size + 17 * n, v / size, 0.0, 1.0
    if pattern == PLAIN:
        mix = 0.5 * _clouds(x, y)
    elif pattern == PLANKS:
        x, y = (x, y) if n % 2 else (y, x)
        x = x / 9 + 7 * chance(y, 3)
        mix, shade = 0.6 * chance(x, y) + 0.4 * noise(6 * x, 7 * y), 1 - 0.2 * (y % 1 < 0.08)
    elif pattern in (TILES, BRICKS):
        x = x / 2.6 + 0.5 * math.floor(y) if pattern == BRICKS else x
        mix = 0.3 * chance(x, y) + 0.4 * _clouds(3 * x, 3 * y)
        shade = 0.68 if min(x % 1, y % 1) < 0.012 / size else 1.0
    elif pattern == STRIPES:
        mix = 1.0 * ((x if n % 3 else y) % 1 < 0.4)
    elif pattern == BLOTCHES:
        x, y = (abs(x % 4 - 2), abs(y % 4 - 2)) if n % 2 else (x, y)
        mix = min(max(8 * _clouds(x + n, y) - 3.8, 0.0), 1.0)
    elif pattern == PANELS:
        inset = min(abs(u / size % 1 - 0.5), 0.5), abs(v / size / 1.7 % 1 - 0.5)
        mix = 0.5 * noise(30 * x, 2 * y)
        shade = 0.4 if inset[0] > 0.488 else 0.78 if 0.35 < max(inset) < 0.38 and n % 2 else 1.0
    elif pattern == GRAIN:
        mix = _clouds(14 * x, y)
    elif pattern == FOLDS:
        shade = 0.5 + 0.6 * noise(x + 0.3 * noise(x, v), v / 6)
    elif pattern == BOOKS:
        row = math.floor(v / 0.34)
        x = x + 2 * noise(x / 3, row)
        mix, shade = chance(x, row), 0.3 + chance(x + 50, row)
        if v / 0.34 % 1 > 0.45 + 0.45 * chance(x, row + 9) or noise(x / 7, 5 * row) < 0.3:
            return 0.04, 0.035, 0.03
        return (
            shade * mix,
            shade * (0.7 * mix + 0.3 * chance(x, row + 4)),
            shade * (0.6 * mix + 0.3 * chance(x, row + 7)),
        )
    else:
        mix = min(max(5 * _clouds(x, y) - 2, 0.0), 1.0)
        shade = 0.35 + 1.1 * _clouds(1.7 * y + 9, 1.7 * x)
    red, green, blue = materials[n, 1], materials[n, 2], materials[n, 3]
    return (
        shade * (red + (materials[n, 4] - red) * mix),
        shade * (green + (materials[n, 5] - green) * mix),
        shade * (blue + (materials[n, 6] - blue) * mix),
    )
