"""A drawing's strokes and labels as arrays, in metres."""

from dataclasses import dataclass, replace

import numpy as np

from pf_cad.drawing import Drawing, Stroke
from pf_cad.errors import InputError
from pf_cad.geometry import as_complex
from pf_cad.recognise.vocabulary import layer_role

OPENING_ROLES = ("door", "window", "opening")
LARGEST_COORDINATE = 1e12  # beyond it, float64 no longer holds a thousandth of a unit


@dataclass(frozen=True)
class Sheet:
    drawing: Drawing
    points: np.ndarray  # of every stroke in turn, and then one for each label
    firsts: np.ndarray  # where each stroke's points begin, and then the labels'
    roles: list[str | None]  # of each stroke
    scale: float = 1.0  # metres in one of the file's units

    @classmethod
    def of(cls, drawing: Drawing) -> "Sheet":
        points = [point for stroke in drawing.strokes for point in stroke.points]
        pairs = np.array([*points, *(label.position for label in drawing.labels)]).reshape(-1, 2)
        firsts = np.cumsum([0, *(len(stroke.points) for stroke in drawing.strokes)])
        if len(bad := np.flatnonzero(~(abs(pairs) < LARGEST_COORDINATE).all(1))):
            number = np.searchsorted(firsts, bad[0], "right") - 1
            item = (
                drawing.labels[bad[0] - firsts[-1]]
                if bad[0] >= firsts[-1]
                else drawing.strokes[number]
            )
            raise InputError(
                f"entity {item.entity} on layer {item.layer} has a coordinate that is NaN or "
                "absurdly large; redraw or delete it"
            )
        return cls(drawing, as_complex(pairs), firsts, [_role(s) for s in drawing.strokes])

    def scaled(self, scale: float) -> "Sheet":
        return replace(self, points=self.points * scale, scale=self.scale * scale)

    def points_of(self, stroke: int) -> np.ndarray:
        return self.points[self.firsts[stroke] : self.firsts[stroke + 1]]

    @property
    def label_points(self) -> np.ndarray:
        return self.points[self.firsts[-1] :]

    def describe(self, stroke: int) -> str:
        item = self.drawing.strokes[stroke]
        return f"outline {item.entity} on layer {item.layer}"

    def locate(self, point: complex) -> str:
        """A point as the user's CAD program shows it."""
        return f"({point.real / self.scale:.2f}, {point.imag / self.scale:.2f})"


def _role(stroke: Stroke) -> str | None:
    role = layer_role(stroke.layer)
    if stroke.block and role in (None, "wall", "room", "opening"):
        named = layer_role(stroke.block)
        return named if named in OPENING_ROLES else role
    return role
