"""Finding flights of stairs by their treads: like lines, side by side and a step apart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs, hull_of, ring_of
from pf_cad.model import Piece, Ring
from pf_cad.recognise.segments import PARALLEL, connected_labels
from pf_cad.recognise.sheet import Sheet

# In metres:
TREAD_LENGTHS = 0.55, 2.6
GOINGS = 0.19, 0.36  # from one tread to the next
SAME_TREAD = 0.04  # by which two treads may differ in length, or in their place along it
SHORTEST_FLIGHT = 0.9
FEWEST_TREADS = 5


def with_stairs(pieces: Sequence[Piece], sheet: Sheet, owners: Mapping[str, int]) -> list[Piece]:
    """The pieces, each with the flights that are drawn among its own entities."""
    rooms = np.array([owners.get(stroke.entity, -1) for stroke in sheet.drawing.strokes])
    lines = sheet.segments_of((rooms >= 0) & ~sheet.hidden & np.isin(sheet.roles, ("", "contents")))
    lines = lines.where((lines.lengths > TREAD_LENGTHS[0]) & (lines.lengths < TREAD_LENGTHS[1]))
    if len(lines) < FEWEST_TREADS:
        return list(pieces)
    one, other = KDTree(as_pairs(lines.middles)).query_pairs(GOINGS[1], output_type="ndarray").T
    apart = (lines.middles[other] - lines.middles[one]) / lines.directions[one]
    is_step = (abs(apart.imag) > GOINGS[0]) & (abs(apart.real) < SAME_TREAD)
    is_step &= abs(lines.lengths[one] - lines.lengths[other]) < SAME_TREAD
    is_step &= abs((lines.directions[other] / lines.directions[one]).imag) < PARALLEL
    labels = connected_labels(len(lines), one[is_step], other[is_step])
    flights: list[list[Ring]] = [[] for _ in pieces]
    for label in np.flatnonzero(np.bincount(labels) >= FEWEST_TREADS):
        treads = lines.where(labels == label)
        if np.ptp((treads.middles / treads.directions[0]).imag) > SHORTEST_FLIGHT:
            flights[rooms[treads.strokes[0]]].append(ring_of(hull_of(treads.tips).exterior))
    return [replace(piece, stairs=tuple(own)) for piece, own in zip(pieces, flights, strict=True)]
