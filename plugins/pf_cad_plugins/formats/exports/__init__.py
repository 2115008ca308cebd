"""The exports plugin: writers that always draw afresh, for schedules, sheets, GeoJSON and 3D."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module

from pf_cad.hooks import Option, Options, Writer, hookimpl
from pf_cad.model import Arrangement, Note, Survey
from pf_cad.overlay import FINAL, MEASURES, OVERLAY_OPTIONS, WALL_SIZES
from pf_cad.sheets import SHEET_OPTIONS, TITLE_OPTIONS
from pf_cad_plugins.common.options import WALL_HEIGHT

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


def _cautions(module: str, survey: Survey, options: Options) -> Iterable[Note]:
    own = getattr(import_module(f"{__name__}.{module}"), "cautions", None)
    return own(survey, options) if own else ()


@hookimpl
def pfcad_writers() -> list[Writer]:
    """A writer for each format, named after its suffix."""
    formats = {
        "csv": ("schedule_csv", (FINAL, MEASURES, *WALL_SIZES)),
        "xlsx": ("schedule_xlsx", (FINAL, MEASURES, *WALL_SIZES, *TITLE_OPTIONS)),
        "png": ("picture", (*OVERLAY_OPTIONS, *SHEET_OPTIONS)),
        "pdf": ("picture", (*OVERLAY_OPTIONS, *SHEET_OPTIONS)),
        "geojson": ("geojson", (COORDINATES,)),
        "glb": ("mesh", (*WALL_SIZES, FINAL, WALL_HEIGHT)),
        "obj": ("mesh", (*WALL_SIZES, FINAL, WALL_HEIGHT)),
    }
    return [
        Writer(
            name=kind,
            api_version=1,
            suffixes=(f".{kind}",),
            render=partial(_render, module, kind),
            cautions=partial(_cautions, module),
            options=options,
        )
        for kind, (module, options) in formats.items()
    ]
