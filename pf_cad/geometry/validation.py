"""Plausibility checks on rooms, which catch what was most likely misread or mistyped."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import shapely

from pf_cad.geometry import as_complex, polygon
from pf_cad.model import Note, Piece, Survey, note_on

CODE = "absurd"
LONGEST_WALL = 250.0  # metres; a warehouse or an airport's pier stays under it
SMALLEST_ROOM = 0.15  # square metres
MIN_USUAL_DOOR, MAX_USUAL_DOOR = 0.45, 1.5  # metres
MIN_DOORS_TO_JUDGE = 3
# The most doors and the largest area, in square metres, that a room of each type can have.
PRIVATE_ROOMS = {"bedroom": (10, 150.0), "bathroom": (8, 150.0), "closet": (10, 150.0)}
SAME_ROOM = 0.8  # the share of their area that two versions of a room have in common
SHARED_SANITARY = 60.0  # square metres, past which a washroom has a door for each cubicle
PERIMETER_SLACK = 0.05  # metres by which a room may reach out of a perimeter
APART = 0.9  # rooms lie side by side if their union has this share of their total area


def implausibility_notes(survey: Survey) -> Iterator[Note]:
    """A note that asks for review, for each room or size that cannot be as it was read."""
    if survey.kind != "room":
        return
    shapes = np.array([polygon(piece) for piece in survey.pieces])
    for piece, area in zip(survey.pieces, shapely.area(shapes).tolist(), strict=True):
        if fault := _fault_of(piece, area):
            yield note_on([piece], CODE, f"{fault}; check its outline and the units")
    for piece in _holding_the_rest(survey.pieces, shapes):
        yield note_on([piece], CODE, "holds all the other rooms, so it may be a perimeter")
    widths = [
        math.dist(opening.start, opening.end)
        for piece in survey.pieces
        for opening in piece.openings
        if opening.kind == "door"
    ]
    if len(widths) >= MIN_DOORS_TO_JUDGE:
        # Double, sliding and garage doors are wide, and hatches narrow, but never nearly all.
        narrow, wide = np.quantile(widths, [0.05, 0.95], method="nearest")
        if wide < MIN_USUAL_DOOR or narrow > MAX_USUAL_DOOR:
            cause = f"the usual door is {np.median(widths):.2f} m wide; check the units"
            yield Note(CODE, cause, review=True)


def duplicate_file_notes(survey: Survey) -> Iterator[Note]:
    """Notes on rooms whose files look like two versions, as `Hall` and `Hall corrected` do."""
    if len(survey.sources) < 2:
        return
    by_stem = defaultdict(list)
    for piece in survey.pieces:
        by_stem[survey.sources[piece.source].path.stem.casefold()].append(piece)
    for stem, pieces in by_stem.items():
        # A plain number tells two rooms apart: `Bedroom` and `Bedroom 2`.
        suffix_starts = (m.start() for m in re.finditer(r"[ _-]*\(\d+\)$|[ _-]+[^\W\d_]", stem))
        originals = [piece for start in suffix_starts for piece in by_stem.get(stem[:start], ())]
        for original, piece in product(originals, pieces):
            one, other = polygon(original), polygon(piece)
            is_alike = one.intersection(other).area > SAME_ROOM * max(one.area, other.area)
            if is_alike and original.storey == piece.storey:
                cause = "may be two versions of one room; take the older file out of the job"
                yield note_on([original, piece], "duplicate", cause)


def _fault_of(piece: Piece, area: float) -> str | None:
    """What is implausible about a room, in words, or None."""
    corners = as_complex(piece.outline)
    longest = abs(corners - np.roll(corners, 1)).max()
    doors = sum(opening.kind == "door" for opening in piece.openings)
    most_doors, largest = PRIVATE_ROOMS.get(piece.type, (math.inf, math.inf))
    if longest > LONGEST_WALL:
        return f"has a wall of {longest:.0f} m"
    if area < SMALLEST_ROOM:
        return f"has an area of only {area:.2g} m²"
    if area > largest:
        return f"is a {piece.type} of {area:.0f} m²"
    if doors > most_doors and area < SHARED_SANITARY:
        return f"is a {piece.type} with {doors} doors"
    return None


def _holding_the_rest(pieces: Sequence[Piece], shapes: np.ndarray) -> Iterator[Piece]:
    """The rooms that contain all the others of their file and storey."""
    parts = defaultdict(list)
    for number, piece in enumerate(pieces):
        parts[piece.source, piece.storey].append(number)
    for own in (np.array(own) for own in parts.values() if len(own) > 2):
        largest = own[shapely.area(shapes[own]).argmax()]
        others = shapes[own[own != largest]]
        holds_all = shapes[largest].buffer(PERIMETER_SLACK).covers(others).all()
        # Loose rooms that were all drawn from one origin lie on each other too.
        if holds_all and shapely.union_all(others).area > APART * shapely.area(others).sum():
            yield pieces[largest]
