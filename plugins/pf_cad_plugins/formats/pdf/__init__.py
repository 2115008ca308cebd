"""The PDF plugin: reads the lines and text of a vector PDF. Its libraries are imported on use."""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.drawing import Drawing
from pf_cad.hooks import Option, Options, Reader, hookimpl
from pf_cad_plugins.common.paper import SCALE

PAGE = Option("page", "Read only this page of a PDF. The first is 1.", int, minimum=1)


def _read(paths: Sequence[Path], options: Options) -> Drawing:
    from pf_cad_plugins.formats.pdf.reader import read_drawing

    return read_drawing(paths[0], options["page"], options["scale"], bool(options["units"]))


def _holds_plan(path: Path) -> bool:
    from pf_cad_plugins.formats.pdf.screening import holds_plan

    return holds_plan(path)


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of PDF."""
    return [
        Reader(
            name="pdf",
            api_version=1,
            suffixes=(".pdf",),
            read=_read,
            holds_plan=_holds_plan,
            options=(SCALE, PAGE),
        )
    ]
