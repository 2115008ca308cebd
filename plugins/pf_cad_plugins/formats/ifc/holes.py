"""A model's doors, windows and empty doorways, and the spaces that they open."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from ifcopenshell.util.placement import get_local_placement
from ifcopenshell.util.unit import calculate_unit_scale

from pf_cad.account import Ledger
from pf_cad.geometry import as_complex, as_point, unit
from pf_cad.model import Opening, OpeningKind, Piece
from pf_cad.recognise.known import STRAY, with_hosts
from pf_cad_plugins.formats.ifc.bodies import Entity, item_of, triangles_of
from pf_cad_plugins.formats.ifc.open_plan import with_open_boundaries

# In metres:
PASSAGE_SILL, LOWEST_PASSAGE = 0.3, 1.8
USUAL_HEIGHT = 2.5  # of a space that has only a footprint


class Hole(NamedTuple):
    item: str
    opening: Opening
    sill: float
    head: float


def holes_of(model: Entity, ledger: Ledger) -> Iterator[Hole]:
    scale = calculate_unit_scale(model)
    kinds: dict[str, OpeningKind] = {"IfcDoor": "door", "IfcWindow": "window"}
    found = [
        (kind, each, each, each.FillsVoids[0].RelatingOpeningElement if each.FillsVoids else each)
        for name, kind in kinds.items()
        for each in model.by_type(name)
    ]
    for each in model.by_type("IfcOpeningElement"):
        walls = [void.RelatingBuildingElement for void in each.VoidsElements]
        if not each.HasFillings and walls and walls[0].is_a("IfcWall"):
            found.append(("opening", each, walls[0], each))
    for kind, entity, placed, body in found:
        item, frame = item_of(entity), get_local_placement(placed.ObjectPlacement)
        points = triangles_of(body).reshape(-1, 3)
        if not len(points) and placed.ObjectPlacement and getattr(placed, "OverallWidth", None):
            sizes = [(0, 0, 0, 1), (placed.OverallWidth, 0, placed.OverallHeight or 0, 1)]
            points = (sizes @ frame.T)[:, :3] * scale
        if not len(points):
            ledger.question([item], "have no shape or place to read", code="stray-door")
        elif abs(frame[2, 2]) < 0.9:
            ledger.ignore([item], "lie in a roof or a floor")
        else:
            along = unit(frame[0, 0] + 1j * frame[1, 0])
            seen = as_complex(points[:, :2]) / along
            if np.ptp(seen.imag) > max(np.ptp(seen.real), 1):  # drawn across its own axes
                along, seen = along * 1j, seen / 1j
            across = 0.5j * (seen.imag.min() + seen.imag.max())
            ends = (np.array([seen.real.min(), seen.real.max()]) + across) * along
            ledger.question([item], STRAY, code="stray-door")
            opening = Opening(kind, *map(as_point, ends))
            yield Hole(item, opening, points[:, 2].min(), points[:, 2].max())


def with_holes(rooms: list[Piece], holes: list[Hole], ledger: Ledger) -> list[Piece]:
    """Each hole belongs to the storey with the highest floor below its middle."""
    storeys = list(dict.fromkeys(room.storey for room in rooms))
    members = [[room for room in rooms if room.storey == each] for each in storeys]
    floors = np.array([np.median([room.elevation or 0 for room in own]) for own in members])
    found = dict[str, Piece]()
    for own, floor in zip(members, floors, strict=True):
        ceiling = max((room.elevation or 0) + max(room.height or 0, USUAL_HEIGHT) for room in own)
        top = min([*floors[floors > floor + 1], ceiling])
        near = [hole for hole in holes if floor <= (hole.sill + hole.head) / 2 < top]
        highest = max(room.elevation or 0 for room in own)
        passable = []
        for hole in near:
            is_passage = hole.sill < highest + PASSAGE_SILL and hole.head > floor + LOWEST_PASSAGE
            if hole.opening.kind != "opening" or is_passage:
                passable.append(hole)
            else:
                ledger.ignore([hole.item], "are niches or hatches")
        seated, hosts = with_hosts(own, [hole.opening for hole in passable])
        for hole, host in zip(passable, hosts, strict=True):
            if host:
                ledger.use([hole.item], host)
        found |= {room.id: room for room in with_open_boundaries(seated)}
    return [found[room.id] for room in rooms]
