"""A storey's solid, divided into single straight walls, as a building model lists them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.building.envelope import grown, rings_of, without_slivers
from pf_cad.building.storeys import Storey
from pf_cad.geometry import as_pairs, as_point, polygon, unit
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.model import ThicknessSource

__all__ = ["BuiltWall", "walls_of"]

GRID = 1e-5  # metres, to which corners are rounded, so that neighbours meet exactly
SHORTEST = 0.2  # metres; a shorter face is a jamb or the end of a wall
LEAST_SHARE = 0.3  # of the strip behind a face, that must be left for it to make a wall
SLACK = 0.03  # metres by which a wall may be thicker in places


class BuiltWall(NamedTuple):
    """One wall, in plan."""

    shape: shapely.Polygon
    length: float
    thickness: float
    thickness_from: ThicknessSource
    is_outer: bool


def walls_of(storey: Storey) -> list[BuiltWall]:
    """The walls of a storey. They cover its solid, and do not overlap."""
    strips = [
        BuiltWall(
            grown(shape, SLACK),
            face.length,
            face.thickness,
            "measured" if face.is_measured else "assumed",
            True,
        )
        for face, shape in storey.faces
    ]
    strips.sort(key=lambda wall: -wall.length)
    strips += sorted(_inner_strips(storey), key=lambda wall: -wall.length)
    tree, taken = shapely.STRtree([strip.shape for strip in strips]), dict[int, shapely.Geometry]()
    for number, strip in enumerate(strips):
        nearby = shapely.clip_by_rect(storey.solid, *grown(strip.shape, SLACK).bounds)
        earlier = shapely.union_all(
            [taken[n] for n in tree.query(strip.shape) if n in taken], grid_size=GRID
        )
        own = shapely.make_valid(nearby, method="structure", keep_collapsed=False).intersection(
            strip.shape
        )
        left = without_slivers(own.difference(earlier))
        if left.area > LEAST_SHARE * strip.length * strip.thickness:
            taken[number] = max(
                shapely.get_parts(shapely.set_precision(left, GRID)), key=shapely.area
            )
    walls = [strips[number]._replace(shape=shape) for number, shape in taken.items()]

    # What is left lies where walls meet, or is a pier.
    tree = shapely.STRtree([wall.shape for wall in walls])
    rest = storey.solid.difference(shapely.union_all(tree.geometries, grid_size=GRID))
    for part in (part for part in shapely.get_parts(without_slivers(rest)) if part.area):
        wider = grown(part, 10 * GRID)
        near = tree.query(wider, "intersects")
        if len(near):
            number = near[shapely.area(shapely.intersection(tree.geometries[near], wider)).argmax()]
            whole = walls[number].shape.union(wider, grid_size=GRID)
            if whole.geom_type == "Polygon":
                walls[number] = walls[number]._replace(shape=whole)
                continue
        walls.append(
            BuiltWall(part, part.length / 2, 2 * part.area / part.length, "assumed", False)
        )
    return [wall._replace(shape=wall.shape.simplify(20 * GRID)) for wall in walls]


def _inner_strips(storey: Storey) -> Iterator[BuiltWall]:
    """The strip of wall behind each face of a room, as far as the room opposite."""
    sources: dict[frozenset[str], ThicknessSource] = {
        frozenset((j.first.piece, j.second.piece)): j.thickness_from
        for j in storey.joints
        if j.kind != "opening"
    }
    rooms = shapely.STRtree([polygon(room) for room in storey.rooms])
    lines = [
        shapely.LineString([as_point(a), as_point(b)])
        for ring in rings_of(storey.solid.simplify(0.005))
        for a, b in pairwise((*ring, ring[0]))
    ]
    tree = shapely.STRtree(lines)
    for line in (line for line in lines if line.length > SHORTEST):
        start, end = (complex(*point) for point in line.coords)
        inwards, places = (
            1j * complex(unit(end - start)),
            start + (end - start) * np.array([0.2, 0.5, 0.8]),
        )
        rays = shapely.linestrings(
            as_pairs(places[:, None] + inwards * np.array([0.002, THICKEST_WALL]))
        )
        ray, hit = tree.query(rays, "intersects")
        depths = np.full(len(places), THICKEST_WALL)
        np.minimum.at(
            depths,
            ray,
            shapely.distance(
                shapely.points(as_pairs(places[ray])),
                shapely.intersection(rays[ray], tree.geometries[hit]),
            ),
        )
        if (thickness := float(np.median(depths))) >= min(THICKEST_WALL, 2 * line.length):
            continue
        ends = places[1] + inwards * np.array([0, thickness])
        pair = frozenset(
            storey.rooms[n].id for n in rooms.query_nearest(shapely.points(as_pairs(ends)), 0.02)[1]
        )
        corners = np.array([start, end, end, start]) + inwards * np.repeat(
            [-SLACK, thickness + SLACK], 2
        )
        yield BuiltWall(
            shapely.Polygon(as_pairs(corners)),
            line.length,
            thickness,
            sources.get(pair, "assumed"),
            False,
        )
