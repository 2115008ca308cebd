"""Seating door and window symbols: projecting each on the wall of the room that it opens."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_shapes, polygon, unit
from pf_cad.model import Opening, Piece
from pf_cad.recognise.doors.details import combined, from_other_side, run_of, with_ends
from pf_cad.recognise.doors.symbols import Symbol, spans_of

# In metres:
WALL_REACH = 0.55  # from a wall's face to a symbol in, or on the far side of, that wall
NARROWEST_SEAT = 0.04
LEAF_CLEARANCE = 0.04  # from the wall, beyond which a swing's radius may be the open leaf
GAP_REACH, GAP_OVERHANG = 0.3, 0.2  # by which a symbol may lie beside its gap, and run past it
NARROWEST_ALONE = 0.5  # of a symbol that stands in no doorway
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
    """The symbols, less the lines that are only jambs, and the seats of each.

    `owners` and `storeys` give the rooms and the storeys of entities, as far as they are known.
    """
    symbols = _without_jambs([each for each in symbols if each.is_wide_enough])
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


def with_seated_openings(
    pieces: Sequence[Piece],
    symbols: Sequence[Symbol],
    seats: list[list[Seat]],
    are_outlines: Sequence[bool],
) -> list[Piece]:
    """The pieces with their symbols' openings. They come with the doorways that the network sees.

    A doorway gives an opening's width better than the leaves and panes that are drawn in it, so
    they only add their details, and their `seats` are then those that they add to. On an outline,
    which has no gaps, a symbol stands in place of the doorway.
    """
    seen = [list(piece.openings) for piece in pieces]
    drawn: list[list[Opening]] = [[] for _ in pieces]
    kinds = defaultdict(set)
    for symbol, own in zip(symbols, seats, strict=True):
        within = [
            (seat, n)
            for seat in own
            for n, each in enumerate(seen[seat.room])
            if _lies_in(seat.opening, each)
        ]
        within = [
            (seat, n) for seat, n in within if _are_parallel(seat.opening, within[0][0].opening)
        ]
        for seat, number in (each for each in within if not are_outlines[each[0].room]):
            seen[seat.room][number] = combined(seen[seat.room][number], seat.opening)
            if (
                symbol.details
                or symbol.kind == "window"
                or (symbol.is_line and _covers(seat.opening, seen[seat.room][number]))
            ):
                kinds[seat.room, number].add(symbol.kind)
        if within and not are_outlines[own[0].room]:
            own[:] = [seat for seat, _ in within]
        elif own and (are_outlines[own[0].room] or _stands_alone(symbol, own[0], seen)):
            drawn[own[0].room].append(own[0].opening)
        else:
            own[:] = own[:1]
    for (room, number), own_kinds in kinds.items():
        kind = next(kind for kind in ("door", "opening", "window") if kind in own_kinds)
        seen[room][number] = replace(seen[room][number], kind=kind)
    result = []
    for piece, doorways, own_drawn in zip(pieces, seen, drawn, strict=True):
        merged = merge_openings(own_drawn)
        rest = (each for each in doorways if not any(_lies_in(other, each) for other in merged))
        result.append(replace(piece, openings=(*merged, *rest)))
    return result


def _stands_alone(symbol: Symbol, seat: Seat, seen: Sequence[Sequence[Opening]]) -> bool:
    """Whether a symbol in no doorway is an opening all the same: wide, and not by another."""
    middle = sum(symbol.spans[0]) / 2
    is_by_another = any(
        abs(complex(*each.start) + run_of(each) / 2 - middle) < abs(run_of(each))
        for each in seen[seat.room]
    )
    return symbol.width > NARROWEST_ALONE and seat.distance < GAP_REACH and not is_by_another


def _are_parallel(opening: Opening, other: Opening) -> bool:
    return bool(abs(unit(run_of(opening) / run_of(other)).real) > 0.7)


def _covers(opening: Opening, other: Opening) -> bool:
    return abs(run_of(opening)) > 0.8 * abs(run_of(other))


def _lies_in(opening: Opening, doorway: Opening) -> bool:
    """Whether two openings of one room lie in one wall, and share much of the narrower."""
    run, start = run_of(doorway), complex(*doorway.start)
    one, other = (
        (complex(*end) - start) * run.conjugate() / abs(run) for end in (opening.start, opening.end)
    )
    low, high = sorted((one.real, other.real))
    shared = min(high, abs(run)) - max(low, 0)
    return abs(one.imag + other.imag) < 2 * GAP_REACH and shared > 0.4 * min(
        abs(other - one), abs(run)
    )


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
        owner = owners.get(symbol.entity)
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
