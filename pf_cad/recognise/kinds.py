"""Telling fragments from rooms, for all the drawings of a job together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_shapes, main_directions, unit
from pf_cad.model import PieceKind
from pf_cad.recognise.shards import find_shards, possible_strokes
from pf_cad.recognise.sheet import OPENING_ROLES, Sheet
from pf_cad.recognise.swings import find_swings
from pf_cad.recognise.vocabulary import kind_in

SQUARE = 0.72  # the share of its outlines that runs along or across, in a plan of rooms
SKEW = 0.05  # radians
STRAY_LINES = 0.3  # the share of a drawing's lines outside its outlines, if they are walls


def choose_kind(sheets: Sequence[tuple[Path, Sheet]]) -> tuple[PieceKind, str]:
    """The kind, and why. Words count before shapes."""
    for _, sheet in sheets:
        if np.isin(sheet.roles, OPENING_ROLES).any():
            return "room", "doors or windows are drawn"
    for path, sheet in sheets:
        layers = dict.fromkeys(stroke.layer for stroke in sheet.drawing.strokes)
        for layer in (layer for layer in layers if kind_in(layer) == "fragment"):
            return "fragment", f"the layer {layer} says so"
        if len(sheet.name_points):
            return "room", "labels name rooms"
        for layer in layers:
            if sheet.vocabulary.role(layer) in ("room", "wall") and not kind_in(layer):
                return "room", f"the layer {layer} says so"
        if kind_in(path.stem) == "fragment":
            return "fragment", f"the name {path.name} says so"
    shapes = []
    for _, sheet in sheets:
        own = [shard.shape for shard in find_shards(sheet)]
        if _stray_share(sheet, own) > STRAY_LINES:
            return "room", "the lines are not closed outlines, so they are taken for walls"
        shapes += own
    if len(shapes) < 2:
        return "room", "nothing speaks of fragments"
    square = _square_share(shapes)
    shaped = f"{square:.0%} of the outlines' length is at right angles"
    if square >= SQUARE:
        return "room", shaped
    if sum(len(find_swings(sheet)) for _, sheet in sheets) >= len(shapes) / 2:
        return "room", "doors are drawn"
    return "fragment", f"there are no doors or room names, and only {shaped}"


def _stray_share(sheet: Sheet, shapes: list[shapely.Polygon]) -> float:
    lines = sheet.segments_of(possible_strokes(sheet) & ~sheet.closed)
    if not shapes or not len(lines):
        return float(not shapes)
    middles = as_shapes((lines.starts + lines.ends) / 2)
    rim = shapely.length(shapes).sum()
    stray = np.ones(len(lines), bool)
    stray[shapely.STRtree(shapes).query(middles, "dwithin", 1e-3 * rim / len(shapes))[0]] = False
    return lines.lengths[stray].sum() / (lines.lengths[stray].sum() + rim)


def _square_share(shapes: list[shapely.Polygon]) -> float:
    rings = [as_complex(shapely.get_coordinates(shape.exterior)) for shape in shapes]
    counts = np.array([len(ring) - 1 for ring in rings])
    edges = np.concatenate([*map(np.diff, rings)])
    headings = np.repeat(main_directions(edges, np.cumsum(counts) - counts), counts)
    square = abs(np.angle(unit(edges / headings) ** 4)) < 4 * SKEW
    return float(abs(edges)[square].sum() / abs(edges).sum())
