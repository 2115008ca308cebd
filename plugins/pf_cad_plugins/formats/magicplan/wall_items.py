"""Doors and windows. Whatever else hangs on a wall is written as a <door> too."""

import re

from pf_cad.account import Ledger
from pf_cad.geometry import as_point, unit
from pf_cad.model import Opening, OpeningKind, Piece
from pf_cad.recognise.known import finite, with_openings_settled
from pf_cad_plugins.formats.magicplan.document import Element, corners_of, item_of, number

FITTINGS = re.compile(
    "radiat|heat|convect|fire|outlet|socket|switch|light|shel[fv]|mirror|vent|thermostat|boiler"
    "|cabinet|plumbing|electric|furniture|hvac|bell"
)
DOOR = re.compile("(?<!out)(?<!in)door(?!bell)")
# In metres:
LOWEST_PASSAGE, HIGHEST_STEP = 1.3, 0.6


def with_wall_items(piece: Piece, room: Element, ledger: Ledger) -> Piece:
    corners = corners_of(room)
    symbols = {
        each.get("id"): each
        for holder in (room.getparent(), room)
        for each in holder.iterfind("symbolInstance")
    }
    openings, unknown = {}, []
    for element in room.iterchildren("door", "window"):
        item, symbol = item_of(element), symbols.get(element.get("symbolInstance"))
        name = "" if symbol is None else symbol.get("symbol", "").lower()
        kind = _kind(element, name, _is_passable(element, symbol))
        if kind is None:
            ledger.ignore([item], "are wall fittings")
            continue
        wall = int(element.attrib["point"])
        edge = corners[(wall + 1) % len(corners)] - corners[wall]
        middle = corners[wall] + edge * number(element, "snappedPosition")
        half = unit(edge) * number(element, "snappedWidth") / 2
        openings[item] = Opening(kind, as_point(middle - half), as_point(middle + half))
        if kind == "door" and not DOOR.search(name) and not element.get("twinWallItemUid"):
            unknown.append(item)
    (piece,), _ = with_openings_settled([piece], openings, ledger)
    reason = "were taken for doors, but have symbols that may be fittings"
    ledger.question(unknown, reason, piece.id, "stray-door")
    return piece


def _kind(element: Element, symbol: str, is_passable: bool) -> OpeningKind | None:
    """A hatch is no way through, so it counts as a window."""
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


def _is_passable(element: Element, symbol: Element | None) -> bool:
    """Unless its sizes say otherwise."""
    values = {} if symbol is None else {v.get("key"): v.text for v in symbol.iter("value")}
    stated = values.get("wallItemHeight") or element.get("snappedHeight") or element.get("height")
    sill, height = finite([values.get("wallItemDistanceToFloor") or 0, stated or LOWEST_PASSAGE])
    return bool(sill <= HIGHEST_STEP and height >= LOWEST_PASSAGE)
