"""A model's spaces as rooms, in metres in the model's own frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ifcopenshell
import ifcopenshell.geom
import numpy as np
import shapely
from ifcopenshell.util.element import get_aggregate, get_container
from ifcopenshell.util.placement import get_local_placement
from ifcopenshell.util.unit import calculate_unit_scale

from pf_cad.errors import InputError, expecting
from pf_cad.files import read_bytes
from pf_cad.geometry import as_complex, as_point, unit
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import Note, Opening, OpeningKind, Piece, Survey
from pf_cad.recognise.known import piece_of, stray_notes, survey_of, unique_ids, with_openings
from pf_cad.recognise.vocabulary import storey_in
from pf_cad_plugins.ifc.open_plan import with_open_boundaries

Entity = Any

HAIR = 1e-4  # metres; closes the cracks between triangles
PASSAGE_SILL, LOWEST_PASSAGE = 0.15, 1.8


class Space(NamedTuple):
    entity: Entity
    shape: shapely.Polygon
    floor: float
    ceiling: float


class Hole(NamedTuple):
    opening: Opening
    sill: float
    head: float


def read_model(path: Path) -> Survey:
    with expecting(path, "an IFC model"):
        model = _opened(path)
        entities = [each for each in model.by_type("IfcSpace") if not _is_zone(each)]
        if len(entities) > MOST_ROOMS:
            raise InputError(f"has over {MOST_ROOMS} spaces; export one storey at a time")
        spaces = [space for entity in entities for space in _spaces(entity)]
        if not spaces:
            raise InputError("has no IfcSpace with a shape; export it with its rooms or spaces")
        storeys = _storey_names(spaces)
        ids = unique_ids([s.entity.Name or "" for s in spaces])
        rooms = [
            piece_of(
                name_id,
                space.shape,
                name=space.entity.LongName or space.entity.Name or "",
                storey=storey,
                height=round(space.ceiling - space.floor, 4) or None,
            )
            for name_id, space, storey in zip(ids, spaces, storeys, strict=True)
        ]
        rooms, strays = _furnished(rooms, spaces, list(_holes(model)))
        shaped = {space.entity for space in spaces}
        notes = [
            Note("not-a-room", f"the space {each.LongName or each.Name} has no shape to read", True)
            for each in entities
            if each not in shaped
        ]
        return survey_of([path], rooms, notes=[*notes, *stray_notes(strays)], one_frame=True)


def _opened(path: Path) -> Entity:
    content = read_bytes(path)
    if b"END-ISO-10303-21" not in content[-1000:]:  # IfcOpenShell reads half a file without a word
        raise ValueError("it does not end as a STEP file does")
    try:
        return ifcopenshell.open(path)
    except (ifcopenshell.Error, OSError, RuntimeError) as error:
        raise ValueError(error) from error


def _is_zone(space: Entity) -> bool:
    """A whole flat or a gross floor area lies over its rooms."""
    is_gross = getattr(space, "PredefinedType", None) == "GFA"
    parts = (part for each in space.IsDecomposedBy for part in each.RelatedObjects)
    return is_gross or any(part.is_a("IfcSpace") for part in parts)


def _triangles(entity: Entity) -> np.ndarray:
    """(triangles, 3, 3), of which there are none if it has no body."""
    settings = ifcopenshell.geom.settings()
    settings.set("use-world-coords", True)
    try:
        shape: Entity = ifcopenshell.geom.create_shape(settings, entity)
    except RuntimeError:
        return np.zeros((0, 3, 3))
    faces = np.array(shape.geometry.faces, int).reshape(-1, 3)
    return np.array(shape.geometry.verts).reshape(-1, 3)[faces]


def _spaces(entity: Entity) -> Iterator[Space]:
    if not len(triangles := _triangles(entity)):
        return
    seen = shapely.polygons(triangles[..., :2])
    whole = shapely.union_all(seen[shapely.area(seen) > HAIR**2])
    whole = whole.buffer(HAIR, join_style="mitre").buffer(-HAIR, join_style="mitre")
    for part in shapely.get_parts(whole.simplify(HAIR)):
        if part.area:
            yield Space(entity, part, triangles[..., 2].min(), triangles[..., 2].max())


def _storey_names(spaces: list[Space]) -> list[str | None]:
    def storey_of(entity: Entity) -> Entity:
        while entity is not None and not entity.is_a("IfcBuildingStorey"):
            entity = get_aggregate(entity) or get_container(entity)
        return entity

    own = [storey_of(space.entity) for space in spaces]
    storeys = [storey for storey in dict.fromkeys(own) if storey is not None]
    names = [storey_in(storey.Name or "") or storey.Name or "" for storey in storeys]
    labels = dict(zip(storeys, unique_ids(names), strict=True))
    return [labels.get(storey) for storey in own]


def _holes(model: Entity) -> Iterator[Hole]:
    scale = calculate_unit_scale(model)
    kinds: dict[str, OpeningKind] = {"IfcDoor": "door", "IfcWindow": "window"}
    found = [
        (kind, each, each.FillsVoids[0].RelatingOpeningElement if each.FillsVoids else each)
        for name, kind in kinds.items()
        for each in model.by_type(name)
    ]
    for each in model.by_type("IfcOpeningElement"):
        walls = [void.RelatingBuildingElement for void in each.VoidsElements]
        if not each.HasFillings and walls and walls[0].is_a("IfcWall"):
            found.append(("opening", walls[0], each))
    for kind, placed, body in found:
        frame = get_local_placement(placed.ObjectPlacement)
        points = _triangles(body).reshape(-1, 3)
        if not len(points) and getattr(placed, "OverallWidth", None):
            sizes = [(0, 0, 0, 1), (placed.OverallWidth, 0, placed.OverallHeight or 0, 1)]
            points = (sizes @ frame.T)[:, :3] * scale
        if len(points) and abs(frame[2, 2]) > 0.9:  # and not a skylight or a hatch
            along = unit(frame[0, 0] + 1j * frame[1, 0])
            seen = as_complex(points[:, :2]) / along
            across = 0.5j * (seen.imag.min() + seen.imag.max())
            ends = (np.array([seen.real.min(), seen.real.max()]) + across) * along
            yield Hole(Opening(kind, *map(as_point, ends)), points[:, 2].min(), points[:, 2].max())


def _furnished(
    rooms: list[Piece], spaces: list[Space], holes: list[Hole]
) -> tuple[list[Piece], list[Opening]]:
    """Each hole belongs to the storey with the highest floor below its middle."""
    storeys = list(dict.fromkeys(room.storey for room in rooms))
    members = [[n for n, room in enumerate(rooms) if room.storey == each] for each in storeys]
    floors = np.array([np.median([spaces[n].floor for n in own]) for own in members])
    rooms, strays = list(rooms), []
    for own, floor in zip(members, floors, strict=True):
        top = min(
            [*floors[floors > floor + 1], max(floor + 2.5, *(spaces[n].ceiling for n in own))]
        )
        openings = [
            hole.opening
            for hole in holes
            if floor <= (hole.sill + hole.head) / 2 < top
            if hole.opening.kind != "opening"
            or (hole.sill < floor + PASSAGE_SILL and hole.head > floor + LOWEST_PASSAGE)
        ]
        seated, lost = with_openings([rooms[n] for n in own], openings)
        for number, room in zip(own, with_open_boundaries(seated), strict=True):
            rooms[number] = room
        strays += lost
    return rooms, strays
