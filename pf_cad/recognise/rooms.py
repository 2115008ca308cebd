"""Finding the rooms of a sheet: as outlines where it has them, and else between its wall lines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from pf_cad.geometry import as_pairs
from pf_cad.model import Note
from pf_cad.recognise.enclosures import gap_symbols, judge_faces
from pf_cad.recognise.faces import NARROWEST_DOOR, Faces, find_faces, holds
from pf_cad.recognise.names import stated_area
from pf_cad.recognise.openings import find_seats
from pf_cad.recognise.outlines import Outline, choose_outlines, find_outlines, overlapping
from pf_cad.recognise.segments import TOUCH, Segments
from pf_cad.recognise.sheet import OPENING_ROLES, Sheet
from pf_cad.recognise.symbols import Symbol


@dataclass(frozen=True)
class Room:
    shape: shapely.Polygon
    strokes: tuple[int, ...]  # its outline, or the lines that bound it
    is_outline: bool
    evident: bool = True
    gaps: tuple[tuple[complex, float], ...] = ()  # where a wall had to be guessed, and how long


@dataclass
class Findings:
    rooms: list[Room] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    fabric: list[shapely.Geometry] = field(default_factory=list)  # walls' insides, perimeters
    wall_strokes: set[int] = field(default_factory=set)
    notes: list[Note] = field(default_factory=list)


def find_rooms(sheet: Sheet, symbols: Sequence[Symbol]) -> Findings:
    """Storeys, and rooms that pfcad has placed, may lie on each other, so each is taken alone."""
    drawing, found = sheet.drawing, Findings()
    placed = {record.piece for record in drawing.records if record.state != "kept"}
    owners = {entity: owner for entity, owner in drawing.owners if owner in placed}

    def part_of(entity: str) -> tuple[str | None, str | None]:
        return sheet.storeys.get(entity), owners.get(entity)

    parts, part_symbols, part_outlines = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, stroke in enumerate(drawing.strokes):
        parts[part_of(stroke.entity)].append(number)
    for symbol in symbols:
        part_symbols[part_of(symbol.entity)].append(symbol)
    outlines = _shown(sheet, find_outlines(sheet), found)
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


def _shown(sheet: Sheet, outlines: list[Outline], found: Findings) -> list[Outline]:
    """Hidden outlines count only if none is shown: offices often switch their room layer off."""
    hidden = [outline for outline in outlines if sheet.hidden[outline.stroke]]
    if not hidden or len(hidden) == sum(outline.vouched for outline in outlines):
        return outlines
    cause = f"{len(hidden)} room outlines are hidden, and were not read; show them to include them"
    found.notes.append(Note("hidden-rooms", cause))
    return [outline for outline in outlines if not sheet.hidden[outline.stroke]]


def _find_in_part(
    sheet: Sheet, part: np.ndarray, outlines: list[Outline], symbols: list[Symbol], found: Findings
) -> None:
    chosen, passed_over = _choose(sheet, outlines, symbols, found)
    shapes = np.array([outline.shape for outline in chosen], object)
    lines = part & (sheet.styles != "mark") & ~sheet.hidden
    lines[[stroke for symbol in symbols for stroke in symbol.strokes]] = False
    vouched = any(outline.vouched for outline in chosen)
    if vouched:
        found.wall_strokes.update(np.flatnonzero(lines & (sheet.roles == "wall")).tolist())
        lines[[outline.stroke for outline in outlines]] = False
        tiers = [lines & (sheet.roles == "room")]
    else:
        nested = shapely.STRtree(shapes).query(shapes, "contains_properly").ravel()
        stacked = (
            overlapping(shapes)
            | np.isin(np.arange(len(shapes)), nested) & overlapping(shapes).any()
        )
        lines[[outline.stroke for outline, skip in zip(chosen, stacked, strict=True) if skip]] = (
            False
        )
        walls = lines & np.isin(sheet.roles, ("wall", "room"))
        unknown = lines & (sheet.roles == "")
        # Blocks and hatches are no walls, unless nothing else makes a room.
        plain = ~sheet.in_block & (sheet.styles != "fill")
        tiers = [walls, walls | (unknown & plain), walls | unknown]

    rooms: list[Room] = []
    for number, tier in enumerate(tiers):
        if tier.sum() > (tiers[number - 1].sum() if number else 0) and not (
            number == 2 and (rooms or chosen)
        ):
            rooms += _between_lines(sheet, tier, number == 0, symbols, rooms, found)
    rooms = _merge(sheet, chosen, rooms, vouched)
    found.rooms += rooms
    found.wall_strokes -= {room.strokes[0] for room in rooms if room.is_outline}
    tree = shapely.STRtree([room.shape for room in rooms])
    for outline in passed_over:
        is_wall = sheet.roles[outline.stroke] == "wall"
        if vouched or not (is_wall or len(tree.query(outline.shape.point_on_surface(), "within"))):
            cause = f"{sheet.describe(outline.stroke)} has no door, so is not taken for a room"
            found.notes.append(Note("not-a-room", cause, review=True))


def _choose(
    sheet: Sheet, outlines: list[Outline], symbols: list[Symbol], found: Findings
) -> tuple[list[Outline], list[Outline]]:
    if not outlines:
        return [], []
    shapes = np.array([outline.shape for outline in outlines])
    doors = find_seats([s for s in symbols if s.is_door], shapes, {})
    hosts = [seat.room for own in doors for seat in own if seat.distance < own[0].distance + 0.01]
    has_area = np.array(
        [stated_area(label.text) is not None for label in sheet.drawing.labels], bool
    )
    marks = np.r_[sheet.name_points, shapely.points(as_pairs(sheet.label_points[has_area]))]
    # A label speaks for the smallest outline round it, and for that one's copies.
    mark, holder = shapely.STRtree(shapes).query(marks, "within")
    smallest, areas = np.full(len(marks), np.inf), shapely.area(shapes)
    np.minimum.at(smallest, mark[areas[holder] > 3], areas[holder][areas[holder] > 3])
    everyone = np.arange(len(outlines))
    has_name = np.isin(everyone, holder[areas[holder] <= 1.05 * smallest[mark]])
    choice = choose_outlines(sheet, outlines, np.isin(everyone, hosts), has_name)
    found.fabric += choice.perimeters
    return choice.rooms, choice.passed_over


def _between_lines(
    sheet: Sheet,
    tier: np.ndarray,
    are_walls: bool,
    symbols: list[Symbol],
    known: list[Room],
    found: Findings,
) -> list[Room]:
    segments = sheet.segments_of(tier)
    single = np.diff(sheet.firsts)[segments.strokes] == 2
    is_dashed = sheet.styles[segments.strokes] == "dashed"
    drawn = segments.where(~is_dashed & ~(single & (segments.lengths < TOUCH)))
    drawn += _jambs(sheet, drawn)
    faces = find_faces(drawn, segments.where(is_dashed & single), symbols, sheet.name_points)
    if not len(faces.shapes):
        return []
    gaps, mistaken = gap_symbols(faces), set(faces.wall_symbols)
    doors = [symbol for symbol in symbols if symbol not in mistaken]
    verdict = judge_faces(faces, doors + gaps, sheet.name_points, are_walls)
    taken = shapely.STRtree([room.shape for room in known])
    new = ~np.isin(
        np.arange(len(verdict.shapes)),
        taken.query(shapely.buffer(verdict.shapes, -0.1, quad_segs=2), "intersects")[0],
    )
    if known:  # lines that no layer vouches for add only rooms with a name of their own
        new &= holds(verdict.shapes, sheet.name_points)
    if not new.any():
        return []
    found.symbols = [symbol for symbol in found.symbols if symbol not in mistaken]
    shapes = verdict.shapes[new]
    rooms = _bounded(shapes, verdict.evident[new], segments, faces)
    for gap, seats in zip(gaps, find_seats(gaps, shapes, {}), strict=True):
        if seats and (own := rooms[seats[0].room].strokes):
            found.symbols.append(replace(gap, beside=sheet.drawing.strokes[own[0]].entity))
    found.fabric += [*verdict.fabric, *faces.walls.lines[faces.walls.strokes < 0]]
    found.wall_strokes.update(segments.strokes.tolist())
    return rooms


def _jambs(sheet: Sheet, walls: Segments) -> Segments:
    """Short lines on a door or window layer that close the end of a double-line wall."""
    plain = np.isin(sheet.roles, OPENING_ROLES) & ~sheet.in_block & (np.diff(sheet.firsts) == 2)
    lines = sheet.segments_of(plain)
    lines = lines.where((lines.lengths < 0.45) & (len(walls) > 0))
    if not len(lines):
        return lines
    distances, tips = (each.reshape(2, -1) for each in walls.tip_tree.query(as_pairs(lines.tips)))
    legs = walls.tip_directions[tips]
    closes = (distances < TOUCH).all(0) & (abs(legs[0] - legs[1]) < 0.15)
    return lines.where(closes & ~walls.runs_along(lines.starts, lines.ends, TOUCH))


def _bounded(
    shapes: np.ndarray, evident: np.ndarray, segments: Segments, faces: Faces
) -> list[Room]:
    """Each shape as a room, with the strokes that run along it and the walls that were guessed."""
    rings = shapely.boundary(shapes)
    middles = shapely.points(as_pairs((segments.starts + segments.ends) / 2))
    room, segment = shapely.STRtree(middles).query(rings, "dwithin", TOUCH / 2)
    strokes = np.split(segments.strokes[segment], np.searchsorted(room, np.arange(1, len(shapes))))
    guesses = [
        b
        for b in faces.bridges
        if b.kind == "guess" or (0.1 < b.length < NARROWEST_DOOR and b.kind == "doubtful")
    ]
    tree = shapely.STRtree(shapely.points(as_pairs(np.array([b.middle for b in guesses], complex))))
    return [
        Room(
            shape,
            tuple(np.unique(own).tolist()),
            is_outline=False,
            evident=bool(sure),
            gaps=tuple(
                (guesses[n].start, guesses[n].length) for n in tree.query(ring, "dwithin", TOUCH)
            ),
        )
        for shape, ring, own, sure in zip(shapes, rings, strokes, evident, strict=True)
    ]


def _merge(sheet: Sheet, outlines: list[Outline], faces: list[Room], vouched: bool) -> list[Room]:
    """An outline is the room, unless lines divide it into rooms or it is a wall's outer face."""
    centres = shapely.STRtree([face.shape.point_on_surface() for face in faces])
    rooms, covered = [], set()
    for outline in outlines:
        inside = centres.query(outline.shape, "contains").tolist()
        evident = [faces[number].shape for number in inside if faces[number].evident]
        if not vouched and (
            len(evident) > 1 or (evident and not evident[0].dwithin(outline.shape.exterior, TOUCH))
        ):
            continue
        if not inside and not vouched and sheet.roles[outline.stroke] == "wall" and faces:
            continue  # a stretch of wall between two doors
        covered.update(inside)
        holed = not vouched and evident and len(evident[0].interiors)
        gaps = ((sheet.points_of(outline.stroke)[-1], outline.gap),) if outline.gap else ()
        shape = (
            shapely.Polygon(outline.shape.exterior, evident[0].interiors)
            if holed
            else outline.shape
        )
        rooms.append(Room(shape, (outline.stroke,), is_outline=True, gaps=gaps))
    return rooms + [
        face
        for number, face in enumerate(faces)
        if number not in covered and (face.evident or not vouched)
    ]
