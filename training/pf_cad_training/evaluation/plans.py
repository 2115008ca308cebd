"""Measuring a solver on plans whose answer is known, with or without true hints."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import pf_cad
from pf_cad.errors import HintError
from pf_cad.hints.checking import room_beyond
from pf_cad.meetings import find_joints
from pf_cad.model import Constraint, Joint, Question, Span, Survey, as_drawn
from pf_cad_training.data.cases import Case, make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.noise import Conditions
from pf_cad_training.evaluation.plan_metrics import Figures, measure

HINT_ROUNDS = 2  # of one suggested hint each


class Result(NamedTuple):
    """How a solver did on one plan."""

    figures: Figures
    sure: bool
    hints: int
    found: Plan
    truth: Plan


def evaluate_plan(
    plan: Plan, number: int, seed: int, condition: str, hints: str, options: dict[str, Any]
) -> Result:
    """Survey a plan, solve it with these options of `pf_cad.arrange`, and measure the result.

    For `hints`, "joins" gives every true join, and "suggested" answers the solver's own questions.
    """
    rng = np.random.default_rng([seed, number])
    case = make_case(pack([plan]), Conditions.named(condition, 1), rng)
    survey = _with_every_join(case) if hints == "joins" else case.survey
    try:
        arrangement = pf_cad.arrange(survey, seed=seed, **options)
        for _ in range(HINT_ROUNDS if hints == "suggested" else 0):
            if not arrangement.questions or not (
                hint := _true_answer(arrangement.questions[0], case)
            ):
                break
            survey = replace(survey, constraints=(*survey.constraints, hint))
            arrangement = pf_cad.arrange(survey, seed=seed, **options)
    except HintError:  # they are true, so it is the solver that failed
        arrangement = replace(as_drawn(survey), confidence=0.0)
    found, sure = arrangement.placed(survey), arrangement.status == "sure"
    return Result(measure(found, case.truth), sure, len(survey.constraints), found, case.truth)


def summarise(results: Sequence[Result]) -> dict[str, float]:
    """The number of plans, and the mean of each measure."""
    rooms_right, mpe_px, ged = np.array([result.figures for result in results]).T
    solved = rooms_right == 1
    sure = np.array([result.sure for result in results])
    columns = {
        "solved": solved,
        "rooms_right": rooms_right,
        "mpe_px": mpe_px,
        "ged": ged,
        "sure": sure,
        "sure_and_wrong": sure & ~solved,
        "hints": np.array([result.hints for result in results]),
    }
    return {"plans": len(results)} | {k: round(float(v.mean()), 3) for k, v in columns.items()}


def _with_every_join(case: Case) -> Survey:
    """The survey, with a hint that joins each pair of doors that truly meet."""
    doors = [joint for joint in find_joints(case.truth) if joint.kind in ("door", "opening")]
    return replace(case.survey, constraints=tuple(_join(joint, case) for joint in doors))


def _true_answer(question: Question, case: Case) -> Constraint | None:
    """The true answer to a solver's question as a hint, or None if no hint can give it."""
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
    """The id of the room that truly lies beyond a door whose other side was not recorded."""
    room = Survey(case.truth).piece(door.piece)
    opening = room.openings[door.opening or 0]
    return room_beyond(opening.start, opening.end, room, case.truth)
