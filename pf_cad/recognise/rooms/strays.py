"""Telling rooms from other enclosures: neighbours on a site plan, title blocks, legends.

Such things look like rooms close up. But they stand apart from the plan, and have no doors.
"""

from itertools import compress

import numpy as np
import shapely

from pf_cad.recognise.doors.symbols import spans_of
from pf_cad.recognise.polygonise import contains_any
from pf_cad.recognise.rooms.boundaries import mean_by
from pf_cad.recognise.rooms.findings import NO_DOOR, Findings, Room
from pf_cad.recognise.segmentation.raster import VIEW_KINDS
from pf_cad.recognise.segments import connected_labels
from pf_cad.recognise.sheet import Sheet

# In metres:
WALL_REACH = 1.2  # between rooms of one cluster
DOOR_REACH = 0.35  # from a room to its door's symbol
LONG_LINE = 0.5
LARGEST_BY_NAME = 80.0  # square metres
FEWEST_IN_A_PLAN = 3  # rooms with doors or names
# As shares:
LIVED_IN, WELL_LIVED_IN = 0.3, 0.7  # of a cluster's rooms, that have a door or a name
RAGGED = 0.1  # of a cluster's outlines, that follow neither a wall nor an opening
TABLE = 0.33  # the chance of being a table, past which lines bound no room
EXPLAINED = 0.35  # of a sheet's long lines, that rooms with no sign of being rooms account for


def drop_strays(sheet: Sheet, found: Findings) -> None:
    """Take out of `found` the clusters of rooms that show too little sign of being rooms.

    If the sheet's best plan has drawn doors or names, the same is asked of the others.
    """
    if not found.maps:
        return
    rooms = found.rooms = _outside_tables(sheet, found)
    if not rooms:
        return
    shapes = np.array([room.shape for room in rooms])
    labels = connected_labels(
        len(rooms), *shapely.STRtree(shapes).query(shapes, "dwithin", WALL_REACH)
    )

    def total(values: object) -> np.ndarray:
        return np.bincount(labels, np.array(values, float))

    def has_any(lines: np.ndarray) -> np.ndarray:
        near = shapely.STRtree(lines).query(shapes, "dwithin", DOOR_REACH)[0]
        return np.isin(np.arange(len(rooms)), near)

    is_drawn = has_any(spans_of(each for each in found.symbols if each.is_door).lines)
    is_alone = np.bincount(labels)[labels] == 1
    is_a_frame = is_alone & (shapely.area(shapes) > LARGEST_BY_NAME)  # round any name at all
    is_drawn |= contains_any(shapes, sheet.name_points) & ~is_a_frame
    has_door = is_drawn | [
        r.has_doorway and any(o.kind != "window" for o in r.openings) for r in rooms
    ]
    sizes, lived_in, drawn = np.bincount(labels), total(has_door), total(is_drawn)
    is_tidy = total([room.raggedness for room in rooms]) < RAGGED * total(shapely.length(shapes))
    is_kept = (lived_in >= LIVED_IN * sizes) & ((drawn > 0) | is_tidy)
    is_kept[lived_in.argmax()] |= lived_in.max() >= FEWEST_IN_A_PLAN
    is_plan = is_kept & (lived_in >= FEWEST_IN_A_PLAN)
    if (drawn[is_plan] >= FEWEST_IN_A_PLAN).any():
        is_kept &= (drawn > 0) | (is_plan & (lived_in >= WELL_LIVED_IN * sizes))
    elif is_plan.any():
        is_kept &= (drawn > 0) | (total(shapely.area(shapes)) > 4)
    elif is_kept.any():  # a survey, in which a room may lack its door
        is_kept |= (sizes == 1) & (is_kept.mean() >= 0.5)
    else:
        lines = sheet.walls.lengths
        is_explained = shapely.length(shapes).sum() > EXPLAINED * lines[lines > LONG_LINE].sum()
        is_kept[:] = is_explained
        is_kept[total(shapely.area(shapes)).argmax()] |= (
            len(sizes) == 1 or sizes.max() > len(rooms) / 2
        )
    is_likely = np.array([room.chance > 0.5 for room in rooms])
    is_kept = is_kept[labels] & (is_likely | ~is_likely.any())
    is_kept |= np.array([room.is_vouched_for for room in rooms])
    may_be_loose = np.array([bool(room.openings) for room in rooms]) | (not is_plan.any())
    found.set_aside = int((may_be_loose & ~is_kept).sum())
    found.rooms = list(compress(rooms, is_kept))
    found.unread |= {room.strokes[0]: NO_DOOR for room in compress(rooms, ~is_kept) if room.strokes}


def _outside_tables(sheet: Sheet, found: Findings) -> list[Room]:
    """The rooms, less those whose lines the network takes for a table's."""
    strokes = np.concatenate([maps.ink.strokes for maps in found.maps])
    chances = np.concatenate([maps.views[:, VIEW_KINDS.index("table")] for maps in found.maps])
    in_tables = mean_by(strokes, chances, len(sheet.roles))
    return [
        room
        for room in found.rooms
        if room.is_vouched_for or in_tables[list(room.strokes)].sum() <= TABLE * len(room.strokes)
    ]
