"""A room that was measured twice must not become its own neighbour."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from pf_cad.assemble.puzzle import Puzzle
from pf_cad.geometry import fit_rigid, polygon
from pf_cad.model import Arrangement, Piece, note_on
from pf_cad.shapes import WINDOW, Shapes

SAME_ROOM = 0.25  # metres by which two measurements of one corner may differ


def setting_duplicates_aside(
    puzzle: Puzzle, solve: Callable[[Puzzle], list[Arrangement]]
) -> list[Arrangement]:
    """Twins that each find a place are two rooms. Those that do not are reported."""
    ranked, pieces = solve(puzzle), puzzle.survey.pieces
    joined = {frozenset((joint.first.piece, joint.second.piece)) for joint in ranked[0].joints}
    troubled = {piece for note in ranked[0].notes if note.review for piece in note.pieces}
    notes, repeats = [], set()
    for first, second in _twins(puzzle):
        ids = frozenset((first.id, second.id))
        suspect = ids in joined or _coincide(first, second)
        if suspect or ids & troubled:
            notes.append(note_on([first, second], "duplicate", "may be one room, measured twice"))
        if suspect:
            repeats.add((first if second.group or second.id in puzzle.survey.pinned else second).id)
    if repeats:
        rest = tuple(replace(p, openings=()) if p.id in repeats else p for p in pieces)
        ranked = solve(Puzzle.of(replace(puzzle.survey, pieces=rest)))
    return [replace(each, notes=(*each.notes, *notes)) for each in ranked]


def _twins(puzzle: Puzzle) -> list[tuple[Piece, Piece]]:
    shapes, pieces, alike = puzzle.shapes, puzzle.survey.pieces, defaultdict(list)
    for number in range(len(pieces)):
        if shapes.door_counts[number]:
            alike[shapes.corner_counts[number], shapes.door_counts[number]].append(number)
    return [
        (pieces[one], pieces[other])
        for numbers in alike.values()
        for one, other in combinations(numbers, 2)
        if puzzle.piece_bodies[one] != puzzle.piece_bodies[other]
        and len({pieces[one].type, pieces[other].type} - {"other"}) < 2
        and abs(shapes.areas[one] ** 0.5 - shapes.areas[other] ** 0.5) < 2 * SAME_ROOM
        and _congruent(shapes, one, other)
    ]


def _congruent(shapes: Shapes, one: int, other: int) -> bool:
    corners, other_corners = (shapes.corners[shapes.corner_pieces == n] for n in (one, other))
    doors, other_doors = (
        shapes.opening_centres[(shapes.opening_pieces == n) & (shapes.opening_kinds != WINDOW)]
        for n in (one, other)
    )
    tolerance = min(SAME_ROOM, 0.08 * shapes.areas[one] ** 0.5)  # small rooms all look alike
    for start in range(len(corners)):
        target = np.roll(other_corners, start)
        turn, shift = fit_rigid(corners, target)
        door_misses = abs((doors * turn + shift)[:, None] - other_doors).min(1)
        if max(abs(corners * turn + shift - target).max(), door_misses.max()) < tolerance:
            return True
    return False


def _coincide(first: Piece, second: Piece) -> bool:
    """Whether one file draws them in one place. Separate files often start at one origin."""
    one, other = polygon(first), polygon(second)
    return first.source == second.source and one.intersection(other).area > 0.8 * one.area
