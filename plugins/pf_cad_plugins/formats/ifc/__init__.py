"""The spaces, doors and windows of an IFC model, through IfcOpenShell if it is installed."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from pf_cad.errors import InputError
from pf_cad.hooks import Options, Reader, hookimpl
from pf_cad.model import Survey


def _read(paths: Sequence[Path], options: Options) -> Survey:
    if find_spec("ifcopenshell") is None:
        cure = 'run `pip install ".[ifc]"` in the folder of pfcad, or `pip install ifcopenshell`'
        raise InputError(f"{paths[0]}: reading IFC needs IfcOpenShell; {cure}")
    from pf_cad_plugins.formats.ifc.reader import read_model

    return read_model(paths[0])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of IFC."""
    return [Reader(name="ifc", api_version=1, suffixes=(".ifc",), read=_read)]
