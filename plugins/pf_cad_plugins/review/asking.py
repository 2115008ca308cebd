"""The solver's questions as the page shows them. Each answer has ghosts, and a place to click."""

from typing import Any

import numpy as np

from pf_cad.correcting import Draft
from pf_cad.hints.notation import as_table
from pf_cad.hints.sentences import sentence_of
from pf_cad.model import Answer, Point, Pose, Question, Survey, percent
from pf_cad_plugins.review.frame import Frame

MOST_QUESTIONS = 40
HOPELESS = 0.01  # the chance under which a further answer is left out
LIKELY = 0.04  # the chance under which an answer's ghost is shown only when it is pointed at
CORNER_QUESTIONS = {
    "distance": "How far is it between these corners of {} and {}, in a straight line?",
    "above": "Which corner of the dashed storey is directly under this corner of {}?",
}


def describe_questions(draft: Draft, frame: Frame, titles: dict[str, str]) -> list[dict[str, Any]]:
    """The questions on a plan, the most useful first."""
    questions = draft.arrangement.questions[:MOST_QUESTIONS]
    return [_question(each, draft, frame, titles) for each in questions]


def with_titles(text: str, survey: Survey, titles: dict[str, str]) -> str:
    """A message with each piece called as the page labels it."""
    for piece in survey.pieces:
        if piece.name and piece.label in text:
            text = text.replace(piece.label, titles[piece.id])
    return text


def _question(
    question: Question, draft: Draft, frame: Frame, titles: dict[str, str]
) -> dict[str, Any]:
    first, door = question.answers[0].hint, question.door
    marked, text = list[Point](), with_titles(question.text, draft.survey, titles)
    if door:
        text = f"Where does this door of {titles[door.piece]} lead?"
        marked = [draft.poses[door.piece].apply(point) for point in (door.start, door.end)]
    elif first.kind in ("distance", "above"):
        ends = [span.start for span in first.moved(draft.poses).spans]
        marked = ends if first.kind == "distance" else [ends[0], ends[0]]
        text = CORNER_QUESTIONS[first.kind].format(*(titles[room] for room in first.pieces))
    return {
        "text": text,
        "about": first.pieces,
        "marked": marked and frame.points(marked),
        "answers": [
            {"text": _in_words(each, draft, titles), **_answer(each, draft, frame)}
            for number, each in enumerate(question.answers)
            if number < 2 or each.chance > HOPELESS
        ],
    }


def _answer(answer: Answer, draft: Draft, frame: Frame) -> dict[str, Any]:
    hint, survey = answer.hint, draft.survey
    table = as_table(hint, survey)
    ghosts = {move.piece: move.pose.then(draft.poses[move.beside]) for move in answer.moves}
    named = [room for room in hint.pieces if room in ghosts] or list(ghosts)
    if named:
        anchor = ghosts[named[0]].apply(frame.middle(survey.piece(named[0])))
    else:
        anchor = _subject(answer, draft, frame)
    shown = named if answer.chance > LIKELY else []
    return {
        "chance": percent(answer.chance),
        "hint": table,
        "length": hint.length,
        "anchor": frame.points([anchor])[0] if shown or not ghosts else None,
        "ghosts": [
            {"id": room, "pose": frame.pose(survey.piece(room), pose), "named": room in shown}
            for room, pose in ghosts.items()
        ],
    }


def _subject(answer: Answer, draft: Draft, frame: Frame) -> Point:
    """The point of the plan that an answer speaks of."""
    hint, survey = answer.hint.moved(draft.poses), draft.survey
    if hint.kind == "above" and hint.spans:
        frames = {storey.name: storey.pose for storey in draft.arrangement.storeys}
        upper, lower = (frames.get(survey.piece(room).storey, Pose()) for room in hint.pieces)
        return lower.then(upper.inverse()).apply(hint.spans[1].start)
    spans = list(hint.spans if hint.kind == "distance" else hint.spans[-1:])
    points = [point for span in spans for point in (span.start, span.end)] or [
        draft.poses[room].apply(frame.middle(survey.piece(room))) for room in hint.pieces
    ]
    x, y = np.mean(points, 0).tolist()
    return x, y


def _in_words(answer: Answer, draft: Draft, titles: dict[str, str]) -> str:
    hint, survey = answer.hint, draft.survey
    table = as_table(hint, survey)
    if hint.kind == "outside":
        return "Outside"
    if hint.kind == "join":
        door = table["join"][1].rpartition("/d")[2]
        return f"Into {titles[hint.pieces[1]]}, by its door\u00a0{door}"
    return sentence_of([table], survey)
