"""Saving a picture so that pfcad knows it again."""

import io
import warnings
from typing import TYPE_CHECKING

from pf_cad.files import BLANK_SEAL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OPENING_COLOURS = {"door": "tab:red", "opening": "tab:green", "window": "tab:blue"}


def picture_bytes(figure: "Figure", kind: str, dpi: int) -> bytes:
    content = io.BytesIO()
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with warnings.catch_warnings(action="ignore"):  # of letters that the font lacks
        figure.savefig(content, format=kind, dpi=dpi, metadata=undated)
    return with_seal(content.getvalue())


def with_seal(content: bytes) -> bytes:
    """Viewers of PNG, PDF and SVG pass over a tail. Inside a PNG, it would break a checksum."""
    return content + f"<!--{BLANK_SEAL}-->\n".encode()
