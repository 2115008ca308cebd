"""The exports plugin: writers that always draw afresh, for CSV, pictures, GeoJSON and 3D."""

from functools import partial
from importlib import import_module

from pf_cad.hooks import Option, Options, Writer, hookimpl
from pf_cad.model import Arrangement, Survey
from pf_cad.overlay import OVERLAY_OPTIONS, WALL_SIZES

HEIGHT = Option(
    "wall_height", "The height of 3D walls, in metres.", float, 2.5, minimum=0.5, maximum=30
)
COORDINATES = Option(
    "coordinates",
    "Of a GeoJSON output. By default it is in degrees if its input was, and else in metres.",
    default="auto",
    choices=("auto", "degrees", "metres"),
)


def _render(
    module: str, kind: str, survey: Survey, arrangement: Arrangement, options: Options
) -> bytes:
    """Import the module that writes a format, and render with it."""
    return import_module(f"{__name__}.{module}").render(survey, arrangement, options, kind)


@hookimpl
def pfcad_writers() -> list[Writer]:
    """A writer for each format, named after its suffix."""
    formats = {
        "csv": ("schedule", ()),
        "png": ("picture", OVERLAY_OPTIONS),
        "pdf": ("picture", OVERLAY_OPTIONS),
        "geojson": ("geojson", (COORDINATES,)),
        "glb": ("mesh", (*WALL_SIZES, HEIGHT)),
        "obj": ("mesh", (*WALL_SIZES, HEIGHT)),
    }
    return [
        Writer(
            name=kind,
            api_version=1,
            suffixes=(f".{kind}",),
            render=partial(_render, module, kind),
            options=options,
        )
        for kind, (module, options) in formats.items()
    ]
