"""A photo or a panorama as a survey of one rough room."""

from dataclasses import replace
from pathlib import Path

import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError, naming
from pf_cad.geometry import as_pairs
from pf_cad.hooks import Options
from pf_cad.model import Survey, note_on
from pf_cad.recognise.known import piece_of
from pf_cad_plugins.common.pages import page_account
from pf_cad_plugins.photos.finding import ESTIMATED, Finding, find_layout, what_is_missing
from pf_cad_plugins.photos.inference import Settings

ERROR_SHARE = 0.06  # of the room's size, for a wall's place


def read_room(path: Path, options: Options) -> Survey:
    with naming(path):
        found = find_layout(
            path,
            Settings(),
            options["camera_height"],
            options.get("room_depth"),
            options.get("room_width"),
        )
        return _survey_of(found, path)


def _survey_of(found: Finding, path: Path) -> Survey:
    room = found.room
    if room.corners is None:
        raise InputError(what_is_missing(found, path))
    shape = shapely.Polygon(as_pairs(room.corners))
    piece = piece_of(
        "1",
        shape,
        name=path.stem,
        height=room.height,
        measured_on="inner face",
        openings=tuple(room.doors),
    )
    piece = replace(
        piece, error=max(ERROR_SHARE * shape.area**0.5, 0.1), unmeasured_edges=room.unseen
    )
    doors = Ledger("doors")
    doors.use((f"number {n}" for n in range(1, len(room.doors) + 1)), piece.id)
    for place, reason in room.left_out:
        doors.question([place], reason, piece.id)
    notes = (*found.notes, note_on([piece], "estimated", ESTIMATED))
    return Survey((piece,), notes=notes, account=(*doors.entries(), *page_account(path)))
