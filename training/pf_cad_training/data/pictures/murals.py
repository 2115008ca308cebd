"""Painted walls: panels and bands, borders that repeat, garlands and figures, and their decay.

Sizes are in units of a typical fragment's side, so that each holds a part of the design.
"""

import numpy as np
from PIL import Image, ImageDraw

from pf_cad_training.data.pictures.textures import Rng, blended, noise, some_colour

# Red and yellow ochres, a burnt one, green earth, a blue, a purple, black and white.
PIGMENTS = np.array(
    [
        *((170, 85, 70), (200, 155, 85), (125, 75, 60), (125, 140, 115)),
        *((115, 150, 160), (115, 85, 105), (60, 55, 55), (220, 215, 205)),
    ]
)
FRAGMENT_SIDE = 100  # pixels, at which a mural is about twice as fine as patches see it
PLASTER, DIRT = np.array((195, 190, 182)), np.array((135, 125, 110))


class Painter:
    """Paints one wall. `unit` is the side of a fragment, in pixels."""

    def __init__(self, rng: Rng, side: int, unit: float) -> None:
        self.rng, self.side, self.unit = rng, side, unit
        self.palette = [self._pigment() for _ in range(rng.integers(2, 6))]
        self.ground = self._pigment() if rng.random() < 0.3 else PLASTER + rng.normal(0, 4, 3)
        self.picture = Image.new("RGB", (side, side), self._ink(self.ground)[:3])
        self.brush = ImageDraw.Draw(self.picture, "RGBA")

    def _pigment(self) -> np.ndarray:
        if self.rng.random() < 0.2:
            return some_colour(self.rng)
        return self.rng.choice(PIGMENTS) + self.rng.normal(0, 10, 3)

    def _ink(self, colour: np.ndarray | None = None) -> tuple[int, ...]:
        colour = self.palette[self.rng.integers(len(self.palette))] if colour is None else colour
        return (*colour.clip(0, 255).astype(int).tolist(), int(self.rng.uniform(130, 255)))

    def _somewhere(self) -> complex:
        return complex(*self.rng.random(2)) * self.side

    def _line(self, points: np.ndarray, ink: tuple[int, ...], width: float) -> None:
        self.brush.line(
            points.astype(complex).view(float).tolist(), ink, int(width * self.unit) + 1
        )

    def _blob(self, middle: complex, axis: complex, slimness: float, ink: tuple[int, ...]) -> None:
        ring = np.exp(np.linspace(0, 2j * np.pi, 10, endpoint=False))
        ring = middle + axis * (ring.real + 1j * slimness * ring.imag)
        self.brush.polygon(ring.view(float).tolist(), ink)

    def band(self, way: complex) -> None:
        """Stripes side by side in this direction, some of which hold an ornament."""
        rng, origin = self.rng, self._somewhere()
        ends = np.array([-1.5, 1.5]) * self.side
        if rng.random() < 0.3:  # it ends at the corner of a panel
            ends[rng.integers(2)] = 0
        for _ in range(rng.integers(1, 6)):
            width = min(rng.lognormal(-2.4, 1.1), 1.5)
            origin += 0.5j * way * width * self.unit
            self._line(origin + way * ends, self._ink(), width)
            if 0.15 < width < 0.7 and rng.random() < 0.5:
                self._ornament(origin + way * ends[0], way, np.ptp(ends), width * self.unit)
            origin += (
                1j * way * self.unit * (width / 2 + rng.choice([0, 1]) * rng.lognormal(-2.6, 0.8))
            )

    def _ornament(self, start: complex, way: complex, length: float, width: float) -> None:
        """A border that repeats: a guilloche, or a motif of a few dabs."""
        rng, ink, period = self.rng, self._ink(), width * self.rng.uniform(0.6, 2)
        if rng.random() < 0.35:
            along = np.arange(0, length, period / 8)
            for sign in (1, -1)[: rng.integers(1, 3)]:
                wave = 0.35j * sign * width * np.sin(np.pi * along / period)
                self._line(start + way * (along + wave), ink, 0.15 * width / self.unit)
            return
        dabs = rng.normal(0, 0.2, (rng.integers(1, 6), 4)).view(complex) * width
        for middle in start + way * np.arange(0, length, period):
            if 0 < middle.real < self.side and 0 < middle.imag < self.side:
                for place, axis in dabs.tolist():
                    self._blob(middle + way * place, way * axis, 0.5, ink)

    def garland(self) -> None:
        """An arc or a tendril, at times with leaves."""
        rng, ink = self.rng, self._ink()
        bends = rng.normal(0, 0.08) + rng.normal(0, rng.choice([0, 0.05]), 40).cumsum() / 2
        points = np.exp(1j * (bends.cumsum() + rng.uniform(0, 7))).cumsum() * 0.1 * self.unit
        points += self._somewhere() - points.mean()
        self._line(points, ink, rng.lognormal(-3.1, 0.5))
        for point in points[:: rng.integers(1, 4)] if rng.random() < 0.35 else ():
            axis = complex(*rng.normal(0, 0.06, 2)) * self.unit
            self._blob(point + axis, axis, 0.45, ink)

    def figure(self) -> None:
        """A cluster of dabs, from a flower to a figure or a field of pattern."""
        rng, middle = self.rng, self._somewhere()
        size, inks = rng.lognormal(-1.3, 0.8) * self.unit, [self._ink(), self._ink()]
        dabs = np.sort(rng.lognormal(0, 0.6, int(6 + 60 * size / self.unit)))[::-1]
        for dab in (dabs * min(size / 3, rng.uniform(0.04, 0.2) * self.unit)).tolist():
            place = middle + complex(*rng.normal(0, size / 2, 2))
            ink = inks[rng.geometric(0.7) % 2]
            self._blob(place, dab * np.exp(7j * rng.random()), rng.uniform(0.15, 0.9), ink)


def mural(rng: Rng, side: int, unit: float) -> Image.Image:
    """A square picture of a wall that has flaked, faded and been stained."""
    painter, across = Painter(rng, side, unit), side / unit
    way = np.exp(2j * np.pi * rng.random())
    for _ in range(rng.poisson(across * rng.uniform(0.2, 0.9))):
        painter.band(way * rng.choice([1, 1j, np.exp(7j * rng.random())], p=[0.55, 0.38, 0.07]))
    for draw, most in ((painter.garland, 0.15), (painter.figure, 0.5)):
        for _ in range(rng.poisson(across**2 * most * rng.random() ** 2)):
            draw()
    paint = np.asarray(painter.picture, np.float32)
    flakes = noise(rng, side, rng.uniform(0.7, 1.4)) - rng.uniform(0.3, 2.5)
    fading = rng.uniform(0, 0.6) + noise(rng, side, 1.8, longest=3 * unit) * rng.uniform(0, 0.2)
    paint = blended(paint, PLASTER.astype(np.float32), np.maximum(1.5 * flakes, fading))
    stains = noise(rng, side, rng.uniform(1, 1.7), longest=2 * unit) - rng.uniform(0, 2)
    dirt = (DIRT + rng.normal(0, 8, 3) + rng.normal(0, 25)).astype(np.float32)
    paint = blended(paint, dirt, np.minimum(stains * rng.uniform(0, 0.5), 0.7))
    grain = noise(rng, side, rng.uniform(0.5, 1.1), rng.choice([1, 1, 2])) * rng.uniform(
        0.008, 0.045
    )
    return Image.fromarray((paint * (1 + grain[..., None])).clip(0, 255).astype(np.uint8))


def faded(pixels: np.ndarray, rng: Rng, degree: float, shape: tuple[int, ...] = ()) -> np.ndarray:
    """RGB pixels as one fragment keeps them, since each has lain in its own soil.

    `degree` is 1 for excavated ones. With a `shape`, there is a fragment for each of its places.
    """
    degrees = degree * rng.lognormal(-0.2, 0.7, (*shape, 1))
    contrast = np.exp(0.15 * degrees * rng.normal(size=(*shape, 1)))
    tint = degrees * (rng.normal(0, 7, (*shape, 1)) + rng.normal(0, 1.6, (*shape, 3)))
    offset = (PLASTER * (1 - contrast) + tint).astype(np.float32)
    return (pixels * contrast.astype(np.float32) + offset).clip(0, 255)
