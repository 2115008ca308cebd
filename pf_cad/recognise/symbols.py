"""Door and window symbols, each reduced to the stretch of wall that it stands for."""

from collections import defaultdict
from dataclasses import dataclass
from typing import cast

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs
from pf_cad.model import OpeningKind
from pf_cad.recognise.sheet import OPENING_ROLES, Sheet


@dataclass(frozen=True)
class Symbol:
    entity: str
    kind: OpeningKind
    spans: tuple[tuple[complex, complex], ...]  # what it may stand for: a swing has two radii

    @property
    def width(self) -> float:
        return abs(self.spans[0][1] - self.spans[0][0])


def find_symbols(sheet: Sheet) -> list[Symbol]:
    strokes, by_entity = sheet.drawing.strokes, defaultdict(list)
    for number, role in enumerate(sheet.roles):
        if role in OPENING_ROLES and strokes[number].style == "line":
            by_entity[strokes[number].entity].append(number)
    lines = [
        number for own in by_entity.values() for number in own if len(strokes[number].points) == 2
    ]
    line_ends = np.array([sheet.points_of(number) for number in lines]).reshape(-1, 2)

    symbols, leaves = [], set()
    for entity, own in by_entity.items():
        kind = cast(OpeningKind, sheet.roles[own[0]])
        swings = [(number, centre) for number in own if (centre := strokes[number].arc_centre)]
        if kind == "window" or not swings:
            points = np.concatenate([sheet.points_of(number) for number in own])
            symbols.append(Symbol(entity, kind, (_long_axis(points),)))
            continue
        radii = []
        for number, centre in swings:
            hinge, ends = complex(*centre) * sheet.scale, sheet.points_of(number)[[0, -1]]
            drawn = [_lines_between(line_ends, hinge, end) for end in ends]
            # The leaf is drawn standing open, so the door is the radius that has no line.
            radii.append(
                [(hinge, end) for end, on in zip(ends, drawn, strict=True) if not on or all(drawn)]
            )
            if not all(drawn):
                leaves |= {strokes[lines[line]].entity for on in drawn for line in on} - {entity}
        if len(radii) == 2:  # a double door reaches from hinge to hinge
            radii = [[(radii[0][0][0], radii[1][0][0])]]
        symbols.append(
            Symbol(entity, "door", tuple(max(radii, key=lambda r: abs(r[0][1] - r[0][0]))))
        )
    return [symbol for symbol in symbols if symbol.entity not in leaves and symbol.width > 0]


def _lines_between(line_ends: np.ndarray, start: complex, end: complex) -> list[int]:
    misses = np.minimum(abs(line_ends - [start, end]).max(1), abs(line_ends - [end, start]).max(1))
    return np.flatnonzero(misses < 0.08 * abs(end - start)).tolist()


def _long_axis(points: np.ndarray) -> tuple[complex, complex]:
    if len(points) <= 2:
        return points[0], points[-1]
    box = shapely.oriented_envelope(shapely.multipoints(as_pairs(points - points[0])))
    corners = as_complex(shapely.get_coordinates(box)) + points[0]
    if len(corners) < 5:
        return corners[0], corners[-1]
    if abs(corners[1] - corners[0]) < abs(corners[2] - corners[1]):
        corners = corners[1:]
    return (corners[0] + corners[3]) / 2, (corners[1] + corners[2]) / 2
