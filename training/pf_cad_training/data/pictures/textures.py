"""Surfaces for made-up pictures. Each is (side, side, RGB) floats, from about 0 to 255."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import fft

from pf_cad.imaging.continuation import TO_YCC

Rng = np.random.Generator

FROM_YCC = np.linalg.inv(TO_YCC)
OVERSAMPLING = 2  # of what is drawn, so that its edges are smooth


def noise(
    rng: Rng, side: int, slope: float, stretch: float = 1.0, longest: float = 1e3
) -> np.ndarray:
    """Fractal noise of unit variance, whose amplitude falls as the frequency to this power.

    It is stretched along a random direction, and has little that is longer than so many pixels.
    """
    waves = (fft.rfftfreq(side) + 1j * fft.fftfreq(side)[:, None]).astype(np.complex64)
    waves *= np.complex64(np.exp(1j * some_angle(rng)))
    squares = (waves.real * stretch) ** 2 + waves.imag**2 + min(longest, side) ** -2.0
    spectrum = rng.standard_normal((*waves.shape, 2), np.float32).view(np.complex64)[..., 0]
    spectrum[0, 0] = 0
    values = fft.irfft2(spectrum * squares ** np.float32(-slope / 2), (side, side))
    return values / values.std()


def some_angle(rng: Rng) -> float:
    """An angle that is often about level or upright."""
    if rng.random() < 0.5:
        return rng.uniform(0, np.pi)
    return rng.integers(2) * np.pi / 2 + rng.normal(0, 0.08)


def some_colour(rng: Rng) -> np.ndarray:
    """A colour as photographs have them: of any brightness, and seldom vivid."""
    luma = rng.uniform(15, 235)
    warm_to_cool = rng.normal(-0.3, 1) * np.array([0.8, -0.6]) + rng.normal(0, 0.5, 2)
    chroma = warm_to_cool * rng.choice([4, 12, 30]) * min(luma / 80, 1)
    return (np.r_[luma, chroma] @ FROM_YCC).clip(0, 255).astype(np.float32)


def wash(rng: Rng, side: int) -> np.ndarray:
    """A smooth surface, such as sky or plaster, at times with clouds."""
    colour, steps = some_colour(rng), np.linspace(-1, 1, side, dtype=np.float32)
    ramp = steps * rng.normal() + steps[:, None] * rng.normal()
    ramp += noise(rng, side, rng.uniform(1.8, 3)) * rng.uniform(0, 0.6)
    picture = colour + ramp[..., None] * (rng.normal(0, 12) + rng.normal(0, 4, 3)).astype("f4")
    if rng.random() < 0.5:
        clouds = noise(rng, side, rng.uniform(1.4, 2.1), rng.uniform(1, 4)) - rng.uniform(-0.5, 1)
        picture = blended(picture, some_colour(rng) / 2 + 120, clouds * rng.uniform(0.3, 1.5))
    return picture


def mottle(rng: Rng, side: int) -> np.ndarray:
    """A rough surface, such as rock, bark or water."""
    stretch = float(np.exp(rng.exponential(0.7)))
    grain = noise(rng, side, rng.uniform(0.7, 1.7), stretch, rng.choice([12, 40, 400]))
    if rng.random() < 0.4:
        grain = abs(grain) * rng.choice([-1.5, 1.5])
        grain -= grain.mean()
    patches = noise(rng, side, rng.uniform(1.1, 2)) + rng.normal(0, 0.5) * grain
    base = blended(some_colour(rng), some_colour(rng), 0.5 + patches * rng.lognormal(-1.5, 0.9))
    return base * np.exp(grain * rng.lognormal(-1.9, 0.7))[..., None].clip(max=3)


def leaves(rng: Rng, side: int, cover: float = 2.0) -> Image.Image:
    """Dead leaves (Matheron, 1975) on a clear ground: shapes of every size that hide each other.

    They are blobs, shards or strokes, as in foliage, pebbles or grass.
    """
    side *= OVERSAMPLING
    picture = Image.new("RGBA", (side, side))
    least = side / 150 * rng.lognormal(0.2, 0.6)
    sizes = (least * rng.random(3000) ** -0.5).clip(max=least * rng.uniform(2, 14))
    slimness, corners = 1 / (1 + rng.exponential(2.5)), rng.choice([3, 5, 10])
    sizes /= slimness**0.6
    sizes = sizes[(2.5 * slimness * sizes**2).cumsum() < cover * side**2 + sizes[0] ** 2 * 3]
    count = len(sizes)
    rings = np.exp(2j * np.pi * np.arange(corners) / corners) * rng.lognormal(
        0, 0.15, (count, corners)
    )
    angles = some_angle(rng) + rng.normal(0, rng.choice([0.1, 0.4, 3]), count)
    rings = (rings.real + 1j * slimness * rings.imag) * (sizes * np.exp(1j * angles))[:, None]
    rings += rng.random((count, 2)).view(complex) * side
    palette = np.array([some_colour(rng) for _ in range(rng.integers(1, 5))])
    colours = palette[rng.geometric(0.6, count) % len(palette)] + rng.normal(0, 4, (count, 3))
    colours *= rng.lognormal(0, rng.uniform(0.1, 0.6), (count, 1))
    brush = ImageDraw.Draw(picture)
    for ring, colour in zip(
        rings.view(float).tolist(), colours.clip(0, 255).astype(int).tolist(), strict=True
    ):
        brush.polygon(ring, (*colour, 255))
    return picture.reduce(OVERSAMPLING)


def masonry(rng: Rng, side: int) -> np.ndarray:
    """A built surface in perspective: stripes, boards, bricks or windows."""
    steps = np.linspace(-1, 1, side, dtype=np.float32)
    places = (steps + 1j * steps[:, None]) * np.complex64(np.exp(1j * some_angle(rng)))
    places = places / (
        1.6 + rng.uniform(-0.5, 0.5) * places.real + rng.normal(0, 0.1) * places.imag
    )
    picture, rows = np.broadcast_to(some_colour(rng), (side, side, 3)), np.float32(0)
    for along in (places.imag, places.real)[: rng.integers(1, 3)]:
        period = rng.lognormal(3, 0.8) + 4  # pixels
        phases = along * np.float32(0.8 * side / period) + rows * rng.choice([0, 0.5]).item()
        rows = np.floor(phases)
        shades = rng.lognormal(0, rng.uniform(0, 0.25), 64).astype(np.float32)
        picture = picture * shades[rows.astype(int) % 64, None]
        is_line = (rng.uniform(0.03, 0.25) - abs(phases - rows - 0.5)) * period + 0.5
        picture = blended(picture, some_colour(rng), is_line)
    return picture


def blended(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    """One picture or colour over another, by a share for each pixel that is cut off at 0 and 1."""
    return under + (over - under) * share.clip(0, 1).astype(np.float32)[..., None]


def overlaid(under: np.ndarray, layer: Image.Image) -> np.ndarray:
    """A picture with an RGBA layer on it."""
    pixels = np.asarray(layer, np.float32)
    return blended(under, pixels[..., :3], pixels[..., 3] / 255)
