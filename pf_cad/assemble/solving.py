"""The steps that every solver built on this toolkit shares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely
import shapely.affinity

from pf_cad.assemble.conclusion import PARKING_GAP, find_joints
from pf_cad.assemble.duplicates import setting_duplicates_aside
from pf_cad.assemble.puzzle import Puzzle
from pf_cad.errors import InputError
from pf_cad.geometry import polygon
from pf_cad.limits import MOST_LOOSE_OPENINGS, MOST_LOOSE_ROOMS
from pf_cad.model import Arrangement, Note, Pose, Survey, as_drawn
from pf_cad.shapes import WINDOW


def solve_storeys(
    survey: Survey, solve: Callable[[Puzzle], list[Arrangement]]
) -> list[Arrangement]:
    """Give `solve` each storey that has anything to solve. Storeys are never joined."""
    storeys = list(dict.fromkeys(piece.storey for piece in survey.pieces))
    if len(storeys) == 1:
        return _solve_storey(survey, solve)
    parts = [
        replace(survey, pieces=tuple(p for p in survey.pieces if p.storey == s)) for s in storeys
    ]
    solved = [_solve_storey(part, solve)[0] for part in parts]
    placements = {p.piece: p for each in _side_by_side(parts, solved) for p in each.placements}
    joints = tuple(joint for each in solved for joint in each.joints)
    notes = tuple(dict.fromkeys(note for each in solved for note in each.notes))
    return [Arrangement(tuple(placements[piece.id] for piece in survey.pieces), joints, notes)]


def _solve_storey(
    survey: Survey, solve: Callable[[Puzzle], list[Arrangement]]
) -> list[Arrangement]:
    puzzle = Puzzle.of(survey)
    if puzzle.size > 1 and (
        puzzle.size > MOST_LOOSE_ROOMS or len(puzzle.openings) > MOST_LOOSE_OPENINGS
    ):
        raise InputError(
            f"has {puzzle.size} loose rooms with {len(puzzle.openings)} openings, and the limits "
            f"are {MOST_LOOSE_ROOMS} and {MOST_LOOSE_OPENINGS}; split the job"
        )
    unused = sorted({constraint.kind for constraint in survey.constraints} - {"pin"})
    notes = tuple(Note("unused-hint", f"'{kind}' hints are not applied", True) for kind in unused)
    if puzzle.size == 1:
        joints = find_joints(survey.pieces, [Pose()] * len(survey.pieces))
        return [replace(as_drawn(survey), joints=joints, notes=notes)]
    if len(set(puzzle.opening_bodies[puzzle.bodies.opening_kind != WINDOW])) < 2:
        cure = "draw each door as a line along its wall, on a layer named DOORS, in both rooms"
        note = Note("no-doors", f"no doors could join the rooms, so nothing moved; {cure}", True)
        note = replace(note, pieces=tuple(piece.id for piece in survey.pieces))
        return [replace(as_drawn(survey, confidence=0.0), notes=(*notes, note))]
    return [
        replace(each, notes=notes + each.notes) for each in setting_duplicates_aside(puzzle, solve)
    ]


def _side_by_side(parts: list[Survey], solved: list[Arrangement]) -> list[Arrangement]:
    """Shift each storey that was rearranged, if it came to lie on another."""
    boxes = [
        shapely.box(*shapely.total_bounds([polygon(piece) for piece in each.placed(part)]))
        for part, each in zip(parts, solved, strict=True)
    ]
    result = []
    for number, each in enumerate(solved):
        # Storeys of one file were drawn as the user wants them. Those of two only share an origin.
        stayed = any(placement.pose == Pose() for placement in each.placements)
        shares_file = any(p.source == parts[0].pieces[0].source for p in parts[number].pieces)
        anchored = parts[number].pinned or (stayed and shares_file)
        if not anchored and np.sum(shapely.intersects(boxes[number], boxes)) > 1:
            shift = Pose(x=shapely.total_bounds(boxes)[2] + PARKING_GAP - boxes[number].bounds[0])
            boxes[number] = shapely.affinity.translate(boxes[number], shift.x)
            moved = (replace(p, pose=p.pose.then(shift)) for p in each.placements)
            each = replace(each, placements=tuple(moved))
        result.append(each)
    return result
