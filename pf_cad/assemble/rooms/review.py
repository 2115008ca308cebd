"""From ranked layouts to arrangements: poses, joints, confidence and doubts."""

from dataclasses import replace

import numpy as np

from pf_cad.assemble.common.confidence import Verdict
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.common.result import body_poses
from pf_cad.assemble.rooms.adjust import (
    adjust,
    measured_misses,
    straighten,
    with_found_thickness,
)
from pf_cad.assemble.rooms.confidence import RoomConfidence
from pf_cad.assemble.rooms.doubts import doubts
from pf_cad.assemble.rooms.earlier import held_in_place
from pf_cad.assemble.rooms.questions import questions
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.meetings import find_joints
from pf_cad.model import Arrangement, Placement

NO_EVIDENCE = 0.12  # a confidence; a room that no door joins is better parked than put there
OUTBUILDING = 0.6  # the same beside a plan that is finished, where it may well stand apart
CLOSE_ENOUGH = 0.01  # metres, to a measured length


def conclude(
    scorer: Scorer, ranked: list[Candidate], count: int = 1, polish: bool = True
) -> list[Arrangement]:
    """The best arrangement, and others that really differ, up to `count` in all."""
    field = RoomConfidence(scorer, ranked)
    puzzle = scorer.puzzle
    arrangements = list[Arrangement]()
    for number in field.choose(count):
        candidate, verdict = field.candidates[number], field.verdict(number)
        layout, held = candidate.layout, field.staying[number].copy()
        if polish and not arrangements:  # in an alternative, every changed room is unlikely
            layout = _without_strays(scorer, candidate, verdict)
        held &= puzzle.main_component(layout)
        held[puzzle.root] |= puzzle.root_stays
        layout = held_in_place(puzzle, layout, held) if held.any() else layout
        if polish:
            layout, held = _polished(scorer, layout, held)
        arrangement = _arrangement(scorer, layout, held, verdict)
        if not arrangements:
            reasons = arrangement.doubts
            doubted = [piece.id in reasons for piece in puzzle.survey.pieces]
            asked = questions(field, number, np.bincount(puzzle.piece_bodies, doubted) > 0)
            arrangement = replace(arrangement, questions=asked)
        arrangements.append(arrangement)
    return arrangements


def _polished(scorer: Scorer, layout: Layout, held: np.ndarray) -> tuple[Layout, np.ndarray]:
    """Rooms that can stay do, unless a measured length needs them to give a little."""
    layout = adjust(scorer, straighten(scorer, layout, held), held)
    misses = [miss for *_, miss in measured_misses(scorer, layout)]
    if scorer.binding.thickness is not None:
        misses.append(with_found_thickness(scorer, layout).thickness - layout.thickness)
    if held.sum() > 1 and any(abs(miss) > CLOSE_ENOUGH for miss in misses):
        puzzle = scorer.puzzle
        anchor = puzzle.root if held[puzzle.root] else held.argmax()
        freed = adjust(scorer, layout, np.arange(puzzle.size) == anchor)
        held = held & (abs(freed.shifts - layout.shifts) < CLOSE_ENOUGH / 2)
        layout = adjust(scorer, held_in_place(puzzle, freed, held), held)
    return layout, held


def _without_strays(scorer: Scorer, candidate: Candidate, verdict: Verdict) -> Layout:
    """Any room fits somewhere against an outer wall, which is no evidence that it belongs."""
    puzzle = scorer.puzzle
    layout = candidate.layout
    parts = scorer.parts(candidate.mates)
    if puzzle.setting == "doorless" and not puzzle.root_stays:
        return layout
    is_finished = any(piece.group for piece in puzzle.survey.pieces)
    stray = verdict.rooms < (OUTBUILDING if is_finished else NO_EVIDENCE)
    stray &= (np.bincount(parts)[parts] == 1) & ~scorer.binding.hinted
    stray[puzzle.root] = False
    own_islands = layout.components.max() + np.cumsum(stray)
    return layout._replace(components=np.where(stray, own_islands, layout.components))


def _arrangement(scorer: Scorer, layout: Layout, held: np.ndarray, verdict: Verdict) -> Arrangement:
    puzzle, pieces = scorer.puzzle, scorer.puzzle.survey.pieces
    of_bodies = body_poses(puzzle, layout, held)
    confidence = verdict.rooms * puzzle.main_component(layout)
    if puzzle.root_stays:
        confidence[puzzle.root] = 1
    poses = [of_bodies[body] for body in puzzle.piece_bodies]
    placements = tuple(
        Placement(piece.id, pose, float(confidence[body]))
        for piece, pose, body in zip(pieces, poses, puzzle.piece_bodies, strict=True)
    )
    notes = doubts(scorer, layout, verdict._replace(rooms=confidence))
    return Arrangement(placements, find_joints(pieces, poses), tuple(notes), verdict.plan)
