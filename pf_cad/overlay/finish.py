"""A finished drawing: wall faces and fill, a symbol for each door and window, names and areas."""

from collections.abc import Iterator

import shapely

from pf_cad.geometry import heart_of, polygon, ring_of
from pf_cad.geometry.walls import Cut, build_walls
from pf_cad.model import Arrangement, Piece, Survey, area_in_words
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
    letter_height,
)

NOTE_HEIGHT = 0.16  # metres


def finish(survey: Survey, arrangement: Arrangement, outer: float, inner: float) -> Iterator[Item]:
    for storey in build_walls(survey, arrangement, outer, inner):
        for part in shapely.get_parts(storey.at_knee_height()):
            holes = (ring_of(hole, counter_clockwise=False) for hole in part.interiors)
            rings = (ring_of(part.exterior), *holes)
            yield Fill(FILL_LAYER, rings)
            yield from (Line(WALL_LAYER, ring, closed=True) for ring in rings)
        for cut in storey.cuts:
            yield from _symbol(cut)
        for room in storey.rooms:
            shape = polygon(room)
            (x, y, radius), caption = heart_of(shape), caption_of(room)
            height = min(letter_height(radius), 2.2 * radius / len(caption))
            yield Text(AREA_LAYER, caption, (x, y - 1.6 * letter_height(radius)), height)
        left, bottom, right, _ = storey.solid.bounds
        caption = f"Areas are measured to {storey.measured_on}s"
        yield Text(AREA_LAYER, caption, ((left + right) / 2, bottom - 0.35), NOTE_HEIGHT)


def caption_of(piece: Piece) -> str:
    return f"{piece.name} {area_in_words(polygon(piece).area, piece.kind)}".strip()


def _symbol(cut: Cut) -> Iterator[Line]:
    """No survey says which way a door swings, so its symbol does not."""
    a, b, c, d = cut.corners
    if cut.kind == "door":
        yield Line(DOOR_LAYER, (a, b, c, d, a, c))
    elif cut.kind == "window":
        one, other = (((p[0] + q[0]) / 2, (p[1] + q[1]) / 2) for p, q in ((a, d), (b, c)))
        yield Line(WINDOW_LAYER, (one, a, b, c, d, one, other))
