"""Lines and text as a file holds them: in the file's own units, with y up.

These make up a `pf_cad.drawing.Drawing`. An entity is one object of the file, such as a polyline or
a block reference. It moves as a whole, and the reader names it with any text that is unique in the
file and the same on each reading. A room takes its id from one of its entities, and users type ids
in hints, so keep the names short.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

__all__ = ["NESTING", "Label", "Point", "Stroke", "Style"]

Point = tuple[float, float]  # x, y
Style = Literal["line", "dashed", "fill", "mark"]  # see Stroke

NESTING = " > "  # between the names of nested layers, outermost first


@dataclass(frozen=True, slots=True)
class Stroke:
    """A polyline, with any curves flattened. One entity may give several.

    Give a quarter circle at least eight sides, so that a door's swing is known by its shape.

    The style "fill" is the boundary of a hatch or of a filled shape. A "mark" only says where
    something lies that cannot be a wall, such as a dimension, a point or a picture.
    """

    entity: str  # the entity that drew it; comes back in Piece.entities
    points: tuple[Point, ...]
    layer: str = ""  # its name helps to tell walls, doors and furniture apart
    closed: bool = False  # whether the last point joins the first, which is not repeated
    block: str = ""  # the name of the symbol that it is part of
    style: Style = "line"
    width: float = 0.0  # of the pen, where that is part of the drawing
    hidden: bool = False  # whether it, or its layer, is switched off
    elevation: float = 0.0  # of its first point
    weight: float = 0.0  # in millimetres, of the pen that it is printed with; 0 if not stated
    colour: str = ""  # any text that is the same for strokes of one colour


@dataclass(frozen=True, slots=True)
class Label:
    """A piece of text, such as the name of a room."""

    entity: str  # the entity that holds it
    text: str  # plain, with no formatting codes
    position: Point  # should lie in the room that it names
    layer: str = ""
    hidden: bool = False
    height: float = 0.0  # of its letters; 0 if not known
    angle: float = 0.0  # of its lines, in radians counter-clockwise from the x axis


def layers_of(strokes: Iterable[Stroke], labels: Iterable[Label]) -> dict[str, str]:
    """The layer of each entity."""
    of_labels = {label.entity: label.layer for label in labels}
    return {stroke.entity: stroke.layer for stroke in strokes} | of_labels
