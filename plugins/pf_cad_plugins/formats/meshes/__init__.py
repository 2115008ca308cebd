"""Meshes of scanned or modelled rooms.

`orientation` finds which way is up, `levels` the floors, and `storey` cuts the mesh into sections.
`regions` segments those into rough rooms, with `overhead` to see past beams and cupboards. `walls`
finds lines in the sections, `outline` builds each room from them, and `openings` finds the holes in
its walls. `rooms` puts these together, and `account` says what needs review.
"""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import Option, Options, Reader, hookimpl
from pf_cad.model import Survey

UP = Option(
    "up",
    "The axis that points up in a mesh.",
    default="auto",
    choices=("auto", "x", "y", "z", "-x", "-y", "-z"),
)


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.meshes.reader import read_mesh

    return read_mesh(paths[0], options["up"], options["units"])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of meshes."""
    suffixes = ".glb", ".gltf", ".obj", ".ply", ".stl"
    return [Reader(name="mesh", api_version=1, suffixes=suffixes, read=_read, options=(UP,))]
