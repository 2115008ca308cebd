"""A list of points as a survey."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError, naming
from pf_cad.geometry import as_complex, as_pairs
from pf_cad.model import METRES_PER_UNIT, Note, Piece, Survey
from pf_cad.profile import Profile
from pf_cad.recognise import Vocabulary
from pf_cad.recognise.known import DOT, STRAY, finite, piece_of, survey_of, with_hosts
from pf_cad.recognise.levels import storeys_by_height
from pf_cad.recognise.units import Clue, likeliest_units
from pf_cad_plugins.formats.points.checks import doubts_about
from pf_cad_plugins.formats.points.room import Room, Shots, room_of
from pf_cad_plugins.formats.points.sorting import Listed, items, rooms_in
from pf_cad_plugins.formats.points.table import load


def read_points(
    path: Path, given_units: str | None, encoding: str | None, profile: Profile
) -> Survey:
    with naming(path):
        table = load(path, encoding)
        lines = [*(shot.line for shot in table.shots), *(line for line, _ in table.remarks)]
        ledger = Ledger("rows", items(sorted(lines)))
        listed = rooms_in(table, Vocabulary(profile), ledger)
        measured = list(map(_arrays, listed))
        units = likeliest_units(given_units, table.units, *_clues(measured))
        scale = METRES_PER_UNIT[units[0]]
        pieces, contents, failures = list[Piece](), list[np.ndarray](), list[InputError]()
        for number, (each, shots) in enumerate(zip(listed, measured, strict=True), 1):
            shots = shots._replace(places=shots.places * scale, heights=shots.heights * scale)
            try:
                room = room_of(shots)
            except InputError as error:
                failures.append(error)
                reason = f"make no room of {each.name or 'their own'} ({error})"
                ledger.question(items(shots.lines), reason, code="not-a-room")
                contents += [*(shots.places[:, None] + DOT)]
                continue
            piece, drawn = _settled(str(number), each, shots, room, ledger)
            # Shots far below the corners show that those were taken at the ceiling.
            if "z" in table.columns.places and shots.heights.min() > room.floor - 1:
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
            notes=[Note("axes", table.doubt, True)] if table.doubt else [],
            contents=contents,
            units=units,
            account=ledger.entries(),
        )


def _settled(
    name_id: str, listed: Listed, shots: Shots, room: Room, ledger: Ledger
) -> tuple[Piece, list[np.ndarray]]:
    """The room as a piece, and the lines that show its other shots."""
    piece = piece_of(
        name_id,
        shapely.Polygon(as_pairs(shots.places[room.corners])),
        name=listed.name,
        storey=listed.storey,
        height=room.height,
        measured_on="inner face",
    )
    (piece,), hosts = with_hosts([piece], [opening for opening, _ in room.openings])
    ledger.use(items(shots.lines.tolist()), piece.id)
    drawn = [*(shots.places[room.others, None] + DOT)]
    for doubted, reason, code in doubts_about(shots, room, np.array(listed.visits)):
        ledger.question(items(shots.lines[doubted].tolist()), reason, piece.id, code)
    for (opening, own), host in zip(room.openings, hosts, strict=True):
        if not host:
            ledger.question(items(shots.lines[own]), STRAY, piece.id, "stray-door")
            drawn.append(as_complex([opening.start, opening.end]))
    return piece, drawn


def _arrays(room: Listed) -> Shots:
    x, y, z, lines = finite([(s.place.real, s.place.imag, s.z, s.line) for s in room.shots]).T
    return Shots(x + 1j * y, z, np.array(room.tags, object), lines.astype(int))


def _clues(rooms: list[Shots]) -> list[Clue]:
    hulls = [shapely.multipoints(as_pairs(shots.places)).convex_hull for shots in rooms]
    size = float(np.median(shapely.area(hulls) ** 0.5)) if rooms else 0.0
    height = max((float(np.ptp(shots.heights)) for shots in rooms), default=0.0)
    clues = [Clue("the room is {} across", size or 1.0, 3.3, 0.45)]
    if height > 0.1 * size > 0:
        clues.append(Clue("is {} high", height, 2.5, 0.2))
    return clues
