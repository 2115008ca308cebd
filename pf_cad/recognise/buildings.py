"""Which rooms stand in one building: the drawing's walls run on from one to the next."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.model import Note
from pf_cad.recognise.findings import Findings
from pf_cad.recognise.segments import TOUCH, Segments, components
from pf_cad.recognise.sheet import Sheet


class Buildings(NamedTuple):
    of_rooms: np.ndarray  # a number for each room
    of_strokes: dict[int, int]  # the building of each wall stroke


def find_buildings(
    sheet: Sheet, found: Findings, eligible: np.ndarray, storeys: list[str | None]
) -> Buildings:
    """Only `eligible` rooms, which pfcad did not place, can share a building."""
    chosen = np.zeros(len(sheet.roles), bool)
    chosen[list(found.wall_strokes)] = True
    walls, count = sheet.segments_of(chosen), len(found.rooms)
    # A door in a gap carries the wall on, but one drawn on a room's outline joins nothing.
    spans = Segments.undrawn([span for symbol in found.symbols for span in symbol.spans])
    rooms = np.array([room.shape for room in found.rooms])
    parts = np.r_[rooms, walls.lines, np.array(found.fabric, object), spans.lines]
    first, second = shapely.STRtree(parts).query(parts, "dwithin", TOUCH)
    is_span = np.arange(len(parts)) >= len(parts) - len(spans)
    is_room = np.arange(len(parts)) < count
    allowed = np.r_[
        eligible & ~_merely_touching(found, rooms, walls), np.ones(len(parts) - count, bool)
    ]
    linked = (
        allowed[first]
        & allowed[second]
        & ~((is_room | is_span)[first] & (is_room | is_span)[second])
    )
    numbers = components(
        len(parts), *np.c_[[first[linked], second[linked]], _drawn_as_one(sheet, found)]
    )
    keys = [f"{number} {storey}" for number, storey in zip(numbers[:count], storeys, strict=True)]
    of_rooms = np.unique(keys, return_inverse=True)[1]
    single = len(set(keys)) == len(set(numbers[:count]))
    renumbered = (
        dict(zip(numbers[:count].tolist(), of_rooms.tolist(), strict=True)) if single else {}
    )
    pairs = zip(walls.strokes.tolist(), numbers[count : count + len(walls)].tolist(), strict=True)
    return Buildings(
        of_rooms, {stroke: renumbered[number] for stroke, number in pairs if number in renumbered}
    )


def _drawn_as_one(sheet: Sheet, found: Findings) -> np.ndarray:
    """Pairs of rooms inside one block or path, which cannot be moved apart."""
    holders = defaultdict(list)
    for number, room in enumerate(found.rooms):
        if len(entities := {sheet.drawing.strokes[stroke].entity for stroke in room.strokes}) == 1:
            holders[entities.pop()].append(number)
    for entity, rooms in holders.items():
        if len(rooms) == 1:
            continue
        shapes = shapely.buffer([found.rooms[room].shape for room in rooms[:200]], 0.4, quad_segs=1)
        if shapely.union_all(shapes).geom_type != "Polygon":
            cause = f"entity {entity} holds {len(rooms)} rooms, which can only move together"
            found.notes.append(Note("one-entity", f"{cause}; explode it", review=True))
    return (
        np.array([(own[0], room) for own in holders.values() for room in own], int).reshape(-1, 2).T
    )


def _merely_touching(found: Findings, rooms: np.ndarray, walls: Segments) -> np.ndarray:
    """Where they meet, rooms that were pushed together have a line each. Built ones share one."""
    first, second = shapely.STRtree(rooms).query(rooms, "dwithin", TOUCH)
    first, second = first[first < second], second[first < second]
    common = shapely.intersection(
        shapely.boundary(rooms[first]), shapely.buffer(rooms[second], TOUCH, quad_segs=1)
    )
    long = shapely.length(common) > 0.5
    first, second = first[long], second[long]
    probes = shapely.line_interpolate_point(shapely.line_merge(common[long]), 0.37, normalized=True)
    probe, wall = walls.tree.query(probes, "dwithin", TOUCH)
    drawn = np.unique(np.c_[probe, walls.strokes[wall]], axis=0)[:, 0]
    outlined = np.array([room.is_outline for room in found.rooms])
    doubled = (np.bincount(drawn, minlength=len(probes)) > 1) & ~outlined[first] & ~outlined[second]
    ends, votes = np.r_[first, second], np.tile(doubled, 2)
    return np.bincount(ends, votes, len(rooms)) > np.bincount(ends, ~votes, len(rooms))
