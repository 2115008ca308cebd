"""Which closed outlines are rooms, and not frames, perimeters, walls or furniture."""

import re
from dataclasses import dataclass

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs
from pf_cad.model import Note
from pf_cad.recognise.sheet import Sheet

CLOSING_GAP = 0.002  # of an outline's length: ends this near each other are one corner
NARROWEST_ROOM = 0.4  # metres, for an outline that no layer name vouches for
SMALLEST_ROOM = 0.05  # square metres


@dataclass(frozen=True)
class Outline:
    stroke: int
    shape: shapely.Polygon  # the largest lobe, if it crosses itself
    vouched: bool  # it lies on a layer for rooms
    gap: float  # that had to be closed
    crossing: complex | None  # where it crosses itself, if that cuts off more than a sliver


def find_outlines(sheet: Sheet) -> list[Outline]:
    """Everything that might be a room. This needs no knowledge of the units."""
    outlines = []
    for number, stroke in enumerate(sheet.drawing.strokes):
        role = sheet.roles[number]
        if len(stroke.points) < 3 or stroke.style != "line" or stroke.block:
            continue
        if role not in (None, "room", "wall") or (stroke.arc_centre and not stroke.closed):
            continue
        points = sheet.points_of(number)
        gap = 0.0 if stroke.closed else abs(points[-1] - points[0])
        if gap <= CLOSING_GAP * abs(np.diff(points)).sum():
            points, gap = (points if stroke.closed else points[:-1]), 0.0
        elif role != "room" or len(points) < 4:
            continue
        if len(points) >= 3 and (mended := _mended(points)):
            outlines.append(Outline(number, mended[0], role == "room", gap, mended[1]))
    return outlines


def _mended(points: np.ndarray) -> tuple[shapely.Polygon, complex | None] | None:
    shape = shapely.polygons(as_pairs(points))
    if shape.is_valid:
        return shapely.remove_repeated_points(shape), None
    lobes = shapely.get_parts(shapely.get_parts(shapely.make_valid(shape)))
    areas = shapely.area(lobes)
    if not areas.any():
        return None
    where = re.search(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(shape))
    serious = where and areas.max() < 0.995 * areas.sum()
    return lobes[areas.argmax()], complex(
        *map(float, where.groups())
    ) if where and serious else None


def choose_rooms(
    sheet: Sheet, outlines: list[Outline], has_door: np.ndarray, has_name: np.ndarray
) -> tuple[list[Outline], list[Note]]:
    shapes = np.array([outline.shape for outline in outlines])
    areas, vouched = shapely.area(shapes), np.array([outline.vouched for outline in outlines])
    core = shapely.area(shapely.buffer(shapes, -NARROWEST_ROOM / 2))
    possible = (areas > SMALLEST_ROOM) & (vouched | (core > 0.12 * areas))
    outer, inner = shapely.STRtree(shapes).query(shapely.buffer(shapes, 0.02), "contains")
    # Of two copies of one outline, the one on a room layer, or else the first, holds the other.
    rank = np.lexsort((-np.arange(len(areas)), vouched, areas.round(3))).argsort()
    nested = (rank[outer] > rank[inner]) & possible[outer] & possible[inner]
    outer, inner = outer[nested], inner[nested]

    roomlike = has_door | (vouched & has_name)
    copy = areas[inner] > 0.98 * areas[outer]
    filled = np.bincount(outer, areas[inner] * (roomlike[inner] & ~copy), len(areas))
    # The outer face of a wall hugs the room inside it, whichever of the two the door is drawn on.
    band = (areas[outer] - areas[inner]) / shapely.length(shapes[inner])
    hugs = np.isin(
        np.arange(len(areas)), outer[~copy & (band < 0.5) & (areas[inner] > 0.5 * areas[outer])]
    )
    surrounds = hugs | (filled > 0.7 * areas) | ((filled > 0) & ~has_door)
    has_door = has_door.copy()
    has_door[inner[hugs[outer] & has_door[outer] & (band < 0.5)]] = True
    inside = np.isin(np.arange(len(areas)), inner[~surrounds[outer] & (copy | ~has_door[inner])])
    free = possible & ~surrounds & ~inside

    evident = free & (vouched | has_door | (has_name & ~vouched.any()))
    chosen = evident if evident.any() else free
    strokes = sheet.drawing.strokes
    layers = np.array([strokes[outline.stroke].layer for outline in outlines])
    among_rooms = vouched | np.isin(layers, layers[chosen])
    for number in np.flatnonzero(chosen | (among_rooms & ~inside & (vouched | free))):
        if (crossing := outlines[number].crossing) is not None:
            name, where = sheet.describe(outlines[number].stroke), sheet.locate(crossing)
            raise InputError(f"{name} crosses itself at {where}; put its corners in order")

    near_misses = ~chosen & ~surrounds & possible & among_rooms
    near_misses &= (areas > 1.5) & (free | (vouched & ~np.isin(np.arange(len(areas)), inner[copy])))
    notes = [
        Note(
            "not-a-room",
            f"{sheet.describe(outlines[n].stroke)} has no door, so is not taken for a room",
            True,
        )
        for n in np.flatnonzero(near_misses)
    ]
    return [outlines[number] for number in np.flatnonzero(chosen)], notes
