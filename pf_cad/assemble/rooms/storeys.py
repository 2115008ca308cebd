"""Splitting a survey of rooms into puzzles, and putting their arrangements together again."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
import shapely.affinity

from pf_cad.assemble.common.cholesky import one_blas_thread
from pf_cad.assemble.common.locks import solve_with_locks
from pf_cad.assemble.network.adjustment import adjusted
from pf_cad.assemble.rooms.buildings import other_buildings
from pf_cad.assemble.rooms.config import DRAGS, PROBLEM, REVIEW
from pf_cad.assemble.rooms.duplicates import solve_without_duplicates
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.errors import InputError
from pf_cad.geometry import polygon
from pf_cad.hints.checking import parts_of
from pf_cad.hooks import Budget
from pf_cad.limits import MOST_LOOSE_OPENINGS, MOST_LOOSE_ROOMS
from pf_cad.meetings import find_joints
from pf_cad.model import (
    SURE_CONFIDENCE,
    Arrangement,
    Piece,
    Placement,
    Pose,
    Survey,
    note_on,
)
from pf_cad.parking import PARKING_GAP
from pf_cad.stacking.building import floor_of, rooms_apart, stacked
from pf_cad.stacking.config import STACKING
from pf_cad.stacking.drawing import side_by_side
from pf_cad.stacking.floor import Floor
from pf_cad.stacking.order import storeys_in_order

Solve = Callable[[Puzzle, Budget], list[Arrangement]]

FAR = 20.0  # metres between two buildings, past which they no longer show on one sheet
SEPARATE = "no door or wall joins it to the rest, so it is arranged as a building of its own"


@one_blas_thread
def solve_storeys(
    survey: Survey,
    budget: Budget,
    solve: Callable[[Puzzle, Budget], list[Arrangement]],
    polish: bool = True,
) -> list[Arrangement]:
    """Arrange a survey of rooms, best first, by calling `solve` for each storey's puzzle.

    Storeys are solved from the lowest up, stacked, and drawn side by side. With `polish`, the whole
    building then has its network adjustment, which gives each room's accuracy.

    This also refuses a survey past the limits, sets aside a room that was measured twice, fits
    rough rooms round the measured ones, and solves each of several buildings on its own.
    """
    names = [storey.name for storey in storeys_in_order(survey.pieces)]
    parts = [survey.part([p for p in survey.pieces if p.storey == name]) for name in names]
    ranked: list[list[Arrangement]] = []
    for number, part in enumerate(parts):
        below = _support(parts[number - 1], ranked[-1][0]) if number else None
        solve_storey = partial(
            _solve_storey, budget=budget.part(number, len(parts)), solve=solve, below=below
        )
        ranked.append(solve_with_locks(part, partial(_solve_measured_first, solve=solve_storey)))
    return [
        _finished(survey, each, budget, polish, is_best=not number)
        for number, each in enumerate(_all_combined(survey, ranked, budget))
    ]


def _support(survey: Survey, plan: Arrangement) -> Floor | None:
    """An arranged storey as a guide to the one above, if it is likely enough to be right."""
    confidence = np.mean([placement.confidence for placement in plan.placements])
    return (
        floor_of(survey, plan, survey.pieces[0].storey)
        if confidence > STACKING.least_support
        else None
    )


def _finished(
    survey: Survey, plan: Arrangement, budget: Budget, polish: bool, is_best: bool
) -> Arrangement:
    """The plan with its storeys stacked, each building adjusted, and the storeys set out."""
    plan = stacked(survey, plan)
    apart = rooms_apart(plan)
    buildings: list[list[Piece]] = []
    for storey in plan.storeys:  # one that may lie otherwise must not pull at the one below
        rooms = [
            room for room in survey.pieces if room.storey == storey.name and room.id not in apart
        ]
        if buildings and storey.confidence >= SURE_CONFIDENCE:
            buildings[-1] += rooms
        else:
            buildings.append(rooms)
    parked = {room for note in plan.notes if note.code == "parked" for room in note.pieces}
    for note in plan.notes:
        if note.code == "separate-building":
            buildings.append([survey.piece(room) for room in note.pieces if room not in parked])
    # Blunders and the best measurement mean little while a large floor is still being sorted out.
    is_unsorted = len(survey.starts) > PROBLEM.largest_home and plan.confidence < DRAGS.sorted_out
    doubted = sum(each.confidence < 0.5 for each in plan.placements)
    is_unsorted |= doubted > max(len(plan.placements) / 2, PROBLEM.largest_home)
    for rooms in filter(None, buildings if polish else []):
        is_thorough = is_best and not is_unsorted and not budget.is_over()
        plan = adjusted(survey, plan, _measured(rooms, plan), budget.tolerance, is_thorough)
    return side_by_side(survey, plan) if len(plan.storeys) > 1 else plan


def _measured(rooms: list[Piece], plan: Arrangement) -> list[Piece]:
    """The rooms less those that were only estimated, if the others hold together without them."""
    kept = [room for room in rooms if (room.error or 0) < PROBLEM.rough_error]
    pairs = [(joint.first.piece, joint.second.piece) for joint in plan.joints]
    storeys = len({room.storey for room in rooms})
    return (
        kept if len(kept) > 1 and parts_of((room.id for room in kept), pairs) == storeys else rooms
    )


def _all_combined(
    survey: Survey, ranked: list[list[Arrangement]], budget: Budget, parts: Sequence[Survey] = ()
) -> list[Arrangement]:
    """The arrangements of a survey, best first, from those of its parts.

    If the `parts` are given, they are buildings of one storey, which must not lie on each other.
    """
    best = [each[0] for each in ranked]
    # An alternative changes one part.
    others = [(number, other) for number, each in enumerate(ranked) for other in each[1:]]
    others.sort(key=lambda pair: -pair[1].confidence / (best[pair[0]].confidence + 1e-9))
    choices = [best, *([*best[:number], other, *best[number + 1 :]] for number, other in others)]
    return [
        _combined(survey, _apart(parts, chosen) if parts else chosen)
        for chosen in choices[: budget.arrangements]
    ]


def _combined(survey: Survey, solved: list[Arrangement]) -> Arrangement:
    placements = {p.piece: p for each in solved for p in each.placements}
    return Arrangement(
        tuple(placements[piece.id] for piece in survey.pieces),
        tuple(joint for each in solved for joint in each.joints),
        tuple(dict.fromkeys(note for each in solved for note in each.notes)),
        math.prod(each.confidence for each in solved),
        tuple(question for each in solved for question in each.questions),
    )


def _solve_storey(
    survey: Survey, budget: Budget, solve: Solve, below: Floor | None = None
) -> list[Arrangement]:
    puzzle = Puzzle.of(survey)
    if puzzle.size > 1 and (
        puzzle.size > MOST_LOOSE_ROOMS or len(puzzle.openings) > MOST_LOOSE_OPENINGS
    ):
        raise InputError(
            f"has {puzzle.size} loose rooms with {len(puzzle.openings)} openings, and the limits "
            f"are {MOST_LOOSE_ROOMS} and {MOST_LOOSE_OPENINGS}; split the job"
        )

    def solve_or_keep(puzzle: Puzzle) -> list[Arrangement]:
        if puzzle.size > 1:
            return solve(replace(puzzle, below=below), budget)
        pose = puzzle.poses(puzzle.earlier.wanted)[0] if puzzle.earlier else Pose()
        placements = tuple(Placement(piece.id, pose, 1.0) for piece in puzzle.survey.pieces)
        return [Arrangement(placements, find_joints(puzzle.survey.pieces))]

    ranked = solve_without_duplicates(puzzle, solve_or_keep)
    if not (others := other_buildings(survey, ranked[0])):
        return ranked
    apart = {piece.id for building in others for piece in building}
    parts = list(map(survey.part, [[p for p in survey.pieces if p.id not in apart], *others]))
    if sum(len(part.constraints) for part in parts) != len(survey.constraints):
        return ranked  # a hint concerns several of them, and could not be kept
    effort = budget.effort * (DRAGS.second_effort if puzzle.is_resumed else 1)
    finished = replace(budget, effort=effort, on_progress=lambda share: None)
    solved = [_solve_storey(part, finished, solve) for part in parts]
    notes = [note_on(building, "separate-building", SEPARATE) for building in others]
    combined = _all_combined(survey, solved, budget, parts)
    return [replace(each, notes=(*each.notes, *notes)) for each in combined]


def _apart(parts: Sequence[Survey], solved: list[Arrangement]) -> list[Arrangement]:
    """Set each rearranged building beside the others, if it came to lie on one or far away."""
    boxes = [
        shapely.box(*shapely.total_bounds([polygon(piece) for piece in each.placed(part)]))
        for part, each in zip(parts, solved, strict=True)
    ]
    result = []
    for number, each in enumerate(solved):
        # Those of one file were drawn as the user wants them. Those of two only share an origin.
        stayed = any(placement.pose == Pose() for placement in each.placements)
        shares_file = any(p.source == parts[0].pieces[0].source for p in parts[number].pieces)
        sources = parts[number].sources
        registered = sources and all(sources[p.source].registered for p in parts[number].pieces)
        anchored = parts[number].pinned or (stayed and (shares_file or registered))
        anchored = anchored or any(hint.pose for hint in parts[number].constraints)
        is_far = number and not parts[number].starts and boxes[0].distance(boxes[number]) > FAR
        if not anchored and (is_far or np.sum(shapely.intersects(boxes[number], boxes)) > 1):
            boxes[number], shift = _beside(boxes[number], boxes[:number] + boxes[number + 1 :])
            moved = (replace(p, pose=p.pose.then(shift)) for p in each.placements)
            each = replace(each, placements=tuple(moved))
        result.append(each)
    return result


def _beside(box: shapely.Polygon, others: list[shapely.Polygon]) -> tuple[shapely.Polygon, Pose]:
    """A box in the first free place to the right of the first other, and the shift to there."""
    (left, bottom, _, _), under = box.bounds, others[:1]
    while under:
        right = float(shapely.total_bounds(under)[2])
        shift = Pose(right + PARKING_GAP - left, others[0].bounds[1] - bottom)
        moved = shapely.affinity.translate(box, shift.x, shift.y)
        under = [other for other in others if other.intersects(moved)]
    return moved, shift


def _solve_measured_first(
    survey: Survey, solve: Callable[[Survey], list[Arrangement]]
) -> list[Arrangement]:
    """Solve so that rooms that were only estimated, as from a picture, move no measured one.

    If the measured rooms go together on their own, the rough ones are only fitted round them.
    """
    rough = {piece.id for piece in survey.pieces if (piece.error or 0) >= PROBLEM.rough_error}
    if not rough:
        return solve(survey)
    measured = survey.part([piece for piece in survey.pieces if piece.id not in rough])
    is_hinted = survey.constraints or survey.starts
    first = solve(measured)[0] if len(measured.pieces) > 1 and not is_hinted else None
    if first is None or first.confidence < SURE_CONFIDENCE:
        return [_capped(each, rough) for each in solve(survey)]
    body = {p.id: replace(p, group=measured.pieces[0].id) for p in first.placed(measured)}
    settled = {each.piece: each for each in first.placements}

    def completed(second: Arrangement) -> Arrangement:
        placements = [
            Placement(each.piece, earlier.pose.then(each.pose), earlier.confidence)
            if (earlier := settled.get(each.piece))
            else each
            for each in second.placements
        ]
        joints = find_joints(survey.pieces, [each.pose for each in placements])
        notes = (*first.notes, *(note for note in second.notes if rough.intersection(note.pieces)))
        return _capped(Arrangement(tuple(placements), joints, notes, second.confidence), rough)

    return list(map(completed, solve(survey.part([body.get(p.id, p) for p in survey.pieces]))))


def _capped(arrangement: Arrangement, rough: set[str]) -> Arrangement:
    """The arrangement with an upper limit on the confidence in each rough room."""
    placements = (
        replace(each, confidence=min(each.confidence, REVIEW.rough_confidence))
        if each.piece in rough
        else each
        for each in arrangement.placements
    )
    return replace(arrangement, placements=tuple(placements))
