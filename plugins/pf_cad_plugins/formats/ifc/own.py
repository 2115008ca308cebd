"""Reading a model that pfcad wrote, which holds each opening as its rooms had it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import shapely
from ifcopenshell.util.element import get_aggregate, get_pset
from ifcopenshell.util.placement import get_local_placement

from pf_cad.account import Ledger
from pf_cad.errors import InputError
from pf_cad.geometry import as_point, polygon
from pf_cad.model import ROOM_TYPES, Opening, Piece
from pf_cad_plugins.formats.ifc.bodies import Space, item_of
from pf_cad_plugins.formats.ifc.entities import BASIS, VERSION, Entity
from pf_cad_plugins.formats.ifc.openings import Aperture

KINDS = ("door", "window", "opening")
SAME_PLACE = 0.5  # metres; an opening that is further from its boundary has been moved since


def _basis_of(product: Entity) -> dict[str, Any]:
    return (get_pset(product, BASIS) if product else None) or {}


def is_own(model: Entity) -> bool:
    """Whether pfcad wrote a model. Raises InputError if a later pfcad did."""
    versions = [_basis_of(each).get("Version") for each in model.by_type("IfcBuilding")]
    if any(each and each > VERSION for each in versions):
        raise InputError("was written by a newer pfcad; upgrade pfcad to read it")
    return any(versions)


def as_written(
    rooms: Sequence[Piece], spaces: Sequence[Space], apertures: Sequence[Aperture], ledger: Ledger
) -> list[Piece] | None:
    """The rooms as pfcad had them, without what it only assumed.

    It is None if a door or window has been added or moved since, and so has no boundary.
    """
    by_item, found, hosts = {each.item: each for each in apertures}, [], {}
    for room, space in zip(rooms, spaces, strict=True):
        basis, storey = _basis_of(space.entity), _basis_of(get_aggregate(space.entity))
        frame, openings = get_local_placement(space.entity.ObjectPlacement), []
        for boundary in (each for each in space.entity.BoundedBy if each.Description in KINDS):
            corners = boundary.ConnectionGeometry.CurveOnRelatingElement.Points
            ends = [complex(*(frame @ (*point.Coordinates, 0, 1))[:2]) for point in corners]
            element = boundary.RelatedBuildingElement
            if not (
                opening := _opening(
                    boundary.Description, ends, element, by_item.get(item_of(element)), space.floor
                )
            ):
                return None
            openings.append(opening)
            hosts[item_of(element)] = room.id
        room = replace(
            room,
            name=room.name if space.entity.LongName else "",
            type=space.entity.ObjectType if space.entity.ObjectType in ROOM_TYPES else "other",
            storey=storey.get("Storey") if storey else room.storey,
            height=room.height if basis.get("HeightFrom") != "assumed" else None,
            elevation=room.elevation if storey.get("ElevationFrom") != "assumed" else None,
            measured_on="centre line" if basis.get("MeasuredOn") == "centre line" else "inner face",
        )
        found.append(replace(room, openings=tuple(openings)))
    if any(each.opening.kind != "opening" and each.item not in hosts for each in apertures):
        return None
    for each in apertures:
        ledger.use([each.item], hosts.get(each.item, ""))
    return [
        replace(room, openings=tuple(_facing(room, each) for each in room.openings))
        for room in found
    ]


def _opening(
    kind: Entity, ends: list[complex], element: Entity, aperture: Aperture | None, floor: float
) -> Opening | None:
    """The opening of a boundary, with its element's details. "in" is to its left."""
    if aperture is None:
        return Opening(kind, *map(as_point, ends))
    own, basis = aperture.above(floor), _basis_of(element)
    start, end = complex(*own.start), complex(*own.end)
    if (
        abs(((sum(ends) - start - end) / 2 / (end - start)).real) * abs(end - start) > SAME_PLACE
        and kind != "opening"
    ):
        return None
    ends = ends if ((ends[1] - ends[0]) / (end - start)).real > 0 else ends[::-1]
    return replace(
        own,
        kind=kind,
        start=as_point(ends[0]),
        end=as_point(ends[1]),
        sill=own.sill if basis.get("SillFrom") == "measured" else None,
        head=own.head if basis.get("HeadFrom") == "measured" else None,
        reveal=basis.get("Reveal"),
        number=getattr(element, "Tag", None) or "",
    )


def _facing(room: Piece, opening: Opening) -> Opening:
    """An opening whose "in" is to its left, with the swing that it has for this room."""
    start, end = complex(*opening.start), complex(*opening.end)
    left = as_point((start + end) / 2 + 0.01j * (end - start) / abs(end - start))
    if opening.swing not in ("in", "out") or shapely.contains_xy(polygon(room), *left):
        return opening
    return replace(opening, swing="in" if opening.swing == "out" else "out")
