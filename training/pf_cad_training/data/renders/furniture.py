"""Furniture and fittings, built from boxes, ellipsoids and cylinders.

Lengths are in metres. An item's x runs along its back, its y out from that, and its z up.
"""

from dataclasses import dataclass, field

import numpy as np

from pf_cad_training.data.renders.materials import PATTERN_SIZE, material
from pf_cad_training.data.renders.raycast import BOX, CLUTTER, CYLINDER, DOOR, ELLIPSOID, WALL

Span = tuple[float, float]


@dataclass
class Item:
    """One piece of furniture or one fitting, as solids in its own axes."""

    rng: np.random.Generator
    materials: list[list[float]]  # the scene's, to which it adds
    label: int = CLUTTER
    solids: list[list[float]] = field(default_factory=list)

    def paint(self, use: str, glow: float = 0.0) -> int:
        """Add a random material for this use to the scene, and return its index."""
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
        """Add a solid that fills these spans, and is then turned about its own upright axis."""
        centre = [sum(s) / 2 for s in (x, y, z)]
        half = [abs(s[1] - s[0]) / 2 + 1e-4 for s in (x, y, z)]
        self.solids.append(
            [shape, *centre, *half, np.cos(turn), np.sin(turn), rounding, paint, self.label]
        )

    def legs(self, x: Span, y: Span, top: float, paint: int, size: float = 0.045) -> None:
        """Add four legs, in the corners of these spans."""
        for left in (x[0], x[1] - size):
            for back in (y[0], y[1] - size):
                self.add((left, left + size), (back, back + size), (0, top), paint)

    def scatter_objects(self, x: Span, y: Span, z: float, most: int) -> None:
        """Add up to `most` small objects, on a surface at the height `z`."""
        for _ in range(self.rng.integers(most + 1)):
            a, b = self.rng.uniform(*np.transpose([x, y]))
            size = self.rng.lognormal(-2.4, 0.5, 3)
            height = 2 * size[2] * self.rng.choice([0.1, 1, 1.5])
            shape = int(self.rng.choice([BOX, BOX, ELLIPSOID, CYLINDER]))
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
        """Add a lamp that stands at this point, with its shade at `height` above that."""
        self.add(
            (x - 0.02, x + 0.02),
            (y - 0.02, y + 0.02),
            (z, z + height),
            self.paint("wood"),
            shape=CYLINDER,
        )
        shade = self.paint("white", self.rng.choice([0, 1.5]))
        self.add(
            (x - 0.15, x + 0.15),
            (y - 0.15, y + 0.15),
            (z + height, z + height + 0.24),
            shade,
            shape=CYLINDER,
        )


def bed(item: Item) -> None:
    """Build a bed with pillows, and often with bedside tables."""
    width, length, top = item.rng.uniform([1, 1.9, 0.45], [2, 2.15, 0.7])
    wood, cover, sheet = item.paint("wood"), item.paint("cloth"), item.paint("white")
    item.add((-0.05, width + 0.05), (0, 0.08), (0, top + item.rng.uniform(0.3, 0.8)), wood, 0.02)
    item.add((0.03, width - 0.03), (0, length - 0.03), (0, 0.3), item.paint("wood"))
    item.add((0, width), (0.08, length), (item.rng.uniform(0.02, 0.3), top), cover, 0.15)
    if item.rng.random() < 0.6:
        start = item.rng.uniform(0.6, 1.4)
        item.add(
            (-0.02, width + 0.02),
            (start, start + 0.5),
            (0.2, top + 0.02),
            item.paint("cloth"),
            0.12,
        )
    for left in np.arange(0.03, width - 0.5, width / 2):
        item.add(
            (left, left + max(width / 2 - 0.05, 0.6)),
            (0.06, 0.52),
            (top - 0.06, top + item.rng.uniform(0.16, 0.4)),
            sheet,
            shape=ELLIPSOID,
        )
    if item.rng.random() < 0.7:
        for left in (-0.55, width + 0.1):
            item.add((left, left + 0.45), (0, 0.4), (0, 0.55), wood)
            item.lamp(left + 0.22, 0.2, 0.55, 0.3)


def sofa(item: Item) -> None:
    """Build a sofa of one to three seats."""
    seats = int(item.rng.integers(1, 4))
    cloth = item.paint("cloth")
    back = item.rng.uniform(0.7, 1)
    width = 0.65 * seats + 0.4
    item.add((0, width), (0, 0.85), (0.06, 0.32), cloth, 0.05)
    for left in (0, width - 0.2):
        item.add((left, left + 0.2), (0, 0.9), (0.06, 0.62), cloth, 0.1)
    for left in 0.2 + 0.65 * np.arange(seats):
        item.add((left, left + 0.65), (0.2, 0.92), (0.3, 0.47), cloth, 0.08)
        item.add((left, left + 0.65), (0, 0.3), (0.3, back), cloth, 0.14)
        if item.rng.random() < 0.5:
            item.add(
                (left, left + 0.48),
                (0.25, 0.47),
                (0.42, 0.88),
                item.paint("cloth"),
                shape=ELLIPSOID,
                turn=item.rng.normal(0, 0.4),
            )


def chair(
    item: Item, x: float = 0.0, y: float = 0.0, facing: int = 1, paint: int | None = None
) -> None:
    """Build a chair with its back at `y`, which faces up that axis (1) or down it (-1)."""
    paint = paint or item.paint("cloth" if item.rng.random() < 0.6 else "wood")
    back = (y, y + 0.06 * facing)
    depth = min(y, y + 0.45 * facing), max(y, y + 0.45 * facing)
    item.legs((x, x + 0.45), depth, 0.43, paint, 0.035)
    item.add((x, x + 0.45), depth, (0.41, 0.48), paint, 0.03)
    item.add((x, x + 0.45), back, (0.48 + 0.12 * (paint % 2), 0.92), paint, 0.03)


def chairs(item: Item) -> None:
    """Build a row of chairs."""
    paint = item.paint("cloth")
    for left in range(item.rng.integers(2, 7)):
        chair(item, 0.55 * left, 0, 1, paint)


def table(item: Item) -> None:
    """Build a coffee table, or a dining table with chairs."""
    width, depth = item.rng.uniform([0.8, 0.6], [2.6, 1.2])
    wood = item.paint("wood")
    is_low = item.rng.random() < 0.3
    width, top = (width / 2 + 0.2, 0.42) if is_low else (width, 0.75)
    item.add(
        (0, width),
        (0, depth),
        (top - 0.04, top),
        wood,
        shape=CYLINDER if item.rng.random() < 0.2 else BOX,
    )
    item.legs((0.1, width - 0.1), (0.08, depth - 0.08), top - 0.02, wood)
    item.scatter_objects((0.1, width - 0.1), (0.1, depth - 0.1), top, 5)
    paint = item.paint("cloth" if item.rng.random() < 0.6 else "wood")
    if is_low:
        return
    for left in np.arange(0.1, width - 0.45, 0.62):
        chair(item, left, -0.25, 1, paint)
        chair(item, left, depth + 0.25, -1, paint)


def desk(item: Item) -> None:
    """Build a desk with drawers, a screen and a chair."""
    width, wood = item.rng.uniform(1.1, 2.6), item.paint("wood")
    item.add((0, width), (0, 0.7), (0.71, 0.75), wood)
    item.add((0, 0.42), (0, 0.66), (0, 0.71), item.paint("doors"))
    item.add((width - 0.04, width), (0, 0.66), (0, 0.71), wood)
    item.add(
        (width / 2 - 0.25, width / 2 + 0.25),
        (0.15, 0.19),
        (0.85, 1.2),
        item.paint("dark"),
        turn=item.rng.normal(0, 0.3),
    )
    item.scatter_objects((0.1, width - 0.1), (0.1, 0.6), 0.75, 12)
    item.scatter_objects((0.5, width), (0.1, 0.6), 0, 3)
    chair(item, width / 2, item.rng.uniform(0.9, 1.3), -1)


def cupboard(item: Item) -> None:
    """Build a cupboard, which may have wall units or a television above it."""
    width = item.rng.uniform(0.5, 2.4)
    depth = item.rng.uniform(0.38, 0.62)
    top = item.rng.choice([0.5, 0.8, 0.9, 1.2, 1.9, 2.1])
    doors = item.paint("doors")
    item.add((0, width), (0, depth), (0.04, top), doors)
    item.add((-0.02, width + 0.02), (0, depth + 0.02), (top, top + 0.03), item.paint("wood"))
    item.scatter_objects((0.1, width - 0.1), (0.1, depth - 0.1), top + 0.03, 6)
    if top == 0.9 and item.rng.random() < 0.7:
        item.add((0, width), (0, 0.33), (1.45, 2.15), doors)
    elif top < 0.9 and item.rng.random() < 0.6:
        item.add(
            (0.1 * width, 0.1 * width + 0.9),
            (0.15, 0.2),
            (top + 0.1, top + 0.66),
            item.paint("dark"),
        )


def shelves(item: Item) -> None:
    """Build shelves of books."""
    width = item.rng.uniform(0.6, 2.2)
    rows = int(item.rng.integers(3, 7))
    wood = item.paint("wood")
    low = 0.34 * item.rng.choice([0, 0, 3])
    if rows >= 5:  # too tall to hang on a wall
        low = 0.0
    item.add((0, width), (0, 0.26), (low, low + 0.34 * rows), item.paint("books"))
    for height in low + 0.34 * np.arange(rows + 1):
        item.add((0, width), (0, 0.32), (height, height + 0.03), wood)
    for left in np.linspace(-0.02, width, round(width / 0.8) + 1):
        item.add((left, left + 0.03), (0, 0.32), (low, low + 0.34 * rows), wood)


def small_item(item: Item) -> None:
    """Build a floor lamp, a potted plant or a heap of things."""
    kind = item.rng.integers(3)
    if kind == 0:
        item.lamp(0.2, 0.2, 0, item.rng.uniform(1.1, 1.5))
    elif kind == 1:
        item.add((0.1, 0.4), (0.1, 0.4), (0, 0.35), item.paint("any"), shape=CYLINDER)
        leaves, top = item.paint("leaves"), item.rng.uniform(0.8, 1.7)
        for x, y, z in item.rng.uniform([0, 0, 0.4], [0.45, 0.45, top], (16, 3)):
            item.add(
                (x - 0.14, x + 0.14),
                (y - 0.04, y + 0.04),
                (z, z + 0.16),
                leaves,
                shape=ELLIPSOID,
                turn=9 * z,
            )
    else:
        item.add((0, 0.5), (0, 0.4), (0, item.rng.uniform(0.2, 0.7)), item.paint("any"), 0.05)
        item.scatter_objects((0, 0.9), (0, 0.6), 0, 5)


def picture(item: Item) -> None:
    """Build a framed picture, which is labelled as wall."""
    item.label = WALL
    width, height = item.rng.uniform([0.25, 0.3], [1.4, 1])
    low = item.rng.uniform(1, 1.5)
    item.add((0, width), (0, 0.025), (low, low + height), item.paint("wood"))
    item.add((0.04, width - 0.04), (0, 0.03), (low + 0.04, low + height - 0.04), item.paint("art"))


def door(item: Item, width: float, is_open: bool) -> None:
    """Build a door's frame, with its leaf shut, swung open or out of sight."""
    item.label, wood = DOOR, item.paint("wood" if item.rng.random() < 0.5 else "white")
    for x, z in (
        ((-0.07, 0), (0, 2.1)),
        ((width, width + 0.07), (0, 2.1)),
        ((0, width), (2.03, 2.1)),
    ):
        item.add(x, (0, 0.035), z, wood)
    if not is_open:
        leaf = item.paint("doors" if item.rng.random() < 0.6 else "wood")
        item.materials[leaf][PATTERN_SIZE] = width / item.rng.integers(1, 3)
        item.add((0.008, width - 0.008), (0, 0.02), (0.01, 2.02), leaf)
        item.add((0.05, 0.18), (0, 0.07), (1, 1.03), item.paint("dark"))
    elif item.rng.random() < 0.3:
        item.label = CLUTTER
        item.add((-0.04, 0), (0, min(width, 0.9)), (0, 2.02), item.paint("doors"))


def window(item: Item, width: float, height: float) -> None:
    """Build a window in a room of this height, often with curtains."""
    item.label, frame = WALL, item.paint("white" if item.rng.random() < 0.7 else "wood")
    low = item.rng.choice([0.1, 0.7, 0.9, 1])
    high = height - item.rng.uniform(0.15, 0.6)
    item.add((0, width), (0, 0.01), (low, high), item.paint("outside", item.rng.uniform(0.5, 3)))
    for left in np.linspace(-0.03, width - 0.03, item.rng.integers(2, 5)):
        item.add((left, left + 0.06), (0, 0.03), (low, high), frame)
    for level in np.linspace(low, high, item.rng.integers(2, 5)):
        item.add((-0.03, width + 0.03), (0, 0.03), (level - 0.025, level + 0.025), frame)
    if item.rng.random() < 0.55:
        cloth = item.paint("curtain", item.rng.choice([0, 0, 0.4]))
        drawn = item.rng.uniform(0, width / 2)
        for x in ((-0.35, drawn), (width - drawn, width + 0.35)):
            item.add(x, (0.03, 0.12), (0.03, min(high + 0.2, height)), cloth, 0.04)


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
    small_item: (2.5, 0.8),
}
