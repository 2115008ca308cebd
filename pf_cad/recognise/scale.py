"""Choosing a drawing's scale. Headers are often wrong, so doors, rooms and walls must make sense.

This gathers the clues and the candidates, which `units.rank_scales` ranks.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.geometry import as_shapes
from pf_cad.model import METRES_PER_UNIT, Note, Source
from pf_cad.recognise.doors.swings import Swing, find_swings
from pf_cad.recognise.doors.symbols import Symbol, find_symbols
from pf_cad.recognise.rooms.gaps import bridge_double_walls, bridge_single_lines
from pf_cad.recognise.rooms.outlines import Outline, find_outlines
from pf_cad.recognise.segments import TOUCH, Segments
from pf_cad.recognise.sheet import BOUNDING_ROLES, Sheet
from pf_cad.recognise.units import (
    CLEAR_MARGIN,
    Clue,
    Scale,
    given_note,
    rank_scales,
    sizes_in_words,
    unit_scales,
)
from pf_cad.recognise.vocabulary import OPENING_ROLES, stated_area

# In log-odds:
HEADER_TRUST = 4.0
PAPER_SCALE_COST = 0.8
POOR_FIT, NO_FIT = 1.0, 3.0  # of a picture's best clue: in doubt, and to no usual scale
IMPOSSIBLE_COST = 20.0  # at which even a unit that all sibling files share cannot be right
# In metres:
USUAL_DOOR, USUAL_WALL_LENGTH, USUAL_WALL_THICKNESS, USUAL_LARGEST_ROOM = 0.85, 3.2, 0.18, 4.8
SHORTEST_PROBED, THICKEST_PROBED = 1.0, 0.6  # of the walls whose thickness is measured
DOOR_GAPS = 0.3, 2.0

PAPER_SCALES = (10, 20, 25, 50, 100, 200, 250, 500)
DOOR_QUANTILE = 0.4  # sliding and double doors are wider, so a usual door is low in the order
ENOUGH_DOORS = 3  # with which the walls need no probing
MIN_WALLS, MAX_PROBED = 12, 20_000  # segments
# A wall counts by less than its length, so that neither a frame nor a logo decides.
WALL_WEIGHT_POWER, WALL_QUANTILE = 0.7, 0.55


class Evidence(NamedTuple):
    """What a drawing shows of its scale, in its own units."""

    swings: list[Swing]
    clues: list[Clue]  # the most reliable first
    has_symbols: bool  # for doors or windows
    remembered: Scale | None  # at which an output's rooms are as large as when it was written
    agreed: Scale | None = None  # what it and its siblings come to, taken together


def given_scale(drawing: Drawing, units: str | None) -> tuple[Scale, Note] | None:
    """The scale that the user gave, if any, and a note that says so."""
    if drawing.scale:
        return Scale("to scale", drawing.scale, "mm"), Note("units", "the scale was given")
    if units:
        return Scale(units, METRES_PER_UNIT[units], units), given_note(units)
    return None


def fragment_scale(drawing: Drawing) -> tuple[Scale, Note]:
    """The scale that a drawing of fragments states, or else millimetres.

    A fragment's size says nothing of its units, and does not matter to the solver.
    """
    if drawing.paper_unit:
        note = Note("units", "taken to be drawn at full size")
        return Scale("1:1", drawing.paper_unit, "mm"), note
    scale = _stated_scale(drawing) or Scale("mm", METRES_PER_UNIT["mm"], "mm")
    why = f"the file says {scale.name}" if drawing.units else "the file gives no units; read as mm"
    return scale, Note("units", why)


def scale_evidence_of(sheets: Mapping[Path, Sheet]) -> dict[Path, Evidence]:
    """What each of a job's drawings shows of its scale.

    One room says little of its units, so files that claim the same ones are also judged together.
    """
    found, siblings = dict[Path, Evidence](), defaultdict(list)
    for path, sheet in sheets.items():
        swings = find_swings(sheet)
        symbols = find_symbols(sheet, swings)
        clues = _clues(sheet, symbols)
        found[path] = Evidence(swings, clues, bool(symbols), _remembered_scale(sheet))
        if not sheet.drawing.paper_unit:
            siblings[_stated_scale(sheet.drawing)].append(path)
    for paths in (paths for paths in siblings.values() if len(paths) > 1):
        clues = [clue for path in paths for clue in found[path].clues]
        ranking = rank_scales(_candidates(sheets[paths[0]].drawing), clues)
        if not ranking.is_close:
            found |= {path: found[path]._replace(agreed=ranking.best) for path in paths}
    return found


def choose_scale(drawing: Drawing, evidence: Evidence) -> tuple[Scale, Note]:
    """The likeliest scale of a drawing of rooms, and a note that asks for review if in doubt."""
    if evidence.remembered:
        return evidence.remembered, Note("units", f"read as {evidence.remembered.name}, as before")
    clues = evidence.clues
    best, second, is_doubtful = _ranked_with_siblings(drawing, evidence)
    if drawing.paper_unit and clues:
        misfit = clues[0].misfit(best.metres)
        is_doubtful |= misfit > POOR_FIT
        if misfit > NO_FIT and evidence.has_symbols:
            metres = clues[0].usual / clues[0].length
            best, second = Scale(f"1:{metres / drawing.paper_unit:.3g}", metres, "mm"), best

    said = f"the file says {drawing.units}" if drawing.units else "the file gives no units"
    message = f"{said}; read as {best.name}"
    if clues:
        message += f", in which {sizes_in_words(clues[:3], best)}"
    if is_doubtful:
        option = "--scale or --units" if drawing.paper_unit else "--units"
        message += f"; {second.name} is possible too, so set {option}"
    return best, Note("units", message, review=is_doubtful)


def source_with_scale(source: Source, drawing: Drawing, scale: Scale, note: Note) -> Source:
    """The source with its scale, and with what writers need of its drawing."""
    return replace(
        source,
        units=scale.units,
        units_reason=note.message,
        to_metres=(scale.metres, 0, 0, 0, -scale.metres if drawing.y_down else scale.metres, 0),
        extras=drawing.extras,
        strokes=drawing.strokes,
        labels=drawing.labels,
        dimensions=drawing.dimensions,
        viewports=drawing.viewports,
        depictions=drawing.depictions,
        overlay_layers=drawing.overlay_layers,
        units_given=bool(drawing.scale),
    )


def _ranked_with_siblings(drawing: Drawing, evidence: Evidence) -> tuple[Scale, Scale, bool]:
    """The best scale, its rival, and whether it is in doubt.

    The scale on which the job's files agree wins if it is nearly the best for this one, or if this
    one claims it too.
    """
    clues, agreed = evidence.clues, evidence.agreed
    best, second, is_close, is_absurd = rank_scales(_candidates(drawing), clues)
    if agreed == best:
        return best, second, is_absurd
    if agreed:
        is_claimed, cost = agreed.name == drawing.units, agreed.cost(clues)
        if cost - best.cost(clues) < CLEAR_MARGIN or (is_claimed and cost < IMPOSSIBLE_COST):
            # Jambs and frames pass for doors, so one clue alone says little against a whole job.
            are_all_against = all(c.misfit(agreed.metres) > c.misfit(best.metres) for c in clues)
            return agreed, best, not is_claimed or are_all_against
        if drawing.units:  # nothing says that files with no units share them
            return best, agreed, True
    return best, second, is_close or is_absurd


def _stated_scale(drawing: Drawing) -> Scale | None:
    """The units that the file claims."""
    size = drawing.unit_size or METRES_PER_UNIT.get(drawing.units or "")
    return Scale(drawing.units, size, drawing.units) if drawing.units and size else None


def _remembered_scale(sheet: Sheet) -> Scale | None:
    """The scale at which most outlines have the perimeters that their memos record."""
    ratios = [memo.perimeter / (sheet.perimeter_of(n) or 1) for n, memo in sheet.memos.items()]
    if not ratios:
        return None
    for scale in _candidates(sheet.drawing):
        if np.isclose(ratios, scale.metres, rtol=1e-6, atol=0).mean() > 0.5:
            return scale
    return None


def _candidates(drawing: Drawing) -> list[Scale]:
    """The scales that a drawing may be at. Yards and the like are tried only if it claims them."""
    stated = _stated_scale(drawing)
    sizes = METRES_PER_UNIT | ({stated.units: stated.metres} if stated else {})
    scales = unit_scales(sizes, drawing.units, HEADER_TRUST)
    if drawing.paper_unit and drawing.on_paper:
        for ratio in PAPER_SCALES:
            metres = ratio * drawing.paper_unit
            if not any(math.isclose(metres, size, rel_tol=1e-3) for size in sizes.values()):
                scales.append(Scale(f"1:{ratio}", metres, "mm", PAPER_SCALE_COST))
    return scales


def _clues(sheet: Sheet, symbols: Sequence[Symbol]) -> list[Clue]:
    """The lengths in a drawing whose usual size is known, the most reliable first."""
    clues = []
    if doors := _door_widths(sheet, symbols):
        width = float(np.quantile(doors, DOOR_QUANTILE, method="lower"))
        weight = min(0.7 + 0.15 * len(doors), 1.3)
        clues.append(Clue("a door is {} wide", width, USUAL_DOOR, spread=0.2, weight=weight))
    outlines = find_outlines(sheet)
    clues += _area_label_clues(sheet, outlines)
    if areas := [outline.shape.area for outline in outlines if outline.on_room_layer]:
        side = math.sqrt(max(areas))
        clues.append(Clue("the largest room is {} square", side, USUAL_LARGEST_ROOM, spread=0.55))
        return clues
    return clues + _wall_clues(sheet, door_count=len(doors))


def _door_widths(sheet: Sheet, symbols: Sequence[Symbol]) -> list[float]:
    """The widths of the surest doors that the drawing has."""
    # A swing on an unknown layer may be a curved wall, so it counts only if no layer holds doors.
    layered = [
        s for s in symbols if s.kind == "door" and sheet.roles[s.strokes[0]] in OPENING_ROLES
    ]
    chosen = [s for s in layered if s.has_swing] or layered or [s for s in symbols if s.has_swing]
    return [symbol.width for symbol in chosen]


def _area_label_clues(sheet: Sheet, outlines: Sequence[Outline]) -> list[Clue]:
    """The length of a metre, by labels such as "12.5 m2" and the smallest outline round each."""
    shapes = np.array([outline.shape for outline in outlines], object)
    stated = np.array([stated_area(label.text) or 0 for label in sheet.drawing.labels], float)
    points = as_shapes(sheet.label_points[stated > 0])
    label, holder = shapely.STRtree(shapes).query(points, "within")
    if not len(label):
        return []
    smallest = np.full(len(points), np.inf)
    np.minimum.at(smallest, label, shapely.area(shapes[holder]))
    ratios = np.sqrt(smallest / stated[stated > 0])[np.isfinite(smallest)]
    return [Clue("a metre by the area labels is {}", float(np.median(ratios)), 1, spread=0.12)]


def _wall_clues(sheet: Sheet, door_count: int) -> list[Clue]:
    """The walls' usual length and, where doors are few, their thickness and their gaps."""
    shown = ~sheet.hidden & (sheet.styles != "dashed")
    walls = sheet.segments_of(shown & (sheet.roles == "wall"))
    if len(walls) < MIN_WALLS:
        walls = sheet.segments_of(shown & np.isin(sheet.roles, BOUNDING_ROLES))
    if not len(walls):
        return []
    lengths = np.sort(walls.lengths)
    weights = lengths**WALL_WEIGHT_POWER
    length = lengths[np.searchsorted(np.cumsum(weights), WALL_QUANTILE * weights.sum())]
    clues = [Clue("a usual wall is {} long", length, USUAL_WALL_LENGTH, spread=0.6)]
    if door_count >= ENOUGH_DOORS or len(walls) > MAX_PROBED:
        return clues

    # Probing needs metres, so it is done at the scale at which the walls' lengths are usual.
    factor = USUAL_WALL_LENGTH / length
    walls = Segments(walls.starts * factor, walls.ends * factor, walls.strokes)
    if thickness := _wall_thickness(walls) / factor:
        words = "a wall is {} thick"
        clues.append(Clue(words, thickness, USUAL_WALL_THICKNESS, spread=0.35, weight=1.2))
    if not door_count:
        bridges = bridge_double_walls(walls) + bridge_single_lines(walls)
        gaps = [b.length / factor for b in bridges if DOOR_GAPS[0] < b.length < DOOR_GAPS[1]]
        if len(gaps) >= 2:
            clues.append(Clue("a gap is {} wide", float(np.median(gaps)), USUAL_DOOR, spread=0.3))
    return clues


def _wall_thickness(walls: Segments) -> float:
    """The median distance from a long wall line to the next, or 0 if most stand alone."""
    long = walls.where(walls.lengths > SHORTEST_PROBED)
    left, right = (
        long.cast(long.middles, side * long.directions, THICKEST_PROBED) for side in (1j, -1j)
    )
    apart = np.minimum(left, right)
    apart = apart[np.isfinite(apart)]
    return max(float(np.median(apart)), TOUCH) if len(apart) >= max(4, len(long) / 2) else 0.0
