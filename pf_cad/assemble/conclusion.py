"""From ranked layouts to arrangements: poses, joints, confidence and doubts."""

import numpy as np

from pf_cad.assemble.adjust import adjust, straighten
from pf_cad.assemble.confidence import Field, Verdict
from pf_cad.assemble.doubts import doubts
from pf_cad.assemble.meetings import find_joints
from pf_cad.assemble.placing import body_poses
from pf_cad.assemble.puzzle import Layout
from pf_cad.assemble.score import Candidate, Scorer
from pf_cad.model import Arrangement, Placement

NO_EVIDENCE = 0.12  # a confidence; a room that no door joins is better parked than put there


def conclude(
    scorer: Scorer, ranked: list[Candidate], count: int = 1, polish: bool = True
) -> list[Arrangement]:
    """The best arrangement, and others that really differ, up to `count` in all."""
    field, arrangements = Field(scorer, ranked), []
    for number in field.choose(count):
        candidate, verdict = field.candidates[number], field.verdict(number)
        layout = candidate.layout
        if polish:
            layout = adjust(scorer, straighten(scorer, _without_strays(scorer, candidate, verdict)))
        arrangements.append(_arrangement(scorer, layout, verdict))
    return arrangements


def _without_strays(scorer: Scorer, candidate: Candidate, verdict: Verdict) -> Layout:
    """Any room fits somewhere against an outer wall, which is no evidence that it belongs."""
    puzzle, layout, parts = scorer.puzzle, candidate.layout, scorer.parts(candidate.mates)
    if puzzle.setting == "doorless" and not puzzle.root_stays:
        return layout
    stray = (np.bincount(parts)[parts] == 1) & (verdict.rooms < NO_EVIDENCE)
    stray[puzzle.root] = False
    own_islands = layout.islands.max() + np.cumsum(stray)
    return layout._replace(islands=np.where(stray, own_islands, layout.islands))


def _arrangement(scorer: Scorer, layout: Layout, verdict: Verdict) -> Arrangement:
    puzzle, pieces = scorer.puzzle, scorer.puzzle.survey.pieces
    of_bodies, confidence = body_poses(puzzle, layout), verdict.rooms * puzzle.main_island(layout)
    if puzzle.root_stays:
        confidence[puzzle.root] = 1
    poses = [of_bodies[body] for body in puzzle.piece_bodies]
    placements = tuple(
        Placement(piece.id, pose, float(confidence[body]))
        for piece, pose, body in zip(pieces, poses, puzzle.piece_bodies, strict=True)
    )
    notes = doubts(scorer, layout, verdict._replace(rooms=confidence))
    return Arrangement(placements, find_joints(pieces, poses), tuple(notes), verdict.plan)
