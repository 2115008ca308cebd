"""Opening picture files, and saving them with the seal by which pfcad knows its own outputs."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image, ImageOps

from pf_cad.errors import InputError, describe
from pf_cad.files import BLANK_SEAL
from pf_cad.limits import MOST_PIXELS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["OPENING_COLOURS", "open_picture", "picture_bytes", "with_seal"]

OPENING_COLOURS = {"door": "tab:red", "opening": "tab:green", "window": "tab:blue"}  # matplotlib's


def open_picture(path: Path, enough: int | None = None) -> Image.Image:
    """The picture in a file, turned upright as its EXIF orientation says.

    If `enough` pixels a side will do, a JPEG is decoded at a smaller size, which is faster. The
    result's `info["size"]` is always the full, upright width and height. A file that is damaged or
    too large raises `InputError`.
    """
    too_large = f"{path}: has over {MOST_PIXELS // 10**6} million pixels; scale it down"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InputError(too_large)
            is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
            size = image.size
            if enough:
                image.draft(None, (enough, enough))
            upright = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = f"cannot be read as a picture ({describe(error)})"
        raise InputError(f"{path}: {cause}; save it again") from error
    if upright.mode.startswith("I;16"):  # converting would clip it, and not scale it
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    upright.info = {**image.info, **upright.info, "size": size[::-1] if is_turned else size}
    return upright


def picture_bytes(figure: "Figure", kind: str, dpi: int) -> bytes:
    """A matplotlib figure as a file of this kind ("png", "pdf" or "svg"), with a blank seal.

    It holds no date, so the same figure always gives the same bytes.
    """
    content = io.BytesIO()
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
        figure.savefig(content, format=kind, dpi=dpi, metadata=undated)
    return with_seal(content.getvalue())


def with_seal(content: bytes) -> bytes:
    """A picture file with a blank seal appended, which `pf_cad.files.sealed` fills in.

    Viewers of PNG, JPEG, GIF, PDF and SVG ignore the tail. Inside a PNG, it would break a checksum.
    """
    return content + f"<!--{BLANK_SEAL}-->\n".encode()
