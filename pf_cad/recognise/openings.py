"""Putting door and window symbols on the walls of rooms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs, as_point
from pf_cad.model import Opening
from pf_cad.recognise.symbols import Symbol

REACH = 0.55  # metres from a wall's face to a symbol in, or on the far side of, that wall
NARROWEST = 0.04


class Seat(NamedTuple):
    """A room's wall that a symbol lies along."""

    room: int
    distance: float
    opening: Opening


def find_seats(
    symbols: Sequence[Symbol], shapes: Sequence[shapely.Polygon], owners: Mapping[str, int]
) -> list[list[Seat]]:
    """For each symbol its possible seats, best first. `owners` settles near ties."""
    seats: list[list[Seat]] = [[] for _ in symbols]
    if not symbols:
        return seats
    numbers = np.array([number for number, symbol in enumerate(symbols) for _ in symbol.spans])
    spans = np.array([span for symbol in symbols for span in symbol.spans])
    rings = shapely.get_exterior_ring(shapes)
    span, room = shapely.STRtree(rings).query(
        shapely.points(as_pairs(spans.mean(1))), "dwithin", REACH
    )
    # Feet are dropped from just inside the ends, so that one at a corner stays on its own wall.
    along = (spans[:, 1] - spans[:, 0])[span]
    probes = spans[span, :1] + along[:, None] * [0.25, 0.75]
    drops = shapely.shortest_line(rings[room, None], shapely.points(as_pairs(probes)))
    feet = as_complex(shapely.get_coordinates(drops)[::2]).reshape(-1, 2)
    chord, distances = 2 * (feet[:, 1] - feet[:, 0]), abs(feet - probes).max(1)
    lies_along = (abs(chord - along) < 0.3 * abs(along)) & (abs(chord) > NARROWEST)
    for index in np.flatnonzero(lies_along & (distances <= REACH)):
        number, middle = numbers[span[index]], feet[index].mean()
        ends = as_point(middle - chord[index] / 2), as_point(middle + chord[index] / 2)
        seats[number].append(
            Seat(int(room[index]), distances[index], Opening(symbols[number].kind, *ends))
        )
    for symbol, own in zip(symbols, seats, strict=True):
        own.sort(key=lambda seat: seat.distance - 0.1 * (owners.get(symbol.entity) == seat.room))
    return seats


def merged(openings: Sequence[Opening]) -> tuple[Opening, ...]:
    """One opening where several symbols, such as a window's three lines, cover the same stretch."""
    kept: list[tuple[int, complex, complex]] = []
    spans = [(number, complex(*o.start), complex(*o.end)) for number, o in enumerate(openings)]
    for number, start, end in sorted(spans, key=lambda span: -round(abs(span[2] - span[1]), 6)):
        width, is_window = abs(end - start), openings[number].kind == "window"
        for other, other_start, other_end in kept:
            length = abs(other_end - other_start)
            seen = (np.array([start, end]) - other_start) * length / (other_end - other_start)
            covered = min(seen.real.max(), length) - max(seen.real.min(), 0)
            alike = is_window == (openings[other].kind == "window")
            if alike and abs(seen.imag).max() < 0.05 and covered > 0.8 * width:
                break
        else:
            kept.append((number, start, end))
    return tuple(openings[number] for number, _, _ in sorted(kept, key=lambda span: span[0]))
