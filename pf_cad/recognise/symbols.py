"""Door and window symbols, each reduced to the stretch of wall that it stands for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_complex, as_pairs, as_shapes
from pf_cad.model import OpeningKind
from pf_cad.recognise.sheet import OPENING_ROLES, Sheet
from pf_cad.recognise.swings import Swing

Span = tuple[complex, complex]


@dataclass(frozen=True)
class Symbol:
    kind: OpeningKind
    spans: tuple[Span, ...]  # what it may stand for: a swing has two radii
    entities: tuple[str, ...] = ()  # none for a bare gap
    strokes: tuple[int, ...] = ()
    beside: str = ""  # for a bare gap, an entity of the wall that it is in
    swings: bool = False
    is_line: bool = False  # one plain line, which might be anything on the wrong layer

    @property
    def width(self) -> float:
        return abs(self.spans[0][1] - self.spans[0][0])

    @property
    def is_wide_enough(self) -> bool:
        """A shorter line on a door layer is a jamb, a frame or a handle. In metres."""
        return self.swings or not self.entities or self.width >= 0.19

    @property
    def is_door(self) -> bool:
        return self.kind != "window" and self.is_wide_enough

    @property
    def entity(self) -> str:
        return self.entities[0] if self.entities else ""


def find_symbols(sheet: Sheet, swings: Sequence[Swing]) -> list[Symbol]:
    strokes, symbols, used = sheet.drawing.strokes, [], set[int]()
    wanted = {strokes[number].entity for swing in swings for number in swing.strokes}
    on_layers = np.flatnonzero(np.isin(sheet.roles, OPENING_ROLES)).tolist()
    wanted |= {strokes[number].entity for number in on_layers}
    by_entity = defaultdict(list)
    for number, stroke in enumerate(strokes):
        if stroke.entity in wanted:
            by_entity[stroke.entity].append(number)

    for pair in _leaf_pairs(swings):
        spans = [(pair[0].hinge, end) for end in ([pair[1].hinge] if pair[1:] else pair[0].ends)]
        own = [number for swing in pair for number in swing.strokes]
        entities = tuple(dict.fromkeys(strokes[number].entity for number in own))
        for whole in (by_entity[entity] for entity in entities):
            # The rest of a block is the door's frame and handle, unless the block is a whole plan.
            if abs(sheet.points[sheet.firsts[whole]] - pair[0].hinge).max() < 3.5 * pair[0].radius:
                own += whole
        used.update(own)
        symbols.append(Symbol("door", tuple(spans), entities, tuple(own), swings=True))

    parts = defaultdict(list)
    plans = {
        e
        for e, own in by_entity.items()
        if len(own) > 1 and {"room", "wall"} & set(sheet.roles[own].tolist())
    }
    for number in (number for number in on_layers if number not in used):
        entity = strokes[number].entity
        parts[entity, number if entity in plans else None].append(number)
    for (entity, _), own in parts.items():
        drawn = [number for number in own if sheet.styles[number] != "mark"]
        if not drawn:
            symbols += _across_gap(sheet, own[0])
            continue
        points = np.concatenate([sheet.points_of(number) for number in drawn])
        kind = cast(OpeningKind, str(sheet.roles[own[0]]))
        is_line = not sheet.in_block[own[0]]
        symbols.append(
            Symbol(
                kind, axes_of(points), (entity,), tuple(own), is_line=is_line and len(points) == 2
            )
        )
    return [symbol for symbol in symbols if symbol.width > 0]


def _across_gap(sheet: Sheet, stroke: int) -> list[Symbol]:
    """A symbol that is only a point, as an empty block is, stands midway between two jambs."""
    walls, middle = sheet.walls, sheet.points_of(stroke).mean()
    if len(walls) < 4:
        return []
    tips = walls.tips[walls.tip_tree.query(as_pairs(middle), min(24, len(walls.tips)))[1]]
    widths = abs(tips[:, None] - tips)
    clear = walls.tree.query_nearest(as_shapes(middle), return_distance=True)[1][0]
    fits = (abs((tips[:, None] + tips) / 2 - middle) < 0.15 * widths) & (clear > 0.3 * widths)
    if not fits.any():
        return []
    first, second = np.unravel_index(np.where(fits, widths, np.inf).argmin(), widths.shape)
    kind = cast(OpeningKind, str(sheet.roles[stroke]))
    entity = sheet.drawing.strokes[stroke].entity
    start, end = tips[first], tips[second]
    across = 2j * (end - start) * ((middle - start) / (end - start)).imag  # to the other face
    return [Symbol(kind, ((start, end), (start + across, end + across)), (entity,), (stroke,))]


def _leaf_pairs(swings: Sequence[Swing]) -> list[tuple[Swing, ...]]:
    """The swings door by door: two whose free edges meet in line are a double door."""
    ends = [(number, end) for number, swing in enumerate(swings) for end in swing.ends]
    if not ends:
        return []
    points = as_pairs(np.array([end for _, end in ends]))
    reach = 0.06 * np.median([swing.radius for swing in swings])
    partners: dict[int, int] = {}
    for one, other in sorted(KDTree(points).query_pairs(reach)):
        (first, end), (second, _) = ends[one], ends[other]
        ratio = (end - swings[first].hinge) / (end - swings[second].hinge)
        same_symbol = set(swings[first].strokes) & set(swings[second].strokes)
        if (abs(ratio + 1) < 0.012 or (same_symbol and ratio.real < 0)) and not {
            first,
            second,
        } & partners.keys():
            partners |= {first: second, second: first}
    return [
        (swing, swings[partners[number]]) if number in partners else (swing,)
        for number, swing in enumerate(swings)
        if partners.get(number, number) >= number
    ]


def axes_of(points: np.ndarray) -> tuple[Span, ...]:
    """A flat symbol's long axis, or each side of one that is not flat."""
    if len(points) <= 2:
        return ((points[0], points[-1]),)
    box = shapely.oriented_envelope(shapely.multipoints(as_pairs(points - points[0])))
    corners = as_complex(shapely.get_coordinates(box)) + points[0]
    if len(corners) < 5:
        return ((corners[0], corners[-1]),)
    if abs(corners[1] - corners[0]) < abs(corners[2] - corners[1]):
        corners = np.r_[corners[1:], corners[1]]
    if abs(corners[2] - corners[1]) > 0.6 * abs(corners[1] - corners[0]):
        return tuple(pairwise(corners))
    return (((corners[0] + corners[3]) / 2, (corners[1] + corners[2]) / 2),)
