"""Finding rooms that the user has already joined, which must stay as they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from pf_cad.geometry import OVERLAP_DEPTH, as_complex, as_shapes, polygon
from pf_cad.geometry.packed import WINDOW, facing_openings, shapes_of
from pf_cad.model import Note, Piece, Point, note_on
from pf_cad.recognise.openings import REACH, Seat, merged
from pf_cad.recognise.records import UNMOVED
from pf_cad.recognise.segments import components

SAME_SIZE = 0.01  # metres, between the boxes round a room and its copy


def join_groups(
    pieces: Sequence[Piece],
    seats: Sequence[Sequence[Seat]],
    eligible: np.ndarray,
    buildings: np.ndarray,
) -> tuple[list[Piece], list[Note]]:
    """The pieces with their groups. Only `eligible` ones, which pfcad did not place, can be in one.

    Rooms are joined if they stand in one building, or if a door of each meets. A finished plan may
    have no walls and draw each door once; so neighbours are also joined if their doors are too few
    for loose rooms, and mostly lead from one of them into another; or if they have none, and abut.
    """
    pieces, notes, buildings = list(pieces), [], _with_earlier_groups(pieces, eligible, buildings)
    neighbours, shapes = _neighbours(pieces, eligible), shapes_of(pieces)
    facing, rooms = facing_openings(shapes), shapes.opening_pieces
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
        shared = [far_sides[door] for door in own if facing[door] < 0 and door in far_sides]
        joining = (facing[own] >= 0).sum() // 2 + len(shared)
        lone = (facing[own] < 0).sum() - len(shared)
        few = joining + lone <= 1.7 * len(cluster) or lone <= joining / 4
        built = np.bincount(buildings[list(cluster)]).max() > max(len(cluster) / 2, 1)
        abutting = not joining and lone <= 1 and _abut([pieces[room] for room in cluster])
        if not built and not abutting and not (few and shared and lone <= 1 + joining / 2):
            continue
        for seat in shared:
            piece = pieces[seat.room]
            pieces[seat.room] = replace(piece, openings=merged((*piece.openings, seat.opening)))
        if not built and joining < max(2, len(cluster) - 1):
            cause = "these look joined already, and were kept so"
            notes.append(
                note_on([pieces[room] for room in sorted(cluster)], "taken-as-joined", cause)
            )
        for room in cluster:
            groups.merge(room, min(cluster))

    for members in groups.subsets():
        for room in members if len(members) > 1 else ():
            pieces[room] = replace(pieces[room], group=pieces[min(members)].id)
    return pieces, notes


def _with_earlier_groups(
    pieces: Sequence[Piece], eligible: np.ndarray, buildings: np.ndarray
) -> np.ndarray:
    """Rooms that an output left as one group are one building still, unless they were moved."""
    firsts, links = dict[object, int](), []
    for number, piece in enumerate(pieces):
        links.append((number, firsts.setdefault(int(buildings[number]), number)))
        memo = piece.memo
        if not (memo and memo.group and eligible[number] and piece.storey == memo.storey):
            continue
        if abs(as_complex(piece.outline) - complex(*memo.corner)).min() < UNMOVED:
            links.append((number, firsts.setdefault(memo.group, number)))
    return components(len(pieces), *np.array(links).T)


def with_repeats_joined(pieces: Sequence[Piece]) -> tuple[list[Piece], list[Note]]:
    """A sheet may show one plan twice, as for its wiring. The copies are not wings to be joined.

    They are groups with a room alike, and many more corners in common when it is laid on its copy.
    """
    grouped = [piece for piece in pieces if piece.group and not piece.memo]
    if len({piece.group for piece in grouped}) < 2:
        return list(pieces), []
    bounds = shapely.bounds([polygon(piece) for piece in grouped])
    alike = KDTree(bounds[:, 2:] - bounds[:, :2]).query_pairs(SAME_SIZE)
    corners = defaultdict[str | None, list[Point]](list)
    for piece in grouped:
        corners[piece.group] += piece.outline
    trees = {group: KDTree(own) for group, own in corners.items()}
    groups = DisjointSet(piece.group for piece in pieces)
    for first, second in sorted(alike):
        one, other = grouped[first], grouped[second]
        if one.storey == other.storey and not groups.connected(one.group, other.group):
            shifted = trees[one.group].data + (bounds[second] - bounds[first])[:2]
            common = (trees[other.group].query(shifted)[0] < SAME_SIZE).sum()
            if common > max(len(one.outline), min(len(shifted), trees[other.group].n) / 3):
                groups.merge(one.group, other.group)
    copies = [piece for piece in pieces if groups.subset_size(piece.group) > 1]
    cause = "these seem to show one plan twice, and were kept as they are"
    notes = [note_on(copies, "taken-as-joined", cause)] if copies else []
    return [replace(piece, group=groups[piece.group]) for piece in pieces], notes


def join_known(pieces: Sequence[Piece], one_frame: bool) -> tuple[list[Piece], list[Note]]:
    """The same for rooms that come without walls, whose doors must show what is one building."""
    if one_frame:
        storeys = defaultdict(list)
        for piece in pieces:
            storeys[piece.storey].append(piece.id)
        groups = {storey: ids[0] for storey, ids in storeys.items() if len(ids) > 1}
        return [replace(piece, group=groups.get(piece.storey)) for piece in pieces], []
    eligible = np.array([piece.earlier is None for piece in pieces])
    shapes = shapes_of(pieces)
    pairs = np.array(sorted(_neighbours(pieces, eligible)), int).reshape(-1, 2)
    clusters = components(len(pieces), *pairs.T)
    own = np.arange(len(pieces))
    met = (facing_openings(shapes) >= 0) & (shapes.opening_kinds != WINDOW)
    sizes = np.bincount(clusters)
    built = np.bincount(clusters[shapes.opening_pieces[met]], None, len(sizes)) >= sizes - 1
    buildings = np.where(built[clusters], -1 - clusters, own)
    return join_groups(pieces, (), eligible, np.unique(buildings, return_inverse=True)[1])


def _abut(pieces: list[Piece]) -> bool:
    """Whether rooms lie as in a plan, wall to wall, and not merely near each other."""
    shapes = np.array([polygon(piece) for piece in pieces])
    walls = shapely.union_all(shapely.buffer(shapes, REACH / 2, join_style="mitre"))
    outside = walls.buffer(-REACH / 2, join_style="mitre").length
    return shapely.length(shapes).sum() - outside > 2 * len(pieces)


def _neighbours(pieces: Sequence[Piece], eligible: np.ndarray) -> set[tuple[int, int]]:
    """Ordered pairs of rooms that lie a wall apart."""
    shapes = np.array([polygon(piece) for piece in pieces])
    cores = shapely.buffer(shapes, -OVERLAP_DEPTH / 2)
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", REACH)
    storeys = np.array([piece.storey or "" for piece in pieces])
    apart = (
        eligible[first] & eligible[second] & (first != second) & (storeys[first] == storeys[second])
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
        behind = (s for s in others if (near.room, s.room) in neighbours and _parallel(near, s))
        far = next(behind, None)
        if far:
            middle = as_shapes(as_complex([near.opening.start, near.opening.end]).mean())
            found.update(dict.fromkeys(tree.query(middle, "dwithin", 0.25).tolist(), far))
    return found


def _parallel(seat: Seat, other: Seat) -> bool:
    first, second = (complex(*s.opening.end) - complex(*s.opening.start) for s in (seat, other))
    return abs((first / second).real) > 0.7
