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
from pf_cad.model import Survey
from pf_cad.recognise.known import piece_of, survey_of, unique_ids
from pf_cad.recognise.levels import storeys_by_height
from pf_cad.recognise.polygonise import widths_of
from pf_cad.recognise.vocabulary import storey_in
from pf_cad_plugins.formats.ifc.bodies import Entity, Space, item_of, spaces_of
from pf_cad_plugins.formats.ifc.holes import holes_of, with_holes

THICKEST_WALL = 0.9  # metres


def read_model(path: Path) -> Survey:
    with expecting(path, "an IFC model"):
        model = _opened(path)
        entities = model.by_type("IfcSpace")
        if len(entities) > MOST_ROOMS:
            raise InputError(f"has over {MOST_ROOMS} spaces; export one storey at a time")
        ledger = Ledger("spaces, doors and windows")
        ledger.question(map(item_of, entities), "have no shape to read", code="not-a-room")
        shaped = {entity: list(spaces_of(entity)) for entity in entities}
        spaces = [
            s for each in entities if not _is_zone(each, shaped, ledger) for s in shaped[each]
        ]
        if not spaces:
            raise InputError("has no IfcSpace with a shape; export it with its rooms or spaces")
        ids = unique_ids([s.entity.Name or "" for s in spaces])
        rooms = []
        for name_id, space, storey in zip(ids, spaces, _storey_names(spaces), strict=True):
            rooms.append(
                piece_of(
                    name_id,
                    space.shape,
                    name=one_line(space.entity.LongName or space.entity.Name or ""),
                    storey=storey,
                    height=round(space.ceiling - space.floor, 4) or None,
                    elevation=space.floor,
                )
            )
            ledger.use([item_of(space.entity)], name_id)
        rooms = with_holes(rooms, list(holes_of(model, ledger)), ledger)
        return survey_of([path], rooms, one_frame=True, account=ledger.entries())


def _opened(path: Path) -> Entity:
    content = read_bytes(path)
    if b"END-ISO-10303-21" not in content[-1000:]:  # IfcOpenShell reads half a file without a word
        raise ValueError("it does not end as a STEP file does")
    try:
        return ifcopenshell.open(path)
    except (ifcopenshell.Error, OSError, RuntimeError) as error:
        raise ValueError(error) from error


def _is_zone(entity: Entity, shaped: dict[Entity, list[Space]], ledger: Ledger) -> bool:
    """Whether it lies over other spaces, as a whole flat or a gross floor area does."""
    related = (part for each in entity.IsDecomposedBy for part in each.RelatedObjects)
    parts = [part for part in related if part.is_a("IfcSpace")]
    if not parts and getattr(entity, "PredefinedType", None) != "GFA":
        return False
    ledger.ignore([item_of(entity)], "are zones over other spaces")
    covered = shapely.union_all([space.shape for part in parts for space in shaped[part]])
    left = shapely.get_parts([space.shape.difference(covered) for space in shaped[entity]])
    if parts and (widths_of(left[shapely.area(left) > THICKEST_WALL**2]) > THICKEST_WALL).any():
        reason = "hold other spaces, which leave room for one more"
        ledger.question([item_of(entity)], reason, code="not-a-room")
    return True


def _storey_names(spaces: list[Space]) -> list[str | None]:
    """The model's own. Where one of those holds floors at several heights, it is parted."""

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
