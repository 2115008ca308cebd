"""A model's doors, windows and empty doorways, and the spaces that they open."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from ifcopenshell.util.element import get_material, get_type
from ifcopenshell.util.placement import get_local_placement
from ifcopenshell.util.unit import calculate_unit_scale

from pf_cad.account import Ledger
from pf_cad.geometry import as_complex, as_point, polygon, unit
from pf_cad.meetings import find_joints
from pf_cad.model import Hinge, Opening, OpeningKind, Piece, Swing
from pf_cad.recognise.known import (
    mark_in,
    operation_in,
    question_opening,
    seat_openings,
    with_more_openings,
)
from pf_cad_plugins.formats.ifc.bodies import Entity, item_of, triangles_of

# In metres:
HIGHEST_PASSAGE_SILL, LOWEST_PASSAGE = 0.3, 1.8
USUAL_HEIGHT = 2.5  # of a space that has only a footprint
MIN_RISE = 1.0  # to the floor above
DEEPEST_FRAME = 1.0  # a deeper one is drawn across its own axes
TOUCHING, THINNEST_WALL = 0.01, 0.03  # between two spaces
NARROWEST_BOUNDARY = 0.4  # that is an opening

UPRIGHT = 0.9  # the cosine of the greatest tilt of an opening in a wall


class Aperture(NamedTuple):
    """A door, a window or an empty opening in a wall, before it has a room."""

    item: str
    opening: Opening
    sill: float  # its elevation
    head: float

    def above(self, floor: float) -> Opening:
        """Its opening, with the heights that it has above a floor at this elevation."""
        sill, head = (round(max(float(z) - floor, 0.0), 4) for z in (self.sill, self.head))
        return replace(self.opening, sill=sill, head=head) if head > sill else self.opening


def apertures_of(model: Entity, ledger: Ledger) -> Iterator[Aperture]:
    """The doors, windows and empty openings in walls. Each is in doubt until a room takes it."""
    scale = calculate_unit_scale(model)
    for kind, entity, placed, body in _candidates(model):
        item, frame = item_of(entity), get_local_placement(placed.ObjectPlacement)
        points = triangles_of(body).reshape(-1, 3)
        if not len(points) and placed.ObjectPlacement and getattr(placed, "OverallWidth", None):
            diagonal = [(0, 0, 0, 1), (placed.OverallWidth, 0, placed.OverallHeight or 0, 1)]
            points = (diagonal @ frame.T)[:, :3] * scale
        if not len(points):
            ledger.question([item], "have no shape or place to read", code="stray-door")
        elif abs(frame[2, 2]) < UPRIGHT:
            ledger.ignore([item], "lie in a roof or a floor")
        else:
            question_opening(ledger, [item])
            ends = _axis(as_complex(points[:, :2]), unit(frame[0, 0] + 1j * frame[1, 0]))
            opening = Opening(
                kind,
                *map(as_point, ends),
                reveal=_wall_thickness(body, scale),
                number=mark_in(getattr(entity, "Tag", None) or "") or mark_in(entity.Name or ""),
            )
            if kind == "door":
                opening = _hung(opening, entity, frame)
            yield Aperture(item, opening, points[:, 2].min(), points[:, 2].max())


def _candidates(model: Entity) -> Iterator[tuple[OpeningKind, Entity, Entity, Entity]]:
    """Each one's kind and entity, the entity that gives its axes, and that which gives its size."""
    kinds: dict[str, OpeningKind] = {"IfcDoor": "door", "IfcWindow": "window"}
    for name, kind in kinds.items():
        for each in model.by_type(name):
            body = each.FillsVoids[0].RelatingOpeningElement if each.FillsVoids else each
            yield kind, each, each, body
    for each in model.by_type("IfcOpeningElement"):
        walls = [void.RelatingBuildingElement for void in each.VoidsElements]
        if not each.HasFillings and walls and walls[0].is_a("IfcWall"):
            yield "opening", each, walls[0], each


def _wall_thickness(void: Entity, scale: float) -> float | None:
    """The thickness of the wall that an opening is cut in, if that wall lists its layers."""
    for cut in getattr(void, "VoidsElements", ()):
        material = get_material(cut.RelatingBuildingElement, should_skip_usage=True)
        if material and material.is_a("IfcMaterialLayerSet"):
            return (
                sum(layer.LayerThickness or 0 for layer in material.MaterialLayers) * scale or None
            )
    return None


def _hung(opening: Opening, door: Entity, frame: np.ndarray) -> Opening:
    """The opening with the hinge and swing of the door's operation type.

    A leaf opens towards its door's y axis, and its left and right are as seen along that axis.
    """
    stated = (getattr(each, "OperationType", None) for each in (door, get_type(door)))
    operation = next((each for each in stated if each and each != "NOTDEFINED"), "")
    if operation == "USERDEFINED":
        operation = getattr(door, "UserDefinedOperationType", None) or ""
    if "SWING" not in operation:
        return replace(opening, swing=operation_in(operation))
    run = complex(*opening.end) - complex(*opening.start)
    leftwards = (complex(*frame[:2, 1]) / unit(run)).imag
    if abs(leftwards) < UPRIGHT:  # the door is drawn across its own axes
        return opening
    opens_left = leftwards > 0
    hinge: Hinge = "start" if operation.endswith("LEFT") == opens_left else "end"
    swing: Swing = "in" if opens_left else "out"
    return replace(
        opening,
        hinge="both" if operation.startswith("DOUBLE_DOOR") else hinge,
        swing="both" if "DOUBLE_SWING" in operation or "OPPOSITE" in operation else swing,
    )


def _axis(points: np.ndarray, along: np.ndarray) -> np.ndarray:
    """The two ends of the middle line of a body in plan, which should run in this direction."""
    local = points / along
    if np.ptp(local.imag) > max(np.ptp(local.real), DEEPEST_FRAME):
        along, local = along * 1j, local / 1j
    across = 0.5j * (local.imag.min() + local.imag.max())
    return (np.array([local.real.min(), local.real.max()]) + across) * along


def with_apertures(rooms: list[Piece], apertures: list[Aperture], ledger: Ledger) -> list[Piece]:
    """The rooms with their doors, windows and open-plan boundaries.

    An aperture belongs to the storey with the highest floor below its middle.
    """
    storeys = list(dict.fromkeys(room.storey for room in rooms))
    members = [[room for room in rooms if room.storey == each] for each in storeys]
    floors = np.array([np.median([room.elevation or 0 for room in own]) for own in members])
    found = dict[str, Piece]()
    for own, floor in zip(members, floors, strict=True):
        ceiling = max((room.elevation or 0) + max(room.height or 0, USUAL_HEIGHT) for room in own)
        top = min([*floors[floors > floor + MIN_RISE], ceiling])
        highest_sill = max(room.elevation or 0 for room in own) + HIGHEST_PASSAGE_SILL
        wanted = []
        for each in (each for each in apertures if floor <= (each.sill + each.head) / 2 < top):
            is_passage = each.sill < highest_sill and each.head > floor + LOWEST_PASSAGE
            if each.opening.kind != "opening" or is_passage:
                wanted.append(each)
            else:
                ledger.ignore([each.item], "are niches or hatches")
        seated, hosts = seat_openings(own, [each.above(float(floor)) for each in wanted])
        for each, host in zip(wanted, hosts, strict=True):
            if host:
                ledger.use([each.item], host)
        found |= {room.id: room for room in _with_open_boundaries(seated)}
    return [found[room.id] for room in rooms]


def _with_open_boundaries(rooms: list[Piece]) -> list[Piece]:
    """The rooms of a storey with an opening wherever two touch, and so have no wall between.

    If the model's spaces end on centre lines, they all touch, and are returned as they are.
    """
    joints = find_joints(tuple(rooms))
    gaps = [joint.thickness for joint in joints if joint.kind == "door"]
    if np.median(gaps or [max((joint.thickness for joint in joints), default=0)]) < THINNEST_WALL:
        return rooms
    shapes = np.array([polygon(room) for room in rooms])
    found = [list[Opening]() for _ in rooms]
    for one, other in shapely.STRtree(shapes).query(shapes, "dwithin", TOUCHING).T:
        if one == other:
            continue
        near = shapes[one].exterior.intersection(shapes[other].buffer(TOUCHING, join_style="bevel"))
        lines = shapely.get_parts(shapely.line_merge(near).simplify(TOUCHING))
        spans = (span for line in lines for span in pairwise(line.coords))
        found[one] += [Opening("opening", *s) for s in spans if math.dist(*s) > NARROWEST_BOUNDARY]
    return [
        replace(with_more_openings(room, own), measured_on="inner face")
        for room, own in zip(rooms, found, strict=True)
    ]
