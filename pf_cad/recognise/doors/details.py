"""Carrying an opening's details, such as its hinge and swing, from one drawing of it to another.

An opening that is in no room yet swings "in" to its left, seen from its start.
"""

from collections.abc import Sequence
from dataclasses import replace

import shapely

from pf_cad.geometry import as_point
from pf_cad.geometry.packed import facing_openings, shapes_of
from pf_cad.model import Hinge, Opening, Piece, Swing

SAME_PLACE = 0.05  # metres, between the middles of an opening and of its copy in a memo

OTHER_END: dict[Hinge, Hinge] = {"start": "end", "end": "start"}
OTHER_SIDE: dict[Swing, Swing] = {"in": "out", "out": "in"}


def run_of(opening: Opening) -> complex:
    """The vector from an opening's start to its end."""
    return complex(*opening.end) - complex(*opening.start)


def with_ends(opening: Opening, start: complex, end: complex) -> Opening:
    """The opening between other ends, which may come in either order, with its hinge in place."""
    hinge = opening.hinge
    if hinge and ((end - start) * run_of(opening).conjugate()).real < 0:
        hinge = OTHER_END.get(hinge, hinge)
    return replace(opening, start=as_point(start), end=as_point(end), hinge=hinge)


def from_other_side(opening: Opening) -> Opening:
    """The opening as the room behind it has it: what swings into one swings out of the other."""
    if opening.swing not in OTHER_SIDE:
        return opening
    return replace(opening, swing=OTHER_SIDE[opening.swing])


def filled_from(opening: Opening, other: Opening) -> Opening:
    """The opening, with whatever it lacks taken from another record of it in the same room."""
    other = with_ends(other, complex(*opening.start), complex(*opening.end))
    return replace(
        opening,
        hinge=opening.hinge or other.hinge,
        swing=opening.swing or other.swing,
        reveal=other.reveal if opening.reveal is None else opening.reveal,
        sill=other.sill if opening.sill is None else opening.sill,
        head=other.head if opening.head is None else opening.head,
        number=opening.number or other.number,
    )


def combined(opening: Opening, other: Opening) -> Opening:
    """As `filled_from`, for two symbols that may each be one leaf, or one way that a leaf opens."""
    other = with_ends(other, complex(*opening.start), complex(*opening.end))
    opening = filled_from(opening, other)
    if other.hinge and other.hinge != opening.hinge:
        opening = replace(opening, hinge="both")
    if {opening.swing, other.swing} in ({"in", "out"}, {"in", "both"}, {"out", "both"}):
        opening = replace(opening, swing="both")
    return opening


def with_both_sides_alike(pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces, where the two sides of a door within one group share what either has recorded."""
    if not any(piece.group for piece in pieces):
        return list(pieces)
    sides = [(piece.group, opening) for piece in pieces for opening in piece.openings]
    openings = [opening for _, opening in sides]
    for one, other in enumerate(facing_openings(shapes_of(pieces)).tolist()):
        if other >= 0 and sides[one][0] and sides[one][0] == sides[other][0]:
            openings[one] = filled_from(sides[one][1], from_other_side(sides[other][1]))
    rest = iter(openings)
    return [replace(p, openings=tuple(next(rest) for _ in p.openings)) for p in pieces]


def with_stored_details(piece: Piece) -> Piece:
    """The piece with the details that an output stored, for each part that is where it was."""
    if not piece.memo or not (piece.memo.details or piece.memo.walls):
        return piece
    stored = replace(piece, openings=piece.memo.details, walls=piece.memo.walls)
    stored, outline = stored.moved(piece.own_frame.inverse()), shapely.LinearRing(piece.outline)
    walls = (
        w
        for w in stored.walls
        if outline.distance(shapely.points([w.start, w.end])).max() < SAME_PLACE
    )

    def restored(opening: Opening) -> Opening:
        for each in stored.openings:
            if each.kind == opening.kind and abs(_middle(each) - _middle(opening)) < SAME_PLACE:
                return filled_from(opening, each)
        return opening

    return replace(
        piece, openings=tuple(map(restored, piece.openings)), walls=piece.walls or tuple(walls)
    )


def _middle(opening: Opening) -> complex:
    return complex(*opening.start) + run_of(opening) / 2
