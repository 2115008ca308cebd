"""Finding the rooms of a sheet: as outlines where it has them, and else between its wall lines."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.geometry import as_shapes
from pf_cad.model import Note
from pf_cad.recognise.doors.seats import find_seats
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.lettering import agrees
from pf_cad.recognise.rooms.findings import NO_DOOR, Doubt, Findings, Room
from pf_cad.recognise.rooms.finishes import finish_lines
from pf_cad.recognise.rooms.lines import rooms_between_lines
from pf_cad.recognise.rooms.openings import is_borne_out
from pf_cad.recognise.rooms.outlines import Outline, classify_outlines, find_outlines, overlapping
from pf_cad.recognise.rooms.plain import plain_rooms
from pf_cad.recognise.rooms.reconcile import with_outlines, with_plain
from pf_cad.recognise.rooms.strays import drop_strays
from pf_cad.recognise.segmentation.layers import WALL, segment_sheet
from pf_cad.recognise.segments import TOUCH
from pf_cad.recognise.sheet import BOUNDING_ROLES, THICKEST_WALL, Sheet

REDRAWN_LAYER = "PFCAD-CONTENTS"  # an output's copy of lines that have been read already
SHORTEST_WALL = 0.1  # metres
BUILT = 1.5  # the length of wall lines, over that of the outlines, at which rooms are built in
SAME_ROOM = 0.7  # the share of the larger that two drawings of one room have in common
SAME_DISTANCE = 0.01  # metres; a door this nearly as close to two outlines belongs to both
SMALLEST_LABELLED = 3.0  # square metres; a smaller outline round a label may be only its box
LARGEST_PLAIN = 70.0  # square metres; a larger figure may be the plot round a plan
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
        if not stroke.layer.startswith(REDRAWN_LAYER):
            parts[part_of(stroke.entity)].append(number)
    for symbol in symbols:
        part_symbols[part_of(symbol.entity)].append(symbol)
    outlines = _without_hidden(sheet, _with_stamped_layers(sheet, find_outlines(sheet)), found)
    finishes = set(
        finish_lines(sheet, [each for each in outlines if not each.on_room_layer], symbols)
    )
    outlines = [each for each in outlines if each.stroke not in finishes]
    for outline in outlines:
        part_outlines[part_of(drawing.strokes[outline.stroke].entity)].append(outline)
    for (storey, owner), strokes in parts.items():
        own = part_symbols[storey, owner] + (part_symbols[None, owner] if storey else [])
        mask = np.zeros(len(drawing.strokes), bool)
        mask[strokes] = True
        mask[list(finishes)] = False
        _find_in_part(sheet, mask, part_outlines[storey, owner], own, found)
    drop_strays(sheet, found)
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
    """Add to `found` the rooms among the strokes in the mask `part`, and their symbols."""
    chosen, passed_over = _outlined_rooms(sheet, outlines, symbols, found)
    shown = part & (sheet.styles != "mark") & ~sheet.hidden & (sheet.roles != "hint")
    shown[list(found.unread)] = False
    if overlapping(np.array([each.shape for each in chosen], object)).any():
        shown[[outline.stroke for outline in chosen]] = False  # they would cut each other up
    rest = shown.copy()
    rest[[each.stroke for each in outlines if each.on_room_layer and chosen]] = False
    chosen, plain = _outlines_or_plain(chosen, plain_rooms(sheet, rest, symbols))
    rooms = [outline.as_room(sheet) for outline in chosen] + plain
    if _has_other_lines(sheet, shown, chosen, outlines, symbols, plain):
        rooms, symbols = _by_segmentation(sheet, shown, chosen, plain, symbols, found)
    found.rooms += rooms
    for room in (room for room in rooms if room.is_plain):
        found.wall_strokes.update(room.strokes)
        found.structure += [shapely.LineString([each.start, each.end]) for each in room.openings]
    known = set(found.symbols)  # one that is on no storey is offered to each
    found.symbols += [symbol for symbol in symbols if symbol not in known]
    has_room_layer = any(outline.on_room_layer for outline in chosen)
    if has_room_layer:
        found.wall_strokes.update(np.flatnonzero(shown & (sheet.roles == "wall")).tolist())
    found.wall_strokes -= {room.strokes[0] for room in rooms if room.is_outline}
    tree = shapely.STRtree([room.shape for room in rooms])
    for outline in passed_over:
        is_wall = sheet.roles[outline.stroke] == "wall" or outline.stroke in found.wall_strokes
        is_in_a_room = len(tree.query(outline.shape.point_on_surface(), "within")) > 0
        if outline.on_room_layer or not (is_wall or is_in_a_room):
            found.unread[outline.stroke] = NO_DOOR


def _by_segmentation(
    sheet: Sheet,
    shown: np.ndarray,
    outlines: list[Outline],
    plain: list[Room],
    symbols: list[Symbol],
    found: Findings,
) -> tuple[list[Room], list[Symbol]]:
    """The rooms and symbols among the `shown` strokes, once the network has looked at them."""
    maps = segment_sheet(sheet, shown, [n for s in symbols if s.is_hinged_door for n in s.leaves])
    shapes, own = (
        np.array([each.shape for each in outlines] + [each.shape for each in plain], object),
        Findings(),
    )
    borne_out = [symbol for symbol in symbols if is_borne_out(symbol, sheet, maps, shapes)]
    between = rooms_between_lines(sheet, maps, borne_out, own, are_all=not len(shapes))
    rooms = with_outlines(sheet, maps, outlines, with_plain(between, plain))
    found.maps.append(maps)
    walls = (maps.roles[:, WALL] > 0.5) @ abs(maps.ink.ends - maps.ink.starts)
    is_settled = all(room.is_outline or room.is_plain for room in rooms)
    if is_settled and walls < BUILT * shapely.length(shapes).sum():
        return rooms, symbols  # they are loose rooms, which a stray line must not join
    found.doubted += own.doubted
    found.structure += own.structure
    found.wall_strokes |= own.wall_strokes
    found.doors_with_swings += [each for each in borne_out if each.is_hinged_door]
    return rooms, borne_out


def _outlines_or_plain(
    outlines: list[Outline], plain: list[Room]
) -> tuple[list[Outline], list[Room]]:
    """The outlines, less those that go round plain rooms; and the plain rooms clear of the rest."""
    tree = shapely.STRtree([room.shape.point_on_surface() for room in plain])

    def goes_round(outline: Outline) -> bool:
        held = [plain[number] for number in tree.query(outline.shape, "contains")]
        own = [room for room in held if room.is_vouched_for or outline.stroke in room.strokes]
        return any(room.shape.area < outline.shape.area / 2 for room in own)

    kept = [each for each in outlines if each.on_room_layer or not goes_round(each)]
    shapes = shapely.STRtree([each.shape for each in kept])
    return kept, [room for room in plain if not len(shapes.query(room.shape, "dwithin", TOUCH))]


def _has_other_lines(
    sheet: Sheet,
    shown: np.ndarray,
    chosen: list[Outline],
    outlines: list[Outline],
    symbols: list[Symbol],
    plain: list[Room],
) -> bool:
    """Whether anything but these outlines, symbols and plain rooms could be a wall or a door."""
    rest = shown & np.isin(sheet.roles, BOUNDING_ROLES)
    rest[[stroke for symbol in symbols for stroke in symbol.strokes]] = False
    rest[
        [each.stroke for each in (*chosen, *(o for o in outlines if o.on_room_layer and chosen))]
    ] = False
    rest[[stroke for room in plain for stroke in room.strokes]] = False
    lines = sheet.segments_of(rest)
    lines = lines.where(lines.lengths > SHORTEST_WALL)
    on_layer = [outline.shape for outline in chosen if outline.on_room_layer]
    on_layer += [r.shape for r in plain if r.shape.area < LARGEST_PLAIN]
    # A short line that runs off from a room is the jamb of a reveal.
    touching = lines.tree.query(shapely.boundary(np.array(on_layer, object)), "dwithin", TOUCH)[1]
    lines = lines.where(~np.isin(np.arange(len(lines)), touching) | (lines.lengths > THICKEST_WALL))
    cores = shapely.buffer(np.array(on_layer, object), -SAME_DISTANCE, quad_segs=1)
    is_inside = np.isin(
        np.arange(len(lines)), shapely.STRtree(as_shapes(lines.middles)).query(cores, "contains")[1]
    )
    # With no room and no door to show for them, the layers' names may have misled.
    is_blank = (
        not (chosen or plain or symbols or (sheet.roles == "room").any()) and (shown & ~rest).any()
    )
    return bool(is_blank or (~is_inside | (sheet.roles[lines.strokes] == "wall")).any())


def _with_stamped_layers(sheet: Sheet, outlines: list[Outline]) -> list[Outline]:
    """The outlines. A layer is one for rooms if the stamps state the areas of its outlines."""
    shapes, strokes = (
        np.array([outline.shape for outline in outlines], object),
        sheet.drawing.strokes,
    )
    stamp, holder = shapely.STRtree(shapes).query(sheet.stamp_points, "within")
    holder = np.unique(
        holder[agrees(shapely.area(shapes[holder]), sheet.stamps[sheet.stamps > 0][stamp])]
    )
    layers = [strokes[outline.stroke].layer for outline in outlines]
    agreeing, totals = Counter(layers[number] for number in holder), Counter(layers)
    stamped = {layer for layer, count in agreeing.items() if count >= max(2, totals[layer] / 2)}
    return [
        replace(outline, on_room_layer=True, is_stamped=True) if layer in stamped else outline
        for outline, layer in zip(outlines, layers, strict=True)
    ]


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
    points = np.r_[sheet.name_points, sheet.stamp_points]
    label, holder = shapely.STRtree(shapes).query(points, "within")
    areas, smallest = shapely.area(shapes)[holder], np.full(len(points), np.inf)
    is_large = areas > SMALLEST_LABELLED
    np.minimum.at(smallest, label[is_large], areas[is_large])
    return np.isin(np.arange(len(shapes)), holder[areas <= COPY_AREA * smallest[label]])
