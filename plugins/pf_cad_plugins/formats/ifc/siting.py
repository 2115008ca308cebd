"""Georeferencing a new model, and finding the plan's own coordinates in one that pfcad wrote."""

import cmath
import re

import numpy as np

from pf_cad.errors import OutputError
from pf_cad.model import Pose
from pf_cad_plugins.formats.ifc.entities import Entity, Model, label


def georeference(model: Model, site: Entity, crs: str) -> None:
    """Say where the model's origin lies on a grid, and on the earth.

    A projection that pfcad made for one building is nobody's grid, so the UTM zone stands for it.
    """
    import pyproj

    from pf_cad_plugins.common.earth import DEGREES, between, is_local

    try:
        grid = pyproj.CRS(crs)
    except pyproj.exceptions.CRSError as error:
        raise OutputError(f"--crs {crs[:40]} is no known grid; write it as EPSG:27700") from error
    if not grid.is_projected:
        raise OutputError(f"--crs {crs[:40]} is in degrees; give a projected grid")
    metres = grid.axis_info[0].unit_conversion_factor
    points = (np.array(model.origin) + np.array([(0, 0), (1, 0)])) / metres
    longitude, latitude = between(grid, DEGREES)(points)[0].tolist()
    if not np.isfinite([longitude, latitude]).all():
        raise OutputError(
            f"the plan lies nowhere on the grid {crs[:40]}; check --crs and --control"
        )
    if is_local(crs):
        zone = pyproj.CRS.from_epsg(
            (32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60
        )
        points, grid = between(grid, zone)(points), zone
    origin, east = (complex(*point) * metres for point in points)
    scale, turn = cmath.polar(east - origin)
    name = ":".join(grid.to_authority() or ()) or grid.name
    unit = model.new("IfcSIUnit", UnitType="LENGTHUNIT", Name="METRE")
    target = model.new("IfcProjectedCRS", label(name), label(grid.name), MapUnit=unit)
    axis = cmath.exp(1j * turn)
    model.new(
        "IfcMapConversion",
        model.context,
        target,
        origin.real,
        origin.imag,
        0.0,
        axis.real,
        axis.imag,
        round(scale, 9),
    )
    site.RefLatitude, site.RefLongitude = _compound(latitude), _compound(longitude)


def _compound(degrees: float) -> tuple[int, ...]:
    """An angle as degrees, minutes, seconds and millionths of a second, all of one sign."""
    seconds, millionths = divmod(round(abs(degrees) * 3.6e9), 10**6)
    parts = seconds // 3600, seconds // 60 % 60, seconds % 60, millionths
    return tuple(-part if degrees < 0 else part for part in parts)


def map_frame(model: Entity) -> tuple[Pose, str]:
    """The pose that takes a model in metres to its grid, and that grid, if it has one.

    The grid's scale factor is left out, so that no length changes.
    """
    for each in model.by_type("IfcMapConversion"):
        angle = cmath.phase(complex(each.XAxisAbscissa or 0, each.XAxisOrdinate or 0))
        name = each.TargetCRS.Name or ""
        return Pose(each.Eastings, each.Northings, angle), name if re.fullmatch(
            r"\w+:\d+", name
        ) and _is_metric(name) else ""
    return Pose(), ""


def _is_metric(crs: str) -> bool:
    import pyproj

    return pyproj.CRS(crs).axis_info[0].unit_conversion_factor == 1
