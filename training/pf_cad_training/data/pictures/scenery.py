"""Pictures with the statistics of outdoor photographs: surfaces that hide each other, in light."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from pf_cad_training.data.pictures import textures
from pf_cad_training.data.pictures.textures import Rng, blended, noise, overlaid


def scenery(rng: Rng, side: int) -> Image.Image:
    """A square picture of several surfaces, with branches and leaves before them."""
    picture = textures.wash(rng, side) if rng.random() < 0.6 else _surface(rng, side)
    for _ in range(rng.integers(1, 5)):
        picture = blended(picture, _surface(rng, side), _region(rng, side))
        if rng.random() < 0.1:  # what lies behind is out of focus
            blur = ImageFilter.GaussianBlur(rng.uniform(1, 5))
            picture = np.asarray(_as_image(picture).filter(blur), np.float32)
    if rng.random() < 0.35:
        picture = overlaid(picture, _branches(rng, side))
    if rng.random() < 0.35:
        picture = overlaid(picture, textures.leaves(rng, side, rng.uniform(0.02, 0.4)))
    light = noise(rng, side, rng.uniform(1.6, 2.6))
    light = np.tanh(5 * light) if rng.random() < 0.2 else light  # shadows have edges
    picture = picture * np.exp(light * rng.uniform(0, 0.2))[..., None]
    return _as_image(picture).filter(ImageFilter.GaussianBlur(rng.uniform(0.2, 0.8)))


def _as_image(picture: np.ndarray) -> Image.Image:
    return Image.fromarray((picture + 0.5).clip(0, 255).astype(np.uint8))


def _surface(rng: Rng, side: int) -> np.ndarray:
    kind = rng.choice(["wash", "mottle", "leaves", "masonry"], p=[0.12, 0.33, 0.38, 0.17])
    if kind == "wash":
        return textures.wash(rng, side)
    if kind == "mottle":
        return textures.mottle(rng, side)
    if kind == "masonry":
        picture = textures.masonry(rng, side)
    else:
        picture = overlaid(
            textures.mottle(rng, side) * rng.uniform(0.3, 1), textures.leaves(rng, side)
        )
    grain = noise(rng, side, rng.uniform(0.8, 1.6)) * rng.lognormal(-2.3, 0.7)
    return picture * np.exp(grain)[..., None]


def _region(rng: Rng, side: int) -> np.ndarray:
    """How much of each pixel a surface covers: below a skyline, in blobs, or in a polygon."""
    steps = np.linspace(-1, 1, side, dtype=np.float32)
    places, kind = steps + 1j * steps[:, None], rng.random()
    if kind < 0.35:
        depths = (places * np.exp(1j * textures.some_angle(rng))).real * rng.choice([-1, 1])
        depths = depths - rng.uniform(-0.3, 0.7)
    elif kind < 0.65:
        depths = 0.25 * (noise(rng, side, rng.uniform(2, 3.5)) - rng.uniform(0, 0.8))
    else:
        local = (places - complex(*rng.uniform(-1, 1, 2))) * np.exp(1j * textures.some_angle(rng))
        width, height = rng.uniform(0.1, 1, 2)
        depths = np.minimum(width - abs(local.real), height - abs(local.imag))
    if rng.random() < 0.6:
        depths = depths + noise(rng, side, rng.uniform(1.2, 2)) * rng.lognormal(-3, 0.9)
    return 0.5 + depths * side / 2 / rng.choice([1, 1, 1, 3, 15])


def _branches(rng: Rng, side: int) -> Image.Image:
    """Lines that wander and taper, as trunks, twigs and wires do."""
    side *= textures.OVERSAMPLING
    picture = Image.new("RGBA", (side, side))
    brush, colour = ImageDraw.Draw(picture), textures.some_colour(rng)
    heading, spread, wander = textures.some_angle(rng), rng.uniform(0, 1), rng.uniform(0, 0.2)
    for _ in range(int(rng.lognormal(2.8, 1)) + 1):
        angles = heading + rng.normal(0, spread) + rng.normal(0, wander, 14).cumsum()
        points = (np.exp(1j * angles) * side * rng.uniform(0.01, 0.08)).cumsum()
        points += complex(*rng.random(2)) * side - points.mean()
        shade = (colour * rng.lognormal(0, 0.3)).clip(0, 255).astype(int).tolist()
        brush.line(
            points.view(float).tolist(), (*shade, 255), int(rng.lognormal(1.3, 0.8)) + 1, "curve"
        )
    return picture.reduce(textures.OVERSAMPLING)
