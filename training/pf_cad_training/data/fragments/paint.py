"""Made-up paintings, and fragments that carry their part of one."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFilter

from pf_cad.geometry import as_complex, fit_rigid, polygon
from pf_cad_training.data.cases import Case
from pf_cad_training.data.fragments.puzzles import Fragments
from pf_cad_training.data.pictures.murals import FRAGMENT_SIDE, faded, mural

SIDE = 512  # pixels, along a puzzle's longer side


def painting(rng: np.random.Generator, side: int) -> Image.Image:
    """A random square picture: washes of colour under discs and strokes of every size."""
    wash = Image.fromarray(rng.integers(30, 230, (5, 5, 3), np.uint8))
    picture = wash.resize((side, side), Image.Resampling.BICUBIC)
    brush = ImageDraw.Draw(picture, "RGBA")
    for size in np.geomspace(0.25, 0.02, 70) * side:
        colour = (*rng.integers(256, size=3).tolist(), 170)
        x, y = rng.random(2) * side
        if rng.random() < 0.6:
            brush.circle((x, y), size, colour)
        else:
            brush.line([x, y, *(rng.random(2) * side)], colour, round(size / 5) + 1)
    return picture.filter(ImageFilter.GaussianBlur(side / 400))


def painted(case: Case, rng: np.random.Generator, is_mural: bool = False) -> Fragments:
    """The scattered pieces, each with its part of one painting, or of a mural that has faded."""
    shapes = [polygon(piece) for piece in case.truth]
    bounds = shapely.total_bounds(shapes)
    extent, size = max(bounds[2:] - bounds[:2]), shapely.area(shapes).mean() ** 0.5
    picture = (
        mural(rng, round(extent / size * FRAGMENT_SIDE), FRAGMENT_SIDE)
        if is_mural
        else painting(rng, SIDE)
    )
    pieces = []
    for piece, true in zip(case.survey.pieces, case.truth, strict=True):
        points = (np.array(true.outline) - bounds[[0, 3]]) * [1, -1] * picture.width / extent
        turn, _ = fit_rigid(as_complex(true.outline), as_complex(piece.outline))
        fade = partial(faded, rng=rng, degree=1.0) if is_mural else None
        pieces.append(replace(piece, picture=cut_from(picture, points, turn, fade)))
    return tuple(pieces)


def cut_from(
    picture: Image.Image,
    points: np.ndarray,
    turn: complex = 1,
    recolour: Callable[[np.ndarray], np.ndarray] | None = None,
) -> bytes:
    """A PNG of the part inside these pixel coordinates, turned counter-clockwise as seen."""
    turned = (points @ [1, 1j]) * np.conj(turn)
    corner = complex(turned.real.min(), turned.imag.min())
    spans = np.array([np.ptp(turned.real), np.ptp(turned.imag)])
    size = np.maximum(np.rint(spans), 1).astype(int)
    (across, down), start = spans / size * [turn, 1j * turn], corner * turn
    matrix = across.real, down.real, start.real, across.imag, down.imag, start.imag
    part = picture.transform(tuple(size), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    if recolour:
        part = Image.fromarray(recolour(np.asarray(part)).astype(np.uint8))
    mask, own = Image.new("L", part.size), turned - corner
    ImageDraw.Draw(mask).polygon(
        (np.c_[own.real, own.imag] * size / spans - 0.5).round().ravel().tolist(), 255
    )
    part.putalpha(mask)
    content = io.BytesIO()
    part.save(content, "png", compress_level=1)
    return content.getvalue()
