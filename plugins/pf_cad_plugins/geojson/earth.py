"""From a file's coordinates to metres on the ground."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyproj
import shapely

from pf_cad.errors import InputError
from pf_cad.model import METRES_PER_UNIT, Note
from pf_cad.recognise.units import Clue, likeliest_units

LARGEST_IN_DEGREES = 1e-5  # the area of a room; that is a square of 300 m
STRETCHING = (
    "Popular Visualisation Pseudo Mercator",
    "Mercator (variant A)",
    "Mercator (variant B)",
)


class Frame(NamedTuple):
    to_metres: Callable[[np.ndarray], np.ndarray]
    units: tuple[str, Note]
    crs: str  # of the result


def frame_of(rooms: list[shapely.Geometry], name: str, given: str | None, is_own: bool) -> Frame:
    """Without a `crs`, GeoJSON is in degrees by its standard, but indoors it is often not."""
    area = float(np.median(shapely.area(rooms)))
    place = shapely.get_coordinates(rooms[0])[0]
    in_degrees = area < LARGEST_IN_DEGREES and (abs(place) <= [180, 90]).all() and not is_own
    try:
        crs = pyproj.CRS(name or "OGC:CRS84")
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"names an unknown crs, {name[:60]}; correct or remove it") from error
    method = getattr(crs.coordinate_operation, "method_name", "")
    if (crs.is_geographic and in_degrees and not given) or method in STRETCHING:
        return _local(crs, place)
    if crs.is_projected and not given:
        axis = crs.axis_info[0]
        units = "ft" if "foot" in axis.unit_name else "m", Note("units", "as its crs says")
        factor = axis.unit_conversion_factor
        return Frame(lambda points: points * factor, units, name * (factor == 1))
    size = Clue("the usual room is {} across", area**0.5 or 1.0, 3.3, 0.45)
    units = likeliest_units(given or ("m" if is_own else None), None, size)
    return Frame(lambda points: points * METRES_PER_UNIT[units[0]], units, "")


def _local(crs: pyproj.CRS, place: np.ndarray) -> Frame:
    """A projection of its own, which is true to scale at the building."""
    degrees = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True).transform(*place)
    longitude, latitude = (round(value, 2) for value in degrees)
    local = f"+proj=tmerc +lon_0={longitude} +lat_0={latitude} +k=1 +datum=WGS84 +units=m"
    transformer = pyproj.Transformer.from_crs(crs, local, always_xy=True)
    why = Note("units", f"projected about longitude {longitude}, latitude {latitude}")
    return Frame(
        lambda points: np.column_stack(transformer.transform(*points.T)), ("m", why), local
    )
