"""Loading a photo or a panorama with what its camera recorded, and telling which it is."""

import math
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from lxml import etree
from PIL import ExifTags, Image

from pf_cad.errors import InputError
from pf_cad.files import kept_until_changed
from pf_cad.imaging.files import open_picture
from pf_cad_plugins.common.background import fit_background

SHOWN_SIDE, PANORAMA_SIDE = 1000, 1600
FILM_DIAGONAL = math.hypot(36, 24)  # millimetres
MAX_ASPECT = 2.4  # to 1; a longer picture is a strip
MIN_BELOW = 40  # degrees; from 1.6 m, that shows the foot of a wall 1.9 m away

NAMESPACE = "http://ns.google.com/photos/1.0/panorama/"
COVERAGE_TOLERANCE = 0.01  # of a side, for rounding when the picture was resized

SMALLEST_SIDE, PREVIEW_SIDE = 160, 240  # pixels
SEAM_LEVELS, SEAM_RATIO = 15, 2.5  # the step round the back: of 255, and against a large one inside
# The share of the border that must be plain for a scan. A panorama's top and bottom edges are
# single points of the room, and so are always plain.
PLAIN_IN_PHOTO, PLAIN_IN_PANORAMA = 0.85, 0.97

Kind = Literal["photo", "panorama"] | None


class Coverage(NamedTuple):
    """The part of the sphere that a panorama shows, as shares of its width and height."""

    width: float = 1.0
    top: float = 0.0
    height: float = 1.0

    @property
    def goes_round(self) -> bool:
        """Whether it covers all 360 degrees."""
        return self.width > 1 - COVERAGE_TOLERANCE

    def rows(self, whole: int) -> slice:
        """The rows that the picture fills, in a whole sphere of so many."""
        return slice(round(self.top * whole), round((self.top + self.height) * whole))


class Picture(NamedTuple):
    """A photo or a panorama, at the size that it is worked on."""

    image: Image.Image  # upright, in RGB, and reduced
    size: tuple[int, int]  # in full
    focal: float | None  # as a share of the diagonal
    is_panorama: bool
    coverage: Coverage = Coverage()  # the rows of `image` that the file filled


def load_picture(path: Path) -> Picture:
    """The picture in a file. One that cannot show a room's layout raises `InputError`."""
    image = open_picture(path, PANORAMA_SIDE // 2)
    size = image.info["size"]
    if min(size) < SMALLEST_SIDE:
        raise InputError(
            f"is only {size[0]} x {size[1]} pixels; give one of at least {SMALLEST_SIDE} a side"
        )
    coverage = coverage_of(image)
    if coverage and not coverage.goes_round:
        cure = "give a plain photo, or a panorama that goes all round"
        raise InputError(f"is a panorama of only {360 * coverage.width:.0f} degrees; {cure}")
    if coverage and (below := 180 * (coverage.top + coverage.height - 0.5)) < MIN_BELOW:
        cause = f"looks only {max(below, 0):.0f} degrees down, which hides the foot of the walls"
        raise InputError(f"{cause}; give a panorama that shows more of the floor")
    if not coverage and max(size) > MAX_ASPECT * min(size):
        raise InputError(
            "is a strip; give a plain photo, or a whole panorama twice as wide as high"
        )
    focal = _exif_focal(image.getexif().get_ifd(ExifTags.IFD.Exif), size)
    image = image.convert("RGB")
    is_round = is_panorama(image)
    image.thumbnail((PANORAMA_SIDE if is_round else SHOWN_SIDE,) * 2, reducing_gap=1.5)
    if coverage:
        return Picture(whole_sphere(image, coverage), size, focal, True, coverage)
    return Picture(image, size, focal, is_round)


def _exif_focal(exif: dict, size: tuple[int, int]) -> float | None:
    """The focal length as a share of the diagonal, if EXIF gives a plausible one.

    Cameras write 0 for what they do not know.
    """

    def number(tag: int) -> float:
        value = exif.get(tag, 0)
        return float(np.nan_to_num(float(value))) if hasattr(value, "__float__") else 0.0

    tags = ExifTags.Base
    focal = number(tags.FocalLengthIn35mmFilm) / FILM_DIAGONAL
    if not focal:
        millimetres = {3: 10, 4: 1}.get(int(number(tags.FocalPlaneResolutionUnit)), 25.4)
        pixels = number(tags.FocalLength) * number(tags.FocalPlaneXResolution) / millimetres
        diagonal = math.hypot(number(tags.ExifImageWidth), number(tags.ExifImageHeight))
        focal = pixels / (diagonal or math.hypot(*size))
    return focal if 0.2 < focal < 5 else None


def coverage_of(image: Image.Image) -> Coverage | None:
    """The coverage that a picture's Photo Sphere (GPano) metadata gives.

    It is None unless the picture is marked as equirectangular, and has not been cropped since.
    """
    fields = _gpano_fields(image.info.get("xmp") or b"")
    if fields.get("ProjectionType") != "equirectangular":
        return None
    width, height = image.info["size"]
    try:
        whole = float(fields.get("FullPanoWidthPixels", width))
        # The whole sphere is twice as wide as it is high.
        found = Coverage(
            float(fields.get("CroppedAreaImageWidthPixels", width)) / whole,
            float(fields.get("CroppedAreaTopPixels", 0)) / whole * 2,
            float(fields.get("CroppedAreaImageHeightPixels", whole / 2)) / whole * 2,
        )
        stretch = 2 * found.width / found.height * height / width
    except (ValueError, ZeroDivisionError):
        return None
    is_valid = (
        0 <= found.top < found.top + found.height < 1 + COVERAGE_TOLERANCE
        and found.width < 1 + COVERAGE_TOLERANCE
    )
    return found if is_valid and abs(stretch - 1) < 2 * COVERAGE_TOLERANCE else None


def whole_sphere(image: Image.Image, coverage: Coverage) -> Image.Image:
    """The panorama padded to the whole sphere, with black where nothing was taken."""
    whole = Image.new("RGB", (image.width, image.width // 2))
    whole.paste(image, (0, coverage.rows(whole.height).start))
    return whole


def _gpano_fields(xmp: bytes | str) -> dict[str, str]:
    """The GPano fields in XMP, which gives each as an attribute or as an element."""
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    try:
        root = etree.fromstring(xmp, parser)
    except (etree.XMLSyntaxError, ValueError):
        return {}
    elements = () if root is None else root.iter(etree.Element)
    pairs = (pair for each in elements for pair in ((each.tag, each.text), *each.items()))
    prefix = f"{{{NAMESPACE}}}"
    return {
        n.removeprefix(prefix): (text or "").strip() for n, text in pairs if n.startswith(prefix)
    }


def is_panorama(image: Image.Image) -> bool:
    """Whether its metadata says so, or else it is 2 to 1 and its left and right edges meet.

    The shape alone does not tell, since some phones take plain photos of 2 to 1.
    """
    if coverage := coverage_of(image):
        return coverage.goes_round
    if abs(image.width / image.height - 2) >= 0.02:
        return False
    greys = np.asarray(image.convert("L").resize((256, 128), Image.Resampling.BOX), float)
    seam, *steps = abs(greys - np.roll(greys, 1, 1)).mean(0)
    return bool(seam < max(SEAM_LEVELS, SEAM_RATIO * np.quantile(steps, 0.9)))


@kept_until_changed
def kind_of(path: Path) -> Kind:
    """Whether a file is a photo or a panorama, or None for scans, cut-outs and tiles."""
    try:
        image = open_picture(path, PREVIEW_SIDE)
    except InputError:
        return None  # the reader of scans will say what is wrong
    if coverage := coverage_of(image):
        return "panorama" if coverage.goes_round else "photo"
    size = image.info["size"]
    if min(size) < SMALLEST_SIDE or size[0] == size[1]:
        return None
    pixels = np.asarray(image.convert("RGBA").reduce(max(min(image.size) // PREVIEW_SIDE, 1)))
    kind: Kind = "panorama" if is_panorama(image) else "photo"
    plain_share = PLAIN_IN_PANORAMA if kind == "panorama" else PLAIN_IN_PHOTO
    if pixels[..., 3].min() < 128 or fit_background(pixels[..., :3], plain_share):
        return None
    return kind
