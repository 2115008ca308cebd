"""Coordinate reference systems: from a file's coordinates to metres on the ground, and back."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyproj
import shapely

from pf_cad.errors import InputError
from pf_cad.model import Note
from pf_cad.recognise.units import Clue, Units, likeliest_units

Transform = Callable[[np.ndarray], np.ndarray]  # of points, as (n, 2) arrays

DEGREES = "OGC:CRS84"
LARGEST_IN_DEGREES = 1e-5  # the area of a room; that is a square of 300 m
MERCATOR_METHODS = (
    "Popular Visualisation Pseudo Mercator",
    "Mercator (variant A)",
    "Mercator (variant B)",
)
WORST_SCALE_ERROR = 0.002  # national grids and UTM stay within half of this
LOCAL = "+proj=tmerc +lon_0={} +lat_0={} +k=1 +datum=WGS84 +units=m"  # transverse Mercator
USUAL_ROOM = 3.3  # metres across


class Frame(NamedTuple):
    """How a GeoJSON file's coordinates become metres."""

    to_metres: Transform
    units: Units  # of the file's heights and widths
    crs: str  # of the result


def frame_of(
    rooms: list[shapely.Geometry], name: str, given: str | None, own: dict[str, Any] | None
) -> Frame:
    """The frame of a file, from the sizes of its rooms and the `name` of its crs, if it has one.

    Without a crs, GeoJSON is in degrees by its standard, but indoors it is often not. `given` is
    the user's units, and `own` what pfcad says of a file that it wrote.
    """
    area = float(np.median(shapely.area(shapely.convex_hull(rooms))))
    place = shapely.get_coordinates(rooms[0])[0]
    if own and own.get("units") == "degrees":
        why = Note("units", "projected into the frame that it was written from")
        return Frame(between(DEGREES, _parse_crs(own["crs"])), Units("m", why), own["crs"])
    in_degrees = 0 < area < LARGEST_IN_DEGREES and (abs(place) <= [180, 90]).all() and not own
    crs = _parse_crs(name or DEGREES)
    # No room is so small in any unit, so --units can only be meant for the job's other files.
    is_tiny = in_degrees and area < LARGEST_IN_DEGREES / 100
    if (crs.is_geographic and in_degrees and (is_tiny or not given)) or _stretches(crs, place):
        return _local_frame(crs, place)
    if crs.is_projected and not given:
        axis = crs.axis_info[0]
        units = Units("ft" if "foot" in axis.unit_name else "m", Note("units", "as its crs says"))
        factor = axis.unit_conversion_factor
        metric = name if factor == 1 else _with_axes_in_metres(crs)
        return Frame(lambda points: points * factor, units, metric)
    side = float(np.median(shapely.area(rooms))) ** 0.5 or 1.0
    size = Clue("the usual room is {} across", side, USUAL_ROOM, spread=0.45)
    units = likeliest_units(given or ("m" if own else None), None, size)
    is_kept = crs.is_projected and crs.axis_info[0].unit_conversion_factor == units.metres == 1
    return Frame(lambda points: points * units.metres, units, name if is_kept else "")


def between(source: pyproj.CRS | str, target: pyproj.CRS | str) -> Transform:
    """The transform from one coordinate reference system to another, with east first."""
    transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
    return lambda points: np.column_stack(transformer.transform(*points.T))


def is_local(crs: str) -> bool:
    """Whether a crs is a projection that pfcad made for one building, and so is nobody's grid."""
    return bool(re.fullmatch(r"-?[\d.]+".join(map(re.escape, LOCAL.split("{}"))), crs))


def _parse_crs(name: str) -> pyproj.CRS:
    try:
        return pyproj.CRS(name)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"names an unknown crs, {name[:60]}; correct or remove it") from error


def _stretches(crs: pyproj.CRS, place: np.ndarray) -> bool:
    """Whether a metre of the map is no metre on the ground, as on maps of a continent."""
    if getattr(crs.coordinate_operation, "method_name", "") in MERCATOR_METHODS:
        return True
    if not crs.is_projected or not crs.area_of_use or not crs.geodetic_crs:
        return False
    step = 1 / crs.axis_info[0].unit_conversion_factor
    steps = place + step * np.array([(0, 0), (1, 0), (0, 1), (0.6, 0.8)])
    longitudes, latitudes = between(crs, DEGREES)(steps).T
    # Coordinates from outside the projection's own region are a site's, under a borrowed name.
    if not shapely.intersects_xy(shapely.box(*crs.area_of_use.bounds), longitudes[0], latitudes[0]):
        return False
    origin = np.full(3, longitudes[0]), np.full(3, latitudes[0])
    lengths = pyproj.Geod(ellps="WGS84").inv(*origin, longitudes[1:], latitudes[1:])[2]
    return bool(abs(lengths - 1).max() > WORST_SCALE_ERROR)


def _with_axes_in_metres(crs: pyproj.CRS) -> str:
    """The same projection with its axes in metres."""
    description = crs.to_2d().to_json_dict()
    if "coordinate_system" not in description:
        return ""
    description.pop("id", None)
    description["name"] += ", in metres"
    for axis in description["coordinate_system"]["axis"]:
        axis["unit"] = "metre"
    return pyproj.CRS.from_json_dict(description).to_wkt()


def _local_frame(crs: pyproj.CRS, place: np.ndarray) -> Frame:
    """A frame with a projection of its own, which is true to scale at the building."""
    longitude, latitude = (round(v, 2) for v in between(crs, DEGREES)(place[None])[0].tolist())
    local = LOCAL.format(longitude, latitude)
    why = Note("units", f"projected about longitude {longitude}, latitude {latitude}")
    return Frame(between(crs, local), Units("m", why), local)
