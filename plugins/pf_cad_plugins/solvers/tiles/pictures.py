"""From a shuffled picture to its tiles, and on to the solved one, a record and an animation."""

import io
import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from pf_cad.errors import InputError, counted
from pf_cad.files import BLANK_SEAL
from pf_cad.hooks import Budget
from pf_cad.imaging.files import open_picture, with_seal
from pf_cad.model import SURE_CONFIDENCE, percent
from pf_cad_plugins.common.pages import page_notes
from pf_cad_plugins.common.picture_commands import Result
from pf_cad_plugins.solvers.tiles.methods import Solution, solve_tiles

RECORD_VERSION = 1
FRAME_SIDE, MAX_FRAMES = 540, 60
PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")


def solve_picture(
    path: Path,
    tile: int,
    seed: int,
    effort: float,
    method: str,
    weights: Path | None,
    animate: bool,
) -> Result:
    """Solve one shuffled picture, and return the files that `pfcad tiles` writes for it."""
    image = open_picture(path)
    image = image if image.mode in PNG_MODES else image.convert("RGB")
    tiles = cut(np.asarray(image.convert("RGB")), tile)
    shape = (image.height // tile, image.width // tile)
    found = solve_tiles(
        tiles, [shape], np.random.default_rng(seed), Budget(effort), method, weights
    )
    content = io.BytesIO()
    loose = int((found.confidences < SURE_CONFIDENCE).sum())
    _arranged(image, found.grid.ravel(), tile).save(content, "png")
    is_solved, unread = found.confidence >= SURE_CONFIDENCE, page_notes(path)
    record = {
        "version": RECORD_VERSION,
        "status": "sure" if is_solved and not unread else "review",
        "method": found.method,
        "why": found.reason,
        "tile": tile,
        "rows": shape[0],
        "columns": shape[1],
        "permutation": found.grid.ravel().tolist(),
        "swaps": found.swaps,
        "confidence": round(found.confidence, 3),
        "confidences": found.confidences.astype(float).round(3).tolist(),
        "seal": BLANK_SEAL,
    }
    contents = [with_seal(content.getvalue()), json.dumps(record).encode() + b"\n"]
    if animate:
        contents.append(_animation(image, found, tile))
    summary = f"{shape[0]} x {shape[1]} tiles in {counted(len(found.swaps), 'swap')}"
    summary += f", by {found.method}, {found.reason}"
    if is_solved:
        doubts = []
    elif loose:
        doubts = [f"{loose} tiles may be out of place"]
    else:
        doubts = [f"it is only {percent(found.confidence)} likely to be right"]
    return Result(contents, summary, doubts + [note.message for note in unread])


def cut(pixels: np.ndarray, tile: int) -> np.ndarray:
    """The (tiles, rows, columns, channels) squares of a picture, in reading order."""
    height, width = pixels.shape[:2]
    if height % tile or width % tile or height * width < 2 * tile**2:
        common = math.gcd(height, width)
        sizes = [
            str(size)
            for size in range(2, common + 1)
            if common % size == 0 and height * width > size**2
        ]
        cure = f"use --tile {', '.join(sizes)}" if sizes else "no size does, so crop it"
        raise InputError(
            f"is {width} x {height} pixels, which --tile {tile} does not divide; {cure}"
        )
    return (
        pixels.reshape(height // tile, tile, width // tile, tile, -1)
        .swapaxes(1, 2)
        .reshape(-1, tile, tile, pixels.size // height // width)
    )


def _box(place: int, width: int, tile: int) -> tuple[int, int, int, int]:
    row, column = divmod(int(place), width // tile)
    return column * tile, row * tile, (column + 1) * tile, (row + 1) * tile


def _arranged(image: Image.Image, order: np.ndarray, tile: int) -> Image.Image:
    result = image.copy()
    for place, source in enumerate(order):
        result.paste(image.crop(_box(source, image.width, tile)), _box(place, image.width, tile))
    return result


def _animation(image: Image.Image, found: Solution, tile: int) -> bytes:
    """A GIF that plays the swaps, and outlines the tiles that are about to move."""
    rows, columns = found.grid.shape
    shown = max(FRAME_SIDE // max(rows, columns), 2)
    filter_ = Image.Resampling.NEAREST if shown > tile else Image.Resampling.BOX
    image = image.convert("RGB").resize((columns * shown, rows * shown), filter_)
    stride = len(found.swaps) // MAX_FRAMES + 1

    def frames() -> Iterator[Image.Image]:
        order = np.arange(found.grid.size)
        for first in range(0, len(found.swaps), stride):
            frame = _arranged(image, order, shown)
            for pair in found.swaps[first : first + stride]:
                order[list(pair)] = order[list(pair[::-1])]
                for place in pair:
                    ImageDraw.Draw(frame).rectangle(
                        _box(place, image.width, shown), outline="orange", width=shown // 40 + 1
                    )
            yield frame
        yield _arranged(image, order, shown)

    content, (first, *rest) = io.BytesIO(), frames()
    durations = [600 if len(rest) < 15 else 120] * len(rest) + [2500]
    first.save(
        content,
        "gif",
        append_images=rest,
        save_all=True,
        duration=durations if rest else 2500,
        loop=0,
    )
    return with_seal(content.getvalue())
