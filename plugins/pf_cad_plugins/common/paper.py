"""The `--scale` option, which the readers of drawings on paper share."""

import re
from pathlib import Path

from pf_cad.errors import InputError
from pf_cad.hooks import Option

SCALE = Option("scale", "The scale that an SVG or a PDF is drawn to, such as 1:100.")


def scale_ratio(scale: str | float, path: Path) -> float:
    """The 100 of a scale that is written as 1:100, 1/100 or 100, and given for this file."""
    found = re.fullmatch(r"\s*(?:1\s*[:/]\s*)?([1-9]\d*(?:\.\d+)?)\s*", str(scale))
    if not found:
        raise InputError(f"{path}: --scale {scale} is no scale; write it as 1:100")
    return float(found[1])
