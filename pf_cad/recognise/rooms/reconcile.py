"""One list of rooms, from a sheet's closed outlines and the spaces between its walls."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_shapes
from pf_cad.recognise.polygonise import contains_any, without_holes
from pf_cad.recognise.rooms.findings import Room
from pf_cad.recognise.rooms.openings import openings_round
from pf_cad.recognise.rooms.outlines import Outline
from pf_cad.recognise.segmentation.layers import WALL
from pf_cad.recognise.segmentation.maps import Maps, floor_of
from pf_cad.recognise.segments import TOUCH, Segments
from pf_cad.recognise.sheet import Sheet

# As shares of an area:
MATCH = 0.7  # of the larger, that an outline and a space have in common if they are one room
COVERED = 0.3  # of a space, past which outlines account for it
ONE_OF_SEVERAL, FILLED = 0.06, 0.6  # of an outline, that each room in it and all of them cover
MOSTLY_OUTLINED = 0.6  # of a plan, past which its author has said what its rooms are
FURNITURE = 0.3  # of a space, that a table or a counter covers at most
LARGEST_FURNITURE = 8.0  # square metres
WALL_REACH = 0.7  # metres between neighbouring rooms


def with_plain(spaces: list[Room], plain: list[Room]) -> list[Room]:
    """The plain rooms that are no furniture and no plot, and the spaces that they leave."""
    shapes, between = (np.array([each.shape for each in own], object) for own in (plain, spaces))
    room, space = shapely.STRtree(without_holes(between)).query(shapes, "intersects")
    areas, space_areas = shapely.area(shapes[room]), shapely.area(between[space])
    has_door = np.array([bool(each.openings) for each in spaces], bool)
    is_held = (
        shapely.contains_properly(without_holes(between[space]), shapes[room]) & has_door[space]
    )
    is_no_room = np.isin(
        np.arange(len(plain)),
        room[is_held & (areas < FURNITURE * space_areas) & (areas < LARGEST_FURNITURE)],
    )
    is_no_room &= ~np.array([each.is_vouched_for for each in plain], bool)
    is_within = shapely.contains_properly(shapes[room], between[space]) & has_door[space]
    is_no_room |= np.bincount(room, is_within, len(plain)) > 1
    common = shapely.area(shapely.intersection(shapes[room], between[space], grid_size=1e-6))
    is_taken = ~is_no_room[room] & (common > COVERED * np.minimum(areas, space_areas))
    rooms = [each for each, is_dropped in zip(plain, is_no_room, strict=True) if not is_dropped]
    return rooms + [each for number, each in enumerate(spaces) if number not in space[is_taken]]


def with_outlines(
    sheet: Sheet, maps: Maps, outlines: list[Outline], spaces: list[Room]
) -> list[Room]:
    """The outlines that are rooms, and then the spaces that they leave.

    An outline on a layer for rooms is one by its author's word, unless it goes round several. Any
    other gives way to the spaces that it does not match.
    """
    if not outlines:
        return spaces
    shapes, between = (
        np.array([each.shape for each in outlines]),
        np.array([each.shape for each in spaces], object),
    )
    areas, space_areas = shapely.area(shapes), shapely.area(between)
    outline, space = shapely.STRtree(between).query(shapes, "intersects")
    common = shapely.area(shapely.intersection(shapes[outline], between[space], grid_size=1e-6))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(outline, values, len(shapes))

    is_match = common > MATCH * np.maximum(areas[outline], space_areas[space])
    is_held = (common > MATCH * space_areas[space]) & (common > ONE_OF_SEVERAL * areas[outline])
    is_lived_in = np.array([each.has_door_or_name for each in spaces], bool)
    is_held &= is_lived_in[space]
    goes_round = (
        (total(is_held) > 1)
        & (total(common * is_held) > FILLED * areas)
        & ~total(is_match).astype(bool)
    )
    # An outer face or a finish line matches its room too, but nowhere touches it.
    is_same = is_match & shapely.dwithin(
        shapely.boundary(shapes[outline]), shapely.boundary(between[space]), TOUCH
    )
    is_same &= (common > 0.97 * space_areas[space]) & (total(is_held)[outline] < 2)
    is_alone = total(common) < COVERED * areas
    is_alone &= total(is_lived_in[space] & (common > MATCH * space_areas[space])) == 0
    middles = as_complex(shapely.get_coordinates(shapely.point_on_surface(shapes)))
    is_named = contains_any(shapes, np.r_[sheet.name_points, sheet.stamp_points])
    # Among the walls of a plan, an outline that is no space of its own is a sill or a pier.
    in_a_plan = shapely.STRtree(between[is_lived_in]).query(shapes, "dwithin", WALL_REACH)[0]
    is_small = np.isin(np.arange(len(shapes)), in_a_plan) & (areas < LARGEST_FURNITURE)
    is_plausible = is_named | ((floor_of(maps.at(middles)) > 0.15) & ~is_small) | (not spaces)
    goes_round |= _hold_walls(shapes, sheet, maps)

    layers = [sheet.drawing.strokes[each.stroke].layer for each in outlines]
    support = defaultdict(list)
    for layer, is_right in zip(
        layers, (total(is_match) > 0) | is_named | (is_alone & is_plausible), strict=True
    ):
        support[layer].append(is_right)
    is_kept = (total(is_same) > 0) | (is_alone & is_plausible)
    for number, (each, layer) in enumerate(zip(outlines, layers, strict=True)):
        if (
            each.stroke in sheet.memos
            or each.is_stamped
            or (sheet.vocabulary.is_in_profile(layer) and each.on_room_layer)
        ):
            is_kept[number] = True
        elif each.on_room_layer and (
            not sheet.vocabulary.is_only_a_use(layer) or np.mean(support[layer]) >= 0.5
        ):
            is_kept[number] = not goes_round[number]

    rooms = {number: outlines[number].as_room(sheet) for number in np.flatnonzero(is_kept).tolist()}
    for number, other in zip(outline[is_same].tolist(), space[is_same].tolist(), strict=True):
        if number in rooms and between[other].interiors and not outlines[number].on_room_layer:
            rooms[number] = replace(
                rooms[number],
                shape=shapely.Polygon(shapes[number].exterior, between[other].interiors),
            )
    outlined = _with_doorways(list(rooms.values()), maps)

    is_left = np.bincount(space, common * is_kept[outline], len(spaces)) < COVERED * space_areas
    is_left[space[is_kept[outline] & (common > MATCH * areas[outline])]] = False
    on_layer = is_kept & np.array([each.on_room_layer for each in outlines])
    if areas[on_layer].sum() > MOSTLY_OUTLINED * (
        areas[is_kept].sum() + space_areas[is_left].sum()
    ):
        # What the author left out is a room only by its name, or as the way to several others.
        is_beside = np.isin(
            np.arange(len(spaces)),
            shapely.STRtree(shapes[on_layer]).query(between, "dwithin", WALL_REACH)[0],
        )
        doors = np.array([sum(o.kind == "door" for o in each.openings) for each in spaces])
        is_left &= np.where(is_beside, doors > 2, doors > 0) | contains_any(
            between, np.r_[sheet.name_points, sheet.stamp_points]
        )
    return outlined + [each for each, left in zip(spaces, is_left, strict=True) if left]


def _hold_walls(shapes: np.ndarray, sheet: Sheet, maps: Maps) -> np.ndarray:
    """Whether each outline has several rooms' names in it, and walls as long as itself."""
    walls = Segments.between(maps.ink.starts, maps.ink.ends).where(maps.roles[:, WALL] > 0.5)
    cores = shapely.buffer(shapes, -WALL_REACH, quad_segs=1)
    core, wall = shapely.STRtree(as_shapes(walls.middles)).query(cores, "contains")
    names = np.bincount(
        shapely.STRtree(sheet.name_points).query(shapes, "contains")[0], None, len(shapes)
    )
    return (names > 2) & (
        np.bincount(core, walls.lengths[wall], len(shapes)) > shapely.length(shapes)
    )


def _with_doorways(rooms: list[Room], maps: Maps) -> list[Room]:
    """The outlined rooms, with the doorways that the network sees in any walls drawn round them."""
    ink, shapes = maps.ink, np.array([room.shape for room in rooms], object)
    is_wall = (maps.roles[:, WALL] > 0.5) & ~np.isin(
        ink.strokes, [room.strokes[0] for room in rooms]
    )
    walls = Segments(ink.starts, ink.ends, ink.strokes).where(is_wall)
    room, wall = walls.tree.query(shapely.boundary(shapes), "dwithin", WALL_REACH)
    is_walled = np.bincount(room, walls.lengths[wall], len(rooms)) > shapely.length(shapes) / 2
    seen = openings_round(shapes, maps, walls, None)
    return [
        replace(each, openings=own.openings) if has_walls else each
        for each, own, has_walls in zip(rooms, seen, is_walled, strict=True)
    ]
