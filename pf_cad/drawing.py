"""What a reader returns when it knows lines and text but not rooms. In the file's units, y up."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pf_cad.model import Note, Point


@dataclass(frozen=True, slots=True)
class Stroke:
    """A line through points, with curves flattened. One entity may give several."""

    entity: str  # an opaque reference, which comes back in Piece.entities
    points: tuple[Point, ...]
    layer: str = ""
    closed: bool = False
    block: str = ""  # the name of the symbol that it is part of
    arc_centre: Point | None = None  # set if it is one circular arc
    # A fill is a hatch's boundary. A mark (a dimension, a point, a picture) only says where it is.
    style: Literal["line", "fill", "mark"] = "line"


@dataclass(frozen=True, slots=True)
class Label:
    entity: str
    text: str
    position: Point
    layer: str = ""


@dataclass(frozen=True)
class Record:
    """What pfcad wrote on a room's outline in an earlier output."""

    entity: str
    piece: str
    source: str
    confidence: float
    state: Literal["placed", "joined", "pinned"]  # by pfcad; in the user's own group; by the user
    corners: tuple[Point, ...]  # where a few of them were left


@dataclass(frozen=True)
class Drawing:
    strokes: tuple[Stroke, ...]
    labels: tuple[Label, ...] = ()
    units: str | None = None  # what the file claims, which recognition checks
    records: tuple[Record, ...] = ()
    owners: tuple[tuple[str, str], ...] = ()  # entities, with the rooms that pfcad moved them with
    immovable: frozenset[str] = frozenset()  # entities that the writer cannot move
    extras: tuple[str, ...] = ()  # see Source.extras
    notes: tuple[Note, ...] = ()

    @cached_property
    def layers(self) -> dict[str, str]:
        """Every entity, with its layer."""
        labels = {label.entity: label.layer for label in self.labels}
        return {stroke.entity: stroke.layer for stroke in self.strokes} | labels
