"""Finish lines: closed lines for plaster, a cornice or a border, which run round inside a room.

One looks like the face of a thicker wall, except that it runs on unbroken past the doorway.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.geometry import as_shapes
from pf_cad.recognise.doors.symbols import Symbol, spans_of
from pf_cad.recognise.rooms.outlines import Outline
from pf_cad.recognise.segments import PARALLEL, TOUCH
from pf_cad.recognise.sheet import Sheet

# In metres:
DEEPEST_JAMB, AT_JAMB = 0.7, 0.08
NARROWEST_MARGIN, WIDEST_MARGIN = 0.04, 0.6  # between a finish line and its wall
SMALLEST_FINISHED = 3.0  # square metres


def finish_lines(sheet: Sheet, outlines: Sequence[Outline], symbols: Sequence[Symbol]) -> list[int]:
    """The strokes of outlines that pass a door's two jambs at one distance, and touch no door."""
    own = [o for o in outlines if sheet.roles[o.stroke] == "" and o.shape.area > SMALLEST_FINISHED]
    doors = spans_of(each for each in symbols if each.is_hinged_door and len(each.spans) == 1)
    if not own or not len(doors):
        return []
    shapes, lines = np.array([each.shape for each in own]), sheet.walls
    lines = lines.where((lines.lengths < DEEPEST_JAMB) & (lines.lengths > 2 * TOUCH))
    tip, jamb = lines.near(doors.tips, AT_JAMB)
    is_square = abs((lines.directions[jamb] / doors.directions[tip % len(doors)]).real) < PARALLEL
    tip, jamb = tip[is_square], jamb[is_square]
    pair, outline = shapely.STRtree(shapes).query(lines.lines[jamb], "dwithin", WIDEST_MARGIN)
    margins = np.full((len(shapes), 2 * len(doors)), np.inf)
    np.minimum.at(
        margins, (outline, tip[pair]), shapely.distance(shapes[outline], lines.lines[jamb[pair]])
    )
    first, second = np.split(margins.clip(max=2 * WIDEST_MARGIN), 2, axis=1)
    is_clear = margins.min(1) > NARROWEST_MARGIN
    is_passed = (first < WIDEST_MARGIN) & (abs(first - second) < 0.3 * first)
    is_named = shapely.STRtree(np.r_[sheet.name_points, sheet.stamp_points]).query(
        shapes, "contains"
    )[0]
    has_door = shapely.STRtree(as_shapes(doors.middles)).query(shapes, "dwithin", NARROWEST_MARGIN)[
        0
    ]
    return [
        own[n].stroke
        for n in np.setdiff1d(is_named, has_door)
        if is_clear[n] and is_passed[n].any()
    ]
