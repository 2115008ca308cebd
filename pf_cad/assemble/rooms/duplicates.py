"""Finding a room that was measured twice, so that it does not become its own neighbour."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from pf_cad.assemble.rooms.clues.doors import flat_of
from pf_cad.assemble.rooms.config import PROBLEM
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.geometry import fit_rigid, polygon
from pf_cad.geometry.packed import WINDOW, Shapes
from pf_cad.model import Arrangement, Piece, note_on
from pf_cad.parking import with_rest_parked

SAME_PLACE = 2.0  # metres; on a large floor, only twins that are drawn on each other matter


def solve_without_duplicates(
    puzzle: Puzzle, solve: Callable[[Puzzle], list[Arrangement]]
) -> list[Arrangement]:
    """Solve a puzzle and, if it turns out to hold a room twice, solve it again without the copy.

    Congruent rooms that each find a place are two rooms. Of those that do not, one is parked.
    """
    ranked, survey = solve(puzzle), puzzle.survey
    best, fixed = ranked[0], survey.pinned | {piece.id for piece in survey.pieces if piece.group}
    fixed |= {piece for hint in survey.constraints for piece in hint.pieces}
    neighbours = defaultdict(set)  # through doors
    for joint in best.joints:
        if joint.kind != "wall":
            neighbours[joint.first.piece].add(joint.second.piece)
            neighbours[joint.second.piece].add(joint.first.piece)
    troubled = {piece for note in best.notes if note.review for piece in note.pieces}
    loose = {p for note in best.notes if note.code in ("by-walls", "parked") for p in note.pieces}
    notes, repeats = [], set[str]()
    for first, second in _twins(puzzle):
        ids = frozenset((first.id, second.id))
        if any(ids == set(hint.pieces) for hint in survey.constraints):
            continue
        # A copy has nowhere to go but its original's spare door. Where other doors are lost too,
        # a twin without one is just another such room. A large floor is full of true twins.
        hangs_on_twin = any(neighbours[piece] == ids - {piece} for piece in ids)
        is_spare = puzzle.setting != "large" and (hangs_on_twin or (loose and loose <= ids))
        suspect = is_spare or _coincide(first, second)
        if suspect or (ids & troubled and puzzle.setting != "large"):
            notes.append(note_on([first, second], "duplicate", "may be one room, measured twice"))
        if suspect and ids - fixed and not ids & repeats:
            repeats.add(first.id if second.id in fixed else second.id)
    if repeats:
        rest = survey.part([piece for piece in survey.pieces if piece.id not in repeats])
        ranked = [with_rest_parked(each, rest, survey) for each in solve(Puzzle.of(rest))]
    return [replace(each, notes=(*each.notes, *notes)) for each in ranked]


def _twins(puzzle: Puzzle) -> list[tuple[Piece, Piece]]:
    """The pairs of rooms that have the same outline and doors, to within measuring errors."""
    shapes, pieces, centres = puzzle.shapes, puzzle.survey.pieces, puzzle.shapes.centres
    alike = defaultdict(list)
    for number in range(len(pieces)):
        if shapes.door_counts[number]:
            alike[shapes.corner_counts[number], shapes.door_counts[number]].append(number)
    return [
        (pieces[one], pieces[other])
        for numbers in alike.values()
        for one, other in combinations(numbers, 2)
        if puzzle.piece_bodies[one] != puzzle.piece_bodies[other]
        and len({pieces[one].type, pieces[other].type} - {"other"}) < 2
        and len({flat_of(pieces[one]), flat_of(pieces[other])} - {""}) < 2
        and abs(shapes.areas[one] ** 0.5 - shapes.areas[other] ** 0.5) < 2 * PROBLEM.same_room
        and (puzzle.setting != "large" or abs(centres[one] - centres[other]) < SAME_PLACE)
        and _congruent(shapes, one, other)
    ]


def _congruent(shapes: Shapes, one: int, other: int) -> bool:
    corners, other_corners = (shapes.corners[shapes.corner_pieces == n] for n in (one, other))
    doors, other_doors = (
        shapes.opening_centres[(shapes.opening_pieces == n) & (shapes.opening_kinds != WINDOW)]
        for n in (one, other)
    )
    tolerance = min(PROBLEM.same_room, PROBLEM.same_room_share * shapes.areas[one] ** 0.5)
    for start in range(len(corners)):
        target = np.roll(other_corners, start)
        turn, shift = fit_rigid(corners, target)
        door_errors = abs((doors * turn + shift)[:, None] - other_doors).min(1)
        if max(abs(corners * turn + shift - target).max(), door_errors.max()) < tolerance:
            return True
    return False


def _coincide(first: Piece, second: Piece) -> bool:
    """Whether one file draws them in one place. Separate files often start at one origin."""
    one, other = polygon(first), polygon(second)
    return first.source == second.source and one.intersection(other).area > 0.8 * one.area
