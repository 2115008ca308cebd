"""What the search for rooms gathers as it goes, and the notes on what it had to guess."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import shapely

from pf_cad.drawing import Drawing
from pf_cad.model import SURE_CONFIDENCE, Note, Opening, Piece, note_on
from pf_cad.overlay.items import REVIEW_LAYER
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.segmentation.maps import Maps
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import holds_doors_and_windows
from pf_cad.strokes import NESTING

MAX_LOOSE_ENDS = 8  # with more, naming two of them is no help


class Gap(NamedTuple):
    """A stretch of a room's outline where a wall had to be guessed."""

    start: complex
    length: float


class Doubt(NamedTuple):
    """Why an entity needs review."""

    code: str  # of the note
    reason: str  # which completes "entities that ..."


NO_DOOR = Doubt("not-a-room", "have no door, so are not taken for rooms")


class Doubted(NamedTuple):
    """A place at which the reading may be wrong."""

    what: Literal["room", "wall"]  # a room that was not read; a line that may or may not part two
    place: complex
    chance: float  # that it is wrong


@dataclass(frozen=True)
class Room:
    """A room as it was found on a sheet, before it becomes a Piece."""

    shape: shapely.Polygon
    strokes: tuple[int, ...]  # its outline, or the lines that bound it
    is_outline: bool
    has_door_or_name: bool = True
    gaps: tuple[Gap, ...] = ()
    openings: tuple[Opening, ...] = ()  # those that the network sees, whatever symbols are drawn
    chance: float = 1.0  # that it is a room
    raggedness: float = 0.0  # metres of its outline that follow neither a wall nor an opening
    has_doorway: bool = True  # if it has doors, whether one of them is a gap in its lines
    is_stamped: bool = False  # whether it is an outline on a layer that area stamps vouch for
    is_vouched_for: bool = False  # by its layer, stamp or drawn door, or by an earlier output
    is_plain: bool = False  # whether it is part of a figure of single lines that leaves no doubt


@dataclass
class Findings:
    """All that has been found on a sheet so far. Each step of the search adds to it."""

    rooms: list[Room] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    structure: list[shapely.Geometry] = field(default_factory=list)  # walls' insides, perimeters
    wall_strokes: set[int] = field(default_factory=set)
    unread: dict[int, Doubt] = field(default_factory=dict)  # strokes that may be rooms
    crossing: str = ""  # in words, an outline that crosses itself
    notes: list[Note] = field(default_factory=list)
    doubted: list[Doubted] = field(default_factory=list)
    set_aside: int = 0  # strays that might have been rooms
    maps: list[Maps] = field(default_factory=list)  # of each part that had lines to judge
    doors_with_swings: list[Symbol] = field(default_factory=list)  # that are not in doubt


def no_rooms_message(sheet: Sheet, found: Findings, units: str) -> str:
    """Why a drawing has no room, as far as its loose line ends tell."""
    if found.crossing:
        return f"{found.crossing}; put its corners in order"
    lines = sheet.walls
    ends = lines.loose_tips()
    where = ""
    if 0 < len(ends) <= MAX_LOOSE_ENDS:
        where = f" (lines end in the open at {', '.join(map(sheet.locate, lines.tips[ends[:2]]))})"
    return (
        f"no rooms found, reading it as {units}{where}; draw each as a closed polyline on a layer "
        "named ROOMS, or set --units or --profile"
    )


def gap_notes(sheet: Sheet, rooms: list[Room], pieces: list[Piece]) -> Iterable[Note]:
    """Notes on walls that were guessed, and on rooms of which none has a door or a name."""
    for room, piece in zip(rooms, pieces, strict=True):
        for start, length in room.gaps:
            gap = f"a {length:.2f} m gap at {sheet.locate(start)}"
            cause = f"the outline has {gap}, taken for a straight wall"
            yield note_on([piece], "unclosed", cause)
    is_one_outline = len(rooms) == len(rooms[0].strokes) == 1
    if not is_one_outline and not any(room.has_door_or_name for room in rooms):
        yield note_on(pieces, "plain-room", "taken for a room, though it has neither door nor name")


def mixed_layer_notes(sheet: Sheet, symbols: Iterable[Symbol]) -> Iterable[Note]:
    """A note for each layer of doors and windows on which a door has no swing to prove it."""
    strokes = sheet.drawing.strokes
    plain = (strokes[s.strokes[0]] for s in symbols if s.is_door and s.strokes and not s.details)
    layers = {stroke.layer for stroke in plain if not sheet.vocabulary.role(stroke.block)}
    for layer in sorted(layers):
        if holds_doors_and_windows(layer.split(NESTING)[-1]):
            cause = f"the layer {layer} holds doors and windows, and all were taken for doors"
            yield Note("door-or-window", f"{cause}; put the windows on their own", review=True)


def earlier_review_notes(drawing: Drawing) -> Iterable[Note]:
    """A note if an earlier run marked the drawing for review, and left no other record why.

    An output with no memos has its doubts only in its marks, or in a room's confidence.
    """
    is_explained = any(record.confidence < SURE_CONFIDENCE for record in drawing.records)
    if REVIEW_LAYER in drawing.overlay_layers and not drawing.memos and not is_explained:
        cause = f"an earlier run marked it for review on the layer {REVIEW_LAYER}"
        yield Note("marked", f"{cause}; check what the marks say", review=True)
