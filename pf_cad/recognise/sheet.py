"""A drawing's strokes and labels as arrays, with what their layers say of them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_shapes
from pf_cad.model import Memo
from pf_cad.recognise.lettering import stated_area
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.vocabulary import OPENING_ROLES, Vocabulary, storey_in
from pf_cad.strokes import Label, Stroke

BOUNDING_ROLES = ("", "wall", "room")  # of strokes that may bound a room
LARGEST_COORDINATE = 1e12  # beyond it, float64 no longer holds a thousandth of a unit
LONGEST_NAMING_LABEL = 80  # characters, with the area and whatever else stands under a name
LONGEST_STAMP = 200  # characters
THINNEST_WALL, THICKEST_WALL = 0.07, 1.2  # metres; a narrower line is only a bold one


@dataclass(frozen=True)
class Sheet:
    """A drawing prepared for recognition. Points are complex, and strokes go by their indices."""

    drawing: Drawing
    vocabulary: Vocabulary
    points: np.ndarray  # of every stroke in turn, and then one for each label
    firsts: np.ndarray  # where each stroke's points begin, and then the labels'
    # One value for each stroke:
    roles: np.ndarray  # "" if its layer says nothing
    styles: np.ndarray
    closed: np.ndarray
    in_block: np.ndarray
    hidden: np.ndarray
    scale: float = 1.0  # metres in one of the file's units

    @classmethod
    def of(cls, drawing: Drawing, vocabulary: Vocabulary) -> "Sheet":
        """The sheet of a drawing, in its own units. Raises InputError for an absurd coordinate."""
        strokes = drawing.strokes
        points = [point for stroke in strokes for point in stroke.points]
        pairs = np.array([*points, *(label.position for label in drawing.labels)]).reshape(-1, 2)
        firsts = np.cumsum([0, *(len(stroke.points) for stroke in strokes)])
        if len(bad := np.flatnonzero(~(abs(pairs) < LARGEST_COORDINATE).all(1))):
            number, label = np.searchsorted(firsts, bad[0], "right") - 1, bad[0] - firsts[-1]
            item = drawing.labels[label] if label >= 0 else strokes[number]
            raise InputError(
                f"entity {item.entity} on layer {item.layer} has a coordinate that is NaN or "
                "absurdly large; redraw or delete it"
            )
        roles = np.array([_role(stroke, vocabulary) or "" for stroke in strokes], "U10")
        flags = np.array([(s.closed, bool(s.block), s.hidden) for s in strokes], bool)
        closed, in_block, hidden = flags.reshape(-1, 3).T
        styles = np.array([stroke.style for stroke in strokes], "U6")
        return cls(
            drawing, vocabulary, as_complex(pairs), firsts, roles, styles, closed, in_block, hidden
        )

    def scaled(self, scale: float) -> "Sheet":
        """The sheet with every point multiplied by `scale`."""
        return replace(self, points=self.points * scale, scale=self.scale * scale)

    def points_of(self, stroke: int) -> np.ndarray:
        """The points of one stroke."""
        return self.points[self.firsts[stroke] : self.firsts[stroke + 1]]

    @cached_property
    def point_counts(self) -> np.ndarray:
        """How many points each stroke has."""
        return np.diff(self.firsts)

    @cached_property
    def pens(self) -> np.ndarray:
        """The weight of each stroke's pen, or else its width."""
        return np.array([stroke.weight or stroke.width for stroke in self.drawing.strokes], float)

    @cached_property
    def stroke_lengths(self) -> np.ndarray:
        """The length of each stroke, which is 0 for a mark."""
        return np.bincount(self.segments.strokes, self.segments.lengths, len(self.roles))

    @cached_property
    def segments(self) -> Segments:
        """The segments of all strokes but marks."""
        count = self.firsts[-1]
        strokes = np.repeat(np.arange(len(self.roles)), self.point_counts)
        following = np.arange(count) + 1
        following[self.firsts[1:] - 1] = np.where(
            self.closed, self.firsts[:-1], self.firsts[1:] - 1
        )
        segments = Segments(self.points[:count], self.points[following], strokes)
        return segments.where((segments.lengths > 0) & (self.styles[strokes] != "mark"))

    @cached_property
    def walls(self) -> Segments:
        """Every segment that might be a wall."""
        return self.segments_of(np.isin(self.roles, BOUNDING_ROLES) & ~self.hidden)

    def segments_of(self, chosen: np.ndarray) -> Segments:
        """The segments of the strokes for which `chosen` is true."""
        return self.segments.where(chosen[self.segments.strokes])

    @property
    def label_points(self) -> np.ndarray:
        """The position of each label."""
        return self.points[self.firsts[-1] :]

    def may_name(self, label: Label) -> bool:
        """Whether a label could be a room's name: short, shown, and on a layer that allows it."""
        role, is_short = self.vocabulary.role(label.layer), len(label.text) < LONGEST_NAMING_LABEL
        return is_short and not label.hidden and role not in ("contents", "hint")

    @cached_property
    def are_names(self) -> np.ndarray:
        """Whether each label names a type of room."""
        labels, kind_of = self.drawing.labels, self.vocabulary.room_type
        return np.array([self.may_name(each) and bool(kind_of(each.text)) for each in labels], bool)

    @cached_property
    def name_points(self) -> np.ndarray:
        """Where those labels stand, as shapely points."""
        return as_shapes(self.label_points[self.are_names])

    @cached_property
    def stamps(self) -> np.ndarray:
        """The square metres that each label states, or 0."""
        texts = (each.text * (len(each.text) < LONGEST_STAMP) for each in self.drawing.labels)
        return np.array([stated_area(text) or 0 for text in texts], float)

    @cached_property
    def stamp_points(self) -> np.ndarray:
        """Where the labels that state an area stand, as shapely points."""
        return as_shapes(self.label_points[self.stamps > 0])

    @cached_property
    def storeys(self) -> dict[str, str]:
        """The storey of each entity whose layer names one."""
        layers = self.drawing.layers
        named = {entity: storey_in(layer) for entity, layer in layers.items()}
        # pfcad's own layers cannot hold every character of a storey's name, but its memos can.
        own = [
            (e, memo) for e, memo in self.drawing.memos if layers.get(e, "").startswith("PFCAD-")
        ]
        full_names = {named[entity]: memo.storey for entity, memo in own}
        return {
            entity: full_names.get(storey) or storey for entity, storey in named.items() if storey
        }

    @cached_property
    def placed_owners(self) -> dict[str, str]:
        """The id of the room that each entity came with, if an earlier run placed that room."""
        placed = {record.piece for record in self.drawing.records if record.state != "kept"}
        return {entity: owner for entity, owner in self.drawing.owners if owner in placed}

    @cached_property
    def stroke_owners(self) -> np.ndarray:
        """For each stroke its entity's id in `placed_owners`, or ""."""
        return np.array([self.placed_owners.get(s.entity, "") for s in self.drawing.strokes], str)

    def by_owner(self, chosen: np.ndarray) -> Iterator[np.ndarray]:
        """A mask of strokes, split by `stroke_owners`.

        Two rooms that were placed side by side may each have drawn the door between them.
        """
        for owner in np.unique(self.stroke_owners[chosen]):
            yield chosen & (self.stroke_owners == owner)

    @cached_property
    def memos(self) -> dict[int, Memo]:
        """The memos that an output stored on the outlines of its rooms, by stroke."""
        stored, strokes = dict(self.drawing.memos), self.drawing.strokes
        counts = Counter(stroke.entity for stroke in strokes) if stored else {}
        return {
            number: stored[stroke.entity]
            for number, stroke in enumerate(strokes if stored else ())
            if stroke.entity in stored and counts[stroke.entity] == 1 and stroke.closed
        }

    def perimeter_of(self, stroke: int) -> float:
        """The length of a stroke, from its first point round to that again."""
        points = self.points_of(stroke)
        return float(abs(points - np.roll(points, 1)).sum())

    def describe(self, stroke: int) -> str:
        """An outline's entity and layer, for a message."""
        item = self.drawing.strokes[stroke]
        return f"outline {item.entity} on layer {item.layer}"

    def locate(self, point: complex) -> str:
        """A point's coordinates as the user's program shows them, for a message."""
        y = -point.imag if self.drawing.y_down else point.imag
        return f"({round(point.real / self.scale, 2) + 0:.2f}, {round(y / self.scale, 2) + 0:.2f})"


def _role(stroke: Stroke, vocabulary: Vocabulary) -> str | None:
    """The role of a stroke's layer, unless the name of its block says more."""
    role = vocabulary.role(stroke.layer)
    if stroke.block and role in (None, "wall", "room", "opening"):
        named = vocabulary.role(stroke.block)
        return named if named in (*OPENING_ROLES, "contents", "annotation") else role
    return role


def with_wall_faces(sheet: Sheet, scale: float) -> Sheet:
    """The sheet with each wall that is drawn as one wide line replaced by its two faces.

    `scale` is the metres in a unit. A picture is returned as it is, since its pens are only pens.
    """
    drawing = sheet.drawing
    widths = np.array([stroke.width for stroke in drawing.strokes]) * scale
    wide = (widths >= THINNEST_WALL) & (widths <= THICKEST_WALL) & ~sheet.hidden
    wide &= np.isin(sheet.roles, ("", "wall")) & (sheet.point_counts > 1) & ~sheet.in_block
    if drawing.paper_unit or not wide.any():
        return sheet
    strokes = list[Stroke]()
    for stroke, is_wide in zip(drawing.strokes, wide.tolist(), strict=True):
        strokes += _outline_strokes(stroke) if is_wide else [stroke]
    return Sheet.of(replace(drawing, strokes=tuple(strokes)), sheet.vocabulary)


def _outline_strokes(stroke: Stroke) -> list[Stroke]:
    points = (*stroke.points, stroke.points[0]) if stroke.closed else stroke.points
    line = shapely.LineString(points)
    solid = line.buffer(stroke.width / 2, cap_style="flat", join_style="mitre")
    return [
        replace(stroke, points=tuple(ring.coords[:-1]), closed=True, width=0.0)
        for ring in shapely.get_rings(shapely.get_parts(solid))
    ] or [stroke]
