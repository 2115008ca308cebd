"""IFC models, read and written through IfcOpenShell if it is installed."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from pf_cad.errors import InputError, OutputError
from pf_cad.hooks import Option, Options, Reader, Writer, hookimpl
from pf_cad.model import Arrangement, Survey
from pf_cad.overlay import FINAL, WALL_SIZES
from pf_cad.sheets import TITLE_OPTIONS
from pf_cad_plugins.common.options import WALL_HEIGHT

CURE = 'run `pip install ".[ifc]"` in the folder of pfcad, or `pip install ifcopenshell`'
CRS = Option(
    "crs",
    "For IFC, the grid that the plan's coordinates are on, such as EPSG:27700.",
    subject="Siting",
)


def _read(paths: Sequence[Path], options: Options) -> Survey:
    if find_spec("ifcopenshell") is None:
        raise InputError(f"{paths[0]}: reading IFC needs IfcOpenShell; {CURE}")
    from pf_cad_plugins.formats.ifc.reader import read_model

    return read_model(paths[0])


def _render(survey: Survey, arrangement: Arrangement, options: Options) -> bytes:
    if find_spec("ifcopenshell") is None:
        raise OutputError(f"writing IFC needs IfcOpenShell; {CURE}")
    from pf_cad_plugins.formats.ifc.writer import render

    return render(survey, arrangement, options)


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of IFC."""
    return [Reader(name="ifc", api_version=1, suffixes=(".ifc",), read=_read)]


@hookimpl
def pfcad_writers() -> list[Writer]:
    """The writer of IFC4."""
    options = (*WALL_SIZES, WALL_HEIGHT, FINAL, CRS, *TITLE_OPTIONS)
    return [Writer(name="ifc", api_version=1, suffixes=(".ifc",), render=_render, options=options)]
