"""The DXF plugin: reads DXF and DWG, and writes DXF. ezdxf is imported on use."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from pf_cad.drawing import Drawing
from pf_cad.hooks import Option, Options, Reader, Writer, hookimpl
from pf_cad.model import Arrangement, Note, Survey
from pf_cad.overlay import CLEAN, OVERLAY_OPTIONS
from pf_cad.sheets import SHEET_OPTIONS

FORMAT = "dxf"
SHEETS = Option(
    "sheets",
    "In DXF, also add dimensions and a layout for each storey.  [default: with --walls]",
    bool,
    subject="Sheets",
)


def _read(paths: Sequence[Path], options: Options) -> Drawing:
    from pf_cad_plugins.formats.dxf.reader import read_drawing

    return read_drawing(paths[0])


def _is_original(claimed: Path, other: Path) -> bool:
    """Whether the other file is the DWG that a claimed DXF was exported from."""
    suffixes = claimed.suffix.lower(), other.suffix.lower()
    return claimed.stem == other.stem and suffixes == (".dxf", ".dwg")


def _render(survey: Survey, arrangement: Arrangement, options: Options) -> bytes:
    from pf_cad_plugins.formats.dxf.writer import render

    return render(survey, arrangement, options, FORMAT)


def _cautions(survey: Survey, options: Options) -> Iterable[Note]:
    from pf_cad.redraw import undrawn_notes

    edited = [number for number, source in enumerate(survey.sources) if source.format == FORMAT]
    return () if options["clean"] else undrawn_notes(survey, edited)


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of DXF and DWG."""
    suffixes = ".dxf", ".dwg"
    return [
        Reader(name=FORMAT, api_version=1, suffixes=suffixes, read=_read, companion=_is_original)
    ]


@hookimpl
def pfcad_writers() -> list[Writer]:
    """The writer of DXF."""
    options = (*OVERLAY_OPTIONS, CLEAN, SHEETS, *SHEET_OPTIONS)
    return [
        Writer(
            name=FORMAT,
            api_version=1,
            suffixes=(".dxf",),
            render=_render,
            cautions=_cautions,
            options=options,
        )
    ]
