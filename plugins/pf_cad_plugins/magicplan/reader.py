"""A plan's rooms, on their inner faces. Its y points down, and its points are turned already."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from lxml import etree
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.errors import InputError, expecting, one_line
from pf_cad.files import read_bytes
from pf_cad.geometry import as_complex, as_pairs, as_point, polygon, unit
from pf_cad.limits import MOST_ROOMS
from pf_cad.meetings import find_joints
from pf_cad.model import Note, Opening, OpeningKind, Piece, Survey
from pf_cad.profile import Profile
from pf_cad.recognise import Vocabulary
from pf_cad.recognise.known import finite, piece_of, stray_notes, survey_of, with_openings

Element = Any  # lxml's, whose class is private

# Whatever hangs on a wall is written as a <door>.
FITTINGS = re.compile("radiat|heat|convect|fire|outlet|socket|switch|light|shel[fv]|mirror|vent")
LOWEST_DOOR = 1.5  # metres


def read_plan(path: Path, profile: Profile) -> Survey:
    with expecting(path, "a magicplan export"):
        plan, vocabulary = _root(path), Vocabulary(profile)
        inner = {room.get("uid"): room for room in plan.iterfind("interiorRoomPoints//floorRoom")}
        inner.pop(None, None)
        pieces, strays, floors = list[Piece](), list[Opening](), Counter[str]()
        left_out = Counter(furniture=len(plan.findall("floor//furniture")))
        for floor in plan.iterfind("floor"):
            floors[level := floor.get("floorType", "0")] += 1
            storey = level if floors[level] == 1 else f"{level}.{floors[level]}"
            for room in floor.iterfind("floorRoom"):
                faces = inner.get(room.get("uid"))
                label, kind = room.findtext("label", "").strip(), room.get("type", "")
                fields = {
                    "name": label or kind,
                    "type": vocabulary.room_type(kind) or "other",
                    "storey": storey,
                    "height": max(_number(each, "height", 0) for each in room.iterfind("point"))
                    or None,
                    "measured_on": "inner face",
                }
                piece = piece_of(
                    str(len(pieces) + 1), _shape(room if faces is None else faces), **fields
                )
                if faces is None:  # then there are only the walls' centre lines
                    inset = _number(plan, "interiorWallWidth", 0) / 2
                    shape = polygon(piece).buffer(-inset, join_style="mitre")
                    piece = piece_of(piece.id, shape, **fields)
                openings = list(_openings(room, left_out))
                if not openings and faces is not None:
                    openings = list(_openings(faces, Counter()))
                seated, lost = with_openings([piece], openings)
                pieces += seated
                strays += lost
        listed = ", ".join(f"{count} {name}" for name, count in left_out.items() if count)
        notes = [Note("ignored", f"symbols that are not read: {listed}")] * bool(listed)
        notes += stray_notes(strays)
        is_whole = 1 < len(pieces) <= MOST_ROOMS and _are_snapped(
            pieces, _number(plan, "interiorWallWidth", 0)
        )
        return survey_of([path], pieces, notes=notes, one_frame=is_whole)


def _are_snapped(pieces: list[Piece], wall: float) -> bool:
    """Whether each storey hangs together by walls of just the width that magicplan snaps to."""
    parts = DisjointSet([piece.id for piece in pieces])
    for joint in find_joints(tuple(pieces)):
        if abs(joint.thickness - wall) < 0.01:
            parts.merge(joint.first.piece, joint.second.piece)
    return parts.n_subsets == len({piece.storey for piece in pieces})


def _root(path: Path) -> Element:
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


def _number(element: Element, name: str, default: float | None = None) -> float:
    text = element.get(name, default)
    if text is None:
        raise InputError(
            f"<{element.tag}> on line {element.sourceline} has no {name}; export it again"
        )
    return float(finite(text))


def _corners(room: Element) -> np.ndarray:
    points = [(_number(p, "snappedX"), _number(p, "snappedY")) for p in room.iterfind("point")]
    return (as_complex(points) + complex(_number(room, "x"), _number(room, "y"))).conj()


def _shape(room: Element) -> shapely.Polygon:
    return shapely.Polygon(as_pairs(_corners(room)))


def _openings(room: Element, left_out: Counter[str]) -> Iterator[Opening]:
    corners = _corners(room)
    symbols = {
        each.get("id"): each.get("symbol", "")
        for holder in (room.getparent(), room)
        for each in holder.iterfind("symbolInstance")
    }
    for item in room.iterchildren("door", "window"):
        symbol = symbols.get(item.get("symbolInstance"), "").lower()
        kind = _kind(item, symbol)
        if kind is None:
            left_out[symbol or "wall fitting"] += 1
            continue
        wall = int(item.attrib["point"])
        start = corners[wall]
        edge = corners[(wall + 1) % len(corners)] - corners[wall]
        middle = start + edge * _number(item, "snappedPosition")
        half = unit(edge) * _number(item, "snappedWidth") / 2
        yield Opening(kind, as_point(middle - half), as_point(middle + half))


def _kind(item: Element, symbol: str) -> OpeningKind | None:
    if "window" in symbol:
        return "window"
    if "door" not in symbol and FITTINGS.search(symbol):
        return None
    if item.tag == "window":
        return "window"
    if _number(item, "snappedHeight", LOWEST_DOOR) < LOWEST_DOOR:
        return None
    return "opening" if "opening" in symbol else "door"
