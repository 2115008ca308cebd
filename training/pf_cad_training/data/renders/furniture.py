"""Furniture from boxes, balls and drums. A thing's x runs along its back, and its y out from it."""

from dataclasses import dataclass, field

import numpy as np

from pf_cad_training.data.renders.materials import material
from pf_cad_training.data.renders.raycast import BALL, BOX, CLUTTER, DOOR, DRUM, WALL

Span = tuple[float, float]


@dataclass
class Thing:
    rng: np.random.Generator
    materials: list[list[float]]  # the scene's, to which it adds
    label: int = CLUTTER
    solids: list[list[float]] = field(default_factory=list)

    def paint(self, use: str, glow: float = 0.0) -> int:
        self.materials.append(material(self.rng, use, glow))
        return len(self.materials) - 1

    def add(
        self,
        x: Span,
        y: Span,
        z: Span,
        paint: int,
        rounding: float = 0.004,
        shape: int = BOX,
        turn: float = 0.0,
    ) -> None:
        centre = [sum(s) / 2 for s in (x, y, z)]
        half = [abs(s[1] - s[0]) / 2 + 1e-4 for s in (x, y, z)]
        self.solids.append(
            [shape, *centre, *half, np.cos(turn), np.sin(turn), rounding, paint, self.label]
        )

    def legs(self, x: Span, y: Span, top: float, paint: int, size: float = 0.045) -> None:
        for left in (x[0], x[1] - size):
            for back in (y[0], y[1] - size):
                self.add((left, left + size), (back, back + size), (0, top), paint)

    def litter(self, x: Span, y: Span, z: float, most: int) -> None:
        for _ in range(self.rng.integers(most + 1)):
            a, b = self.rng.uniform(*np.transpose([x, y]))
            size = self.rng.lognormal(-2.4, 0.5, 3)
            height = 2 * size[2] * self.rng.choice([0.1, 1, 1.5])
            shape = int(self.rng.choice([BOX, BOX, BALL, DRUM]))
            turn = self.rng.normal(0, 0.4)
            self.add(
                (a - size[0], a + size[0]),
                (b - size[1], b + size[1]),
                (z, z + height),
                self.paint("any"),
                0.01,
                shape,
                turn,
            )

    def lamp(self, x: float, y: float, z: float, height: float) -> None:
        self.add(
            (x - 0.02, x + 0.02),
            (y - 0.02, y + 0.02),
            (z, z + height),
            self.paint("wood"),
            shape=DRUM,
        )
        shade = self.paint("white", self.rng.choice([0, 1.5]))
        self.add(
            (x - 0.15, x + 0.15),
            (y - 0.15, y + 0.15),
            (z + height, z + height + 0.24),
            shade,
            shape=DRUM,
        )


def bed(t: Thing) -> None:
    width, length, top = t.rng.uniform([1, 1.9, 0.45], [2, 2.15, 0.7])
    wood, cover, sheet = t.paint("wood"), t.paint("cloth"), t.paint("white")
    t.add((-0.05, width + 0.05), (0, 0.08), (0, top + t.rng.uniform(0.3, 0.8)), wood, 0.02)
    t.add((0.03, width - 0.03), (0, length - 0.03), (0, 0.3), t.paint("wood"))
    t.add((0, width), (0.08, length), (t.rng.uniform(0.02, 0.3), top), cover, 0.15)
    if t.rng.random() < 0.6:
        start = t.rng.uniform(0.6, 1.4)
        t.add(
            (-0.02, width + 0.02), (start, start + 0.5), (0.2, top + 0.02), t.paint("cloth"), 0.12
        )
    for left in np.arange(0.03, width - 0.5, width / 2):
        t.add(
            (left, left + max(width / 2 - 0.05, 0.6)),
            (0.06, 0.52),
            (top - 0.06, top + t.rng.uniform(0.16, 0.4)),
            sheet,
            shape=BALL,
        )
    for left in (-0.55, width + 0.1) if t.rng.random() < 0.7 else ():
        t.add((left, left + 0.45), (0, 0.4), (0, 0.55), wood)
        t.lamp(left + 0.22, 0.2, 0.55, 0.3)


def sofa(t: Thing) -> None:
    seats = int(t.rng.integers(1, 4))
    cloth = t.paint("cloth")
    back = t.rng.uniform(0.7, 1)
    width = 0.65 * seats + 0.4
    t.add((0, width), (0, 0.85), (0.06, 0.32), cloth, 0.05)
    for left in (0, width - 0.2):
        t.add((left, left + 0.2), (0, 0.9), (0.06, 0.62), cloth, 0.1)
    for left in 0.2 + 0.65 * np.arange(seats):
        t.add((left, left + 0.65), (0.2, 0.92), (0.3, 0.47), cloth, 0.08)
        t.add((left, left + 0.65), (0, 0.3), (0.3, back), cloth, 0.14)
        if t.rng.random() < 0.5:
            t.add(
                (left, left + 0.48),
                (0.25, 0.47),
                (0.42, 0.88),
                t.paint("cloth"),
                shape=BALL,
                turn=t.rng.normal(0, 0.4),
            )


def chair(
    t: Thing, x: float = 0.0, y: float = 0.0, facing: int = 1, paint: int | None = None
) -> None:
    paint = paint or t.paint("cloth" if t.rng.random() < 0.6 else "wood")
    back = (y, y + 0.06 * facing)
    depth = min(y, y + 0.45 * facing), max(y, y + 0.45 * facing)
    t.legs((x, x + 0.45), depth, 0.43, paint, 0.035)
    t.add((x, x + 0.45), depth, (0.41, 0.48), paint, 0.03)
    t.add((x, x + 0.45), back, (0.48 + 0.12 * (paint % 2), 0.92), paint, 0.03)


def chairs(t: Thing) -> None:
    paint = t.paint("cloth")
    for left in range(t.rng.integers(2, 7)):
        chair(t, 0.55 * left, 0, 1, paint)


def table(t: Thing) -> None:
    width, depth = t.rng.uniform([0.8, 0.6], [2.6, 1.2])
    wood = t.paint("wood")
    is_low = t.rng.random() < 0.3
    width, top = (width / 2 + 0.2, 0.42) if is_low else (width, 0.75)
    t.add(
        (0, width), (0, depth), (top - 0.04, top), wood, shape=DRUM if t.rng.random() < 0.2 else BOX
    )
    t.legs((0.1, width - 0.1), (0.08, depth - 0.08), top - 0.02, wood)
    t.litter((0.1, width - 0.1), (0.1, depth - 0.1), top, 5)
    paint = t.paint("cloth" if t.rng.random() < 0.6 else "wood")
    for left in np.arange(0.1, width - 0.45, 0.62) if not is_low else ():
        chair(t, left, -0.25, 1, paint)
        chair(t, left, depth + 0.25, -1, paint)


def desk(t: Thing) -> None:
    width, wood = t.rng.uniform(1.1, 2.6), t.paint("wood")
    t.add((0, width), (0, 0.7), (0.71, 0.75), wood)
    t.add((0, 0.42), (0, 0.66), (0, 0.71), t.paint("doors"))
    t.add((width - 0.04, width), (0, 0.66), (0, 0.71), wood)
    t.add(
        (width / 2 - 0.25, width / 2 + 0.25),
        (0.15, 0.19),
        (0.85, 1.2),
        t.paint("dark"),
        turn=t.rng.normal(0, 0.3),
    )
    t.litter((0.1, width - 0.1), (0.1, 0.6), 0.75, 12)
    t.litter((0.5, width), (0.1, 0.6), 0, 3)
    chair(t, width / 2, t.rng.uniform(0.9, 1.3), -1)


def cupboard(t: Thing) -> None:
    width = t.rng.uniform(0.5, 2.4)
    depth = t.rng.uniform(0.38, 0.62)
    top = t.rng.choice([0.5, 0.8, 0.9, 1.2, 1.9, 2.1])
    doors = t.paint("doors")
    t.add((0, width), (0, depth), (0.04, top), doors)
    t.add((-0.02, width + 0.02), (0, depth + 0.02), (top, top + 0.03), t.paint("wood"))
    t.litter((0.1, width - 0.1), (0.1, depth - 0.1), top + 0.03, 6)
    if top == 0.9 and t.rng.random() < 0.7:
        t.add((0, width), (0, 0.33), (1.45, 2.15), doors)
    elif top < 0.9 and t.rng.random() < 0.6:
        t.add(
            (0.1 * width, 0.1 * width + 0.9), (0.15, 0.2), (top + 0.1, top + 0.66), t.paint("dark")
        )


def shelves(t: Thing) -> None:
    width = t.rng.uniform(0.6, 2.2)
    rows = int(t.rng.integers(3, 7))
    wood = t.paint("wood")
    low = 0.34 * t.rng.choice([0, 0, 3]) * (rows < 5)
    t.add((0, width), (0, 0.26), (low, low + 0.34 * rows), t.paint("books"))
    for height in low + 0.34 * np.arange(rows + 1):
        t.add((0, width), (0, 0.32), (height, height + 0.03), wood)
    for left in np.linspace(-0.02, width, round(width / 0.8) + 1):
        t.add((left, left + 0.03), (0, 0.32), (low, low + 0.34 * rows), wood)


def oddment(t: Thing) -> None:
    kind = t.rng.integers(3)
    if kind == 0:
        t.lamp(0.2, 0.2, 0, t.rng.uniform(1.1, 1.5))
    elif kind == 1:
        t.add((0.1, 0.4), (0.1, 0.4), (0, 0.35), t.paint("any"), shape=DRUM)
        leaves, top = t.paint("leaves"), t.rng.uniform(0.8, 1.7)
        for x, y, z in t.rng.uniform([0, 0, 0.4], [0.45, 0.45, top], (16, 3)):
            t.add(
                (x - 0.14, x + 0.14),
                (y - 0.04, y + 0.04),
                (z, z + 0.16),
                leaves,
                shape=BALL,
                turn=9 * z,
            )
    else:
        t.add((0, 0.5), (0, 0.4), (0, t.rng.uniform(0.2, 0.7)), t.paint("any"), 0.05)
        t.litter((0, 0.9), (0, 0.6), 0, 5)


def picture(t: Thing) -> None:
    t.label, (width, height), low = (
        WALL,
        t.rng.uniform([0.25, 0.3], [1.4, 1]),
        t.rng.uniform(1, 1.5),
    )
    t.add((0, width), (0, 0.025), (low, low + height), t.paint("wood"))
    t.add((0.04, width - 0.04), (0, 0.03), (low + 0.04, low + height - 0.04), t.paint("art"))


def door(t: Thing, width: float, is_open: bool) -> None:
    t.label, wood = DOOR, t.paint("wood" if t.rng.random() < 0.5 else "white")
    for x, z in (
        ((-0.07, 0), (0, 2.1)),
        ((width, width + 0.07), (0, 2.1)),
        ((0, width), (2.03, 2.1)),
    ):
        t.add(x, (0, 0.035), z, wood)
    if not is_open:
        leaf = t.paint("doors" if t.rng.random() < 0.6 else "wood")
        t.materials[leaf][7] = width / t.rng.integers(1, 3)
        t.add((0.008, width - 0.008), (0, 0.02), (0.01, 2.02), leaf)
        t.add((0.05, 0.18), (0, 0.07), (1, 1.03), t.paint("dark"))
    elif t.rng.random() < 0.3:
        t.label = CLUTTER
        t.add((-0.04, 0), (0, min(width, 0.9)), (0, 2.02), t.paint("doors"))


def window(t: Thing, width: float, height: float) -> None:
    t.label, frame = WALL, t.paint("white" if t.rng.random() < 0.7 else "wood")
    low = t.rng.choice([0.1, 0.7, 0.9, 1])
    high = height - t.rng.uniform(0.15, 0.6)
    t.add((0, width), (0, 0.01), (low, high), t.paint("outside", t.rng.uniform(0.5, 3)))
    for left in np.linspace(-0.03, width - 0.03, t.rng.integers(2, 5)):
        t.add((left, left + 0.06), (0, 0.03), (low, high), frame)
    for level in np.linspace(low, high, t.rng.integers(2, 5)):
        t.add((-0.03, width + 0.03), (0, 0.03), (level - 0.025, level + 0.025), frame)
    if t.rng.random() < 0.55:
        cloth = t.paint("curtain", t.rng.choice([0, 0, 0.4]))
        drawn = t.rng.uniform(0, width / 2)
        for x in ((-0.35, drawn), (width - drawn, width + 0.35)):
            t.add(x, (0.03, 0.12), (0.03, min(high + 0.2, height)), cloth, 0.04)


# Each with its weight, and the chance that it stands against a wall.
STANDING = {
    bed: (2, 1),
    sofa: (3, 0.7),
    chair: (1.5, 0.3),
    chairs: (0.6, 0.3),
    table: (2.5, 0.1),
    desk: (2.5, 0.85),
    cupboard: (4, 0.97),
    shelves: (1.8, 1),
    oddment: (2.5, 0.8),
}
