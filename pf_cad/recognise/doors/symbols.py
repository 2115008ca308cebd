"""Door and window symbols, each reduced to the stretch of wall that it stands for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_complex, as_pairs, as_point, as_shapes, unit
from pf_cad.model import Opening, OpeningKind
from pf_cad.recognise.doors.swings import Swing
from pf_cad.recognise.segments import Segments, Span
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import OPENING_ROLES

NARROWEST_SYMBOL = 0.19  # metres; a shorter line on a door layer is a jamb, a frame or a handle
NARROWEST_LEAF = 0.58  # metres; a narrower swing is likelier a cupboard's or a casement's
# As shares of a swing's radius:
BLOCK_REACH = 3.5  # from the hinge to the rest of a door's block
LEAVES_MEET, LEAVES_IN_LINE = 0.06, 0.012  # tolerances for a double door
AT_JAMB = 0.03
# As shares of a symbol's width:
DEEPEST_FLAT = 0.6
OFF_MIDDLE, MIN_CLEARANCE = 0.15, 0.3  # of a point in a gap: from its middle, and from any wall

MAX_JAMBS = 24  # the line ends round a point that are tried as its jambs


@dataclass(frozen=True)
class Symbol:
    """A door, window or opening as it is drawn, before it has a room."""

    kind: OpeningKind
    spans: tuple[Span, ...]  # what it may stand for: a swing has two radii
    entities: tuple[str, ...] = ()
    strokes: tuple[int, ...] = ()
    has_swing: bool = False
    is_line: bool = False  # one plain line, which might be anything on the wrong layer
    details: tuple[Opening, ...] = ()  # if more is known, one for each span; "in" is to its left
    leaves: tuple[int, ...] = ()  # the strokes that draw its leaves and their swings
    likeliest: int | None = None  # of a swing's two radii, the one that ends at a jamb

    def opening(self, span: int) -> Opening:
        """The opening that one of its spans stands for, before it has a room."""
        if self.details:
            return replace(self.details[span], kind=self.kind)
        return Opening(self.kind, *map(as_point, self.spans[span]))

    @property
    def width(self) -> float:
        """The length of its first span."""
        return abs(self.spans[0][1] - self.spans[0][0])

    @property
    def is_wide_enough(self) -> bool:
        """Whether it can be an opening at all. The sheet must be in metres."""
        return self.has_swing or self.width >= NARROWEST_SYMBOL

    @property
    def is_door(self) -> bool:
        """Whether it is a way through."""
        return self.kind != "window" and self.is_wide_enough

    @property
    def is_hinged_door(self) -> bool:
        """Whether it is a swing as wide as a door that people walk through."""
        return self.has_swing and self.width > NARROWEST_LEAF

    @property
    def entity(self) -> str:
        """Its first entity, or "" if a reader gave it as an opening."""
        return self.entities[0] if self.entities else ""


def find_symbols(sheet: Sheet, swings: Sequence[Swing]) -> list[Symbol]:
    """A symbol for each swinging door, and for each other entity on a layer for openings."""
    strokes = sheet.drawing.strokes
    on_layers = np.flatnonzero(np.isin(sheet.roles, OPENING_ROLES)).tolist()
    wanted = {strokes[number].entity for swing in swings for number in swing.strokes}
    wanted |= {strokes[number].entity for number in on_layers}
    by_entity = defaultdict(list)
    for number, stroke in enumerate(strokes):
        if stroke.entity in wanted:
            by_entity[stroke.entity].append(number)

    symbols = [_swinging_door(sheet, leaves, by_entity) for leaves in _leaves_by_door(swings)]
    used = {number for symbol in symbols for number in symbol.strokes}
    # In an entity that is a whole plan, each stroke is a symbol of its own.
    plans = {
        entity
        for entity, own in by_entity.items()
        if len(own) > 1 and {"room", "wall"} & set(sheet.roles[own].tolist())
    }
    parts = defaultdict(list)
    for number in (number for number in on_layers if number not in used):
        entity = strokes[number].entity
        parts[entity, number if entity in plans else None].append(number)
    for (entity, _), own in parts.items():
        kind = cast(OpeningKind, str(sheet.roles[own[0]]))
        if drawn := [number for number in own if sheet.styles[number] != "mark"]:
            points = np.concatenate([sheet.points_of(number) for number in drawn])
            is_line = not sheet.in_block[own[0]] and len(points) == 2
            symbols.append(Symbol(kind, axes_of(points), (entity,), tuple(own), is_line=is_line))
        elif spans := _gap_round(sheet.points_of(own[0]).mean(), sheet.walls):
            symbols.append(Symbol(kind, spans, (entity,), (own[0],)))
    return [symbol for symbol in symbols if symbol.width > 0]


def spans_of(symbols: Iterable[Symbol]) -> Segments:
    """Every span of these symbols, in order."""
    return Segments.from_spans([span for symbol in symbols for span in symbol.spans])


def _swinging_door(
    sheet: Sheet, leaves: Sequence[Swing], by_entity: Mapping[str, list[int]]
) -> Symbol:
    """The symbol of a single or a double door. `by_entity` lists each entity's strokes."""
    first = leaves[0]
    ends = (leaves[1].hinge,) if len(leaves) == 2 else first.ends
    own = [number for swing in leaves for number in swing.strokes]
    moving = tuple(own)
    entities = tuple(dict.fromkeys(sheet.drawing.strokes[number].entity for number in own))
    for whole in (by_entity[entity] for entity in entities):
        # The rest of a block is the door's frame and handle, unless the block is a whole plan.
        if abs(sheet.points[sheet.firsts[whole]] - first.hinge).max() < BLOCK_REACH * first.radius:
            own += whole
    spans = tuple((first.hinge, end) for end in ends)
    details = tuple(_hung(span, leaves) for span in spans)
    return Symbol(
        "door",
        spans,
        entities,
        tuple(own),
        has_swing=True,
        details=details,
        leaves=moving,
        likeliest=_radius_at_a_jamb(sheet, first) if len(spans) == 2 else None,
    )


def _radius_at_a_jamb(sheet: Sheet, swing: Swing) -> int | None:
    """Which of a swing's two radii ends where a line runs off into the wall, if only one does."""
    lines, owners, found = sheet.walls, sheet.stroke_owners, []
    for number, end in enumerate(swing.ends):
        shut = unit(end - swing.hinge)
        away = -1j * shut * np.sign(((swing.swept - swing.hinge) / shut).imag)
        near = lines.where(lines.near(np.array([end]), AT_JAMB * swing.radius)[1])
        near = near.where(owners[near.strokes] == owners[swing.strokes[0]])
        local = (np.stack([near.starts, near.ends]) - end) / away / swing.radius
        is_jamb = (abs(local.imag) < AT_JAMB).all(0) & (abs(local.real.min(0)) < AT_JAMB)
        if (is_jamb & (local.real.max(0) > 2 * AT_JAMB)).any():
            found.append(number)
    return found[0] if len(found) == 1 else None


def _hung(span: Span, leaves: Sequence[Swing]) -> Opening:
    """The door that these leaves close, along a span that starts at the first one's hinge."""
    start, end = span
    to_left = {((leaf.swept - start) / (end - start)).imag > 0 for leaf in leaves}
    return Opening(
        "door",
        as_point(start),
        as_point(end),
        hinge="both" if len(leaves) == 2 else "start",
        swing="both" if len(to_left) == 2 else "in" if True in to_left else "out",
    )


def _gap_round(middle: complex, walls: Segments) -> tuple[Span, ...]:
    """The two faces of the gap whose jambs a point stands midway between, if there is one.

    This is for a symbol that is only a point, as an empty block is.
    """
    if len(walls) < 4:
        return ()
    tips = walls.tips[walls.tip_tree.query(as_pairs(middle), min(MAX_JAMBS, len(walls.tips)))[1]]
    widths = abs(tips[:, None] - tips)
    clearance = walls.tree.query_nearest(as_shapes(middle), return_distance=True)[1][0]
    fits = abs((tips[:, None] + tips) / 2 - middle) < OFF_MIDDLE * widths
    fits &= clearance > MIN_CLEARANCE * widths
    if not fits.any():
        return ()
    first, second = np.unravel_index(np.where(fits, widths, np.inf).argmin(), widths.shape)
    start, end = tips[first], tips[second]
    across = 2j * (end - start) * ((middle - start) / (end - start)).imag  # to the other face
    return (start, end), (start + across, end + across)


def _leaves_by_door(swings: Sequence[Swing]) -> list[tuple[Swing, ...]]:
    """The swings door by door: two whose free edges meet in line are a double door."""
    ends = [(number, end) for number, swing in enumerate(swings) for end in swing.ends]
    if not ends:
        return []
    points = as_pairs(np.array([end for _, end in ends]))
    reach = LEAVES_MEET * np.median([swing.radius for swing in swings])
    partners: dict[int, int] = {}
    for one, other in sorted(KDTree(points).query_pairs(reach)):
        (first, end), (second, _) = ends[one], ends[other]
        ratio = (end - swings[first].hinge) / (end - swings[second].hinge)
        same_symbol = set(swings[first].strokes) & set(swings[second].strokes)
        is_double = abs(ratio + 1) < LEAVES_IN_LINE or (same_symbol and ratio.real < 0)
        if is_double and first not in partners and second not in partners:
            partners |= {first: second, second: first}
    return [
        (swing, swings[partners[number]]) if number in partners else (swing,)
        for number, swing in enumerate(swings)
        if partners.get(number, number) >= number
    ]


def axes_of(points: np.ndarray) -> tuple[Span, ...]:
    """The long axis of the smallest rectangle round the points or, if that is deep, its sides."""
    if len(points) <= 2:
        return ((points[0], points[-1]),)
    box = shapely.oriented_envelope(shapely.multipoints(as_pairs(points - points[0])))
    corners = as_complex(shapely.get_coordinates(box)) + points[0]
    if len(corners) < 5:
        return ((corners[0], corners[-1]),)
    if abs(corners[1] - corners[0]) < abs(corners[2] - corners[1]):
        corners = np.r_[corners[1:], corners[1]]
    if abs(corners[2] - corners[1]) > DEEPEST_FLAT * abs(corners[1] - corners[0]):
        return tuple(pairwise(corners))
    return (((corners[0] + corners[3]) / 2, (corners[1] + corners[2]) / 2),)
