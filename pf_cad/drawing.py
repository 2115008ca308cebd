"""What a reader returns when its format has lines and text, but no rooms."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pf_cad.model import AccountEntry, Memo, Note, Piece, Placement, Pose
from pf_cad.strokes import Label, Point, Stroke, layers_of

__all__ = ["RECORD_VERSION", "Drawing", "Record"]

RECORD_VERSION = 1  # store it with each record, and refuse a later one
RECORDED_CORNERS = 6  # at most

RecordState = Literal["placed", "kept", "pinned"]


@dataclass(frozen=True)
class Record:
    """What a writer stores about a placed room, on the first entity that the room owns.

    When the output is read again, the corners show whether the user has moved the room since.
    """

    entity: str  # the entity that it was read from; empty when writing
    piece: str  # the room's id
    source: str  # the name of the file that the room first came from
    state: RecordState  # "placed" by pfcad, "kept" as drawn, or "pinned" if the user had moved it
    pose: Pose
    confidence: float
    corners: tuple[Point, ...]  # where a few of its corners were put, in the file's units

    @classmethod
    def of(
        cls, piece: Piece, placement: Placement, source: str, metres_per_unit: float, final: bool
    ) -> "Record":
        """The record of a placed piece that came from the file named `source`.

        The record of a `final` drawing leaves that name out, so the client does not see it.
        """
        earlier, pose = piece.earlier, placement.pose
        state: RecordState = "placed"
        if earlier:
            source = earlier.source
            if earlier.moved_since:
                state = "pinned"
        elif pose == Pose():
            state = "kept"
        step = math.ceil(len(piece.outline) / RECORDED_CORNERS)
        corners = map(pose.apply, piece.outline[::step])
        return cls(
            entity="",
            piece=piece.id,
            source="" if final else source,
            state=state,
            pose=pose,
            confidence=round(placement.confidence, 3),
            corners=tuple((x / metres_per_unit, y / metres_per_unit) for x, y in corners),
        )


@dataclass(frozen=True)
class Drawing:
    """The lines and text of one file, in which pfcad finds the units, rooms and openings.

    Only `strokes` is required. Give `labels` for the rooms' names, and `units` if the file states
    any. The fields from `records` on serve formats that a writer edits in place, or that pfcad
    reads back.

    pfcad accounts for every entity that gave a stroke or a label, so `account` lists only the
    others.
    """

    strokes: tuple[Stroke, ...]  # in the file's units, with y up
    labels: tuple[Label, ...] = ()
    units: str | None = None  # the file's claim: a key of METRES_PER_UNIT; pfcad checks it
    paper_unit: float | None = None  # for a picture drawn to scale: metres of paper in one unit
    on_paper: bool = False  # whether it gives its size on paper, and so may have a usual scale
    scale: float | None = None  # metres in one unit, if that is known beyond doubt
    y_down: bool = False  # whether the reader had to negate the file's y
    records: tuple[Record, ...] = ()  # of rooms that pfcad has placed in this file
    owners: tuple[tuple[str, str], ...] = ()  # (entity, room id), as an earlier output stored them
    immovable: frozenset[str] = frozenset()  # entities that the writer cannot move
    extras: tuple[str, ...] = ()  # parts beside the plan, such as layouts, that a merge leaves out
    dimensions: tuple[Stroke, ...] = ()  # the two measured points of each dimension
    viewports: tuple[Stroke, ...] = ()  # the window of each viewport; its layer is its layout
    notes: tuple[Note, ...] = ()  # on what the reader repaired or guessed
    depictions: tuple[Stroke | Label, ...] = ()  # how marks look, for other formats to draw
    unit_size: float | None = None  # metres in one unit, if it claims unusual units
    memos: tuple[tuple[str, Memo], ...] = ()  # each with the entity that it was stored on
    overlay_layers: frozenset[str] = frozenset()  # the layers that pfcad drew in it before
    bonds: tuple[tuple[str, ...], ...] = ()  # entities that belong together, as in a group
    awkward: frozenset[str] = frozenset()  # entities of which the writer can move only a part
    account: tuple[AccountEntry, ...] = ()  # of what gave no stroke or label
    dimension_texts: tuple[tuple[float, str], ...] = ()  # each one's true length, and its text

    @cached_property
    def layers(self) -> dict[str, str]:
        """The layer of each entity."""
        return layers_of(self.strokes, self.labels)
