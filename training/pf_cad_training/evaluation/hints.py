"""A surveyor who knows the true plan, and gives hints from it."""

from dataclasses import replace

from pf_cad.hints.checking import room_beyond
from pf_cad.meetings import find_joints
from pf_cad.model import Constraint, Joint, Question, Span, Survey
from pf_cad_training.data.cases import Case


def every_join(case: Case) -> Survey:
    doors = [joint for joint in find_joints(case.truth) if joint.kind in ("door", "opening")]
    return replace(case.survey, constraints=tuple(_join(joint, case) for joint in doors))


def answer(question: Question, case: Case) -> Constraint | None:
    """The true answer, if a hint can give it."""
    joints, asked = find_joints(case.truth), question.answers[0].hint
    if door := question.door:
        for joint in joints:
            if (door.piece, door.opening) in (
                (s.piece, s.opening) for s in (joint.first, joint.second)
            ):
                return _join(joint, case)
        beyond = _room_beyond(door, case)
        if beyond is None:
            return Constraint("outside", (door.piece,), (door,))
        asked = Constraint("next to", (door.piece, beyond))
    between = [j for j in joints if {j.first.piece, j.second.piece} == set(asked.pieces)]
    if asked.kind == "thickness" and between:
        return replace(asked, length=max(between[0].thickness, 0.0))
    if door and not between:
        return None
    return Constraint("next to" if between else "not next to", asked.pieces)


def _join(joint: Joint, case: Case) -> Constraint:
    spans = []
    for side in (joint.first, joint.second):
        opening = case.survey.piece(side.piece).openings[side.opening or 0]
        spans.append(Span(side.piece, opening.start, opening.end, side.opening))
    return Constraint("join", (joint.first.piece, joint.second.piece), tuple(spans))


def _room_beyond(door: Span, case: Case) -> str | None:
    """For a door whose other side was not recorded."""
    truth = Survey(case.truth)
    opening = truth.piece(door.piece).openings[door.opening or 0]
    return room_beyond(opening.start, opening.end, truth.piece(door.piece), case.truth)
