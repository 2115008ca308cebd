"""Choosing a drawing's scale. Headers are often wrong, so doors, rooms and walls must make sense.

This gathers the clues and the candidates, which `units.rank_scales` ranks.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.geometry import as_pairs
from pf_cad.model import METRES_PER_UNIT, Note, Source
from pf_cad.recognise.doors.swings import Swing, find_swings
from pf_cad.recognise.doors.symbols import Symbol, find_symbols
from pf_cad.recognise.lettering import (
    DimensionScale,
    noted_ratios,
    scale_of_dimensions,
    scale_of_loose_texts,
)
from pf_cad.recognise.rooms.outlines import find_outlines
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
from pf_cad.recognise.vocabulary import OPENING_ROLES

# In log-odds:
HEADER_TRUST, DIMENSION_TRUST, NOTE_TRUST = 4.0, 4.0, 2.0
PAPER_SCALE_COST = 0.8
PAPER_IN_MODEL_COST = 6.5  # of a CAD drawing's being at a paper scale, if nothing says so
ODD_SCALE_COST = 2.5  # of a picture's being at no usual scale
IMPOSSIBLE_COST = 20.0  # at which even a unit that all sibling files share cannot be right
# In metres:
USUAL_DOOR, USUAL_WALL_LENGTH, USUAL_WALL_THICKNESS, USUAL_LARGEST_ROOM = 0.85, 3.2, 0.18, 4.8
USUAL_DIMENSION = 2.2
SHORTEST_PROBED, THICKEST_PROBED = 1.0, 0.6  # of the walls whose thickness is measured
# In the logarithm of a scale:
SAME_SCALE, SAME_PRINT = 0.012, 0.005  # a print is often shrunk by only a little
PRECISE = 0.05  # the spread of a clue that fixes a scale, and does not merely suggest one

PLAN_SIZES = (7, 12, 22, 45)  # metres across
WALL_LENGTH = "a usual wall is {} long"
PAPER_SCALES = (10, 20, 25, 50, 100, 200, 250, 500)
DOOR_QUANTILE = 0.4  # sliding and double doors are wider, so a usual door is low in the order
ENOUGH_DOORS = 3  # with which the walls need no probing
MIN_WALLS, MAX_PROBED = 12, 3000  # segments


class Evidence(NamedTuple):
    """What a drawing shows of its scale, in its own units."""

    swings: list[Swing]
    clues: list[Clue]  # the most reliable first
    swing_count: int  # of the doors that gave a clue
    dimensions: DimensionScale | None
    remembered: Scale | None  # at which an output's rooms are as large as when it was written
    agreed: Scale | None = None  # what it and its siblings come to, taken together
    costs: Mapping[float, float] = MappingProxyType({})  # of reading badly, by metres in a unit


class Choice(NamedTuple):
    """The likeliest scale of a drawing, and the next."""

    best: Scale
    rival: Scale
    is_close: bool
    note: Note  # which asks for review if it is in doubt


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
        found[path] = _evidence(sheet)
        dimensions = found[path].dimensions
        is_full_size = not dimensions or _is_a_unit(dimensions.ratio)
        if not sheet.drawing.paper_unit and is_full_size:
            siblings[_stated_scale(sheet.drawing)].append(path)
    for paths in (paths for paths in siblings.values() if len(paths) > 1):
        clues = [clue for path in paths for clue in found[path].clues]
        ranking = rank_scales(_units_of(sheets[paths[0]].drawing), clues)
        if not ranking.is_close:
            found |= {path: found[path]._replace(agreed=ranking.best) for path in paths}
    return found


def choose_scale(drawing: Drawing, evidence: Evidence) -> Choice:
    """The likeliest scale of a drawing of rooms."""
    if scale := evidence.remembered:
        return Choice(scale, scale, False, Note("units", f"read as {scale.name}, as before"))
    clues, dimensions = evidence.clues, evidence.dimensions
    best, rival, is_close, is_doubtful = _ranked_with_siblings(drawing, evidence)
    said = f"the file says {drawing.units}" if drawing.units else "the file gives no units"
    message = f"{said}; read as {best.name}"
    if clues:
        message += f", in which {sizes_in_words(clues[:3], best)}"
    is_dimensioned = bool(dimensions and _fits(best.metres, dimensions, drawing))
    is_stamped = any(c.spread <= PRECISE and c.misfit(best.metres) < 1 for c in clues)
    if is_dimensioned:
        message += ", and the dimension texts agree"
    option = "--scale or --units" if drawing.paper_unit else "--units"
    if is_doubtful:
        message += f"; {rival.name} is possible too, so set {option}"
    elif (drawing.paper_unit or best.name.startswith("1:")) and not (is_dimensioned or is_stamped):
        # Prints are often fitted to the paper, whatever scale they state.
        message, is_doubtful = f"{message}; no dimension or area confirms it, so set {option}", True
    return Choice(best, rival, is_close, Note("units", message, review=is_doubtful))


def scales_by_size(sheet: Sheet) -> list[Scale]:
    """The scales at which a sheet, in its own units, would be as large as plans are."""
    if not len(tips := sheet.walls.tips):
        return []
    size = np.ptp(np.quantile(as_pairs(tips), [0.01, 0.99], axis=0), axis=0).max()
    return [_named(metres / size, sheet.drawing, 0) for metres in PLAN_SIZES if size]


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


def _ranked_with_siblings(drawing: Drawing, evidence: Evidence) -> tuple[Scale, Scale, bool, bool]:
    """The best scale, its rival, whether that is close, and whether the best is in doubt.

    The scale on which the job's files agree wins if it is nearly the best for this one, or if this
    one claims it too.
    """
    clues, agreed = evidence.clues, evidence.agreed
    best, second, is_close, is_absurd = rank_scales(_candidates(drawing, evidence), clues)
    if agreed and agreed.metres == best.metres:
        return best, second, False, is_absurd
    if agreed:
        is_claimed, cost = agreed.name == drawing.units, agreed.cost(clues)
        if cost - best.cost(clues) < CLEAR_MARGIN or (is_claimed and cost < IMPOSSIBLE_COST):
            # Jambs and frames pass for doors, so one clue alone says little against a whole job.
            are_all_against = all(c.misfit(agreed.metres) > c.misfit(best.metres) for c in clues)
            return agreed, best, False, not is_claimed or are_all_against
        if drawing.units:  # nothing says that files with no units share them
            return best, agreed, False, True
    return best, second, is_close, is_close or is_absurd


def _stated_scale(drawing: Drawing) -> Scale | None:
    """The units that the file claims."""
    size = drawing.unit_size or METRES_PER_UNIT.get(drawing.units or "")
    return Scale(drawing.units, size, drawing.units) if drawing.units and size else None


def _remembered_scale(sheet: Sheet) -> Scale | None:
    """The scale at which most outlines have the perimeters that their memos record."""
    ratios = [memo.perimeter / (sheet.perimeter_of(n) or 1) for n, memo in sheet.memos.items()]
    if not ratios:
        return None
    usual = float(np.median(ratios))
    if np.isclose(ratios, usual, rtol=1e-6, atol=0).mean() <= 0.5:
        return None
    scale = _named(usual, sheet.drawing, 0.0)
    is_exact = math.isclose(scale.metres, usual, rel_tol=1e-6)
    return (
        scale
        if is_exact and (len(ratios) > 1 or scale.name in _usual_names(sheet.drawing))
        else None
    )


def _usual_names(drawing: Drawing) -> set[str]:
    return {scale.name for scale in _units_of(drawing)} | {f"1:{n}" for n in PAPER_SCALES}


def _units_of(drawing: Drawing) -> list[Scale]:
    """The units that a drawing may be in. Yards and the like are tried only if it claims them."""
    stated = _stated_scale(drawing)
    sizes = METRES_PER_UNIT | ({stated.units: stated.metres} if stated else {})
    return unit_scales(sizes, drawing.units, HEADER_TRUST)


def _named(metres: float, drawing: Drawing, cost: float) -> Scale:
    """The unit or usual paper scale that is nearly this size, or else this size as a ratio."""
    paper = drawing.paper_unit or (
        METRES_PER_UNIT["in"] if drawing.units == "in" else METRES_PER_UNIT["mm"]
    )
    usual = [Scale(f"1:{n}", n * paper, "mm") for n in (*PAPER_SCALES, 48, 96)]
    units = _units_of(drawing)
    for scale in usual + units if drawing.on_paper else units + usual:
        if abs(math.log(scale.metres / metres)) < (SAME_PRINT if drawing.on_paper else SAME_SCALE):
            return scale._replace(prior_cost=cost)
    return Scale(f"1:{metres / paper:.3g}", metres, "mm", cost)


def _is_a_unit(ratio: float) -> bool:
    """Whether dimension texts with this ratio may only be in other units than the drawing."""
    sizes = np.array([*METRES_PER_UNIT.values()])
    return bool((abs(np.log(ratio * sizes / sizes[:, None])) < SAME_SCALE).any())


def _meant_by(dimensions: DimensionScale) -> list[float]:
    """The metres in a unit that dimension texts may mean."""
    sizes = [1.0] if dimensions.is_in_metres else METRES_PER_UNIT.values()
    return [dimensions.ratio * size for size in sizes]


def _fits(metres: float, dimensions: DimensionScale, drawing: Drawing) -> bool:
    tolerance = SAME_PRINT if drawing.on_paper else 2 * SAME_SCALE
    return any(abs(math.log(each / metres)) < tolerance for each in _meant_by(dimensions))


def _candidates(drawing: Drawing, evidence: Evidence) -> list[Scale]:
    """The scales that a drawing may be at, with what its header and texts say of each."""
    is_picture, dimensions = bool(drawing.paper_unit), evidence.dimensions
    scales, paper = _units_of(drawing), drawing.paper_unit or METRES_PER_UNIT["mm"]
    noted = noted_ratios(drawing.labels)
    if drawing.on_paper or not is_picture:
        cost = PAPER_SCALE_COST if is_picture else PAPER_IN_MODEL_COST
        ratios = {*PAPER_SCALES, *noted} if is_picture else {50, 100, 200}
        scales += [
            _named(n * paper, drawing, cost - NOTE_TRUST * (n in noted)) for n in sorted(ratios)
        ]
    if dimensions:
        cost = PAPER_SCALE_COST if is_picture else ODD_SCALE_COST
        sizes = _meant_by(dimensions)[: None if dimensions.is_in_metres else 3]
        scales += [
            _named(metres, drawing, cost + dimensions.is_in_metres * -cost)
            for metres in sizes
            if is_picture or dimensions.ratio != 1
        ]
    if is_picture:  # and those at which it has been read
        scales += [_named(metres, drawing, ODD_SCALE_COST) for metres in evidence.costs]
    for clue in evidence.clues[:1] if is_picture else ():
        is_precise = clue.spread <= PRECISE
        if not dimensions and (
            is_precise or min(clue.misfit(s.metres) for s in scales) > ODD_SCALE_COST
        ):
            scales.append(_named(clue.usual / clue.length, drawing, ODD_SCALE_COST))

    def cost_of(scale: Scale) -> float:
        read = (
            c for metres, c in evidence.costs.items() if abs(math.log(metres / scale.metres)) < 0.2
        )
        cost = scale.prior_cost + min(read, default=0)
        if dimensions and not _fits(scale.metres, dimensions, drawing):
            cost += (
                DIMENSION_TRUST * (1 + dimensions.is_in_metres) * min(dimensions.agreeing / 3, 1)
            )
        return cost

    best: dict[float, Scale] = {}  # of those that are the same size
    for scale in sorted(
        (s._replace(prior_cost=cost_of(s)) for s in scales), key=lambda s: s.prior_cost
    ):
        best.setdefault(round(math.log(scale.metres), 3), scale)
    return list(best.values())


def _evidence(sheet: Sheet) -> Evidence:
    """What one drawing shows of its scale: lengths of a usual size, and its dimensions."""
    drawing, swings, clues = sheet.drawing, find_swings(sheet), []
    if doors := _door_widths(sheet, find_symbols(sheet, swings)):
        width = float(np.quantile(doors, DOOR_QUANTILE, method="lower"))
        weight = min(0.7 + 0.15 * len(doors), 1.3)
        clues.append(Clue("a door is {} wide", width, USUAL_DOOR, spread=0.2, weight=weight))
    outlines = find_outlines(sheet)
    clues += stamp_clues(sheet, np.array([outline.shape for outline in outlines], object), 1)
    layers = [(each, drawing.strokes[each.stroke].layer) for each in outlines if each.on_room_layer]
    if areas := [
        each.shape.area
        for each, layer in layers
        if len(layers) == len(outlines) or not sheet.vocabulary.is_only_a_use(layer)
    ]:
        side = math.sqrt(max(areas))
        clues.append(Clue("the largest room is {} square", side, USUAL_LARGEST_ROOM, spread=0.55))
    else:
        clues += _wall_clues(sheet, door_count=len(doors))
    dimensions = dimensions_of(sheet)
    if dimensions and dimensions.agreeing >= ENOUGH_DOORS:
        clues.append(
            Clue(
                "a usual dimension is {}",
                dimensions.usual_length,
                USUAL_DIMENSION,
                spread=0.8,
                weight=0.7,
            )
        )
    clues.sort(key=lambda clue: clue.spread)
    return Evidence(swings, clues, len(doors), dimensions, _remembered_scale(sheet))


def dimensions_of(sheet: Sheet) -> DimensionScale | None:
    """What the dimensions of a sheet, which is in its own units, say of its scale."""
    drawing = sheet.drawing
    return scale_of_dimensions(drawing.dimension_texts) or scale_of_loose_texts(
        drawing.labels, sheet.segments
    )


def _door_widths(sheet: Sheet, symbols: Sequence[Symbol]) -> list[float]:
    """The widths of the surest doors that the drawing has."""
    # A swing on an unknown layer may be a curved wall, so it counts only if no layer holds doors.
    layered = [
        s for s in symbols if s.kind == "door" and sheet.roles[s.strokes[0]] in OPENING_ROLES
    ]
    chosen = [s for s in layered if s.has_swing] or layered or [s for s in symbols if s.has_swing]
    widths = np.array([symbol.width for symbol in chosen])
    if not len(widths):
        return []
    # Handles, hinges and frames are many, so the doors are where most of the length is.
    is_alike = abs(np.log(widths / widths[:: len(widths) // 200 + 1, None])) < 0.35
    usual = widths[:: len(widths) // 200 + 1][
        (is_alike @ widths**0.8 * (is_alike.sum(1) > 1).clip(0.3)).argmax()
    ]
    return list(widths[abs(np.log(widths / usual)) < 0.9].tolist())


def stamp_clues(sheet: Sheet, shapes: np.ndarray, unit: float) -> list[Clue]:
    """The length of a metre, by stamps such as "12.5 m2" and the smallest shape round each.

    `unit` is the length of one of the file's units on the sheet.
    """
    label, holder = shapely.STRtree(shapes).query(sheet.stamp_points, "within")
    smallest = np.full(len(sheet.stamp_points), np.inf)
    np.minimum.at(smallest, label, shapely.area(shapes[holder]))
    lengths = np.sqrt(smallest / sheet.stamps[sheet.stamps > 0])[np.isfinite(smallest)] / unit
    if not len(lengths):
        return []
    is_alike = abs(np.log(lengths / lengths[:, None])) < 0.03
    agreeing = lengths[is_alike[is_alike.sum(1).argmax()]]
    is_precise = (
        len(np.unique(smallest[np.isfinite(smallest)][is_alike[is_alike.sum(1).argmax()]].round(9)))
        >= 2
        and len(agreeing) >= len(lengths) / 3
    )
    if not is_precise and len(lengths) > 2:  # boxes round the stamps, or the stamps of whole flats
        return []
    return [
        Clue(
            "a metre by the area labels is {}",
            float(np.median(agreeing)),
            1,
            spread=0.04 if is_precise else 0.12,
        )
    ]


def _wall_clues(sheet: Sheet, door_count: int) -> list[Clue]:
    """The walls' usual length and, where doors are few, their thickness."""
    shown = ~sheet.hidden & (sheet.styles != "dashed")
    walls = sheet.segments_of(shown & (sheet.roles == "wall"))
    if len(walls) < MIN_WALLS:
        walls = sheet.segments_of(shown & np.isin(sheet.roles, BOUNDING_ROLES))
    if not len(walls):
        return []
    length = walls.usual_length
    clues = [Clue(WALL_LENGTH, length, USUAL_WALL_LENGTH, spread=0.6)]
    if door_count >= ENOUGH_DOORS:
        return clues

    # Probing needs metres, so it is done at the scale at which the walls' lengths are usual.
    factor = USUAL_WALL_LENGTH / length
    walls = Segments(walls.starts * factor, walls.ends * factor, walls.strokes)
    if thickness := _wall_thickness(walls) / factor:
        words = "a wall is {} thick"
        clues.append(Clue(words, thickness, USUAL_WALL_THICKNESS, spread=0.35, weight=1.2))
    return clues


def _wall_thickness(walls: Segments) -> float:
    """The median distance from a long wall line to the next, or 0 if most stand alone."""
    long = walls.where(np.flatnonzero(walls.lengths > SHORTEST_PROBED)[:MAX_PROBED])
    left, right = (
        long.cast(long.middles, side * long.directions, THICKEST_PROBED) for side in (1j, -1j)
    )
    apart = np.minimum(left, right)
    apart = apart[np.isfinite(apart)]
    return max(float(np.median(apart)), TOUCH) if len(apart) >= max(4, len(long) / 2) else 0.0
