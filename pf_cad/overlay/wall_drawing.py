"""Drawing walls: their faces and fill, a symbol for each door and window, names and areas."""

from collections.abc import Iterator

import shapely

from pf_cad.geometry import inscribed_circle, polygon, ring_of
from pf_cad.geometry.walls import Cut, build_walls
from pf_cad.model import Arrangement, Survey
from pf_cad.overlay.items import (
    AREA_LAYER,
    DOOR_LAYER,
    FILL_LAYER,
    WALL_LAYER,
    WINDOW_LAYER,
    Fill,
    Item,
    Line,
    Text,
    caption_of,
    letter_height,
)

NOTE_HEIGHT = 0.16  # metres
NOTE_DROP = 0.35  # metres below the plan
CAPTION_DROP = 1.6  # letter heights below a room's centre
CAPTION_FIT = 2.2  # a caption's letter height times its length, at most, in radii of its room


def draw_walls(
    survey: Survey, arrangement: Arrangement, outer: float, inner: float
) -> Iterator[Item]:
    """The items of a finished drawing, with outer and inner walls of these thicknesses."""
    for storey in build_walls(survey, arrangement, outer, inner):
        for part in shapely.get_parts(storey.at_knee_height()):
            holes = (ring_of(hole, counter_clockwise=False) for hole in part.interiors)
            rings = (ring_of(part.exterior), *holes)
            yield Fill(FILL_LAYER, rings)
            yield from (Line(WALL_LAYER, ring, closed=True) for ring in rings)
        for cut in storey.cuts:
            yield from _symbol(cut)
        for room in storey.rooms:
            x, y, radius = inscribed_circle(polygon(room))
            caption = caption_of(room)
            height = min(letter_height(radius), CAPTION_FIT * radius / len(caption))
            yield Text(AREA_LAYER, caption, (x, y - CAPTION_DROP * letter_height(radius)), height)
        left, bottom, right, _ = storey.solid.bounds
        caption = f"Areas are measured to {storey.measured_on}s"
        yield Text(AREA_LAYER, caption, ((left + right) / 2, bottom - NOTE_DROP), NOTE_HEIGHT)


def _symbol(cut: Cut) -> Iterator[Line]:
    """The symbol of a door or a window. A door's swing is not drawn."""
    a, b, c, d = cut.corners
    if cut.kind == "door":
        yield Line(DOOR_LAYER, (a, b, c, d, a, c))
    elif cut.kind == "window":
        one, other = (((p[0] + q[0]) / 2, (p[1] + q[1]) / 2) for p, q in ((a, d), (b, c)))
        yield Line(WINDOW_LAYER, (one, a, b, c, d, one, other))
