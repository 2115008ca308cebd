"""Seating door and window symbols: projecting each on the wall of the room that it opens."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_shapes, polygon, unit
from pf_cad.model import Opening, Piece
from pf_cad.recognise.doors.details import combined, from_other_side, run_of, with_ends
from pf_cad.recognise.doors.symbols import Symbol, spans_of
from pf_cad.recognise.segments import Segments

# In metres:
WALL_REACH = 0.55  # from a wall's face to a symbol in, or on the far side of, that wall
NARROWEST_SEAT = 0.04
LEAF_CLEARANCE = 0.04  # from the wall, beyond which a swing's radius may be the open leaf
GAP_REACH, GAP_OVERHANG = 0.35, 0.2  # by which a symbol may lie beside its gap, and run past it
SAME_WALL = 0.05
DEEPEST_JAMB, WIDEST_BETWEEN_JAMBS = 0.7, 3.0
SIDE_PROBE = 0.05  # from a wall, to where the room is looked for
# As shares of an opening's width:
SEAT_MISMATCH = 0.3  # by which its projection on a wall may differ from it
MIN_OVERLAP = 0.55  # with another, for the two to be one


class Seat(NamedTuple):
    """A room's wall that a symbol lies along."""

    room: int
    distance: float  # from the symbol to the wall; more for what looks like an open leaf
    opening: Opening  # the symbol, projected on the wall
    is_on_left: bool  # whether the room lies to the left of the opening, seen from its start


def seat_symbols(
    symbols: Sequence[Symbol],
    pieces: Sequence[Piece],
    owners: Mapping[str, int],
    storeys: Mapping[str, str],
) -> tuple[list[Symbol], list[list[Seat]]]:
    """The symbols, each made one with any gap that it stands in, and the seats of each.

    `owners` and `storeys` give the rooms and the storeys of entities, as far as they are known.
    """
    symbols = _merged_into_gaps(_without_jambs([each for each in symbols if each.is_wide_enough]))
    seats = find_seats(symbols, np.array([polygon(piece) for piece in pieces]), owners)
    for symbol, own in zip(symbols, seats, strict=True):
        if storey := storeys.get(symbol.entity):
            own[:] = [seat for seat in own if pieces[seat.room].storey in (storey, None)]
    return symbols, seats


def _without_jambs(symbols: Sequence[Symbol]) -> list[Symbol]:
    """The symbols less the pairs of like lines that run off square from the ends of a wider one."""
    numbers = np.array([n for n, symbol in enumerate(symbols) if symbol.is_line], int)
    lines = spans_of(symbols[number] for number in numbers)
    one, _, local = lines.parallel_pairs(WIDEST_BETWEEN_JAMBS)
    lengths = lines.lengths[one]
    is_pair = np.maximum(abs(local.real.min(0)), abs(local.real.max(0) - lengths)) < SAME_WALL
    is_pair &= (lengths < DEEPEST_JAMB) & (abs(local.imag).min(0) > lengths)
    one, across = one[is_pair], 1j * local.imag.mean(0)[is_pair] * lines.directions[one[is_pair]]
    jambs, spans = set(), spans_of(symbols)
    for tips in (lines.starts[one], lines.ends[one]):
        pair, span = spans.near(tips + across / 2, SAME_WALL)
        fits = abs(spans.middles[span] - (tips + across / 2)[pair]) < SAME_WALL
        fits &= abs(spans.lengths[span] - abs(across[pair])) < GAP_OVERHANG
        jambs |= set(numbers[one[pair[fits]]].tolist())
    return [symbol for number, symbol in enumerate(symbols) if number not in jambs]


def _merged_into_gaps(symbols: Sequence[Symbol]) -> list[Symbol]:
    """The symbols, with those that stand in a bare gap made part of it.

    A gap gives an opening's width better than the leaves and panes that are drawn in it.
    """
    gaps = [symbol for symbol in symbols if not symbol.entities]
    drawn = [symbol for symbol in symbols if symbol.entities]
    if not gaps:
        return drawn
    spans = Segments.from_spans([gap.spans[0] for gap in gaps])
    fillings, rest = defaultdict(list), []
    for symbol in drawn:
        if (number := _gap_holding(symbol, spans)) is None:
            rest.append(symbol)
        else:
            fillings[number].append(symbol)
    for number, own in fillings.items():
        kind = "window" if all(symbol.kind == "window" for symbol in own) else gaps[number].kind
        entities = tuple(entity for symbol in own for entity in symbol.entities)
        details = (reduce(combined, _along(gaps[number], own), gaps[number].opening(0)),)
        leaves = tuple(stroke for symbol in own for stroke in symbol.leaves)
        gaps[number] = replace(
            gaps[number], kind=kind, entities=entities, details=details, leaves=leaves
        )
    return rest + gaps


def _along(gap: Symbol, symbols: Sequence[Symbol]) -> Iterator[Opening]:
    """The details of the symbols that stand in a gap, with "in" to the gap's left."""
    run = run_of(gap.opening(0))
    for symbol in (symbol for symbol in symbols if symbol.details):
        opening = min(symbol.details, key=lambda each: abs(unit(run_of(each) / run).imag))
        yield opening if (run_of(opening) / run).real > 0 else from_other_side(opening)


def _gap_holding(symbol: Symbol, gaps: Segments) -> int | None:
    """The nearest gap that one of a symbol's spans lies within."""
    for start, end in symbol.spans:
        near = gaps.near(np.array([(start + end) / 2]), GAP_REACH)[1]
        local = (np.array([[start], [end]]) - gaps.starts[near]) / gaps.directions[near]
        lengths = gaps.lengths[near]
        within = ((local.real > -GAP_OVERHANG) & (local.real < lengths + GAP_OVERHANG)).all(0)
        within &= abs(local.real.mean(0) / lengths - 0.5) < 0.5
        if symbol.details:  # a door in the next wall may lie near the gap too
            within &= abs(local[1] - local[0]) < 2 * abs((local[1] - local[0]).real)
        if within.any():
            return int(near[within][abs(local.imag[:, within]).sum(0).argmin()])
    return None


def find_seats(
    symbols: Sequence[Symbol], shapes: np.ndarray, owners: Mapping[str, int]
) -> list[list[Seat]]:
    """The possible seats of each symbol among these polygons, best first.

    `owners` gives entities' rooms from an earlier run, and a seat in that room comes first.
    """
    seats: list[list[Seat]] = [[] for _ in symbols]
    if not symbols or not len(shapes):
        return seats
    numbers = np.array([number for number, symbol in enumerate(symbols) for _ in symbol.spans])
    spans = np.array([span for symbol in symbols for span in symbol.spans])
    rings = shapely.boundary(shapes)
    span, room = shapely.STRtree(rings).query(as_shapes(spans.mean(1)), "dwithin", WALL_REACH)
    # Feet are dropped from just inside the ends, so that one at a corner stays on its own wall.
    along = (spans[:, 1] - spans[:, 0])[span]
    probes = spans[span, :1] + along[:, None] * [0.25, 0.75]
    drops = shapely.shortest_line(rings[room, None], as_shapes(probes))
    feet = as_complex(shapely.get_coordinates(drops)[::2]).reshape(-1, 2)
    chord = 2 * (feet[:, 1] - feet[:, 0])
    distances = abs(feet - probes).max(1)
    lies_along = (abs(chord - along) < SEAT_MISMATCH * abs(along)) & (abs(chord) > NARROWEST_SEAT)
    # Of a swing's two radii, one that stands clear of the wall inside the room is the open leaf.
    has_two_radii = np.array([symbol.has_swing and len(symbol.spans) > 1 for symbol in symbols])
    is_leaf = has_two_radii[numbers[span]] & (distances > LEAF_CLEARANCE)
    is_leaf[is_leaf] = shapely.contains(shapes[room[is_leaf]], as_shapes(probes[is_leaf, 1]))
    costs = np.where(is_leaf, distances + WALL_REACH, distances)
    # In a corner both radii lie along walls, and then only a jamb tells the door from its leaf.
    is_unlikely = [s.likeliest not in (None, n) for s in symbols for n in range(len(s.spans))]
    costs += LEAF_CLEARANCE * np.array(is_unlikely)[span]
    fitting = np.flatnonzero(lies_along & (distances <= WALL_REACH))
    starts, ends = (feet[fitting].mean(1) + side * chord[fitting] for side in (-0.5, 0.5))
    on_left = (inward_normals(starts, ends, shapes[room[fitting]]) / (ends - starts)).imag > 0
    drawn = [symbol.opening(n) for symbol in symbols for n in range(len(symbol.spans))]
    for index, start, end, is_left in zip(fitting, starts, ends, on_left, strict=True):
        opening = with_ends(drawn[span[index]], start, end)
        opening = opening if is_left else from_other_side(opening)
        seats[numbers[span[index]]].append(Seat(int(room[index]), costs[index], opening, is_left))
    for symbol, own in zip(symbols, seats, strict=True):
        owner = owners.get(symbol.entity or symbol.beside)
        own.sort(key=lambda seat: (seat.room != owner, seat.distance))
    return seats


def inward_normals(starts: np.ndarray, ends: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """For each stretch of a polygon's boundary, the unit vector that points into that polygon."""
    middles, lefts = (starts + ends) / 2, 1j * unit(ends - starts)
    left, right = (
        shapely.distance(shapes, as_shapes(middles + side * SIDE_PROBE * lefts)) for side in (1, -1)
    )
    return np.where(left <= right, lefts, -lefts)


def merge_openings(openings: Sequence[Opening]) -> tuple[Opening, ...]:
    """The openings, with one for several that cover much the same stretch, as panes do."""
    kept: dict[int, Opening] = {}
    widths = [round(math.dist(opening.start, opening.end), 6) for opening in openings]
    for number in sorted(range(len(openings)), key=lambda number: -widths[number]):
        for index, wider in kept.items():
            if union := _union(wider, openings[number], widths[number]):
                kept[index] = union
                break
        else:
            kept[number] = openings[number]
    return tuple(kept[number] for number in sorted(kept))


def _union(wider: Opening, other: Opening, other_width: float) -> Opening | None:
    """One opening that covers both, if they are of a kind and mostly overlap."""
    start, length = complex(*wider.start), math.dist(wider.start, wider.end)
    along = (complex(*wider.end) - start) / length
    one, two = ((complex(*end) - start) / along for end in (other.start, other.end))
    low, high = sorted((one.real, two.real))
    are_alike = (other.kind == "window") == (wider.kind == "window")
    are_in_line = max(abs(one.imag), abs(two.imag)) < SAME_WALL
    overlap = min(high, length) - max(low, 0)
    if not (are_alike and are_in_line and overlap > MIN_OVERLAP * other_width):
        return None
    ends = start + along * min(low, 0), start + along * max(high, length)
    union = combined(with_ends(wider, *ends), other)
    return replace(union, kind="door") if other.kind == "door" else union


def with_openings_in_order(piece: Piece) -> Piece:
    """The piece with its openings listed counter-clockwise from its first corner."""
    ring = shapely.LinearRing(piece.outline)

    def distance(opening: Opening) -> float:
        return ring.project(shapely.LineString([opening.start, opening.end]).centroid)

    return replace(piece, openings=tuple(sorted(piece.openings, key=distance)))
