"""Fragments from pictures: cut-outs with transparency, or scans on a plain background."""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import PICTURE_SUFFIXES, Option, Options, Reader, hookimpl
from pf_cad.model import Survey

DPI = Option(
    "dpi", "The resolution of pictures of fragments, whatever they say.", float, minimum=0.01
)


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.scans.reader import read_pictures

    return read_pictures(paths, options["dpi"])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader `scan`, which takes any picture that no other reader claims."""
    return [
        Reader(
            name="scan",
            api_version=1,
            suffixes=PICTURE_SUFFIXES,
            read=_read,
            group=lambda paths: [paths],  # so that they share one resolution
            last_resort=True,
            options=(DPI,),
        )
    ]
