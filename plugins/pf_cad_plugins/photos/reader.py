"""Reading a photo or a panorama: from the file to its layout, and on to a survey of one room."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError, naming
from pf_cad.geometry import as_pairs
from pf_cad.hooks import Options
from pf_cad.model import Note, Survey, note_on
from pf_cad.recognise.known import piece_of
from pf_cad_plugins.common.pages import page_account
from pf_cad_plugins.photos.inference import Settings
from pf_cad_plugins.photos.loading import Picture, load_picture
from pf_cad_plugins.photos.options import USUAL_CAMERA_HEIGHT, length_for
from pf_cad_plugins.photos.panorama import PanoramaLayout, lay_out_panorama
from pf_cad_plugins.photos.photo import PhotoLayout, lay_out_photo
from pf_cad_plugins.photos.rooms import Room, room_in_panorama, room_in_photo

GUESSED_HEIGHT = Note(
    "units", f"the camera was taken to be {USUAL_CAMERA_HEIGHT} m high; set --camera-height", True
)
ESTIMATED = "it was estimated from a picture, and not measured"
ERROR_SHARE, MIN_ERROR = 0.06, 0.1  # in a wall's place: of the room's size, and in metres


class RoomEstimate(NamedTuple):
    """All that was found in one picture."""

    picture: Picture
    layout: PhotoLayout | PanoramaLayout
    room: Room
    camera_height: float
    notes: list[Note]


def estimate_room(
    path: Path,
    settings: Settings,
    camera_height: float | None = None,
    room_depth: str | None = None,
    room_width: str | None = None,
    objects: bool = False,
) -> RoomEstimate:
    """The layout and the room in a photo or a panorama, for the readers and the command alike."""
    depth = length_for(path, room_depth, "--room-depth")
    width = length_for(path, room_width, "--room-width")
    picture = load_picture(path)
    height = camera_height or USUAL_CAMERA_HEIGHT
    layout: PhotoLayout | PanoramaLayout
    if picture.is_panorama:
        layout = lay_out_panorama(picture, settings, height)
        room = room_in_panorama(layout, height)
    else:
        layout = lay_out_photo(picture, settings, objects)
        room = room_in_photo(layout, height, depth, width)
    notes = list(layout.notes)
    if camera_height is None and "floor" not in room.missing:
        notes.append(GUESSED_HEIGHT)
    return RoomEstimate(picture, layout, room, height, notes)


def what_is_missing(found: RoomEstimate, path: Path) -> str:
    """The message for a photo that gives no whole room: what it lacks, and what to do."""
    missing = found.room.missing
    if "floor" in missing:
        return "shows no floor, and so has no scale; take it again from farther back"
    if "depth" not in missing:
        walls = "both side walls"
    elif "width" in missing:
        walls = "the wall behind the camera, or both side walls"
    else:
        walls = "the wall behind the camera"
    options = " and ".join(f'--room-{name} "{path.stem}=METRES"' for name in missing)
    return f"does not show {walls}; measure the room's {' and '.join(missing)}, and give {options}"


def read_room(path: Path, options: Options) -> Survey:
    """A survey of the one rough room in a picture, which always needs review."""
    with naming(path):
        found = estimate_room(
            path,
            Settings(),
            options["camera_height"],
            options.get("room_depth"),
            options.get("room_width"),
        )
        return _survey_of(found, path)


def _survey_of(found: RoomEstimate, path: Path) -> Survey:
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
        piece, error=max(ERROR_SHARE * shape.area**0.5, MIN_ERROR), unmeasured_edges=room.unseen
    )
    doors = Ledger("doors")
    doors.use((f"number {n}" for n in range(1, len(room.doors) + 1)), piece.id)
    for place, reason in room.left_out:
        doors.question([place], reason, piece.id)
    notes = (*found.notes, note_on([piece], "estimated", ESTIMATED))
    return Survey((piece,), notes=notes, account=(*doors.entries(), *page_account(path)))
