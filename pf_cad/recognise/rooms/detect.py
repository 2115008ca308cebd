"""Finding the rooms of a sheet: as outlines where it has them, and else between its wall lines."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.geometry import as_shapes
from pf_cad.model import Note
from pf_cad.recognise.doors.seats import find_seats
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.rooms.findings import Doubt, Findings, Gap, Room
from pf_cad.recognise.rooms.lines import rooms_between_lines
from pf_cad.recognise.rooms.outlines import Outline, classify_outlines, find_outlines, overlapping
from pf_cad.recognise.segments import TOUCH
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import stated_area

SAME_ROOM = 0.7  # the share of the larger that two drawings of one room have in common
SAME_DISTANCE = 0.01  # metres; a door this nearly as close to two outlines belongs to both
SMALLEST_LABELLED = 3.0  # square metres; a smaller outline round a label may be only its box
COPY_AREA = 1.05  # the largest ratio between the areas of an outline and its copy


def find_rooms(sheet: Sheet, symbols: Sequence[Symbol]) -> Findings:
    """The rooms of a sheet in metres, in the order in which they were drawn, with their walls.

    Storeys, and rooms that pfcad has placed, may lie on each other, so each is searched alone.
    """
    drawing, found = sheet.drawing, Findings()

    def part_of(entity: str) -> tuple[str | None, str | None]:
        return sheet.storeys.get(entity), sheet.placed_owners.get(entity)

    parts, part_symbols, part_outlines = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, stroke in enumerate(drawing.strokes):
        parts[part_of(stroke.entity)].append(number)
    for symbol in symbols:
        part_symbols[part_of(symbol.entity)].append(symbol)
    outlines = _without_hidden(sheet, find_outlines(sheet), found)
    for outline in outlines:
        part_outlines[part_of(drawing.strokes[outline.stroke].entity)].append(outline)
    found.symbols = list(symbols)
    for (storey, owner), strokes in parts.items():
        own = part_symbols[storey, owner] + (part_symbols[None, owner] if storey else [])
        mask = np.zeros(len(drawing.strokes), bool)
        mask[strokes] = True
        _find_in_part(sheet, mask, part_outlines[storey, owner], own, found)
    found.rooms.sort(key=lambda room: min(room.strokes, default=len(drawing.strokes)))
    return found


def _without_hidden(sheet: Sheet, outlines: list[Outline], found: Findings) -> list[Outline]:
    """The outlines that are shown, with a note on the others.

    Hidden ones count if no room is shown, since offices often switch their room layer off.
    """
    hidden = [outline for outline in outlines if sheet.hidden[outline.stroke]]
    if not hidden or len(hidden) == sum(outline.on_room_layer for outline in outlines):
        return outlines
    shown = [outline for outline in outlines if not sheet.hidden[outline.stroke]]
    rooms = shapely.STRtree([outline.shape for outline in shown if outline.on_room_layer])
    # One that lies under a room which is shown is an older drawing of that room.
    is_missing = any(not _repeats_a_room(outline.shape, rooms) for outline in hidden)
    cause = f"{len(hidden)} room outlines are hidden, and were not read; show them to include them"
    found.notes.append(Note("hidden-rooms", cause, review=is_missing))
    return shown


def _repeats_a_room(shape: shapely.Polygon, rooms: shapely.STRtree) -> bool:
    others = rooms.geometries[rooms.query(shape, "intersects")]
    common = shapely.area(shapely.intersection(others, shape))
    return bool((common > SAME_ROOM * np.maximum(shapely.area(others), shape.area)).any())


def _find_in_part(
    sheet: Sheet, part: np.ndarray, outlines: list[Outline], symbols: list[Symbol], found: Findings
) -> None:
    """Add to `found` the rooms among the strokes in the mask `part`."""
    chosen, passed_over = _outlined_rooms(sheet, outlines, symbols, found)
    lines = part & (sheet.styles != "mark") & ~sheet.hidden
    lines[[stroke for symbol in symbols for stroke in symbol.strokes]] = False
    lines[list(found.unread)] = False
    has_room_layer = any(outline.on_room_layer for outline in chosen)
    if has_room_layer:
        found.wall_strokes.update(np.flatnonzero(lines & (sheet.roles == "wall")).tolist())
        lines &= sheet.roles == "room"
        lines[[outline.stroke for outline in outlines]] = False
    elif overlapping(np.array([outline.shape for outline in chosen], object)).any():
        lines[[outline.stroke for outline in chosen]] = False  # they would cut each other up
    between = rooms_between_lines(sheet, lines, symbols, found, try_all=not chosen)
    rooms = _combined(sheet, chosen, between, has_room_layer)
    found.rooms += rooms
    found.wall_strokes -= {room.strokes[0] for room in rooms if room.is_outline}
    tree = shapely.STRtree([room.shape for room in rooms])
    for outline in passed_over:
        is_wall = sheet.roles[outline.stroke] == "wall"
        is_in_a_room = len(tree.query(outline.shape.point_on_surface(), "within")) > 0
        if has_room_layer or not (is_wall or is_in_a_room):
            reason = "have no door, so are not taken for rooms"
            found.unread[outline.stroke] = Doubt("not-a-room", reason)


def _outlined_rooms(
    sheet: Sheet, outlines: list[Outline], symbols: list[Symbol], found: Findings
) -> tuple[list[Outline], list[Outline]]:
    """The outlines that are rooms, and those that were passed over."""
    if not outlines:
        return [], []
    shapes = np.array([outline.shape for outline in outlines])
    has_door = np.zeros(len(shapes), bool)
    for seats in find_seats([s for s in symbols if s.is_door], shapes, {}):
        has_door[[s.room for s in seats if s.distance < seats[0].distance + SAME_DISTANCE]] = True
    classes = classify_outlines(sheet, outlines, has_door, _are_labelled(sheet, shapes))
    found.structure += classes.perimeters
    for outline in classes.crossed:
        where = sheet.locate(outline.crossing or 0j)
        reason = f"cross themselves at {where}, so are not read"
        found.unread[outline.stroke] = Doubt("crossing", reason)
        found.crossing = f"{sheet.describe(outline.stroke)} crosses itself at {where}"
    return classes.rooms, classes.passed_over


def _are_labelled(sheet: Sheet, shapes: np.ndarray) -> np.ndarray:
    """Whether each outline has a room's name or area in it.

    A label counts for the smallest outline round it, and for that one's copies.
    """
    has_area = [stated_area(label.text) is not None for label in sheet.drawing.labels]
    points = np.r_[sheet.name_points, as_shapes(sheet.label_points[np.array(has_area, bool)])]
    label, holder = shapely.STRtree(shapes).query(points, "within")
    areas, smallest = shapely.area(shapes)[holder], np.full(len(points), np.inf)
    is_large = areas > SMALLEST_LABELLED
    np.minimum.at(smallest, label[is_large], areas[is_large])
    return np.isin(np.arange(len(shapes)), holder[areas <= COPY_AREA * smallest[label]])


def _combined(
    sheet: Sheet, outlines: list[Outline], faces: list[Room], has_room_layer: bool
) -> list[Room]:
    """One list of rooms, from the outlines and the faces between lines, which may be the same.

    An outline is the room, unless lines divide it into rooms or it is part of a wall.
    """
    centres = shapely.STRtree([face.shape.point_on_surface() for face in faces])
    rooms, covered = [], set()
    for outline in outlines:
        shape = outline.shape
        inside = centres.query(outline.shape, "contains").tolist()
        sure = [faces[number].shape for number in inside if faces[number].has_door_or_name]
        if not has_room_layer:
            is_outer_face = len(sure) == 1 and not sure[0].dwithin(shape.exterior, TOUCH)
            is_wall_mass = faces and not inside and sheet.roles[outline.stroke] == "wall"
            is_finish_line = len(sure) == 1 and sure[0].buffer(-TOUCH).contains(shape)
            if len(sure) > 1 or is_outer_face or is_wall_mass or is_finish_line:
                continue
            if sure and sure[0].interiors:
                shape = shapely.Polygon(shape.exterior, sure[0].interiors)
        covered.update(inside)
        gaps = (Gap(sheet.points_of(outline.stroke)[-1], outline.gap),) if outline.gap else ()
        rooms.append(Room(shape, (outline.stroke,), is_outline=True, gaps=gaps))
    rest = (face for number, face in enumerate(faces) if number not in covered)
    return rooms + [face for face in rest if face.has_door_or_name or not has_room_layer]
