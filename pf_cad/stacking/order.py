"""The order of a building's storeys, their elevations and their titles."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from pf_cad.model import Piece, StoreyPlace
from pf_cad.recognise.vocabulary import storey_in
from pf_cad.stacking.config import STACKING

__all__ = ["title_of"]

LEAST_RISE, MOST_RISE = 1.0, 12.0  # metres; others were measured from different datums
UNNUMBERED = {"upper": 0.9, "attic": 1000.0}  # the ranks of storeys that have only a word
TITLES = {"-1": "Basement", "0": "Ground floor", "upper": "Upper floor", None: "Unnamed storey"}


def storeys_in_order(pieces: Sequence[Piece]) -> list[StoreyPlace]:
    """The storeys of some rooms from the lowest up, with their elevations but no poses.

    Measured heights decide if they tell all the storeys apart, and else the storeys' names do.
    """
    rooms = defaultdict[str | None, list[Piece]](list)
    for piece in pieces:
        rooms[piece.storey].append(piece)
    heights = {
        name: statistics.median(known)
        for name, own in rooms.items()
        if (known := [room.elevation for room in own if room.elevation is not None])
    }
    rises = [high - low for low, high in pairwise(sorted(heights.values()))]
    # A flat drawing lies at zero whether anyone measured that or not.
    is_known = len(heights) == len(rooms) and any(heights.values())
    if is_known and all(LEAST_RISE < rise < MOST_RISE for rise in rises):
        names = sorted(heights, key=heights.__getitem__)
        return [
            StoreyPlace(name, elevation=heights[name], is_elevation_measured=True) for name in names
        ]
    names = sorted(rooms, key=_rank)
    elevations = [0.0]
    for name in names[:-1]:
        ceilings = [room.height + STACKING.floor_depth for room in rooms[name] if room.height]
        elevations.append(elevations[-1] + statistics.median(ceilings or [STACKING.usual_rise]))
    ground = elevations[min(range(len(names)), key=lambda number: abs(_rank(names[number])))]
    return [
        StoreyPlace(name, elevation=each - ground)
        for name, each in zip(names, elevations, strict=True)
    ]


def title_of(storey: str | None) -> str:
    """A storey's name as the title of a drawing."""
    if storey is None or storey in TITLES:
        return TITLES[storey]
    return f"Floor {storey}" if _is_number(storey) else storey[0].upper() + storey[1:]


def _is_number(name: str) -> bool:
    return name.removeprefix("-").replace(".", "", 1).isdecimal()


def _rank(storey: str | None) -> float:
    """A storey's number. One with no name or number counts as just above the ground."""
    for name in (storey, storey and storey_in(storey)):
        if name and _is_number(name):
            return float(name)
        if name in UNNUMBERED:
            return UNNUMBERED[name]
    return 0.1
