"""The SVG plugin: reads and writes SVG. Its libraries are imported on use."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pf_cad.drawing import Drawing
from pf_cad.hooks import Options, Reader, Writer, hookimpl
from pf_cad.model import Arrangement, Note, Survey
from pf_cad.overlay import CLEAN, OVERLAY_OPTIONS
from pf_cad_plugins.common.paper import SCALE

FORMAT = "svg"


def _read(paths: Sequence[Path], options: Options) -> Drawing:
    from pf_cad_plugins.formats.svg.reader import read_drawing

    return read_drawing(paths[0], options["scale"])


def _render(survey: Survey, arrangement: Arrangement, options: Options) -> bytes:
    from pf_cad_plugins.formats.svg.writer import render

    return render(survey, arrangement, options, FORMAT)


def _cautions(survey: Survey, options: Options) -> Iterable[Note]:
    from pf_cad.redraw import undrawn_notes

    edited = [number for number, source in enumerate(survey.sources) if source.format == FORMAT]
    return () if options["clean"] else undrawn_notes(survey, edited[:1])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of SVG."""
    return [Reader(name=FORMAT, api_version=1, suffixes=(".svg",), read=_read, options=(SCALE,))]


@hookimpl
def pfcad_writers() -> list[Writer]:
    """The writer of SVG."""
    options = (*OVERLAY_OPTIONS, CLEAN)
    return [
        Writer(
            name=FORMAT,
            api_version=1,
            suffixes=(".svg",),
            render=_render,
            cautions=_cautions,
            options=options,
        )
    ]
