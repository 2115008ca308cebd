"""Pictures of fragments as a survey."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from pf_cad.errors import InputError, naming
from pf_cad.files import digest
from pf_cad.images import open_picture
from pf_cad.limits import MOST_PIXELS
from pf_cad.model import Note, Piece, Source, Survey, note_on
from pf_cad_plugins.scans.cutting import Cutout, cut_out

INCH = 0.0254
USUAL_DPI = 96.0
BETWEEN = 1.15  # pictures are set in a row, this many widths apart


def read_pictures(paths: Sequence[Path], given_dpi: float | None) -> Survey:
    try:
        cut = [_cut(path) for path in paths]
    except InputError:
        if not (cut := _as_tiles(paths)):
            raise
    resolutions, notes = _resolutions(paths, [dpi for dpi, _, _ in cut], given_dpi)
    stems = [path.stem for path in paths]
    pieces = []
    sources = []
    left = 0.0
    for number, (path, (_, cutouts, specks)) in enumerate(zip(paths, cut, strict=True)):
        dpi, why = resolutions[number]
        pixel = INCH / dpi
        stem = path.stem if stems.count(path.stem) == 1 else f"{path.stem}-{number + 1}"
        sources.append(
            Source(
                path.absolute(),
                digest(path),
                "",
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
    image = open_picture(path)
    dpi = image.info.get("dpi", (0,))[0]
    pixels = np.asarray(image.convert("RGBA"))
    with naming(path):
        return round(float(dpi), 1) if dpi > 1 else None, *cut_out(pixels)


def _as_tiles(paths: Sequence[Path]) -> list[tuple[float | None, list[Cutout], int]]:
    """Several equal squares that are not scans are the tiles of one picture."""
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
    return [(None, [Cutout(outline, pixels, False)], 0) for pixels in tiles]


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
