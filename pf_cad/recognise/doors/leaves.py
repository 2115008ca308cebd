"""Sliding and folding doors, known by how their leaves lie, and each made one symbol."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from pf_cad.geometry import as_pairs, as_point, as_shapes, unit
from pf_cad.model import Opening
from pf_cad.recognise.doors.swings import DOOR_ROLES, Swing
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.segments import PARALLEL, TOUCH, Segments, Span, connected_labels
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import operation_in

# In metres:
SHORTEST_LEAF, NARROWEST_SLIDER, LONGEST_LEAF = 0.12, 0.4, 2.5
THINNEST_LEAF, THICKEST_LEAF = 0.01, 0.07
TRACK_SPACING = 0.13  # at most, between leaves that pass each other
FOLD_REACH = 0.09  # between the ends of two leaves that are hinged together
PIVOT_CLEARANCE = 0.15  # from the end of a folding door to its jamb
ARROW_REACH = 0.35  # from a sliding leaf to its arrow, or to its jamb's middle
LONGEST_BARB = 0.12
# As shares of a leaf's length:
SAME_LENGTH = 0.15
LEAST_STAGGER = 0.2
FOLD_GAP = 0.25  # between two folding leaves
# In radians:
OBLIQUE = np.radians(10)  # the least by which a folding leaf is off its wall, and off square to it
FOLD_SWEEP = np.radians(40)  # a smaller arc may only show how a leaf folds

SIDES = np.array([-1, 1])


class Gear(NamedTuple):
    """The leaves of one sliding or folding door."""

    operation: Literal["slides", "folds"]
    span: Span
    strokes: list[int]


def with_sliding_and_folding(
    sheet: Sheet, symbols: Sequence[Symbol], swings: Sequence[Swing]
) -> list[Symbol]:
    """The symbols, with one for each sliding or folding door in place of those of its parts."""
    free = np.isin(sheet.roles, DOOR_ROLES) & (sheet.styles != "fill")
    for swing in swings:
        if abs(swing.swept - swing.hinge) < swing.radius * np.cos(FOLD_SWEEP / 2):
            free[list(swing.strokes)] = False
    gears = [gear for own in sheet.by_owner(free) for gear in _gears(sheet, own)]
    result = [_by_block_name(sheet, symbol) for symbol in symbols]
    for gear in gears:
        numbers = [n for n, s in enumerate(result) if not set(gear.strokes).isdisjoint(s.strokes)]
        if parts := [result[number] for number in numbers]:
            result[numbers[0]] = _joined(parts, gear)
            result = [symbol for n, symbol in enumerate(result) if n not in numbers[1:]]
    return result


def _gears(sheet: Sheet, chosen: np.ndarray) -> Iterator[Gear]:
    """The sliding and folding doors among the strokes in a mask."""
    lines = sheet.segments_of(chosen)
    leaves, is_panel, strokes = _leaves(lines)
    panels = np.flatnonzero(is_panel & (leaves.lengths > NARROWEST_SLIDER))
    yield from _folding(leaves, strokes, sheet.walls)
    yield from _sliding(leaves.where(panels), [strokes[n] for n in panels], lines)


def _by_block_name(sheet: Sheet, symbol: Symbol) -> Symbol:
    """The symbol as a sliding or folding door, if the name of its block says so."""
    block = sheet.drawing.strokes[symbol.strokes[0]].block
    if not block or symbol.details or symbol.kind == "window":
        return symbol
    if not (operation := operation_in(block)):
        return symbol
    plain = (symbol.opening(number) for number in range(len(symbol.spans)))
    details = tuple(replace(opening, swing=operation) for opening in plain)
    return replace(symbol, kind="door", details=details)


def _joined(parts: Sequence[Symbol], gear: Gear) -> Symbol:
    """One symbol for the parts of a door. A single entity's frame gives its width best."""
    is_whole = len(parts) == len(parts[0].spans) == 1 and not parts[0].has_swing
    start, end = parts[0].spans[0] if is_whole else gear.span
    return Symbol(
        "door",
        ((start, end),),
        tuple(dict.fromkeys(entity for part in parts for entity in part.entities)),
        tuple(stroke for part in parts for stroke in part.strokes),
        details=(Opening("door", as_point(start), as_point(end), swing=gear.operation),),
    )


def _leaves(lines: Segments) -> tuple[Segments, np.ndarray, list[list[int]]]:
    """What may be leaves; which of them are thin rectangles; and the strokes of each.

    A rectangle is given by its axis, and may be drawn as separate lines.
    """
    lines = lines.where((lines.lengths > SHORTEST_LEAF) & (lines.lengths < LONGEST_LEAF))
    one, other, local = lines.parallel_pairs(THICKEST_LEAF)
    misses = np.maximum(abs(local.real.min(0)), abs(local.real.max(0) - lines.lengths[one]))
    offsets, taken = local.imag.mean(0), np.zeros(len(lines), bool)
    spans, strokes = list[Span](), list[list[int]]()
    drawn_by = [[stroke] for stroke in lines.strokes.tolist()]
    for pair in np.flatnonzero((misses < TOUCH) & (abs(offsets) <= THINNEST_LEAF)).tolist():
        if not taken[one[pair]] and not taken[other[pair]]:  # one line, drawn twice
            taken[other[pair]] = True
            drawn_by[one[pair]] += drawn_by[other[pair]]
    for pair in np.flatnonzero((misses < TOUCH) & (abs(offsets) > THINNEST_LEAF)).tolist():
        first, second = one[pair], other[pair]
        if not taken[first] and not taken[second]:
            taken[[first, second]] = True
            shift = 0.5j * offsets[pair] * lines.directions[first]
            spans.append((lines.starts[first] + shift, lines.ends[first] + shift))
            strokes.append(drawn_by[first] + drawn_by[second])
    leaves = Segments.from_spans(spans) + lines.where(~taken)
    strokes += [drawn_by[line] for line in np.flatnonzero(~taken)]
    return leaves, np.arange(len(leaves)) < len(spans), strokes


def _sliding(panels: Segments, strokes: list[list[int]], lines: Segments) -> Iterator[Gear]:
    """Doors whose panels are staggered on two tracks, or have arrows beside them."""
    if not len(panels):
        return
    one, other, local = panels.parallel_pairs(2 * panels.lengths)
    lengths, offsets = panels.lengths[one], abs(local.imag).max(0)
    stagger = abs(local.real.mean(0) / lengths - 0.5)
    are_alike = abs(panels.lengths[other] / lengths - 1) < SAME_LENGTH
    pass_by = (offsets > THINNEST_LEAF) & (offsets < TRACK_SPACING)
    pass_by &= (stagger > LEAST_STAGGER) & (stagger < 1 + TOUCH)
    arrows = _arrows_beside(panels, lines)
    # Two leaves on one track meet in the middle, and are often drawn half open.
    has_arrow = np.array([bool(own) for own in arrows])
    meet = (offsets < TOUCH) & (stagger > 1 - TOUCH) & has_arrow[one] & has_arrow[other]
    linked = are_alike & (pass_by | meet)
    for members in _groups(len(panels), one[linked], other[linked]):
        if len(members) > 1 or arrows[members[0]]:
            own = [stroke for n in members for stroke in (*strokes[n], *arrows[n])]
            yield Gear("slides", _shut_span(panels.where(np.array(members)), lines), own)


def _arrows_beside(panels: Segments, lines: Segments) -> list[list[int]]:
    """For each panel, the strokes of the shafts of any arrows that point along it."""
    arrows: list[list[int]] = [[] for _ in range(len(panels))]
    long = np.flatnonzero(lines.lengths > LONGEST_BARB)
    panel, line = lines.where(long).tree.query(panels.lines, "dwithin", ARROW_REACH)
    line = long[line]
    is_shaft = abs((lines.directions[line] / panels.directions[panel]).imag) < PARALLEL
    is_shaft &= lines.lengths[line] < panels.lengths[panel]
    for number, shaft in zip(panel[is_shaft].tolist(), line[is_shaft].tolist(), strict=True):
        for tip in (shaft, shaft + len(lines)):
            near = np.array(lines.tip_tree.query_ball_point(as_pairs(lines.tips[tip]), TOUCH), int)
            barbs = near[lines.lengths[near % len(lines)] < LONGEST_BARB]
            turns = np.angle(lines.tip_directions[barbs] / lines.tip_directions[tip])
            turns = turns[(abs(turns) > OBLIQUE) & (abs(turns) < np.pi / 2 - OBLIQUE)]
            if (turns > 0).any() and (turns < 0).any():
                arrows[number].append(int(lines.strokes[shaft]))
    return arrows


def _shut_span(panels: Segments, lines: Segments) -> Span:
    """The stretch that sliding panels close: between jambs as far apart as they are wide in all.

    With no such jambs it is what they cover, less any space between them.
    """
    origin, along, width = panels.middles.mean(), panels.directions[0], panels.lengths.sum()
    covered = ((panels.tips - origin) / along).real
    half = min(np.ptp(covered), width) / 2
    low, high = (covered.min() + covered.max()) / 2 + half * SIDES
    near = lines.where(lines.near(np.array([origin]), width)[1])
    local = (near.middles - origin) / along
    is_jamb = (abs((near.directions / along).real) < PARALLEL) & (near.lengths > THICKEST_LEAF)
    jambs = local.real[is_jamb & (abs(local.imag) < ARROW_REACH)]
    for start in jambs[jambs < low + TOUCH]:
        for end in jambs[
            (jambs > high - TOUCH) & (abs(jambs - start - width) < SAME_LENGTH * width)
        ]:
            return origin + start * along, origin + end * along
    return origin + low * along, origin + high * along


def _folding(leaves: Segments, strokes: list[list[int]], walls: Segments) -> Iterator[Gear]:
    """Doors of like leaves that zigzag along a wall, in one run or in one from each jamb."""
    if len(leaves) < 2 or not len(walls):
        return
    tip, other_tip = leaves.tip_tree.query_pairs(FOLD_REACH, output_type="ndarray").T
    one, other = tip % len(leaves), other_tip % len(leaves)
    angles = abs(np.angle(leaves.tip_directions[tip] / leaves.tip_directions[other_tip]))
    hinged = (angles > 2 * OBLIQUE) & (angles < np.pi - 2 * OBLIQUE)
    hinged &= abs(leaves.lengths[one] / leaves.lengths[other] - 1) < SAME_LENGTH
    hinged &= abs(leaves.tips[tip] - leaves.tips[other_tip]) < FOLD_GAP * leaves.lengths[one]
    is_free = ~np.isin(np.arange(2 * len(leaves)), np.r_[tip[hinged], other_tip[hinged]])
    runs, spans = list[list[int]](), list[Span]()
    for members in _groups(len(leaves), one[hinged], other[hinged]):
        tips = np.r_[members, np.add(members, len(leaves))]
        if len(members) < 2 or len(ends := leaves.tips[tips[is_free[tips]]]) != 2:
            continue
        along = unit(ends[1] - ends[0])
        slopes = np.arcsin(abs((leaves.directions[members] * along.conj()).imag).clip(max=1))
        wall = walls.directions[walls.tree.nearest(as_shapes(ends[0]))]
        is_along_wall = abs(np.angle((wall * along.conj()) ** 4)) < 4 * OBLIQUE
        if is_along_wall and (abs(slopes - np.pi / 4) < np.pi / 4 - OBLIQUE).all():
            runs.append(members)
            spans.append((ends[0], ends[1]))
    if not runs:
        return
    chords, widths = Segments.from_spans(spans), np.array([leaves.lengths[r].sum() for r in runs])
    one, other, local = chords.parallel_pairs(2 * widths)
    extents = np.maximum(local.real.max(0), chords.lengths[one]) - local.real.min(0).clip(max=0)
    paired = abs(local.imag).max(0) < FOLD_REACH
    paired &= extents < (1 + SAME_LENGTH) * (widths[one] + widths[other])
    for members in _groups(len(runs), one[paired], other[paired]):
        tips = chords.where(np.array(members)).tips
        order = (tips / chords.directions[members[0]]).real
        own = [stroke for run in members for leaf in runs[run] for stroke in strokes[leaf]]
        ends, outwards = (
            tips[[order.argmin(), order.argmax()]],
            chords.directions[members[0]] * SIDES,
        )
        to_jambs = np.nan_to_num(walls.cast(ends, outwards, PIVOT_CLEARANCE), posinf=0)
        start, end = ends + to_jambs * outwards
        yield Gear("folds", (start, end), own)


def _groups(count: int, first: np.ndarray, second: np.ndarray) -> list[list[int]]:
    """The members of each connected component."""
    groups = defaultdict(list)
    for member, label in enumerate(connected_labels(count, first, second).tolist()):
        groups[label].append(member)
    return list(groups.values())
