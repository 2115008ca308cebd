"""Which of the faces between wall lines are rooms, and not walls, frames or furniture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_shapes, unit
from pf_cad.recognise.polygonise import (
    NARROWEST_DOOR,
    NARROWEST_ROOM,
    Faces,
    filled,
    holds,
    surround,
    widths_of,
)
from pf_cad.recognise.segments import Segments, components
from pf_cad.recognise.symbols import Symbol

# A face with neither door nor name must be at least this wide and this large. Metres.
PLAIN_WIDTH, PLAIN_AREA = 1.2, 2.5
THICKEST_MASONRY = 1.0


class Verdict(NamedTuple):
    shapes: np.ndarray  # of the rooms
    evident: np.ndarray  # whether each has a door or a name
    fabric: np.ndarray  # the other faces that are part of a building


def gap_symbols(faces: Faces) -> list[Symbol]:
    return [
        Symbol(
            "opening" if bridge.kind == "dashed" else "door",
            ((bridge.start + bridge.across / 2, bridge.end + bridge.across / 2),),
        )
        for bridge in faces.bridges
        if bridge.kind != "guess"
        and bridge.length >= (0.1 if bridge.kind == "dashed" else NARROWEST_DOOR)
    ]


def judge_faces(
    faces: Faces, symbols: Sequence[Symbol], names: np.ndarray, are_walls: bool
) -> Verdict:
    """`are_walls` says that a layer or pen vouches for the lines."""
    shapes, widths = faces.shapes, widths_of(faces.shapes)
    areas, solids = shapely.area(shapes), filled(shapes)
    roomy, narrow = widths >= NARROWEST_ROOM, 2 * areas / shapely.length(shapes) < THICKEST_MASONRY
    doors = [symbol for symbol in symbols if symbol.is_door]
    has_door = _has_door(shapes, doors)
    named = holds(shapes, names) & (widths >= 0.4)
    # A name may stand on a table, which is an island in the room that has the door.
    named &= has_door | ~_inside(
        shapes, solids[_has_door(solids, doors) & ~narrow], others_only=True
    )
    surrounds = surround(shapes, roomy & (has_door | named | ~(has_door | named).any()))
    building = _buildings(shapes, linking=~surrounds | narrow)
    alone = np.bincount(building, areas)[building] < 1.02 * areas

    ring = surrounds & (_has_door(solids, doors) | (named & (widths < 4)))
    # Where the large rooms are walled in all round, a narrow face on the outside is that wall.
    exposure = _exposure(shapes, roomy, hiding=~surrounds | narrow)
    walled = np.bincount(building, (~narrow & ~surrounds) * areas * (0.15 - exposure))[building] > 0
    masonry = walled & ~named & narrow & (exposure > 0.15)
    frame = surrounds & ~ring & ~masonry
    possible = ~masonry & ~frame
    evident = possible & (named | (has_door & (roomy | (alone & (widths > 0.15)))))

    plain = possible & ~evident & (widths >= PLAIN_WIDTH) & (areas >= PLAIN_AREA)
    plain &= ~_inside(shapes, solids[evident])
    if evident.any():
        attached = np.isin(building, building[evident])
        accepted = plain & (attached | are_walls | walled)
    else:
        plots = frame & (
            shapely.area(solids) < 0.95 * shapely.area(shapely.oriented_envelope(solids))
        )
        accepted = plain & ~_inside(shapes, solids[plots | plain & ~surrounds], others_only=True)
    rooms = evident | accepted
    shapes, margins = _with_margins(faces, rooms & roomy, ~roomy & ~named & ~frame)
    rooms &= ~margins
    kept = _with_real_holes(shapes[rooms], keep_all=are_walls)
    return Verdict(kept, evident[rooms], shapes[~frame & ~rooms & ~margins])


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
        b.middle + way * b.across * (0.5 + 0.03 / abs(b.across)) for b in gaps for way in (1, -1)
    ]
    tree = shapely.STRtree(faces.shapes)
    probe, entered = tree.query(as_shapes(np.array(beyond, complex)), "within")
    for number, face in zip(probe.tolist(), entered.tolist(), strict=True):
        if not thin[face] or margins[face]:
            continue
        ahead = beyond[number] + NARROWEST_ROOM * unit(beyond[number] - gaps[number // 2].middle)
        inner = [n for n in tree.query(as_shapes(ahead), "within").tolist() if rooms[n]]
        if not inner or not _along(shapes[inner[0]], shapes[face]):
            continue
        room = shapes[inner[0]]
        band = [n for n in tree.query(room, "dwithin", 0.01) if thin[n] and _along(room, shapes[n])]
        grown = shapely.union_all([room, *shapes[band]], grid_size=1e-6)
        outside = grown.buffer(0.03, join_style="mitre").difference(grown)
        near = [n for n in tree.query(outside, "intersects") if n not in band and not rooms[n]]
        is_walled = outside.difference(shapely.union_all(shapes[near])).area < 0.05 * outside.area
        band = band if is_walled else [face]
        grown = shapely.union_all([room, *shapes[band]], grid_size=1e-6).simplify(0.004)
        if grown.geom_type == "Polygon":
            shapes[inner[0]], margins[band] = grown, True
    return shapes, margins


def _along(room: shapely.Polygon, face: shapely.Polygon) -> bool:
    """Whether the two share a stretch of boundary."""
    return bool(room.exterior.intersection(face.buffer(0.005)).length > 0.1)


def _buildings(shapes: np.ndarray, linking: np.ndarray) -> np.ndarray:
    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", 0.01)
    linked = linking[first] & linking[second]
    return components(len(shapes), first[linked], second[linked])


def _has_door(shapes: np.ndarray, doors: Sequence[Symbol]) -> np.ndarray:
    """Whether each shape is met by walking straight through a door in its boundary."""
    spans = Segments.undrawn([span for door in doors for span in door.spans])
    middles, normals = (spans.starts + spans.ends) / 2, 1j * spans.directions
    tree, found = shapely.STRtree(shapes), []
    for side in (1, -1):
        probes = middles[:, None] + side * normals[:, None] * np.array([0.1, 0.4])
        probe, face = tree.query(as_shapes(probes.ravel()), "within")
        door = probe // 2
        near = shapely.dwithin(shapely.boundary(shapes[face]), as_shapes(middles[door]), 0.35)
        found.append(face[near])
    return np.isin(np.arange(len(shapes)), np.concatenate(found))


def _inside(shapes: np.ndarray, solids: np.ndarray, others_only: bool = False) -> np.ndarray:
    solid, shape = shapely.STRtree(shapely.point_on_surface(shapes)).query(solids, "contains")
    smaller = shapely.area(filled(shapes[shape])) < 0.99 * shapely.area(solids[solid])
    return np.isin(np.arange(len(shapes)), shape[smaller | (not others_only)])


def _exposure(shapes: np.ndarray, asked: np.ndarray, hiding: np.ndarray) -> np.ndarray:
    """The share of each face's outer boundary that has no `hiding` face behind it."""
    rings = shapely.get_exterior_ring(shapely.orient_polygons(shapely.segmentize(shapes[asked], 2)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    corners = as_complex(points)
    edges = Segments(corners[:-1], corners[1:], ring[1:]).where(np.diff(ring) == 0)
    probes = as_shapes((edges.starts + edges.ends) / 2 - 0.02j * edges.directions)
    hidden = np.isin(
        np.arange(len(edges)), shapely.STRtree(probes).query(shapes[hiding], "contains")[1]
    )
    exposure = np.zeros(len(shapes))
    exposure[asked] = np.bincount(
        edges.strokes, edges.lengths * ~hidden, len(rings)
    ) / shapely.length(rings)
    return exposure


def _with_real_holes(shapes: np.ndarray, keep_all: bool) -> np.ndarray:
    """An island of lines in a room is a table, unless it is drawn as wall or has a room in it."""
    result, centres = shapes.copy(), shapely.point_on_surface(shapes)
    for number in (
        np.flatnonzero(shapely.get_num_interior_rings(shapes) > 0) if not keep_all else ()
    ):
        rings = np.array(shapes[number].interiors, object)
        islands = shapely.polygons(rings)
        real = holds(islands, centres) | (
            shapely.area(islands) > 0.25 * shapely.area(filled(shapes[number]))
        )
        result[number] = shapely.Polygon(shapes[number].exterior, rings[real].tolist())
    return result
