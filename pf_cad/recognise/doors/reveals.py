"""The thickness of walls: from an opening's two jambs, or from the drawn far face of a wall."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_point, as_shapes, polygon
from pf_cad.model import Piece, Point, Wall
from pf_cad.recognise.doors.seats import inward_normals
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.ownership import Ownership
from pf_cad.recognise.segments import PARALLEL, TOUCH, Segments, lines_between
from pf_cad.recognise.sheet import BOUNDING_ROLES, THICKEST_WALL, THINNEST_WALL, Sheet
from pf_cad.recognise.vocabulary import OPENING_ROLES

# In metres:
SHALLOWEST_JAMB = 0.02
LINING = 0.09  # by which a jamb may stand beside the opening's end
SAME_DEPTH = 0.03  # between the two sides of one opening
BESIDE_JAMB = 0.12  # along the wall, to where its thickness is taken
SHORTEST_FACE = 0.6  # whose far side is looked for

PROBED_SHARE = 0.3  # of its length, at whose two ends the wall must be equally thick


def with_reveals(
    pieces: Sequence[Piece],
    sheet: Sheet,
    symbols: Sequence[Symbol],
    wall_strokes: Collection[int],
    ownership: Ownership,
) -> list[Piece]:
    """The pieces with the reveal of each opening, and each other wall, for which that is drawn.

    `wall_strokes` were found to be walls, whatever their layers.
    """
    shapes = np.array([*map(polygon, pieces)])
    spans = _spans([[(o.start, o.end) for o in piece.openings] for piece in pieces])
    outwards = -inward_normals(spans.starts, spans.ends, shapes[spans.strokes])
    shown = ~sheet.hidden & (sheet.styles != "dashed")
    may_be_jamb = shown & np.isin(sheet.roles, (*BOUNDING_ROLES, *OPENING_ROLES))
    may_be_jamb[[stroke for symbol in symbols for stroke in symbol.leaves]] = False
    ids = np.array([piece.id for piece in pieces])[spans.strokes]
    depths = _jamb_depths(sheet, sheet.segments_of(may_be_jamb), spans, ids, outwards)

    is_wall = sheet.roles == "wall"
    is_wall[list(wall_strokes)] = True
    measured: list[list[Wall]] = [[] for _ in pieces]
    if (is_wall := is_wall & shown).any():
        walls, strokes = sheet.segments_of(is_wall), sheet.drawing.strokes
        owners = ownership.beside | ownership.owners
        bodies = np.array([*(piece.group or piece.id for piece in pieces), ""])
        wall_bodies = bodies[[owners.get(stroke.entity, -1) for stroke in strokes]][walls.strokes]
        faces = _face_depths(walls, wall_bodies, spans, bodies[spans.strokes], outwards, shapes)
        depths = np.where(np.isnan(depths), faces, depths)

        edges = _spans([list(pairwise((*piece.outline, piece.outline[0]))) for piece in pieces])
        edges = edges.where(edges.lengths > SHORTEST_FACE)
        reach = (edges.ends - edges.starts) * PROBED_SHARE / 2
        middles = Segments(edges.middles - reach, edges.middles + reach, edges.strokes)
        faces = _face_depths(
            walls, wall_bodies, middles, bodies[edges.strokes], -1j * edges.directions, shapes
        )
        for edge in np.flatnonzero(~np.isnan(faces)).tolist():
            ends = as_point(middles.starts[edge]), as_point(middles.ends[edge])
            measured[edges.strokes[edge]].append(Wall(*ends, round(float(faces[edge]), 6)))

    found = iter([None if np.isnan(depth) else round(depth, 6) for depth in depths.tolist()])
    return [
        replace(
            piece,
            openings=tuple(replace(o, reveal=next(found)) for o in piece.openings),
            walls=tuple(own),
        )
        for piece, own in zip(pieces, measured, strict=True)
    ]


def _spans(by_room: Sequence[Sequence[tuple[Point, Point]]]) -> Segments:
    """Each room's stretches as segments, whose `strokes` are the rooms' numbers."""
    ends = as_complex([end for spans in by_room for span in spans for end in span])
    return Segments(ends[::2], ends[1::2], np.repeat(np.arange(len(by_room)), [*map(len, by_room)]))


def _jamb_depths(
    sheet: Sheet, lines: Segments, spans: Segments, ids: np.ndarray, outwards: np.ndarray
) -> np.ndarray:
    """For each span, the depth of two like lines that run outwards from its ends; or NaN.

    `ids` gives each span's room. The jambs that a neighbour brought with it do not count.
    """
    tip, line = lines.near(spans.tips, LINING)
    # In each tip's own frame, where the real axis points out of the room.
    local = (np.stack([lines.starts, lines.ends])[:, line] - spans.tips[tip]) / np.tile(
        outwards, 2
    )[tip]
    near, far = local.real.min(0), local.real.max(0)
    # The end of a shut leaf looks like a jamb too, but it is thinner than any wall.
    is_plain = (sheet.point_counts == 2) & ~sheet.in_block & ~np.isin(sheet.roles, OPENING_ROLES)
    fits = far > np.where(is_plain[lines.strokes[line]], SHALLOWEST_JAMB, THINNEST_WALL)
    fits &= (far < THICKEST_WALL) & (abs(near) < np.minimum(TOUCH, far / 3))
    fits &= abs(local[0].imag - local[1].imag) < 2 * PARALLEL * (far - near)  # it may be splayed
    came_with = sheet.stroke_owners[lines.strokes[line]]
    fits &= (came_with == "") | (came_with == ids[tip % len(spans)])
    depths = np.full(len(spans), np.nan)
    tip, far = tip[fits], far[fits]
    for span in np.intersect1d(tip, tip - len(spans)).tolist():
        one, other = far[tip == span][:, None], far[tip == span + len(spans)]
        if (agree := abs(one - other) < SAME_DEPTH).any():
            depths[span] = ((one + other) / 2)[agree].max()  # a frame is shallower than its wall
    return depths


def _face_depths(
    walls: Segments,
    wall_bodies: np.ndarray,
    spans: Segments,
    span_bodies: np.ndarray,
    outwards: np.ndarray,
    shapes: np.ndarray,
) -> np.ndarray:
    """For each span, the distance to its wall's far face on both sides of it; or NaN.

    That face is the last line before the next room. It must move with the room, as a loose
    neighbour's wall does not.
    """
    origins = spans.tips + BESIDE_JAMB * spans.tip_directions
    directions = np.tile(outwards, 2)
    rays = lines_between(origins + THINNEST_WALL * directions, origins + THICKEST_WALL * directions)
    reaches = np.full(len(rays), THICKEST_WALL)
    ray, room = shapely.STRtree(shapes).query(rays, "intersects")
    entries = shapely.intersection(rays[ray], shapes[room])
    np.minimum.at(reaches, ray, shapely.distance(as_shapes(origins[ray]), entries) + TOUCH)

    ray, wall = walls.tree.query(rays, "intersects")
    distances = abs(((origins[ray] - walls.starts[wall]) / walls.directions[wall]).imag)
    fits = abs((walls.directions[wall] / directions[ray]).real) < PARALLEL
    fits &= (distances < reaches[ray]) & (wall_bodies[wall] == np.tile(span_bodies, 2)[ray])
    depths = np.full(len(rays), np.nan)
    np.fmax.at(depths, ray[fits], distances[fits])
    one, other = depths.reshape(2, -1)
    return np.where(abs(one - other) < SAME_DEPTH, (one + other) / 2, np.nan)
