"""The geometry of a model's products, in metres in its own frame."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import ifcopenshell.geom
import numpy as np
import shapely
from ifcopenshell.ifcopenshell_wrapper import CURVES_SURFACES_AND_SOLIDS

from pf_cad.errors import one_line

Entity = Any

HAIR = 1e-4  # metres; closes the cracks between triangles


class Space(NamedTuple):
    entity: Entity
    shape: shapely.Polygon
    floor: float
    ceiling: float


def item_of(entity: Entity) -> str:
    name = one_line(getattr(entity, "LongName", None) or entity.Name or "")
    return f"{entity.is_a()} #{entity.id()}{f' ({name[:40]})' if name else ''}"


def triangles_of(entity: Entity) -> np.ndarray:
    """(triangles, 3, 3), of which there are none if it has no body."""
    mesh = _mesh(entity)
    return (
        _vertices(mesh)[np.array(mesh.faces, int).reshape(-1, 3)] if mesh else np.zeros((0, 3, 3))
    )


def spaces_of(entity: Entity) -> Iterator[Space]:
    """One for each part of its body or, without a body, of its footprint."""
    if len(points := triangles_of(entity)):
        seen = shapely.polygons(points[..., :2])
        whole = shapely.union_all(seen[shapely.area(seen) > HAIR**2])
    else:
        if not len(points := np.concatenate([np.zeros((0, 2, 3)), *_footprint_edges(entity)])):
            return
        whole = shapely.build_area(
            shapely.multilinestrings(shapely.linestrings(points[..., :2].round(7)))
        )
    whole = whole.buffer(HAIR, join_style="mitre").buffer(-HAIR, join_style="mitre")
    for part in shapely.get_parts(whole.simplify(HAIR)):
        if part.area:
            yield Space(entity, part, float(points[..., 2].min()), float(points[..., 2].max()))


def _footprint_edges(entity: Entity) -> Iterator[np.ndarray]:
    for each in entity.Representation.Representations if entity.Representation else ():
        is_footprint = (each.RepresentationIdentifier or "").lower() == "footprint"
        if is_footprint and (mesh := _mesh(entity, each)):
            yield _vertices(mesh)[np.array(mesh.edges, int).reshape(-1, 2)]


def _mesh(entity: Entity, curves: Entity = None) -> Entity:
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
