"""A plan's rooms, on their inner faces."""

from collections import Counter
from pathlib import Path

import shapely
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.account import Ledger
from pf_cad.errors import expecting, one_line
from pf_cad.geometry import as_pairs
from pf_cad.limits import MOST_ROOMS
from pf_cad.meetings import find_joints
from pf_cad.model import Piece, Survey
from pf_cad.profile import Profile
from pf_cad.recognise import Vocabulary
from pf_cad.recognise.known import CROSSED, is_sound, piece_of, survey_of
from pf_cad_plugins.formats.magicplan.document import Element, corners_of, item_of, number, root_of
from pf_cad_plugins.formats.magicplan.wall_items import with_wall_items

# Elements that only say more of another. `exploded` lists the rooms' own walls once more.
DETAILS = ("values", "label", "name", "symbolInstance", "point", "mainDimension", "exploded")
AREA_SLACK = 0.02  # the share by which a room may differ from the area that the file states


def read_plan(path: Path, profile: Profile) -> Survey:
    with expecting(path, "a magicplan export"):
        plan, vocabulary = root_of(path), Vocabulary(profile)
        ledger, wall = _ledger(plan), number(plan, "interiorWallWidth", 0)
        inner = {room.get("uid"): room for room in plan.iterfind("interiorRoomPoints//floorRoom")}
        inner.pop(None, None)
        pieces, floors = list[Piece](), Counter[str]()
        for floor in plan.iterfind("floor"):
            floors[level := floor.get("floorType", "0")] += 1
            storey = level if floors[level] == 1 else f"{level}.{floors[level]}"
            for room in floor.iterfind("floorRoom"):
                faces = inner.get(room.get("uid"))
                both = [room] if faces is None else [room, faces]
                items = list(map(item_of, both))
                wall_items = [
                    item_of(e) for each in both for e in each.iterchildren("door", "window")
                ]
                shape = _shape(both[-1])
                if faces is None and is_sound(shape):  # then there are only centre lines
                    shape = shape.buffer(-wall / 2, join_style="mitre")
                if not is_sound(shape):
                    ledger.question([*items, *wall_items], CROSSED, code="not-a-room")
                    continue
                kind = one_line(room.get("type", ""))
                piece = piece_of(
                    str(len(pieces) + 1),
                    shape,
                    name=one_line(room.findtext("label", "")) or kind,
                    type=vocabulary.room_type(kind) or "other",
                    storey=storey,
                    height=max(number(p, "height", 0) for p in room.iterfind("point")) or None,
                    measured_on="inner face" if wall or faces is not None else "centre line",
                )
                ledger.use([*items, *wall_items], piece.id)  # the inner faces may repeat the doors
                stated = number(room, "area", 0)
                if stated and abs(shape.area / stated - 1) > AREA_SLACK:
                    reason = f"state {stated:.2f} m², but enclose {shape.area:.2f} m²"
                    ledger.question(items[:1], reason, piece.id, "unclosed")
                holder = next((each for each in both if each.xpath("door|window")), room)
                pieces.append(with_wall_items(piece, holder, ledger))
        is_whole = 1 < len(pieces) <= MOST_ROOMS and _are_snapped(pieces, wall)
        return survey_of([path], pieces, one_frame=is_whole, account=ledger.entries())


def _ledger(plan: Element) -> Ledger:
    """With all that a floor or a room holds. Furniture and the like are settled already."""
    elements = plan.xpath("floor/* | floor/floorRoom/* | interiorRoomPoints//floorRoom")
    elements = [each for each in elements if each.tag not in DETAILS]
    ledger = Ledger("elements", map(item_of, elements))
    for each in elements:
        if each.tag == "furniture":
            ledger.ignore([item_of(each)], "are furniture, which is not drawn")
        elif each.tag not in ("floorRoom", "door", "window", "wall") and not each.xpath("point"):
            ledger.ignore([item_of(each)], "have no outline")
    return ledger


def _are_snapped(pieces: list[Piece], wall: float) -> bool:
    """Whether each storey hangs together by walls of just the width that magicplan snaps to."""
    parts = DisjointSet([piece.id for piece in pieces])
    for joint in find_joints(tuple(pieces)):
        if abs(joint.thickness - wall) < 0.01:
            parts.merge(joint.first.piece, joint.second.piece)
    return parts.n_subsets == len({piece.storey for piece in pieces})


def _shape(room: Element) -> shapely.Polygon:
    corners = corners_of(room)
    return shapely.Polygon(as_pairs(corners) if len(corners) > 2 else None)
