"""Pictures of fragments as a survey."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pf_cad.errors import InputError, describe
from pf_cad.files import digest
from pf_cad.limits import MOST_PIXELS
from pf_cad.model import Note, Piece, Source, Survey, note_on
from pf_cad_plugins.scans.cutting import Cutout, cut_out

INCH = 0.0254
USUAL_DPI = 96.0
BETWEEN = 1.15  # pictures are set in a row, this many widths apart


def read_pictures(paths: Sequence[Path], given_dpi: float | None, own_format: str) -> Survey:
    cut = [_cut(path) for path in paths]
    resolutions, notes = _resolutions(paths, [dpi for dpi, _, _ in cut], given_dpi)
    stems, pieces, sources, left = [path.stem for path in paths], [], [], 0.0
    for number, (path, (_, cutouts, specks)) in enumerate(zip(paths, cut, strict=True)):
        dpi, why = resolutions[number]
        pixel, stem = (
            INCH / dpi,
            path.stem if stems.count(path.stem) == 1 else f"{path.stem}-{number + 1}",
        )
        sources.append(
            Source(
                path.absolute(),
                digest(path),
                own_format,
                "mm",
                f"{dpi:g} dpi, {why}",
                (0.001, 0, left, 0, 0.001, 0),
            )
        )
        for count, cutout in enumerate(cutouts, 1):
            name = stem if len(cutouts) == 1 else f"{stem}:{count}"
            pieces.append(replace(_piece(name, cutout, pixel, left), source=number))
            if cutout.is_cut_off:
                notes.append(
                    note_on(pieces[-1:], "cut-off", "touches the picture's edge, so may be cut off")
                )
        if specks:
            notes.append(Note("ignored", f"{path.name}: specks that were taken for dust: {specks}"))
        left += BETWEEN * pixel * max(cutout.outline[:, 0].max() for cutout in cutouts)
    return Survey(tuple(pieces), tuple(sources), notes=tuple(notes))


def _cut(path: Path) -> tuple[float | None, list[Cutout], int]:
    too_large = f"{path}: has over {MOST_PIXELS // 10**6} million pixels; scale it down"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InputError(too_large)
            dpi, upright = image.info.get("dpi", (0,))[0], ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # converting would clip it, and not scale it
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            pixels = np.asarray(upright.convert("RGBA"))
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path}: cannot be read as a picture ({describe(error)}); save it again"
        ) from error
    try:
        return round(float(dpi), 1) if dpi > 1 else None, *cut_out(pixels)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _resolutions(
    paths: Sequence[Path], stated: list[float | None], given: float | None
) -> tuple[list[tuple[float, str]], list[Note]]:
    """Each picture's, with the reason. Pieces at two wrong scales would fit nowhere."""
    if given:
        return [(given, "as given")] * len(paths), []
    named = {dpi: path for dpi, path in zip(stated, paths, strict=True) if dpi}
    usual = (min(named), "as the others say") if named else (USUAL_DPI, "as the file gives none")
    resolutions = [(dpi, "as the file says") if dpi else usual for dpi in stated]
    if len(named) < 2:
        return resolutions, []
    listed = " and ".join(f"{path.name} {dpi:g} dpi" for dpi, path in list(named.items())[:2])
    cause = (
        f"the pictures give different resolutions ({listed}); if they are at one scale, set --dpi"
    )
    return resolutions, [Note("units", cause, review=True)]


def _piece(name: str, cutout: Cutout, pixel: float, left: float) -> Piece:
    content = io.BytesIO()
    Image.fromarray(cutout.pixels).save(content, "png", compress_level=3)
    outline = tuple((left + x * pixel, -y * pixel) for x, y in cutout.outline.tolist())
    return Piece(name, outline, kind="fragment", picture=content.getvalue())
