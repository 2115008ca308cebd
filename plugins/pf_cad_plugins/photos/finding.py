"""From a file to its layout and its room, for the readers and the command alike."""

from pathlib import Path
from typing import NamedTuple

from pf_cad.model import Note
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


class Finding(NamedTuple):
    picture: Picture
    layout: PhotoLayout | PanoramaLayout
    room: Room
    camera_height: float
    notes: list[Note]


def find_layout(
    path: Path,
    settings: Settings,
    camera_height: float | None = None,
    room_depth: str | None = None,
    room_width: str | None = None,
    objects: bool = False,
) -> Finding:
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
    is_guessed = camera_height is None and "floor" not in room.missing
    return Finding(picture, layout, room, height, [*layout.notes, *[GUESSED_HEIGHT] * is_guessed])


def what_is_missing(found: Finding, path: Path) -> str:
    missing = found.room.missing
    if "floor" in missing:
        return "shows no floor, and so has no scale; take it again from farther back"
    walls = "the wall behind the camera" + ", or both side walls" * ("width" in missing)
    walls = walls if "depth" in missing else "both side walls"
    options = " and ".join(f'--room-{name} "{path.stem}=METRES"' for name in missing)
    return f"does not show {walls}; measure the room's {' and '.join(missing)}, and give {options}"
