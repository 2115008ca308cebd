"""Solving with locks: the locked pieces are put in their places, and pinned there for a search."""

from collections.abc import Callable
from dataclasses import replace

from pf_cad.hints.ids import corners_of, doors_of
from pf_cad.hints.places import hinted_poses
from pf_cad.meetings import find_joints
from pf_cad.model import Answer, Arrangement, Constraint, Move, Pose, Question, Span, Survey


def solve_with_locks(
    survey: Survey, solve: Callable[[Survey], list[Arrangement]]
) -> list[Arrangement]:
    """The arrangements of a survey, by a `solve` that knows pins but no locks."""
    if not (locks := hinted_poses(survey, "lock")):
        return solve(survey)
    poses = {piece.id: locks.get(piece.id, Pose()) for piece in survey.pieces}
    hints = [h.moved(poses) for h in survey.constraints if not (h.pose and h.pieces[0] in locks)]
    pinned = replace(
        survey,
        pieces=tuple(p.moved(locks[p.id]) if p.id in locks else p for p in survey.pieces),
        constraints=(*hints, *(Constraint("pin", (name,)) for name in locks)),
    )
    originals: dict[Span, Span] = {}
    for name in locks:
        for parts in (doors_of, corners_of):
            moved, drawn = (parts(each.piece(name)).values() for each in (pinned, survey))
            originals |= zip(moved, drawn, strict=True)

    def restated(answer: Answer) -> Answer:
        spans = tuple(originals.get(span, span) for span in answer.hint.spans)
        moves = (
            Move(m.piece, m.beside, poses[m.piece].then(m.pose).then(poses[m.beside].inverse()))
            for m in answer.moves
        )
        return Answer(replace(answer.hint, spans=spans), answer.chance, tuple(moves))

    def unpinned(plan: Arrangement) -> Arrangement:
        placements = tuple(replace(p, pose=locks.get(p.piece, p.pose)) for p in plan.placements)
        questions = (
            Question(
                q.pieces,
                q.text,
                tuple(map(restated, q.answers)),
                q.door and originals.get(q.door, q.door),
            )
            for q in plan.questions
        )
        joints = find_joints(survey.pieces, [each.pose for each in placements])
        return replace(plan, placements=placements, joints=joints, questions=tuple(questions))

    return list(map(unpinned, solve(pinned)))
