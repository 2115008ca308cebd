"""Rooms that have no outline: the faces between lines that are not walls, frames or furniture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs, as_shapes, unit
from pf_cad.recognise.doors.seats import find_seats
from pf_cad.recognise.doors.symbols import Symbol, spans_of
from pf_cad.recognise.polygonise import (
    NARROWEST_ROOM,
    contains_any,
    surrounds_a_room,
    widths_of,
    without_holes,
)
from pf_cad.recognise.rooms.faces import STRAIGHTNESS, Faces, find_faces
from pf_cad.recognise.rooms.findings import Findings, Gap, Room
from pf_cad.recognise.rooms.gaps import NARROWEST_DOOR
from pf_cad.recognise.segments import PARALLEL, TOUCH, Segments, connected_labels
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import OPENING_ROLES

# In metres:
LONGEST_JAMB = 0.45
NARROWEST_DASHED_OPENING = 0.1
CORE_DEPTH = 0.05  # from a room's boundary to where its contents begin
FACES_TOUCH = 0.01
THICKEST_MASONRY = 1.0
NARROWEST_NAMED, NARROWEST_ALONE = 0.4, 0.15  # rooms with a name, and lone ones with a door
WIDEST_RING = 4.0  # of a named corridor round other rooms; a wider one is the site
DOOR_PROBES = np.array([0.1, 0.4])  # how far through a door a room is looked for
DOOR_TO_BOUNDARY = 0.35
MARGIN_PROBE = 0.03  # how far beyond a wall's face its margin is looked for
# A face with neither door nor name must be at least this wide, and this many square metres.
PLAIN_WIDTH, PLAIN_AREA = 1.2, 2.5
# As shares:
EXPOSED = 0.15  # of a face's boundary that is on the outside
RECTANGULAR = 0.95  # of its bounding rectangle that a sheet's frame fills; a plot fills less
LARGEST_FURNITURE = 0.25  # of a room's area


class FaceClasses(NamedTuple):
    """The faces between wall lines, sorted into rooms and the rest."""

    rooms: np.ndarray
    has_door_or_name: np.ndarray  # for each room
    structure: np.ndarray  # the other faces that are part of a building


def rooms_between_lines(
    sheet: Sheet, lines: np.ndarray, symbols: list[Symbol], found: Findings, try_all: bool
) -> list[Room]:
    """The rooms that the strokes in the mask `lines` enclose. Their walls and gaps go in `found`.

    Lines on wall layers are tried first, then those of unknown layers too. Blocks and hatches are
    a last resort, with `try_all`, for a caller that has found no room any other way.
    """
    walls, unknown = lines & np.isin(sheet.roles, ("wall", "room")), lines & (sheet.roles == "")
    plain = unknown & ~sheet.in_block & (sheet.styles != "fill")
    rooms = _new_rooms(sheet, walls, symbols, [], found) if walls.any() else []
    if plain.any():
        rooms += _new_rooms(sheet, walls | plain, symbols, rooms, found)
    if try_all and not rooms and (unknown & ~plain).any():
        rooms = _new_rooms(sheet, walls | unknown, symbols, [], found)
    return rooms


def _new_rooms(
    sheet: Sheet, lines: np.ndarray, symbols: list[Symbol], known: list[Room], found: Findings
) -> list[Room]:
    """The rooms between these lines, apart from the `known` ones."""
    segments = sheet.segments_of(lines)
    single = sheet.point_counts[segments.strokes] == 2
    is_dashed = sheet.styles[segments.strokes] == "dashed"
    drawn = segments.where(~is_dashed & ~(single & (segments.lengths < TOUCH)))
    drawn += _jambs(sheet, drawn)
    faces = find_faces(drawn, segments.where(is_dashed & single), symbols, sheet.name_points)
    if not len(faces.shapes):
        return []
    gaps, mistaken = _gap_symbols(faces), set(faces.wall_symbols)
    doors = [symbol for symbol in symbols if symbol not in mistaken]
    are_walls = bool((sheet.roles[lines] != "").all())
    shapes, has_door_or_name, structure = _classify_faces(
        faces, doors + gaps, sheet.name_points, are_walls
    )
    cores = shapely.buffer(shapes, -CORE_DEPTH, quad_segs=1)
    new = np.ones(len(cores), bool)
    if known:  # lines of unknown layers add only rooms with a name of their own
        new = contains_any(shapes, sheet.name_points)
        new[shapely.STRtree([room.shape for room in known]).query(cores, "intersects")[0]] = False
    if not new.any():
        return []

    middles = shapely.STRtree(as_shapes(segments.middles))
    rooms = _as_rooms(shapes[new], has_door_or_name[new], segments.strokes, middles, faces)
    found.symbols = [symbol for symbol in found.symbols if symbol not in mistaken]
    for gap, seats in zip(gaps, find_seats(gaps, shapes[new], {}), strict=True):
        if seats and (own := rooms[seats[0].room].strokes):
            found.symbols.append(replace(gap, beside=sheet.drawing.strokes[own[0]].entity))
    found.structure += [*structure, *faces.walls.lines[faces.walls.strokes < 0]]
    contents = middles.query(cores[new], "contains")[1]
    found.wall_strokes.update(np.delete(segments.strokes, contents).tolist())
    return rooms


def _jambs(sheet: Sheet, walls: Segments) -> Segments:
    """Short lines on a door or window layer that close the end of a double-line wall."""
    plain = np.isin(sheet.roles, OPENING_ROLES) & ~sheet.in_block & (sheet.point_counts == 2)
    lines = sheet.segments_of(plain)
    lines = lines.where(lines.lengths < LONGEST_JAMB)
    if not len(lines) or not len(walls):
        return Segments.from_spans([])
    distances, tips = (each.reshape(2, -1) for each in walls.tip_tree.query(as_pairs(lines.tips)))
    sides = walls.tip_directions[tips]
    closes = (distances < TOUCH).all(0) & (abs(sides[0] - sides[1]) < PARALLEL)
    return lines.where(closes & ~walls.runs_along(lines.starts, lines.ends, TOUCH))


def _gap_symbols(faces: Faces) -> list[Symbol]:
    """A door for each bridge that is wide enough, and an opening for each dashed line."""
    symbols = []
    for bridge in faces.bridges:
        axis = bridge.start + bridge.across / 2, bridge.end + bridge.across / 2
        if bridge.kind == "dashed":
            if bridge.length >= NARROWEST_DASHED_OPENING:
                symbols.append(Symbol("opening", (axis,)))
        elif bridge.kind != "guess" and bridge.length >= NARROWEST_DOOR:
            symbols.append(Symbol("door", (axis,)))
    return symbols


def _as_rooms(
    shapes: np.ndarray,
    has_door_or_name: np.ndarray,
    strokes: np.ndarray,
    middles: shapely.STRtree,
    faces: Faces,
) -> list[Room]:
    """Each shape as a room, with the strokes that run along it and the walls that were guessed.

    `strokes` and `middles` give the stroke and the midpoint of each segment.
    """
    rings = shapely.boundary(shapes)
    room, segment = middles.query(rings, "dwithin", TOUCH / 2)
    bounding = np.split(strokes[segment], np.searchsorted(room, np.arange(1, len(shapes))))
    guesses = [
        bridge
        for bridge in faces.bridges
        if bridge.kind == "guess" or (bridge.kind == "doubtful" and bridge.length < NARROWEST_DOOR)
    ]
    tree = shapely.STRtree(as_shapes(np.array([bridge.middle for bridge in guesses], complex)))
    rooms = []
    for number, (shape, ring) in enumerate(zip(shapes, rings, strict=True)):
        near = [guesses[n] for n in tree.query(ring, "dwithin", TOUCH)]
        rooms.append(
            Room(
                shape,
                tuple(np.unique(bounding[number]).tolist()),
                is_outline=False,
                has_door_or_name=bool(has_door_or_name[number]),
                gaps=tuple(Gap(bridge.start, bridge.length) for bridge in near),
            )
        )
    return rooms


def _classify_faces(
    faces: Faces, symbols: Sequence[Symbol], names: np.ndarray, are_walls: bool
) -> FaceClasses:
    """Which faces are rooms. `are_walls` says that a layer or a pen shows the lines to be walls."""
    shapes, widths = faces.shapes, widths_of(faces.shapes)
    areas, filled = shapely.area(shapes), without_holes(shapes)
    wide = widths >= NARROWEST_ROOM
    wall_like = 2 * areas / shapely.length(shapes) < THICKEST_MASONRY
    doors = [symbol for symbol in symbols if symbol.is_door]
    has_door, filled_has_door = _has_door(shapes, doors), _has_door(filled, doors)
    named = contains_any(shapes, names) & (widths >= NARROWEST_NAMED)
    # A name may stand on a table, which is an island in the room that has the door.
    named &= has_door | ~_inside(shapes, filled[filled_has_door & ~wall_like], others_only=True)
    marked = has_door | named
    surrounds = surrounds_a_room(shapes, wide & marked if marked.any() else wide)
    in_building = ~surrounds | wall_like
    building = _touching_labels(shapes, in_building)
    alone = np.bincount(building, areas)[building] < 1.02 * areas

    # A face round rooms is a ring corridor, an outer wall, or else the space within a frame.
    corridor = surrounds & (filled_has_door | (named & (widths < WIDEST_RING)))
    # Where the large rooms are walled in all round, a narrow face on the outside is that wall.
    exposure = _exposure(shapes, wide, hiding=in_building)
    votes = np.where(wall_like | surrounds, 0, areas * (EXPOSED - exposure))
    walled = np.bincount(building, votes)[building] > 0
    masonry = walled & ~named & wall_like & (exposure > EXPOSED)
    frame = surrounds & ~corridor & ~masonry
    possible = ~masonry & ~frame
    sure = possible & (named | (has_door & (wide | (alone & (widths > NARROWEST_ALONE)))))

    # Faces with neither door nor name.
    plain = possible & ~sure & (widths >= PLAIN_WIDTH) & (areas >= PLAIN_AREA)
    plain &= ~_inside(shapes, filled[sure])
    if sure.any():
        plain &= np.isin(building, building[sure]) | are_walls | walled
    else:
        boxes = shapely.oriented_envelope(filled)
        plots = frame & (shapely.area(filled) < RECTANGULAR * shapely.area(boxes))
        plain &= ~_inside(shapes, filled[plots | (plain & ~surrounds)], others_only=True)

    rooms = sure | plain
    shapes, margins = _with_margins(faces, rooms & wide, ~wide & ~named & ~frame)
    rooms &= ~margins
    kept = shapes[rooms] if are_walls else _without_furniture(shapes[rooms])
    return FaceClasses(kept, sure[rooms], shapes[~frame & ~rooms & ~margins])


def _with_margins(
    faces: Faces, rooms: np.ndarray, thin: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The faces, with each room grown over its margin; and which faces were such margins.

    A thin face into which a gap in a double wall leads is floor, and not more wall. It lies between
    the wall and a line for a finish, a cornice or a border.
    """
    shapes, margins = faces.shapes.copy(), np.zeros(len(faces.shapes), bool)
    gaps = [b for b in faces.bridges if b.kind == "sure" and b.across and b.length > NARROWEST_ROOM]
    beyond = [
        gap.middle + side * gap.across * (0.5 + MARGIN_PROBE / abs(gap.across))
        for gap in gaps
        for side in (1, -1)
    ]
    tree = shapely.STRtree(faces.shapes)
    probe, entered = tree.query(as_shapes(np.array(beyond, complex)), "within")
    for number, face in zip(probe.tolist(), entered.tolist(), strict=True):
        if not thin[face] or margins[face]:
            continue
        ahead = beyond[number] + NARROWEST_ROOM * unit(beyond[number] - gaps[number // 2].middle)
        inner = [n for n in tree.query(as_shapes(ahead), "within").tolist() if rooms[n]]
        if not inner or not _adjoin(shapes[inner[0]], shapes[face]):
            continue
        room = shapes[inner[0]]
        touching = tree.query(room, "dwithin", FACES_TOUCH)
        band = [n for n in touching if thin[n] and _adjoin(room, shapes[n])]
        # The whole band of thin faces is margin only if there is still a wall outside it.
        grown = shapely.union_all([room, *shapes[band]], grid_size=1e-6)
        outside = grown.buffer(MARGIN_PROBE, join_style="mitre").difference(grown)
        near = [n for n in tree.query(outside, "intersects") if n not in band and not rooms[n]]
        is_walled = outside.difference(shapely.union_all(shapes[near])).area < 0.05 * outside.area
        band = band if is_walled else [face]
        grown = shapely.union_all([room, *shapes[band]], grid_size=1e-6).simplify(STRAIGHTNESS)
        if grown.geom_type == "Polygon":
            shapes[inner[0]], margins[band] = grown, True
    return shapes, margins


def _adjoin(room: shapely.Polygon, face: shapely.Polygon) -> bool:
    """Whether the two share a stretch of boundary."""
    return bool(room.exterior.intersection(face.buffer(FACES_TOUCH / 2)).length > 0.1)


def _touching_labels(shapes: np.ndarray, linking: np.ndarray) -> np.ndarray:
    """The connected component of each face, where `linking` ones that touch are connected."""
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", FACES_TOUCH)
    linked = linking[first] & linking[second]
    return connected_labels(len(shapes), first[linked], second[linked])


def _has_door(shapes: np.ndarray, doors: Sequence[Symbol]) -> np.ndarray:
    """Whether each shape is met by walking straight through a door in its boundary."""
    spans = spans_of(doors)
    middles, normals = spans.middles, 1j * spans.directions
    tree, found = shapely.STRtree(shapes), []
    for side in (1, -1):
        probes = middles[:, None] + side * normals[:, None] * DOOR_PROBES
        probe, face = tree.query(as_shapes(probes.ravel()), "within")
        door_points = as_shapes(middles[probe // len(DOOR_PROBES)])
        near = shapely.dwithin(shapely.boundary(shapes[face]), door_points, DOOR_TO_BOUNDARY)
        found.append(face[near])
    return np.isin(np.arange(len(shapes)), np.concatenate(found))


def _inside(shapes: np.ndarray, holders: np.ndarray, others_only: bool = False) -> np.ndarray:
    """Whether each shape lies in one of the `holders`; with `others_only`, in a larger one."""
    holder, shape = shapely.STRtree(shapely.point_on_surface(shapes)).query(holders, "contains")
    if others_only:
        areas = shapely.area(without_holes(shapes[shape]))
        shape = shape[areas < 0.99 * shapely.area(holders[holder])]
    return np.isin(np.arange(len(shapes)), shape)


def _exposure(shapes: np.ndarray, asked: np.ndarray, hiding: np.ndarray) -> np.ndarray:
    """The share of each `asked` face's outer boundary that has no `hiding` face behind it."""
    rings = shapely.get_exterior_ring(shapely.orient_polygons(shapely.segmentize(shapes[asked], 2)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    corners = as_complex(points)
    edges = Segments(corners[:-1], corners[1:], ring[1:]).where(np.diff(ring) == 0)
    probes = shapely.STRtree(as_shapes(edges.middles - 0.02j * edges.directions))  # just outside
    hidden = np.isin(np.arange(len(edges)), probes.query(shapes[hiding], "contains")[1])
    exposed = np.bincount(edges.strokes, np.where(hidden, 0, edges.lengths), len(rings))
    exposure = np.zeros(len(shapes))
    exposure[asked] = exposed / shapely.length(rings)
    return exposure


def _without_furniture(rooms: np.ndarray) -> np.ndarray:
    """The rooms with their holes filled, but for those that are large or have a room in them."""
    result, centres = rooms.copy(), shapely.point_on_surface(rooms)
    for number in np.flatnonzero(shapely.get_num_interior_rings(rooms) > 0):
        room = rooms[number]
        rings = np.array(room.interiors, object)
        holes = shapely.polygons(rings)
        is_large = shapely.area(holes) > LARGEST_FURNITURE * shapely.area(without_holes(room))
        real = contains_any(holes, centres) | is_large
        result[number] = shapely.Polygon(room.exterior, rings[real].tolist())
    return result
