"""Saving pictures with the seal by which pfcad recognises its own outputs."""

import io
import warnings
from typing import TYPE_CHECKING

from pf_cad.files import BLANK_SEAL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["OPENING_COLOURS", "picture_bytes", "with_seal"]

OPENING_COLOURS = {"door": "tab:red", "opening": "tab:green", "window": "tab:blue"}  # matplotlib's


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
