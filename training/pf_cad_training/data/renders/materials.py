"""Materials for the ray caster: procedural textures, and a random choice of them for each use."""

import colorsys
import math
from functools import partial

import numpy as np

from pf_cad.assemble.common.jit import cached

PLAIN, PLANKS, TILES, STRIPES, BRICKS, BLOTCHES, BOOKS, ART, PANELS, GRAIN, FOLDS = range(11)
# The columns of a material: its pattern, two colours, the pattern's size, and how it takes light.
PATTERN, FIRST_COLOUR, SECOND_COLOUR, PATTERN_SIZE, GLOSS, GLOW, BUMP = 0, 1, 4, 7, 8, 9, 10

compiled = partial(cached, fastmath=True, error_model="numpy")

# For each use, its alternatives: weight, palette, pattern and the pattern's usual size in metres.
USES: dict[str, list[tuple[float, str, int, float]]] = {
    "floor": [
        (5, "wood", PLANKS, 0.11),
        (3, "stone", TILES, 0.4),
        (2, "dull", PLAIN, 0.02),
        (1.5, "stone", PLAIN, 0.3),
        (1, "dull", BLOTCHES, 0.05),
        (0.5, "wood", TILES, 0.3),
    ],
    "ceiling": [
        (8, "white", PLAIN, 2),
        (2, "white", TILES, 0.6),
        (0.6, "wood", PLANKS, 0.14),
    ],
    "wall": [
        (6, "white", PLAIN, 1.5),
        (5, "pastel", PLAIN, 1.5),
        (1, "any", PLAIN, 1),
        (0.7, "pastel", STRIPES, 0.1),
        (0.7, "pastel", BLOTCHES, 0.05),
        (0.6, "wood", PANELS, 0.5),
        (0.4, "wood", BRICKS, 0.09),
        (0.6, "stone", TILES, 0.2),
    ],
    "wood": [
        (5, "wood", GRAIN, 0.5),
        (2, "white", PLAIN, 1),
        (1.5, "dark", PLAIN, 1),
        (1, "dull", PLAIN, 1),
    ],
    "doors": [
        (4, "wood", PANELS, 0.45),
        (3, "white", PANELS, 0.5),
        (1, "dull", PANELS, 0.5),
    ],
    "cloth": [
        (3, "dull", PLAIN, 0.2),
        (3, "white", PLAIN, 0.3),
        (1.5, "any", PLAIN, 0.2),
        (1.5, "dark", PLAIN, 0.2),
        (2, "any", BLOTCHES, 0.06),
        (1, "any", STRIPES, 0.12),
        (1, "pastel", PLAIN, 0.2),
    ],
    "rug": [
        (2, "any", BLOTCHES, 0.1),
        (1, "dull", PLAIN, 0.02),
        (0.5, "dull", STRIPES, 0.2),
    ],
    "curtain": [
        (2, "any", FOLDS, 0.06),
        (2, "white", FOLDS, 0.05),
        (2, "dull", FOLDS, 0.07),
    ],
    "art": [
        (3, "any", ART, 0.2),
        (1, "white", BLOTCHES, 0.04),
        (0.6, "white", PLAIN, 1),
    ],
    "outside": [
        (3, "sky", ART, 0.5),
        (2, "white", PLAIN, 1),
        (1, "dull", STRIPES, 0.05),
    ],
    "books": [(1, "any", BOOKS, 0.04)],
    "leaves": [(1, "green", ART, 0.03)],
    "white": [(1, "white", PLAIN, 1)],
    "dark": [(1, "dark", PLAIN, 1)],
    "any": [
        (2, "any", PLAIN, 0.1),
        (2, "white", PLAIN, 0.1),
        (2, "dark", PLAIN, 0.1),
        (1, "any", ART, 0.05),
    ],
}
# The ranges of hue, saturation and value.
PALETTES = {
    "wood": ((0.03, 0.11), (0.3, 0.8), (0.2, 0.88)),
    "stone": ((0.03, 0.15), (0, 0.35), (0.45, 0.95)),
    "white": ((0.05, 0.18), (0, 0.12), (0.82, 0.97)),
    "pastel": ((-0.1, 0.6), (0.08, 0.35), (0.68, 0.95)),
    "dull": ((-0.4, 0.2), (0, 0.35), (0.25, 0.75)),
    "dark": ((0, 1), (0, 0.4), (0.05, 0.25)),
    "any": ((-0.1, 0.7), (0.15, 0.8), (0.25, 0.9)),
    "sky": ((0.25, 0.62), (0, 0.4), (0.7, 1)),
    "green": ((0.2, 0.36), (0.5, 0.9), (0.2, 0.55)),
}
GLOSSY = {"floor": 0.5, "wood": 0.3, "dark": 0.5}  # the chance that it reflects
CREASED = {"cloth": 0.9, "leaves": 2.0}  # the most that bumps bend its normals


@compiled
def _cell_hash(x: float, y: float) -> float:
    """A pseudo-random number from 0 to 1, which is the same all over a unit cell."""
    mixed = (math.floor(x) * 374761393 + math.floor(y) * 668265263) & 0xFFFFFFFF
    mixed = ((mixed ^ (mixed >> 13)) * 1274126177) & 0xFFFFFFFF
    return ((mixed ^ (mixed >> 16)) & 0xFFFF) / 0xFFFF


@compiled
def value_noise(x: float, y: float) -> float:
    """Smooth noise from 0 to 1, which varies over about one unit."""
    u, v = x - math.floor(x), y - math.floor(y)
    u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
    low = _cell_hash(x, y) * (1 - u) + _cell_hash(x + 1, y) * u
    return low * (1 - v) + (_cell_hash(x, y + 1) * (1 - u) + _cell_hash(x + 1, y + 1) * u) * v


@compiled
def _fractal_noise(x: float, y: float) -> float:
    return (
        0.55 * value_noise(x, y)
        + 0.3 * value_noise(2.3 * x, 2.3 * y)
        + 0.15 * value_noise(5.1 * x, 5.1 * y)
    )


@compiled
def albedo(materials: np.ndarray, n: int, u: float, v: float) -> tuple[float, float, float]:
    """The RGB colour of material `n` at these texture coordinates, in metres."""
    pattern, size = materials[n, PATTERN], materials[n, PATTERN_SIZE]
    x, y, mix, shade = u / size + 17 * n, v / size, 0.0, 1.0
    if pattern == PLAIN:
        mix = 0.5 * _fractal_noise(x, y)
    elif pattern == PLANKS:
        x, y = (x, y) if n % 2 else (y, x)
        x = x / 9 + 7 * _cell_hash(y, 3)
        mix, shade = (
            0.6 * _cell_hash(x, y) + 0.4 * value_noise(6 * x, 7 * y),
            1 - 0.2 * (y % 1 < 0.08),
        )
    elif pattern in (TILES, BRICKS):
        x = x / 2.6 + 0.5 * math.floor(y) if pattern == BRICKS else x
        mix = 0.3 * _cell_hash(x, y) + 0.4 * _fractal_noise(3 * x, 3 * y)
        shade = 0.68 if min(x % 1, y % 1) < 0.012 / size else 1.0
    elif pattern == STRIPES:
        mix = 1.0 * ((x if n % 3 else y) % 1 < 0.4)
    elif pattern == BLOTCHES:
        x, y = (abs(x % 4 - 2), abs(y % 4 - 2)) if n % 2 else (x, y)
        mix = min(max(8 * _fractal_noise(x + n, y) - 3.8, 0.0), 1.0)
    elif pattern == PANELS:
        inset = min(abs(u / size % 1 - 0.5), 0.5), abs(v / size / 1.7 % 1 - 0.5)
        mix = 0.5 * value_noise(30 * x, 2 * y)
        shade = 0.4 if inset[0] > 0.488 else 0.78 if 0.35 < max(inset) < 0.38 and n % 2 else 1.0
    elif pattern == GRAIN:
        mix = _fractal_noise(14 * x, y)
    elif pattern == FOLDS:
        shade = 0.5 + 0.6 * value_noise(x + 0.3 * value_noise(x, v), v / 6)
    elif pattern == BOOKS:
        row = math.floor(v / 0.34)
        x = x + 2 * value_noise(x / 3, row)
        mix, shade = _cell_hash(x, row), 0.3 + _cell_hash(x + 50, row)
        if v / 0.34 % 1 > 0.45 + 0.45 * _cell_hash(x, row + 9) or value_noise(x / 7, 5 * row) < 0.3:
            return 0.04, 0.035, 0.03
        return (
            shade * mix,
            shade * (0.7 * mix + 0.3 * _cell_hash(x, row + 4)),
            shade * (0.6 * mix + 0.3 * _cell_hash(x, row + 7)),
        )
    else:
        mix = min(max(5 * _fractal_noise(x, y) - 2, 0.0), 1.0)
        shade = 0.35 + 1.1 * _fractal_noise(1.7 * y + 9, 1.7 * x)
    red = materials[n, FIRST_COLOUR]
    green = materials[n, FIRST_COLOUR + 1]
    blue = materials[n, FIRST_COLOUR + 2]
    return (
        shade * (red + (materials[n, SECOND_COLOUR] - red) * mix),
        shade * (green + (materials[n, SECOND_COLOUR + 1] - green) * mix),
        shade * (blue + (materials[n, SECOND_COLOUR + 2] - blue) * mix),
    )


def material(rng: np.random.Generator, use: str, glow: float = 0.0) -> list[float]:
    """A random material for one of the USES, as a row for the ray caster."""
    weights = np.array([each[0] for each in USES[use]])
    _, palette, pattern, size = USES[use][rng.choice(len(weights), p=weights / weights.sum())]
    low, high = np.array(PALETTES[palette]).T
    first, second = (
        np.array(colorsys.hsv_to_rgb(h % 1, s, v)) ** 2.2
        for h, s, v in low + (high - low) * rng.random((2, 3))
    )
    if pattern not in (ART, BLOTCHES, STRIPES):
        second = first * rng.uniform(0.85, 1) ** (1 if size > 0.9 else 4)
    gloss = rng.uniform(0.05, 0.35)
    if rng.random() >= GLOSSY.get(use, 0) or size <= 0.06:
        gloss = 0.0
    return [
        pattern,
        *first,
        *second,
        size * rng.lognormal(0, 0.25),
        gloss,
        glow,
        CREASED.get(use, 0) * rng.random(),
    ]
