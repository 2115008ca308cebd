"""A room's layout from a photo or a 360 panorama: two readers, and the command `layout`.

A picture passes through these modules in turn: `loading`; `lines` for vanishing points; `views` for
orientation maps; `backbone` and `geometric_context` for surfaces; `evidence` for the features of a
box; `photo` or `panorama` for the best layout; `rooms` for metres and doors; and `reader` or
`results` for a survey or for files.
"""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import PICTURE_SUFFIXES, Command, Options, Reader, hookimpl
from pf_cad.model import Survey
from pf_cad_plugins.photos.command import layout
from pf_cad_plugins.photos.options import (
    CAMERA_HEIGHT,
    ROOM_DEPTH,
    ROOM_WIDTH,
    require_libraries,
)


def _has_kind(kind: str, path: Path) -> bool:
    from pf_cad_plugins.photos.loading import kind_of

    return kind_of(path) == kind


def _read(paths: Sequence[Path], options: Options) -> Survey:
    require_libraries(paths[0])
    from pf_cad_plugins.photos.reader import read_room

    return read_room(paths[0], options)


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The readers `panorama` and `photo`, each of which gives one rough room for a picture."""
    return [
        Reader(
            name="panorama",
            api_version=1,
            suffixes=PICTURE_SUFFIXES,
            read=_read,
            claims=lambda path, head: _has_kind("panorama", path),
            stands_in=True,
            options=(CAMERA_HEIGHT,),
        ),
        Reader(
            name="photo",
            api_version=1,
            suffixes=PICTURE_SUFFIXES,
            read=_read,
            claims=lambda path, head: _has_kind("photo", path),
            last_resort=True,
            options=(CAMERA_HEIGHT, ROOM_DEPTH, ROOM_WIDTH),
        ),
    ]


@hookimpl
def pfcad_commands() -> list[Command]:
    """The command `layout`."""
    return [Command(name="layout", api_version=1, command=layout)]
