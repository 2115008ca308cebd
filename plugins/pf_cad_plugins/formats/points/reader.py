"""Reading a list of points as a survey."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError, naming
from pf_cad.geometry import as_complex, as_pairs
from pf_cad.model import Note, Piece, Survey
from pf_cad.profile import Profile
from pf_cad.recognise.known import (
    finite,
    piece_of,
    question_opening,
    seat_openings,
    storeys_by_height,
    survey_of,
)
from pf_cad.recognise.units import Clue, likeliest_units
from pf_cad.recognise.vocabulary import Vocabulary
from pf_cad_plugins.formats.points.checks import doubts_about
from pf_cad_plugins.formats.points.labels import ListedRoom, common_mark, line_items, listed_rooms
from pf_cad_plugins.formats.points.room import Room, Shots, room_of
from pf_cad_plugins.formats.points.table import load

# In metres:
USUAL_SIZE, USUAL_HEIGHT = 3.3, 2.5
UNDER_CORNERS = 1.0  # shots further below the corners show that those were taken at the ceiling

MIN_HEIGHT = 0.1  # as a share of a room's size; shots that span less are all of its floor


def read_points(
    path: Path, given_units: str | None, encoding: str | None, profile: Profile
) -> Survey:
    """The survey of a list of points. A room that cannot be read is questioned, if others can."""
    with naming(path):
        table = load(path, encoding)
        lines = [*(shot.line for shot in table.shots), *(line for line, _ in table.remarks)]
        ledger = Ledger("rows", line_items(sorted(lines)))
        listed = listed_rooms(table, Vocabulary(profile), ledger)
        measured = list(map(_as_arrays, listed))
        units = likeliest_units(given_units, table.units, *_clues(measured))
        scale = units.metres
        pieces, contents, failures = list[Piece](), list[np.ndarray](), list[InputError]()
        for number, (each, shots) in enumerate(zip(listed, measured, strict=True), 1):
            shots = shots._replace(places=shots.places * scale, heights=shots.heights * scale)
            try:
                room = room_of(shots)
            except InputError as error:
                failures.append(error)
                reason = f"make no room of {each.name or 'their own'} ({error})"
                ledger.question(line_items(shots.lines), reason, code="not-a-room")
                contents += list(shots.places[:, None])
                continue
            piece, drawn = _piece(str(number), each, shots, room, ledger)
            if "z" in table.columns.places and shots.heights.min() > room.floor - UNDER_CORNERS:
                piece = replace(piece, elevation=room.floor)
            pieces.append(piece)
            contents += drawn
        if failures and not pieces:
            raise failures[0]
        if not any(piece.storey for piece in pieces):
            storeys = storeys_by_height([piece.elevation for piece in pieces])
            pieces = [replace(p, storey=s) for p, s in zip(pieces, storeys, strict=True)]
        return survey_of(
            [path],
            pieces,
            notes=[Note("axes", table.doubt, review=True)] if table.doubt else [],
            contents=contents,
            units=units,
            account=ledger.entries(),
        )


def _piece(
    piece_id: str, listed: ListedRoom, shots: Shots, room: Room, ledger: Ledger
) -> tuple[Piece, list[np.ndarray]]:
    """The room as a piece, and the lines that show its other shots. All are accounted for."""
    piece = piece_of(
        piece_id,
        shapely.Polygon(as_pairs(shots.places[room.corners])),
        name=listed.name,
        storey=listed.storey,
        height=room.height,
        measured_on="inner face",
    )
    numbered = [
        replace(opening, number=common_mark([listed.shots[shot] for shot in own]))
        for opening, own in room.openings
    ]
    (piece,), hosts = seat_openings([piece], numbered)
    ledger.use(line_items(shots.lines.tolist()), piece.id)
    drawn = list(shots.places[room.others, None])
    for doubted, reason, code in doubts_about(shots, room, np.array(listed.visits)):
        ledger.question(line_items(shots.lines[doubted].tolist()), reason, piece.id, code)
    for (opening, own), host in zip(room.openings, hosts, strict=True):
        if not host:
            question_opening(ledger, line_items(shots.lines[own]), piece.id)
            drawn.append(as_complex([opening.start, opening.end]))
    return piece, drawn


def _as_arrays(room: ListedRoom) -> Shots:
    x, y, z, lines = finite([(s.place.real, s.place.imag, s.z, s.line) for s in room.shots]).T
    return Shots(x + 1j * y, z, np.array(room.tags, object), lines.astype(int))


def _clues(rooms: list[Shots]) -> list[Clue]:
    """What the rooms' sizes and heights say of the units."""
    hulls = [shapely.multipoints(as_pairs(shots.places)).convex_hull for shots in rooms]
    size = float(np.median(shapely.area(hulls) ** 0.5)) if rooms else 0.0
    height = max((float(np.ptp(shots.heights)) for shots in rooms), default=0.0)
    clues = [Clue("the room is {} across", size or 1.0, USUAL_SIZE, spread=0.45)]
    if size > 0 and height > MIN_HEIGHT * size:
        clues.append(Clue("is {} high", height, USUAL_HEIGHT, spread=0.2))
    return clues
