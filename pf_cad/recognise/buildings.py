"""Finding rooms that are joined already, as in a finished plan, and so must move as one group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.geometry import OVERLAP_DEPTH, as_complex, as_shapes, polygon
from pf_cad.geometry.packed import WINDOW, facing_openings, shapes_of
from pf_cad.model import Note, Piece, note_on
from pf_cad.recognise.doors.seats import WALL_REACH, Seat, merge_openings
from pf_cad.recognise.doors.symbols import spans_of
from pf_cad.recognise.names import UNMOVED
from pf_cad.recognise.rooms.findings import Findings
from pf_cad.recognise.segments import TOUCH, Segments, connected_labels
from pf_cad.recognise.sheet import Sheet

# In metres:
SAME_DOOR = 0.25  # between the middles of a seat and the opening that it became
SHORTEST_CONTACT = 0.5  # between two rooms, along which their lines are counted
HALF_WALL = 0.4  # rooms grown by this touch, if they are one plan
MIN_SHARED_WALL = 2.0  # of outline for each room, among rooms that abut

PROBE_SHARE = 0.37  # of the way along a contact; not half, where lines are often split
MAX_DOORS_A_ROOM = 1.7  # in a plan that draws each door once; loose rooms have more
MAX_CHECKED = 200  # rooms of one entity


class Buildings(NamedTuple):
    """Which building each room and each wall is part of, by a number for the building."""

    of_rooms: np.ndarray
    of_strokes: dict[int, int]  # for wall strokes only


def find_buildings(
    sheet: Sheet, found: Findings, unplaced: np.ndarray, storeys: list[str | None]
) -> Buildings:
    """The buildings of a sheet: the connected components of its rooms, walls and doors.

    Only `unplaced` rooms, which no earlier run has moved, can share a building.
    """
    is_wall = np.zeros(len(sheet.roles), bool)
    is_wall[list(found.wall_strokes)] = True
    walls, spans, count = sheet.segments_of(is_wall), spans_of(found.symbols), len(found.rooms)
    rooms = np.array([room.shape for room in found.rooms])
    parts = np.r_[rooms, walls.lines, np.array(found.structure, object), spans.lines]
    first, second = shapely.STRtree(parts).query(parts, "dwithin", TOUCH)
    allowed = np.ones(len(parts), bool)
    allowed[:count] = unplaced & ~_merely_touching(found, rooms, walls)
    # A door in a gap carries the wall on, but one drawn on a room's outline joins nothing.
    is_solid = np.zeros(len(parts), bool)
    is_solid[count : len(parts) - len(spans)] = True
    linked = allowed[first] & allowed[second] & (is_solid[first] | is_solid[second])
    links = np.c_[[first[linked], second[linked]], _drawn_as_one(sheet, found)]
    labels = connected_labels(len(parts), *links).tolist()
    room_labels, wall_labels = labels[:count], labels[count : count + len(walls)]

    keys = [f"{label} {storey}" for label, storey in zip(room_labels, storeys, strict=True)]
    of_rooms = np.unique(keys, return_inverse=True)[1]
    if len(set(keys)) != len(set(room_labels)):  # walls join storeys, so their owners are unclear
        return Buildings(of_rooms, {})
    numbers = dict(zip(room_labels, of_rooms.tolist(), strict=True))
    pairs = zip(walls.strokes.tolist(), wall_labels, strict=True)
    return Buildings(of_rooms, {s: numbers[label] for s, label in pairs if label in numbers})


def _drawn_as_one(sheet: Sheet, found: Findings) -> np.ndarray:
    """Two rows of rooms that are inside one block or path, and so cannot be moved apart.

    If they do not hang together as a plan, a note in `found` says so.
    """
    holders = defaultdict(list)
    for number, room in enumerate(found.rooms):
        if len(entities := {sheet.drawing.strokes[stroke].entity for stroke in room.strokes}) == 1:
            holders[entities.pop()].append(number)
    for entity, rooms in holders.items():
        if len(rooms) == 1:
            continue
        shapes = [found.rooms[room].shape for room in rooms[:MAX_CHECKED]]
        if shapely.union_all(shapely.buffer(shapes, HALF_WALL, quad_segs=1)).geom_type != "Polygon":
            cause = f"entity {entity} holds {len(rooms)} rooms, which can only move together"
            found.notes.append(Note("one-entity", f"{cause}; explode it", review=True))
    pairs = [(own[0], room) for own in holders.values() for room in own]
    return np.array(pairs, int).reshape(-1, 2).T


def _merely_touching(found: Findings, rooms: np.ndarray, walls: Segments) -> np.ndarray:
    """Whether each room seems only to have been pushed against its neighbours.

    Where they meet, such rooms have a line each. Built ones share one.
    """
    first, second = shapely.STRtree(rooms).query(rooms, "dwithin", TOUCH)
    first, second = first[first < second], second[first < second]
    common = shapely.intersection(
        shapely.boundary(rooms[first]), shapely.buffer(rooms[second], TOUCH, quad_segs=1)
    )
    long = shapely.length(common) > SHORTEST_CONTACT
    first, second = first[long], second[long]
    contacts = shapely.line_merge(common[long])
    probes = shapely.line_interpolate_point(contacts, PROBE_SHARE, normalized=True)
    probe, wall = walls.tree.query(probes, "dwithin", TOUCH)
    drawn = np.unique(np.c_[probe, walls.strokes[wall]], axis=0)[:, 0]
    outlined = np.array([room.is_outline for room in found.rooms])
    doubled = (np.bincount(drawn, minlength=len(probes)) > 1) & ~outlined[first] & ~outlined[second]
    ends, votes = np.r_[first, second], np.tile(doubled, 2)
    return np.bincount(ends, votes, len(rooms)) > np.bincount(ends, ~votes, len(rooms))


def join_groups(
    pieces: Sequence[Piece],
    seats: Sequence[Sequence[Seat]],
    unplaced: np.ndarray,
    buildings: np.ndarray,
) -> tuple[list[Piece], list[Note]]:
    """The pieces with their rigid groups, and notes on those that are guessed.

    Rooms are joined if they stand in one building, or if a door of each meets. A finished plan may
    have no walls and draw each door once; so neighbours are also joined if their doors are too few
    for loose rooms, and mostly lead from one of them into another; or if they have none, and abut.
    Only `unplaced` rooms, which no earlier run has moved, can be in a group.
    """
    pieces, notes, buildings = list(pieces), [], _with_earlier_groups(pieces, unplaced, buildings)
    neighbours, shapes = _neighbours(pieces, unplaced), shapes_of(pieces)
    facing, rooms = facing_openings(shapes), shapes.opening_pieces
    # A cluster is of rooms that lie next to each other, and may or may not be one group.
    groups, clusters = DisjointSet(range(len(pieces))), DisjointSet(range(len(pieces)))
    for pair in neighbours:
        clusters.merge(*pair)
    first_rooms = np.unique(buildings, return_index=True)[1][buildings]
    for room, first in enumerate(first_rooms.tolist()):
        groups.merge(room, first)
        clusters.merge(room, first)
    doors = defaultdict(list)
    for door in np.flatnonzero(shapes.opening_kinds != WINDOW).tolist():
        doors[clusters[rooms[door]]].append(door)
        if facing[door] >= 0 and (rooms[door], rooms[facing[door]]) in neighbours:
            groups.merge(rooms[door], rooms[facing[door]])

    far_sides = _far_sides(seats, neighbours, shapes.opening_centres)
    for cluster in (each for each in clusters.subsets() if len(each) > 1):
        own = doors[clusters[min(cluster)]]
        drawn_once = [far_sides[door] for door in own if facing[door] < 0 and door in far_sides]
        joining = (facing[own] >= 0).sum() // 2 + len(drawn_once)
        lone = (facing[own] < 0).sum() - len(drawn_once)
        are_few = joining + lone <= MAX_DOORS_A_ROOM * len(cluster) or lone <= joining / 4
        by_doors = are_few and drawn_once and lone <= 1 + joining / 2
        by_walls = np.bincount(buildings[list(cluster)]).max() > max(len(cluster) / 2, 1)
        by_contact = not joining and lone <= 1 and _abut([pieces[room] for room in cluster])
        if not (by_doors or by_walls or by_contact):
            continue
        for seat in drawn_once:
            piece = pieces[seat.room]
            openings = merge_openings((*piece.openings, seat.opening))
            pieces[seat.room] = replace(piece, openings=openings)
        if not by_walls and joining < max(2, len(cluster) - 1):
            cause = "these look joined already, and were kept so"
            notes.append(note_on([pieces[n] for n in sorted(cluster)], "taken-as-joined", cause))
        for room in cluster:
            groups.merge(room, min(cluster))

    for members in (each for each in groups.subsets() if len(each) > 1):
        for room in members:
            pieces[room] = replace(pieces[room], group=pieces[min(members)].id)
    return pieces, notes


def _with_earlier_groups(
    pieces: Sequence[Piece], unplaced: np.ndarray, buildings: np.ndarray
) -> np.ndarray:
    """The rooms' buildings, with those that an output left as one group still one, if unmoved."""
    firsts, links = dict[object, int](), []
    for number, piece in enumerate(pieces):
        links.append((number, firsts.setdefault(int(buildings[number]), number)))
        memo = piece.memo
        if not (memo and memo.group and unplaced[number] and piece.storey == memo.storey):
            continue
        if abs(as_complex(piece.outline) - complex(*memo.corner)).min() < UNMOVED:
            links.append((number, firsts.setdefault(memo.group, number)))
    return connected_labels(len(pieces), *np.array(links).T)


def join_known_rooms(pieces: Sequence[Piece], one_frame: bool) -> tuple[list[Piece], list[Note]]:
    """The rigid groups of rooms that come without walls, and notes on those that are guessed.

    In `one_frame`, each storey is one group. Otherwise their doors must show what is one building.
    """
    if one_frame:
        storeys = defaultdict(list)
        for piece in pieces:
            storeys[piece.storey].append(piece.id)
        groups = {storey: ids[0] for storey, ids in storeys.items() if len(ids) > 1}
        return [replace(piece, group=groups.get(piece.storey)) for piece in pieces], []
    unplaced = np.array([piece.earlier is None for piece in pieces])
    shapes = shapes_of(pieces)
    pairs = np.array(sorted(_neighbours(pieces, unplaced)), int).reshape(-1, 2)
    clusters = connected_labels(len(pieces), *pairs.T)
    met = (facing_openings(shapes) >= 0) & (shapes.opening_kinds != WINDOW)
    sizes = np.bincount(clusters)
    is_building = np.bincount(clusters[shapes.opening_pieces[met]], None, len(sizes)) >= sizes - 1
    # Negative numbers keep the buildings apart from the rooms that are each one by themselves.
    buildings = np.where(is_building[clusters], -1 - clusters, np.arange(len(pieces)))
    return join_groups(pieces, (), unplaced, np.unique(buildings, return_inverse=True)[1])


def _abut(pieces: list[Piece]) -> bool:
    """Whether rooms lie as in a plan, wall to wall, and not merely near each other."""
    shapes = np.array([polygon(piece) for piece in pieces])
    walls = shapely.union_all(shapely.buffer(shapes, WALL_REACH / 2, join_style="mitre"))
    outside = walls.buffer(-WALL_REACH / 2, join_style="mitre").length
    return shapely.length(shapes).sum() - outside > MIN_SHARED_WALL * len(pieces)


def _neighbours(pieces: Sequence[Piece], unplaced: np.ndarray) -> set[tuple[int, int]]:
    """Ordered pairs of rooms that lie a wall apart."""
    shapes = np.array([polygon(piece) for piece in pieces])
    cores = shapely.buffer(shapes, -OVERLAP_DEPTH / 2)
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", WALL_REACH)
    storeys = np.array([piece.storey or "" for piece in pieces])
    apart = (
        unplaced[first] & unplaced[second] & (first != second) & (storeys[first] == storeys[second])
    )
    apart &= ~shapely.intersects(cores[first], cores[second])
    return set(zip(first[apart].tolist(), second[apart].tolist(), strict=True))


def _far_sides(
    seats: Sequence[Sequence[Seat]], neighbours: set[tuple[int, int]], centres: np.ndarray
) -> dict[int, Seat]:
    """For each opening whose symbol also lies along a neighbour's wall, its seat there."""
    found = {}
    tree = shapely.STRtree(as_shapes(centres))
    for near, *others in filter(None, seats):
        behind = (s for s in others if (near.room, s.room) in neighbours and _are_parallel(near, s))
        far = next(behind, None)
        if far:
            middle = as_shapes(as_complex([near.opening.start, near.opening.end]).mean())
            found.update(dict.fromkeys(tree.query(middle, "dwithin", SAME_DOOR).tolist(), far))
    return found


def _are_parallel(seat: Seat, other: Seat) -> bool:
    first, second = (complex(*s.opening.end) - complex(*s.opening.start) for s in (seat, other))
    return abs((first / second).real) > 0.7  # nearer to parallel than to square
