"""A model's spaces as rooms, in metres in the model's own frame."""

from collections import defaultdict
from pathlib import Path

import ifcopenshell
import shapely
from ifcopenshell.util.element import get_aggregate, get_container

from pf_cad.account import Ledger
from pf_cad.errors import InputError, expecting, one_line
from pf_cad.files import read_bytes
from pf_cad.limits import MOST_ROOMS
from pf_cad.memos import marked_notes
from pf_cad.model import Pose, Survey
from pf_cad.recognise.known import piece_of, storeys_by_height, survey_of, unique_ids
from pf_cad.recognise.polygonise import widths_of
from pf_cad.recognise.vocabulary import storey_in
from pf_cad_plugins.formats.ifc.bodies import Entity, Space, item_of, spaces_of
from pf_cad_plugins.formats.ifc.openings import apertures_of, with_apertures
from pf_cad_plugins.formats.ifc.own import as_written, is_own
from pf_cad_plugins.formats.ifc.siting import map_frame

THICKEST_WALL = 0.9  # metres


def read_model(path: Path) -> Survey:
    """The survey of an IFC file: a room for each space that is not a zone over others."""
    with expecting(path, "an IFC model"):
        model = _opened(path)
        entities = model.by_type("IfcSpace")
        if len(entities) > MOST_ROOMS:
            raise InputError(f"has over {MOST_ROOMS} spaces; export one storey at a time")
        ledger = Ledger("spaces, doors and windows")
        ledger.question(map(item_of, entities), "have no shape to read", code="not-a-room")
        spaces_by_entity = {entity: list(spaces_of(entity)) for entity in entities}
        spaces = [
            s
            for each in entities
            if not _is_zone(each, spaces_by_entity, ledger)
            for s in spaces_by_entity[each]
        ]
        if not spaces:
            raise InputError("has no IfcSpace with a shape; export it with its rooms or spaces")
        ids = unique_ids([s.entity.Name or "" for s in spaces])
        rooms = []
        for piece_id, space, storey in zip(ids, spaces, _storey_names(spaces), strict=True):
            rooms.append(
                piece_of(
                    piece_id,
                    space.shape,
                    name=one_line(space.entity.LongName or space.entity.Name or ""),
                    storey=storey,
                    height=round(space.ceiling - space.floor, 4) or None,
                    elevation=space.floor,
                )
            )
            ledger.use([item_of(space.entity)], piece_id)
        apertures, was_ours = list(apertures_of(model, ledger)), is_own(model)
        written = as_written(rooms, spaces, apertures, ledger) if was_ours else None
        pose, crs = map_frame(model) if was_ours else (Pose(), "")
        rooms = [room.moved(pose) for room in written or with_apertures(rooms, apertures, ledger)]
        notes = marked_notes(read_bytes(path))
        return survey_of(
            [path], rooms, notes=notes, one_frame=True, crs=crs, account=ledger.entries()
        )


def _opened(path: Path) -> Entity:
    content = read_bytes(path)
    if b"END-ISO-10303-21" not in content[-1000:]:  # IfcOpenShell reads half a file without a word
        raise ValueError("it does not end as a STEP file does")
    try:
        return ifcopenshell.open(path)
    except (ifcopenshell.Error, OSError, RuntimeError) as error:
        raise ValueError(error) from error


def _is_zone(entity: Entity, spaces_by_entity: dict[Entity, list[Space]], ledger: Ledger) -> bool:
    """Whether a space lies over others, as a whole flat or a gross floor area does.

    The ledger is told of each zone, and questions one that its spaces do not fill.
    """
    related = (part for each in entity.IsDecomposedBy for part in each.RelatedObjects)
    parts = [part for part in related if part.is_a("IfcSpace")]
    if not parts and getattr(entity, "PredefinedType", None) != "GFA":
        return False
    ledger.ignore([item_of(entity)], "are zones over other spaces")
    covered = shapely.union_all([space.shape for part in parts for space in spaces_by_entity[part]])
    left = shapely.get_parts(
        [space.shape.difference(covered) for space in spaces_by_entity[entity]]
    )
    left = left[shapely.area(left) > THICKEST_WALL**2]
    if parts and (widths_of(left) > THICKEST_WALL).any():
        reason = "hold other spaces, which leave room for one more"
        ledger.question([item_of(entity)], reason, code="not-a-room")
    return True


def _storey_names(spaces: list[Space]) -> list[str | None]:
    """The storey of each space: the model's own, split if it holds floors at several heights."""

    def storey_of(entity: Entity) -> Entity:
        while entity is not None and not entity.is_a("IfcBuildingStorey"):
            entity = get_aggregate(entity) or get_container(entity)
        return entity

    members = defaultdict(list)
    for number, space in enumerate(spaces):
        members[storey_of(space.entity)].append(number)
    storeys = [storey for storey in members if storey is not None]
    names = [storey_in(storey.Name or "") or storey.Name or "" for storey in storeys]
    labels = dict(zip(storeys, unique_ids(names), strict=True))
    found = dict[int, str | None]()
    for storey, own in members.items():
        label, levels = labels.get(storey), storeys_by_height([spaces[n].floor for n in own])
        for number, level in zip(own, levels, strict=True):
            if len(members) == 1:
                found[number] = level or label
            else:
                found[number] = f"{label or ''}.{level}" if level and level != "0" else label
    return [found[number] for number in range(len(spaces))]
