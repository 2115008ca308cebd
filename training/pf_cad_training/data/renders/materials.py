"""Materials at random, as rows for the ray caster."""

import colorsys

import numpy as np

from pf_cad_training.data.renders import textures as patterns

# For each use, its alternatives: weight, palette, pattern and the pattern's usual size in metres.
USES: dict[str, list[tuple[float, str, int, float]]] = {
    "floor": [
        (5, "wood", patterns.PLANKS, 0.11),
        (3, "stone", patterns.TILES, 0.4),
        (2, "dull", patterns.PLAIN, 0.02),
        (1.5, "stone", patterns.PLAIN, 0.3),
        (1, "dull", patterns.BLOTCHES, 0.05),
        (0.5, "wood", patterns.TILES, 0.3),
    ],
    "ceiling": [
        (8, "white", patterns.PLAIN, 2),
        (2, "white", patterns.TILES, 0.6),
        (0.6, "wood", patterns.PLANKS, 0.14),
    ],
    "wall": [
        (6, "white", patterns.PLAIN, 1.5),
        (5, "pastel", patterns.PLAIN, 1.5),
        (1, "any", patterns.PLAIN, 1),
        (0.7, "pastel", patterns.STRIPES, 0.1),
        (0.7, "pastel", patterns.BLOTCHES, 0.05),
        (0.6, "wood", patterns.PANELS, 0.5),
        (0.4, "wood", patterns.BRICKS, 0.09),
        (0.6, "stone", patterns.TILES, 0.2),
    ],
    "wood": [
        (5, "wood", patterns.GRAIN, 0.5),
        (2, "white", patterns.PLAIN, 1),
        (1.5, "dark", patterns.PLAIN, 1),
        (1, "dull", patterns.PLAIN, 1),
    ],
    "doors": [
        (4, "wood", patterns.PANELS, 0.45),
        (3, "white", patterns.PANELS, 0.5),
        (1, "dull", patterns.PANELS, 0.5),
    ],
    "cloth": [
        (3, "dull", patterns.PLAIN, 0.2),
        (3, "white", patterns.PLAIN, 0.3),
        (1.5, "any", patterns.PLAIN, 0.2),
        (1.5, "dark", patterns.PLAIN, 0.2),
        (2, "any", patterns.BLOTCHES, 0.06),
        (1, "any", patterns.STRIPES, 0.12),
        (1, "pastel", patterns.PLAIN, 0.2),
    ],
    "rug": [
        (2, "any", patterns.BLOTCHES, 0.1),
        (1, "dull", patterns.PLAIN, 0.02),
        (0.5, "dull", patterns.STRIPES, 0.2),
    ],
    "curtain": [
        (2, "any", patterns.FOLDS, 0.06),
        (2, "white", patterns.FOLDS, 0.05),
        (2, "dull", patterns.FOLDS, 0.07),
    ],
    "art": [
        (3, "any", patterns.ART, 0.2),
        (1, "white", patterns.BLOTCHES, 0.04),
        (0.6, "white", patterns.PLAIN, 1),
    ],
    "outside": [
        (3, "sky", patterns.ART, 0.5),
        (2, "white", patterns.PLAIN, 1),
        (1, "dull", patterns.STRIPES, 0.05),
    ],
    "books": [(1, "any", patterns.BOOKS, 0.04)],
    "leaves": [(1, "green", patterns.ART, 0.03)],
    "white": [(1, "white", patterns.PLAIN, 1)],
    "dark": [(1, "dark", patterns.PLAIN, 1)],
    "any": [
        (2, "any", patterns.PLAIN, 0.1),
        (2, "white", patterns.PLAIN, 0.1),
        (2, "dark", patterns.PLAIN, 0.1),
        (1, "any", patterns.ART, 0.05),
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
GLOSSY, CREASED = {"floor": 0.5, "wood": 0.3, "dark": 0.5}, {"cloth": 0.9, "leaves": 2.0}


def material(rng: np.random.Generator, use: str, glow: float = 0.0) -> list[float]:
    weights = np.array([each[0] for each in USES[use]])
    _, palette, pattern, size = USES[use][rng.choice(len(weights), p=weights / weights.sum())]
    low, high = np.array(PALETTES[palette]).T
    first, second = (
        np.array(colorsys.hsv_to_rgb(h % 1, s, v)) ** 2.2
        for h, s, v in low + (high - low) * rng.random((2, 3))
    )
    if pattern not in (patterns.ART, patterns.BLOTCHES, patterns.STRIPES):
        second = first * rng.uniform(0.85, 1) ** (1 if size > 0.9 else 4)
    gloss = rng.uniform(0.05, 0.35) * (rng.random() < GLOSSY.get(use, 0) and size > 0.06)
    return [
        pattern,
        *first,
        *second,
        size * rng.lognormal(0, 0.25),
        gloss,
        glow,
        CREASED.get(use, 0) * rng.random(),
    ]
