"""The mosaic: the pictures of arranged fragments, composited into one image."""

import cmath
import io
import math
from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image, ImageDraw

from pf_cad.geometry import as_complex, as_pairs, polygon
from pf_cad.imaging.colour import bleed_colours, pixels_of
from pf_cad.imaging.files import with_seal
from pf_cad.limits import MOST_PIXELS
from pf_cad.model import METRES_PER_UNIT, Arrangement, Piece, Pose, Survey
from pf_cad.overlay.items import COLOURS, Item, Line

Bounds = tuple[float, float, float, float]  # left, bottom, right and top, in metres

BLANK_COLOUR = (235, 235, 235, 255)  # of a piece without a picture
BLEED = 0.6  # pixels; neighbours overlap by this much, so that no hairline shows between them
TILE_INSET = 0.01  # pixels, so that rounding does not add a row to a tile
PADDING = 2  # pixels round a picture, as far as bicubic resampling reaches
LINE_WIDTHS_ACROSS = 500  # an image is this many times as wide as a review mark's line


def mosaic(survey: Survey, arrangement: Arrangement) -> tuple[Image.Image, Bounds]:
    """The composite image of the arranged pieces, and the bounds that it covers.

    It has the resolution of the sharpest piece, and is transparent where there is none.
    """
    placed = arrangement.placed(survey)
    left, bottom, right, top = shapely.total_bounds([polygon(piece) for piece in placed]).tolist()
    pixel = min(_pixel_size(piece) for piece in survey.pieces if piece.picture)
    pixel = max(pixel, ((right - left) * (top - bottom) / MOST_PIXELS) ** 0.5)
    size = math.ceil((right - left) / pixel - 1e-6), math.ceil((top - bottom) / pixel - 1e-6)
    image, corner = Image.new("RGBA", size), complex(left, top)
    for piece, moved, placement in zip(survey.pieces, placed, arrangement.placements, strict=True):
        shape = polygon(moved)
        is_tile = shape.area > 0.999999 * shape.envelope.area  # and keeps its pixels as they are
        shape = shape.buffer((-TILE_INSET if is_tile else BLEED) * pixel, 1)
        points = (as_complex(shapely.get_coordinates(shape.exterior)) - corner).conj() / pixel
        x, y = np.floor(as_pairs(points).min(0)).astype(int).tolist()
        far_x, far_y = np.ceil(as_pairs(points).max(0)).astype(int).tolist()
        box, origin = (far_x - x, far_y - y), corner + complex(x, -y) * pixel
        mask = Image.new("L", box)
        ImageDraw.Draw(mask).polygon(
            as_pairs(points - complex(x + 0.5, y + 0.5)).round().ravel().tolist(), 255
        )
        paint = (
            _warped_picture(piece, placement.pose, origin, pixel, box)
            if piece.picture
            else BLANK_COLOUR
        )
        image.paste(paint, (x, y, far_x, far_y), None if is_tile else mask)
    return image, (left, top - size[1] * pixel, left + size[0] * pixel, top)


def mosaic_png(survey: Survey, arrangement: Arrangement, marks: Sequence[Item]) -> bytes:
    """The mosaic as a PNG. Of the overlay's `marks` it shows only the lines, such as frames."""
    image, (left, _, right, top) = mosaic(survey, arrangement)
    pixel, content = (right - left) / image.width, io.BytesIO()
    for mark in (mark for mark in marks if isinstance(mark, Line)):
        points = (as_complex([*mark.points, mark.points[0]]) - complex(left, top)).conj() / pixel
        width = max(image.width // LINE_WIDTHS_ACROSS, 1)
        ImageDraw.Draw(image).line(as_pairs(points).ravel().tolist(), COLOURS[mark.layer], width)
    image.save(content, "png", dpi=(METRES_PER_UNIT["in"] / pixel,) * 2)
    return with_seal(content.getvalue())


def _pixel_size(piece: Piece) -> float:
    """The side of a pixel of a piece's picture, in metres."""
    width, height = Image.open(io.BytesIO(piece.picture or b"")).size
    return (polygon(piece).envelope.area / width / height) ** 0.5


def _warped_picture(
    piece: Piece, pose: Pose, origin: complex, pixel: float, size: tuple[int, int]
) -> Image.Image:
    """A piece's picture in this pose, resampled to the window whose top left is `origin`."""
    pixels = bleed_colours(pixels_of(piece), 1.0)
    left, bottom, right, top = polygon(piece).bounds
    across, down = pixels.shape[1] / (right - left), pixels.shape[0] / (top - bottom)
    step = pixel * cmath.exp(-1j * pose.angle)
    start = pose.inverse().apply((origin.real, origin.imag))
    matrix = (
        *(across * step.real, across * step.imag, across * (start[0] - left) + PADDING),
        *(-down * step.imag, down * step.real, down * (top - start[1]) + PADDING),
    )
    padded = Image.fromarray(np.pad(pixels, ((PADDING,) * 2, (PADDING,) * 2, (0, 0)), "edge"))
    exact = np.round(matrix, 8).tolist()  # or a tile's pixels would come out a level darker
    return padded.transform(size, Image.Transform.AFFINE, exact, Image.Resampling.BICUBIC)
