"""Choosing the paper, the scale and the turn with which a plan is printed."""

import cmath
import math
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from pf_cad.building.measures import Measures
from pf_cad.errors import OutputError
from pf_cad.geometry import as_complex, direction_of
from pf_cad.hooks import Options
from pf_cad.model import Piece
from pf_cad.sheets import PAPERS

# The last of each is taken only for a scale that the user gave.
METRIC_PAPERS, IMPERIAL_PAPERS = ("A3", "A2", "A1", "A0"), ("tabloid", "arch-c", "arch-d", "arch-e")
METRIC_SCALES, IMPERIAL_SCALES = (
    (20, 25, 50, 75, 100, 125, 150),
    (24, 48, 64, 96),
)  # and their multiples
LEGIBLE = 100  # the n of the smallest scale that is worth a larger paper
BORDER = 10.0  # millimetres
CLEAR = 19.0  # millimetres round the plan, for its dimensions
WALL = 0.45  # metres that are allowed for the outer wall
_RATIO = re.compile(r"(?:1\s*:\s*|1/(?=\d{2,}$))?(\d+(?:\.\d+)?)")
_INCHES = re.compile(r"(\d+)(?:/([1-9]\d*))?\s*(?:\"|in\w*)(?:\s*=\s*1\s*(?:'|ft)(?:-?0\"?)?)?")


class Paper(NamedTuple):
    """How a plan is printed. Lengths are millimetres, from the bottom left of the paper."""

    name: str
    scale: float  # the n of 1:n
    turn: float  # radians, from the building's frame to the paper

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height."""
        return PAPERS[self.name]

    @property
    def window(self) -> tuple[float, float, float, float]:
        """The left, bottom, right and top of the space for the plan. The margin is to its right."""
        width, height = self.size
        margin = min(max(0.16 * width, 56), 84)
        return BORDER, BORDER, width - BORDER - round(margin), height - BORDER

    @property
    def metres(self) -> float:
        """The metres of the building in one millimetre."""
        return self.scale / 1000


def paper_for(pieces: Sequence[Piece], options: Options, measures: Measures) -> Paper:
    """The paper for these pieces, as they lie in the building. Raises OutputError if none fits.

    Rooms are turned square to it, and by a further quarter if that allows a larger scale.
    """
    are_rooms = pieces[0].kind == "room"
    square = -cmath.phase(direction_of(pieces)) if are_rooms else 0.0
    square = square if abs(square) > 1e-6 else 0.0
    corners = as_complex([corner for piece in pieces for corner in piece.outline])
    corners = corners * cmath.exp(1j * square)
    extent = np.array([np.ptp(corners.real), np.ptp(corners.imag)]) + 2 * WALL * are_rooms
    name, scale = _paper_named(options.get("paper")), _scale_in(options.get("plot_scale"))

    def fitted(name: str, scale: float) -> Paper | None:
        left, bottom, right, top = Paper(name, scale, 0).window
        room = (np.array([right - left, top - bottom]) - 2 * CLEAR) * scale / 1000
        for turn, own in ((0, extent), (math.pi / 2, extent[::-1]))[: 1 + are_rooms]:
            if (own <= room).all():
                return Paper(name, scale, square + turn)
        return None

    def largest(name: str) -> Paper:
        return next(filter(None, (fitted(name, each) for each in _scales(measures, are_rooms))))

    usual = IMPERIAL_PAPERS if measures.is_imperial else METRIC_PAPERS
    if scale:
        names = [name] if name else list(usual)
        if paper := next(filter(None, (fitted(each, scale) for each in names)), None):
            return paper
        cure = f"give a larger --paper, or --plot-scale 1:{largest(names[-1]).scale:g}"
        raise OutputError(f"the plan does not fit on {names[-1]} at 1:{scale:g}; {cure}")
    papers = [largest(each) for each in ([name] if name else usual[:-1])]
    return min(papers, key=lambda paper: max(paper.scale, LEGIBLE))


def _scales(measures: Measures, are_rooms: bool) -> Iterator[float]:
    """The n of each usual scale, rising. Only fragments are drawn above 1:20."""
    if measures.is_imperial:
        yield from IMPERIAL_SCALES
        yield from (IMPERIAL_SCALES[-1] * 2**power for power in count(1))
    for power in count(0 if are_rooms else -8):
        own = METRIC_SCALES if are_rooms else (20, 50, 100)
        yield from (float(f"{each}e{power}") for each in own)


def _paper_named(text: str | None) -> str | None:
    names = {name.casefold(): name for name in PAPERS}
    if text and (key := re.sub(r"[ _]", "-", text.strip().casefold())) not in names:
        raise OutputError(f"--paper {text[:30]} is no paper; give one of {', '.join(PAPERS)}")
    return names[key] if text else None


def _scale_in(text: str | None) -> float | None:
    """The n of a scale that is written as 1:50, 50 or 1/4in."""
    if not text:
        return None
    if (found := _INCHES.fullmatch(text.strip())) and int(found[1]):
        return 12 * int(found[2] or 1) / int(found[1])
    if (found := _RATIO.fullmatch(text.strip())) and 0 < float(found[1]) < 1e6:
        return float(found[1])
    raise OutputError(f"--plot-scale {text[:30]} is no scale; write it as 1:50, or 1/4in")
