"""Rooms that have no outline, from the lines that enclose them."""

from dataclasses import replace

import numpy as np
import shapely

from pf_cad.geometry import as_pairs, as_shapes
from pf_cad.recognise.enclosures import gap_symbols, judge_faces
from pf_cad.recognise.findings import Findings, Room
from pf_cad.recognise.openings import find_seats
from pf_cad.recognise.polygonise import NARROWEST_DOOR, Faces, find_faces, holds
from pf_cad.recognise.segments import TOUCH, Segments
from pf_cad.recognise.sheet import OPENING_ROLES, Sheet
from pf_cad.recognise.symbols import Symbol


def rooms_between_lines(
    sheet: Sheet, lines: np.ndarray, symbols: list[Symbol], found: Findings, eager: bool
) -> list[Room]:
    """Lines on wall layers are tried first, then those of unknown layers too. Blocks and hatches
    are a last resort, for an `eager` caller that has found no room any other way."""
    walls, unknown = lines & np.isin(sheet.roles, ("wall", "room")), lines & (sheet.roles == "")
    plain = unknown & ~sheet.in_block & (sheet.styles != "fill")
    rooms = _rooms_in(sheet, walls, symbols, [], found) if walls.any() else []
    if plain.any():
        rooms += _rooms_in(sheet, walls | plain, symbols, rooms, found)
    if eager and not rooms and (unknown & ~plain).any():
        rooms = _rooms_in(sheet, walls | unknown, symbols, [], found)
    return rooms


def _rooms_in(
    sheet: Sheet, lines: np.ndarray, symbols: list[Symbol], known: list[Room], found: Findings
) -> list[Room]:
    segments = sheet.segments_of(lines)
    single = np.diff(sheet.firsts)[segments.strokes] == 2
    is_dashed = sheet.styles[segments.strokes] == "dashed"
    drawn = segments.where(~is_dashed & ~(single & (segments.lengths < TOUCH)))
    drawn += _jambs(sheet, drawn)
    faces = find_faces(drawn, segments.where(is_dashed & single), symbols, sheet.name_points)
    if not len(faces.shapes):
        return []
    gaps, mistaken = gap_symbols(faces), set(faces.wall_symbols)
    doors = [symbol for symbol in symbols if symbol not in mistaken]
    verdict = judge_faces(faces, doors + gaps, sheet.name_points, (sheet.roles[lines] != "").all())
    cores = shapely.buffer(verdict.shapes, -0.05, quad_segs=1)
    new = np.ones(len(cores), bool)
    if known:  # lines that no layer vouches for add only rooms with a name of their own
        new = holds(verdict.shapes, sheet.name_points)
        new[shapely.STRtree([room.shape for room in known]).query(cores, "intersects")[0]] = False
    if not new.any():
        return []

    middles = shapely.STRtree(as_shapes((segments.starts + segments.ends) / 2))
    rooms = _bounded(verdict.shapes[new], verdict.evident[new], segments.strokes, middles, faces)
    found.symbols = [symbol for symbol in found.symbols if symbol not in mistaken]
    for gap, seats in zip(gaps, find_seats(gaps, verdict.shapes[new], {}), strict=True):
        if seats and (own := rooms[seats[0].room].strokes):
            found.symbols.append(replace(gap, beside=sheet.drawing.strokes[own[0]].entity))
    found.fabric += [*verdict.fabric, *faces.walls.lines[faces.walls.strokes < 0]]
    contents = middles.query(cores[new], "contains")[1]
    found.wall_strokes.update(np.delete(segments.strokes, contents).tolist())
    return rooms


def _jambs(sheet: Sheet, walls: Segments) -> Segments:
    """Short lines on a door or window layer that close the end of a double-line wall."""
    plain = np.isin(sheet.roles, OPENING_ROLES) & ~sheet.in_block & (np.diff(sheet.firsts) == 2)
    lines = sheet.segments_of(plain)
    lines = lines.where((lines.lengths < 0.45) & (len(walls) > 0))
    if not len(lines):
        return lines
    distances, tips = (each.reshape(2, -1) for each in walls.tip_tree.query(as_pairs(lines.tips)))
    legs = walls.tip_directions[tips]
    closes = (distances < TOUCH).all(0) & (abs(legs[0] - legs[1]) < 0.15)
    return lines.where(closes & ~walls.runs_along(lines.starts, lines.ends, TOUCH))


def _bounded(
    shapes: np.ndarray,
    evident: np.ndarray,
    strokes: np.ndarray,
    middles: shapely.STRtree,
    faces: Faces,
) -> list[Room]:
    """Each shape as a room, with the strokes that run along it and the walls that were guessed."""
    rings = shapely.boundary(shapes)
    room, segment = middles.query(rings, "dwithin", TOUCH / 2)
    bounding = np.split(strokes[segment], np.searchsorted(room, np.arange(1, len(shapes))))
    guesses = [
        bridge
        for bridge in faces.bridges
        if bridge.kind == "guess" or (bridge.kind == "doubtful" and bridge.length < NARROWEST_DOOR)
    ]
    places = np.array([bridge.middle for bridge in guesses], complex)
    tree, rooms = shapely.STRtree(as_shapes(places)), []
    for shape, ring, own, sure in zip(shapes, rings, bounding, evident.tolist(), strict=True):
        near = [guesses[number] for number in tree.query(ring, "dwithin", TOUCH)]
        gaps = tuple((bridge.start, bridge.length) for bridge in near)
        rooms.append(Room(shape, tuple(np.unique(own).tolist()), False, sure, gaps))
    return rooms
