"""Reading a RoomPlan capture as a survey."""

import json
import re
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.errors import InputError, expecting, one_line
from pf_cad.files import read_bytes
from pf_cad.geometry import as_pairs, as_point, as_shapes, polygon
from pf_cad.limits import MOST_SURFACES
from pf_cad.model import Note, Opening, OpeningKind, Piece, Survey
from pf_cad.recognise.known import (
    OWNING_REACH,
    finite,
    lie_in_place,
    piece_of,
    survey_of,
    with_openings_accounted,
)
from pf_cad.recognise.polygonise import widths_of
from pf_cad_plugins.formats.roomplan.capture import (
    IN_PLAN,
    ITEM_LISTS,
    Fields,
    Level,
    bottom_of,
    ends_of,
    footprint,
    items_of,
    levels_of,
    storey_names,
    to_plan,
    wall_line,
)
from pf_cad_plugins.formats.roomplan.floors import rooms_within, with_unmeasured_edges

OPENINGS: dict[str, OpeningKind] = {"doors": "door", "openings": "opening", "windows": "window"}
CURVED = Note(
    "curved-wall", "a curved wall was drawn from its radius and angles; check it", review=True
)
# In metres:
HIGHEST_STEP, LOWEST_PASSAGE = 0.6, 1.3  # past either, a gap in a wall is a hatch
NARROWEST_OPENING = 0.1  # RoomPlan leaves slivers where an opening turns a corner
ON_OUTLINE = 0.05
WIDEST_LEFTOVER = 1.0  # of a floor outside its rooms


def read_capture(path: Path) -> Survey:
    """The survey of a CapturedRoom, or of a CapturedStructure of several."""
    with expecting(path, "a RoomPlan capture"):
        document = json.loads(read_bytes(path))
        captures = {f" of room {n}": each for n, each in enumerate(document.get("rooms") or (), 1)}
        captures = captures or {"": document}
        count = sum(len(each.get(key) or ()) for each in captures.values() for key in ITEM_LISTS)
        if count > MOST_SURFACES:
            raise InputError(f"has over {MOST_SURFACES} surfaces; export its rooms one by one")
        lists = (
            own for suffix, each in captures.items() for own in items_of(each, suffix).values()
        )
        ledger = Ledger("parts of the capture")
        ledger.question((item for own in lists for item in own), "lie on a story without walls")
        levels = [level for suffix, each in captures.items() for level in levels_of(each, suffix)]
        pieces, contents = list[Piece](), list[np.ndarray]()
        for level, storey in zip(levels, storey_names(levels), strict=True):
            rooms, lines = _rooms(level, len(pieces), ledger)
            rooms, strays = with_openings_accounted(rooms, _openings(level, ledger), ledger)
            pieces += [replace(room, storey=storey) for room in rooms]
            contents += lines + strays
        if not pieces:
            raise InputError("its walls enclose no room; scan the room again")
        is_merged = "" not in captures and bool(document.get("walls"))
        if is_merged:
            _account_for_structure(document, pieces, ledger)
        walls = (wall for level in levels for wall in level.lists["walls"].values())
        is_curved = any(wall.get("curve") for wall in walls)
        return survey_of(
            [path],
            pieces,
            notes=[CURVED] if is_curved else [],
            contents=contents,
            one_frame=len(captures) == 1 or is_merged or lie_in_place(pieces),
            account=ledger.entries(),
        )


def _rooms(level: Level, first: int, ledger: Ledger) -> tuple[list[Piece], list[np.ndarray]]:
    """A level's rooms, with ids after `first`; and the lines of its furniture and spare walls."""
    surfaces, sections = (list(level.lists[key].values()) for key in ("walls", "sections"))
    walls = list(map(wall_line, surfaces))
    lines = np.array([shapely.LineString(as_pairs(wall)) for wall in walls])
    floors = {
        item: shapely.Polygon(as_pairs(to_plan(floor, floor["polygonCorners"]))).buffer(0)
        for item, floor in level.lists["floors"].items()
        if len(floor.get("polygonCorners") or ()) > 2
    }
    marks = as_shapes(finite([each["center"] for each in sections]).reshape(-1, 3) @ IN_PLAN)
    shapes, rooms = rooms_within(lines, list(floors.values()), marks), []
    bottoms = np.array(list(map(bottom_of, surfaces)))
    height = float(np.median([wall["dimensions"][1] for wall in surfaces]))
    wall_tree, middle_tree, mark_tree = map(
        shapely.STRtree, (lines, shapely.centroid(lines), marks)
    )
    for number, shape in enumerate(shapes, first + 1):
        labels = [
            one_line(sections[n]["label"]) for n in sorted(mark_tree.query(shape, "contains"))
        ]
        names = (re.sub("(?<=[a-z])(?=[A-Z])", " ", each).capitalize() for each in labels)
        own = bottoms[middle_tree.query(shape, "dwithin", ON_OUTLINE)]
        room = piece_of(
            str(number),
            shape,
            name=", ".join(dict.fromkeys(name for name in names if name != "Unidentified")),
            height=height,
            elevation=float(np.median(own)) if len(own) else level.floor,
            # Two rooms of one capture share a wall that has no thickness.
            measured_on="centre line" if len(shapes) > 1 else "inner face",
        )
        rooms.append(with_unmeasured_edges(room, wall_tree))
    objects = [footprint(each) for each in level.lists["objects"].values()]
    middles = as_shapes(np.array([each.mean() for each in objects], complex))
    places = {"walls": lines, "sections": marks, "objects": middles}
    _account_for_level(level, rooms, places, floors, ledger)
    outlines = shapely.union_all(shapely.boundary(shapes)).buffer(ON_OUTLINE) if shapes else None
    shapely.prepare(outlines)
    stubs = list(compress(walls, ~shapely.contains(outlines, lines)))
    return rooms, stubs + objects


def _account_for_level(
    level: Level,
    rooms: list[Piece],
    places: dict[str, np.ndarray],
    floors: dict[str, shapely.Geometry],
    ledger: Ledger,
) -> None:
    """Account for all of a level but its openings. `places` has its items' shapes, by list."""
    tree = shapely.STRtree([polygon(room) for room in rooms])
    missed = "lie outside every room, so one may be missing"
    for key, geometries in places.items():
        items, reach = list(level.lists[key]), ON_OUTLINE if key == "sections" else OWNING_REACH
        if key == "objects":
            ledger.ignore(items, "are furniture outside the rooms")
        else:
            ledger.question(items, missed, code="not-a-room")
        found = tree.query_nearest(shapely.centroid(geometries), reach, all_matches=False)
        for number, room in found.T:
            ledger.use([items[number]], rooms[room].id)
    ledger.use(level.lists["floors"])
    wall_tree, reach = shapely.STRtree(places["walls"]), OWNING_REACH / 2
    for item, floor in floors.items():
        # A floor squares off the plan, so what is left of it counts only between walls of its own.
        indoors = shapely.union_all(tree.geometries[tree.query(floor, "dwithin", OWNING_REACH)])
        left = shapely.get_parts(floor.difference(indoors))
        left = left[shapely.area(left) > WIDEST_LEFTOVER**2]
        for each in left[widths_of(left) > WIDEST_LEFTOVER]:
            walls = shapely.union_all(places["walls"][wall_tree.query(each, "dwithin", reach)])
            spare = walls.difference(indoors.buffer(reach))
            if spare.intersection(each.buffer(reach)).length > each.area**0.5:
                reason = "reach beyond the rooms, so one may be missing"
                ledger.question([item], reason, code="not-a-room")


def _account_for_structure(structure: Fields, pieces: list[Piece], ledger: Ledger) -> None:
    """Account for a structure's own lists, which repeat its rooms' surfaces, merged."""
    indoors = shapely.GeometryCollection([polygon(piece) for piece in pieces])
    for key, own in items_of(structure, " of the structure").items():
        for item, each in own.items():
            is_upright = key == "walls" or key in OPENINGS
            if is_upright and indoors.distance(as_shapes(ends_of(each).mean())) > OWNING_REACH:
                ledger.question([item], "are in none of its rooms", code="not-a-room")
            else:
                ledger.ignore([item], "repeat those of its rooms")


def _openings(level: Level, ledger: Ledger) -> dict[str, Opening]:
    """A level's openings, by item. A hatch is no way through, so it counts as a window."""
    found = {}
    for key, kind in OPENINGS.items():
        for item, surface in level.lists[key].items():
            if surface["dimensions"][0] < NARROWEST_OPENING:
                ledger.ignore([item], "are slivers, too narrow for a door or window")
                continue
            sill, height = bottom_of(surface) - level.floor, surface["dimensions"][1]
            is_hatch = (sill > HIGHEST_STEP and key == "openings") or height < LOWEST_PASSAGE
            found[item] = Opening(
                "window" if is_hatch else kind,
                *map(as_point, ends_of(surface)),
                sill=round(max(sill, 0.0), 4),
                head=round(max(sill + height, 0.0), 4),
            )
    return found
