"""How a drawing was understood: its views, its layers, and the checks that it passed or failed.

Plugins import these from `pf_cad.model`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pf_cad.strokes import Point

ViewKind = Literal["plan", "elevation", "section", "detail", "table", "roof", "frame"]


@dataclass(frozen=True)
class View:
    """One of the separate drawings on a sheet. A "table" is a title block, legend or schedule."""

    number: int  # from 1, as `--view` takes it
    kind: ViewKind
    corners: tuple[Point, Point]  # the lower left and upper right of its box, in metres
    title: str = ""
    rooms: int = 0  # how many were found in it
    repeats: int | None = None  # the number of an earlier view that shows the same plan


@dataclass(frozen=True)
class LayerRole:
    """What one layer of a drawing was taken to hold."""

    layer: str
    role: str | None  # one of `pf_cad.profile.ROLES`; None if it holds several kinds of thing
    by: Literal["profile", "name", "geometry"]


@dataclass(frozen=True)
class Check:
    """A test of a reading against something else that the drawing says."""

    name: Literal["areas", "dimensions", "names", "swings", "doors"]
    passed: int
    total: int
    words: str  # which complete "3 of 4 ..."
    failures: tuple[Point, ...] = ()  # where, in metres


@dataclass(frozen=True)
class SheetReading:
    """All that was decided about one drawing, besides its rooms."""

    scale: str  # such as "mm" or "1:50"
    views: tuple[View, ...]
    layers: tuple[LayerRole, ...]
    checks: tuple[Check, ...]
    confidence: float  # that no room is missed, invented, split or merged with another
    signs: Mapping[str, float] = field(hash=False)  # from which the confidence is worked out
