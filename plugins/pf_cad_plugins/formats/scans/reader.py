"""Reading pictures of fragments as a survey, at the scale that their resolution gives."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from pf_cad.account import Ledger
from pf_cad.errors import InputError, naming
from pf_cad.files import digest
from pf_cad.imaging.files import open_picture
from pf_cad.limits import MOST_PIXELS
from pf_cad.model import AccountEntry, Note, Piece, Source, Survey, note_on
from pf_cad_plugins.common.pages import page_account
from pf_cad_plugins.formats.scans.segmentation import Cutout, Segmentation, segment

INCH = 0.0254
USUAL_DPI = 96.0
NO_SIZE = f"no picture gives its resolution, so {USUAL_DPI:g} dpi was taken"
SPACING = 1.15  # pictures are set in a row, this many widths apart


class Scan(NamedTuple):
    """One picture's fragments, and the size of its pixels."""

    found: Segmentation
    dpi: float | None = None  # across, if the file gives it
    aspect: float = 1.0  # a pixel's height over its width


def read_pictures(paths: Sequence[Path], given_dpi: float | None) -> Survey:
    """The fragments in these pictures. `given_dpi` overrides the resolution that they state."""
    try:
        scans = [_scan(path) for path in paths]
    except InputError:
        if not (scans := _as_tiles(paths)):
            raise
    resolutions, notes = _resolutions(paths, [each.dpi for each in scans], given_dpi)
    stems = [path.stem for path in paths]
    pieces = []
    sources = []
    account = list[AccountEntry]()
    left = 0.0
    for number, (path, scan) in enumerate(zip(paths, scans, strict=True)):
        cutouts, blobs = scan.found.cutouts, Ledger("blobs")
        dpi, why = resolutions[number]
        pixel, aspect = INCH / dpi, 1.0 if given_dpi else scan.aspect
        stem = path.stem if stems.count(path.stem) == 1 else f"{path.stem}-{number + 1}"
        sources.append(
            Source(
                path.absolute(),
                digest(path),
                format="",
                units="mm",
                units_reason=f"{dpi:g} dpi, {why}",
                to_metres=(0.001, 0, left, 0, 0.001, 0),
            )
        )
        for count, cutout in enumerate(cutouts, 1):
            name = stem if len(cutouts) == 1 else f"{stem}:{count}"
            pieces.append(replace(_piece(name, cutout, pixel, aspect, left), source=number))
            notes += [note_on(pieces[-1:], *doubt) for doubt in cutout.doubts]
            blobs.use([f"number {count} from the top of {path.name}"], name)
        chips = (f"pixel ({x}, {y}) of {path.name}" for x, y in scan.found.chips)
        blobs.question(chips, "are too small to place, but too large for dust", code="chip")
        if scan.found.specks:
            blobs.ignore([f"{scan.found.specks} in {path.name}"], "were taken for dust")
        account += [*blobs.entries(number), *page_account(path, number)]
        left += SPACING * pixel * max(cutout.outline[:, 0].max() for cutout in cutouts)
    if len(pieces) == 1 and scans[0].found.is_scan:
        notes.append(note_on(pieces, "touching", "is the only piece found; lay the pieces apart"))
    return Survey(tuple(pieces), tuple(sources), notes=tuple(notes), account=tuple(account))


def _scan(path: Path) -> Scan:
    image = open_picture(path)
    across, down = (round(float(each), 1) for each in image.info.get("dpi", (0, 0)))
    pixels = np.asarray(image.convert("RGBA"))
    with naming(path):
        found = segment(pixels)
    if not (across > 1 and down > 1):
        return Scan(found)
    if across != down:
        with Image.open(path) as stored:  # the two are given before EXIF turns the picture
            if stored.getexif().get(ExifTags.Base.Orientation, 1) > 4:
                across, down = down, across
    return Scan(found, across, across / down)


def _as_tiles(paths: Sequence[Path]) -> list[Scan]:
    """The pictures as whole square tiles, or nothing unless they are several equal squares."""
    tiles = list[np.ndarray]()
    for path in paths:
        tiles.append(np.asarray(open_picture(path).convert("RGB").convert("RGBA")))
        side = len(tiles[0])
        if len(paths) < 2 or side < 2 or tiles[-1].shape[:2] != (side, side):
            return []
        if len(paths) * side**2 > MOST_PIXELS:
            raise InputError(
                f"{path}: takes the tiles past {MOST_PIXELS // 10**6} million pixels; reduce them"
            )
    outline = np.array([(0, 0), (0, side), (side, side), (side, 0)], float)
    return [Scan(Segmentation([Cutout(outline, pixels)])) for pixels in tiles]


def _resolutions(
    paths: Sequence[Path], stated: list[float | None], given: float | None
) -> tuple[list[tuple[float, str]], list[Note]]:
    """Each picture's resolution with the reason for it, and notes on any that is in doubt.

    A clash needs review, since pieces at two wrong scales would fit nowhere.
    """
    if given:
        return [(given, "as given")] * len(paths), []
    named = {dpi: path for dpi, path in zip(stated, paths, strict=True) if dpi}
    usual = (min(named), "as the others say") if named else (USUAL_DPI, "as the file gives none")
    resolutions = [(dpi, "as the file says") if dpi else usual for dpi in stated]
    if not named:
        return resolutions, [Note("pixel-size", f"{NO_SIZE}; for true sizes, set --dpi")]
    if len(named) == 1:
        silent = [path.name for path, dpi in zip(paths, stated, strict=True) if not dpi]
        cause = f"gives no resolution, so the others' {min(named):g} dpi was taken; set --dpi"
        return resolutions, [Note("units", f"{name}: {cause}", review=True) for name in silent]
    listed = " and ".join(f"{path.name} {dpi:g} dpi" for dpi, path in list(named.items())[:2])
    cause = (
        f"the pictures give different resolutions ({listed}); if they are at one scale, set --dpi"
    )
    return resolutions, [Note("units", cause, review=True)]


def _piece(name: str, cutout: Cutout, pixel: float, aspect: float, left: float) -> Piece:
    content = io.BytesIO()
    Image.fromarray(cutout.pixels).save(content, "png", compress_level=3)
    outline = tuple((left + x * pixel, -y * pixel * aspect) for x, y in cutout.outline.tolist())
    return Piece(name, outline, kind="fragment", picture=content.getvalue())
