"""One room of a field book: its outline, and all that its entries put on its walls."""

from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError
from pf_cad.geometry import as_point, unit
from pf_cad.model import Piece, Wall
from pf_cad.recognise.known import question_opening
from pf_cad_plugins.formats.fieldbook.book import ListedRoom
from pf_cad_plugins.formats.fieldbook.closure import Closure, closed
from pf_cad_plugins.formats.fieldbook.entries import Cell, Entry, Lengths
from pf_cad_plugins.formats.fieldbook.features import (
    HIGHEST_ROOM,
    THICKEST_WALL,
    Side,
    lines_of,
    opening_of,
    size_of,
)
from pf_cad_plugins.formats.fieldbook.measures import figure_of


@dataclass
class Room:
    """A room that closed, with what is drawn in it."""

    piece: Piece
    closure: Closure
    is_handed: bool  # whether its mirror image is another room
    lines: list[np.ndarray] = field(default_factory=list)
    labels: dict[int, str] = field(default_factory=dict)  # by the index of the line round each
    leads: dict[int, Cell] = field(default_factory=dict)  # where each opening leads, by its index


def room_of(
    piece_id: str, listed: ListedRoom, is_clockwise: bool, lengths: Lengths, ledger: Ledger
) -> Room:
    """The room of some entries. Raises InputError if they give no outline."""
    figure = figure_of(listed, lengths)
    closure, count = closed(figure.names, figure.measures), len(figure.names)
    corners = closure.corners.conj() if is_clockwise else closure.corners
    walls = abs(np.roll(corners, -1) - corners)
    is_rectangle = count == 4 and np.ptp(abs(corners[:2] - corners[2:])) + np.ptp(walls[::2]) < 1e-3
    piece = Piece(
        piece_id,
        tuple(map(as_point, np.roll(corners[::-1], 1) if is_clockwise else corners)),
        name=listed.name,
        storey=listed.storey,
        measured_on="inner face",
        unmeasured_edges=tuple(count - 1 - n if is_clockwise else n for n in figure.unmeasured),
    )
    room, measured = Room(piece, closure, not is_rectangle), {m.place for m in figure.measures}
    for entry, ends in figure.walls:
        ledger.use([entry.place], piece_id)
        if entry.unread:
            cause = f"have figures of no known meaning, such as {entry.unread[0][:30]}"
            ledger.question([entry.place], cause, piece_id)
        try:
            if ends:
                start, end = corners[list(ends)]
                is_forward = ((ends[1] - ends[0]) % count == 1) != is_clockwise
                inwards = complex(unit(end - start)) * (1j if is_forward else -1j)
                names = figure.names[ends[0]], figure.names[ends[1]]
                _furnish(room, entry, Side(start, end, inwards, names), lengths)
            elif entry.features or "thickness" in entry.fields:
                question_opening(ledger, [entry.place], piece_id)
            elif entry.text("wall") and entry.text("length") and entry.place not in measured:
                raise InputError("name a corner that the room lacks")
        except InputError as error:
            ledger.question([entry.place], str(error), piece_id)
    try:
        height = size_of(listed.fields, "height", lengths, HIGHEST_ROOM) or None
    except InputError as error:
        height = None
        ledger.question([listed.fields["height"].place], str(error), piece_id)
    ring, openings = shapely.LinearRing(piece.outline), room.piece.openings
    places = [ring.project(shapely.MultiPoint([o.start, o.end]).centroid) for o in openings]
    order = np.argsort(places, kind="stable").tolist()
    room.leads = {new: room.leads[old] for new, old in enumerate(order) if old in room.leads}
    room.piece = replace(room.piece, openings=tuple(openings[n] for n in order), height=height)
    return room


def _furnish(room: Room, entry: Entry, side: Side, lengths: Lengths) -> None:
    """Give a room what an entry says of one wall. An InputError completes "rows that ..."."""
    way = 1 if side.is_forward else -1
    if thickness := size_of(entry.fields, "thickness", lengths, THICKEST_WALL):
        start, end = map(as_point, (side.start, side.end)[::way])
        wall = Wall(start, end, thickness)
        room.piece = replace(room.piece, walls=(*room.piece.walls, wall))
    for feature in entry.features:
        room.is_handed, kind = True, feature["kind"].text
        if kind not in ("stair", "fitting"):
            opening = opening_of(feature, side, lengths)
            if "to" in feature and kind != "window":
                room.leads[len(room.piece.openings)] = feature["to"]
            room.piece = replace(room.piece, openings=(*room.piece.openings, opening))
            continue
        lines = lines_of(feature, side, lengths)
        if kind == "stair":
            flight = tuple(map(as_point, lines[0][:4][::way]))
            room.piece = replace(room.piece, stairs=(*room.piece.stairs, flight))
        elif "name" in feature:
            room.labels[len(room.lines)] = feature["name"].text
        room.lines += lines
