"""Training examples: crops of generated sheets, with hints that are often absent or wrong."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from pf_cad.profile import Profile
from pf_cad.recognise.segmentation.raster import (
    LINE_ROLES,
    NO_HINT,
    PIXEL,
    REGIONS,
    VIEW_KINDS,
    Ink,
    bilinear,
    rasterise,
    samples_of,
)
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import Vocabulary
from pf_cad_training.data.sheets import UNJUDGED, DrawnSheet
from pf_cad_training.data.sheets.canvas import LAYERS, ROLES

PIXELS_A_POINT = 40  # on the lines of a crop, whose role is asked
SUPERSAMPLING = 3
UNHINTED_SHARE = 0.35  # of the crops, in which everything might as well be on one layer
TRUE_ROLES = np.array([LINE_ROLES.index(ROLES[layer]) for layer in LAYERS])
IS_FABRIC = LINE_ROLES.index("window") >= TRUE_ROLES
# Layers that offices often do not keep apart: the first is then hinted as the second is.
MIX_UPS = (
    ("window", "door", 0.2),
    ("window", "wall", 0.12),
    ("door", "wall", 0.07),
    ("door", "window", 0.05),
    ("stairs", "wall", 0.12),
    ("fittings", "wall", 0.05),
    ("hatch", "wall", 0.3),
    ("facade", "wall", 0.3),
    ("finish", "wall", 0.3),
    ("site", "wall", 0.08),
    ("partition", "door", 0.04),
    ("partition", "window", 0.03),
    ("notes", "wall", 0.04),
    ("overhead", "wall", 0.05),
    ("column", "furniture", 0.5),
    ("parapet", "furniture", 0.3),
)


@dataclass(frozen=True)
class Example:
    """A sheet, ready to be cropped."""

    ink: Ink
    layers: np.ndarray  # for each segment, an index into LAYERS
    views: np.ndarray  # and one into VIEW_KINDS
    regions: list[tuple[np.ndarray, str]]

    @classmethod
    def of(cls, drawn: DrawnSheet) -> "Example":
        """The example of a generated sheet."""
        strokes = drawn.drawing.strokes
        ink = Ink.of(Sheet.of(drawn.drawing, Vocabulary(Profile())), np.ones(len(strokes), bool))
        layers = np.array([LAYERS.index(stroke.layer) for stroke in strokes])[ink.strokes]
        views = np.array([VIEW_KINDS.index(view) for view in drawn.views])[ink.strokes]
        return cls(ink, layers, views, drawn.regions)


class Crop(NamedTuple):
    """The network's inputs, and then its targets."""

    image: np.ndarray
    corners: np.ndarray  # (4, points)
    shares: np.ndarray
    features: np.ndarray
    regions: np.ndarray  # (side, side)
    roles: np.ndarray  # (points,)
    views: np.ndarray


def crop_of(example: Example, side: int, rng: np.random.Generator) -> Crop:
    """A random square of so many pixels a side: scaled, perhaps turned, and lacking some layers."""
    shown = IS_FABRIC | (rng.random(len(LAYERS)) > rng.choice([0, 0.2, 0.6]))
    kept = shown[example.layers] | (example.views > 0)
    ink, layers, views = example.ink.where(kept), example.layers[kept], example.views[kept]
    ink = replace(ink, hints=_hints(rng)[layers], are_names=ink.are_names & (rng.random() < 0.8))
    interest = abs(ink.ends - ink.starts).clip(max=4) * np.where(IS_FABRIC[layers], 1, 0.1)
    interest *= np.where(views > 0, 0.6, 1)
    chosen = np.searchsorted(np.cumsum(interest), rng.random() * interest.sum())
    centre = ink.starts[chosen] + rng.random() * (ink.ends - ink.starts)[chosen]
    angle = rng.choice(
        [0, rng.normal(0, 0.03), np.pi / 2, rng.uniform(0, 7)], p=[0.72, 0.08, 0.05, 0.15]
    )
    turn, size = np.exp(complex(rng.normal(0, 0.13), angle)), complex(side, side) * PIXEL
    origin = centre + complex(*rng.normal(0, 1.0, 2)) - size / 2 / turn
    ink = ink.moved(origin, turn)
    near = np.flatnonzero(
        abs(ink.starts + ink.ends - size) < abs(size) + abs(ink.ends - ink.starts)
    )
    ink, layers, views = ink.where(near), layers[near], views[near]

    segment, points, lengths = samples_of(ink, size, 0.3)
    if not len(segment):
        return crop_of(example, side, rng)
    picked = rng.choice(
        len(segment), side**2 // PIXELS_A_POINT, p=lengths**0.7 / (lengths**0.7).sum()
    )
    segment = segment[picked]
    return Crop(
        rasterise(ink, (side, side)),
        *bilinear(points[picked] / (2 * PIXEL), (side // 2, side // 2)),
        ink.where(segment).features(),
        _painted(example.regions, origin, turn, side),
        TRUE_ROLES[layers[segment]],
        views[segment],
    )


def _hints(rng: np.random.Generator) -> np.ndarray:
    """What the name of each layer says that it holds."""
    if rng.random() < UNHINTED_SHARE:
        return np.full(len(LAYERS), NO_HINT)
    hints = np.where(rng.random(len(LAYERS)) < rng.choice([0.4, 0.8, 1]), TRUE_ROLES, NO_HINT)
    for layer, other, chance in MIX_UPS:
        if rng.random() < chance:
            hints[LAYERS.index(layer)] = hints[LAYERS.index(other)]
    is_wrong = rng.random(len(LAYERS)) < np.where(IS_FABRIC, 0.01, 0.025)
    return np.where(is_wrong, rng.integers(len(LINE_ROLES), size=len(LAYERS)), hints)


def _painted(
    regions: list[tuple[np.ndarray, str]], origin: complex, turn: complex, side: int
) -> np.ndarray:
    """The true region at the middle of each pixel."""
    image = Image.new("L", (side * SUPERSAMPLING,) * 2)
    draw, factor = ImageDraw.Draw(image), turn * SUPERSAMPLING / PIXEL
    for ring, region in regions:
        draw.polygon(
            ((ring - origin) * factor).view(float).tolist(), (*REGIONS, UNJUDGED).index(region)
        )
    middle = SUPERSAMPLING // 2
    return np.asarray(image)[middle::SUPERSAMPLING, middle::SUPERSAMPLING].astype(np.int64)
