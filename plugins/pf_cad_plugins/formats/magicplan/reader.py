"""Reading a magicplan export as a survey, with its rooms on their inner faces.

In the XML, y points down, and a room's points are turned already. Whatever hangs on a wall is
written as a <door>, whether it is one or not.
"""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from lxml import etree
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.account import Ledger
from pf_cad.errors import InputError, expecting, one_line
from pf_cad.files import read_bytes
from pf_cad.geometry import as_complex, as_pairs, as_point, unit
from pf_cad.limits import MOST_ROOMS
from pf_cad.meetings import find_joints
from pf_cad.model import Opening, OpeningKind, Piece, Survey
from pf_cad.profile import Profile
from pf_cad.recognise.known import (
    finite,
    is_sound,
    operation_in,
    piece_of,
    question_outline,
    survey_of,
    with_openings_accounted,
)
from pf_cad.recognise.vocabulary import Vocabulary

Element = Any  # lxml's, whose class is private

# Elements that only say more of another. `exploded` lists the rooms' own walls once more.
DETAILS = ("values", "label", "name", "symbolInstance", "point", "mainDimension", "exploded")
FITTINGS = re.compile(
    "radiat|heat|convect|fire|outlet|socket|switch|light|shel[fv]|mirror|vent|thermostat|boiler"
    "|cabinet|plumbing|electric|furniture|hvac|bell"
)
DOOR = re.compile("(?<!out)(?<!in)door(?!bell)")
AREA_SLACK = 0.02  # the share by which a room may differ from the area that the file states
# In metres:
LOWEST_PASSAGE, HIGHEST_STEP = 1.3, 0.6
SNAPPED = 0.01  # by which a wall may differ from the width that magicplan snaps to


def read_plan(path: Path, profile: Profile) -> Survey:
    """The survey of a Plan Exchange file, or of a reply of magicplan's API that holds one."""
    with expecting(path, "a magicplan export"):
        plan, vocabulary = _parse(path), Vocabulary(profile)
        ledger, wall = _ledger(plan), _number(plan, "interiorWallWidth", 0)
        inner = {room.get("uid"): room for room in plan.iterfind("interiorRoomPoints//floorRoom")}
        inner.pop(None, None)
        pieces, floors = list[Piece](), Counter[str]()
        for floor in plan.iterfind("floor"):
            floors[level := floor.get("floorType", "0")] += 1
            storey = level if floors[level] == 1 else f"{level}.{floors[level]}"
            for room in floor.iterfind("floorRoom"):
                faces = inner.get(room.get("uid"))
                if piece := _room(str(len(pieces) + 1), room, faces, wall, vocabulary, ledger):
                    pieces.append(replace(piece, storey=storey))
        is_whole = 1 < len(pieces) <= MOST_ROOMS and _are_snapped(pieces, wall)
        return survey_of([path], pieces, one_frame=is_whole, account=ledger.entries())


def _parse(path: Path) -> Element:
    """The <plan> element, with no namespaces in its tags."""
    content, encoding = read_bytes(path), None
    if path.suffix.lower() == ".json":
        content = json.loads(content)["data"]["plan_detail"]["magicplan_format_xml"].encode()
        encoding = "utf-8"
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding=encoding)
    try:
        root = etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(one_line(error.msg)) from error
    for element in root.iter("{*}*"):
        element.tag = etree.QName(element).localname
    return root


def _ledger(plan: Element) -> Ledger:
    """A ledger of all that a floor or a room holds, in which furniture and the like are ignored."""
    elements = plan.xpath("floor/* | floor/floorRoom/* | interiorRoomPoints//floorRoom")
    elements = [each for each in elements if each.tag not in DETAILS]
    ledger = Ledger("elements", map(_item, elements))
    for each in elements:
        if each.tag == "furniture":
            ledger.ignore([_item(each)], "are furniture, which is not drawn")
        elif each.tag not in ("floorRoom", "door", "window", "wall") and not each.xpath("point"):
            ledger.ignore([_item(each)], "have no outline")
    return ledger


def _room(
    piece_id: str,
    room: Element,
    faces: Element | None,
    wall: float,
    vocabulary: Vocabulary,
    ledger: Ledger,
) -> Piece | None:
    """A <floorRoom> as a piece, or None if its outline is unsound.

    `room` is on centre lines. `faces` is the same room on its inner faces, if the file has that;
    otherwise half the width of a `wall` is taken off.
    """
    both = [room] if faces is None else [room, faces]
    # The inner faces may repeat the doors.
    wall_items = [element for each in both for element in each.iterchildren("door", "window")]
    items = [_item(element) for element in (*both, *wall_items)]
    corners = _corners(both[-1])
    shape = shapely.Polygon(as_pairs(corners) if len(corners) > 2 else None)
    if faces is None and is_sound(shape):
        shape = shape.buffer(-wall / 2, join_style="mitre")
    if not is_sound(shape):
        question_outline(ledger, items)
        return None
    use = one_line(room.get("type", ""))
    piece = piece_of(
        piece_id,
        shape,
        name=one_line(room.findtext("label", "")) or use,
        type=vocabulary.room_type(use) or "other",
        height=max(_number(point, "height", 0) for point in room.iterfind("point")) or None,
        measured_on="inner face" if wall or faces is not None else "centre line",
    )
    ledger.use(items, piece.id)
    stated = _number(room, "area", 0)
    if stated and abs(shape.area / stated - 1) > AREA_SLACK:
        reason = f"state {stated:.2f} m², but enclose {shape.area:.2f} m²"
        ledger.question([_item(room)], reason, piece.id, "unclosed")
    holder = next((each for each in both if each.xpath("door|window")), room)
    return _with_wall_items(piece, holder, ledger)


def _with_wall_items(piece: Piece, room: Element, ledger: Ledger) -> Piece:
    """The piece with the doors and windows among what hangs on the room's walls."""
    corners = _corners(room)
    symbols = {
        each.get("id"): each
        for holder in (room.getparent(), room)
        for each in holder.iterfind("symbolInstance")
    }
    openings, unknown = {}, []
    for element in room.iterchildren("door", "window"):
        item, symbol = _item(element), symbols.get(element.get("symbolInstance"))
        name = "" if symbol is None else symbol.get("symbol", "").lower()
        sill, height = _sill_and_height(element, symbol)
        is_passable = (sill or 0) <= HIGHEST_STEP and (height is None or height >= LOWEST_PASSAGE)
        kind = _opening_kind(element, name, is_passable)
        if kind is None:
            ledger.ignore([item], "are wall fittings")
            continue
        wall = int(element.attrib["point"])
        edge = corners[(wall + 1) % len(corners)] - corners[wall]
        middle = corners[wall] + edge * _number(element, "snappedPosition")
        half = unit(edge) * _number(element, "snappedWidth") / 2
        if sill is None and height is not None and kind != "window":
            sill = 0.0
        openings[item] = Opening(
            kind,
            as_point(middle - half),
            as_point(middle + half),
            swing=operation_in(name) if kind == "door" else None,
            sill=sill,
            head=None if sill is None or height is None else sill + height,
        )
        if kind == "door" and not DOOR.search(name) and not element.get("twinWallItemUid"):
            unknown.append(item)
    (piece,), _ = with_openings_accounted([piece], openings, ledger)
    reason = "were taken for doors, but have symbols that may be fittings"
    ledger.question(unknown, reason, piece.id, "stray-door")
    return piece


def _opening_kind(element: Element, symbol: str, is_passable: bool) -> OpeningKind | None:
    """What a wall item is, or None for a fitting. A hatch is no way through, so it is a window."""
    if "window" in symbol:
        return "window"
    if DOOR.search(symbol) or "opening" in symbol:
        if not is_passable:
            return "window"
        return "opening" if "opening" in symbol else "door"
    if FITTINGS.search(symbol):
        return None
    if element.tag == "window":
        return "window"
    return "door" if is_passable else None


def _sill_and_height(element: Element, symbol: Element | None) -> list[float | None]:
    """A wall item's distance from the floor and its own height, as far as they are stated."""
    values = {} if symbol is None else {v.get("key"): v.text for v in symbol.iter("value")}
    stated = values.get("wallItemHeight") or element.get("snappedHeight") or element.get("height")
    texts = values.get("wallItemDistanceToFloor"), stated
    return [float(finite(text)) if text else None for text in texts]


def _are_snapped(pieces: list[Piece], wall: float) -> bool:
    """Whether each storey hangs together by walls of just the width that magicplan snaps to."""
    parts = DisjointSet([piece.id for piece in pieces])
    for joint in find_joints(tuple(pieces)):
        if abs(joint.thickness - wall) < SNAPPED:
            parts.merge(joint.first.piece, joint.second.piece)
    return parts.n_subsets == len({piece.storey for piece in pieces})


def _item(element: Element) -> str:
    """How the account names an element: by its path, since an export is all on one line."""
    return element.getroottree().getpath(element).removeprefix("/plan/")


def _number(element: Element, name: str, default: float | None = None) -> float:
    """The value of an attribute, which must be there unless it has a default."""
    text = element.get(name, default)
    if text is None:
        cause = f"<{element.tag}> on line {element.sourceline} has no {name}"
        raise InputError(f"{cause}; export it again")
    return float(finite(text))


def _corners(room: Element) -> np.ndarray:
    """A room's corners in the plan, as complex points with y up."""
    points = [(_number(p, "snappedX"), _number(p, "snappedY")) for p in room.iterfind("point")]
    return (as_complex(points) + complex(_number(room, "x"), _number(room, "y"))).conj()
