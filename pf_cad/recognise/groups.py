"""Finding rooms that the user has already joined, which must stay as they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.checks import OVERLAP_DEPTH
from pf_cad.geometry import as_complex, as_pairs, polygon
from pf_cad.model import Note, Piece, note_on
from pf_cad.recognise.openings import REACH, Seat, merged
from pf_cad.shapes import WINDOW, facing_openings, shapes_of


def join_groups(
    pieces: Sequence[Piece], seats: Sequence[Sequence[Seat]], eligible: Sequence[bool]
) -> tuple[list[Piece], list[Note]]:
    """The pieces with their groups. Only `eligible` ones, which pfcad did not place, can be in one.

    Two rooms are joined if a door of each meets. A finished plan may instead draw each door once;
    so neighbours are also joined if their doors are too few for loose rooms, and mostly lead from
    one of them into another.
    """
    pieces, notes = list(pieces), []
    neighbours = _neighbours(pieces, eligible)
    shapes = shapes_of(pieces)
    facing, rooms = facing_openings(shapes), shapes.opening_pieces
    is_door = shapes.opening_kinds != WINDOW
    groups, clusters = DisjointSet(range(len(pieces))), DisjointSet(range(len(pieces)))
    for pair in neighbours:
        clusters.merge(*pair)
    for door in np.flatnonzero(is_door & (facing >= 0)):
        if (rooms[door], rooms[facing[door]]) in neighbours:
            groups.merge(rooms[door], rooms[facing[door]])

    far_sides = _far_sides(seats, neighbours, shapes.opening_centres)
    for cluster in clusters.subsets():
        doors = np.flatnonzero(is_door & np.isin(rooms, list(cluster))).tolist()
        paired = (facing[doors] >= 0).sum() // 2
        shared = [far_sides[door] for door in doors if facing[door] < 0 and door in far_sides]
        lone = (facing[doors] < 0).sum() - len(shared)
        few = (
            paired + len(shared) + lone <= 1.7 * len(cluster) or lone <= (paired + len(shared)) / 4
        )
        if not (few and shared and lone <= 1 + (paired + len(shared)) / 2):
            continue
        for seat in shared:
            piece = pieces[seat.room]
            pieces[seat.room] = replace(piece, openings=merged((*piece.openings, seat.opening)))
        if paired + len(shared) < max(2, len(cluster) - 1):
            members = [pieces[room] for room in sorted(cluster)]
            notes.append(
                note_on(members, "taken-as-joined", "these look joined already, and were kept so")
            )
        for room in cluster:
            groups.merge(room, min(cluster))

    for members in groups.subsets():
        for room in members if len(members) > 1 else ():
            pieces[room] = replace(pieces[room], group=pieces[min(members)].id)
    return pieces, notes


def _neighbours(pieces: Sequence[Piece], eligible: Sequence[bool]) -> set[tuple[int, int]]:
    """Ordered pairs of rooms that lie a wall apart."""
    shapes = np.array([polygon(piece) for piece in pieces])
    cores = shapely.buffer(shapes, -OVERLAP_DEPTH / 2)
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", REACH)
    allowed = np.array(eligible)
    apart = allowed[first] & allowed[second] & (first != second)
    apart &= ~shapely.intersects(cores[first], cores[second])
    return set(zip(first[apart].tolist(), second[apart].tolist(), strict=True))


def _far_sides(
    seats: Sequence[Sequence[Seat]], neighbours: set[tuple[int, int]], centres: np.ndarray
) -> dict[int, Seat]:
    """For each opening whose symbol also lies along a neighbour's wall, its seat there."""
    found = {}
    tree = shapely.STRtree(shapely.points(as_pairs(centres)))
    for near, *others in filter(None, seats):
        far = next((seat for seat in others if (near.room, seat.room) in neighbours), None)
        if far:
            middle = shapely.points(
                as_pairs(as_complex([near.opening.start, near.opening.end]).mean())
            )
            found.update(dict.fromkeys(tree.query(middle, "dwithin", 1e-6).tolist(), far))
    return found
