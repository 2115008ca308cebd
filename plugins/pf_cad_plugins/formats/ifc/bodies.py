"""The geometry of a model's products, in metres in its own frame."""

from collections.abc import Iterator
from typing import NamedTuple

import ifcopenshell.geom
import numpy as np
import shapely
from ifcopenshell.ifcopenshell_wrapper import CURVES_SURFACES_AND_SOLIDS

from pf_cad.errors import one_line
from pf_cad_plugins.formats.ifc.entities import Entity

CRACK = 1e-4  # metres; narrower gaps between triangles are closed
LONGEST_NAME = 40  # characters of an entity's name in the account


class Space(NamedTuple):
    """One connected part of an IfcSpace, in plan."""

    entity: Entity
    shape: shapely.Polygon
    floor: float  # its elevation
    ceiling: float


def item_of(entity: Entity) -> str:
    """How the account names an entity, such as "IfcSpace #12 (Kitchen)"."""
    name = one_line(getattr(entity, "LongName", None) or entity.Name or "")
    item = f"{entity.is_a()} #{entity.id()}"
    return f"{item} ({name[:LONGEST_NAME]})" if name else item


def triangles_of(entity: Entity) -> np.ndarray:
    """The triangles of an entity's body, as (triangles, 3, 3); none if it has no body."""
    if not (mesh := _mesh(entity)):
        return np.zeros((0, 3, 3))
    return _vertices(mesh)[np.array(mesh.faces, int).reshape(-1, 3)]


def spaces_of(entity: Entity) -> Iterator[Space]:
    """A Space for each part of an entity's body or, without a body, of its footprint."""
    if len(points := triangles_of(entity)):
        in_plan = shapely.polygons(points[..., :2])
        whole = shapely.union_all(in_plan[shapely.area(in_plan) > CRACK**2])
    else:
        if not len(points := np.concatenate([np.zeros((0, 2, 3)), *_footprint_edges(entity)])):
            return
        # A footprint is closed rings, of which the inner are holes and not more rooms.
        whole = shapely.build_area(
            shapely.multilinestrings(shapely.linestrings(points[..., :2].round(7)))
        )
    whole = whole.buffer(CRACK, join_style="mitre").buffer(-CRACK, join_style="mitre")
    for part in shapely.get_parts(whole.simplify(CRACK)):
        if part.area:
            yield Space(entity, part, float(points[..., 2].min()), float(points[..., 2].max()))


def _footprint_edges(entity: Entity) -> Iterator[np.ndarray]:
    if not entity.Representation:
        return
    for each in entity.Representation.Representations:
        is_footprint = (each.RepresentationIdentifier or "").lower() == "footprint"
        if is_footprint and (mesh := _mesh(entity, each)):
            yield _vertices(mesh)[np.array(mesh.edges, int).reshape(-1, 2)]


def _mesh(entity: Entity, curves: Entity = None) -> Entity:
    """The geometry of an entity's body, or of this representation by curves; None if it fails."""
    settings = ifcopenshell.geom.settings()
    settings.set("use-world-coords", True)
    if curves:
        settings.set("dimensionality", CURVES_SURFACES_AND_SOLIDS)
    try:
        shape: Entity = ifcopenshell.geom.create_shape(settings, entity, curves)
    except RuntimeError:
        return None
    return shape.geometry


def _vertices(mesh: Entity) -> np.ndarray:
    return np.array(mesh.verts).reshape(-1, 3)
