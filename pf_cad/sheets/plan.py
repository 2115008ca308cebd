"""What a sheet shows of one storey, in metres, square to its paper."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.building.cuts import Cut
from pf_cad.building.measures import Measures
from pf_cad.building.storeys import Storey
from pf_cad.geometry import inscribed_circle, polygon, ring_of
from pf_cad.model import Piece
from pf_cad.overlay.captions import caption_in, name_of, tag_at
from pf_cad.overlay.contents import Contents, notes_in
from pf_cad.overlay.dimensions import outer_dimensions, room_dimensions
from pf_cad.overlay.items import (
    DOOR_LAYER,
    NAME_LAYER,
    REVIEW_LAYER,
    VOID_LAYER,
    WINDOW_LAYER,
    Item,
    Line,
    Text,
)
from pf_cad.overlay.lettering import Clearance, box_of, shapes_of, size_of
from pf_cad.overlay.wall_drawing import draw_walls, lines_of

# The heights of letters on paper, in millimetres:
NAME, AREA, FIGURE, TAG = 2.4, 1.9, 1.6, 1.3
BESIDE_A_NAME = 2.6  # millimetres that are kept free along the walls, if they can be
FRAME_INSET = 1.0  # millimetres, of the frame in a doubtful room
LONGEST_NOTE = 40  # letters
ROUND_A_NOTE = np.array([0, 1j, -1j, 2j, -2j, 2, -2, 4, -4, 4j, -4j, 7, -7])  # letter heights


class Plan(NamedTuple):
    """The drawing of one storey."""

    items: list[Item]
    key: list[tuple[str, str]]  # the letter and caption of each room that is too small for that


def draw_plan(
    storey: Storey, contents: Contents, checks: Mapping[str, str], metres: float, measures: Measures
) -> Plan:
    """A storey with its names and dimensions, at so many `metres` to a millimetre of paper.

    `checks` holds the words to put in each doubtful room, by its id.
    """
    walls = list(draw_walls(storey))
    symbols = [each for each in walls if each.layer in (DOOR_LAYER, WINDOW_LAYER)]
    clearance = Clearance(storey.at_knee_height, [*symbols, *contents.lines])
    items, key = list[Item](contents.lines), list[tuple[str, str]]()
    rooms = sorted(storey.rooms, key=lambda room: polygon(room).area)  # which have least choice

    for room in rooms:
        caption = _caption(room, checks.get(room.id), metres, measures, clearance)
        if not caption:
            key.append((_letter(len(key)), f"{name_of(room)} {_area(room, measures)}".strip()))
            letter = Text(
                NAME_LAYER,
                key[-1][0],
                inscribed_circle(polygon(room))[:2],
                TAG * metres,
                is_bold=True,
            )
            caption = caption_in(polygon(room), letter, [], clearance) or [letter]
        clearance.take(caption)
        items += caption
    not_entered = Text(NAME_LAYER, "Not entered", (0, 0), AREA * metres)
    captions = [caption_in(void.shape, not_entered, [], clearance) for void in storey.voids]
    walls = _clear_of(walls, captions)
    items += chain(*captions)
    for room in rooms:
        own = contents.dimensions.get(room.id, ())
        items += room_dimensions(room, own, FIGURE * metres, measures, clearance)
    tags = (_tag(cut, TAG * metres, clearance) for cut in storey.cuts if cut.kind != "opening")
    items += filter(None, tags)
    for room in rooms:
        items += _notes(room, contents, TAG * metres, clearance)
        if room.id in checks:
            frame = polygon(room).buffer(-FRAME_INSET * metres, join_style="mitre")
            items += [
                Line(REVIEW_LAYER, ring_of(part.exterior), True, True)
                for part in shapely.get_parts(frame)
                if part.area
            ]

    main = max(shapely.get_parts(storey.footprint), key=shapely.area)
    shapes = np.array([main, *map(polygon, rooms), *shapes_of(symbols)])
    bounds = shapely.total_bounds(shapes[shapely.dwithin(shapes, main, 0.1)])
    items += outer_dimensions(storey, bounds.tolist(), FIGURE * metres, measures)
    return Plan([*walls, *items], key)


def _area(room: Piece, measures: Measures) -> str:
    return measures.in_words(measures.area(polygon(room).area))


def _letter(number: int) -> str:
    return (_letter(number // 26 - 1) if number >= 26 else "") + chr(ord("a") + number % 26)


def _caption(
    room: Piece, check: str | None, metres: float, measures: Measures, clearance: Clearance
) -> list[Text]:
    figures = [Text(NAME_LAYER, _area(room, measures), (0, 0), AREA * metres)]
    if room.height:
        figures.append(
            Text(NAME_LAYER, f"h {measures.length(room.height)}", (0, 0), FIGURE * metres)
        )
    if check:
        figures.append(Text(REVIEW_LAYER, check, (0, 0), TAG * metres))
    name = Text(NAME_LAYER, name_of(room), (0, 0), NAME * metres)
    # A name that fills a narrow room would leave no way past it for a dimension.
    inner = polygon(room).buffer(-BESIDE_A_NAME * metres, join_style="mitre")
    if inner.geom_type == "Polygon" and not inner.is_empty:
        caption = caption_in(inner, name, figures, clearance)
        is_whole = [t.text for t in caption[-len(figures) :]] == [t.text for t in figures]
        if is_whole and caption[0].height > 0.8 * (name if name.text else figures[0]).height:
            return caption
    return caption_in(polygon(room), name, figures, clearance)


def _clear_of(items: list[Item], captions: list[list[Text]]) -> list[Item]:
    """The items, with the hatching taken out from behind some captions."""
    boxes = [shapely.GeometryCollection([*map(box_of, each)]).envelope for each in captions]
    hatching = shapely.MultiLineString(
        [e.points for e in items if isinstance(e, Line) and e.layer == VOID_LAYER]
    )
    return [
        *(each for each in items if each.layer != VOID_LAYER),
        *lines_of(hatching.difference(shapely.union_all(boxes)), VOID_LAYER),
    ]


def _tag(cut: Cut, height: float, clearance: Clearance) -> Text | None:
    """A door's or window's mark, just beside it. A window's stands outside, if it can."""
    text = Text(NAME_LAYER, cut.mark, (0, 0), height)
    width, tall = size_of(text)
    direction = (cut.end - cut.start) / cut.width
    gap = (abs(direction.imag) * width + abs(direction.real) * tall) / 2 + 0.2 * height
    sides = (
        (cut.depth + gap, -gap)
        if cut.kind == "window" or cut.swing == "out"
        else (-gap, cut.depth + gap)
    )
    along = cut.width * np.array([0.5, 0.3, 0.7])
    return tag_at(text, cut.at(along, np.array(sides)[:, None]).ravel(), clearance)


def _notes(room: Piece, contents: Contents, height: float, clearance: Clearance) -> Iterator[Text]:
    """The user's other texts in a room, upright, where there is a clear place near each."""
    for note in notes_in(room, contents.labels.get(room.id, ())):
        places = complex(*note.position) + ROUND_A_NOTE * height
        if len(note.text) <= LONGEST_NOTE and (
            tag := tag_at(note._replace(height=height), places, clearance, polygon(room))
        ):
            yield tag
